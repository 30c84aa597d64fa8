//! `linalg-fuse-elementwise-ops`: merges a generic into the one that reads its result, and folds constants into both.

mod constants;
mod draft;
mod expansion;
mod operands;
mod producer;
mod static_sizes;

use std::sync::LazyLock;

use shakedown_ir::{Module, OpId, Result, dialects};

use crate::rewrite::{self, Config, Rule, RuleTable, Rules};
use crate::{Pass, PassContext};

const GENERIC: &str = "linalg.generic";

const RULES: RuleTable = &[
    (GENERIC, Rule::Pattern(producer::fuse)),
    (GENERIC, Rule::Pattern(constants::fold_fill)),
    (GENERIC, Rule::Pattern(constants::fold_splat)),
    (GENERIC, Rule::Pattern(operands::forget_unread_outputs)),
    (GENERIC, Rule::Pattern(operands::drop_needless)),
    (GENERIC, Rule::Pattern(operands::break_unused_cycle)),
    ("tensor.expand_shape", Rule::Pattern(expansion::through_result)),
    ("tensor.cast", Rule::Pattern(static_sizes::infer_from_cast)),
];

/// For every structured op, after its other rules.
const STRUCTURED_RULES: [Rule; 3] = [
    Rule::Pattern(expansion::through_input),
    Rule::Pattern(static_sizes::infer_from_operands),
    Rule::Pattern(constants::fold_transpose),
];

pub(crate) fn pass() -> Pass {
    Pass::new("linalg-fuse-elementwise-ops", "Fuse elementwise operations on tensors", run)
}

fn run(module: &mut Module, root: OpId, _: &PassContext<'_>) -> Result<()> {
    static ALL: LazyLock<Rules> = LazyLock::new(|| {
        let mut rules = crate::canonicalize::rules().clone();
        rules.keep_patterns_of(&[GENERIC, "affine.apply", "tensor.expand_shape", "tensor.collapse_shape"]);
        rules.add_first(RULES);
        for def in dialects::ops().iter().filter(|def| def.name.starts_with("linalg.") && !def.regions.is_empty()) {
            rules.add(&STRUCTURED_RULES.map(|rule| (def.name, rule)));
        }
        rules
    });
    rewrite::apply(module, root, &ALL, &Config::default()).map(drop)
}
