//! `num_traits`, a user's own numeric traits, and a user's own `Index` and `Ord`.

use alpaka::prelude::*;

piece!(code_is_generic_over_num_traits: {
    fn norm<T: num_traits::Float>(values: &[T]) -> T {
        let half = T::from(0.5).unwrap();
        values.iter().fold(T::zero(), |sum, &value| sum + half * value.abs().max(T::one())).sqrt()
    }
    pub fn f(x: f32, n: u32) -> (f32, f64) {
        (norm(&[x, 2.0]), norm(&[x.into(), f64::from(n)]))
    }
});

piece!(a_trait_has_the_names_of_std: [#[derive(Clone, Copy, Data)] struct Dual(f32, f32);] {
    trait Real: Copy {
        const ONE: Self;
        fn sqrt(self) -> Self;
        fn abs(self) -> Self;
        fn max(self, other: Self) -> Self;
    }
    impl Real for f32 {
        const ONE: f32 = 1.0;
        fn sqrt(self) -> f32 { self.sqrt() }
        fn abs(self) -> f32 { Self::abs(self) }
        fn max(self, _: f32) -> f32 { self + 100.0 }
    }
    impl Real for Dual {
        const ONE: Self = Dual(1.0, 0.0);
        fn sqrt(self) -> Self { Dual(self.0.sqrt(), self.1 / (2.0 * self.0.sqrt())) }
        fn abs(self) -> Self { Dual(self.0.abs(), self.1 * self.0.signum()) }
        fn max(self, other: Self) -> Self { if self.0 < other.0 { other } else { self } }
    }
    fn root<T: Real>(x: T) -> T { T::sqrt(x.abs().max(T::ONE)) }
    pub fn f(x: f32, _: u32) -> [f32; 6] {
        let by_reference = [x].iter().map(|value| value.abs()).sum();
        [root(x), root(Dual(x, 1.0)).1, x.max(1.0), f32::max(x, 1.0), Real::max(x, 1.0), by_reference]
    }
});

#[test]
fn a_reference_to_a_number_never_takes_another_method_of_its_name() {
    #[device]
    trait Rough: Copy {
        fn floor(self) -> Self;
    }
    #[device]
    impl Rough for f32 {
        fn floor(self) -> f32 {
            self - 1.0
        }
    }
    gives!(|x: f32| [x.floor(), Rough::floor(x)]; 2.5 => [2.0, 1.5]);
    refused!(
        |x: f32| [x].iter().map(|x| x.floor()).sum::<f32>(),
        "write `(*x).floor(..)`"
    );
}

piece!(own_subscripts_read_write_and_call: [
    #[derive(Clone, Copy, Data)]
    struct Grid<T> { cells: [T; 6] }
] {
    impl<T> std::ops::Index<(usize, usize)> for Grid<T> {
        type Output = T;
        fn index(&self, (y, x): (usize, usize)) -> &T { &self.cells[y * 3 + x] }
    }
    impl<T> std::ops::IndexMut<(usize, usize)> for Grid<T> {
        fn index_mut(&mut self, (y, x): (usize, usize)) -> &mut T { &mut self.cells[y * 3 + x] }
    }
    pub fn f(x: f32, n: u32) -> [[f32; 2]; 6] {
        let (mut grid, at) = (Grid { cells: [[1.0f32, 2.0]; 6] }, (n as usize % 2, n as usize % 3));
        grid[at] = [x, 3.0];
        grid[(1, 1)][0] += grid[at][0].abs();
        grid[(0, 2)].swap(0, 1);
        grid.cells
    }
});

piece!(an_own_order_sorts: [
    use std::cmp::Ordering;
    #[derive(Clone, Copy, Data, PartialEq, Eq)]
    struct Descending(u32);
] {
    impl PartialOrd for Descending {
        fn partial_cmp(&self, other: &Self) -> Option<Ordering> { Some(self.cmp(other)) }
    }
    impl Ord for Descending {
        fn cmp(&self, other: &Self) -> Ordering { other.0.cmp(&self.0) }
    }
    fn least<T: Ord>(a: T, b: T) -> T { a.min(b) }
    pub fn f(_: f32, n: u32) -> ([u32; 3], u32) {
        let mut items = [n % 7, 3, n % 5].map(Descending);
        items.sort();
        (items.map(|item| item.0), least(items[1], Descending(4)).0 + least(n, 9))
    }
});
