#[derive(Clone, Copy, alpaka::Data)]
struct Place(usize);

// Staging would see the field, and the CPU would go to the first element.
impl alpaka::ViewIndex<1> for Place {
    const __SIGNED: bool = false;

    fn __widen(self) -> [usize; 1] {
        [0]
    }
}

fn main() {}
