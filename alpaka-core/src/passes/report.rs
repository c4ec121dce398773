//! The two buffers of `u64` words through which kernels report to the host.

/// The fault record, which the first thread to fail fills.
pub mod record {
    /// Not zero once a thread has claimed the record.
    pub const CLAIMED: usize = 0;
    /// The tag of the module.
    pub const TAG: usize = 1;
    /// The [`MessageId`](crate::ir::MessageId).
    pub const MESSAGE: usize = 2;
    /// The linear index of the thread in its block.
    pub const THREAD: usize = 3;
    /// The values of the message.
    pub const VALUES: usize = 4;
    /// The index of the block, in each dimension.
    pub const BLOCK: usize = VALUES + crate::stage::Message::MOST_VALUES;
    /// The whole record.
    pub const WORDS: usize = BLOCK + crate::host::MOST_DIMENSIONS;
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
    pub const WORDS: usize = ENTRIES + CAPACITY + 2 + crate::stage::Message::MOST_VALUES;
}
