//! Expressions and places.

use super::call::{Activation, check_visible, lends_element};
use super::coerce::depth_at;
use super::enums::Variant;
use super::message::Text;
use super::pattern::named_constant;
use super::tree::{Field, mismatch};
use super::{Flow, Kind, Place, Stage, Tree, arithmetic, refuse, wide};
use crate::ir::Value;
use crate::twin::Link;
use crate::twin::ast::{Author, Expr, LinkId, Site};
use alpaka_ir::kernel::report::MOST_VALUES;

impl Stage {
    /// Stages an expression for its value.
    pub(super) fn expr(&mut self, here: &mut Activation, expr: &Expr) -> Flow<Tree> {
        match *expr {
            Expr::Constant(link) => self.constant(here, link),
            Expr::Bool(truth) => Ok(Value::bool(truth).into()),
            Expr::Local(_)
            | Expr::Name(..)
            | Expr::Field(..)
            | Expr::Index(..)
            | Expr::IndicesFirst(_)
            | Expr::Deref(_) => {
                let place = self.place(here, expr)?;
                self.read(&place)
            }
            Expr::Borrow { place, mutable } => {
                let place = self.place_for(here, place, mutable)?;
                self.borrow(place, mutable)
            }
            Expr::Typed(value, ty) => self.coerced(here, value, Some(here.ty(ty)?)),
            Expr::Cast(value, link) => {
                let Link::Cast(to) = here.links[link] else {
                    return mismatch();
                };
                let value = self.expr(here, value)?;
                arithmetic::convert(self, to, &value)
            }
            Expr::Call {
                callee: link,
                is_by_name,
                args,
                site,
            } => self.scope(is_by_name && lends_element(args), |stage| {
                let callee = here.callee(link)?;
                let args = stage.arguments(here, &callee, 0, args)?;
                stage.passed(here, site);
                if is_by_name {
                    check_visible(here, link)?;
                }
                stage.call_from(here, callee, args, site)
            }),
            Expr::Method { callee, args, site } => self.method(here, callee, args, site),
            Expr::Update {
                callee,
                place,
                value,
                is_reordered,
                site,
            } => {
                let callee = here.callee(callee)?;
                let is_reordered = is_reordered.is_some_and(
                    |link| matches!(here.links[link], Link::Scalar(truth) if truth.bits() == 1),
                );
                let (mut args, of_value) = self.observing(is_reordered, |stage| {
                    stage.arguments(here, &callee, 1, std::slice::from_ref(value))
                })?;
                let (place, of_place) =
                    self.observing(is_reordered, |stage| stage.place_for(here, place, true))?;
                if !of_value.commutes_with(&of_place) {
                    self.passed(here, site);
                    return refuse(
                        "one side of this `op=` changes what the other uses; compute the right side in a `let` of its own",
                    );
                }
                self.scope(true, |stage| {
                    args.insert(0, stage.borrow(place, true)?);
                    // The Rust form stores the result even if the operator has left it alone.
                    if let Ok(target) = args[0].pointer() {
                        stage.log_access(target, true);
                    }
                    stage.call_from(here, callee, args, site)
                })
            }
            Expr::Invoke(closure, args) => self.scope(lends_element(args), |stage| {
                stage.closure_call(here, closure, args)
            }),
            Expr::Closure(closure) => self.closure(here, closure),
            Expr::Tuple(parts) => self.exprs(here, parts).map(Tree::tuple),
            Expr::Struct {
                ty,
                name,
                fields,
                rest,
            } => self.structure(here, (ty, name), fields, rest),
            Expr::None => Ok(Tree::none()),
            Expr::Some(payload) => Ok(Tree::option(Value::bool(true), self.expr(here, payload)?)),
            Expr::Range {
                start,
                end,
                inclusive,
            } => {
                let given = [("start", start), ("end", end)]
                    .into_iter()
                    .filter_map(|(name, bound)| Some((name, bound?)));
                let bounds = given.map(|(name, bound)| match self.expr(here, bound)? {
                    Tree::Ref(_) => refuse("a range has a reference for a bound; use the value"),
                    bound => Ok((name, bound)),
                });
                Ok(Tree::record(
                    Kind::Range { inclusive },
                    bounds.collect::<Flow<Vec<_>>>()?,
                ))
            }
            Expr::Array(items) => self.items(here, items),
            Expr::Repeat(item, link) => {
                let Link::Scalar(len) = here.links[link] else {
                    return mismatch();
                };
                let item = self.expr(here, item)?;
                self.repeat(&item, len.bits() as usize)
            }
            Expr::Assign(place, value) => {
                self.assignment(here, place, value).map(|()| Tree::unit())
            }
            Expr::Block(steps) => self.block(here, steps),
            Expr::Bind(ref pattern, value, otherwise) => self
                .binding(here, pattern, value, otherwise)
                .map(|()| Tree::unit()),
            Expr::Labelled(..) | Expr::If(..) | Expr::Match(..) => self.coerced(here, expr, None),
            Expr::Leave(label, value) => self.leave(here, label, value),
            Expr::Loop(body, site) => self.forever(here, body, site),
            Expr::For {
                pattern,
                over,
                protocol,
                body,
                unroll,
                site,
            } => {
                let Link::Loop(protocol) = here.links[protocol] else {
                    return mismatch();
                };
                self.passed(here, site);
                let over = self.expr(here, over)?;
                let iterator = self.call_from(here, (protocol.into_iter)(), vec![over], site)?;
                self.for_loop(
                    here,
                    (pattern, body),
                    iterator,
                    protocol.drive,
                    unroll,
                    site,
                )
            }
            Expr::Fail(link, values, site) => {
                let (text, values) = self.formatted(here, link, values)?;
                self.check(
                    Value::bool(false),
                    text,
                    values,
                    here.blamed_by_assertion(site),
                )
                .map(|()| Tree::unit())
            }
            Expr::Print(link, values, site) => {
                let (text, values) = self.formatted(here, link, values)?;
                self.print(text, values, site).map(|()| Tree::unit())
            }
        }
    }

    /// A statement's temporaries end with it, and those of a `let` with the block at the latest. Before
    /// Rust 2024, those of the block's value outlive the block.
    fn block(&mut self, here: &mut Activation, steps: &[Expr]) -> Flow<Tree> {
        let Some((value, statements)) = steps.split_last() else {
            return Ok(Tree::unit());
        };
        let outer = self.loans.open();
        let ran = statements.iter().try_for_each(|statement| {
            let is_let = matches!(statement, Expr::Bind(..));
            self.scope(!is_let, |stage| stage.expr(here, statement))
                .map(drop)
        });
        let of_lets = outer..self.loans.open();
        let value = ran.and_then(|()| self.expr(here, value));
        self.end_loans(of_lets);
        value
    }

    pub(super) fn exprs(&mut self, here: &mut Activation, exprs: &[Expr]) -> Flow<Vec<Tree>> {
        exprs.iter().map(|expr| self.expr(here, expr)).collect()
    }

    /// Stages an expression for its place, without reading it.
    pub(super) fn place(&mut self, here: &mut Activation, expr: &Expr) -> Flow<Place> {
        self.place_for(here, expr, false)
    }

    /// The same, for a place that may be written if `mutable`.
    pub(super) fn place_for(
        &mut self,
        here: &mut Activation,
        expr: &Expr,
        mutable: bool,
    ) -> Flow<Place> {
        match *expr {
            Expr::Local(local) => here.locals[local].clone().map_or_else(mismatch, Ok),
            Expr::Name(local, link) => match named_constant(here, link)? {
                Some(constant) => Ok(Place::Value(constant)),
                None => self.place(here, &Expr::Local(local)),
            },
            Expr::Field(base, name) => {
                let base = self.place_for(here, base, mutable)?;
                let base = self.referent(base)?;
                self.field(&base, name)
            }
            Expr::Index(base, index, link, site) => {
                // The index may rebind the reference that led here.
                let base = self.place_for(here, base, mutable)?;
                let base = self.referent(base)?;
                let index = self.expr(here, index)?;
                self.subscript(here, base, index, mutable, link, site)
            }
            Expr::IndicesFirst(place) => self.indices_first(here, place),
            Expr::Deref(reference) => {
                let reference = self.place_for(here, reference, mutable)?;
                match self.deref(&reference)? {
                    Some(target) => Ok(target),
                    None if super::memory::kind(&reference) == Some(Kind::Matrix) => Ok(reference),
                    None => self.slice(reference, mutable),
                }
            }
            _ => self.expr(here, expr).map(Place::Value),
        }
    }

    /// `base[index]`, by a user's own `Index` if the link has one.
    fn subscript(
        &mut self,
        here: &Activation,
        base: Place,
        index: Tree,
        mutable: bool,
        link: Option<LinkId>,
        site: Site,
    ) -> Flow<Place> {
        self.passed(here, site);
        let Some(Link::Subscript(Some((shared, unique)))) = link.map(|link| here.links[link])
        else {
            return self.index(base, &index, mutable, here.blamed(site));
        };
        let Some(callee) = (if mutable { unique } else { Some(shared) }) else {
            return refuse(
                "this type's `IndexMut` has bounds that its `Index` lacks; give both the same",
            );
        };
        let this = self.borrow(base, mutable)?;
        let item = self.call_from(here, callee(), vec![this, index], site)?;
        self.deref(&Place::Value(item))?.map_or_else(mismatch, Ok)
    }

    fn indices_first(&mut self, here: &mut Activation, mut root: &Expr) -> Flow<Place> {
        let mut steps = Vec::new();
        while let Expr::Field(base, _) | Expr::Index(base, ..) = *root {
            steps.insert(0, std::mem::replace(&mut root, base));
        }
        let indices = steps.iter().map(|step| match **step {
            Expr::Index(_, index, ..) => self.expr(here, index),
            _ => Ok(Tree::unit()),
        });
        let indices = indices.collect::<Flow<Vec<_>>>()?;
        let mut place = self.place_for(here, root, true)?;
        for (step, index) in steps.into_iter().zip(indices) {
            let base = self.referent(place)?;
            place = match *step {
                Expr::Index(.., link, site) => {
                    self.subscript(here, base, index, true, link, site)?
                }
                Expr::Field(_, name) => self.field(&base, name)?,
                _ => return mismatch(),
            };
        }
        Ok(place)
    }

    fn assignment(&mut self, here: &mut Activation, target: &Expr, value: &Expr) -> Flow<()> {
        if let Expr::Local(local) = *target
            && here.locals[local].is_none()
        {
            let value = self.expr(here, value)?;
            self.calls.check_escape(&value)?;
            // The value may itself have been the first to assign the local.
            let mut variable = match here.locals[local].take() {
                Some(Place::Memory(variable)) => Some(variable),
                _ => None,
            };
            self.merge(&mut variable, &value)?;
            variable.iter().for_each(|written| self.note_write(written));
            here.locals[local] = variable.map(Place::Memory);
            return Ok(());
        }
        let (value, place) = (
            self.coercible(here, value)?,
            self.place_for(here, target, true)?,
        );
        let value = value.to(depth_at(&place));
        match here.function.author {
            Author::User => self.assign(&place, &value),
            Author::Library | Author::LibraryOperator => self.assign_private(&place, &value),
        }
    }

    fn structure(
        &mut self,
        here: &mut Activation,
        (ty, name): (LinkId, &str),
        given: &'static [(&'static str, Expr)],
        rest: Option<&Expr>,
    ) -> Flow<Tree> {
        let mut fields = Vec::new();
        for (name, value) in given {
            fields.push(((*name).into(), self.expr(here, value)?));
        }
        if let Some(rest) = rest {
            let Tree::Record(_, others) = self.expr(here, rest)? else {
                return mismatch();
            };
            fields.extend(
                others
                    .iter()
                    .filter(|other| given.iter().all(|field| field.0 != other.0))
                    .cloned(),
            );
        }
        let Link::Struct(kind, declared, zeros) = here.links[ty] else {
            return mismatch();
        };
        let mut record = |kind, declared: &[&str]| {
            fields.sort_by_key(|field: &Field| declared.iter().position(|&name| name == field.0));
            Tree::Record(kind, fields[..].into())
        };
        let Kind::Enum(variants) = kind else {
            return Ok(record(kind, declared));
        };
        let variant = Variant::named(variants, name)?;
        let own =
            (variant.has_fields()).then(|| (variant.name, record(Kind::Struct, variant.fields)));
        let value = Tree::enumeration(variants, variant.tag.into(), Vec::from_iter(own));
        Ok(zeros.map_or(value.clone(), |zeros| value.completed(&zeros())))
    }

    fn formatted(
        &mut self,
        here: &mut Activation,
        link: LinkId,
        values: &Expr,
    ) -> Flow<(Text, Vec<Value>)> {
        let Link::Message(format, zeros) = here.links[link] else {
            return mismatch();
        };
        let values = self.expr(here, values)?;
        if values.any(&|part| matches!(part, Tree::Stored(_))) {
            return refuse(format!(
                "a message shows a long array, and the limit is {} numbers",
                MOST_VALUES
            ));
        }
        Ok((Text::Formatted(format), values.completed(&zeros()).leaves()))
    }

    pub(super) fn constant(&mut self, here: &Activation, link: LinkId) -> Flow<Tree> {
        Ok(match here.links[link] {
            Link::Scalar(value) => Tree::Scalar(value.into()),
            Link::Wide(halves) => wide::tree(halves.map(Value::from)),
            Link::Function(callee, ty) => self.function(callee, ty),
            Link::Constant(tree) => self.with_tables(tree())?,
            _ => return mismatch(),
        })
    }
}
