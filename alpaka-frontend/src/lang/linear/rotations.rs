//! Quaternions, as `[x, y, z, w]`. Those that stand for rotations have the length one.

use super::arrays::{cross, dot, length, matrix, mixed, normalised, resized, scaled, zip};
use crate::lang::Float;
use alpaka_macros::device;

#[device(operator)]
#[hidden]
pub fn imaginary<T: Float>([x, y, z, _]: [T; 4]) -> [T; 3] {
    [x, y, z]
}

#[device(operator)]
#[hidden]
pub fn conjugate<T: Float>([x, y, z, w]: [T; 4]) -> [T; 4] {
    [-x, -y, -z, w]
}

#[device(operator)]
#[hidden]
pub fn compose<T: Float>(a: [T; 4], b: [T; 4]) -> [T; 4] {
    let (u, v) = (imaginary(a), imaginary(b));
    resized(
        zip(mixed(v, a[3], u, b[3]), cross(u, v), |a, b| a + b),
        a[3] * b[3] - dot(u, v),
    )
}

#[device(operator)]
#[hidden]
pub fn rotate<T: Float>(rotation: [T; 4], vector: [T; 3]) -> [T; 3] {
    let axis = imaginary(rotation);
    let across = cross(axis, vector).map(|value| value + value);
    zip(
        mixed(vector, T::ONE, across, rotation[3]),
        cross(axis, across),
        |a, b| a + b,
    )
}

/// About an axis of the length one.
#[device(operator)]
#[hidden]
pub fn about<T: Float>(axis: [T; 3], angle: T) -> [T; 4] {
    let (sine, cosine) = (angle * 0.5.cast()).sin_cos();
    resized(scaled(axis, sine), cosine)
}

/// About the coordinate axis with this number.
#[device(operator)]
#[hidden]
pub fn about_nth<T: Float>(axis: usize, angle: T) -> [T; 4] {
    about(std::array::from_fn(|nth| (nth == axis).cast()), angle)
}

/// About a vector, by its length.
#[device(operator)]
#[hidden]
pub fn by_vector<T: Float>(vector: [T; 3]) -> [T; 4] {
    let angle = length(vector);
    about(
        if angle == T::ZERO {
            vector
        } else {
            vector.map(|value| value / angle)
        },
        angle,
    )
}

#[device(operator)]
#[hidden]
pub fn to_matrix<T: Float>(q: [T; 4]) -> [[T; 3]; 3] {
    let twice = |i: usize, j: usize| (q[i] + q[i]) * q[j];
    matrix(|row, column| {
        let (next, last) = ((row + 1) % 3, (row + 2) % 3);
        if column == row {
            T::ONE - (twice(next, next) + twice(last, last))
        } else if column == next {
            twice(row, next) - twice(last, 3)
        } else {
            twice(row, last) + twice(next, 3)
        }
    })
}

/// `end`, or its negation if that is nearer to `start`. Both stand for one rotation.
#[device(operator)]
#[hidden]
pub fn nearer<T: Float>(start: [T; 4], end: [T; 4]) -> [T; 4] {
    scaled(
        end,
        if dot(start, end) < T::ZERO {
            -T::ONE
        } else {
            T::ONE
        },
    )
}

/// A share of the way along the straight line, brought back to the length one.
#[device(operator)]
#[hidden]
pub fn along_chord<T: Float>(start: [T; 4], end: [T; 4], share: T) -> [T; 4] {
    normalised(mixed(start, T::ONE - share, end, share))
}

/// A share of the way along the shorter arc.
#[device(operator)]
#[hidden]
pub fn along_arc<T: Float>(start: [T; 4], end: [T; 4], share: T) -> [T; 4] {
    let end = nearer(start, end);
    let cosine = dot(start, end);
    if cosine > T::ONE - T::EPSILON {
        return along_chord(start, end, share);
    }
    let angle = cosine.acos();
    normalised(mixed(
        start,
        (angle - angle * share).sin(),
        end,
        (angle * share).sin(),
    ))
}
