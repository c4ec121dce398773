//! A ray marcher, with soft shadows.

mod reference;

use super::between;
use crate::workload::definition::{Definition, Output, Step, inputs};
use crate::workload::input::{self, Array};
use crate::workload::{Input, Sizes, check};
use alpaka::Result;
use alpaka::prelude::*;
use rayon::prelude::*;
use std::ops::{Add, Mul, Sub};

#[derive(Clone, Copy, Element)]
pub struct Vec3 {
    x: f32,
    y: f32,
    z: f32,
}

#[device]
impl Vec3 {
    fn new(x: f32, y: f32, z: f32) -> Self {
        Self { x, y, z }
    }

    fn dot(self, other: Self) -> f32 {
        self.x * other.x + self.y * other.y + self.z * other.z
    }

    fn length(self) -> f32 {
        self.dot(self).sqrt()
    }

    fn normalized(self) -> Self {
        self * (1.0 / self.length())
    }
}

#[device]
impl Add for Vec3 {
    type Output = Self;
    fn add(self, other: Self) -> Self {
        Self::new(self.x + other.x, self.y + other.y, self.z + other.z)
    }
}

#[device]
impl Sub for Vec3 {
    type Output = Self;
    fn sub(self, other: Self) -> Self {
        Self::new(self.x - other.x, self.y - other.y, self.z - other.z)
    }
}

#[device]
impl Mul<f32> for Vec3 {
    type Output = Self;
    fn mul(self, factor: f32) -> Self {
        Self::new(self.x * factor, self.y * factor, self.z * factor)
    }
}

#[derive(Clone, Copy, Element)]
struct Sphere {
    centre: Vec3,
    radius: f32,
}

/// The distance to the ground and the spheres, blended smoothly.
#[device]
fn scene(spheres: View<Sphere>, p: Vec3) -> f32 {
    let mut distance = p.y;
    for sphere in spheres.iter() {
        let d = (p - sphere.centre).length() - sphere.radius;
        let h = (0.5 - (distance - d).abs()).max(0.0);
        distance = distance.min(d) - 0.5 * h * h;
    }
    distance
}

#[device]
fn march(spheres: View<Sphere>, origin: Vec3, direction: Vec3) -> Option<f32> {
    let mut t = 0.0;
    for _ in 0..96 {
        let d = scene(spheres, origin + direction * t);
        if d < 1.0e-3 * t {
            return Some(t);
        }
        t += d;
        if t > 30.0 {
            break;
        }
    }
    None
}

#[device]
fn soft_shadow(spheres: View<Sphere>, origin: Vec3, light: Vec3) -> f32 {
    let (mut lit, mut t) = (1.0f32, 0.05);
    for _ in 0..32 {
        let d = scene(spheres, origin + light * t);
        if d < 1.0e-3 {
            return 0.0;
        }
        lit = lit.min(8.0 * d / t);
        t += d;
        if t > 10.0 {
            break;
        }
    }
    lit
}

#[kernel]
fn raymarch(acc: &impl Acc<2>, spheres: View<Sphere>, mut image: ViewMut<Vec3, 2>) {
    let [height, width] = image.extents();
    let (eye, light) = (Vec3::new(0.0, 2.0, -7.0), Vec3::new(0.48, 0.8, -0.36));
    for [row, column] in acc.elements([height, width]) {
        let u = (column as f32 + 0.5 - 0.5 * width as f32) / height as f32;
        let v = (0.5 * height as f32 - row as f32 - 0.5) / height as f32;
        let direction = Vec3::new(u, v - 0.15, 1.0).normalized();
        let Some(t) = march(spheres, eye, direction) else {
            image[[row, column]] = Vec3::new(0.5, 0.7, 1.0) * (1.0 - 0.5 * direction.y);
            continue;
        };
        let p = eye + direction * t;
        let here = scene(spheres, p);
        let normal = Vec3::new(
            scene(spheres, p + Vec3::new(0.01, 0.0, 0.0)) - here,
            scene(spheres, p + Vec3::new(0.0, 0.01, 0.0)) - here,
            scene(spheres, p + Vec3::new(0.0, 0.0, 0.01)) - here,
        )
        .normalized();
        let mut diffuse = normal.dot(light).max(0.0);
        if diffuse > 0.0 {
            diffuse *= soft_shadow(spheres, p + normal * 0.02, light);
        }
        image[[row, column]] =
            Vec3::new(0.9, 0.8, 0.7) * diffuse + Vec3::new(0.05, 0.07, 0.1) * (1.0 + normal.y);
    }
}

/// The pixels that the host traces too. Of the others it asks only that they were written.
const SAMPLES: usize = 1 << 14;

impl Output for Vec3 {
    type Plain = [f32; 3];

    fn from_plain([x, y, z]: [f32; 3]) -> Self {
        Self { x, y, z }
    }

    fn into_plain(self) -> [f32; 3] {
        [self.x, self.y, self.z]
    }
}

pub struct RayMarch {
    extents: [usize; 2],
    /// The centre and the radius of each.
    spheres: Array<[f32; 4]>,
}

impl Definition<2> for RayMarch {
    type Output = Vec3;
    const UNIT: &str = "Gpixels/s";
    const SIZES: Sizes = Sizes {
        full: 2160 * 3840,
        full_on_cpu: 270 * 480,
        quick: 18 * 32,
        simulated: 5 * 9,
    };

    fn new(pixels: usize) -> Self {
        let ranges = [
            (100, -4.0, 4.0),
            (101, 0.3, 2.0),
            (102, -2.0, 4.0),
            (103, 0.5, 1.0),
        ];
        let sphere = move |s| ranges.map(|(seed, low, high)| between(s, seed, low, high) as f32);
        Self {
            extents: input::proportioned(pixels, [9, 16], 1),
            spheres: Array::new(8, sphere),
        }
    }

    fn extents(&self) -> [usize; 2] {
        self.extents
    }

    fn inputs(&self) -> Vec<Box<dyn Input>> {
        inputs![self.spheres]
    }

    fn work(&self) -> f64 {
        input::volume(self.extents) as f64
    }

    fn upload(&self, queue: &Queue) -> Result<impl Step<Vec3, 2>> {
        let sphere = |[x, y, z, radius]: [f32; 4]| Sphere {
            centre: Vec3 { x, y, z },
            radius,
        };
        let spheres = self.spheres.map(sphere).upload(queue)?;
        Ok(move |queue: &Queue, image: &mut Buffer<Vec3, 2>| {
            queue.enqueue(FrameSpec::over(image.extents()), raymarch(&spheres, image))
        })
    }

    fn first_mismatch(&self, image: &[Vec3]) -> Option<String> {
        let spheres =
            Vec::from_iter((0..self.spheres.len).map(|s| self.spheres.at(s).map(f64::from)));
        image.par_iter().enumerate().find_map_first(|(i, pixel)| {
            let found = pixel.into_plain();
            let expected = match check::is_sampled(i, image.len(), SAMPLES) {
                true => reference::judge(&spheres, self.extents, i, found),
                false => (!found.iter().all(|part| part.is_finite())).then(|| "finite".into()),
            };
            expected.map(|expected| format!("pixel {i} is {found:?}, not {expected}"))
        })
    }
}
