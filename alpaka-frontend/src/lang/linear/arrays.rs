//! Linear algebra on arrays. A matrix is an array of columns, and each sum runs from its first term to its last.

use crate::lang::{Float, Scalar};
use alpaka_macros::device;

#[device(operator)]
#[hidden]
pub fn zip<T: Copy, U, const N: usize>(
    a: [T; N],
    b: [T; N],
    mut function: impl FnMut(T, T) -> U,
) -> [U; N] {
    std::array::from_fn(|nth| function(a[nth], b[nth]))
}

#[device(operator)]
#[hidden]
pub fn reduce<T: Copy, const N: usize>(items: [T; N], function: impl Fn(T, T) -> T) -> T {
    let mut result = items[0];
    #[unroll]
    for nth in 1..N {
        result = function(result, items[nth]);
    }
    result
}

/// The first items, and then `filler` where they end.
#[device(operator)]
#[hidden]
pub fn resized<T: Copy, const N: usize, const M: usize>(items: [T; N], filler: T) -> [T; M] {
    std::array::from_fn(|nth| if nth < N { items[nth] } else { filler })
}

#[device(operator)]
#[hidden]
pub fn scaled<T: Scalar, const N: usize>(vector: [T; N], factor: T) -> [T; N] {
    vector.map(|value| value * factor)
}

/// `a * first + b * second`.
#[device(operator)]
#[hidden]
pub fn mixed<T: Scalar, const N: usize>(a: [T; N], first: T, b: [T; N], second: T) -> [T; N] {
    zip(a, b, |a, b| a * first + b * second)
}

#[device(operator)]
#[hidden]
pub fn dot<T: Scalar, const N: usize>(a: [T; N], b: [T; N]) -> T {
    reduce(zip(a, b, |a, b| a * b), |a, b| a + b)
}

#[device(operator)]
#[hidden]
pub fn length<T: Float, const N: usize>(vector: [T; N]) -> T {
    dot(vector, vector).sqrt()
}

#[device(operator)]
#[hidden]
pub fn normalised<T: Float, const N: usize>(vector: [T; N]) -> [T; N] {
    scaled(vector, T::ONE / length(vector))
}

#[device(operator)]
#[hidden]
pub fn cross<T: Scalar>(a: [T; 3], b: [T; 3]) -> [T; 3] {
    let minor = |i: usize, j: usize| a[i] * b[j] - a[j] * b[i];
    [minor(1, 2), minor(2, 0), minor(0, 1)]
}

/// The angle between two vectors.
#[device(operator)]
#[hidden]
pub fn angle<T: Float, const N: usize>(a: [T; N], b: [T; N]) -> T {
    (dot(a, b) / (length(a) * length(b)))
        .clamp(-T::ONE, T::ONE)
        .acos()
}

/// The matrix with `item(row, column)` at each place.
#[device(operator)]
#[hidden]
pub fn matrix<T, const R: usize, const C: usize>(
    mut item: impl FnMut(usize, usize) -> T,
) -> [[T; R]; C] {
    std::array::from_fn(|column| std::array::from_fn(|row| item(row, column)))
}

#[device(operator)]
#[hidden]
pub fn from_diagonal<T: Scalar, const R: usize, const C: usize>(diagonal: [T; R]) -> [[T; R]; C] {
    matrix(|row, column| {
        if row == column {
            diagonal[row]
        } else {
            T::ZERO
        }
    })
}

/// The upper left part of a matrix, or the matrix in that corner of an identity.
#[device(operator)]
#[hidden]
pub fn corner<T: Scalar, const N: usize, const M: usize>(columns: [[T; N]; N]) -> [[T; M]; M] {
    matrix(|row, column| {
        if row < N && column < N {
            columns[column][row]
        } else {
            (row == column).cast()
        }
    })
}

#[device(operator)]
#[hidden]
pub fn transposed<T: Copy, const R: usize, const C: usize>(columns: [[T; R]; C]) -> [[T; C]; R] {
    matrix(|row, column| columns[row][column])
}

#[device(operator)]
#[hidden]
pub fn times_vector<T: Scalar, const R: usize, const C: usize>(
    columns: [[T; R]; C],
    vector: [T; C],
) -> [T; R] {
    transposed(columns).map(|row| dot(row, vector))
}

#[device(operator)]
#[hidden]
pub fn product<T: Scalar, const R: usize, const K: usize, const C: usize>(
    a: [[T; R]; K],
    b: [[T; K]; C],
) -> [[T; R]; C] {
    b.map(|column| times_vector(a, column))
}

/// The most rows for which cofactors cost less than elimination.
const SMALL: usize = 4;

/// For a matrix of up to [`SMALL`] rows.
#[device(operator)]
#[hidden]
fn cofactor<T: Float, const N: usize>(columns: [[T; N]; N], row: usize, column: usize) -> T {
    let at = |i: usize, j: usize| columns[j + usize::from(j >= column)][i + usize::from(i >= row)];
    let last_two = |i: usize, k: usize| {
        at(i, N.wrapping_sub(3)) * at(k, N.wrapping_sub(2))
            - at(k, N.wrapping_sub(3)) * at(i, N.wrapping_sub(2))
    };
    let minor = match N {
        1 => T::ONE,
        2 => at(0, 0),
        3 => last_two(0, 1),
        _ => at(0, 0) * last_two(1, 2) - at(1, 0) * last_two(0, 2) + at(2, 0) * last_two(0, 1),
    };
    if (row + column).is_multiple_of(2) {
        minor
    } else {
        -minor
    }
}

/// Gauss and Jordan's elimination, on the columns and with the largest pivot.
#[device(operator)]
#[hidden]
fn eliminate<T: Float, const N: usize>(mut columns: [[T; N]; N]) -> (T, [[T; N]; N]) {
    let (mut determinant, mut inverse) = (T::ONE, from_diagonal::<T, N, N>([T::ONE; N]));
    for step in 0..N {
        for other in step + 1..N {
            if columns[other][step].abs() > columns[step][step].abs() {
                columns.swap(step, other);
                inverse.swap(step, other);
                determinant = -determinant;
            }
        }
        let pivot = columns[step][step];
        if pivot == T::ZERO {
            return (T::ZERO, [[T::NAN; N]; N]);
        }
        determinant *= pivot;
        let (column, of_inverse) = (
            columns[step].map(|item| item / pivot),
            inverse[step].map(|item| item / pivot),
        );
        for other in 0..N {
            let share = -columns[other][step];
            columns[other] = mixed(columns[other], T::ONE, column, share);
            inverse[other] = mixed(inverse[other], T::ONE, of_inverse, share);
        }
        (columns[step], inverse[step]) = (column, of_inverse);
    }
    (determinant, inverse)
}

#[device(operator)]
#[hidden]
pub fn determinant<T: Float, const N: usize>(columns: [[T; N]; N]) -> T {
    if N > SMALL {
        eliminate(columns).0
    } else {
        dot(
            columns[0],
            std::array::from_fn(|row| cofactor(columns, row, 0)),
        )
    }
}

/// The inverse, and whether there is one. Without one, it is not finite.
#[device(operator)]
#[hidden]
pub fn inverse<T: Float, const N: usize>(columns: [[T; N]; N]) -> ([[T; N]; N], bool) {
    if N > SMALL {
        // The determinant may underflow, though no pivot is zero.
        let (determinant, inverse) = eliminate(columns);
        (inverse, (determinant != T::ZERO) | !inverse[0][0].is_nan())
    } else {
        let determinant = determinant(columns);
        let factor = T::ONE / determinant;
        (
            matrix(|row, column| cofactor(columns, column, row) * factor),
            determinant != T::ZERO,
        )
    }
}
