//! Fluid dynamics, combustion, heat and acoustics.

piece!(lattice_boltzmann_collide: [
    const DIRS: [(i8, i8); 9] = [(0, 0), (1, 0), (0, 1), (-1, 0), (0, -1), (1, 1), (-1, 1), (-1, -1), (1, -1)];
    const WEIGHTS: [f32; 3] = [4.0 / 9.0, 1.0 / 9.0, 1.0 / 36.0];
] {
    fn equilibrium(rho: f32, (ux, uy): (f32, f32)) -> [f32; 9] {
        DIRS.map(|(cx, cy)| {
            let cu = f32::from(cx) * ux + f32::from(cy) * uy;
            let w = WEIGHTS[usize::from(cx.unsigned_abs() + cy.unsigned_abs())];
            w * rho * (1.0 + 3.0 * cu + 4.5 * cu * cu - 1.5 * (ux * ux + uy * uy))
        })
    }
    pub fn f(x: f32, n: u32) -> [f32; 9] {
        let mut cell = equilibrium(1.0, (x * 0.01, 0.02));
        cell[n as usize % cell.len()] += 0.05;
        let rho: f32 = cell.iter().sum();
        let (mx, my) = cell.iter().zip(&DIRS).fold((0.0, 0.0), |(mx, my), (p, &(cx, cy))| {
            (mx + p * cx as f32, my + p * cy as f32)
        });
        for (p, eq) in cell.iter_mut().zip(equilibrium(rho, (mx / rho, my / rho))) {
            *p -= 1.6 * (*p - eq);
        }
        cell
    }
});

piece!(shallow_water_flux: [
    use core::ops::{Add, Mul, Sub};
    const G: f32 = 9.81;
    #[derive(Clone, Copy, Data)] struct State { h: f32, hu: f32 }
] {
    impl Add for State { type Output = Self; fn add(self, o: Self) -> Self { Self { h: self.h + o.h, hu: self.hu + o.hu } } }
    impl Sub for State { type Output = Self; fn sub(self, o: Self) -> Self { self + -1.0 * o } }
    impl Mul<State> for f32 { type Output = State; fn mul(self, s: State) -> State { State { h: self * s.h, hu: self * s.hu } } }
    impl State {
        fn flux(&self) -> Self { Self { h: self.hu, hu: self.hu.powi(2) / self.h + 0.5 * G * self.h.powi(2) } }
        fn waves(&self) -> (f32, f32) {
            let (u, c) = (self.hu / self.h, (G * self.h).sqrt());
            (u - c, u + c)
        }
    }
    pub fn f(x: f32, n: u32) -> (f32, f32) {
        let left = State { h: 1.0, hu: x };
        let right = State { h: 0.2 + n as f32 / 500.0, hu: 0.5 * x };
        let ((a, b), (c, d)) = (left.waves(), right.waves());
        let State { h, hu } = match (a.min(c), b.max(d)) {
            (slow, _) if slow >= 0.0 => left.flux(),
            (_, fast) if fast <= 0.0 => right.flux(),
            (slow, fast) => (fast - slow).recip() * (fast * left.flux() - slow * right.flux() + slow * fast * (right - left)),
        };
        (h, hu)
    }
});

piece!(limited_slopes: [
    #[derive(Clone, Copy, Data)] struct Minmod;
    #[derive(Clone, Copy, Data)] struct Sweby(f32);
] {
    trait Limiter {
        fn phi(&self, r: f32) -> f32;
        fn slope(&self, back: f32, ahead: f32) -> f32 {
            if ahead.abs() < f32::EPSILON { 0.0 } else { self.phi(back / ahead) * ahead }
        }
    }
    impl Limiter for Minmod { fn phi(&self, r: f32) -> f32 { r.clamp(0.0, 1.0) } }
    impl Limiter for Sweby {
        fn phi(&self, r: f32) -> f32 { (self.0 * r).min(1.0).max(r.min(self.0)).max(0.0) }
    }
    fn variation(cells: &[f32], limiter: &impl Limiter) -> f32 {
        cells.windows(3).map(|w| limiter.slope(w[1] - w[0], w[2] - w[1]).abs()).sum()
    }
    pub fn f(x: f32, n: u32) -> [f32; 2] {
        let mut cells: [f32; 10] = core::array::from_fn(|i| 0.1 * (i as f32 - x).powi(2));
        cells[n as usize % 10..].fill(1.0);
        [variation(&cells, &Minmod), variation(&cells, &Sweby(1.5))]
    }
});

piece!(rod_with_boundaries: [
    #[derive(Clone, Copy, Data)]
    enum Boundary { Fixed(f32), Insulated, Convective { biot: f32, ambient: f32 } }
] {
    impl Boundary {
        fn ghost(self, inner: f32) -> f32 {
            match self {
                Self::Fixed(t) => 2.0 * t - inner,
                Self::Insulated => inner,
                Self::Convective { biot, ambient } => inner - biot * (inner - ambient),
            }
        }
    }
    pub fn f(x: f32, n: u32) -> (f32, f32) {
        let left = Boundary::Fixed(300.0 + 10.0 * x);
        let right = if n.is_multiple_of(3) { Boundary::Insulated } else { Boundary::Convective { biot: 0.3, ambient: 280.0 } };
        let mut now = [293.0_f32; 10];
        let mut next = now;
        for _ in 0..=n % 24 {
            let [first, inner, .., before, last] = &mut now;
            *first = left.ghost(*inner);
            *last = right.ghost(*before);
            for (out, [a, b, c]) in next[1..].iter_mut().zip(now.array_windows()) {
                *out = b + 0.25 * (a - 2.0 * b + c);
            }
            core::mem::swap(&mut now, &mut next);
        }
        (now[1], now[8])
    }
});

piece!(burn_methane: [
    use core::ops::{Index, IndexMut};
    #[derive(Clone, Copy, Data)] enum Species { Methane, Oxygen, CarbonDioxide, Water, Nitrogen }
    #[derive(Clone, Copy, Default, Data)] struct Mixture([f32; 5]);
    const REACTION: [(Species, f32); 4] =
        [(Species::Methane, -1.0), (Species::Oxygen, -2.0), (Species::CarbonDioxide, 1.0), (Species::Water, 2.0)];
    const HEAT_CAPACITY: [f32; 5] = [35.7, 34.9, 54.3, 41.3, 32.7];
] {
    impl Index<Species> for Mixture {
        type Output = f32;
        fn index(&self, s: Species) -> &f32 { &self.0[s as usize] }
    }
    impl IndexMut<Species> for Mixture {
        fn index_mut(&mut self, s: Species) -> &mut f32 { &mut self.0[s as usize] }
    }
    pub fn f(x: f32, n: u32) -> (f32, [f32; 5]) {
        use Species::*;
        let mut gas = Mixture::default();
        gas[Methane] = 0.1 + x.abs() / 8.0;
        gas[Oxygen] = 1.0 + n as f32 / 400.0;
        gas[Nitrogen] = 3.76 * gas[Oxygen];
        let extent = REACTION.iter().filter(|(_, nu)| *nu < 0.0).map(|&(s, nu)| gas[s] / -nu).fold(f32::INFINITY, f32::min);
        for (species, nu) in REACTION {
            gas[species] += nu * extent;
        }
        let capacity = gas.0.iter().zip(HEAT_CAPACITY).map(|(moles, cp)| moles * cp).sum::<f32>();
        (298.15 + 802e3 * extent / capacity, gas.0)
    }
});

piece!(gas_property_fit: [
    use core::ops::Range;
    const FITS: [(Range<f64>, [f64; 5]); 2] = [
        (200.0..1000.0, [3.298677, 1.4082404e-3, -3.963222e-6, 5.641515e-9, -2.444854e-12]),
        (1000.0..3000.0, [2.92664, 1.4879768e-3, -5.68476e-7, 1.0097038e-10, -6.753351e-15]),
    ];
    const GAS_CONSTANT: f64 = 296.8;
] {
    fn heat_capacity(t: f64) -> Option<f64> {
        let (_, coefficients) = FITS.iter().find(|(range, _)| range.contains(&t))?;
        Some(GAS_CONSTANT * coefficients.iter().rev().fold(0.0_f64, |acc, &c| acc.mul_add(t, c)))
    }
    pub fn f(x: f32, n: u32) -> (f64, bool) {
        let t = 3.0 * f64::from(n) + 20.0 * f64::from(x);
        let Some(cp) = heat_capacity(t) else { return (0.0, false) };
        let gamma = cp / (cp - GAS_CONSTANT);
        ((gamma * GAS_CONSTANT * t).sqrt(), true)
    }
});

piece!(particle_density: [
    use core::f32::consts::FRAC_1_PI;
    #[derive(Clone, Copy, Data)] struct Particle { pos: [f32; 2], mass: f32 }
] {
    fn cubic_spline(q: f32) -> Option<f32> {
        match q {
            ..1.0 => Some(1.0 - 1.5 * q * q + 0.75 * q * q * q),
            1.0..2.0 => Some(0.25 * (2.0 - q).powi(2) * (2.0 - q)),
            _ => None,
        }
    }
    pub fn f(x: f32, n: u32) -> (f32, u32) {
        let h = 0.8 + (n % 16) as f32 * 0.1;
        let particles: [Particle; 12] = core::array::from_fn(|i| Particle { pos: [(i % 4) as f32, (i / 4) as f32], mass: 1.0 + 0.02 * i as f32 });
        let mut neighbours = 0;
        let density: f32 = particles
            .iter()
            .filter_map(|&Particle { pos: [px, py], mass }| {
                let r = ((px - 0.3 * x).powi(2) + (py - 1.0).powi(2)).sqrt();
                cubic_spline(r / h).map(|w| mass * w)
            })
            .inspect(|_| neighbours += 1)
            .sum();
        (density * 10.0 / 7.0 * FRAC_1_PI / (h * h), neighbours)
    }
});

piece!(room_echo: [
    #[derive(Clone, Copy, Data)] struct Delay<const N: usize> { samples: [f32; N], head: usize }
] {
    impl<const N: usize> Delay<N> {
        const fn new() -> Self { Self { samples: [0.0; N], head: 0 } }
        fn comb(&mut self, input: f32, feedback: f32) -> f32 {
            let slot = &mut self.samples[self.head];
            let out = core::mem::replace(slot, input + feedback * *slot);
            self.head = (self.head + 1) % N;
            out
        }
    }
    pub fn f(x: f32, n: u32) -> (f32, f32) {
        let (mut near, mut far) = (Delay::<3>::new(), Delay::<7>::new());
        let feedback = 0.4 + n as f32 / 2500.0;
        let (mut energy, mut peak) = (0.0, 0.0_f32);
        for sample in [x, -0.5 * x, 0.25].into_iter().chain(core::iter::repeat(0.0)).take(32) {
            let wet = near.comb(sample, feedback) + far.comb(sample, -feedback);
            energy += wet * wet;
            peak = peak.max(wet.abs());
        }
        (energy, peak)
    }
});

piece!(layered_wall: [
    #[derive(Clone, Copy, Data)] enum Layer { Solid { thickness: f32, conductivity: f32 }, Film(f32) }
] {
    impl Layer {
        fn resistance(&self) -> f32 {
            match *self {
                Layer::Solid { thickness, conductivity } => thickness / conductivity,
                Layer::Film(h) => h.recip(),
            }
        }
    }
    pub fn f(x: f32, n: u32) -> (f32, i32) {
        let wall = [
            Layer::Film(7.7),
            Layer::Solid { thickness: 0.2, conductivity: 0.8 },
            Layer::Solid { thickness: n as f32 * 2e-4, conductivity: 0.04 },
            Layer::Film(25.0),
        ];
        let flux = (21.0 - x) / wall.iter().map(Layer::resistance).sum::<f32>();
        let first_damp = wall
            .iter()
            .scan(21.0, |t, layer| {
                *t -= flux * layer.resistance();
                Some(*t)
            })
            .position(|t| t < 9.3);
        (flux, first_damp.map_or(-1, |i| i as i32))
    }
});

piece!(eddy_viscosity: [
    type Tensor = [[f32; 3]; 3];
] {
    fn strain_and_spin(grad: &Tensor) -> (Tensor, Tensor) {
        use core::array::from_fn;
        let part = |sign: f32| -> Tensor { from_fn(|i| from_fn(|j| 0.5 * (grad[i][j] + sign * grad[j][i]))) };
        (part(1.0), part(-1.0))
    }
    fn norm_squared(t: &Tensor) -> f32 {
        t.iter().flatten().map(|v| v * v).sum()
    }
    pub fn f(x: f32, n: u32) -> (f32, bool) {
        let shear = n as f32 * 0.01;
        let grad = [[0.2 * x, shear, 0.0], [-x, -0.1 * x, 0.3], [0.5, 0.0, -0.1 * x]];
        let (strain, spin) = strain_and_spin(&grad);
        let viscosity = (0.17_f32 * 0.05).powi(2) * (2.0 * norm_squared(&strain)).sqrt();
        (viscosity, norm_squared(&spin) > norm_squared(&strain))
    }
});
