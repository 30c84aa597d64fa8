//! Each transform op takes turns as a pass does, with a model of its own. Its scripts are its options.

use std::sync::{Arc, RwLock};

use fastrand::Rng;
use indexmap::IndexMap;

use crate::campaign::corpus::features::{Feature, OpKey};
use crate::campaign::corpus::script::{SEQUENCE, Script};
use crate::campaign::corpus::{Origin, Testcase};
use crate::campaign::feedback::{CommonModel, PassModel};
use crate::campaign::limits::{MOST_OF_A_PASS, MOST_TRANSFORMS};
use crate::campaign::sync::{read, write};
use crate::campaign::tuning::explores;

pub(crate) type DescribedScript = (Script, Box<[Feature]>);

/// By the name of the transform op.
#[derive(Default)]
pub(super) struct Scripts(RwLock<IndexMap<String, Vec<DescribedScript>>>);

impl Scripts {
    /// Returns the position of the transform, and whether it is new. The first scripts of each, which are the tests'
    /// own, stay.
    pub(super) fn add(&self, name: &str, script: DescribedScript, rng: &mut Rng) -> Option<(usize, bool)> {
        let mut all = write(&self.0);
        let is_new = !all.contains_key(name);
        (!is_new || all.len() < MOST_TRANSFORMS).then_some(())?;
        let entry = all.entry(name.to_owned());
        let (position, scripts) = (entry.index(), entry.or_default());
        if scripts.iter().any(|known| known.0.is_same(&script.0)) {
        } else if scripts.len() < MOST_OF_A_PASS {
            scripts.push(script);
        } else {
            scripts[rng.usize(MOST_OF_A_PASS / 2..MOST_OF_A_PASS)] = script;
        }
        Some((position, is_new))
    }

    /// Each payload with one of the transform's scripts in it.
    pub(super) fn apply(
        &self,
        position: usize,
        payloads: &[Arc<Testcase>],
        model: &PassModel,
        common: &CommonModel,
        rng: &mut Rng,
    ) -> Vec<Arc<Testcase>> {
        let all = read(&self.0);
        let (scripts, sequence) = (&all[position], OpKey::of(SEQUENCE));
        let apply = |payload: &Arc<Testcase>| {
            let (script, own) = &scripts[(rng.f32().powi(2) * scripts.len() as f32) as usize];
            let mut features = [&*payload.features, &**own].concat();
            let text = script.around(&payload.text, |usual, present| {
                let name = target(usual, present, |name| model.interest(OpKey::of(name), common), rng)?;
                features.push(OpKey::of(name).feature("matched"));
                Some(name)
            })?;
            let program = Testcase::new(text, features.into(), Arc::default(), Origin::Scripted);
            model.accepts_risk(&program, common, rng).then(|| Arc::new(program))
        };
        payloads
            .iter()
            .filter(|it| it.features.iter().all(|feature| feature.op != sequence))
            .filter_map(apply)
            .collect()
    }
}

/// Mostly an op that the test matched, and otherwise one that the transform cares about.
fn target<'p>(usual: &[String], present: &[&'p str], interest: impl Fn(&str) -> f32, rng: &mut Rng) -> Option<&'p str> {
    let own = present.iter().find(|name| usual.iter().any(|it| it == *name));
    if let Some(own) = own.filter(|_| !explores(rng)) {
        return Some(own);
    }
    let drawn = present.iter().map(|&name| (rng.f32().powf(1.0 / interest(name)), name));
    drawn.max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, name)| name)
}
