//! The checker, on a corpus of kernels with one planted bug each.
//!
//! A kernel has the parameter `BUG`. With it, Sim must blame the line that ends in `// here`, and for a
//! race name the one that ends in `// there` too, in either order. Without it, the kernel must give the
//! right result on every device and under every seed.

#[macro_use]
mod corpus;
#[path = "../conformance/devices.rs"]
mod devices;

mod between_blocks;
mod divergence;
mod launch_shapes;
mod leftovers;
mod reports;
mod unwritten;
mod within_blocks;
