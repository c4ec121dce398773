//! Text, biology and codecs.

piece!(gc_content: {
    pub fn f(_: f32, n: u32) -> f32 {
        let read = &b"GATTACAGGCCTTAACGCGT"[n as usize % 7..];
        read.iter().filter(|base| matches!(base, b'G' | b'C')).count() as f32 / read.len() as f32
    }
});

piece!(reverse_complement: {
    fn complement(base: u8) -> u8 {
        match base { b'A' => b'T', b'T' => b'A', b'C' => b'G', b'G' => b'C', other => other }
    }
    pub fn f(_: f32, n: u32) -> [u8; 8] {
        let mut strand = *b"ACGTTGNA";
        strand.rotate_left(n as usize % 8);
        strand.reverse();
        strand.map(complement)
    }
});

piece!(edit_distance: {
    fn distance(a: &[u8], b: &[u8]) -> usize {
        let mut row: [usize; 9] = std::array::from_fn(|j| j);
        for (i, ca) in a.iter().enumerate() {
            let mut diagonal = std::mem::replace(&mut row[0], i + 1);
            for (j, cb) in b.iter().enumerate() {
                let best = (diagonal + usize::from(ca != cb)).min(row[j] + 1).min(row[j + 1] + 1);
                diagonal = std::mem::replace(&mut row[j + 1], best);
            }
        }
        row[b.len()]
    }
    pub fn f(_: f32, n: u32) -> usize {
        distance(&b"saturday"[n as usize % 5..], &b"sundays"[..n as usize % 8])
    }
});

piece!(kmer_codes: {
    pub fn f(_: f32, n: u32) -> u32 {
        let code = |kmer: &[u8]| kmer.iter().fold(0, |code, &base| code << 2 | u32::from(base >> 1 & 3));
        b"ACGTACGGTCA".windows(n as usize % 4 + 1).map(code).max().unwrap_or_default()
    }
});

piece!(parse_decimal: [
    #[derive(Clone, Copy, Data, PartialEq)]
    enum Fault { Empty, Digit(usize), Overflow }
] {
    fn parse(text: &[u8]) -> Result<u16, Fault> {
        if text.is_empty() {
            return Err(Fault::Empty);
        }
        text.iter().enumerate().try_fold(0u16, |value, (at, &byte)| {
            let digit = char::from(byte).to_digit(10).ok_or(Fault::Digit(at))?;
            value.checked_mul(10).and_then(|tens| tens.checked_add(digit as u16)).ok_or(Fault::Overflow)
        })
    }
    pub fn f(_: f32, n: u32) -> i32 {
        match parse(&b"1234567x9"[n as usize % 5..][..n as usize % 6]) {
            Ok(value) => value.into(),
            Err(Fault::Digit(at)) => -(at as i32),
            Err(fault) => if fault == Fault::Empty { -100 } else { -200 },
        }
    }
});

piece!(luhn_check: {
    pub fn f(_: f32, n: u32) -> u32 {
        let digits = std::iter::successors(Some(n * 7919), |rest| (*rest >= 10).then_some(rest / 10)).map(|rest| rest % 10);
        digits.zip([1, 2].into_iter().cycle()).map(|(digit, weight)| digit * weight).map(|v| v / 10 + v % 10).sum::<u32>() % 10
    }
});

piece!(caesar_cipher: {
    pub fn f(_: f32, n: u32) -> [u8; 12] {
        let mut text = *b"Hello, World";
        for letter in text.iter_mut().filter(|letter| letter.is_ascii_alphabetic()) {
            let first = if letter.is_ascii_lowercase() { b'a' } else { b'A' };
            *letter = first + (*letter - first + (n % 26) as u8) % 26;
        }
        text
    }
});

piece!(word_count: {
    pub fn f(_: f32, n: u32) -> usize {
        let line = &b"  the quick  brown fox "[n as usize % 20..];
        line.split(|byte| *byte == b' ').filter(|word| !word.is_empty()).count()
    }
});

piece!(base64_group: [
    const ALPHABET: &[u8; 64] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
] {
    pub fn f(x: f32, n: u32) -> [u8; 4] {
        let [_, a, b, c] = (x.to_bits() ^ n).to_be_bytes();
        let group = u32::from_be_bytes([0, a, b, c]);
        [18, 12, 6, 0].map(|shift| ALPHABET[(group >> shift) as usize & 63])
    }
});

piece!(crc32: {
    pub fn f(x: f32, n: u32) -> u32 {
        let bytes = x.to_le_bytes().into_iter().chain(n.to_le_bytes());
        !bytes.fold(u32::MAX, |crc, byte| {
            (0..8).fold(crc ^ u32::from(byte), |crc, _| (crc >> 1) ^ (0xEDB8_8320 & (crc & 1).wrapping_neg()))
        })
    }
});

piece!(varint_round_trip: {
    fn encode(mut value: u64, out: &mut [u8]) -> usize {
        let mut len = 0;
        while value >= 0x80 {
            out[len] = value as u8 | 0x80;
            value >>= 7;
            len += 1;
        }
        out[len] = value as u8;
        len + 1
    }
    fn decode(bytes: &[u8]) -> Option<u64> {
        let end = bytes.iter().position(|byte| byte & 0x80 == 0)?;
        Some(bytes[..=end].iter().rev().fold(0, |value, byte| value << 7 | u64::from(byte & 0x7F)))
    }
    pub fn f(_: f32, n: u32) -> u64 {
        let mut buffer = [0; 10];
        let len = encode(u64::from(n).pow(4), &mut buffer);
        decode(&buffer[..len]).expect("it was just encoded") + len as u64
    }
});

piece!(run_lengths: {
    pub fn f(_: f32, n: u32) -> usize {
        let bits: [u32; 10] = std::array::from_fn(|bit| n >> bit & 1);
        bits.chunk_by(|a, b| a == b).map(|run| run.len()).max().unwrap()
    }
});

piece!(balanced_brackets: {
    pub fn f(_: f32, n: u32) -> bool {
        let mut depths = b"(()(()))()"[n as usize % 10..].iter().scan(0, |depth, &bracket| {
            *depth += if bracket == b'(' { 1 } else { -1 };
            Some(*depth)
        });
        depths.all(|depth| depth >= 0)
    }
});
