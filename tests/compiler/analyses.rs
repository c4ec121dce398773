//! Which kernels get the fast paths. A wrong "apart" would be a data race on the CPU.

use alpaka::prelude::*;

/// Checks the header of the IR of a kernel with each body.
macro_rules! verdicts {
    ($test:ident, $expected:literal, $rank:literal, |$acc:ident, $x:ident, $y:ident, $n:ident| $($body:block)*) => {
        #[test]
        fn $test() {
            $({
                #[kernel]
                #[allow(unused)]
                fn sample($acc: &impl Acc<$rank>, $x: View<usize, $rank>, mut $y: ViewMut<usize, $rank>, $n: usize) $body
                let ir = sample::kernel().ir().unwrap();
                assert!(ir.contains($expected), "{}\n{ir}", stringify!($body));
            })*
        }
    };
}

#[device]
fn peek(view: &ViewMut<usize>, i: usize) -> usize {
    view[i]
}

verdicts! { writes_at_the_loops_index_stay_apart, "views: plain", 1, |acc, x, y, n|
    { for i in acc.elements(n) { y[i] += x[x[i]] + peek(&y, i); } }
    { for i in acc.elements(n) { y[i] = 1; } for i in acc.elements(n / 2) { y[i] += 1; } }
    { for i in acc.elements(1..n) { y[i + n] = x[i - 1]; } }
    { for i in acc.elements(0..n as u32) { y[i] = 1; } }
    { for frame in acc.frames() { for local in frame.elements() { y[frame.global(local)] += 1; } } }
    { for frame in acc.frames() { y[frame.index()] = 1; } }
    { for pack in acc.packs::<4>(n) { let sum = y.load_pack(pack) + x.load_pack(pack); y.store_pack(pack, sum); } }
}

verdicts! { writes_that_may_meet_are_atomic, "views: atomic", 1, |acc, x, y, n|
    { y[0] = 1; }
    { for i in acc.elements(n) { if (0.0f32 / 0.0).is_sign_negative() { y[i] = 1; } else { y[0] = 1; } } }
    { for i in acc.elements(n) { if (0.0f32 / 0.0).is_sign_negative() { y[0] = 1; } else { y[i] = 1; } } }
    { for i in acc.elements(n) { y[i] = 1; let _unused = &mut y[0]; } }
    { for i in acc.elements(n) { y[i] = 1; for _ in y.iter() {} } }
    { for i in acc.elements(n) { y[i] = y.atomic()[0].load(std::sync::atomic::Ordering::Relaxed); } }
    { for i in acc.elements(n) { y.store(i, Simd([1; 2])); } }
    { for pack in acc.packs::<2>(n) { y.store(pack.start(), Simd([1; 4])); } }
    { for i in acc.elements(n) { y[i.wrapping_mul(1 << 40)] = 1; } }
    { for i in acc.elements(n) { y[i] = y[i + 1]; } }
    { for i in acc.elements(n) { y[i] = peek(&y, 0); } }
    { for i in acc.elements(n) { y[x[i]] = 1; } }
    { for i in acc.elements(n) { y[i / 2] = 1; } }
    { for i in acc.elements(n) { y[i as u8 as usize] = 1; } }
    { for i in acc.elements(n) { y[i + x[i]] = 1; } }
    { for i in acc.elements(n) { y.slice(n - i..)[i] = 1; } }
    { for i in acc.elements(n) { y[i] = y.iter().sum(); } }
    { for i in acc.elements(n) { y[i] = 1; } for i in acc.elements(1..n) { y[i] = 2; } }
    { for i in acc.elements(n) { y[i] = 1; } for frame in acc.frames() { y[frame.index()] = 2; } }
    { for i in acc.elements(acc.get_idx_within(Grid, Blocks)[0]..n) { y[i] = 1; } }
    { for i in acc.elements(n) { for k in 0..2 { y[i + k] = 1; } } }
    { for frame in acc.frames() { for local in frame.elements() { y[local] = 1; } } }
    { for frame in acc.frames() { for k in 0..n { y[frame.origin()[0] + k] = 1; } } }
    { for frame in acc.frames() { for [k] in frame.elements() { y[frame.index()[0] * 4 + k] = 1; } } }
    { for i in acc.elements(n) { let mut part = if x[i] > 0 { y.slice(1..) } else { y.slice(..) }; part[i] = 1; } }
}

verdicts! { writes_that_fix_every_dimension_stay_apart, "views: plain", 2, |acc, x, y, n|
    { for index in acc.elements([n, n]) { y[index] += x[[0, 0]]; } }
    { for [row, column] in acc.elements([n, n]) { y.row(column)[row] = 1; } }
    { for frame in acc.frames() { for local in frame.elements() { let [a, b] = frame.global(local); y[[b, a]] = 1; } } }
}

verdicts! { writes_that_leave_a_dimension_open_are_atomic, "views: atomic", 2, |acc, x, y, n|
    { for [row, _] in acc.elements([n, n]) { y[[row, row]] = 1; } }
    { for [row, column] in acc.elements([n, n]) { y[[row, column]] = y[[column, row]]; } }
    { for [row, column] in acc.elements([n, n]) { y[[0, row + column]] = 1; } }
}

verdicts! { streams_are_widened, "pack: 2", 1, |acc, x, y, n|
    { for i in acc.elements(n) { y[i] = x[x[i]]; } }
    { for i in acc.elements(y.len()) { y[i] += if x[i] > 3 { x[i] / n } else { x[0] }; } }
}

verdicts! { loops_that_packs_would_change_or_slow_are_not, "pack: 1", 1, |acc, x, y, n|
    { for i in acc.elements(n) { y[x[i]] = 1; } }
    { for i in acc.elements(n) { y[i] = y[0]; } }
    { for i in acc.elements(n) { if x[i] > 0 { y[i] = 1; } } }
    { for i in acc.elements(n) { if x[i] > 0 { break; } y[i] = 1; } }
    { for i in acc.elements(n) { y[i] = x.iter().sum(); } }
}
