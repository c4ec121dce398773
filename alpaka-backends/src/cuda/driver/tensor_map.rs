//! Makes the tensor maps of a launch.

use super::api::{self, Status};
use crate::cuda::ptx::maps::{MAP_BYTES, MapParam};
use alpaka_ir::SWIZZLE_BYTES;

/// The most that the kernel puts in a coordinate. It is also the extent of a dimension that has no bound.
const LONGEST: u64 = 1 << 31;

/// A `CUtensorMap`.
#[derive(Clone, PartialEq)]
#[repr(C, align(128))]
pub struct Encoded([u8; MAP_BYTES]);

/// The values of a map's two parameters.
#[derive(Clone, PartialEq)]
pub struct MapArguments {
    pub encoded: Encoded,
    /// Zero if the engine does not take the buffer, such as one whose rows are not aligned to 16 bytes.
    pub is_valid: u32,
}

impl MapArguments {
    /// `words` has the kernel's own arguments. The context must be current.
    pub fn new(MapParam { map, operands }: &MapParam, words: &[u64]) -> Self {
        // The driver's numbers for unsigned integers, lines that are swizzled by 128 bytes, and reads of as many from memory.
        let (element, swizzle, promotion) = (map.element_bytes.ilog2(), 3, 2);
        let (mut extents, mut strides, mut lens) = ([LONGEST; 5], [0; 4], [1; 5]);
        let values = extents[..2].iter_mut().chain(&mut strides);
        values
            .zip(&operands[1..])
            .for_each(|(value, &position)| *value = words[position]);
        lens[..2]
            .copy_from_slice(&[SWIZZLE_BYTES / map.element_bytes, map.lines].map(|len| len as u32));
        let mut encoded = Encoded([0; MAP_BYTES]);
        let is_plausible = extents.iter().all(|&extent| extent <= LONGEST)
            && !strides[..map.rank - 1].contains(&0);
        let status = api::cuTensorMapEncodeTiled()
            .filter(|_| is_plausible)
            .map(|encode| {
                // SAFETY: each array has room for the rank, and the result is writable. The driver checks the numbers.
                unsafe {
                    encode(
                        &mut encoded,
                        element,
                        map.rank as u32,
                        words[operands[0]],
                        extents.as_ptr(),
                        strides.as_ptr(),
                        lens.as_ptr(),
                        [1; 5].as_ptr(),
                        0,
                        swizzle,
                        promotion,
                        0,
                    )
                }
            });
        Self {
            encoded,
            is_valid: (status == Some(Status::SUCCESS)).into(),
        }
    }
}
