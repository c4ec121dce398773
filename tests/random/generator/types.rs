//! The types that the generator knows. The named ones are in `src/support.rs`.

use std::fmt;

#[derive(Clone, Copy, PartialEq)]
pub enum Ty {
    Int(&'static str),
    Float(&'static str),
    Bool,
    Cell,
    Mode,
    Count,
    Array(&'static Ty, usize),
    /// Only behind a reference. It has the length of the array that it came from.
    Slice(&'static Ty, usize),
    Tuple(&'static Ty, &'static Ty),
    Record(&'static Ty, &'static Ty),
    Option(&'static Ty),
}

pub const INTS: [Ty; 10] = [
    Ty::Int("i8"),
    Ty::Int("i16"),
    I32,
    I64,
    Ty::Int("isize"),
    U8,
    Ty::Int("u16"),
    U32,
    Ty::Int("u64"),
    USIZE,
];
pub const SCALARS: [Ty; 14] = [
    INTS[0],
    INTS[1],
    I32,
    I64,
    INTS[4],
    U8,
    INTS[6],
    U32,
    INTS[8],
    USIZE,
    F32,
    F64,
    F32,
    Ty::Bool,
];
pub const COMPOUNDS: [Ty; 6] = [Ty::Cell, Ty::Mode, Ty::Count, TABLE, PAIR, MAYBE];
pub const U8: Ty = Ty::Int("u8");
pub const I16: Ty = Ty::Int("i16");
pub const I32: Ty = Ty::Int("i32");
pub const U32: Ty = Ty::Int("u32");
pub const I64: Ty = Ty::Int("i64");
pub const USIZE: Ty = Ty::Int("usize");
pub const F32: Ty = Ty::Float("f32");
pub const F64: Ty = Ty::Float("f64");
pub const TABLE: Ty = Ty::Array(&Ty::Array(&I32, 3), 2);
pub const PAIR: Ty = Ty::Tuple(&U32, &F64);
pub const MAYBE: Ty = Ty::Option(&I64);

/// The way from a value to one of its parts.
#[derive(Clone, Copy)]
pub enum Step {
    Field(&'static str),
    /// An index below this length.
    Index(usize),
}

impl Ty {
    /// Lets another type hold this one. The generator ends soon, so nothing is freed.
    pub fn leak(self) -> &'static Self {
        Box::leak(Box::new(self))
    }

    /// The parts that are places.
    pub fn parts(self) -> Vec<(Step, Self)> {
        use Step::{Field, Index};
        match self {
            Self::Int(_) | Self::Float(_) | Self::Bool | Self::Mode | Self::Option(_) => vec![],
            Self::Cell => vec![
                (Field("small"), I16),
                (Field("real"), F32),
                (Field("bytes"), Self::Array(&U8, 3)),
                (Field("mode"), Self::Mode),
            ],
            Self::Count => vec![(Field("0"), U32)],
            Self::Array(&item, len) | Self::Slice(&item, len) => vec![(Index(len), item)],
            Self::Tuple(&a, &b) => vec![(Field("0"), a), (Field("1"), b)],
            Self::Record(&value, &key) => vec![(Field("value"), value), (Field("key"), key)],
        }
    }

    /// Whether the type, or a part at any depth, is wanted.
    pub fn contains(self, is_wanted: &dyn Fn(Self) -> bool) -> bool {
        is_wanted(self) || self.parts().iter().any(|part| part.1.contains(is_wanted))
    }

    /// How many scalars a value has.
    pub fn scalars(self) -> usize {
        match self {
            Self::Int(_) | Self::Float(_) | Self::Bool | Self::Mode => 1,
            Self::Array(item, len) | Self::Slice(item, len) => len * item.scalars(),
            Self::Option(payload) => 1 + payload.scalars(),
            _ => self.parts().iter().map(|part| part.1.scalars()).sum(),
        }
    }

    pub fn is_sized(self) -> bool {
        !matches!(self, Self::Slice(..))
    }

    pub fn is_number(self) -> bool {
        matches!(self, Self::Int(_) | Self::Float(_))
    }
}

impl fmt::Display for Ty {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Int(name) | Self::Float(name) => f.write_str(name),
            Self::Bool => f.write_str("bool"),
            Self::Cell => f.write_str("Cell"),
            Self::Mode => f.write_str("Mode"),
            Self::Count => f.write_str("Count"),
            Self::Array(item, len) => write!(f, "[{item}; {len}]"),
            Self::Slice(item, _) => write!(f, "[{item}]"),
            Self::Tuple(a, b) => write!(f, "({a}, {b})"),
            Self::Record(value, key) => write!(f, "Record<{value}, {key}>"),
            Self::Option(payload) => write!(f, "Option<{payload}>"),
        }
    }
}
