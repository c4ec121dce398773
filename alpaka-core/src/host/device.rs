//! Devices.

use super::schedule::{Pool, PoolState, Storage, StreamState};
use super::staging::Kernels;
use super::{Queue, QueueOptions, lock};
use crate::backend::{Compiler, Driver, Engine, Side, Stream, Workers};
use crate::fork::{self, ParentOwned};
use crate::{Error, Properties, Result};
use std::any::TypeId;
use std::collections::HashMap;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::marker::PhantomData;
use std::sync::{Arc, Mutex, Weak};

/// In place of a back end: whichever one was chosen at run time.
#[derive(Clone, Copy, Debug)]
pub enum Any {}

/// A device of the back end `A`. Clones are the same device, and share its kernels and its pool.
#[repr(transparent)]
pub struct Device<A = Any> {
    pub(super) core: ParentOwned<Arc<DeviceCore>>,
    api: PhantomData<fn() -> A>,
}

/// A device, whatever its type says.
pub struct DeviceCore {
    pub kernels: Kernels,
    pub pool: PoolState,
    /// The device-global variables. Each refers back to the device, but that cycle leaks nothing, since
    /// a device lives as long as the process.
    pub globals: Mutex<HashMap<TypeId, Arc<Storage>>>,
    pub streams: Mutex<Vec<Weak<StreamState>>>,
    /// Idle, for copies that belong to no queue.
    spare_streams: Mutex<Vec<Box<dyn Stream>>>,
    pub driver: Arc<dyn Driver>,
    index: usize,
}

impl DeviceCore {
    pub fn id(&self) -> String {
        format!("{}:{}", self.properties().api, self.index)
    }

    pub fn properties(&self) -> &Properties {
        self.driver.properties()
    }

    /// For a launch on the compiled route. The driver only lends it, so the launch cannot keep it.
    pub fn compiler(&self) -> Result<&dyn Compiler> {
        match self.driver.engine() {
            Engine::Compiled(compiler) => Ok(compiler),
            Engine::Native(_) => Err(Error::Internal("the CPU has no compiler".into())),
        }
    }

    /// The same, for a launch on the native route.
    pub fn workers(&self) -> Result<&dyn Workers> {
        match self.driver.engine() {
            Engine::Native(workers) => Ok(workers),
            Engine::Compiled(_) => Err(Error::Internal("only the CPU has workers".into())),
        }
    }

    pub fn lacks_handles(&self) -> Error {
        Error::Invalid(format!("{} has no native handles", self.id()))
    }

    /// Copies, and waits for that alone.
    ///
    /// # Safety
    ///
    /// As for [`Stream::copy`].
    pub unsafe fn copy_now(&self, from: Side<'_>, to: Side<'_>, extent: [usize; 3]) -> Result<()> {
        let spare = lock(&self.spare_streams).pop();
        let mut stream = spare.map_or_else(|| self.driver.stream(false), Ok)?;
        // SAFETY: the caller's promise, which holds until the wait below has ended.
        let queued = unsafe { stream.copy(from, to, extent) };
        queued.and(stream.finish())?;
        lock(&self.spare_streams).push(stream);
        Ok(())
    }

    /// Waits for what its streams have been given, so that the memory of that work is let go.
    pub fn finish_submitted(&self) {
        let streams: Vec<_> = lock(&self.streams)
            .iter()
            .filter_map(Weak::upgrade)
            .collect();
        streams.iter().for_each(|stream| stream.finish_submitted());
    }
}

impl<A> Device<A> {
    /// # Safety
    ///
    /// The driver, and all that it makes, does what the traits in [`crate::backend`] say.
    #[doc(hidden)]
    pub unsafe fn __new(driver: Arc<dyn Driver>, index: usize) -> Self {
        Self::of(&Arc::new(DeviceCore {
            kernels: Kernels::default(),
            pool: PoolState::new(driver.properties()),
            globals: Mutex::default(),
            streams: Mutex::default(),
            spare_streams: Mutex::default(),
            driver,
            index,
        }))
    }

    pub(super) fn of(core: &Arc<DeviceCore>) -> Self {
        Self {
            core: ParentOwned::new(core.clone()),
            api: PhantomData,
        }
    }

    #[doc(hidden)]
    pub fn __retyped<B>(&self) -> Device<B> {
        Device::of(&self.core)
    }

    /// The name that its maker gave it.
    pub fn name(&self) -> &str {
        &self.properties().name
    }

    /// Its name in `ALPAKA_DEVICE`, such as `cuda:0`.
    pub fn id(&self) -> String {
        self.core.id()
    }

    /// The facts about it.
    pub fn properties(&self) -> &Properties {
        self.core.properties()
    }

    /// The bytes of its memory that are free now, where known. What is idle in its pool is not free.
    ///
    /// Where the driver cannot tell, as on OpenCL, it is the total less what the pool holds.
    pub fn free_memory(&self) -> Option<u64> {
        fork::check().ok()?;
        let unheld = || {
            Some(
                self.properties()
                    .total_memory?
                    .saturating_sub(self.core.pool.held()),
            )
        };
        self.core.driver.free_memory().or_else(unheld)
    }

    /// The CPUs that are near it, by the system's numbers: all of them where that is unknown.
    pub fn cpus_near(&self) -> Vec<usize> {
        let by_bus = || crate::locality::cpus_near("/sys".as_ref(), self.properties().pci_bus_id);
        self.core.driver.cpus().unwrap_or_else(by_bus)
    }

    /// The pool that its buffers come from.
    pub fn pool(&self) -> Pool {
        Pool(self.to_any())
    }

    /// A new queue, with the default options.
    pub fn queue(&self) -> Result<Queue<A>> {
        self.queue_with(QueueOptions::default())
    }

    /// A new queue.
    pub fn queue_with(&self, options: QueueOptions) -> Result<Queue<A>> {
        fork::check()?;
        Ok(Queue::new(
            self,
            self.core.driver.stream(options.is_profiling)?,
            options,
        ))
    }

    /// The same device, with its back end no longer in the type. `Api::downcast` goes the other way.
    pub fn to_any(&self) -> Device {
        self.__retyped()
    }
}

impl<A> Clone for Device<A> {
    fn clone(&self) -> Self {
        self.__retyped()
    }
}

impl<A, B> PartialEq<Device<B>> for Device<A> {
    fn eq(&self, other: &Device<B>) -> bool {
        Arc::ptr_eq(&self.core, &other.core)
    }
}

impl<A> Eq for Device<A> {}

impl<A> Hash for Device<A> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        Arc::as_ptr(&self.core).hash(state);
    }
}

/// Its [name](Device::name).
impl<A> fmt::Display for Device<A> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl<A> fmt::Debug for Device<A> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({})", self.id(), self.name())
    }
}
