//! `char` and ASCII. A `char` is its number.

#![allow(missing_docs, reason = "the methods mirror std's")]

use super::convert::{DeviceInto, DeviceTryFrom, or_empty_error};
use super::{Data, Literal, Words};
use crate::ir::{Const, Type, Value};
use crate::stage::{Number, Tree};
use crate::twin::{Call, Link};
use alpaka_macros::device;

impl Literal for char {
    const __NUMBER: Number = Number::Scalar(Type::U32);

    fn __link(self) -> Link {
        Link::Scalar(Const::new(Type::U32, self.into()))
    }
}

// SAFETY: it is one scalar.
unsafe impl Data for char {
    const __LEAVES: usize = 1;
    const __CLONE_IS_COPY: bool = true;

    fn __build(leaf: &mut dyn FnMut(Type) -> Value) -> Tree {
        u32::__build(leaf)
    }

    fn __encode(&self, words: &mut Vec<u64>) {
        words.push((*self).into());
    }

    fn __decode(words: &mut Words<'_>) -> Self {
        Self::from_u32(u32::__decode(words)).unwrap_or_default()
    }
}

/// The `char` of a number that has one.
#[device]
#[twin(|_, args, _| Ok(args[0].clone()))]
fn character(code: u32) -> char {
    char::from_u32(code).unwrap_or_default()
}

#[device(builtin)]
pub trait Ascii: Copy + DeviceInto<char> {
    fn __of_ascii(code: u8) -> Self;

    fn is_ascii(&self) -> bool {
        matches!((*self).into(), '\0'..='\x7F')
    }

    fn is_ascii_digit(&self) -> bool {
        matches!((*self).into(), '0'..='9')
    }

    fn is_ascii_hexdigit(&self) -> bool {
        matches!((*self).into(), '0'..='9' | 'a'..='f' | 'A'..='F')
    }

    fn is_ascii_lowercase(&self) -> bool {
        matches!((*self).into(), 'a'..='z')
    }

    fn is_ascii_uppercase(&self) -> bool {
        matches!((*self).into(), 'A'..='Z')
    }

    fn is_ascii_alphabetic(&self) -> bool {
        self.is_ascii_lowercase() | self.is_ascii_uppercase()
    }

    fn is_ascii_alphanumeric(&self) -> bool {
        self.is_ascii_alphabetic() | self.is_ascii_digit()
    }

    fn is_ascii_graphic(&self) -> bool {
        matches!((*self).into(), '!'..='~')
    }

    fn is_ascii_punctuation(&self) -> bool {
        self.is_ascii_graphic() & !self.is_ascii_alphanumeric()
    }

    fn is_ascii_whitespace(&self) -> bool {
        matches!((*self).into(), ' ' | '\t' | '\n' | '\x0C' | '\r')
    }

    fn is_ascii_control(&self) -> bool {
        matches!((*self).into(), '\0'..' ' | '\x7F')
    }

    fn to_ascii_lowercase(&self) -> Self {
        if self.is_ascii_uppercase() {
            other_case(*self)
        } else {
            *self
        }
    }

    fn to_ascii_uppercase(&self) -> Self {
        if self.is_ascii_lowercase() {
            other_case(*self)
        } else {
            *self
        }
    }

    fn make_ascii_lowercase(&mut self) {
        *self = self.to_ascii_lowercase();
    }

    fn make_ascii_uppercase(&mut self) {
        *self = self.to_ascii_uppercase();
    }

    fn eq_ignore_ascii_case(&self, other: &Self) -> bool {
        let (a, b): (char, char) = (
            self.to_ascii_lowercase().into(),
            other.to_ascii_lowercase().into(),
        );
        a == b
    }
}

#[device]
fn other_case<T: Ascii>(letter: T) -> T {
    let letter: char = letter.into();
    T::__of_ascii(letter as u8 ^ 0x20)
}

#[device(builtin)]
impl Ascii for u8 {
    fn __of_ascii(code: u8) -> Self {
        code
    }
}

#[device(builtin)]
impl Ascii for char {
    fn __of_ascii(code: u8) -> Self {
        code as char
    }
}

#[device(extension = CharMethods)]
impl char {
    fn from_u32(code: u32) -> Option<char> {
        matches!(code, 0..0xD800 | 0xE000..=0x10_FFFF).then_some(character(code))
    }

    #[track_caller]
    fn from_digit(digit: u32, radix: u32) -> Option<char> {
        assert!(radix <= 36, "a radix is at most 36, and this is {radix}");
        let zero = if digit < 10 {
            '0' as u32
        } else {
            'a' as u32 - 10
        };
        (digit < radix).then_some(character(zero.wrapping_add(digit)))
    }

    #[track_caller]
    fn to_digit(self, radix: u32) -> Option<u32> {
        assert!(
            matches!(radix, 2..=36),
            "a radix is from 2 to 36, and this is {radix}"
        );
        let digit = match self.to_ascii_lowercase() {
            digit @ '0'..='9' => (digit as u32).wrapping_sub('0' as u32),
            letter @ 'a'..='z' => (letter as u32).wrapping_sub('a' as u32 - 10),
            _ => radix,
        };
        (digit < radix).then_some(digit)
    }

    #[track_caller]
    fn is_digit(self, radix: u32) -> bool {
        self.to_digit(radix).is_some()
    }

    fn is_whitespace(self) -> bool {
        matches!(self, '\t'..='\r' | ' ' | '\u{85}' | '\u{A0}' | '\u{1680}' | '\u{2000}'..='\u{200A}' | '\u{2028}' | '\u{2029}' | '\u{202F}' | '\u{205F}' | '\u{3000}')
    }

    fn len_utf8(self) -> usize {
        match self as u32 {
            0..0x80 => 1,
            0x80..0x800 => 2,
            0x800..0x1_0000 => 3,
            _ => 4,
        }
    }
}

#[device(builtin)]
impl DeviceTryFrom<u32> for char {
    #[twin(|stage, args, site| {
        let callee = Call::callee_of(|| char::__device_from_u32(0));
        or_empty_error(&stage.call(callee, args.to_vec(), site)?)
    })]
    fn try_from(code: u32) -> Result<Self, Self::Error> {
        code.try_into()
    }
}
