//! Elections, demography, sport, agriculture and energy markets.

piece!(seat_allocation: [
    #[derive(Clone, Copy, Data)] struct DHondt;
    #[derive(Clone, Copy, Data)] struct SainteLague;
] {
    trait Method {
        const THRESHOLD_PERCENT: u64 = 5;
        fn divisor(seats: u8) -> u64;
    }
    impl Method for DHondt {
        fn divisor(seats: u8) -> u64 { u64::from(seats) + 1 }
    }
    impl Method for SainteLague {
        const THRESHOLD_PERCENT: u64 = 4;
        fn divisor(seats: u8) -> u64 { 2 * u64::from(seats) + 1 }
    }
    fn allocate<M: Method, const P: usize>(votes: &[u64; P], house: u32) -> [u8; P] {
        let total: u64 = votes.iter().sum();
        let mut seats = [0; P];
        for _ in 0..house {
            let winner = (0..P)
                .filter(|&p| votes[p] * 100 >= total * M::THRESHOLD_PERCENT)
                .max_by(|&a, &b| (votes[a] * M::divisor(seats[b])).cmp(&(votes[b] * M::divisor(seats[a]))).then(b.cmp(&a)));
            if let Some(p) = winner { seats[p] += 1; }
        }
        seats
    }
    pub fn f(x: f32, n: u32) -> [u8; 4] {
        let votes = [41_000, (25_000.0 + 1_500.0 * x) as u64, u64::from(n) * 30, 4_200];
        if n % 2 == 0 { allocate::<DHondt, 4>(&votes, 15) } else { allocate::<SainteLague, _>(&votes, 15) }
    }
});

piece!(instant_runoff: [
    const RANKINGS: [&[usize]; 6] = [&[0, 1], &[1, 2, 0], &[2, 1, 3], &[3, 2], &[3], &[1, 0, 3, 2]];
] {
    pub fn f(x: f32, n: u32) -> (usize, u32) {
        let voters = [400, n / 3, 260, (200.0 + 15.0 * x) as u32, n % 170, 45];
        let mut standing = [true; 4];
        let mut round = 0;
        loop {
            round += 1;
            let mut tally = [0; 4];
            for (ranking, count) in RANKINGS.iter().zip(voters) {
                if let Some(&choice) = ranking.iter().find(|&&c| standing[c]) {
                    tally[choice] += count;
                }
            }
            let live: u32 = tally.iter().sum();
            if let Some(winner) = tally.iter().position(|&t| 2 * t > live) {
                return (winner, round);
            }
            let (last, _) = tally.iter().enumerate().filter(|&(c, _)| standing[c]).min_by_key(|&(_, t)| t).unwrap();
            standing[last] = false;
        }
    }
});

piece!(cohort_projection: [
    use core::ops::{Index, IndexMut};
    #[derive(Clone, Copy, Data)] enum Age { Child, Young, Middle, Old }
    #[derive(Clone, Copy, Data)] struct Pyramid([f64; 4]);
    const SURVIVAL: [f64; 3] = [0.99, 0.97, 0.82];
] {
    impl Index<Age> for Pyramid {
        type Output = f64;
        fn index(&self, age: Age) -> &f64 { &self.0[age as usize] }
    }
    impl IndexMut<Age> for Pyramid {
        fn index_mut(&mut self, age: Age) -> &mut f64 { &mut self.0[age as usize] }
    }
    pub fn f(x: f32, n: u32) -> (f64, f64) {
        let fertility = 1.9 + f64::from(x) * 0.08;
        let mut people = Pyramid([220.0, 260.0, 280.0, 170.0]);
        for _ in 0..n % 6 {
            let births = 0.488 * fertility * (0.9 * people[Age::Young] + 0.1 * people[Age::Middle]);
            people.0.rotate_right(1);
            people.0[1..].iter_mut().zip(&SURVIVAL).for_each(|(cohort, s)| *cohort *= s);
            people[Age::Child] = births;
            people[Age::Young] += n as f64 / 50.0;
        }
        let dependency = (people[Age::Child] + people[Age::Old]) / (people[Age::Young] + people[Age::Middle]);
        (people.0.iter().sum(), dependency)
    }
});

piece!(life_table: [
    static HAZARD: [(u8, f32); 7] = [(0, 0.004), (1, 0.0002), (15, 0.0008), (40, 0.003), (60, 0.015), (75, 0.06), (90, 0.22)];
] {
    fn hazard(age: u8) -> f32 {
        HAZARD[HAZARD.partition_point(|&(from, _)| from <= age) - 1].1
    }
    pub fn f(x: f32, n: u32) -> (f32, u8) {
        let start = (n % 95) as u8;
        let frailty = 1.0 + x / 20.0;
        let survivors = (start..110).step_by(5).scan(1.0_f32, |alive, age| {
            *alive *= (1.0 - 5.0 * frailty * hazard(age)).max(0.0);
            Some((age + 5, *alive))
        });
        let median = survivors.clone().take_while(|&(_, alive)| alive > 0.5).last().map_or(start, |(age, _)| age);
        (2.5 + survivors.map(|(_, alive)| 5.0 * alive).sum::<f32>(), median)
    }
});

piece!(league_table: [
    use core::cmp::Ordering;
    #[derive(Clone, Copy, Data, Default)] struct Club { id: u8, points: u8, scored: i16, conceded: i16 }
] {
    impl Club {
        fn record(&mut self, ours: i16, theirs: i16) {
            self.scored += ours;
            self.conceded += theirs;
            self.points += match ours.cmp(&theirs) { Ordering::Greater => 3, Ordering::Equal => 1, Ordering::Less => 0 };
        }
        fn difference(&self) -> i16 { self.scored - self.conceded }
    }
    pub fn f(x: f32, n: u32) -> [(u8, u8); 4] {
        let mut clubs = [0, 1, 2, 3].map(|id| Club { id, ..Club::default() });
        let mut goals = n.wrapping_mul(2_654_435_761) ^ x.to_bits().rotate_left(9);
        for fixture in [[0, 1], [2, 3], [0, 2], [3, 1], [3, 0], [1, 2]] {
            let Ok([home, away]) = clubs.get_disjoint_mut(fixture) else { continue };
            let (h, a) = ((goals & 3) as i16, (goals >> 2 & 3) as i16);
            home.record(h, a);
            away.record(a, h);
            goals >>= 4;
        }
        clubs.sort_unstable_by(|a, b| {
            b.points.cmp(&a.points).then_with(|| b.difference().cmp(&a.difference())).then(a.id.cmp(&b.id))
        });
        clubs.map(|c| (c.id, c.points))
    }
});

piece!(bowling_score: {
    fn score(mut rolls: &[u8]) -> Option<u16> {
        let mut total = 0;
        for _frame in 0..10 {
            let (pins, used) = match *rolls {
                [10, a, b, ..] => (10 + a + b, 1),
                [a, b, bonus, ..] if a + b == 10 => (10 + bonus, 2),
                [a, b, ..] => (a + b, 2),
                _ => return None,
            };
            total += u16::from(pins);
            rolls = &rolls[used..];
        }
        Some(total)
    }
    pub fn f(x: f32, n: u32) -> u16 {
        let mut left_standing = None;
        let rolls: [u8; 21] = core::array::from_fn(|i| {
            let hit = (((n + 1) * (i as u32 + 3) % 11) as f32 + x / 3.0).clamp(0.0, 10.0) as u8;
            match left_standing.take() {
                Some(pins) => hit.min(pins),
                None => {
                    left_standing = (hit < 10).then(|| 10 - hit);
                    hit
                }
            }
        });
        score(&rolls).unwrap_or_default()
    }
});

piece!(irrigation_plan: [
    #[derive(Clone, Copy, Data)] struct Soil { water: f32, capacity: f32, wilting: f32 }
    const RAIN: [f32; 7] = [0.0, 0.0, 12.5, 3.0, 0.0, 0.0, 0.5];
    const CROP_CURVE: [(f32, f32); 4] = [(0.0, 0.3), (30.0, 1.15), (80.0, 1.2), (125.0, 0.5)];
] {
    fn crop_factor(day: f32) -> f32 {
        CROP_CURVE
            .array_windows()
            .find(|[(from, _), (to, _)]| (*from..*to).contains(&day))
            .map_or(0.3, |&[(d0, k0), (d1, k1)]| k0 + (k1 - k0) * (day - d0) / (d1 - d0))
    }
    impl Soil {
        fn step(&mut self, rain: f32, demand: f32) -> Option<f32> {
            self.water = (self.water + rain - demand).clamp(self.wilting, self.capacity);
            (self.water < self.wilting.midpoint(self.capacity)).then(|| {
                let dose = self.capacity - self.water;
                self.water = self.capacity;
                dose
            })
        }
    }
    pub fn f(x: f32, n: u32) -> (u32, f32) {
        let mut soil = Soil { water: 70.0, capacity: 90.0, wilting: 35.0 };
        (n % 120..)
            .take(21)
            .filter_map(|day| soil.step(RAIN[day as usize % 7], (5.0 + 0.3 * x) * crop_factor(day as f32)))
            .fold((0, 0.0), |(times, total), dose| (times + 1, total + dose))
    }
});

piece!(crop_rotation: [
    #[derive(Clone, Copy, Data, PartialEq)] enum Crop { Wheat, Maize, Beans, Fallow }
    const CROPS: [Crop; 4] = [Crop::Wheat, Crop::Maize, Crop::Beans, Crop::Fallow];
] {
    fn margin(before: Crop, now: Crop, wheat_price: f32) -> f32 {
        use Crop::*;
        let base = match now { Wheat => 8.0 * wheat_price - 900.0, Maize => 640.0, Beans => 380.0, Fallow => -40.0 };
        match (before, now) {
            (Beans | Fallow, Wheat | Maize) => base + 220.0,
            (a, b) if a == b => base - 0.4 * base.abs(),
            _ => base,
        }
    }
    pub fn f(x: f32, n: u32) -> (f32, usize) {
        let mut best = CROPS.map(|crop| (crop == CROPS[n as usize % 4]).then_some(0.0_f32));
        for year in 0..=n % 5 {
            let price = 190.0 + x * (year + 2) as f32;
            best = CROPS.map(|now| {
                CROPS.iter().zip(best).filter_map(|(&before, sum)| Some(sum? + margin(before, now, price))).reduce(f32::max)
            });
        }
        best.into_iter().flatten().zip(0..).fold((f32::NEG_INFINITY, 0), |top, plan| if plan > top { plan } else { top })
    }
});

piece!(merit_order: [
    #[derive(Clone, Copy, Data)] enum Plant { Wind { speed: f32 }, Nuclear, Thermal { mw: u32, fuel: f32, carbon: f32 } }
    #[derive(Clone, Copy, Data)] struct Offer { mw: u32, price: f32 }
    const PRICE_CAP: f32 = 4000.0;
] {
    impl Plant {
        fn offer(&self, carbon_price: f32) -> Offer {
            match *self {
                Plant::Wind { speed: ..3.0 } => Offer { mw: 0, price: 0.0 },
                Plant::Wind { speed } => Offer { mw: (speed.min(12.0).powi(2) * 2.0) as u32, price: -5.0 },
                Plant::Nuclear => Offer { mw: 300, price: 9.0 },
                Plant::Thermal { mw, fuel, carbon } => Offer { mw, price: carbon.mul_add(carbon_price, fuel) },
            }
        }
    }
    fn clear(offers: &mut [Offer], mut demand: u32) -> Result<f32, u32> {
        offers.sort_unstable_by(|a, b| a.price.total_cmp(&b.price));
        for &Offer { mw, price } in offers.iter().filter(|o| o.mw > 0) {
            demand = demand.saturating_sub(mw);
            if demand == 0 { return Ok(price); }
        }
        Err(demand)
    }
    pub fn f(x: f32, n: u32) -> (f32, u32) {
        let coal = Plant::Thermal { mw: 250, fuel: 28.0, carbon: 0.9 };
        let gas = Plant::Thermal { mw: 320, fuel: 62.0, carbon: 0.35 };
        let mut offers = [gas, Plant::Wind { speed: x }, coal, Plant::Nuclear].map(|p| p.offer(60.0 + 3.0 * x));
        let result = clear(&mut offers, n);
        (result.unwrap_or(PRICE_CAP), result.err().unwrap_or(0))
    }
});

piece!(tiered_bill: [
    use core::num::NonZeroU32;
    use core::ops::Range;
    const TIERS: [(Range<u32>, i64); 3] = [(0..150, 1_820), (150..500, 2_475), (500..u32::MAX, 3_310)];
    #[derive(Clone, Copy, Data, Default)] struct Meter { imported: u32, exported: u32 }
] {
    fn energy_charge(kwh: u32) -> i64 {
        TIERS.iter().map(|(band, rate)| i64::from(kwh.clamp(band.start, band.end) - band.start) * rate).sum()
    }
    pub fn f(x: f32, n: u32) -> (i64, i64, u32) {
        let meter = Meter { imported: n, exported: (x * 25.0) as u32 };
        let hundredths = match meter.imported.checked_sub(meter.exported) {
            Some(net) => energy_charge(net),
            None => -650 * i64::from(meter.exported.abs_diff(meter.imported)),
        };
        let cents = (hundredths + 50).div_euclid(100) + 899;
        let per_head = NonZeroU32::new(n % 5).map_or(0, |heads| meter.imported.div_ceil(heads.get()));
        (cents.div_euclid(100), cents.rem_euclid(100), per_head)
    }
});
