//! PTX from other compilers.

use super::memory::Allocation;
use super::module::{Function, Loaded, describe};
use super::stream::Queue;
use alpaka_ir::Result;
use alpaka_ir::backend::{ForeignArgument, ForeignEntry, ForeignLibrary, Stream};
use std::borrow::Cow;
use std::ffi::CStr;
use std::sync::Arc;

pub struct Library(pub Arc<Loaded>);

impl ForeignLibrary for Library {
    fn entry(&self, name: &CStr) -> Result<Box<dyn ForeignEntry>> {
        Ok(Box::new(self.0.function(name, true)?))
    }
}

impl ForeignEntry for Function {
    unsafe fn launch(
        &self,
        stream: &mut dyn Stream,
        grid: [u32; 3],
        block: [u32; 3],
        arguments: &[ForeignArgument<'_>],
    ) -> Result<()> {
        let (mut values, mut shared_bytes) = (Vec::<Cow<'_, [u8]>>::new(), 0);
        for argument in arguments {
            match *argument {
                ForeignArgument::Bytes(bytes) => values.push(bytes.into()),
                ForeignArgument::Memory(memory, offset) => values.push(
                    Allocation::address_of(memory, offset)?
                        .to_ne_bytes()
                        .to_vec()
                        .into(),
                ),
                ForeignArgument::Shared(bytes) => shared_bytes += bytes,
            }
        }
        let mut addresses: Vec<_> = values
            .iter()
            .map(|value| value.as_ptr().cast_mut().cast())
            .collect();
        // SAFETY: the function is loaded, and the caller vouches for the rest.
        unsafe {
            Queue::of(stream)?.launch(&describe(
                self.raw,
                grid,
                block,
                shared_bytes,
                &mut addresses,
            ))
        }
    }
}
