#[derive(Clone, Copy, alpaka::Data)]
struct Place(usize);

// Staging would see the field, and the CPU would go to the first element.
impl alpaka::ViewIndex<1> for Place {
    fn __numbers(self) -> [i128; 1] {
        [0]
    }
}

fn main() {}
