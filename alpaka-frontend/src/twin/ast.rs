//! The syntax that the macros hand to staging: Rust, with names resolved and sugar removed.

#![allow(missing_docs, reason = "the variants mirror Rust's own syntax")]

pub use alpaka_ir::Site;

/// An index into the function's links.
pub type LinkId = usize;
/// An index into the function's locals, those of its closures included.
pub type LocalId = usize;
/// Names an [`Expr::Labelled`] within a function.
pub type LabelId = usize;

pub struct Function {
    pub name: &'static str,
    /// Each pattern with the link to its type.
    pub params: &'static [(Pat, LinkId)],
    pub body: Expr,
    pub locals: usize,
    /// Whether its own assertions blame the caller's line.
    pub track_caller: bool,
    pub receiver: ReceiverUse,
    pub author: Author,
    /// `overflow-checks` of its crate.
    pub checks_overflow: bool,
}

/// Who wrote a function.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Author {
    User,
    /// This library. A fault in it has the line of the user's call, and it depends on each of its roundings.
    Library,
    /// The same, but its arithmetic counts as the kernel's own for `contract` and `fast_math`.
    LibraryOperator,
}

pub struct Closure {
    /// Each pattern with the link to its type.
    pub params: &'static [(Pat, LinkId)],
    pub body: Expr,
    /// The locals from outside that it names.
    pub captures: &'static [LocalId],
    pub is_move: bool,
}

pub enum Expr {
    Constant(LinkId),
    Bool(bool),
    Local(LocalId),
    /// A use of a [`Pat::Name`].
    Name(LocalId, LinkId),
    Field(&'static Expr, &'static str),
    /// The link tells of a user's own `Index`. The library has none.
    Index(&'static Expr, &'static Expr, Option<LinkId>, Site),
    /// A place whose indices are all evaluated before any is used, as the Rust form does where it writes.
    IndicesFirst(&'static Expr),
    Deref(&'static Expr),
    Borrow {
        place: &'static Expr,
        mutable: bool,
    },
    /// The value, coerced to the linked type. So is that of each branch, if it has several.
    Typed(&'static Expr, LinkId),
    Cast(&'static Expr, LinkId),
    Call {
        callee: LinkId,
        /// Whether it is `Type::name(..)`, for which Rust prefers an inherent function.
        is_by_name: bool,
        args: &'static [Expr],
        site: Site,
    },
    /// A call whose first argument is borrowed or dereferenced as the callee needs.
    Method {
        callee: LinkId,
        args: &'static [Expr],
        site: Site,
    },
    /// `place op= value`, with the value evaluated first.
    Update {
        callee: LinkId,
        place: &'static Expr,
        value: &'static Expr,
        /// A `bool`: whether Rust evaluates the place first, so that the order must not show.
        is_reordered: Option<LinkId>,
        site: Site,
    },
    /// A call of a closure.
    Invoke(&'static Expr, &'static [Expr]),
    Closure(&'static Closure),
    Tuple(&'static [Expr]),
    /// A struct, or the variant of an enum.
    Struct {
        ty: LinkId,
        /// The end of its path.
        name: &'static str,
        fields: &'static [(&'static str, Expr)],
        rest: Option<&'static Expr>,
    },
    Some(&'static Expr),
    /// `None`, with nothing known of its type.
    None,
    Range {
        start: Option<&'static Expr>,
        end: Option<&'static Expr>,
        inclusive: bool,
    },
    Array(&'static [Expr]),
    Repeat(&'static Expr, LinkId),
    Assign(&'static Expr, &'static Expr),
    /// Gives the value of the last, or `()`.
    Block(&'static [Expr]),
    /// `let`, with its initialiser and its `else`.
    Bind(Pat, Option<&'static Expr>, Option<&'static Expr>),
    Labelled(LabelId, &'static Expr),
    /// `break`, `continue` and `return`.
    Leave(LabelId, &'static Expr),
    /// Takes the first branch if all the conditions hold, in turn.
    If(&'static [Condition], &'static Expr, &'static Expr),
    Match(&'static Expr, &'static [Arm]),
    Loop(&'static Expr, Site),
    For {
        pattern: &'static Pat,
        over: &'static Expr,
        /// The link to how `over` is iterated.
        protocol: LinkId,
        body: &'static Expr,
        unroll: bool,
        site: Site,
    },
    /// A fault with the linked message and its tuple of values.
    Fail(LinkId, &'static Expr, Site),
    Print(LinkId, &'static Expr, Site),
}

pub enum Condition {
    Holds(Expr),
    Matches(Pat, Expr),
}

pub struct Arm {
    pub pattern: Pat,
    pub guard: &'static [Condition],
    pub body: Expr,
}

pub enum Pat {
    Wild,
    Bind {
        local: LocalId,
        mutable: bool,
        inner: &'static Pat,
    },
    /// A name that is a constant if the link says so, and a binding if not.
    Name(LocalId, LinkId),
    Equals(Bound),
    Range {
        start: Option<Bound>,
        end: Option<Bound>,
        inclusive: bool,
    },
    /// A struct or a variant, by the end of its path, with the pattern for its fields.
    Named(&'static str, &'static Pat),
    Deref(&'static Pat),
    Fields(&'static [(&'static str, Pat)]),
    /// A tuple, an array or a slice: the parts before `..`, and those from it on. The first of these is for the rest.
    Parts(&'static [Pat], &'static [Pat]),
    Or(&'static [Pat]),
}

pub enum Bound {
    /// A literal in decimal, which takes the type of what it is matched with.
    Number(&'static str),
    Constant(LinkId),
}

/// What a method does with its `self`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ReceiverUse {
    Plain,
    /// It takes `&mut self` only to run an iterator, so a temporary can be passed by value.
    Spent,
    /// The user's takes `self`, and this one `&self`, so that a number's own method of that name is preferred.
    Copied,
}
