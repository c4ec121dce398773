use alpaka::__private::{Tree, Type, Value, Words};

#[derive(Clone, Copy)]
struct Short;

// It encodes a word that it does not decode, which the next view would take for its address.
impl alpaka::Data for Short {
    const __LEAVES: usize = 0;

    fn __build(_: &mut dyn FnMut(Type) -> Value) -> Tree {
        Tree::unit()
    }

    fn __encode(&self, words: &mut Vec<u64>) {
        words.push(8);
    }

    fn __decode(_: &mut Words<'_>) -> Self {
        Self
    }
}

fn main() {}
