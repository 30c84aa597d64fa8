//! Questions to the target, many in a run.

use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use fastrand::Rng;
use lazy_regex::regex;
use shakedown_ir::{Attribute, Module};

use crate::campaign::corpus::features::{Describer, OpKey};
use crate::campaign::corpus::{HintId, Origin};
use crate::campaign::known::ObservedFailure;
use crate::campaign::stages::State;
use crate::campaign::sync::{lock, read};
use crate::exec::Run;
use crate::tool::first_error;
use crate::tool::pack::{self, Output, Pack, parse};

/// An error of the parser leaves the others of its group unanswered.
const PROGRAMS_A_GROUP: usize = 32;
const VALUE: &str = "shakedown.value";

pub(super) enum Answer {
    Accepted,
    Refused(String),
    Crashed,
    /// Another program got in the way.
    None,
}

pub(super) struct Asker<'a> {
    pub(super) state: &'a State<'a>,
    describer: &'a mut Describer,
    /// The time that went into confirming crashes.
    pub(super) reporting: Duration,
}

impl<'a> Asker<'a> {
    pub(super) fn new(state: &'a State<'a>, describer: &'a mut Describer) -> Self {
        Self { state, describer, reporting: Duration::ZERO }
    }

    pub(super) fn corpus_has(&self, op: &str) -> bool {
        read(&self.state.corpus).has(OpKey::of(op).presence())
    }

    /// One run over programs in generic form, each with whether the parser may refuse it.
    pub(super) fn verify(&mut self, programs: &[(&str, bool)]) -> Result<Vec<Answer>> {
        let (packer, mut pack) = (&self.state.packer, Pack::default());
        let (alone, shared): (Vec<_>, Vec<_>) =
            (0..programs.len()).partition(|&at| programs[at].1 || !packer.reports_every_error);
        let groups: Vec<_> = shared.chunks(PROGRAMS_A_GROUP).chain(alone.chunks(1)).collect();
        for group in &groups {
            pack.add(group.iter().map(|&at| programs[at].0), Vec::new(), packer.reports_every_error);
        }
        let run = packer.run_packed(&pack, Output::Nothing)?;
        let mut answers = Vec::from_iter(programs.iter().map(|_| Answer::None));
        for (group, report) in groups.iter().zip(pack::reports(&pack, &run.stderr)) {
            let verified = if report.started { group.len() } else { report.fences };
            group.iter().take(verified).for_each(|&at| answers[at] = Answer::Accepted);
            for &(position, message) in report.refused.iter().rev() {
                answers[group[position]] = Answer::Refused(message.to_owned());
            }
            let is_finished = verified == group.len() || verified == 0 && !report.refused.is_empty();
            if let Some(failure) = (!is_finished).then(|| ObservedFailure::of(&run)).flatten() {
                let (culprit, start) = (group[verified], self.state.campaign.now());
                answers[culprit] = Answer::Crashed;
                self.state.report_without_passes(&failure, programs[culprit].0)?;
                self.reporting += self.state.campaign.now() - start;
                break;
            }
        }
        Ok(answers)
    }

    /// Each program in any syntax as the target prints it, or its complaint.
    pub(super) fn read(&self, texts: &[String]) -> Result<Vec<Result<Module, String>>> {
        if texts.is_empty() {
            return Ok(Vec::new());
        }
        let runs = self.state.packer.to_generic(&Vec::from_iter(texts.iter().map(String::as_str)))?;
        let complaint = |log| first_error(log).unwrap_or_default().to_owned();
        let module = |run: &Run| run.output().filter(|output| !output.is_empty()).and_then(parse);
        Ok(runs.iter().map(|run| module(run).ok_or_else(|| complaint(&run.stderr))).collect())
    }

    /// The same for types and attributes.
    pub(super) fn read_values(&self, texts: &[String]) -> Result<Vec<Result<Attribute, String>>> {
        let program = |text| format!("\"builtin.module\"() ({{\n^bb0:\n}}) {{{VALUE} = {text}}} : () -> ()");
        let value = |module: Module| module.op(module.root()).ok()?.attr(VALUE).cloned();
        let answers = self.read(&Vec::from_iter(texts.iter().map(program)))?;
        Ok(answers.into_iter().map(|answer| value(answer?).ok_or_else(String::new)).collect())
    }

    /// Adds accepted drafts to the corpus as the target prints them, with their properties and default values.
    pub(super) fn admit_drafts(&mut self, texts: &[&str], rng: &mut Rng) -> Result<()> {
        if texts.is_empty() {
            return Ok(());
        }
        let printed = Vec::from_iter(self.state.packer.outputs([(&[][..], texts.to_vec())])?.into_iter().flatten());
        if printed.len() == texts.len() {
            return self.admit_printed(printed, rng);
        }
        self.admit_valid(texts.iter().map(|&text| (text.to_owned(), Arc::default())).collect(), rng)
    }

    /// Some ops do not read back as they are printed.
    pub(super) fn admit_printed(&mut self, modules: Vec<Module>, rng: &mut Rng) -> Result<()> {
        let texts = modules.into_iter().filter_map(|module| self.state.packer.syntax.write(module));
        self.admit_valid(texts.map(|text| (text, Arc::default())).collect(), rng)
    }

    /// Adds those of the programs to the corpus that the target accepts.
    pub(super) fn admit_valid(&mut self, mut programs: Vec<(String, Arc<[HintId]>)>, rng: &mut Rng) -> Result<()> {
        while !programs.is_empty() && !self.state.campaign.is_over() {
            let answers = self.verify(&Vec::from_iter(programs.iter().map(|(text, _)| (&**text, false))))?;
            let (count, mut unanswered) = (programs.len(), Vec::new());
            for ((text, hints), answer) in programs.into_iter().zip(answers) {
                match answer {
                    Answer::Accepted => parse(&text).into_iter().for_each(|module| self.admit(module, &hints, rng)),
                    Answer::None => unanswered.push((text, hints)),
                    Answer::Refused(_) | Answer::Crashed => {}
                }
            }
            programs = if unanswered.len() < count { unanswered } else { Vec::new() };
        }
        Ok(())
    }

    fn admit(&mut self, module: Module, hints: &Arc<[HintId]>, rng: &mut Rng) {
        let features = self.describer.features(&module);
        lock(&self.state.vocabulary).learn_from(&module);
        if let Some(program) = self.state.testcase(module, features, hints, Origin::Discovered) {
            self.state.admit(program, rng);
        }
    }
}

/// No enum has this case, so the parser answers with those that it has.
pub(super) const WRONG_CASE: &str = "no_such_case";

/// The cases in such an answer, as they are written.
pub(super) fn listed_cases(complaint: &str) -> Vec<String> {
    let list = regex!(r"one of:? \[?([^\]]*)").captures(complaint);
    let cases = list.iter().flat_map(|list| list[1].split(", ")).filter(|case| regex!(r"^[\w.+-]+$").is_match(case));
    let is_keyword = |case: &str| regex!(r"^[A-Za-z_][\w.]*$").is_match(case);
    cases.map(|case| if is_keyword(case) { case.to_owned() } else { format!("\"{case}\"") }).collect()
}
