//! Turns the IR into vector machine code for the CPU, and runs it. Depend on `alpaka-rs` instead.
//!
//! The threads of a block run in *gangs*, one thread in each lane of the vectors. Each folder imports
//! only from those below it:
//!
//! | Folder | Job |
//! | --- | --- |
//! | `vectorise/` | from a thread's statements to a gang's: masks, addresses, checks |
//! | `analysis/` | which values and branches differ between lanes |
//! | `simd/` | each of the IR's operations, from the instructions that there are |
//! | `x86/`, `neon/` | which instructions there are, and their encodings |
//! | `machine/` | instructions on virtual registers, and register allocation |

mod analysis;
mod frame;
mod machine;
mod neon;
mod run;
mod simd;
mod vectorise;
mod x86;

pub use analysis::Survey;
pub use run::{Kernel, Launch, Resident, Stop};

use alpaka_ir::isa::Level;
use alpaka_ir::{Function, MessageId, Reg, Site};

/// The threads in a warp.
pub const WARP_SIZE: usize = 32;

/// A gang has one lane, or a power of two from this one.
pub const FEWEST_LANES: usize = 4;

/// The most lanes in a gang.
pub const MOST_LANES: usize = 64;

/// The most lanes that a gang can have, up to `limit`.
pub fn gang_of(limit: usize) -> usize {
    match limit {
        ..FEWEST_LANES => 1,
        _ => 1 << limit.min(MOST_LANES).ilog2(),
    }
}

/// What to compile.
pub struct Request<'a> {
    /// A valid function without parallel loops and wide accesses, in which nothing is defined twice.
    pub function: &'a Function,
    /// Not the baseline.
    pub level: Level,
    /// The threads in a block.
    pub threads: usize,
    /// Those in a gang. See [`Survey`].
    pub lanes: usize,
    /// Whether the `U64` register or variable with an id always fits a `U32`. For a loop's index, so
    /// do its end and its value after the last step.
    pub is_narrow: &'a dyn Fn(u32) -> bool,
    /// Whether any offsets on the way to an access add up to less than 2^31 bytes, and to no less than zero.
    pub has_short_offsets: bool,
    /// The parameters that point to memory which the kernel only writes.
    pub outputs: &'a [Reg],
}

/// Something that slows the usual path of a kernel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cost {
    /// What it is.
    pub kind: CostKind,
    /// Where, if the function has its sites.
    pub site: Option<Site>,
}

/// See [`Cost`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CostKind {
    /// A load whose lanes are not neighbours in memory.
    Gather,
    /// The same for a store.
    Scatter,
    /// An atomic access, which runs lane by lane.
    Atomic,
    /// A loop that goes on until its last lane has ended.
    DivergentLoop,
    /// A check that was not proved to pass.
    Check(MessageId),
}

/// Machine code that is not yet executable.
pub struct Compiled {
    /// What slows it.
    pub costs: Vec<Cost>,
    assembled: machine::Assembled,
    exits: Vec<vectorise::Exit>,
    sizes: vectorise::Sizes,
    threads_and_lanes: [usize; 2],
    has_barriers: bool,
    may_wait: bool,
}

/// Compiles a function, for any CPU.
pub fn compile(request: &Request<'_>) -> Compiled {
    let survey = Survey::of(request.function);
    let vectorised = vectorise::vectorise(request, &survey);
    let (code, used) = (vectorised.code, vectorised.frame_bytes);
    Compiled {
        costs: vectorised.costs,
        assembled: match request.level {
            Level::Neon => {
                let neon = neon::Neon::new(&code.insts);
                machine::assemble(code, neon, used)
            }
            level => machine::assemble(code, x86::X86::new(level == Level::Avx512), used),
        },
        exits: vectorised.exits,
        sizes: vectorised.sizes,
        threads_and_lanes: [request.threads, request.lanes],
        has_barriers: survey.has_barriers,
        may_wait: survey.may_wait(),
    }
}

impl Compiled {
    /// Its instructions.
    pub fn code(&self) -> &[u8] {
        &self.assembled.bytes[..self.assembled.pool_offset]
    }

    /// How many vectors its innermost loops write to memory for lack of registers.
    pub fn spilled(&self) -> usize {
        self.assembled.spilled
    }

    /// Whether it has a loop in which a thread may wait for another.
    pub fn may_wait(&self) -> bool {
        self.may_wait
    }

    /// Makes it executable.
    pub fn load(self) -> std::io::Result<Kernel> {
        Kernel::new(
            self.assembled,
            self.exits,
            self.sizes,
            self.threads_and_lanes,
            self.has_barriers || self.may_wait,
        )
    }
}

/// Whether the system lets this process run code that it has made.
pub fn can_load_code() -> bool {
    run::load(&[0]).is_ok()
}
