//! The kernel that copies a box of many short rows.

use super::copy::Reached;
use super::logical::Logical;
use super::module::{Dispatch, Kernel};
use crate::lazy::Lazy;
use crate::spirv::shader;
use alpaka_ir::BinaryOp::{Div, Rem};
use alpaka_ir::{
    Builder, CompareOp, Error, Function, Op, Position, Program, Result, Space, Stmt, Type, Value,
};
use std::sync::Arc;

const THREADS: usize = 128;

/// What every device takes.
const MOST_BLOCKS: usize = 65_535;

/// The bytes that a thread copies at once.
const WIDTHS: [usize; 3] = [16, 4, 1];

/// One for each width, compiled when it is first needed.
pub struct BoxKernels([Lazy<Kernel>; WIDTHS.len()]);

impl Default for BoxKernels {
    fn default() -> Self {
        Self(WIDTHS.map(|_| Lazy::new()))
    }
}

impl BoxKernels {
    pub fn dispatch(
        &self,
        device: &Arc<Logical>,
        from: Reached,
        to: Reached,
        [bytes, rows, planes]: [usize; 3],
    ) -> Result<Dispatch> {
        let [from, to] = [from, to].map(|side| {
            [
                side.start.address,
                side.pitches[0] as u64,
                side.pitches[1] as u64,
            ]
        });
        let all_bits = from
            .iter()
            .chain(&to)
            .fold(bytes as u64, |all, bits| all | bits);
        let narrowest = WIDTHS.len() - 1;
        let choice = (WIDTHS.iter())
            .position(|&width| all_bits.is_multiple_of(width as u64))
            .unwrap_or(narrowest);
        let kernel = self.0[choice].get(|| {
            let program = program(WIDTHS[choice])?;
            Kernel::new(device, shader::emit(&program, device.offer.features)?, None)
        })?;
        let columns = bytes / WIDTHS[choice];
        let items = columns * rows * planes;
        let blocks = items.div_ceil(THREADS).min(MOST_BLOCKS);
        let shape = [columns, rows, items, blocks * THREADS].map(|number| number as u64);
        kernel.dispatch(
            [blocks as u32, 1, 1],
            0,
            from.into_iter().chain(to).chain(shape).map(Ok),
        )
    }
}

/// It is written so that it needs no legalisation. Its parameters are the words of `dispatch`.
fn program(width: usize) -> Result<Program> {
    let mut ir = Builder::new(Function {
        name: "copy_box".into(),
        ..Function::default()
    });
    let mut param = |ty: Type| ir.param(ty);
    let sides = [Space::ReadOnly, Space::Global]
        .map(|space| [Type::Ptr(space), Type::U64, Type::U64].map(&mut param));
    let [columns, rows, items, step] = [Type::U64; 4].map(param);
    let [block, thread] = [Position::Block(0), Position::Thread].map(|position| {
        let coordinate = ir.op(Type::U32, Op::Position(position));
        ir.cast(coordinate, Type::U64)
    });
    let (next, end) = (ir.function.var(Type::U64), ir.function.label());
    let first = ir.mul(block, Value::index(THREADS));
    let first = ir.add(first, thread);
    ir.push(Stmt::Set(next, first));
    let trip = ir.nested(|ir| {
        let item = ir.get(next);
        let is_inside = ir.compare(CompareOp::Lt, item, items);
        ir.leave_unless(is_inside, end);
        let (column, line) = (ir.binary(Rem, item, columns), ir.binary(Div, item, columns));
        let (row, plane) = (ir.binary(Rem, line, rows), ir.binary(Div, line, rows));
        let [from, to] = sides.map(|[start, row_pitch, plane_pitch]| {
            let steps = [
                (plane, plane_pitch),
                (row, row_pitch),
                (column, Value::index(width)),
            ];
            (steps.into_iter()).fold(start, |base, (index, stride)| {
                ir.offset(base, index, stride)
            })
        });
        if width > size_of::<u32>() {
            let words = [(); 4].map(|()| ir.function.reg(Type::U32));
            ir.extend([
                Stmt::LoadPack(words.into(), from),
                Stmt::StorePack(to, words.map(Value::from).into()),
            ]);
        } else {
            let value = ir.op(
                if width == 1 { Type::U8 } else { Type::U32 },
                Op::Load(from),
            );
            ir.push(Stmt::Store(to, value));
        }
        let later = ir.add(item, step);
        ir.push(Stmt::Set(next, later));
    });
    ir.push(Stmt::Block(end, vec![Stmt::Loop(trip)]));
    Program::new(ir.finish(), vec![THREADS]).map_err(|invalid| Error::Internal(invalid.to_string()))
}
