//! The search for programs with some ops of one dialect.
//!
//! It goes in waves, since one op may need another as its parent or its symbol.

use anyhow::Result;
use fastrand::Rng;
use lazy_regex::regex;
use rustc_hash::{FxHashMap, FxHashSet};
use shakedown_ir::Type;

use super::ask::{WRONG_CASE, listed_cases, read_values};
use super::draft::Draft;
use super::example::Example;
use super::repair::{Repair, unmet_constraint};
use super::sketch::{Sketch, Sources};
use super::{Answer, Tool};
use crate::tablegen::DialectDeclaration;

/// How much an op is worth.
struct Effort {
    /// For each wave, the drafts that each missing op gets.
    waves: &'static [usize],
    /// How often a draft is changed before it is given up.
    tries: u8,
    /// Of those, the changes that no complaint asked for. They are what crashes verifiers.
    blind_tries: u8,
    /// Crashes after which an op is given up.
    crashes: u8,
}

const DECLARED: Effort = Effort { waves: &[1, 3, 4, 4], tries: 40, blind_tries: 40, crashes: 4 };
const NAMED: Effort = Effort { waves: &[1, 1], tries: 24, blind_tries: 3, crashes: 1 };
const QUESTIONS_A_RUN: usize = 100;
const MOST_CASES: usize = 6;

#[derive(Default)]
pub struct Search {
    dialect: String,
    /// Those that are still worth a wave.
    pub(super) ops: Vec<String>,
    /// Of those that no program has, the first so many are tried.
    pub(super) most_ops: usize,
    is_declared: bool,
    wave: usize,
    attempts: Vec<Attempt>,
    examples: Vec<Example>,
    crashes: FxHashMap<String, u8>,
}

struct Attempt {
    draft: Draft,
    /// The draft that last drew a new kind of complaint, which is mostly one from further on in the verifier.
    best: Option<(Draft, String)>,
    complaints: FxHashSet<String>,
    /// The constraint that the last change tried to meet, and the type that it tried.
    pending: Option<(String, Type)>,
    tries: u8,
    blind_tries: u8,
    /// It had no answer among others, or may stop the parser.
    goes_alone: bool,
}

impl Search {
    pub(super) fn new(dialect: &str, ops: Vec<String>, is_declared: bool) -> Self {
        Self { dialect: dialect.to_owned(), ops, is_declared, most_ops: usize::MAX, ..Self::default() }
    }

    fn declared<'t>(&self, tool: &'t dyn Tool) -> Option<&'t DialectDeclaration> {
        tool.declarations().get(&self.dialect).filter(|_| self.is_declared)
    }

    fn effort(&self) -> &'static Effort {
        if self.is_declared { &DECLARED } else { &NAMED }
    }

    /// A run of the target or two. False when the search is over.
    pub fn step(&mut self, tool: &dyn Tool, rng: &mut Rng) -> Result<bool> {
        if self.ask_questions(tool, rng)? {
            return Ok(true);
        }
        if !self.attempts.is_empty() {
            self.try_drafts(tool, rng)?;
        } else if !self.examples.is_empty() {
            self.try_examples(tool, rng)?;
        } else if !self.start_wave(tool, rng) {
            return Ok(false);
        }
        Ok(true)
    }

    /// Has the target read the types and attributes that are in doubt, so that none stops the parser in a draft.
    fn ask_questions(&self, tool: &dyn Tool, rng: &mut Rng) -> Result<bool> {
        let questions = {
            let mut vocabulary = tool.vocabulary();
            let open = vocabulary.questions(&self.dialect);
            Vec::from_iter(open.drain(..open.len().min(QUESTIONS_A_RUN)))
        };
        let answers = read_values(tool, &questions)?;
        let mut vocabulary = tool.vocabulary();
        for (question, answer) in questions.iter().zip(answers) {
            match answer {
                Ok(value) if question.contains(WRONG_CASE) => tracing::trace!("{value} is no enum"),
                Ok(value) => match value.as_type() {
                    Some(ty) => vocabulary.add_type(&self.dialect, ty),
                    None => vocabulary.add_value(&value),
                },
                Err(complaint) => {
                    tracing::trace!("{question} is refused: {complaint}");
                    let cases = rng.choose_multiple(listed_cases(&complaint), MOST_CASES);
                    cases
                        .iter()
                        .for_each(|case| vocabulary.ask_about(&self.dialect, question.replace(WRONG_CASE, case)));
                }
            }
        }
        Ok(!questions.is_empty())
    }

    fn start_wave(&mut self, tool: &dyn Tool, rng: &mut Rng) -> bool {
        self.ops.retain(|op| !tool.corpus_has(op));
        self.ops.truncate(self.most_ops);
        let Some(&copies) = self.effort().waves.get(self.wave).filter(|_| !self.ops.is_empty()) else { return false };
        self.wave += 1;
        let declared = self.declared(tool);
        let mut from = Sources { vocabulary: &mut tool.vocabulary(), declared, rng };
        let drafts = self.ops.iter().flat_map(|op| vec![op; copies]).filter_map(|op| Draft::new(op, &mut from));
        self.attempts = drafts.map(Attempt::new).collect();
        // An example costs as much as many drafts, so it waits until the first of them has failed.
        if self.wave == 1 {
            let examples = declared.iter().flat_map(|own| &own.examples);
            self.examples = examples.filter_map(|(op, text)| Example::new(op, text)).collect();
        }
        true
    }

    fn try_examples(&mut self, tool: &dyn Tool, rng: &mut Rng) -> Result<()> {
        self.examples.retain(|example| !tool.corpus_has(&example.op));
        let examples = Vec::from_iter(self.examples.drain(..self.examples.len().min(QUESTIONS_A_RUN)));
        let answers = tool.read(&Vec::from_iter(examples.iter().map(Example::text)))?;
        let mut accepted = Vec::new();
        for (example, answer) in examples.into_iter().zip(answers) {
            match answer {
                Ok(module) => accepted.push(module),
                Err(complaint) => {
                    tracing::trace!("an example of {} is refused: {complaint}", example.op);
                    self.examples.extend(example.repaired(&complaint));
                }
            }
        }
        tool.admit_printed(accepted, rng)
    }

    fn try_drafts(&mut self, tool: &dyn Tool, rng: &mut Rng) -> Result<()> {
        let effort = self.effort();
        let written = |attempt: Attempt| Some((tool.write(attempt.draft.module()?)?, attempt));
        let (texts, attempts): (Vec<_>, Vec<_>) =
            std::mem::take(&mut self.attempts).into_iter().filter_map(written).unzip();
        if texts.is_empty() {
            return Ok(());
        }
        let programs = Vec::from_iter(texts.iter().zip(&attempts).map(|(text, attempt)| (&**text, attempt.goes_alone)));
        let answers = tool.verify(&programs)?;
        let is_stuck = answers.iter().all(|answer| matches!(answer, Answer::None));
        let declared = self.declared(tool);
        let (mut vocabulary, mut accepted, mut done) = (tool.vocabulary(), Vec::new(), FxHashSet::default());
        let mut from = Sources { vocabulary: &mut vocabulary, declared, rng };
        for ((mut attempt, text), answer) in attempts.into_iter().zip(&texts).zip(answers) {
            let name = attempt.draft.op.name.clone();
            let goes_on = match answer {
                Answer::Accepted => {
                    attempt.note_accepted(&mut from);
                    accepted.extend(done.insert(name).then_some(&**text));
                    false
                }
                Answer::Refused(complaint) => {
                    tracing::trace!("a draft of {name} is refused: {complaint}");
                    let goes_on = attempt.repair(&complaint, effort, &mut from);
                    // With only a name to go by, another wave helps only an op that needs another.
                    if !goes_on && !self.is_declared && !regex!("parent|symbol").is_match(&complaint) {
                        done.insert(name);
                    }
                    goes_on
                }
                Answer::Crashed => {
                    let crashes = self.crashes.entry(name.clone()).or_default();
                    *crashes += 1;
                    done.extend((*crashes >= effort.crashes).then(|| name.clone()));
                    Draft::new(&name, &mut from).map(|draft| attempt.draft = draft).is_some()
                }
                Answer::None => !is_stuck,
            };
            self.attempts.extend(goes_on.then_some(attempt));
        }
        drop(vocabulary);
        self.ops.retain(|op| !done.contains(op));
        self.attempts.retain(|attempt| !done.contains(&attempt.draft.op.name));
        tool.admit_drafts(&accepted, rng)
    }

    /// Of a declared dialect: its name, its number of ops, and those that no program has.
    pub fn missing_declared<'t>(&self, tool: &'t dyn Tool) -> Option<(&str, usize, Vec<&'t str>)> {
        let ops = &self.declared(tool)?.ops;
        Some((&self.dialect, ops.len(), ops.keys().map(String::as_str).filter(|op| !tool.corpus_has(op)).collect()))
    }
}

impl Attempt {
    fn new(draft: Draft) -> Self {
        let (best, complaints, pending) = Default::default();
        Self { draft, best, complaints, pending, tries: 0, blind_tries: 0, goes_alone: false }
    }

    fn note_accepted(&mut self, from: &mut Sources<'_>) {
        let op = &self.draft.op;
        let declared = op.slots.iter().filter_map(|slot| Some((&op.group_of(slot)?.constraint.summary, &slot.ty)));
        for (description, ty) in declared.chain(self.pending.iter().map(|(description, ty)| (description, ty))) {
            from.vocabulary.note_fit(description, ty, true);
        }
    }

    /// False to give up.
    fn repair(&mut self, complaint: &str, effort: &Effort, from: &mut Sources<'_>) -> bool {
        self.tries += 1;
        // The verifier names the op, and the parser does not.
        let is_verified = complaint.starts_with('\'');
        if let Some((description, ty)) = self.pending.take().filter(|(it, _)| is_verified && !complaint.contains(&**it))
        {
            from.vocabulary.note_fit(&description, &ty, true);
        }
        let unmet = unmet_constraint(&self.draft.op, complaint);
        match self.draft.repair(complaint, from) {
            Repair::Hopeless => return false,
            Repair::Made => {
                let tried =
                    |(words, at): (&str, usize)| Some((words.to_owned(), self.draft.op.slots.get(at)?.ty.clone()));
                self.pending = unmet.and_then(tried);
            }
            Repair::Unclear => {
                self.blind_tries += 1;
                self.shake(complaint, from);
            }
        }
        self.goes_alone =
            self.draft.op.segments == Some(1) || regex!("^(?:invalid|expected|failed to parse)").is_match(complaint);
        self.tries <= effort.tries && self.blind_tries <= effort.blind_tries
    }

    fn shake(&mut self, complaint: &str, from: &mut Sources<'_>) {
        let kind = regex!(r"'[^']*'|\d+").replace_all(complaint, "").into_owned();
        if self.complaints.insert(kind) {
            self.best = Some((self.draft.clone(), complaint.to_owned()));
        }
        match (from.rng.u8(..8), &self.best) {
            (0, _) if self.draft.op.declaration.is_some() => {
                let Draft { op, place, .. } = &mut self.draft;
                *op = Sketch::new(&op.name, &place.types(), from);
            }
            (1..=3, Some((best, complaint))) => {
                self.draft = best.clone();
                self.draft.shake(complaint, from);
            }
            _ => self.draft.shake(complaint, from),
        }
    }
}
