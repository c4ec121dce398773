//! The answers of host code that a kernel calls: `T::default()` and the comparisons of an enum.
//!
//! Staging asks once, but the portable executor asks each time, and nothing makes such code give the same
//! answer. That executor is sound only for code that staging has accepted, so staging must not skip a branch
//! because of one answer.

use crate::ir::{Op, Space, Type, Value};
use crate::stage::{Flow, Stage, refuse};
use std::panic::{AssertUnwindSafe, catch_unwind};

/// Runs the user's host code while staging. A panic there refuses the kernel, and is no bug of the compiler.
pub(super) fn ask_host<T, R>(what: &str, question: impl FnOnce() -> R) -> Flow<R> {
    catch_unwind(AssertUnwindSafe(question)).or_else(|payload| {
        refuse(format!(
            "it calls {what} of `{}`, which runs on the host and panicked: {}",
            std::any::type_name::<T>(),
            crate::native::panic_message(payload)
        ))
    })
}

/// Whether the kernel will ask the host again when it runs.
pub(super) fn asks_again(stage: &Stage) -> bool {
    stage.target.is_portable
}

/// A value that no pass can know, or take for equal to another. A barrier may still depend on it, as on
/// the constant that it is on other devices.
pub(super) fn unknown(stage: &mut Stage, ty: Type) -> Value {
    let nowhere = Value::of(Type::Ptr(Space::Shared), 0);
    stage.ir.op(ty, Op::Load(nowhere))
}
