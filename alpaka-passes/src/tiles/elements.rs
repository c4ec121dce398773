//! Loads, stores, transposes and element-wise operations.

use super::emit::{at_least_a_word, repeat};
use super::layout::Walk;
use super::panel::Panel;
use super::scratch::Scratch;
use super::team::{Held, Piece};
use super::window::Window;
use alpaka_ir::{Builder, High, Lambda, Op, Patch, Site, Stmt, Type, Value};

/// Inlines a call. Its statements keep their numbers, so the result is copied before another call can define it again.
pub fn call(ir: &mut Builder, lambda: &Lambda, args: &[Value], ty: Type) -> Value {
    let result = ir.function.var(ty);
    for (&param, &arg) in lambda.params.iter().zip(args) {
        ir.push(Stmt::Let(param, Op::Cast(arg)));
    }
    ir.rewrite(lambda.body.clone(), &mut |ir, stmt| match stmt {
        Stmt::High(High::Yield(value)) => ir.push(Stmt::Set(result, value)),
        other => ir.push(other),
    });
    ir.get(result)
}

/// Whether it may run on padding, which holds any bits or none.
pub fn is_total(lambda: &Lambda) -> bool {
    lambda.body.iter().all(|stmt| match stmt {
        Stmt::Let(_, op) => op.is_cheap() || matches!(op, Op::Get(_)),
        _ => matches!(stmt, Stmt::Set(..) | Stmt::High(High::Yield(_))),
    })
}

impl Held<'_> {
    fn window(&self, patch: Patch, site: Site) -> (Window, Walk) {
        let window = Window {
            patch,
            ty: self.tile.ty,
            cut: None,
            site: self.team.noted(site),
        };
        let walk = match window.is_in_buffer() {
            true => self.walk_in_runs(&self.grid, self.tile.shape[1]),
            false => self.walk(),
        };
        (window, walk)
    }

    pub fn load(&self, ir: &mut Builder, patch: Patch, site: Site) {
        let (window, walk) = self.window(patch, site);
        window.read(ir, &self.grid, walk, &|ir, spot, run| {
            for (nth, element) in run.elements(ir).into_iter().enumerate() {
                let slots = spot.plus(ir, walk.along, nth).slots;
                self.set(ir, slots, element);
            }
        });
    }

    pub fn store(&self, ir: &mut Builder, patch: Patch, site: Site) {
        let (window, walk) = self.window(patch, site);
        window.write(ir, &self.grid, walk, &|ir, spot| self.get(ir, spot.slots));
    }

    pub fn copy(&self, ir: &mut Builder, from: &Held<'_>) {
        if self.team.regions[&self.tile] != self.team.regions[&from.tile] {
            self.grid.each(ir, self.walk(), &mut |ir, spot| {
                let element = from.get(ir, spot.slots);
                self.set(ir, spot.slots, element);
            });
        }
    }

    pub fn map(&self, ir: &mut Builder, from: &[Held<'_>], lambda: &Lambda) {
        let (ty, is_total) = (self.tile.ty, is_total(lambda));
        self.grid.each(ir, self.walk(), &mut |ir, spot| {
            let runs = if is_total {
                Value::bool(true)
            } else {
                spot.is_inside
            };
            let result = ir.guarded(runs, Value::of(ty, 0), |ir| {
                let mut args = Vec::from(spot.index.map(|index| {
                    let [own, step] = [index.own, index.step].map(|part| ir.cast(part, Type::U64));
                    ir.add(own, step)
                }));
                args.extend(from.iter().map(|from| from.get(ir, spot.slots)));
                call(ir, lambda, &args, ty)
            });
            self.set(ir, spot.slots, result);
        });
    }

    /// Takes `from` through shared memory, in pieces that fit.
    pub fn transpose(&self, ir: &mut Builder, from: &Held<'_>, mut scratch: Scratch<'_>) {
        let ty = at_least_a_word(self.tile.ty);
        let panel = |shape| Panel::with_gaps(ty, shape, 1, ty.size());
        let mut shape = from.tile.shape;
        while panel(shape).bytes() > scratch.room() && shape != [1; 2] {
            let longer = usize::from(shape[1] > shape[0]);
            shape[longer] = shape[longer].next_power_of_two() / 2;
        }
        let (panel, start) = (panel(shape), scratch.take(ir, panel(shape).bytes()));
        let [rows, columns] = [0, 1].map(|d| from.tile.shape[d].div_ceil(shape[d]));
        let is_unrolled = self.is_unrolled() && rows * columns <= 8;
        repeat(ir, rows, is_unrolled, &mut |ir, row| {
            repeat(ir, columns, is_unrolled, &mut |ir, column| {
                let piece = Piece::at(ir, [row, column], shape);
                ir.push(Stmt::Barrier);
                from.write_piece(ir, from.tile.shape, piece, (panel, start));
                ir.push(Stmt::Barrier);
                let piece = Piece::at(ir, [column, row], panel.transposed().shape);
                self.read_piece(ir, piece, (panel.transposed(), start));
            })
        });
    }
}
