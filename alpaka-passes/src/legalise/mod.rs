//! Passes that spell an operation otherwise, where a target's own instruction means something else.
//!
//! Every target gets `signs`, and asks for the others in its
//! [`Legalisations`](alpaka_ir::backend::Legalisations). No clean-up may follow them: it knows only
//! the IR's meaning, by which their guards are redundant.

pub mod arrays;
pub mod bf16;
pub mod bool_comparisons;
pub mod casts;
pub mod divisors;
pub mod exits;
mod expansion;
pub mod f16;
pub mod float_sums;
pub mod min_max;
pub mod mul_add;
pub mod quotients;
pub mod rounding;
pub mod rounding_by_sums;
pub mod shifts;
pub mod signs;
