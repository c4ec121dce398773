//! Picks the form of a kernel that a launch runs, and says why.

use super::stores::Stores;
use crate::host::args::Values;
use crate::host::kernel::Code;
use crate::host::plan::cpu_frame;
use crate::host::recent::Recent;
use crate::host::spec::{Tiles, Tiling};
use crate::native::{Form, Style};
use crate::passes::Prepared;
use crate::passes::cpu::Findings;
use crate::stage::{BlockShape, Geometry, Target};
use crate::{Executor, Result};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

/// A kernel for one shape of block, on the CPU. Its IR is only analysed.
pub struct Variant {
    pub prepared: Arc<Prepared>,
    pub(super) history: History,
}

impl Variant {
    pub fn new(prepared: Arc<Prepared>) -> Self {
        Self {
            prepared,
            history: History::default(),
        }
    }
}

/// What a variant's launches have shown.
#[derive(Default)]
pub struct History {
    /// By the frames and the arguments that matter.
    findings: Recent<Vec<u64>, Arc<(Findings, Stores)>>,
    /// The recent time for one index of a frame, in seconds, as the bits of an `f64`. Zero if unknown.
    cost: AtomicU64,
}

impl History {
    pub(super) fn findings(
        &self,
        code: &Code,
        prepared: &Prepared,
        tiles: &Tiles,
        values: &Values,
    ) -> Result<Arc<(Findings, Stores)>> {
        let survey = prepared.survey()?;
        let key = || {
            let geometry = tiles
                .frames
                .iter()
                .chain(&tiles.frame)
                .map(|&extent| extent as u64);
            geometry.chain(survey.inputs().map(|position| values.word(position)))
        };
        self.findings.by_words(key, || {
            Ok((findings(code, prepared, tiles, values)?, Stores::default()).into())
        })
    }

    /// How long one thread may take for so many indices.
    pub(super) fn expected(&self, indices: f64) -> Duration {
        let seconds = Some(f64::from_bits(self.cost.load(Relaxed)) * indices)
            .filter(|&seconds| seconds > 0.0);
        seconds
            .and_then(|seconds| Duration::try_from_secs_f64(seconds).ok())
            .unwrap_or(Duration::MAX)
    }

    /// Notes what a launch took. The estimate rises at once and falls slowly, because running a long
    /// launch on one thread loses more time than spreading a short one over many.
    pub(super) fn note(&self, indices: f64, took: Duration) {
        let faded = 0.75 * f64::from_bits(self.cost.load(Relaxed));
        self.cost
            .store(faded.max(took.as_secs_f64() / indices).to_bits(), Relaxed);
    }
}

/// The blocks that the CPU gives a launch.
pub fn shape(code: &Code, tiles: &Tiles, executor: Executor) -> BlockShape {
    let (threads, frame) = if tiles.by_frames {
        (vec![1; code.rank], (code.frame)())
    } else {
        (tiles.frame.clone(), Some(tiles.frame.clone()))
    };
    BlockShape {
        threads,
        frame,
        by_frames: tiles.by_frames,
        executor,
    }
}

/// Why a launch has only the racy form, whatever it writes.
fn lack_of_forms(code: &Code, prepared: &Prepared, tiles: &Tiles) -> Option<&'static str> {
    match code.style {
        _ if tiles.by_frames => None,
        Style::Frames => Some("it shares out loops, and so is compiled for frame specs"),
        Style::Threads | Style::ThreadsWithLoops => prepared
            .has_barriers
            .then_some("its threads meet at barriers"),
    }
}

fn findings(code: &Code, prepared: &Prepared, tiles: &Tiles, values: &Values) -> Result<Findings> {
    let mut findings = prepared
        .survey()?
        .launch(&tiles.frames, &tiles.frame, |position| {
            values.word(position)
        });
    if lack_of_forms(code, prepared, tiles).is_some() {
        findings.form = Form::Racy;
    }
    if findings.form != Form::Proved || !tiles.by_frames {
        findings.outputs.clear();
    }
    Ok(findings)
}

/// The text of [`Launch::cpu_report`](crate::host::Launch::cpu_report).
pub fn report<const D: usize>(code: &Code, tiling: Tiling<D>, values: &Values) -> Result<String> {
    let workers = std::thread::available_parallelism().map_or(1, usize::from);
    let tiles = tiling.resolve(code, |extents| cpu_frame(extents, workers))?;
    if tiles.frames.contains(&0) {
        return Ok("it has no frames, and so does nothing".into());
    }
    let prepared = code.prepare(Target::cpu(), &shape(code, &tiles, Executor::Rayon))?;
    let found = findings(code, &prepared, &tiles, values)?;
    let number = |view: usize| {
        1 + values
            .buffers
            .partition_point(|&(position, _)| position < view)
    };
    let mut lines = vec![match (found.form, found.open_check) {
        (Form::Racy, _) => {
            let reason = match (lack_of_forms(code, &prepared, &tiles), found.contested) {
                (Some(reason), _) => reason.into(),
                (None, Some(view)) => format!(
                    "two blocks may reach one element of view {}",
                    number(view - Geometry::PARTS * D)
                ),
                (None, None) => "two blocks may reach one element".into(),
            };
            format!("its accesses to writable views are atomic, since {reason}")
        }
        (Form::Checked, Some(message)) => match &prepared.staged.messages[message] {
            check if check.is_for_view => format!(
                "it checks its indices, since the one at {} may be out of range",
                check.site
            ),
            check => format!(
                "it checks its indices, since it has a sine, and the check at {} may fail",
                check.site
            ),
        },
        (Form::Checked, None) => {
            "it checks its indices, since it nests too deeply for a proof".into()
        }
        (Form::Proved, _) => "it makes no checks on views, since their indices are in range".into(),
    }];
    lines.extend(prepared.survey()?.verdicts(found.form, found.is_faultless));
    lines.extend(found.outputs.iter().map(|output| {
        let number = number(output.position);
        format!("view {number} is only written, so its stores may pass the cache by")
    }));
    Ok(lines.join("\n"))
}
