//! A user's `macro_rules!`, and `#[cfg]`, in a body.

#![allow(unused_macros, reason = "rustc does not see the calls in kernels")]

use alpaka::prelude::*;

macro_rules! squared {
    ($value:expr) => {{
        let v = $value;
        v * v
    }};
}

macro_rules! horner {
    ($x:expr; $last:expr $(,)?) => { $last };
    ($x:expr; $first:expr, $($rest:expr),+ $(,)?) => { $first + $x * horner!($x; $($rest),+) };
}

macro_rules! plus_ten {
    ($value:expr) => {{
        let v = 10;
        $value + v
    }};
}

macro_rules! nested {
    () => {{
        let v = 1;
        plus_ten!(v)
    }};
}

macro_rules! update {
    ($($name:ident $op:tt $value:expr),*) => { $($name $op $value;)* };
}

#[test]
fn a_macro_keeps_its_operands_whole_and_its_names_apart() {
    #[device]
    fn expanded(v: i32) -> [i32; 6] {
        let (mut a, mut b) = (v, 64);
        update!(a += 2, b >>= v);
        [
            squared!(v + 1) + squared!(squared!(v)),
            horner!(v - 1; 1, 2, 3,),
            plus_ten!(v),
            nested!(),
            a,
            b,
        ]
    }
    gives!(|v: i32| expanded(v); 3 => [97, 17, 13, 11, 5, 8]);
}

#[test]
fn conditions_remove_statements_arms_and_items() {
    #[device]
    fn configured(n: u32) -> u32 {
        #[cfg(test)]
        let base = 10;
        #[cfg(not(test))]
        let base = does_not_exist();
        #[cfg_attr(test, unroll)]
        for _ in 0..2 {
            #[cfg(not(test))]
            return 0;
        }
        let items = [
            1,
            #[cfg(not(test))]
            2,
            3,
        ];
        match n {
            #[cfg(all(unix, windows))]
            1 => 0,
            _ => base + items[1] + n,
        }
    }
    gives!(|n: u32| configured(n); 1 => 14);
}
