//! Machines whose drivers are missing, old, broken or incomplete, and which drivers a program loads.

#![cfg(target_os = "linux")]

mod machine;

use alpaka::MemoryKind;
use alpaka::prelude::*;
use machine::{CUDA, Machine, OPENCL, children_answer};

const AFTER_OPENCL_1_2: &[&str] = &["clCreateProgramWithIL", "clSVMAlloc", "clSVMFree"];

fn ids(devices: Vec<Device>) -> String {
    Vec::from_iter(devices.iter().map(Device::id)).join(" ")
}

fn with_both() -> Machine {
    Machine::bare().with(CUDA, &[]).with(OPENCL, &[])
}

#[track_caller]
fn assert_says(output: String, expected: &str) {
    assert!(output.contains(expected), "{output}");
}

#[test]
fn without_drivers_there_is_the_cpu_and_a_named_device_is_an_error() {
    children_answer(|| alpaka::devices().map(ids));
    let machine = Machine::bare();
    assert_eq!(machine.output(&[]), "cpu:0");
    for (names, expected) in [
        ("cpu,cuda", "cannot load libcuda.so.1 ("),
        ("opencl", "cannot load libOpenCL.so.1 ("),
        ("vulkan", "cannot load libvulkan.so.1 ("),
        ("gpu", "cannot load libcuda.so.1 ("),
    ] {
        assert_says(machine.output(&[("ALPAKA_DEVICE", names)]), expected);
    }
}

#[test]
fn cuda_says_why_it_has_no_device() {
    children_answer(|| alpaka::select_devices("cuda").map(ids));
    let machine = Machine::bare().with(CUDA, &[]);
    assert_eq!(machine.output(&[]), "loaded CUDA\ncuda:0 cuda:1");
    for (variable, expected) in [
        (
            ("MOCK_CUDA_VERSION", "10020"),
            "CUDA 10.2; install that of 11.0",
        ),
        (("MOCK_CUDA_START", "100"), "it sees no GPU"),
        (
            ("MOCK_CUDA_MAJOR", "6"),
            "7.0 or later; Mock 0 has 6.6; Mock 1 has 6.6",
        ),
    ] {
        assert_says(machine.output(&[variable]), expected);
    }
    assert_says(
        machine.with(CUDA, &["cuGraphLaunch"]).output(&[]),
        "libcuda.so.1 lacks the function cuGraphLaunch; an NVIDIA GPU needs the driver of CUDA 11.0",
    );
}

#[test]
fn a_loader_from_before_opencl_1_2_is_a_reason() {
    children_answer(|| alpaka::select_devices("opencl").map(ids));
    assert_says(
        Machine::bare()
            .with(OPENCL, &["clEnqueueFillBuffer"])
            .output(&[]),
        "libOpenCL.so.1 lacks the function clEnqueueFillBuffer; install a loader of OpenCL 1.2",
    );
}

/// The first platform of the mock of OpenCL is always broken.
#[test]
fn what_fails_to_start_hides_nothing_else() {
    children_answer(|| alpaka::devices().map(ids));
    let machine = with_both();
    for (variables, expected) in [
        (&[][..], "cuda:0 cuda:1 opencl:0 cpu:0"),
        (&[("MOCK_CUDA_START", "999")], "opencl:0 cpu:0"),
        (&[("MOCK_CUDA_BROKEN_GPU", "0")], "cuda:0 opencl:0 cpu:0"),
    ] {
        assert_eq!(machine.output(variables).lines().last(), Some(expected));
    }
}

#[test]
fn the_default_device_loads_no_more_than_it_needs() {
    children_answer(|| Ok(alpaka::default_device()?.id()));
    let (machine, no_gpu) = (with_both(), ("MOCK_CUDA_START", "100"));
    for (variables, expected) in [
        (&[][..], "loaded CUDA\ncuda:0"),
        (&[("ALPAKA_NO_CPU_FALLBACK", "1")], "loaded CUDA\ncuda:0"),
        (&[("ALPAKA_DEVICE", "cpu")], "cpu:0"),
        (&[("ALPAKA_DEVICE", "opencl")], "loaded OpenCL\nopencl:0"),
        (&[("ALPAKA_DEVICE", "gpu")], "loaded CUDA\ncuda:0"),
        (&[("ALPAKA_DEVICE", "gpu:1")], "loaded CUDA\ncuda:1"),
        (
            &[("ALPAKA_DEVICE", "gpu:2")],
            "loaded CUDA\nloaded OpenCL\nopencl:0",
        ),
        (&[no_gpu], "loaded CUDA\nloaded OpenCL\nopencl:0"),
        (
            &[no_gpu, ("MOCK_OPENCL_CPU", "1")],
            "loaded CUDA\nloaded OpenCL\ncpu:0",
        ),
    ] {
        assert_eq!(machine.output(variables), expected, "{variables:?}");
    }
    assert_says(
        machine.output(&[no_gpu, ("ALPAKA_DEVICE", "cpu,cuda")]),
        "it sees no GPU",
    );
}

#[test]
fn openacc_on_the_host_loads_no_driver() {
    children_answer(|| Ok(alpaka::openacc::device()?.id()));
    assert_eq!(with_both().output(&[("ACC_DEVICE_TYPE", "host")]), "cpu:0");
}

#[test]
fn a_missing_optional_function_turns_only_its_capability_off() {
    children_answer(|| {
        let (cuda, opencl) = (Cuda::device(0)?, OpenCl::device(0)?);
        let has_barrier = cuda.properties().has_grid_barrier;
        Ok(format!("{has_barrier}, {}", opencl.properties().runtime))
    });
    assert_says(with_both().output(&[]), "true, Mock Mock, through SPIR-V");
    let machine = Machine::bare()
        .with(CUDA, &["cuLaunchCooperativeKernel", "cuMemAllocManaged"])
        .with(OPENCL, AFTER_OPENCL_1_2);
    assert_says(machine.output(&[]), "false, Mock Mock, through OpenCL C");
}

#[kernel]
fn number(acc: &impl Acc<1>, mut numbers: ViewMut<u32>) {
    for i in acc.elements(numbers.len()) {
        numbers[i] = i as u32 + 1;
    }
}

#[test]
#[ignore = "needs an OpenCL device"]
fn kernels_and_mapped_memory_need_only_opencl_1_2() {
    children_answer(|| {
        let queue = OpenCl::device(0)?.queue()?;
        let mut numbers = queue.allocate(3, BufferOptions::new(MemoryKind::Mapped))?;
        queue.enqueue(FrameSpec::over(3), number(&mut numbers))?;
        let runtime = &queue.device().properties().runtime;
        Ok(format!("{runtime}: {:?}", numbers.host_slice()?))
    });
    let machine = Machine::bare().with_real(OPENCL, AFTER_OPENCL_1_2);
    assert_says(machine.output(&[]), "through OpenCL C: [1, 2, 3]");
}

#[test]
#[ignore = "needs a Vulkan device"]
fn a_lost_vulkan_device_fails_every_wait() {
    children_answer(|| {
        let device = Vulkan::device(0)?;
        let (queue, other) = (device.queue()?, device.queue()?);
        let mut numbers = queue.upload(&[0; 3])?;
        queue.enqueue(FrameSpec::over(3), number(&mut numbers))?;
        queue.wait()?;
        // SAFETY: the queues are idle, so no other thread reads the environment.
        unsafe { std::env::set_var("MOCK_VULKAN_LOST", "1") };
        queue.enqueue(FrameSpec::over(3), number(&mut numbers))?;
        let outcomes = [
            other.download(&numbers).map(drop),
            queue.wait(),
            queue.download(&numbers).map(drop),
        ];
        let is_lost = |outcome: alpaka::Result<()>| {
            outcome.is_err_and(|error| error.to_string().contains("VK_ERROR_DEVICE_LOST"))
        };
        Ok(format!("{:?}", outcomes.map(is_lost)))
    });
    assert_says(
        Machine::bare().with_losable_vulkan().output(&[]),
        "[true, true, true]",
    );
}

#[test]
#[ignore = "needs a Vulkan device"]
fn vulkan_in_software_is_listed_only_when_named() {
    children_answer(|| alpaka::devices().map(ids));
    let machine = Machine::bare().with_losable_vulkan();
    assert_eq!(machine.output(&[]), "cpu:0");
    assert_eq!(machine.output(&[("ALPAKA_DEVICE", "vulkan")]), "vulkan:0");
}
