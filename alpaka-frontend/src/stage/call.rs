//! Calls of functions and methods, all inlined.

use super::coerce::Wanted;
use super::control::Target;
use super::tree::mismatch;
use super::{Flow, Place, Stage, Tree, refuse};
use crate::ir::Space;
use crate::twin::ast::{self, Author, Expr, LinkId, ReceiverUse, Site};
use crate::twin::{Callee, Link, Receiver, References};
use std::any::TypeId;
use std::rc::Rc;

/// One call in progress.
#[derive(Clone)]
pub struct Activation {
    pub links: Rc<[Link]>,
    /// `None` until the local has a value.
    pub locals: Vec<Option<Place>>,
    /// The labelled blocks that are open.
    pub targets: Vec<Target>,
    pub function: &'static ast::Function,
    /// Differs between the function's instantiations.
    pub instance: TypeId,
    /// The line that called it. For a call inside the library, that is the user's line that led there.
    caller: Site,
}

/// The functions that are being staged, each with its instantiation.
pub type Open = Vec<(&'static ast::Function, TypeId)>;

/// The calls that are open, and the rules that span them.
///
/// In the Rust form, a method that is called on an element of a writable view runs on a copy that ends
/// with the call, and one called on shared memory gets a true reference. What is refused here is
/// what would make either unsound, so the portable executor stages every kernel before it runs it.
#[derive(Default)]
pub struct Calls {
    pub open: Open,
    /// Who wrote the call of the intrinsic that is being staged.
    pub author: Option<Author>,
    /// The spaces of the elements that are lent to open method calls.
    lent: Vec<Space>,
    /// Whether two handles to one declaration of shared memory may exist at once.
    pub shared_may_alias: bool,
    shared_used_while_lent: bool,
    /// How many accesses to shared memory, and how many barriers, have been staged.
    shared_accesses: usize,
    barriers: usize,
}

const COPY_FIRST: &str =
    "copy the element into a local, or borrow it first, as in `for item in &mut tile[y]`";

impl Calls {
    pub fn check_escape(&self, tree: &Tree) -> Flow<()> {
        if !self.lent.is_empty() && tree.borrows_contended() {
            return refuse(format!(
                "a method called on an element of writable memory keeps a reference to it; {COPY_FIRST}"
            ));
        }
        Ok(())
    }

    pub fn check_barrier(&mut self) -> Flow<()> {
        self.barriers += 1;
        if self.lent.is_empty() {
            Ok(())
        } else {
            refuse(format!(
                "a method called on an element of writable memory holds a barrier; {COPY_FIRST}"
            ))
        }
    }

    pub fn note_shared_access(&mut self) {
        self.shared_accesses += 1;
        self.shared_used_while_lent |= self.lent.contains(&Space::Shared);
    }

    pub fn check_lending(&self) -> Flow<()> {
        if self.shared_may_alias && self.shared_used_while_lent {
            return refuse(format!(
                "shared memory that is declared more than once is used during a method call on one of its elements; {COPY_FIRST}"
            ));
        }
        Ok(())
    }
}

impl Activation {
    /// The same call, with no locals and no open blocks.
    pub fn emptied(&self) -> Self {
        Self {
            links: self.links.clone(),
            locals: vec![None; self.locals.len()],
            targets: Vec::new(),
            ..*self
        }
    }

    /// The line to report for an operation at `site`.
    pub fn blamed(&self, site: Site) -> Site {
        match self.function.author {
            Author::User => site,
            Author::Library | Author::LibraryOperator => self.caller,
        }
    }

    /// The same for an assertion.
    pub fn blamed_by_assertion(&self, site: Site) -> Site {
        if self.function.track_caller {
            self.caller
        } else {
            self.blamed(site)
        }
    }

    pub fn callee(&self, link: LinkId) -> Flow<Callee> {
        match self.links[link] {
            Link::Callee(callee, _) => Ok(callee()),
            _ => mismatch(),
        }
    }

    pub fn ty(&self, link: LinkId) -> Flow<References> {
        type_at(&self.links, link)
    }
}

fn type_at(links: &[Link], link: LinkId) -> Flow<References> {
    match links[link] {
        Link::Type(ty) => Ok(ty),
        _ => mismatch(),
    }
}

/// Refuses a user's call by name of a method of std's traits, where Rust would call the type's own.
pub(super) fn check_visible(here: &Activation, link: LinkId) -> Flow<()> {
    match here.links[link] {
        Link::Callee(_, Some(name)) if here.function.author == Author::User => refuse(format!(
            "Rust would call the type's own `{name}` here, which kernels cannot; put `#[device]` on its `impl`"
        )),
        _ => Ok(()),
    }
}

/// The type of a parameter. Of an intrinsic, only `self` is known: it reads the others at once.
fn type_of_param(callee: &Callee, position: usize) -> Flow<Wanted> {
    Ok(match callee {
        Callee::Function { ast, links, .. } => Some(type_at(links, ast.params[position].1)?),
        Callee::Intrinsic(Receiver::Shared, _) if position == 0 => Some(References::of::<&()>()),
        Callee::Intrinsic(Receiver::Mutable, _) if position == 0 => {
            Some(References::of::<&mut ()>())
        }
        Callee::Intrinsic(..) => None,
    })
}

impl Stage {
    /// The arguments for the parameters from `first` on. Each is coerced before the next is evaluated.
    pub(super) fn arguments(
        &mut self,
        here: &mut Activation,
        callee: &Callee,
        first: usize,
        args: &[Expr],
    ) -> Flow<Vec<Tree>> {
        (first..)
            .zip(args)
            .map(|(position, arg)| self.coerced(here, arg, type_of_param(callee, position)?))
            .collect()
    }

    /// Inlines a call that stands at `site` in the function of `here`.
    pub(super) fn call_from(
        &mut self,
        here: &Activation,
        callee: Callee,
        args: Vec<Tree>,
        site: Site,
    ) -> Flow<Tree> {
        self.calls.author = Some(here.function.author);
        self.call(callee, args, here.blamed(site))
    }

    /// Inlines a call.
    pub fn call(&mut self, callee: Callee, args: Vec<Tree>, site: Site) -> Flow<Tree> {
        self.spend()?;
        let (ast, links, result, instance) = match callee {
            Callee::Intrinsic(_, intrinsic) => return intrinsic(self, &args, site),
            Callee::Function {
                ast,
                links,
                result,
                instance,
            } => (ast, links, result, instance),
        };
        if let Some(first) = self
            .calls
            .open
            .iter()
            .position(|open| std::ptr::eq(open.0, ast) && open.1 == instance)
        {
            let cycle: Vec<_> = self.calls.open[first..]
                .iter()
                .map(|open| open.0.name)
                .chain([ast.name])
                .collect();
            return refuse(format!(
                "device functions cannot recurse (`{}`); write a loop",
                cycle.join("` calls `")
            ));
        }
        let mut here = Activation {
            links: links.into(),
            locals: vec![None; ast.locals],
            targets: Vec::new(),
            function: ast,
            instance,
            caller: site,
        };
        let lent = self.contended_targets(&args);
        for ((pattern, _), arg) in ast.params.iter().zip(args) {
            self.destructure(&mut here, pattern, Place::Value(arg))?;
        }
        self.calls.open.push((ast, instance));
        let outer_checks = self.caller_checks;
        if ast.author == Author::User {
            self.caller_checks = ast.checks_overflow;
        }
        let result = self.scope(true, |stage| {
            stage.coerced(&mut here, &ast.body, Some(result))
        });
        self.log_return(&lent);
        self.caller_checks = outer_checks;
        self.calls.open.pop();
        result
    }

    /// Calls a method, with `self` borrowed or dereferenced as rustc does it.
    pub(super) fn method(
        &mut self,
        here: &mut Activation,
        link: LinkId,
        args: &[Expr],
        site: Site,
    ) -> Flow<Tree> {
        let [receiver, rest @ ..] = args else {
            return mismatch();
        };
        self.scope(indices(receiver) > 0 || lends_element(rest), |stage| {
            stage.call_on(here, link, receiver, rest, site)
        })
    }

    fn call_on(
        &mut self,
        here: &mut Activation,
        link: LinkId,
        receiver: &Expr,
        rest: &[Expr],
        site: Site,
    ) -> Flow<Tree> {
        let callee = here.callee(link)?;
        let wanted = type_of_param(&callee, 0)?;
        let (depth, mutable) = wanted.map_or((0, false), |ty| (ty.depth, ty.is_mutable));
        let usage = match callee {
            Callee::Function { ast, .. } => ast.receiver,
            Callee::Intrinsic(..) => ReceiverUse::Plain,
        };
        let (accesses, barriers) = (self.calls.shared_accesses, self.calls.barriers);
        let before = self.loans.now();
        let mut place = self.place_for(here, receiver, mutable)?;
        let is_element =
            matches!(&place, Place::Memory(pointer) if pointer.element_bytes.is_some());
        // The Rust form copies the whole element, before it evaluates any further index.
        if let Place::Memory(pointer) = &place
            && place.is_contended()
        {
            self.loans.count_copy(pointer.element_bytes.unwrap_or(0));
        }
        let since = if indices(receiver) > 1 {
            before
        } else {
            self.loans.now()
        };
        self.lend(&mut place, since);
        let mut chain = self.chain(place)?;
        let mut lent = None;
        let this = if chain.len() > depth {
            if let (ReceiverUse::Copied, Link::Callee(_, Some(name))) = (usage, here.links[link]) {
                return refuse(format!(
                    "a kernel cannot tell which `{name}` is meant on a reference to a number; write `(*x).{name}(..)`"
                ));
            }
            self.read(&chain[chain.len() - 1 - depth])?
        } else if let (ReceiverUse::Spent, [Place::Value(temporary)]) = (usage, &chain[..]) {
            temporary.clone()
        } else {
            let place = chain.swap_remove(0);
            if let Place::Memory(pointer) = &place
                && place.is_contended()
                && is_element
            {
                lent = Some(pointer.space());
            }
            self.borrow(place, mutable)?
        };
        let this = self.unsized_as(this, wanted)?;

        let outer = self.calls.lent.len();
        self.calls.lent.extend(lent);
        // In `tile[a][b].method()` the row is lent while `b` is evaluated. One access is the tile's own.
        if lent == Some(Space::Shared) && indices(receiver) > 1 {
            if self.calls.shared_accesses > accesses + 1 {
                self.calls.note_shared_access();
            }
            if self.calls.barriers > barriers {
                self.calls.check_barrier()?;
            }
        }
        let result = self.arguments(here, &callee, 1, rest).and_then(|rest| {
            self.passed(here, site);
            if usage != ReceiverUse::Copied {
                check_visible(here, link)?;
            }
            let result = self.call_from(here, callee, [vec![this], rest].concat(), site)?;
            if lent.is_some() {
                self.calls.check_escape(&result)?;
            }
            Ok(result)
        });
        self.calls.lent.truncate(outer);
        result
    }

    /// Remembers the line for an error, unless it is one of this library's.
    pub(super) fn passed(&mut self, here: &Activation, site: Site) {
        if here.function.author == Author::User {
            self.site = Some(site);
            self.ir.function.here = self.site.filter(|_| self.target.line_info);
        }
    }

    /// `&place` or `&mut place`.
    pub(super) fn borrow(&mut self, mut place: Place, mutable: bool) -> Flow<Tree> {
        if let Place::Memory(pointer) = &place
            && pointer.element_bytes.is_some()
        {
            self.loans.count_copy(pointer.layout.size());
        }
        self.lend(&mut place, self.loans.now());
        Ok(match place {
            // Each read through the reference must copy a long array, which only a read of memory does.
            Place::Value(temporary)
                if mutable || temporary.any(&|part| matches!(part, Tree::Stored(_))) =>
            {
                Tree::Ref(self.bind(temporary, true)?.into())
            }
            other => Tree::Ref(other.into()),
        })
    }
}

/// Whether an argument is `&mut p[i]`, so that the Rust form drops the call's temporaries when it returns.
pub(super) fn lends_element(args: &[Expr]) -> bool {
    args.iter()
        .any(|arg| matches!(arg, Expr::Borrow { place, mutable: true } if indices(place) > 0))
}

/// How many indices of its own the native body takes to reach this place.
fn indices(place: &Expr) -> usize {
    match place {
        Expr::Field(base, _) | Expr::IndicesFirst(base) => indices(base),
        Expr::Index(base, ..) => indices(base) + 1,
        _ => 0,
    }
}
