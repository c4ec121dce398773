//! `glam`'s types, against glam itself.

#![cfg(feature = "glam")]

use crate::harness::{fault, on_each_queue, pairs};
use ::glam::{
    DVec2, DVec4, IVec3, Mat2, Mat3, Mat3A, Mat4, Quat, UVec4, Vec2, Vec3, Vec3A, Vec3Swizzles,
    Vec4, Vec4Swizzles,
};
use alpaka::prelude::*;

const VECTORS: [Vec3; 5] = [
    Vec3::ZERO,
    Vec3::new(0.1, -0.7, 3.3),
    Vec3::new(-1e-3, 2.5, 7.9),
    Vec3::new(1e30, -0.0, 0.3),
    Vec3::new(f32::NAN, 1.0, -1.5),
];

#[test]
fn operators_give_the_bits_of_glam() {
    same_as_rust!(pairs(&VECTORS), |(a, b): (Vec3, Vec3)| {
        let mut moved = a;
        moved += b;
        moved *= 0.3;
        moved.y -= Vec3::Y.y;
        ([a + b, a - b.x, 2.0 * a * b, -a / b, moved], a == b)
    });
}

#[test]
fn methods_give_the_bits_of_glam() {
    same_as_rust!(pairs(&VECTORS), |(a, b): (Vec3, Vec3)| (
        [
            a.dot(b),
            a.length(),
            a.distance(b),
            a.min_element(),
            a.max_element(),
            a.element_product()
        ],
        [
            a.cross(b),
            a.normalize_or_zero(),
            a.lerp(b, 0.3),
            a.reflect(b),
            a.min(b),
            a.max(b),
            a.abs().fract(),
            a.recip()
        ],
        [
            a.floor(),
            a.round(),
            a.truncate().extend(b.z),
            Vec3::splat(a.z),
            Vec3::from(b.to_array())
        ],
        a.is_finite()
    ));
    same_as_rust!([0.1, -3.7], |x: f64| {
        (
            DVec4::new(x, 0.3, 0.7, -x).normalize(),
            DVec2::new(x, 0.3).perp_dot(DVec2::ONE),
        )
    });
}

const POINTS: [Vec3; 3] = [
    Vec3::new(0.1, -0.7, 3.3),
    Vec3::new(-1e-3, 2.5, 7.9),
    Vec3::new(-4.0, 0.5, -0.25),
];

#[test]
fn more_methods_give_the_bits_of_glam() {
    same_as_rust!(pairs(&POINTS), |(a, b): (Vec3, Vec3)| (
        [
            a.project_onto(b),
            a.reject_from(b),
            a.midpoint(b),
            a.clamp_length_max(4.0),
            a.copysign(b),
            a.mul_add(b, a),
            a.rem_euclid(b),
            a % b
        ],
        [
            a.normalize().refract(b.normalize(), 0.7),
            a.normalize().refract(b.normalize(), 1.5),
            a.fract_gl(),
            a.xzy() + 2.0 * a.yxz() + 4.0 * a.yzx() + 8.0 * a.zxy() + 16.0 * a.zyx(),
            a.normalize_or(Vec3::Z).any_orthonormal_pair().0,
            a.normalize_or(Vec3::Z).any_orthonormal_vector(),
            a.with_x(1.0).with_z(b.y),
            a.abs().sqrt()
        ],
        [
            Vec3::select(a.cmplt(b), a, -b),
            Vec3::from_slice(&[a.x, b.y, 3.0, 4.0]),
            [a, b, a].iter().sum::<Vec3>()
        ],
        [a.xy().perp(), a.xz().rotate(b.truncate()), a.yz()],
        [
            a.cmpge(b).all(),
            a.cmpne(b).any(),
            a.abs_diff_eq(b, 5.0),
            a.is_nan()
        ],
        (a.as_ivec3(), a.as_dvec3(), <[f32; 3]>::from(a))
    ));
}

#[test]
fn integer_vectors() {
    same_as_rust!(
        pairs(&[IVec3::new(3, -7, 11), IVec3::new(-2, 5, 1)]),
        |(a, b): (IVec3, IVec3)| (
            [
                a + b * 2,
                a / b,
                a % b,
                -a.abs(),
                a.cross(b),
                a.clamp(IVec3::ZERO, IVec3::splat(4))
            ],
            [
                a.dot(b),
                a.distance_squared(b),
                a.max_element(),
                a.truncate().perp().x
            ],
            (
                a.as_vec3(),
                a.abs().as_uvec3().extend(9) / UVec4::splat(2),
                a == b
            )
        )
    );
}

#[test]
fn vectors_in_registers_have_fields() {
    same_as_rust!(POINTS, |point: Vec3| {
        let (mut four, mut three) = (point.extend(2.0), Vec3A::from(point));
        four.w += four.x;
        three.z *= three.y;
        (
            four * 2.0 - Vec4::Y,
            four.xyz(),
            three + Vec3A::X,
            Vec3::from(three),
            four[3] + three[1],
        )
    });
}

#[derive(Clone, Copy, Debug, PartialEq, Element)]
struct Body {
    position: Vec3A,
    spin: Quat,
    frame: Mat4,
    cell: IVec3,
}

#[kernel]
fn nudge(acc: &impl Acc<1>, mut bodies: ViewMut<Body>, axis: usize) {
    for i in acc.elements(bodies.len()) {
        bodies[i].position.y += bodies[i].spin.w;
        bodies[i].frame.w_axis.z = bodies[i].position[axis].sqrt();
        bodies[i].cell[axis] -= 1;
        bodies[i].position *= 2.0;
    }
}

#[test]
fn fields_and_subscripts_reach_into_buffers() {
    let before = Body {
        position: Vec3A::new(1.0, 8.0, 3.0),
        spin: Quat::IDENTITY,
        frame: Mat4::IDENTITY,
        cell: IVec3::ONE,
    };
    let after = Body {
        position: Vec3A::new(2.0, 18.0, 6.0),
        frame: Mat4::from_translation(Vec3::Z * 3.0),
        cell: IVec3::new(1, 0, 1),
        ..before
    };
    on_each_queue(|queue| {
        let mut bodies = queue.upload(&[before; 40])?;
        queue.enqueue(FrameSpec::over(40), nudge(&mut bodies, 1))?;
        assert_eq!(queue.download(&bodies)?, [after; 40]);
        queue.enqueue(FrameSpec::over(40), nudge(&mut bodies, 3))?;
        assert_eq!(
            fault(queue.wait()).message,
            "index 3 is out of bounds for length 3"
        );
        Ok(())
    });
}

#[test]
fn quaternions_are_near_to_glams() {
    near_to_rust!(pairs(&POINTS), |(a, b): (Vec3, Vec3)| {
        let (first, second) = (
            Quat::from_axis_angle(a.normalize(), b.x),
            Quat::from_scaled_axis(b),
        );
        let (axis, angle) = second.to_axis_angle();
        [
            (first * second).to_array(),
            first.slerp(second, 0.3).to_array(),
            first.slerp(first, 0.3).to_array(),
            first.lerp(-second, 0.8).to_array(),
            (Quat::from_rotation_x(a.x)
                * Quat::from_rotation_y(a.y)
                * Quat::from_rotation_z(a.z).inverse())
            .to_array(),
            (first + second * 0.5).normalize().to_array(),
            Quat::from_scaled_axis(Vec3::ZERO).to_array(),
            (first * b).extend(first.dot(second)).to_array(),
            axis.extend(angle).to_array(),
            (second * Vec3A::from(a))
                .extend((a + Vec3::X).angle_between(b))
                .to_array(),
        ]
    });
}

#[test]
fn matrices_are_near_to_glams() {
    near_to_rust!(pairs(&POINTS), |(a, b): (Vec3, Vec3)| {
        let mut whole = Mat4::from_scale_rotation_translation(
            Vec3::new(0.5, 2.0, 1.5),
            Quat::from_scaled_axis(b),
            a,
        );
        let moved = [
            whole.transform_point3(b),
            whole.transform_vector3(b),
            whole.project_point3(b),
        ];
        whole.x_axis.w = 0.01;
        let part = Mat3::from_mat4(whole) * Mat3::from_rotation_y(a.y)
            + Mat3::from_diagonal(Vec3::splat(3.0));
        let flat = Mat2::from_angle(a.x) * Mat2::from_cols(Vec2::new(2.0, 0.1), Vec2::Y) * 2.0;
        [
            whole.inverse().to_cols_array(),
            (whole * Mat4::from_axis_angle(a.normalize(), b.y).transpose()
                - Mat4::from_scale(b) / 2.0)
                .to_cols_array(),
            Mat4::from_cols(
                moved[0].extend(whole.determinant()),
                moved[1].extend(part.determinant()),
                moved[2].extend(flat.determinant()),
                whole * whole.row(1),
            )
            .to_cols_array(),
            Mat4::from_cols_array_2d(&[
                (part.inverse() * b).extend(flat.y_axis.x).to_array(),
                (Mat3A::from_quat(Quat::from_rotation_z(b.z)) * a)
                    .extend(part.col(2).y)
                    .to_array(),
                flat.inverse().to_cols_array(),
                [
                    Mat3::ZERO.try_inverse().is_some() as u8 as f32,
                    part.try_inverse().is_some() as u8 as f32,
                    0.0,
                    0.0,
                ],
            ])
            .to_cols_array(),
        ]
    });
}

#[test]
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
fn a_spare_lane_has_no_bytes_to_give() {
    refused!(
        |x: f32| alpaka::Opaque::<[u32; 4]>::cast_from(Vec3A::splat(x)),
        "a spare lane"
    );
}
