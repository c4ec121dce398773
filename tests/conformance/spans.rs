//! What a `tracing` subscriber sees, and through it, when kernels are compiled.

use crate::harness::{in_child, is_portable, on_each_queue};
use alpaka::prelude::*;
use std::fmt::Debug;
use std::sync::Mutex;
use tracing::field::Field;
use tracing::span::{Attributes, Id, Record};
use tracing::{Event, Metadata, Subscriber};

static SPANS: Mutex<Vec<String>> = Mutex::new(Vec::new());

/// Notes each span with all its fields but the device.
struct Listener;

impl Subscriber for Listener {
    fn new_span(&self, span: &Attributes<'_>) -> Id {
        let mut text = span.metadata().name().to_owned();
        span.record(&mut |field: &Field, value: &dyn Debug| {
            if field.name() != "device" {
                text += &format!(" {value:?}");
            }
        });
        SPANS.lock().unwrap().push(text);
        Id::from_u64(1)
    }

    fn enabled(&self, _: &Metadata<'_>) -> bool {
        true
    }

    fn record(&self, _: &Id, _: &Record<'_>) {}
    fn record_follows_from(&self, _: &Id, _: &Id) {}
    fn event(&self, _: &Event<'_>) {}
    fn enter(&self, _: &Id) {}
    fn exit(&self, _: &Id) {}
}

fn spans_of(work: impl FnOnce() -> alpaka::Result<()>) -> Vec<String> {
    SPANS.lock().unwrap().clear();
    work().unwrap();
    SPANS.lock().unwrap().clone()
}

#[kernel]
fn set<T: Element, const N: usize>(acc: &impl Acc<1>, mut to: ViewMut<T>, values: [T; N]) {
    for i in acc.elements(to.len()) {
        to[i] = values[N - 1];
    }
}

#[test]
fn work_has_spans_and_each_specialisation_is_compiled_once() {
    in_child(&[], || {
        tracing::subscriber::set_global_default(Listener).unwrap();
        on_each_queue(|queue| {
            let compiling: &[&str] = if is_portable(queue) {
                &["stage \"set\""]
            } else {
                &["stage \"set\"", "compile \"set\""]
            };
            assert_eq!(
                spans_of(|| queue.compile(FrameSpec::over(256), set::kernel::<u32, 1>())),
                compiling
            );
            let other = queue.device().queue()?;
            let spans = spans_of(|| {
                let mut data = other.upload(&[0u32; 3000])?;
                other.enqueue(FrameSpec::over(3000), set(&mut data, [7]))?;
                other
                    .download(data.view(..1)?)
                    .map(|data| assert_eq!(data, [7]))
            });
            assert_eq!(
                spans,
                [
                    "allocate 12000 Device",
                    "copy 12000",
                    "launch \"set\"",
                    "copy 4"
                ]
            );
            for kernel in [set::kernel::<i32, 1>(), set::kernel::<u32, 2>()] {
                assert_eq!(
                    spans_of(|| queue.compile(FrameSpec::over(256), kernel)),
                    compiling
                );
            }
            Ok(())
        });
    });
}

#[kernel]
fn pick(acc: &impl Acc<1>, from: View<u32>, mut to: ViewMut<u32>, at: [usize; 4]) {
    for i in acc.elements(to.len()) {
        to[i] = from[at[0]] + from[at[1]] + from[at[2]] + from[at[3]];
    }
}

#[test]
fn launches_that_need_ever_other_checks_compile_three_times_at_most() {
    in_child(&[], || {
        tracing::subscriber::set_global_default(Listener).unwrap();
        on_each_queue(|queue| {
            let spans = spans_of(|| {
                let from = queue.upload(&[1])?;
                for bad in 0..16 {
                    let (at, mut to) = ([0, 1, 2, 3].map(|bit| bad >> bit & 1), queue.zeros(1)?);
                    queue.enqueue(FrameSpec::over(1), pick(&from, &mut to, at))?;
                    assert_eq!(queue.wait().is_ok(), bad == 0);
                }
                Ok(())
            });
            let compiles = spans.iter().filter(|span| span.starts_with("compile"));
            assert_eq!(compiles.count(), if is_portable(queue) { 0 } else { 3 });
            Ok(())
        });
    });
}

#[kernel]
fn block_extent(acc: &impl Acc<1>, mut to: ViewMut<u32>) {
    if acc.get_idx_within(Grid, Threads)[0] == 0 {
        to[0] = acc.get_extents_of(Block, Threads)[0] as u32;
    }
}

#[test]
fn a_kernel_is_staged_again_only_for_a_block_that_it_can_tell_apart() {
    // A seed would give Sim other blocks than these counts are for.
    in_child(&[("ALPAKA_SIM_SEED", "")], || {
        tracing::subscriber::set_global_default(Listener).unwrap();
        on_each_queue(|queue| {
            let stagings = |spans: Vec<String>| {
                let stages = spans.iter().filter(|span| span.starts_with("stage"));
                stages.count()
            };
            let mut data = queue.zeros(64)?;
            let specs = [4, 8].map(|frame| FrameSpec::tiled(64, frame).with_cpu_lanes(8));
            let blind = spans_of(|| {
                (specs.into_iter()).try_for_each(|spec| queue.enqueue(spec, set(&mut data, [7])))
            });
            assert_eq!(stagings(blind), 1);
            assert_eq!(queue.download(&data)?, [7; 64]);

            // The portable executor gives a frame one thread. Elsewhere the first staging is for a typical block.
            let expected = if is_portable(queue) {
                [(1, 1), (0, 1)]
            } else {
                [(2, 4), (1, 8)]
            };
            for (spec, (staged, threads)) in specs.into_iter().zip(expected) {
                let spans = spans_of(|| queue.enqueue(spec, block_extent(&mut data)));
                assert_eq!(stagings(spans), staged);
                assert_eq!(queue.download(&data)?[0], threads);
            }
            Ok(())
        });
    });
}
