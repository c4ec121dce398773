//! Radio, error correction, graphs and databases.

piece!(qam_soft_bits: [
    const LEVELS: [(u8, f32); 4] = [(0b00, -3.0), (0b01, -1.0), (0b11, 1.0), (0b10, 3.0)];
] {
    fn soft_bits(received: f32, noise: f32) -> [f32; 2] {
        [1, 0].map(|bit| {
            let nearest = |value: u8| {
                LEVELS.iter()
                    .filter(|(label, _)| label >> bit & 1 == value)
                    .map(|(_, level)| (received - level).powi(2))
                    .fold(f32::INFINITY, f32::min)
            };
            (nearest(1) - nearest(0)) / noise
        })
    }
    pub fn f(x: f32, n: u32) -> [i8; 4] {
        let mut out = [0; 4];
        let both = soft_bits(x / 3.0, 0.4).into_iter().chain(soft_bits(n as f32 / 125.0 - 4.0, 0.4));
        for (slot, llr) in out.iter_mut().zip(both) {
            *slot = (llr * 2.0).round_ties_even() as i8;
        }
        out
    }
});

piece!(preamble_sync: [
    use core::num::Wrapping;
    const BARKER: [i8; 7] = [1, 1, 1, -1, -1, 1, -1];
    #[derive(Clone, Copy, Data)] struct Ring<T, const N: usize> { items: [T; N], head: usize }
] {
    impl<T: Copy + Default, const N: usize> Ring<T, N> {
        fn new() -> Self { Self { items: [T::default(); N], head: 0 } }
        fn push(&mut self, item: T) {
            self.items[self.head] = item;
            self.head = (self.head + 1) % N;
        }
        fn iter(&self) -> impl Iterator<Item = &T> {
            let (newer, older) = self.items.split_at(self.head);
            older.iter().chain(newer)
        }
    }
    pub fn f(x: f32, n: u32) -> i32 {
        let mut noise = Wrapping(n);
        let mut window = Ring::<f32, { BARKER.len() }>::new();
        let found = (0..32_usize).position(|t| {
            noise = noise * Wrapping(22_695_477) + Wrapping(1);
            let chip = t.checked_sub(n as usize % 20).and_then(|i| BARKER.get(i)).map_or(0.0, |&c| f32::from(c));
            window.push(x * chip + ((noise >> 24).0 as f32 - 128.0) / 64.0);
            window.iter().zip(BARKER).map(|(s, c)| s * c as f32).sum::<f32>().abs() > 20.0
        });
        found.map_or(-1, |t| t as i32)
    }
});

piece!(cell_handover: [
    use core::cmp::Reverse;
    #[derive(Clone, Copy, Data, PartialEq, Eq, PartialOrd, Ord)] struct Dbm(i16);
    #[derive(Clone, Copy, Data)] struct Tower { id: u16, signal: Option<Dbm>, load: u8 }
] {
    fn target(serving: &Tower, others: &[Tower]) -> Option<u16> {
        let threshold = serving.signal.map(|Dbm(level)| Dbm(level + 3));
        others.iter()
            .filter(|t| t.signal > threshold && t.load < 90)
            .max_by_key(|t| (t.signal, Reverse(t.load)))
            .map(|t| t.id)
    }
    pub fn f(x: f32, n: u32) -> u16 {
        let towers = [(101, -8.0), (102, 0.0), (103, 5.0), (104, 12.0)].map(|(id, site): (u16, f32)| {
            let level = Dbm(-60 - (6.0 * (x - site).abs()) as i16);
            Tower { id, signal: (level >= Dbm(-120)).then_some(level), load: (n * u32::from(id) % 97) as u8 }
        });
        let [serving, others @ ..] = &towers;
        target(serving, others).unwrap_or(serving.id)
    }
});

piece!(reed_solomon_parity: [
    use core::ops::{BitXorAssign, Mul};
    #[derive(Clone, Copy, Data, PartialEq, Default)] struct Gf(u8);
    const TABLES: ([u8; 255], [u8; 256]) = {
        let (mut exp, mut log, mut value, mut i) = ([0; 255], [0; 256], 1u16, 0);
        while i < 255 {
            (exp[i], log[value as usize]) = (value as u8, i as u8);
            value = (value << 1) ^ if value & 0x80 != 0 { 0x11d } else { 0 };
            i += 1;
        }
        (exp, log)
    };
] {
    impl Mul for Gf {
        type Output = Gf;
        fn mul(self, rhs: Gf) -> Gf {
            let (exp, log) = &TABLES;
            if self == Gf(0) || rhs == Gf(0) { return Gf(0); }
            Gf(exp[(log[self.0 as usize] as usize + log[rhs.0 as usize] as usize) % 255])
        }
    }
    impl BitXorAssign for Gf { fn bitxor_assign(&mut self, rhs: Gf) { self.0 ^= rhs.0; } }
    pub fn f(x: f32, n: u32) -> [u8; 4] {
        let mut parity = [Gf::default(); 4];
        for byte in x.to_be_bytes().into_iter().chain(n.to_be_bytes()) {
            let feedback = Gf(byte ^ parity[0].0);
            parity.copy_within(1.., 0); parity[3] = Gf(0);
            parity.iter_mut().zip([15, 54, 120, 64].map(Gf)).for_each(|(p, g)| *p ^= g * feedback);
        }
        parity.map(|Gf(byte)| byte)
    }
});

piece!(viterbi_decode: [
    #[derive(Clone, Copy, Data, PartialEq, Eq, PartialOrd, Ord)] struct Survivor { errors: u32, bits: u16 }
] {
    fn symbol(register: usize) -> u32 {
        ((register & 0b111).count_ones() & 1) << 1 | (register & 0b101).count_ones() & 1
    }
    pub fn f(x: f32, n: u32) -> (u16, u32) {
        let damaged = x.abs() as u32;
        let received = (0..10).rev().map(|t| symbol((n >> t) as usize) ^ u32::from(t == damaged));
        let mut paths = [None::<Survivor>; 4];
        paths[0] = Some(Survivor { errors: 0, bits: 0 });
        for seen in received {
            paths = core::array::from_fn(|state| {
                [state, state | 4].into_iter().filter_map(|register| {
                    let Survivor { errors, bits } = paths[register >> 1]?;
                    Some(Survivor { errors: errors + (symbol(register) ^ seen).count_ones(), bits: bits << 1 | (state & 1) as u16 })
                }).min()
            });
        }
        paths.iter().flatten().min().map_or((0, u32::MAX), |s| (s.bits, s.errors))
    }
});

piece!(shortest_route: [
    const NODES: usize = 6;
    const LINKS: [&[(usize, f32)]; NODES] = [
        &[(1, 7.0), (2, 9.0), (5, 14.0)], &[(2, 10.0), (3, 15.0)], &[(3, 11.0), (5, 2.0)],
        &[(4, 6.0), (0, 20.0)], &[], &[(4, 9.0), (1, 3.0)],
    ];
] {
    pub fn f(x: f32, n: u32) -> (f32, usize) {
        let (source, goal) = (n as usize % NODES, n as usize / NODES % NODES);
        let mut cost = [f32::INFINITY; NODES];
        let mut previous = [None; NODES];
        let mut done = [false; NODES];
        cost[source] = 0.0;
        while let Some(u) = (0..NODES).filter(|&v| !done[v] && cost[v].is_finite()).min_by(|&a, &b| cost[a].total_cmp(&cost[b])) {
            done[u] = true;
            for &(v, delay) in LINKS[u] {
                let through = cost[u] + (delay + x).max(0.5);
                if through < cost[v] {
                    cost[v] = through;
                    previous[v] = Some(u);
                }
            }
        }
        let hops = core::iter::successors(previous[goal], |&v| previous[v]).count();
        (cost[goal].min(999.0), hops)
    }
});

piece!(spanning_tree: [
    #[derive(Clone, Copy, Data)] struct Sets<const N: usize> { parent: [u8; N] }
] {
    impl<const N: usize> Sets<N> {
        fn new() -> Self { Self { parent: core::array::from_fn(|i| i as u8) } }
        fn find(&mut self, mut v: usize) -> usize {
            while self.parent[v] as usize != v {
                self.parent[v] = self.parent[self.parent[v] as usize];
                v = self.parent[v].into();
            }
            v
        }
        fn union(&mut self, a: usize, b: usize) -> bool {
            let (a, b) = (self.find(a), self.find(b));
            self.parent[a.max(b)] = a.min(b) as u8;
            a != b
        }
    }
    pub fn f(x: f32, n: u32) -> u32 {
        let mut edges = [(0, 1), (0, 2), (1, 2), (1, 3), (2, 4), (3, 4), (3, 5), (4, 5), (0, 5)]
            .map(|(a, b): (usize, usize)| ((n * (a + 2 * b) as u32 + x.abs() as u32) % 23, a, b));
        edges.sort_unstable();
        let mut sets = Sets::<6>::new();
        edges.iter().filter(|&&(_, a, b)| sets.union(a, b)).map(|&(weight, ..)| weight).sum()
    }
});

piece!(merge_join: [
    use core::cmp::Ordering;
    #[derive(Clone, Copy, Data)] struct Order { customer: u32, cents: i64 }
    const DISCOUNTS: [(u32, Option<u8>); 5] = [(1, Some(10)), (3, None), (4, Some(25)), (8, Some(5)), (11, None)];
] {
    pub fn f(x: f32, n: u32) -> (u32, i64) {
        let orders = (0..10).map(|i| Order { customer: i * (n % 7 + 1) / 4, cents: (x * 100.0) as i64 + i64::from(i * n) });
        let (mut left, mut right) = (orders.peekable(), DISCOUNTS.iter().peekable());
        let (mut rows, mut total) = (0, 0);
        while let (Some(order), Some(&&(key, discount))) = (left.peek(), right.peek()) {
            match order.customer.cmp(&key) {
                Ordering::Less => { left.next(); }
                Ordering::Greater => { right.next(); }
                Ordering::Equal => {
                    rows += 1;
                    total += order.cents * (100 - discount.map_or(0, i64::from)) / 100;
                    left.next();
                }
            }
        }
        (rows, total)
    }
});

piece!(hash_group_by: [
    #[derive(Clone, Copy, Data)] struct Group { key: u32, rows: u32, sum: f32 }
    #[derive(Clone, Copy, Data, Default)] struct Table { slots: [Option<Group>; 8] }
] {
    impl Table {
        fn entry(&mut self, key: u32) -> Option<&mut Group> {
            let home = (u64::from(key).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 61) as usize;
            let slot = (home..8).chain(0..home).find(|&i| self.slots[i].is_none_or(|g| g.key == key))?;
            Some(self.slots[slot].get_or_insert(Group { key, rows: 0, sum: 0.0 }))
        }
    }
    pub fn f(x: f32, n: u32) -> (u32, u32, f32) {
        let mut table = Table::default();
        let mut spilled = 0;
        for row in 0..20 {
            match table.entry((row * row + n * row) % (n % 19 + 2)) {
                Some(group) => {
                    group.rows += 1;
                    group.sum += x + row as f32;
                }
                None => spilled += 1,
            }
        }
        let Some(top) = table.slots.iter().flatten().max_by_key(|g| g.rows) else { return (spilled, 0, 0.0) };
        (spilled, top.key, top.sum / top.rows as f32)
    }
});

piece!(where_clause: [
    #[derive(Clone, Copy, Data, PartialEq, Eq, PartialOrd, Ord)] enum Truth { False, Unknown, True }
    #[derive(Clone, Copy, Data)] enum Op { Between { column: usize, low: i32, high: i32 }, IsNull(usize), And, Or }
] {
    impl From<bool> for Truth {
        fn from(b: bool) -> Self { if b { Self::True } else { Self::False } }
    }
    fn eval(program: &[Op], row: &[Option<i32>]) -> Option<Truth> {
        let (mut stack, mut depth) = ([Truth::Unknown; 4], 0_usize);
        for op in program {
            let value = match *op {
                Op::Between { column, low, high } => row.get(column)?.map_or(Truth::Unknown, |v| (low..=high).contains(&v).into()),
                Op::IsNull(column) => row.get(column)?.is_none().into(),
                Op::And | Op::Or => {
                    depth = depth.checked_sub(2)?;
                    let (a, b) = (stack[depth], stack[depth + 1]);
                    if matches!(op, Op::And) { a.min(b) } else { a.max(b) }
                }
            };
            *stack.get_mut(depth)? = value;
            depth += 1;
        }
        stack[..depth].last().copied()
    }
    pub fn f(x: f32, n: u32) -> i8 {
        let row = [(x != 0.0).then_some(x as i32), 1000_u32.checked_div(n % 6).map(|v| v as i32)];
        let program = [Op::Between { column: 0, low: -2, high: 9 }, Op::Between { column: 1, low: 250, high: n as i32 }, Op::And, Op::IsNull(0), Op::Or];
        eval(&program, &row).map_or(-1, |truth| truth as i8)
    }
});
