use alpaka::prelude::*;

#[derive(Clone, Copy, Element)]
#[repr(u32)]
enum Step {
    Stay,
}

// In `Step::Stay.count_ones()`, staging would see the discriminant, and the CPU this number.
impl std::ops::Deref for Step {
    type Target = u32;

    fn deref(&self) -> &u32 {
        &7
    }
}

fn main() {}
