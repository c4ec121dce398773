//! Appends instructions. It computes no pure value twice, and puts each in the outermost loop that has
//! its operands.

use super::{Class, Code, Inst, Kind, Label, Location, Origin, Reg, RegInfo};
use alpaka_ir::Type;
use std::collections::HashMap;

/// What the builder knows of a register.
#[derive(Clone, Copy)]
struct Facts {
    /// The number of loops around its definition.
    depth: usize,
    /// The pure instruction that gave it.
    definition: Option<Inst>,
    /// Whether all its lanes are equal.
    is_splat: bool,
}

/// Code that may be skipped, so that its values cannot be reused after it.
struct Scope {
    depth: usize,
    computed: Vec<Inst>,
    /// As it was before the scope.
    guard: Guard,
}

/// What keeps a load inside the open loops, since it might trap outside.
#[derive(Clone, Copy, Default)]
struct Guard {
    /// The depth of the innermost condition on which the code being added runs.
    depth: usize,
    /// The jumps so far that may skip all later code of the open loops.
    exits: usize,
}

pub struct Builder {
    regs: Vec<RegInfo>,
    facts: Vec<Facts>,
    /// The instructions of the kernel and of each open loop. A loop joins the list around it when it ends,
    /// so what is added to that list meanwhile comes before the loop.
    lists: Vec<Vec<Inst>>,
    scopes: Vec<Scope>,
    /// For the kernel and each open piece of rare code, the depth that nothing is hoisted out of.
    floors: Vec<usize>,
    guard: Guard,
    computed: HashMap<Inst, Reg>,
    /// The variables that have been read since the last label and their last write, with their copies.
    copies: HashMap<Reg, Reg>,
    numbers: HashMap<u64, Reg>,
    pooled: HashMap<(Class, Vec<u8>, usize), Reg>,
    pool: Vec<u8>,
    labels: u32,
}

impl Builder {
    pub fn new() -> Self {
        Self {
            regs: Vec::new(),
            facts: Vec::new(),
            lists: vec![Vec::new()],
            scopes: vec![Scope {
                depth: 0,
                computed: Vec::new(),
                guard: Guard::default(),
            }],
            floors: vec![0],
            guard: Guard::default(),
            computed: HashMap::new(),
            copies: HashMap::new(),
            numbers: HashMap::new(),
            pooled: HashMap::new(),
            pool: Vec::new(),
            labels: 0,
        }
    }

    pub fn finish(mut self) -> Code {
        Code {
            insts: self.lists.swap_remove(0),
            regs: self.regs,
            labels: self.labels,
            pool: self.pool,
        }
    }

    /// The number of open loops.
    pub fn depth(&self) -> usize {
        self.lists.len() - 1
    }

    /// Whether the code being added rarely runs.
    pub fn is_rare(&self) -> bool {
        self.floors.len() > 1
    }

    pub fn info(&self, reg: Reg) -> RegInfo {
        self.regs[reg.index()]
    }

    pub fn definition(&self, reg: Reg) -> Option<Inst> {
        self.facts[reg.index()].definition
    }

    /// The number of loops around its definition.
    pub fn depth_of(&self, reg: Reg) -> usize {
        self.facts[reg.index()].depth
    }

    /// Whether it is computed outside the innermost open loop.
    pub fn is_invariant(&self, reg: Reg) -> bool {
        self.facts[reg.index()].depth < self.depth()
    }

    pub fn is_splat(&self, reg: Reg) -> bool {
        self.facts[reg.index()].is_splat
    }

    pub fn mark_splat(&mut self, reg: Reg) {
        self.facts[reg.index()].is_splat = true;
    }

    fn reg(&mut self, class: Class, bytes: usize, origin: Origin, depth: usize) -> Reg {
        self.regs.push(RegInfo {
            class,
            bytes: bytes as u8,
            origin,
        });
        self.facts.push(Facts {
            depth,
            definition: None,
            is_splat: false,
        });
        Reg(self.regs.len() as u32 - 1)
    }

    /// A general register with the low bits of `bits` that `ty` has.
    pub fn number(&mut self, ty: Type, bits: u64) -> Reg {
        // Extended by its sign, a 32-bit number is a short immediate if any form of it is.
        let bits = if ty.size() == 8 {
            bits
        } else {
            bits as i32 as u64
        };
        if let Some(&reg) = self.numbers.get(&bits) {
            return reg;
        }
        let origin = Origin::Fixed(Location::Number(bits));
        let reg = self.reg(Class::General, 8, origin, 0);
        self.numbers.insert(bits, reg);
        reg
    }

    /// The bits of a register from [`Self::number`].
    pub fn known(&self, reg: Reg) -> Option<u64> {
        match self.info(reg).origin {
            Origin::Fixed(Location::Number(bits)) => Some(bits),
            _ => None,
        }
    }

    /// A vector or a mask that holds `bytes`, of which there is a power of two.
    ///
    /// Each size of lane has its own register, because the same bytes may be a splat for only one of them.
    pub fn constant(&mut self, class: Class, lane_bytes: usize, bytes: Vec<u8>) -> Reg {
        let key = (class, bytes, lane_bytes);
        if let Some(&reg) = self.pooled.get(&key) {
            return reg;
        }
        let origin = Origin::Fixed(Location::Pool(self.table(&key.1, key.1.len())));
        let reg = self.reg(class, key.1.len(), origin, 0);
        self.pooled.insert(key, reg);
        reg
    }

    /// The first bytes of a register from [`Self::constant`].
    pub fn constant_bytes(&self, reg: Reg) -> Option<&[u8]> {
        match self.info(reg).origin {
            Origin::Fixed(Location::Pool(offset)) => Some(&self.pool[offset as usize..]),
            _ => None,
        }
    }

    /// Adds bytes to the pool, and gives their offset.
    pub fn table(&mut self, bytes: &[u8], align: usize) -> u32 {
        let offset = self.pool.len().next_multiple_of(align);
        self.pool.resize(offset, 0);
        self.pool.extend(bytes);
        offset as u32
    }

    /// A general register with a word of the frame that does not change while the code runs.
    pub fn frame_word(&mut self, offset: usize) -> Reg {
        let origin = Origin::Fixed(Location::Frame(offset as u32));
        self.reg(Class::General, 8, origin, 0)
    }

    /// A register that can be [written](Self::write) and [read](Self::read) again.
    pub fn variable(&mut self, class: Class, bytes: usize) -> Reg {
        self.reg(class, bytes, Origin::Variable, self.depth())
    }

    pub fn write(&mut self, variable: Reg, value: Reg) {
        self.write_outside(self.depth(), variable, value);
    }

    /// Writes it before the open loops, apart from the `depth` outermost.
    pub fn write_outside(&mut self, depth: usize, variable: Reg, value: Reg) {
        self.copies.remove(&variable);
        self.lists[depth].push(Inst {
            result: Some(variable),
            ..Inst::new(Kind::Move, Type::U64, 0, &[value])
        });
    }

    /// What a variable holds now. Other instructions take only such copies, which never change.
    pub fn read(&mut self, variable: Reg) -> Reg {
        if let Some(&copy) = self.copies.get(&variable) {
            return copy;
        }
        let RegInfo { class, bytes, .. } = self.info(variable);
        let copy = Inst::new(Kind::Move, Type::U64, 0, &[variable]);
        let reg = self.ordered(copy, class, bytes.into());
        self.facts[reg.index()].is_splat = self.is_splat(variable);
        self.copies.insert(variable, reg);
        reg
    }

    /// Adds an instruction without a result.
    pub fn push(&mut self, inst: Inst) {
        let depth = self.depth();
        self.lists[depth].push(inst);
    }

    pub fn mark(&mut self, kind: Kind) {
        if let Kind::Label(_) | Kind::LoopEnd = kind {
            self.copies.clear();
        }
        self.push(Inst::new(kind, Type::U64, 0, &[]));
    }

    /// Adds an instruction that must run here, and gives its result.
    pub fn ordered(&mut self, inst: Inst, class: Class, bytes: usize) -> Reg {
        self.place(inst, class, bytes, self.depth())
    }

    /// Adds an instruction whose result depends on its operands alone, and which cannot trap.
    pub fn pure(&mut self, inst: Inst, class: Class, bytes: usize) -> Reg {
        let floor = self.floors[self.floors.len() - 1];
        self.once(inst, class, bytes, self.depth_for(&inst, floor))
    }

    /// Adds a load of memory that never changes.
    pub fn unchanging(&mut self, inst: Inst, class: Class, bytes: usize) -> Reg {
        self.once(inst, class, bytes, self.depth_for(&inst, self.guard.depth))
    }

    /// Adds a load of memory that changes only in the `changed` outermost open loops.
    pub fn changing(&mut self, inst: Inst, class: Class, bytes: usize, changed: usize) -> Reg {
        let depth = self.depth_for(&inst, self.guard.depth.max(changed));
        self.place(inst, class, bytes, depth)
    }

    /// The least depth from `floor` on that has the operands of `inst`.
    fn depth_for(&self, inst: &Inst, floor: usize) -> usize {
        let depths = inst.operands().map(|reg| self.facts[reg.index()].depth);
        depths.fold(floor, usize::max)
    }

    /// A copy of a vector that is always in memory, where instructions can reach its single lanes.
    pub fn parked(&mut self, vector: Reg) -> Reg {
        let copy = Inst::new(Kind::Park, Type::U64, 0, &[vector]);
        self.pure(copy, Class::Vector, self.info(vector).bytes.into())
    }

    fn once(&mut self, inst: Inst, class: Class, bytes: usize, depth: usize) -> Reg {
        if let Some(&reg) = self.computed.get(&inst) {
            return reg;
        }
        let reg = self.place(inst, class, bytes, depth);
        self.facts[reg.index()].definition = Some(inst);
        self.computed.insert(inst, reg);
        if let Some(scope) = self.scopes.iter_mut().rfind(|scope| scope.depth == depth) {
            scope.computed.push(inst);
        }
        reg
    }

    fn place(&mut self, inst: Inst, class: Class, bytes: usize, depth: usize) -> Reg {
        let reg = self.reg(class, bytes, Origin::Computed, depth);
        let result = Some(reg);
        self.lists[depth].push(Inst { result, ..inst });
        reg
    }

    pub fn label(&mut self) -> Label {
        self.labels += 1;
        Label(self.labels - 1)
    }

    /// Starts code that may be skipped, up to [`Self::close`].
    pub fn open(&mut self) {
        self.open_scope();
        self.guard.depth = self.depth();
    }

    fn open_scope(&mut self) {
        self.scopes.push(Scope {
            depth: self.depth(),
            computed: Vec::new(),
            guard: self.guard,
        });
    }

    pub fn close(&mut self) {
        let Some(scope) = self.scopes.pop() else {
            return;
        };
        for inst in scope.computed {
            self.computed.remove(&inst);
        }
        self.guard.depth = if scope.guard.exits == self.guard.exits {
            scope.guard.depth
        } else {
            self.scopes.last().map_or(0, |outer| outer.depth)
        };
    }

    /// Notes a jump that may skip the rest of the open scopes. Later loads may rely on it.
    pub fn note_exit(&mut self) {
        (self.guard.depth, self.guard.exits) = (self.depth(), self.guard.exits + 1);
    }

    /// Starts a loop of at least one trip, and gives the label of its head.
    pub fn open_loop(&mut self) -> Label {
        let head = self.label();
        self.lists.push(Vec::new());
        self.open_scope();
        self.mark(Kind::LoopStart);
        self.mark(Kind::Label(head));
        head
    }

    pub fn close_loop(&mut self) {
        self.mark(Kind::LoopEnd);
        self.close();
        let (body, depth) = (self.lists.pop().unwrap_or_default(), self.depth());
        self.lists[depth].extend(body);
    }

    /// Starts rare code, which is reached by jumps to `entry`.
    pub fn open_rare(&mut self, entry: Label) {
        self.floors.push(self.depth());
        self.open();
        self.mark(Kind::RareStart);
        self.mark(Kind::Label(entry));
    }

    /// Ends rare code, which goes on after what stands before it.
    pub fn close_rare(&mut self) {
        let back = self.label();
        self.mark(Kind::Jump(back));
        self.mark(Kind::RareEnd);
        self.close();
        self.floors.pop();
        self.mark(Kind::Label(back));
    }
}
