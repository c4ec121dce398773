//! Random nests of blocks, loops and jumps take the same way before and after their exits are structured.

use crate::legalise::exits::structure;
use alpaka_ir::{
    BinaryOp, Function, Label, Op, Program, Reg, Space, Stmt, Type, Value, size, walk,
};
use fastrand::Rng;
use std::collections::HashMap;

/// A load stands for a coin's toss, and a store for a step that the way is known by.
fn random_body(
    function: &mut Function,
    random: &mut Rng,
    open: &[Label],
    depth: usize,
) -> Vec<Stmt> {
    let (pointer, mut body) = (function.params[0].into(), Vec::new());
    for _ in 0..random.usize(..4) {
        let (toss, heads, label) = (
            function.reg(Type::U8),
            function.reg(Type::Bool),
            function.label(),
        );
        let step = Stmt::Store(pointer, Value::of(Type::U32, label.0.into()));
        let mut nested =
            |open: &[Label], random: &mut Rng| random_body(function, random, open, depth - 1);
        match if depth == 0 { 0 } else { random.u8(..6) } {
            0 => body.push(step),
            1 | 2 => body.push(Stmt::Block(
                label,
                nested(&[open, &[label]].concat(), random),
            )),
            3 => body.push(Stmt::Loop([vec![step], nested(open, random)].concat())),
            _ => body.extend([
                Stmt::Let(toss, Op::Load(pointer)),
                Stmt::Let(
                    heads,
                    Op::Compare(
                        alpaka_ir::CompareOp::Ne,
                        toss.into(),
                        Value::of(Type::U8, 0),
                    ),
                ),
                Stmt::If(heads.into(), nested(open, random), nested(open, random)),
            ]),
        }
    }
    body.extend(
        random
            .choice(open)
            .filter(|_| random.bool())
            .map(|&label| Stmt::Leave(label)),
    );
    body
}

struct Walker {
    coins: Rng,
    /// Those of the registers and the variables.
    truths: HashMap<u32, bool>,
    steps: Vec<Value>,
}

impl Walker {
    fn truth(&self, value: Value) -> bool {
        match value {
            Value::Reg(Reg { id, .. }) => self.truths[&id],
            Value::Const(known) => known.bits() != 0,
        }
    }

    /// The error is the block that is being left, or `None` once the way is long enough.
    fn run(&mut self, body: &[Stmt]) -> Result<(), Option<Label>> {
        for stmt in body {
            match stmt {
                Stmt::Store(..) if self.steps.len() == 40 => return Err(None),
                Stmt::Store(_, step) => self.steps.push(*step),
                Stmt::Set(var, value) => _ = self.truths.insert(var.id, self.truth(*value)),
                Stmt::Let(reg, op) => {
                    let truth = match *op {
                        Op::Get(var) => self.truths[&var.id],
                        Op::Compare(_, toss, _) => self.truth(toss),
                        Op::Binary(BinaryOp::Or, a, b) => self.truth(a) | self.truth(b),
                        _ => self.coins.bool(),
                    };
                    self.truths.insert(reg.id, truth);
                }
                Stmt::If(condition, then, otherwise) => self.run(if self.truth(*condition) {
                    then
                } else {
                    otherwise
                })?,
                Stmt::Block(label, body) => match self.run(body) {
                    Err(Some(left)) if left == *label => {}
                    outcome => outcome?,
                },
                Stmt::Loop(body) => loop {
                    self.run(body)?;
                },
                Stmt::Leave(label) => return Err(Some(*label)),
                other => panic!("{other:?}"),
            }
        }
        Ok(())
    }
}

fn way(function: &Function, seed: u64) -> Vec<Value> {
    let mut walker = Walker {
        coins: Rng::with_seed(seed),
        truths: HashMap::new(),
        steps: Vec::new(),
    };
    _ = walker.run(&function.body);
    walker.steps
}

fn is_structured(body: &[Stmt], innermost: Option<Label>) -> bool {
    body.iter().all(|stmt| match stmt {
        Stmt::Leave(label) => Some(*label) == innermost,
        Stmt::Loop(_) => false,
        Stmt::Block(label, body) => match &body[..] {
            [Stmt::Loop(body)] => is_structured(body, Some(*label)),
            body => is_structured(body, Some(*label)),
        },
        _ => stmt.bodies().all(|body| is_structured(body, innermost)),
    })
}

fn flags(function: &Function) -> usize {
    let mut count = 0;
    walk(&function.body, &mut |stmt| {
        count += usize::from(matches!(stmt, Stmt::Set(..)))
    });
    count
}

#[test]
fn structured_exits_keep_the_way() {
    let mut with_flags = 0;
    for seed in 0..1000 {
        let mut before = Function::default();
        before.params = vec![before.reg(Type::Ptr(Space::Global))];
        before.body = random_body(&mut before, &mut Rng::with_seed(seed), &[], 5);
        let after = structure(before.clone());
        Program::new(after.clone(), vec![1]).unwrap();
        assert!(is_structured(&after.body, None), "{before}{after}");
        assert!(
            size(&after.body) <= 5 * size(&before.body),
            "{before}{after}"
        );
        for coins in 0..8 {
            assert_eq!(way(&after, coins), way(&before, coins), "{before}{after}");
        }
        with_flags += usize::from(flags(&after) > 0);
    }
    assert!(with_flags > 200, "{with_flags}");
}

#[test]
fn a_loop_at_the_end_of_its_blocks_leaves_them_without_a_flag() {
    let text = "kernel (%0: u32) {
          %1: bool = lt %0, 5u32
          '2: {
            '3: {
              if %1 {
                loop {
                  if %1 {
                    leave '2
                  }
                  leave '3
                }
              }
            }
          }
        }";
    let after = structure(super::parse::parse(text));
    assert!(
        is_structured(&after.body, None) && flags(&after) == 0,
        "{after}"
    );
}
