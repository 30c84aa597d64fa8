//! The passes of a registered pipeline, as the tool dumps them.

use anyhow::Result;
use lazy_regex::regex;
use shakedown_passes::syntax::{PassCall, Pipeline, Step};

use crate::tool::Target;

/// A pass, and the ops that it is nested under, outermost first.
pub(crate) type AnchoredPass = (PassCall, Vec<String>);

#[derive(Clone, Debug)]
pub(crate) struct OwnPipeline {
    pub(crate) name: String,
    pub(crate) passes: Vec<AnchoredPass>,
}

impl OwnPipeline {
    /// `None` if the tool cannot build it on a module.
    pub(super) fn read(tool: &Target, name: &str) -> Result<Option<Self>> {
        let run = tool.ask(&[&format!("--pass-pipeline=builtin.module({name})"), "--dump-pass-pipeline"])?;
        Ok(passes_in_dump(&run.stderr).map(|passes| Self { name: name.to_owned(), passes }))
    }

    /// The flag that runs the whole of it.
    pub(crate) fn flag(&self) -> String {
        format!("--pass-pipeline=builtin.module({})", self.name)
    }
}

/// The passes of a pipeline in their order.
pub(crate) fn flatten(pipeline: &Pipeline) -> Vec<AnchoredPass> {
    let passes = |step: &Step| match step {
        Step::Pass(call) => vec![(call.clone(), Vec::new())],
        Step::Nested(inner) => {
            let nest = |(call, anchors): AnchoredPass| (call, [vec![inner.anchor.clone()], anchors].concat());
            flatten(inner).into_iter().map(nest).collect()
        }
    };
    pipeline.steps.iter().flat_map(passes).collect()
}

/// Older tools dump a pipeline on one line, and newer ones a pass on each.
fn passes_in_dump(log: &str) -> Option<Vec<AnchoredPass>> {
    let dump = regex!(r"(?m)^builtin\.module\((?:\n(?:  .*\n)*|.*)\)$").find(log)?;
    let mut passes = flatten(&Pipeline::parse(&regex!(r"\n *").replace_all(dump.as_str(), "")).ok()?);
    // An empty value is the default, and does not always read back.
    passes
        .iter_mut()
        .for_each(|(call, _)| call.options.retain(|it| it.value.as_deref().is_none_or(|it| !it.is_empty())));
    Some(passes)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_forms_of_a_dump_give_the_same_passes() {
        let newer =
            "Pass Manager with 2 passes:\nbuiltin.module(\n  a{  n=1},\n  func.func(\n    b\n  )\n)\nerror: x\n";
        let passes = passes_in_dump(newer).unwrap();
        assert_eq!(Some(&passes), passes_in_dump("builtin.module(a{n=1},func.func(b))\n").as_ref());
        assert_eq!((&*passes[1].0.name, &passes[1].1[..]), ("b", &["func.func".to_owned()][..]));
    }
}
