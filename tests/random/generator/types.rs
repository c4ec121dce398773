//! The generator's state, and the types that it knows.

use std::fmt;

#[derive(Clone, Copy, PartialEq)]
pub enum Ty {
    Int(&'static str),
    Float(&'static str),
    Bool,
    /// `Cell { small: i16, real: f32, bytes: [u8; 3], mode: Mode }`.
    Cell,
    Mode,
    Array,
    Pair,
    Maybe,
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
pub const COMPOUNDS: [Ty; 5] = [Ty::Cell, Ty::Mode, Ty::Array, Ty::Pair, Ty::Maybe];
pub const U8: Ty = Ty::Int("u8");
pub const I16: Ty = Ty::Int("i16");
pub const I32: Ty = Ty::Int("i32");
pub const U32: Ty = Ty::Int("u32");
pub const I64: Ty = Ty::Int("i64");
pub const USIZE: Ty = Ty::Int("usize");
pub const F32: Ty = Ty::Float("f32");
pub const F64: Ty = Ty::Float("f64");

impl fmt::Display for Ty {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Int(name) | Self::Float(name) => name,
            Self::Bool => "bool",
            Self::Cell => "Cell",
            Self::Mode => "Mode",
            Self::Array => "[[i32; 3]; 2]",
            Self::Pair => "(u32, f64)",
            Self::Maybe => "Option<i64>",
        })
    }
}

pub struct Generator {
    state: u64,
    names: usize,
    /// The variables in scope, all mutable.
    pub variables: Vec<(String, Ty)>,
    /// The labels of the open loops.
    pub loops: Vec<String>,
}

impl Generator {
    pub fn new(seed: u64) -> Self {
        Self {
            state: seed.wrapping_mul(0x2545_f491_4f6c_dd1d),
            names: 0,
            variables: Vec::new(),
            loops: Vec::new(),
        }
    }

    /// A number below `bound`, from the high bits of a linear congruential generator.
    pub fn below(&mut self, bound: usize) -> usize {
        self.state = self
            .state
            .wrapping_mul(6364136223846793005)
            .wrapping_add(1442695040888963407);
        (self.state >> 33) as usize % bound
    }

    pub fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())].clone()
    }

    pub fn any_type(&mut self) -> Ty {
        if self.below(3) == 0 {
            self.pick(&COMPOUNDS)
        } else {
            self.pick(&SCALARS)
        }
    }

    pub fn name(&mut self, prefix: &str) -> String {
        self.names += 1;
        format!("{prefix}{}", self.names)
    }

    /// A `let`, which now and then shadows a variable.
    pub fn declare(&mut self, ty: Ty, value: &str) -> String {
        let same_type: Vec<_> = self
            .variables
            .iter()
            .filter(|variable| variable.1 == ty)
            .map(|variable| variable.0.clone())
            .collect();
        let name = if !same_type.is_empty() && self.below(4) == 0 {
            self.pick(&same_type)
        } else {
            self.name("v")
        };
        self.variables.push((name.clone(), ty));
        format!("let mut {name}: {ty} = {value};\n")
    }

    /// Code that sees more variables, which end with it.
    pub fn scoped(
        &mut self,
        more: &[(&str, Ty)],
        code: impl FnOnce(&mut Self) -> String,
    ) -> String {
        let outer = self.variables.len();
        self.variables
            .extend(more.iter().map(|&(name, ty)| (name.into(), ty)));
        let code = code(self);
        self.variables.truncate(outer);
        code
    }

    /// Folds the variables from `first` on into the hash, so that every value is observed.
    pub fn hash_variables(&self, first: usize) -> String {
        let hash = |(name, ty): &(String, Ty)| match ty {
            Ty::Int(_) | Ty::Bool | Ty::Mode => format!("mix(&mut hash, {name} as u64);\n"),
            Ty::Float(_) => format!("mix_float(&mut hash, {name} as f64);\n"),
            Ty::Cell | Ty::Array | Ty::Pair | Ty::Maybe => format!("{name}.mix_into(&mut hash);\n"),
        };
        self.variables[first..].iter().map(hash).collect()
    }
}
