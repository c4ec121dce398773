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

/// The sizes of its memory depend on the extent of its block, by way of branches.
#[kernel(frame = [16])]
fn sized_by_block(acc: &impl Acc<1>, mut to: ViewMut<u32>) {
    let [threads] = acc.get_extents_of(Block, Threads);
    let cells = acc.shared_view::<u32, 2>([if threads > 4 { 3 } else { 2 }, threads]);
    let own = acc.per_element(1u32);
    for frame in acc.frames() {
        let mut sum = 0;
        for local in frame.elements() {
            sum += own[local];
        }
        let sum = acc.block_reduce(sum, |a, b| a + b);
        if acc.get_idx_within(Grid, Threads)[0] == 0 {
            (to[0], to[1], to[2]) = (threads as u32, cells.len() as u32, sum);
        }
    }
}

/// It has a barrier in an element loop, but only for blocks that no launch has.
#[kernel]
fn refused_for_other_blocks(acc: &impl Acc<1>, mut to: ViewMut<u32>) {
    let [threads] = acc.get_extents_of(Block, Threads);
    for i in acc.elements(to.len()) {
        if threads == 1000 {
            acc.sync_block_threads();
        }
        to[i] = threads as u32;
    }
}

#[test]
fn one_staging_serves_the_blocks_of_all_frame_specs() {
    for line_info in ["0", "1"] {
        // A seed would give Sim other blocks than these checks are for.
        let variables = [("ALPAKA_SIM_SEED", ""), ("ALPAKA_LINE_INFO", line_info)];
        in_child(&variables, || {
            tracing::subscriber::set_global_default(Listener).unwrap();
            on_each_queue(|queue| {
                let stagings = |spans: Vec<String>| {
                    let stages = spans.iter().filter(|span| span.starts_with("stage"));
                    stages.count()
                };
                let mut data = queue.zeros(64)?;
                let specs =
                    [4, 8].map(|frame| (frame, FrameSpec::tiled(64, frame).with_cpu_lanes(8)));
                for ((frame, spec), expected) in specs.into_iter().zip([1, 0]) {
                    // The portable executor gives a frame one thread.
                    let threads = if is_portable(queue) { 1 } else { frame as u32 };

                    let spans = spans_of(|| queue.enqueue(spec, set(&mut data, [7])));
                    assert_eq!(stagings(spans), expected);
                    assert_eq!(queue.download(&data)?, [7; 64]);

                    let spans = spans_of(|| queue.enqueue(spec, block_extent(&mut data)));
                    assert_eq!(stagings(spans), expected);
                    assert_eq!(queue.download(&data)?[0], threads);

                    let own_frame = FrameSpec::over(16).with_cpu_lanes(frame);
                    let spans = spans_of(|| queue.enqueue(own_frame, sized_by_block(&mut data)));
                    assert_eq!(stagings(spans), expected);
                    let found = queue.download(&data)?;
                    let rows = if found[0] > 4 { 3 } else { 2 };
                    assert_eq!(found[1..3], [rows * found[0], 16]);

                    queue.enqueue(spec, refused_for_other_blocks(&mut data))?;
                    // A thread may take a pack of its elements.
                    let found = queue.download(&data)?;
                    assert!((1..=threads).contains(&found[0]) && found == [found[0]; 64]);
                }
                Ok(())
            });
        });
    }
}
