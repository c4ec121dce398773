//! Scopes, shadowing and hygiene: rustc decides what a name means, never its spelling.

use crate::harness::on_each_queue;
use alpaka::prelude::*;

#[test]
fn shadowing_and_copies_keep_their_values() {
    #[device]
    fn increment(mut value: i32) -> i32 {
        value += 1;
        value
    }
    gives!(|(i, a): (i32, i32)| {
        let mut s = 0;
        for i in 0..3 {
            s += i;
        }
        let mut i = i;
        while i < 9 {
            s += 100;
            i += 1;
        }
        let mut c = a;
        c += 10;
        let mut m = [1];
        let o = m[0];
        m[0] = 9;
        (s, a, c, increment(a), o, m)
    }; (7, 5) => (203, 5, 15, 6, 1, [9]));
}

#[test]
#[allow(
    non_snake_case,
    non_upper_case_globals,
    reason = "that is what is tested"
)]
fn letter_case_does_not_tell_constants_from_bindings() {
    const seven: i32 = 7;
    #[derive(Clone, Copy, Debug, Element)]
    #[repr(u8)]
    enum Side {
        Left,
        Right,
    }
    use Side::*;
    #[device]
    fn classify(x: i32, side: Side) -> i32 {
        const BONUS: i32 = 1000;
        match (x, side) {
            (seven, Left) => seven + BONUS,
            (N, Right) if N > 0 => N * 2,
            (E, _) => -E,
        }
    }
    gives!(|(x, side): (i32, Side)| classify(x, side); (7, Left) => 1007, (7, Right) => 14, (3, Left) => -3);
}

#[test]
fn a_macros_locals_and_labels_stay_its_own() {
    macro_rules! kernel_of {
        ($name:ident, $x:ident, $label:lifetime, $body:expr) => {
            #[kernel]
            fn $name(acc: &impl Acc<1>, mut data: ViewMut<i32>) {
                for i in acc.elements(data.len()) {
                    let $x = data[i];
                    let x = 1000;
                    data[i] = $label: {
                        let inner = 'found: {
                            if x < 0 {
                                break 'found 0;
                            }
                            2 * $body
                        };
                        inner + x
                    };
                }
            }
        };
    }
    kernel_of!(hygienic, x, 'found, if x > 5 { break 'found -1 } else { x + 1 });
    on_each_queue(|queue| {
        let mut data = queue.upload(&[3, 9])?;
        queue.enqueue(FrameSpec::over(2), hygienic(&mut data))?;
        assert_eq!(queue.download(&data)?, [1008, -1]);
        Ok(())
    });
}

mod library {
    pub use inner::twice as doubled;

    pub mod inner {
        #[alpaka::device]
        pub fn twice<T: alpaka::Scalar>(x: T) -> T {
            x + x
        }
    }
}

#[test]
fn device_functions_follow_imports_and_renames() {
    use library::inner::twice as renamed;
    #[device]
    fn nested(x: i32) -> i32 {
        #[device]
        fn r#loop(r#in: i32) -> i32 {
            r#in + 1
        }
        let twice = |x: i32| x * 100;
        twice(r#loop(x))
    }
    gives!(|x: i32| (renamed(x), library::doubled::<i32>(x), self::library::inner::twice(0.5), nested(x)); 4 => (8, 8, 1.0, 500));
}

mod without_the_prelude {
    use alpaka as renamed;

    /// Names that the macros' output must not take for its own.
    #[allow(dead_code)]
    struct Expr(Option, Result, Vec);
    type Option = u8;
    type Result = u8;
    type Vec = u8;

    #[derive(Clone, Copy, renamed::Element)]
    #[alpaka(crate = renamed)]
    pub struct Function(pub f32);

    #[renamed::kernel(crate = renamed)]
    pub fn größe(
        acc: &impl renamed::Acc<1>,
        kernel: Function,
        mut arguments: renamed::ViewMut<Function>,
    ) {
        for i in acc.elements(arguments.len()) {
            arguments[i] = Function(kernel.0.sqrt());
        }
    }
}

#[test]
fn the_macros_need_no_imports() {
    use without_the_prelude::{Function, größe};
    on_each_queue(|queue| {
        let mut data = queue.zeros(1)?;
        queue.enqueue(FrameSpec::over(1), größe(Function(9.0), &mut data))?;
        assert_eq!(queue.download(&data)?[0].0, 3.0);
        Ok(())
    });
}

#[test]
#[allow(unused_variables, reason = "the local is hidden")]
fn an_import_hides_a_local() {
    gives!(|x: f32| {
        let half_turn = 1.0;
        {
            use std::f32::consts::PI as half_turn;
            half_turn * x
        }
    }; 2.0 => std::f32::consts::TAU);
}

#[test]
fn a_pattern_that_only_rustc_can_read_is_refused() {
    const KEY: &[u32; 2] = &[1, 2];
    refused!(
        |x: u32| match &[x, 4] {
            KEY => 0,
            _ => 1u32,
        },
        "constant that is not `Data`"
    );
    refused!(
        |x: u32| {
            use Option::Some as Just;
            matches!(x.checked_sub(1), Just(_))
        },
        "not be the variant's own name"
    );
    gives!(|x: u32| matches!(x.checked_sub(1), Some { 0: _ }); 0 => false, 1 => true);
    gives!(|x: u32| matches!(Option::<u32>::Some(x), Option::<u32>::Some(1)); 1 => true, 2 => false);
}
