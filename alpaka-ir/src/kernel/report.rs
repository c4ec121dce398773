//! The two buffers of `u64` words through which kernels report to the host.

/// The most scalars in one message.
pub const MOST_VALUES: usize = 32;

/// The faults of a stream: a header, and then a ring of [`record`]s, at most one for each launch.
///
/// A kernel's tag has its module in the low half, and its launch in the high half.
pub mod faults {
    /// The last launch that faulted. The thread that changes it writes the record.
    pub const CLAIMED: usize = 0;
    /// How many records have been written.
    pub const COUNT: usize = 1;
    /// Stands in for a launch of zero, so that the arguments in a graph need not change.
    pub const REPLAY: usize = 2;
    /// The first record.
    pub const RECORDS: usize = 3;
    /// The records in the ring.
    pub const CAPACITY: usize = 512;
    /// All of it.
    pub const WORDS: usize = RECORDS + CAPACITY * super::record::WORDS;
}

/// One fault.
pub mod record {
    /// The launch.
    pub const LAUNCH: usize = 0;
    /// The tag of the module.
    pub const TAG: usize = 1;
    /// The [`MessageId`](crate::MessageId).
    pub const MESSAGE: usize = 2;
    /// The linear index of the thread in its block.
    pub const THREAD: usize = 3;
    /// The values of the message.
    pub const VALUES: usize = 4;
    /// The index of the block, in each dimension.
    pub const BLOCK: usize = VALUES + super::MOST_VALUES;
    /// The whole record.
    pub const WORDS: usize = BLOCK + crate::kernel::MOST_DIMENSIONS;
}

/// The log. Each entry is the tag of the module, a message and its values.
pub mod log {
    /// How many words the entries have asked for. Those that start past [`CAPACITY`] are lost.
    pub const USED: usize = 0;
    /// Not zero if an entry was lost.
    pub const OVERFLOWED: usize = 1;
    /// The first entry.
    pub const ENTRIES: usize = 2;
    /// The words in which an entry may start.
    pub const CAPACITY: usize = 1 << 17;
    /// The whole log.
    pub const WORDS: usize = ENTRIES + CAPACITY + 2 + super::MOST_VALUES;
}
