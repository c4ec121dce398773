//! Warps, as sub-groups of a required size.
//!
//! A non-uniform operation takes the lanes that run it together. The runtimes whose sub-groups are used run
//! them in step, so those include the lanes of its mask.

use super::environment::Environment;
use super::instruction::{Binary, Effect, Expr, Id, Unary};
use super::writer::Writer;
use alpaka_ir::{Order, Result, Type, Value, WarpOp};
use spirv::{Capability, Scope};

impl<E: Environment> Writer<'_, E> {
    pub fn warp(&mut self, op: WarpOp, ty: Type) -> Result<Id> {
        Ok(match op {
            WarpOp::Active => self.ballot(Value::bool(true), ty)?,
            WarpOp::Ballot(mask, vote) => {
                let sets = [self.ballot(vote, ty)?, self.value(mask)];
                self.op(ty, Expr::Binary(Binary::BitwiseAnd, sets))
            }
            WarpOp::Shuffle(_, value, lane) => {
                let scope = self.sub_group(Capability::GroupNonUniformShuffle)?;
                let [value, lane] = [value, lane].map(|operand| self.value(operand));
                self.op(ty, Expr::Shuffle { scope, value, lane })
            }
        })
    }

    /// Lanes in step have all arrived, whatever the mask. A fence would not do: Intel's runtime for CPUs then runs
    /// the lanes of a partial sub-group one after the other.
    pub fn warp_barrier(&mut self) -> Result<()> {
        let scope = self.sub_group(Capability::GroupNonUniform)?;
        let semantics = self.semantics(Order::AcqRel);
        self.effect(Effect::ControlBarrier {
            execution: scope,
            memory: scope,
            semantics,
        });
        Ok(())
    }

    /// The lanes as an integer of type `ty`.
    fn ballot(&mut self, vote: Value, ty: Type) -> Result<Id> {
        let scope = self.sub_group(Capability::GroupNonUniformBallot)?;
        let (words, vote) = (self.pack_type(Type::U32, 4), self.value(vote));
        let mut composite = self.instruction(words, Expr::Ballot { scope, vote });
        if ty == Type::U64 {
            let longs = self.pack_type(ty, 2);
            composite = self.instruction(longs, Expr::Unary(Unary::Bitcast, composite));
        }
        Ok(self.op(
            ty,
            Expr::CompositeExtract {
                composite,
                index: 0,
            },
        ))
    }

    /// The scope, for an instruction that needs this capability.
    fn sub_group(&mut self, capability: Capability) -> Result<Id> {
        if self.warp_size == 1 {
            return Err(crate::messages::no_warps());
        }
        self.uses_warps = true;
        self.module.require(capability);
        Ok(self.constant(Type::U32, Scope::Subgroup as u64))
    }
}
