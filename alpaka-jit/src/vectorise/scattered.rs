//! Loads and stores at any addresses.

use super::Vectoriser;
use super::memory::Access;
use crate::CostKind;
use crate::machine::{Address, Chunks, Class, Inst, Kind, Reg};
use crate::simd::{Held, Simd, Val};
use alpaka_ir::BinaryOp::{Add, Mul};
use alpaka_ir::{Op, Space, Type, Value};

/// The addresses `base + offsets * scale`, where the offsets count as signed. If they have 32 bits, the base
/// can be read whenever one of the addresses can.
pub struct Scattered {
    pub base: Reg,
    pub offsets: Val,
    pub scale: u8,
}

impl Scattered {
    /// The offsets as signed numbers, which [`Simd::each_lane`] extends as they need.
    pub fn signed_offsets(&self) -> Val {
        let is_short = self.offsets.ty.size() == 4;
        self.offsets
            .retyped(if is_short { Type::I32 } else { Type::I64 })
    }

    /// The pointer of the lane that has `offset`, in a whole register.
    pub fn pointer(&self, simd: &mut Simd, offset: &Val) -> Reg {
        let scale = simd.code.number(Type::U64, self.scale.into());
        simd.code.offset(self.base, offset.regs[0], scale)
    }
}

impl Vectoriser<'_> {
    /// The addresses of a line, for an access in which all lanes are on.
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

    /// The addresses of any pointer. The steps that all lanes share go into the base.
    pub fn scattered(&mut self, mut pointer: Value) -> Scattered {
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
            base,
            offsets,
            scale: 1 << shift,
        }
    }

    pub fn scattered_access(&mut self, scattered: &Scattered, access: Access<'_>) -> Option<Val> {
        let mut address = self.simd.code.displaced(scattered.base);
        address.mode.scale = scattered.scale;
        let is_short = scattered.offsets.ty.size() == 4;
        let scatter = Kind::Scatter(address.mode, if is_short { Type::I32 } else { Type::I64 });
        self.cost(
            access
                .stored
                .map_or(CostKind::Gather, |_| CostKind::Scatter),
        );
        match access.stored {
            None if is_short => Some(self.gather(address, &scattered.offsets, access)),
            Some(stored) if access.ty.size() >= 4 && self.simd.has(scatter, access.ty) => {
                self.scatter(scatter, address, &scattered.offsets, access.mask, stored);
                None
            }
            _ => self.lane_by_lane(scattered, access),
        }
    }

    fn scatter(
        &mut self,
        kind: Kind,
        address: Address,
        offsets: &Val,
        mask: Option<&Val>,
        stored: &Val,
    ) {
        let [offsets, stored] = [offsets, stored].map(|val| self.simd.spread(val));
        let (ty, mask) = (
            stored.ty,
            mask.map(|mask| self.simd.mask(mask, stored.held)),
        );
        let widest = if stored.held == Held::Lanes64 {
            stored.held
        } else {
            offsets.held
        };
        let operands = [Some(offsets), mask, Some(stored)].map(|val| {
            val.map(|val| {
                if val.held == widest {
                    val.regs
                } else {
                    self.simd.halves(&val)
                }
            })
        });
        for part in 0..self.simd.pieces(widest) {
            let [offsets, mask, stored] = operands
                .each_ref()
                .map(|regs| regs.as_ref().map(|regs| regs[part]));
            self.simd.code.push(Inst {
                args: [address.base, offsets, mask, stored],
                ..Inst::new(kind, ty, self.simd.piece_lanes(widest) as u8, &[])
            });
        }
    }

    /// The bytes to load around a field of a struct or an array, and the field's offset in those. Its
    /// neighbours' loads are then the same instructions, and are not made again.
    fn chunk(&self, access: Access<'_>) -> Option<(usize, usize)> {
        let (size, mut pointer, mut field) = (access.ty.size(), access.pointer, 0usize);
        if size < 4 || !matches!(pointer.ty().space()?, Space::ReadOnly | Space::Table) {
            return None;
        }
        let record = loop {
            let Op::Offset {
                base,
                index,
                stride,
                confined,
            } = self.definitions.get(pointer)?
            else {
                return None;
            };
            match index.known() {
                Some(index) => {
                    field = field.wrapping_add(index.wrapping_mul(stride.known()?) as usize)
                }
                None => break stride.known().filter(|_| confined)? as usize,
            }
            pointer = base;
        };
        let bytes = 1 << record.min(16).checked_ilog2()?;
        let start = (field / bytes * bytes).min(record - bytes);
        (field < record && (field - start).is_multiple_of(size)).then_some((bytes, field - start))
    }

    /// Loads a chunk for each lane, and picks the field out of those. A lane that is off loads the base.
    fn gather(&mut self, address: Address, offsets: &Val, access: Access<'_>) -> Val {
        let (ty, held, zero) = (
            access.ty,
            Held::of(access.ty),
            self.simd.constant(Type::U32, 0),
        );
        let offsets = match access.mask {
            Some(mask) => self.simd.select(mask, offsets, &zero),
            None => offsets.clone(),
        };
        let (offsets, each) = (self.simd.spread(&offsets), self.simd.piece_lanes(held));
        let (bytes, within) = self.chunk(access).unwrap_or((ty.size(), 0));
        let (fields, field) = (bytes / ty.size(), within / ty.size());
        let (mode, register) = (
            address.plus(-(within as i64)).mode,
            self.simd.piece_register(ty, held),
        );
        let regs = (0..self.simd.pieces(held)).map(|piece| {
            let parts = self.simd.piece_lanes(Held::Lanes32);
            let indices = self.simd.code.parked(offsets.regs[piece * each / parts]);
            let vectors = (0..fields).map(|nth| {
                let chunks = Chunks {
                    bytes: bytes as u8,
                    first: (piece * each % parts + nth) as u8,
                    step: fields as u8,
                };
                let inst = Inst {
                    args: [address.base, Some(indices), None, None],
                    ..Inst::new(Kind::Collect(mode, chunks), held.lane(), each as u8, &[])
                };
                self.emit_load(inst, register, access)
            });
            let vectors = Vec::from_iter(vectors);
            let mut zip = |ty: Type, half: usize, pair: &[Reg]| {
                let inst = Inst::new(
                    Kind::Zip(half == 1),
                    ty,
                    (register.1 / ty.size()) as u8,
                    pair,
                );
                self.simd.code.pure(inst, register.0, register.1)
            };
            let pair = match (&vectors[..], held) {
                (&[only], _) => return only,
                (&[a, b], Held::Lanes64) => [a, b],
                ([_, _], _) => [0, 1].map(|half| zip(Type::U32, half, &vectors)),
                _ => [0, 2].map(|first| zip(Type::U32, field / 2, &vectors[first..first + 2])),
            };
            zip(Type::U64, field % 2, &pair)
        });
        let loaded = Val {
            ty,
            held,
            regs: regs.collect(),
        };
        if ty.size() < 4 {
            self.simd.wrap(&loaded, ty)
        } else {
            loaded
        }
    }

    fn lane_by_lane(&mut self, scattered: &Scattered, access: Access<'_>) -> Option<Val> {
        let ty = if access.ty.is_float() {
            access.ty.unsigned()
        } else {
            access.ty
        };
        let offsets = scattered.signed_offsets();
        let operands = Vec::from_iter([&offsets].into_iter().chain(access.stored));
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
