//! Random expressions. None lets the sign or the payload of a NaN be seen.

use crate::state::{Access, Generator};
use crate::types::{F32, I16, I32, I64, INTS, MAYBE, SCALARS, TABLE, Ty, U8, U32};

impl Generator {
    fn literal(&mut self, ty: Ty) -> String {
        match ty {
            Ty::Int(name) => match self.below(8) {
                0 => format!("{name}::MAX"),
                1 => format!("{name}::MIN"),
                2 => format!("(!{}{name})", self.below(4)),
                _ => format!(
                    "{}{name}",
                    self.pick(&[0, 1, 2, 3, 4, 7, 8, 10, 31, 32, 64, 100, 127])
                ),
            },
            Ty::Float(name) => match self.below(6) {
                0 => format!(
                    "{name}::{}",
                    self.pick(&["NAN", "INFINITY", "MIN", "MIN_POSITIVE", "EPSILON"])
                ),
                _ => format!(
                    "({}{name})",
                    self.pick(&[
                        "0.0", "-0.0", "1.0", "-1.5", "0.1", "2.5", "300.7", "-3e9", "1e19",
                        "1e-40"
                    ])
                ),
            },
            Ty::Bool => self.pick(&["true", "false"]).into(),
            Ty::Mode => format!("Mode::{}", self.pick(&["Off", "Low", "High"])),
            Ty::Cell => "CELL".into(),
            _ if ty == TABLE => "TABLE".into(),
            _ => format!("({})", self.aggregate(ty, 0)),
        }
    }

    /// An expression that can be an operand as it stands.
    pub fn expr(&mut self, ty: Ty, depth: usize) -> String {
        if depth == 0 || self.below(8) == 0 {
            let place = if self.below(5) == 0 {
                None
            } else {
                self.place(ty, Access::Read, depth)
            };
            return match (place, ty) {
                (Some(place), _) => place.code,
                (None, Ty::Int(_) | Ty::Float(_)) if self.below(3) > 0 => {
                    format!("(w{} as i64 as {ty})", self.below(4))
                }
                _ => self.literal(ty),
            };
        }
        let depth = depth - 1;
        let code = match (self.below(7), ty) {
            (0, _) => self.choice(ty, depth),
            (1, Ty::Int(_) | Ty::Float(_)) => {
                let from = if matches!(ty, Ty::Int(_)) {
                    self.pick(&SCALARS)
                } else {
                    self.pick(&SCALARS[..13])
                };
                format!("{} as {ty}", self.expr(from, depth))
            }
            (_, Ty::Int(name)) => self.integer(ty, name.starts_with('i'), depth),
            (_, Ty::Float(_)) => self.float(ty, depth),
            (_, Ty::Bool) => self.condition(depth),
            (2, Ty::Cell) => format!("{} + {}", self.expr(ty, depth), self.expr(ty, depth)),
            (3, Ty::Cell) => format!(
                "Cell {{ real: {}, small: {}, ..{} }}",
                self.expr(F32, depth),
                self.expr(I16, depth),
                self.expr(ty, depth)
            ),
            (_, Ty::Cell) => format!(
                "Cell {{ mode: {}, bytes: [{}; 3], real: {}, small: 3 }}",
                self.expr(Ty::Mode, depth),
                self.expr(U8, depth),
                self.expr(F32, depth)
            ),
            (_, Ty::Mode) => format!("{}.next()", self.expr(ty, depth)),
            (_, Ty::Count) => self.count(depth),
            (4.., _) if ty == MAYBE => format!(
                "{}.checked_{}({})",
                self.expr(I64, depth),
                self.pick(&["add", "sub", "mul", "div", "rem_euclid"]),
                self.expr(I64, depth)
            ),
            _ => self.aggregate(ty, depth),
        };
        format!("({code})")
    }

    /// Control flow that gives a value.
    fn choice(&mut self, ty: Ty, depth: usize) -> String {
        let (a, b, name) = (self.expr(ty, depth), self.expr(ty, depth), self.name("b"));
        match self.below(7) {
            0 => format!(
                "match {} {{ 0 | 7 => {a}, {name} @ 1..=99 if {name} % 3 == 0 => {b}, 200.. => {}, _ => {} }}",
                self.expr(U8, depth),
                self.expr(ty, 0),
                self.expr(ty, 0)
            ),
            1 => format!(
                "match ({}, {}) {{ (Mode::Off, _) | (_, false) => {a}, (Mode::Low | Mode::High, true) => {b} }}",
                self.expr(Ty::Mode, depth),
                self.expr(Ty::Bool, 0)
            ),
            2 => format!(
                "if let Some(mut {name}) = {} {{ {} }} else {{ {b} }}",
                self.expr(MAYBE, depth),
                self.scoped(&[(&name, I64)], |inner| inner.expr(ty, depth))
            ),
            3 => format!(
                "'{name}: {{ if {} {{ break '{name} {a}; }} {b} }}",
                self.expr(Ty::Bool, depth)
            ),
            4 => format!("first_if({}, {a}, {b})", self.expr(Ty::Bool, depth)),
            5 => format!(
                "apply({a}, |mut {name}: {ty}| {})",
                self.in_pure_closure(
                    |inner| inner.scoped(&[(&name, ty)], |inner| inner.expr(ty, depth))
                )
            ),
            _ => format!("if {} {{ {a} }} else {{ {b} }}", self.expr(Ty::Bool, depth)),
        }
    }

    fn integer(&mut self, ty: Ty, is_signed: bool, depth: usize) -> String {
        let (a, b) = (self.expr(ty, depth), self.expr(ty, depth));
        match self.below(40) {
            // These fault for some inputs, and the test expects just that.
            0 => format!("{a} {} {b}", self.pick(&["+", "-", "*", "/", "%"])),
            1..5 => format!(
                "({a} & 7) {} (({b} & 7) + 8) {} 3",
                self.pick(&["+", "*", "/", "%"]),
                self.pick(&["+", "/", "%"])
            ),
            5..8 => format!("{a} {} (({b} >> 1 & 63) | 1)", self.pick(&["/", "%"])),
            8..10 => format!(
                "{a} {} {}",
                self.pick(&["/", "%"]),
                self.pick(&[2, 3, 7, 8, 10, 127])
            ),
            10..15 => format!("{a} {} {b}", self.pick(&["&", "|", "^"])),
            15..18 => {
                let amount = self.pick(&INTS);
                format!(
                    "{a} {} ({} & 7)",
                    self.pick(&["<<", ">>"]),
                    self.expr(amount, depth)
                )
            }
            18..26 => format!(
                "{a}.{}_{}({b})",
                self.pick(&["wrapping", "wrapping", "saturating"]),
                self.pick(&["add", "sub", "mul"])
            ),
            26..28 => format!("{a}.{}({b})", self.pick(&["min", "max"])),
            28..31 => format!(
                "{a}.{}({})",
                self.pick(&[
                    "wrapping_shl",
                    "wrapping_shr",
                    "rotate_left",
                    "rotate_right"
                ]),
                self.expr(U32, depth)
            ),
            31..33 => format!(
                "{a}.{}() as {ty}",
                self.pick(&[
                    "count_ones",
                    "leading_zeros",
                    "trailing_zeros",
                    "swap_bytes",
                    "reverse_bits",
                    "wrapping_neg"
                ])
            ),
            33 => format!(
                "{a}.checked_{}({b}).unwrap_or(5)",
                self.pick(&["add", "mul", "div", "rem", "div_euclid"])
            ),
            34 => format!("{a}.abs_diff({b}) as {ty}"),
            35 => format!("{a}.wrapping_pow({} % 9)", self.expr(U32, depth)),
            36 if is_signed => format!(
                "{a}.{}()",
                self.pick(&["wrapping_abs", "signum", "saturating_abs"])
            ),
            36 => format!("{a}.div_ceil({b} | 1)"),
            37 => format!(
                "TABLE[{}][{}] as {ty}",
                self.index(2, depth),
                self.index(3, depth)
            ),
            38 => format!("{}.weight() as {ty}", self.expr(Ty::Cell, depth)),
            _ => format!("!{a}"),
        }
    }

    fn float(&mut self, ty: Ty, depth: usize) -> String {
        let (a, b) = (self.expr(ty, depth), self.expr(ty, depth));
        match self.below(14) {
            0..7 => format!("{a} {} {b}", self.pick(&["+", "-", "*", "/"])),
            // The sums flush subnormals on a device that does so. The remainder, computed in integers, would not.
            7 => format!("({a} + 0.0) % ({b} + 0.0)"),
            8 => format!("{a}.mul_add({b}, {})", self.expr(ty, depth)),
            // std leaves the sign of a zero open here, and the result for a signalling NaN.
            9 => format!("({a} + 0.0).{}({b} + 0.0)", self.pick(&["min", "max"])),
            10 => format!("-{a}"),
            _ => format!(
                "{a}.{}()",
                self.pick(&[
                    "abs",
                    "sqrt",
                    "floor",
                    "ceil",
                    "trunc",
                    "round",
                    "round_ties_even",
                    "fract",
                    "signum",
                    "recip"
                ])
            ),
        }
    }

    fn condition(&mut self, depth: usize) -> String {
        let ty = self.pick(&SCALARS);
        match self.below(10) {
            0..2 => format!(
                "{} {} {}",
                self.expr(Ty::Bool, depth),
                self.pick(&["&&", "||", "^"]),
                self.expr(Ty::Bool, depth)
            ),
            2 => format!("!{}", self.expr(Ty::Bool, depth)),
            3 => format!(
                "{}.{}()",
                self.expr(F32, depth),
                self.pick(&["is_nan", "is_finite", "is_normal", "is_infinite"])
            ),
            4 => format!(
                "{} {} {}",
                self.expr(Ty::Mode, depth),
                self.pick(&["==", "<", ">="]),
                self.expr(Ty::Mode, depth)
            ),
            5 => format!(
                "{}.overflowing_{}({}).1",
                self.expr(I32, depth),
                self.pick(&["add", "sub", "mul"]),
                self.expr(I32, depth)
            ),
            _ => format!(
                "{} {} {}",
                self.expr(ty, depth),
                self.pick(&["==", "!=", "<", "<=", ">", ">="]),
                self.expr(ty, depth)
            ),
        }
    }
}
