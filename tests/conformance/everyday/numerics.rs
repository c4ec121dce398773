//! Quadrature, root finding, ODE steps, interpolation and sparse algebra.

piece!(gauss_panels: [
    const RULE: [(f64, f64); 3] = [(-0.774_596_669_241_483_4, 5.0 / 9.0), (0.0, 8.0 / 9.0), (0.774_596_669_241_483_4, 5.0 / 9.0)];
] {
    fn gauss<F>(g: &F, a: f64, b: f64) -> f64
    where
        F: Fn(f64) -> f64,
    {
        let (mid, half) = (a.midpoint(b), 0.5 * (b - a));
        half * RULE.iter().map(|&(node, weight)| weight * g(mid + half * node)).sum::<f64>()
    }
    pub fn f(x: f32, n: u32) -> f64 {
        let slope = x as f64;
        let arc = move |t: f64| (1.0 + (slope * t).powi(2)).sqrt();
        let panels = n % 8 + 1;
        let edge = |i: u32| 2.0 * f64::from(i) / f64::from(panels);
        (0..panels).map(|i| gauss(&arc, edge(i), edge(i + 1))).sum()
    }
});

piece!(romberg_table: {
    fn romberg<const LEVELS: usize>(g: impl Fn(f32) -> f32, a: f32, b: f32) -> f32 {
        let mut table = [[0.0; LEVELS]; LEVELS];
        table[0][0] = 0.5 * (b - a) * (g(a) + g(b));
        for i in 1..LEVELS {
            let pieces = 1_u32 << i;
            let h = (b - a) / pieces as f32;
            let fresh: f32 = (1..pieces).step_by(2).map(|k| g(a + k as f32 * h)).sum();
            let (done, rest) = table.split_at_mut(i);
            let (above, row) = (&done[i - 1], &mut rest[0]);
            row[0] = 0.5 * above[0] + h * fresh;
            for j in 1..=i {
                row[j] = row[j - 1] + (row[j - 1] - above[j - 1]) / (4_u32.pow(j as u32) - 1) as f32;
            }
        }
        table[LEVELS - 1][LEVELS - 1]
    }
    pub fn f(x: f32, n: u32) -> f32 {
        romberg::<5>(|t| 1.0 / (1.0 + t * t), x, x + 0.5 + n as f32 / 200.0)
    }
});

piece!(bracket_and_bisect: [
    #[derive(Clone, Copy, PartialEq, Data)] enum Failure { NoBracket, OutOfSteps { best: f32 } }
] {
    fn bracket(g: impl Fn(f32) -> f32) -> Option<(f32, f32)> {
        (-3..3).map(|i| (i as f32, (i + 1) as f32)).find(|&(a, b)| g(a) * g(b) <= 0.0)
    }
    fn solve(g: impl Fn(f32) -> f32, steps: u32) -> Result<f32, Failure> {
        let (mut lo, mut hi) = bracket(&g).ok_or(Failure::NoBracket)?;
        for _ in 0..steps {
            let mid = 0.5 * (lo + hi);
            if hi - lo < 1e-4 {
                return Ok(mid);
            }
            (lo, hi) = if g(lo) * g(mid) <= 0.0 { (lo, mid) } else { (mid, hi) };
        }
        Err(Failure::OutOfSteps { best: lo })
    }
    pub fn f(x: f32, n: u32) -> (f32, u8) {
        match solve(|t| t * t * t - 2.0 * t - 2.0 * x, n % 30) {
            Ok(root) => (root, 0),
            Err(Failure::OutOfSteps { best }) => (best, 1),
            Err(Failure::NoBracket) => (0.0, 2),
        }
    }
});

piece!(newton_with_duals: [
    use core::ops::{Add, Mul};
    #[derive(Clone, Copy, Default, Data)] struct Dual { value: f32, slope: f32 }
] {
    impl From<f32> for Dual { fn from(value: f32) -> Self { Self { value, ..Default::default() } } }
    impl Add for Dual {
        type Output = Self;
        fn add(self, o: Self) -> Self { Self { value: self.value + o.value, slope: self.slope + o.slope } }
    }
    impl Mul for Dual {
        type Output = Self;
        fn mul(self, o: Self) -> Self { Self { value: self.value * o.value, slope: self.slope * o.value + self.value * o.slope } }
    }
    fn horner<T: Copy + From<f32> + Add<Output = T> + Mul<Output = T>>(coefficients: &[f32], t: T) -> T {
        coefficients.iter().rfold(T::from(0.0), |acc, &c| acc * t + c.into())
    }
    pub fn f(x: f32, n: u32) -> (f32, f32) {
        let cubic = [-x, 1.0 + n as f32 / 100.0, 0.0, 1.0];
        let (mut t, mut steps) = (1.0, 0);
        let root = loop {
            let Dual { value, slope } = horner(&cubic, Dual { value: t, slope: 1.0 });
            if value.abs() < 1e-5 || steps == 20 { break t; }
            t -= value / slope;
            steps += 1;
        };
        (root, horner(&cubic, root))
    }
});

piece!(runge_kutta_lorenz: [
    #[derive(Clone, Copy, Data)] struct Lorenz { sigma: f32, rho: f32, beta: f32 }
] {
    trait System<const N: usize> {
        fn rate(&self, y: [f32; N]) -> [f32; N];
    }
    impl System<3> for Lorenz {
        fn rate(&self, [x, y, z]: [f32; 3]) -> [f32; 3] {
            [self.sigma * (y - x), x * (self.rho - z) - y, x * y - self.beta * z]
        }
    }
    fn rk4<S: System<N>, const N: usize>(system: &S, y: [f32; N], dt: f32) -> [f32; N] {
        let along = |k: &[f32; N], h: f32| core::array::from_fn(|i| k[i].mul_add(h, y[i]));
        let k1 = system.rate(y);
        let k2 = system.rate(along(&k1, dt / 2.0));
        let k3 = system.rate(along(&k2, dt / 2.0));
        let k4 = system.rate(along(&k3, dt));
        along(&core::array::from_fn(|i| k1[i] + 2.0 * (k2[i] + k3[i]) + k4[i]), dt / 6.0)
    }
    pub fn f(x: f32, n: u32) -> [f32; 3] {
        let system = Lorenz { sigma: 10.0, rho: 28.0, beta: 8.0 / 3.0 };
        (0..n % 20 + 1).fold([x, 1.0, 20.0], |y, _| rk4(&system, y, 0.01))
    }
});

piece!(adaptive_heun: [
    #[derive(Clone, Copy, Data)] struct Stepper { t: f32, y: f32, dt: f32, tolerance: f32 }
] {
    impl Iterator for Stepper {
        type Item = (f32, f32);
        fn next(&mut self) -> Option<Self::Item> {
            let rate = |t: f32, y: f32| t - y * y.abs() * 0.2;
            while self.dt > 1e-5 {
                let k1 = rate(self.t, self.y);
                let k2 = rate(self.t + self.dt, self.y + self.dt * k1);
                if (0.5 * self.dt * (k2 - k1)).abs() > self.tolerance {
                    self.dt *= 0.5;
                    continue;
                }
                *self = Self { t: self.t + self.dt, y: self.y + 0.5 * self.dt * (k1 + k2), dt: self.dt * 1.3, ..*self };
                return Some((self.t, self.y));
            }
            None
        }
    }
    pub fn f(x: f32, n: u32) -> (f32, f32, u32) {
        let stepper = Stepper { t: 0.0, y: x, dt: 0.25, tolerance: 1e-3 + n as f32 * 1e-4 };
        stepper.take(60).take_while(|&(t, _)| t <= 2.0).zip(1..).last().map_or((0.0, x, 0), |((t, y), steps)| (t, y, steps))
    }
});

piece!(hermite_lookup: [
    #[derive(Clone, Copy, Data)] struct Knot { at: f32, value: f32, slope: f32 }
    const KNOTS: &[Knot] = &[
        Knot { at: -8.0, value: 0.0, slope: 0.0 },
        Knot { at: -2.0, value: 1.5, slope: 0.6 },
        Knot { at: 1.0, value: 4.0, slope: 0.2 },
        Knot { at: 6.5, value: 3.0, slope: -0.4 },
        Knot { at: 12.0, value: 1.0, slope: 0.0 },
    ];
] {
    fn sample(knots: &[Knot], at: f32) -> f32 {
        let (below, above) = knots.split_at(knots.partition_point(|k| k.at <= at));
        match (below.last(), above.first()) {
            (Some(a), Some(b)) => {
                let h = b.at - a.at;
                let t = (at - a.at) / h;
                let blend = t * t * (3.0 - 2.0 * t);
                a.value + blend * (b.value - a.value) + h * t * (1.0 - t) * ((1.0 - t) * a.slope - t * b.slope)
            }
            (Some(end), None) | (None, Some(end)) => end.value,
            (None, None) => 0.0,
        }
    }
    pub fn f(x: f32, n: u32) -> f32 {
        sample(KNOTS, x) - sample(&KNOTS[1..], n as f32 / 100.0)
    }
});

piece!(lagrange_on_nodes: {
    fn lagrange(points: &[(f32, f32)], t: f32) -> f32 {
        points
            .iter()
            .enumerate()
            .map(|(i, &(xi, yi))| {
                let others = points.iter().enumerate().filter(|&(j, _)| j != i);
                yi * others.map(|(_, &(xj, _))| (t - xj) / (xi - xj)).product::<f32>()
            })
            .sum()
    }
    pub fn f(x: f32, n: u32) -> f32 {
        let points = [0.0, -0.95, 0.95, -0.59, 0.59, 0.31].map(|t: f32| (t, (1.0 + 25.0 * t * t).recip()));
        lagrange(&points[..2 + n as usize % 5], (x / 15.0).clamp(-1.0, 1.0))
    }
});

piece!(sparse_gauss_seidel: [
    const ROW_START: [usize; 6] = [0, 3, 6, 9, 11, 14];
    const COLUMN: [u16; 14] = [0, 1, 4, 0, 1, 2, 1, 2, 4, 3, 4, 0, 2, 4];
    static VALUE: [f32; 14] = [4.0, -1.0, -1.0, -1.0, 5.0, -2.0, -2.0, 6.0, -1.0, 3.0, 0.5, -1.0, -1.0, 4.0];
] {
    fn row(i: usize) -> impl Iterator<Item = (usize, f32)> {
        let span = ROW_START[i]..ROW_START[i + 1];
        COLUMN[span.clone()].iter().map(|&c| c as usize).zip(VALUE[span].iter().copied())
    }
    pub fn f(x: f32, n: u32) -> [f32; 5] {
        let rhs = [x, 1.0, n as f32 * 0.01, -2.0, 0.5 * x];
        let mut u = [0.0_f32; 5];
        for _ in 0..12 {
            let mut change = 0.0_f32;
            for (i, b) in rhs.iter().enumerate() {
                let diagonal = row(i).find_map(|(j, a)| (j == i).then_some(a)).expect("every row has a diagonal");
                let step = (b - row(i).map(|(j, a)| a * u[j]).sum::<f32>()) / diagonal;
                u[i] += step;
                change = change.max(step.abs());
            }
            if change < 1e-3 { break; }
        }
        u
    }
});

piece!(sparse_dot: [
    use core::cmp::Ordering;
    type Entry = (u32, f32);
] {
    fn dot(a: &[Entry], b: &[Entry]) -> f32 {
        let (mut a, mut b) = (a.iter().peekable(), b.iter().peekable());
        let mut total = 0.0;
        while let (Some(&&(i, u)), Some(&&(j, v))) = (a.peek(), b.peek()) {
            match i.cmp(&j) {
                Ordering::Less => { a.next(); }
                Ordering::Greater => { b.next(); }
                Ordering::Equal => {
                    total += u * v;
                    a.next();
                    b.next();
                }
            }
        }
        total
    }
    pub fn f(x: f32, n: u32) -> f32 {
        let a = [(0, 1.5), (3, x), (4, -2.0), (9, x * x), (12, 0.25)];
        let b: [Entry; 6] = core::array::from_fn(|k| (n % 4 + k as u32 * (1 + n % 3), 1.0 + k as f32));
        dot(&a, &b) / dot(&b, &b).sqrt()
    }
});
