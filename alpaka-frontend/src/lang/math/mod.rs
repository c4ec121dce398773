//! The math library, in the kernel language, so that every back end does the same operations.
//!
//! Each function is written once for both float types, with the constants of [`Real`]. Both sides of a
//! choice are computed and one is selected, so that lanes stay in step. Only a huge angle, a large
//! integer power, a remainder and the gamma function take a branch. `docs/math.md` has the measured errors.

pub mod approximate;
mod bits;
mod constants;
pub mod error_function;
pub mod exponential;
pub mod functions;
pub mod gamma;
pub mod hyperbolic;
pub mod inverse_trigonometric;
pub mod logarithm;
mod methods;
mod outline;
mod pair;
pub mod power;
pub mod remainder;
pub mod trigonometric;

pub use bits::{multiply_high, select};
pub use constants::Real;
pub use methods::Elementary;
pub use outline::outlined;
