//! Ways to run a piece of code on every device.

use alpaka::prelude::*;
use alpaka::{Error, Fault, HostClosure, Result, UserEvent};
use std::fmt::Debug;
use std::process::Command;

pub use crate::devices::on_each_queue;

/// For a kernel that races or reads unwritten memory on purpose, which Sim would report.
#[track_caller]
pub fn on_each_real_queue(test: impl Fn(&Queue) -> Result<()>) {
    on_each_queue(|queue| match queue.device().properties().api {
        alpaka::ApiKind::Sim => {
            println!("skipped: the checker refuses it");
            Ok(())
        }
        _ => test(queue),
    });
}

/// For a test of arithmetic on subnormal floats.
#[track_caller]
pub fn on_each_exact_queue(test: impl Fn(&Queue) -> Result<()>) {
    on_each_queue(|queue| {
        if queue.device().properties().has_exact_floats {
            return test(queue);
        }
        crate::devices::skip(queue.device(), "it needs subnormals");
        Ok(())
    });
}

/// Runs `test` on new queues of each device: a default one, a non-blocking one and an out-of-order one.
#[track_caller]
pub fn on_each_asynchronous_queue(test: impl Fn(&Queue) -> Result<()>) {
    let non_blocking = QueueOptions::non_blocking();
    for device in crate::devices::all() {
        for options in [
            QueueOptions::default(),
            non_blocking,
            non_blocking.out_of_order(),
        ] {
            println!("on {device:?} with {options:?}");
            crate::devices::run_on(&device, || test(&device.queue_with(options)?));
        }
    }
}

/// Whether the queue runs a kernel's Rust form, and not its IR.
pub fn is_portable(queue: &Queue) -> bool {
    let device = queue.device().properties();
    device.api == alpaka::ApiKind::Cpu && device.warp_size == 1
}

/// Runs `test` on a queue of the CPU, if that makes machine code.
#[track_caller]
pub fn on_vector_code(test: impl FnOnce(&Queue) -> Result<()>) {
    let queue = Cpu::device(0).unwrap().to_any().queue().unwrap();
    if is_portable(&queue) {
        println!("skipped: the CPU runs the portable executor");
    } else {
        test(&queue).unwrap();
    }
}

/// Runs `test` in a child, on a queue of the portable executor.
pub fn on_the_portable_executor(test: impl FnOnce(&Queue) -> Result<()>) {
    in_child(&[("ALPAKA_CPU_ISA", "baseline")], || {
        let queue = Cpu::device(0).and_then(|cpu| cpu.to_any().queue());
        queue.and_then(|queue| test(&queue)).unwrap();
    });
}

/// Holds up a queue's later work, until the result is completed.
pub fn stall(queue: &Queue) -> Result<UserEvent> {
    let gate = UserEvent::new();
    queue.wait_for(&gate.event()).map(|()| gate)
}

#[kernel]
pub fn add(acc: &impl Acc<1>, from: View<u64>, mut to: ViewMut<u64>) {
    for i in acc.elements(to.len()) {
        to[i] += from[i];
    }
}

/// Faults if `from` is shorter than `to`, which it does not read.
#[kernel]
pub fn scaled(acc: &impl Acc<1>, from: View<u64>, mut to: ViewMut<u64>, factor: u64) {
    for i in acc.elements(to.len()) {
        to[i] = from[i] * factor;
    }
}

/// In the test run, starts this test again in a child with `variables`, and gives its stdout and
/// stderr. In the child, runs `inside` and exits.
pub fn in_child(variables: &[(&str, &str)], inside: impl FnOnce()) -> (String, String) {
    if std::env::var_os("ALPAKA_TEST_CHILD").is_some() {
        inside();
        std::process::exit(0);
    }
    let program = std::env::current_exe().unwrap();
    // The system cannot start a program for another architecture by itself.
    let emulator = std::env::var_os("ALPAKA_TEST_EMULATOR");
    let mut child = Command::new(emulator.as_deref().unwrap_or(program.as_ref()));
    let output = child
        .args(emulator.and(Some(program)))
        .args([
            "--exact",
            std::thread::current().name().unwrap(),
            "--nocapture",
            "--include-ignored",
        ])
        .env("ALPAKA_TEST_CHILD", "1")
        .envs(variables.iter().copied())
        .output()
        .unwrap();
    let [stdout, stderr] =
        [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert!(
        output.status.success(),
        "{}: {stdout}{stderr}",
        output.status
    );
    (stdout, stderr)
}

#[kernel]
fn map<A: Element, R: Element>(
    acc: &impl Acc<1>,
    inputs: View<A>,
    mut outputs: ViewMut<R>,
    function: impl Fn(A) -> R,
) {
    for i in acc.elements(inputs.len()) {
        outputs[i] = function(inputs[i]);
    }
}

/// What a closure makes of each input on a device.
pub fn mapped<A: Element, R: Element>(
    queue: &Queue,
    inputs: &[A],
    function: impl HostClosure<(A,), R>,
) -> Result<Vec<R>> {
    let (on_device, mut outputs) = (queue.upload(inputs)?, queue.zeros(inputs.len())?);
    queue.enqueue(
        FrameSpec::over(inputs.len()),
        map(&on_device, &mut outputs, function),
    )?;
    queue.download(&outputs)
}

/// Whether some number in a text is a subnormal of either width.
fn has_subnormal(text: &str) -> bool {
    let mut words = text.split(|letter: char| !letter.is_alphanumeric() && !".-".contains(letter));
    words.any(|word| {
        word.parse().is_ok_and(f32::is_subnormal) || word.parse().is_ok_and(f64::is_subnormal)
    })
}

/// Compares results as text, which tells the two zeros apart and takes all NaNs for one. On a device that flushes
/// subnormals, it passes over the inputs and the results that have one.
#[track_caller]
pub fn check<A: Element + Debug, R: Element + Debug>(
    inputs: &[A],
    expected: &[R],
    function: impl HostClosure<(A,), R>,
) {
    assert!(!inputs.is_empty() && inputs.len() == expected.len());
    on_each_queue(|queue| {
        let flushes = !queue.device().properties().keeps_subnormals;
        let results = inputs.iter().zip(mapped(queue, inputs, function)?);
        for ((input, got), expected) in results.zip(expected) {
            let [input, got, expected] = [
                format!("{input:?}"),
                format!("{got:?}"),
                format!("{expected:?}"),
            ];
            if !(flushes && (has_subnormal(&input) || has_subnormal(&expected))) {
                assert_eq!(got, expected, "for {input}");
            }
        }
        Ok(())
    });
}

/// The fault that a result must be.
#[track_caller]
pub fn fault<T: Debug>(result: Result<T>) -> Fault {
    match result {
        Err(Error::Fault(fault)) => *fault,
        // `on_each_queue` knows whether its device may refuse the kernel.
        Err(refused @ Error::Unsupported { .. }) => std::panic::resume_unwind(Box::new(refused)),
        other => panic!("expected a fault, and got {other:?}"),
    }
}

/// The message of the error that a result must be.
#[track_caller]
pub fn refusal<T: Debug>(result: Result<T>, part: &str) {
    let message = result.unwrap_err().to_string();
    assert!(message.contains(part), "{message:?} lacks {part:?}");
}

/// Every pair of the values.
pub fn pairs<T: Copy>(values: &[T]) -> Vec<(T, T)> {
    values
        .iter()
        .flat_map(|&a| values.iter().map(move |&b| (a, b)))
        .collect()
}

/// Checks that a closure gives on every device what it gives as plain Rust.
macro_rules! same_as_rust {
    ($inputs:expr, |$input:tt: $ty:ty| $body:expr) => {{
        let inputs: &[$ty] = &$inputs;
        let expected: Vec<_> = inputs.iter().map(|&$input: &$ty| $body).collect();
        crate::harness::check(
            inputs,
            &expected,
            alpaka::device_closure!(|$input: $ty| $body),
        );
    }};
}

/// The same within rounding, for a closure that gives rows of floats. The devices must still agree exactly.
#[allow(unused_macros, reason = "only the tests of some features use it")]
macro_rules! near_to_rust {
    ($inputs:expr, |$input:tt: $ty:ty| $body:expr) => {{
        let (inputs, closure): (&[$ty], _) =
            (&$inputs, alpaka::device_closure!(|$input: $ty| $body));
        let queue = crate::devices::all()[0].queue().unwrap();
        let first = crate::harness::mapped(&queue, inputs, closure).unwrap();
        for (input @ &$input, ours) in inputs.iter().zip(&first) {
            for (row, (ours, theirs)) in ours.iter().zip($body).enumerate() {
                let is_near = (ours.iter().zip(theirs))
                    .all(|(ours, theirs)| (ours - theirs).abs() <= 2e-5 * (1.0 + theirs.abs()));
                assert!(
                    is_near,
                    "row {row} for {input:?} is {ours:?}, against {theirs:?}"
                );
            }
        }
        crate::harness::check(inputs, &first, closure);
    }};
}

/// Checks a closure against a stated result, on an input from a buffer and on the same as literals.
macro_rules! gives {
    (|$input:tt: $ty:ty| $body:expr; $($value:expr => $expected:expr),+ $(,)?) => {{
        crate::harness::check::<$ty, _>(&[$($value),+], &[$($expected),+], alpaka::device_closure!(|$input: $ty| $body));
        let all_literals = alpaka::device_closure!(|_: u8| { let function = |$input: $ty| $body; [$(function($value)),+] });
        crate::harness::check(&[0], &[[$($expected),+]], all_literals);
    }};
}

/// Checks that every device refuses a closure, with a message that holds `$message`.
macro_rules! refused {
    (|$input:tt: $ty:ty| $body:expr, $message:expr) => {
        crate::harness::on_each_queue(|queue| {
            let closure = alpaka::device_closure!(|$input: $ty| $body);
            crate::harness::refusal(
                crate::harness::mapped(queue, &[<$ty>::default()], closure),
                $message,
            );
            Ok(())
        })
    };
}

/// Checks that a closure faults on every device, with a message that holds `$message`, on this line.
macro_rules! faults {
    ($value:expr, |$input:tt: $ty:ty| $body:expr, $message:expr) => {
        crate::harness::on_each_queue(|queue| {
            let fault = crate::harness::fault(crate::harness::mapped(
                queue,
                &[$value],
                alpaka::device_closure!(|$input: $ty| $body),
            ));
            assert!(fault.message.contains($message), "{fault}");
            assert_eq!(fault.location.file(), file!(), "{fault}");
            assert!(
                (line!()..line!() + 6).contains(&fault.location.line()),
                "{fault}"
            );
            Ok(())
        })
    };
}

/// Makes a test of a piece of code with a `fn f(x: f32, n: u32)`. It is compiled twice: for devices, and as plain Rust.
macro_rules! piece {
    ($name:ident: $([$($plain:item)*])? { $($code:item)* }) => {
        #[test]
        fn $name() {
            mod on_device {
                use alpaka::prelude::*;
                $($($plain)*)?
                $(#[device] $code)*
            }
            mod in_rust {
                #[allow(unused_imports)]
                use alpaka::{Data, Element};
                $($($plain)*)?
                $($code)*
            }
            let inputs = Vec::from_iter((0..70u32).map(|n| ((n * 37 % 64) as f32 * 0.375 - 9.0, n * n * n % 1009)));
            let expected = Vec::from_iter(inputs.iter().map(|&(x, n)| in_rust::f(x, n)));
            crate::harness::check(&inputs, &expected, alpaka::device_closure!(|(x, n): (f32, u32)| on_device::f(x, n)));
        }
    };
}
