//! One pass of a pipeline, with the ops that it is nested under.

use shakedown_passes::syntax::{PassCall, PassOption, Pipeline, Step};

/// The pass that prints how many ops of each name a module has. It shows both progress and what a pass did.
const CENSUS: &str = "print-op-stats";

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct NestedPass {
    /// The pass's index among those that are fuzzed.
    pub(crate) pass: usize,
    /// The same, unless it interprets a script: then that of the transform, counted on from the passes.
    pub(crate) model: usize,
    pub(crate) call: PassCall,
    /// Outermost first. Empty for a pass on the module itself.
    pub(crate) anchors: Vec<String>,
    /// The tool itself knows the op that it runs on.
    pub(crate) is_restricted: bool,
}

impl NestedPass {
    pub(crate) fn step(&self) -> Step {
        let nest = |step, anchor: &String| Step::Nested(Pipeline { anchor: anchor.clone(), steps: vec![step] });
        self.anchors.iter().rev().fold(Step::Pass(self.call.clone()), nest)
    }

    /// A bare flag nests a pass under the one op that it is restricted to, and nowhere else.
    fn fits_a_flag(&self) -> bool {
        self.anchors.is_empty() || self.is_restricted && self.anchors.len() == 1 && self.anchors[0] != "any"
    }
}

pub(crate) fn flags(passes: &[NestedPass]) -> Vec<String> {
    if passes.iter().all(NestedPass::fits_a_flag) {
        passes.iter().map(|pass| pass.call.to_flag()).collect()
    } else {
        vec![on_module(passes.iter().map(NestedPass::step).collect()).to_flag()]
    }
}

/// A step that runs `passes` on each sibling module. With `watched`, a census comes before them and after each.
pub(crate) fn nested_steps(passes: &[NestedPass], watched: bool) -> Step {
    let mut steps = Vec::from_iter(watched.then(|| Step::Pass(PassCall::new(CENSUS))));
    for pass in passes {
        steps.push(pass.step());
        steps.extend(watched.then(json_census));
    }
    Step::Nested(on_module(steps))
}

/// A step that runs `steps` on each sibling module, after a census which shows that it has begun.
pub(crate) fn counted_steps(steps: Vec<Step>) -> Step {
    Step::Nested(on_module([vec![Step::Pass(PassCall::new(CENSUS))], steps].concat()))
}

pub(crate) fn on_module(steps: Vec<Step>) -> Pipeline {
    Pipeline { anchor: "builtin.module".to_owned(), steps }
}

pub(super) fn json_census() -> Step {
    let json = PassOption { name: "json".to_owned(), value: Some("true".to_owned()) };
    Step::Pass(PassCall { name: CENSUS.to_owned(), options: vec![json] })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn nested(name: &str, anchors: &[&str]) -> NestedPass {
        NestedPass {
            pass: 0,
            model: 0,
            is_restricted: true,
            call: PassCall::new(name),
            anchors: anchors.iter().map(|&name| name.to_owned()).collect(),
        }
    }

    #[test]
    fn bare_flags_are_used_only_where_they_nest_the_same_way() {
        assert_eq!(flags(&[nested("cse", &[]), nested("tile", &["func.func"])]), ["--cse", "--tile"]);
        assert_eq!(
            flags(&[nested("cse", &[]), nested("outline", &["any", "gpu.func"])]),
            ["--pass-pipeline=builtin.module(cse,any(gpu.func(outline)))"]
        );
    }
}
