//! The instructions of matrix units, and the copies that feed them.
//!
//! Only the lowering of [tiles](super::tile) makes these, for a device whose [`MatrixUnit`](crate::kernel::MatrixUnit) has them.
//! No pass moves, merges or drops one. The layouts are those that PTX and SPIR-V define for the instructions that are named here.

use super::{Factor, Reg, Type, Value};

/// One instruction. Its operands are described in their order.
#[derive(Clone, Debug, PartialEq)]
pub struct MatrixStmt {
    /// What is done.
    pub op: MatrixOp,
    /// What it takes.
    pub operands: Vec<Value>,
    /// What it defines.
    pub results: Vec<Reg>,
}

/// See [`MatrixStmt`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MatrixOp {
    /// CUDA's copies into shared memory, which go on while the thread does.
    Copy(CopyOp),
    /// CUDA's products in a warp.
    Warp(WarpMatrixOp),
    /// CUDA's products in a *group* of four warps, which go on while its threads do.
    Group(GroupMatrixOp),
    /// Vulkan's cooperative matrices, which a warp holds in a layout that is not known.
    Cooperative(CooperativeOp),
}

/// See [`MatrixOp::Copy`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CopyOp {
    /// `cp.async` of so many bytes: 4, 8 or 16. It takes the target, the source, and as a `U32` how many to read. The rest become zeros.
    Start(usize),
    /// Makes the thread's copies since the last such statement one batch.
    Commit,
    /// Waits until at most so many of the thread's latest batches are under way.
    Await(usize),
    /// Orders the thread's accesses to shared memory with those of bulk copies and of groups' products.
    ProxyFence,
    /// Makes the eight bytes at its operand a *signal* (an `mbarrier`), each phase of which takes so many arrivals.
    OpenSignal(usize),
    /// Makes a signal plain memory again.
    CloseSignal,
    /// Arrives at a signal, whose phase then also waits for a `U32` of bytes from bulk copies.
    Arrive,
    /// Waits until a signal's phase with the parity of a `U32` has ended.
    AwaitSignal,
    /// Whether the bulk copy engine takes this buffer in this launch, as a `Bool`. The operands are the map's.
    CanMap(TensorMap),
    /// Copies a box, with zeros for what is outside the buffer. After the map's operands come the target,
    /// the signal, and for each dimension a `U32` below 2^31.
    Bulk(TensorMap),
}

/// A buffer as the bulk copy engine sees it, the fastest dimension first.
///
/// Its operands are parameters of the kernel: the pointer, the first two extents, and the strides of all dimensions
/// but the first, whose elements follow each other. Further dimensions have no bound.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TensorMap {
    /// From 2 to 5.
    pub rank: usize,
    /// The size of an element.
    pub element_bytes: usize,
    /// The extent of a box in the second dimension, at most 256. In the first it has [`SWIZZLE_BYTES`].
    pub lines: usize,
}

impl TensorMap {
    /// The number of its operands.
    pub const fn operands(self) -> usize {
        self.rank + 2
    }
}

/// The length of a *swizzled* line in shared memory. Its 16-byte pieces are permuted, by an exclusive or
/// with the line's number modulo 8. Such lines start at a multiple of eight of them.
pub const SWIZZLE_BYTES: usize = 128;

/// See [`MatrixOp::Warp`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WarpMatrixOp {
    /// `ldmatrix` of four matrices, as `U32`s. Each lane gives a pointer to one of their lines.
    Load {
        /// Whether the lines are the matrices' columns.
        is_transposed: bool,
    },
    /// `mma.sync` for 16 by 8 sums, with 32 bytes of terms. It takes a lane's four sums, and its parts of the left and the
    /// right operand: four and two `U32`s, or two and one `F64`s. It gives the new sums.
    Product(Factor),
}

/// A thread's registers for the sums of a group's products: 64 rows, and twice as many columns as there are registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct GroupSums {
    /// From [`Function::matrix_id`](super::Function::matrix_id).
    pub id: u32,
    /// What they are sums of: half floats.
    pub factor: Factor,
    /// A multiple of 4, up to 128.
    pub len: usize,
}

/// See [`MatrixOp::Group`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GroupMatrixOp {
    /// Sets them to its operands.
    Set(GroupSums),
    /// Gives them. No product on them may be under way.
    Get(GroupSums),
    /// Must come between the thread's own use of registers and a product with those.
    Fence,
    /// `wgmma` with 16 terms. The left operand is a pointer or four `U32`s, and the right a pointer.
    Product {
        /// What it adds to.
        sums: GroupSums,
        /// How the left operand lies in shared memory, if it does.
        left: Option<Swizzled>,
        /// How the right does.
        right: Swizzled,
    },
    /// Makes the products since the last such statement one batch.
    Commit,
    /// Waits until at most so many of the latest batches are under way.
    Await(usize),
}

/// An operand in [swizzled](SWIZZLE_BYTES) lines.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Swizzled {
    /// Each line runs along the terms of the sums.
    AlongTerms,
    /// Each line has one term. Its continuation lies so many bytes further on.
    AcrossTerms(usize),
}

/// A variable that holds a cooperative matrix.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Fragment {
    /// From [`Function::matrix_id`](super::Function::matrix_id).
    pub id: u32,
    /// Its part in a product.
    pub role: Role,
    /// What that product multiplies.
    pub factor: Factor,
    /// Its rows and its columns.
    pub shape: [usize; 2],
}

/// A matrix's part in a product.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "named after the parts")]
pub enum Role {
    Left,
    Right,
    Sum,
}

/// How a matrix lies in shared memory that is only ever accessed in words of 32 bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Lines {
    /// The words from one line to the next.
    pub pitch: usize,
    /// Whether they are its columns.
    pub are_columns: bool,
}

/// See [`MatrixOp::Cooperative`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CooperativeOp {
    /// Reads it at a pointer that the lanes share.
    Load(Fragment, Lines),
    /// Writes it there.
    Store(Fragment, Lines),
    /// Adds to the first the product of the other two.
    Product([Fragment; 3]),
}

impl MatrixStmt {
    /// Whether it has as many operands and results as it should, with pointers where it takes them.
    pub(super) fn is_well_typed(&self) -> bool {
        let (pointers, numbers, results) = match self.op {
            MatrixOp::Copy(op) => match op {
                CopyOp::Start(_) => (2, 1, 0),
                CopyOp::Commit | CopyOp::Await(_) | CopyOp::ProxyFence => (0, 0, 0),
                CopyOp::OpenSignal(_) | CopyOp::CloseSignal => (1, 0, 0),
                CopyOp::Arrive | CopyOp::AwaitSignal => (1, 1, 0),
                CopyOp::CanMap(map) => (1, map.operands() - 1, 1),
                CopyOp::Bulk(map) => (3, map.operands() - 1 + map.rank, 0),
            },
            MatrixOp::Warp(WarpMatrixOp::Load { .. }) => (1, 0, 4),
            MatrixOp::Warp(WarpMatrixOp::Product(Factor::F64)) => (0, 7, 4),
            MatrixOp::Warp(WarpMatrixOp::Product(_)) => (0, 10, 4),
            MatrixOp::Group(op) => match op {
                GroupMatrixOp::Set(sums) => (0, sums.len, 0),
                GroupMatrixOp::Get(sums) => (0, 0, sums.len),
                GroupMatrixOp::Fence | GroupMatrixOp::Commit | GroupMatrixOp::Await(_) => (0, 0, 0),
                GroupMatrixOp::Product { left: Some(_), .. } => (2, 0, 0),
                GroupMatrixOp::Product { left: None, .. } => (1, 4, 0),
            },
            MatrixOp::Cooperative(CooperativeOp::Product(_)) => (0, 0, 0),
            MatrixOp::Cooperative(CooperativeOp::Load(..) | CooperativeOp::Store(..)) => (1, 0, 0),
        };
        let is_pointer = |value: &&Value| matches!(value.ty(), Type::Ptr(_));
        self.operands.iter().filter(is_pointer).count() == pointers
            && (self.operands.len(), self.results.len()) == (pointers + numbers, results)
    }
}
