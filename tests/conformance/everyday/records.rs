//! Money, dates, networks, statistics and number theory.

piece!(tax_brackets: [const BRACKETS: &[(u32, u32)] = &[(0, 0), (100, 10), (400, 25), (800, 40)];] {
    pub fn f(_: f32, n: u32) -> u32 {
        let tops = BRACKETS.iter().skip(1).map(|bracket| bracket.0).chain(std::iter::once(u32::MAX));
        BRACKETS.iter().zip(tops).map(|(&(floor, rate), top)| n.min(top).saturating_sub(floor) * rate).sum()
    }
});

piece!(max_drawdown: {
    pub fn f(x: f32, n: u32) -> f32 {
        let prices = [10.0, 12.0 + x, 9.0, n as f32 * 0.02, 11.0];
        let drops = prices.iter().scan(f32::MIN, |peak, &price| { *peak = peak.max(price); Some(*peak - price) });
        drops.reduce(f32::max).unwrap()
    }
});

piece!(present_value: {
    pub fn f(x: f32, n: u32) -> f64 {
        let discounts = std::iter::successors(Some(1.0), |factor| Some(factor / 1.05));
        std::iter::repeat_n(f64::from(x), n as usize % 9).zip(discounts).map(|(cash, factor)| cash * factor).sum()
    }
});

piece!(best_order: [
    #[derive(Clone, Copy, Data, PartialEq, Eq, PartialOrd, Ord)]
    struct Order { price: u32, time: u32 }
] {
    pub fn f(_: f32, n: u32) -> [u32; 4] {
        let mut book = [1, 2, 3, 4].map(|time| Order { price: n * time % 3, time });
        book.sort_by_key(|order| (std::cmp::Reverse(order.price), order.time));
        book[3] = book[3].min(book[0]);
        book.map(|order| order.time)
    }
});

piece!(fixed_point_money: {
    pub fn f(x: f32, n: u32) -> i64 {
        let (cents, rate) = (x as i64 * 1_000_000_000_000_007, i64::from(n) * 1_000_003);
        i64::try_from(i128::from(cents) * i128::from(rate) / 1_000_000).unwrap_or(i64::MAX)
    }
});

piece!(day_of_year: [const DAYS: [u32; 12] = [31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31];] {
    pub fn f(_: f32, n: u32) -> u32 {
        let (year, month) = (1600 + n, n as usize % 12);
        let is_leap = matches!((year % 4, year % 100, year % 400), (_, _, 0) | (0, 1.., _));
        DAYS[..month].iter().sum::<u32>() + u32::from(is_leap && month > 1)
    }
});

piece!(packet_header: {
    fn parse(packet: &[u8]) -> Option<(u16, &[u8])> {
        let [0x45, high, low, payload @ ..] = packet else { return None };
        Some((u16::from_be_bytes([*high, *low]), payload))
    }
    pub fn f(_: f32, n: u32) -> u32 {
        let packet = [0x44 + (n & 1) as u8, 1, n as u8, 7, 8, 9];
        parse(&packet[..n as usize % 7]).map_or(0, |(id, payload)| u32::from(id) + payload.len() as u32)
    }
});

piece!(internet_checksum: {
    pub fn f(x: f32, n: u32) -> u16 {
        let bytes = (u64::from(x.to_bits()) << 20 | u64::from(n)).to_be_bytes();
        let words = bytes.chunks_exact(2).map(|pair| u16::from_be_bytes(pair.try_into().unwrap()));
        !words.fold(0u16, |sum, word| { let (sum, carry) = sum.overflowing_add(word); sum + carry as u16 })
    }
});

piece!(median_and_spread: {
    pub fn f(x: f32, n: u32) -> (f32, f32) {
        let mut sample = [x, 3.5, -2.0, n as f32 * 0.01, 0.25];
        sample.sort_by(|a, b| a.partial_cmp(b).unwrap());
        let median = sample[sample.len() / 2];
        let mut deviations = sample.map(|value| (value - median).abs());
        deviations.sort_unstable_by(f32::total_cmp);
        (median, deviations[2])
    }
});

piece!(running_variance: [#[derive(Clone, Copy, Data, Default)] struct Moments { count: u32, mean: f32, squares: f32 }] {
    impl Moments {
        fn with(self, value: f32) -> Self {
            let (count, delta) = (self.count + 1, value - self.mean);
            let mean = self.mean + delta / count as f32;
            Self { count, mean, squares: self.squares + delta * (value - mean) }
        }
    }
    pub fn f(x: f32, n: u32) -> f32 {
        (1..=n % 9).map(|k| x / k as f32).fold(Moments::default(), Moments::with).squares
    }
});

piece!(weighted_choice: {
    pub fn f(x: f32, _: u32) -> usize {
        let cumulative = [-6.0, -1.5, 0.0, 4.5, 12.0];
        cumulative.binary_search_by(|edge: &f32| edge.total_cmp(&x)).unwrap_or_else(|gap| gap)
    }
});

piece!(modular_power: {
    pub fn f(_: f32, n: u32) -> u64 {
        const PRIME: u64 = (1 << 61) - 1;
        let times = |a: u64, b: u64| (a as u128 * b as u128 % PRIME as u128) as u64;
        (0..u32::BITS - n.leading_zeros()).rev().fold(1, |power, bit| {
            let squared = times(power, power);
            if n >> bit & 1 == 1 { times(squared, 37) } else { squared }
        })
    }
});

piece!(prime_sieve: {
    pub fn f(_: f32, n: u32) -> usize {
        let mut is_prime = [true; 100];
        is_prime[..2].fill(false);
        for p in (2..).take_while(|p| p * p < 100) {
            is_prime.iter_mut().skip(p * p).step_by(p).for_each(|flag| *flag = false);
        }
        (0..100).filter(|&k| is_prime[k]).nth(n as usize % 30).unwrap_or(0)
    }
});
