//! The part of OpenCL's C interface that we use, from the loader's library.

#![allow(non_camel_case_types, reason = "the specification's names")]

use std::ffi::{c_char, c_void};

pub type cl_int = i32;
pub type cl_uint = u32;
pub type cl_ulong = u64;
pub type cl_bool = cl_uint;
pub type cl_bitfield = cl_ulong;
pub type cl_mem_flags = cl_bitfield;
pub type cl_context_properties = isize;
pub type cl_platform_info = cl_uint;
pub type cl_device_info = cl_uint;
pub type cl_command_queue_info = cl_uint;
pub type cl_mem_info = cl_uint;

pub type cl_platform_id = *mut c_void;
pub type cl_device_id = *mut c_void;
pub type cl_context = *mut c_void;
pub type cl_command_queue = *mut c_void;
pub type cl_mem = *mut c_void;
pub type cl_program = *mut c_void;
pub type cl_kernel = *mut c_void;
pub type cl_event = *mut c_void;

type ContextCallback = unsafe extern "system" fn(*const c_char, *const c_void, usize, *mut c_void);
type BuildCallback = unsafe extern "system" fn(cl_program, *mut c_void);

pub const CL_SUCCESS: cl_int = 0;
pub const CL_DEVICE_NOT_FOUND: cl_int = -1;
pub const CL_PLATFORM_NOT_FOUND_KHR: cl_int = -1001;

pub const CL_FALSE: cl_bool = 0;
pub const CL_TRUE: cl_bool = 1;

pub const CL_PLATFORM_VERSION: cl_platform_info = 0x0901;
pub const CL_PLATFORM_NAME: cl_platform_info = 0x0902;
pub const CL_PLATFORM_VENDOR: cl_platform_info = 0x0903;

pub const CL_DEVICE_TYPE_CPU: cl_bitfield = 1 << 1;
pub const CL_DEVICE_TYPE_GPU: cl_bitfield = 1 << 2;
pub const CL_DEVICE_TYPE_ACCELERATOR: cl_bitfield = 1 << 3;
pub const CL_DEVICE_TYPE_ALL: cl_bitfield = 0xFFFF_FFFF;

pub const CL_FP_DENORM: cl_bitfield = 1 << 0;
pub const CL_FP_INF_NAN: cl_bitfield = 1 << 1;
pub const CL_FP_ROUND_TO_NEAREST: cl_bitfield = 1 << 2;
pub const CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT: cl_bitfield = 1 << 7;

pub const CL_DEVICE_SVM_FINE_GRAIN_BUFFER: cl_bitfield = 1 << 1;

pub const CL_DEVICE_TYPE: cl_device_info = 0x1000;
pub const CL_DEVICE_VENDOR_ID: cl_device_info = 0x1001;
pub const CL_DEVICE_MAX_COMPUTE_UNITS: cl_device_info = 0x1002;
pub const CL_DEVICE_MAX_WORK_GROUP_SIZE: cl_device_info = 0x1004;
pub const CL_DEVICE_MAX_WORK_ITEM_SIZES: cl_device_info = 0x1005;
pub const CL_DEVICE_ADDRESS_BITS: cl_device_info = 0x100D;
pub const CL_DEVICE_MAX_MEM_ALLOC_SIZE: cl_device_info = 0x1010;
pub const CL_DEVICE_MAX_PARAMETER_SIZE: cl_device_info = 0x1017;
pub const CL_DEVICE_MEM_BASE_ADDR_ALIGN: cl_device_info = 0x1019;
pub const CL_DEVICE_SINGLE_FP_CONFIG: cl_device_info = 0x101B;
pub const CL_DEVICE_GLOBAL_MEM_SIZE: cl_device_info = 0x101F;
pub const CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE: cl_device_info = 0x1020;
pub const CL_DEVICE_MAX_CONSTANT_ARGS: cl_device_info = 0x1021;
pub const CL_DEVICE_LOCAL_MEM_SIZE: cl_device_info = 0x1023;
pub const CL_DEVICE_ENDIAN_LITTLE: cl_device_info = 0x1026;
pub const CL_DEVICE_AVAILABLE: cl_device_info = 0x1027;
pub const CL_DEVICE_COMPILER_AVAILABLE: cl_device_info = 0x1028;
pub const CL_DEVICE_NAME: cl_device_info = 0x102B;
pub const CL_DRIVER_VERSION: cl_device_info = 0x102D;
pub const CL_DEVICE_EXTENSIONS: cl_device_info = 0x1030;
pub const CL_DEVICE_DOUBLE_FP_CONFIG: cl_device_info = 0x1032;
pub const CL_DEVICE_HOST_UNIFIED_MEMORY: cl_device_info = 0x1035;
pub const CL_DEVICE_OPENCL_C_VERSION: cl_device_info = 0x103D;
pub const CL_DEVICE_SVM_CAPABILITIES: cl_device_info = 0x1053;
pub const CL_DEVICE_IL_VERSION: cl_device_info = 0x105B;

pub const CL_CONTEXT_PLATFORM: cl_context_properties = 0x1084;

pub const CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE: cl_bitfield = 1 << 0;
pub const CL_QUEUE_PROFILING_ENABLE: cl_bitfield = 1 << 1;

pub const CL_QUEUE_CONTEXT: cl_command_queue_info = 0x1090;
pub const CL_QUEUE_DEVICE: cl_command_queue_info = 0x1091;
pub const CL_QUEUE_PROPERTIES: cl_command_queue_info = 0x1093;

pub const CL_MEM_READ_WRITE: cl_mem_flags = 1 << 0;
pub const CL_MEM_USE_HOST_PTR: cl_mem_flags = 1 << 3;
pub const CL_MEM_ALLOC_HOST_PTR: cl_mem_flags = 1 << 4;
pub const CL_MEM_COPY_HOST_PTR: cl_mem_flags = 1 << 5;
pub const CL_MEM_SVM_FINE_GRAIN_BUFFER: cl_mem_flags = 1 << 10;

pub const CL_MEM_SIZE: cl_mem_info = 0x1102;
pub const CL_MEM_CONTEXT: cl_mem_info = 0x1106;
pub const CL_MEM_ASSOCIATED_MEMOBJECT: cl_mem_info = 0x1107;
pub const CL_MEM_OFFSET: cl_mem_info = 0x1108;

pub const CL_MAP_READ: cl_bitfield = 1 << 0;
pub const CL_MAP_WRITE: cl_bitfield = 1 << 1;

pub const CL_PROGRAM_BUILD_LOG: cl_uint = 0x1183;
pub const CL_KERNEL_NUM_ARGS: cl_uint = 0x1191;
pub const CL_KERNEL_WORK_GROUP_SIZE: cl_uint = 0x11B0;
pub const CL_EVENT_COMMAND_EXECUTION_STATUS: cl_uint = 0x11D3;
pub const CL_BUFFER_CREATE_TYPE_REGION: cl_uint = 0x1220;
pub const CL_PROFILING_COMMAND_END: cl_uint = 0x1283;

crate::loader::functions! {
    library = cfg_select! {
        windows => { "OpenCL.dll" }
        target_vendor = "apple" => { "/System/Library/Frameworks/OpenCL.framework/OpenCL" }
        target_os = "android" => { "libOpenCL.so" }
        _ => { "libOpenCL.so.1" }
    };
    // OpenCL 1.2, which is all that Apple has.
    required {
        fn clGetPlatformIDs(
            room: cl_uint, platforms: *mut cl_platform_id, count: *mut cl_uint,
        ) -> cl_int;
        fn clGetPlatformInfo(
            platform: cl_platform_id, what: cl_platform_info, room: usize, value: *mut c_void,
            size: *mut usize,
        ) -> cl_int;
        fn clGetDeviceIDs(
            platform: cl_platform_id, kinds: cl_bitfield, room: cl_uint, devices: *mut cl_device_id,
            count: *mut cl_uint,
        ) -> cl_int;
        fn clGetDeviceInfo(
            device: cl_device_id, what: cl_device_info, room: usize, value: *mut c_void,
            size: *mut usize,
        ) -> cl_int;

        fn clCreateContext(
            properties: *const cl_context_properties, device_count: cl_uint,
            devices: *const cl_device_id, on_error: Option<ContextCallback>, user_data: *mut c_void,
            status: *mut cl_int,
        ) -> cl_context;
        fn clRetainContext(context: cl_context) -> cl_int;
        fn clReleaseContext(context: cl_context) -> cl_int;

        fn clCreateCommandQueue(
            context: cl_context, device: cl_device_id, properties: cl_bitfield, status: *mut cl_int,
        ) -> cl_command_queue;
        fn clRetainCommandQueue(queue: cl_command_queue) -> cl_int;
        fn clReleaseCommandQueue(queue: cl_command_queue) -> cl_int;
        fn clGetCommandQueueInfo(
            queue: cl_command_queue, what: cl_command_queue_info, room: usize, value: *mut c_void,
            size: *mut usize,
        ) -> cl_int;
        fn clFlush(queue: cl_command_queue) -> cl_int;
        fn clFinish(queue: cl_command_queue) -> cl_int;

        fn clCreateBuffer(
            context: cl_context, flags: cl_mem_flags, bytes: usize, host: *mut c_void,
            status: *mut cl_int,
        ) -> cl_mem;
        fn clCreateSubBuffer(
            parent: cl_mem, flags: cl_mem_flags, kind: cl_uint, description: *const c_void,
            status: *mut cl_int,
        ) -> cl_mem;
        fn clRetainMemObject(buffer: cl_mem) -> cl_int;
        fn clReleaseMemObject(buffer: cl_mem) -> cl_int;
        fn clGetMemObjectInfo(
            buffer: cl_mem, what: cl_mem_info, room: usize, value: *mut c_void, size: *mut usize,
        ) -> cl_int;

        fn clCreateProgramWithSource(
            context: cl_context, count: cl_uint, texts: *const *const c_char, lengths: *const usize,
            status: *mut cl_int,
        ) -> cl_program;
        fn clBuildProgram(
            program: cl_program, device_count: cl_uint, devices: *const cl_device_id,
            options: *const c_char, on_built: Option<BuildCallback>, user_data: *mut c_void,
        ) -> cl_int;
        fn clGetProgramBuildInfo(
            program: cl_program, device: cl_device_id, what: cl_uint, room: usize,
            value: *mut c_void, size: *mut usize,
        ) -> cl_int;
        fn clRetainProgram(program: cl_program) -> cl_int;
        fn clReleaseProgram(program: cl_program) -> cl_int;

        fn clCreateKernel(
            program: cl_program, name: *const c_char, status: *mut cl_int,
        ) -> cl_kernel;
        fn clSetKernelArg(
            kernel: cl_kernel, index: cl_uint, bytes: usize, value: *const c_void,
        ) -> cl_int;
        fn clGetKernelInfo(
            kernel: cl_kernel, what: cl_uint, room: usize, value: *mut c_void, size: *mut usize,
        ) -> cl_int;
        fn clGetKernelWorkGroupInfo(
            kernel: cl_kernel, device: cl_device_id, what: cl_uint, room: usize, value: *mut c_void,
            size: *mut usize,
        ) -> cl_int;
        fn clReleaseKernel(kernel: cl_kernel) -> cl_int;

        fn clWaitForEvents(count: cl_uint, events: *const cl_event) -> cl_int;
        fn clGetEventInfo(
            event: cl_event, what: cl_uint, room: usize, value: *mut c_void, size: *mut usize,
        ) -> cl_int;
        fn clGetEventProfilingInfo(
            event: cl_event, what: cl_uint, room: usize, value: *mut c_void, size: *mut usize,
        ) -> cl_int;
        fn clRetainEvent(event: cl_event) -> cl_int;
        fn clReleaseEvent(event: cl_event) -> cl_int;

        fn clEnqueueReadBuffer(
            queue: cl_command_queue, buffer: cl_mem, blocks: cl_bool, offset: usize, bytes: usize,
            host: *mut c_void, wait_count: cl_uint, wait_list: *const cl_event,
            event: *mut cl_event,
        ) -> cl_int;
        fn clEnqueueWriteBuffer(
            queue: cl_command_queue, buffer: cl_mem, blocks: cl_bool, offset: usize, bytes: usize,
            host: *const c_void, wait_count: cl_uint, wait_list: *const cl_event,
            event: *mut cl_event,
        ) -> cl_int;
        fn clEnqueueCopyBuffer(
            queue: cl_command_queue, source: cl_mem, target: cl_mem, source_offset: usize,
            target_offset: usize, bytes: usize, wait_count: cl_uint, wait_list: *const cl_event,
            event: *mut cl_event,
        ) -> cl_int;
        fn clEnqueueReadBufferRect(
            queue: cl_command_queue, buffer: cl_mem, blocks: cl_bool, buffer_origin: *const usize,
            host_origin: *const usize, region: *const usize, buffer_row_pitch: usize,
            buffer_slice_pitch: usize, host_row_pitch: usize, host_slice_pitch: usize,
            host: *mut c_void, wait_count: cl_uint, wait_list: *const cl_event,
            event: *mut cl_event,
        ) -> cl_int;
        fn clEnqueueWriteBufferRect(
            queue: cl_command_queue, buffer: cl_mem, blocks: cl_bool, buffer_origin: *const usize,
            host_origin: *const usize, region: *const usize, buffer_row_pitch: usize,
            buffer_slice_pitch: usize, host_row_pitch: usize, host_slice_pitch: usize,
            host: *const c_void, wait_count: cl_uint, wait_list: *const cl_event,
            event: *mut cl_event,
        ) -> cl_int;
        fn clEnqueueCopyBufferRect(
            queue: cl_command_queue, source: cl_mem, target: cl_mem, source_origin: *const usize,
            target_origin: *const usize, region: *const usize, source_row_pitch: usize,
            source_slice_pitch: usize, target_row_pitch: usize, target_slice_pitch: usize,
            wait_count: cl_uint, wait_list: *const cl_event, event: *mut cl_event,
        ) -> cl_int;
        fn clEnqueueFillBuffer(
            queue: cl_command_queue, buffer: cl_mem, pattern: *const c_void, pattern_bytes: usize,
            offset: usize, bytes: usize, wait_count: cl_uint, wait_list: *const cl_event,
            event: *mut cl_event,
        ) -> cl_int;
        fn clEnqueueMapBuffer(
            queue: cl_command_queue, buffer: cl_mem, blocks: cl_bool, flags: cl_bitfield,
            offset: usize, bytes: usize, wait_count: cl_uint, wait_list: *const cl_event,
            event: *mut cl_event, status: *mut cl_int,
        ) -> *mut c_void;
        fn clEnqueueUnmapMemObject(
            queue: cl_command_queue, buffer: cl_mem, mapping: *mut c_void, wait_count: cl_uint,
            wait_list: *const cl_event, event: *mut cl_event,
        ) -> cl_int;
        fn clEnqueueNDRangeKernel(
            queue: cl_command_queue, kernel: cl_kernel, axes: cl_uint, global_offset: *const usize,
            global_size: *const usize, local_size: *const usize, wait_count: cl_uint,
            wait_list: *const cl_event, event: *mut cl_event,
        ) -> cl_int;
        fn clEnqueueMarkerWithWaitList(
            queue: cl_command_queue, wait_count: cl_uint, wait_list: *const cl_event,
            event: *mut cl_event,
        ) -> cl_int;
        fn clEnqueueBarrierWithWaitList(
            queue: cl_command_queue, wait_count: cl_uint, wait_list: *const cl_event,
            event: *mut cl_event,
        ) -> cl_int;
    }
    optional {
        fn clSVMAlloc(
            context: cl_context, flags: cl_mem_flags, bytes: usize, alignment: cl_uint,
        ) -> *mut c_void;
        fn clSVMFree(context: cl_context, start: *mut c_void) -> ();
        fn clCreateProgramWithIL(
            context: cl_context, code: *const c_void, bytes: usize, status: *mut cl_int,
        ) -> cl_program;
    }
}
