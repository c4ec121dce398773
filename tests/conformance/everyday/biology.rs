//! Ecology, epidemics, neuroscience and medicine.

piece!(predator_prey: {
    fn rk4<const N: usize>(y: [f32; N], dt: f32, rate: impl Fn([f32; N]) -> [f32; N]) -> [f32; N] {
        let ahead = |k: &[f32; N], h: f32| core::array::from_fn(|i| y[i] + h * k[i]);
        let k1 = rate(y);
        let k2 = rate(ahead(&k1, dt / 2.0));
        let k3 = rate(ahead(&k2, dt / 2.0));
        let k4 = rate(ahead(&k3, dt));
        core::array::from_fn(|i| y[i] + dt / 6.0 * (k1[i] + 2.0 * (k2[i] + k3[i]) + k4[i]))
    }
    pub fn f(x: f32, n: u32) -> [f32; 2] {
        let birth = 1.1 + 0.05 * x;
        let rate = |[hare, lynx]: [f32; 2]| [hare * (birth - 0.4 * lynx), lynx * (0.1 * hare - 0.4)];
        (0..=n % 40).fold([10.0, 4.0], |y, _| rk4(y, 0.1, rate))
    }
});

piece!(species_diversity: [
    use core::cmp::Reverse;
] {
    pub fn f(x: f32, n: u32) -> (f32, u32, [u16; 3]) {
        let mut counts = [0u16; 10];
        let richness = (2 + x.abs() as u32).min(10);
        for i in 0..40 {
            counts[(((i * i + n).wrapping_mul(0x9e37_79b9) >> 16) % richness) as usize] += 1;
        }
        let total: u32 = counts.iter().copied().map(u32::from).sum();
        let same: u32 = counts.iter().map(|&c| u32::from(c * c.saturating_sub(1))).sum();
        let rare = counts.iter().filter(|c| (1..=2).contains(*c)).count();
        counts.sort_unstable_by_key(|&c| Reverse(c));
        let [first, second, third, ..] = counts;
        (1.0 - same as f32 / (total * (total - 1)) as f32, rare as u32, [first, second, third])
    }
});

piece!(household_outbreak: [
    #[derive(Clone, Copy, Data, PartialEq, Default)] enum Health { #[default] Susceptible, Exposed(u8), Infectious { days_left: u8 }, Recovered }
    #[derive(Clone, Copy, Data)] struct Rng(u64);
] {
    impl Rng {
        fn chance(&mut self, p: f32) -> bool {
            self.0 = self.0.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
            ((self.0 >> 40) as f32) < p * (1 << 24) as f32
        }
    }
    pub fn f(x: f32, n: u32) -> (u32, bool) {
        use Health::*;
        let mut rng = Rng(n.into());
        let mut people = [Health::default(); 8];
        people[0] = Infectious { days_left: 4 };
        for _day in 0..14 {
            let sick = people.iter().filter(|p| matches!(p, Infectious { .. })).count();
            for person in &mut people {
                match person {
                    Susceptible if rng.chance(0.02 * x.abs() * sick as f32) => *person = Exposed(2),
                    Exposed(0) => *person = Infectious { days_left: 4 },
                    Infectious { days_left: 0 } => *person = Recovered,
                    Exposed(days) | Infectious { days_left: days } => *days -= 1,
                    _ => {}
                }
            }
        }
        (people.iter().map(|&p| u32::from(p == Recovered)).sum(), people.contains(&Susceptible))
    }
});

piece!(renewal_equation: [
    const SERIAL_INTERVAL: [f32; 5] = [0.1, 0.3, 0.3, 0.2, 0.1];
] {
    pub fn f(x: f32, n: u32) -> (u32, f32) {
        let mut cases = [0.0f32; 24];
        cases[0] = 1.0 + n as f32;
        let mut susceptible = 20_000.0f32;
        for day in 1..cases.len() {
            let pressure: f32 = cases[..day].iter().rev().zip(SERIAL_INTERVAL).map(|(c, w)| c * w).sum();
            cases[day] = ((2.2 + 0.15 * x) * pressure * susceptible / 20_000.0).min(susceptible);
            susceptible -= cases[day];
        }
        let last_busy_day = cases.iter().rposition(|&c| c > 100.0).unwrap_or(0);
        (last_busy_day as u32, susceptible)
    }
});

piece!(spiking_neurons: [
    #[derive(Clone, Copy, Data)] struct Leaky { v: f32 }
    #[derive(Clone, Copy, Data)] struct Izhikevich { v: f32, u: f32 }
] {
    trait Neuron {
        fn step(&mut self, current: f32) -> bool;
        fn spikes(&mut self, input: impl IntoIterator<Item = f32>) -> u32 { input.into_iter().map(|i| self.step(i) as u32).sum() }
    }
    impl Neuron for Leaky {
        fn step(&mut self, current: f32) -> bool {
            self.v += 0.1 * (current - self.v);
            self.v > 6.0 && core::mem::take(&mut self.v) > 0.0
        }
    }
    impl Neuron for Izhikevich {
        fn step(&mut self, current: f32) -> bool {
            let Self { v, u } = self;
            *v += 0.5 * (0.04 * *v * *v + 5.0 * *v + 140.0 - *u + current);
            *u += 0.01 * (0.2 * *v - *u);
            let fired = *v >= 30.0;
            if fired { (*v, *u) = (-65.0, *u + 8.0); }
            fired
        }
    }
    pub fn f(x: f32, n: u32) -> [u32; 2] {
        let pulse = core::iter::repeat_n(0.0, n as usize % 40).chain(core::iter::repeat(12.0 + x)).take(100);
        [Leaky { v: 0.0 }.spikes(pulse.clone()), Izhikevich { v: -65.0, u: -13.0 }.spikes(pulse)]
    }
});

piece!(spike_timing_plasticity: {
    fn spike_times(mut train: u32) -> impl Iterator<Item = i32> {
        core::iter::from_fn(move || {
            if train == 0 { return None; }
            let t = train.trailing_zeros();
            train &= train - 1;
            Some(t as i32)
        })
    }
    pub fn f(x: f32, n: u32) -> f32 {
        let pre = n.wrapping_mul(0x0101_3579) & 0x5555_5555;
        let mut post = spike_times(pre.rotate_left(x.abs() as u32)).peekable();
        let (mut weight, mut last) = (0.5f32, None);
        for t in spike_times(pre) {
            while let Some(earlier) = post.next_if(|&p| p <= t) { last = Some(earlier); }
            if let Some(p) = last { weight -= 0.06 * weight / (1 + t - p) as f32; }
            if let Some(&p) = post.peek() { weight += 0.1 * (1.0 - weight) / p.abs_diff(t) as f32; }
        }
        weight.clamp(0.0, 1.0)
    }
});

piece!(early_warning_score: [
    #[derive(Clone, Copy, Data)] struct Vitals { pulse: u16, breaths: u8, temp: f32, oxygen: Option<u8> }
] {
    impl Vitals {
        fn scores(&self) -> [u8; 4] {
            let pulse = match self.pulse { ..=40 | 131.. => 3, 111..=130 => 2, 41..=50 | 91..=110 => 1, _ => 0 };
            let breaths = match self.breaths { 12..=20 => 0, 9..=11 => 1, 21..=24 => 2, _ => 3 };
            let temp = match self.temp { ..=35.0 => 3, 39.1.. => 2, 36.1..=38.0 => 0, _ => 1 };
            let oxygen = self.oxygen.map_or(0, |o| 96u8.saturating_sub(o).div_ceil(2).min(3));
            [pulse, breaths, temp, oxygen]
        }
    }
    pub fn f(x: f32, n: u32) -> (u8, bool) {
        let vitals = Vitals {
            pulse: 35 + (n % 110) as u16,
            breaths: u8::try_from(8 + n / 50).unwrap_or(u8::MAX),
            temp: 37.0 + 0.3 * x,
            oxygen: (n % 7 != 0).then_some(100 - (n % 12) as u8),
        };
        let scores = vitals.scores();
        let total = scores.iter().sum();
        (total, total >= 5 || scores.contains(&3))
    }
});

piece!(drug_dose: [
    #[derive(Clone, Copy, Data, PartialEq, PartialOrd)] struct Mg(f32);
    #[derive(Clone, Copy, Data)] enum Refusal { Kidneys, TooHigh(Mg) }
] {
    impl core::iter::Sum for Mg {
        fn sum<I: Iterator<Item = Self>>(doses: I) -> Self { Mg(doses.map(|Mg(m)| m).sum()) }
    }
    fn clearance(age: u32, kg: f32) -> Result<f32, Refusal> {
        Some((140 - age) as f32 * kg / 144.0).filter(|&c| c >= 20.0).ok_or(Refusal::Kidneys)
    }
    fn daily_dose(age: u32, kg: f32) -> Result<Mg, Refusal> {
        let scale = (clearance(age, kg)? / 60.0).min(1.0);
        let total: Mg = [15.0, 7.5, 7.5].iter().map(|per_kg| Mg((per_kg * kg * scale / 25.0).ceil() * 25.0)).sum();
        if total > Mg(2500.0) { Err(Refusal::TooHigh(total)) } else { Ok(total) }
    }
    pub fn f(x: f32, n: u32) -> f32 {
        match daily_dose(18 + n % 80, 75.0 + 4.0 * x) {
            Ok(Mg(dose)) => dose,
            Err(Refusal::TooHigh(Mg(dose))) => -dose,
            Err(Refusal::Kidneys) => 0.0,
        }
    }
});

piece!(survival_curve: [
    #[derive(Clone, Copy, Data)] struct Patient { months: u16, died: bool }
] {
    pub fn f(x: f32, n: u32) -> (f64, i32) {
        let mut cohort: [Patient; 12] = core::array::from_fn(|i| Patient {
            months: ((n as usize + 5) * (i + 3) % 37) as u16,
            died: (i * 5 % 12) as f32 > x,
        });
        cohort.sort_unstable_by_key(|p| (p.months, !p.died));
        let (mut survival, mut median) = (1.0, None);
        for (at_risk, patient) in (1..=cohort.len()).rev().zip(&cohort) {
            if !patient.died { continue; }
            survival *= 1.0 - 1.0 / at_risk as f64;
            if survival <= 0.5 { median.get_or_insert(patient.months); }
        }
        (survival, median.map_or(-1, i32::from))
    }
});

piece!(heartbeat_detector: [
    const BEAT: [i16; 10] = [0, 12, 4, -30, 420, -90, 0, 25, 60, 18];
] {
    pub fn f(x: f32, n: u32) -> (u32, u32) {
        let gain = (x * 10.0) as i16;
        let mut ecg = [0i16; 64];
        for (i, (out, &v)) in ecg.iter_mut().zip(BEAT.iter().cycle().skip(n as usize % 10)).enumerate() {
            *out = v.saturating_mul(gain).saturating_add(((n as usize * i) % 61) as i16 - 30);
        }
        let threshold = ecg.iter().map(|v| v.unsigned_abs()).max().unwrap() / 4 * 3;
        let (mut beats, mut longest_gap, mut previous) = (0, 0, None::<usize>);
        for (t, v) in ecg.iter().enumerate() {
            if v.unsigned_abs() > threshold && previous.is_none_or(|p| t - p > 3) {
                beats += 1;
                if let Some(p) = previous.replace(t) { longest_gap = longest_gap.max(t - p); }
            }
        }
        (beats, longest_gap as u32)
    }
});
