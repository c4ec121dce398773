use alpaka::prelude::*;
use std::cell::Cell;

thread_local!(static KEPT: Cell<Option<View<f32>>> = const { Cell::new(None) });

#[derive(Views)]
struct Inputs {
    x: View<f32>,
}

// The view would outlive its buffer.
impl Drop for Inputs {
    fn drop(&mut self) {
        KEPT.set(Some(self.x));
    }
}

fn main() {}
