//! Analyses: they compute properties of a function, and do not change it.

pub mod leftovers;
pub mod ranges;
pub mod reach;
pub mod uniformity;
pub mod updates;
