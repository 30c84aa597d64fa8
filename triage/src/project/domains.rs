//! What each pass is meant to get, learned from its tests and from what its pipelines hand it.

use std::collections::{BTreeSet, HashMap};

use shakedown_fuzz::domain::{Domain, is_setting, vocabulary};
use shakedown_ir::Module;
use shakedown_passes::syntax::PassCall;

use super::{OwnPipeline, Project};

/// These take any program, and leave it what it was.
pub(crate) const GENERAL_PASSES: [&str; 5] = ["canonicalize", "cse", "sccp", "inline", "symbol-dce"];

/// The dialects and the forms of types that a program has, in words.
pub(crate) type Vocabulary = BTreeSet<String>;

#[derive(Default)]
pub(crate) struct Domains {
    pub(crate) ops: Domain,
    passes: HashMap<String, Vocabulary>,
    /// The settings that every test of a pass has.
    needs: HashMap<String, Vocabulary>,
    /// Each with the name of its pass.
    options: BTreeSet<(String, String, Option<String>)>,
}

impl Domains {
    /// Takes in a program that is known to be realistic, and the passes that it goes through.
    pub(crate) fn learn(&mut self, module: &Module, pipelines: &[Vec<PassCall>]) {
        self.ops.learn(module);
        for calls in pipelines {
            let first = calls.iter().find(|call| !GENERAL_PASSES.contains(&&*call.name));
            if let Some(PassCall { name, .. }) = first {
                let words = vocabulary(module);
                let settings = || words.iter().filter(|word| is_setting(word)).cloned().collect();
                self.needs.entry(name.clone()).or_insert_with(settings).retain(|word| words.contains(word));
                self.passes.entry(name.clone()).or_default().extend(words);
            }
            for call in calls {
                self.options
                    .extend(call.options.iter().map(|it| (call.name.clone(), it.name.clone(), it.value.clone())));
            }
        }
    }

    /// A pipeline has few tests. It also takes what those of its passes take that work on its entry dialects.
    pub(crate) fn learn_pipeline(&mut self, pipeline: &OwnPipeline) {
        let of_passes: Vec<_> = pipeline.passes.iter().filter_map(|(call, _)| self.passes.get(&call.name)).collect();
        let Some(mut entry) = self.passes.get(&pipeline.name).or(of_passes.first().copied()).cloned() else { return };
        for words in of_passes {
            if words.iter().all(|word| !word.starts_with("the dialect") || entry.contains(word)) {
                entry.extend(words.iter().cloned());
            }
        }
        self.passes.insert(pipeline.name.clone(), entry);
    }

    pub(crate) fn knows(&self, pass: &str) -> bool {
        self.passes.contains_key(pass)
    }

    /// What is unusual about a program for any pass.
    pub(crate) fn oddity(&self, project: &Project, module: &Module) -> Option<String> {
        self.ops.oddity(module, |op| project.owns_dialect(op.dialect()))
    }

    pub(crate) fn takes(&self, pass: &str, words: &Vocabulary) -> bool {
        self.ops.is_empty()
            || GENERAL_PASSES.contains(&pass)
            || self.passes.get(pass).is_some_and(|own| words.is_subset(own)) && self.lacking(pass, words).is_none()
    }

    fn lacking(&self, pass: &str, words: &Vocabulary) -> Option<&String> {
        self.needs.get(pass)?.iter().find(|word| !words.contains(*word))
    }

    /// What is unusual about giving a program to these passes.
    pub(crate) fn oddity_for(&self, project: &Project, module: &Module, calls: &[PassCall]) -> Option<String> {
        let words = vocabulary(module);
        let first = calls.iter().find(|call| !GENERAL_PASSES.contains(&&*call.name));
        let misfit = first.filter(|call| !self.takes(&call.name, &words)).map(|PassCall { name, .. }| {
            match (self.passes.get(name).and_then(|own| words.difference(own).next()), self.lacking(name, &words)) {
                (Some(word), _) => format!("no test or pipeline gives `{name}` {word}"),
                (_, Some(word)) => format!("every test gives `{name}` {word}"),
                _ => format!("no test or pipeline shows what `{name}` takes"),
            }
        });
        let mut options = calls.iter().flat_map(|call| call.options.iter().map(move |option| (call, option)));
        let odd_option = options.find_map(|(call, option)| {
            let value = option.value.as_ref().filter(|value| value.contains(|c: char| c.is_ascii_digit()))?;
            let is_known = self.options.contains(&(call.name.clone(), option.name.clone(), Some(value.clone())));
            (!is_known && !self.ops.is_empty())
                .then(|| format!("no test gives `{}` the option `{}={value}`", call.name, option.name))
        });
        self.oddity(project, module).or(misfit).or(odd_option)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::project::tests::toy;

    #[test]
    fn a_pass_takes_what_its_tests_have_and_a_pipeline_what_its_first_passes_take() {
        let program = |ty| Module::parse(&format!(r#"%0 = "toy.new"() : () -> {ty}"#)).unwrap();
        let (tensor, buffer, mut domains) = (program("tensor<2xf32>"), program("memref<2xf32>"), Domains::default());
        let [early, late, all] = ["early", "late", "all"].map(PassCall::new);
        domains.learn(&tensor, &[vec![PassCall::new("cse"), early.clone(), late.clone()]]);
        domains.learn(&buffer, &[vec![late.clone()]]);
        domains.learn_pipeline(&OwnPipeline { name: "all".to_owned(), passes: vec![(early.clone(), Vec::new())] });
        let oddity = |module, call: &PassCall| domains.oddity_for(&toy(), module, std::slice::from_ref(call));
        assert_eq!([oddity(&tensor, &early), oddity(&buffer, &late), oddity(&tensor, &all)], [None, None, None]);
        assert_eq!(oddity(&tensor, &late).unwrap(), "no test or pipeline gives `late` a type with `tensor<`");
        let targeted = Module::parse("module attributes {toy.target} {}").unwrap();
        domains.learn(&targeted, &[vec![PassCall::new("aimed")]]);
        assert!(domains.takes("aimed", &vocabulary(&targeted)) && !domains.takes("aimed", &Vocabulary::new()));
        let oddity = |module, call: &PassCall| domains.oddity_for(&toy(), module, std::slice::from_ref(call));
        assert!(oddity(&tensor, &PassCall::from_flag("--early=size=0").unwrap()).unwrap().ends_with("`size=0`"));
    }
}
