//! Lowers checks and prints to writes into buffers that the host reads.
//!
//! A thread that fails a check saves the message and its values in variables, and jumps to the end of the
//! kernel. There, one piece of code that all checks share fills the fault record. In outline:
//!
//! ```text
//! check %ok, message(%i)    =>    $is_sound = true
//! rest                            'end: {
//!                                   if not %ok { $is_sound = false; $message = ..; $value = %i; leave 'end }
//!                                   rest
//!                                 }
//!                                 if not $is_sound, and no thread of this launch has failed before {
//!                                   write the record
//!                                 }
//! ```
//!
//! A trap would be simpler, but it destroys the CUDA context. Other threads may be waiting for the one that
//! failed: [`super::barriers`] handles barriers, and [`super::waits`] handles spin loops.

use super::barriers::{self, Alarm};
use super::waits;
use crate::edit::reopen;
use crate::inspect::{contains, is_barrier, is_check, is_warp_operation};
use alpaka_ir::kernel::BlockShape;
use alpaka_ir::kernel::report::{faults, log, record};
use alpaka_ir::{
    AtomicOp, BinaryOp, Builder, Check, CompareOp, Function, High, MessageId, Note, Op, Order,
    Position, Scope, Space, Stmt, Type, Value, Var, walk,
};

/// Two kernel parameters: a buffer that the host reads, and a tag that tells the host which module wrote an entry.
#[derive(Clone, Copy)]
struct Channel {
    start: Value,
    tag: Value,
}

impl Channel {
    fn declare(ir: &mut Builder) -> Self {
        let [start, tag] = [Type::Ptr(Space::Global), Type::U64].map(|ty| ir.param(ty));
        Self { start, tag }
    }
}

fn word_at(ir: &mut Builder, start: Value, position: usize) -> Value {
    ir.offset(
        start,
        Value::index(position),
        Value::index(size_of::<u64>()),
    )
}

fn write(ir: &mut Builder, start: Value, position: usize, values: &[Value]) {
    for (next, &value) in values.iter().enumerate() {
        let (pointer, word) = (word_at(ir, start, position + next), ir.word(value));
        ir.push(Stmt::Store(pointer, word));
    }
}

fn atomic(ir: &mut Builder, op: AtomicOp, pointer: Value) -> Value {
    ir.op(
        Type::U32,
        Op::Atomic {
            op,
            pointer,
            order: Order::Relaxed,
            scope: Scope::Device,
        },
    )
}

const RAISE: AtomicOp = AtomicOp::Swap(Value::of(Type::U32, 1));

/// The message of a thread that gives up because another has failed. Only a launch's first failure is
/// recorded, so the host never sees this one.
const ABANDONED: MessageId = MessageId(u32::MAX);

/// The most checks that jump to the end, where branches must be shallow. That leaves room for the kernel's own.
const MOST_SHALLOW_JUMPS: usize = 24;

/// What this pass must know of the launch and the device.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub shape: &'a BlockShape,
    pub early_exit: bool,
    pub shallow_branches: bool,
    pub is_for_checker: bool,
}

/// Returns the lowered function, whether it may fault, and whether it prints.
pub fn lower(function: Function, context: Context<'_>) -> (Function, bool, bool) {
    let (mut ir, mut body) = reopen(function);
    let may_fault = contains(&body, is_check);
    let prints = contains(&body, |stmt| matches!(stmt, Stmt::High(High::Print(..))));
    if may_fault {
        let record = Channel::declare(&mut ir);
        body = ir.nested(|ir| lower_checks(ir, body, record, context));
    }
    let log = prints.then(|| Channel::declare(&mut ir));
    ir.rewrite(body, &mut |ir, stmt| match (stmt, log) {
        (Stmt::High(High::Print(message, values)), Some(log)) => append(ir, log, message, &values),
        (other, _) => ir.push(other),
    });
    (ir.finish(), may_fault, prints)
}

fn lower_checks(
    ir: &mut Builder,
    mut body: Vec<Stmt>,
    record: Channel,
    Context {
        shape,
        early_exit,
        shallow_branches,
        is_for_checker,
    }: Context<'_>,
) {
    let threads_talk = waits::watch(ir, &mut body, &|ir| give_up_if_failed(ir, record));
    let (mut checks, mut most_values) = (0, 0);
    walk(&body, &mut |stmt| {
        if let Stmt::High(High::Check(check)) = stmt {
            checks += 1;
            most_values = most_values.max(check.values.len());
        }
    });
    let (is_sound, message) = (ir.function.var(Type::Bool), ir.function.var(Type::U32));
    let values: Vec<Var> = (0..most_values)
        .map(|_| ir.function.var(Type::U64))
        .collect();
    let end = ir.function.label();
    let alarm = contains(&body, is_barrier).then(|| Alarm::new(ir));
    // Where lanes run in step, one that jumps to the end gets there only after the others, which may be waiting for it.
    let may_jump = !shallow_branches || checks <= MOST_SHALLOW_JUMPS;
    let must_go_on =
        !may_jump || !early_exit && (alarm.is_some() || contains(&body, is_warp_operation));
    ir.push(Stmt::Set(is_sound, Value::bool(true)));
    // A failed thread that keeps running must claim the fault record at once, and not at the kernel's end.
    // Other threads may be spinning on it, or may fail on its values and be reported in its place.
    let early_claim = (must_go_on && threads_talk).then(|| ir.function.var(Type::Bool));
    if must_go_on {
        body = ir.nested(|ir| barriers::go_on_safely(ir, body, is_sound, may_jump));
    }

    let body = ir.nested(|ir| {
        ir.rewrite(body, &mut |ir, stmt| match (stmt, alarm) {
            (Stmt::High(High::Check(check)), _) => {
                let fail = ir.nested(|ir| {
                    ir.extend([
                        Stmt::Set(is_sound, Value::bool(false)),
                        Stmt::Set(message, Value::of(Type::U32, check.message.0.into())),
                    ]);
                    for (position, &var) in values.iter().enumerate() {
                        let word = ir.word(
                            check
                                .values
                                .get(position)
                                .copied()
                                .unwrap_or(Value::index(0)),
                        );
                        ir.push(Stmt::Set(var, word));
                    }
                    ir.extend(is_for_checker.then_some(Stmt::Note(Note::Failure)));
                    if let Some(var) = early_claim {
                        let is_first = claim(ir, record);
                        ir.push(Stmt::Set(var, is_first));
                    }
                    alarm.inspect(|alarm| alarm.raise(ir));
                    ir.extend((!must_go_on).then_some(Stmt::Leave(end)));
                });
                ir.push(Stmt::If(check.holds, Vec::new(), fail));
            }
            (barrier, Some(alarm)) if is_barrier(&barrier) => {
                alarm.barrier(ir, barrier, end);
                // No thread gets past an alarm, so accesses need no guard until the next check.
                ir.extend(must_go_on.then_some(Stmt::Set(is_sound, Value::bool(true))));
            }
            (other, _) => ir.push(other),
        });
    });
    ir.push(Stmt::Block(end, body));

    let is_sound = ir.get(is_sound);
    let has_failed = ir.not(is_sound);
    ir.when(has_failed, |ir| {
        let is_first = match early_claim {
            Some(var) => ir.get(var),
            None => claim(ir, record),
        };
        ir.when(is_first, |ir| {
            let launch = launch_of(ir, record);
            let start = next_record(ir, record);
            let (message, thread) = (
                ir.get(message),
                ir.op(Type::U32, Op::Position(Position::Thread)),
            );
            let (values, block): (Vec<_>, _) = (
                values.iter().map(|&var| ir.get(var)).collect(),
                super::geometry::of(shape, ir).block,
            );
            for (position, words) in [
                (record::LAUNCH, &[launch][..]),
                (record::TAG, &[record.tag]),
                (record::MESSAGE, &[message]),
                (record::THREAD, &[thread]),
                (record::VALUES, &values),
                (record::BLOCK, &block),
            ] {
                write(ir, start, position, words);
            }
        });
    });
}

/// Marks the launch as failed. The result is true in the first thread that does so.
fn claim(ir: &mut Builder, record: Channel) -> Value {
    let (launch, word) = (
        launch_of(ir, record),
        word_at(ir, record.start, faults::CLAIMED),
    );
    let earlier = atomic(ir, AtomicOp::Swap(launch), word);
    ir.compare(CompareOp::Ne, earlier, launch)
}

/// Emits a check that fails if any thread of this launch has failed.
fn give_up_if_failed(ir: &mut Builder, record: Channel) {
    let (launch, word) = (
        launch_of(ir, record),
        word_at(ir, record.start, faults::CLAIMED),
    );
    let failed = atomic(ir, AtomicOp::Load, word);
    let holds = ir.compare(CompareOp::Ne, failed, launch);
    ir.push(Stmt::High(High::Check(Check {
        holds,
        message: ABANDONED,
        values: Vec::new(),
    })));
}

/// The launch's number, from the high half of the tag. A replayed launch has fixed arguments, so it has
/// zero there, and its number is in the buffer.
fn launch_of(ir: &mut Builder, channel: Channel) -> Value {
    let high = ir.binary(BinaryOp::Shr, channel.tag, Value::of(Type::U32, 32));
    let launch = ir.cast(high, Type::U32);
    let is_replay = ir.compare(CompareOp::Eq, launch, Value::of(Type::U32, 0));
    let replay = word_at(ir, channel.start, faults::REPLAY);
    let replay = atomic(ir, AtomicOp::Load, replay);
    ir.select(is_replay, replay, launch)
}

/// Reserves the next record in the ring of faults, and returns its address.
fn next_record(ir: &mut Builder, channel: Channel) -> Value {
    let count = word_at(ir, channel.start, faults::COUNT);
    let earlier = atomic(
        ir,
        AtomicOp::Update(BinaryOp::Add, Value::of(Type::U32, 1)),
        count,
    );
    let earlier = ir.cast(earlier, Type::U64);
    let place = ir.and(earlier, Value::index(faults::CAPACITY - 1));
    let first = word_at(ir, channel.start, faults::RECORDS);
    ir.offset(first, place, Value::index(record::WORDS * size_of::<u64>()))
}

/// Emits a print: appends the tag, the message's id and its values to the log.
fn append(ir: &mut Builder, log: Channel, message: MessageId, values: &[Value]) {
    let entry = [&[log.tag, Value::index(message.0 as usize)], values].concat();
    let (used, overflowed) = (
        word_at(ir, log.start, log::USED),
        word_at(ir, log.start, log::OVERFLOWED),
    );
    // Once the log is full, stop adding to the count. It could wrap, and hand out the same positions again.
    let lost = atomic(ir, AtomicOp::Load, overflowed);
    let is_open = ir.compare(CompareOp::Eq, lost, Value::of(Type::U32, 0));
    ir.when(is_open, |ir| {
        let position = atomic(
            ir,
            AtomicOp::Update(BinaryOp::Add, Value::of(Type::U32, entry.len() as u64)),
            used,
        );
        let position = ir.cast(position, Type::U64);
        let fits = ir.compare(CompareOp::Lt, position, Value::index(log::CAPACITY));
        let keep = ir.nested(|ir| {
            let start = ir.offset(log.start, position, Value::index(size_of::<u64>()));
            write(ir, start, log::ENTRIES, &entry);
        });
        let lose = ir.nested(|ir| _ = atomic(ir, RAISE, overflowed));
        ir.push(Stmt::If(fits, keep, lose));
    });
}
