//! A kernel as the front end hands it to the passes.

use super::TileTarget;
use crate::{Function, RegionId, Site, Type};
use std::any::TypeId;
use std::sync::Arc;

/// The most that one kernel may come to, in inlined calls and IR values together.
pub const SIZE_LIMIT: u32 = 500_000;

/// The reason given for a kernel past [`SIZE_LIMIT`].
pub fn too_large() -> String {
    format!(
        "inlined and unrolled, it passes the limit of {SIZE_LIMIT} operations; use a loop in place of repeated calls, or drop an `#[unroll]`"
    )
}

/// How closely a kernel's floats follow its source.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Floats {
    /// Each operation rounds as written.
    Exact,
    /// A product may be fused into a sum.
    Contract,
    /// Also, the hardware's approximations may stand in for `f32` functions.
    FastMath,
}

/// A parameter that the host adds after the kernel's own arguments.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Implicit {
    /// The size of the dynamic shared memory, as a `U64`.
    DynamicBytes,
    /// A pointer to a device-global variable of this type and size.
    Global(TypeId, usize),
}

/// A buffer among a kernel's parameters. Its extents and its strides follow its pointer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BufferParam {
    /// The position of its pointer.
    pub position: usize,
    /// Its number of dimensions.
    pub rank: usize,
    /// That of its elements, which divides its address and its strides.
    pub align: usize,
    /// The size of an element.
    pub element_bytes: usize,
    /// Whether its last dimension has a stride too. If not, its elements follow each other there.
    pub is_strided: bool,
}

impl BufferParam {
    /// The number of its strides that are parameters.
    pub fn strides(&self) -> usize {
        self.rank - usize::from(!self.is_strided)
    }
}

/// The buffers of a launch that have a stride in their last dimension, by their number. A kernel is staged for each such set.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct StridedBuffers(u128);

impl StridedBuffers {
    /// Adds a buffer.
    pub fn insert(&mut self, number: usize) {
        self.0 |= Self::bit(number).unwrap_or(0);
    }

    /// Whether it has this buffer. Those past the 128th always count as strided, which suits any buffer.
    #[inline]
    pub fn contains(self, number: usize) -> bool {
        Self::bit(number).is_none_or(|bit| self.0 & bit != 0)
    }

    #[inline]
    fn bit(number: usize) -> Option<u128> {
        1u128.checked_shl(number.try_into().ok()?)
    }
}

/// The text of one fault or print. The device records numbers, and the host makes the text.
#[derive(Clone)]
pub struct Message {
    /// Where it is in the source.
    pub site: Site,
    /// The types of its values.
    pub types: Vec<Type>,
    /// Makes the text from the bits of its values.
    pub render: Arc<Render>,
}

/// See [`Message::render`].
pub type Render = dyn Fn(&[u64]) -> String + Send + Sync;

/// One declaration of memory.
#[derive(Clone, Copy)]
pub struct Declared {
    /// Names it in the Rust form.
    pub key: TypeId,
    /// Its region, until the passes drop the unused ones.
    pub region: RegionId,
    /// What the portable executor sets aside for it, in each block.
    pub native_bytes: usize,
}

/// A kernel as IR, with its loops not yet shared out.
#[derive(Clone)]
pub struct Staged {
    /// Its parameters are the [`Geometry`](super::Geometry), and then the kernel's arguments, leaf by leaf.
    pub function: Function,
    /// The number of dimensions of its launches.
    pub rank: usize,
    /// Whether it reads the extent of its block. If not, it is optimised in the same way for any.
    pub depends_on_threads: bool,
    /// The parameters that are buffers.
    pub buffers: Vec<BufferParam>,
    /// Whether each thread ends by leaving the partial results of reducers.
    pub has_reducers: bool,
    /// What its tiles are lowered for, if it has any.
    pub tiles: Option<TileTarget>,
    /// The texts of its faults and prints.
    pub messages: Vec<Message>,
    /// Its declarations of memory.
    pub declared: Vec<Declared>,
    /// The size of all the values that the Rust form may have on its stack.
    pub value_bytes: usize,
    /// What it allows its floats.
    pub floats: Floats,
    /// Whether each access has a [`Note`](crate::Note) before it.
    pub is_for_checker: bool,
    /// Whether the portable executor runs its Rust form, so that the IR is only analysed.
    pub is_portable: bool,
    /// Whether its Rust form has plain references to writable buffers, and so must not run on two host threads.
    pub needs_one_thread: bool,
    /// Its last parameters.
    pub implicit: Vec<Implicit>,
}
