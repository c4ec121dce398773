//! Astronomy, orbits, geodesy and navigation.

piece!(leapfrog_orbit: [
    use core::ops::{Add, AddAssign, Mul};
    #[derive(Clone, Copy, Data)] struct V2 { x: f32, y: f32 }
] {
    impl Add for V2 {
        type Output = Self;
        fn add(self, o: Self) -> Self { Self { x: self.x + o.x, y: self.y + o.y } }
    }
    impl AddAssign for V2 {
        fn add_assign(&mut self, o: Self) { *self = *self + o; }
    }
    impl Mul<V2> for f32 {
        type Output = V2;
        fn mul(self, v: V2) -> V2 { V2 { x: self * v.x, y: self * v.y } }
    }
    fn gravity(p: V2) -> V2 {
        let r2 = p.x.powi(2) + p.y.powi(2) + 1e-3;
        -(r2 * r2.sqrt()).recip() * p
    }
    pub fn f(x: f32, n: u32) -> (f32, f32) {
        let (mut pos, mut vel) = (V2 { x: 1.0, y: 0.0 }, V2 { x: 0.0, y: 1.0 + 0.03 * x });
        for _ in 0..n % 64 {
            vel += 0.025 * gravity(pos);
            pos += 0.05 * vel;
            vel += 0.025 * gravity(pos);
        }
        (pos.x, pos.y)
    }
});

piece!(julian_day: [
    #[derive(Clone, Copy, Data, PartialEq, Eq, PartialOrd, Ord)] struct Date { year: i32, month: u8, day: u8 }
    const REFORM: Date = Date { year: 1582, month: 10, day: 15 };
] {
    impl Date {
        fn julian_day(self) -> i64 {
            let (y, m) = match self.month {
                m @ (1 | 2) => (self.year - 1, m + 12),
                m => (self.year, m),
            };
            let shift = if self >= REFORM { 2 - y.div_euclid(100) + y.div_euclid(400) } else { 0 };
            let days = (1461 * (y + 4716)).div_euclid(4) + 306 * (i32::from(m) + 1) / 10;
            i64::from(days + i32::from(self.day) + shift - 1524)
        }
    }
    pub fn f(x: f32, n: u32) -> (i64, u8) {
        let date = Date { year: 1582 + (x * 200.0) as i32, month: (n % 12) as u8 + 1, day: (n % 28) as u8 + 1 };
        let jd = date.julian_day();
        (jd, (jd + 1).rem_euclid(7) as u8)
    }
});

piece!(chebyshev_ephemeris: [
    #[derive(Clone, Copy, Data)] struct Segment { start: f64, end: f64, coeffs: [f64; 4] }
    const SEGMENTS: &[Segment] = &[
        Segment { start: 0.0, end: 320.0, coeffs: [1.21, -0.43, 0.071, -0.004] },
        Segment { start: 320.0, end: 640.0, coeffs: [0.62, -0.18, 0.044, 0.009] },
        Segment { start: 640.0, end: 960.0, coeffs: [0.77, 0.31, 0.023, -0.012] },
    ];
] {
    fn clenshaw(coeffs: &[f64], t: f64) -> Option<f64> {
        let (c0, rest) = coeffs.split_first()?;
        let (b1, b2) = rest.iter().rfold((0.0, 0.0), |(b1, b2), c| (c + 2.0 * t * b1 - b2, b1));
        Some(c0 + t * b1 - b2)
    }
    fn position(day: f64) -> Option<f64> {
        let seg = SEGMENTS.iter().find(|s| (s.start..s.end).contains(&day))?;
        clenshaw(&seg.coeffs, 2.0 * (day - seg.start) / (seg.end - seg.start) - 1.0)
    }
    pub fn f(x: f32, n: u32) -> f64 {
        position(f64::from(n) + f64::from(x)).unwrap_or(-1.0)
    }
});

piece!(sigma_clipped_sky: {
    fn mean_and_sigma(values: impl Iterator<Item = f32> + Clone) -> (f32, f32) {
        let count = values.clone().count().max(1) as f32;
        let mean = values.clone().sum::<f32>() / count;
        (mean, (values.map(|v| (v - mean).powi(2)).sum::<f32>() / count).sqrt())
    }
    pub fn f(x: f32, n: u32) -> (f32, f32) {
        let mut pixels: [f32; 16] = core::array::from_fn(|i| 100.0 + ((n as usize + i * i * 7) % 13) as f32);
        pixels[n as usize % 16] += 40.0 * x.abs();
        let (mut mean, mut sigma) = mean_and_sigma(pixels.iter().copied());
        for _ in 0..3 {
            (mean, sigma) = mean_and_sigma(pixels.iter().copied().filter(|p| (p - mean).abs() <= 2.5 * sigma));
        }
        (mean, sigma)
    }
});

piece!(geohash: [
    const BASE32: &[u8; 32] = b"0123456789bcdefghjkmnpqrstuvwxyz";
] {
    fn encode<const LEN: usize>(lat: f64, lon: f64) -> [u8; LEN] {
        let mut axes = [(lon, -180.0, 180.0), (lat, -90.0, 90.0)];
        let mut out = [0; LEN];
        for (i, letter) in out.iter_mut().enumerate() {
            let mut code = 0;
            for bit in 0..5 {
                let (value, lo, hi) = &mut axes[(i * 5 + bit) % 2];
                let mid = f64::midpoint(*lo, *hi);
                let upper = *value >= mid;
                if upper { *lo = mid } else { *hi = mid }
                code = code << 1 | usize::from(upper);
            }
            *letter = BASE32[code];
        }
        out
    }
    pub fn f(x: f32, n: u32) -> [u8; 6] {
        encode(x as f64 * 8.5, n as f64 * 0.36 - 180.0)
    }
});

piece!(gps_ca_code: [
    const TAPS: [(u8, u8); 6] = [(2, 6), (3, 7), (4, 8), (5, 9), (1, 9), (2, 10)];
    #[derive(Clone, Copy, Data)] struct Gold { g1: u16, g2: u16, taps: (u8, u8) }
] {
    impl Gold {
        fn new(prn: usize) -> Self { Self { g1: 0x3ff, g2: 0x3ff, taps: TAPS[prn % TAPS.len()] } }
    }
    impl Iterator for Gold {
        type Item = i8;
        fn next(&mut self) -> Option<i8> {
            let (a, b) = self.taps;
            let chip = (self.g1 >> 9 ^ self.g2 >> (a - 1) ^ self.g2 >> (b - 1)) & 1;
            let shift = |reg: u16, mask: u16| (reg << 1 | ((reg & mask).count_ones() & 1) as u16) & 0x3ff;
            self.g1 = shift(self.g1, 0b10_0000_0100);
            self.g2 = shift(self.g2, 0b11_1010_0110);
            Some(1 - 2 * chip as i8)
        }
    }
    pub fn f(x: f32, n: u32) -> i32 {
        let received = Gold::new(n as usize).skip(x.abs() as usize);
        received.zip(Gold::new(0)).take(96).map(|(a, b)| i32::from(a * b)).sum()
    }
});

piece!(nmea_latitude: [
    #[derive(Clone, Copy, Data)] enum Bad { Missing, Digit(u8), Minutes }
] {
    fn number(digits: &[u8]) -> Result<u32, Bad> {
        digits.iter().try_fold(0, |acc, &b| Ok(acc * 10 + (b as char).to_digit(10).ok_or(Bad::Digit(b))?))
    }
    fn latitude(line: &[u8]) -> Result<f32, Bad> {
        let mut fields = line.split(|&b| b == b',').skip(1);
        let (degrees, minutes) = fields.next().ok_or(Bad::Missing)?.split_at(2);
        let (degrees, minutes) = (number(degrees)?, number(minutes)?);
        if minutes >= 60 { return Err(Bad::Minutes); }
        let angle = degrees as f32 + minutes as f32 / 60.0;
        match fields.next() {
            Some(b"N") => Ok(angle),
            Some(b"S") => Ok(-angle),
            _ => Err(Bad::Missing),
        }
    }
    pub fn f(x: f32, n: u32) -> (f32, u8) {
        let mut line = *b"GPGLL,4807,N";
        line[8] = b'0' + (n % 12) as u8;
        if x < 0.0 { line[11] = b'S'; }
        match latitude(&line) {
            Ok(lat) => (lat, line.iter().fold(0, |sum, b| sum ^ b)),
            Err(Bad::Digit(b)) => (0.0, b),
            Err(_) => (0.0, 0),
        }
    }
});

piece!(ellipsoid_radii: [
    #[derive(Clone, Copy, Data)] struct Wgs84;
    #[derive(Clone, Copy, Data)] struct Mars;
] {
    trait Ellipsoid {
        const A: f64;
        const FLATTENING: f64;
        const E2: f64 = Self::FLATTENING * (2.0 - Self::FLATTENING);
    }
    impl Ellipsoid for Wgs84 { const A: f64 = 6_378_137.0; const FLATTENING: f64 = 1.0 / 298.257_223_563; }
    impl Ellipsoid for Mars { const A: f64 = 3_396_190.0; const FLATTENING: f64 = 1.0 / 169.894; }
    fn metres_per_degree<E: Ellipsoid>(sin_lat: f64, height: f64) -> [f64; 2] {
        let w2 = 1.0 - E::E2 * sin_lat.powi(2);
        let normal = E::A / w2.sqrt();
        let meridian = normal * (1.0 - E::E2) / w2;
        let cos_lat = (1.0 - sin_lat.powi(2)).sqrt();
        [meridian + height, (normal + height) * cos_lat].map(|r| r * 1f64.to_radians())
    }
    pub fn f(x: f32, n: u32) -> [f64; 2] {
        let sin_lat = f64::from(x / 10.0).clamp(-1.0, 1.0);
        if n.is_multiple_of(3) { metres_per_degree::<Mars>(sin_lat, n.into()) } else { metres_per_degree::<Wgs84>(sin_lat, n.into()) }
    }
});

piece!(closest_approach: [
    #[derive(Clone, Copy, Data)] struct Ship { pos: [f32; 2], vel: [f32; 2] }
    const TRAFFIC: [Ship; 4] = [
        Ship { pos: [6.0, 4.0], vel: [-9.0, 1.0] },
        Ship { pos: [-3.0, 8.0], vel: [4.0, -6.0] },
        Ship { pos: [1.0, -5.0], vel: [0.0, 10.0] },
        Ship { pos: [-7.0, -2.0], vel: [-3.0, 3.0] },
    ];
] {
    fn approach(own: &Ship, other: &Ship) -> Option<(f32, f32)> {
        let sub = |[a, b]: [f32; 2], [c, d]: [f32; 2]| (a - c, b - d);
        let ((px, py), (vx, vy)) = (sub(other.pos, own.pos), sub(other.vel, own.vel));
        let closing = -(px * vx + py * vy);
        (closing > 1e-3).then(|| {
            let t = closing / (vx * vx + vy * vy);
            (t, (vx.mul_add(t, px).powi(2) + vy.mul_add(t, py).powi(2)).sqrt())
        })
    }
    pub fn f(x: f32, n: u32) -> (i32, f32, f32) {
        let own = Ship { pos: [0.0; 2], vel: [x, n as f32 * 0.02] };
        TRAFFIC.iter().enumerate()
            .filter_map(|(i, ship)| approach(&own, ship).map(|(t, miss)| (i as i32, t, miss)))
            .min_by(|a, b| a.2.total_cmp(&b.2))
            .unwrap_or((-1, 0.0, f32::INFINITY))
    }
});

piece!(transit_search: {
    fn depth<const BINS: usize>(flux: &[f32], period: usize) -> f32 {
        let mut bins = [(0.0f32, 0u32); BINS];
        for (t, value) in flux.iter().enumerate() {
            let (sum, count) = &mut bins[t % period * BINS / period];
            *sum += value;
            *count += 1;
        }
        let faintest = bins.into_iter().filter(|&(_, c)| c > 0).map(|(s, c)| s / c as f32).reduce(f32::min);
        faintest.map_or(0.0, |level| 1.0 - level)
    }
    pub fn f(x: f32, n: u32) -> (u32, f32) {
        let mut flux = [1.0f32; 40];
        flux.iter_mut().skip(n as usize % 4).step_by(5 + n as usize % 6).for_each(|v| *v -= 0.01 + 0.002 * x.abs());
        let (period, best) = (4..=11)
            .map(|p| (p, depth::<8>(&flux, p)))
            .max_by(|(_, a), (_, b)| a.partial_cmp(b).unwrap())
            .expect("at least one trial period");
        (period as u32, best)
    }
});
