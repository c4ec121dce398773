//! Staging: walks a kernel's twin and builds its IR.
//!
//! Calls are inlined as they are met, and values are [`Tree`]s of scalars. Every mutable variable
//! starts as `Local` memory, so references need no special case; the passes then move what they can
//! into registers. rustc has already checked the types, so staging only follows them.

#![forbid(unsafe_code)]

pub mod arithmetic;
mod call;
mod callable;
mod captures;
mod coerce;
mod control;
pub mod cursor;
mod declare;
mod effects;
pub mod enums;
mod expr;
pub mod halves;
pub mod iterate;
mod layout;
mod loans;
mod matrices;
mod memory;
mod message;
mod notes;
mod packs;
mod pattern;
mod reducers;
mod reinterpret;
mod relax;
mod sequence;
mod slices;
mod target;
pub mod tiles;
mod tree;
mod variables;
pub mod view;
pub mod wide;

pub use alpaka_ir::kernel::{
    BlockShape, BufferParam, Declared, Floats, Geometry, Implicit, Message, Staged, StridedBuffers,
};
pub use arithmetic::Number;
pub use declare::Dynamic;
pub use layout::{Layout, Tag};
pub use loans::Sharing;
pub use target::Target;
pub use tree::{Kind, Place, Pointer, Tree, mismatch};

use crate::ir::{Builder, Function, Op, Reg, RegionId, Space, Stmt, Type, Value};
use crate::twin::ast::Site;
use crate::twin::{Callee, References};
use alpaka_ir::kernel::{SIZE_LIMIT, too_large};

/// Why staging does not go on with the next statement.
pub enum Stop {
    /// The code has left, by `return`, `break`, `continue` or a fault.
    Diverged,
    /// The kernel cannot be staged, for this reason.
    Refused(String),
}

/// The outcome of staging something.
pub type Flow<T> = Result<T, Stop>;

/// Refuses the kernel.
pub fn refuse<T>(reason: impl Into<String>) -> Flow<T> {
    Err(Stop::Refused(reason.into()))
}

/// A kernel being staged.
pub struct Stage {
    /// Where the IR goes.
    pub ir: Builder,
    /// The device.
    pub target: Target,
    /// What runs the blocks.
    pub executor: crate::Executor,
    /// Whether the launch has a frame spec.
    pub by_frames: bool,
    depends_on_threads: bool,

    /// The launch, as far as it is known. Read its threads through [`Self::block_extent`].
    pub geometry: Geometry,
    /// The frames of the `acc.frames()` loops that are open.
    pub frames: Vec<Vec<Value>>,
    /// Whether overflow is a fault in the innermost open function that is not the library's.
    pub caller_checks: bool,
    floats: Floats,
    buffers: Vec<BufferParam>,
    strided: StridedBuffers,
    strides: view::Strides,
    reducers: Vec<reducers::Reducers>,
    messages: Vec<Message>,
    declared: Vec<Declared>,
    /// The first type that dynamic shared memory was taken as, and whether it is plain.
    dynamic_type: Option<(std::any::TypeId, bool)>,
    implicit: Vec<(Implicit, Value)>,
    /// The start of each region. Defined on entry, so that any branch may be the first to need it.
    addresses: Vec<Reg>,
    calls: call::Calls,
    captures: captures::Captures,
    loans: loans::Loans,
    /// For the open pieces of code whose effects are wanted.
    observers: Vec<effects::Effects>,
    loops: control::Loops,
    /// How many of the open loops share their indices among threads.
    element_loops: usize,
    /// Whether the `for` loop whose iterator is being run has `#[unroll]`.
    unrolls: bool,
    /// The code of each closure, function and loop body that has been a value.
    callables: Vec<callable::Code>,
    is_speculating: bool,
    /// How many tiles there are.
    tiles: u32,
    /// The last place in the source that staging passed.
    site: Option<Site>,
}

/// What staging needs of a kernel.
#[derive(Clone, Copy)]
pub struct Source<'a> {
    /// Its name.
    pub name: &'a str,
    /// Whether it has `frame = [..]`.
    pub has_fixed_frame: bool,
    /// The threads that should fit a GPU's compute unit at once.
    pub resident_threads: Option<u32>,
    /// What it allows its floats.
    pub floats: Floats,
    /// Its twin.
    pub callee: fn() -> Callee,
    /// Adds its arguments after the `Acc`.
    pub declare: fn(&mut Stage, &mut Vec<Tree>),
    /// Which of its buffers have a stride in their last dimension.
    pub strided: StridedBuffers,
}

/// What the extent of a block is while a kernel is staged.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum BlockExtent {
    /// That of the shape. A branch that it rules out is not staged, and so cannot be refused.
    Constant,
    /// A parameter, so that the result serves blocks of any extent.
    Symbolic,
}

/// Stages a kernel, or tells why it cannot be.
pub fn stage(
    source: Source<'_>,
    target: Target,
    shape: &BlockShape,
    extent: BlockExtent,
) -> Result<Staged, String> {
    stage_with(source, target, shape, extent, view::Strides::Outer)
}

fn stage_with(
    source: Source<'_>,
    target: Target,
    shape: &BlockShape,
    extent: BlockExtent,
    strides: view::Strides,
) -> Result<Staged, String> {
    let Source {
        name,
        has_fixed_frame,
        resident_threads,
        floats,
        callee,
        declare,
        strided,
    } = source;
    if !References::are_legible() {
        return Err(
            "this version of Rust names its types in a form that alpaka cannot read; update alpaka"
                .into(),
        );
    }
    let (mut function, rank) = (
        Function {
            name: name.into(),
            resident_threads,
            ..Function::default()
        },
        shape.threads.len(),
    );
    function.params = (0..Geometry::PARTS * rank)
        .map(|_| function.reg(Type::U64))
        .collect();
    let mut geometry = Geometry::of(&function, rank);
    if extent == BlockExtent::Constant {
        geometry.threads = shape.threads.iter().copied().map(Value::index).collect();
    }
    // A frame that only this back end happens to compile in must not decide what can be staged.
    if let Some(frame) = shape
        .frame
        .as_deref()
        .filter(|_| has_fixed_frame || !shape.by_frames)
    {
        geometry.frame = frame.iter().copied().map(Value::index).collect();
    }
    let mut stage = Stage {
        ir: Builder::new(function),
        target,
        executor: shape.executor,
        by_frames: shape.by_frames,
        depends_on_threads: false,
        geometry,
        frames: Vec::new(),
        caller_checks: false,
        floats,
        buffers: Vec::new(),
        strided,
        strides,
        reducers: Vec::new(),
        messages: Vec::new(),
        declared: Vec::new(),
        dynamic_type: None,
        implicit: Vec::new(),
        addresses: Vec::new(),
        calls: call::Calls::default(),
        captures: captures::Captures::default(),
        loans: loans::Loans::default(),
        observers: Vec::new(),
        loops: control::Loops::default(),
        unrolls: false,
        callables: Vec::new(),
        is_speculating: false,
        tiles: 0,
        element_loops: 0,
        site: None,
    };
    let mut args = vec![Tree::Ref(Place::Value(Tree::unit()).into())];
    declare(&mut stage, &mut args);
    let has_reducers = !stage.reducers.is_empty();
    let outcome = (stage.start_reducers())
        .and_then(|()| stage.call(callee(), args, std::panic::Location::caller()));
    if stage.strides == view::Strides::Missing {
        return stage_with(source, target, shape, extent, view::Strides::All);
    }
    // A kernel that ends in an endless loop diverges, and is still checked.
    let outcome = control::reached(outcome).and_then(|end| {
        stage.check_references()?;
        end.map_or(Ok(()), |_| stage.end_reducers())
    });
    if let Err(Stop::Refused(reason)) = outcome {
        return Err(match stage.site {
            Some(site) => format!("{reason} (near {site})"),
            None => reason,
        });
    }
    let mut function = stage.ir.finish();
    function.here = None;
    let addresses = stage.addresses.iter().enumerate();
    function.body.splice(
        0..0,
        addresses.map(|(id, &reg)| Stmt::Let(reg, Op::Address(RegionId(id)))),
    );
    let value_bytes = [Space::Local, Space::Table]
        .into_iter()
        .fold(stage.loans.bytes, |bytes, space| {
            bytes.saturating_add(function.bytes_in(space))
        });
    let implicit = stage.implicit.iter().map(|implicit| implicit.0).collect();
    Ok(Staged {
        function,
        rank,
        depends_on_threads: stage.depends_on_threads,
        buffers: stage.buffers,
        has_reducers,
        tiles: (stage.tiles > 0).then(|| target.for_tiles()),
        messages: stage.messages,
        declared: stage.declared,
        value_bytes,
        floats,
        is_for_checker: target.is_checker(),
        is_portable: target.is_portable,
        needs_one_thread: stage.loans.needs_one_thread,
        implicit,
    })
}

impl Stage {
    /// The extent of a block. A kernel that asks for it is optimised anew for each other extent.
    pub fn block_extent(&mut self) -> Vec<Value> {
        self.depends_on_threads = true;
        self.geometry.threads.clone()
    }

    fn check_references(&mut self) -> Flow<()> {
        self.calls.check_lending()?;
        self.loans.conflict().map_or(Ok(()), |(site, reason)| {
            self.site = site;
            refuse(reason)
        })
    }

    /// Notes that shared memory can now be reached in two ways.
    pub fn alias_shared(&mut self) {
        self.calls.shared_may_alias = true;
    }

    /// Notes an access to shared memory that no handle makes.
    pub fn touch_shared(&mut self) {
        self.calls.note_shared_access();
    }

    /// Adds a parameter to the kernel.
    pub fn param(&mut self, ty: Type) -> Reg {
        let reg = self.ir.function.reg(ty);
        self.ir.function.params.push(reg);
        reg
    }

    /// Adds a parameter of any scalar type. Drivers pass nothing narrower than 32 bits.
    pub fn scalar_param(&mut self, ty: Type) -> Value {
        if ty.size() >= 4 {
            return self.param(ty).into();
        }
        let wide = self.param(Type::U32).into();
        match ty {
            Type::Bool => self
                .ir
                .compare(crate::ir::CompareOp::Ne, wide, Value::of(Type::U32, 0)),
            _ => self.ir.cast(wide, ty),
        }
    }

    /// A pointer to a new region that holds `layout`.
    fn allocate(&mut self, space: Space, layout: Layout) -> Pointer {
        let region = self
            .ir
            .function
            .region(space, layout.size(), layout.align());
        self.ir.function.regions[region.0].is_read_unwritten = layout.holds_variants();
        let address = self.ir.function.reg(Type::Ptr(space));
        self.addresses.push(address);
        Pointer {
            variable: Some(address.into()),
            ..Pointer::new(address.into(), self.with_own_sources(layout))
        }
    }

    /// Counts one step of work against [`SIZE_LIMIT`].
    fn spend(&mut self) -> Flow<()> {
        self.ir.function.ids += 1;
        if self.ir.function.ids > SIZE_LIMIT {
            return refuse(too_large());
        }
        Ok(())
    }
}
