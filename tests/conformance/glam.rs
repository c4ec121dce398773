//! `glam`'s vectors, against glam itself.

#![cfg(feature = "glam")]

use crate::harness::pairs;
use ::glam::{DVec2, DVec4, Vec3};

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
