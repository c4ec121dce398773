//! std's wrappers of one value: `Wrapping`, `Reverse` and `NonZero`.

#![allow(missing_docs, reason = "the methods mirror std's")]

use super::compare::{DevicePartialEq, DevicePartialOrd};
use super::ops::*;
use super::{Data, Element, Int, Struct, Words};
use crate::ir::{CompareOp, Const, Type, Value};
use crate::stage::{Kind, Layout, Tree, arithmetic};
use alpaka_macros::device;
use std::cmp::{Ordering, Reverse};
use std::num::{NonZero, Wrapping};
use std::ops;

macro_rules! wrappers {
    ($($wrapper:ident $methods:ident, $is_reversed:literal;)*) => {$(
        impl<T> Struct for $wrapper<T> {
            const __FIELDS: &'static [&'static str] = &["0"];
        }

        #[device(extension = $methods)]
        impl<T> $wrapper<T> {
            /// Its constructor.
            #[twin(|_, args, _| Ok(Tree::structure([("0", args[0].clone())])))]
            fn call(value: T) -> $wrapper<T> {
                $wrapper(value)
            }
        }

        // SAFETY: it is its one field.
        unsafe impl<T: Data> Data for $wrapper<T> {
            const __LEAVES: usize = T::__LEAVES;
            const __CLONE_IS_COPY: bool = T::__CLONE_IS_COPY;

            fn __build(leaf: &mut dyn FnMut(Type) -> Value) -> Tree {
                Tree::structure([("0", T::__build(leaf))])
            }

            fn __encode(&self, words: &mut Vec<u64>) {
                self.0.__encode(words);
            }

            fn __decode(words: &mut Words<'_>) -> Self {
                Self(T::__decode(words))
            }
        }

        // SAFETY: it is transparent.
        unsafe impl<T: Element> Element for $wrapper<T> {
            const __IS_NUMBERS: bool = T::__IS_NUMBERS;
            const __HAS_VARIANTS: bool = T::__HAS_VARIANTS;

            fn __layout() -> Layout {
                Layout::of::<Self>(Kind::Struct, [("0", 0, T::__layout())])
            }

            #[inline(always)]
            fn __leaves(base: usize, visit: &mut impl FnMut(usize, usize)) {
                T::__leaves(base, visit);
            }
        }

        #[device(builtin)]
        #[diagnostic::do_not_recommend]
        impl<T: DevicePartialEq> DevicePartialEq for $wrapper<T> {
            fn eq(&self, other: &Self) -> bool {
                self.0 == other.0
            }
        }

        #[device(builtin)]
        #[diagnostic::do_not_recommend]
        impl<T: DevicePartialOrd> DevicePartialOrd for $wrapper<T> {
            const __AGREES_WITH_ORD: bool = T::__AGREES_WITH_ORD;

            fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
                let (first, second) = if $is_reversed { (other, self) } else { (self, other) };
                <T as DevicePartialOrd>::partial_cmp(&first.0, &second.0)
            }
        }
    )*};
}

wrappers! {
    Wrapping WrappingMethods, false;
    Reverse ReverseMethods, true;
}

macro_rules! wrapping_operators {
    ($($std:ident $device:ident $method:ident $std_assign:ident $assign:ident $assign_method:ident, |$a:ident, $b:ident: $right:ty| $result:expr;)*) => {$(
        #[device(builtin)]
        #[diagnostic::do_not_recommend]
        impl<T: Int> $device<$right> for Wrapping<T>
        where
            Self: ops::$std<$right, Output = Self>,
        {
            #[track_caller]
            fn $method(self, $b: $right) -> Self {
                let $a = self.0;
                Wrapping($result)
            }
        }

        #[device(builtin)]
        #[diagnostic::do_not_recommend]
        impl<T: Int> $assign<$right> for Wrapping<T>
        where
            Self: ops::$std_assign<$right> + ops::$std<$right, Output = Self>,
        {
            #[track_caller]
            fn $assign_method(&mut self, other: $right) {
                *self = <Self as $device<$right>>::$method(*self, other);
            }
        }
    )*};
}

wrapping_operators! {
    Add DeviceAdd add AddAssign DeviceAddAssign add_assign, |a, b: Wrapping<T>| a.wrapping_add(b.0);
    Sub DeviceSub sub SubAssign DeviceSubAssign sub_assign, |a, b: Wrapping<T>| a.wrapping_sub(b.0);
    Mul DeviceMul mul MulAssign DeviceMulAssign mul_assign, |a, b: Wrapping<T>| a.wrapping_mul(b.0);
    Div DeviceDiv div DivAssign DeviceDivAssign div_assign, |a, b: Wrapping<T>| a.wrapping_div(b.0);
    Rem DeviceRem rem RemAssign DeviceRemAssign rem_assign, |a, b: Wrapping<T>| a.wrapping_rem(b.0);
    BitAnd DeviceBitAnd bitand BitAndAssign DeviceBitAndAssign bitand_assign, |a, b: Wrapping<T>| a & b.0;
    BitOr DeviceBitOr bitor BitOrAssign DeviceBitOrAssign bitor_assign, |a, b: Wrapping<T>| a | b.0;
    BitXor DeviceBitXor bitxor BitXorAssign DeviceBitXorAssign bitxor_assign, |a, b: Wrapping<T>| a ^ b.0;
    Shl DeviceShl shl ShlAssign DeviceShlAssign shl_assign, |a, b: usize| a.wrapping_shl(b as u32);
    Shr DeviceShr shr ShrAssign DeviceShrAssign shr_assign, |a, b: usize| a.wrapping_shr(b as u32);
}

#[device(builtin)]
#[diagnostic::do_not_recommend]
impl<T: Int> DeviceNeg for Wrapping<T>
where
    Self: ops::Neg<Output = Self>,
{
    fn neg(self) -> Self {
        Wrapping(self.0.wrapping_neg())
    }
}

#[device(builtin)]
#[diagnostic::do_not_recommend]
impl<T: Int> DeviceNot for Wrapping<T>
where
    Self: ops::Not<Output = Self>,
{
    fn not(self) -> Self {
        Wrapping(!self.0)
    }
}

/// A `NonZero` is held as its integer.
#[device(builtin)]
pub trait NonZeroMethods: Copy + Into<Self::Int> + TryFrom<Self::Int> {
    type Int: Int;

    #[twin(|stage, args, _| {
        let number = args[0].scalar()?;
        let is_nonzero = stage.ir.compare(CompareOp::Ne, number, Value::of(number.ty(), 0));
        Ok(Tree::option(is_nonzero, number.into()))
    })]
    fn new(number: Self::Int) -> Option<Self> {
        number.try_into().ok()
    }

    #[twin(|_, args, _| Ok(args[0].clone()))]
    fn get(self) -> Self::Int {
        self.into()
    }

    fn leading_zeros(self) -> u32 {
        self.get().leading_zeros()
    }

    fn trailing_zeros(self) -> u32 {
        self.get().trailing_zeros()
    }
}

macro_rules! non_zeros {
    ($($int:ident)*) => {$(
        impl NonZeroMethods for NonZero<$int> {
            type Int = $int;
        }

        // For `n / divisor` and `n % divisor`.
        #[diagnostic::do_not_recommend]
        impl Operand for NonZero<$int> {
            #[inline(always)]
            fn __operand(&self) -> Const {
                self.get().__operand()
            }
        }

        // SAFETY: it is one scalar.
        unsafe impl Data for NonZero<$int> {
            const __LEAVES: usize = 1;
            const __CLONE_IS_COPY: bool = true;

            fn __build(leaf: &mut dyn FnMut(Type) -> Value) -> Tree {
                $int::__build(leaf)
            }

            #[inline]
            fn __encode(&self, words: &mut Vec<u64>) {
                self.get().__encode(words);
            }

            #[inline]
            fn __decode(words: &mut Words<'_>) -> Self {
                Self::new($int::__decode(words)).unwrap_or(Self::MAX)
            }
        }

        #[device(builtin)]
        #[diagnostic::do_not_recommend]
        impl DevicePartialEq for NonZero<$int> {
            #[twin(|stage, args, _| arithmetic::compare(stage, CompareOp::Eq, &args[0], &args[1]))]
            fn eq(&self, other: &Self) -> bool {
                self == other
            }
        }
    )*};
}

non_zeros!(i8 i16 i32 i64 isize u8 u16 u32 u64 usize);
