//! Parameters, regions, addresses and accesses.

use super::operand::{Class, Operand, memory_type, register_type};
use super::writer::{Writer, put};
use alpaka_ir::{Reg, Region, RegionId, Space, Type, Value};

/// Tables go to global memory: the constant bank holds only 64 KiB, and serialises a warp's reads
/// of different addresses.
pub fn declare_tables(regions: &[Region]) -> String {
    crate::tables::define(regions, declaration)
}

/// The regions that are declared inside the kernel: local ones, and shared ones without an arena.
pub fn declare_scratch(regions: &[Region], has_arena: bool) -> String {
    let regions = regions.iter().enumerate();
    regions
        .filter(|(_, region)| {
            region.space == Space::Local || (region.space == Space::Shared && !has_arena)
        })
        .map(|(id, region)| format!("\t{};\n", declaration(id, region)))
        .collect()
}

/// A region's alignment and size. ptxas may widen a read of shared memory to the 16 bytes around it.
pub fn declared_layout(region: &Region) -> (usize, usize) {
    let least = if region.space == Space::Shared { 16 } else { 1 };
    (region.align.max(least), region.size.next_multiple_of(least))
}

fn declaration(id: usize, region: &Region) -> String {
    let space = state_space(region.space);
    let (align, size) = declared_layout(region);
    format!(".{space} .align {align} .b8 region{id}[{size}]")
}

pub fn state_space(space: Space) -> &'static str {
    match space {
        Space::Global | Space::ReadOnly | Space::Table => "global",
        Space::Shared => "shared",
        Space::Local => "local",
    }
}

/// The suffixes of a load or a store of `count` values of `ty`.
fn access_suffix(pointer: Value, ty: Type, count: usize) -> String {
    let space = pointer.ty().space().expect("validated to be a pointer");
    let is_constant = matches!(space, Space::ReadOnly | Space::Table);
    let cache = if is_constant { ".nc" } else { "" };
    let vector = if count > 1 { &format!(".v{count}") } else { "" };
    format!("{}{cache}{vector}.{}", state_space(space), memory_type(ty))
}

impl Writer<'_> {
    /// Loads the parameters into their registers, and returns their declarations.
    pub fn load_params(&mut self, params: &[Reg]) -> String {
        let mut declarations = Vec::new();
        for (position, &param) in params.iter().enumerate() {
            let (to, ty) = (self.in_register(param.into()), register_type(param.ty));
            declarations.push(format!("\n\t.param .{ty} param{position}"));
            put!(self, "ld.param.{ty} {to}, [param{position}]");
            if param.ty.space().is_some() {
                put!(self, "cvta.to.global.u64 {to}, {to}");
            }
        }
        declarations.join(",")
    }

    pub fn address(&mut self, result: Reg, region: RegionId) {
        let to = self.in_register(result.into());
        let place = match self
            .arena
            .as_ref()
            .and_then(|arena| arena.offset_of(region))
        {
            Some(offset) => format!("arena+{offset}"),
            None => format!("region{}", region.0),
        };
        put!(self, "mov.{} {to}, {place}", register_type(result.ty));
    }

    pub fn offset(&mut self, to: Operand, base: Value, index: Value, stride: Value) {
        let (class, ty) = (Class::of(base.ty()), register_type(base.ty()));
        let base = self.operand(base);
        if let (Some(index), Some(stride)) = (index.known(), stride.known()) {
            let distance =
                self.address_part(Value::of(Type::U64, index.wrapping_mul(stride)), class);
            put!(self, "add.{ty} {to}, {base}, {distance}");
        } else if let (Class::B64, Some((index, stride))) =
            (class, self.narrow_factors(index, stride))
        {
            let ty = register_type(index.ty());
            let [index, stride] = [index, stride].map(|factor| self.operand(factor));
            // The driver fuses these two. It splits a `mad.wide` whose product is shared into far more.
            let distance = self.temporary(class);
            put!(self, "mul.wide.{ty} {distance}, {index}, {stride}");
            put!(self, "add.u64 {to}, {base}, {distance}");
        } else {
            let [index, stride] = [index, stride].map(|factor| self.address_part(factor, class));
            put!(self, "mad.lo.{ty} {to}, {index}, {stride}, {base}");
        }
    }

    /// The factors as 32-bit integers of one sign, where they are known to fit. The hardware
    /// multiplies those and adds the base in one instruction.
    fn narrow_factors(&self, index: Value, stride: Value) -> Option<(Value, Value)> {
        let narrow = |factor: Value| match factor {
            Value::Reg(reg) => self.widened.get(&reg).map(|&narrow| narrow.into()),
            Value::Const(value) => (value.bits() <= i32::MAX as u64).then_some(factor),
        };
        let (index, stride) = (narrow(index)?, narrow(stride)?);
        match (index, stride) {
            (Value::Reg(a), Value::Reg(b)) if a.ty.is_signed() != b.ty.is_signed() => None,
            // The first factor gives the instruction its type.
            (Value::Reg(_), _) => Some((index, stride)),
            (Value::Const(_), _) => Some((stride, index)),
        }
    }

    /// A `U64` cut to the width of an address of `class`.
    fn address_part(&mut self, value: Value, class: Class) -> Operand {
        if class == Class::B64 {
            return self.operand(value);
        }
        if let Some(bits) = value.known() {
            return self.operand(Value::of(Type::U32, bits));
        }
        let (wide, low) = (self.operand(value), self.temporary(Class::B32));
        put!(self, "cvt.u32.u64 {low}, {wide}");
        low
    }

    pub fn load(&mut self, regs: &[Reg], pointer: Value) {
        let suffix = access_suffix(pointer, regs[0].ty, regs.len());
        let to = self.lanes(regs.iter().map(|&reg| reg.into()));
        let pointer = self.operand(pointer);
        put!(self, "ld.{suffix} {to}, [{pointer}]");
    }

    pub fn store(&mut self, pointer: Value, values: &[Value]) {
        let suffix = access_suffix(pointer, values[0].ty(), values.len());
        let from = self.lanes(values.iter().copied());
        let pointer = self.operand(pointer);
        put!(self, "st.{suffix} [{pointer}], {from}");
    }

    /// One register, or several in braces.
    fn lanes(&mut self, values: impl Iterator<Item = Value>) -> String {
        let names: Vec<_> = values
            .map(|value| self.in_register(value).to_string())
            .collect();
        match &names[..] {
            [single] => single.clone(),
            _ => format!("{{{}}}", names.join(", ")),
        }
    }
}
