//! The math library, for the host.
//!
//! In a kernel or a device function, `x.sin()` is this library's. On the host it is std's, and
//! `math::sin(x)` gives the bits that every device gives. Each function is within 2 ulp, and `erfc`
//! within 4; `docs/math.md` has the measured errors.
//!
//! ```
//! assert_eq!(alpaka::math::powf(3.0f32, 2.0), 9.0);
//! ```

pub use alpaka_frontend::lang::math::functions::*;
