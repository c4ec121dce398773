//! Memory that a kernel declares, and barriers.

use super::Implicit;
use super::message::Text;
use super::view::ViewParts;
use super::{Flow, Kind, Layout, Place, Pointer, Stage, Tree, refuse};
use crate::ir::{BinaryOp, CompareOp, High, Note, Op, RegionId, Space, Stmt, Type, Value};
use crate::twin::ast::Site;
use std::any::TypeId;

/// Names the one declaration of dynamic shared memory.
pub struct Dynamic;

/// One declaration of memory.
pub(super) struct Declared {
    pub key: TypeId,
    pub region: RegionId,
    /// What the portable executor sets aside for it, in each block.
    pub native_bytes: usize,
}

impl Stage {
    /// The region of a declaration. One that is met again must be the same size.
    fn declare(
        &mut self,
        key: TypeId,
        space: Space,
        layout: Layout,
        native_bytes: usize,
    ) -> Flow<Pointer> {
        let earlier = self.declared.iter().find(|declared| declared.key == key);
        self.calls.shared_may_alias |= earlier.is_some() || self.loops.depth() > 0;
        match earlier {
            Some(earlier) if earlier.native_bytes != native_bytes => refuse(
                "one declaration of memory is reached with two different extents; declare it in each caller",
            ),
            Some(earlier) => Ok(Pointer::new(
                self.addresses[earlier.region.0].into(),
                layout,
            )),
            None => {
                self.declared.push(Declared {
                    key,
                    region: RegionId(self.addresses.len()),
                    native_bytes,
                });
                Ok(self.allocate(space, layout))
            }
        }
    }

    /// `acc.shared()`.
    pub fn declare_shared(&mut self, key: TypeId, layout: Layout) -> Flow<Tree> {
        let bytes = layout.size();
        Ok(Tree::positional(
            Kind::Shared,
            [Tree::reference(self.declare(
                key,
                Space::Shared,
                layout,
                bytes,
            )?)],
        ))
    }

    /// `acc.shared_view(extents)`.
    pub fn declare_shared_view(
        &mut self,
        key: TypeId,
        element: Layout,
        extents: &Tree,
    ) -> Flow<Tree> {
        let Some((extents, bytes)) = known_box(&extents.leaves(), element.size()) else {
            return refuse(
                "the extents of a shared view must be constant: from literals, constants, the warp size, the extent of a block, or a fixed frame",
            );
        };
        let whole = Layout::Array(element.clone().into(), extents.iter().product());
        let address = self.declare(key, Space::Shared, whole, bytes)?.address;
        Ok(ViewParts::dense(Pointer::new(address, element), &extents).tree())
    }

    /// `acc.dynamic_shared()`, for a type and whether that is all numbers with no padding.
    pub fn declare_dynamic_shared(&mut self, element: Layout, ty: (TypeId, bool)) -> Flow<Tree> {
        let first = *self.dynamic_type.get_or_insert(ty);
        if first.0 != ty.0 && !(first.1 && ty.1) {
            return refuse(
                "dynamic shared memory is taken as two types, and one has padding, a `bool` or an enum; put both in one struct, or give one a `shared_view`",
            );
        }
        let address = self
            .declare(
                TypeId::of::<Dynamic>(),
                Space::Shared,
                Layout::Scalar(Type::U64),
                0,
            )?
            .address;
        if let Some(declared) = self
            .declared
            .iter()
            .find(|declared| declared.key == TypeId::of::<Dynamic>())
        {
            self.ir.function.regions[declared.region.0].is_dynamic = true;
        }
        let bytes = self.implicit(Implicit::DynamicBytes, Type::U64);
        let len = self
            .ir
            .binary(BinaryOp::Div, bytes, Value::index(element.size()));
        let mut view = ViewParts::dense(Pointer::new(address, element), &[0]);
        view.extents[0] = len;
        Ok(view.tree())
    }

    /// `acc.global(..)`.
    pub fn global(&mut self, key: TypeId, element: Layout, len: usize) -> Tree {
        self.loans.needs_one_thread |= element.has_overlaps();
        let address = self.implicit(
            Implicit::Global(key, element.size() * len),
            Type::Ptr(Space::Global),
        );
        ViewParts::dense(Pointer::new(address, element), &[len]).tree()
    }

    fn implicit(&mut self, wanted: Implicit, ty: Type) -> Value {
        let known = self
            .implicit
            .iter()
            .find(|implicit| implicit.0 == wanted)
            .map(|implicit| implicit.1);
        known.unwrap_or_else(|| {
            let param = self.param(ty).into();
            self.implicit.push((wanted, param));
            param
        })
    }

    /// `acc.per_element(..)`: an array in each thread, with a value for each frame element that it takes.
    pub fn declare_per_element(
        &mut self,
        key: TypeId,
        element: Layout,
        initial: &Tree,
    ) -> Flow<Tree> {
        let Some((frame, bytes)) = known_box(&self.geometry.frame, element.size()) else {
            return refuse(
                "`per_element` needs a frame of constant extent; give the kernel `frame = [..]`",
            );
        };
        // The portable executor keeps a whole frame's values with the block, so they are no part of a thread's arrays.
        let (space, each) = (
            if self.target.is_portable {
                Space::Shared
            } else {
                Space::Local
            },
            self.block_extent().into_iter().zip(&frame),
        );
        let each: Vec<_> = each
            .map(|(threads, frame)| frame.div_ceil(threads))
            .collect();
        let len = each.iter().product();
        let array = self.declare(
            key,
            space,
            Layout::Array(element.clone().into(), len),
            bytes,
        )?;
        self.fill(&array, len, |_, _| Ok(initial.clone()))?;
        Ok(Tree::positional(
            Kind::PerElement,
            [ViewParts::dense(Pointer::new(array.address, element), &each).tree()],
        ))
    }

    /// The value for the element at `index` in the frame, which must be one of this thread's.
    pub(super) fn per_element(&mut self, values: &Tree, index: &Tree, site: Site) -> Flow<Pointer> {
        let (view, geometry) = (ViewParts::of(values.field("0")?)?, self.geometry.clone());
        let index = self.check_index(&index.leaves(), &geometry.frame, site)?;
        let threads = self.block_extent();
        let (mut address, mut is_own) = (view.data.address, Value::bool(true));
        for (d, &index) in index.iter().enumerate() {
            // The same trip, in a form that never folds to a constant. That keeps the values in memory, where the
            // checker's search for leftovers does not take them for a plain local.
            let start = if self.target.is_checker() {
                self.ir.binary(BinaryOp::Sub, index, geometry.thread[d])
            } else {
                index
            };
            let (trip, owner) = (
                self.ir
                    .binary(BinaryOp::Div, start, Value::index(threads[d])),
                self.ir
                    .binary(BinaryOp::Rem, index, Value::index(threads[d])),
            );
            let same = self.ir.compare(CompareOp::Eq, owner, geometry.thread[d]);
            (address, is_own) = (
                self.ir.item(address, trip, view.stride(d)),
                self.ir.and(is_own, same),
            );
        }
        self.check(
            is_own,
            Text::Fixed(crate::lang::NOT_OWN_ELEMENT),
            Vec::new(),
            site,
        )?;
        Ok(Pointer::new(address, view.data.layout))
    }

    /// The memory behind a handle to shared memory.
    pub fn shared_memory(&mut self, handle: &Place) -> Flow<Place> {
        self.calls.note_shared_access();
        let reference = self.field(handle, "0")?;
        self.referent(reference)
    }

    /// A barrier for the block.
    pub fn barrier(&mut self, site: Site) -> Flow<Tree> {
        self.synchronise(site, Stmt::Barrier)?;
        Ok(Tree::unit())
    }

    /// A barrier for the grid.
    pub fn grid_barrier(&mut self, site: Site) -> Flow<Tree> {
        self.barrier(site)?;
        self.ir.push(Stmt::High(High::GridBarrier));
        self.barrier(site)
    }

    /// A barrier that gives the number of threads for which `vote` holds.
    pub fn tally(&mut self, vote: Value, site: Site) -> Flow<Tree> {
        let count = self.ir.function.reg(Type::U32);
        self.synchronise(site, Stmt::Let(count, Op::Tally(vote)))?;
        Ok(Value::Reg(count).into())
    }

    fn synchronise(&mut self, site: Site, barrier: Stmt) -> Flow<()> {
        if self.element_loops > 0 {
            return refuse(
                "a barrier stands inside an `elements` loop, which threads run different numbers of times; end the loop before the barrier and start another after it",
            );
        }
        self.calls.check_barrier()?;
        // On every device, since the refusal of a divergent barrier names it.
        let place = Note::At(self.site.unwrap_or(site), Vec::new());
        self.ir.extend([Stmt::Note(place), barrier]);
        Ok(())
    }
}

/// Extents that are constant, with the bytes of so many elements, if those are few enough to count.
fn known_box(extents: &[Value], element_bytes: usize) -> Option<(Vec<usize>, usize)> {
    let extents: Vec<_> = extents
        .iter()
        .map(|extent| extent.known().map(|extent| extent as usize))
        .collect::<Option<_>>()?;
    let len = extents
        .iter()
        .try_fold(1usize, |len, &extent| len.checked_mul(extent.max(1)))
        .filter(|&len| len < 1 << 40)?;
    Some((extents, len.checked_mul(element_bytes)?))
}
