//! Games, graphs and puzzles.

piece!(poker_hand: [
    #[derive(Clone, Copy, Data, PartialEq, Eq, PartialOrd, Ord)]
    enum Hand { High(u8), Pair { rank: u8, kicker: u8 }, Triple(u8) }
] {
    fn rate(mut cards: [u8; 3]) -> Hand {
        cards.sort_unstable();
        match cards {
            [a, _, c] if a == c => Hand::Triple(a),
            [rank, b, kicker] | [kicker, rank, b] if rank == b => Hand::Pair { rank, kicker },
            [.., high] => Hand::High(high),
        }
    }
    pub fn f(_: f32, n: u32) -> i8 {
        let card = |place: u32| (n / place % 3) as u8;
        rate([card(1), card(3), card(9)]).cmp(&rate([card(27), card(81), card(243)])) as i8
    }
});

piece!(noughts_and_crosses: [
    const LINES: [[usize; 3]; 8] = [[0, 1, 2], [3, 4, 5], [6, 7, 8], [0, 3, 6], [1, 4, 7], [2, 5, 8], [0, 4, 8], [2, 4, 6]];
] {
    pub fn f(_: f32, n: u32) -> i32 {
        let board: [Option<bool>; 9] = std::array::from_fn(|cell| (!(n >> cell).is_multiple_of(3)).then(|| n >> cell & 1 == 1));
        let winner = LINES.iter().find_map(|&[a, b, c]| board[a].filter(|_| board[a] == board[b] && board[b] == board[c]));
        winner.map_or(-1, i32::from)
    }
});

piece!(knight_moves: {
    pub fn f(_: f32, n: u32) -> u64 {
        let (file, rank) = ((n % 8) as u8, (n / 8 % 8) as u8);
        let jumps = [(1, 2), (2, 1)].into_iter().flat_map(|(a, b): (i8, i8)| [(a, b), (-a, b), (a, -b), (-a, -b)]);
        jumps
            .filter_map(|(df, dr)| file.checked_add_signed(df).zip(rank.checked_add_signed(dr)))
            .filter(|&(file, rank)| file < 8 && rank < 8)
            .fold(0, |board, (file, rank)| board | 1 << (rank * 8 + file))
    }
});

piece!(set_bits: {
    pub fn f(_: f32, n: u32) -> u32 {
        let mut rest = n;
        let squares = std::iter::from_fn(|| {
            let square = (rest != 0).then(|| rest.trailing_zeros());
            rest &= rest.wrapping_sub(1);
            square
        });
        squares.map(|square| square * square).sum()
    }
});

piece!(stack_machine: [
    #[derive(Clone, Copy, Data)]
    enum Op { Push(f32), Add, Mul, Dup, Neg }
    #[derive(Clone, Copy, Data, Default)]
    struct Stack { items: [f32; 4], len: usize }
] {
    impl Stack {
        fn push(&mut self, value: f32) -> Option<()> {
            *self.items.get_mut(self.len)? = value;
            self.len += 1;
            Some(())
        }
        fn pop(&mut self) -> Option<f32> {
            self.len = self.len.checked_sub(1)?;
            Some(self.items[self.len])
        }
    }
    fn run(program: &[Op]) -> Option<f32> {
        let mut stack = Stack::default();
        for op in program {
            let result = match op {
                Op::Push(value) => *value,
                Op::Add => stack.pop()? + stack.pop()?,
                Op::Mul => stack.pop()? * stack.pop()?,
                Op::Dup => *stack.items[..stack.len].last()?,
                Op::Neg => -stack.pop()?,
            };
            stack.push(result)?;
        }
        stack.pop()
    }
    pub fn f(x: f32, n: u32) -> f32 {
        run(&[Op::Push(2.0), Op::Push(x), Op::Dup, Op::Mul, Op::Neg, Op::Add][n as usize % 3..]).unwrap_or(99.0)
    }
});

piece!(union_find: {
    fn root(parents: &mut [usize], mut node: usize) -> usize {
        while parents[node] != node {
            parents[node] = parents[parents[node]];
            node = parents[node];
        }
        node
    }
    pub fn f(_: f32, n: u32) -> usize {
        let mut parents: [usize; 8] = core::array::from_fn(|node| node);
        for edge in (0..5).map(|k| (n >> k) as usize) {
            let (a, b) = (root(&mut parents, edge % 8), root(&mut parents, edge / 3 % 8));
            parents[a.max(b)] = a.min(b);
        }
        parents.iter().enumerate().filter(|(node, parent)| node == *parent).count()
    }
});

piece!(shortest_paths: {
    pub fn f(_: f32, n: u32) -> [u32; 5] {
        let (mut distances, mut done) = ([u32::MAX; 5], [false; 5]);
        distances[0] = 0;
        while let Some(next) = (0..5).filter(|&node| !done[node]).min_by_key(|&node| distances[node]) {
            done[next] = true;
            let here = distances[next];
            for (other, distance) in distances.iter_mut().enumerate() {
                *distance = (*distance).min(here.saturating_add((n + 3) * (next * 5 + other + 1) as u32 % 17));
            }
        }
        distances
    }
});

piece!(next_permutation: {
    fn advance(items: &mut [u8]) -> bool {
        let Some(pivot) = items.windows(2).rposition(|pair| pair[0] < pair[1]) else { return false };
        let larger = items.iter().rposition(|item| *item > items[pivot]).unwrap();
        items.swap(pivot, larger);
        items[pivot + 1..].reverse();
        true
    }
    pub fn f(_: f32, n: u32) -> [u8; 4] {
        let mut items = [1, 2, 3, 4];
        for _ in 0..n % 30 {
            if !advance(&mut items) { break }
        }
        items
    }
});

piece!(slide_a_row: {
    pub fn f(_: f32, n: u32) -> [u32; 4] {
        let row = [n % 3, n / 3 % 3, n / 9 % 3, n / 27 % 3];
        let mut tiles = row.into_iter().filter(|&tile| tile != 0).peekable();
        let mut slid = [0; 4];
        for cell in &mut slid {
            if let Some(tile) = tiles.next() {
                *cell = tile + tiles.next_if_eq(&tile).unwrap_or(0);
            }
        }
        slid
    }
});

piece!(enemy_states: [
    #[derive(Clone, Copy, Data, Default)]
    enum State { #[default] Idle, Chase { ticks: u8 }, Flee(f32) }
] {
    impl State {
        fn step(&mut self, distance: f32) {
            use State::*;
            *self = match *self {
                Idle if distance < 4.0 => Chase { ticks: 0 },
                Chase { ticks: ticks @ ..3 } => Chase { ticks: ticks + 1 },
                Chase { .. } => Flee(distance),
                Flee(from) if distance > from + 2.0 => Idle,
                same => same,
            };
        }
    }
    pub fn f(x: f32, n: u32) -> f32 {
        let mut state = State::default();
        (0..n % 12).for_each(|tick| state.step(x + tick as f32));
        match state { State::Idle => -1.0, State::Chase { ticks } => f32::from(ticks), State::Flee(from) => from }
    }
});

piece!(sudoku_row: {
    pub fn f(_: f32, n: u32) -> u32 {
        let grid: [[u8; 4]; 4] = std::array::from_fn(|y| std::array::from_fn(|x| ((n as usize >> x) + y * x) as u8 % 5));
        let missing = (1..=4).find(|digit| !grid[n as usize % 4].contains(digit));
        missing.map_or(0, u32::from) + grid.iter().flatten().filter(|&&cell| cell == 0).count() as u32 * 10
    }
});

piece!(collatz_orbit: [#[derive(Clone, Copy, Data)] struct Orbit(u64);] {
    impl Iterator for Orbit {
        type Item = u64;
        fn next(&mut self) -> Option<u64> {
            self.0 = match self.0 { 0 | 1 => return None, even if even % 2 == 0 => even / 2, odd => 3 * odd + 1 };
            Some(self.0)
        }
    }
    pub fn f(_: f32, n: u32) -> (usize, u64) {
        Orbit(n.into()).enumerate().max_by_key(|&(_, height)| height).unwrap_or((0, 0))
    }
});
