//! Builds a group's .cu file, and calls its entry points on our own buffers. `peer.cuh` is the other side.

use crate::Outcome;
use alpaka::interop::NativeMemory;
use alpaka::prelude::*;
use libloading::Library;
use std::ffi::c_int;
use std::path::Path;
use std::process::Command;

#[repr(C)]
pub struct Array {
    pointer: u64,
    len: usize,
}

#[repr(C)]
struct Call {
    arrays: *const Array,
    scratch: u64,
    bytes: usize,
}

/// A buffer, or a tuple of them.
pub trait Arrays {
    fn arrays(&self, queue: &Queue) -> Outcome<Vec<Array>>;
    fn clear(&mut self, queue: &Queue) -> Outcome;
}

impl<T: Scalar, const D: usize> Arrays for Buffer<T, D> {
    fn arrays(&self, queue: &Queue) -> Outcome<Vec<Array>> {
        let len = self.len();
        match queue.with_native([self.into()], |_, [memory]| memory)? {
            NativeMemory::Cuda { pointer } => Ok(vec![Array { pointer, len }]),
            _ => Err("a peer in CUDA needs a CUDA device".into()),
        }
    }

    fn clear(&mut self, queue: &Queue) -> Outcome {
        Ok(queue.fill(self, T::ZERO)?)
    }
}

macro_rules! tuples {
    ($($($part:ident $position:tt),*;)*) => {$(
        impl<$($part: Arrays),*> Arrays for ($($part,)*) {
            fn arrays(&self, queue: &Queue) -> Outcome<Vec<Array>> {
                Ok([$(self.$position.arrays(queue)?),*].into_iter().flatten().collect())
            }

            fn clear(&mut self, queue: &Queue) -> Outcome {
                $(self.$position.clear(queue)?;)*
                Ok(())
            }
        }
    )*};
}

tuples! {
    A 0, B 1;
    A 0, B 1, C 2;
    A 0, B 1, C 2, D 3;
}

pub fn build(source: &str) -> Outcome<Library> {
    let folder = tempfile::tempdir()?;
    std::fs::write(folder.path().join("peer.cuh"), include_str!("peer.cuh"))?;
    std::fs::write(folder.path().join("peers.cu"), source)?;
    let status = Command::new("nvcc")
        .args("-O3 -arch=native -shared -Xcompiler -fPIC -o peers.so peers.cu".split(' '))
        .current_dir(&folder)
        .status()
        .map_err(|error| format!("cannot run nvcc: {error}"))?;
    if !status.success() {
        return Err("nvcc could not build the peers".into());
    }
    load(&folder.path().join("peers.so"))
}

pub fn load(path: &Path) -> Outcome<Library> {
    // SAFETY: it is built from our own source, whose loading has no effects.
    Ok(unsafe { Library::new(path) }?)
}

/// An entry point with its arguments.
pub struct Peer<'a> {
    library: &'a Library,
    entry: &'a str,
    arrays: Vec<Array>,
    scratch: Option<(Buffer<u8>, u64)>,
    pub scratch_bytes: usize,
}

impl<'a> Peer<'a> {
    /// The buffers behind `arrays` must outlive it, and the queue must be idle whenever it runs.
    pub fn new(
        queue: &Queue,
        library: &'a Library,
        entry: &'a str,
        arrays: Vec<Array>,
    ) -> Outcome<Self> {
        let mut peer = Self {
            library,
            entry,
            arrays,
            scratch: None,
            scratch_bytes: 0,
        };
        queue.wait()?;
        peer.repeat(1)?;
        let scratch = queue.zeros::<u8, 1>(peer.scratch_bytes.max(1))?;
        let pointer = scratch.arrays(queue)?[0].pointer;
        peer.scratch = Some((scratch, pointer));
        Ok(peer)
    }

    /// Ends when the work has.
    pub fn repeat(&mut self, times: usize) -> Outcome {
        let mut call = Call {
            arrays: self.arrays.as_ptr(),
            scratch: self.scratch.as_ref().map_or(0, |&(_, pointer)| pointer),
            bytes: self.scratch_bytes,
        };
        let check = |code: c_int| match code {
            0 => Ok(()),
            code => Err(format!("`{}` gave the CUDA error {code}", self.entry)),
        };
        // SAFETY: the signatures are those of `peer.cuh`, and each entry point keeps within its case's arrays.
        unsafe {
            type Entry = unsafe extern "C" fn(&mut Call) -> c_int;
            let entry = self.library.get::<Entry>(self.entry.as_bytes())?;
            let wait = self
                .library
                .get::<unsafe extern "C" fn() -> c_int>(b"wait_for_device")?;
            (0..times).try_for_each(|_| check(entry(&mut call)))?;
            check(wait())?;
        }
        self.scratch_bytes = call.bytes;
        Ok(())
    }
}
