//! What `with_cust.rs` and `with_ocl.rs` share.

use alpaka::prelude::*;
use std::fmt::Debug;

#[kernel]
pub fn increment(acc: &impl Acc<1>, mut numbers: ViewMut<f32>) {
    for i in acc.elements(numbers.len()) {
        numbers[i] += 1.0;
    }
}

#[track_caller]
pub fn assert_all(numbers: &[f32], len: usize, expected: f32) {
    let wrong = numbers.iter().find(|&&number| number != expected);
    assert_eq!((numbers.len(), wrong), (len, None));
}

#[track_caller]
pub fn assert_refused<T: Debug>(result: alpaka::Result<T>, expected: &str) {
    let message = result.unwrap_err().to_string();
    assert!(message.contains(expected), "{message}");
}
