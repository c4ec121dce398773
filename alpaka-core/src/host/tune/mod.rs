//! Finds the fastest frame for a kernel, by timing it.

mod candidates;
mod trial;

use super::clock::{Effort, median};
use super::{FrameSpec, Launch, Queue};
use crate::Result;
use crate::backend::Engine;
use crate::lang::Extents;
use alpaka_ir::isa::Isa;
use std::time::Duration;
use trial::{Scratch, Trial};

/// A frame must take less than this share of the time of the device's own choice: less of a gain is noise.
const WORTH_A_CHANGE: f64 = 0.98;

impl<A> Queue<A> {
    /// Times a kernel with frames of several shapes, and gives the fastest spec that covers `extents`.
    ///
    /// The kernel writes only to scratch copies of its outputs, so every buffer and device-global variable
    /// holds afterwards what it held before. [`FrameSpec::over`] is one of the candidates. On the CPU the
    /// others include that spec with each number of [lanes](FrameSpec::with_cpu_lanes), and a kernel with a
    /// fixed `frame` has only those. A candidate that faults or is refused is left out; if all are,
    /// the first one's error is returned.
    ///
    /// It first waits for the work so far, and returns that work's errors. `docs/tuning.md` has an example.
    pub fn tune<const D: usize>(
        &self,
        extents: impl Extents<D>,
        launch: Launch<'_, D>,
    ) -> Result<FrameSpec<D>> {
        let (extents, code) = (extents.to_array(), launch.kernel().code);
        let _span =
            tracing::debug_span!("tune", kernel = code.name, device = self.device().id()).entered();
        self.wait()?;
        let mut specs = vec![FrameSpec::over(extents)];
        if extents.contains(&0) {
            return Ok(specs[0]);
        }
        let (choices, lanes): (_, &[usize]) = match self.device().core.driver.engine() {
            Engine::Native(workers) if workers.isa() == Isa::BASELINE => (candidates::NATIVE, &[]),
            Engine::Native(_) => (candidates::NATIVE, &candidates::LANES),
            Engine::Compiled(_) => (candidates::COMPILED, &[]),
        };
        if (code.frame)().is_none() {
            let frames = choices.frames(extents).into_iter();
            specs.extend(frames.map(|frame| FrameSpec::tiled(extents, frame)));
        }
        specs.extend(
            lanes
                .iter()
                .map(|&lanes| FrameSpec::over(extents).with_cpu_lanes(lanes)),
        );

        // On a queue of its own, the candidates' faults never meet those of other threads' work.
        let mut queue = self.device().to_any().queue()?;
        queue.workers = self.workers.clone();
        let mut scratch = Scratch::default();
        let trials: Vec<_> = (specs.iter())
            .map(|&spec| Trial::new(&queue, spec, &launch, &mut scratch))
            .collect();
        let mut effort = Effort::QUICK;
        if trials.iter().flatten().any(Trial::changes_its_input) {
            // A second launch would see what the first left, and might take another time, or fault.
            effort.batch = Duration::ZERO;
        }
        let samples = effort.take_turns(trials.len(), |index, launches| {
            let trial = trials[index].as_ref().map_err(Clone::clone)?;
            trial.batch(&queue, launches)
        });
        let times = samples.into_iter().map(|samples| Ok(median(&samples?)));
        fastest(&specs, &times.collect::<Vec<_>>())
    }
}

/// The first spec is the device's own choice.
fn fastest<const D: usize>(specs: &[FrameSpec<D>], times: &[Result<f64>]) -> Result<FrameSpec<D>> {
    let mut best = times[0].clone().map(|own| (specs[0], own * WORTH_A_CHANGE));
    for (&spec, time) in specs.iter().zip(times) {
        tracing::debug!(frame = ?spec.frame(), lanes = spec.cpu_lanes(), seconds = ?time, "candidate");
        if let Ok(time) = *time
            && !best.as_ref().is_ok_and(|&(_, least)| least <= time)
        {
            best = Ok((spec, time));
        }
    }
    best.map(|(spec, _)| spec)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Error;

    #[test]
    fn the_fastest_that_ran_wins_unless_the_gain_is_noise() {
        let specs = [
            FrameSpec::over(99),
            FrameSpec::tiled(99, 8),
            FrameSpec::tiled(99, 16),
        ];
        let failed = |why: &str| Err(Error::Invalid(why.into()));
        for (times, expected) in [
            ([Ok(1.0), Ok(0.5), Ok(0.7)], Ok(1)),
            ([Ok(1.0), failed("b"), Ok(0.99)], Ok(0)),
            ([failed("a"), Ok(3.0), Ok(2.0)], Ok(2)),
            ([failed("a"), failed("b"), failed("c")], Err("a")),
        ] {
            let expected = expected.map(|index: usize| specs[index]);
            assert_eq!(
                fastest(&specs, &times),
                expected.map_err(|why| Error::Invalid(why.into()))
            );
        }
    }
}
