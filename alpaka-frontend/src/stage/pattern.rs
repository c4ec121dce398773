//! Patterns. One is first tested, and then bound.
//!
//! A test reads what it needs without a branch, since the fields of every variant are there. It branches only where
//! it would follow a reference in a variant, or read past the end of a slice.

use super::call::Activation;
use super::control::Exit;
use super::enums::{Variant, no_variant};
use super::memory::{kind, slice_len};
use super::tree::mismatch;
use super::{Flow, Kind, Layout, Place, Pointer, Stage, Stop, Tree, arithmetic, refuse, wide};
use crate::ir::{CompareOp, Stmt, Type, Value};
use crate::twin::Link;
use crate::twin::ast::{Bound, Condition, LinkId, LocalId, Pat};

/// One way in which a pattern can match: an alternative for each `|` that is split.
type Way = Vec<&'static Pat>;

/// Which `|`s give ways of their own. The others are one test.
#[derive(Clone, Copy, PartialEq)]
enum Splits {
    ThoseThatBind,
    All,
}

/// Alternatives that are split multiply.
const MOST_WAYS: usize = 256;

/// A value that a pattern takes apart.
struct Split {
    /// Whether it has these parts.
    holds: Value,
    /// Whether they may be read even if it does not.
    is_safe: bool,
    parts: Vec<(&'static Pat, Place)>,
}

impl Stage {
    /// Binds a pattern that is known to match.
    pub(super) fn destructure(
        &mut self,
        here: &mut Activation,
        pattern: &Pat,
        subject: Place,
    ) -> Flow<()> {
        self.match_pattern(here, pattern, &subject, &[], None)
    }

    /// Whether the pattern matches.
    pub(super) fn test(
        &mut self,
        here: &Activation,
        pattern: &Pat,
        subject: &Place,
    ) -> Flow<Value> {
        self.matches(here, pattern, subject, &[])
    }

    /// Binds the pattern and runs the guard, or takes `exit`. With no exit, it is known to match.
    pub(super) fn match_pattern(
        &mut self,
        here: &mut Activation,
        pattern: &Pat,
        subject: &Place,
        guard: &[Condition],
        mut exit: Option<&mut Exit>,
    ) -> Flow<()> {
        let mut ways = self.ways(here, pattern, Splits::ThoseThatBind)?;
        // Rust tries a guard again for each alternative that matches. That shows only if the guard changes something.
        if !guard.is_empty() && has_alternatives(pattern) {
            self.ir.open();
            let observed = self.observing(true, |stage| {
                Ok(stage.take_ways(here, (pattern, subject), &ways, guard, exit.as_deref_mut()))
            });
            let (stmts, (outcome, effects)) = (self.ir.close(), observed?);
            if !effects.changes_anything() {
                self.ir.extend(stmts);
                return outcome;
            }
            ways = self.ways(here, pattern, Splits::All)?;
        }
        self.take_ways(here, (pattern, subject), &ways, guard, exit)
    }

    fn take_ways(
        &mut self,
        here: &mut Activation,
        (pattern, subject): (&Pat, &Place),
        ways: &[Way],
        guard: &[Condition],
        mut exit: Option<&mut Exit>,
    ) -> Flow<()> {
        if let [way] = ways {
            return self.take_way(here, (pattern, subject), way, guard, exit);
        }
        // Each way tries the guard anew, and hands its bindings on through variables.
        let done = self.ir.function.label();
        let mut merged: Vec<(LocalId, Option<Pointer>)> = self
            .bound_locals(here, pattern)
            .into_iter()
            .map(|local| (local, None))
            .collect();
        for condition in guard {
            if let Condition::Matches(pattern, _) = condition {
                merged.extend(
                    self.bound_locals(here, pattern)
                        .into_iter()
                        .map(|local| (local, None)),
                );
            }
        }
        self.ir.open();
        let mut may_fail = true;
        for (position, way) in ways.iter().enumerate() {
            let must_match = exit.is_none() && position + 1 == ways.len();
            may_fail &= self.attempt(|stage, next| {
                stage.take_way(
                    here,
                    (pattern, subject),
                    way,
                    guard,
                    (!must_match).then_some(next),
                )?;
                for (local, variable) in &mut merged {
                    let value =
                        stage.read(&here.locals[*local].clone().map_or_else(mismatch, Ok)?)?;
                    stage.merge(variable, &value)?;
                }
                stage.ir.push(Stmt::Leave(done));
                Ok(())
            })?;
        }
        if let Some(exit) = exit.as_mut().filter(|_| may_fail) {
            super::control::reached(self.require(Value::bool(false), exit))?;
        }
        let stmts = self.ir.close();
        self.ir.push(Stmt::Block(done, stmts));
        for (local, variable) in merged {
            here.locals[local] = Some(Place::Memory(variable.ok_or(Stop::Diverged)?));
        }
        Ok(())
    }

    fn take_way(
        &mut self,
        here: &mut Activation,
        (pattern, subject): (&Pat, &Place),
        way: &[&Pat],
        guard: &[Condition],
        mut exit: Option<&mut Exit>,
    ) -> Flow<()> {
        if let Some(exit) = &mut exit {
            let holds = self.matches(here, pattern, subject, way)?;
            self.require(holds, exit)?;
        }
        self.bind_names(here, pattern, subject, way, false)?;
        exit.map_or(Ok(()), |exit| self.conditions(here, guard, exit))
    }

    /// The locals that a pattern binds.
    pub(super) fn bound_locals(&self, here: &Activation, pattern: &Pat) -> Vec<LocalId> {
        let own = match *pattern {
            Pat::Bind { local, .. } => Some(local),
            Pat::Name(local, link) => is_binding(here, link).then_some(local),
            Pat::Or([first, ..]) => return self.bound_locals(here, first),
            _ => None,
        };
        let inner = subpatterns(pattern).flat_map(|part| self.bound_locals(here, part));
        own.into_iter().chain(inner).collect()
    }

    fn ways(&self, here: &Activation, pattern: &Pat, splits: Splits) -> Flow<Vec<Way>> {
        let mut ways = vec![Way::new()];
        if let Pat::Or(cases) = *pattern {
            if splits == Splits::All || !self.bound_locals(here, pattern).is_empty() {
                ways.clear();
                for case in cases {
                    let own = self.ways(here, case, splits)?.into_iter();
                    ways.extend(own.map(|way| [way, vec![case]].concat()));
                }
            }
            return Ok(ways);
        }
        for part in subpatterns(pattern) {
            let own = self.ways(here, part, splits)?;
            if ways.len() * own.len() > MOST_WAYS {
                return refuse(format!(
                    "a pattern binds its names or tries its guard in more than {MOST_WAYS} ways; split the `match`"
                ));
            }
            let pairs = ways
                .iter()
                .flat_map(|a| own.iter().map(move |b| [&a[..], b].concat()));
            ways = pairs.collect();
        }
        Ok(ways)
    }

    fn matches(
        &mut self,
        here: &Activation,
        pattern: &Pat,
        subject: &Place,
        way: &[&Pat],
    ) -> Flow<Value> {
        match *pattern {
            Pat::Wild => Ok(Value::bool(true)),
            Pat::Bind { inner, .. } => self.matches(here, inner, subject, way),
            Pat::Name(_, link) => match named_constant(here, link)? {
                Some(constant) => self.equals(subject, &constant),
                None => Ok(Value::bool(true)),
            },
            Pat::Equals(ref bound) => {
                let expected = self.bound(here, bound, subject)?;
                self.equals(subject, &expected)
            }
            Pat::Range {
                ref start,
                ref end,
                inclusive,
            } => {
                let value = self.value(&Tree::Ref(subject.clone().into()))?;
                let mut holds = Value::bool(true);
                if let Some(start) = start {
                    let start = self.bound(here, start, subject)?;
                    holds = arithmetic::compare(self, CompareOp::Le, &start, &value)?.scalar()?;
                }
                if let Some(end) = end {
                    let op = if inclusive {
                        CompareOp::Le
                    } else {
                        CompareOp::Lt
                    };
                    let end = self.bound(here, end, subject)?;
                    let below = arithmetic::compare(self, op, &value, &end)?.scalar()?;
                    holds = self.ir.and(holds, below);
                }
                Ok(holds)
            }
            Pat::Deref(inner) => {
                let target = self.deref(subject)?.map_or_else(mismatch, Ok)?;
                self.matches(here, inner, &target, way)
            }
            Pat::Or(cases) if let Some(case) = chosen(cases, way) => {
                self.matches(here, case, subject, way)
            }
            Pat::Or(cases) => cases.iter().try_fold(Value::bool(false), |any, case| {
                let holds = self.matches(here, case, subject, way)?;
                Ok(self.ir.or(any, holds))
            }),
            Pat::Named(..) | Pat::Fields(_) | Pat::Parts(..) => {
                let whole = self.referent(subject.clone())?;
                let Some(mut split) = self.split(pattern, &whole, true)? else {
                    return Ok(Value::bool(false));
                };
                split.parts.retain(|(part, _)| may_fail(here, part));
                self.and_then(
                    split.holds,
                    split.is_safe || split.parts.is_empty(),
                    |stage| {
                        split
                            .parts
                            .iter()
                            .try_fold(Value::bool(true), |all, (pattern, part)| {
                                let holds = stage.matches(here, pattern, part, way)?;
                                Ok(stage.ir.and(all, holds))
                            })
                    },
                )
            }
        }
    }

    /// `first && second`, without a branch if the second `is_safe` to evaluate anyway.
    fn and_then(
        &mut self,
        first: Value,
        is_safe: bool,
        second: impl FnOnce(&mut Self) -> Flow<Value>,
    ) -> Flow<Value> {
        if first.known() == Some(0) {
            return Ok(first);
        }
        if is_safe || first.known() == Some(1) {
            let second = self.speculating(first.known().is_none(), second)?;
            return Ok(self.ir.and(first, second));
        }
        let mut both = None;
        self.merge(&mut both, &Value::bool(false).into())?;
        self.when(first, |stage| {
            let second = second(stage)?;
            stage.merge(&mut both, &second.into())
        })?;
        self.read(&Place::Memory(both.ok_or(Stop::Diverged)?))?
            .scalar()
    }

    /// Binds the names of a pattern that matches. They are references if the way here went `through_reference`.
    fn bind_names(
        &mut self,
        here: &mut Activation,
        pattern: &Pat,
        subject: &Place,
        way: &[&Pat],
        through_reference: bool,
    ) -> Flow<()> {
        let (local, mutable, inner) = match *pattern {
            Pat::Wild | Pat::Equals(_) | Pat::Range { .. } => return Ok(()),
            Pat::Name(_, link) if !is_binding(here, link) => return Ok(()),
            Pat::Name(local, _) => (local, false, &Pat::Wild),
            Pat::Bind {
                local,
                mutable,
                inner,
            } => (local, mutable, inner),
            Pat::Deref(inner) => {
                let target = self.deref(subject)?.map_or_else(mismatch, Ok)?;
                return self.bind_names(here, inner, &target, way, false);
            }
            Pat::Or(cases) => {
                let case = chosen(cases, way).unwrap_or(&Pat::Wild);
                return self.bind_names(here, case, subject, way, through_reference);
            }
            Pat::Named(..) | Pat::Fields(_) | Pat::Parts(..) => {
                let through_reference = through_reference || self.deref(subject)?.is_some();
                let whole = self.referent(subject.clone())?;
                // No value gets here that has a variant whose fields are unknown.
                let split = self.split(pattern, &whole, false)?.ok_or(Stop::Diverged)?;
                return split.parts.iter().try_for_each(|(pattern, part)| {
                    self.bind_names(here, pattern, part, way, through_reference)
                });
            }
        };
        let subject = match subject {
            // A binding takes over a long array, so two need a copy each.
            Place::Value(Tree::Stored(array)) if !matches!(inner, Pat::Wild) => {
                &Place::Memory(array.clone())
            }
            _ => subject,
        };
        self.bind_names(here, inner, subject, way, through_reference)?;
        let value = if through_reference && !mutable {
            Tree::Ref(subject.clone().into())
        } else {
            self.read(subject)?
        };
        here.locals[local] = Some(self.bind(value, mutable)?);
        Ok(())
    }

    /// Gives nothing if `whole` cannot match. It reads a tag only if `is_tested`.
    fn split(&mut self, pattern: &Pat, whole: &Place, is_tested: bool) -> Flow<Option<Split>> {
        let mut split = Split {
            holds: Value::bool(true),
            is_safe: true,
            parts: Vec::new(),
        };
        match (pattern, kind(whole)) {
            (&Pat::Named(name, inner), Some(Kind::Enum(variants))) => {
                let variant = Variant::named(variants, name)?;
                let Some(fields) = self.fields_of(whole, variant)? else {
                    return Ok(None);
                };
                if is_tested {
                    let tag = self.tag(whole)?;
                    split.holds = self.is_variant(tag, variant);
                }
                split.is_safe = !holds_references(&fields);
                split.parts.push((inner, fields));
            }
            (Pat::Named(name, Pat::Wild), _) => return no_variant(name),
            (&Pat::Named(_, inner), _) => split.parts.push((inner, whole.clone())),
            (&Pat::Fields(fields), _) => {
                for (name, pattern) in fields {
                    split.parts.push((pattern, self.field(whole, name)?));
                }
            }
            (&Pat::Parts(before, after), Some(_)) => {
                let after = after.get(1..).unwrap_or_default();
                let positions = (0..before.len()).chain(field_count(whole)? - after.len()..);
                for (position, pattern) in positions.zip(before.iter().chain(after)) {
                    split
                        .parts
                        .push((pattern, self.field(whole, &position.to_string())?));
                }
            }
            (&Pat::Parts(before, after), None) => return self.split_slice(before, after, whole),
            _ => return mismatch(),
        }
        Ok(Some(split))
    }

    fn split_slice(
        &mut self,
        before: &'static [Pat],
        after: &'static [Pat],
        whole: &Place,
    ) -> Flow<Option<Split>> {
        let (rest, after) = after.split_first().unzip();
        let (len, after) = (slice_len(whole)?, after.unwrap_or_default());
        let given = before.len() + after.len();
        let op = rest.map_or(CompareOp::Eq, |_| CompareOp::Le);
        let holds = self.ir.compare(op, Value::index(given), len);
        if holds.known() == Some(0) {
            return Ok(None);
        }
        let mut parts = Vec::new();
        for (position, pattern) in before.iter().enumerate() {
            parts.push((pattern, self.item(whole, Value::index(position))?));
        }
        if let Some(rest) = rest.filter(|rest| !matches!(rest, Pat::Wild)) {
            let count = self.ir.sub(len, Value::index(given));
            let mut middle = self.part_of(whole, Value::index(before.len()), count)?;
            // The rest of an array is an array.
            if let Place::Memory(Pointer {
                layout: Layout::Array(_, items),
                ..
            }) = &mut middle
            {
                *items = super::memory::array_len(whole)?.saturating_sub(given);
            }
            parts.push((rest, middle));
        }
        for (position, pattern) in after.iter().enumerate() {
            let index = self.ir.sub(len, Value::index(after.len() - position));
            parts.push((pattern, self.item(whole, index)?));
        }
        Ok(Some(Split {
            holds,
            is_safe: false,
            parts,
        }))
    }

    fn bound(&mut self, here: &Activation, bound: &Bound, subject: &Place) -> Flow<Tree> {
        let digits = match *bound {
            Bound::Constant(link) => return self.constant(here, link),
            Bound::Number(digits) => digits,
        };
        let whole = (digits.parse::<u128>().ok()).or(digits.parse().ok().map(i128::cast_unsigned));
        let value = self.value(&Tree::Ref(subject.clone().into()))?;
        if let Some([_, high]) = wide::halves(&value) {
            return whole.map_or_else(mismatch, |bits| Ok(wide::constant(bits, high.ty())));
        }
        let ty = value.scalar()?.ty();
        let bits = match ty {
            Type::F32 => digits.parse().ok().map(|value: f32| value.to_bits().into()),
            Type::F64 => digits.parse().ok().map(f64::to_bits),
            _ => whole.map(|bits| bits as u64),
        };
        bits.map_or_else(mismatch, |bits| Ok(Value::of(ty, bits).into()))
    }

    /// Structural equality with a constant.
    fn equals(&mut self, subject: &Place, expected: &Tree) -> Flow<Value> {
        let subject = self.referent(subject.clone())?;
        let all_equal = |stage: &mut Self, parts: Vec<(Place, &Tree)>| {
            parts
                .iter()
                .try_fold(Value::bool(true), |all, (part, expected)| {
                    let same = stage.equals(part, expected)?;
                    Ok(stage.ir.and(all, same))
                })
        };
        match expected {
            Tree::Scalar(expected) => {
                let value = self.read(&subject)?.scalar()?;
                Ok(self.ir.compare(CompareOp::Eq, value, *expected))
            }
            Tree::Record(Kind::Enum(variants), _) => {
                let wanted = expected.scalar()?;
                let variant = variants.iter().find(|variant| wanted == variant.tag.into());
                let variant = variant.map_or_else(mismatch, Ok)?;
                let Some(fields) = self.fields_of(&subject, variant)? else {
                    return Ok(Value::bool(false));
                };
                let tag = self.tag(&subject)?;
                let is_same = self.is_variant(tag, variant);
                let parts = Vec::from_iter(
                    expected
                        .get(variant.name)
                        .map(|expected| (fields, expected)),
                );
                self.and_then(is_same, true, |stage| all_equal(stage, parts))
            }
            Tree::Record(_, fields) => {
                let parts =
                    (fields.iter()).map(|(name, part)| Ok((self.field(&subject, name)?, part)));
                let parts = parts.collect::<Flow<_>>()?;
                all_equal(self, parts)
            }
            Tree::Array(items) => {
                let is_as_long = (self.ir).compare(
                    CompareOp::Eq,
                    slice_len(&subject)?,
                    Value::index(items.len()),
                );
                self.and_then(is_as_long, false, |stage| {
                    let parts = (items.iter().enumerate()).map(|(index, item)| {
                        Ok((stage.item(&subject, Value::index(index))?, item))
                    });
                    let parts = parts.collect::<Flow<_>>()?;
                    all_equal(stage, parts)
                })
            }
            // An empty table has an item too.
            Tree::Ref(target) if slice_len(target).is_ok_and(|len| len.known() == Some(0)) => {
                self.equals(&subject, &Tree::Array([].into()))
            }
            Tree::Ref(target) => {
                let expected = self.read(target)?;
                self.equals(&subject, &expected)
            }
            Tree::Stored(_) => refuse("a pattern has a long text; compare with `==`"),
        }
    }
}

fn has_alternatives(pattern: &Pat) -> bool {
    matches!(pattern, Pat::Or(_)) || subpatterns(pattern).any(has_alternatives)
}

fn subpatterns(pattern: &Pat) -> impl Iterator<Item = &'static Pat> + use<> {
    let (fields, before, after): (&[_], &[Pat], &[Pat]) = match *pattern {
        Pat::Bind { inner, .. } | Pat::Deref(inner) | Pat::Named(_, inner) => {
            (&[], std::slice::from_ref(inner), &[])
        }
        Pat::Fields(fields) => (fields, &[], &[]),
        Pat::Parts(before, after) => (&[], before, after),
        Pat::Or(cases) => (&[], cases, &[]),
        Pat::Wild | Pat::Name(..) | Pat::Equals(_) | Pat::Range { .. } => (&[], &[], &[]),
    };
    fields
        .iter()
        .map(|field| &field.1)
        .chain(before)
        .chain(after)
}

/// The alternative that `way` takes.
fn chosen(cases: &'static [Pat], way: &[&Pat]) -> Option<&'static Pat> {
    (cases.iter()).find(|&case| way.iter().any(|&taken| std::ptr::eq(taken, case)))
}

fn is_binding(here: &Activation, link: LinkId) -> bool {
    matches!(here.links[link], Link::Name(None))
}

/// Whether the syntax shows that the pattern might not match.
fn may_fail(here: &Activation, pattern: &Pat) -> bool {
    match *pattern {
        Pat::Name(_, link) => !is_binding(here, link),
        Pat::Equals(_) | Pat::Range { .. } | Pat::Named(..) | Pat::Parts(..) => true,
        _ => subpatterns(pattern).any(|part| may_fail(here, part)),
    }
}

fn holds_references(place: &Place) -> bool {
    match place {
        Place::Value(tree) => tree.any(&|part| matches!(part, Tree::Ref(_) | Tree::Stored(_))),
        Place::Memory(pointer) => pointer.layout.holds_references(),
    }
}

fn field_count(record: &Place) -> Flow<usize> {
    match record {
        Place::Value(Tree::Record(_, fields)) => Ok(fields.len()),
        Place::Memory(Pointer {
            layout: Layout::Record(record),
            ..
        }) => Ok(record.fields.len()),
        _ => mismatch(),
    }
}

/// The constant that a name in a pattern stands for, if it is one.
pub(super) fn named_constant(here: &Activation, link: LinkId) -> Flow<Option<Tree>> {
    match here.links[link] {
        Link::Name(Some(probe)) => match probe() {
            None => refuse(
                "a pattern names a constant that is not `Data`; match on the value, not on a reference to it",
            ),
            constant => Ok(constant),
        },
        _ => Ok(None),
    }
}
