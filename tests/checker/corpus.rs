//! Runs a kernel with its bug and without.

use alpaka::prelude::*;
use alpaka::{Error, Result};
use std::ops::Range;

/// Enough to meet every size of block and of warp.
pub const SEEDS: Range<u64> = 0..9;

type Run = fn(&Queue) -> Result<()>;

pub struct Case {
    /// The file, its text, and the line on which the case starts.
    pub source: (&'static str, &'static str, u32),
    /// Part of the error's message.
    pub message: &'static str,
    pub broken: Run,
    pub mended: Run,
}

/// The simulators that find a bug.
pub enum FoundBy {
    /// The one without a seed.
    Default,
    /// Some with a seed, while the one without passes the kernel.
    Seeds,
}

pub fn seeded() -> impl Iterator<Item = Device> {
    SEEDS.map(|seed| Sim::with_seed(seed).to_any())
}

pub fn plain() -> Result<Queue> {
    Sim::device(0)?.to_any().queue()
}

/// Runs `run`, and then waits.
fn outcome(device: &Device, run: Run) -> Result<()> {
    let queue = device.queue()?;
    run(&queue).and_then(|()| queue.wait())
}

impl Case {
    pub fn check(&self, found_by: FoundBy) {
        for device in crate::devices::all().into_iter().chain(seeded()) {
            println!("mended, on {device:?}");
            outcome(&device, self.mended).unwrap();
        }
        let unseeded = outcome(plain().unwrap().device(), self.broken);
        let error = match found_by {
            FoundBy::Default => unseeded.expect_err("the bug was missed"),
            FoundBy::Seeds => {
                unseeded.expect("it should take a seed to find this");
                let found = seeded().find_map(|device| outcome(&device, self.broken).err());
                found.expect("the bug was missed")
            }
        };
        println!("{error}");
        assert!(
            error.to_string().contains(self.message),
            "it lacks {:?}",
            self.message
        );
        assert_eq!(self.blamed(&error), self.marked());
    }

    /// The lines of this file that an error names, in order.
    fn blamed(&self, error: &Error) -> Vec<u32> {
        let text = error.to_string();
        let places = text.split(self.source.0).skip(1);
        let mut lines =
            Vec::from_iter(places.map(|rest| rest.split(':').nth(1).unwrap().parse().unwrap()));
        if let Some(fault) = error.fault() {
            let fields = [Some(fault.location), fault.other_location]
                .into_iter()
                .flatten();
            assert_eq!(Vec::from_iter(fields.map(|place| place.line())), lines);
        }
        lines.sort_unstable();
        lines.dedup();
        lines
    }

    fn marked(&self) -> Vec<u32> {
        let (_, text, start) = self.source;
        let lines = (1..).zip(text.lines()).skip(start as usize);
        let own = lines.take_while(|(_, line)| *line != "}");
        own.filter(|(_, line)| line.ends_with("// here") || line.ends_with("// there"))
            .map(|(number, _)| number)
            .collect()
    }
}

/// A test from a kernel and a function `run<const BUG: bool>(queue)`, which launches it and checks the result.
macro_rules! case {
    ($name:ident, $found_by:ident, $message:literal; $($item:item)*) => {
        #[test]
        fn $name() {
            $($item)*
            let case = crate::corpus::Case {
                source: (file!(), SOURCE, line!()),
                message: $message,
                broken: run::<true>,
                mended: run::<false>,
            };
            case.check(crate::corpus::FoundBy::$found_by);
        }
    };
}
