//! The macros that a body may call. No other can work: an attribute sees the call, not what it expands to.

use super::{Both, Lowering, generated, private, site, ungrouped};
use proc_macro2::Span;
use quote::{ToTokens, format_ident, quote};
use syn::ext::IdentExt;
use syn::parse::ParseStream;
use syn::punctuated::Punctuated;
use syn::{Expr, ExprLit, Ident, Lit, LitStr, Macro, Pat, Token};

const KNOWN: &str = "`assert!`, `assert_eq!`, `assert_ne!`, their `debug_` forms, `panic!`, `unreachable!`, `print!`, `println!`, `matches!` and `cfg!`";

/// The names that a format string takes from its surroundings, as in `{x}` and `{:width$}`.
fn captured_names(format: &str) -> Vec<String> {
    let format = format.replace("{{", "");
    let fields = format
        .split('{')
        .skip(1)
        .filter_map(|rest| rest.split('}').next());
    let is_name =
        |name: &&str| name.starts_with(|first: char| first.is_alphabetic() || first == '_');
    let mut names: Vec<String> = Vec::new();
    for field in fields {
        let (argument, spec) = field.split_once(':').unwrap_or((field, ""));
        let counts = spec.split('$').rev().skip(1).filter_map(|before| {
            before
                .rsplit(|c: char| !c.is_alphanumeric() && c != '_')
                .next()
        });
        names.extend(
            counts
                .map(|count| count.trim_start_matches('0'))
                .chain([argument.trim()])
                .filter(is_name)
                .map(String::from),
        );
    }
    names.sort();
    names.dedup();
    names
}

impl Lowering<'_> {
    pub(super) fn macro_call(&mut self, call: &Macro) -> Both {
        self.known_macro(call).unwrap_or_else(Both::from)
    }

    fn known_macro(&mut self, call: &Macro) -> syn::Result<Both> {
        let name = &call
            .path
            .segments
            .last()
            .ok_or_else(|| syn::Error::new_spanned(call, "expected a macro"))?
            .ident;
        let (span, tokens) = (name.span(), &call.tokens);
        let args = || {
            call.parse_body_with(Punctuated::<Expr, Token![,]>::parse_terminated)
                .map(Vec::from_iter)
        };
        let missing = || syn::Error::new_spanned(call, "the macro lacks an argument");
        let panic = Ident::new("panic", span);
        Ok(match name.to_string().as_str() {
            "cfg" => self.literal(call),
            "panic" => self.report(span, true, ("", "explicit panic", ""), &args()?)?,
            "unreachable" => self.report(
                span,
                true,
                ("entered unreachable code: ", "entered unreachable code", ""),
                &args()?,
            )?,
            "todo" | "unimplemented" => self.report(
                span,
                true,
                ("not implemented: ", "not implemented", ""),
                &args()?,
            )?,
            "print" => self.report(span, false, ("", "", ""), &args()?)?,
            "println" => self.report(span, false, ("", "", "\n"), &args()?)?,
            "assert" => {
                let args = args()?;
                let (condition, message) = args.split_first().ok_or_else(missing)?;
                let default = format!("assertion failed: {}", source_text(condition));
                let (
                    Both {
                        native: holds,
                        ast: holds_ast,
                    },
                    Both {
                        native: fail,
                        ast: fail_ast,
                    },
                ) = (
                    self.expr(condition),
                    self.report(span, true, ("", &default, ""), message)?,
                );
                Both {
                    native: generated!(span=> if #holds {} else { #fail }),
                    ast: quote!(Expr::If(&[Condition::Holds(#holds_ast)], &Expr::Tuple(&[]), &#fail_ast)),
                }
            }
            assertion @ ("assert_eq" | "assert_ne") => {
                let args = args()?;
                let [left, right, message @ ..] = &args[..] else {
                    return Err(missing());
                };
                let op = if assertion == "assert_eq" {
                    quote!(==)
                } else {
                    quote!(!=)
                };
                let text =
                    format!("assertion `left {op} right` failed (left: {{:?}}, right: {{:?}})");
                let message = if message.is_empty() {
                    generated!(span=> #text, __a, __b)
                } else {
                    quote!(#(#message),*)
                };
                self.desugared(generated!(span=> { let (__a, __b) = (#left, #right); if __a #op __b {} else { #panic!(#message) } }))
            }
            debug @ ("debug_assert" | "debug_assert_eq" | "debug_assert_ne") => {
                let always = format_ident!("{}", debug.trim_start_matches("debug_"), span = span);
                self.desugared(
                    generated!(span=> if ::core::cfg!(debug_assertions) { #always!(#tokens); }),
                )
            }
            "matches" => {
                let (subject, arm) = call.parse_body_with(|input: ParseStream<'_>| {
                    let subject: Expr = input.parse()?;
                    input.parse::<Token![,]>()?;
                    let mut arm = Pat::parse_multi_with_leading_vert(input)?.into_token_stream();
                    if let Some(keyword) = input.parse::<Option<Token![if]>>()? {
                        arm.extend([
                            keyword.into_token_stream(),
                            input.parse::<Expr>()?.into_token_stream(),
                        ]);
                    }
                    input.parse::<Option<Token![,]>>().map(|_| (subject, arm))
                })?;
                self.desugared(generated!(span=> match (#subject) { #arm => true, _ => false }))
            }
            "vec" | "format" => {
                return Err(syn::Error::new_spanned(
                    &call.path,
                    "kernels cannot allocate; use an array, shared memory, or a buffer from the host",
                ));
            }
            _ => {
                return Err(syn::Error::new_spanned(
                    &call.path,
                    format!(
                        "a kernel can expand a `macro_rules!` only if it is defined in the same file; move it here, or write a `#[device]` function. Of std, kernels have {KNOWN}"
                    ),
                ));
            }
        })
    }

    /// A fault or a print. The text is the prefix, the user's message and the suffix, or the default and the suffix.
    fn report(
        &mut self,
        span: Span,
        fails: bool,
        (prefix, default, suffix): (&str, &str, &str),
        args: &[Expr],
    ) -> syn::Result<Both> {
        let mut values: Vec<(Option<Ident>, Expr)> = Vec::new();
        let format = match args.split_first() {
            None => None,
            Some((format, args)) => {
                let Expr::Lit(ExprLit {
                    lit: Lit::Str(format),
                    ..
                }) = ungrouped(format)
                else {
                    return Err(syn::Error::new_spanned(
                        format,
                        "the message must start with a string literal",
                    ));
                };
                values.extend(args.iter().map(named_argument));
                capture(format, &mut values)?;
                Some(format)
            }
        };
        let names: Vec<_> = (0..values.len())
            .map(|position| private("shown", position))
            .collect();
        let pattern = names
            .iter()
            .rfold(quote!(()), |rest, name| quote!((#name, #rest)));
        let Both { native, ast } = self.desugared(values.iter().rfold(
            quote!(()),
            |rest, (_, value)| generated!(span=> ((#value).copy_for_message(), #rest)),
        ));
        let passed = values.iter().zip(&names).map(|((key, _), name)| {
            key.as_ref()
                .map_or(quote!(#name), |key| quote!(#key = #name))
        });
        let text = match format {
            Some(format) => quote!(
                ::std::format!("{}{}{}", #prefix, ::core::format_args!(#format, #(#passed),*), #suffix)
            ),
            None => quote!(::std::format!("{}{}", #default, #suffix)),
        };
        let ((hole, link), site) = (self.hole("message", span), site(span));
        let blamed = if self.body.track_caller {
            generated!(span=> __caller)
        } else {
            site.clone()
        };
        Ok(match fails {
            true => Both {
                native: generated!(span=> #hole.fail(#native, |#pattern| #text, #blamed)),
                ast: quote!(Expr::Fail(#link, &#ast, #site)),
            },
            false => Both {
                native: generated!(span=> #hole.print(#native, |#pattern| #text)),
                ast: quote!(Expr::Print(#link, &#ast, #site)),
            },
        })
    }
}

fn named_argument(arg: &Expr) -> (Option<Ident>, Expr) {
    match arg {
        Expr::Assign(assign) if let Expr::Path(key) = &*assign.left => {
            (key.path.get_ident().cloned(), Expr::clone(&assign.right))
        }
        _ => (None, arg.clone()),
    }
}

/// Adds the values that the format string names and the arguments do not.
fn capture(format: &LitStr, values: &mut Vec<(Option<Ident>, Expr)>) -> syn::Result<()> {
    for name in captured_names(&format.value()) {
        // What is no name is left to rustc, which knows what is wrong with the string.
        let Ok(mut name) = syn::parse::Parser::parse_str(Ident::parse_any, &name) else {
            continue;
        };
        name.set_span(format.span());
        if !values.iter().any(|(key, _)| key.as_ref() == Some(&name)) {
            values.push((Some(name.clone()), syn::parse2(name.into_token_stream())?));
        }
    }
    Ok(())
}

/// The code as the user wrote it, where the compiler still knows that.
fn source_text(code: &Expr) -> String {
    proc_macro::TokenStream::from(code.to_token_stream()).to_string()
}
