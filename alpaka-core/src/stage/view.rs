//! Views.

use super::memory::{array_len, kind, slice_len};
use super::{BufferParam, Flow, Kind, Layout, Place, Pointer, Stage, Tree};
use crate::ir::{Reg, Space, Type, Value};
use crate::twin::ast::Site;

/// A view's tree, taken apart.
pub struct ViewParts {
    /// Its first element.
    pub data: Pointer,
    /// Its extents.
    pub extents: Vec<Value>,
    /// The bytes between neighbours, in each dimension but the last.
    strides: Vec<Value>,
}

impl ViewParts {
    /// The parts of a view.
    pub fn of(view: &Tree) -> Flow<Self> {
        Ok(Self {
            data: view.field("0")?.pointer()?.clone(),
            extents: view.field("1")?.leaves(),
            strides: view.field("2")?.leaves(),
        })
    }

    /// A view with no gaps.
    pub fn dense(data: Pointer, extents: &[usize]) -> Self {
        let strides = (1..extents.len())
            .map(|d| Value::index(extents[d..].iter().product::<usize>() * data.layout.size()))
            .collect();
        Self {
            data,
            extents: extents.iter().copied().map(Value::index).collect(),
            strides,
        }
    }

    /// The view.
    pub fn tree(self) -> Tree {
        let tuple = |values: Vec<Value>| Tree::tuple(values.into_iter().map(Tree::Scalar));
        Tree::positional(
            Kind::View,
            [
                Tree::reference(self.data),
                tuple(self.extents),
                tuple(self.strides),
            ],
        )
    }

    /// The elements of a view of one dimension, as a slice.
    pub fn items(self) -> Pointer {
        Pointer {
            layout: Layout::Array(self.data.layout.clone().into(), 0),
            len: Some(self.extents[0]),
            ..self.data
        }
    }

    /// The bytes between neighbours along `dimension`.
    pub(super) fn stride(&self, dimension: usize) -> Value {
        self.strides
            .get(dimension)
            .copied()
            .unwrap_or(Value::index(self.data.layout.size()))
    }
}

impl Stage {
    /// Adds the parameters of a view, in the order in which the host passes them.
    pub fn view_param(&mut self, space: Space, layout: Layout, rank: usize) -> Tree {
        self.buffers.push(BufferParam {
            position: self.ir.function.params.len(),
            rank,
            align: layout.align(),
            element_bytes: layout.size(),
        });
        // The Rust form copies an enum with fields whole.
        self.loans.needs_one_thread |= space == Space::Global && layout.has_overlaps();
        let pointer = self.param(Type::Ptr(space));
        let extents: Vec<Reg> = (0..rank).map(|_| self.param(Type::U64)).collect();
        let strides = (1..rank).map(|_| self.param(Type::U64).into()).collect();
        ViewParts {
            data: Pointer {
                source: self.buffer_handle(),
                ..Pointer::new(pointer.into(), layout)
            },
            extents: extents.into_iter().map(Value::Reg).collect(),
            strides,
        }
        .tree()
    }

    /// The element at an index, which is checked if there is a place to blame.
    pub fn view_element(
        &mut self,
        view: &Tree,
        index: &Tree,
        check: Option<Site>,
    ) -> Flow<Pointer> {
        let (view, index) = (ViewParts::of(view)?, index.leaves());
        if let Some(site) = check {
            self.check_index(&index, &view.extents, site)?;
        }
        let steps = index.iter().enumerate();
        let address = steps.fold(view.data.address, |address, (dimension, &index)| {
            let index = self.ir.cast(index, Type::U64);
            self.ir.item(address, index, view.stride(dimension))
        });
        let element = Pointer {
            source: view.data.source,
            ..Pointer::new(address, view.data.layout)
        };
        Ok(self.named(element, &index))
    }

    /// Logs a read or a write of some elements of a view.
    pub fn log_view_access(&mut self, view: &Tree, writes: bool) -> Flow<()> {
        if self.target.is_portable {
            let view = ViewParts::of(&self.value(view)?)?;
            self.log_access(&view.data, writes);
        }
        Ok(())
    }

    /// `view.row(index)`.
    pub fn view_row(&mut self, view: &Tree, index: &Tree, site: Site) -> Flow<Tree> {
        let mut view = ViewParts::of(view)?;
        let index = self.check_index(&[index.scalar()?], &[view.extents.remove(0)], site)?;
        view.data.address = self
            .ir
            .item(view.data.address, index[0], view.strides.remove(0));
        self.derive_handle(&mut view.data);
        Ok(view.tree())
    }

    /// `view.slice(range)`.
    pub fn view_slice(&mut self, view: &Tree, range: &Tree, site: Site) -> Flow<Tree> {
        let mut view = ViewParts::of(view)?;
        let [start, len] = self.check_range(range, view.extents[0], site)?;
        view.data.address = self.ir.offset(view.data.address, start, view.stride(0));
        view.extents[0] = len;
        self.derive_handle(&mut view.data);
        Ok(view.tree())
    }

    /// The extents of a view.
    pub fn extents(&mut self, view: &Tree) -> Flow<Tree> {
        Ok(Tree::array(&ViewParts::of(&self.value(view)?)?.extents))
    }

    /// The length of an array, a slice, a shared array or a view of one dimension.
    pub fn len(&mut self, memory: &Tree) -> Flow<Tree> {
        let place = self.referent(Place::Value(memory.clone()))?;
        Ok(match kind(&place) {
            Some(Kind::View) => ViewParts::of(&self.read(&place)?)?.extents[0],
            Some(Kind::Shared) => Value::index(array_len(&self.shared_memory(&place)?)?),
            _ => slice_len(&place)?,
        }
        .into())
    }
}
