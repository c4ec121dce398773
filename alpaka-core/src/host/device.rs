//! Devices.

use super::Queue;
use super::buffer::Allocation;
use super::compile::Cache;
use crate::backend::Driver;
use crate::{Properties, Result};
use std::any::TypeId;
use std::collections::HashMap;
use std::fmt;
use std::marker::PhantomData;
use std::sync::{Arc, Mutex};

/// In place of a back end: whichever one was chosen at run time.
#[derive(Clone, Copy, Debug)]
pub enum Any {}

/// A device of the back end `A`. Clones are the same device, and share its compiled kernels.
pub struct Device<A = Any> {
    pub(super) core: Arc<DeviceCore>,
    api: PhantomData<fn() -> A>,
}

/// A device, whatever its type says.
pub struct DeviceCore {
    pub driver: Arc<dyn Driver>,
    pub kernels: Cache,
    /// Each refers back to the device, which lives as long as the process in any case.
    pub globals: Mutex<HashMap<TypeId, Arc<Allocation>>>,
    index: usize,
}

impl DeviceCore {
    pub fn id(&self) -> String {
        format!("{}:{}", self.driver.properties().api, self.index)
    }
}

impl<A> Device<A> {
    #[doc(hidden)]
    pub fn __new(driver: Arc<dyn Driver>, index: usize) -> Self {
        Self {
            core: Arc::new(DeviceCore {
                driver,
                kernels: Cache::default(),
                globals: Mutex::default(),
                index,
            }),
            api: PhantomData,
        }
    }

    #[doc(hidden)]
    pub fn __retyped<B>(&self) -> Device<B> {
        Device {
            core: self.core.clone(),
            api: PhantomData,
        }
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
        self.core.driver.properties()
    }

    /// A new queue.
    pub fn queue(&self) -> Result<Queue<A>> {
        Queue::new(self.clone())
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

impl<A> fmt::Debug for Device<A> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({})", self.id(), self.name())
    }
}
