//! Loads and stores of neighbouring elements of a view.

use super::view::ViewParts;
use super::{Flow, Kind, Layout, Place, Pointer, Stage, Tree, mismatch};
use crate::ir::{CompareOp, Op, Space, Stmt, Type, Value};
use crate::twin::ast::Site;

/// The neighbours at one place, after the check of their range.
struct Lanes {
    view: ViewParts,
    start: Value,
    ty: Type,
    count: usize,
}

impl Stage {
    /// The `count` elements from `start`, as an array.
    pub fn load_lanes(
        &mut self,
        view: &Tree,
        start: &Tree,
        count: usize,
        site: Site,
    ) -> Flow<Tree> {
        let lanes = self.lanes(view, start, count, site)?;
        let vars: Vec<_> = (0..count).map(|_| self.ir.function.var(lanes.ty)).collect();
        self.move_lanes(&lanes, |stage, first, width, pointer| {
            let regs: Vec<_> = (0..width)
                .map(|_| stage.ir.function.reg(lanes.ty))
                .collect();
            stage.ir.push(if let [reg] = regs[..] {
                Stmt::Let(reg, Op::Load(pointer))
            } else {
                Stmt::LoadPack(regs.clone(), pointer)
            });
            stage.ir.extend(
                vars[first..]
                    .iter()
                    .zip(regs)
                    .map(|(&var, reg)| Stmt::Set(var, reg.into())),
            );
        });
        Ok(Tree::array(
            &vars
                .into_iter()
                .map(|var| self.ir.get(var))
                .collect::<Vec<_>>(),
        ))
    }

    /// Stores an array at `start`.
    pub fn store_lanes(
        &mut self,
        view: &Tree,
        start: &Tree,
        array: &Tree,
        count: usize,
        site: Site,
    ) -> Flow<Tree> {
        let (lanes, array) = (
            self.lanes(view, start, count, site)?,
            self.referent(Place::Value(array.clone()))?,
        );
        let values = (0..count)
            .map(|lane| {
                self.item(&array, Value::index(lane))
                    .and_then(|item| self.read(&item)?.scalar())
            })
            .collect::<Flow<Vec<_>>>()?;
        self.move_lanes(&lanes, |stage, first, width, pointer| {
            stage.ir.push(if width == 1 {
                Stmt::Store(pointer, values[first])
            } else {
                Stmt::StorePack(pointer, values[first..][..width].into())
            });
        });
        Ok(Tree::unit())
    }

    fn lanes(&mut self, view: &Tree, start: &Tree, count: usize, site: Site) -> Flow<Lanes> {
        let (view, start) = (self.value(view)?, start.scalar()?);
        let end = self.ir.add(start, Value::index(count));
        self.view_slice(
            &view,
            &Tree::record(
                Kind::Range { inclusive: false },
                [("start", start.into()), ("end", end.into())],
            ),
            site,
        )?;
        let view = ViewParts::of(&view)?;
        let Layout::Scalar(ty) = view.data.layout else {
            return mismatch();
        };
        Ok(Lanes {
            view,
            start,
            ty,
            count,
        })
    }

    /// Calls `access` with the first lane, the number of lanes and the pointer of each access.
    fn move_lanes(
        &mut self,
        lanes: &Lanes,
        mut access: impl FnMut(&mut Self, usize, usize, Value),
    ) {
        let Lanes {
            view,
            start,
            ty,
            count,
        } = lanes;
        let (data @ Pointer { address: base, .. }, size) = (&view.data, Value::index(ty.size()));
        self.ir.open();
        for lane in 0..*count {
            let index = self.ir.add(*start, Value::index(lane));
            let pointer = self.step(view, 0, *base, index);
            let element = self.named(data.part(pointer, &data.layout), &[index]);
            self.note_access(&element);
            access(self, lane, 1, pointer);
        }
        let one_by_one = self.ir.close();
        let is_wide = matches!(data.space(), Space::Global | Space::ReadOnly)
            && ty.size() >= 4
            && self.target.api != crate::ApiKind::Cpu;
        let Some(width) = [4, 2]
            .into_iter()
            .find(|width| is_wide && count % width == 0 && width * ty.size() <= 16)
        else {
            return self.ir.extend(one_by_one);
        };

        let first = self.ir.offset(*base, *start, size);
        let address = self.ir.op(Type::U64, Op::Bitcast(first));
        let misalignment = self.ir.and(address, Value::index(width * ty.size() - 1));
        // The rare arm comes first. Drivers run both under a predicate, and the second waits for the first's loads.
        let mut is_scattered = self
            .ir
            .compare(CompareOp::Lt, Value::index(0), misalignment);
        if let Some(stride) = view.last_stride() {
            let has_gaps = self.ir.compare(CompareOp::Ne, stride, size);
            is_scattered = self.ir.or(is_scattered, has_gaps);
        }
        self.ir.open();
        for lane in (0..*count).step_by(width) {
            let pointer = self.ir.offset(first, Value::index(lane), size);
            let index = self.ir.add(*start, Value::index(lane));
            self.note_access(&self.named(data.part(pointer, &data.layout), &[index]));
            access(self, lane, width, pointer);
        }
        let wide = self.ir.close();
        self.ir.push(Stmt::If(is_scattered, one_by_one, wide));
    }
}
