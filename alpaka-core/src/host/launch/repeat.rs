//! The short way of a launch, where it can be a member of the stream's [run](crate::host::schedule).

use super::bind::Bound;
use super::compiled::BuiltLaunch;
use super::resolve::SpecKey;
use crate::host::Queue;
use crate::host::args::Values;
use crate::host::kernel::Code;
use crate::host::schedule::{Memo, Use};
use crate::host::spec::Tiling;
use crate::{Options, Result};

/// A launch that has joined a run, with all that decided how it was resolved and bound.
struct Joined {
    key: SpecKey,
    has_line_info: bool,
    values: Values,
    built: BuiltLaunch,
}

impl Joined {
    fn of(memo: &Memo) -> &Self {
        memo.downcast_ref().expect("only launches join a run")
    }

    /// Whether binding would do the same for these arguments. Most numbers, such as a time, may differ.
    fn takes(&self, values: &Values) -> bool {
        let own = &self.values;
        let mut buffers = own.buffers.iter().zip(&values.buffers);
        buffers.all(|((_, own), (_, other))| own.is_same_memory(other))
            && own.dynamic_shared == values.dynamic_shared
            && (self.built.decisive_words())
                .all(|position| own.word(position) == values.word(position))
    }
}

impl Queue {
    /// Launches the kernel if the open run has the same launch, and says whether it did.
    pub(super) fn repeat(
        &self,
        tiling: Tiling<&[usize]>,
        code: &Code,
        values: &Values,
    ) -> Result<bool> {
        let Some(schedule) = self.schedule_with_runs() else {
            return Ok(false);
        };
        crate::fork::check()?;
        let has_line_info = Options::current()?.line_info;
        Ok(schedule.repeat(
            &|memo| {
                let joined = Joined::of(memo);
                joined.key.matches(tiling, code)
                    && joined.has_line_info == has_line_info
                    && joined.takes(values)
            },
            // SAFETY: it is bound as the member was, whose uses the run has, and whose reports are expected.
            &|memo, stream, reports, ticket| unsafe {
                Joined::of(memo)
                    .built
                    .issue(values, stream, reports, ticket)
            },
        ))
    }

    /// Launches `bound` as a new member of a run, and says whether it could.
    pub(super) fn join_run(
        &self,
        bound: &Bound,
        uses: &[Use],
        key: &dyn Fn() -> SpecKey,
    ) -> Result<bool> {
        let (Some(schedule), Some(built)) = (self.schedule_with_runs(), bound.built()) else {
            return Ok(false);
        };
        let has_line_info = Options::current()?.line_info;
        let memo = &mut || -> Box<Memo> {
            Box::new(Joined {
                key: key(),
                has_line_info,
                values: bound.values.clone(),
                built: built.clone(),
            })
        };
        Ok(
            schedule.join_run(uses, memo, &|_, stream, reports, ticket| {
                reports.expect(&*self.device().core.driver, stream, &built.build)?;
                // SAFETY: it is bound to these values, and the run has its uses.
                unsafe { built.issue(&bound.values, stream, reports, ticket) }
            }),
        )
    }
}
