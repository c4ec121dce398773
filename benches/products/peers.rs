//! cuBLAS, OpenBLAS and PyTorch. The libraries are loaded at run time, and never unloaded.

use super::{Number, Outcome, Size};
use alpaka::interop::{NativeMemory, NativeQueue};
use alpaka::prelude::*;
use libloading::Library;
use std::ffi::{CStr, c_char, c_int, c_void};
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::ptr;

type Handle = *mut c_void;

/// `cublasGemmStridedBatchedEx`. Each matrix has its address, its type, its pitch and the distance to the next.
#[rustfmt::skip]
type Gemm = unsafe extern "C" fn(
    Handle, c_int, c_int, c_int, c_int, c_int,
    *const c_void, u64, c_int, c_int, i64, u64, c_int, c_int, i64,
    *const c_void, u64, c_int, c_int, i64, c_int, c_int, c_int,
) -> c_int;

/// `cblas_sgemm` and `cblas_dgemm`.
#[rustfmt::skip]
type HostGemm<T> = unsafe extern "C" fn(
    c_int, c_int, c_int, c_int, c_int, c_int, T, *const T, c_int, *const T, c_int, T, *mut T, c_int,
);

fn load(name: &str) -> Outcome<&'static Library> {
    // SAFETY: the two libraries have ordinary initialisers.
    Ok(Box::leak(unsafe { Library::new(name) }?.into()))
}

fn check(call: &str, status: c_int) -> Outcome {
    match status {
        0 => Ok(()),
        _ => Err(format!("{call} failed with status {status}").into()),
    }
}

pub enum Blas {
    Cublas(&'static Library, Handle),
    OpenBlas(&'static Library),
}

impl Blas {
    pub fn cublas(queue: &Queue) -> Outcome<Self> {
        let (library, mut handle) = (load("libcublas.so")?, ptr::null_mut());
        queue.with_native([], |stream, []| -> Outcome {
            let NativeQueue::Cuda { stream } = stream else {
                return Err("cuBLAS needs a CUDA device".into());
            };
            // SAFETY: the signatures are those of cublas_v2.h, and the stream is the queue's.
            unsafe {
                let create = library
                    .get::<unsafe extern "C" fn(&mut Handle) -> c_int>(b"cublasCreate_v2")?;
                let set_stream = library
                    .get::<unsafe extern "C" fn(Handle, *mut c_void) -> c_int>(
                        b"cublasSetStream_v2",
                    )?;
                check("cublasCreate", create(&mut handle))?;
                check("cublasSetStream", set_stream(handle, stream))
            }
        })??;
        Ok(Self::Cublas(library, handle))
    }

    /// It says which kernel it has chosen: for a CPU that it does not know, set `OPENBLAS_CORETYPE`.
    pub fn openblas() -> Outcome<Self> {
        let library = load("libopenblas.so.0")?;
        // SAFETY: the signature is that of cblas.h, and the result is a static string.
        let configuration = unsafe {
            CStr::from_ptr(library.get::<unsafe extern "C" fn() -> *const c_char>(
                b"openblas_get_config",
            )?())
        };
        println!("{}", configuration.to_string_lossy());
        Ok(Self::OpenBlas(library))
    }

    pub fn multiply<F: Number>(
        &self,
        queue: &Queue,
        [a, b]: [&Buffer<F, 3>; 2],
        c: &mut Buffer<F::Sum, 3>,
        size: Size,
    ) -> Outcome {
        let [count, m, n, k] = size.map(|extent| extent as c_int);
        let [zero, one] = [F::Sum::ZERO, F::Sum::ONE];
        queue.with_native([a.into(), b.into(), c.into()], |_, memory| match (self, memory) {
            (&Self::Cublas(library, handle), [NativeMemory::Cuda { pointer: a }, NativeMemory::Cuda { pointer: b }, NativeMemory::Cuda { pointer: c }]) => {
                let ([zero, one], [factor, sum, compute]) = ([&zero, &one].map(|x| ptr::from_ref(x).cast()), F::CUDA_TYPES);
                let [of_a, of_b, of_c] = [(m, k), (k, n), (m, n)].map(|(x, y)| i64::from(x) * i64::from(y));
                // SAFETY: the sizes are the buffers' own. cuBLAS is column-major, so it gets the transposed product.
                #[rustfmt::skip]
                let status = unsafe { library.get::<Gemm>(b"cublasGemmStridedBatchedEx")?(
                    handle, 0, 0, n, m, k, one, b, factor, n, of_b, a, factor, k, of_a, zero, c, sum, n, of_c, count, compute, -1,
                ) };
                check("cublasGemmStridedBatchedEx", status)
            }
            (Self::OpenBlas(library), [NativeMemory::Host { pointer: a }, NativeMemory::Host { pointer: b }, NativeMemory::Host { pointer: c }])
                if count == 1 && size_of::<F>() == size_of::<F::Sum>() =>
            {
                const ROW_MAJOR: c_int = 101;
                const AS_IT_IS: c_int = 111;
                let name = if size_of::<F>() == 4 { "cblas_sgemm" } else { "cblas_dgemm" };
                // SAFETY: the sizes are the buffers' own, and the function is that for their type.
                #[rustfmt::skip]
                unsafe { library.get::<HostGemm<F::Sum>>(name.as_bytes())?(
                    ROW_MAJOR, AS_IT_IS, AS_IT_IS, m, n, k, one, a.cast(), k, b.cast(), n, zero, c.cast(), n,
                ) };
                Ok(())
            }
            _ => Err("the peer does not take this product".into()),
        })?
    }
}

/// PyTorch's attention, in a process of its own.
pub struct Torch {
    child: Child,
    answers: BufReader<ChildStdout>,
}

impl Torch {
    pub fn start(extents: [usize; 3]) -> Outcome<Self> {
        let mut command = Command::new("python3");
        command
            .args(["-c", include_str!("attention.py")])
            .args(extents.map(|extent| extent.to_string()));
        let mut child = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()?;
        let answers = BufReader::new(child.stdout.take().ok_or("no pipe from Python")?);
        Ok(Self { child, answers })
    }

    /// The seconds that so many calls take.
    pub fn time(&mut self, calls: usize) -> Outcome<f64> {
        writeln!(
            self.child.stdin.as_ref().ok_or("no pipe to Python")?,
            "{calls}"
        )?;
        let mut answer = String::new();
        self.answers.read_line(&mut answer)?;
        answer
            .trim()
            .parse()
            .map_err(|_| "PyTorch did not run; its error is above".into())
    }
}

impl Drop for Torch {
    fn drop(&mut self) {
        // This closes its input first.
        _ = self.child.wait();
    }
}
