//! `nalgebra`'s types of a fixed size, against nalgebra itself.

#![cfg(feature = "nalgebra")]

use crate::harness::{fault, on_each_queue, pairs};
use ::nalgebra::{
    Matrix2, Matrix3, Matrix4, Matrix6, Point3, Quaternion, Rotation2, Rotation3, SMatrix, Unit,
    UnitQuaternion, Vector2, Vector3, Vector6,
};
use alpaka::prelude::*;

type Vector = Vector3<f64>;

const VECTORS: [Vector; 3] = [
    Vector::new(0.1, -0.7, 3.3),
    Vector::new(-1e-3, 2.5, 7.9),
    Vector::new(-4.0, 0.5, -0.25),
];

#[test]
#[allow(clippy::op_ref, reason = "nalgebra's users write these")]
fn vectors_give_the_bits_of_nalgebra() {
    same_as_rust!(pairs(&VECTORS), |(a, b): (Vector, Vector)| {
        let mut moved = a;
        moved += &b;
        moved *= 0.3;
        moved.y -= b[2];
        moved[0] = a.z;
        (
            [
                a + b,
                &a - &b,
                2.0 * a,
                -a / b.x,
                moved,
                a.cross(&b),
                a.normalize(),
                a.component_mul(&b),
            ],
            [
                a.lerp(&b, 0.3),
                a.inf(&b),
                a.sup(&b).abs(),
                a.map(|x| x * x),
                a.cap_magnitude(4.0),
                [a, b].iter().sum::<Vector>(),
                Vector::z() + Vector::repeat(2.0),
            ],
            [
                a.dot(&b),
                a.norm(),
                a.sum(),
                a.min(),
                a.amax(),
                a.mean(),
                a.xy().perp(&b.xy()),
                a.iter().fold(1.0, |all, x| all * x),
            ],
            (
                a == b,
                a.try_normalize(4.0).is_some(),
                a.cast::<f32>(),
                a.push(1.0),
                <[f64; 3]>::from(a),
            ),
        )
    });
    same_as_rust!([3, -5], |n: i32| Matrix2::new(n, 1, 2, 7)
        * Vector2::new(n, 4)
        - Vector2::from([1, 1]));
}

#[test]
fn points_differ_by_vectors() {
    same_as_rust!(pairs(&VECTORS), |(a, b): (Vector, Vector)| {
        let mut point = Point3::from(a) + b;
        point.x += point[2];
        point -= a;
        (
            point,
            point - Point3::origin(),
            point.coords.y,
            point.lerp(&Point3::new(1.0, 2.0, 3.0), 0.25),
        )
    });
}

#[test]
fn matrices_are_near_to_nalgebras() {
    near_to_rust!(pairs(&VECTORS), |(a, b): (Vector, Vector)| {
        let mut square = a * b.transpose() + Matrix3::from_diagonal(&Vector::new(9.0, 12.0, 15.0));
        square[(0, 2)] += square.m21 + square[5];
        let wide = SMatrix::<f64, 3, 6>::from_fn(|row, column| {
            a[row] + (column * column) as f64 * b[(row + column) % 3]
        });
        let large = wide.transpose() * wide
            + Matrix6::from_fn(|row, column| if row + column == 5 { 900.0 } else { 0.0 });
        let solution = large.try_inverse().unwrap() * Vector6::new(1e3, 2e3, 3e3, 4e3, 5e3, 6e3);
        let four =
            Matrix4::from_fn(|row, column| large[(row, column)]) + Matrix4::identity() * 50.0;
        let rows: [Vector; 9] = [
            square.try_inverse().unwrap() * b,
            square.column(1) + square.row(2).transpose() + square.diagonal(),
            Vector::new(square.determinant(), square.trace(), square.norm()),
            solution.xyz(),
            Vector::new(solution.w, solution.b, large.determinant()),
            Vector::new(
                four.determinant(),
                four.try_inverse().unwrap().m23 * 1e3,
                a.angle(&(b + Vector::x())),
            ),
            four.transform_point(&Point3::from(a)).coords,
            Matrix3::from_row_slice(square.as_slice()) * Matrix3::from_columns(&[a, b, a]) * a,
            Vector::new(
                Matrix3::<f64>::zeros().try_inverse().is_some() as u8 as f64,
                Matrix6::<f64>::repeat(a.x).try_inverse().is_some() as u8 as f64,
                0.0,
            ),
        ];
        rows.map(<[f64; 3]>::from)
    });
}

#[test]
fn rotations_are_near_to_nalgebras() {
    near_to_rust!(pairs(&VECTORS), |(a, b): (Vector, Vector)| {
        let axis = Unit::new_normalize(a);
        let (first, second) = (
            UnitQuaternion::from_axis_angle(&axis, b.x),
            UnitQuaternion::from_scaled_axis(b),
        );
        let stepped = UnitQuaternion::from_quaternion(
            first.into_inner() + Quaternion::from_imag(b) * *first * 0.05,
        );
        let flat = Rotation2::new(a.y) * b.xy();
        [
            (first * second.inverse()).coords,
            first.slerp(&second, 0.3).coords,
            first.nlerp(&second, 0.3).quaternion().conjugate().coords,
            UnitQuaternion::from_euler_angles(a.x, a.y, a.z).coords,
            stepped.scaled_axis().push(stepped.angle()),
            (first * b).push(stepped.i + stepped.w),
            (second.to_rotation_matrix().inverse() * Point3::from(a))
                .coords
                .push(axis.dot(&b) + axis.y),
            (Rotation3::from_axis_angle(&Vector::y_axis(), b.z).matrix() * *axis).push(flat.x),
        ]
        .map(<[f64; 4]>::from)
    });
}

#[kernel]
fn shear(acc: &impl Acc<1>, mut matrices: ViewMut<Matrix3<f32>>, by: Vector3<f32>, column: usize) {
    for i in acc.elements(matrices.len()) {
        matrices[i][(1, column)] += by.y;
        matrices[i].m31 = matrices[i][4].sqrt();
        matrices[i].set_column(2, &by);
    }
}

#[test]
fn fields_and_subscripts_reach_into_buffers() {
    let by = Vector3::new(5.0, 3.0, 7.0);
    on_each_queue(|queue| {
        let mut matrices = queue.upload(&[Matrix3::identity(); 40])?;
        queue.enqueue(FrameSpec::over(40), shear(&mut matrices, by, 1))?;
        assert_eq!(
            queue.download(&matrices)?,
            [Matrix3::new(1.0, 0.0, 5.0, 0.0, 4.0, 3.0, 2.0, 0.0, 7.0); 40]
        );
        queue.enqueue(FrameSpec::over(40), shear(&mut matrices, by, 3))?;
        assert_eq!(
            fault(queue.wait()).message,
            "index [1, 3] is out of bounds for extents [3, 3]"
        );
        Ok(())
    });
}
