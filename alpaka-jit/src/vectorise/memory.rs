//! Loads and stores whose lanes lie on a line.
//!
//! A thread's local memory is interleaved with that of the other lanes: the number of `size` bytes at
//! `offset` is at `offset * lanes + lane * size`. So where all lanes use the same offset, it is one vector.

use super::Vectoriser;
use super::lines::Line;
use super::loops::OpenLoop;
use super::scattered::Scattered;
use crate::frame;
use crate::machine::{Address, Class, Inst, Kind, Mode, Reg};
use crate::simd::{Held, Simd, Val, plain};
use alpaka_ir::{BinaryOp, CompareOp, Op, Space, Type, UnaryOp, Value};

#[derive(Clone, Copy)]
pub struct Access<'a> {
    /// A number's.
    pub ty: Type,
    pub pointer: Value,
    pub mask: Option<&'a Val>,
    /// `None` for a load.
    pub stored: Option<&'a Val>,
}

impl Access<'_> {
    /// Without a mask or a value.
    pub fn plain(ty: Type, pointer: Value) -> Self {
        Self {
            ty,
            pointer,
            mask: None,
            stored: None,
        }
    }

    pub fn result(&self) -> Option<Type> {
        self.stored.is_none().then_some(self.ty)
    }

    fn space(&self) -> Option<Space> {
        self.pointer.ty().space()
    }
}

/// The type as which a value lies in memory.
fn in_memory(ty: Type) -> Type {
    if ty == Type::Bool {
        Type::U8
    } else {
        plain(ty)
    }
}

impl Vectoriser<'_> {
    pub fn load(&mut self, ty: Type, pointer: Value) -> Val {
        if let Some(address) = self.pairs_at(ty, pointer) {
            let pairs = self.load_pairs(address);
            return self.simd.unpair(&pairs, ty);
        }
        let mask = self.mask.clone();
        let loaded = self.access(Access {
            ty: in_memory(ty),
            pointer,
            mask: mask.as_ref(),
            stored: None,
        });
        let zero = self.simd.constant(in_memory(ty), 0);
        match loaded {
            Some(byte) if ty == Type::Bool => self.simd.compare(CompareOp::Ne, &byte, &zero),
            _ => loaded.unwrap_or(zero),
        }
    }

    pub fn store(&mut self, pointer: Value, value: Value) {
        if let Some(address) = self.pairs_at(value.ty(), pointer) {
            return self.store_pairs(address, value);
        }
        let (ty, mask, val) = (in_memory(value.ty()), self.mask.clone(), self.val(value));
        let val = self.simd.cast(&val, ty);
        self.access(Access {
            ty,
            pointer,
            mask: mask.as_ref(),
            stored: Some(&val),
        });
    }

    fn access(&mut self, access: Access<'_>) -> Option<Val> {
        if access.space() == Some(Space::Local) {
            return self.local_access(access);
        }
        if let Some((first, cover)) = self.patterned(access) {
            return self.permuted(first, &cover, access);
        }
        match self.row(access) {
            Some(row) => self.load_from_row(row, access, false),
            None => self.anew(access),
        }
    }

    /// An access that goes to the memory which its pointer names.
    pub fn anew(&mut self, access: Access<'_>) -> Option<Val> {
        let Some(line) = self.line(access.pointer) else {
            return self.off_line(access);
        };
        let (usual, rare) = (
            |this: &mut Self| this.along(line, access),
            |this: &mut Self| this.off_line(access),
        );
        Simd::either_way(self, line.holds, access.result(), usual, rare)
    }

    /// For a local pointer that all lanes share.
    pub fn local_address(&mut self, pointer: Value) -> Address {
        let (offset, lanes) = (self.scalar(pointer), self.lanes() as u64);
        let lanes = self.simd.code.number(Type::U64, lanes);
        let first = self.simd.code.offset(self.local, offset, lanes);
        self.simd.code.address(first)
    }

    fn local_access(&mut self, access: Access<'_>) -> Option<Val> {
        let (lanes, size) = (self.lanes() as u64, access.ty.size() as u64);
        if !self.form(access.pointer).is_uniform() {
            let offset = self.low(access.pointer);
            let offset = self.simd.with(BinaryOp::Mul, &offset, lanes);
            let place = |lane| {
                if self.simd.can_pair(access.ty) {
                    self.simd.place_in_pairs(lane)
                } else {
                    lane
                }
            };
            let own = Vec::from_iter((0..self.lanes()).map(|lane| place(lane) as u64 * size));
            let own = self.simd.constants(Type::U32, &own);
            let scattered = Scattered {
                base: self.local,
                offsets: self.simd.binary(BinaryOp::Add, &offset, &own),
                scale: 1,
            };
            return self.scattered_access(&scattered, access);
        }
        let address = self.local_address(access.pointer);
        if self.lanes() == 1 {
            return self.at_one_address(address, access);
        }
        // No other thread sees this memory, and a load finds the result of a whole store sooner.
        let whole = Access {
            mask: None,
            ..access
        };
        let (Some(mask), Some(new)) = (access.mask, access.stored) else {
            return self.consecutive(address, whole);
        };
        let old = self.consecutive(
            address,
            Access {
                stored: None,
                ..whole
            },
        )?;
        let merged = self.simd.select(mask, new, &old);
        self.consecutive(
            address,
            Access {
                stored: Some(&merged),
                ..whole
            },
        )
    }

    /// For a pointer that is on no line, or not on the one that was guessed.
    fn off_line(&mut self, access: Access<'_>) -> Option<Val> {
        let anywhere = |this: &mut Self| {
            let scattered = this.scattered(access.pointer);
            this.scattered_access(&scattered, access)
        };
        let is_plain = |line: &Line| line.stride == 0 || line.stride == access.ty.size() as i64;
        let two_lines = self
            .simd
            .has_masked_accesses(access.ty)
            .then(|| self.two_lines(access.pointer));
        let Some((condition, lines)) = two_lines
            .flatten()
            .filter(|(_, lines)| lines.iter().all(is_plain))
        else {
            return anywhere(self);
        };
        let in_turn = |this: &mut Self| {
            let [then, otherwise] = [(lines[0], true), (lines[1], false)].map(|(line, truth)| {
                let mask = this.active_where(condition, truth);
                this.along_if_any(
                    line,
                    Access {
                        mask: Some(&mask),
                        ..access
                    },
                )
            });
            let condition = this.val(condition);
            Some(this.simd.select(&condition, &then?, &otherwise?))
        };
        let both_hold = self.simd.code.both(lines[0].holds, lines[1].holds);
        Simd::either_way(self, both_hold, access.result(), in_turn, anywhere)
    }

    /// For a mask in which no lane may be on.
    fn along_if_any(&mut self, line: Line, access: Access<'_>) -> Option<Val> {
        let Some(mask) = access.mask.filter(|_| line.stride == 0) else {
            return self.along(line, access);
        };
        let (bits, zero) = (self.simd.bits(mask), self.simd.code.truth(false));
        let is_empty = self.simd.code.compare(CompareOp::Eq, Type::U64, bits, zero);
        let nothing = |this: &mut Self| access.result().map(|ty| this.simd.constant(ty, 0));
        Simd::either_way(self, is_empty, access.result(), nothing, |this| {
            this.along(line, access)
        })
    }

    fn along(&mut self, line: Line, access: Access<'_>) -> Option<Val> {
        let (size, first) = (access.ty.size() as i64, line.first);
        let address = self.simd.code.address(first);
        if line.stride == size && access.stored.is_none() {
            self.prefetch(first, access.ty.size() * self.lanes(), access.pointer);
        }
        let one_by_one = |this: &mut Self| {
            let scattered = match access.mask {
                Some(_) => this.scattered(access.pointer),
                None => this.evenly_scattered(first, line.stride),
            };
            this.scattered_access(&scattered, access)
        };
        match (line.stride, access.mask) {
            (0, _) => self.at_one_address(address, access),
            (stride, None)
                if stride == size
                    && let Some(stored) = access.stored =>
            {
                let pieces = self.simd.spread(stored).regs;
                self.store_vectors(first, &pieces, access);
                None
            }
            (stride, None) if stride == size => self.consecutive(address, access),
            (stride, _) if stride == size && self.simd.has_masked_accesses(access.ty) => {
                self.consecutive(address, access)
            }
            (stride, Some(mask)) if stride == size => {
                let (is_whole, whole) = (
                    self.simd.all(mask),
                    Access {
                        mask: None,
                        ..access
                    },
                );
                let at_once = |this: &mut Self| this.consecutive(address, whole);
                Simd::either_way(self, is_whole, access.result(), at_once, one_by_one)
            }
            (stride, None) => {
                let distances = (0..self.lanes() as i64).map(|lane| lane.wrapping_mul(stride));
                match self.cover(distances, access) {
                    Some(cover) => self.permuted(first, &cover, access),
                    None => one_by_one(self),
                }
            }
            _ => one_by_one(self),
        }
    }

    /// Adds a load, outside the loops that need not repeat it.
    pub fn emit_load(
        &mut self,
        inst: Inst,
        (class, bytes): (Class, usize),
        access: Access<'_>,
    ) -> Reg {
        let inst = inst.within(access.space());
        if matches!(access.space(), Some(Space::ReadOnly | Space::Table)) {
            return self.simd.code.unchanging(inst, class, bytes);
        }
        let changes = |open: &&OpenLoop| open.writes.may_change(access.pointer, self.definitions);
        let changed = self
            .loops
            .iter()
            .rfind(changes)
            .map_or(0, |open| open.depth);
        self.simd.code.changing(inst, class, bytes, changed)
    }

    pub fn emit_store(&mut self, inst: Inst, value: Reg, access: Access<'_>) {
        (self.simd.code).push(inst.storing(value).within(access.space()));
    }

    fn at_one_address(&mut self, address: Address, access: Access<'_>) -> Option<Val> {
        let (ty, held) = (access.ty, Held::of(access.ty));
        let Some(stored) = access.stored else {
            if !ty.is_float() {
                let load = Inst::at(Kind::Load, ty, 0, address);
                return Some(Val::general(
                    ty,
                    self.emit_load(load, (Class::General, 8), access),
                ));
            }
            let load = Inst::at(
                Kind::LoadSplat,
                ty,
                self.simd.piece_lanes(held) as u8,
                address,
            );
            let piece = self.emit_load(load, self.simd.piece_register(ty, held), access);
            return Some(self.simd.repeated(ty, held, piece));
        };
        // Appending to many buckets in turn makes more streams than the hardware follows.
        if let Some(Op::Offset { index, .. }) = self.definitions.get(access.pointer)
            && access.space() == Some(Space::Global)
            && self.definitions.is_cursor(index)
        {
            self.ask_for(address.plus(frame::LINE as i64), 1);
        }
        let (lanes, value) = if self.lanes() == 1 || self.simd.is_uniform(stored) {
            match ty.is_float() {
                true => (1, stored.regs[0]),
                false => (0, self.simd.first(stored)),
            }
        } else {
            // As in a scatter, the last lane wins.
            let all = self.simd.constant(Type::Bool, 1);
            let (bits, code) = (
                self.simd.bits(access.mask.unwrap_or(&all)),
                &mut self.simd.code,
            );
            let above = code.scalar(Kind::Unary(UnaryOp::LeadingZeros), Type::U64, &[bits]);
            let last = code.with(BinaryOp::Xor, Type::U64, above, 63);
            (0, self.simd.extract(stored, last).regs[0])
        };
        self.emit_store(Inst::at(Kind::Store, ty, lanes, address), value, access);
        None
    }

    /// Stores whole vectors side by side, from `first` on.
    pub fn store_vectors(&mut self, first: Reg, vectors: &[Reg], access: Access<'_>) {
        let (ty, address) = (access.ty, self.simd.code.address(first));
        let each = self.simd.piece_lanes(Held::of(ty));
        let bytes = each * ty.size();
        let [cached, streamed] = [Kind::Store, Kind::Stream].map(|kind: fn(Mode) -> Kind| {
            move |this: &mut Self| {
                for (nth, &vector) in vectors.iter().enumerate() {
                    let store = Inst::at(kind, ty, each as u8, address.plus((nth * bytes) as i64));
                    this.emit_store(store, vector, access);
                }
                None
            }
        });
        let fills_lines = ty.size() >= 4 && (bytes * vectors.len()).is_multiple_of(frame::LINE);
        let may_stream = fills_lines
            && self.is_output(access.pointer)
            && self.simd.has(Kind::Stream(address.mode), ty)
            && !self.simd.code.is_rare();
        let code = &mut self.simd.code;
        let stays_in_cache = if may_stream {
            let odd = code.binary(BinaryOp::And, Type::U64, first, self.stream_bits);
            let zero = code.number(Type::U64, 0);
            code.compare(CompareOp::Ne, Type::U64, odd, zero)
        } else {
            code.truth(true)
        };
        Simd::either_way(self, stays_in_cache, None, cached, streamed);
    }

    fn is_output(&self, pointer: Value) -> bool {
        matches!(self.definitions.root(pointer), Value::Reg(root) if self.request.outputs.contains(&root))
    }

    fn consecutive(&mut self, address: Address, access: Access<'_>) -> Option<Val> {
        let (ty, held) = (access.ty, Held::of(access.ty));
        let mask = access.mask.map(|mask| self.simd.mask(mask, held));
        let kind = if access.stored.is_some() {
            Kind::Store
        } else {
            Kind::Load
        };
        let insts = self
            .simd
            .consecutive(kind, ty, address)
            .into_iter()
            .enumerate();
        let insts =
            insts.map(|(piece, inst)| inst.masked(mask.as_ref().map(|mask| mask.regs[piece])));
        if let Some(stored) = access.stored {
            let stored = self.simd.spread(stored);
            insts
                .zip(stored.regs)
                .for_each(|(inst, piece)| self.emit_store(inst, piece, access));
            return None;
        }
        let register = self.simd.piece_register(ty, held);
        let regs = insts
            .map(|inst| self.emit_load(inst, register, access))
            .collect();
        Some(Val { ty, held, regs })
    }
}
