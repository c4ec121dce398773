//! The drivers' functions, as another library in the process would call them.

#![allow(
    non_snake_case,
    clippy::too_many_arguments,
    reason = "the drivers' signatures"
)]

/// Each function opens the library, which a device has loaded already, so the suite starts without it.
macro_rules! functions {
    ($(fn $name:ident($($param:ident: $type:ty),* $(,)?) -> $result:ty;)*) => {$(
        pub unsafe fn $name($($param: $type),*) -> $result {
            // SAFETY: the function has this type, and the caller keeps its rules.
            unsafe {
                let library = libloading::Library::new(LIBRARY).unwrap();
                let name = stringify!($name).as_bytes();
                library.get::<unsafe extern "system" fn($($type),*) -> $result>(name).unwrap()($($param),*)
            }
        }
    )*};
}

pub mod cuda {
    use std::ffi::c_void;

    const LIBRARY: &str = if cfg!(windows) {
        "nvcuda.dll"
    } else {
        "libcuda.so.1"
    };

    functions! {
        fn cuMemsetD8Async(to: u64, value: u8, bytes: usize, stream: *mut c_void) -> i32;
        fn cuCtxSetCurrent(context: *mut c_void) -> i32;
        fn cuStreamCreate(stream: *mut *mut c_void, flags: u32) -> i32;
        fn cuStreamDestroy_v2(stream: *mut c_void) -> i32;
        fn cuMemAlloc_v2(address: *mut u64, bytes: usize) -> i32;
        fn cuMemFree_v2(address: u64) -> i32;
    }
}

pub mod opencl {
    use std::ffi::c_void;

    const LIBRARY: &str = cfg_select! {
        windows => { "OpenCL.dll" }
        target_vendor = "apple" => { "/System/Library/Frameworks/OpenCL.framework/OpenCL" }
        _ => { "libOpenCL.so.1" }
    };

    functions! {
        fn clEnqueueFillBuffer(
            queue: *mut c_void,
            to: *mut c_void,
            pattern: *const u8,
            width: usize,
            offset: usize,
            bytes: usize,
            count: u32,
            after: *const c_void,
            event: *mut c_void,
        ) -> i32;
        fn clCreateContext(
            properties: *const isize,
            count: u32,
            devices: *const *mut c_void,
            callback: *const c_void,
            data: *mut c_void,
            status: *mut i32,
        ) -> *mut c_void;
        fn clCreateCommandQueue(
            context: *mut c_void,
            device: *mut c_void,
            properties: u64,
            status: *mut i32,
        ) -> *mut c_void;
        fn clCreateBuffer(
            context: *mut c_void,
            flags: u64,
            bytes: usize,
            host: *mut c_void,
            status: *mut i32,
        ) -> *mut c_void;
        fn clReleaseContext(context: *mut c_void) -> i32;
        fn clReleaseCommandQueue(queue: *mut c_void) -> i32;
        fn clReleaseMemObject(buffer: *mut c_void) -> i32;
    }
}

pub mod vulkan {
    use alpaka::interop::NativeDevice;
    use ash::vk::{self, Handle};

    /// The library's own device, with a pool for the family of its queues.
    pub struct Device {
        raw: ash::Device,
        pool: vk::CommandPool,
        _entry: ash::Entry,
    }

    impl Device {
        pub fn of(native: NativeDevice) -> Self {
            let NativeDevice::Vulkan {
                instance,
                device,
                queue_family,
                ..
            } = native
            else {
                panic!("{native:?}")
            };
            // SAFETY: the library's handles are valid.
            unsafe {
                let entry = ash::Entry::load().unwrap();
                let instance = ash::Instance::load(entry.static_fn(), Handle::from_raw(instance));
                let raw = ash::Device::load(instance.fp_v1_0(), Handle::from_raw(device));
                let info = vk::CommandPoolCreateInfo::default().queue_family_index(queue_family);
                let pool = raw.create_command_pool(&info, None).unwrap();
                Self {
                    raw,
                    pool,
                    _entry: entry,
                }
            }
        }

        /// Submits the setting of eight bytes to 1. The command buffer is never freed.
        pub unsafe fn fill(&self, queue: u64, buffer: u64, offset: usize) {
            let info = vk::CommandBufferAllocateInfo::default()
                .command_pool(self.pool)
                .command_buffer_count(1);
            // SAFETY: the caller has the queue to itself, and may write those bytes.
            unsafe {
                let commands = self.raw.allocate_command_buffers(&info).unwrap();
                self.raw
                    .begin_command_buffer(commands[0], &Default::default())
                    .unwrap();
                self.raw.cmd_fill_buffer(
                    commands[0],
                    Handle::from_raw(buffer),
                    offset as u64,
                    8,
                    0x0101_0101,
                );
                self.raw.end_command_buffer(commands[0]).unwrap();
                let submission = vk::SubmitInfo::default().command_buffers(&commands);
                self.raw
                    .queue_submit(Handle::from_raw(queue), &[submission], vk::Fence::null())
                    .unwrap();
            }
        }

        /// Shows `test` a new buffer, which it must be done with when it returns.
        pub fn with_buffer<R>(&self, bytes: u64, test: impl FnOnce(u64) -> R) -> R {
            use vk::BufferUsageFlags as Usage;
            let usage = Usage::SHADER_DEVICE_ADDRESS | Usage::TRANSFER_SRC | Usage::TRANSFER_DST;
            let mut flags = vk::MemoryAllocateFlagsInfo::default()
                .flags(vk::MemoryAllocateFlags::DEVICE_ADDRESS);
            // SAFETY: each object is made, used and destroyed in turn.
            unsafe {
                let buffer = self
                    .raw
                    .create_buffer(
                        &vk::BufferCreateInfo::default().size(bytes).usage(usage),
                        None,
                    )
                    .unwrap();
                let needs = self.raw.get_buffer_memory_requirements(buffer);
                let info = vk::MemoryAllocateInfo::default()
                    .allocation_size(needs.size)
                    .memory_type_index(needs.memory_type_bits.trailing_zeros())
                    .push_next(&mut flags);
                let memory = self.raw.allocate_memory(&info, None).unwrap();
                self.raw.bind_buffer_memory(buffer, memory, 0).unwrap();
                let result = test(buffer.as_raw());
                self.raw.destroy_buffer(buffer, None);
                self.raw.free_memory(memory, None);
                result
            }
        }
    }
}
