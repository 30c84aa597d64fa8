//! Puts passes where the target can run them. People name a pass, and leave out the op that it runs on.

use anyhow::Result;
use lazy_regex::regex;
use shakedown_passes::syntax::{Pipeline, Step};

use crate::exec::RunOptions;
use crate::issue::Command;
use crate::tool::Target;
use crate::tool::flags::Flags;

const MODULE: &str = "builtin.module";

pub(super) fn is_asked_for(complaint: &str) -> bool {
    regex!(r"unable to schedule pass|on a PassManager intended to run on").is_match(complaint)
}

/// `command`, with each pass that cannot run on a module nested in one, if there is such a pass.
pub(super) fn nested(target: &Target, command: &Command, input: &str) -> Result<Option<Command>> {
    let mut nested = command.clone();
    for invocation in &mut nested.invocations {
        let Some(tool) = target.for_tool(invocation.tool.as_deref())?.filter(Target::is_opt) else { continue };
        let flags = Flags::parse(&invocation.args);
        // Only what the tool lists as a pass may be tried.
        let help = tool.help()?;
        if !flags.passes().iter().all(|call| help.has_pass(&call.name)) {
            continue;
        }
        let Some(written) = flags.steps_in(MODULE) else { continue };
        let steps = written.iter().map(|step| placed(&tool, step, input)).collect::<Result<Vec<_>>>()?;
        if steps != written {
            invocation.args = flags.with_pipeline(within(MODULE, steps)).to_args();
        }
    }
    if regex!(r"(?m)^\s*(?:\w+\.)?module\b").find_iter(input).count() > 1 {
        let why = "a pass had to be nested, and may not reach the inner modules; give the pipeline after `--`";
        nested.gap.get_or_insert_with(|| why.to_owned());
    }
    Ok(Some(nested).filter(|nested| nested.invocations != command.invocations))
}

/// The tool says what it thinks of a pass's place even for an empty program.
fn placed(tool: &Target, step: &Step, input: &str) -> Result<Step> {
    let alone = [within(MODULE, vec![step.clone()]).to_flag()];
    let complaint = tool.run("", &alone, &RunOptions::default())?.stderr;
    if matches!(step, Step::Nested(_)) || !is_asked_for(&complaint) {
        return Ok(step.clone());
    }
    let named = regex!(r"restricted to '([\w.]+)'").captures(&complaint);
    // A pass for an interface names no op.
    let mut functions = regex!(r"\b\w+\.func\b").find_iter(input);
    let usual = if functions.all(|op| op.as_str() == "func.func") { "func.func" } else { "any" };
    Ok(Step::Nested(within(named.as_ref().map_or(usual, |named| &named[1]), vec![step.clone()])))
}

fn within(anchor: &str, steps: Vec<Step>) -> Pipeline {
    Pipeline { anchor: anchor.to_owned(), steps }
}
