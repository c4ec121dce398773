//! Makes a kernel's machine code for the CPU.

mod report;
mod stores;

pub(super) use report::report;
pub(super) use stores::Stores;

use super::args::Values;
use super::builds::Builds;
use super::dump::{dump, next_tag, run_passes};
use super::kernel::{Code, on_deep_stack};
use super::native::History;
use super::plan::Plan;
use super::spec::Tiles;
use super::staging::Surveyed;
use crate::passes::{self, Facts, Prepared, Shaped};
use crate::stage::{BlockShape, Geometry, Implicit, Staged};
use crate::{Error, Executor, Options, Result};
use alpaka_ir::isa::Level;
use alpaka_jit::{Compiled, Kernel, Request, Survey};
use std::io::Write;
use std::sync::Arc;

/// The plan of a launch. A frame spec needs `surveyed`, and may have `asked` for some lanes.
pub fn plan(
    code: &Code,
    tiles: Tiles,
    surveyed: Option<&Surveyed>,
    asked: Option<usize>,
    executor: Executor,
) -> Result<Plan> {
    let threads = match surveyed.filter(|_| tiles.by_frames) {
        Some(surveyed) => surveyed.block(&tiles.frame, asked),
        None => tiles.frame.clone(),
    };
    Plan::of_blocks(code, tiles, threads, [u32::MAX; 3], executor)
}

/// The memory of a launch.
#[derive(Clone, Copy, Default)]
pub struct Footprint {
    /// The bytes of all its elements.
    pub bytes: usize,
    /// Whether some buffer spans so much that the offsets of its elements need 64 bits.
    pub is_far: bool,
}

impl Footprint {
    pub fn of(staged: &Staged, values: &Values) -> Self {
        let mut all = Self::default();
        for ((position, _), view) in values.buffers.iter().zip(&staged.buffers) {
            let (extents, strides) = values.words[position + 1..].split_at(view.rank);
            let (strides, element) = (&strides[..view.strides()], view.element_bytes as u64);
            let (mut bytes, mut span, mut last) = (element, 0, 0u64);
            // The strides may come in any order, and rows may overlap.
            for (dimension, &extent) in extents.iter().enumerate() {
                let stride = strides.get(dimension).copied().unwrap_or(element);
                bytes = bytes.saturating_mul(extent);
                span = extent.saturating_mul(stride).max(span);
                last = last.saturating_add(extent.saturating_sub(1).saturating_mul(stride));
            }
            all.bytes = all.bytes.saturating_add(bytes as usize);
            all.is_far |= i32::try_from(span.max(last)).is_err();
        }
        all.is_far |= staged.implicit.iter().any(|implicit| match *implicit {
            Implicit::Global(_, bytes) => i32::try_from(bytes).is_err(),
            Implicit::DynamicBytes => false,
        });
        all
    }
}

/// A kernel for one shape of block.
pub struct Variant {
    name: &'static str,
    pub prepared: Arc<Prepared>,
    shaped: Shaped,
    level: Level,
    lanes: usize,
    /// By whether a launch [is far](Footprint::is_far).
    builds: [Builds<Kernel>; 2],
    pub history: History,
}

impl Variant {
    pub fn new(
        name: &'static str,
        prepared: Arc<Prepared>,
        shape: &BlockShape,
        level: Level,
    ) -> Result<Self> {
        on_deep_stack(|| {
            let lanes = if shape.by_frames {
                shape.thread_count()
            } else {
                let lanes = Survey::of(&prepared.staged.function).lanes_for(&shape.threads, level);
                lanes.map_err(|reason| Error::unsupported(name, reason))?
            };
            Ok(Self {
                shaped: run_passes(name, "shape", |runner| {
                    passes::shape_for_cpu(&prepared, shape, runner)
                })?,
                name,
                prepared,
                level,
                lanes,
                builds: Default::default(),
                history: History::default(),
            })
        })
    }

    /// The code for a launch whose parameters `word` gives. It is made now if it is missing.
    pub fn build(
        &self,
        grid: [u32; 3],
        word: impl Fn(usize) -> u64,
        is_far: bool,
    ) -> Result<Arc<Kernel>> {
        self.builds[usize::from(is_far)].get(&self.shaped.ranges, grid, word, |facts| {
            let _span =
                tracing::debug_span!("compile", kernel = self.name, device = self.level.name())
                    .entered();
            let kernel = self.compile(facts, is_far)?.load().map_err(|error| {
                let code = format!("the machine code of `{}`", self.name);
                Error::allocation(code, "the host", error.to_string())
            })?;
            if Options::current()?.line_info {
                tell_perf(self.name, kernel.code())?;
            }
            Ok(kernel)
        })
    }

    fn compile(&self, facts: &Facts, is_far: bool) -> Result<Compiled> {
        on_deep_stack(|| {
            let (name, tag) = (self.name, next_tag());
            let function = run_passes(name, "lower", |runner| {
                passes::lower_for_cpu(&self.shaped, facts, runner)
            })?;
            dump(name, tag, "lowered.ir", || function.to_string().into())?;
            // Lowering has replaced only the geometry, which comes first.
            let own = &self.prepared.reaches[Geometry::PARTS * self.prepared.staged.rank..];
            let params = function.params.iter().rev().zip(own.iter().rev());
            let outputs = params.filter(|(_, reach)| reach.writes && !reach.reads);
            let compiled = alpaka_jit::compile(&Request {
                function: &function,
                level: self.level,
                threads: self.shaped.shape.thread_count(),
                lanes: self.lanes,
                is_narrow: &|id| facts.is_narrow(id),
                has_short_offsets: !is_far,
                outputs: &Vec::from_iter(outputs.map(|(&param, _)| param)),
            });
            dump(name, tag, self.level.name(), || compiled.code().into())?;
            Ok(compiled)
        })
    }
}

/// Names the code in the file where `perf` looks for what a process has made itself.
fn tell_perf(name: &str, code: &[u8]) -> Result<()> {
    if !cfg!(target_os = "linux") {
        return Ok(());
    }
    let path = format!("/tmp/perf-{}.map", std::process::id());
    // `perf` skips a name of fewer than three characters.
    let line = format!(
        "{:x} {:x} kernel {name}\n",
        code.as_ptr().addr(),
        code.len()
    );
    let file = std::fs::File::options()
        .create(true)
        .append(true)
        .open(&path);
    (file.and_then(|mut file| file.write_all(line.as_bytes())))
        .map_err(|error| Error::Invalid(format!("ALPAKA_LINE_INFO: cannot write {path}: {error}")))
}
