//! Random numbers that depend neither on the launch nor on the device.
//!
//! ```
//! use alpaka::prelude::*;
//! use alpaka::random::Philox;
//!
//! #[kernel]
//! fn kick(acc: &impl Acc<1>, mut velocity: ViewMut<f32>, seed: u64) {
//!     for i in acc.elements(velocity.len()) {
//!         velocity[i] += Philox::new(seed, i as u64).normal::<f32>();
//!     }
//! }
//!
//! let queue = alpaka::default_device()?.queue()?;
//! let mut velocity = queue.zeros(100)?;
//! queue.enqueue(FrameSpec::over(100), kick(&mut velocity, 42))?;
//! assert_eq!(queue.download(&velocity)?[7], Philox::new(42, 7).normal::<f32>());
//! # Ok::<(), alpaka::Error>(())
//! ```
//!
//! On the host, [`Philox`] is also a generator of `rand_core` 0.10, for the distributions of `rand`.

pub use alpaka_frontend::lang::random::{Interval, Philox};
