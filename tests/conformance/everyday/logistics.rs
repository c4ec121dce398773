//! Scheduling, traffic, routing and inventory.

piece!(longest_job_first: {
    pub fn f(x: f32, n: u32) -> (u32, [u32; 3]) {
        let mut jobs: [u32; 9] = core::array::from_fn(|i| 1 + (n + 7) * (i as u32 + 2) % 19);
        jobs[0] += x.abs().ceil() as u32;
        jobs.sort_unstable_by(|a, b| b.cmp(a));
        let mut loads = [0u32; 3];
        for job in jobs {
            *loads.iter_mut().min_by_key(|load| **load).unwrap() += job;
        }
        (loads.into_iter().max().unwrap_or_default(), loads)
    }
});

piece!(task_response_time: [
    #[derive(Clone, Copy, Data)] struct Task { cost: u32, period: u32 }
] {
    fn response(task: &Task, higher: &[Task]) -> Option<u32> {
        let mut time = task.cost;
        loop {
            let next = task.cost + higher.iter().map(|t| time.div_ceil(t.period) * t.cost).sum::<u32>();
            if next > task.period { break None; }
            if next == time { break Some(time); }
            time = next;
        }
    }
    fn gcd(mut a: u32, mut b: u32) -> u32 {
        while b != 0 { (a, b) = (b, a % b); }
        a
    }
    pub fn f(x: f32, n: u32) -> (u32, u32) {
        let tasks = [(1, 5), (2 + n % 4, 12), (1 + x.abs() as u32, 30 + n % 20)].map(|(cost, period)| Task { cost, period });
        let total: Option<u32> = tasks.iter().enumerate().map(|(i, t)| response(t, &tasks[..i])).sum();
        (total.unwrap_or(u32::MAX), tasks.iter().fold(1, |lcm, t| lcm / gcd(lcm, t.period) * t.period))
    }
});

piece!(free_meeting_slot: [
    use core::ops::{BitOr, Not, Range};
    #[derive(Clone, Copy, Data, Default)] struct Slots(u64);
] {
    impl BitOr for Slots {
        type Output = Self;
        fn bitor(self, other: Self) -> Self { Self(self.0 | other.0) }
    }
    impl Not for Slots {
        type Output = Self;
        fn not(self) -> Self { Self(!self.0 & ((1 << 48) - 1)) }
    }
    impl Slots {
        fn span(range: Range<u32>) -> Self { Self(((1 << range.len()) - 1) << range.start) }
        fn first_run(self, length: u32) -> Option<u32> {
            let starts = (1..length).fold(self.0, |m, k| m & self.0 >> k);
            (starts != 0).then(|| starts.trailing_zeros())
        }
    }
    pub fn f(x: f32, n: u32) -> (i32, u32) {
        let meetings = [0..16, 24..26, 16 + n % 9..19 + n % 11 + n % 9, 36..48];
        let free = !meetings.into_iter().map(Slots::span).fold(Slots::default(), BitOr::bitor);
        (free.first_run(1 + x.abs() as u32).map_or(-1, |s| s as i32), free.0.count_ones())
    }
});

piece!(ring_road: [
    const ROAD: u32 = 60;
    #[derive(Clone, Copy, Data)] struct Car { cell: u32, speed: u32 }
] {
    fn xorshift(state: &mut u32) -> u32 {
        *state ^= *state << 13;
        *state ^= *state >> 17;
        *state ^= *state << 5;
        *state
    }
    pub fn f(x: f32, n: u32) -> (f32, bool) {
        let mut seed = (x.to_bits() ^ n) | 1;
        let mut cars: [Car; 10] = core::array::from_fn(|i| Car { cell: 4 * i as u32, speed: 0 });
        for _ in 0..20 {
            let mut ahead = cars.map(|c| c.cell);
            ahead.rotate_left(1);
            for (car, leader) in core::iter::zip(&mut cars, ahead) {
                let gap = (leader + ROAD - car.cell - 1) % ROAD;
                let dawdle = xorshift(&mut seed) % 100 < 25;
                car.speed = (car.speed + 1).min(5).min(gap).saturating_sub(dawdle.into());
                car.cell = (car.cell + car.speed) % ROAD;
            }
        }
        (cars.iter().map(|c| c.speed).sum::<u32>() as f32 / cars.len() as f32, cars.iter().all(|c| c.speed > 0))
    }
});

piece!(actuated_signal: [
    use core::ops::{Index, IndexMut};
    #[derive(Clone, Copy, Data, PartialEq)] enum Road { Main, Side }
    #[derive(Clone, Copy, Data)] enum Phase { Green(Road, u8), Amber { next: Road } }
    #[derive(Clone, Copy, Data, Default)] struct Queues([f32; 2]);
] {
    impl Index<Road> for Queues {
        type Output = f32;
        fn index(&self, road: Road) -> &f32 { &self.0[road as usize] }
    }
    impl IndexMut<Road> for Queues {
        fn index_mut(&mut self, road: Road) -> &mut f32 { &mut self.0[road as usize] }
    }
    pub fn f(x: f32, n: u32) -> [f32; 2] {
        let (mut queues, mut phase) = (Queues::default(), Phase::Green(Road::Main, 0));
        for _ in 0..20 + n % 50 {
            queues[Road::Main] += 0.5;
            queues[Road::Side] += 0.05 * x.abs();
            phase = match phase {
                Phase::Green(road, age @ 3..) if age >= 12 || queues[road] < 1.0 => Phase::Amber { next: if road == Road::Main { Road::Side } else { Road::Main } },
                Phase::Green(road, age) => {
                    queues[road] = (queues[road] - 1.2).max(0.0);
                    Phase::Green(road, age + 1)
                }
                Phase::Amber { next } => Phase::Green(next, 0),
            };
        }
        queues.0
    }
});

piece!(shortest_route: [
    const NODES: usize = 6;
    const ROADS: [&[(usize, u32)]; NODES] = [
        &[(1, 7), (2, 9), (5, 14)], &[(0, 7), (2, 10), (3, 15)], &[(3, 11), (5, 2)], &[(4, 6)], &[], &[(0, 14), (4, 9)],
    ];
] {
    fn dijkstra(from: usize, cost: impl Fn(usize, u32) -> u32) -> [Option<u32>; NODES] {
        let (mut dist, mut done) = ([None; NODES], [false; NODES]);
        dist[from] = Some(0);
        while let Some((d, node)) = (0..NODES).filter(|&v| !done[v]).filter_map(|v| Some((dist[v]?, v))).min() {
            done[node] = true;
            for &(to, length) in ROADS[node] {
                let via = d + cost(to, length);
                if dist[to].is_none_or(|old| via < old) { dist[to] = Some(via); }
            }
        }
        dist
    }
    pub fn f(x: f32, n: u32) -> (u32, u32) {
        let toll = (x.abs() * 2.0) as u32;
        let dist = dijkstra(n as usize % NODES, |to, length| if to == 2 { length + toll } else { length });
        (dist[4].unwrap_or(u32::MAX), dist.iter().flatten().sum())
    }
});

piece!(two_opt_tour: [
    type Stop = (i32, i32);
] {
    fn blocks(a: Stop, b: Stop) -> u32 { a.0.abs_diff(b.0) + a.1.abs_diff(b.1) }
    fn improve(tour: &mut [Stop]) -> u32 {
        let mut moves = 0;
        'search: loop {
            for i in 1..tour.len() - 2 {
                for j in i + 1..tour.len() - 1 {
                    let [a, b, c, d] = [i - 1, i, j, j + 1].map(|k| tour[k]);
                    if blocks(a, c) + blocks(b, d) < blocks(a, b) + blocks(c, d) {
                        tour[i..=j].reverse();
                        moves += 1;
                        continue 'search;
                    }
                }
            }
            return moves;
        }
    }
    pub fn f(x: f32, n: u32) -> (u32, u32) {
        let n = n as i32;
        let mut tour = [(0, 0), (8, 3), (x as i32, 5), (-4, -6), (n % 13, -n % 7), (2, 9), (-7, 1), (0, 0)];
        let moves = improve(&mut tour);
        (moves, tour.iter().zip(&tour[1..]).map(|(&a, &b)| blocks(a, b)).sum())
    }
});

piece!(oldest_stock_first: [
    #[derive(Clone, Copy, Data)] struct Lot { units: u32, cents: u64, expires: u16 }
] {
    fn pick(shelf: &mut [Option<Lot>], mut wanted: u32, today: u16) -> Result<u64, u32> {
        let mut cost = 0;
        for slot in shelf {
            slot.take_if(|lot| lot.expires < today);
            let Some(lot) = slot else { continue };
            let taken = lot.units.min(wanted);
            lot.units -= taken;
            wanted -= taken;
            cost += u64::from(taken) * lot.cents;
            if lot.units == 0 { *slot = None; }
            if wanted == 0 { return Ok(cost); }
        }
        Err(wanted)
    }
    pub fn f(x: f32, n: u32) -> (i64, u32) {
        let lot = |units, cents, expires| Some(Lot { units, cents, expires });
        let mut shelf = [lot(40, 199, 3), None, lot(120, 215, 9), lot(75, 189, 16), lot(200, 240, 30)];
        let outcome = pick(&mut shelf, n / 2, (x + 10.0) as u16);
        (outcome.map(|c| c as i64).unwrap_or_else(|short| -i64::from(short)), shelf.iter().flatten().map(|l| l.units).sum())
    }
});

piece!(container_check_digit: [
    const OWNERS: [&str; 4] = ["MSKU", "CSQU", "HLXU", "TGHU"];
    const LETTER_VALUES: [u32; 26] = {
        let (mut table, mut i, mut value) = ([0; 26], 0, 10);
        while i < 26 {
            if value % 11 == 0 { value += 1; }
            table[i] = value;
            value += 1;
            i += 1;
        }
        table
    };
] {
    pub fn f(x: f32, n: u32) -> (u32, bool) {
        let owner = OWNERS[n as usize % OWNERS.len()];
        let serial = n * 900 + (x.abs() * 90.0) as u32;
        let letters = owner.bytes().filter(u8::is_ascii_uppercase).map(|b| LETTER_VALUES[usize::from(b - b'A')]);
        let digits = (0..6).rev().map(|place| serial / 10u32.pow(place) % 10);
        let sum: u32 = letters.chain(digits).enumerate().map(|(i, v)| v << i).sum();
        (sum % 11 % 10, owner.starts_with("MS"))
    }
});

piece!(delivery_windows: [
    use core::time::Duration;
    #[derive(Clone, Copy, Data)] struct Visit { km: u32, opens: u64, closes: u64 }
    const ROUTE: [Visit; 4] = [
        Visit { km: 12, opens: 20, closes: 60 },
        Visit { km: 7, opens: 45, closes: 75 },
        Visit { km: 21, opens: 60, closes: 110 },
        Visit { km: 9, opens: 120, closes: 135 },
    ];
] {
    pub fn f(x: f32, n: u32) -> (bool, u64) {
        let per_km = Duration::from_millis((90_000.0 + 4_000.0 * x) as u64);
        let finish = ROUTE.iter().enumerate().try_fold(Duration::from_secs(u64::from(n) * 3), |clock, (i, visit)| {
            let arrival = (clock + per_km * visit.km).max(Duration::from_secs(visit.opens * 60));
            if arrival.as_secs() > visit.closes * 60 { Err(i) } else { Ok(arrival + Duration::from_secs(300)) }
        });
        (finish.is_ok(), finish.map_or_else(|late| late as u64, |t| t.as_secs()))
    }
});
