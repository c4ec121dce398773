//! From the machine IR to bytes: all that does not depend on the instruction set.

use super::allocate::{Allocation, allocate};
use super::{Class, Code, Inst, Kind, Label, Origin, RegInfo, copies, fuse, schedule};
use std::collections::VecDeque;

/// Where a value is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Location {
    /// In the hardware register of its class that has this number.
    Register(u8),
    /// So many bytes into the frame.
    Frame(u32),
    /// So many bytes into the constant pool.
    Pool(u32),
    /// Nowhere: it is this number.
    Number(u64),
}

/// The places of an instruction's result and operands.
#[derive(Clone, Copy)]
pub struct Operands {
    /// Always a register, which may be that of any operand.
    pub result: u8,
    pub result_class: Class,
    pub args: [Option<Location>; 4],
    pub first_class: Class,
}

impl Location {
    /// So many bytes further into a vector in the frame.
    pub fn plus(self, bytes: u32) -> Self {
        match self {
            Self::Frame(offset) => Self::Frame(offset + bytes),
            other => unreachable!("a parked vector is at {other:?}"),
        }
    }
}

impl Operands {
    pub fn arg(&self, position: usize) -> Location {
        self.args[position].unwrap_or(Location::Number(0))
    }
}

/// One instruction set.
///
/// Each entry of the code is a C function that takes the frame's address, and returns the number of an exit.
pub trait Assembler {
    /// The registers that may hold values. The others are for [`Self::encode`].
    fn registers(&self, class: Class) -> &'static [u8];

    /// The scratch register that takes a result on its way to the frame.
    fn result_scratch(&self, class: Class) -> u8;

    /// The size of a register, as far as code uses it.
    fn register_bytes(&self, class: Class) -> u8;

    /// Whether a number is too cheap to deserve a register.
    fn is_immediate(&self, bits: u64) -> bool;

    /// Whether it takes [`Kind::Logic`], [`Kind::MulSub`], and a mask on arithmetic.
    fn can_fuse(&self) -> bool {
        false
    }

    /// The offset of the next instruction.
    fn position(&self) -> usize;

    /// Starts an entry.
    fn enter(&mut self);

    /// Returns to the host, after waiting for stores past the caches if there may be any.
    fn leave(&mut self, exit: u32, has_streams: bool);

    /// Pads to where a short loop runs best.
    fn align_loop(&mut self);

    fn load(&mut self, class: Class, bytes: u8, to: u8, from: Location);

    fn spill(&mut self, class: Class, bytes: u8, offset: u32, from: u8);

    /// Encodes an instruction that computes, accesses memory or jumps.
    fn encode(&mut self, inst: &Inst, operands: Operands);

    /// Resolves the jumps and the references to the pool, and gives the code.
    fn finish(self, labels: &[usize], pool_offset: usize) -> Vec<u8>;
}

pub struct Assembled {
    /// The code, and then the constant pool.
    pub bytes: Vec<u8>,
    pub pool_offset: usize,
    /// The entry that resumes the code, for each exit that can be resumed.
    pub resumptions: Vec<(u32, usize)>,
    pub frame_bytes: usize,
    /// How many of the values in the busiest loops live in memory.
    pub spilled: usize,
}

/// Optimises and encodes `code`, which uses the frame's first `used` bytes itself.
pub fn assemble(mut code: Code, target: impl Assembler, used: usize) -> Assembled {
    copies::remove_dead(&mut code);
    debug_assert_eq!(super::validate::unset_use(&code), None);
    if target.can_fuse() {
        fuse::fuse(&mut code);
        copies::remove_dead(&mut code);
    }
    schedule::schedule(&mut code, target.registers(Class::Vector).len());
    copies::coalesce(&mut code);
    let allocation = allocate(&code, &target, used);
    let mut writer = Writer {
        has_streams: (code.insts.iter()).any(|inst| matches!(inst.kind, Kind::Stream(_))),
        labels: vec![0; code.labels as usize],
        resumptions: Vec::new(),
        frame_bytes: allocation.end,
        code: &code,
        allocation,
        target,
    };
    writer.prologue();
    writer.body();
    // Tables may ask for the alignment of any element.
    let pool_offset = (writer.target.position()).next_multiple_of(alpaka_ir::backend::ALIGNMENT);
    let spilled = writer.spilled();
    let mut bytes = writer.target.finish(&writer.labels, pool_offset);
    bytes.resize(pool_offset, 0);
    bytes.extend(&code.pool);
    Assembled {
        bytes,
        pool_offset,
        resumptions: writer.resumptions,
        frame_bytes: writer.frame_bytes,
        spilled,
    }
}

struct Writer<'a, T> {
    code: &'a Code,
    allocation: Allocation,
    target: T,
    labels: Vec<usize>,
    resumptions: Vec<(u32, usize)>,
    frame_bytes: usize,
    has_streams: bool,
}

impl<T: Assembler> Writer<'_, T> {
    fn prologue(&mut self) {
        self.target.enter();
        for (info, &location) in self.code.regs.iter().zip(&self.allocation.locations) {
            if let (Origin::Fixed(home), Location::Register(number)) = (info.origin, location) {
                self.target.load(info.class, info.bytes, number, home);
            }
        }
    }

    /// Writes the usual path, and after it each piece of rare code.
    fn body(&mut self) {
        let insts = &self.code.insts;
        let (mut rare_ends, mut open) = (vec![0; insts.len()], Vec::new());
        let mut yields = Vec::new();
        for (position, inst) in insts.iter().enumerate() {
            match inst.kind {
                Kind::RareStart => open.push(position),
                Kind::RareEnd => rare_ends[open.pop().unwrap_or_default()] = position,
                Kind::Yield(_) => yields.push(position),
                _ => {}
            }
        }
        let mut pieces = VecDeque::from([(0, insts.len())]);
        while let Some((mut position, end)) = pieces.pop_front() {
            let (is_usual, mut is_reached) = (position == 0, true);
            while position < end {
                let inst = &insts[position];
                match inst.kind {
                    Kind::RareStart => {
                        pieces.push_back((position + 1, rare_ends[position]));
                        position = rare_ends[position];
                    }
                    Kind::Label(Label(label)) => {
                        (self.labels[label as usize], is_reached) = (self.target.position(), true);
                    }
                    _ if !is_reached => {}
                    Kind::LoopStart if is_usual => self.target.align_loop(),
                    Kind::LoopStart | Kind::LoopEnd | Kind::RareEnd | Kind::Keep => {}
                    Kind::Jump(label) if falls_to(&insts[position + 1..end], label) => {}
                    Kind::Exit(exit) => {
                        self.target.leave(exit, self.has_streams);
                        is_reached = false;
                    }
                    Kind::Yield(exit) => {
                        self.suspend(exit, yields.partition_point(|&other| other < position));
                    }
                    _ => {
                        self.instruction(inst);
                        is_reached = !matches!(inst.kind, Kind::Jump(_));
                    }
                }
                position += 1;
            }
        }
    }

    fn instruction(&mut self, inst: &Inst) {
        let (regs, locations) = (&self.code.regs, &self.allocation.locations);
        let args = inst.args.map(|arg| Some(locations[arg?.index()]));
        let first_class = inst.args[0].map_or(Class::General, |reg| regs[reg.index()].class);
        let mut operands = Operands {
            result: 0,
            result_class: Class::General,
            args,
            first_class,
        };
        let Some(result) = inst.result else {
            return self.target.encode(inst, operands);
        };
        let (RegInfo { class, bytes, .. }, home) =
            (regs[result.index()], locations[result.index()]);
        operands.result_class = class;
        let kind = if inst.kind == Kind::Park {
            Kind::Move
        } else {
            inst.kind
        };
        operands.result = match (home, kind, args[0]) {
            (_, Kind::Move, Some(from)) if from == home => return,
            (Location::Register(number), ..) => number,
            (_, Kind::Move, Some(Location::Register(number))) => number,
            _ => self.target.result_scratch(class),
        };
        match kind {
            Kind::Move if operands.arg(0) == Location::Register(operands.result) => {}
            Kind::Move => (self.target).load(class, bytes, operands.result, operands.arg(0)),
            _ => self.target.encode(inst, operands),
        }
        if let Location::Frame(offset) = home {
            self.target.spill(class, bytes, offset, operands.result);
        }
    }

    /// Saves the live registers after the spill slots, returns, and starts an entry that restores them.
    fn suspend(&mut self, exit: u32, nth_yield: usize) {
        let mut end = self.allocation.end;
        let saved: Vec<_> = (self.allocation.live_at_yields[nth_yield].iter())
            .map(|&(class, number)| {
                let bytes = self.target.register_bytes(class);
                let offset = end.next_multiple_of(bytes.into());
                end = offset + usize::from(bytes);
                (class, bytes, offset as u32, number)
            })
            .collect();
        self.frame_bytes = self.frame_bytes.max(end);
        for &(class, bytes, offset, number) in &saved {
            self.target.spill(class, bytes, offset, number);
        }
        self.target.leave(exit, self.has_streams);
        self.resumptions.push((exit, self.target.position()));
        self.target.enter();
        for (class, bytes, offset, number) in saved {
            (self.target).load(class, bytes, number, Location::Frame(offset));
        }
    }

    /// The vectors that the most deeply nested loops of the usual path store to the frame.
    fn spilled(&self) -> usize {
        let (mut depth, mut rare, mut deepest) = (0, 0, (0, 0));
        for inst in &self.code.insts {
            match inst.kind {
                Kind::LoopStart => depth += 1,
                Kind::LoopEnd => depth -= 1,
                Kind::RareStart => rare += 1,
                Kind::RareEnd => rare -= 1,
                _ => {}
            }
            if rare == 0 && depth >= deepest.0 {
                let is_spilled = inst.kind != Kind::Park
                    && inst.result.is_some_and(|reg| {
                        self.code.regs[reg.index()].class == Class::Vector
                            && matches!(self.allocation.locations[reg.index()], Location::Frame(_))
                    });
                let before = if depth == deepest.0 { deepest.1 } else { 0 };
                deepest = (depth, before + usize::from(is_spilled));
            }
        }
        deepest.1
    }
}

/// Whether `label` comes before any instruction of `next`.
fn falls_to(next: &[Inst], label: Label) -> bool {
    let mut empty =
        (next.iter()).take_while(|inst| matches!(inst.kind, Kind::Label(_) | Kind::LoopEnd));
    empty.any(|inst| inst.kind == Kind::Label(label))
}
