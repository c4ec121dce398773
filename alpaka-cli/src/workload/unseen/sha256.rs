//! The SHA-256 digests of 64-byte messages, as in one level of a Merkle tree.

use crate::workload::definition::{Definition, Step, inputs};
use crate::workload::input::{self, Array};
use crate::workload::{Input, Sizes, check};
use alpaka::Result;
use alpaka::prelude::*;

const INITIAL: [u32; 8] = [
    0x6a09e667, 0xbb67ae85, 0x3c6ef372, 0xa54ff53a, 0x510e527f, 0x9b05688c, 0x1f83d9ab, 0x5be0cd19,
];
const K: [u32; 64] = [
    0x428a2f98, 0x71374491, 0xb5c0fbcf, 0xe9b5dba5, 0x3956c25b, 0x59f111f1, 0x923f82a4, 0xab1c5ed5,
    0xd807aa98, 0x12835b01, 0x243185be, 0x550c7dc3, 0x72be5d74, 0x80deb1fe, 0x9bdc06a7, 0xc19bf174,
    0xe49b69c1, 0xefbe4786, 0x0fc19dc6, 0x240ca1cc, 0x2de92c6f, 0x4a7484aa, 0x5cb0a9dc, 0x76f988da,
    0x983e5152, 0xa831c66d, 0xb00327c8, 0xbf597fc7, 0xc6e00bf3, 0xd5a79147, 0x06ca6351, 0x14292967,
    0x27b70a85, 0x2e1b2138, 0x4d2c6dfc, 0x53380d13, 0x650a7354, 0x766a0abb, 0x81c2c92e, 0x92722c85,
    0xa2bfe8a1, 0xa81a664b, 0xc24b8b70, 0xc76c51a3, 0xd192e819, 0xd6990624, 0xf40e3585, 0x106aa070,
    0x19a4c116, 0x1e376c08, 0x2748774c, 0x34b0bcb5, 0x391c0cb3, 0x4ed8aa4a, 0x5b9cca4f, 0x682e6ff3,
    0x748f82ee, 0x78a5636f, 0x84c87814, 0x8cc70208, 0x90befffa, 0xa4506ceb, 0xbef9a3f7, 0xc67178f2,
];
/// The block that follows a message of 512 bits.
const PADDING: [u32; 16] = [1 << 31, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 512];

#[device]
fn compress(state: [u32; 8], block: [u32; 16]) -> [u32; 8] {
    let mut w = [0u32; 64];
    for t in 0..16 {
        w[t] = block[t];
    }
    for t in 16..64 {
        let s0 = w[t - 15].rotate_right(7) ^ w[t - 15].rotate_right(18) ^ (w[t - 15] >> 3);
        let s1 = w[t - 2].rotate_right(17) ^ w[t - 2].rotate_right(19) ^ (w[t - 2] >> 10);
        w[t] = w[t - 16]
            .wrapping_add(s0)
            .wrapping_add(w[t - 7])
            .wrapping_add(s1);
    }
    let [mut a, mut b, mut c, mut d, mut e, mut f, mut g, mut h] = state;
    for t in 0..64 {
        let s1 = e.rotate_right(6) ^ e.rotate_right(11) ^ e.rotate_right(25);
        let choice = (e & f) ^ (!e & g);
        let t1 = h
            .wrapping_add(s1)
            .wrapping_add(choice)
            .wrapping_add(K[t])
            .wrapping_add(w[t]);
        let s0 = a.rotate_right(2) ^ a.rotate_right(13) ^ a.rotate_right(22);
        let majority = (a & b) ^ (a & c) ^ (b & c);
        (h, g, f, e) = (g, f, e, d.wrapping_add(t1));
        (d, c, b, a) = (c, b, a, t1.wrapping_add(s0).wrapping_add(majority));
    }
    let mixed = [a, b, c, d, e, f, g, h];
    std::array::from_fn(|i| state[i].wrapping_add(mixed[i]))
}

#[kernel]
fn sha256(acc: &impl Acc<1>, messages: View<[u32; 16]>, mut digests: ViewMut<[u32; 8]>) {
    for i in acc.elements(messages.len()) {
        digests[i] = compress(compress(INITIAL, messages[i]), PADDING);
    }
}

/// What `head -c 64 /dev/zero | sha256sum` prints.
const OF_ZEROS: [u32; 8] = [
    0xf5a5fd42, 0xd16a2030, 0x2798ef6e, 0xd309979b, 0x43003d23, 0x20d9f0e8, 0xea9831a9, 0x2759fb4b,
];

pub struct Sha256 {
    /// As big-endian words. The first is all zeros.
    messages: Array<[u32; 16]>,
}

impl Definition for Sha256 {
    type Output = [u32; 8];
    const UNIT: &str = "Ghashes/s";
    const SIZES: Sizes = Sizes {
        full: 1 << 24,
        full_on_cpu: 1 << 19,
        quick: 301,
        simulated: 4,
    };

    fn new(messages: usize) -> Self {
        let message = |i| {
            std::array::from_fn(|word| {
                if i == 0 {
                    0
                } else {
                    input::bits(word as u64, i) as u32
                }
            })
        };
        Self {
            messages: Array::new(messages, message),
        }
    }

    fn extents(&self) -> [usize; 1] {
        [self.messages.len]
    }

    fn inputs(&self) -> Vec<Box<dyn Input>> {
        inputs![self.messages]
    }

    fn work(&self) -> f64 {
        self.messages.len as f64
    }

    fn upload(&self, queue: &Queue) -> Result<impl Step<[u32; 8]>> {
        let messages = self.messages.upload(queue)?;
        Ok(move |queue: &Queue, digests: &mut Buffer<[u32; 8]>| {
            queue.enqueue(FrameSpec::over(messages.len()), sha256(&messages, digests))
        })
    }

    /// The known digest vouches for `compress`, which the host runs as plain Rust for the others.
    fn first_mismatch(&self, digests: &[[u32; 8]]) -> Option<String> {
        check::each_near("digest", digests.len(), |i| {
            let digest = match i {
                0 => OF_ZEROS,
                _ => compress(compress(INITIAL, self.messages.at(i)), PADDING),
            };
            (0..8).map(move |k| (f64::from(digests[i][k]), f64::from(digest[k]), 0.0))
        })
    }
}
