//! Writes an element loop with inner loops a second time, for a chunk of neighbouring elements at once.
//!
//! LLVM vectorises only innermost loops. So the user's loops go outside, and the statements between them
//! run in loops over the lanes ([`Leaf`]). What does not depend on the element runs once for the chunk.
//! A lane that takes another way than its neighbours is paused until they meet again.
//!
//! The macro sees no types and no effects. `alpaka_core::passes::cpu` decides whether this form runs.

mod angles;
mod flow;
mod leaf;
mod survey;
pub mod threads;

use super::scope::Target;
use super::{Lowering, generated, private};
use leaf::{Leaf, Spread, pause};
use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, format_ident, quote};
use survey::Opened;
pub(super) use survey::{Binding, Mentions, bindings};
use syn::{Block, ExprForLoop, Ident, Label, Lifetime, Local, Pat, Stmt};

/// The state of a lane that has finished its element.
const DONE: u32 = 1;

/// How far a body is in being widened.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Widening {
    #[default]
    Not,
    UnderWay,
    /// It has met a jump out of the element loop.
    Escaped,
}

impl Lowering<'_> {
    /// The statements that run `__chunk`, with the twin's `Widening`. Or why there are none.
    pub(super) fn widened(
        &mut self,
        repeat: &ExprForLoop,
    ) -> Result<(TokenStream, TokenStream), &'static str> {
        if self.widening != Widening::Not || self.scopes.captures.is_some() {
            return Err("it is inside another element loop or a `device_closure!`");
        }
        survey::obstacle(Some(repeat), &repeat.body).map_or(Ok(()), Err)?;
        let mentions = Mentions::of(&repeat.body);
        // To rustc a loop over the lanes might not run, and so leave the variable without a value.
        if self
            .scopes
            .valueless
            .iter()
            .any(|local| local.is_mutable && mentions.has(&local.name))
        {
            return Err("it uses the variable of a `let` without a value");
        }
        self.widen(|lowering| {
            let (pattern, label) = (&repeat.pat, repeat.label.as_ref());
            lowering.pattern(pattern, None);
            let names = bindings(pattern)
                .into_iter()
                .map(|binding| binding.name)
                .collect();
            let index = generated!(Span::call_site()=> let #pattern = __chunk(__lane););
            Widener::new(lowering, label, names, index).run(&repeat.body)
        })
    }

    /// Has `write` lower a body a second time, and undoes that if the lanes cannot follow one of its jumps.
    fn widen<R>(&mut self, write: impl FnOnce(&mut Self) -> R) -> Result<R, &'static str> {
        let (links, preamble) = (self.links.len(), self.preamble.clone());
        self.widening = Widening::UnderWay;
        let written = self.scoped(write);
        if std::mem::take(&mut self.widening) == Widening::Escaped {
            self.links.truncate(links);
            self.preamble = preamble;
            return Err("a `break` or a `continue` leaves it, or a `break` has a value");
        }
        Ok(written)
    }

    /// A `return`, if it ends one lane's thread.
    pub(super) fn lane_return(&self) -> Option<TokenStream> {
        let mut open = self
            .scopes
            .targets
            .iter()
            .rev()
            .take_while(|target| !matches!(target, Target::Return { .. }));
        open.any(|target| matches!(target, Target::Lanes { .. }))
            .then(|| pause(DONE))
    }

    /// A `break` or a `continue`, if it concerns a loop that the lanes go through together.
    pub(super) fn lane_jump(
        &mut self,
        wanted: Option<&Lifetime>,
        continues: bool,
        has_value: bool,
    ) -> Option<TokenStream> {
        let is_meant = |label: Option<&Lifetime>| wanted.is_none() || wanted == label;
        for target in self.scopes.targets.iter().rev() {
            let state = match target {
                Target::Return { .. } => return None,
                Target::Block { label, .. } if wanted == Some(label) => return None,
                Target::Loop { label, .. } if is_meant(label.as_ref()) => return None,
                Target::Lanes { label, exit, next } if is_meant(label.as_ref()) => {
                    if continues {
                        Some(*next)
                    } else {
                        exit.filter(|_| !has_value)
                    }
                }
                Target::Lanes { exit: None, .. } => None,
                _ => continue,
            };
            if state.is_none() {
                self.widening = Widening::Escaped;
            }
            return Some(pause(state.unwrap_or_default()));
        }
        None
    }
}

/// What a statement is to the lanes.
#[derive(Clone, Copy)]
enum Role<'a> {
    Opened(Opened<'a>),
    /// A `let` that gives all lanes the same.
    Uniform(&'a Local),
    /// A `let` that takes the sine of an angle that varies.
    Sine(angles::Call<'a>),
    /// It may pause the lane. On its own, it leaves what follows with one condition for each lane.
    Exit,
    Plain,
}

struct Widener<'a, 'b> {
    lowering: &'a mut Lowering<'b>,
    /// Binds a lane's index.
    index: TokenStream,
    /// The names in scope that may differ between lanes.
    varying: Vec<Ident>,
    /// Those of them that outlive their leaf.
    spread: Vec<Spread>,
    storage: Vec<Ident>,
    /// For the type of each variable that outlives its leaf.
    holes: Vec<Ident>,
    /// For the receiver of each call that `angles` has taken out, and the count of those calls.
    angles: (Vec<Ident>, usize),
    leaf: Leaf,
    /// The finished statements of the open block.
    code: TokenStream,
    /// Whether a lane may be paused, and whether that is likely.
    is_masked: bool,
    is_partial: bool,
    /// The last state that a paused lane may have. Zero is a lane that runs.
    states: u32,
}

impl<'a, 'b> Widener<'a, 'b> {
    fn new(
        lowering: &'a mut Lowering<'b>,
        label: Option<&Label>,
        varying: Vec<Ident>,
        index: TokenStream,
    ) -> Self {
        lowering.scopes.targets.push(Target::Lanes {
            label: label.map(|label| label.name.clone()),
            exit: None,
            next: DONE,
        });
        Self {
            lowering,
            index,
            varying,
            spread: Vec::new(),
            storage: Vec::new(),
            holes: Vec::new(),
            angles: (Vec::new(), 0),
            leaf: Leaf::default(),
            code: TokenStream::new(),
            is_masked: false,
            is_partial: false,
            states: DONE,
        }
    }

    /// Gives the statements, and the twin's `Widening`.
    fn run(mut self, body: &Block) -> (TokenStream, TokenStream) {
        self.block(&body.stmts, &[]);
        let Self {
            lowering,
            storage,
            holes,
            angles: (angles, _),
            code,
            ..
        } = self;
        let (span, link, has_angles) =
            (Span::call_site(), lowering.links.len(), !angles.is_empty());
        lowering.links.push(generated!(span=>
            __alpaka::Link::literal(true #(&& (&#holes).__fits_lanes())* #(&& (&#angles).__is_angle())*)
        ));
        // The right side runs first, but gets its types last. If one of them could move or borrow, it
        // does not return, and then the borrow checker skips the left side, which it might refuse.
        let code = generated! {span=>
            let (mut __states, mut __done, mut __is_any_huge) = (__alpaka::LaneStates::RUNNING, (), false);
            #(let mut #storage = __alpaka::Lanes::blank();)*
            *{ #code &mut __done } = { #((&#holes).__enter_lanes();)* #((&#angles).__enter_angles();)* };
        };
        (
            code,
            quote!(Widening::Written { fits: #link, has_angles: #has_angles }),
        )
    }

    /// How many names are in scope, for `forget`.
    fn known(&self) -> [usize; 3] {
        [
            self.varying.len(),
            self.spread.len(),
            self.lowering.scopes.names.len(),
        ]
    }

    fn forget(&mut self, [varying, spread, names]: [usize; 3]) {
        self.varying.truncate(varying);
        self.spread.truncate(spread);
        self.lowering.scopes.names.truncate(names);
    }

    fn varies(&self, code: impl ToTokens) -> bool {
        let mentions = Mentions::of(code);
        mentions.has_jump() || self.varying.iter().any(|name| mentions.has(name))
    }

    /// Whether a pattern's names can stand outside the leaves.
    fn can_be_uniform(&self, pattern: &Pat) -> bool {
        !self.varies(pattern) && bindings(pattern).iter().all(|binding| !binding.is_mutable)
    }

    /// A new hole, and the statement that gives it the type of `example`.
    fn hole(&mut self, example: impl ToTokens) -> (Ident, TokenStream) {
        let (hole, span) = (
            private("kind", self.lowering.scopes.new_label()),
            Span::call_site(),
        );
        self.lowering
            .preamble
            .extend(generated!(span=> let #hole = __alpaka::Hole::OPEN;));
        let typed = generated!(span=> if false { loop {} #hole.is(&#example); });
        (hole, typed)
    }

    /// The statement that finds out whether a variable's type suits the lanes.
    fn typed(&mut self, name: impl ToTokens) -> TokenStream {
        let (hole, typed) = self.hole(name);
        self.holes.push(hole);
        typed
    }

    /// The hole for an angle, and the statement that finds out whether it is a float.
    fn typed_angle(&mut self, name: &Ident) -> (Ident, TokenStream) {
        let (hole, typed) = self.hole(name);
        self.angles.0.push(hole.clone());
        (hole, typed)
    }

    fn native(&mut self, stmt: &Stmt) -> TokenStream {
        let typed = angles::Call::of(stmt).map(|call| self.typed_angle(call.angle).1);
        let code = self.lowering.stmt(stmt, false).native;
        quote!(#typed #code)
    }

    /// Tests the angles, and then has a leaf for each answer.
    fn sine(&mut self, stmt: &Stmt, call: angles::Call<'_>) {
        let (
            angles::Call {
                result,
                angle,
                method,
            },
            span,
        ) = (call, Span::call_site());
        let (hole, typed) = self.typed_angle(angle);
        self.add(
            angle,
            generated!(span=> #typed __is_any_huge |= (&#hole).__is_huge(&#angle);),
        );
        self.end_leaf();
        let code = self.lowering.stmt(stmt, false).native;
        self.add(stmt, code);
        let binding = Binding {
            name: result.clone(),
            is_mutable: false,
        };
        self.declare(&[binding], &Mentions::of(result));
        let (any, quick) = (
            std::mem::take(&mut self.leaf),
            format_ident!("__{method}", span = Span::mixed_site()),
        );
        let code = generated!(span=> let #result = (&#hole).#quick(&#angle););
        let [small, any] = [
            Leaf {
                code,
                ..any.clone()
            },
            any,
        ]
        .map(|leaf| leaf.finish(&self.index, &self.spread));
        self.code.extend(
            generated!(span=> if ::core::mem::take(&mut __is_any_huge) { #any } else { #small }),
        );
    }

    fn typed_names(&mut self, pattern: &Pat) -> TokenStream {
        bindings(pattern)
            .iter()
            .map(|binding| self.typed(&binding.name))
            .collect()
    }

    /// Adds to the leaf `code`, which was written for `source`.
    fn add(&mut self, source: impl ToTokens, code: TokenStream) {
        self.leaf.mentions.add(source);
        self.leaf.code.extend(code);
        self.leaf.is_masked |= self.is_masked;
    }

    /// Notes names that the leaf has just bound. `later` is for the code after that leaf.
    fn declare(&mut self, names: &[Binding], later: &Mentions) {
        for binding in names {
            self.varying.push(binding.name.clone());
            if later.has(&binding.name) {
                let typed = self.typed(&binding.name);
                let spread = Spread {
                    binding: binding.clone(),
                    number: self.storage.len(),
                };
                self.storage.push(spread.lanes());
                self.spread.push(spread.clone());
                self.leaf.code.extend(typed);
                self.leaf.declared.push(spread);
            }
        }
    }

    fn end_leaf(&mut self) {
        let leaf = std::mem::take(&mut self.leaf);
        if !leaf.code.is_empty() {
            self.code.extend(leaf.finish(&self.index, &self.spread));
        }
    }

    /// The code that `fill` makes, apart from what is there.
    fn apart(&mut self, fill: impl FnOnce(&mut Self)) -> TokenStream {
        self.end_leaf();
        let before = std::mem::take(&mut self.code);
        fill(self);
        self.end_leaf();
        std::mem::replace(&mut self.code, before)
    }

    /// Adds code that is for all lanes at once, and so must not run for none.
    fn add_uniform(&mut self, code: TokenStream) {
        self.end_leaf();
        self.code.extend(if self.is_masked {
            generated!(Span::call_site()=> if __states.any() { #code })
        } else {
            generated!(Span::call_site()=> { #code })
        });
    }

    fn roles<'s>(&mut self, stmts: &'s [Stmt]) -> Vec<Role<'s>> {
        let (outer, mut is_in_leaf) = (self.varying.len(), !self.leaf.code.is_empty());
        let opened = Vec::from_iter(stmts.iter().map(Opened::statement));
        let mut roles = Vec::new();
        for (position, stmt) in stmts.iter().enumerate() {
            let role = match (opened[position], stmt) {
                (Some(opened), _) => Role::Opened(opened),
                (None, Stmt::Local(local)) => {
                    let names = bindings(&local.pat).into_iter().map(|binding| binding.name);
                    let loops = (position..stmts.len()).filter(|&later| opened[later].is_some());
                    let in_loops = Mentions::of(TokenStream::from_iter(
                        loops.map(|later| stmts[later].to_token_stream()),
                    ));
                    // Cutting a leaf in two pays only if that may keep a loop uniform.
                    let pays = !is_in_leaf || names.clone().any(|name| in_loops.has(&name));
                    if pays && !self.varies(local) && self.can_be_uniform(&local.pat) {
                        Role::Uniform(local)
                    } else {
                        self.varying.extend(names);
                        let is_sine =
                            |call: &angles::Call<'_>| call.is_sine() && self.varies(call.angle);
                        angles::Call::of(stmt)
                            .filter(is_sine)
                            .map_or(Role::Plain, Role::Sine)
                    }
                }
                (None, _) if Mentions::of(stmt).has_jump() => Role::Exit,
                (None, _) => Role::Plain,
            };
            is_in_leaf = matches!(role, Role::Plain);
            roles.push(role);
        }
        self.varying.truncate(outer);
        roles
    }

    /// `bound` has the names that the open leaf has just bound for this block.
    fn block(&mut self, stmts: &[Stmt], bound: &[Binding]) {
        let known = self.known();
        self.varying
            .extend(bound.iter().map(|binding| binding.name.clone()));
        let stmts = &angles::hoist(stmts, &mut self.angles.1);
        let roles = self.roles(stmts);
        self.declare(bound, &after_leaf(stmts, &roles));
        self.statements(stmts, &roles);
        self.end_leaf();
        self.forget(known);
    }

    fn statements(&mut self, stmts: &[Stmt], roles: &[Role<'_>]) {
        for (position, (stmt, role)) in stmts.iter().zip(roles).enumerate() {
            let rest = (&stmts[position + 1..], &roles[position + 1..]);
            let has_jump = Mentions::of(stmt).has_jump();
            self.is_masked |= has_jump;
            match *role {
                Role::Opened(opened) => self.open(opened),
                Role::Uniform(local) => {
                    let (binding, typed) = (self.native(stmt), self.typed_names(&local.pat));
                    let rest = self.apart(|widener| widener.statements(rest.0, rest.1));
                    return self.add_uniform(quote!(#binding #typed #rest));
                }
                Role::Sine(call) => self.sine(stmt, call),
                Role::Plain => {
                    let code = self.native(stmt);
                    self.add(stmt, code);
                    if let Stmt::Local(local) = stmt {
                        self.declare(&bindings(&local.pat), &after_leaf(rest.0, rest.1));
                    }
                }
                Role::Exit => {
                    self.end_leaf();
                    let code = self.native(stmt);
                    self.add(stmt, code);
                    self.end_leaf();
                }
            }
            if has_jump && !matches!(role, Role::Plain) && self.should_fork(rest.0) {
                return self.fork(|widener| widener.statements(rest.0, rest.1));
            }
        }
    }
}

/// What is mentioned after the leaf that these statements start in.
fn after_leaf(stmts: &[Stmt], roles: &[Role<'_>]) -> Mentions {
    let in_leaf = roles.iter().take_while(|role| matches!(role, Role::Plain));
    let later = &stmts[in_leaf.count()..];
    Mentions::of(quote!(#(#later)*))
}
