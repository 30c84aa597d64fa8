//! Local rewrites, and the driver that applies them until nothing changes.
//!
//! A rule only reads the program and describes a change. So a rule that does not match has changed nothing, and an
//! edit that fails is an error of the pass.

mod constants;
mod driver;
mod fold;
mod merge_blocks;
mod regions;
mod term;

use rustc_hash::FxHashMap;
use shakedown_ir::{Module, Op, OpId, Result};

pub(crate) use self::constants::hoist_constants;
pub(crate) use self::driver::{Config, RegionSimplify, apply};
pub(crate) use self::fold::{Constant, Fold, constant_int, dense};
pub(crate) use self::regions::{remove_unreachable_blocks, simplify_regions};
pub(crate) use self::term::Term;

type Edit = Box<dyn FnOnce(&mut Module) -> Result<()>>;

/// The change that a rule asks for.
pub(crate) enum Rewrite {
    /// A term for each result; the op is erased.
    Replace(Vec<Term>),
    Edit(Edit),
}

pub(crate) fn replace(term: impl Into<Term>) -> Option<Rewrite> {
    Some(Rewrite::Replace(vec![term.into()]))
}

pub(crate) fn replace_all<T: Into<Term>>(terms: impl IntoIterator<Item = T>) -> Option<Rewrite> {
    Some(Rewrite::Replace(terms.into_iter().map(Into::into).collect()))
}

/// Erases an op that has no results.
pub(crate) fn erase() -> Option<Rewrite> {
    Some(Rewrite::Replace(Vec::new()))
}

pub(crate) fn edit(edit: impl FnOnce(&mut Module) -> Result<()> + 'static) -> Option<Rewrite> {
    Some(Rewrite::Edit(Box::new(edit)))
}

impl Rewrite {
    fn fits(&self, op: Op<'_>) -> bool {
        match self {
            Self::Replace(terms) => fit(terms, op),
            Self::Edit(_) => true,
        }
    }

    pub fn perform(self, module: &mut Module, op: OpId) -> Result<()> {
        match self {
            Self::Replace(terms) => {
                let values = terms.into_iter().map(|term| term.build(module, op)).collect::<Result<Vec<_>>>()?;
                module.replace_op(op, &values)
            }
            Self::Edit(edit) => edit(module),
        }
    }
}

fn fit(terms: &[Term], op: Op<'_>) -> bool {
    terms.len() == op.result_count() && terms.iter().zip(op.results()).all(|(term, result)| term.can_replace(result))
}

/// One way to simplify an op. A replacement of the wrong type is taken as no match.
#[derive(Clone, Copy)]
pub(crate) enum Rule {
    /// Gives a constant or an existing value for the op's one result. `sccp` uses folds too.
    Fold(fn(&Fold<'_>) -> Option<Term>),
    /// A fold of an op with any number of results.
    FoldAll(fn(&Fold<'_>) -> Option<Vec<Term>>),
    /// Tried with the folds, but it may change the op or make a new one, as in putting a constant operand last.
    Update(fn(Op<'_>) -> Option<Rewrite>),
    Pattern(fn(Op<'_>) -> Option<Rewrite>),
}

/// Rules, each with the names of its ops, separated by spaces.
pub(crate) type RuleTable = &'static [(&'static str, Rule)];

/// Rules by the name of the op that they start from, in the order in which they are tried.
#[derive(Clone, Default)]
pub(crate) struct Rules(FxHashMap<&'static str, Vec<Rule>>);

impl Rules {
    pub fn add(&mut self, table: &[(&'static str, Rule)]) {
        for (names, rule) in table {
            names.split_whitespace().for_each(|name| self.0.entry(name).or_default().push(*rule));
        }
    }

    /// Drops the patterns of every op but these. Folds and updates stay.
    pub fn keep_patterns_of(&mut self, names: &[&str]) {
        for (_, rules) in self.0.iter_mut().filter(|(name, _)| !names.contains(name)) {
            rules.retain(|rule| !matches!(rule, Rule::Pattern(_)));
        }
    }

    /// Puts `table` before the rules that are there.
    pub fn add_first(&mut self, table: &[(&'static str, Rule)]) {
        for (names, rule) in table.iter().rev() {
            names.split_whitespace().for_each(|name| self.0.entry(name).or_default().insert(0, *rule));
        }
    }

    /// Rules rely on what the verifier checked, so an undeclared op has none.
    fn of(&self, op: Op<'_>) -> &[Rule] {
        op.def().and_then(|_| self.0.get(op.name())).map_or(&[], Vec::as_slice)
    }

    pub fn fold(&self, fold: &Fold<'_>) -> Option<Vec<Term>> {
        self.of(fold.op).iter().find_map(|rule| {
            let terms = match rule {
                Rule::Fold(rule) => vec![rule(fold)?],
                Rule::FoldAll(rule) => rule(fold)?,
                Rule::Update(_) | Rule::Pattern(_) => return None,
            };
            fit(&terms, fold.op).then_some(terms)
        })
    }

    /// The first fold that applies, or else the first update.
    pub fn find_fold(&self, op: Op<'_>) -> Option<Rewrite> {
        let rules = Some(self.of(op)).filter(|rules| !rules.is_empty())?;
        self.fold(&Fold::new(op)).map(Rewrite::Replace).or_else(|| {
            let mut updates = rules.iter().filter_map(|rule| if let Rule::Update(f) = rule { Some(f) } else { None });
            updates.find_map(|update| update(op).filter(|rewrite| rewrite.fits(op)))
        })
    }

    /// The first rule that applies. Patterns come last.
    pub fn find(&self, op: Op<'_>) -> Option<Rewrite> {
        let mut patterns =
            self.of(op).iter().filter_map(|rule| if let Rule::Pattern(f) = rule { Some(f) } else { None });
        self.find_fold(op).or_else(|| patterns.find_map(|pattern| pattern(op).filter(|rewrite| rewrite.fits(op))))
    }

    #[cfg(test)]
    pub fn op_names(&self) -> impl Iterator<Item = &'static str> {
        self.0.keys().copied()
    }
}
