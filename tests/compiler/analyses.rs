//! Which kernels get packs on a GPU.

use alpaka::prelude::*;

/// Checks the header of the IR of a kernel with each body.
macro_rules! verdicts {
    ($test:ident, $expected:literal, |$acc:ident, $x:ident, $y:ident, $n:ident| $($body:block)*) => {
        #[test]
        fn $test() -> alpaka::Result<()> {
            $({
                #[kernel]
                #[allow(unused)]
                fn sample($acc: &impl Acc<1>, $x: View<usize>, mut $y: ViewMut<usize>, $n: usize) $body
                let ir = sample::kernel().ir()?;
                assert!(ir.contains($expected), "{}\n{ir}", stringify!($body));
            })*
            Ok(())
        }
    };
}

verdicts! { streams_get_packs, "pack: 2", |acc, x, y, n|
    { for i in acc.elements(n) { y[i] = x[x[i]]; } }
    { for i in acc.elements(y.len()) { y[i] += if x[i] > 3 { x[i] / n } else { x[0] }; } }
}

verdicts! { loops_that_packs_would_change_or_slow_get_none, "pack: 1", |acc, x, y, n|
    { for i in acc.elements(n) { y[x[i]] = 1; } }
    { for i in acc.elements(n) { y[i] = y[0]; } }
    { for i in acc.elements(n) { if x[i] > 0 { y[i] = 1; } } }
    { for i in acc.elements(n) { if x[i] > 0 { break; } y[i] = 1; } }
    { for i in acc.elements(n) { y[i] = x.iter().sum(); } }
}
