//! What can be known of a function. Nothing here changes one.

pub mod ranges;
pub mod reach;
pub mod uniformity;
