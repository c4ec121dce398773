//! Particle physics, optics, plasmas and quantum states.

piece!(invariant_mass: [
    use core::iter::Sum;
    use core::ops::Add;
    #[derive(Clone, Copy, Data, Default)] struct FourMomentum { e: f32, p: [f32; 3] }
] {
    impl FourMomentum {
        fn on_shell(mass: f32, p: [f32; 3]) -> Self {
            Self { e: p.iter().fold(mass * mass, |acc, &c| c.mul_add(c, acc)).sqrt(), p }
        }
        fn mass(&self) -> f32 {
            (self.e.powi(2) - self.p.iter().map(|c| c * c).sum::<f32>()).max(0.0).sqrt()
        }
    }
    impl Add for FourMomentum {
        type Output = Self;
        fn add(self, rhs: Self) -> Self {
            Self { e: self.e + rhs.e, p: core::array::from_fn(|i| self.p[i] + rhs.p[i]) }
        }
    }
    impl Sum for FourMomentum {
        fn sum<I: Iterator<Item = Self>>(iter: I) -> Self { iter.fold(Self::default(), Add::add) }
    }
    pub fn f(x: f32, n: u32) -> f32 {
        let tracks = [[x, 1.0, 0.5], [-2.0, n as f32 * 0.01, x], [0.1, -x, 3.0]];
        tracks.into_iter().map(|p| FourMomentum::on_shell(0.1396, p)).sum::<FourMomentum>().mass()
    }
});

piece!(calorimeter_clusters: [
    const NOISE: f32 = 1.5;
    #[derive(Clone, Copy, Data, Default)] struct Cluster { energy: f32, centre: f32 }
] {
    fn clusters(cells: &[f32]) -> impl Iterator<Item = Cluster> {
        cells.windows(3).enumerate().filter_map(|(i, w)| match *w {
            [left, seed, right] if seed > NOISE && seed > left && seed >= right => {
                let energy = left + seed + right;
                Some(Cluster { energy, centre: (i + 1) as f32 + (right - left) / energy })
            }
            _ => None,
        })
    }
    pub fn f(x: f32, n: u32) -> (f32, f32, usize) {
        let cells: [f32; 16] = core::array::from_fn(|i| ((n as usize + 3) * (i * i + 1) % 11) as f32 * x.abs() * 0.2);
        let leading = clusters(&cells).max_by(|a, b| a.energy.total_cmp(&b.energy)).unwrap_or_default();
        (leading.energy, leading.centre, clusters(&cells).count())
    }
});

piece!(muon_trigger: [
    #[derive(Clone, Copy, Data)] enum Candidate { Muon { pt: f32, charge: i8 }, Jet(f32), Noise }
] {
    impl Candidate {
        fn decode(word: u32, scale: f32) -> Self {
            let pt = (word >> 3 & 0x1f) as f32 * scale;
            match word & 0b111 {
                kind @ 0..=3 => Self::Muon { pt, charge: if kind % 2 == 0 { 1 } else { -1 } },
                4 | 5 => Self::Jet(2.0 * pt),
                _ => Self::Noise,
            }
        }
    }
    pub fn f(x: f32, n: u32) -> (bool, f32) {
        use Candidate::*;
        let event = n.wrapping_mul(0x9e37_79b9).to_le_bytes().map(|b| Candidate::decode(b.into(), x.abs()));
        let dimuon = event.iter().enumerate().any(|(i, a)| {
            event[i + 1..].iter().any(|b| {
                matches!((a, b), (Muon { pt: p, charge: q }, Muon { pt: r, charge: s }) if q != s && p.min(*r) > 20.0)
            })
        });
        let ht = event.iter().map(|c| if let Jet(pt) = c { *pt } else { 0.0 }).fold(0.0, |a, b| a + b);
        (dimuon, ht)
    }
});

piece!(lens_train: [
    use core::ops::Mul;
    #[derive(Clone, Copy, Data)] struct Abcd([[f64; 2]; 2]);
    #[derive(Clone, Copy, Data)] enum Optic { Gap(f64), Lens { focal: f64 }, Surface { n1: f64, n2: f64 } }
] {
    impl From<Optic> for Abcd {
        fn from(element: Optic) -> Self {
            Self(match element {
                Optic::Gap(d) => [[1.0, d], [0.0, 1.0]],
                Optic::Lens { focal } => [[1.0, 0.0], [-focal.recip(), 1.0]],
                Optic::Surface { n1, n2 } => [[1.0, 0.0], [0.0, n1 / n2]],
            })
        }
    }
    impl Mul for Abcd {
        type Output = Self;
        fn mul(self, Abcd([top, bottom]): Self) -> Self {
            Self(self.0.map(|[a, b]| [a * top[0] + b * bottom[0], a * top[1] + b * bottom[1]]))
        }
    }
    pub fn f(x: f32, n: u32) -> [f64; 2] {
        let bench = [
            Optic::Gap(f64::from(n) * 0.1),
            Optic::Lens { focal: 50.0 },
            Optic::Surface { n1: 1.0, n2: 1.52 },
            Optic::Gap(30.0),
        ];
        let Abcd(m) = bench.iter().copied().map(Abcd::from).rev().reduce(Mul::mul).unwrap();
        m.map(|[height, angle]| height * x as f64 + angle * 0.01)
    }
});

piece!(coating_transmission: [
    const INDICES: &[f32] = &[1.52, 1.38, 2.1, 1.46, 1.0];
] {
    fn refract(cos_in: f32, n1: f32, n2: f32) -> Option<f32> {
        let sin2 = (n1 / n2).powi(2) * (1.0 - cos_in * cos_in);
        (sin2 < 1.0).then(|| (1.0 - sin2).sqrt())
    }
    fn transmit(cos: f32, stack: &[f32]) -> Option<f32> {
        let (_, power) = stack.iter().zip(&stack[1..]).try_fold((cos, 1.0), |(ci, power), (&n1, &n2)| {
            let ct = refract(ci, n1, n2)?;
            let rs = (n1 * ci - n2 * ct) / (n1 * ci + n2 * ct);
            let rp = (n2 * ci - n1 * ct) / (n2 * ci + n1 * ct);
            Some((ct, power * (1.0 - 0.5 * (rs * rs + rp * rp))))
        })?;
        Some(power)
    }
    pub fn f(x: f32, n: u32) -> f32 {
        let cos = (x.abs() / 12.0).clamp(0.05, 1.0);
        transmit(cos, &INDICES[n as usize % 4..]).unwrap_or(0.0)
    }
});

piece!(boris_push: [
    use core::ops::{Add, AddAssign, Mul};
    #[derive(Clone, Copy, Data)] struct V3 { x: f32, y: f32, z: f32 }
] {
    impl V3 {
        const ZERO: Self = Self::new(0.0, 0.0, 0.0);
        const fn new(x: f32, y: f32, z: f32) -> Self { Self { x, y, z } }
        fn dot(self, o: Self) -> f32 { self.x * o.x + self.y * o.y + self.z * o.z }
        fn cross(self, o: Self) -> Self {
            Self::new(self.y * o.z - self.z * o.y, self.z * o.x - self.x * o.z, self.x * o.y - self.y * o.x)
        }
    }
    impl Add for V3 { type Output = V3; fn add(self, o: V3) -> V3 { V3::new(self.x + o.x, self.y + o.y, self.z + o.z) } }
    impl AddAssign for V3 { fn add_assign(&mut self, o: V3) { *self = *self + o; } }
    impl Mul<V3> for f32 { type Output = V3; fn mul(self, v: V3) -> V3 { V3::new(self * v.x, self * v.y, self * v.z) } }
    pub fn f(x: f32, n: u32) -> (f32, f32, f32) {
        let dt = 0.05_f32;
        let kick = 0.5 * dt * V3 { y: 0.3, ..V3::ZERO };
        let (mut pos, mut vel) = (V3::ZERO, V3::new(1.0, 0.0, 0.2));
        for _ in 0..=n % 24 {
            let t = 0.5 * dt * V3 { z: x * (1.0 + pos.z.powi(2)), ..V3::ZERO };
            vel += kick;
            vel += (vel + vel.cross(t)).cross(2.0 / (1.0 + t.dot(t)) * t) + kick;
            pos += dt * vel;
        }
        (pos.x, pos.y, vel.dot(vel))
    }
});

piece!(charge_deposit: [
    #[derive(Clone, Copy, Data)] struct Mesh<const N: usize> { rho: [f32; N] }
] {
    impl<const N: usize> Mesh<N> {
        fn deposit(&mut self, pos: f32, charge: f32) {
            let cell = (pos.floor() as i32).rem_euclid(N as i32) as usize;
            let weight = pos - pos.floor();
            self.rho[cell] += charge * (1.0 - weight);
            self.rho[(cell + 1) % N] += charge * weight;
        }
        fn field(&self) -> impl Iterator<Item = f32> + '_ {
            let background = self.rho.iter().sum::<f32>() / N as f32;
            self.rho.iter().scan(0.0, move |e, rho| {
                *e += rho - background;
                Some(*e)
            })
        }
    }
    pub fn f(x: f32, n: u32) -> (f32, f32) {
        let mut mesh = Mesh { rho: [0.0; 8] };
        for k in 0..12u8 {
            mesh.deposit(x + f32::from(k) * n as f32 / 97.0, -1.0);
        }
        (mesh.field().map(|e| 0.5 * e * e).sum(), mesh.field().map(f32::abs).fold(0.0, f32::max))
    }
});

piece!(tokamak_limits: [
    use core::f32::consts::PI;
    #[derive(Clone, Copy, Data)] struct Shot { current: f32, field: f32, density: f32, minor: f32, major: f32 }
    #[derive(Clone, Copy, Data)] enum Disruption { NoPlasma, Kink { q: f32 }, Density(f32) }
] {
    impl Shot {
        fn safety_factor(&self) -> Result<f32, Disruption> {
            if self.current < 0.1 {
                return Err(Disruption::NoPlasma);
            }
            let q = 5.0 * self.minor.powi(2) * self.field / (self.major * self.current);
            if q > 2.0 { Ok(q) } else { Err(Disruption::Kink { q }) }
        }
        fn margin(&self) -> Result<f32, Disruption> {
            let q = self.safety_factor()?;
            match self.density * PI * self.minor.powi(2) / self.current {
                greenwald @ 1.0.. => Err(Disruption::Density(greenwald)),
                greenwald => Ok((q - 2.0).min(1.0 - greenwald)),
            }
        }
    }
    pub fn f(x: f32, n: u32) -> (u8, f32) {
        let shot = Shot { current: x, field: 5.3, density: n as f32 / 900.0, minor: 2.0, major: 6.2 };
        match shot.margin() {
            Ok(margin) => (0, margin),
            Err(Disruption::NoPlasma) => (1, 0.0),
            Err(Disruption::Kink { q: value } | Disruption::Density(value)) => (2, value),
        }
    }
});

piece!(qubit_circuit: [
    use core::f32::consts::FRAC_1_SQRT_2;
    #[derive(Clone, Copy, Data, Default)] struct Amp { re: f32, im: f32 }
    #[derive(Clone, Copy, Data)] enum Gate { H(usize), S(usize), Cnot { control: usize, target: usize } }
] {
    fn apply(state: &mut [Amp], gate: Gate) {
        match gate {
            Gate::H(q) => for block in state.chunks_exact_mut(2 << q) {
                let (low, high) = block.split_at_mut(1 << q);
                for (a, b) in low.iter_mut().zip(high) {
                    let mix = |s: f32| Amp { re: (a.re + s * b.re) * FRAC_1_SQRT_2, im: (a.im + s * b.im) * FRAC_1_SQRT_2 };
                    (*a, *b) = (mix(1.0), mix(-1.0));
                }
            },
            Gate::S(q) => state.iter_mut().enumerate()
                .filter(|(i, _)| i >> q & 1 == 1)
                .for_each(|(_, a)| *a = Amp { re: -a.im, im: a.re }),
            Gate::Cnot { control, target } => for i in 0..state.len() {
                if i >> control & 1 == 1 && i >> target & 1 == 0 { state.swap(i, i | 1 << target); }
            },
        }
    }
    pub fn f(x: f32, n: u32) -> [f32; 8] {
        let (mut state, q, norm) = ([Amp::default(); 8], n as usize % 3, x.mul_add(x, 1.0).sqrt());
        state[0].re = 1.0 / norm;
        state[n as usize % 7 + 1].im = x / norm;
        for gate in [Gate::H(q), Gate::S(1), Gate::Cnot { control: q, target: (q + 1) % 3 }, Gate::H(2)] {
            apply(&mut state, gate);
        }
        state.map(|Amp { re, im }| re * re + im * im)
    }
});

piece!(fermion_hopping: [
    #[derive(Clone, Copy, Data, PartialEq, Eq)] struct Fock(u16);
] {
    impl Fock {
        const SITES: u32 = 10;
        fn occupied(self, site: u32) -> bool { self.0 & (1 << site) != 0 }
        fn toggle(self, site: u32) -> (Self, i32) {
            let below = (self.0 & ((1 << site) - 1)).count_ones();
            (Fock(self.0 ^ (1 << site)), (-1_i32).pow(below))
        }
        fn hop(self, from: u32, to: u32) -> Option<(Self, i32)> {
            let (emptied, s1) = self.occupied(from).then_some(self)?.toggle(from);
            let (filled, s2) = Some(emptied).filter(|s| !s.occupied(to))?.toggle(to);
            Some((filled, s1 * s2))
        }
    }
    pub fn f(x: f32, n: u32) -> f32 {
        let state = Fock(n as u16);
        let trial = |s: Fock| 1.0 / (1.0 + x.abs() * (s.0 & s.0 >> 1).count_ones() as f32);
        (0..Fock::SITES)
            .flat_map(|i| [(i, (i + 1) % Fock::SITES), ((i + 1) % Fock::SITES, i)])
            .filter_map(|(from, to)| state.hop(from, to))
            .map(|(next, sign)| -sign as f32 * trial(next) / trial(state))
            .sum()
    }
});
