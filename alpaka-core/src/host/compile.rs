//! Compiles kernels for a device, once each.

use super::builds::Builds;
use super::dump::{dump, next_tag, run_passes};
use super::kernel::{Code, on_deep_stack};
use super::lock;
use super::native::History;
use crate::backend::{Compiler, Limits, Module};
use crate::ir::{Function, Op, Space, Stmt, Type, walk};
use crate::passes::{self, Facts, LaunchHints, Prepared, Shaped};
use crate::stage::{BlockShape, Message, Target};
use crate::{Error, Options, Properties, Result};
use std::any::TypeId;
use std::collections::HashMap;
use std::sync::{Arc, Mutex, OnceLock};

/// The most bytes of variables and arrays in one thread. CUDA's own limit is 512 KiB.
const MOST_LOCAL_BYTES: usize = 256 << 10;

/// A table whose entries are each made once, without holding up the others.
pub(super) struct Memo<K, V>(Mutex<HashMap<K, Arc<Entry<V>>>>);

type Entry<V> = OnceLock<Result<Arc<V>>>;

impl<K, V> Default for Memo<K, V> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<K: Clone + Eq + std::hash::Hash, V> Memo<K, V> {
    pub fn get(&self, key: &K, make: impl FnOnce() -> Result<V>) -> Result<Arc<V>> {
        let known = lock(&self.0).get(key).cloned();
        let entry = known.unwrap_or_else(|| lock(&self.0).entry(key.clone()).or_default().clone());
        let made = entry.get_or_init(|| make().map(Arc::new)).clone();
        if made.is_err() {
            // The cause may pass, as a lack of memory does.
            lock(&self.0).remove(key);
        }
        made
    }
}

/// The kernels that a device has met.
#[derive(Default)]
pub struct Cache {
    hints: Memo<TypeId, LaunchHints>,
    /// By kernel, shape of block, and whether it has line information.
    variants: Memo<(TypeId, BlockShape, bool), Variant>,
}

/// One kernel for one shape of block.
pub struct Variant {
    pub prepared: Prepared,
    /// What the CPU has learned from its launches.
    pub history: History,
    builds: Memo<(), Builds>,
}

/// A variant as its device runs it, in the launches that have certain facts.
pub struct Compiled {
    pub static_shared: usize,
    pub module: Box<dyn Module>,
    /// Tells its reports from those of other modules.
    pub tag: u32,
    pub name: &'static str,
    pub params: Vec<Type>,
    pub threads: Vec<usize>,
    pub messages: Vec<Message>,
    pub may_fault: bool,
    pub prints: bool,
}

impl Cache {
    pub(super) fn hints(&self, code: &Code, properties: &Properties) -> LaunchHints {
        self.hints
            .get(&code.id, || {
                Ok(code.hints(Target::of(properties), properties.max_threads_per_block))
            })
            .map_or_else(|_| LaunchHints::default(), |hints| *hints)
    }

    pub(super) fn get(
        &self,
        code: &Code,
        shape: &BlockShape,
        properties: &Properties,
    ) -> Result<Arc<Variant>> {
        let line_info = Options::current()?.line_info;
        self.variants.get(&(code.id, shape.clone(), line_info), || {
            let _span = tracing::debug_span!("stage", kernel = code.name, device = properties.name)
                .entered();
            let prepared = code.prepare(
                Target {
                    line_info,
                    ..Target::of(properties)
                },
                shape,
            )?;
            dump(code.name, next_tag(), "ir", || prepared.to_string().into())?;
            check_memory(&prepared.staged.function, properties)?;
            Ok(Variant {
                prepared,
                history: History::default(),
                builds: Memo::default(),
            })
        })
    }
}

impl Variant {
    pub(super) fn builds(&self, shape: &BlockShape, limits: Limits) -> Result<Arc<Builds>> {
        self.builds.get(&(), || {
            let name = &self.prepared.staged.function.name;
            on_deep_stack(|| {
                run_passes(name, "shape", |runner| {
                    passes::shape(&self.prepared, shape, limits, runner)
                })
            })
            .map(Builds::new)
        })
    }

    pub(super) fn compile(
        &self,
        code: &Code,
        shaped: &Shaped,
        facts: &Facts,
        properties: &Properties,
        compiler: &dyn Compiler,
    ) -> Result<Compiled> {
        let _span =
            tracing::debug_span!("compile", kernel = code.name, device = properties.name).entered();
        on_deep_stack(|| {
            let (limits, tag) = (compiler.limits(), next_tag());
            let lowered = run_passes(code.name, "lower", |runner| {
                passes::lower(shaped, facts, limits, runner)
            })?;
            let function = lowered.program.function();
            dump(code.name, tag, "lowered.ir", || function.to_string().into())?;
            check_memory(function, properties)?;
            limits.check_params(function, 0, &properties.name)?;
            check_types(function, properties)?;
            let mut dumped = Ok(());
            let module = compiler.compile(&lowered.program, &mut |emitted| {
                dumped = dump(code.name, tag, emitted.extension, || emitted.bytes)
            })?;
            dumped?;
            let params = function.params.iter().map(|param| param.ty).collect();
            Ok(Compiled {
                static_shared: static_shared(function),
                module,
                tag,
                name: code.name,
                params,
                threads: shaped.shape.threads.clone(),
                messages: self.prepared.staged.messages.clone(),
                may_fault: lowered.may_fault,
                prints: lowered.prints,
            })
        })
    }
}

fn check_memory(function: &Function, properties: &Properties) -> Result<()> {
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
        .filter(|region| !region.is_dynamic)
        .map(|region| region.size.next_multiple_of(align))
        .sum()
}
