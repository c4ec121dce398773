//! Closures, functions as values, and the bodies of `for` loops.
//!
//! Each is a record of what it captured, and its kind names its code. So it is copied and stored as a struct is.

use super::call::{Activation, Open};
use super::captures::Watch;
use super::memory::kind;
use super::tree::mismatch;
use super::{Flow, Kind, Place, Stage, Tree};
use crate::twin::Callee;
use crate::twin::ast::{self, Expr, LocalId, Pat, Site};
use std::any::TypeId;
use std::rc::Rc;

/// Names the code of something that can be called.
#[derive(Clone, Copy, Debug)]
pub struct Callable {
    /// Its position in [`Stage::callables`].
    position: usize,
    /// What tells its type from others: the address of a closure's syntax, and the function or its instantiation.
    identity: (usize, TypeId),
}

impl PartialEq for Callable {
    fn eq(&self, other: &Self) -> bool {
        self.identity == other.identity
    }
}

impl Eq for Callable {}

#[derive(Clone)]
pub(super) enum Code {
    Closure(Rc<Closure>),
    Function(fn() -> Callee, Site),
    /// There is none while the body is being staged, and after its loop.
    LoopBody(Option<Box<LoopBody>>),
}

pub(super) struct Closure {
    ast: &'static ast::Closure,
    /// The function that made it, without its locals.
    maker: Activation,
    captures: Vec<(LocalId, Capture)>,
    watch: Option<Watch>,
}

/// How a closure holds a local.
#[derive(Clone, Copy, PartialEq)]
enum Capture {
    /// It never changes, so a copy will do.
    Value,
    /// It was moved in, and the closure may change it.
    Variable,
    Reference,
}

impl Capture {
    /// The name of its field.
    fn field(self, local: LocalId) -> String {
        let mark = match self {
            Self::Value => "",
            Self::Variable => MUTABLE,
            Self::Reference => "&",
        };
        format!("{mark}{local}")
    }
}

const MUTABLE: &str = "mut ";

/// The body of a `for` loop, which an iterator calls for each item. Unlike a closure, it may leave its function's blocks.
#[derive(Clone)]
pub(super) struct LoopBody {
    pattern: &'static Pat,
    body: &'static Expr,
    here: Activation,
    open: Open,
}

/// Whether it is a callable that no call changes. It can stay out of memory, where its constants would be lost.
pub(super) fn is_stateless(tree: &Tree) -> bool {
    matches!(tree, Tree::Record(Kind::Callable(_), fields) if fields.iter().all(|field| !field.0.starts_with(MUTABLE)))
}

impl Stage {
    fn callable(&mut self, code: Code, identity: (usize, TypeId)) -> Kind {
        self.callables.push(code);
        Kind::Callable(Callable {
            position: self.callables.len() - 1,
            identity,
        })
    }

    pub(super) fn closure(&mut self, here: &Activation, ast: &'static ast::Closure) -> Flow<Tree> {
        let named = ast.captures.iter();
        let named = named.filter_map(|&local| Some((local, here.locals[local].as_ref()?)));
        let (mut captures, mut fields) = (Vec::new(), Vec::new());
        for (local, place) in named.clone() {
            let (capture, value) = match place {
                Place::Value(tree) => (Capture::Value, tree.clone()),
                Place::Memory(_) if ast.is_move => (Capture::Variable, self.read(place)?),
                Place::Memory(_) => (Capture::Reference, Tree::Ref(place.clone().into())),
            };
            captures.push((local, capture));
            fields.push((capture.field(local).into(), value));
        }
        let shared = named.map(|(_, place)| place).filter(|_| !ast.is_move);
        let closure = Closure {
            ast,
            maker: here.emptied(),
            captures,
            watch: self.captures.watch(shared, self.loops.depth()),
        };
        let identity = (std::ptr::from_ref(ast).addr(), here.instance);
        let kind = self.callable(Code::Closure(closure.into()), identity);
        Ok(Tree::Record(kind, fields.into()))
    }

    /// A function of the type `ty` as a value.
    pub(super) fn function(&mut self, callee: fn() -> Callee, ty: TypeId) -> Tree {
        let site = self.site.unwrap_or(std::panic::Location::caller());
        Tree::record(self.callable(Code::Function(callee, site), (0, ty)), [])
    }

    /// Calls `drive` with a callable for the body of a loop in the function of `here`.
    pub(super) fn with_loop_body(
        &mut self,
        here: &mut Activation,
        (pattern, body): (&'static Pat, &'static Expr),
        drive: impl FnOnce(&mut Self, Tree) -> Flow<Tree>,
    ) -> Flow<Tree> {
        let (position, stand_in) = (self.callables.len(), here.emptied());
        let identity = (std::ptr::from_ref(body).addr(), here.instance);
        let body = LoopBody {
            pattern,
            body,
            here: std::mem::replace(here, stand_in),
            open: self.calls.open.clone(),
        };
        let kind = self.callable(Code::LoopBody(Some(body.into())), identity);
        let result = drive(self, Tree::record(kind, []));
        *here = self.take_loop_body(position)?.here;
        result
    }

    fn take_loop_body(&mut self, position: usize) -> Flow<Box<LoopBody>> {
        match &mut self.callables[position] {
            Code::LoopBody(body) => body.take().map_or_else(mismatch, Ok),
            Code::Closure(_) | Code::Function(..) => mismatch(),
        }
    }

    /// The callable behind any references, and the position of its code.
    fn callable_at(&mut self, place: Place) -> Flow<(Place, usize)> {
        let place = self.referent(place)?;
        match kind(&place) {
            Some(Kind::Callable(Callable { position, .. })) => Ok((place, position)),
            _ => mismatch(),
        }
    }

    /// `callable(args)`.
    pub(super) fn closure_call(
        &mut self,
        here: &mut Activation,
        callable: &Expr,
        args: &[Expr],
    ) -> Flow<Tree> {
        let place = self.place(here, callable)?;
        let (place, position) = self.callable_at(place)?;
        let args = match &self.callables[position] {
            Code::Closure(closure) => {
                let closure = closure.clone();
                let args = args.iter().zip(closure.ast.params);
                args.map(|(arg, &(_, ty))| self.coerced(here, arg, Some(closure.maker.ty(ty)?)))
                    .collect::<Flow<_>>()?
            }
            Code::Function(callee, _) => self.arguments(here, &callee(), 0, args)?,
            Code::LoopBody(_) => self.exprs(here, args)?,
        };
        self.invoke(place, args)
    }

    /// Inlines a call of the callable at `place`. What it changes in itself lasts only if that is in memory.
    pub fn invoke(&mut self, place: Place, mut args: Vec<Tree>) -> Flow<Tree> {
        self.spend()?;
        let (place, position) = self.callable_at(place)?;
        match &self.callables[position] {
            Code::Closure(closure) => self.run_closure(&closure.clone(), &place, args),
            &Code::Function(callee, site) => {
                self.calls.author = Some(ast::Author::User);
                self.call(callee(), args, site)
            }
            Code::LoopBody(_) => {
                let mut body = self.take_loop_body(position)?;
                std::mem::swap(&mut self.calls.open, &mut body.open);
                let unrolls = std::mem::take(&mut self.unrolls);
                let result = self
                    .destructure(&mut body.here, body.pattern, Place::Value(args.remove(0)))
                    .and_then(|()| self.scope(true, |stage| stage.expr(&mut body.here, body.body)));
                std::mem::swap(&mut self.calls.open, &mut body.open);
                self.unrolls = unrolls;
                self.callables[position] = Code::LoopBody(Some(body));
                result
            }
        }
    }

    fn run_closure(&mut self, closure: &Closure, place: &Place, args: Vec<Tree>) -> Flow<Tree> {
        let mut here = closure.maker.clone();
        for &(local, capture) in &closure.captures {
            here.locals[local] = match (capture, self.field(place, &capture.field(local))?) {
                (Capture::Reference, field) => self.deref(&field)?,
                (Capture::Variable, Place::Value(tree)) => Some(self.bind(tree, true)?),
                (Capture::Value | Capture::Variable, field) => Some(field),
            };
        }
        let outer = self.captures.begin_call(closure.watch, &args);
        for ((pattern, _), arg) in closure.ast.params.iter().zip(args) {
            self.destructure(&mut here, pattern, Place::Value(arg))?;
        }
        let result = self.scope(true, |stage| stage.expr(&mut here, &closure.ast.body));
        self.captures
            .end_call(outer, self.loops.depth())
            .and(result)
    }
}
