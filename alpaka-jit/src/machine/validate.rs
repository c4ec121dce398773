//! Checks that each computed register is set on every path to its uses.
//!
//! The builder reuses what it has computed before, and only its callers know which jumps skip that.

use super::{Code, Inst, Kind, Label, Origin};
use std::collections::HashMap;

/// An instruction that may run without the one that computes an operand of it.
pub fn unset_use(code: &Code) -> Option<Inst> {
    let dominators = dominators(&code.insts);
    // Numbered in the tree's preorder, an instruction dominates just those in a range that starts at it.
    let mut sizes = vec![1; dominators.len()];
    for (position, dominator) in dominators.iter().enumerate().skip(1).rev() {
        dominator.inspect(|&dominator| sizes[dominator] += sizes[position]);
    }
    let (mut numbers, mut next_free) = (vec![0; sizes.len()], vec![1; sizes.len()]);
    let mut dominated = vec![0..0; code.regs.len()];
    for (position, (inst, dominator)) in code.insts.iter().zip(dominators).enumerate() {
        let Some(dominator) = dominator else { continue };
        if position > 0 {
            numbers[position] = next_free[dominator];
            next_free[dominator] += sizes[position];
            next_free[position] = numbers[position] + 1;
        }
        let number = numbers[position];
        let mut computed =
            (inst.operands()).filter(|reg| code.regs[reg.index()].origin == Origin::Computed);
        if computed.any(|reg| !dominated[reg.index()].contains(&number)) {
            return Some(*inst);
        }
        if let Some(result) = inst.result {
            dominated[result.index()] = number..number + sizes[position];
        }
    }
    None
}

/// The immediate dominator of each instruction that can be reached. The first is its own.
///
/// One pass is enough, since a jump back goes to the head of a loop that it is in.
fn dominators(insts: &[Inst]) -> Vec<Option<usize>> {
    let mut dominators: Vec<Option<usize>> = Vec::new();
    let mut jumps: HashMap<Label, Vec<usize>> = HashMap::new();
    let (mut previous, mut before_rare) = (Some(0), Vec::new());
    for (position, inst) in insts.iter().enumerate() {
        let mut sources = Vec::from_iter(previous);
        if let Kind::Label(label) = inst.kind {
            sources.extend(jumps.remove(&label).unwrap_or_default());
        }
        let dominator = sources.into_iter().reduce(|mut a, mut b| {
            while a != b {
                (a, b) = (a.min(b), dominators[a.max(b)].unwrap_or(0));
            }
            a
        });
        dominators.push(dominator);
        previous = dominator.map(|_| position);
        if let Kind::Jump(label) | Kind::Branch(_, label) | Kind::BranchIfAny(_, label) = inst.kind
        {
            jumps.entry(label).or_default().extend(previous);
        }
        match inst.kind {
            Kind::Jump(_) | Kind::Exit(_) => previous = None,
            Kind::RareStart => before_rare.push(previous.take()),
            Kind::RareEnd => previous = before_rare.pop().flatten(),
            _ => {}
        }
    }
    dominators
}
