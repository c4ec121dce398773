//! The back ends, as types.

use crate::interop::NativeDevice;
use crate::{
    Any, ApiKind, Buffer, Device, DeviceKind, Error, Platform, Queue, QueueOptions, Result,
};
use alpaka_backends::{cpu, cuda, opencl, sim, vulkan};
use alpaka_core::backend::{Driver, Workers};
use alpaka_core::fork;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};

/// A back end: [`Cpu`], [`Cuda`], [`OpenCl`], [`Vulkan`] or [`Sim`], or [`Any`] for a choice at run time.
pub trait Api: sealed::Sealed + Sized + 'static {
    /// Its devices. Having none is an error that says why. For [`Any`], this is [`devices`](crate::devices).
    fn devices() -> Result<Vec<Device<Self>>> {
        let devices = Self::KIND.map_or_else(crate::devices, devices_of)?;
        Ok(devices.iter().map(Device::__retyped).collect())
    }

    /// Those of its [`devices`](Self::devices) that are of one kind. There may be none.
    fn devices_of_kind(kind: DeviceKind) -> Result<Vec<Device<Self>>> {
        let mut devices = Self::devices()?;
        devices.retain(|device| device.properties().kind == kind);
        Ok(devices)
    }

    /// The device at `index` in [`devices`](Self::devices).
    fn device(index: usize) -> Result<Device<Self>> {
        nth(Self::devices()?, index)
    }

    /// The same device with this back end in its type, if that is the one that drives it.
    fn downcast(device: &Device) -> Option<Device<Self>> {
        Self::KIND
            .is_none_or(|kind| kind == device.properties().api)
            .then(|| device.__retyped())
    }

    /// As [`downcast`](Self::downcast), for a queue. One of another back end comes back as the error.
    fn downcast_queue(queue: Queue) -> Result<Queue<Self>, Queue> {
        match Self::downcast(queue.device()) {
            Some(_) => Ok(queue.__retyped()),
            None => Err(queue),
        }
    }

    /// The same, for a buffer.
    fn downcast_buffer<T, const D: usize>(
        buffer: Buffer<T, D>,
    ) -> Result<Buffer<T, D, Self>, Buffer<T, D>> {
        match Self::downcast(&buffer.device()) {
            Some(_) => Ok(buffer.__retyped()),
            None => Err(buffer),
        }
    }
}

mod sealed {
    pub trait Sealed {
        const KIND: Option<crate::ApiKind>;
    }
}

impl sealed::Sealed for Any {
    const KIND: Option<ApiKind> = None;
}

impl Api for Any {}

macro_rules! apis {
    ($($(#[$doc:meta])* $name:ident in $module:ident;)*) => {
        $(
            $(#[$doc])*
            #[derive(Clone, Copy, Debug)]
            pub enum $name {}

            impl sealed::Sealed for $name {
                const KIND: Option<ApiKind> = Some(ApiKind::$name);
            }

            impl Api for $name {}
        )*

        pub(crate) const KINDS: &[ApiKind] = &[$(ApiKind::$name),*];

        /// The devices of one back end. They are found once, so that each has one identity and one cache.
        pub(crate) fn devices_of(kind: ApiKind) -> Result<Vec<Device>> {
            fork::check()?;
            $(if kind == ApiKind::$name {
                static FOUND: OnceLock<Result<Vec<Device>>> = OnceLock::new();
                let find = || Ok($module::devices()?.into_iter().enumerate().map(|(index, driver)| device_of(driver, index)).collect());
                return FOUND.get_or_init(find).clone();
            })*
            Err(Error::Internal(format!("no back end for {kind}")))
        }
    };
}

apis! {
    /// NVIDIA's GPUs, through PTX. The default feature `cuda` loads the driver when it is first needed.
    Cuda in cuda;
    /// OpenCL devices, through SPIR-V or else OpenCL C. The default feature `opencl` loads them when they are first needed.
    OpenCl in opencl;
    /// The devices of Vulkan 1.3, through SPIR-V. The default feature `vulkan` loads them when they are first needed.
    Vulkan in vulkan;
    /// The host's cores: vector machine code, which is made at the first launch and runs on rayon.
    Cpu in cpu;
    /// An interpreter with a GPU's shape and its own memory. It reports races, reads of unwritten memory and
    /// threads that wait in vain as [`Fault`](crate::Fault)s: see `docs/debugging.md`.
    Sim in sim;
}

impl Cpu {
    /// A queue whose kernels run on one thread, one block after another: the thread that launches
    /// them, unless they have to wait for other work.
    pub fn serial_queue(options: QueueOptions) -> Result<Queue<Self>> {
        Self::queue_on(cpu::serial()?, options)
    }

    /// A queue whose kernels run on your own pool, and not on rayon's current one.
    pub fn queue_in(pool: Arc<cpu::ThreadPool>, options: QueueOptions) -> Result<Queue<Self>> {
        Self::queue_on(cpu::in_pool(pool)?, options)
    }

    #[allow(unsafe_code, reason = "it vouches for our own workers")]
    fn queue_on(workers: Arc<dyn Workers>, options: QueueOptions) -> Result<Queue<Self>> {
        // SAFETY: they are the CPU back end's.
        Ok(unsafe {
            Self::device(0)?
                .queue_with(options)?
                .__with_workers(workers)
        })
    }
}

impl Sim {
    /// A simulator whose size of blocks and of warps, and order of threads and of blocks, follow from `seed`.
    ///
    /// Each call makes a new device. `ALPAKA_SIM_SEED` puts such devices into the lists instead.
    pub fn with_seed(seed: u64) -> Device<Self> {
        unlisted(sim::with_seed(seed))
    }

    /// As [`with_seed`](Self::with_seed), with `bytes` of shared memory in a block, for the library's tests.
    #[doc(hidden)]
    pub fn __with_shared_memory(seed: u64, bytes: usize) -> Device<Self> {
        unlisted(sim::with_shared_memory(seed, bytes))
    }
}

impl OpenCl {
    /// The platforms that are installed. A device's [`Properties`](crate::Properties) name its own.
    pub fn platforms() -> Result<Vec<Platform>> {
        fork::check()?;
        opencl::platforms()
    }

    /// A device that works in a context of yours, so that it can take your queues and your memory.
    ///
    /// Each call makes a new device, with its own kernels and pool. No list of devices has it.
    ///
    /// # Safety
    ///
    /// The handles are valid, and the context has the device.
    #[allow(unsafe_code, reason = "it passes the promise on")]
    pub unsafe fn device_from_native(native: NativeDevice) -> Result<Device<Self>> {
        fork::check()?;
        // SAFETY: the caller's promise.
        unsafe { opencl::adopt(native) }.map(unlisted)
    }
}

impl Vulkan {
    /// A device that works on a `VkDevice` of yours and one of its queues, so that a renderer can draw from its buffers.
    ///
    /// Each call makes a new device, with its own kernels and pool. No list of devices has it.
    ///
    /// # Safety
    ///
    /// The handles are valid, and outlive the result and all that is made from it. The instance is of Vulkan 1.3, and the
    /// `VkDevice` has the features that `docs/interop.md` lists. All your own calls on that queue are made in
    /// [`Device::with_queues_locked`].
    #[allow(unsafe_code, reason = "it passes the promise on")]
    pub unsafe fn device_from_native(native: NativeDevice) -> Result<Device<Self>> {
        fork::check()?;
        // SAFETY: the caller's promise.
        unsafe { vulkan::adopt(native) }.map(unlisted)
    }
}

/// A device with an index that no other has.
pub(crate) fn unlisted<A: Api>(driver: Arc<dyn Driver>) -> Device<A> {
    static MADE: AtomicUsize = AtomicUsize::new(0);
    let listed = A::devices().map_or(0, |devices| devices.len());
    device_of(driver, listed + MADE.fetch_add(1, Ordering::Relaxed))
}

#[allow(unsafe_code, reason = "it vouches for our own drivers")]
fn device_of<A>(driver: Arc<dyn Driver>, index: usize) -> Device<A> {
    // SAFETY: it is from `alpaka_backends`.
    unsafe { Device::__new(driver, index) }
}

/// One of a list that is not empty.
pub(crate) fn nth<A>(devices: Vec<Device<A>>, index: usize) -> Result<Device<A>> {
    let missing = || {
        Error::unavailable(
            devices[0].properties().api,
            format!("there is no device {index}; there are {devices:?}"),
        )
    };
    devices.get(index).cloned().ok_or_else(missing)
}
