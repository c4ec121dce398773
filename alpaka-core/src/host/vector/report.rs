//! Tells what a launch would cost the CPU.

use super::{Footprint, Variant, plan};
use crate::host::args::Values;
use crate::host::kernel::Code;
use crate::host::plan::cpu_frame;
use crate::host::spec::Tiling;
use crate::host::staging::Surveyed;
use crate::stage::{Staged, Target};
use crate::{Executor, Result};
use alpaka_ir::isa::Isa;
use alpaka_ir::kernel::MatrixUnit;
use alpaka_jit::{Cost, CostKind};

/// The text of [`Launch::cpu_report`](crate::host::Launch::cpu_report).
pub fn report(code: &Code, tiling: Tiling<&[usize]>, values: &Values) -> Result<String> {
    let workers = std::thread::available_parallelism().map_or(1, usize::from);
    let tiles = tiling.resolve(code, |extents| cpu_frame(extents, workers))?;
    if tiles.frames.contains(&0) {
        return Ok("it has no frames, and so does nothing".into());
    }
    let (isa, executor) = (Isa::choose()?, Executor::Rayon);
    if isa == Isa::BASELINE || !alpaka_jit::can_load_code() {
        return Ok(
            "it runs on the portable executor, one element at a time and with every check".into(),
        );
    }
    let target = Target::cpu(alpaka_jit::WARP_SIZE, MatrixUnit::of_cpu(isa.level()));
    let surveyed = Surveyed::new(code, target, isa.level(), executor);
    let plan = plan(code, tiles, Some(&surveyed), tiling.cpu_lanes(), executor)?;
    let target = Target {
        line_info: true,
        ..target
    };
    let prepared = code.stage_and_prepare(target, &plan.shape)?.into();
    let variant = Variant::new(code.name, prepared, &plan.shape, isa.level())?;
    let facts =
        (variant.shaped.ranges).of_launch(plan.grid, |position| plan.word(values, position));
    let staged = &variant.prepared.staged;
    let compiled = variant.compile(&facts, Footprint::of(staged, values).is_far)?;

    let mut lines = vec![match variant.lanes {
        1 if compiled.may_wait() => {
            "it runs in one lane, since a loop may wait for another thread".into()
        }
        1 => "it runs in one lane".into(),
        lanes => format!("it is widened to {lanes} lanes of {}", isa.name()),
    }];
    if !(compiled.costs.iter()).any(|cost| matches!(cost.kind, CostKind::Check(_))) {
        lines.push("it makes no checks, since none can fail".into());
    }
    // Unrolling and inlining copy a line many times.
    let mut counted: Vec<(String, usize)> = Vec::new();
    for text in compiled
        .costs
        .iter()
        .map(|&cost| describe(cost, code, staged))
    {
        match counted.iter_mut().find(|known| known.0 == text) {
            Some(known) => known.1 += 1,
            None => counted.push((text, 1)),
        }
    }
    lines.extend(counted.into_iter().map(|(text, count)| match count {
        1 => text,
        _ => format!("{text}, {count} times"),
    }));
    if let spilled @ 1.. = compiled.spilled() {
        lines.push(format!(
            "its innermost loops keep {spilled} vectors in memory, for lack of registers"
        ));
    }
    Ok(lines.join("\n"))
}

fn describe(Cost { kind, site }: Cost, code: &Code, staged: &Staged) -> String {
    let (what, site) = match kind {
        CostKind::Gather => ("a gather", site),
        CostKind::Scatter => ("a scatter", site),
        CostKind::Atomic => ("an atomic access for each lane", site),
        CostKind::DivergentLoop => ("a loop that goes on until its last lane ends", site),
        CostKind::Check(message) => ("a check", Some(staged.messages[message.0 as usize].site)),
    };
    let site = site.unwrap_or(code.site);
    format!("{}:{}: {what}", site.file(), site.line())
}
