//! Write a kernel once, in ordinary stable Rust, and run it on the CPU, on CUDA, on OpenCL and on Vulkan.
//!
//! ```
#![doc = include_str!("../examples/axpy.rs")]
//! ```
//!
//! Start at [`kernel`], [`Acc`] and [`Queue`]. The default features `cuda`, `opencl` and `vulkan` load those drivers at run time.
//! `half` adds its two floats, `glam` and `nalgebra` their vectors, matrices and quaternions, and `ndarray` conversions
//! to and from its arrays. `bench`, `hwloc` and `mpi` each add the module of that name. `cust` and `ocl` add
//! conversions of those crates' types to [`interop`].

#![deny(unsafe_code)]

// The algorithms are written with `#[kernel]`, whose output names this path.
extern crate self as alpaka;

pub mod algo;
mod api;
#[cfg(feature = "bench")]
pub mod bench;
pub mod emit;
#[cfg(feature = "hwloc")]
pub mod hwloc;
pub mod interop;
pub mod math;
#[cfg(feature = "mpi")]
pub mod mpi;
pub mod openacc;
mod plain;
pub mod random;
pub mod reduce;
mod select;

/// rayon's pool of threads, for [`Cpu::queue_in`].
#[doc(no_inline)]
pub use alpaka_backends::cpu::ThreadPool;
pub use alpaka_core::host::{
    Access, Any, Arg, Buffer, BufferMut, BufferOptions, BufferRef, Device, Event, EventStatus,
    FrameSpec, HostResult, Kernel, Launch, Pool, PoolUsage, Queue, QueueOptions, Ranges, Recording,
    Sequence, Spec, ThreadSpec, UserEvent,
};
pub use alpaka_core::{
    ApiKind, DeviceKind, Error, Executor, Fault, MemoryKind, Options, PciBusId, Platform,
    Properties, Result,
};
pub use alpaka_frontend::lang::closure::HostClosure;
pub use alpaka_frontend::lang::{
    Acc, Atomic, AtomicInt, AtomicNumber, AtomicView, Atomics, Block, BlockOps, Blocks, Cast, Data,
    DeviceGlobal, Domain, Element, Elements, Extents, Factor, Float, Frame, FrameIter, Frames,
    Grid, Halo, HaloPart, IdxMap, IdxRange, Int, Key, LaneMask, Lanes, Mask, Measure, Memory,
    MemoryMut, Opaque, Pack, Packs, PerElement, Scalar, Scope, Shared, Simd, SliceRange, System,
    Thread, Threads, Tile, TileOps, TileSource, View, ViewIndex, ViewIter, ViewMut, Warp, WarpOps,
    Warps, indices, offset,
};
pub use api::{Api, Cpu, Cuda, OpenCl, Sim, Vulkan};
pub use select::{default_device, devices, select_devices};

#[doc(hidden)]
pub use alpaka_core::__private;

/// Makes a function a kernel.
///
/// Its first parameter is `acc: &impl Acc<D>`, and it returns nothing. Calling it without the `acc`
/// gives a [`Launch`], for [`Queue::enqueue`]; [`Arg`] tells what each parameter takes.
/// `name::kernel()` gives the [`Kernel`] alone.
///
/// | option | meaning |
/// | --- | --- |
/// | `frame = [..]` | the only frame extent that the kernel may be launched with |
/// | `resident_threads = n` | on CUDA, use so few registers that `n` threads fit a multiprocessor; see `docs/tuning.md` |
/// | `contract` | a product may be fused into a sum, also in the device functions that it calls |
/// | `fast_math` | that, and approximations may stand in for `f32` functions; `docs/math.md` has their errors |
/// | `crate = path` | where this library is, if it is not `::alpaka` |
///
/// An `unsafe fn` makes that call unsafe, for a body that relies on its arguments to use [`View::get_unchecked`].
///
/// The body is Rust, and each construct keeps its meaning on every device or is an error.
/// `docs/kernel-language.md` lists what is in and what is out.
pub use alpaka_macros::kernel;

/// Lets kernels call a function, the methods of an `impl`, or those of a trait.
///
/// Host code can still call them, with the same results. In an `impl` or a trait, `#[host]` marks a
/// method that is for the host alone. It takes the option `crate = path`.
///
/// ```
/// use alpaka::prelude::*;
///
/// #[device]
/// fn lerp<T: Float>(a: T, b: T, t: T) -> T {
///     a + (b - a) * t
/// }
///
/// assert_eq!(lerp(2.0, 4.0, 0.25), 2.5);
/// ```
pub use alpaka_macros::device;

/// Makes a closure on the host, for a kernel's `impl Fn` parameter.
///
/// Each value that it names is copied into the launch's arguments, and must be [`Data`](trait@Data).
/// New values need no new compile. A parameter needs its type where the body calls a method on it.
///
/// ```
/// use alpaka::prelude::*;
///
/// #[kernel]
/// fn apply(acc: &impl Acc<1>, mut data: ViewMut<f32>, f: impl Fn(f32) -> f32) {
///     for i in acc.elements(data.len()) {
///         data[i] = f(data[i]);
///     }
/// }
///
/// let queue = Cpu::device(0)?.queue()?;
/// let mut data = queue.upload(&[1.0, 4.0])?;
/// let scale = 3.0f32;
/// queue.enqueue(FrameSpec::over(2), apply(&mut data, device_closure!(|x: f32| scale * x.sqrt())))?;
/// assert_eq!(queue.download(&data)?, [3.0, 6.0]);
/// # Ok::<(), alpaka::Error>(())
/// ```
pub use alpaka_macros::device_closure;

/// Implements [`Data`](trait@Data) for a struct or an enum, which must not implement `Deref`.
pub use alpaka_macros::Data;

/// Implements [`Element`](trait@Element) and [`Data`](trait@Data) for a struct or an enum.
pub use alpaka_macros::Element;

/// Implements [`Atomics`](trait@Atomics) for a struct that derives [`Element`](macro@Element), so that an [`AtomicView`] can hold it.
pub use alpaka_macros::Atomics;

/// Makes a struct of views a kernel parameter. Its fields may also be data, and other such structs.
///
/// For a struct `S`, the host passes an `SArgs` with the same field names. `S` must implement neither
/// `Drop` nor `Deref`.
///
/// ```
/// use alpaka::prelude::*;
///
/// #[derive(Views)]
/// struct Particles {
///     position: ViewMut<f32>,
///     velocity: View<f32>,
/// }
///
/// #[kernel]
/// fn drift(acc: &impl Acc<1>, mut p: Particles, dt: f32) {
///     for i in acc.elements(p.position.len()) {
///         p.position[i] += dt * p.velocity[i];
///     }
/// }
///
/// let queue = Cpu::device(0)?.queue()?;
/// let (mut x, v) = (queue.upload(&[1.0])?, queue.upload(&[4.0])?);
/// queue.enqueue(FrameSpec::over(1), drift(ParticlesArgs { position: &mut x, velocity: &v }, 0.5))?;
/// assert_eq!(queue.download(&x)?, [3.0]);
/// # Ok::<(), alpaka::Error>(())
/// ```
pub use alpaka_macros::Views;

/// Declares variables with one copy on each device, which starts as zeros.
///
/// A kernel reaches one through [`Acc::global`], and the host through [`Queue::write_global`] and
/// [`Queue::read_global`]. Launches that use one are ordered, and spoil it, as if it were their buffer.
///
/// ```
/// use alpaka::prelude::*;
///
/// device_global!(Weights: [f32; 2]);
/// device_global!(pub Total: f32);
///
/// #[kernel]
/// fn add_up(acc: &impl Acc<1>) {
///     let weights = acc.global(Weights);
///     acc.global(Total)[0] = weights[0] + weights[1];
/// }
///
/// let queue = Cpu::device(0)?.queue()?;
/// queue.write_global(Weights, &[1.5, 2.0])?;
/// queue.enqueue(ThreadSpec::new(1, 1), add_up())?;
/// assert_eq!(queue.read_global(Total)?, [3.5]);
/// # Ok::<(), alpaka::Error>(())
/// ```
#[macro_export]
macro_rules! device_global {
    ($(#[$attribute:meta])* $visibility:vis $name:ident: [$element:ty; $len:expr]) => {
        $(#[$attribute])*
        #[derive(Clone, Copy, Debug, $crate::Data)]
        #[alpaka(crate = $crate)]
        $visibility struct $name;

        impl $crate::DeviceGlobal for $name {
            type Element = $element;
            const LEN: usize = $len;
        }
    };
    ($(#[$attribute:meta])* $visibility:vis $name:ident: $element:ty) => {
        $crate::device_global!($(#[$attribute])* $visibility $name: [$element; 1]);
    };
}

/// What most programs need.
pub mod prelude {
    #[doc(no_inline)]
    pub use crate::{
        Acc, Any, Api, AtomicView, Atomics, Block, BlockOps, Blocks, Buffer, BufferOptions, Cast,
        Cpu, Cuda, Data, Device, Element, Float, FrameSpec, Frames, Grid, IdxRange, Int, Memory,
        MemoryKind, MemoryMut, OpenCl, Queue, QueueOptions, Scalar, Shared, Sim, Simd, Thread,
        ThreadSpec, Threads, Tile, TileOps, View, ViewMut, Views, Vulkan, Warp, WarpOps, Warps,
        device, device_closure, device_global, kernel,
    };
}

/// The examples in the manual.
#[cfg(doctest)]
#[doc = include_str!("../README.md")]
#[doc = include_str!("../docs/accelerator.md")]
#[doc = include_str!("../docs/algorithms.md")]
#[doc = include_str!("../docs/cpu.md")]
#[doc = include_str!("../docs/debugging.md")]
#[doc = include_str!("../docs/interop.md")]
#[doc = include_str!("../docs/memory.md")]
#[doc = include_str!("../docs/multi-device.md")]
#[doc = include_str!("../docs/openacc.md")]
#[doc = include_str!("../docs/queues.md")]
#[doc = include_str!("../docs/reducers.md")]
#[doc = include_str!("../docs/tiles.md")]
#[doc = include_str!("../docs/tuning.md")]
#[doc = include_str!("../docs/tutorial.md")]
mod manual {}
