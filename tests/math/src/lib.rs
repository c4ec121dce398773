//! The math library's functions as kernels, their inputs, and their errors.

pub mod inputs;

use alpaka::prelude::*;
use alpaka::{HostClosure, Result};
use std::ffi::{CString, c_char, c_int};
use std::ops::Rem;

unsafe extern "C" {
    safe fn reference_precision() -> c_int;
    fn errors_f32(
        name: *const c_char,
        x: *const f32,
        y: *const f64,
        got: *const f32,
        errors: *mut f64,
        len: usize,
    ) -> c_int;
    fn errors_f64(
        name: *const c_char,
        x: *const f64,
        y: *const f64,
        got: *const f64,
        errors: *mut f64,
        len: usize,
    ) -> c_int;
    fn complex_reference(name: *const c_char, parts: &mut [f64; 2], other: &[f64; 2]) -> c_int;
}

/// A function of one or two complex numbers, rounded from `long double`.
pub fn exact_complex(name: &str, mut parts: [f64; 2], other: [f64; 2]) -> [f64; 2] {
    assert_eq!(
        // SAFETY: the name is a C string.
        unsafe { complex_reference(CString::new(name).unwrap().as_ptr(), &mut parts, &other) },
        1,
        "{name}"
    );
    parts
}

/// The arguments of many calls. The second is a `T`, or else the `i32` of `powi`.
pub struct Arguments<T> {
    /// The first of each call.
    pub x: Vec<T>,
    /// The second. A function of one argument ignores it.
    pub y: Vec<f64>,
}

/// One function for one type.
pub struct Function<T> {
    /// Its method's.
    pub name: &'static str,
    /// Whether it takes a second argument.
    pub is_binary: bool,
    /// The error that the manual promises, in ulp.
    pub bound: f64,
    /// Its results on a device.
    pub run: fn(&Queue, &Arguments<T>) -> Result<Vec<T>>,
}

/// `f32` or `f64`.
pub trait Measured: Float {
    /// The type's name.
    const NAME: &'static str;

    /// All the functions.
    fn functions() -> Vec<Function<Self>>;

    /// The error of each result, in ulp.
    fn errors(name: &str, arguments: &Arguments<Self>, got: &[Self]) -> Vec<f64>;
}

#[kernel]
fn apply<T: Element, U: Element>(
    acc: &impl Acc<1>,
    x: View<T>,
    y: View<U>,
    mut out: ViewMut<T>,
    function: impl Fn(T, U) -> T,
) {
    for i in acc.elements(out.len()) {
        out[i] = function(x[i], y[i]);
    }
}

fn run<T: Float, U: Element>(
    queue: &Queue,
    x: &[T],
    y: &Buffer<U>,
    function: impl HostClosure<(T, U), T>,
) -> Result<Vec<T>> {
    let mut out = queue.allocate(x.len(), BufferOptions::default())?;
    queue.enqueue(
        FrameSpec::over(x.len()),
        apply(&queue.upload(x)?, y, &mut out, function),
    )?;
    queue.download(&out)
}

fn second<T, U: Scalar>(queue: &Queue, arguments: &Arguments<T>) -> Result<Buffer<U>> {
    queue.upload(&Vec::from_iter(arguments.y.iter().map(|y| y.cast())))
}

macro_rules! measured {
    ($($float:ident $errors:ident)*) => {$(
        impl Measured for $float {
            const NAME: &'static str = stringify!($float);

            fn functions() -> Vec<Function<Self>> {
                measured!(@list $float;
                    exp 2.0 exp2 2.0 exp_m1 2.0 ln 2.0 log2 2.0 log10 2.0 ln_1p 2.0 sqrt 0.5 cbrt 2.0 rsqrt 2.0
                    sin 2.0 cos 2.0 tan 2.0 asin 2.0 acos 2.0 atan 2.0 sinh 2.0 cosh 2.0 tanh 2.0
                    asinh 2.0 acosh 2.0 atanh 2.0 erf 2.0 erfc 4.0 gamma 2.0;
                    powf $float 2.0 powi i32 2.0 hypot $float 2.0 atan2 $float 2.0 rem $float 0.0 remainder $float 0.0)
            }

            fn errors(name: &str, Arguments { x, y }: &Arguments<Self>, got: &[Self]) -> Vec<f64> {
                assert!(reference_precision() >= 64, "this C compiler's long double is too short to be a reference");
                assert_eq!([x.len(), y.len()], [got.len(); 2]);
                let (name, mut errors) = (CString::new(name).unwrap(), vec![0.0; got.len()]);
                // SAFETY: the name is a C string, and the four arrays have one length.
                let is_known = unsafe { $errors(name.as_ptr(), x.as_ptr(), y.as_ptr(), got.as_ptr(), errors.as_mut_ptr(), got.len()) };
                assert_eq!(is_known, 1, "{name:?}");
                errors
            }
        }
    )*};
    (@list $float:ident; $($unary:ident $unary_bound:literal)*; $($binary:ident $second:ident $binary_bound:literal)*) => {
        vec![
            $(Function {
                name: stringify!($unary),
                is_binary: false,
                bound: $unary_bound,
                run: |queue, Arguments { x, .. }| run(queue, x, &queue.zeros(x.len())?, device_closure!(|x: $float, _: ()| x.$unary())),
            },)*
            Function {
                name: "ln_gamma",
                is_binary: false,
                bound: 2.0,
                run: |queue, Arguments { x, .. }| run(queue, x, &queue.zeros(x.len())?, device_closure!(|x: $float, _: ()| x.ln_gamma().0)),
            },
            $(Function {
                name: stringify!($binary),
                is_binary: true,
                bound: $binary_bound,
                run: |queue, arguments| run(queue, &arguments.x, &second(queue, arguments)?, device_closure!(|x: $float, y: $second| x.$binary(y))),
            },)*
        ]
    };
}

measured!(f32 errors_f32 f64 errors_f64);

/// Equal bits, or two NaNs.
pub fn is_same<T: Float>(a: T, b: T) -> bool {
    a.integer_decode() == b.integer_decode() || a.is_nan() && b.is_nan()
}

#[derive(Clone, Copy, PartialEq)]
enum Promise {
    Nothing,
    Bound,
    SameBits,
}

fn flushes(queue: &Queue) -> bool {
    !queue.device().properties().keeps_subnormals
}

impl<T: Measured> Function<T> {
    /// For each call, what it must still give on a device that flushes subnormals.
    fn promises(&self, arguments: &Arguments<T>) -> Result<Vec<Promise>> {
        let results = (self.run)(&Cpu::device(0)?.to_any().queue()?, arguments)?;
        let calls = arguments.x.iter().zip(&arguments.y).zip(results);
        Ok(Vec::from_iter(calls.map(|((&x, y), result)| {
            let second = self.is_binary && y.cast::<T>().is_subnormal();
            let least = T::MIN_POSITIVE / (T::EPSILON * T::EPSILON);
            if x.is_subnormal() || second || result.is_subnormal() {
                Promise::Nothing
            } else if self.name == "powi" && result.abs() < least {
                Promise::Bound
            } else {
                Promise::SameBits
            }
        })))
    }

    /// The largest error on the first queue's device, with its arguments. A device that flushes subnormals is not
    /// judged on calls that have one.
    ///
    /// # Panics
    ///
    /// If another device gives other bits.
    pub fn worst(&self, queues: &[Queue], arguments: &Arguments<T>) -> Result<(f64, String)> {
        let describe = |at: usize| {
            if self.is_binary {
                format!("{:?}, {:?}", arguments.x[at], arguments.y[at].cast::<T>())
            } else {
                format!("{:?}", arguments.x[at])
            }
        };
        let got = (self.run)(&queues[0], arguments)?;
        let promises = match queues.iter().any(flushes) {
            true => self.promises(arguments)?,
            false => vec![Promise::SameBits; got.len()],
        };
        for queue in &queues[1..] {
            let other = (self.run)(queue, arguments)?;
            let flushes = flushes(&queues[0]) || flushes(queue);
            let may_differ = |at: usize| flushes && promises[at] != Promise::SameBits;
            let differs = |&at: &usize| !(is_same(got[at], other[at]) || may_differ(at));
            if let Some(at) = (0..got.len()).find(differs) {
                panic!(
                    "{}::{}({}) is {:?} on {:?}, and {:?} on {:?}",
                    T::NAME,
                    self.name,
                    describe(at),
                    got[at],
                    queues[0].device(),
                    other[at],
                    queue.device()
                );
            }
        }
        let errors = T::errors(self.name, arguments, &got)
            .into_iter()
            .enumerate();
        let (at, error) = errors
            .filter(|&(at, _)| !(flushes(&queues[0]) && promises[at] == Promise::Nothing))
            .max_by(|a, b| a.1.total_cmp(&b.1))
            .expect("there are arguments");
        Ok((error, describe(at)))
    }
}
