//! Loads and stores at any addresses.

use super::Vectoriser;
use super::memory::Access;
use crate::CostKind;
use crate::machine::{Address, Class, Inst, Kind, Reg};
use crate::simd::{Held, Simd, Val};
use alpaka_ir::BinaryOp::{Add, And, Mul, Shl, Shr, Sub};
use alpaka_ir::{Op, Type, Value};

/// The addresses `base + offsets * scale`, where the offsets count as signed.
pub struct Scattered {
    pub base: Reg,
    pub offsets: Val,
    pub scale: u8,
}

impl Scattered {
    /// The pointer of the lane that has `offset`.
    pub fn pointer(&self, simd: &mut Simd, offset: &Val) -> Reg {
        let offset = match offset.ty.size() {
            4 => simd.code.extend(Type::I32, offset.regs[0]),
            _ => offset.regs[0],
        };
        let scale = simd.code.number(Type::U64, self.scale.into());
        simd.code.offset(self.base, offset, scale)
    }
}

impl Vectoriser<'_> {
    /// The addresses of a line.
    pub fn evenly_scattered(&mut self, first: Reg, stride: i64) -> Scattered {
        let is_short = i32::try_from(stride.saturating_mul(self.lanes() as i64)).is_ok();
        let (ty, zero) = (
            if is_short { Type::U32 } else { Type::U64 },
            self.simd.code.truth(false),
        );
        Scattered {
            base: first,
            offsets: self.simd.ramp(ty, zero, stride as u64),
            scale: 1,
        }
    }

    /// The addresses of any pointer, plus `skipped` bytes. The steps that all lanes share go into the base.
    pub fn scattered(&mut self, mut pointer: Value, skipped: usize) -> Scattered {
        let (mut shared, mut own) = (Vec::new(), Vec::new());
        while let Some(Op::Offset {
            base,
            index,
            stride,
            ..
        }) = self.definitions.get(pointer)
            && !self.form(pointer).is_uniform()
        {
            let is_shared = self.form(index).is_uniform() && self.form(stride).is_uniform();
            if is_shared { &mut shared } else { &mut own }.push((index, stride));
            pointer = base;
        }
        let has_base = self.form(pointer).is_uniform();
        let mut base = if has_base {
            self.scalar(pointer)
        } else {
            own.push((pointer, Value::index(1)));
            self.simd.code.number(Type::U64, 0)
        };
        for (index, stride) in shared.into_iter().rev() {
            let [index, stride] = [index, stride].map(|value| self.scalar(value));
            base = self.simd.code.offset(base, index, stride);
        }
        let is_short = has_base && self.request.has_short_offsets;
        let shifts = own
            .iter()
            .map(|(_, stride)| stride.known().unwrap_or(1).trailing_zeros());
        let shift = shifts.fold(3, u32::min);
        let mut offsets = self
            .simd
            .constant(if is_short { Type::U32 } else { Type::U64 }, 0);
        for (index, stride) in own.into_iter().rev() {
            let steps = stride
                .known()
                .map(|bytes| (bytes.cast_signed() >> shift).cast_unsigned());
            let stride = steps.map_or(stride, |steps| Value::of(Type::U64, steps));
            let [index, stride] = [index, stride].map(|value| {
                if is_short {
                    self.low(value)
                } else {
                    self.val(value)
                }
            });
            let distance = self.simd.binary(Mul, &index, &stride);
            offsets = self.simd.binary(Add, &distance, &offsets);
        }
        Scattered {
            base: self.simd.code.with(Add, Type::U64, base, skipped as u64),
            offsets,
            scale: 1 << shift,
        }
    }

    pub fn scattered_access(&mut self, scattered: &Scattered, access: Access<'_>) -> Option<Val> {
        let mut address = self.simd.code.displaced(scattered.base);
        address.mode.scale = scattered.scale;
        let index = if scattered.offsets.ty.size() == 8 {
            Type::I64
        } else {
            Type::I32
        };
        let (kind, cost) = match access.stored {
            Some(_) => (Kind::Scatter(address.mode, index), CostKind::Scatter),
            None => (Kind::Gather(address.mode, index), CostKind::Gather),
        };
        self.cost(cost);
        match (
            self.simd.has(kind, access.ty),
            access.ty.size(),
            access.stored,
        ) {
            (true, 4.., _) => self.by_instruction(kind, address, &scattered.offsets, access),
            (true, _, None) => self.within_words(scattered, access),
            _ => self.lane_by_lane(scattered, access),
        }
    }

    fn by_instruction(
        &mut self,
        kind: Kind,
        address: Address,
        offsets: &Val,
        access: Access<'_>,
    ) -> Option<Val> {
        let (ty, held) = (access.ty, Held::of(access.ty));
        let offsets = self.simd.spread(offsets);
        let widest = if held == Held::Lanes64 {
            held
        } else {
            offsets.held
        };
        let (mask, stored) = (
            access.mask.map(|mask| self.simd.mask(mask, held)),
            access.stored.map(|stored| self.simd.spread(stored)),
        );
        let [offsets, mask, stored] = [Some(offsets), mask, stored].map(|val| {
            val.map(|val| {
                if val.held == widest {
                    val.regs
                } else {
                    self.simd.halves(&val)
                }
            })
        });
        let (lanes, mut regs) = (self.simd.piece_lanes(widest), Vec::new());
        for part in 0..self.simd.pieces(widest) {
            let [offsets, mask, stored] =
                [&offsets, &mask, &stored].map(|regs| regs.as_ref().map(|regs| regs[part]));
            let inst = Inst {
                args: [address.base, offsets, mask, stored],
                ..Inst::new(kind, ty, lanes as u8, &[])
            };
            match stored {
                Some(_) => self.simd.code.push(inst),
                None => {
                    regs.push(self.emit_load(inst, (Class::Vector, inst.bytes().max(16)), access))
                }
            }
        }
        access.result().map(|ty| match held == widest {
            true => Val { ty, held, regs },
            false => self.simd.joined(ty, &regs),
        })
    }

    /// Gathers the aligned words around narrow integers. Such a word never reaches into another page.
    fn within_words(&mut self, scattered: &Scattered, access: Access<'_>) -> Option<Val> {
        let (simd, ty) = (&mut self.simd, scattered.offsets.ty);
        let bytes = simd.with(Mul, &scattered.offsets, scattered.scale.into());
        let addresses = simd.binary(Add, &bytes, &Val::general(ty, scattered.base));
        let within = simd.with(And, &addresses, 3);
        let words = Scattered {
            base: scattered.base,
            offsets: simd.binary(Sub, &bytes, &within),
            scale: 1,
        };
        let words = self.scattered_access(
            &words,
            Access {
                ty: Type::U32,
                ..access
            },
        )?;
        let within = self.simd.cast(&within, Type::U32);
        let below = self.simd.with(Shl, &within, 3);
        let lowered = self.simd.binary(Shr, &words, &below);
        Some(self.simd.wrap(&lowered, access.ty))
    }

    fn lane_by_lane(&mut self, scattered: &Scattered, access: Access<'_>) -> Option<Val> {
        let ty = if access.ty.is_float() {
            access.ty.unsigned()
        } else {
            access.ty
        };
        let operands = Vec::from_iter([&scattered.offsets].into_iter().chain(access.stored));
        self.simd
            .each_lane(access.mask, &operands, access.result(), &|simd, _, own| {
                let pointer = scattered.pointer(simd, &own[0]);
                let address = simd.code.address(pointer);
                let Some(value) = own.get(1) else {
                    let load = Inst::at(Kind::Load, ty, 0, address);
                    return Some(Val::general(ty, simd.code.ordered(load, Class::General, 8)));
                };
                simd.code
                    .push(Inst::at(Kind::Store, ty, 0, address).storing(value.regs[0]));
                None
            })
    }
}
