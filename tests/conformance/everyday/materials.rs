//! Crystals, polymers, fracture and manufacturing.

piece!(diffraction_peak: [
    #[derive(Clone, Copy, Data)] enum Lattice { Simple, BodyCentred, FaceCentred, Diamond }
] {
    impl Lattice {
        const ALL: [Self; 4] = [Self::Simple, Self::BodyCentred, Self::FaceCentred, Self::Diamond];
        fn allows(self, hkl: [u32; 3]) -> bool {
            let sum: u32 = hkl.iter().sum();
            let unmixed = hkl.iter().all(|i| i % 2 == hkl[0] % 2);
            match self {
                Self::Simple => true,
                Self::BodyCentred => sum.is_multiple_of(2),
                Self::FaceCentred => unmixed,
                Self::Diamond => unmixed && sum % 4 != 2,
            }
        }
    }
    pub fn f(x: f32, n: u32) -> ([u32; 3], f32) {
        let lattice = Lattice::ALL[n as usize % Lattice::ALL.len()];
        let hkl = (1..=4)
            .flat_map(|h| (0..=h).flat_map(move |k| (0..=k).map(move |l| [h, k, l])))
            .filter(|&hkl| lattice.allows(hkl))
            .nth(n as usize / 4 % 7)
            .unwrap_or([1, 1, 1]);
        let length: u32 = hkl.iter().map(|i| i.pow(2)).sum();
        (hkl, (4.05 + 0.01 * x) / (length as f32).sqrt())
    }
});

piece!(schmid_factor: [
    type Direction = [i8; 3];
    const SLIP_SYSTEMS: [(Direction, Direction); 6] = [
        ([1, 1, 1], [0, 1, -1]), ([1, 1, 1], [1, 0, -1]), ([1, 1, 1], [1, -1, 0]),
        ([-1, 1, 1], [0, 1, -1]), ([-1, 1, 1], [1, 0, 1]), ([-1, 1, 1], [1, 1, 0]),
    ];
] {
    fn dot<A: Copy + Into<f32>, B: Copy + Into<f32>>(a: &[A], b: &[B]) -> f32 {
        core::iter::zip(a, b).map(|(&p, &q)| p.into() * q.into()).sum()
    }
    pub fn f(x: f32, n: u32) -> (usize, f32) {
        let load = [x, (n % 9) as f32 - 4.0, 1.0];
        let cosine = |d: &Direction| dot(d, &load) / (dot(d, d) * dot(&load, &load)).sqrt();
        SLIP_SYSTEMS
            .iter()
            .map(|(plane, slip)| (cosine(plane) * cosine(slip)).abs())
            .enumerate()
            .max_by(|(_, a), (_, b)| a.partial_cmp(b).unwrap())
            .expect("the table is not empty")
    }
});

piece!(grain_growth: [
    const SIDE: usize = 5;
    type Grains = [[u8; SIDE]; SIDE];
] {
    fn neighbours(grid: &Grains, row: usize, col: usize) -> impl Iterator<Item = u8> {
        [(-1, 0), (1, 0), (0, -1), (0, 1)].into_iter().filter_map(move |(dr, dc)| {
            grid.get(row.checked_add_signed(dr)?)?.get(col.checked_add_signed(dc)?).copied()
        })
    }
    pub fn f(x: f32, n: u32) -> [u32; 3] {
        let mut grid: Grains = Default::default();
        for (i, cell) in grid.iter_mut().flatten().enumerate() {
            *cell = (((n as usize >> (i % 7)) + i * x.abs() as usize) % 3) as u8;
        }
        for row in 0..SIDE {
            for col in 0..SIDE {
                let unlike = |&id: &u8| neighbours(&grid, row, col).filter(|&other| other != id).count();
                grid[row][col] = neighbours(&grid, row, col).min_by_key(unlike).unwrap_or(grid[row][col]);
            }
        }
        let mut areas = [0; 3];
        for &id in grid.as_flattened() {
            areas[usize::from(id)] += 1;
        }
        areas
    }
});

piece!(self_avoiding_chain: [
    #[derive(Clone, Copy, Data, PartialEq, Default)] struct Site(i16, i16);
] {
    pub fn f(x: f32, n: u32) -> (usize, f32) {
        let mut chain = [Site::default(); 20];
        let mut len = 1;
        let mut seed = n ^ x.to_bits();
        while len < chain.len() {
            seed = seed.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
            let Site(a, b) = chain[len - 1];
            let mut moves = [Site(a + 1, b), Site(a, b + 1), Site(a - 1, b), Site(a, b - 1)];
            moves.rotate_left((seed >> 30) as usize);
            let Some(&next) = moves.iter().find(|s| !chain[..len].contains(s)) else { break };
            chain[len] = next;
            len += 1;
        }
        let chain = &chain[..len];
        let (sa, sb) = chain.iter().fold((0, 0), |(a, b), s| (a + s.0, b + s.1));
        let (ca, cb) = (f32::from(sa) / len as f32, f32::from(sb) / len as f32);
        let spread: f32 = chain.iter().map(|&Site(a, b)| (a as f32 - ca).powi(2) + (b as f32 - cb).powi(2)).sum();
        (len, (spread / len as f32).sqrt())
    }
});

piece!(rubber_stress: [
    #[derive(Clone, Copy, Data)] struct MooneyRivlin { c1: f64, c2: f64 }
    #[derive(Clone, Copy, Data)] struct Filled<M> { matrix: M, fraction: f64 }
] {
    trait Hyperelastic {
        fn modulus(&self, stretch: f64) -> f64;
        fn stress(&self, stretch: f64) -> f64 { self.modulus(stretch) * (stretch - 1.0 / stretch.powi(2)) }
    }
    impl Hyperelastic for MooneyRivlin {
        fn modulus(&self, stretch: f64) -> f64 { 2.0 * (self.c1 + self.c2 / stretch) }
    }
    impl<M: Hyperelastic> Hyperelastic for Filled<M> {
        fn modulus(&self, stretch: f64) -> f64 {
            self.matrix.modulus(stretch) * (1.0 + 2.5 * self.fraction + 14.1 * self.fraction.powi(2))
        }
    }
    fn work(material: &impl Hyperelastic, stretch: f64) -> f64 {
        let h = (stretch - 1.0) / 8.0;
        (0..8).map(|i| material.stress(1.0 + (f64::from(i) + 0.5) * h) * h).sum()
    }
    pub fn f(x: f32, n: u32) -> (f64, f64) {
        let gum = MooneyRivlin { c1: 0.16, c2: 0.04 };
        let tyre = Filled { matrix: gum, fraction: n as f64 / 4000.0 };
        let stretch = (1.0 + f64::from(x) * 0.2).max(0.3);
        (work(&gum, stretch), work(&tyre, stretch))
    }
});

piece!(copolymer_blocks: [
    #[derive(Clone, Copy, Data, PartialEq, Eq)] enum Monomer { Styrene, Butadiene }
] {
    impl Monomer {
        const fn mass(self) -> f32 {
            match self { Self::Styrene => 104.15, Self::Butadiene => 54.09 }
        }
    }
    pub fn f(x: f32, n: u32) -> (usize, usize, f32) {
        let feed = (128.0 + 10.0 * x) as u8;
        let mut state = n + 1;
        let chain = [(); 24].map(|()| {
            state ^= state << 13;
            state ^= state >> 17;
            state ^= state << 5;
            if (state as u8) < feed { Monomer::Styrene } else { Monomer::Butadiene }
        });
        let blocks = || chain.chunk_by(|a, b| a == b);
        let longest = blocks().filter(|b| b[0] == Monomer::Styrene).map(<[_]>::len).max().unwrap_or(0);
        (blocks().count(), longest, chain.into_iter().map(Monomer::mass).sum())
    }
});

piece!(crack_growth: [
    use core::f32::consts::PI;
    use core::ops::ControlFlow;
    const TOUGHNESS: f32 = 45.0;
    const SPECTRUM: [(f32, u32); 3] = [(1.0, 200), (0.6, 1_500), (0.3, 12_000)];
] {
    pub fn f(x: f32, n: u32) -> (bool, u32, f32) {
        let peak = 160.0 + 12.0 * x;
        let flaw = 1e-3 + n as f32 * 1e-5;
        let outcome = SPECTRUM.iter().cycle().take(30).try_fold((0, flaw), |(cycles, a), &(level, count)| {
            let k = 1.12 * peak * level * (PI * a).sqrt();
            if k >= TOUGHNESS {
                return ControlFlow::Break((cycles, a));
            }
            let rate = if k < 4.0 { 0.0 } else { 2e-11 * k * k * k };
            ControlFlow::Continue((cycles + count, a + rate * count as f32))
        });
        let (ControlFlow::Break((cycles, a)) | ControlFlow::Continue((cycles, a))) = outcome;
        (outcome.is_break(), cycles, a)
    }
});

piece!(fibre_bundle: {
    pub fn f(x: f32, n: u32) -> (usize, f32, f32) {
        let mut strengths = [0.0_f32; 12];
        for (strength, i) in strengths.iter_mut().zip(1u32..) {
            *strength = 0.5 + (((n + 7) * i * i % 101) as f32 / 100.0).sqrt();
        }
        strengths.sort_unstable_by(f32::total_cmp);
        let capacity = strengths.iter().rev().zip(1..).map(|(s, alive)| s * alive as f32).fold(f32::MIN, f32::max);
        let mut intact = &strengths[..];
        while let [weakest, rest @ ..] = intact {
            if x.abs() / intact.len() as f32 <= *weakest {
                break;
            }
            intact = rest;
        }
        (intact.len(), capacity, intact.first().copied().unwrap_or_default())
    }
});

piece!(gcode_travel: [
    const PROGRAMS: [&[u8]; 3] = [b"G1 X40 Y30 F600", b"G0 X-12 Y5", b"G1 X7 Q2"];
    #[derive(Clone, Copy, Data)] enum Fault { BadNumber, UnknownWord(u8) }
] {
    fn number(text: &[u8]) -> Option<i32> {
        let (sign, digits) = text.strip_prefix(b"-").map_or((1, text), |rest| (-1, rest));
        digits.iter().try_fold(0, |acc, &d| d.is_ascii_digit().then(|| acc * 10 + i32::from(d - b'0'))).map(|v| sign * v)
    }
    fn seconds(line: &[u8], from: [f32; 2]) -> Result<f32, Fault> {
        let (mut to, mut feed) = (from, 3000.0);
        for word in line.split(|&b| b == b' ') {
            let Some((&letter, digits)) = word.split_first() else { continue };
            let value = number(digits).ok_or(Fault::BadNumber)? as f32;
            match letter {
                b'X' | b'Y' => to[usize::from(letter - b'X')] = value,
                b'F' => feed = value,
                b'G' => {}
                other => return Err(Fault::UnknownWord(other)),
            }
        }
        Ok(60.0 * ((to[0] - from[0]).powi(2) + (to[1] - from[1]).powi(2)).sqrt() / feed)
    }
    pub fn f(x: f32, n: u32) -> f32 {
        seconds(PROGRAMS[n as usize % 3], [x, n as f32 / 10.0]).unwrap_or_else(|fault| match fault {
            Fault::BadNumber => -1.0,
            Fault::UnknownWord(letter) => -f32::from(letter),
        })
    }
});

piece!(flow_shop: [
    #[derive(Clone, Copy, Data)] struct Job { id: u8, mill: u32, paint: u32 }
] {
    fn makespan<'a>(jobs: impl IntoIterator<Item = &'a Job>) -> u32 {
        let (mut milled, mut painted) = (0, 0);
        for job in jobs {
            milled += job.mill;
            painted = u32::max(painted, milled) + job.paint;
        }
        painted
    }
    pub fn f(x: f32, n: u32) -> (u32, u32, [u8; 6]) {
        let coats = x.abs().ceil() as u32;
        let mut jobs: [Job; 6] = core::array::from_fn(|i| {
            let k = i as u32 + 1;
            Job { id: i as u8, mill: 1 + n * k % 13, paint: 1 + (coats + 5 * k) % 11 }
        });
        let before = makespan(&jobs);
        // Johnson's rule.
        jobs.sort_unstable_by_key(|j| if j.mill < j.paint { (0, j.mill, j.id) } else { (1, u32::MAX - j.paint, j.id) });
        (before, makespan(&jobs), jobs.map(|j| j.id))
    }
});
