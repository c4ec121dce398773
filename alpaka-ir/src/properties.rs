//! What a device is.

use crate::PciBusId;
use crate::kernel::MatrixUnit;
use std::fmt;

/// Which back end drives a device.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ApiKind {
    /// Native code on the host's cores.
    Cpu,
    /// NVIDIA's driver.
    Cuda,
    /// An OpenCL runtime.
    OpenCl,
    /// A Vulkan driver.
    Vulkan,
    /// The simulator.
    Sim,
}

impl ApiKind {
    /// Its name in `ALPAKA_DEVICE`.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Cpu => "cpu",
            Self::Cuda => "cuda",
            Self::OpenCl => "opencl",
            Self::Vulkan => "vulkan",
            Self::Sim => "sim",
        }
    }
}

impl fmt::Display for ApiKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// What sort of hardware a device is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum DeviceKind {
    /// A graphics processor.
    Gpu,
    /// Another accelerator.
    Accelerator,
    /// The host's processor.
    Cpu,
    /// Anything else, such as the simulator, or a GPU that Vulkan imitates in software.
    Custom,
}

impl fmt::Display for DeviceKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Gpu => "GPU",
            Self::Accelerator => "accelerator",
            Self::Cpu => "CPU",
            Self::Custom => "custom",
        })
    }
}

/// What runs the blocks of a launch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Executor {
    /// The CPU, on a pool of rayon's.
    Rayon,
    /// The CPU, on the thread that launches.
    Serial,
    /// The device's own scheduler.
    Device,
}

/// Where a buffer lies, and who can reach it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum MemoryKind {
    /// The device's own memory, which is the fastest for its kernels.
    #[default]
    Device,
    /// Host memory that the device copies at full speed, and without the host's help. The host reads it
    /// as a slice. Of kernels, only the CPU's can use it.
    Pinned,
    /// Host memory that both the host and the device's kernels use.
    Mapped,
    /// Memory that both use, and that the driver moves to whichever touches it.
    Unified,
}

/// An OpenCL platform: one vendor's runtime.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Platform {
    /// Its place in the loader's list.
    pub index: usize,
    /// Its name.
    pub name: String,
    /// Who made it.
    pub vendor: String,
    /// The version of OpenCL, and its own.
    pub version: String,
}

impl Platform {
    #[doc(hidden)]
    pub fn new(index: usize, [name, vendor, version]: [String; 3]) -> Self {
        Self {
            index,
            name,
            vendor,
            version,
        }
    }
}

/// The fixed facts about a device.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Properties {
    /// The name that its maker gave it.
    pub name: String,
    /// The back end that drives it.
    pub api: ApiKind,
    /// What sort of hardware it is.
    pub kind: DeviceKind,
    /// The driver or runtime with its version; for the CPU, the instruction set in use.
    pub runtime: String,
    /// The platform of an OpenCL device.
    pub platform: Option<Platform>,
    /// Its address on the PCI bus, where its driver tells.
    pub pci_bus_id: Option<PciBusId>,
    /// For a CPU device that is one NUMA node, the system's number of that.
    pub numa_node: Option<usize>,
    /// Cores or multiprocessors. On Vulkan it is a guess, but for the GPUs of NVIDIA and AMD.
    pub compute_units: usize,
    /// The size of its memory in bytes, where known.
    pub total_memory: Option<u64>,
    /// Whether its memory is the host's, as with the CPU or an integrated GPU.
    pub shares_host_memory: bool,
    /// The shared memory that one block may declare, in bytes.
    pub shared_memory_per_block: usize,
    /// The most threads in one block.
    pub max_threads_per_block: usize,
    /// The most threads in each dimension of a block, the last fastest. It binds foreign kernels. This
    /// library lays its own blocks out in a line, so they may have any shape.
    pub max_block_extents: [usize; 3],
    /// The most blocks in each dimension of a thread spec, the last fastest. In more than three
    /// dimensions, the first limit is for all the slower ones together.
    pub max_grid_extents: [usize; 3],
    /// The threads that run in step and can exchange values: a power of two, and 1 without real warps.
    pub warp_size: usize,
    /// Whether kernels may use atomics of 64 bits.
    pub has_atomics_64: bool,
    /// Whether a block that has started goes on while others wait for it, under a frame spec. Nothing is
    /// ever promised of one that has not started.
    pub has_forward_progress: bool,
    /// Whether kernels may have a barrier for the whole grid.
    pub has_grid_barrier: bool,
    /// Whether `f32` division and square root round correctly, and subnormals are kept. Only then
    /// does it give the same bits as other devices.
    pub has_exact_floats: bool,
    /// Whether arithmetic is sure to keep subnormal floats. If not, it may take them for zero, and give zero for them.
    pub keeps_subnormals: bool,
    /// Whether kernels may use `f64`.
    pub has_f64: bool,
    #[doc(hidden)]
    pub matrix_unit: MatrixUnit,
}

impl Properties {
    /// The least that a device can be. Back ends fill in the rest.
    #[doc(hidden)]
    pub fn new(name: String, api: ApiKind, kind: DeviceKind) -> Self {
        Self {
            name,
            api,
            kind,
            runtime: String::new(),
            platform: None,
            pci_bus_id: None,
            numa_node: None,
            compute_units: 1,
            shares_host_memory: false,
            max_block_extents: [1; 3],
            max_grid_extents: [1; 3],
            total_memory: None,
            shared_memory_per_block: 0,
            max_threads_per_block: 1,
            warp_size: 1,
            has_atomics_64: true,
            has_forward_progress: false,
            has_grid_barrier: false,
            has_exact_floats: true,
            keeps_subnormals: true,
            has_f64: true,
            matrix_unit: MatrixUnit::None,
        }
    }

    /// Whether products of tiles may run on tensor cores. Those round the sums of `f16` and `bf16` in their own way.
    pub fn has_tensor_cores(&self) -> bool {
        !matches!(
            self.matrix_unit,
            MatrixUnit::None | MatrixUnit::Vectors { .. }
        )
    }
}
