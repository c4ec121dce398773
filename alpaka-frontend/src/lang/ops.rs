//! The operators. Each std trait has a `Device` subtrait, which `#[device] impl` also implements.

#![allow(missing_docs, reason = "each trait mirrors the std trait in its name")]

use super::Literal;
use crate::ir::{BinaryOp, Const, UnaryOp, eval};
use crate::native::{caller_checks, raise_text};
use crate::stage::{Flow, Number, Place, Stage, Tree, arithmetic};
use crate::twin::ast::Site;
use crate::twin::{Call, Callee, Receiver, Twin};
use std::ops;
use std::panic::Location;

/// The settings of the crate in which an operator is written.
///
/// std's operators check overflow or not by the crate that happens to instantiate them, which the IR
/// cannot know. So the Rust form makes the check itself, and then computes with wrapping.
pub trait Profile {
    /// Whether overflow is a fault in the Rust form.
    fn checks_overflow() -> bool;

    /// The same in the IR.
    fn checks_overflow_in(_stage: &Stage) -> bool {
        Self::checks_overflow()
    }
}

/// The [`Profile`] that checks overflow, or the one that wraps.
pub struct Overflow<const CHECKS: bool>;

impl<const CHECKS: bool> Profile for Overflow<CHECKS> {
    #[inline(always)]
    fn checks_overflow() -> bool {
        CHECKS
    }
}

/// The [`Profile`] of the library's functions that fault on their caller's behalf: that of the caller.
pub struct Inherited;

impl Profile for Inherited {
    #[inline(always)]
    fn checks_overflow() -> bool {
        caller_checks()
    }

    fn checks_overflow_in(stage: &Stage) -> bool {
        stage.caller_checks
    }
}

pub(crate) const ADDITION_OVERFLOW: &str = "attempt to add with overflow";
pub(crate) const NEGATION_OVERFLOW: &str = "attempt to negate with overflow";

/// The messages for a zero divisor and for overflow, where an operator on integers checks them.
#[inline(always)]
pub(crate) const fn failures(
    op: BinaryOp,
    checks_overflow: bool,
) -> (Option<&'static str>, Option<&'static str>) {
    match op {
        BinaryOp::Div => (
            Some("attempt to divide by zero"),
            Some("attempt to divide with overflow"),
        ),
        BinaryOp::Rem => (
            Some("attempt to calculate the remainder with a divisor of zero"),
            Some("attempt to calculate the remainder with overflow"),
        ),
        BinaryOp::Add if checks_overflow => (None, Some(ADDITION_OVERFLOW)),
        BinaryOp::Sub if checks_overflow => (None, Some("attempt to subtract with overflow")),
        BinaryOp::Mul if checks_overflow => (None, Some("attempt to multiply with overflow")),
        BinaryOp::Shl if checks_overflow => (None, Some("attempt to shift left with overflow")),
        BinaryOp::Shr if checks_overflow => (None, Some("attempt to shift right with overflow")),
        _ => (None, None),
    }
}

/// A primitive, or a reference to one.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is no number, and has no `#[device] impl` of this operator"
)]
pub trait Operand {
    #[doc(hidden)]
    fn __operand(&self) -> Const;

    /// Its bits, for an operator on integers of 128 bits.
    #[doc(hidden)]
    #[inline(always)]
    fn __wide(&self) -> u128 {
        self.__operand().int().cast_unsigned()
    }
}

impl<T: Operand> Operand for &T {
    #[inline(always)]
    fn __operand(&self) -> Const {
        T::__operand(self)
    }

    #[inline(always)]
    fn __wide(&self) -> u128 {
        T::__wide(self)
    }
}

/// Faults where the operator itself would panic, so that the fault has the user's line.
#[cfg_attr(not(debug_assertions), inline(always))]
#[cfg_attr(debug_assertions, inline)]
#[track_caller]
fn check(op: BinaryOp, checks_overflow: bool, a: Const, b: Const) {
    let ty = a.ty();
    let (by_zero, Some(overflow)) = failures(op, checks_overflow) else {
        return;
    };
    if !ty.is_int() {
        return;
    }
    if let (Some(by_zero), 0) = (by_zero, b.bits()) {
        raise_text(by_zero, Location::caller())
    }
    let (least, most) = eval::int_range(ty);
    let fits = match op {
        BinaryOp::Add => (least..=most).contains(&(a.int() + b.int())),
        BinaryOp::Sub => (least..=most).contains(&(a.int() - b.int())),
        BinaryOp::Mul => (least..=most).contains(&a.int().saturating_mul(b.int())),
        BinaryOp::Shl | BinaryOp::Shr => (0..ty.bits().into()).contains(&b.int()),
        _ => (a.int() != least) | (b.int() != -1),
    };
    if !fits {
        raise_text(overflow, Location::caller())
    }
}

#[inline(always)]
#[track_caller]
pub(super) fn check_negation(checks_overflow: bool, a: Const) {
    if checks_overflow && a.ty().is_int() && a.int() == eval::int_range(a.ty()).0 {
        raise_text(NEGATION_OVERFLOW, Location::caller())
    }
}

/// Whether std's operator on this type may or may not panic, by the profile.
const fn follows_profile(op: BinaryOp, number: Number) -> bool {
    use BinaryOp::{Add, Mul, Shl, Shr, Sub};
    matches!(number, Number::Scalar(ty) if ty.is_int()) && matches!(op, Add | Sub | Mul | Shl | Shr)
}

const fn is_wide<T: Literal>() -> bool {
    matches!(T::__NUMBER, Number::Wide(_))
}

fn update(
    stage: &mut Stage,
    op: BinaryOp,
    checks_overflow: bool,
    args: &[Tree],
    site: Site,
) -> Flow<Tree> {
    let result = arithmetic::operator(stage, op, checks_overflow, [&args[0], &args[1]], site)?;
    let place = stage.referent(Place::Value(args[0].clone()))?;
    stage.assign(&place, &result).map(|()| Tree::unit())
}

// Each trait has the hidden form of std's method, and beside it what the macro calls for the operator.
macro_rules! binary_operators {
    ($($op:ident: $std:ident $method:ident $device:ident $hidden:ident $operator:ident, $std_assign:ident $method_assign:ident $device_assign:ident $hidden_assign:ident $operator_assign:ident;)*) => {
        $(
            #[diagnostic::on_unimplemented(message = "kernels have no such operator for `{Self}` and `{Rhs}`", note = "for a type of your own, put `#[device]` on the operator's `impl`")]
            #[doc(hidden)]
            pub trait $device<Rhs = Self>: ops::$std<Rhs> {
                fn $hidden(self, rhs: Rhs) -> Call<Self::Output, impl Twin>;

                #[inline(always)]
                #[track_caller]
                fn $operator<P: Profile>(self, rhs: Rhs) -> Call<Self::Output, impl Twin> where Self: Sized {
                    self.$hidden(rhs)
                }
            }

            #[diagnostic::do_not_recommend]
            impl<L: Operand + ops::$std<R, Output: Literal>, R: Operand> $device<R> for L {
                #[inline(always)]
                #[track_caller]
                fn $hidden(self, rhs: R) -> Call<Self::Output, impl Twin> {
                    self.$operator::<Inherited>(rhs)
                }

                #[inline(always)]
                #[track_caller]
                fn $operator<P: Profile>(self, rhs: R) -> Call<Self::Output, impl Twin> {
                    let result = if const { is_wide::<L::Output>() } {
                        L::Output::__operate_wide(BinaryOp::$op, P::checks_overflow(), self.__wide(), rhs.__wide())
                    } else {
                        check(BinaryOp::$op, P::checks_overflow(), self.__operand(), rhs.__operand());
                        if const { follows_profile(BinaryOp::$op, L::Output::__NUMBER) } {
                            L::Output::__wrapping(BinaryOp::$op, self.__operand(), rhs.__operand())
                        } else {
                            self.$method(rhs)
                        }
                    };
                    Call::with(result, || Callee::Intrinsic(Receiver::Value, |stage, args, site| arithmetic::operator(stage, BinaryOp::$op, P::checks_overflow_in(stage), [&args[0], &args[1]], site)))
                }
            }

            #[diagnostic::on_unimplemented(message = "kernels have no such operator for `{Self}` and `{Rhs}`", note = "for a type of your own, put `#[device]` on the operator's `impl`")]
            #[doc(hidden)]
            pub trait $device_assign<Rhs = Self>: ops::$std_assign<Rhs> {
                fn $hidden_assign(&mut self, rhs: Rhs) -> Call<(), impl Twin>;

                #[inline(always)]
                #[track_caller]
                fn $operator_assign<P: Profile>(&mut self, rhs: Rhs) -> Call<(), impl Twin> {
                    self.$hidden_assign(rhs)
                }
            }

            #[diagnostic::do_not_recommend]
            impl<L: Literal + Operand + ops::$std_assign<R>, R: Operand> $device_assign<R> for L {
                #[inline(always)]
                #[track_caller]
                fn $hidden_assign(&mut self, rhs: R) -> Call<(), impl Twin> {
                    self.$operator_assign::<Inherited>(rhs)
                }

                #[inline(always)]
                #[track_caller]
                fn $operator_assign<P: Profile>(&mut self, rhs: R) -> Call<(), impl Twin> {
                    if const { is_wide::<L>() } {
                        *self = L::__operate_wide(BinaryOp::$op, P::checks_overflow(), self.__wide(), rhs.__wide());
                    } else {
                        check(BinaryOp::$op, P::checks_overflow(), self.__operand(), rhs.__operand());
                        if const { follows_profile(BinaryOp::$op, L::__NUMBER) } {
                            *self = L::__wrapping(BinaryOp::$op, self.__operand(), rhs.__operand());
                        } else {
                            self.$method_assign(rhs);
                        }
                    }
                    Call::with((), || Callee::Intrinsic(Receiver::Mutable, |stage, args, site| update(stage, BinaryOp::$op, P::checks_overflow_in(stage), args, site)))
                }
            }
        )*

        /// For calls such as `a.add_assign(b)`. The macro imports the others only where Rust has them.
        pub mod methods {
            pub use super::{$($device_assign as _),*};
        }
    };
}

binary_operators! {
    Add: Add add DeviceAdd __device_add __add, AddAssign add_assign DeviceAddAssign __device_add_assign __add_assign;
    Sub: Sub sub DeviceSub __device_sub __sub, SubAssign sub_assign DeviceSubAssign __device_sub_assign __sub_assign;
    Mul: Mul mul DeviceMul __device_mul __mul, MulAssign mul_assign DeviceMulAssign __device_mul_assign __mul_assign;
    Div: Div div DeviceDiv __device_div __div, DivAssign div_assign DeviceDivAssign __device_div_assign __div_assign;
    Rem: Rem rem DeviceRem __device_rem __rem, RemAssign rem_assign DeviceRemAssign __device_rem_assign __rem_assign;
    And: BitAnd bitand DeviceBitAnd __device_bitand __bitand, BitAndAssign bitand_assign DeviceBitAndAssign __device_bitand_assign __bitand_assign;
    Or: BitOr bitor DeviceBitOr __device_bitor __bitor, BitOrAssign bitor_assign DeviceBitOrAssign __device_bitor_assign __bitor_assign;
    Xor: BitXor bitxor DeviceBitXor __device_bitxor __bitxor, BitXorAssign bitxor_assign DeviceBitXorAssign __device_bitxor_assign __bitxor_assign;
    Shl: Shl shl DeviceShl __device_shl __shl, ShlAssign shl_assign DeviceShlAssign __device_shl_assign __shl_assign;
    Shr: Shr shr DeviceShr __device_shr __shr, ShrAssign shr_assign DeviceShrAssign __device_shr_assign __shr_assign;
}

#[diagnostic::on_unimplemented(
    message = "kernels have no `-` for `{Self}`",
    note = "for a type of your own, put `#[device]` on its `impl Neg`"
)]
#[doc(hidden)]
pub trait DeviceNeg: ops::Neg {
    fn __device_neg(self) -> Call<Self::Output, impl Twin>;

    #[inline(always)]
    #[track_caller]
    fn __neg<P: Profile>(self) -> Call<Self::Output, impl Twin>
    where
        Self: Sized,
    {
        self.__device_neg()
    }
}

#[diagnostic::do_not_recommend]
impl<T: Operand + ops::Neg<Output: Literal>> DeviceNeg for T {
    #[inline(always)]
    #[track_caller]
    fn __device_neg(self) -> Call<Self::Output, impl Twin> {
        self.__neg::<Inherited>()
    }

    #[inline(always)]
    #[track_caller]
    fn __neg<P: Profile>(self) -> Call<Self::Output, impl Twin> {
        let result = if const { is_wide::<T::Output>() } {
            if P::checks_overflow() && self.__wide().cast_signed() == i128::MIN {
                raise_text(NEGATION_OVERFLOW, Location::caller())
            }
            T::Output::__operate_wide(BinaryOp::Sub, false, 0, self.__wide())
        } else if const { follows_profile(BinaryOp::Sub, T::Output::__NUMBER) } {
            let operand = self.__operand();
            check_negation(P::checks_overflow(), operand);
            T::Output::__wrapping(BinaryOp::Sub, Const::new(operand.ty(), 0), operand)
        } else {
            -self
        };
        Call::with(result, || {
            Callee::Intrinsic(Receiver::Value, |stage, args, site| {
                arithmetic::negate(stage, P::checks_overflow_in(stage), &args[0], site)
            })
        })
    }
}

#[diagnostic::on_unimplemented(
    message = "kernels have no `!` for `{Self}`",
    note = "for a type of your own, put `#[device]` on its `impl Not`"
)]
#[doc(hidden)]
pub trait DeviceNot: ops::Not {
    fn __device_not(self) -> Call<Self::Output, impl Twin>;
}

#[diagnostic::do_not_recommend]
impl<T: Operand + ops::Not> DeviceNot for T {
    #[inline(always)]
    fn __device_not(self) -> Call<Self::Output, impl Twin> {
        Call::with(!self, || {
            Callee::Intrinsic(Receiver::Value, |stage, args, _| {
                arithmetic::unary(stage, UnaryOp::Not, args)
            })
        })
    }
}
