//! Views.

use super::memory::{array_len, kind, slice_len};
use super::message::Text;
use super::{BufferParam, Flow, Kind, Layout, Place, Pointer, Stage, Tree, refuse};
use crate::ir::{Builder, CompareOp, Reg, Space, Type, Value};
use crate::lang::NOT_A_SLICE;
use crate::twin::ast::Site;

/// The strides that the views of a kernel hold. All hold the same, so that a variable can take any view of its type.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Strides {
    /// None for the last dimension. Staging starts so, since that stride is then a constant even in a view that stays in memory.
    Outer,
    /// As `Outer`, but some view needs its last stride. So the kernel must be staged again.
    Missing,
    /// One for each dimension.
    All,
}

/// A view's tree, taken apart.
pub struct ViewParts {
    /// Its first element.
    pub data: Pointer,
    /// Its extents.
    pub extents: Vec<Value>,
    /// The bytes between neighbours, in each dimension that [has a stride](Strides).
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
    pub fn dense(ir: &mut Builder, data: Pointer, extents: Vec<Value>) -> Self {
        let element = Value::index(data.layout.size());
        let strides = (1..extents.len())
            .map(|d| (extents[d..].iter()).fold(element, |bytes, &extent| ir.mul(bytes, extent)))
            .collect();
        Self {
            data,
            extents,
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

    /// The elements of a view of one dimension as a slice, which they are only if they follow each other.
    pub(super) fn items(self) -> Pointer {
        Pointer {
            layout: Layout::Array(self.data.layout.clone().into(), 0),
            len: Some(self.extents[0]),
            ..self.data
        }
    }

    /// The stride of the last dimension, if the kernel's views hold one.
    pub(super) fn last_stride(&self) -> Option<Value> {
        self.strides.get(self.extents.len() - 1).copied()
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
        let buffer = BufferParam {
            position: self.ir.function.params.len(),
            rank,
            align: layout.align(),
            element_bytes: layout.size(),
            is_strided: self.strided.contains(self.buffers.len()),
        };
        self.buffers.push(buffer);
        if buffer.is_strided && self.strides == Strides::Outer {
            self.strides = Strides::Missing;
        }
        // The Rust form copies an enum with fields whole.
        self.loans.needs_one_thread |= space == Space::Global && layout.has_overlaps();
        let pointer = self.param(Type::Ptr(space));
        let extents: Vec<Reg> = (0..rank).map(|_| self.param(Type::U64)).collect();
        let strides = (0..buffer.strides())
            .map(|_| self.param(Type::U64).into())
            .collect();
        let view = ViewParts {
            data: Pointer {
                source: self.buffer_handle(),
                ..Pointer::new(pointer.into(), layout)
            },
            extents: extents.into_iter().map(Value::Reg).collect(),
            strides,
        };
        self.new_view(view)
    }

    /// The tree of a view that comes from no other, with as many strides as the others have.
    pub fn new_view(&self, mut view: ViewParts) -> Tree {
        if self.strides == Strides::All && view.last_stride().is_none() {
            view.strides.push(Value::index(view.data.layout.size()));
        }
        view.tree()
    }

    /// The strides of a view, for every dimension.
    pub fn view_strides(&mut self, view: &Tree) -> Flow<Tree> {
        let view = ViewParts::of(&self.value(view)?)?;
        let strides = (0..view.extents.len()).map(|dimension| view.stride(dimension));
        Ok(Tree::array(&Vec::from_iter(strides)))
    }

    /// Another view of the memory of `args[0]`. The other arguments are its offset in bytes, its extents and its strides.
    pub fn view_rearranged(&mut self, args: &[Tree], element: Layout) -> Flow<Tree> {
        if self.strides != Strides::All {
            self.strides = Strides::Missing;
            return refuse("its views need all their strides");
        }
        let mut data = ViewParts::of(&self.value(&args[0])?)?.data;
        // Atomic accesses of different sizes must not race in the Rust form.
        self.loans.needs_one_thread |= data.space() == Space::Global && data.layout != element;
        data.address = (self.ir).offset(data.address, args[1].scalar()?, Value::index(1));
        data.layout = element;
        self.derive_handle(&mut data);
        let (extents, strides) = (
            self.value(&args[2])?.leaves(),
            self.value(&args[3])?.leaves(),
        );
        Ok(ViewParts {
            data,
            extents,
            strides,
        }
        .tree())
    }

    /// The elements of a view of one dimension, as a slice. It is a fault if they do not follow each other.
    pub(super) fn view_items(&mut self, view: &Tree) -> Flow<Pointer> {
        let view = ViewParts::of(view)?;
        if let Some(stride) = view.last_stride() {
            let size = Value::index(view.data.layout.size());
            let is_dense = self.ir.compare(CompareOp::Eq, stride, size);
            let is_short = self
                .ir
                .compare(CompareOp::Lt, view.extents[0], Value::index(2));
            let (holds, site) = (
                self.ir.or(is_dense, is_short),
                self.site.unwrap_or(std::panic::Location::caller()),
            );
            self.check(holds, Text::Fixed(NOT_A_SLICE), Vec::new(), site)?;
        }
        Ok(view.items())
    }

    /// The address `index` steps from `base` along a dimension of a view.
    pub(super) fn step(
        &mut self,
        view: &ViewParts,
        dimension: usize,
        base: Value,
        index: Value,
    ) -> Value {
        let stride = view.stride(dimension);
        // Any other stride may be less than what is read there, or reach past the buffer.
        let is_element =
            dimension + 1 == view.extents.len() && stride == Value::index(view.data.layout.size());
        if is_element || view.last_stride().is_none() {
            self.ir.item(base, index, stride)
        } else {
            self.ir.offset(base, index, stride)
        }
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
            self.step(&view, dimension, address, index)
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
        let index = self.check_index(&[index.scalar()?], &view.extents[..1], site)?;
        view.data.address = self.step(&view, 0, view.data.address, index[0]);
        view.extents.remove(0);
        view.strides.remove(0);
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
