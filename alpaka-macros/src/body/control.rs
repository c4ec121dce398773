//! Blocks, branches and loops.

use super::scope::{Meaning, Target, resolve};
use super::{Both, Lowering, generated, optional, private, ungrouped, ungrouped_type};
use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote};
use syn::spanned::Spanned;
use syn::{
    Arm, Attribute, BinOp, Block, Expr, ExprBinary, ExprBlock, ExprBreak, ExprContinue,
    ExprForLoop, ExprIf, ExprLet, ExprLoop, ExprMatch, ExprReturn, ExprWhile, Item, Label,
    Lifetime, Local, LocalInit, Pat, Stmt, Type, UseTree,
};

/// The condition of an `if`, a `while` or a guard.
struct Conditions {
    native: TokenStream,
    asts: Vec<TokenStream>,
    /// Statements for the start of the code that sees its bindings.
    probes: TokenStream,
}

fn binds(condition: &Expr) -> bool {
    match condition {
        Expr::Binary(ExprBinary {
            op: BinOp::And(_),
            left,
            right,
            attrs: _,
        }) => binds(left) || binds(right),
        other => matches!(other, Expr::Let(_)),
    }
}

/// The label of the inner half of a loop that was split in two.
fn inner_label(outer: &Lifetime) -> Lifetime {
    Lifetime::new(&format!("'__next_{}", outer.ident), outer.ident.span())
}

/// The attributes before an expression that is a statement. They stand on its leftmost part.
pub fn leading_attributes(expr: &Expr) -> Vec<Attribute> {
    let parse = |input: syn::parse::ParseStream<'_>| {
        let attrs = Attribute::parse_outer(input)?;
        input.parse::<TokenStream>().map(|_| attrs)
    };
    syn::parse::Parser::parse2(parse, expr.to_token_stream()).unwrap_or_default()
}

impl Lowering<'_> {
    fn scoped<T>(&mut self, lower: impl FnOnce(&mut Self) -> T) -> T {
        let (names, targets) = (self.scopes.names.len(), self.scopes.targets.len());
        let lowered = lower(self);
        self.scopes.names.truncate(names);
        self.scopes.targets.truncate(targets);
        lowered
    }

    /// The body of a function, which is natively a block with `label`, or that of a closure.
    pub(super) fn returning(
        &mut self,
        label: Option<Lifetime>,
        body: impl FnOnce(&mut Self) -> Both,
    ) -> Both {
        let exit = self.scopes.new_label();
        let Both { native, ast } = self.scoped(|lowering| {
            lowering.scopes.targets.push(Target::Return {
                label: label.clone(),
                exit,
            });
            body(lowering)
        });
        Both {
            native: label.map_or(
                native.clone(),
                |label| generated!(Span::call_site()=> #label: { #native }),
            ),
            ast: quote!(Expr::Labelled(#exit, &#ast)),
        }
    }

    pub(super) fn block(&mut self, Block { brace_token, stmts }: &Block) -> Both {
        self.scoped(|lowering| {
            let outer = std::mem::take(&mut lowering.hoisted);
            for stmt in stmts {
                if let Stmt::Item(item) = stmt {
                    lowering.item(item);
                }
            }
            let (natives, mut asts) = Both::unzip(
                stmts
                    .iter()
                    .enumerate()
                    .map(|(position, stmt)| lowering.stmt(stmt, position + 1 == stmts.len())),
            );
            let has_value = matches!(
                stmts.last(),
                Some(
                    Stmt::Expr(_, None)
                        | Stmt::Macro(syn::StmtMacro {
                            semi_token: None,
                            ..
                        })
                )
            );
            asts.extend((!has_value).then(|| Both::unit().ast));
            let hoisted = std::mem::replace(&mut lowering.hoisted, outer);
            Both {
                native: generated!(brace_token.span.join()=> { #hoisted #(#natives)* }),
                ast: quote!(Expr::Block(&[#(#asts),*])),
            }
        })
    }

    /// Brings an item's names into scope, where they hide the locals outside its block.
    fn item(&mut self, item: &Item) {
        match item {
            Item::Const(syn::ItemConst { ident, .. })
            | Item::Static(syn::ItemStatic { ident, .. })
            | Item::Struct(syn::ItemStruct { ident, .. })
            | Item::Fn(syn::ItemFn {
                sig: syn::Signature { ident, .. },
                ..
            }) => {
                self.scopes.names.push((ident.clone(), Meaning::Item));
            }
            Item::Use(import) => self.import(&import.tree),
            _ => {}
        }
    }

    fn import(&mut self, tree: &UseTree) {
        match tree {
            UseTree::Path(path) => self.import(&path.tree),
            UseTree::Group(group) => group.items.iter().for_each(|tree| self.import(tree)),
            UseTree::Name(syn::UseName { ident })
            | UseTree::Rename(syn::UseRename { rename: ident, .. }) => {
                self.scopes.names.push((ident.clone(), Meaning::Item))
            }
            // Only rustc knows what a glob brings, so it is asked whether each local is still one.
            UseTree::Glob(glob) => {
                for (name, _) in self
                    .scopes
                    .names
                    .clone()
                    .into_iter()
                    .filter(|(_, meaning)| matches!(meaning, Meaning::Local(_)))
                {
                    let check = self
                        .link(
                            "local",
                            glob.star_token.span,
                            generated!(glob.star_token.span=> (|| { let _ = &#name; })),
                        )
                        .0;
                    self.hoisted.extend(check);
                }
            }
        }
    }

    fn stmt(&mut self, stmt: &Stmt, is_last: bool) -> Both {
        let (Both { native, ast }, mut attrs, semicolon) = match stmt {
            Stmt::Local(local) => return self.binding(local),
            Stmt::Item(item) => {
                return Both {
                    native: item.to_token_stream(),
                    ..Both::unit()
                };
            }
            Stmt::Expr(expr, semicolon) => (self.expr(expr), leading_attributes(expr), semicolon),
            Stmt::Macro(call) => (
                self.macro_call(&call.mac),
                call.attrs.clone(),
                &call.semi_token,
            ),
        };
        self.check_attributes(&attrs);
        let is_counted = matches!(stmt, Stmt::Expr(Expr::ForLoop(_), _));
        if let Some(hint) = crate::function::take_attribute(&mut attrs, "unroll")
            .filter(|hint| !is_counted || hint.meta.require_path_only().is_err())
        {
            self.errors.push(syn::Error::new_spanned(
                hint,
                "write a bare `#[unroll]`, on a `for` loop",
            ));
        }
        attrs.retain(|attr| !attr.path().is_ident("cfg"));
        let native = if attrs.is_empty() {
            native
        } else {
            generated!(Span::call_site()=> #(#attrs)* { #native })
        };
        let needs_unit = semicolon.is_none() && !is_last;
        Both {
            native: if needs_unit {
                generated!(stmt.span()=> let () = #native;)
            } else {
                quote!(#native #semicolon)
            },
            ast,
        }
    }

    fn binding(
        &mut self,
        Local {
            attrs,
            let_token,
            modifiers: _,
            pat,
            init,
            semi_token,
        }: &Local,
    ) -> Both {
        self.check_attributes(attrs);
        let (untyped, ty) = if let Pat::Type(typed) = pat {
            (&*typed.pat, Some(ungrouped_type(&typed.ty)))
        } else {
            (pat, None)
        };
        let (mut rest, mut after) = (TokenStream::new(), TokenStream::new());
        let (mut value_ast, mut otherwise_ast) = (None, None);
        if let Some(LocalInit {
            eq_token,
            expr,
            diverge,
        }) = init
        {
            let Both { native, mut ast } = if matches!(untyped, Pat::Ident(_)) {
                self.expr(expr)
            } else {
                self.subject(expr)
            };
            if let (Pat::Ident(name), Some(Type::Reference(_))) = (untyped, ty) {
                let (link, id) = self.link("ty", name.ident.span(), &name.ident);
                (after, ast) = (link, quote!(Expr::Typed(&#ast, #id)));
            }
            value_ast = Some(quote!(&#ast));
            rest = match diverge {
                None => quote!(#eq_token #native),
                Some((else_token, block)) => {
                    let Both {
                        native: otherwise,
                        ast,
                    } = self.expr(block);
                    otherwise_ast = Some(quote!(&#ast));
                    generated!(eq_token.span=> #eq_token (#native) #else_token #otherwise)
                }
            };
        }
        let pattern = self.pattern(untyped, otherwise_ast.is_some().then_some(&mut after));
        let (attrs, value, otherwise) = (
            attrs.iter().filter(|attr| !attr.path().is_ident("cfg")),
            optional(value_ast),
            optional(otherwise_ast),
        );
        Both {
            native: quote!(#(#attrs)* #let_token #pat #rest #semi_token #after),
            ast: quote!(Expr::Bind(#pattern, #value, #otherwise)),
        }
    }

    pub(super) fn labelled_block(
        &mut self,
        ExprBlock {
            attrs: _,
            label,
            block,
        }: &ExprBlock,
    ) -> Both {
        let Some(label) = label else {
            return self.block(block);
        };
        let exit = self.scopes.new_label();
        let Both { native, ast } = self.scoped(|lowering| {
            lowering.scopes.targets.push(Target::Block {
                label: label.name.clone(),
                exit,
            });
            lowering.block(block)
        });
        Both {
            native: generated!(label.name.span()=> (#label #native)),
            ast: quote!(Expr::Labelled(#exit, &#ast)),
        }
    }

    fn conditions(&mut self, condition: &Expr) -> Conditions {
        match condition {
            Expr::Binary(ExprBinary {
                attrs: _,
                left,
                op,
                right,
            }) if binds(condition) => {
                let (left, right) = (self.conditions(left), self.conditions(right));
                let (first, second) = (left.native, right.native);
                Conditions {
                    native: quote!(#first #op #second),
                    asts: [left.asts, right.asts].concat(),
                    probes: TokenStream::from_iter([left.probes, right.probes]),
                }
            }
            Expr::Let(ExprLet {
                attrs: _,
                let_token,
                pat,
                eq_token,
                expr,
            }) => {
                let (Both { native, ast }, mut probes) = (self.subject(expr), TokenStream::new());
                let pattern = self.pattern(pat, Some(&mut probes));
                Conditions {
                    native: generated!(eq_token.span=> #let_token #pat #eq_token (#native)),
                    asts: vec![quote!(Condition::Matches(#pattern, #ast))],
                    probes,
                }
            }
            _ => {
                let Both { native, ast } = self.expr(condition);
                Conditions {
                    native,
                    asts: vec![quote!(Condition::Holds(#ast))],
                    probes: TokenStream::new(),
                }
            }
        }
    }

    pub(super) fn branch(
        &mut self,
        ExprIf {
            attrs: _,
            if_token,
            cond,
            then_branch,
            else_branch,
        }: &ExprIf,
    ) -> Both {
        let (
            Conditions {
                native: condition,
                asts,
                probes,
            },
            Both {
                native: then,
                ast: then_ast,
            },
        ) = self.scoped(|lowering| (lowering.conditions(cond), lowering.block(then_branch)));
        let (otherwise, otherwise_ast) = match else_branch {
            Some((else_token, otherwise)) => {
                let Both { native, ast } = self.expr(otherwise);
                (generated!(else_token.span=> #else_token { #native }), ast)
            }
            None => (TokenStream::new(), Both::unit().ast),
        };
        Both {
            native: generated!(if_token.span=> if #condition { #probes #then } #otherwise),
            ast: quote!(Expr::If(&[#(#asts),*], &#then_ast, &#otherwise_ast)),
        }
    }

    pub(super) fn match_arms(
        &mut self,
        ExprMatch {
            attrs: _,
            match_token,
            expr,
            brace_token: _,
            arms,
        }: &ExprMatch,
    ) -> Both {
        let Both {
            native: subject,
            ast: subject_ast,
        } = self.subject(expr);
        let (natives, asts) = Both::unzip(
            arms.iter()
                .map(|arm| self.scoped(|lowering| lowering.arm(arm))),
        );
        Both {
            native: generated!(match_token.span=> match #subject { #(#natives)* }),
            ast: quote!(Expr::Match(&#subject_ast, &[#(#asts),*])),
        }
    }

    fn arm(
        &mut self,
        Arm {
            attrs,
            pat,
            fat_arrow_token,
            body,
            comma: _,
        }: &Arm,
    ) -> Both {
        self.check_attributes(attrs);
        let (pat, guard) = if let Pat::Guard(guarded) = pat {
            (&*guarded.pat, Some(&guarded.guard))
        } else {
            (pat, None)
        };
        let mut probes = TokenStream::new();
        let pattern = self.pattern(pat, Some(&mut probes));
        let (guard, conditions) = guard.map(|guard| self.conditions(guard)).map_or_else(
            Default::default,
            |Conditions {
                 native,
                 asts,
                 probes: more,
             }| {
                probes.extend(more);
                (quote!(if #native), asts)
            },
        );
        let (Both { native, ast }, attrs) = (
            self.expr(body),
            attrs.iter().filter(|attr| !attr.path().is_ident("cfg")),
        );
        Both {
            native: generated!(fat_arrow_token.spans[0]=> #(#attrs)* #pat #guard => { #probes #native }),
            ast: quote!(Arm { pattern: #pattern, guard: &[#(#conditions),*], body: #ast }),
        }
    }

    /// Lowers a loop. `lower` is given the twin's label for `continue` and that for `break`.
    fn repeating(
        &mut self,
        label: Option<&Label>,
        outer: Option<Lifetime>,
        lower: impl FnOnce(&mut Self, usize, usize) -> Both,
    ) -> Both {
        let (next, exit) = (self.scopes.new_label(), self.scopes.new_label());
        let Both { native, ast } = self.scoped(|lowering| {
            lowering.scopes.targets.push(Target::Loop {
                label: label.map(|label| label.name.clone()),
                exit,
                next,
                outer,
            });
            lower(lowering, next, exit)
        });
        Both {
            native: generated!(Span::call_site()=> (#native)),
            ast: quote!(Expr::Labelled(#exit, &#ast)),
        }
    }

    pub(super) fn endless_loop(
        &mut self,
        ExprLoop {
            attrs: _,
            label,
            loop_token,
            body,
        }: &ExprLoop,
    ) -> Both {
        self.repeating(label.as_ref(), None, |lowering, next, _| {
            let Both { native, ast } = lowering.block(body);
            Both {
                native: generated!(loop_token.span=> #label loop #native),
                ast: quote!(Expr::Loop(&Expr::Labelled(#next, &#ast))),
            }
        })
    }

    pub(super) fn while_loop(
        &mut self,
        ExprWhile {
            attrs: _,
            label,
            while_token,
            cond,
            body,
        }: &ExprWhile,
    ) -> Both {
        self.repeating(label.as_ref(), None, |lowering, next, exit| {
            let (Conditions { native: condition, asts, probes }, Both { native, ast }) = (lowering.conditions(cond), lowering.block(body));
            Both {
                native: generated!(while_token.span=> #label while #condition { #probes #native }),
                ast: quote!(Expr::Loop(&Expr::Labelled(#next, &Expr::If(&[#(#asts),*], &#ast, &Expr::Leave(#exit, &Expr::Tuple(&[])))))),
            }
        })
    }

    pub(super) fn for_loop(
        &mut self,
        ExprForLoop {
            attrs,
            label,
            for_token,
            pat,
            in_token,
            expr,
            body,
        }: &ExprForLoop,
    ) -> Both {
        let Both {
            native: over,
            ast: over_ast,
        } = self.expr(expr);
        let (unroll, span) = (
            attrs.iter().any(|attr| attr.path().is_ident("unroll")),
            in_token.span,
        );
        // Only speed hangs on this spelling: every iterator can be taken in runs, or item by item.
        let has_runs = match ungrouped(expr) {
            Expr::MethodCall(call) => ["elements", "idx_map", "packs"]
                .iter()
                .any(|name| call.method == name),
            Expr::Call(call) => {
                matches!(ungrouped(&call.func), Expr::Path(path) if path.path.segments.last().is_some_and(|last| last.ident == "indices"))
            }
            _ => false,
        };
        let unnamed = Lifetime {
            apostrophe: Span::mixed_site(),
            ident: private("runs", self.scopes.new_label()),
        };
        let outer = has_runs.then(|| label.as_ref().map_or(unnamed, |label| label.name.clone()));
        self.repeating(label.as_ref(), outer.clone(), |lowering, next, _| {
            let (pattern, Both { native, ast }) = (lowering.pattern(pat, None), lowering.block(body));
            let native = match outer.map(|outer| (inner_label(&outer), outer)) {
                Some((inner, outer)) => generated!(span=> { #[allow(unused_labels)] #outer: for __run in __alpaka::Iterable::__runs(#over) { #inner: for #pat in __run #native } }),
                None => generated!(for_token.span=> #label for #pat in __alpaka::Iterable::__iterate(#over) #native),
            };
            Both { native, ast: quote!(Expr::For { pattern: #pattern, over: &#over_ast, body: &Expr::Labelled(#next, &#ast), unroll: #unroll }) }
        })
    }

    /// The twin's label that a `break` or a `continue` means, and the outer label if its loop was split.
    fn target(
        &self,
        wanted: Option<&Lifetime>,
        continues: bool,
    ) -> Option<(TokenStream, Option<&Lifetime>)> {
        let open = self
            .scopes
            .targets
            .rsplit(|target| matches!(target, Target::Return { .. }))
            .next()?;
        let candidates: Vec<_> = open
            .iter()
            .filter_map(|target| match target {
                Target::Loop {
                    label,
                    exit,
                    next,
                    outer,
                } if wanted.is_none() || wanted == label.as_ref() => Some((
                    label.as_ref(),
                    if continues { next } else { exit },
                    outer.as_ref(),
                )),
                Target::Block { label, exit } if wanted == Some(label) => {
                    Some((Some(label), exit, None))
                }
                _ => None,
            })
            .collect();
        let &(_, innermost, outer) = candidates.last()?;
        let named = candidates
            .iter()
            .filter_map(|&(label, id, _)| Some((&label?.ident, id.to_token_stream())));
        Some((
            wanted.map_or(innermost.to_token_stream(), |wanted| {
                resolve(&wanted.ident, named)
            }),
            outer,
        ))
    }

    fn exit_value(&mut self, value: Option<&Expr>) -> (Option<TokenStream>, TokenStream) {
        match value.map(|value| self.expr(value)) {
            Some(Both { native, ast }) => (Some(native), ast),
            None => (None, Both::unit().ast),
        }
    }

    pub(super) fn break_out(&mut self, exit: &ExprBreak) -> Both {
        let ExprBreak {
            attrs: _,
            break_token,
            label,
            expr,
        } = exit;
        let (value, ast) = self.exit_value(expr.as_deref());
        // Without a target, rustc has the better message.
        let Some((id, outer)) = self.target(label.as_ref(), false) else {
            return Both {
                native: quote!(#break_token #label),
                ..Both::unit()
            };
        };
        let label = label.as_ref().or(outer);
        Both {
            native: quote!(#break_token #label #value),
            ast: quote!(Expr::Leave(#id, &#ast)),
        }
    }

    pub(super) fn continue_on(
        &mut self,
        ExprContinue {
            attrs: _,
            continue_token,
            label,
        }: &ExprContinue,
    ) -> Both {
        let Some((id, outer)) = self.target(label.as_ref(), true) else {
            return Both {
                native: quote!(#continue_token #label),
                ..Both::unit()
            };
        };
        let label = label.as_ref().map(|label| {
            if outer.is_some() {
                inner_label(label)
            } else {
                label.clone()
            }
        });
        Both {
            native: quote!(#continue_token #label),
            ast: quote!(Expr::Leave(#id, &Expr::Tuple(&[]))),
        }
    }

    pub(super) fn return_from(
        &mut self,
        ExprReturn {
            attrs: _,
            return_token,
            expr,
        }: &ExprReturn,
    ) -> Both {
        let (value, ast) = self.exit_value(expr.as_deref());
        let (keyword, exit) = self
            .scopes
            .targets
            .iter()
            .rev()
            .find_map(|target| match target {
                Target::Return {
                    label: Some(label),
                    exit,
                } => Some((generated!(return_token.span=> break #label), *exit)),
                Target::Return { label: None, exit } => {
                    Some((generated!(return_token.span=> return), *exit))
                }
                Target::Block { .. } | Target::Loop { .. } => None,
            })
            .unwrap_or_default();
        Both {
            native: quote!(#keyword #value),
            ast: quote!(Expr::Leave(#exit, &#ast)),
        }
    }
}
