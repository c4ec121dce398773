//! Insurance, statistics, optimisation and trading.

piece!(reinsurance_programme: [
    #[derive(Clone, Copy, Data)]
    enum Treaty { QuotaShare(f32), Excess { attachment: f32, limit: Option<f32> } }
] {
    impl Treaty {
        fn cede(&mut self, loss: f32) -> f32 {
            match self {
                Treaty::QuotaShare(share) => loss * *share,
                Treaty::Excess { attachment, limit: None } => (loss - *attachment).max(0.0),
                Treaty::Excess { attachment, limit: Some(left) } => {
                    let paid = (loss - *attachment).clamp(0.0, *left);
                    *left -= paid;
                    paid
                }
            }
        }
    }
    pub fn f(x: f32, n: u32) -> [f32; 4] {
        let mut programme = [
            Treaty::Excess { attachment: 900.0, limit: None },
            Treaty::Excess { attachment: 200.0, limit: Some(500.0) },
            Treaty::QuotaShare(0.3),
        ];
        [x.abs() * 80.0, n as f32, 450.0, x * x + 150.0]
            .map(|gross| programme.iter_mut().fold(gross, |net, treaty| net - treaty.cede(net)))
    }
});

piece!(term_life_premium: [
    const MORTALITY: [f64; 40] = {
        let mut table = [0.0012; 40];
        let mut age = 1;
        while age < table.len() {
            table[age] = table[age - 1] * 1.09;
            age += 1;
        }
        table
    };
] {
    fn premium(age: usize, term: usize, rate: f64) -> Option<f64> {
        let years = MORTALITY.get(age.checked_sub(30)?..)?.get(..term)?;
        let v = 1.0 / (1.0 + rate);
        let discounts = core::iter::successors(Some(1.0), |d| Some(d * v));
        let (mut alive, mut annuity, mut benefit) = (1.0, 0.0, 0.0);
        for (q, discount) in years.iter().zip(discounts) {
            annuity += alive * discount;
            benefit += alive * q * discount * v;
            alive *= 1.0 - q;
        }
        Some(100_000.0 * benefit / annuity)
    }
    pub fn f(x: f32, n: u32) -> f64 {
        premium(25 + n as usize % 42, 10, 0.03 + f64::from(x) / 500.0).unwrap_or(-1.0)
    }
});

piece!(chain_ladder_reserve: {
    fn develop<const N: usize>(triangle: &mut [[Option<f32>; N]; N]) {
        for year in 1..N {
            let (before, after) = triangle
                .iter()
                .filter_map(|row| row[year - 1].zip(row[year]))
                .fold((0.0, 0.0), |sum, (a, b)| (sum.0 + a, sum.1 + b));
            for row in triangle.iter_mut() {
                if row[year].is_none() && let Some(paid) = row[year - 1] {
                    row[year] = Some(paid * after / before);
                }
            }
        }
    }
    pub fn f(x: f32, n: u32) -> f32 {
        let mut triangle = [
            [Some(100.0), Some(160.0 + x), Some(190.0), Some(200.0)],
            [Some(110.0), Some(170.0), Some(210.0 + 2.0 * x), None],
            [Some(120.0), Some(195.0), None, None],
            [Some(50.0 + n as f32), None, None, None],
        ];
        let latest = |rows: &[[Option<f32>; 4]]| rows.iter().filter_map(|row| row.iter().flatten().next_back()).sum::<f32>();
        let paid = latest(&triangle);
        develop(&mut triangle);
        latest(&triangle) - paid
    }
});

piece!(running_moments: [
    #[derive(Clone, Copy, Default, Data)] struct Moments { count: u32, mean: f32, squares: f32 }
] {
    impl core::ops::AddAssign<f32> for Moments {
        fn add_assign(&mut self, sample: f32) {
            self.count += 1;
            let delta = sample - self.mean;
            self.mean += delta / self.count as f32;
            self.squares += delta * (sample - self.mean);
        }
    }
    impl Moments {
        fn of(samples: impl IntoIterator<Item = f32>) -> Self {
            let mut moments = Self::default();
            for sample in samples { moments += sample; }
            moments
        }
        fn variance(&self) -> Option<f32> { (self.count > 1).then(|| self.squares / (self.count - 1) as f32) }
    }
    fn welch(a: Moments, b: Moments) -> Option<f32> {
        let error = (a.variance()? / a.count as f32 + b.variance()? / b.count as f32).sqrt();
        (error > 0.0).then(|| (a.mean - b.mean) / error)
    }
    pub fn f(x: f32, n: u32) -> f32 {
        let control = Moments::of([4.1, 5.3, 3.8, 6.0, 4.9]);
        let treated = Moments::of((0..n % 12).map(|i| x + (i * 7 % 5) as f32));
        welch(treated, control).unwrap_or_default()
    }
});

piece!(expected_shortfall: [
    #[derive(Clone, Copy, Data)] struct Pcg(u64);
] {
    impl Pcg {
        const MULTIPLIER: u64 = 6_364_136_223_846_793_005;
        fn uniform(&mut self) -> f32 {
            self.0 = self.0.wrapping_mul(Self::MULTIPLIER).wrapping_add(1_442_695_040_888_963_407);
            let bits = ((((self.0 >> 18) ^ self.0) >> 27) as u32).rotate_right((self.0 >> 59) as u32);
            (bits >> 8) as f32 / (1 << 24) as f32
        }
        fn bell(&mut self) -> f32 {
            core::iter::repeat_with(|| self.uniform()).take(3).sum::<f32>() * 2.0 - 3.0
        }
    }
    pub fn f(x: f32, n: u32) -> (f32, f32) {
        let mut rng = Pcg(n.into());
        let mut losses = [0.0_f32; 20];
        losses.fill_with(|| x * rng.bell() + 2.0 * rng.bell());
        losses.sort_unstable_by(f32::total_cmp);
        let tail = &losses[losses.len() * 4 / 5..];
        (tail[0], tail.iter().sum::<f32>() / tail.len() as f32)
    }
});

piece!(rank_correlation: {
    fn ranks<T: PartialOrd, const N: usize>(values: &[T; N]) -> [f32; N] {
        values.each_ref().map(|v| {
            let below = values.iter().filter(|&other| other < v).count();
            let tied = values.iter().filter(|&other| other == v).count();
            below as f32 + (tied + 1) as f32 / 2.0
        })
    }
    pub fn f(x: f32, n: u32) -> f32 {
        let exposure = [1.0, x, 4.5, -x, 0.5 * x + 2.0, 7.0];
        let claims = [3, 5, 7, 11, 13, 17].map(|m| n % m);
        let gap: f32 = ranks(&exposure).into_iter().zip(ranks(&claims)).map(|(a, b)| (a - b).powi(2)).sum();
        let len = exposure.len();
        1.0 - 6.0 * gap / (len * (len.pow(2) - 1)) as f32
    }
});

piece!(project_knapsack: [
    #[derive(Clone, Copy, Data)] struct Project { cost: usize, payoff: i32 }
    const MAX_BUDGET: usize = 15;
] {
    pub fn f(x: f32, n: u32) -> (i32, u8) {
        let projects = [(3, 40), (4, 55), (2, (x * 6.0) as i32), (7, 90), (5, 62)].map(|(cost, payoff)| Project { cost, payoff });
        let budget = n as usize % (MAX_BUDGET + 1);
        let mut best = [(0, 0_u8); MAX_BUDGET + 1];
        for (i, project) in projects.iter().enumerate().filter(|(_, p)| p.payoff.is_positive()) {
            for spend in (project.cost..=budget).rev() {
                let (payoff, chosen) = best[spend - project.cost];
                best[spend] = best[spend].max((payoff + project.payoff, chosen | 1 << i));
            }
        }
        best[budget]
    }
});

piece!(descent_with_backtracking: [
    #[derive(Clone, Copy, Data)] struct Valley { steepness: f32 }
] {
    trait Objective {
        type Point: Copy;
        fn cost(&self, at: Self::Point) -> f32;
        fn downhill(&self, at: Self::Point, step: f32) -> Self::Point;
    }
    impl Objective for Valley {
        type Point = (f32, f32);
        fn cost(&self, (a, b): Self::Point) -> f32 { (1.0 - a).powi(2) + self.steepness * (b - a * a).powi(2) }
        fn downhill(&self, (a, b): Self::Point, step: f32) -> Self::Point {
            let pull = 2.0 * self.steepness * (b - a * a);
            (a + step * 2.0 * (1.0 - a + a * pull), b - step * pull)
        }
    }
    fn minimise<O: Objective>(objective: &O, mut at: O::Point) -> O::Point {
        'descent: for _ in 0..15 {
            for halvings in 1..10 {
                let trial = objective.downhill(at, 1.0 / (1 << halvings) as f32);
                if objective.cost(trial) < objective.cost(at) { at = trial; continue 'descent; }
            }
            break;
        }
        at
    }
    pub fn f(x: f32, n: u32) -> (f32, f32) { minimise(&Valley { steepness: 1.0 + n as f32 / 50.0 }, (x / 8.0, 0.5)) }
});

piece!(sweep_order_book: [
    #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Data)] struct Ticks(i32);
    #[derive(Clone, Copy, Data)] struct Level { price: Ticks, size: u32 }
    #[derive(Clone, Copy, PartialEq, Data)] enum Side { Buy, Sell }
] {
    fn sweep(levels: &mut [Level], side: Side, limit: Ticks, mut wanted: u32) -> (i64, u32) {
        let crosses = |price| match side { Side::Buy => price <= limit, Side::Sell => price >= limit };
        let mut cash = 0;
        for Level { price, size } in levels.iter_mut().take_while(|level| crosses(level.price)) {
            let traded = wanted.min(*size);
            *size -= traded;
            wanted -= traded;
            cash += i64::from(price.0) * i64::from(traded);
        }
        (if side == Side::Buy { -cash } else { cash }, wanted)
    }
    pub fn f(x: f32, n: u32) -> (i64, u32, i32) {
        let ladder = |step: i32| [1, 2, 4, 7].map(|k| Level { price: Ticks(10_000 + step * k), size: 60 * k as u32 });
        let (mut asks, mut bids) = (ladder(1), ladder(-1));
        let (side, book) = if x > 0.0 { (Side::Buy, &mut asks) } else { (Side::Sell, &mut bids) };
        let (cash, unfilled) = sweep(book, side, Ticks(10_000 + x as i32), n);
        (cash, unfilled, book.iter().find(|level| level.size > 0).map_or(0, |level| level.price.0))
    }
});
