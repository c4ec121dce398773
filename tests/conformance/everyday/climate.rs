//! Weather, hydrology, oceans and geology.

piece!(beaufort_warning: [
    const LIMITS: [f32; 12] = [0.5, 1.6, 3.4, 5.5, 8.0, 10.8, 13.9, 17.2, 20.8, 24.5, 28.5, 32.7];
    #[derive(Clone, Copy, Data, PartialEq, Eq, PartialOrd, Ord)]
    #[repr(u8)]
    enum Warning { Clear, SmallCraft, Gale, Storm, Hurricane }
] {
    impl From<f32> for Warning {
        fn from(speed: f32) -> Self {
            match LIMITS.partition_point(|&limit| limit <= speed) {
                0..6 => Self::Clear,
                6 | 7 => Self::SmallCraft,
                8 | 9 => Self::Gale,
                10 | 11 => Self::Storm,
                _ => Self::Hurricane,
            }
        }
    }
    pub fn f(x: f32, n: u32) -> (u8, bool) {
        let winds = [x.abs() * 2.0, n as f32 * 0.035, x.abs() + (n % 17) as f32];
        let worst = winds.into_iter().map(Warning::from).max().unwrap_or(Warning::Clear);
        (worst as u8, worst >= Warning::Gale)
    }
});

piece!(freezing_level: [
    #[derive(Clone, Copy, Data)] struct Level { height: f32, temp: f32 }
    const SOUNDING: [(f32, f32); 6] = [(0.0, 6.0), (500.0, 8.5), (1500.0, 2.0), (3000.0, -7.5), (5500.0, -23.0), (9000.0, -46.0)];
] {
    pub fn f(x: f32, n: u32) -> (f32, u32) {
        let levels = SOUNDING.map(|(height, temp)| Level { height, temp: temp + x + height * n as f32 * 4e-6 });
        let crossing = levels.windows(2).find_map(|pair| {
            let [below, above] = pair else { return None };
            (below.temp > 0.0 && above.temp <= 0.0)
                .then(|| below.height + (above.height - below.height) * below.temp / (below.temp - above.temp))
        });
        let inversions = levels.array_windows().filter(|[a, b]| b.temp > a.temp).count();
        (crossing.unwrap_or_default(), inversions as u32)
    }
});

piece!(snowmelt_bucket: [
    #[derive(Clone, Copy, Data, Default)] struct Basin { snow: f32, soil: f32, groundwater: f32 }
    #[derive(Clone, Copy, Data)] enum Weather { Dry, Rain(f32), Snow { depth: f32, density: f32 } }
] {
    impl Basin {
        const CAPACITY: f32 = 60.0;
        fn step(&mut self, weather: Weather, temp: f32) -> f32 {
            match weather {
                Weather::Dry => self.soil *= 0.96,
                Weather::Rain(mm) => self.soil += mm,
                Weather::Snow { depth, density } => self.snow += depth * density,
            }
            let melt = (3.0 * temp).clamp(0.0, self.snow);
            self.snow -= melt;
            let excess = (self.soil + melt - Self::CAPACITY).max(0.0);
            self.soil += melt - excess;
            self.groundwater = 0.9 * self.groundwater + 0.4 * excess;
            0.6 * excess + 0.1 * self.groundwater
        }
    }
    pub fn f(x: f32, n: u32) -> (f32, f32) {
        let mut basin = Basin { soil: 45.0, ..Default::default() };
        let peak = (0..30).map(|day| match ((n + day * day) % 11, x + 0.4 * day as f32 - 5.0) {
            (..=4, temp) => basin.step(Weather::Dry, temp),
            (wet, temp) if temp < 0.0 => basin.step(Weather::Snow { depth: 10.0 * wet as f32, density: 0.1 }, temp),
            (wet, temp) => basin.step(Weather::Rain(wet as f32), temp),
        }).fold(0.0, f32::max);
        (peak, basin.snow)
    }
});

piece!(steepest_descent_flow: [
    use core::f32::consts::SQRT_2;
    const SIZE: usize = 6;
    type Terrain = [[f32; SIZE]; SIZE];
] {
    fn downhill(dem: &Terrain, (r, c): (usize, usize)) -> Option<(usize, usize)> {
        (-1..=1isize)
            .flat_map(|dr| (-1..=1isize).map(move |dc| (dr, dc)))
            .filter_map(|(dr, dc)| {
                let (nr, nc) = (r.checked_add_signed(dr)?, c.checked_add_signed(dc)?);
                let fall = dem[r][c] - dem.get(nr)?.get(nc)?;
                let run = if dr != 0 && dc != 0 { SQRT_2 } else { 1.0 };
                (fall > 0.0).then_some((fall / run, (nr, nc)))
            })
            .max_by(|a, b| a.0.total_cmp(&b.0))
            .map(|(_, cell)| cell)
    }
    pub fn f(x: f32, n: u32) -> (u32, u32) {
        let n = n as usize;
        let dem: Terrain = core::array::from_fn(|r| core::array::from_fn(|c| x * r as f32 + 2.0 * c as f32 + ((r * 7 + c * 3 + n) % 5) as f32));
        let path = core::iter::successors(Some((n % SIZE, SIZE - 1)), |&cell| downhill(&dem, cell));
        let (steps, (r, c)) = path.enumerate().last().unwrap();
        (steps as u32, (r * SIZE + c) as u32)
    }
});

piece!(dry_spells: {
    fn longest_dry_spell(rain: &[f32]) -> usize {
        rain.chunk_by(|a, b| (*a < 1.0) == (*b < 1.0))
            .filter(|spell| spell[0] < 1.0)
            .map(<[f32]>::len)
            .max()
            .unwrap_or(0)
    }
    pub fn f(x: f32, n: u32) -> (u32, f32, f32) {
        let mut rain: [f32; 28] = core::array::from_fn(|d| (((n as usize + 3) * (d + 1) * (d + 5) % 23) as f32 + x - 10.0).max(0.0));
        let spell = longest_dry_spell(&rain);
        let wettest_week = rain.chunks_exact(7).map(|week| week.iter().sum()).fold(0.0, f32::max);
        rain.sort_unstable_by(f32::total_cmp);
        (spell as u32, wettest_week, rain[rain.len() * 9 / 10])
    }
});

piece!(shallow_water: [
    const G: f32 = 9.81;
    #[derive(Clone, Copy, Data)] struct Cell { h: f32, hu: f32 }
] {
    impl Cell {
        fn flux(self) -> (f32, f32) { (self.hu, self.hu * self.hu / self.h + 0.5 * G * self.h * self.h) }
        fn speed(&self) -> f32 { (self.hu / self.h).abs() + (G * self.h).sqrt() }
    }
    pub fn f(x: f32, n: u32) -> [f32; 3] {
        let mut now = [Cell { h: 1.0, hu: 0.0 }; 12];
        now[..6].fill(Cell { h: 2.0 + 0.1 * x, hu: 0.0 });
        let mut next = now;
        for _ in 0..n % 12 {
            let k = 0.4 / now.iter().map(Cell::speed).fold(f32::EPSILON, f32::max);
            for (out, w) in next[1..11].iter_mut().zip(now.windows(3)) {
                let (left, right) = (w[0].flux(), w[2].flux());
                out.h = 0.5 * (w[0].h + w[2].h) - k * (right.0 - left.0);
                out.hu = 0.5 * (w[0].hu + w[2].hu) - k * (right.1 - left.1);
            }
            core::mem::swap(&mut now, &mut next);
        }
        [now[4].h, now[7].h, now[6].hu]
    }
});

piece!(ocean_mixed_layer: [
    #[derive(Clone, Copy, Data)] struct Water { temp: f64, salt: f64 }
] {
    impl Water {
        fn density(&self) -> f64 {
            const PURE: [f64; 4] = [999.842594, 6.793952e-2, -9.09529e-3, 1.001685e-4];
            let Self { temp, salt } = *self;
            let pure = PURE.iter().rev().fold(0.0f64, |acc, &c| acc.mul_add(temp, c));
            pure + salt * (0.824493 - 4.0899e-3 * temp) - 5.72466e-3 * salt * salt.sqrt()
        }
    }
    pub fn f(x: f32, n: u32) -> (u32, f64) {
        let mut column: [Water; 8] = core::array::from_fn(|k| Water { temp: 16.0 - 1.2 * k as f64, salt: 35.0 });
        column[0].temp += f64::from(x);
        column[0].salt += f64::from(n) * 0.003;
        for k in 1..column.len() {
            let (above, below) = column.split_at_mut(k);
            if let (Some(top), Some(under)) = (above.last_mut(), below.first_mut()) && top.density() > under.density() {
                *top = Water { temp: (top.temp + under.temp) / 2.0, salt: (top.salt + under.salt) / 2.0 };
                *under = *top;
            }
        }
        let surface = column[0].density();
        (column.iter().take_while(|w| w.density() - surface < 0.125).count() as u32, surface)
    }
});

piece!(seismic_trigger: [
    #[derive(Clone, Copy, Data)] struct Window<const N: usize> { samples: [f32; N], head: usize }
] {
    impl<const N: usize> Window<N> {
        const fn filled(level: f32) -> Self { Self { samples: [level; N], head: 0 } }
        fn push(&mut self, value: f32) -> f32 {
            self.samples[self.head] = value;
            self.head = (self.head + 1) % N;
            self.samples.iter().sum::<f32>() / N as f32
        }
    }
    pub fn f(x: f32, n: u32) -> i32 {
        let (mut short, mut long) = (Window::<3>::filled(1.0), Window::<16>::filled(1.0));
        let onset = 10 + n % 25;
        (0..48u32)
            .map(|t| (t * 7 % 5) as f32 * 0.5 - 1.0 + t.checked_sub(onset).map_or(0.0, |age| x / (1.0 + 0.2 * age as f32)))
            .position(|v| short.push(v * v) > 3.0 * long.push(v * v))
            .map_or(-1, |t| t as i32)
    }
});

piece!(rock_layers: [
    #[derive(Clone, Copy, Data, PartialEq)] enum Rock { Shale, Sandstone { porosity: f32 }, Salt, Granite }
] {
    impl Rock {
        const fn density(self) -> f32 {
            match self {
                Self::Shale => 2400.0,
                Self::Sandstone { porosity } => 2650.0 * (1.0 - porosity) + 1000.0 * porosity,
                Self::Salt => 2160.0,
                Self::Granite => 2750.0,
            }
        }
    }
    pub fn f(x: f32, n: u32) -> (f32, bool) {
        use Rock::*;
        let mut layers = [(Shale, 120.0), (Salt, 80.0), (Sandstone { porosity: 0.2 + 0.01 * x }, 300.0), (Granite, 900.0f32)];
        layers[..3].rotate_left(n as usize % 3);
        let load: f32 = layers.iter().scan(n as f32, |left, &(rock, thickness)| {
            let used = thickness.min(*left);
            *left -= used;
            (used > 0.0).then_some(rock.density() * 9.81 * used)
        }).sum();
        let trap = layers.windows(2).any(|w| matches!(w, [(Salt | Shale, _), (Sandstone { porosity }, _)] if *porosity > 0.15));
        (load * 1e-6, trap)
    }
});

piece!(packed_forecast_field: {
    fn pack(values: &[f32], out: &mut [u8]) -> (f32, f32) {
        let (lo, hi) = values.iter().fold((f32::MAX, f32::MIN), |(lo, hi), &v| (lo.min(v), hi.max(v)));
        let step = ((hi - lo) / f32::from(u16::MAX)).max(1e-6);
        for (bytes, v) in out.chunks_exact_mut(2).zip(values) {
            bytes.copy_from_slice(&(((v - lo) / step).round() as u16).to_be_bytes());
        }
        (lo, step)
    }
    pub fn f(x: f32, n: u32) -> (f32, u16) {
        let temps: [f32; 6] = core::array::from_fn(|i| 280.0 + x * i as f32 + (n >> i & 7) as f32);
        let mut message = [0u8; 12];
        let (base, step) = pack(&temps, &mut message);
        let at = 2 * (n as usize % temps.len());
        let raw = u16::from_be_bytes(message[at..at + 2].try_into().unwrap());
        (base + step * f32::from(raw), raw)
    }
});
