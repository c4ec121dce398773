//! Device types, and which device each thread uses.

use super::context::Context;
use super::{lock, refuse};
use crate::api::devices_of;
use crate::{ApiKind, Data, Device, Error, Result};
use alpaka_frontend::lang::current_api;
use std::cell::RefCell;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, MutexGuard, Weak};

/// `acc_device_t`, with the same numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Data)]
#[repr(i32)]
#[non_exhaustive]
pub enum DeviceType {
    /// No type.
    None = 0,
    /// That of `ACC_DEVICE_TYPE`, or else that of [`default_device`](crate::default_device).
    Default = 1,
    /// The CPU, on which all data is present.
    Host = 2,
    /// That of the first of [`devices`](crate::devices) that is not the CPU's own back end.
    NotHost = 4,
    /// CUDA.
    Nvidia = 5,
    /// It has no devices: AMD's GPUs are of the types `OpenCl` and `Vulkan`.
    Radeon = 8,
    /// OpenCL. GCC has no such type.
    OpenCl = 64,
    /// The simulator, which has memory of its own. GCC has no such type.
    Sim = 65,
    /// Vulkan. GCC has no such type.
    Vulkan = 66,
}

/// The types that stand for one back end, with their names in `ACC_DEVICE_TYPE`.
const BACK_ENDS: [(DeviceType, ApiKind, &str); 5] = [
    (DeviceType::Host, ApiKind::Cpu, "host"),
    (DeviceType::Nvidia, ApiKind::Cuda, "nvidia"),
    (DeviceType::OpenCl, ApiKind::OpenCl, "opencl"),
    (DeviceType::Vulkan, ApiKind::Vulkan, "vulkan"),
    (DeviceType::Sim, ApiKind::Sim, "sim"),
];

impl TryFrom<i32> for DeviceType {
    type Error = Error;

    fn try_from(number: i32) -> Result<Self> {
        let others = [Self::None, Self::Default, Self::NotHost, Self::Radeon];
        let mut all = BACK_ENDS.iter().map(|back_end| back_end.0).chain(others);
        all.find(|&kind| kind as i32 == number)
            .map_or_else(|| refuse(format!("{number} is no device type")), Ok)
    }
}

fn variable(name: &str) -> Option<String> {
    let text = std::env::var_os(name)?.to_string_lossy().trim().to_owned();
    (!text.is_empty()).then_some(text)
}

/// The first of [`devices`](crate::devices) with such a back end. The default device takes fewer drivers to find.
fn first_listed(is_wanted: impl Fn(ApiKind) -> bool) -> Result<Option<Device>> {
    let fits = |device: &Device| is_wanted(device.properties().api);
    match crate::default_device()? {
        default if fits(&default) => Ok(Some(default)),
        _ => Ok(crate::devices()?.into_iter().find(fits)),
    }
}

impl DeviceType {
    fn of(api: ApiKind) -> Self {
        let found = BACK_ENDS.iter().find(|back_end| back_end.1 == api);
        found.map_or(Self::NotHost, |back_end| back_end.0)
    }

    /// The back end that it stands for, if any.
    fn api(self) -> Result<Option<ApiKind>> {
        Ok(match (self, variable("ACC_DEVICE_TYPE")) {
            (Self::Default, None) => Some(crate::default_device()?.properties().api),
            (Self::Default, Some(name)) => match BACK_ENDS
                .iter()
                .find(|back_end| name.eq_ignore_ascii_case(back_end.2))
            {
                Some(back_end) => Some(back_end.1),
                None => {
                    return refuse(format!(
                        "ACC_DEVICE_TYPE is {name:?}; set it to host, nvidia, opencl, vulkan or sim"
                    ));
                }
            },
            (Self::NotHost, _) => {
                first_listed(|api| api != ApiKind::Cpu)?.map(|device| device.properties().api)
            }
            _ => BACK_ENDS
                .iter()
                .find(|back_end| back_end.0 == self)
                .map(|back_end| back_end.1),
        })
    }

    /// The same, where it must have a device.
    fn available(self) -> Result<ApiKind> {
        match self.api()? {
            Some(api) => devices_of(api).map(|_| api),
            None => refuse(format!("there is no device of the type {self:?}")),
        }
    }
}

struct Runtime {
    active: Vec<Arc<Context>>,
    /// What a thread starts with: the last type and the last number that any thread has set.
    api: Option<ApiKind>,
    number: Option<usize>,
}

static RUNTIME: Mutex<Runtime> = Mutex::new(Runtime {
    active: Vec::new(),
    api: None,
    number: None,
});

thread_local! {
    /// It counts only while its device is active.
    static CURRENT: RefCell<Weak<Context>> = const { RefCell::new(Weak::new()) };
}

fn runtime() -> Result<MutexGuard<'static, Runtime>> {
    alpaka_core::fork::check().map(|()| lock(&RUNTIME))
}

fn number_of(device: &Device) -> Result<usize> {
    let all = devices_of(device.properties().api)?;
    Ok(all.iter().position(|other| other == device).unwrap_or(0))
}

impl Runtime {
    fn default_number(&self, api: ApiKind) -> Result<usize> {
        match (self.number, variable("ACC_DEVICE_NUM")) {
            (Some(number), _) => Ok(number),
            (None, Some(text)) => text.parse().or_else(|_| {
                refuse(format!(
                    "ACC_DEVICE_NUM is {text:?}; set it to a number from 0"
                ))
            }),
            // There is one host, and a program that asks for it needs no driver.
            (None, None) if api == ApiKind::Cpu => Ok(0),
            (None, None) => first_listed(|other| other == api)?
                .as_ref()
                .map_or(Ok(0), number_of),
        }
    }

    fn device(&self, api: ApiKind, number: Option<usize>) -> Result<Device> {
        crate::api::nth(
            devices_of(api)?,
            number.map_or_else(|| self.default_number(api), Ok)?,
        )
    }

    fn current(&self) -> Option<Arc<Context>> {
        let context = CURRENT
            .try_with(|current| current.borrow().upgrade())
            .ok()??;
        self.active
            .iter()
            .any(|active| Arc::ptr_eq(active, &context))
            .then_some(context)
    }

    fn current_api(&self) -> Result<ApiKind> {
        let own = self
            .current()
            .map(|context| context.device.properties().api);
        own.or(self.api)
            .map_or_else(|| DeviceType::Default.available(), Ok)
    }

    /// Makes it this thread's device, and initialises it if need be.
    fn select(&mut self, device: Device) -> Result<Arc<Context>> {
        let context = match self.active.iter().find(|active| active.device == device) {
            Some(context) => context.clone(),
            None => {
                let context = Arc::new(Context::new(device)?);
                self.active.push(context.clone());
                context
            }
        };
        if context.cuda_device.is_some() {
            // Any call leaves its CUDA context current on this thread, as C code will expect.
            context.device.free_memory();
        }
        self.api = Some(context.device.properties().api);
        // A handler at exit has no such variable left, and then uses the defaults.
        _ = CURRENT.try_with(|current| current.replace(Arc::downgrade(&context)));
        Ok(context)
    }
}

/// This thread's device, if it has one yet.
pub fn active() -> Option<Arc<Context>> {
    runtime().ok()?.current()
}

/// This thread's device, which the first use initialises.
pub fn current() -> Result<Arc<Context>> {
    let mut runtime = runtime()?;
    match runtime.current() {
        Some(context) => Ok(context),
        None => {
            let device = runtime.device(runtime.current_api()?, None)?;
            runtime.select(device)
        }
    }
}

/// This thread's device. Like most routines, it initialises the default one if there is none yet.
pub fn device() -> Result<Device> {
    Ok(current()?.device.clone())
}

/// The devices of a type, by their numbers. There may be none.
pub fn devices(kind: DeviceType) -> Result<Vec<Device>> {
    match kind.api()?.map(devices_of) {
        None | Some(Err(Error::Unavailable { .. })) => Ok(Vec::new()),
        Some(found) => found,
    }
}

/// How many devices a type has.
pub fn get_num_devices(kind: DeviceType) -> Result<usize> {
    Ok(devices(kind)?.len())
}

/// Gives this thread the default device of a type, and makes that the type that other threads start with.
pub fn set_device_type(kind: DeviceType) -> Result<()> {
    let (api, mut runtime) = (kind.available()?, runtime()?);
    let own = runtime
        .current()
        .filter(|context| context.device.properties().api == api);
    let device = own.map_or_else(
        || runtime.device(api, None),
        |context| Ok(context.device.clone()),
    )?;
    runtime.select(device).map(drop)
}

/// The type of this thread's device.
pub fn get_device_type() -> Result<DeviceType> {
    runtime()?.current_api().map(DeviceType::of)
}

/// Gives this thread a device, and makes its number the default. `None` stands for the default number, and
/// [`DeviceType::None`] for the thread's own type.
pub fn set_device_num(number: impl Into<Option<usize>>, kind: DeviceType) -> Result<()> {
    let (number, mut runtime) = (number.into(), runtime()?);
    let api = match kind {
        DeviceType::None => runtime.current_api()?,
        _ => kind.available()?,
    };
    let device = runtime.device(api, number)?;
    runtime.select(device)?;
    runtime.number = number.or(runtime.number);
    Ok(())
}

/// The number of the device that this thread uses, or would use, of a type.
pub fn get_device_num(kind: DeviceType) -> Result<usize> {
    let (api, runtime) = (kind.available()?, runtime()?);
    match runtime
        .current()
        .filter(|context| context.device.properties().api == api)
    {
        Some(context) => number_of(&context.device),
        None => runtime.default_number(api),
    }
}

/// Initialises the default device of a type, and gives it to this thread. It is an error if that is already active.
pub fn init(kind: DeviceType) -> Result<()> {
    let (api, mut runtime) = (kind.available()?, runtime()?);
    let device = runtime.device(api, None)?;
    if runtime.active.iter().any(|active| active.device == device) {
        return refuse(format!("{} is already active", device.id()));
    }
    runtime.select(device).map(drop)
}

/// Waits for the devices of a type, and drops their queues, memory and mappings, copying nothing back.
/// It is an error if none is active, or if one has an open data region.
pub fn shutdown(kind: DeviceType) -> Result<()> {
    let (api, mut runtime) = (kind.available()?, runtime()?);
    let is_meant = |context: &Context| context.device.properties().api == api;
    if runtime
        .active
        .iter()
        .any(|context| is_meant(context) && context.regions.load(Relaxed) > 0)
    {
        return refuse("cannot shut a device down inside a data region");
    }
    let ended = Vec::from_iter(runtime.active.extract_if(.., |context| is_meant(context)));
    drop(runtime);
    if ended.is_empty() {
        return refuse(format!(
            "no device of the type {:?} is initialised",
            DeviceType::of(api)
        ));
    }
    let outcomes = Vec::from_iter(
        ended
            .iter()
            .map(|context| super::queues::wait_for_all(context)),
    );
    outcomes.into_iter().collect()
}

/// Whether the code that calls it runs on a device of this type. Kernels can call it too, at no cost.
#[crate::device]
pub fn on_device(kind: DeviceType) -> bool {
    let api = current_api();
    match kind {
        DeviceType::None | DeviceType::Host => api == ApiKind::Cpu,
        DeviceType::NotHost => api != ApiKind::Cpu,
        DeviceType::Nvidia => api == ApiKind::Cuda,
        DeviceType::OpenCl => api == ApiKind::OpenCl,
        DeviceType::Vulkan => api == ApiKind::Vulkan,
        DeviceType::Sim => api == ApiKind::Sim,
        DeviceType::Default | DeviceType::Radeon => false,
    }
}
