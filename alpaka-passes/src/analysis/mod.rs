//! Analyses: they compute properties of a function, and do not change it.

pub mod ranges;
pub mod reach;
pub mod uniformity;
