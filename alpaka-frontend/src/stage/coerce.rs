//! rustc's coercions.
//!
//! Two kinds change a value here. A reference to a view or to shared memory becomes a slice. And where `&T` is wanted, rustc takes a `&&T` and follows the outer
//! reference. It does so at once, and later code may then assign the variable that held the inner one.
//! So the macro links the type of each expression that may be coerced, and every tree has exactly the
//! references of its type.

use super::call::Activation;
use super::{Flow, Layout, Place, Stage, Tree};
use crate::twin::References;
use crate::twin::ast::Expr;

/// How many references a type starts with.
pub(super) type Depth = usize;

/// The type that a value is coerced to, if there is one.
pub(super) type Wanted = Option<References>;

/// A value, and the places that its references led to when it was computed.
pub(super) struct Coercible {
    value: Tree,
    targets: Vec<Place>,
}

impl Coercible {
    /// The value without the outer references that a type of this depth lacks.
    pub(super) fn to(mut self, depth: Depth) -> Tree {
        match self.targets.len().checked_sub(depth) {
            Some(dropped @ 1..) if depth > 0 => Tree::Ref(self.targets.swap_remove(dropped).into()),
            _ => self.value,
        }
    }
}

/// The depth of what a place holds.
pub(super) fn depth_at(place: &Place) -> Depth {
    fn depth(layout: &Layout) -> Depth {
        match layout {
            Layout::Ref(_, target, _) => depth(target) + 1,
            _ => 0,
        }
    }
    match place {
        Place::Memory(pointer) => depth(&pointer.layout),
        Place::Value(_) => 0,
    }
}

impl Stage {
    /// Stages an expression whose type is not known yet.
    pub(super) fn coercible(&mut self, here: &mut Activation, expr: &Expr) -> Flow<Coercible> {
        let value = self.expr(here, expr)?;
        let targets = match &value {
            Tree::Ref(target) => self.chain(Place::clone(target))?,
            _ => Vec::new(),
        };
        Ok(Coercible { value, targets })
    }

    /// `value`, as a slice if that is `wanted`.
    pub(super) fn unsized_as(&mut self, value: Tree, wanted: Wanted) -> Flow<Tree> {
        match (&value, wanted) {
            (Tree::Ref(target), Some(ty)) if ty.is_slice => Ok(Tree::Ref(
                self.slice(Place::clone(target), ty.is_mutable)?.into(),
            )),
            _ => Ok(value),
        }
    }

    /// Stages an expression, and coerces it.
    pub(super) fn coerced(
        &mut self,
        here: &mut Activation,
        expr: &Expr,
        wanted: Wanted,
    ) -> Flow<Tree> {
        // Branches share one variable, so each is coerced before they meet.
        match (expr, wanted) {
            (&Expr::Labelled(label, body), _) => self.labelled(here, label, body, wanted),
            (&Expr::If(conditions, then, otherwise), _) => {
                self.branch(here, conditions, [then, otherwise], wanted)
            }
            (&Expr::Match(subject, arms), _) => self.match_arms(here, subject, arms, wanted),
            (
                _,
                Some(References {
                    depth: depth @ 1.., ..
                }),
            ) => {
                let value = self.coercible(here, expr)?.to(depth);
                self.unsized_as(value, wanted)
            }
            _ => self.expr(here, expr),
        }
    }

    /// The items of an array expression. The first has the expected type, if there is one, and rustc
    /// coerces all to the type with the fewest references.
    pub(super) fn items(&mut self, here: &mut Activation, items: &[Expr]) -> Flow<Tree> {
        let items = items.iter().map(|item| self.coercible(here, item));
        let items = items.collect::<Flow<Vec<_>>>()?;
        let depths = items.iter().map(|item| item.targets.len());
        let depth = depths.min().unwrap_or(0);
        Ok(Tree::Array(
            items.into_iter().map(|item| item.to(depth)).collect(),
        ))
    }

    /// `place`, and then each place that the references in it lead to.
    pub(super) fn chain(&mut self, place: Place) -> Flow<Vec<Place>> {
        let mut chain = vec![place];
        while let Some(target) = self.deref(&chain[chain.len() - 1])? {
            chain.push(target);
        }
        Ok(chain)
    }
}
