//! Vectors in the constant pool.

use alpaka_ir::Type::{F64, U32, U64};
use alpaka_ir::isa::Isa;
use alpaka_ir::{BinaryOp, Function, Op, Position, Space, Stmt, Type, Value};
use alpaka_jit::{Launch, Request};

/// The bytes of `-0.0` in each 64-bit lane are also those of 0, 2^31, 0, 2^31 and so on in 32-bit lanes.
#[test]
fn the_same_bytes_can_be_uniform_in_wide_lanes_only() {
    const THREADS: usize = 16;
    let mut function = Function::default();
    let pointer = Type::Ptr(Space::Global);
    let params = [pointer; 2].map(|ty| function.reg(ty));
    function.params = params.into();
    let mut op = |ty, op| {
        let reg = function.reg(ty);
        function.body.push(Stmt::Let(reg, op));
        Value::from(reg)
    };
    let thread = op(U32, Op::Position(Position::Thread));
    let (index, float) = (op(U64, Op::Cast(thread)), op(F64, Op::Cast(thread)));
    let zero = op(
        F64,
        Op::Binary(BinaryOp::Mul, float, Value::of(F64, 1 << 63)),
    );
    let top = op(
        U32,
        Op::Binary(BinaryOp::Mul, thread, Value::of(U32, 1 << 31)),
    );
    let third = op(U32, Op::Binary(BinaryOp::Div, top, Value::of(U32, 3)));
    let stores = [(params[0], zero), (params[1], third)].map(|(param, value)| {
        let element = Op::Offset {
            base: param.into(),
            index,
            stride: Value::index(value.ty().size()),
            confined: true,
        };
        Stmt::Store(op(pointer, element), value)
    });
    function.body.extend(stores);

    for level in Isa::all().skip(1).map(Isa::level) {
        let compiled = alpaka_jit::compile(&Request {
            function: &function,
            level,
            threads: THREADS,
            lanes: THREADS,
            is_narrow: &|_| false,
            has_short_offsets: true,
            outputs: &[],
        });
        let (mut zeros, mut thirds) = ([1.0_f64; THREADS], [1_u32; THREADS]);
        let launch = Launch {
            words: &[
                zeros.as_mut_ptr().expose_provenance() as u64,
                thirds.as_mut_ptr().expose_provenance() as u64,
            ],
            grid: [1; 3],
            dynamic_shared: 0,
            streams: false,
            print: &|_, _| unreachable!("the program has no prints"),
            has_failed: &|| false,
        };
        // SAFETY: the CPU has the instruction set, and each array has an element for each thread.
        unsafe { compiled.load().unwrap().run(&launch, 0..1) }.unwrap();
        let expected = std::array::from_fn(|thread| ((thread as u32) << 31) / 3);
        assert_eq!((zeros, thirds), ([0.0; THREADS], expected), "{level:?}");
    }
}
