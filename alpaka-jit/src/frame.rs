//! The memory of one gang, through which the host and the code talk. These are offsets in bytes.

/// The blocks to run: those from the first up to the end along x, at one y and one z.
pub const FIRST_BLOCK: usize = 0;
pub const END_BLOCK: usize = 8;
pub const BLOCK_Y: usize = 16;
pub const BLOCK_Z: usize = 24;
/// The gangs to run in each of them.
pub const FIRST_GANG: usize = 32;
pub const END_GANG: usize = 40;
/// The addresses of the constant pool, of the block's shared memory, and of the gang's local arrays.
pub const POOL: usize = 48;
pub const SHARED: usize = 56;
pub const LOCAL: usize = 64;
/// A store may go past the caches if its address has none of these bits.
pub const STREAM_BITS: usize = 72;

/// Set by the code: the block along x and the gang that are running, and the lanes that a message is for.
pub const BLOCK: usize = 80;
pub const GANG: usize = 88;
pub const LANES: usize = 96;

/// A word for each parameter. After them come the scratch memory, a message's values, and the spill slots.
pub const PARAMS: usize = 104;

/// A cache line, and the widest vector.
pub const LINE: usize = 64;
