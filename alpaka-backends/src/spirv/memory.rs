//! Loads and stores.

use super::environment::Environment;
use super::instruction::{Effect, Expr, Id};
use super::writer::Writer;
use alpaka_ir::{Reg, Space, Type, Value};

pub fn space_of(pointer: Value) -> Space {
    pointer.ty().space().expect("validated to be a pointer")
}

impl<E: Environment> Writer<'_, E> {
    /// One value, or a vector of `count`.
    pub fn load(&mut self, pointer: Value, ty: Type, count: usize) -> Id {
        let pack = self.pack_type(ty, count);
        let access = E::access(space_of(pointer), ty.size() * count);
        let pointer = E::typed(self, pointer, ty, count);
        self.instruction(pack, Expr::Load { pointer, access })
    }

    pub fn load_pack(&mut self, regs: &[Reg], pointer: Value) {
        let composite = self.load(pointer, regs[0].ty, regs.len());
        for (index, &reg) in (0..).zip(regs) {
            let id = self.op(reg.ty, Expr::CompositeExtract { composite, index });
            self.registers.insert(reg, id);
        }
    }

    pub fn store(&mut self, pointer: Value, values: &[Value]) {
        let (ty, count) = (values[0].ty(), values.len());
        let pack = self.pack_type(ty, count);
        let lanes: Vec<_> = values.iter().map(|&value| self.value(value)).collect();
        let value = match lanes[..] {
            [single] => single,
            // The translator of LLVM 15 crashes on an `OpCompositeConstruct` of anything but constants.
            _ => {
                let zeros = self.module.declare(pack, Expr::ConstantNull);
                (0..).zip(lanes).fold(zeros, |composite, (index, object)| {
                    self.instruction(
                        pack,
                        Expr::CompositeInsert {
                            object,
                            composite,
                            index,
                        },
                    )
                })
            }
        };
        let access = E::access(space_of(pointer), ty.size() * count);
        let pointer = E::typed(self, pointer, ty, count);
        self.effect(Effect::Store {
            pointer,
            value,
            access,
        });
    }
}
