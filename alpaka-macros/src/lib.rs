//! The macros of `alpaka`.
