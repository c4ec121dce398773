//! Kernels that another compiler made.

use super::memory::Operand;
use super::schedule::{RunsOn, Work};
use super::{Device, NativeBuffer, Queue, ThreadSpec};
use crate::backend::{ForeignArgument, ForeignEntry, ForeignLibrary};
use crate::fork::{self, ParentOwned};
use crate::handles::ForeignCode;
use crate::{Error, Result};
use bytemuck::NoUninit;
use std::ffi::CString;
use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;

/// PTX, OpenCL C or SPIR-V, built for one device by [`Device::load`].
pub struct ForeignModule {
    library: ParentOwned<Box<dyn ForeignLibrary>>,
    code: Option<OwnedCode>,
    device: Device,
}

enum OwnedCode {
    Ptx(String),
    OpenClC { source: String, options: String },
    SpirV(Vec<u8>),
}

impl OwnedCode {
    fn of(code: ForeignCode<'_>) -> Option<Self> {
        Some(match code {
            ForeignCode::Ptx(text) => Self::Ptx(text.into()),
            ForeignCode::OpenClC { source, options } => Self::OpenClC {
                source: source.into(),
                options: options.into(),
            },
            ForeignCode::SpirV(bytes) => Self::SpirV(bytes.into()),
            _ => return None,
        })
    }
}

/// A kernel of a [`ForeignModule`]. It keeps the module's code alive.
#[derive(Clone)]
pub struct ForeignKernel {
    entry: Arc<ParentOwned<Box<dyn ForeignEntry>>>,
    name: Arc<str>,
    device: Device,
}

/// A foreign kernel with its arguments, in the order of its parameters, for [`Queue::enqueue_foreign`].
#[must_use = "a launch does nothing until it is enqueued"]
pub struct ForeignLaunch<'a> {
    kernel: ForeignKernel,
    arguments: Vec<Value>,
    borrow: PhantomData<&'a ()>,
}

enum Value {
    Bytes(Vec<u8>),
    Buffer(Operand),
    Shared(usize),
}

impl<A> Device<A> {
    /// Builds foreign code. If it does not build, the error has the driver's log.
    ///
    /// # Safety
    ///
    /// SPIR-V is valid, and the options are harmless. A driver's compiler runs in this process, and
    /// trusts both: it reports mistakes only in PTX and OpenCL C.
    pub unsafe fn load(&self, code: ForeignCode<'_>) -> Result<ForeignModule> {
        fork::check()?;
        let _span = tracing::debug_span!("compile", device = self.id()).entered();
        Ok(ForeignModule {
            library: ParentOwned::new(self.core.driver.load(code)?),
            code: OwnedCode::of(code),
            device: self.to_any(),
        })
    }
}

impl ForeignModule {
    /// One that another crate has built.
    ///
    /// # Safety
    ///
    /// The library's kernels launch on this device's streams, with its memory.
    #[doc(hidden)]
    pub unsafe fn __adopt(device: Device, library: Box<dyn ForeignLibrary>) -> Self {
        Self {
            library: ParentOwned::new(library),
            code: None,
            device,
        }
    }

    /// The device that it is built for.
    pub fn device(&self) -> &Device {
        &self.device
    }

    /// What it was built from, unless another crate has built it.
    pub fn code(&self) -> Option<ForeignCode<'_>> {
        Some(match self.code.as_ref()? {
            OwnedCode::Ptx(text) => ForeignCode::Ptx(text),
            OwnedCode::OpenClC { source, options } => ForeignCode::OpenClC { source, options },
            OwnedCode::SpirV(bytes) => ForeignCode::SpirV(bytes),
        })
    }

    /// The kernel with this symbol. In CUDA C++, declare it `extern "C"`.
    pub fn kernel(&self, name: &str) -> Result<ForeignKernel> {
        fork::check()?;
        let missing = |reason: String| {
            Error::Invalid(format!(
                "cannot find the kernel {name:?} in a foreign module: {reason}"
            ))
        };
        let symbol = CString::new(name).map_err(|error| missing(error.to_string()))?;
        let entry = self
            .library
            .entry(&symbol)
            .map_err(|error| missing(error.to_string()))?;
        Ok(ForeignKernel {
            entry: ParentOwned::new(entry).into(),
            name: name.into(),
            device: self.device.clone(),
        })
    }
}

impl ForeignKernel {
    /// A launch that has no arguments yet.
    pub fn launch<'a>(&self) -> ForeignLaunch<'a> {
        ForeignLaunch {
            kernel: self.clone(),
            arguments: Vec::new(),
            borrow: PhantomData,
        }
    }
}

impl<'a> ForeignLaunch<'a> {
    /// Adds a pointer to a buffer's first element. On OpenCL a part must start at a multiple of the
    /// device's alignment for sub-buffers.
    pub fn buffer(self, buffer: impl Into<NativeBuffer<'a>>) -> Self {
        self.with(Value::Buffer(buffer.into().operand))
    }

    /// Adds a number, or a struct without padding.
    pub fn value(self, value: impl NoUninit) -> Self {
        self.with(Value::Bytes(bytemuck::bytes_of(&value).into()))
    }

    /// Adds so many bytes of shared memory: a `__local` pointer on OpenCL. On CUDA they go to the
    /// block's `extern __shared__` memory, and are no parameter.
    pub fn shared(self, bytes: usize) -> Self {
        self.with(Value::Shared(bytes))
    }

    fn with(mut self, value: Value) -> Self {
        self.arguments.push(value);
        self
    }
}

impl<A> Queue<A> {
    /// Launches a foreign kernel in up to three dimensions, of which the last is x. It is ordered like
    /// any other launch, by the borrows of its buffers.
    ///
    /// # Safety
    ///
    /// The arguments match the kernel's parameters. It stays within its buffers, writes only those that
    /// were borrowed mutably, and writes only valid elements.
    pub unsafe fn enqueue_foreign<const D: usize>(
        &self,
        spec: ThreadSpec<D>,
        launch: ForeignLaunch<'_>,
    ) -> Result<()> {
        const {
            assert!(
                D > 0 && D <= 3,
                "a foreign kernel has from 1 to 3 dimensions"
            )
        };
        let (
            ForeignLaunch {
                kernel, arguments, ..
            },
            device,
        ) = (launch, &self.device().core);
        let _span =
            tracing::debug_span!("launch", kernel = &*kernel.name, device = device.id()).entered();
        let refuse = |reason: String| {
            Error::Invalid(format!(
                "cannot launch `{}` on {}: {reason}",
                kernel.name,
                device.id()
            ))
        };
        if kernel.device != *self.device() {
            return Err(refuse(format!("it was loaded on {}", kernel.device.id())));
        }
        let (properties, (blocks, threads)) = (device.properties(), spec.extents());
        let (most_blocks, most_threads) =
            (properties.max_grid_extents, properties.max_block_extents);
        let grid = axes(blocks, most_blocks).ok_or_else(|| {
            refuse(format!(
                "a grid of {blocks:?} blocks passes the limit of {most_blocks:?}"
            ))
        })?;
        let block = axes(threads, most_threads)
            .filter(|_| (1..=properties.max_threads_per_block).contains(&threads.iter().product()));
        let block = block.ok_or_else(|| refuse(format!("a block of {threads:?} threads must be within {most_threads:?}, with 1 to {} in all", properties.max_threads_per_block)))?;
        let (mut uses, mut shared) = (Vec::new(), 0usize);
        for argument in &arguments {
            match argument {
                Value::Buffer(operand) => uses.push(
                    operand
                        .check(device, false)
                        .map(|()| operand.used.clone())
                        .map_err(refuse)?,
                ),
                Value::Shared(bytes) => shared = shared.saturating_add(*bytes),
                Value::Bytes(_) => {}
            }
        }
        if shared > properties.shared_memory_per_block {
            return Err(refuse(format!(
                "it asks for {shared} bytes of shared memory, and a block has {}",
                properties.shared_memory_per_block
            )));
        }
        if grid.contains(&0) {
            return Ok(());
        }
        let work = Work {
            keeps: Some(kernel.entry.clone()),
            ..Work::on(RunsOn::Stream, uses)
        };
        self.submit(work, move |turn| {
            let arguments = arguments.iter().map(|argument| match argument {
                Value::Bytes(bytes) => ForeignArgument::Bytes(bytes),
                Value::Buffer(operand) => {
                    ForeignArgument::Memory(operand.used.storage.memory(), operand.offset)
                }
                Value::Shared(bytes) => ForeignArgument::Shared(*bytes),
            });
            // SAFETY: the work has the buffers' uses, the shape was checked, and the caller's promise.
            unsafe {
                kernel.entry.launch(
                    &mut *turn.port().stream,
                    grid,
                    block,
                    &arguments.collect::<Vec<_>>(),
                )
            }
        })
    }
}

/// Extents as x, y and z, if they are within limits that have the last fastest, as they do.
fn axes<const D: usize>(extents: [usize; D], most: [usize; 3]) -> Option<[u32; 3]> {
    let mut axes = [1; 3];
    for (axis, (&extent, &most)) in axes
        .iter_mut()
        .zip(extents.iter().rev().zip(most.iter().rev()))
    {
        *axis = u32::try_from(extent).ok().filter(|_| extent <= most)?;
    }
    Some(axes)
}

macro_rules! debug {
    ($($ty:ty, |$this:ident| $format:literal, $($value:expr),*;)*) => {$(
        impl fmt::Debug for $ty {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                let $this = self;
                write!(f, $format, $($value),*)
            }
        }
    )*};
}

debug! {
    ForeignModule, |module| "a foreign module on {:?}", module.device;
    ForeignKernel, |kernel| "{}", kernel.name;
    ForeignLaunch<'_>, |launch| "{}(..)", launch.kernel.name;
}
