//! Removes dead instructions, and most of the moves out of variables and into them.

use super::intervals::intervals;
use super::{Code, Inst, Kind, Origin, Reg};

pub fn coalesce(code: &mut Code) {
    forward_reads(code);
    write_in_place(code);
}

/// For each register, the positions of the instructions that write it.
fn writers(code: &Code) -> Vec<Vec<usize>> {
    let mut writers = vec![Vec::new(); code.regs.len()];
    for (position, inst) in code.insts.iter().enumerate() {
        inst.result
            .inspect(|reg| writers[reg.index()].push(position));
    }
    writers
}

/// Removes each write to a variable that another follows before anything could read it.
fn remove_overwritten(code: &mut Code) {
    // For each variable, the number of the straight run in which that is so.
    let (mut doomed, mut run) = (vec![0; code.regs.len()], 1);
    code.insts.reverse();
    code.insts.retain(|inst| {
        run += usize::from(!inst.is_straight());
        let is_unread = inst
            .result
            .is_some_and(|reg| std::mem::replace(&mut doomed[reg.index()], run) == run);
        inst.operands().for_each(|reg| doomed[reg.index()] = 0);
        !is_unread
    });
    code.insts.reverse();
}

pub fn remove_dead(code: &mut Code) {
    remove_overwritten(code);
    let (writers, mut is_needed) = (writers(code), vec![false; code.regs.len()]);
    let effects = code.insts.iter().filter(|inst| inst.has_effect());
    let mut pending: Vec<Reg> = effects.flat_map(Inst::operands).collect();
    while let Some(reg) = pending.pop() {
        if !std::mem::replace(&mut is_needed[reg.index()], true) {
            let writers = writers[reg.index()].iter();
            pending.extend(writers.flat_map(|&position| code.insts[position].operands()));
        }
    }
    code.insts.retain(|inst| {
        let subject = inst.result.or(inst.args[0]);
        inst.has_effect() || subject.is_some_and(|reg| is_needed[reg.index()])
    });
}

/// The target and the source of a move, if their registers come from `to` and `from`.
fn moved(code: &Code, inst: &Inst, to: Origin, from: Origin) -> Option<(Reg, Reg)> {
    let (target, source) = (inst.result?, inst.args[0]?);
    let origins = [target, source].map(|reg| code.regs[reg.index()].origin);
    (inst.kind == Kind::Move && origins == [to, from]).then_some((target, source))
}

/// Uses a variable in place of its copy, where it does not change while the copy lives.
fn forward_reads(code: &mut Code) {
    let (writers, intervals) = (writers(code), intervals(code));
    let mut stand_ins = vec![None; code.regs.len()];
    let mut kept = Vec::with_capacity(code.insts.len());
    for (position, &inst) in code.insts.iter().enumerate() {
        if let Some((copy, variable)) = moved(code, &inst, Origin::Computed, Origin::Variable)
            && let Some(interval) = intervals[copy.index()]
        {
            let writers = &writers[variable.index()];
            let next = writers.get(writers.partition_point(|&writer| writer < position));
            if next.is_none_or(|&next| 2 * next + 1 > interval.end) {
                stand_ins[copy.index()] = Some(variable);
                continue;
            }
        }
        let args = (inst.args).map(|arg| arg.map(|reg| stand_ins[reg.index()].unwrap_or(reg)));
        kept.push(Inst { args, ..inst });
    }
    code.insts = kept;
}

/// Lets an instruction write a variable itself, where its result is only moved there.
fn write_in_place(code: &mut Code) {
    let uses = code.uses();
    // Positions in `kept`: where each register last occurred, and where control flow last did.
    let (mut latest, mut straight_from) = (vec![None::<usize>; code.regs.len()], 0);
    let mut kept: Vec<Inst> = Vec::with_capacity(code.insts.len());
    for &inst in &code.insts {
        if let Some((variable, value)) = moved(code, &inst, Origin::Variable, Origin::Computed)
            && uses[value.index()] == 1
            && code.regs[variable.index()].bytes == code.regs[value.index()].bytes
            && let Some(definition) = latest[value.index()]
            && definition >= straight_from
            && latest[variable.index()].is_none_or(|position| position <= definition)
        {
            kept[definition].result = Some(variable);
            latest[variable.index()] = Some(definition);
            continue;
        }
        for reg in inst.operands().chain(inst.result) {
            latest[reg.index()] = Some(kept.len());
        }
        kept.push(inst);
        if !inst.is_straight() {
            straight_from = kept.len();
        }
    }
    code.insts = kept;
}
