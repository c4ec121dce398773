//! Audio, music, video coding and typography.

piece!(biquad_cascade: [
    #[derive(Clone, Copy, Data, Default)] struct Biquad { b: [f32; 3], a: [f32; 2], z: [f32; 2] }
] {
    impl Biquad {
        fn low_pass(k: f32, q: f32) -> Self {
            let norm = (1.0 + k / q + k * k).recip();
            Self {
                b: [1.0, 2.0, 1.0].map(|c| c * k * k * norm),
                a: [2.0 * (k * k - 1.0) * norm, (1.0 - k / q + k * k) * norm],
                ..Default::default()
            }
        }
        fn tick(&mut self, input: f32) -> f32 {
            let Self { b: [b0, b1, b2], a: [a1, a2], z } = self;
            let out = b0.mul_add(input, z[0]);
            *z = [*b1 * input - *a1 * out + z[1], *b2 * input - *a2 * out];
            out
        }
    }
    pub fn f(x: f32, n: u32) -> [f32; 4] {
        let mut stages = [0.5412, 1.3066].map(|q| Biquad::low_pass(0.05 + n as f32 / 1200.0, q));
        let mut block = [0.0; 16];
        block[..6].fill(x);
        for sample in &mut block {
            *sample = stages.iter_mut().fold(*sample, |s, stage| stage.tick(s));
        }
        *block.last_chunk().unwrap()
    }
});

piece!(adpcm_encode: [
    const STEPS: [i16; 16] = [7, 13, 23, 41, 73, 130, 230, 408, 724, 1282, 2272, 4026, 7132, 12635, 22385, 32767];
    const ADJUST: [i8; 8] = [-1, -1, -1, -1, 1, 2, 3, 4];
    #[derive(Clone, Copy, Data, Default)] struct Encoder { predicted: i16, index: u8 }
] {
    impl Encoder {
        fn encode(&mut self, sample: i16) -> u8 {
            let step = i32::from(STEPS[self.index as usize]);
            let diff = i32::from(sample) - i32::from(self.predicted);
            let code = (diff.abs() * 4 / step).min(7);
            let delta = diff.signum() * ((2 * code + 1) * step / 8);
            self.predicted = (i32::from(self.predicted) + delta).clamp(i16::MIN.into(), i16::MAX.into()) as i16;
            self.index = self.index.saturating_add_signed(ADJUST[code as usize]).min(15);
            code as u8 | u8::from(diff.is_negative()) << 3
        }
    }
    pub fn f(x: f32, n: u32) -> (u32, i16) {
        let pcm: [i16; 8] = core::array::from_fn(|i| (x * 3000.0 * (i as f32 * n as f32 / 700.0).fract()) as i16);
        let mut encoder = Encoder::default();
        let mut packed = [0u8; 4];
        for (byte, pair) in packed.iter_mut().zip(pcm.chunks_exact(2)) {
            *byte = encoder.encode(pair[0]) | encoder.encode(pair[1]) << 4;
        }
        (u32::from_le_bytes(packed), encoder.predicted)
    }
});

piece!(note_envelope: [
    #[derive(Clone, Copy, Data)] enum Stage { Attack, Hold { left: u16 }, Release(f32), Done }
    #[derive(Clone, Copy, Data)] struct Envelope { stage: Stage, level: f32, rate: f32 }
] {
    impl Iterator for Envelope {
        type Item = f32;
        fn next(&mut self) -> Option<f32> {
            match &mut self.stage {
                Stage::Attack => {
                    self.level = (self.level + self.rate).min(1.0);
                    if self.level == 1.0 { self.stage = Stage::Hold { left: 5 }; }
                }
                Stage::Hold { left: 0 } => self.stage = Stage::Release(0.7),
                Stage::Hold { left } => *left -= 1,
                Stage::Release(_) if self.level < 0.01 => self.stage = Stage::Done,
                Stage::Release(decay) => self.level *= *decay,
                Stage::Done => return None,
            }
            Some(self.level)
        }
    }
    pub fn f(x: f32, n: u32) -> (f32, usize) {
        let mut envelope = Envelope { stage: Stage::Attack, level: 0.0, rate: 0.05 + x.abs() / 20.0 };
        let square = [1.0, 1.0, -1.0, -1.0].into_iter().cycle();
        let heard = envelope.by_ref().zip(square).take(n as usize % 40).map(|(gain, s)| gain * s).sum();
        (heard, envelope.count())
    }
});

piece!(chord_name: [
    #[derive(Clone, Copy, Data)] #[repr(u8)] enum Quality { Major = 1, Minor, Diminished, Seventh = 7 }
    const SHAPES: [(Quality, &[u8]); 4] = [
        (Quality::Seventh, &[0, 4, 7, 10]),
        (Quality::Major, &[0, 4, 7]),
        (Quality::Minor, &[0, 3, 7]),
        (Quality::Diminished, &[0, 3, 6]),
    ];
] {
    fn pitch_classes(notes: &[u8], shift: u8) -> u16 {
        notes.iter().fold(0, |set, note| set | 1 << ((note + shift) % 12))
    }
    pub fn f(x: f32, n: u32) -> (u32, u8) {
        let bass = (60.0 + x).round() as u8;
        let held = pitch_classes(&[0, 3 + (n % 2) as u8, 5 + (n / 2 % 3) as u8, (n / 6 % 12) as u8], bass);
        SHAPES
            .iter()
            .find_map(|&(quality, shape)| {
                let root = (0..12).find(|&root| pitch_classes(shape, root) & !held == 0)?;
                Some(("CCDDEFFGGAAB".chars().nth(root.into())? as u32, quality as u8))
            })
            .unwrap_or(('?' as u32, 0))
    }
});

piece!(midi_timing: [
    use core::time::Duration;
    const TICKS_PER_BEAT: u32 = 480;
] {
    fn read_varint(bytes: &mut impl Iterator<Item = u8>) -> Option<u32> {
        let mut value = 0;
        loop {
            let byte = bytes.next()?;
            value = value << 7 | u32::from(byte & 0x7f);
            if byte < 0x80 {
                break Some(value);
            }
        }
    }
    pub fn f(x: f32, n: u32) -> (u64, u32) {
        let track = [0x00, 0x90, 60, 0x80 | (n >> 7) as u8, n as u8 & 0x7f, 0x90, 64, 0x83, 0x60, 0x80, 60, 0x81];
        let beat = Duration::from_micros((6e7 / (120.0 + 4.0 * x)) as u64);
        let mut bytes = track.into_iter();
        let (mut elapsed, mut notes) = (Duration::ZERO, 0);
        while let Some(delta) = read_varint(&mut bytes) {
            elapsed += beat * delta / TICKS_PER_BEAT;
            if let (Some(0x90..=0x9f), Some(key)) = (bytes.next(), bytes.next()) && key >= 60 {
                notes += 1;
            }
        }
        (elapsed.as_millis() as u64, notes)
    }
});

piece!(motion_search: [
    const WIDTH: usize = 8;
] {
    fn block(frame: &[u8], left: usize, top: usize) -> impl Iterator<Item = &u8> {
        frame.chunks_exact(WIDTH).skip(top).take(4).flat_map(move |row| &row[left..][..4])
    }
    pub fn f(x: f32, n: u32) -> (i32, i32, u32) {
        let texture = |i: usize| (i * i * 7 + i * n as usize) as u8;
        let reference: [u8; WIDTH * WIDTH] = core::array::from_fn(texture);
        let current: [u8; WIDTH * WIDTH] = core::array::from_fn(|i| texture(i + n as usize % 10).saturating_add_signed(x as i8));
        let mut best = (0, 0, u32::MAX);
        'search: for dy in -2..=2_i32 {
            for dx in -2..=2_i32 {
                let sad: u32 = block(&current, 2, 2)
                    .zip(block(&reference, (2 + dx) as usize, (2 + dy) as usize))
                    .map(|(a, b)| u32::from(a.abs_diff(*b)))
                    .sum();
                let cost = sad + 4 * (dx.unsigned_abs() + dy.unsigned_abs());
                if cost < best.2 { best = (dx, dy, cost); }
                if sad == 0 { break 'search; }
            }
        }
        best
    }
});

piece!(residual_transform: [
    type Block = [[i32; 4]; 4];
    const ZIGZAG: [usize; 16] = [0, 1, 4, 8, 5, 2, 3, 6, 9, 12, 13, 10, 7, 11, 14, 15];
] {
    fn butterfly([a, b, c, d]: [i32; 4]) -> [i32; 4] {
        let (s0, s1, d0, d1) = (a + d, b + c, a - d, b - c);
        [s0 + s1, 2 * d0 + d1, s0 - s1, d0 - 2 * d1]
    }
    fn transpose<T: Copy, const R: usize, const C: usize>(m: [[T; C]; R]) -> [[T; R]; C] {
        core::array::from_fn(|c| m.map(|row| row[c]))
    }
    fn golomb_bits(level: i32) -> u32 {
        let code = 2 * level.unsigned_abs() - u32::from(level > 0);
        2 * (code + 1).ilog2() + 1
    }
    pub fn f(x: f32, n: u32) -> (usize, u32) {
        let residual: Block = core::array::from_fn(|r| core::array::from_fn(|c| (x * (r * c + c) as f32) as i32 - (n >> r & 7) as i32));
        let coeffs = transpose(transpose(residual.map(butterfly)).map(butterfly));
        let levels = ZIGZAG.map(|i| coeffs[i / 4][i % 4] / (4 << (n % 5)));
        let coded = levels.iter().rposition(|&l| l != 0).map_or(0, |last| last + 1);
        (coded, levels[..coded].iter().copied().map(golomb_bits).sum())
    }
});

piece!(intra_prediction: [
    #[derive(Clone, Copy, Data)] enum Mode { Dc, Vertical, Horizontal, Paeth }
] {
    impl TryFrom<u32> for Mode {
        type Error = u32;
        fn try_from(code: u32) -> Result<Self, u32> {
            [Mode::Dc, Mode::Vertical, Mode::Horizontal, Mode::Paeth].get(code as usize).copied().ok_or(code)
        }
    }
    fn predict(mode: Mode, left: Option<u8>, above: Option<u8>, corner: u8) -> u8 {
        match (mode, left, above) {
            (Mode::Vertical, _, Some(p)) | (Mode::Horizontal, Some(p), _) => p,
            (Mode::Dc, Some(l), Some(a)) => l.midpoint(a),
            (Mode::Paeth, Some(l), Some(a)) => {
                let base = l as i16 + a as i16 - corner as i16;
                [l, a, corner].into_iter().min_by_key(|&p| base.abs_diff(p.into())).unwrap()
            }
            _ => left.or(above).unwrap_or(128),
        }
    }
    pub fn f(x: f32, n: u32) -> u8 {
        let mode = (n % 5).try_into().unwrap_or(Mode::Dc);
        predict(mode, (x >= 0.0).then_some((x * 17.0) as u8), u8::try_from(n / 3).ok(), 90)
    }
});

piece!(line_breaking: [
    const TEXT: &str = "To AVOID a ragged edge, We fill each line with care";
    const KERNING: [((char, char), i32); 4] = [(('A', 'V'), -80), (('T', 'o'), -70), (('V', 'O'), -30), (('W', 'e'), -50)];
] {
    fn advance(c: char) -> i32 {
        match c {
            'i' | 'l' | 'I' | ',' => 280,
            'm' | 'w' | 'W' => 860,
            c if c.is_ascii_uppercase() => 700,
            _ => 500,
        }
    }
    fn width(word: &str) -> i32 {
        let kerning: i32 = word.chars().zip(word.chars().skip(1))
            .filter_map(|pair| KERNING.binary_search_by_key(&pair, |&(p, _)| p).ok())
            .map(|i| KERNING[i].1)
            .sum();
        word.chars().map(advance).sum::<i32>() + kerning
    }
    pub fn f(x: f32, n: u32) -> (u32, f32) {
        let (em, measure) = ((18.0 + x) / 1000.0, 100.0 + n as f32 / 4.0);
        let (mut lines, mut used, mut badness) = (1, 0.0, 0.0);
        for w in TEXT.split_ascii_whitespace().map(|word| width(word) as f32 * em) {
            if used > 0.0 && used + w > measure {
                badness += (measure - core::mem::take(&mut used)).powi(2);
                lines += 1;
            }
            used += w + 250.0 * em;
        }
        (lines, badness)
    }
});

piece!(glyph_winding: [
    type Point = (f32, f32);
    #[derive(Clone, Copy, Data)] enum Segment { Line(Point), Quad { control: Point, end: Point } }
    const OUTLINE: &[Segment] = &[
        Segment::Line((4.0, 0.0)),
        Segment::Quad { control: (12.0, 5.0), end: (4.0, 10.0) },
        Segment::Line((0.0, 10.0)), Segment::Line((0.0, 0.0)),
    ];
] {
    fn lerp(a: Point, b: Point, t: f32) -> Point { (a.0 + (b.0 - a.0) * t, a.1 + (b.1 - a.1) * t) }
    fn flatten(path: &[Segment], mut emit: impl FnMut(Point, Point)) {
        let mut pen = (0.0, 0.0);
        for segment in path {
            let start = pen;
            let mut line_to = |p| emit(core::mem::replace(&mut pen, p), p);
            match *segment {
                Segment::Line(end) => line_to(end),
                Segment::Quad { control, end } => (1..=4)
                    .map(|i| i as f32 / 4.0)
                    .for_each(|t| line_to(lerp(lerp(start, control, t), lerp(control, end, t), t))),
            }
        }
    }
    pub fn f(x: f32, n: u32) -> f32 {
        let (y, mut coverage) = (n as f32 / 90.0, 0.0_f32);
        flatten(OUTLINE, |a, b| if (a.1 <= y) != (b.1 <= y) {
            let (crossing, _) = lerp(a, b, (y - a.1) / (b.1 - a.1));
            coverage += (crossing - x + 0.5).clamp(0.0, 1.0).copysign(b.1 - a.1);
        });
        coverage.abs()
    }
});
