//! Chooses passes, their options and their nesting.

use shakedown_passes::syntax::{PassCall, PassOption, Pipeline, Step};
use shakedown_passes::{Anchor, Pass};

use super::choices::Choices;

const MODULE: &str = "builtin.module";
const FUNCTION: &str = "func.func";

pub(super) fn choose(pick: &mut Choices<'_>, passes: &[&Pass]) -> Pipeline {
    let count = if passes.is_empty() { 0 } else { pick.among(&[1, 2, 3, 2, 1, 2, 4, 1]) };
    let chosen: Vec<&Pass> = (0..count).map(|_| pick.among(passes)).collect();
    Pipeline { anchor: MODULE.to_owned(), steps: chosen.into_iter().map(|pass| step(pick, pass)).collect() }
}

fn step(pick: &mut Choices<'_>, pass: &Pass) -> Step {
    let path: &[&str] = match pass.anchor() {
        Anchor::Op(MODULE) => pick.among(&[&[][..], &[], &[], &[MODULE]]),
        Anchor::Op(name) => &[name],
        Anchor::Function => pick.among(&[&[FUNCTION][..], &["any"], &[FUNCTION], &[MODULE, FUNCTION]]),
        // The root may have no name, and then the pass manager must refuse.
        Anchor::Symbol => pick.among(&[&[FUNCTION][..], &[FUNCTION], &["any"], &[]]),
        Anchor::Any if pick.one_in(4) => pick.among(&[&[FUNCTION][..], &["any"], &[FUNCTION], &[MODULE]]),
        Anchor::Any => &[],
    };
    let nest = |inner, anchor: &&str| Step::Nested(Pipeline { anchor: (*anchor).to_owned(), steps: vec![inner] });
    path.iter().rev().fold(Step::Pass(call(pick, pass)), nest)
}

/// A pass with one option gets it half the time; a pass with many gets about one of them.
fn call(pick: &mut Choices<'_>, pass: &Pass) -> PassCall {
    let mut call = PassCall::new(pass.name());
    for option in pass.options() {
        if !option.sample_values().is_empty() && pick.one_in(pass.options().len() + 1) {
            let value = Some(pick.among(option.sample_values()).to_owned());
            call.options.push(PassOption { name: option.name.to_owned(), value });
        }
    }
    call
}
