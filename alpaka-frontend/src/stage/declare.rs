//! Memory that a kernel declares, and barriers.

use super::message::Text;
use super::view::ViewParts;
use super::{Declared, Flow, Implicit, Kind, Layout, Place, Pointer, Stage, Tree, refuse};
use crate::ir::{BinaryOp, CompareOp, High, Note, Op, RegionId, Space, Stmt, Type, Value};
use crate::twin::ast::Site;
use std::any::TypeId;

/// Names the one declaration of dynamic shared memory.
pub struct Dynamic;

impl Stage {
    /// The region of a declaration, which may have been met before, and a pointer to it.
    fn declare(
        &mut self,
        key: TypeId,
        space: Space,
        layout: Layout,
        native_bytes: usize,
    ) -> (RegionId, Pointer) {
        let earlier = self.declared.iter().find(|declared| declared.key == key);
        self.calls.shared_may_alias |= earlier.is_some() || self.loops.depth() > 0;
        if let Some(&Declared { region, .. }) = earlier {
            return (
                region,
                Pointer::new(self.addresses[region.0].into(), layout),
            );
        }
        let region = RegionId(self.addresses.len());
        self.declared.push(Declared {
            key,
            region,
            native_bytes,
        });
        (region, self.allocate(space, layout))
    }

    /// Declares a box of elements. The passes size its region, since the extents may depend on that of a block.
    fn declare_box(
        &mut self,
        key: TypeId,
        space: Space,
        element: Layout,
        extents: Vec<Value>,
        native_bytes: usize,
    ) -> (Pointer, ViewParts) {
        let layout = Layout::Array(element.clone().into(), 1);
        let (region, array) = self.declare(key, space, layout, native_bytes);
        let factors = [&extents[..], &[Value::index(element.size())]].concat();
        (self.ir).push(Stmt::Note(Note::Size(region, factors, self.site)));
        let data = Pointer::new(array.address, element);
        (array, ViewParts::dense(&mut self.ir, data, extents))
    }

    /// `acc.shared()`.
    pub fn declare_shared(&mut self, key: TypeId, layout: Layout) -> Tree {
        let bytes = layout.size();
        let (_, memory) = self.declare(key, Space::Shared, layout, bytes);
        Tree::positional(Kind::Shared, [Tree::reference(memory)])
    }

    /// `acc.shared_view(extents)`.
    pub fn declare_shared_view(&mut self, key: TypeId, element: Layout, extents: &Tree) -> Tree {
        let (_, view) = self.declare_box(key, Space::Shared, element, extents.leaves(), 0);
        view.tree()
    }

    /// `acc.dynamic_shared()`, for a type and whether that is all numbers with no padding.
    pub fn declare_dynamic_shared(&mut self, element: Layout, ty: (TypeId, bool)) -> Flow<Tree> {
        let first = *self.dynamic_type.get_or_insert(ty);
        if first.0 != ty.0 && !(first.1 && ty.1) {
            return refuse(
                "dynamic shared memory is taken as two types, and one has padding, a `bool` or an enum; put both in one struct, or give one a `shared_view`",
            );
        }
        let (key, layout) = (TypeId::of::<Dynamic>(), Layout::Scalar(Type::U64));
        let (region, Pointer { address, .. }) = self.declare(key, Space::Shared, layout, 0);
        self.ir.function.regions[region.0].is_dynamic = true;
        let bytes = self.implicit(Implicit::DynamicBytes, Type::U64);
        let len = self
            .ir
            .binary(BinaryOp::Div, bytes, Value::index(element.size()));
        Ok(ViewParts::dense(&mut self.ir, Pointer::new(address, element), vec![len]).tree())
    }

    /// `acc.global(..)`.
    pub fn global(&mut self, key: TypeId, element: Layout, len: usize) -> Tree {
        self.loans.needs_one_thread |= element.has_overlaps();
        let address = self.implicit(
            Implicit::Global(key, element.size() * len),
            Type::Ptr(Space::Global),
        );
        ViewParts::dense(
            &mut self.ir,
            Pointer::new(address, element),
            vec![Value::index(len)],
        )
        .tree()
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
        let space = if self.target.is_portable {
            Space::Shared
        } else {
            Space::Local
        };
        let (mut each, mut len) = (Vec::new(), Value::index(1));
        for (threads, frame) in self.block_extent().into_iter().zip(frame) {
            let rounded_up = self.ir.add(threads, Value::index(frame.wrapping_sub(1)));
            let count = self.ir.binary(BinaryOp::Div, rounded_up, threads);
            each.push(count);
            len = self.ir.mul(len, count);
        }
        let (array, view) = self.declare_box(key, space, element, each, bytes);
        self.fill(&array, len, |_, _| Ok(initial.clone()))?;
        Ok(Tree::positional(Kind::PerElement, [view.tree()]))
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
                self.ir.binary(BinaryOp::Div, start, threads[d]),
                self.ir.binary(BinaryOp::Rem, index, threads[d]),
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
