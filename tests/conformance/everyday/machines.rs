//! Robotics, CAD and meshes, structural mechanics and circuits.

piece!(planar_arm: [
    use core::ops::Mul;
    #[derive(Clone, Copy, Data)] struct Pose { cos: f32, sin: f32, at: (f32, f32) }
] {
    impl Pose {
        const IDENTITY: Self = Self { cos: 1.0, sin: 0.0, at: (0.0, 0.0) };
        fn joint(half_tan: f32) -> Self {
            let scale = (1.0 + half_tan * half_tan).recip();
            Self { cos: 2.0 * scale - 1.0, sin: 2.0 * half_tan * scale, ..Self::IDENTITY }
        }
        fn link(length: f32) -> Self { Self { at: (length, 0.0), ..Self::IDENTITY } }
    }
    impl Mul for Pose {
        type Output = Pose;
        fn mul(self, rhs: Pose) -> Pose {
            let turn = |(x, y): (f32, f32)| (self.cos * x - self.sin * y, self.sin * x + self.cos * y);
            let ((cos, sin), (dx, dy)) = (turn((rhs.cos, rhs.sin)), turn(rhs.at));
            Pose { cos, sin, at: (self.at.0 + dx, self.at.1 + dy) }
        }
    }
    pub fn f(x: f32, n: u32) -> (f32, f32) {
        let joints = [0.1 * x, n as f32 / 500.0 - 1.0, -0.3];
        joints.into_iter().zip([0.5, 0.35, 0.12])
            .flat_map(|(q, length)| [Pose::joint(q), Pose::link(length)])
            .fold(Pose::IDENTITY, Mul::mul)
            .at
    }
});

piece!(servo_loop: [
    #[derive(Clone, Copy, Data, Default)] struct Pid { kp: f32, ki: f32, kd: f32, integral: f32, last: Option<f32> }
] {
    impl Pid {
        fn new(kp: f32) -> Self { Self { kp, ..Self::default() } }
        fn with_integral(mut self, ki: f32) -> Self { self.ki = ki; self }
        fn with_damping(self, kd: f32) -> Self { Self { kd, ..self } }
        fn update(&mut self, error: f32, dt: f32) -> f32 {
            let slope = self.last.replace(error).map_or(0.0, |last| (error - last) / dt);
            let raw = self.kp * error + self.ki * self.integral + self.kd * slope;
            if raw.abs() < 24.0 || raw.signum() != error.signum() { self.integral += error * dt; }
            raw.clamp(-24.0, 24.0)
        }
    }
    pub fn f(x: f32, n: u32) -> (f32, i32) {
        let mut pid = Pid::new(8.0 + n as f32 * 0.02).with_integral(1.5).with_damping(4.0);
        let (mut angle, mut speed) = (0.0f32, 0.0f32);
        let settled = (0..80).find(|_| {
            speed += 0.05 * (pid.update(x - angle, 0.05) - 0.2f32.copysign(speed));
            angle += 0.05 * speed;
            (x - angle).abs() < 0.05 && speed.abs() < 0.2
        });
        (angle, settled.unwrap_or(-1))
    }
});

piece!(lidar_ray: [
    const MAP: [&[u8; 8]; 6] = [b"########", b"#....#.#", b"#......#", b"#.#....#", b"#....#..", b"####.###"];
] {
    fn line((mut x, mut y): (i32, i32), (x1, y1): (i32, i32)) -> impl Iterator<Item = (i32, i32)> {
        let (dx, dy, sx, sy) = ((x1 - x).abs(), -(y1 - y).abs(), (x1 - x).signum(), (y1 - y).signum());
        let mut error = dx + dy;
        core::iter::from_fn(move || {
            if (x, y) == (x1, y1) { return None; }
            let twice = 2 * error;
            if twice >= dy { error += dy; x += sx; }
            if twice <= dx { error += dx; y += sy; }
            Some((x, y))
        })
    }
    fn cell(x: i32, y: i32) -> Option<u8> {
        MAP.get(usize::try_from(y).ok()?)?.get(usize::try_from(x).ok()?).copied()
    }
    pub fn f(x: f32, n: u32) -> (i32, i32) {
        line((3, 2), (3 + x.round() as i32, (n % 17) as i32 - 6))
            .map_while(|(x, y)| cell(x, y).map(|c| (c, (x, y))))
            .find(|&(c, _)| c == b'#')
            .map_or((-1, -1), |(_, at)| at)
    }
});

piece!(mesh_volume_and_area: [
    use core::ops::Sub;
    #[derive(Clone, Copy, Data)] struct Vec3(f32, f32, f32);
    static FACES: [[u16; 3]; 6] = [[0, 2, 1], [0, 3, 2], [0, 1, 4], [1, 2, 4], [2, 3, 4], [3, 0, 4]];
] {
    impl Sub for &Vec3 {
        type Output = Vec3;
        fn sub(self, o: Self) -> Vec3 { Vec3(self.0 - o.0, self.1 - o.1, self.2 - o.2) }
    }
    impl Vec3 {
        fn dot(&self, o: &Self) -> f32 { self.0 * o.0 + self.1 * o.1 + self.2 * o.2 }
        fn cross(&self, o: &Self) -> Self {
            Self(self.1 * o.2 - self.2 * o.1, self.2 * o.0 - self.0 * o.2, self.0 * o.1 - self.1 * o.0)
        }
    }
    pub fn f(x: f32, n: u32) -> (f32, f32) {
        let points = [Vec3(0.0, 0.0, 0.0), Vec3(2.0, 0.0, 0.0), Vec3(2.0, 3.0, 0.0), Vec3(0.0, 3.0, 0.0), Vec3(x, 1.0, 1.0 + n as f32 * 0.01)];
        FACES.iter().fold((0.0, 0.0), |(volume, area), face| {
            let [a, b, c] = face.map(|i| &points[usize::from(i)]);
            let normal = (b - a).cross(&(c - a));
            (volume + a.dot(&normal) / 6.0, area + normal.dot(&normal).sqrt() / 2.0)
        })
    }
});

piece!(bezier_length: [
    #[derive(Clone, Copy, Data)] struct Point<T> { x: T, y: T }
] {
    trait Lerp: Copy {
        fn lerp_to(self, other: Self, t: f32) -> Self;
    }
    impl Lerp for f32 {
        fn lerp_to(self, other: f32, t: f32) -> f32 { (other - self).mul_add(t, self) }
    }
    impl<T: Lerp> Lerp for Point<T> {
        fn lerp_to(self, other: Self, t: f32) -> Self { Point { x: self.x.lerp_to(other.x, t), y: self.y.lerp_to(other.y, t) } }
    }
    fn casteljau<P: Lerp, const N: usize>(mut control: [P; N], t: f32) -> P {
        const { assert!(N > 0) };
        for level in (1..N).rev() {
            for i in 0..level { control[i] = control[i].lerp_to(control[i + 1], t); }
        }
        control[0]
    }
    pub fn f(x: f32, n: u32) -> f32 {
        let control = [(0.0, 0.0), (1.0, x), (3.0, -2.0), (4.0, 1.0)].map(|(x, y)| Point { x, y });
        let steps = 2 + n % 14;
        let mut previous = control[0];
        (1..=steps).map(|i| casteljau(control, i as f32 / steps as f32)).map(|p| {
            let q = core::mem::replace(&mut previous, p);
            ((p.x - q.x).powi(2) + (p.y - q.y).powi(2)).sqrt()
        }).sum()
    }
});

piece!(beam_moments: [
    const SPAN: f32 = 8.0;
    #[derive(Clone, Copy, Data)] enum Load { Point { at: f32, force: f32 }, Uniform(f32), Couple { at: f32, moment: f32 } }
] {
    impl Load {
        fn moment_at(&self, s: f32) -> f32 {
            match *self {
                Load::Point { at, force } if s <= at => force * s * (SPAN - at) / SPAN,
                Load::Point { at, force } => force * at * (SPAN - s) / SPAN,
                Load::Uniform(w) => w * s * (SPAN - s) / 2.0,
                Load::Couple { at, moment } => moment * (f32::from(s > at) - s / SPAN),
            }
        }
    }
    pub fn f(x: f32, n: u32) -> (f32, f32) {
        let loads = [Load::Uniform(1.5), Load::Point { at: n as f32 * SPAN / 1000.0, force: 12.0 }, Load::Couple { at: 3.0, moment: 5.0 * x }];
        (0..=16u8)
            .map(|i| f32::from(i) * SPAN / 16.0)
            .map(|s| (s, loads.iter().map(|load| load.moment_at(s)).sum::<f32>()))
            .reduce(|best, next| if next.1.abs() > best.1.abs() { next } else { best })
            .unwrap()
    }
});

piece!(spring_stiffness_solve: {
    fn solve<const N: usize>(mut k: [[f64; N]; N], mut rhs: [f64; N]) -> Option<[f64; N]> {
        for col in 0..N {
            let pivot = (col..N).max_by(|&a, &b| k[a][col].abs().total_cmp(&k[b][col].abs()))?;
            if k[pivot][col].abs() < 1e-9 { return None; }
            k.swap(col, pivot);
            rhs.swap(col, pivot);
            let (upper, lower) = k.split_at_mut(col + 1);
            for (row, r) in lower.iter_mut().zip(col + 1..) {
                let factor = row[col] / upper[col][col];
                row.iter_mut().zip(&upper[col]).skip(col).for_each(|(a, b)| *a -= factor * b);
                rhs[r] -= factor * rhs[col];
            }
        }
        for i in (0..N).rev() {
            rhs[i] = (rhs[i] - (i + 1..N).map(|j| k[i][j] * rhs[j]).sum::<f64>()) / k[i][i];
        }
        Some(rhs)
    }
    pub fn f(x: f32, n: u32) -> [f64; 3] {
        let mut k = [[0.0; 3]; 3];
        k[0][0] = f64::from(n);
        for (a, b, stiffness) in [(0, 1, 200.0), (1, 2, 150.0), (0, 2, 40.0)] {
            for (i, j, sign) in [(a, a, 1.0), (b, b, 1.0), (a, b, -1.0), (b, a, -1.0)] { k[i][j] += sign * stiffness; }
        }
        solve(k, [0.0, -3.0, x.into()]).unwrap_or([0.0; 3])
    }
});

piece!(ladder_impedance: [
    #[derive(Clone, Copy, Data)] struct Complex { re: f32, im: f32 }
    #[derive(Clone, Copy, Data)] enum Part { Resistor(f32), Inductor(f32), Capacitor(f32) }
    #[derive(Clone, Copy, Data)] enum Branch { Series(Part), Shunt(Part) }
] {
    impl core::ops::Add for Complex {
        type Output = Self;
        fn add(self, o: Self) -> Self { Self { re: self.re + o.re, im: self.im + o.im } }
    }
    impl Complex {
        fn norm(self) -> f32 { self.re.mul_add(self.re, self.im * self.im) }
        fn inv(self) -> Self { Self { re: self.re / self.norm(), im: -self.im / self.norm() } }
    }
    pub fn f(x: f32, n: u32) -> [f32; 2] {
        use {Branch::*, Part::*, core::f32::consts::TAU};
        let omega = TAU * 20.0 * (n + 1) as f32;
        let z = |part| match part {
            Resistor(re) => Complex { re, im: 0.0 },
            Inductor(l) => Complex { re: 0.0, im: omega * l },
            Capacitor(c) => Complex { re: 0.0, im: -1.0 / (omega * c) },
        };
        let ladder = [Series(Resistor(5.0)), Shunt(Capacitor(1e-6)), Series(Inductor(2e-3)), Shunt(Capacitor(4.7e-7))];
        let input = ladder.iter().rev().fold(z(Resistor(50.0 + 3.0 * x)), |load, branch| match *branch {
            Series(part) => load + z(part),
            Shunt(part) => (load.inv() + z(part).inv()).inv(),
        });
        [input.re, input.im]
    }
});

piece!(logic_netlist: [
    #[derive(Clone, Copy, Data)] enum Gate { And(u8, u8), Or(u8, u8), Xor(u8, u8) }
    const FULL_ADDER: [Gate; 5] = [Gate::Xor(0, 1), Gate::Xor(3, 2), Gate::And(0, 1), Gate::And(3, 2), Gate::Or(5, 6)];
] {
    fn simulate(inputs: [bool; 3], stuck: Option<(usize, bool)>) -> (bool, bool) {
        let mut nets = [false; 3 + FULL_ADDER.len()];
        nets[..3].copy_from_slice(&inputs);
        for (out, gate) in (3..).zip(FULL_ADDER) {
            let net = |i: u8| nets[i as usize];
            nets[out] = match (stuck, gate) {
                (Some((faulty, level)), _) if faulty == out => level,
                (_, Gate::And(a, b)) => net(a) & net(b),
                (_, Gate::Or(a, b)) => net(a) | net(b),
                (_, Gate::Xor(a, b)) => net(a) ^ net(b),
            };
        }
        (nets[4], nets[7])
    }
    pub fn f(x: f32, n: u32) -> (u8, bool) {
        let (a, b) = (n as u8, ((x * 12.0) as i8).cast_unsigned());
        let stuck = (n > 500).then_some((3 + n as usize % 5, x.is_sign_negative()));
        let result = (0..u8::BITS).fold((0u8, false), |(sum, carry), bit| {
            let (s, c) = simulate([a >> bit & 1 == 1, b >> bit & 1 == 1, carry], stuck);
            (sum | u8::from(s) << bit, c)
        });
        (result.0, result == a.overflowing_add(b))
    }
});
