//! Lowers a staged kernel, and has a device's compiler build it.

use super::dump::{dump, next_tag, run_passes};
use super::kernel::on_deep_stack;
use crate::backend::{Compiler, Module};
use crate::ir::{Function, Op, Space, Stmt, Type, walk};
use crate::passes::{self, Facts, Shaped};
use crate::stage::{Message, Staged};
use crate::{Error, Properties, Result};

/// The most bytes of variables and arrays in one thread. CUDA's own limit is 512 KiB.
const MOST_LOCAL_BYTES: usize = 256 << 10;

/// The code that a device runs for one variant of a kernel, in the launches that have certain facts.
pub struct Build {
    pub static_shared: usize,
    pub module: Box<dyn Module>,
    /// Tells its reports from those of other modules.
    pub tag: u32,
    pub name: &'static str,
    pub params: Vec<Type>,
    pub threads: Vec<usize>,
    pub messages: Vec<Message>,
    pub has_grid_barriers: bool,
    pub may_fault: bool,
    pub prints: bool,
}

/// Makes the build for the launches that have `facts`.
pub fn compile(
    name: &'static str,
    staged: &Staged,
    shaped: &Shaped,
    facts: &Facts,
    properties: &Properties,
    compiler: &dyn Compiler,
) -> Result<Build> {
    let _span = tracing::debug_span!("compile", kernel = name, device = properties.name).entered();
    on_deep_stack(|| {
        let (limits, tag) = (compiler.limits(), next_tag());
        let lowered = run_passes(name, "lower", |runner| {
            passes::lower(shaped, facts, limits, runner)
        })?;
        let function = lowered.program.function();
        dump(name, tag, "lowered.ir", || function.to_string().into())?;
        check_memory(function, properties)?;
        limits.check_params(function, 0, &properties.name)?;
        check_types(function, properties)?;
        let mut dumped = Ok(());
        let module = compiler.compile(&lowered.program, &mut |emitted| {
            dumped = dump(name, tag, emitted.extension, || emitted.bytes)
        })?;
        dumped?;
        let params = function.params.iter().map(|param| param.ty).collect();
        Ok(Build {
            static_shared: static_shared(function),
            module,
            tag,
            name,
            params,
            threads: shaped.shape.threads.clone(),
            messages: staged.messages.clone(),
            has_grid_barriers: lowered.has_grid_barriers,
            may_fault: lowered.may_fault,
            prints: lowered.prints,
        })
    })
}

/// Refuses a kernel whose arrays do not fit the device.
pub fn check_memory(function: &Function, properties: &Properties) -> Result<()> {
    let (shared, most) = (
        function.bytes_in(Space::Shared),
        properties.shared_memory_per_block,
    );
    if shared > most {
        return Err(Error::unsupported(
            &function.name,
            format!(
                "it needs {shared} bytes of shared memory, and a block on {} has {most}",
                properties.name
            ),
        ));
    }
    let local = function.bytes_in(Space::Local);
    if local > MOST_LOCAL_BYTES {
        return Err(Error::unsupported(
            &function.name,
            format!(
                "its arrays take {local} bytes in each thread, and the limit is {MOST_LOCAL_BYTES}; use a buffer"
            ),
        ));
    }
    Ok(())
}

fn check_types(function: &Function, properties: &Properties) -> Result<()> {
    let mut uses_f64 = function.params.iter().any(|param| param.ty == Type::F64);
    walk(&function.body, &mut |stmt| {
        uses_f64 |= stmt.defines().iter().any(|reg| reg.ty == Type::F64);
        stmt.operands(|value| uses_f64 |= value.ty() == Type::F64);
    });
    let uses_atomics_64 = function.body.iter().any(|stmt| {
        stmt.any(&|stmt| matches!(stmt, Stmt::Let(reg, Op::Atomic { .. }) if reg.ty.size() == 8))
    });
    let needs = [
        ("`f64`", uses_f64, properties.has_f64),
        ("64-bit atomics", uses_atomics_64, properties.has_atomics_64),
    ];
    match needs.iter().find(|&&(_, uses, has)| uses && !has) {
        Some((what, ..)) => Err(Error::unsupported(
            &function.name,
            format!("it uses {what}, which {} lacks", properties.name),
        )),
        None => Ok(()),
    }
}

/// The most that the shared regions of fixed size can take before the dynamic one, in any order.
pub fn static_shared(function: &Function) -> usize {
    let shared = || {
        function
            .regions
            .iter()
            .filter(|region| region.space == Space::Shared)
    };
    let align = shared().map(|region| region.align).max().unwrap_or(1);
    shared()
        .map(|region| {
            if region.is_dynamic {
                region.prefix
            } else {
                region.size
            }
        })
        .map(|bytes| bytes.next_multiple_of(align))
        .sum()
}
