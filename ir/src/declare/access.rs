//! Reading an op through its declaration.

use std::ops::Range;

use smallvec::SmallVec;

use super::{Arity, AttrRule, Group, OLD_SEGMENT_SIZES, OpDef, SEGMENT_SIZES, Traits};
use crate::{Attribute, Name, Op, Result, Type, Value};

pub(crate) type Ranges = SmallVec<[Range<usize>; 5]>;

/// Consecutive ranges of these lengths.
pub(crate) fn ranges(lengths: impl Iterator<Item = usize>) -> Ranges {
    let step = |start: &mut usize, length: usize| {
        let end = start.saturating_add(length);
        Some(std::mem::replace(start, end)..end)
    };
    lengths.scan(0, step).collect()
}

/// Divides `total` values among `groups`, giving each variadic one an equal share.
pub(crate) fn divide(groups: &[Group], total: usize) -> Option<Ranges> {
    let fixed = groups.iter().filter(|group| group.arity == Arity::One).count();
    let share = total.checked_sub(fixed)?.checked_div(groups.len().saturating_sub(fixed));
    let lengths = groups.iter().map(|group| share.filter(|_| group.arity != Arity::One).unwrap_or(1));
    Some(ranges(lengths)).filter(|ranges| fits(groups, ranges, total))
}

fn fits(groups: &[Group], ranges: &Ranges, total: usize) -> bool {
    let arity_holds = |(group, range): (&Group, &Range<usize>)| match group.arity {
        Arity::One => range.len() == 1,
        Arity::Optional => range.len() <= 1,
        Arity::Many => true,
    };
    let covered = ranges.last().map_or(0, |range| range.end);
    ranges.len() == groups.len() && covered == total && groups.iter().zip(ranges).all(arity_holds)
}

impl<'m> Op<'m> {
    /// Whether the op is declared with all of `traits`. An unknown op has none.
    pub fn has(self, traits: Traits) -> bool {
        self.def().is_some_and(|def| def.traits.contains(traits))
    }

    fn declared(self) -> Result<&'static OpDef> {
        self.def().ok_or_else(|| self.error("is not declared"))
    }

    pub(crate) fn operand_ranges(self) -> Result<Ranges> {
        let (def, total) = (self.declared()?, self.operand_count());
        let sizes = || self.attr(SEGMENT_SIZES).or_else(|| self.attr(OLD_SEGMENT_SIZES));
        if !def.traits.contains(Traits::SEGMENTED) || (total == 0 && sizes().is_none()) {
            return divide(&def.operands, total).ok_or_else(|| self.error(format!("cannot have {total} operands")));
        }
        let sizes = sizes().filter(|sizes| AttrRule::I32Array.admits(sizes)).and_then(Attribute::as_int_array);
        let sizes = sizes.ok_or_else(|| self.error(format!("requires dense i32 array attribute '{SEGMENT_SIZES}'")))?;
        let ranges = ranges(sizes.iter().map_while(|size| usize::try_from(*size).ok()));
        if ranges.len() == sizes.len() && fits(&def.operands, &ranges, total) {
            Ok(ranges)
        } else {
            Err(self.error(format!("has '{SEGMENT_SIZES}' that do not fit its {total} operands")))
        }
    }

    pub(crate) fn result_ranges(self) -> Result<Ranges> {
        let total = self.result_count();
        divide(&self.declared()?.results, total).ok_or_else(|| self.error(format!("cannot have {total} results")))
    }

    /// The positions of a named operand group.
    pub fn group_range(self, name: &str) -> Result<Range<usize>> {
        let position = self.declared()?.operand_position(name);
        let ranges = self.operand_ranges()?;
        position.and_then(|at| ranges.get(at).cloned()).ok_or_else(|| self.error(format!("has no operand '{name}'")))
    }

    /// The values of a named operand or result group.
    pub fn group(self, name: &str) -> Result<Vec<Value<'m>>> {
        match self.declared()?.result_position(name) {
            Some(at) => {
                self.result_ranges()?.into_iter().nth(at).into_iter().flatten().map(|i| self.result(i)).collect()
            }
            None => self.group_range(name)?.map(|index| self.operand(index)).collect(),
        }
    }

    /// The value of a named operand or result group of one; an error if it is empty.
    pub fn named(self, name: &str) -> Result<Value<'m>> {
        let value = match self.declared()?.result_position(name) {
            Some(at) => self.result_ranges()?.into_iter().nth(at).and_then(|mut r| r.next()).map(|i| self.result(i)),
            None => self.group_range(name)?.next().map(|index| self.operand(index)),
        };
        value.unwrap_or_else(|| Err(self.error(format!("has no '{name}'"))))
    }

    /// The type of the operand, result or typed attribute that a type rule names.
    pub(crate) fn type_of(self, name: &str) -> Option<Type> {
        match self.def()?.attribute(name) {
            Some(_) => self.attr(name)?.ty(),
            None => self.named(name).ok().map(|value| value.ty().clone()),
        }
    }

    /// An attribute, or else the default that the declaration gives it.
    pub fn attr_or_default(self, name: &str) -> Option<&'m Attribute> {
        self.attr(name).or_else(|| self.def()?.attribute(name)?.default.as_ref())
    }

    /// The keyword of an enumerated attribute, such as `slt` for a comparison's `predicate`.
    pub fn keyword(self, name: &str) -> Result<&'static str> {
        let rule = self.declared()?.attribute(name).map(|attribute| attribute.rule);
        let keyword = rule.zip(self.attr_or_default(name)).and_then(|(rule, attribute)| rule.keyword(attribute));
        keyword.ok_or_else(|| self.error(format!("requires a well-formed attribute '{name}'")))
    }

    /// Whether a set of flags such as `overflowFlags` holds `flag`.
    pub fn has_flag(self, name: &str, flag: &str) -> bool {
        self.attr(name).and_then(Attribute::as_opaque).is_some_and(|flags| flags.words().any(|word| word == flag))
    }

    /// A property that the op's declaration lacks. Custom syntax and MLIR 16 keep properties among the attributes, so one
    /// without a dialect's prefix counts too, except on a symbol, where tools leave their notes.
    pub(crate) fn undeclared_attr(self) -> Option<&'m str> {
        let def = self.def()?;
        let may_be_inherent = |(name, _): &&(Name, Attribute)| !name.contains('.') && !self.has(Traits::SYMBOL);
        let all = self.properties().entries().iter().chain(self.attributes().entries().iter().filter(may_be_inherent));
        let unknown = all.filter(|(name, value)| !def.is_inherent(name) && !self.is_learned_default(name, value));
        unknown.map(|(name, _)| &**name).find(|name| !["", OLD_SEGMENT_SIZES].contains(name))
    }

    /// Properties, then attributes, without those that only state their default. Equal ops agree on these.
    pub fn significant_attrs(self) -> impl Iterator<Item = &'m (Name, Attribute)> + Clone {
        let default = move |name: &str| self.def()?.attribute(name)?.default.as_ref();
        let is_learned = move |(name, value): &&(Name, Attribute)| {
            self.def().is_some_and(|def| !def.is_inherent(name)) && self.is_learned_default(name, value)
        };
        let own = self.properties().entries().iter().filter(move |entry| !is_learned(entry));
        own.chain(self.attributes().entries()).filter(move |(name, value)| default(name) != Some(value))
    }
}
