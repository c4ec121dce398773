//! Blocks and branches.

use super::coercion::{may_be_reference, may_give_reference};
use super::scope::{Meaning, Target};
use super::{Both, Lowering, generated, optional, ungrouped_type};
use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote};
use syn::spanned::Spanned;
use syn::{
    Arm, Attribute, BinOp, Block, Expr, ExprBinary, ExprBlock, ExprIf, ExprLet, ExprMatch, Item,
    Lifetime, Local, LocalInit, Pat, Stmt, UseTree,
};

/// The condition of an `if`, a `while` or a guard.
pub(super) struct Conditions {
    pub native: TokenStream,
    pub asts: Vec<TokenStream>,
    /// Statements for the start of the code that sees its bindings.
    pub probes: TokenStream,
}

/// Whether a condition has a `let`.
pub fn binds(condition: &Expr) -> bool {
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

/// The attributes before an expression that is a statement. They stand on its leftmost part.
pub fn leading_attributes(expr: &Expr) -> Vec<Attribute> {
    let parse = |input: syn::parse::ParseStream<'_>| {
        let attrs = Attribute::parse_outer(input)?;
        input.parse::<TokenStream>().map(|_| attrs)
    };
    syn::parse::Parser::parse2(parse, expr.to_token_stream()).unwrap_or_default()
}

impl Lowering<'_> {
    pub(super) fn scoped<T>(&mut self, lower: impl FnOnce(&mut Self) -> T) -> T {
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
            Item::Use(import) => {
                self.has_import = true;
                self.import(&import.tree)
            }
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

    pub(super) fn stmt(&mut self, stmt: &Stmt, is_last: bool) -> Both {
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
            let is_coerced = ty.is_some_and(may_be_reference) && may_give_reference(expr);
            let Both { native, mut ast } = self.extending(expr, |lowering| match untyped {
                Pat::Ident(_) => {
                    (lowering.function_value(expr)).unwrap_or_else(|| lowering.expr(expr))
                }
                Pat::Wild(_) => lowering.subject(expr),
                _ if is_coerced => lowering.coerced(expr),
                _ => lowering.subject(expr),
            });
            if let (Pat::Ident(name), true) = (untyped, is_coerced) {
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
        let outer_names = self.scopes.names.len();
        let pattern = self.pattern(untyped, otherwise_ast.is_some().then_some(&mut after));
        if value_ast.is_none() {
            let bound = self.scopes.names[outer_names..].iter();
            self.scopes
                .valueless
                .extend(bound.map(|(name, _)| name.clone()));
        }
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

    pub(super) fn conditions(&mut self, condition: &Expr) -> Conditions {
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
}
