//! Reducers: kernel parameters that sum, multiply or pick among the terms of all the threads.
//!
//! ```
//! use alpaka::prelude::*;
//! use alpaka::reduce::{ArgMax, Sum};
//!
//! #[kernel]
//! fn survey(acc: &impl Acc<1>, x: View<f32>, mut total: Sum<f32>, mut peak: ArgMax<f32>) {
//!     for i in acc.elements(x.len()) {
//!         total.add(x[i]);
//!         peak.add((i, x[i]));
//!     }
//! }
//!
//! let queue = alpaka::default_device()?.queue()?;
//! let x = queue.upload(&[1.0, 5.0, 2.0])?;
//! let (mut total, mut peak) = (queue.zeros(1)?, queue.zeros(1)?);
//! queue.enqueue(FrameSpec::over(3), survey(&x, &mut total, &mut peak))?;
//! assert_eq!(queue.download(&total)?, [8.0]);
//! assert_eq!(queue.download(&peak)?, [(1, 5.0)]);
//! # Ok::<(), alpaka::Error>(())
//! ```
//!
//! `docs/reducers.md` has the rules, and the accuracy of a sum.

pub use alpaka_frontend::lang::reduce::{
    ArgMax, ArgMin, Combine, Combined, Max, Min, PartialSum, Product, Reducer, Subtotal, Sum,
};
