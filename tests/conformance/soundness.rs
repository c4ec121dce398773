//! Safe programs that race, forget, panic or change their minds, and still touch only valid memory.
//!
//! Some of what these guard against shows only under `scripts/sanitize.sh`.

use crate::harness::{
    add, fault, is_portable, on_each_asynchronous_queue, on_each_queue, on_each_real_queue,
    on_the_portable_executor, refusal, stall,
};
use alpaka::prelude::*;
use alpaka::{ApiKind, BufferRef, Recording, Result, UserEvent};
use std::mem::forget;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// No byte of one variant is that of another, so a torn write would be no variant.
#[derive(Clone, Copy, Debug, PartialEq, Element)]
#[repr(u32)]
enum Tag {
    Zero = 0,
    Low = 0x0101_0101,
    High = 0xfefe_fefe,
}

#[derive(Clone, Copy, Element)]
#[repr(C)]
struct Record {
    flag: bool,
    tag: Tag,
    small: [u16; 2],
}

/// Reads the bits, since the compiler may assume that a `bool` or a `Tag` is valid.
#[track_caller]
fn assert_valid(records: &[Record]) {
    for record in records {
        // SAFETY: each field is read as an integer of its size.
        let (flag, tag) = unsafe {
            (
                (&raw const record.flag).cast::<u8>().read_volatile(),
                (&raw const record.tag).cast::<u32>().read_volatile(),
            )
        };
        assert!(flag <= 1, "{flag}");
        assert!([0, 0x0101_0101, 0xfefe_fefe].contains(&tag), "{tag:x}");
    }
}

#[device]
impl Record {
    fn tag(&self) -> &Tag {
        &self.tag
    }

    fn flip(&mut self) {
        self.flag = !self.flag;
        self.tag = if self.tag == Tag::Low {
            Tag::High
        } else {
            Tag::Low
        };
    }
}

#[test]
fn every_kind_of_access_may_race() {
    #[kernel]
    fn race(acc: &impl Acc<1>, mut records: ViewMut<Record>, rounds: usize) {
        for i in acc.elements(rounds) {
            let (here, there) = (i % 4, i / 4 % 4);
            records[here] = records[there];
            records[there].small[i % 2] = if i % 3 == 0 { 0x0101 } else { 0xfefe };
            records[here].flip();
            Record::flip(&mut records[there]);
            records[here].flag ^= records.iter().any(|record| record.tag == Tag::High);
        }
    }
    on_each_real_queue(|queue| {
        let mut records = queue.zeros(4)?;
        queue.enqueue(FrameSpec::over(20_000), race(&mut records, 20_000))?;
        queue.enqueue(ThreadSpec::new(8, 32), race(&mut records, 20_000))?;
        let records = queue.download(&records)?;
        assert_valid(&records);
        let mut small = records.iter().flat_map(|record| record.small);
        assert!(small.all(|small| [0, 0x0101, 0xfefe].contains(&small)));
        Ok(())
    });
}

#[test]
fn unwritten_shared_memory_holds_only_valid_elements() {
    #[kernel]
    fn litter(acc: &impl Acc<1>, mut sums: ViewMut<u32>) {
        let mut words = acc.shared::<[u32; 192]>();
        for i in 0..192 {
            words[i] = 0x7777_7777;
        }
        acc.sync_block_threads();
        for i in acc.elements(sums.len()) {
            sums[i] = words[i % 192];
        }
    }
    #[kernel]
    fn leak(acc: &impl Acc<1>, mut records: ViewMut<Record>) {
        let unwritten = acc.shared::<[Record; 64]>();
        for i in acc.elements(records.len()) {
            records[i] = unwritten[i % 64];
        }
    }
    on_each_real_queue(|queue| {
        let (spec, mut records) = (FrameSpec::over(4096), queue.zeros(4096)?);
        queue.enqueue(spec, litter(&mut queue.zeros(4096)?))?;
        queue.enqueue(spec, leak(&mut records))?;
        assert_valid(&queue.download(&records)?);
        Ok(())
    });
}

#[test]
fn a_fault_leaves_valid_elements() {
    #[kernel]
    fn spill(acc: &impl Acc<1>, from: View<Record>, mut to: ViewMut<Record>) {
        for frame in acc.frames() {
            for local in frame.elements() {
                to[frame.global(local)] = from[frame.global(local)];
            }
            acc.sync_block_threads();
        }
    }
    on_each_queue(|queue| {
        let record = Record {
            flag: true,
            tag: Tag::High,
            small: [1; 2],
        };
        let (from, mut to) = (queue.upload(&[record; 5])?, queue.zeros(64)?);
        queue.enqueue(ThreadSpec::new(2, 32), spill(&from, &mut to))?;
        fault(queue.wait());
        queue.clear_error(&mut to)?;
        assert_valid(&queue.download(&to)?);
        Ok(())
    });
}

/// The portable executor asks host code again while it runs, so what it checks must not hang on the first answer.
#[test]
fn host_code_that_changes_its_answer_leads_into_no_unchecked_code() {
    static HAS_CHANGED: AtomicBool = AtomicBool::new(false);

    #[derive(Clone, Copy, Data)]
    struct Fickle(bool);
    impl Default for Fickle {
        fn default() -> Self {
            Self(HAS_CHANGED.load(Relaxed))
        }
    }

    #[derive(Clone, Copy, Data)]
    enum Moody {
        Only,
    }
    impl PartialEq for Moody {
        fn eq(&self, _: &Self) -> bool {
            !HAS_CHANGED.load(Relaxed)
        }
    }

    // Each would read through a reference to a copy that has ended.
    #[kernel]
    fn by_default(acc: &impl Acc<1>, mut records: ViewMut<Record>) {
        if Fickle::default().0 {
            let tag = records[0].tag();
            records[1].tag = *tag;
        }
        acc.sync_block_threads();
    }
    #[kernel]
    fn by_comparison(acc: &impl Acc<1>, mut records: ViewMut<Record>) {
        if Moody::Only != Moody::Only {
            let tag = records[0].tag();
            records[1].tag = *tag;
        }
        acc.sync_block_threads();
    }

    on_the_portable_executor(|queue| {
        for kernel in [by_default::kernel(), by_comparison::kernel()] {
            refusal(
                queue.compile(FrameSpec::over(1), kernel),
                "keeps a reference",
            );
        }
        Ok(())
    });
}

#[test]
fn a_row_of_shared_memory_is_not_lent_across_a_barrier() {
    #[kernel]
    fn vote(acc: &impl Acc<1>) {
        let mut tile = acc.shared::<[[Record; 2]; 2]>();
        tile[0][acc.sync_block_threads_count(false)].flip();
    }
    on_each_queue(|queue| {
        refusal(
            queue.enqueue(ThreadSpec::new(1, 2), vote()),
            "holds a barrier",
        );
        Ok(())
    });
}

#[test]
fn a_barrier_may_depend_on_host_code() {
    #[kernel]
    fn wait_if(acc: &impl Acc<1>, tag: Tag, mut ran: ViewMut<bool>) {
        if tag == Tag::Zero && u8::default() == 0 {
            acc.sync_block_threads();
            for i in acc.elements(ran.len()) {
                ran[i] = true;
            }
        }
    }
    on_each_queue(|queue| {
        let mut ran = queue.zeros(4)?;
        queue.enqueue(ThreadSpec::new(1, 4), wait_if(Tag::Zero, &mut ran))?;
        assert_eq!(queue.download(&ran)?, [true; 4]);
        Ok(())
    });
}

#[test]
fn shared_memory_whose_size_would_wrap_is_refused() {
    #[kernel]
    fn huge(acc: &impl Acc<1>) {
        let mut rows = acc.shared_view::<[u8; 1 << 25], 1>(1 << 39);
        rows[1 << 10][0] = 1;
    }
    on_each_queue(|queue| {
        refusal(queue.enqueue(FrameSpec::over(1), huge()), "shared view");
        Ok(())
    });
}

#[test]
fn a_variable_that_no_device_can_hold_is_refused() {
    device_global!(Vast: [u8; 1 << 60]);
    #[kernel]
    fn poke(acc: &impl Acc<1>) {
        acc.global(Vast)[1 << 59] = 1;
    }
    on_each_queue(|queue| {
        refusal(
            queue.enqueue(ThreadSpec::new(1, 1), poke()),
            "cannot allocate",
        );
        Ok(())
    });
}

#[test]
fn a_forgotten_borrow_or_launch_has_done_nothing() {
    on_each_asynchronous_queue(|queue| {
        let (ones, mut sums, mut plain) = (queue.upload(&[1; 4])?, queue.zeros(4)?, vec![5; 4]);
        forget(add(&ones, &mut sums));
        forget(add(&ones, &mut plain));
        drop(plain);
        queue.enqueue(FrameSpec::over(4), add(&ones, &mut sums))?;
        assert_eq!(queue.download(&sums)?, [1; 4]);
        Ok(())
    });
}

#[test]
fn forgotten_handles_leave_their_work_in_order() {
    on_each_asynchronous_queue(|queue| {
        let (other, mut recording) = (queue.device().queue()?, Recording::new());
        let (ones, mut sums, spec) = (queue.upload(&[1; 4])?, queue.zeros(4)?, FrameSpec::over(4));
        let gate = stall(&other)?;
        forget(other.after(&[], |other| other.enqueue(spec, add(&ones, &mut sums)))?);
        other.replay(&mut recording, |sequence| {
            sequence.enqueue(spec, add(&ones, &mut sums))
        })?;
        forget((
            other.device().clone(),
            other.device().pool(),
            other,
            recording,
            ones,
        ));

        // It must not be given the memory of the forgotten buffer.
        let nines = queue.upload(&[9; 4])?;
        queue.enqueue(spec, add(&nines, &mut sums))?;
        gate.complete();
        assert_eq!(queue.download(&sums)?, [11; 4]);
        Ok(())
    });
}

#[test]
fn a_forgotten_user_event_keeps_the_memory_of_its_work() {
    on_each_queue(|queue| {
        let (held, gate) = (queue.device().queue()?, UserEvent::new());
        let mut buffer = held.upload(&[1u8; 4])?;
        held.wait_for(&gate.event())?;
        held.fill(&mut buffer, 2)?;
        let marker = held.marker()?;
        forget(gate);
        drop((held, buffer));
        assert_eq!(queue.download(&queue.upload(&[3u8; 4])?)?, [3; 4]);
        assert_eq!(marker.status(), alpaka::EventStatus::Queued);
        Ok(())
    });
}

#[test]
fn lent_memory_comes_back_whatever_is_forgotten() {
    on_each_queue(|queue| {
        let (sevens, mut data) = (queue.upload(&[7u64; 1024])?, vec![0; 1024]);
        queue.device().with_pinned(&mut data, 1024, |mut pinned| {
            let other = queue.device().queue_with(QueueOptions::non_blocking())?;
            other.call(|| {
                std::thread::sleep(std::time::Duration::from_millis(20));
                Ok(())
            })?;
            other.copy(&sevens, &mut pinned)?;
            forget((other.marker()?, other, pinned));
            Ok(())
        })?;
        assert_eq!(data, [7; 1024]);
        Ok(())
    });
}

/// A panic's payload that panics again if it is dropped.
struct Bomb;

impl Drop for Bomb {
    fn drop(&mut self) {
        resume_unwind(Box::new("a second panic"));
    }
}

/// An error that panics when it is put into words.
#[derive(Debug)]
struct Speechless;

impl std::fmt::Display for Speechless {
    fn fmt(&self, _: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        resume_unwind(Box::new("no words"))
    }
}

impl std::error::Error for Speechless {}

#[test]
fn a_panic_in_a_host_function_is_its_queues_error() {
    type Cause = fn(&Queue, &mut Buffer<u64>) -> Result<()>;
    let causes: [Cause; 6] = [
        |queue, _| queue.call(|| resume_unwind(Box::new(Bomb))),
        |queue, _| queue.call(|| Err(Speechless.into())),
        |queue, _| {
            let captured = Bomb;
            queue.call(move || {
                let _dropped_at_the_end = captured;
                Ok(())
            })
        },
        |queue, buffer| queue.inspect(&*buffer, |_| resume_unwind(Box::new(Bomb))),
        |queue, buffer| queue.modify(buffer, |_| resume_unwind(Box::new(Bomb))),
        // On a slice it runs within the call.
        |queue, _| queue.inspect(BufferRef::from(&[1u8]), |_| resume_unwind(Box::new(Bomb))),
    ];
    on_each_asynchronous_queue(|queue| {
        let mut buffer = queue.allocate(4, BufferOptions::new(MemoryKind::Mapped).zeroed())?;
        for (round, cause) in (0..).zip(causes) {
            refusal(
                cause(queue, &mut buffer).and_then(|()| queue.wait()),
                "a host function panicked",
            );
            queue.fill(&mut buffer, round)?;
            assert_eq!(buffer.host_slice()?, [round; 4]);
        }
        Ok(())
    });
}

#[test]
fn a_panic_in_the_closure_of_a_call_leaves_the_queue_working() {
    on_each_asynchronous_queue(|queue| {
        let (ones, mut sums, spec) = (queue.upload(&[1; 4])?, queue.zeros(4)?, FrameSpec::over(4));
        let mut recording = Recording::new();
        let grouped = catch_unwind(AssertUnwindSafe(|| {
            queue.after(&[], |queue| {
                queue.enqueue(spec, add(&ones, &mut sums))?;
                resume_unwind(Box::new(()))
            })
        }));
        let replayed = catch_unwind(AssertUnwindSafe(|| {
            queue.replay(&mut recording, |sequence| {
                sequence.enqueue(spec, add(&ones, &mut sums))?;
                resume_unwind(Box::new(()))
            })
        }));
        assert!(grouped.is_err() && replayed.is_err());
        if queue.device().properties().api != ApiKind::Sim {
            let foreign = queue.with_native([(&ones).into()], |_, _| resume_unwind(Box::new(Bomb)));
            refusal::<()>(foreign, "a host function panicked");
        }

        // The group had queued its launch, and the replay had not.
        queue.replay(&mut recording, |sequence| {
            sequence.enqueue(spec, add(&ones, &mut sums))
        })?;
        assert_eq!(queue.download(&sums)?, [2; 4]);
        Ok(())
    });
}

#[test]
fn a_panic_in_host_code_that_a_kernel_calls_is_the_kernels_error() {
    #[derive(Clone, Copy, Data)]
    struct Missing(u8);
    impl Default for Missing {
        fn default() -> Self {
            resume_unwind(Box::new("no default"))
        }
    }
    #[kernel]
    fn ask(acc: &impl Acc<1>, mut out: ViewMut<u8>) {
        acc.sync_block_threads();
        for i in acc.elements(out.len()) {
            out[i] = Missing::default().0;
        }
        acc.sync_block_threads();
    }
    let check = |queue: &Queue| {
        let launched = queue.enqueue(ThreadSpec::new(4, 4), ask(&mut queue.zeros(16)?));
        if is_portable(queue) {
            // The other threads of the block are then at a barrier, each on its own stack.
            assert_eq!(
                fault(launched.and_then(|()| queue.wait())).message,
                "no default"
            );
        } else {
            refusal(
                launched,
                "Missing`, which runs on the host and panicked: no default",
            );
        }
        Ok(())
    };
    on_the_portable_executor(check);
    on_each_queue(check);
}

#[test]
fn a_panic_in_the_comparison_of_an_enum_refuses_the_kernel() {
    #[derive(Clone, Copy, Data)]
    enum Touchy {
        Only,
    }
    impl PartialEq for Touchy {
        fn eq(&self, _: &Self) -> bool {
            resume_unwind(Box::new(Bomb))
        }
    }
    #[kernel]
    fn compare(_acc: &impl Acc<1>, mut out: ViewMut<bool>) {
        out[0] = Touchy::Only == Touchy::Only;
    }
    on_each_queue(|queue| {
        refusal(
            queue.compile(ThreadSpec::new(1, 1), compare::kernel()),
            "Touchy`, which runs on the host and panicked: no message",
        );
        Ok(())
    });
}

/// A view's check is dropped where other code guards it, so the access must stay behind that code.
#[test]
fn no_access_runs_ahead_of_the_check_that_guards_it() {
    macro_rules! faults {
        (|$k:ident, $table:ident, $short:ident, $long:ident, $out:ident, $i:ident| $($stmt:expr;)*) => {$({
            #[kernel]
            #[allow(unused)]
            fn kernel(acc: &impl Acc<1>, keys: View<usize>, $long: View<f32>, mut $out: ViewMut<f32>) {
                let $short = $long.slice(0..4);
                for $i in acc.elements($out.len()) {
                    let ($k, mut $table) = (keys[$i], [[1.0f32; 2]; 4]);
                    $stmt;
                }
            }
            on_each_queue(|queue| {
                let (keys, long, mut out) = (queue.upload(&[1 << 40; 64])?, queue.zeros(2000)?, queue.zeros(64)?);
                let outcome = queue.enqueue(FrameSpec::new(1, 64), kernel(&keys, &long, &mut out));
                let message = fault(outcome.and_then(|()| queue.wait())).message;
                assert!(message.contains("out of bounds"), "{message}");
                Ok(())
            });
        })*};
    }
    faults! { |k, table, short, long, out, i|
        { table[k][short[k] as usize] += 1.0; out[i] = table[0][i & 1] };
        table[k][{ if k >= 4 { out[i] = long[k] } 0 }] = 1.0;
        out[i] = table[k][0] * short[k].sin();
        out[i] = table[k][0].max(short[k]);
    }
}
