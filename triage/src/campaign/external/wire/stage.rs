//! One pass of a pipeline, with the ops that it is nested under.

use shakedown_passes::syntax::{PassCall, Pipeline, Step};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Stage {
    /// The pass's index among those that are fuzzed.
    pub(crate) pass: usize,
    pub(crate) call: PassCall,
    /// Outermost first. Empty for a pass on the module itself.
    pub(crate) anchors: Vec<String>,
}

impl Stage {
    pub(crate) fn step(&self) -> Step {
        let nest = |step, anchor: &String| Step::Nested(Pipeline { anchor: anchor.clone(), steps: vec![step] });
        self.anchors.iter().rev().fold(Step::Pass(self.call.clone()), nest)
    }

    /// A bare flag nests a pass under the one op that it is restricted to, and nowhere else.
    fn fits_a_flag(&self) -> bool {
        self.anchors.iter().all(|anchor| anchor != "any")
    }
}

/// The flags that run `stages` on one program alone.
pub(crate) fn flags(stages: &[Stage]) -> Vec<String> {
    if stages.iter().all(Stage::fits_a_flag) {
        stages.iter().map(|stage| stage.call.to_flag()).collect()
    } else {
        vec![on_module(stages.iter().map(Stage::step).collect()).to_flag()]
    }
}

/// A step that runs `stages` on each sibling module. With `watched`, a census comes before them and after each.
pub(crate) fn nested_steps(stages: &[Stage], watched: bool) -> Step {
    let mut steps = Vec::from_iter(watched.then(|| Step::Pass(PassCall::new(super::pack::CENSUS))));
    for stage in stages {
        steps.push(stage.step());
        steps.extend(watched.then(super::pack::json_census));
    }
    Step::Nested(on_module(steps))
}

pub(crate) fn on_module(steps: Vec<Step>) -> Pipeline {
    Pipeline { anchor: "builtin.module".to_owned(), steps }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn stage(name: &str, anchors: &[&str]) -> Stage {
        Stage { pass: 0, call: PassCall::new(name), anchors: anchors.iter().map(|&name| name.to_owned()).collect() }
    }

    #[test]
    fn bare_flags_are_used_only_where_they_nest_the_same_way() {
        assert_eq!(flags(&[stage("cse", &[]), stage("tile", &["func.func"])]), ["--cse", "--tile"]);
        assert_eq!(
            flags(&[stage("cse", &[]), stage("outline", &["any", "gpu.func"])]),
            ["--pass-pipeline=builtin.module(cse,any(gpu.func(outline)))"]
        );
    }
}
