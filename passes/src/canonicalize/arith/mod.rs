//! Rules for `arith`.

mod casts;
mod compare;
mod float;
mod integer;
mod reassociate;

use crate::rewrite::RuleTable;

pub(super) const RULES: &[RuleTable] =
    &[integer::RULES, reassociate::RULES, float::RULES, casts::RULES, compare::RULES];
