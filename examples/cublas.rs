//! A matrix product by cuBLAS on CUDA, and by a portable kernel on every other device.
//!
//! cuBLAS works on our queue and our buffers, between two of our kernels, with no copy and no wait.

use alpaka::interop::{NativeMemory, NativeQueue};
use alpaka::prelude::*;
use libloading::Library;
use std::error::Error;
use std::ffi::{c_int, c_void};
use std::ptr;

type Outcome<T = ()> = Result<T, Box<dyn Error>>;

/// Small integers, so that every order of summation gives the same floats.
#[device]
fn entry(row: usize, column: usize) -> f32 {
    ((3 * row + column) % 7) as f32 - 3.0
}

#[kernel]
fn initialise(acc: &impl Acc<2>, mut matrix: ViewMut<f32, 2>) {
    for [row, column] in acc.elements(matrix.extents()) {
        matrix[[row, column]] = entry(row, column);
    }
}

#[kernel]
fn multiply(acc: &impl Acc<2>, a: View<f32, 2>, b: View<f32, 2>, mut c: ViewMut<f32, 2>) {
    for [row, column] in acc.elements(c.extents()) {
        let mut sum = 0.0;
        for k in 0..a.extents()[1] {
            sum += a[[row, k]] * b[[k, column]];
        }
        c[[row, column]] = sum;
    }
}

#[kernel]
fn negate(acc: &impl Acc<2>, mut matrix: ViewMut<f32, 2>) {
    for i in acc.elements(matrix.extents()) {
        matrix[i] = -matrix[i];
    }
}

type Handle = *mut c_void;
type Sgemm = unsafe extern "C" fn(
    Handle,
    c_int,
    c_int,
    c_int,
    c_int,
    c_int,
    &f32,
    u64,
    c_int,
    u64,
    c_int,
    &f32,
    u64,
    c_int,
) -> c_int;

fn check(call: &str, status: c_int) -> Outcome {
    if status == 0 {
        Ok(())
    } else {
        Err(format!("{call} failed with status {status}").into())
    }
}

/// It is loaded at run time only so that this example builds without the toolkit.
fn multiply_with_cublas(
    queue: &Queue,
    a: &Buffer<f32, 2>,
    b: &Buffer<f32, 2>,
    c: &mut Buffer<f32, 2>,
) -> Outcome {
    let [[rows, depth], [_, columns]] =
        [a.extents(), b.extents()].map(|extents| extents.map(|extent| extent as c_int));
    let [a_pitch, b_pitch, c_pitch] =
        [a, b, c].map(|matrix| (matrix.pitches()[0] / size_of::<f32>()) as c_int);
    queue.with_native([a.into(), b.into(), c.into()], |stream, memory| {
        use NativeMemory::Cuda;
        let (
            NativeQueue::Cuda { stream },
            [
                Cuda { pointer: a },
                Cuda { pointer: b },
                Cuda { pointer: c },
            ],
        ) = (stream, memory)
        else {
            return Err("cuBLAS needs a CUDA device".into());
        };
        // SAFETY: the signatures are those of cublas_v2.h, the sizes are the buffers' own, the work goes to
        // the stream that we are shown, and the library is never unloaded.
        unsafe {
            let cublas = Box::leak(Box::new(Library::new("libcublas.so")?));
            let create =
                cublas.get::<unsafe extern "C" fn(&mut Handle) -> c_int>(b"cublasCreate_v2")?;
            let set_stream = cublas
                .get::<unsafe extern "C" fn(Handle, *mut c_void) -> c_int>(b"cublasSetStream_v2")?;
            let sgemm = cublas.get::<Sgemm>(b"cublasSgemm_v2")?;
            // A real program would keep it for all its calls.
            let mut handle = ptr::null_mut();
            check("cublasCreate", create(&mut handle))?;
            check("cublasSetStream", set_stream(handle, stream))?;
            // cuBLAS is column-major, so it sees the transposes, and their product has the other order.
            check(
                "cublasSgemm",
                sgemm(
                    handle, 0, 0, columns, rows, depth, &1.0, b, b_pitch, a, a_pitch, &0.0, c,
                    c_pitch,
                ),
            )
        }
    })?
}

fn main() -> Outcome {
    let (rows, depth, columns) = (70, 50, 90);
    for device in alpaka::devices()? {
        let (queue, pitched) = (device.queue()?, BufferOptions::default().pitched());
        let (mut a, mut b) = (
            queue.allocate([rows, depth], pitched)?,
            queue.allocate([depth, columns], pitched)?,
        );
        let mut c = queue.allocate([rows, columns], pitched)?;
        queue.enqueue(FrameSpec::over(a.extents()), initialise(&mut a))?;
        queue.enqueue(FrameSpec::over(b.extents()), initialise(&mut b))?;
        let is_cuda = Cuda::downcast(&device).is_some();
        if is_cuda {
            multiply_with_cublas(&queue, &a, &b, &mut c)?;
        } else {
            queue.enqueue(FrameSpec::over(c.extents()), multiply(&a, &b, &mut c))?;
        }
        queue.enqueue(FrameSpec::over(c.extents()), negate(&mut c))?;

        let expected = alpaka::indices([rows, columns]).map(|[row, column]| {
            -(0..depth)
                .map(|k| entry(row, k) * entry(k, column))
                .sum::<f32>()
        });
        assert_eq!(queue.download(&c)?, Vec::from_iter(expected));
        println!(
            "{}: ok, by {}",
            device.name(),
            if is_cuda { "cuBLAS" } else { "the kernel" }
        );
    }
    Ok(())
}
