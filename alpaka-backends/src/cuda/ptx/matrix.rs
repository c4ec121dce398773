//! Tensor cores, and the copies that feed them.

use super::maps::MapParam;
use super::operand::{Class, Operand};
use super::writer::{Writer, put};
use super::{AMPERE, HOPPER};
use alpaka_ir::{
    CopyOp, Factor, GroupMatrixOp, GroupSums, MatrixOp, MatrixStmt, Result, SWIZZLE_BYTES,
    Swizzled, Type, Value, WarpMatrixOp,
};

fn braced(operands: &[Operand]) -> String {
    let names = Vec::from_iter(operands.iter().map(Operand::to_string));
    format!("{{{}}}", names.join(", "))
}

/// The types of a product's result and of its two operands.
fn types(factor: Factor) -> &'static str {
    match factor {
        Factor::F16 => "f32.f16.f16",
        Factor::Bf16 => "f32.bf16.bf16",
        Factor::F32 | Factor::F64 => "f64.f64.f64",
        Factor::I8 => "s32.s8.s8",
    }
}

impl Writer<'_> {
    pub fn matrix(&mut self, stmt: &MatrixStmt) -> Result<()> {
        let results = Vec::from_iter(stmt.results.iter().map(|&reg| self.in_register(reg.into())));
        self.capability = self.capability.max(AMPERE);
        match stmt.op {
            MatrixOp::Copy(op) => self.copy(op, &stmt.operands, &results)?,
            MatrixOp::Warp(op) => self.by_warp(op, &stmt.operands, &results),
            MatrixOp::Group(op) => self.by_group(op, &stmt.operands, &results),
            MatrixOp::Cooperative(_) => return Err(crate::messages::no_matrix_unit()),
        }
        Ok(())
    }

    fn in_registers(&mut self, values: &[Value]) -> Vec<Operand> {
        values
            .iter()
            .map(|&value| self.in_register(value))
            .collect()
    }

    /// The name of the parameter with a tensor map, which is added if it is new.
    fn map_param(&mut self, wanted: MapParam) -> String {
        format!("map{}", super::writer::position_in(&mut self.maps, wanted))
    }

    fn copy(&mut self, op: CopyOp, values: &[Value], results: &[Operand]) -> Result<()> {
        if !matches!(op, CopyOp::Start(_) | CopyOp::Commit | CopyOp::Await(_)) {
            self.capability = HOPPER;
        }
        let at = self.in_registers(values);
        match op {
            CopyOp::Start(bytes) => {
                // Only the widest can pass by the first cache.
                let cache = if bytes == 16 { "cg" } else { "ca" };
                let read = match values[2].known() == Some(bytes as u64) {
                    true => String::new(),
                    false => format!(", {}", at[2]),
                };
                put!(
                    self,
                    "cp.async.{cache}.shared.global [{}], [{}], {bytes}{read}",
                    at[0],
                    at[1]
                );
            }
            CopyOp::Commit => put!(self, "cp.async.commit_group"),
            CopyOp::Await(batches) => put!(self, "cp.async.wait_group {batches}"),
            CopyOp::ProxyFence => put!(self, "fence.proxy.async.shared::cta"),
            CopyOp::OpenSignal(arrivals) => {
                put!(self, "mbarrier.init.shared.b64 [{}], {arrivals}", at[0])
            }
            CopyOp::CloseSignal => put!(self, "mbarrier.inval.shared.b64 [{}]", at[0]),
            CopyOp::Arrive => put!(
                self,
                "mbarrier.arrive.expect_tx.shared.b64 _, [{}], {}",
                at[0],
                at[1]
            ),
            CopyOp::AwaitSignal => {
                let (again, has_ended) = (self.jump_target(), self.temporary(Class::Pred));
                self.place(&again);
                put!(
                    self,
                    "mbarrier.try_wait.parity.shared.b64 {has_ended}, [{}], {}",
                    at[0],
                    at[1]
                );
                put!(self, "@!{has_ended} bra {again}");
            }
            CopyOp::CanMap(map) => {
                let name = self.map_param(MapParam::new(self.function, map, values)?);
                let flag = self.temporary(Class::B32);
                put!(self, "ld.param.u32 {flag}, [has_{name}]");
                put!(self, "setp.ne.u32 {}, {flag}, 0", results[0]);
            }
            CopyOp::Bulk(map) => {
                let name = self.map_param(MapParam::new(self.function, map, values)?);
                let (address, own) = (self.temporary(Class::B64), &at[map.operands()..]);
                put!(self, "mov.b64 {address}, {name}");
                put!(self, "cvta.param.u64 {address}, {address}");
                put!(
                    self,
                    "cp.async.bulk.tensor.{}d.shared::cluster.global.mbarrier::complete_tx::bytes [{}], [{address}, {}], [{}]",
                    map.rank,
                    own[0],
                    braced(&own[2..]),
                    own[1]
                );
            }
        }
        Ok(())
    }

    fn by_warp(&mut self, op: WarpMatrixOp, values: &[Value], results: &[Operand]) {
        let (from, to) = (self.in_registers(values), braced(results));
        match op {
            WarpMatrixOp::Load { is_transposed } => {
                let how = if is_transposed { ".trans" } else { "" };
                put!(
                    self,
                    "ldmatrix.sync.aligned.m8n8.x4{how}.shared.b16 {to}, [{}]",
                    from[0]
                );
            }
            WarpMatrixOp::Product(factor) => {
                if factor == Factor::F64 {
                    self.capability = HOPPER;
                }
                let (sums, operands) = from.split_at(results.len());
                let (left, right) = operands.split_at(operands.len() / 3 * 2);
                let ([sums, left, right], types) = ([sums, left, right].map(braced), types(factor));
                let (terms, of_sums) = (32 / factor.ty().size(), &types[..3]);
                put!(
                    self,
                    "mma.sync.aligned.m16n8k{terms}.row.col.{types}.{of_sums} {to}, {left}, {right}, {sums}"
                );
            }
        }
    }

    fn group_registers(&mut self, sums: GroupSums) -> Vec<Operand> {
        if !self.group_sums.contains_key(&sums) {
            let new = (0..sums.len)
                .map(|_| self.temporary(Class::of(Type::F32)))
                .collect();
            self.group_sums.insert(sums, new);
        }
        self.group_sums[&sums].clone()
    }

    /// What `wgmma` takes for an operand in shared memory. It counts in pieces of 16 bytes.
    fn descriptor(&mut self, pointer: Operand, form: Swizzled) -> Operand {
        const SWIZZLED_BY_128: usize = 1 << 30;
        let to_next_block = match form {
            Swizzled::AlongTerms => 1,
            Swizzled::AcrossTerms(bytes) => bytes / 16,
        };
        let to_next_eight_lines = 8 * SWIZZLE_BYTES / 16;
        let (low, whole) = (self.temporary(Class::B32), self.temporary(Class::B64));
        put!(self, "bfe.u32 {low}, {pointer}, 4, 14");
        put!(self, "or.b32 {low}, {low}, {}", to_next_block << 16);
        put!(
            self,
            "mov.b64 {whole}, {{{low}, {}}}",
            SWIZZLED_BY_128 | to_next_eight_lines
        );
        whole
    }

    fn by_group(&mut self, op: GroupMatrixOp, values: &[Value], results: &[Operand]) {
        self.capability = HOPPER;
        match op {
            GroupMatrixOp::Set(sums) => {
                for (to, &value) in self.group_registers(sums).into_iter().zip(values) {
                    put!(self, "mov.f32 {to}, {}", self.operand(value));
                }
            }
            GroupMatrixOp::Get(sums) => {
                for (from, to) in self.group_registers(sums).into_iter().zip(results) {
                    put!(self, "mov.f32 {to}, {from}");
                }
            }
            GroupMatrixOp::Fence => put!(self, "wgmma.fence.sync.aligned"),
            GroupMatrixOp::Commit => put!(self, "wgmma.commit_group.sync.aligned"),
            GroupMatrixOp::Await(batches) => put!(self, "wgmma.wait_group.sync.aligned {batches}"),
            GroupMatrixOp::Product { sums, left, right } => {
                let from = self.in_registers(values);
                let (first, second) = from.split_at(from.len() - 1);
                let first = match left {
                    Some(form) => self.descriptor(first[0], form).to_string(),
                    None => braced(first),
                };
                let second = self.descriptor(second[0], right);
                let transposed = left.into_iter().chain([right]).map(|form| match form {
                    Swizzled::AlongTerms => ", 0",
                    Swizzled::AcrossTerms(_) => ", 1",
                });
                // The three ones keep the sums, and the signs of both operands.
                put!(
                    self,
                    "wgmma.mma_async.sync.aligned.m64n{}k16.{} {}, {first}, {second}, 1, 1, 1{}",
                    2 * sums.len,
                    types(sums.factor),
                    braced(&self.group_registers(sums)),
                    String::from_iter(transposed)
                );
            }
        }
    }
}
