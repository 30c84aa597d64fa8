//! Gives discovery its turns, and runs the target for it, with many questions in a run.

use std::cell::Cell;
use std::sync::{Arc, MutexGuard};
use std::time::Duration;

use anyhow::Result;
use fastrand::Rng;
use shakedown_fuzz::discover::{Answer, Priority, Replacement, Search, Site, Tool, Topic, replacements};
pub(super) use shakedown_fuzz::discover::{Vocabulary, names_in};
use shakedown_fuzz::tablegen::Declarations;
use shakedown_ir::Module;

use super::{Queues, Stage, State};
use crate::campaign::corpus::features::{Describer, OpKey};
use crate::campaign::corpus::{HintId, Origin};
use crate::campaign::known::ObservedFailure;
use crate::campaign::progress;
use crate::campaign::sync::{lock, read};
use crate::exec::Run;
use crate::text::printable;
use crate::tool::first_error;
use crate::tool::pack::{self, Output, Pack, parse};

/// Beside the other stages. The topic at hand sets a lower limit.
pub(in crate::campaign) const WEIGHT: f32 = 2.0;
/// With `--passes`, the interest in an op that makes it worth a search.
const LEAST_AIMED_INTEREST: f32 = 0.05;
/// An error of the parser leaves the others of its group unanswered.
const PROGRAMS_A_GROUP: usize = 32;
/// Of programs with an op, in search of one that has a certain value too.
const DRAWS: usize = 8;

#[derive(Default)]
pub(in crate::campaign) struct Discover {
    work: Option<(Priority, Topic)>,
    spent: Duration,
}

impl Stage for Discover {
    fn step(&mut self, state: &State<'_>, _: &mut Queues, rng: &mut Rng) -> Result<bool> {
        // The seeds come first: they show what types look like, and which ops need no search.
        if !state.packer.packs() || !lock(&state.sources).is_empty() {
            return Ok(false);
        }
        let start = state.campaign.now();
        self.work = self.work.take().or_else(|| next_topic(state, rng));
        let has_time = |priority: Priority| self.spent <= start.mul_f64(priority.share());
        let Some((priority, mut topic)) = self.work.take_if(|(priority, _)| has_time(*priority)) else {
            return Ok(false);
        };
        let asker = Asker { state, reporting: Cell::default() };
        match &mut topic {
            Topic::Cases(sites) => asker.vary(sites, rng)?,
            Topic::Ops(search) => match search.step(&asker, rng)? {
                true => self.work = Some((priority, topic)),
                false => asker.announce(search),
            },
        }
        if priority != Priority::Declared {
            self.spent += (state.campaign.now() - start).saturating_sub(asker.reporting.get());
        }
        Ok(true)
    }
}

fn next_topic(state: &State<'_>, rng: &mut Rng) -> Option<(Priority, Topic)> {
    let scope = &state.campaign.scope;
    let (dialects, mut vocabulary, common) =
        (read(&state.dialects), lock(&state.vocabulary), read(&state.models.common));
    let is_favoured = |op: &str| dialects.weight(OpKey::of(op)) >= 1.0;
    let is_on_aim = |op: &str| state.models.most_interest(OpKey::of(op), &common) >= LEAST_AIMED_INTEREST;
    vocabulary.next_topic(&scope.declarations, is_favoured, scope.is_aimed.then_some(is_on_aim), rng)
}

struct Asker<'a> {
    state: &'a State<'a>,
    /// The time that went into confirming crashes.
    reporting: Cell<Duration>,
}

impl Tool for Asker<'_> {
    fn vocabulary(&self) -> MutexGuard<'_, Vocabulary> {
        lock(&self.state.vocabulary)
    }

    fn declarations(&self) -> &Declarations {
        &self.state.campaign.scope.declarations
    }

    fn corpus_has(&self, op: &str) -> bool {
        read(&self.state.corpus).has(OpKey::of(op).presence())
    }

    fn write(&self, module: Module) -> Option<String> {
        self.state.packer.syntax.write(module)
    }

    fn verify(&self, programs: &[(&str, bool)]) -> Result<Vec<Answer>> {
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
                self.reporting.set(self.reporting.get() + self.state.campaign.now() - start);
                break;
            }
        }
        Ok(answers)
    }

    fn read(&self, texts: &[String]) -> Result<Vec<Result<Module, String>>> {
        if texts.is_empty() {
            return Ok(Vec::new());
        }
        let runs = self.state.packer.to_generic(&Vec::from_iter(texts.iter().map(String::as_str)))?;
        let complaint = |log| first_error(log).unwrap_or_default().to_owned();
        let module = |run: &Run| run.output().filter(|output| !output.is_empty()).and_then(parse);
        Ok(runs.iter().map(|run| module(run).ok_or_else(|| complaint(&run.stderr))).collect())
    }

    fn admit_drafts(&self, texts: &[&str], rng: &mut Rng) -> Result<()> {
        if texts.is_empty() {
            return Ok(());
        }
        let printed = Vec::from_iter(self.state.packer.outputs([(&[][..], texts.to_vec())])?.into_iter().flatten());
        if printed.len() == texts.len() {
            return self.admit_printed(printed, rng);
        }
        self.admit_valid(texts.iter().map(|&text| (text.to_owned(), Arc::default())).collect(), rng)
    }

    fn admit_printed(&self, modules: Vec<Module>, rng: &mut Rng) -> Result<()> {
        let texts = modules.into_iter().filter_map(|module| self.write(module));
        self.admit_valid(texts.map(|text| (text, Arc::default())).collect(), rng)
    }
}

impl Asker<'_> {
    fn vary(&self, sites: &[Site], rng: &mut Rng) -> Result<()> {
        let (replacements, mut variants) = (replacements(sites, self, rng)?, Vec::new());
        for Replacement { op, old, new } in replacements {
            let corpus = read(&self.state.corpus);
            let parents =
                (0..DRAWS).filter_map(|_| corpus.with(OpKey::of(&op), rng)).filter(|it| it.text.contains(&old));
            let Some(parent) = parents.min_by_key(|parent| parent.text.len()) else { continue };
            variants.extend(new.iter().map(|new| (parent.text.replace(&old, new), Arc::clone(&parent.hints))));
        }
        self.admit_valid(variants, rng)
    }

    fn announce(&self, search: &Search) {
        let Some((dialect, all, missing)) = search.missing_declared(self) else { return };
        let (dialect, found) = (printable(dialect), all - missing.len());
        let news = format!("{dialect}: {found} of {all} declared ops are in programs that the target accepts");
        self.state.campaign.progress.mention(progress::Topic::Dialect, &news);
        if !missing.is_empty() {
            tracing::info!("no program has {}", printable(&missing.join(", ")));
        }
    }

    /// Adds those of the programs to the corpus that the target accepts.
    fn admit_valid(&self, mut programs: Vec<(String, Arc<[HintId]>)>, rng: &mut Rng) -> Result<()> {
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

    fn admit(&self, module: Module, hints: &Arc<[HintId]>, rng: &mut Rng) {
        let features = Describer::default().features(&module);
        lock(&self.state.vocabulary).learn_from(&module);
        if let Some(program) = self.state.testcase(module, features, hints, Origin::Discovered) {
            self.state.admit(program, rng);
        }
    }
}
