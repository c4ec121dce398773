//! Compression, hashing, cellular automata, processors and mapping.

piece!(run_length_encode: {
    fn encode(input: &[u8], out: &mut [u8]) -> Option<usize> {
        let mut slots = out.chunks_exact_mut(2);
        let mut written = 0;
        for run in input.chunk_by(|a, b| a == b) {
            slots.next()?.copy_from_slice(&[u8::try_from(run.len()).ok()?, run[0]]);
            written += 2;
        }
        Some(written)
    }
    pub fn f(x: f32, n: u32) -> (i32, [u8; 12]) {
        let row: [u8; 16] = core::array::from_fn(|i| (i as f32 * x.abs() / 25.0) as u8 + (n >> (i / 8) & 1) as u8);
        let mut packed = [0; 12];
        let length = encode(&row, &mut packed).map_or(-1, |len| len as i32);
        (length, packed)
    }
});

piece!(zigzag_varint: [
    #[derive(Clone, Copy, Data)] enum DecodeError { Truncated, TooLong }
] {
    fn write(value: i32, out: &mut [u8; 5]) -> &[u8] {
        let (mut rest, mut len) = (((value << 1) ^ (value >> 31)).cast_unsigned(), 0);
        while rest >= 0x80 {
            out[len] = rest as u8 | 0x80;
            rest >>= 7;
            len += 1;
        }
        out[len] = rest as u8;
        &out[..=len]
    }
    fn read(bytes: &mut &[u8]) -> Result<i32, DecodeError> {
        let mut raw = 0_u32;
        for shift in (0..32).step_by(7) {
            let (&byte, rest) = bytes.split_first().ok_or(DecodeError::Truncated)?;
            *bytes = rest;
            raw |= u32::from(byte & 0x7f) << shift;
            if byte < 0x80 { return Ok((raw >> 1) as i32 ^ -((raw & 1) as i32)); }
        }
        Err(DecodeError::TooLong)
    }
    pub fn f(x: f32, n: u32) -> (i32, u32) {
        let mut buffer = [0; 5];
        let bytes = write((x * (n * n) as f32) as i32, &mut buffer);
        let mut received = &bytes[..bytes.len().min(3)];
        (read(&mut received).unwrap_or_else(|e| i32::MIN + e as i32), bytes.len() as u32)
    }
});

piece!(longest_back_reference: [
    use core::cmp::Reverse;
    const TEXT: &[u8] = b"the rain in spain stays mainly in the plain";
] {
    fn longest_match(text: &[u8], at: usize, window: usize) -> Option<(usize, usize)> {
        let ahead = &text[at..];
        (at.saturating_sub(window)..at)
            .map(|start| (at - start, text[start..].iter().zip(ahead).take_while(|(a, b)| a == b).count()))
            .filter(|&(_, length)| length >= 2)
            .max_by_key(|&(distance, length)| (length, Reverse(distance)))
    }
    pub fn f(x: f32, n: u32) -> (u16, u16, u8) {
        let at = n as usize % TEXT.len();
        match longest_match(TEXT, at, 8 + (2.0 * x.abs()) as usize) {
            Some((distance, length)) => (distance as u16, length as u16, TEXT.get(at + length).copied().unwrap_or(b'\0')),
            None => (0, 0, TEXT[at].to_ascii_uppercase()),
        }
    }
});

piece!(chunk_checksum: [
    const POLYNOMIAL: u32 = 0xedb8_8320;
    const TABLE: [u32; 256] = {
        let mut table = [0; 256];
        let mut i = 0;
        while i < 256 {
            let (mut crc, mut bit) = (i as u32, 0);
            while bit < 8 {
                crc = if crc & 1 == 1 { crc >> 1 ^ POLYNOMIAL } else { crc >> 1 };
                bit += 1;
            }
            table[i] = crc;
            i += 1;
        }
        table
    };
] {
    fn crc32(bytes: impl Iterator<Item = u8>) -> u32 {
        !bytes.fold(!0, |crc, byte| TABLE[usize::from(crc as u8 ^ byte)] ^ crc >> 8)
    }
    pub fn f(x: f32, n: u32) -> u32 {
        crc32("IDAT".bytes().chain([n, x.to_bits()].into_iter().flat_map(u32::to_be_bytes)))
    }
});

piece!(probing_counter: [
    #[derive(Clone, Copy, Data)] struct Table<const N: usize> { slots: [Option<(u32, u16)>; N] }
] {
    fn mix(key: u32) -> u64 {
        let wide = u128::from(u64::from(key) ^ 0xa076_1d64_78bd_642f) * 0xe703_7ed1_a0b4_28db;
        (wide >> 64) as u64 ^ wide as u64
    }
    impl<const N: usize> Table<N> {
        fn entry(&mut self, key: u32) -> Option<&mut u16> {
            const { assert!(N.is_power_of_two()) };
            let home = (mix(key) >> (u64::BITS - N.ilog2())) as usize;
            let index = (home..N).chain(0..home).find(|&i| self.slots[i].is_none_or(|(k, _)| k == key))?;
            Some(&mut self.slots[index].get_or_insert((key, 0)).1)
        }
    }
    pub fn f(x: f32, n: u32) -> (u32, u16, u32) {
        let mut table = Table { slots: [None; 8] };
        let mut dropped = 0;
        for i in 0..14 {
            match table.entry((n + i * i) % (5 + x.abs() as u32)) {
                Some(count) => *count += 1,
                None => dropped += 1,
            }
        }
        let (key, count) = table.slots.into_iter().flatten().max_by_key(|&(_, count)| count).unwrap_or((0, 0));
        (key, count, dropped)
    }
});

piece!(life_on_a_torus: [
    type Board = [u8; 8];
    const GLIDER: Board = [0b010, 0b100, 0b111, 0, 0, 0, 0, 0];
] {
    fn step(board: &Board) -> Board {
        core::array::from_fn(|y| {
            let rows = [board[(y + 7) % 8], board[y], board[(y + 1) % 8]];
            (0..u8::BITS).fold(0, |next, x| {
                let alive = board[y] >> x & 1 != 0;
                let block: u32 = rows.iter().map(|row| (row & 0b1000_0011_u8.rotate_left(x)).count_ones()).sum();
                next | u8::from(matches!((alive, block - u32::from(alive)), (true, 2 | 3) | (false, 3))) << x
            })
        })
    }
    pub fn f(x: f32, n: u32) -> (u64, bool) {
        let mut board = GLIDER;
        board[5] = (x * 9.0) as i8 as u8;
        board.rotate_right(n as usize % 8);
        for _ in 0..n % 5 {
            board = step(&board);
        }
        (u64::from_be_bytes(board), step(&board) == board)
    }
});

piece!(langtons_ant: [
    #[derive(Clone, Copy, Data)] enum Heading { North, East, South, West }
] {
    impl Heading {
        const ALL: [Self; 4] = [Self::North, Self::East, Self::South, Self::West];
        fn turn(self, quarters: i32) -> Self { Self::ALL[(self as i32 + quarters).rem_euclid(4) as usize] }
        const fn offset(self) -> (isize, isize) {
            match self { Self::North => (0, -1), Self::East => (1, 0), Self::South => (0, 1), Self::West => (-1, 0) }
        }
    }
    pub fn f(x: f32, n: u32) -> (u32, u32, u32) {
        let mut grid = [[false; 7]; 7];
        let (mut col, mut row, mut heading) = (3_usize, 3_usize, Heading::North.turn(x as i32));
        for _ in 0..n / 8 {
            let Some(cell) = grid.get_mut(row).and_then(|cells| cells.get_mut(col)) else { break };
            heading = heading.turn(if *cell { -1 } else { 1 });
            *cell ^= true;
            let (dx, dy) = heading.offset();
            let Some(next) = col.checked_add_signed(dx).zip(row.checked_add_signed(dy)) else { break };
            (col, row) = next;
        }
        (col as u32, row as u32, grid.as_flattened().iter().map(|&black| black as u32).sum())
    }
});

piece!(register_machine: [
    #[derive(Clone, Copy, Data)] enum Op { Add(usize, usize), AddImmediate(usize, i8), BranchNonZero { reg: usize, offset: i8 } }
    const PROGRAM: [u16; 5] = [0x1001, 0x2103, 0x22ff, 0x32fd, 0x0000];
] {
    impl TryFrom<u16> for Op {
        type Error = u16;
        fn try_from(word: u16) -> Result<Self, u16> {
            let [high, low] = word.to_be_bytes();
            Ok(match (high >> 4, usize::from(high & 3)) {
                (1, reg) => Op::Add(reg, usize::from(low & 3)),
                (2, reg) => Op::AddImmediate(reg, low as i8),
                (3, reg) => Op::BranchNonZero { reg, offset: low as i8 },
                _ => return Err(word),
            })
        }
    }
    pub fn f(x: f32, n: u32) -> ([i16; 4], bool) {
        let (mut regs, mut pc, mut overflow) = ([0, (x * 400.0) as i16, 1 + (n % 20) as i16, 0], 0_usize, false);
        while let Some(&word) = PROGRAM.get(pc) && let Ok(op) = Op::try_from(word) {
            match op {
                Op::Add(to, from) => { let wrapped; (regs[to], wrapped) = regs[to].overflowing_add(regs[from]); overflow |= wrapped; }
                Op::AddImmediate(to, value) => regs[to] = regs[to].wrapping_add(value.into()),
                Op::BranchNonZero { reg, offset } => if regs[reg] != 0 { pc = pc.wrapping_add_signed(offset.into()); continue; },
            }
            pc += 1;
        }
        (regs, overflow)
    }
});

piece!(set_associative_cache: [
    const LINE_BYTES: u32 = 64;
    #[derive(Clone, Copy, Default, Data)] struct Cache { sets: [[Option<u32>; 3]; 4], hits: u32, evictions: u32 }
] {
    impl Cache {
        fn touch(&mut self, address: u32) {
            let line = address >> LINE_BYTES.trailing_zeros();
            let (tag, set) = (line / 4, &mut self.sets[line as usize % 4]);
            if let Some(way) = set.iter().position(|&held| held == Some(tag)) {
                set[..=way].rotate_right(1);
                self.hits += 1;
            } else {
                set.rotate_right(1);
                self.evictions += u32::from(set[0].replace(tag).is_some());
            }
        }
    }
    pub fn f(x: f32, n: u32) -> (u32, u32) {
        let mut cache = Cache::default();
        let stride = (x.abs() * 20.0) as u32 + 4;
        (0..10).chain((0..10).rev()).for_each(|i| cache.touch(n.next_multiple_of(4) + i * stride));
        (cache.hits, cache.evictions)
    }
});

piece!(geohash_cell: [
    const ALPHABET: &[u8; 32] = b"0123456789bcdefghjkmnpqrstuvwxyz";
    #[derive(Clone, Copy, Data)] struct Span { low: f64, high: f64 }
] {
    impl Span {
        fn halve(&mut self, value: f64) -> bool {
            let mid = (self.low + self.high) / 2.0;
            let upper = value >= mid;
            *(if upper { &mut self.low } else { &mut self.high }) = mid;
            upper
        }
    }
    pub fn f(x: f32, n: u32) -> ([u8; 6], u32) {
        let longitude = (f64::from(n) * 0.73 + 180.0).rem_euclid(360.0) - 180.0;
        let mut axes = [(Span { low: -180.0, high: 180.0 }, longitude), (Span { low: -90.0, high: 90.0 }, f64::from(x) * 5.5)];
        let mut bits = (0..).map(|i: usize| {
            let (span, value) = &mut axes[i % 2];
            span.halve(*value)
        });
        let mut hash = [0; 6];
        for letter in &mut hash {
            *letter = ALPHABET[bits.by_ref().take(5).fold(0, |code, bit| code << 1 | usize::from(bit))];
        }
        (hash, hash.iter().filter(|c| c.is_ascii_digit()).count() as u32)
    }
});
