use alpaka::prelude::*;

#[device]
trait Shift: Sized {
    fn strict_shl(self, bits: u32) -> Self;
}

#[device]
impl Shift for u32 {
    fn strict_shl(self, bits: u32) -> Self {
        self >> bits
    }
}

#[device]
fn shifted(number: u32) -> u32 {
    number.strict_shl(1)
}

#[device]
fn lacking(items: [u8; 4]) -> usize {
    items.escape_ascii().count()
}

fn main() {}
