//! The slice of a kernel that the range analysis interprets. It runs before launches, so it should be small.

use super::{Facts, Interval, Trace};
use crate::inspect::Definitions;
use alpaka_ir::{Function, High, Op, Reg, Stmt, Type, Value, walk};

/// The analysis recurses on the stack of the thread that launches, so it skips kernels that nest deeper.
const DEEPEST_NESTING: usize = 48;

/// A kernel's integer arithmetic and control flow.
pub struct Skeleton {
    pub(super) body: Vec<Stmt>,
    pub(super) definitions: Definitions,
    /// The parameters that the slice uses, with their positions.
    pub inputs: Vec<(usize, Reg)>,
    /// For each register and variable, whether it is in the slice: see [`steering`].
    pub(super) steers: Vec<bool>,
}

impl Skeleton {
    /// Slices `function`.
    pub fn of(function: &Function) -> Self {
        let steers = steering(function);
        let params = function.params.iter().copied().enumerate();
        Self {
            body: skeleton(&function.body, &steers),
            definitions: Definitions::of(&function.body),
            inputs: params.filter(|(_, reg)| steers[reg.id as usize]).collect(),
            steers,
        }
    }

    /// Whether it is shallow enough to be interpreted at a launch.
    pub fn is_shallow(&self) -> bool {
        nesting(&self.body) <= DEEPEST_NESTING
    }

    pub(super) fn no_facts(&self) -> Facts {
        Facts(vec![0; self.steers.len()])
    }

    pub(super) fn follow(
        &self,
        mut trace: Trace<'_>,
        input: impl Fn(usize, Reg) -> Interval,
    ) -> Facts {
        for &(position, reg) in &self.inputs {
            trace.define(reg, input(position, reg));
        }
        trace.body(&self.body);
        trace.facts
    }
}

/// For each register and variable, whether it *steers*: whether it is an integer or a `Bool` on which a check,
/// an address, a branch or a loop's bounds depend.
fn steering(function: &Function) -> Vec<bool> {
    let whole = |id: u32, ty: Type| (ty.is_int() || ty == Type::Bool).then_some(id);
    let id = |value: Value| match value {
        Value::Reg(reg) => whole(reg.id, reg.ty),
        Value::Const(_) => None,
    };
    let (mut open, mut sources) = (Vec::new(), vec![Vec::new(); function.ids as usize]);
    walk(&function.body, &mut |stmt| match *stmt {
        Stmt::Let(reg, Op::Get(var)) => sources[reg.id as usize].extend(whole(var.id, var.ty)),
        Stmt::Let(_, op @ Op::Offset { .. }) => op.operands(|value| open.extend(id(value))),
        Stmt::Let(reg, op) if op.is_pure() => {
            op.operands(|value| sources[reg.id as usize].extend(id(value)))
        }
        Stmt::Set(var, value) => sources[var.id as usize].extend(id(value)),
        Stmt::High(High::Check(ref check)) => open.extend(id(check.holds)),
        Stmt::If(..) | Stmt::High(High::For(_)) => {
            stmt.operands(|value| open.extend(id(value)));
            open.extend(stmt.defines().iter().map(|index| index.id));
        }
        _ => {}
    });
    let mut steers = vec![false; sources.len()];
    while let Some(id) = open.pop() {
        steers[id as usize] = true;
        open.append(&mut sources[id as usize]);
    }
    steers
}

/// A copy of `body` with only its control flow and the definitions that steer.
fn skeleton(body: &[Stmt], steers: &[bool]) -> Vec<Stmt> {
    fn prune(body: &mut Vec<Stmt>, steers: &[bool]) {
        body.retain_mut(|stmt| {
            stmt.bodies_mut().for_each(|body| prune(body, steers));
            match stmt {
                Stmt::Set(var, _) => steers[var.id as usize],
                Stmt::Leave(_) | Stmt::Loop(_) => true,
                _ => {
                    stmt.defines().iter().any(|reg| steers[reg.id as usize])
                        || stmt.bodies().any(|body| !body.is_empty())
                }
            }
        });
    }
    let mut body = body.to_vec();
    prune(&mut body, steers);
    body
}

fn nesting(body: &[Stmt]) -> usize {
    let inner = body.iter().flat_map(Stmt::bodies).map(|body| nesting(body));
    1 + inner.max().unwrap_or(0)
}
