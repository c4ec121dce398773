//! Parameters, regions, addresses and accesses.

use super::Dialect;
use super::types::{name, pack_name, qualifier};
use super::writer::{Writer, put, register};
use alpaka_ir::{Function, Reg, Region, Space, Type, Value};

pub fn declare_tables(regions: &[Region]) -> String {
    crate::tables::define(regions, declaration)
}

/// The struct that holds the numbers of all parameters. Its size is a multiple of eight bytes.
pub fn declare_numbers(params: &[Reg]) -> String {
    if params.is_empty() {
        return String::new();
    }
    let field = |&param: &Reg| format!("\t{} {};\n", name(param.ty), register(param));
    let fields = String::from_iter(params.iter().map(field));
    format!("typedef struct __attribute__((aligned(8))) {{\n{fields}}} Numbers;\n\n")
}

fn declaration(id: usize, region: &Region) -> String {
    let (space, size, align) = (qualifier(region.space), region.size, region.align);
    format!("{space} uchar region{id}[{size}] __attribute__((aligned({align})))")
}

impl Writer<'_> {
    /// Gives the parameter list.
    pub fn declare_params(&mut self, function: &Function) -> String {
        let mut params = Vec::new();
        for (position, &param) in function.params.iter().enumerate() {
            self.bind(param, &format!("numbers.{}", register(param)));
            let Some(space) = param.ty.space() else {
                continue;
            };
            // Nothing writes what is read through it, so no store need wait for those loads.
            let promise = if space == Space::ReadOnly {
                "restrict "
            } else {
                ""
            };
            params.push(format!(
                "{} uchar *{promise}buffer{position}",
                qualifier(space)
            ));
            self.roots.insert(param, format!("buffer{position}"));
        }
        if !function.params.is_empty() {
            params.push("Numbers numbers".into());
        }
        if let Some(id) = function.regions.iter().position(|region| region.is_dynamic) {
            // Runtimes align it as its pointee.
            let pointee = pack_name(Type::U64, function.regions[id].align.div_ceil(8));
            params.push(format!("__local {pointee} *region{id}"));
        }
        params.join(", ")
    }

    /// The static shared regions and the local ones.
    pub fn declare_scratch(&mut self, regions: &[Region]) {
        for (id, region) in regions.iter().enumerate() {
            if region.space != Space::Table && !region.is_dynamic {
                // The compiler may drop code that computes with an undefined value.
                let is_zeroed = region.space == Space::Local && region.is_read_unwritten;
                put!(
                    self,
                    "{}{};",
                    declaration(id, region),
                    if is_zeroed { " = {0}" } else { "" }
                );
            }
        }
    }

    /// What `result` holds to point at the start of `root`.
    pub fn start_of(&mut self, result: Reg, root: String) -> String {
        if self.dialect == Dialect::Mesa && result.ty == Type::Ptr(Space::Local) {
            return format!("(ulong){root}");
        }
        self.roots.insert(result, root);
        "0".into()
    }

    pub fn offset(&mut self, result: Reg, base: Value, index: Value, stride: Value) -> String {
        let base = pointer_register(base);
        if let Some(root) = self.roots.get(&base) {
            self.roots.insert(result, root.clone());
        }
        format!(
            "{} + {} * {}",
            register(base),
            self.value(index),
            self.value(stride)
        )
    }

    /// A C pointer to `pointee`. It is only made for an access, which is in range.
    pub fn typed(&self, pointer: Value, pointee: &str) -> String {
        let pointer = pointer_register(pointer);
        let space = qualifier(pointer.ty.space().expect("validated to be a pointer"));
        let held = register(pointer);
        match self.roots.get(&pointer) {
            Some(root) => format!("({space} {pointee} *)(({space} uchar *){root} + {held})"),
            None => format!("({space} {pointee} *){held}"),
        }
    }

    /// A name for the C type `ty` through which memory of any type may be accessed.
    pub fn aliasing(&mut self, ty: String) -> String {
        let alias = format!("any_{ty}");
        self.accessed.insert(ty);
        alias
    }

    /// One value in memory, or a vector of `count`.
    pub fn place(&mut self, pointer: Value, ty: Type, count: usize) -> String {
        let pointee = self.aliasing(pack_name(ty, count));
        format!("*{}", self.typed(pointer, &pointee))
    }

    pub fn load_pack(&mut self, regs: &[Reg], pointer: Value) {
        let Reg { id, ty } = regs[0];
        let place = self.place(pointer, ty, regs.len());
        self.assign_new(&pack_name(ty, regs.len()), &format!("pack{id}"), &place);
        for (lane, &reg) in regs.iter().enumerate() {
            self.bind(reg, &format!("pack{id}.s{lane}"));
        }
    }

    pub fn store(&mut self, pointer: Value, values: &[Value]) {
        let (ty, count) = (values[0].ty(), values.len());
        let place = self.place(pointer, ty, count);
        let lanes: Vec<_> = values.iter().map(|&value| self.value(value)).collect();
        match &lanes[..] {
            [single] => put!(self, "{place} = {single};"),
            _ => put!(
                self,
                "{place} = ({})({});",
                pack_name(ty, count),
                lanes.join(", ")
            ),
        }
    }
}

fn pointer_register(pointer: Value) -> Reg {
    match pointer {
        Value::Reg(reg) => reg,
        Value::Const(_) => unreachable!("validated: no constant is a pointer"),
    }
}
