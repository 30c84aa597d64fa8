//! From a failing case to its cause: the guilty rewrite, what about the input matters, and the lines.
//! See docs/explaining.md.

mod culprit;
mod fix;
mod lines;
mod neighbours;
mod regression;
mod variants;

use std::cmp::Reverse;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Result;

use crate::exec::watch::{Code, Watch, Watcher};
use crate::exec::{Frame, Poison, Run, RunOptions, Start};
use crate::issue::unsafe_to_run;
use crate::reduce::{self, Goal, Settings};
use crate::signature::{Kind, Signature, qualified, readable};
use crate::store::{Bucket, Explanation, Gap, Guilt, Store, Time};
use crate::tool::flags::{ALLOW_UNREGISTERED, GENERIC, NO_THREADS, UNVERIFIED, pass_names, with_flags};
use crate::tool::{Case, Generic, Target};
use crate::verdict::{Claim, Failure, Judge, Outcome, Reruns, is_same_bug, try_claim};
use culprit::Culprit;
pub(crate) use fix::failing_variant;
use lines::{Ranking, Spectrum};
use neighbours::Neighbour;
pub(crate) use regression::{Expected, Part, VERIFYING, regression_parts};

/// For minimizing, and again for trying variants.
pub(crate) const DEFAULT_TIME: Duration = Duration::from_millis(1500);
/// A program of more lines is minimized first.
const SMALL: usize = 24;
/// A program gets the time for minimizing once more for each so many bytes.
const BYTES_IN_TIME: f64 = 100e3;
/// The passes of a small program take milliseconds, so this much silent work is a stall.
const STALL: Duration = Duration::from_millis(150);
/// Of the failing neighbours, and of the passing ones.
const MOST_SPECTRA: usize = 24;
const TRIVIAL: &str = "func.func @f() {\n  return\n}\n";

/// A case that fails, and the questions that are asked about it.
struct Subject<'a> {
    target: &'a Target,
    case: Case,
    signature: &'a Signature,
    /// False for a failure on input that the verifier should refuse, for which a refusal is a pass.
    needs_valid_input: bool,
    /// For a failure that is about time: a run that works this long has it.
    patience: Duration,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Answer {
    Fails,
    Passes,
    /// It fails in another way, which says nothing about this one.
    Other,
}

impl Subject<'_> {
    fn kind(&self) -> Kind {
        self.signature.kind()
    }

    fn dies(&self) -> bool {
        self.kind().is_fatal()
    }

    fn is_about_time(&self) -> bool {
        self.kind().is_stall() || self.kind() == Kind::Slow
    }

    fn options(&self) -> RunOptions {
        let stall = self.is_about_time().then_some(self.patience);
        RunOptions { stall, poison: self.kind().needs_poison().then_some(Poison::All), ..RunOptions::default() }
    }

    /// Whether a run has gone on for too long, whatever stopped it.
    fn is_late(&self, run: &Run) -> bool {
        self.is_about_time() && (run.stall().is_some() || run.cpu >= self.patience)
    }

    /// The case's program as IR.
    fn program(&self) -> Result<Option<Generic>> {
        let generic = self.target.to_generic(&self.case.input)?;
        Ok(Generic::read(generic.as_ref().unwrap_or(&self.case.input)))
    }

    fn with(&self, input: &str) -> Case {
        Case { input: input.to_owned(), args: self.case.args.clone() }
    }

    /// The cheapest look at whether another program fails in the same way.
    fn failure_of(&self, input: &str) -> Result<Option<Failure>> {
        let judge = Judge::expecting(self.target, self.kind()).with_stall(self.kind().is_stall().then_some(STALL));
        Ok(judge.judge(&self.with(input))?.failure().filter(|failure| is_same_bug(self.signature, &failure.signature)))
    }

    /// What the case's flags do with another program.
    fn ask(&self, input: &str) -> Result<Answer> {
        if self.is_about_time() {
            let run = self.target.run(input, &self.case.args, &self.options())?;
            let other = if run.output().is_some() { Answer::Passes } else { Answer::Other };
            return Ok(if self.is_late(&run) { Answer::Fails } else { other });
        }
        let found_on = Some(self.target.identity());
        let claim = Claim {
            signature: Some(self.signature),
            found_on,
            invalid_input: !self.needs_valid_input,
            ..Claim::default()
        };
        Ok(match try_claim(self.target, &self.with(input).into(), &claim, Reruns::Exactly(1))?.outcome {
            Outcome::Same => Answer::Fails,
            Outcome::Passes => Answer::Passes,
            // An orderly error is what a crash should have been.
            Outcome::Refused if self.dies() => Answer::Passes,
            _ => Answer::Other,
        })
    }

    fn is_valid(&self, program: &str) -> Result<bool> {
        Ok(self.target.to_generic(program)?.is_ok())
    }

    /// Where the tool is when it has worked for a while.
    fn stack_in_time(&self) -> Result<Vec<Frame>> {
        let options = RunOptions { timeout: Some(self.patience), start: Start::Fork, ..RunOptions::default() };
        Ok(self.target.run(&self.case.input, &self.watched_args(), &options)?.frames)
    }

    /// The functions on the stack when the memory was freed that the run dies of.
    fn freed_by(&self) -> Result<Vec<String>> {
        let watcher = Watcher::new(self.target.executor(), RunOptions::default());
        let Some(mut watcher) = watcher.filter(|_| self.signature.is_use_after_free()) else { return Ok(Vec::new()) };
        let frames = watcher.stack_of_free(&self.case.input, &self.watched_args())?;
        Ok(frames
            .iter()
            .skip(1)
            .filter_map(|frame| frame.function.as_deref())
            .map(|it| qualified(&readable(it)))
            .collect())
    }

    fn watched_args(&self) -> Vec<&str> {
        with_flags(&self.case.args, &[NO_THREADS, GENERIC])
    }

    /// Programs in custom syntax, or else all as they are, so that they can be compared.
    fn printed<const N: usize>(&self, programs: [Option<String>; N]) -> Result<[Option<String>; N]> {
        let reader = self.target.reader()?;
        let reader = reader.as_ref().unwrap_or(self.target);
        let plain = [ALLOW_UNREGISTERED, NO_THREADS];
        let unchecked = [&plain[..], &UNVERIFIED, &["--mlir-print-assume-verified"]].concat();
        let (mut custom, options) = (programs.clone(), RunOptions { stall: Some(4 * STALL), ..RunOptions::default() });
        for program in custom.iter_mut().flatten() {
            let mut run = reader.run(&*program, &plain, &options)?;
            if run.output().is_none() && run.stall().is_none() {
                run = reader.run(&*program, &unchecked, &options)?;
            }
            let Some(output) = run.output().filter(|output| !output.contains("\"builtin.module\"(")) else {
                return Ok(programs);
            };
            *program = without_module(output);
        }
        Ok(custom)
    }
}

/// Leaves out the module that a tool puts around every program.
fn without_module(program: &str) -> String {
    let body = program.trim().strip_prefix("module {\n").and_then(|rest| rest.strip_suffix("\n}"));
    let Some(body) = body.filter(|body| !body.starts_with("  module")) else { return program.trim().to_owned() + "\n" };
    body.lines().map(|line| format!("{}\n", line.strip_prefix("  ").unwrap_or(line))).collect()
}

/// Explains a case that fails on this target with this signature. Minimizing and varying it each get `time`.
pub(crate) fn explain(target: &Target, case: &Case, signature: &Signature, time: Duration) -> Result<Explanation> {
    let needs_valid_input = target.to_generic(&case.input)?.is_ok();
    let case = minimized(target, case, signature, time)?;
    let mut subject = Subject { target, case, signature, needs_valid_input, patience: STALL };
    if signature.kind() == Kind::Slow {
        let options = RunOptions { stall: Some(2 * STALL), start: Start::Fork, ..RunOptions::default() };
        subject.patience = STALL.min(target.run(&subject.case.input, &subject.case.args, &options)?.cpu / 2);
    }
    let mut watcher = Watcher::new(target.executor(), subject.options());
    let mut gaps = Vec::from_iter(watcher.is_none().then_some(Gap::NotTraced));
    let culprit = watcher.as_mut().map(|watcher| culprit::find(&subject, watcher)).transpose()?.unwrap_or_default();
    let Culprit { name, guilt, op, pass, before, after, code, frames, saw_rewrites } = culprit;
    // It shows the rewrite on this command's side, and the other side may be the wrong one.
    let guilt = guilt.map(|guilt| if signature.is_disagreement() { Guilt::OneOfTwo } else { guilt });
    gaps.extend((watcher.is_some() && !saw_rewrites && needs_valid_input).then_some(Gap::NoRewrites));
    tracing::debug!(name, "found the culprit");
    let neighbours = neighbours::find(&subject, op.as_deref(), Instant::now() + time, &mut gaps)?;
    tracing::debug!("tried {} neighbours", neighbours.len());
    let mut explanation = Explanation { time: Some(Time::now()), guilt, op, pass, ..Explanation::default() };
    let (saw_code, mut nearest) = (code.is_some(), neighbours.iter().find(|it| !it.fails));
    if let Some((watcher, code)) = watcher.as_mut().zip(code.filter(|code| !code.is_empty())) {
        let code = Arc::new(code);
        let (spectra, sampled) = spectra(&subject, watcher, &code, &neighbours)?;
        // The one that goes furthest along the failing input's path.
        let passing = spectra[1..].iter().zip(sampled).filter(|(spectrum, _)| !spectrum.fails);
        let distance = |spectrum: &Spectrum| Reverse(spectrum.blocks.intersection(&spectra[0].blocks).count());
        nearest = passing.min_by_key(|(spectrum, _)| distance(spectrum)).map(|(_, neighbour)| neighbour);
        let ranking = Ranking::new(&code, &spectra);
        explanation.lines = ranking.lines(&frames.iter().filter_map(Frame::own_line).take(2).collect::<Vec<_>>());
        // The responsible frame, where that is in the guilty code, has been chosen with more care.
        let mut on_stack: Vec<String> = frames.iter().filter_map(Frame::own_function).collect();
        on_stack.sort_by_key(|function| Some(&**function) != signature.function());
        explanation.functions = ranking.functions(on_stack.into_iter().take(1));
    }
    if saw_code && explanation.lines.is_empty() {
        gaps.push(if explanation.functions.is_empty() { Gap::NoSymbols } else { Gap::NoLines });
    }
    let [before, after] = subject.printed([before, after])?;
    let input = match subject.program()?.filter(|_| nearest.is_some()) {
        Some(program) => program.text(),
        None => subject.case.input.clone(),
    };
    let [input, passing] = subject.printed([Some(input), nearest.map(|it| it.input.clone())])?;
    Ok(Explanation {
        culprit: name.or_else(|| signature.function().map(str::to_owned)),
        before,
        after,
        input: input.unwrap_or_default(),
        args: subject.case.args.clone(),
        passing,
        conditions: neighbours::conditions(&neighbours),
        freed_by: subject.freed_by()?,
        gaps,
        ..explanation
    })
}

/// Explains a bucket's best example, and keeps that with it. False if the example does not fail so on this target.
pub(crate) fn explain_bucket(target: &Target, store: &Store, bucket: &Bucket, time: Duration) -> Result<bool> {
    let (case, log) = (bucket.case(bucket.best())?, bucket.log(bucket.best())?);
    if unsafe_to_run(&case).is_some() {
        return Ok(false);
    }
    let trial = try_claim(target, &case.into(), &bucket.claim(bucket.best(), &log), Reruns::UntilFailure(1))?;
    let Some(failure) = trial.failure.filter(|_| trial.outcome == Outcome::Same) else { return Ok(false) };
    let explanation = explain(&trial.target, &trial.case, &failure.signature, time)?;
    store.update(&bucket.id, |bucket| bucket.explanation = Some(explanation)).map(|_| true)
}

fn minimized(target: &Target, case: &Case, signature: &Signature, time: Duration) -> Result<Case> {
    let is_small = case.input.lines().filter(|line| !line.trim_start().starts_with("//")).count() <= SMALL
        && pass_names(&case.args).len() <= 1;
    // A few candidates of a costly kind would use up the whole time.
    if is_small || signature.kind().is_costly() {
        return Ok(case.clone());
    }
    // Every later step on what stays large costs more than to go on here, and says less.
    let deadline = Instant::now().checked_add(time.mul_f64(1.0 + case.input.len() as f64 / BYTES_IN_TIME));
    let settings = Settings { goal: Goal::Failure(Some(signature)), deadline, ..Settings::default() };
    Ok(match reduce::reduce(target, case, &settings)? {
        reduce::Outcome::Reduced(reduction) => reduction.case,
        reduce::Outcome::NotFailing(_) => case.clone(),
    })
}

/// The blocks of `code` that the case runs, then those of some neighbours, and which neighbours those are.
fn spectra<'n>(
    subject: &Subject<'_>,
    watcher: &mut Watcher<'_>,
    code: &Arc<Code>,
    neighbours: &'n [Neighbour],
) -> Result<(Vec<Spectrum>, Vec<&'n Neighbour>)> {
    let some = |fails| {
        let most = if fails && subject.is_about_time() { 2 } else { MOST_SPECTRA };
        neighbours.iter().filter(move |it| it.fails == fails).take(most)
    };
    let sampled: Vec<&Neighbour> = some(false).chain(some(true)).collect();
    // What runs for any program at all is not suspect, even where every neighbour fails.
    let trivial = (subject.ask(TRIVIAL)? == Answer::Passes).then_some((TRIVIAL, false));
    let inputs = sampled.iter().map(|it| (&*it.input, it.fails));
    let inputs = [(&*subject.case.input, true)].into_iter().chain(inputs).chain(trivial);
    let spectra = inputs.map(|(input, fails)| {
        let watch = Watch { code: Some(Arc::clone(code)), ..culprit::limit(subject) };
        let (_, trace) = watcher.run(input, &subject.watched_args(), watch)?;
        Ok(Spectrum { blocks: trace.blocks.into_iter().collect(), fails })
    });
    Ok((spectra.collect::<Result<_>>()?, sampled))
}
