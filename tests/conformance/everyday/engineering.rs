//! Signals, images, control, chemistry and learning.

piece!(fir_filter: {
    fn convolve(signal: &[f32], taps: &[f32], out: &mut [f32]) {
        for (y, window) in out.iter_mut().zip(signal.windows(taps.len())) {
            *y = window.iter().rev().zip(taps).map(|(s, t)| s * t).sum();
        }
    }
    pub fn f(x: f32, n: u32) -> [f32; 4] {
        let mut out = [0.0; 4];
        convolve(&[x, 1.0, -x, 2.0, 0.5], &[0.25, 0.5, 0.25][n as usize % 3..], &mut out);
        out
    }
});

piece!(delay_line: {
    pub fn f(x: f32, n: u32) -> f32 {
        let mut history = [0.0f32; 4];
        for k in 0..n % 7 {
            history.copy_within(..3, 1);
            history[0] = x + k as f32 - 0.5 * history[3];
        }
        history.into_iter().map(f32::abs).sum()
    }
});

piece!(haar_step: {
    pub fn f(x: f32, n: u32) -> [f32; 6] {
        let (signal, mut out) = ([x, 1.0, 4.0, n as f32, -x, 2.0], [0.0; 6]);
        let (low, high) = out.split_at_mut(3);
        for ((pair, low), high) in signal.chunks(2).zip(low).zip(high) {
            (*low, *high) = (pair[0].midpoint(pair[1]), pair[0] - pair[1]);
        }
        out
    }
});

piece!(alpha_blend: [#[derive(Clone, Copy, Data)] struct Rgba([u8; 4]);] {
    impl From<u32> for Rgba {
        fn from(packed: u32) -> Self { Self(packed.to_le_bytes()) }
    }
    fn over(top: impl Into<Rgba>, Rgba(mut below): Rgba) -> Rgba {
        let Rgba([colour @ .., alpha]) = top.into();
        for (below, top) in below.iter_mut().zip(colour) {
            *below = ((top as u16 * alpha as u16 + *below as u16 * (255 - alpha) as u16) / 255) as u8;
        }
        Rgba(below)
    }
    pub fn f(x: f32, n: u32) -> [u8; 4] {
        over(x.to_bits() | n, (n * 4099).into()).0
    }
});

piece!(nearest_colour: [const PALETTE: [[u8; 3]; 4] = [[0, 0, 0], [255, 0, 0], [0, 200, 80], [255, 255, 255]];] {
    pub fn f(_: f32, n: u32) -> usize {
        let pixel = [n as u8, (n * 3) as u8, (n / 4) as u8];
        let distance = |colour: &[u8; 3]| -> u32 { std::iter::zip(colour, pixel).map(|(a, b)| u32::from(a.abs_diff(b)).pow(2)).sum() };
        PALETTE.iter().map(distance).enumerate().min_by(|a, b| a.1.cmp(&b.1)).unwrap().0
    }
});

piece!(pid_controller: [
    #[derive(Clone, Copy, Data)]
    struct Pid { gains: [f32; 3], integral: f32, previous: Option<f32> }
] {
    impl Pid {
        fn update(&mut self, error: f32) -> f32 {
            self.integral = (self.integral + error).clamp(-5.0, 5.0);
            let slope = self.previous.replace(error).map_or(0.0, |previous| error - previous);
            self.gains.iter().zip([error, self.integral, slope]).map(|(gain, term)| gain * term).sum()
        }
    }
    pub fn f(x: f32, n: u32) -> f32 {
        let mut pid = Pid { gains: [0.5, 0.125, 0.25], integral: 0.0, previous: None };
        (0..n % 6).fold(0.0, |level, _| level + pid.update(x - level))
    }
});

piece!(lookup_table: [const TABLE: [(f32, f32); 4] = [(-5.0, 1.0), (0.0, 3.0), (2.0, 2.5), (10.0, 8.0)];] {
    pub fn f(x: f32, _: u32) -> f32 {
        match TABLE.split_at(TABLE.partition_point(|knot| knot.0 <= x)) {
            ([.., (x0, y0)], [(x1, y1), ..]) => y0 + (y1 - y0) * (x - x0) / (x1 - x0),
            ([], [(_, y), ..]) | ([.., (_, y)], []) => *y,
            ([], []) => unreachable!(),
        }
    }
});

piece!(pivoted_elimination: {
    pub fn f(x: f32, n: u32) -> f32 {
        let mut rows = [[x, 2.0, 1.0], [1.0, n as f32, 3.0], [4.0, 0.5, -2.0]];
        for column in 0..3 {
            let pivot = (column..3).max_by(|&a, &b| rows[a][column].abs().total_cmp(&rows[b][column].abs())).unwrap();
            rows.swap(column, pivot);
            let (top, below) = rows[column..].split_first_mut().unwrap();
            for row in below {
                let factor = row[column] / top[column];
                row.iter_mut().zip(top.iter()).for_each(|(value, above)| *value -= factor * above);
            }
        }
        (0..3).map(|k| rows[k][k]).product()
    }
});

piece!(reaction_rates: [
    #[derive(Clone, Copy, Data)]
    enum Rate { Constant(f32), Saturating { most: f32, half: f32 }, Polynomial([f32; 3]) }
    const NETWORK: [Rate; 3] = [Rate::Constant(0.5), Rate::Saturating { most: 2.0, half: 20.0 }, Rate::Polynomial([1.0, -0.5, 0.25])];
] {
    impl Rate {
        fn at(&self, c: f32) -> f32 {
            match self {
                Self::Constant(k) => k * c,
                Self::Saturating { most, half } => most * c / (half + c),
                Self::Polynomial(terms) => terms.iter().rfold(0.0, |sum, term| sum * c + term),
            }
        }
    }
    pub fn f(x: f32, n: u32) -> f32 {
        NETWORK.iter().cycle().skip(n as usize % 3).take(2).map(|rate| rate.at(x)).sum()
    }
});

piece!(dense_layer: {
    fn relu(x: f32) -> f32 { x.max(0.0) }
    fn layer<const I: usize, const O: usize>(weights: &[[f32; I]; O], input: &[f32; I], activation: impl Fn(f32) -> f32) -> [f32; O] {
        weights.each_ref().map(|row| activation(row.iter().zip(input).map(|(w, v)| w * v).sum()))
    }
    pub fn f(x: f32, n: u32) -> [f32; 2] {
        layer(&[[0.5, -1.0, 0.25], [-0.5, 0.125, 1.0]], &[x, 1.0, n as f32 * 0.01], relu)
    }
});

piece!(decision_tree: [
    #[derive(Clone, Copy, Data)]
    enum Node { Split { feature: usize, below: f32, children: [u8; 2] }, Leaf(i32) }
    static TREE: [Node; 5] = [
        Node::Split { feature: 0, below: 0.0, children: [1, 2] },
        Node::Leaf(-1),
        Node::Split { feature: 1, below: 500.0, children: [3, 4] },
        Node::Leaf(3),
        Node::Leaf(7),
    ];
] {
    pub fn f(x: f32, n: u32) -> i32 {
        let (features, mut node) = ([x, n as f32], 0);
        loop {
            match &TREE[node] {
                Node::Leaf(class) => break *class,
                Node::Split { feature, below, children } => node = children[(features[*feature] >= *below) as usize] as usize,
            }
        }
    }
});

piece!(polygon_area: {
    fn edges(corners: &[(f32, f32)]) -> impl Iterator<Item = (&(f32, f32), &(f32, f32))> {
        corners.iter().zip(corners.iter().cycle().skip(1))
    }
    pub fn f(x: f32, n: u32) -> f32 {
        let corners = [(0.0, 0.0), (4.0, x), (5.0, 5.0), (x, 6.0), (-1.0, 2.0)];
        0.5 * edges(&corners[..3 + n as usize % 3]).map(|(a, b)| a.0 * b.1 - b.0 * a.1).sum::<f32>().abs()
    }
});
