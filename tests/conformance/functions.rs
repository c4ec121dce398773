//! Device functions, methods, operators, traits, generics and closures.

use crate::harness::{check, mapped, on_each_queue, pairs};
use alpaka::prelude::*;
use std::cmp::Ordering;
use std::ops::{Add, AddAssign, Mul, Neg};

#[derive(Clone, Copy, Debug, Element)]
pub struct Vec2<T> {
    pub x: T,
    pub y: T,
}

#[device]
impl<T: Float> Vec2<T> {
    pub const AXES: usize = 2;

    pub fn new(x: T, y: T) -> Self {
        Self { x, y }
    }

    pub fn norm(&self) -> T {
        self.dot(*self).sqrt()
    }

    pub fn dot(self, other: Self) -> T {
        self.x * other.x + self.y * other.y
    }

    pub fn normalise(&mut self) {
        *self = *self * self.norm().recip();
    }

    /// The name of a built-in, with another meaning.
    pub fn min(mut self, floor: T) -> Self {
        self.x = self.x.max(floor);
        self
    }

    #[host]
    pub fn describe(&self) -> String {
        format!("({}, {})", self.x, self.y)
    }
}

#[device]
impl<T: Add<Output = T>> Add for Vec2<T> {
    type Output = Self;

    fn add(self, other: Self) -> Self::Output {
        Vec2 {
            x: self.x + other.x,
            y: self.y + other.y,
        }
    }
}

#[device]
impl<T: Scalar> Add<&Vec2<T>> for &Vec2<T> {
    type Output = Vec2<T>;

    fn add(self, other: &Vec2<T>) -> Vec2<T> {
        *self + *other
    }
}

#[device]
impl<T: Scalar> Mul<T> for Vec2<T> {
    type Output = Self;

    fn mul(self, factor: T) -> Self {
        Vec2 {
            x: self.x * factor,
            y: self.y * factor,
        }
    }
}

#[device]
impl Mul<Vec2<f32>> for f32 {
    type Output = Vec2<f32>;

    fn mul(self, vector: Vec2<f32>) -> Vec2<f32> {
        vector * self
    }
}

#[device]
impl<T: Float> Neg for Vec2<T> {
    type Output = Self;

    fn neg(self) -> Self {
        self * -T::one()
    }
}

#[device]
impl<T: Scalar> AddAssign for Vec2<T> {
    fn add_assign(&mut self, other: Self) {
        self.x += other.x;
        self.y += other.y;
    }
}

/// By length, so that a comparison field by field would give other results.
#[device]
impl<T: Float> PartialEq for Vec2<T> {
    fn eq(&self, other: &Self) -> bool {
        self.norm() == other.norm()
    }
}

#[device]
impl<T: Float> PartialOrd for Vec2<T> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        self.norm().partial_cmp(&other.norm())
    }
}

#[device]
impl From<f32> for Vec2<f32> {
    fn from(both: f32) -> Self {
        Self::new(both, both)
    }
}

#[test]
#[allow(clippy::op_ref, reason = "that is what is tested")]
fn users_methods_and_operators_run_everywhere() {
    gives!(|(x, y): (f32, f32)| {
        let mut v = Vec2::new(x, y);
        let (norm, sum) = (v.norm(), -(2.0 * v + v * 0.5) + (&v + &Vec2::from(1.0)));
        v += 1f32.into();
        let mut unit = Vec2::<f32>::new(0.0, -y);
        unit.normalise();
        [norm, sum.x, sum.y, v.min(9.0).x, unit.y, Vec2::dot(v, v), Vec2::<f32>::AXES as f32]
    }; (3.0, 4.0) => [5.0, -3.5, -5.0, 9.0, -1.0, 41.0, 2.0]);
    let vectors = [
        Vec2::new(3.0, 4.0),
        Vec2::new(-5.0, 0.0),
        Vec2::new(9.0, 0.0),
        Vec2::new(f64::NAN, 0.0),
    ];
    same_as_rust!(pairs(&vectors), |(a, b): (Vec2<f64>, Vec2<f64>)| [
        a == b,
        a != b,
        a < b,
        a <= b,
        a > b,
        a >= b
    ]);
}

#[test]
fn the_host_calls_device_code_too() {
    #[device]
    const fn area(width: usize, mut height: usize) -> usize {
        height += 1;
        width * height
    }
    const AREA: usize = area(3, 3);
    assert_eq!((Vec2::new(3.0, 4.0) * 2.0).describe(), "(6, 8)");
    assert_eq!(Vec2::new(3.0, 4.0).norm(), 5.0);
    gives!(|width: usize| area(width, 1) + AREA; 5 => 22);
}

#[test]
#[should_panic = "index 2 is out of bounds for length 2"]
fn a_fault_on_the_host_is_a_panic() {
    #[device]
    fn pick(i: usize) -> u8 {
        [1, 2][i]
    }
    pick(2);
}

#[device]
trait Shape {
    type Size: Scalar;
    const CORNERS: u32;

    fn size(&self) -> Self::Size;

    fn score(&self, weight: impl Fn(u32) -> u32) -> u32 {
        weight(Self::CORNERS) + self.size().cast::<u32>()
    }
}

#[derive(Clone, Copy, Data)]
struct Square(f32);

#[derive(Clone, Copy, Data)]
struct Dot;

#[device]
impl Shape for Square {
    type Size = f32;
    const CORNERS: u32 = 4;

    fn size(&self) -> f32 {
        self.0 * self.0
    }
}

#[device]
impl Shape for Dot {
    type Size = u8;
    const CORNERS: u32 = 0;

    fn size(&self) -> u8 {
        1
    }

    fn score(&self, _weight: impl Fn(u32) -> u32) -> u32 {
        777
    }
}

#[test]
fn traits_dispatch_by_type() {
    #[kernel]
    fn scores<S: Shape>(_acc: &impl Acc<1>, first: S, second: impl Shape, mut out: ViewMut<u32>) {
        out[0] = first.score(|corners| corners * 100);
        out[1] = Shape::score(&second, |corners| corners);
        out[2] = <Square as Shape>::size(&Square(2.0)) as u32;
    }
    on_each_queue(|queue| {
        let mut out = queue.zeros(3)?;
        queue.enqueue(FrameSpec::new(1, 1), scores(Square(3.0), Dot, &mut out))?;
        assert_eq!(queue.download(&out)?, [409, 777, 4]);
        queue.enqueue(
            FrameSpec::new(1, 1),
            scores::<Dot>(Dot, Square(5.0), &mut out),
        )?;
        assert_eq!(queue.download(&out)?, [777, 29, 4]);
        Ok(())
    });
}

#[test]
fn generics_specialise() {
    #[device]
    fn horner<T, const N: usize>(coefficients: [T; N], x: T) -> T
    where
        T: Copy + Add<Output = T> + Mul<Output = T>,
    {
        (1..N).fold(coefficients[0], |sum, i| sum * x + coefficients[i])
    }
    #[device]
    fn parity<T: Int>(x: T) -> (T, u32, T) {
        (
            (x >> 1) & T::ONE,
            x.count_ones() + T::BITS,
            x.saturating_add(T::MAX) - T::max_value(),
        )
    }
    #[device]
    fn circle<T: Float>(radius: T) -> T {
        (T::PI() * radius * radius * 0.5.cast::<T>()).floor() + T::zero()
    }
    gives!(|x: u8| (horner([1, 2, 3], x), horner::<f64, 2>([0.5, 1.0], x.into()), parity(x), parity(-(x as i64)), circle(x as f32), circle(2f64));
        10 => (123, 6.0, (1, 10, 0), (1, 126, -10), 157.0, 6.0));
}

#[test]
fn references_reach_the_original() {
    #[device]
    fn larger<'a>(a: &'a mut i32, b: &'a mut i32) -> &'a mut i32 {
        if *a > *b { a } else { b }
    }
    #[device]
    fn read(value: &i32) -> i32 {
        *value
    }
    #[derive(Views)]
    struct Cursor<'a> {
        at: &'a mut i32,
    }
    #[allow(clippy::needless_borrow, reason = "the coercions are what is tested")]
    #[device]
    fn juggle((mut a, mut b): (i32, i32)) -> [i32; 6] {
        *larger(&mut a, &mut b) += 100;
        let mut list = [a, b, 5];
        let (mut front, mut back) = (&mut a, &mut b);
        std::mem::swap(&mut front, &mut back);
        *front = std::mem::replace(back, -1) * 2;
        let mut least = &list[0];
        for item in &list {
            if item < least {
                least = item;
            }
        }
        let coerced: &i32 = &&least;
        let before = read(&&coerced);
        let [first, .., last] = &mut list;
        *first += *last;
        let cursor = Cursor {
            at: &mut &mut list[1],
        };
        let seen = *cursor.at;
        *cursor.at = std::cmp::max(seen, 50);
        [a, b, before, list[0], list[1], seen]
    }
    gives!(|pair: (i32, i32)| juggle(pair); (1, 2) => [-1, 2, 1, 6, 102, 102], (9, 7) => [-1, 218, 5, 114, 50, 7]);
}

#[test]
fn closures_capture_as_in_rust() {
    #[device]
    fn thrice(mut action: impl FnMut(i32)) {
        (1..=3).for_each(&mut action);
    }
    #[device]
    fn compose(x: i32, inner: &impl Fn(i32) -> i32, outer: impl FnOnce(i32) -> i32) -> i32 {
        outer(inner(inner(x)))
    }
    same_as_rust!([-4, 0, 9], |x: i32| {
        let (mut sum, mut base) = (0, x);
        thrice(|step| sum += step * x);
        let shifted = move |y: i32| y + base;
        base += 1000;
        let mut counter = move || {
            base += 1;
            base
        };
        counter();
        let mut forked = counter;
        let clamp = |y: i32| -> i32 {
            if y < 0 {
                return 0;
            }
            y
        };
        (
            sum,
            compose(1, &shifted, clamp),
            base,
            forked() + forked(),
            counter(),
        )
    });
}

#[test]
fn a_host_closure_carries_its_captures() {
    on_each_queue(|queue| {
        for (factor, shift) in [(2.0, Vec2::new(1.0, 0.0)), (-1.0, Vec2::new(0.0, 5.0))] {
            let weights = [1.0f32, 10.0];
            let closure = device_closure!(|x: f32| (Vec2::new(x, weights[x as usize]) * factor
                + shift)
                .dot(Vec2::new(1.0, 1.0)));
            assert_eq!(
                mapped(queue, &[0.0, 1.0], closure)?,
                [
                    factor + shift.x + shift.y,
                    11.0 * factor + shift.x + shift.y
                ]
            );
        }
        Ok(())
    });
    // `offset` is a device function of another crate.
    check(
        &[[5, 0]],
        &[[4, usize::MAX]],
        device_closure!(|index: [usize; 2]| alpaka::offset(index, [-1, -1])),
    );
}

#[test]
fn one_function_with_two_closures_of_one_body_is_no_recursion() {
    #[device]
    fn apply(function: impl Fn(u32) -> u32, value: u32) -> u32 {
        function(value)
    }
    same_as_rust!([3], |value: u32| {
        let inner = |value| value + 1;
        let outer = |value| apply(inner, value) * 2;
        apply(outer, value)
    });
}
