//! Makes each `Leave` a `break` of the innermost construct, as shaders need.
//!
//! A *construct* is a block. Each loop first gets one of its own, so that `'1: { loop { .. } }` is a loop with
//! a `break`, and any other block is one that runs once. A jump out of several constructs then sets a flag, and
//! leaves them one by one:
//!
//! ```text
//! '1: {                       $3 = false
//!   '2: {                     '1: {
//!     loop {                    '2: {
//!       if %a { leave '2 }        loop {
//!       if %b { leave '1 }  =>      if %a { leave '2 }
//!     }                             if %b { $3 = true; leave '2 }
//!   }                             }
//!   rest                        }
//! }                             if $3 { leave '1 }
//!                               rest
//!                             }
//! ```

use crate::edit::reopen;
use alpaka_ir::{Builder, Function, Label, Stmt, Type, Value, Var};
use std::collections::{BTreeMap, HashMap, HashSet};

pub fn structure(function: Function) -> Function {
    let (mut ir, body) = reopen(function);
    let mut shortener = Shortener {
        function: &mut ir.function,
        nearest: HashMap::new(),
        left: HashSet::new(),
    };
    let body = shortener.body(body, &[]);
    flag_far_jumps(&mut ir, body, None, &mut HashMap::new());
    ir.finish()
}

/// Gives each jump the innermost of the blocks that end where its own does. Most then need no flag.
struct Shortener<'a> {
    function: &'a mut Function,
    /// The open blocks that have such an inner one.
    nearest: HashMap<Label, Label>,
    left: HashSet<Label>,
}

impl Shortener<'_> {
    /// The blocks of `ending` end where `body` does.
    fn body(&mut self, body: Vec<Stmt>, ending: &[Label]) -> Vec<Stmt> {
        let (mut shortened, last) = (Vec::new(), body.len().saturating_sub(1));
        for (position, mut stmt) in body.into_iter().enumerate() {
            let ending = if position == last { ending } else { &[] };
            match stmt {
                Stmt::Leave(label) if ending.contains(&label) => {}
                Stmt::Leave(label) => {
                    let nearest = self.nearest.get(&label).copied().unwrap_or(label);
                    self.left.insert(nearest);
                    shortened.push(Stmt::Leave(nearest));
                }
                Stmt::Block(label, body) => {
                    let body = self.within(label, ending, body, &[ending, &[label]].concat());
                    match self.left.contains(&label) {
                        true => shortened.push(Stmt::Block(label, body)),
                        false => shortened.extend(body),
                    }
                }
                Stmt::Loop(body) => {
                    let label = self.function.label();
                    let body = self.within(label, ending, body, &[]);
                    shortened.push(Stmt::Block(label, vec![Stmt::Loop(body)]));
                }
                _ => {
                    for body in stmt.bodies_mut() {
                        *body = self.body(std::mem::take(body), ending);
                    }
                    shortened.push(stmt);
                }
            }
            // A block that was dissolved may have ended in a jump.
            if matches!(shortened.last(), Some(Stmt::Leave(_))) {
                break;
            }
        }
        shortened
    }

    /// Shortens the body of the construct `label`, which ends where those of `outer` do.
    fn within(
        &mut self,
        label: Label,
        outer: &[Label],
        body: Vec<Stmt>,
        ending: &[Label],
    ) -> Vec<Stmt> {
        let before = Vec::from_iter(outer.iter().map(|&own| self.nearest.insert(own, label)));
        let body = self.body(body, ending);
        for (&own, before) in outer.iter().zip(before) {
            self.nearest.insert(own, before.unwrap_or(own));
        }
        body
    }
}

/// The flags of the jumps that go on beyond a construct, by the number of their label.
type Escapes = BTreeMap<u32, Var>;

/// Emits `body`, which is in the construct `innermost`. Returns the jumps that leave more than that.
fn flag_far_jumps(
    ir: &mut Builder,
    body: Vec<Stmt>,
    innermost: Option<Label>,
    flags: &mut HashMap<Label, Var>,
) -> Escapes {
    let mut escapes = Escapes::new();
    for mut stmt in body {
        let own = match stmt {
            Stmt::Block(label, _) => Some(label),
            _ => None,
        };
        let mut inner = Escapes::new();
        for body in stmt.bodies_mut() {
            *body = ir.nested(|ir| {
                let body = std::mem::take(body);
                inner.extend(flag_far_jumps(ir, body, own.or(innermost), flags));
            });
        }
        if let (&Stmt::Leave(target), Some(near)) = (&stmt, innermost)
            && target != near
        {
            let flag = *(flags.entry(target)).or_insert_with(|| ir.function.var(Type::Bool));
            ir.push(Stmt::Set(flag, Value::bool(true)));
            inner.insert(target.0, flag);
            stmt = Stmt::Leave(near);
        }
        let own_flag = own.and_then(|label| flags.remove(&label));
        ir.extend(own_flag.map(|flag| Stmt::Set(flag, Value::bool(false))));
        ir.push(stmt);
        if let (Some(_), Some(near), false) = (own, innermost, inner.is_empty()) {
            let goes_on = inner.values().fold(Value::bool(false), |any, &flag| {
                let is_set = ir.get(flag);
                ir.or(any, is_set)
            });
            ir.push(Stmt::If(goes_on, vec![Stmt::Leave(near)], Vec::new()));
            inner.remove(&near.0);
        }
        escapes.extend(inner);
    }
    escapes
}
