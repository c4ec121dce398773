//! Computer vision, rendering, point clouds and medical imaging.

piece!(sobel_edge: [
    const SOBEL: [[i32; 3]; 3] = [[-1, 0, 1], [-2, 0, 2], [-1, 0, 1]];
    #[derive(Clone, Copy, Data)] struct Image<const W: usize, const H: usize> { rows: [[u8; W]; H] }
] {
    impl<const W: usize, const H: usize> Image<W, H> {
        fn from_fn(pixel: impl Fn(usize, usize) -> u8) -> Self {
            Self { rows: core::array::from_fn(|y| core::array::from_fn(|x| pixel(x, y))) }
        }
        fn near(&self, (x, y): (usize, usize), dx: isize, dy: isize) -> i32 {
            self.rows[y.saturating_add_signed(dy).min(H - 1)][x.saturating_add_signed(dx).min(W - 1)].into()
        }
    }
    pub fn f(x: f32, n: u32) -> (u32, bool) {
        let image = Image::<5, 4>::from_fn(|c, r| (90.0 + x * (c * c) as f32 - 11.0 * r as f32) as u8);
        let centre = (n as usize % 5, n as usize / 5 % 4);
        let (mut gx, mut gy) = (0, 0);
        for (row, j) in SOBEL.iter().zip(-1..=1) {
            for (weight, i) in row.iter().zip(-1..=1) {
                gx += weight * image.near(centre, i, j);
                gy += weight * image.near(centre, j, i);
            }
        }
        (((gx * gx + gy * gy) as u32).isqrt(), gx.abs() > gy.abs())
    }
});

piece!(median_despeckle: {
    fn despeckle(mut window: [u8; 9], tolerance: u8) -> u8 {
        let centre = window[4];
        window.sort_unstable();
        let [darkest, .., brightest] = window;
        let median = window[window.len() / 2];
        let extreme = centre == darkest || centre == brightest;
        if extreme && centre.abs_diff(median) > tolerance { median } else { centre }
    }
    pub fn f(x: f32, n: u32) -> u8 {
        let base = (x * 8.0 + 100.0).round() as u8;
        let window = core::array::from_fn(|i| base.saturating_add(((n >> i) * 37 % 61) as u8));
        despeckle(window, 12)
    }
});

piece!(match_descriptors: [
    type Descriptor = [u64; 2];
    const MAP: [Descriptor; 4] = [
        [0x9e37_79b9_7f4a_7c15, 0x0123_4567_89ab_cdef],
        [0xbf58_476d_1ce4_e5b9, 0xffff_0000_ffff_0000],
        [0x94d0_49bb_1331_11eb, 0x0f0f_0f0f_3333_5555],
        [0x2545_f491_4f6c_dd1d, 0xdead_beef_cafe_f00d],
    ];
] {
    fn hamming(a: &Descriptor, b: &Descriptor) -> u32 {
        core::iter::zip(a, b).map(|(p, q)| (p ^ q).count_ones()).sum()
    }
    fn best_match(query: &Descriptor) -> Option<(usize, u32)> {
        let scores = MAP.iter().map(|d| hamming(d, query)).enumerate();
        let (index, best) = scores.clone().min_by_key(|&(_, distance)| distance)?;
        let second = scores.filter(|&(i, _)| i != index).map(|(_, d)| d).min()?;
        (best * 10 < second * 4).then_some((index, best))
    }
    pub fn f(x: f32, n: u32) -> (i32, u32) {
        let noise = u64::from(x.to_bits()).rotate_left(n);
        let query = MAP[n as usize % MAP.len()].map(|word| word ^ noise);
        best_match(&query).map(|(i, d)| (i as i32, d)).unwrap_or((-1, u32::MAX))
    }
});

piece!(suppress_overlaps: [
    #[derive(Clone, Copy, Data)] struct Detection { min: [f32; 2], max: [f32; 2], score: f32 }
] {
    impl Detection {
        fn area(&self) -> f32 { (self.max[0] - self.min[0]) * (self.max[1] - self.min[1]) }
        fn overlap(&self, other: &Self) -> f32 {
            let shared: f32 = (0..2).map(|k| (self.max[k].min(other.max[k]) - self.min[k].max(other.min[k])).max(0.0)).product();
            shared / (self.area() + other.area() - shared)
        }
    }
    pub fn f(x: f32, n: u32) -> (u32, f32) {
        let mut found = [0_u32, 1, 2, 3, 4].map(|i| {
            let left = i as f32 * x * 0.2;
            Detection { min: [left, 0.0], max: [left + 4.0, 3.0 + i as f32], score: ((n + i * 37) % 101) as f32 / 100.0 }
        });
        found.sort_unstable_by(|a, b| b.score.total_cmp(&a.score));
        let mut keep = [false; 5];
        for (i, candidate) in found.iter().enumerate() {
            keep[i] = !found[..i].iter().zip(keep).any(|(better, kept)| kept && better.overlap(candidate) > 0.4);
        }
        (keep.iter().filter(|&&k| k).count() as u32, found[0].score)
    }
});

piece!(nearest_hit: [
    #[derive(Clone, Copy, Data)] struct Vec3(f32, f32, f32);
    #[derive(Clone, Copy, Data)] enum Shape { Sphere { centre: Vec3, radius: f32 }, Plane { normal: Vec3, offset: f32 } }
    const SCENE: [Shape; 3] = [
        Shape::Sphere { centre: Vec3(0.0, 0.0, 5.0), radius: 1.5 },
        Shape::Sphere { centre: Vec3(3.0, 1.0, 7.0), radius: 2.0 },
        Shape::Plane { normal: Vec3(0.0, 1.0, 0.0), offset: -1.0 },
    ];
] {
    impl Vec3 { fn dot(self, o: Self) -> f32 { self.0 * o.0 + self.1 * o.1 + self.2 * o.2 } }
    impl Shape {
        fn hit(&self, ray: Vec3) -> Option<f32> {
            match self {
                Self::Sphere { centre, radius } => {
                    let (a, b) = (ray.dot(ray), ray.dot(*centre));
                    let disc = b * b - a * (centre.dot(*centre) - radius * radius);
                    (disc >= 0.0).then(|| (b - disc.sqrt()) / a)
                }
                Self::Plane { normal, offset } => Some(normal.dot(ray)).filter(|d| d.abs() > 1e-6).map(|d| offset / d),
            }
            .filter(|&t| t > 1e-3)
        }
    }
    pub fn f(x: f32, n: u32) -> (f32, u32) {
        let ray = Vec3(x / 15.0, n as f32 / 1000.0 - 0.5, 1.0);
        let hits = SCENE.iter().zip(1..).filter_map(|(shape, id)| Some((shape.hit(ray)?, id)));
        hits.min_by(|a, b| a.0.partial_cmp(&b.0).unwrap()).unwrap_or_default()
    }
});

piece!(triangle_coverage: [
    #[derive(Clone, Copy, Data)] struct Point<T> { x: T, y: T }
] {
    fn edge(a: Point<i32>, b: Point<i32>, p: Point<i32>) -> i32 {
        (b.x - a.x) * (p.y - a.y) - (b.y - a.y) * (p.x - a.x)
    }
    impl<T> Point<T> {
        fn map<U>(self, g: impl Fn(T) -> U) -> Point<U> { Point { x: g(self.x), y: g(self.y) } }
    }
    pub fn f(x: f32, n: u32) -> (u64, u32) {
        let corners = [Point { x: 0.3 * x, y: 0.5 }, Point { x: 7.5, y: n as f32 / 200.0 }, Point { x: 2.0, y: 7.8 }];
        let [a, b, c] = corners.map(|p| p.map(|v| (v * 16.0).round_ties_even() as i32));
        let mask = (0..8)
            .flat_map(|y| (0..8).map(move |x| Point { x, y }))
            .filter(|pixel| {
                let p = pixel.map(|v| v * 16 + 8);
                [(a, b), (b, c), (c, a)].into_iter().all(|(from, to)| edge(from, to, p) >= 0)
            })
            .fold(0_u64, |mask, p| mask | 1 << (p.y * 8 + p.x));
        (mask, mask.count_ones())
    }
});

piece!(tone_map_and_pack: [
    #[derive(Clone, Copy, Default, Data)] struct Rgb { r: f32, g: f32, b: f32 }
] {
    impl core::iter::Sum for Rgb {
        fn sum<I: Iterator<Item = Self>>(lights: I) -> Self {
            lights.fold(Self::default(), |a, l| Self { r: a.r + l.r, g: a.g + l.g, b: a.b + l.b })
        }
    }
    impl From<Rgb> for u32 {
        fn from(Rgb { r, g, b }: Rgb) -> u32 {
            let [r, g, b] = [r, g, b].map(|c| {
                let filmic = c * (2.51 * c + 0.03) / (c * (2.43 * c + 0.59) + 0.14);
                (filmic.clamp(0.0, 1.0).sqrt() * 255.0 + 0.5) as u8
            });
            u32::from_le_bytes([r, g, b, u8::MAX])
        }
    }
    pub fn f(x: f32, n: u32) -> u32 {
        let lamps = [(-4.0, Rgb { r: 3.0, g: 1.0, b: 0.2 }), (2.0, Rgb { r: 0.1, g: 0.8, b: 2.5 }), (9.0, Rgb { r: 1.0, g: 1.0, b: 1.0 })];
        let lit = lamps.into_iter().map(|(at, Rgb { r, g, b })| {
            let k = (0.2 + n as f32 / 500.0) / (1.0 + (x - at).powi(2));
            Rgb { r: r * k, g: g * k, b: b * k }
        });
        lit.sum::<Rgb>().into()
    }
});

piece!(voxel_centroid: [
    const CLOUD: [f32; 18] = [0.1, 0.2, 0.3, 0.9, 0.4, 0.1, -1.2, 0.5, 0.7, 2.4, 1.1, 0.2, 0.5, 0.6, 0.8, -0.3, 0.1, 0.4];
] {
    fn voxel(point: &[f32; 3], size: f32) -> [i32; 3] {
        point.map(|c| (c / size).floor() as i32)
    }
    pub fn f(x: f32, n: u32) -> ([f32; 3], u32) {
        let size = 0.5 + n as f32 / 400.0;
        let target = voxel(&[x * 0.2, 0.3, 0.3], size);
        let (points, _) = CLOUD.as_chunks::<3>();
        let (mut total, mut count) = ([0.0; 3], 0_u32);
        for point in points.iter().filter(|p| voxel(p, size) == target) {
            total.iter_mut().zip(point).for_each(|(t, c)| *t += c);
            count += 1;
        }
        (total.map(|t| t / count.max(1) as f32), count)
    }
});

piece!(ct_ray_march: [
    #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Data)] enum Tissue { Air, Lung, Fat, Soft, Bone }
    const SCAN: [i16; 12] = [-1000, -980, -90, 45, 60, 700, 350, -650, -720, 30, -100, -1000];
] {
    impl Tissue {
        const OPACITY: [f32; 5] = [0.0, 0.05, 0.1, 0.25, 0.85];
        fn classify(hounsfield: i16) -> Self {
            match hounsfield {
                i16::MIN..=-901 => Self::Air,
                -900..=-201 => Self::Lung,
                -200..=-31 => Self::Fat,
                -30..=299 => Self::Soft,
                300.. => Self::Bone,
            }
        }
    }
    pub fn f(x: f32, n: u32) -> (f32, u8) {
        let (mut shade, mut clear, mut densest) = (0.0, 1.0, Tissue::Air);
        for raw in SCAN.iter().cycle().skip(n as usize % 12).take(7) {
            let value = raw.saturating_add((x * 20.0) as i16);
            let tissue = Tissue::classify(value);
            let alpha = Tissue::OPACITY[tissue as usize];
            shade += clear * alpha * (f32::from(value.clamp(-160, 240)) + 160.0) / 400.0;
            clear *= 1.0 - alpha;
            densest = densest.max(tissue);
            if clear < 0.1 { break; }
        }
        (shade, densest as u8)
    }
});

piece!(otsu_threshold: {
    fn otsu(histogram: &[u32]) -> Option<usize> {
        let moments = |bins: &[u32], first: u32| bins.iter().zip(first..).fold((0, 0), |(w, m), (&c, level)| (w + c, m + c * level));
        let mut best: Option<(usize, f32)> = None;
        for cut in 1..histogram.len() {
            let (dark, light) = histogram.split_at(cut);
            let ((w0 @ 1.., m0), (w1 @ 1.., m1)) = (moments(dark, 0), moments(light, cut as u32)) else { continue };
            let spread = (w0 * w1) as f32 * (m0 as f32 / w0 as f32 - m1 as f32 / w1 as f32).powi(2);
            if best.is_none_or(|(_, top)| spread > top) {
                best = Some((cut, spread));
            }
        }
        best.map(|(cut, _)| cut)
    }
    pub fn f(x: f32, n: u32) -> u32 {
        let mut histogram = [0; 16];
        for i in 0..40 {
            let pixel = (((i * i + n) % 90) as f32 + x.abs() * (i % 3 * 5) as f32) as u8;
            histogram[usize::from(pixel >> 4)] += 1;
        }
        otsu(&histogram).map_or(0, |cut| cut as u32 * 16)
    }
});
