//! Finds the op at fault by hiding the others from the target. That tells a faulty fold, which dozens of passes reach,
//! from a bug that is one pass's own, and the wrong patterns of one pass from each other.

use std::time::Duration;

use anyhow::Result;
use rustc_hash::FxHashMap;
use shakedown_fuzz::generic::{CAST, is_constant, is_function, module_of, references};
use shakedown_fuzz::oracle::{Baseline, transforms};
use shakedown_ir::declare::OpDef;
use shakedown_ir::{Module, NewOp, Op, OpId, Position, Traits};
use shakedown_passes::syntax::PassOption;

use super::Judge;
use crate::exec::{Run, RunOptions};
use crate::tool::flags::{Flags, TO_GENERIC, pass_names, with_flags};
use crate::tool::{Case, Generic, OptionInfo};

/// No pattern has this name, so only folding is left. Which folds apply depends on the order, and passes use both.
const FOLD_ONLY: [&str; 2] = ["--canonicalize=enable-patterns=none", "--canonicalize=enable-patterns=none top-down=0"];
/// This folds the unused ops too, which the canonicalizer erases first and a conversion does not.
const FOLD_UNUSED: &str = "--sccp";
/// An op of a dialect that the target does not know cannot be folded.
const HIDDEN: &str = "shakedown_hidden.";

const PATIENCE_WITH_A_SETTING: Duration = Duration::from_secs(1);
/// In bytes. From here on, reading a program takes longer than starting the target.
const LARGE: usize = 32 << 10;

/// Whether a program computes something else than it should.
type IsWrong<'a> = &'a dyn Fn(Module) -> Result<bool>;

impl Judge<'_> {
    /// If folding alone changes what `program` computes, the op whose fold does, as far as that can be told.
    pub(super) fn folded_wrongly(&self, program: &str, is_wrong: IsWrong<'_>) -> Result<Option<Option<String>>> {
        for flag in FOLD_ONLY.into_iter().filter(|_| !self.target.is_built_in()) {
            let fails = |program: &str| self.changes_results(program, &folding(flag), is_wrong);
            if fails(program)? {
                let Some(generic) = self.editable(program)? else { return Ok(Some(None)) };
                return Ok(Some(culprit(&generic, fails)?.map(str::to_owned)));
            }
        }
        Ok(None)
    }

    /// A large case without the functions that the baseline's one call does not need, if it is as wrong. The search for
    /// the pass and the op at fault takes many runs.
    pub(super) fn narrowed(&self, case: Case, baseline: &Baseline) -> Result<Case> {
        let large = if case.input.len() > LARGE { self.editable(&case.input)? } else { None };
        let only =
            |it: Generic| Some(it.with(with_only(&it.module, &baseline.samples().first()?.function.root)?).text());
        let Some(input) = large.and_then(only) else { return Ok(case) };
        let differs = |module| Ok(baseline.check(&module).is_some());
        let is_wrong = self.changes_results(&input, &with_flags(&case.args, &TO_GENERIC), &differs)?;
        Ok(if is_wrong { Case { input, ..case } } else { case })
    }

    /// The last op that the passes have to see to get the case wrong. A pattern starts at that one.
    pub(super) fn rewritten_first(&self, case: &Case, is_wrong: IsWrong<'_>) -> Result<Option<String>> {
        let flags = with_flags(&case.args, &TO_GENERIC);
        let fails = |program: &str| self.changes_results(program, &flags, is_wrong);
        match self.editable(&case.input)? {
            Some(generic) if fails(&case.input)? => Ok(culprit(&generic, fails)?.map(str::to_owned)),
            _ => Ok(None),
        }
    }

    /// The op that `args` rewrite wrongly in `case` even when it is the only one that they can see, if there is one.
    /// The canonicalizer's patterns each belong to an op and look at its operands, so it also sees the ops of those.
    pub(super) fn wrongly_rewritten(&self, case: &Case, baseline: &Baseline) -> Result<Option<String>> {
        let Some(generic) = self.editable(&case.input)? else { return Ok(None) };
        if pass_names(&case.args).iter().any(|pass| pass.starts_with("transform-")) {
            return Ok(transforms(&generic.module).last().map(|transform| transform.name().to_owned()));
        }
        let (flags, differs) = (with_flags(&case.args, &TO_GENERIC), |module| Ok(baseline.check(&module).is_some()));
        let is_wrong = |program: &str| self.changes_results(program, &flags, &differs);
        let Some(op) = culprit(&generic, is_wrong)? else { return Ok(None) };
        let is_canonicalizer = pass_names(&case.args).iter().all(|pass| pass == "canonicalize");
        let operands = generic.module.walk().filter(|it| is_canonicalizer && it.name() == op).flat_map(Op::operands);
        let shown: Vec<_> = operands.filter_map(|value| Some(value.defining_op()?.name())).chain([op]).collect();
        let others: Vec<_> = plain_ops(&generic).into_iter().filter(|other| !shown.contains(&other.name())).collect();
        let alone = hiding(&generic, &others)?;
        // The fault may be there all the same, behind an op that we cannot run and that the pass would have erased.
        let is_unfollowed = |module: Module| {
            let comparison = baseline.compare(&module);
            Ok(comparison.compared < comparison.calls && module.walk().all(|op| op.name() != CAST))
        };
        let is_guilty = (others.is_empty() || is_wrong(&alone)?)
            && !self.changes_results(&hiding(&generic, &plain_ops(&generic))?, &flags, &is_unfollowed)?
            && (is_canonicalizer || !self.only_lets_loops_change(&alone, &generic, &flags)?);
        Ok(is_guilty.then(|| op.to_owned()))
    }

    /// The setting of the case's one pass without which it is right. Each leads to code of its own, unlike a number.
    pub(super) fn needed_setting(&self, case: &Case, baseline: &Baseline) -> Result<Option<String>> {
        let (flags, differs) = (Flags::parse(&case.args), |module| Ok(baseline.check(&module).is_some()));
        let calls = flags.passes();
        // Some settings together make a pass go on for ever.
        let hasty = self.with_stall(Some(PATIENCE_WITH_A_SETTING));
        let is_wrong_with =
            |flags: &Flags| hasty.changes_results(&case.input, &with_flags(&flags.to_args(), &TO_GENERIC), &differs);
        let is_wrong = |name: &str, value: Option<&str>| {
            let set = flags.retain_passes(|_, call| {
                call.options.retain(|option| option.name != name);
                call.options.extend(value.map(|it| PassOption { name: name.to_owned(), value: Some(it.to_owned()) }));
                true
            });
            is_wrong_with(&set)
        };
        let pass = self.target.help()?.passes.iter().find(|pass| calls.iter().any(|call| call.name == pass.name));
        for OptionInfo { name, placeholder, choices, .. } in pass.iter().flat_map(|pass| &pass.options) {
            let mut failing = Vec::new();
            for choice in choices {
                failing.extend(is_wrong(name, Some(choice))?.then_some(choice.as_str()));
            }
            if (1..choices.len()).contains(&failing.len()) {
                return Ok(Some(format!("{name}={}", failing.join(" or "))));
            }
            let is_switch = placeholder.is_empty() && choices.is_empty();
            if let Some(switch) = calls.iter().flat_map(|call| &call.options).find(|it| is_switch && it.name == *name)
                && !is_wrong(name, None)?
                && is_wrong_with(&flags)?
            {
                let is_off = matches!(switch.text(), Some("false" | "0"));
                return Ok(Some(if is_off { format!("{name}=false") } else { name.clone() }));
            }
        }
        Ok(None)
    }

    /// A pass on loops gives up at an op that it does not know, so any op in the body would seem to be at fault.
    fn only_lets_loops_change(&self, with_op: &str, generic: &Generic, flags: &[&str]) -> Result<bool> {
        let left = |program: &str| {
            let run = self.run_quietly(program, flags)?;
            anyhow::Ok(
                run.output()
                    .and_then(Generic::read)
                    .map(|it| it.count(|op| matches!(op.dialect(), "affine" | "linalg" | "scf"))),
            )
        };
        let without_op = left(&hiding(generic, &plain_ops(generic))?)?;
        Ok(left(with_op)?.zip(without_op).is_some_and(|(with_op, without_op)| with_op < without_op))
    }

    /// The op in `generic` whose fold crashes, if folding alone does.
    pub(super) fn crashing_fold(&self, generic: &str) -> Result<Option<String>> {
        for flag in FOLD_ONLY.into_iter().chain([FOLD_UNUSED]).filter(|_| !self.target.is_built_in()) {
            let crashes = |program: &str| Ok(self.run_quietly(program, &folding(flag))?.crash().is_some());
            if crashes(generic)? {
                let Some(generic) = Generic::read(generic) else { break };
                return Ok(culprit(&generic, crashes)?.map(str::to_owned));
            }
        }
        Ok(None)
    }

    fn editable(&self, program: &str) -> Result<Option<Generic>> {
        Ok(self.in_generic_form(program)?.and_then(|text| Generic::read(&text)))
    }

    fn changes_results(&self, program: &str, flags: &[&str], is_wrong: IsWrong<'_>) -> Result<bool> {
        let run = self.run_quietly(program, flags)?;
        let shown = run.output().and_then(|text| Module::parse(&text.replace(HIDDEN, "")).ok());
        shown.map_or(Ok(false), is_wrong)
    }

    fn run_quietly(&self, program: &str, flags: &[&str]) -> Result<Run> {
        self.target.run(program, flags, &RunOptions { symbolize: false, as_pasted: false, ..self.options })
    }
}

fn with_only(module: &Module, function: &str) -> Option<Module> {
    let root = module.op(module.root()).ok()?;
    let (functions, others): (Vec<_>, Vec<_>) = root.children().partition(|&op| is_function(op));
    let mut unused: FxHashMap<_, _> = functions.into_iter().filter_map(|op| Some((op.symbol_name()?, op))).collect();
    let mut pending = [others, vec![unused.remove(function)?]].concat();
    while let Some(op) = pending.pop() {
        pending.extend(op.walk().flat_map(references).filter_map(|name| unused.remove(&*name)));
    }
    module_of(root, root.children().filter(|op| op.symbol_name().is_none_or(|name| !unused.contains_key(name))))
}

fn folding(flag: &str) -> Vec<&str> {
    [&TO_GENERIC[..], &[flag]].concat()
}

fn hiding(generic: &Generic, ops: &[Op<'_>]) -> Result<String> {
    let mut hidden = generic.clone();
    for op in ops {
        hide(&mut hidden.module, op.id())?;
    }
    Ok(hidden.text())
}

fn hide(module: &mut Module, id: OpId) -> shakedown_ir::Result<()> {
    let op = module.op(id)?;
    let mut hidden = NewOp::new(&format!("{HIDDEN}{}", op.name())).results(op.result_types().cloned());
    (hidden.operands, hidden.properties, hidden.attributes) =
        (op.operand_ids(), op.properties().clone(), op.attributes().clone());
    let hidden = module.insert(Position::Before(id), hidden)?;
    let results = module.op(hidden)?.result_ids().to_vec();
    module.replace_op(id, &results)
}

/// The op that makes the program fail once it is shown, with all those before it.
fn culprit(generic: &Generic, fails: impl Fn(&str) -> Result<bool>) -> Result<Option<&str>> {
    let ops = plain_ops(generic);
    let (mut fewest, mut most) = (0, ops.len());
    while fewest < most {
        let shown = fewest.midpoint(most);
        if fails(&hiding(generic, &ops[shown..])?)? { most = shown } else { fewest = shown + 1 }
    }
    Ok(ops[..most].last().map(|op| op.name()))
}

/// The ops that can be hidden without making the program invalid.
fn plain_ops(generic: &Generic) -> Vec<Op<'_>> {
    // Of the ops without results, one that we do not know may be a terminator.
    let is_needed = |op: &OpDef| op.traits.intersects(Traits::TERMINATOR | Traits::SYMBOL) || !op.parents.is_empty();
    let is_plain = |op: &Op<'_>| op.result_count() > 0 || op.def().is_some_and(|def| !is_needed(def));
    let is_flat = |op: &Op<'_>| op.region_count() == 0 && op.successor_ids().is_empty();
    let is_masked = |op: &Op<'_>| op.parent().is_some_and(|parent| parent.name() == "vector.mask");
    let ops = generic.module.walk().filter(is_flat).filter(is_plain).filter(|op| !is_masked(op));
    // A fold waits for these.
    let is_literal = |op: Op<'_>| op.name().contains(".constant") || is_constant(op) && op.attr("value").is_some();
    ops.filter(|&op| !is_literal(op) && op.dialect() != "affine").collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_function_keeps_its_callees_and_what_is_no_function() {
        let text = "memref.global @g : memref<i8>
            func.func @inner() { return }  func.func @other() { call @inner() : () -> ()  return }
            func.func @outer() { call @inner() : () -> ()  return }  func.func @f() { call @outer() : () -> ()  return }";
        let kept = with_only(&Module::parse(text).unwrap(), "f").unwrap();
        assert_eq!(Vec::from_iter(kept.walk().filter_map(Op::symbol_name)), ["g", "inner", "outer", "f"]);
    }
}
