//! `Pod` types that are no elements.

use alpaka::Opaque;
use alpaka::prelude::*;
use std::num::NonZeroU32;

#[derive(Clone, Copy, Debug, PartialEq, Element)]
#[repr(C)]
struct Padded {
    flag: u8,
    weight: f32,
}

#[test]
fn bytes_are_cast_as_on_the_host() {
    let bytes = [
        Opaque::new([1u8, 2, 3, 4, 0, 0, 0x80, 0x3F]),
        Opaque::new([0xFF, 0xFE, 7, 0, 0, 0, 0x20, 0xC1]),
    ];
    same_as_rust!(bytes, |value: Opaque<[u8; 8]>| (
        value,
        value.cast::<u64>(),
        value.cast::<[i16; 4]>(),
        value.cast::<Padded>()
    ));
    same_as_rust!([Opaque::new(0x3FF0_0000_4000_0001u64)], |value: Opaque<
        u64,
    >| (
        value.cast::<[u8; 8]>(),
        value.cast::<f64>(),
        value.cast::<Padded>()
    ));
    gives!(|(flag, weight): (u8, f32)| Opaque::<u64>::cast_from(Padded { flag, weight }); (7, 1.0) => Opaque::new(0x3F80_0000_0000_0007));
}

#[test]
fn a_type_without_an_element_lies_in_a_buffer() {
    let handles = [None, NonZeroU32::new(9)].map(|handle| Opaque::new([handle; 96]));
    same_as_rust!(handles, |value: Opaque<[Option<NonZeroU32>; 96]>| (
        value,
        value.cast::<[u16; 192]>()[190]
    ));
}
