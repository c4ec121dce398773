//! Links the types that rustc coerces to. `alpaka_frontend::stage::coerce` tells why staging needs them.
//!
//! A call's arguments and result have the callee's types, and an assignment has its place's. Each other
//! coercion gets a hole here, unless the syntax shows that the value is no reference.

use super::{Both, Lowering, generated, holds_within, ungrouped};
use proc_macro2::{Span, TokenStream};
use quote::quote;
use syn::{BinOp, Block, Expr, Macro, Stmt, Type};

/// The expressions that give a block or a branch its value. Any other gives its own.
fn results(expr: &Expr) -> Vec<&Expr> {
    let of_block = |block| tail(block).map_or(Vec::new(), results);
    match ungrouped(expr) {
        Expr::Block(block) if !is_left_with_value(expr) => of_block(&block.block),
        Expr::Unsafe(block) => of_block(&block.block),
        Expr::If(branch) => match &branch.else_branch {
            Some((_, otherwise)) => [of_block(&branch.then_branch), results(otherwise)].concat(),
            None => Vec::new(),
        },
        Expr::Match(arms) => Vec::from_iter(arms.arms.iter().flat_map(|arm| results(&arm.body))),
        Expr::Loop(_) if !is_left_with_value(expr) => Vec::new(),
        Expr::Break(_) | Expr::Continue(_) | Expr::Return(_) => Vec::new(),
        Expr::Macro(call) if !gives_bool(&call.mac) => Vec::new(),
        other => vec![other],
    }
}

fn gives_bool(call: &Macro) -> bool {
    super::ends_in(&call.path, "matches") || super::ends_in(&call.path, "cfg")
}

/// Whether it is a loop or a labelled block that a `break` may give a value.
fn is_left_with_value(expr: &Expr) -> bool {
    let has_label = matches!(ungrouped(expr), Expr::Block(block) if block.label.is_some());
    (has_label || matches!(ungrouped(expr), Expr::Loop(_)))
        && holds_within(
            expr,
            |part| matches!(part, Expr::Break(exit) if exit.expr.is_some()),
        )
}

/// Whether the syntax shows that one of [`results`] is no reference.
fn is_no_reference(result: &Expr) -> bool {
    use BinOp::{And, Eq, Ge, Gt, Le, Lt, Ne, Or};
    match result {
        Expr::Binary(binary) => {
            matches!(
                binary.op,
                And(_) | Or(_) | Eq(_) | Ne(_) | Lt(_) | Le(_) | Gt(_) | Ge(_)
            ) || super::operator::is_assignment(&binary.op)
        }
        Expr::Call(call) => matches!(&*call.func, Expr::Path(path) if path.path.is_ident("Some")),
        Expr::Path(path) => path.path.is_ident("None"),
        Expr::Unary(unary) => matches!(ungrouped(&unary.expr), Expr::Lit(_)),
        Expr::Lit(literal) => !matches!(literal.lit, syn::Lit::Str(_) | syn::Lit::ByteStr(_)),
        Expr::Array(_)
        | Expr::Assign(_)
        | Expr::Cast(_)
        | Expr::Closure(_)
        | Expr::ForLoop(_)
        | Expr::Macro(_)
        | Expr::Range(_)
        | Expr::Repeat(_)
        | Expr::Struct(_)
        | Expr::Tuple(_)
        | Expr::While(_) => true,
        _ => false,
    }
}

/// Whether the syntax shows that the type of the expression is no reference.
pub fn gives_no_reference(expr: &Expr) -> bool {
    results(expr).into_iter().any(is_no_reference)
}

/// Whether it may give a reference at its end.
pub fn may_give_reference(expr: &Expr) -> bool {
    let results = results(expr);
    !results.is_empty() && !results.into_iter().any(is_no_reference)
}

/// Whether it has several results that may be references, which rustc coerces to one type.
pub fn joins_references(expr: &Expr) -> bool {
    let has_several = match expr {
        Expr::If(_) | Expr::Match(_) => results(expr).len() > 1,
        Expr::Loop(_) | Expr::Block(_) => is_left_with_value(expr),
        _ => false,
    };
    has_several && may_give_reference(expr)
}

pub fn may_be_reference(ty: &Type) -> bool {
    !matches!(ty, Type::Tuple(_) | Type::Array(_))
}

/// Adds the parts of a `let`'s value that lead to a borrow whose temporary lives as long as the variable,
/// and says whether there are any. The Rust Reference calls them extending expressions.
fn find_extending(expr: &Expr, found: &mut Vec<*const Expr>) -> bool {
    let expr = ungrouped(expr);
    let parts: Vec<&Expr> = match expr {
        Expr::Reference(borrow) => vec![&borrow.expr],
        Expr::Array(array) => array.elems.iter().collect(),
        Expr::Tuple(tuple) => tuple.elems.iter().collect(),
        Expr::Struct(structure) => structure.fields.iter().map(|field| &field.expr).collect(),
        Expr::Call(call) if is_no_reference(expr) => call.args.iter().collect(),
        Expr::Block(syn::ExprBlock { block, .. }) | Expr::Unsafe(syn::ExprUnsafe { block, .. }) => {
            Vec::from_iter(tail(block))
        }
        Expr::If(branch) => {
            let otherwise = branch.else_branch.iter().map(|(_, otherwise)| &**otherwise);
            otherwise.chain(tail(&branch.then_branch)).collect()
        }
        Expr::Match(arms) => arms.arms.iter().map(|arm| &*arm.body).collect(),
        _ => Vec::new(),
    };
    let is_borrow = matches!(expr, Expr::Reference(_));
    let extends =
        (parts.into_iter()).fold(is_borrow, |any, part| find_extending(part, found) | any);
    found.extend(extends.then_some(std::ptr::from_ref(expr)));
    extends
}

fn tail(block: &Block) -> Option<&Expr> {
    match block.stmts.last()? {
        Stmt::Expr(last, None) => Some(last),
        _ => None,
    }
}

impl Lowering<'_> {
    /// Runs `lower` on the value of a `let`.
    pub(super) fn extending(
        &mut self,
        value: &Expr,
        lower: impl FnOnce(&mut Self) -> Both,
    ) -> Both {
        let outer = self.extending.len();
        find_extending(value, &mut self.extending);
        let lowered = lower(self);
        self.extending.truncate(outer);
        lowered
    }

    /// `native`, which was written for `source`, with a new hole for its type after any coercion.
    ///
    /// What the code around it expects still reaches it, as a branch of an `if` or as an argument. The
    /// branch gives plainer errors, and lets a `let` extend its temporaries. But it ends any others, so
    /// a value that may borrow from those is an argument.
    pub(super) fn expected(
        &mut self,
        link: &str,
        (source, span): (&Expr, Span),
        native: &TokenStream,
    ) -> (TokenStream, usize) {
        let (hole, id) = self.hole(link, span);
        let is_extending = self
            .extending
            .contains(&std::ptr::from_ref(ungrouped(source)));
        let borrows = |part: &Expr| matches!(part, Expr::Reference(_) | Expr::MethodCall(_));
        let native = if is_extending || !holds_within(source, borrows) {
            generated!(span=> (if false { #[allow(unreachable_code)] { loop {} #hole.example() } } else { #native }))
        } else {
            let native = super::argument(span, native.clone());
            generated!(span=> (if false { #[allow(unreachable_code)] { loop {} #hole } } else { __alpaka::Hole::OPEN }).pass(#native))
        };
        (native, id)
    }

    /// Links the type of `source`, which was lowered to `lowered`.
    pub(super) fn typed(&mut self, source: &Expr, Both { native, ast }: Both) -> Both {
        let (native, link) =
            self.expected("ty", (source, super::place::last_span(source)), &native);
        Both {
            native,
            ast: quote!(Expr::Typed(&#ast, #link)),
        }
    }

    /// An expression where rustc may coerce it.
    pub(super) fn coerced(&mut self, expr: &Expr) -> Both {
        let lowered = self.expr(expr);
        // What joins references has its type already.
        if may_give_reference(expr) && !joins_references(ungrouped(expr)) {
            self.typed(expr, lowered)
        } else {
            lowered
        }
    }
}
