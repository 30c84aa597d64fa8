//! Fills the corpus with seeds, which the target turns into generic form, and with what earlier campaigns kept.

use std::collections::VecDeque;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;

use anyhow::Result;
use fastrand::Rng;
use shakedown_fuzz::salvage::without_missing_dialect;
use shakedown_ir::Module;
use shakedown_passes::syntax::PassCall;

use super::unread::Unread;
use super::{Queues, Stage, State, discover};
use crate::campaign::corpus::features::Describer;
use crate::campaign::corpus::{HintId, Origin, by_function, script};
use crate::campaign::known::ObservedFailure;
use crate::campaign::seeds;
use crate::campaign::sync::{lock, write};
use crate::campaign::technique::Technique;
use crate::campaign::tuning::TUNING;
use crate::exec::Run;
use crate::issue::{run_lines, unsafe_to_run};
use crate::text::one_line;
use crate::tool::flags::{Flags, has_flag};
use crate::tool::pack::{bundle, parse, split};
use crate::tool::{Case, first_error};

/// A program in any syntax.
struct Part {
    text: String,
    hints: Arc<[HintId]>,
    origin: Origin,
    /// The passes of each of its file's `RUN:` lines.
    pipelines: Arc<[Vec<PassCall>]>,
    /// The user's file of which it is a whole part. Only those are counted.
    file: Option<Arc<Path>>,
    expects_error: bool,
}

impl Part {
    fn new(text: String, origin: Origin) -> Self {
        Self { text, hints: Arc::default(), origin, pipelines: Arc::default(), file: None, expects_error: false }
    }
}

#[derive(Default)]
pub(in crate::campaign) struct Seed {
    describer: Describer,
    /// The programs of each share a part of a run.
    bundles: VecDeque<Vec<Part>>,
    is_reading: bool,
}

impl Stage for Seed {
    fn step(&mut self, state: &State<'_>, _: &mut Queues, rng: &mut Rng) -> Result<bool> {
        if !std::mem::replace(&mut self.is_reading, true) {
            state.seed_readers.fetch_add(1, SeqCst);
        }
        let worked = self.read_more(state, rng);
        self.is_reading = !self.bundles.is_empty();
        let is_last = !self.is_reading && state.seed_readers.fetch_sub(1, SeqCst) == 1;
        let is_test = |source: &Unread| matches!(source, Unread::File(_));
        if is_last && !lock(&state.sources).last().is_some_and(is_test) && !state.has_read_seeds() {
            finish_learning(state)?;
        }
        worked
    }
}

/// Says in a few lines what the tool and its tests have shown of a downstream compiler.
fn finish_learning(state: &State<'_>) -> Result<()> {
    let (campaign, project) = (state.campaign, &state.campaign.scope.project);
    let pipelines = project.pipelines()?;
    let mut domains = write(&campaign.domains);
    pipelines.iter().for_each(|pipeline| domains.learn_pipeline(pipeline));
    if state.has_read_seeds.swap(true, SeqCst) || !project.is_downstream() {
        return Ok(());
    }
    let own = |is_pipeline| {
        campaign.scope.passes.iter().filter(move |it| it.is_pipeline == is_pipeline && project.owns_pass(&it.name))
    };
    let dialects = one_line(&Vec::from_iter(project.dialects()).join(", "), 200);
    campaign.progress.say(&format!("The project's own dialects: {dialects}."));
    campaign.progress.say(&format!(
        "Fuzzing its passes ({}) and pipelines ({}), and MLIR's passes on its ops.",
        own(false).count(),
        own(true).count()
    ));
    campaign.progress.say(&match campaign.tally.seeds().accepted {
        0 => "No test shows what input is realistic; name the project's tests with --seeds.".to_owned(),
        tests => format!(
            "Its {tests} test programs show what is realistic, and what {} of those take.",
            own(false).chain(own(true)).filter(|pass| domains.knows(&pass.name)).count()
        ),
    });
    Ok(())
}

impl Seed {
    fn read_more(&mut self, state: &State<'_>, rng: &mut Rng) -> Result<bool> {
        while self.bundles.iter().map(Vec::len).sum::<usize>() < TUNING.programs_a_run {
            let is_due = |source: &mut Unread| self.bundles.is_empty() || !matches!(source, Unread::OpNames);
            let Some(source) = lock(&state.sources).pop_if(is_due) else { break };
            let before = self.bundles.len();
            self.read(state, source, rng)?;
            if self.bundles.len() == before {
                return Ok(true);
            }
        }
        let mut seeds = 0;
        let has_room = |bundle: &&Vec<Part>| {
            seeds += bundle.len();
            seeds <= TUNING.programs_a_run
        };
        let count = self.bundles.iter().take_while(has_room).count();
        let bundles: Vec<_> = self.bundles.drain(..count).collect();
        Ok(!bundles.is_empty() && self.convert(state, bundles, rng).map(|()| true)?)
    }

    fn read(&mut self, state: &State<'_>, source: Unread, rng: &mut Rng) -> Result<()> {
        let campaign = state.campaign;
        match source {
            Unread::File(path) => match seeds::read(&campaign.scope.reader, &path) {
                Ok(text) => self.queue_file(state, &text, Some(path.into())),
                Err(error) => {
                    tracing::info!("skipped a seed: {}", one_line(&format!("{error:#}"), 300));
                    campaign.tally.seeds().refuse("the file cannot be read", &path);
                }
            },
            Unread::BuiltIn(text) => self.queue_file(state, text, None),
            Unread::Outdated(texts) => {
                self.queue(texts.into_iter().map(|text| Part::new(text, Origin::Stored)), TUNING.few);
            }
            Unread::Stored(texts) => {
                let modules = texts.iter().filter_map(|text| parse(text));
                for module in modules {
                    state.add_scripts(&module, |_| true, Origin::Stored, rng);
                    self.admit(state, module, &Arc::default(), Origin::Stored, rng);
                }
            }
            Unread::OpNames => {
                let names = discover::names_in(
                    campaign.health.files(),
                    &campaign.scope.reader.help()?.dialects,
                    crate::interrupt::requested,
                );
                let scripts = names
                    .of_dialect("transform")
                    .filter(|_| state.scheduler.runs_scripts())
                    .filter_map(|it| script::applying(it));
                self.queue(scripts.map(|text| Part::new(text, Origin::BuiltIn)), TUNING.few);
                lock(&state.vocabulary).add_names(names, rng);
            }
        }
        Ok(())
    }

    fn queue_file(&mut self, state: &State<'_>, text: &str, file: Option<Arc<Path>>) {
        let mut lines = if state.uses(Technique::Hints) { run_lines(text) } else { Vec::new() };
        lines.retain(|args| unsafe_to_run(&Case { input: String::new(), args: args.clone() }).is_none());
        let hints = lines.iter().filter_map(|flags| state.scheduler.waiting.add_run_line(&state.packer, flags));
        let hints: Arc<[_]> = hints.take(TUNING.few / 2).collect();
        // A pass may need an option of the tool that its test sets, and that a campaign does not.
        let is_carried = |call: &PassCall| {
            let scope = &state.campaign.scope;
            !scope.reader.help().is_ok_and(|help| help.passes.iter().all(|pass| pass.name != call.name))
                || has_flag(&scope.fixed.options, &format!("--{}", call.name))
        };
        let pipelines = lines.iter().map(|it| Vec::from_iter(Flags::parse(it).passes().into_iter().cloned()));
        let pipelines: Arc<[_]> = pipelines.filter(|calls| calls.iter().all(is_carried)).collect();
        let origin = if file.is_some() { Origin::Seed } else { Origin::BuiltIn };
        let part = |written: &str| {
            let (text, expects_error) = (seeds::parts(written).pop()?, written.contains("expected-error"));
            Some(Part {
                text,
                hints: Arc::clone(&hints),
                origin,
                pipelines: Arc::clone(&pipelines),
                file: file.clone(),
                expects_error,
            })
        };
        let size = if text.contains("expected-error") { 1 } else { TUNING.few };
        self.queue(split::parts(text, None).filter_map(part), size);
    }

    fn queue(&mut self, parts: impl Iterator<Item = Part>, size: usize) {
        let mut open = Vec::new();
        for mut part in parts {
            // Older tools would run the pipeline of a reproducer, whatever it holds.
            if let Some(trailer) = part.text.find("{-#").filter(|_| part.text.contains("mlir_reproducer")) {
                part.text.truncate(trailer);
            }
            if bundle::may_share(&part.text) {
                open.push(part)
            } else {
                self.bundles.push_back(vec![part])
            }
            if open.len() == size {
                self.bundles.push_back(std::mem::take(&mut open));
            }
        }
        self.bundles.extend(Some(open).filter(|open| !open.is_empty()));
    }

    fn convert(&mut self, state: &State<'_>, bundles: Vec<Vec<Part>>, rng: &mut Rng) -> Result<()> {
        let text = |bundle: &Vec<Part>| match &bundle[..] {
            [part] => part.text.clone(),
            _ => bundle::join(bundle.iter().map(|part| &*part.text)),
        };
        let texts: Vec<String> = bundles.iter().map(text).collect();
        let runs = state.packer.to_generic(&texts.iter().map(String::as_str).collect::<Vec<_>>())?;
        for (bundle, run) in bundles.into_iter().zip(runs) {
            match (ObservedFailure::of(&run), &bundle[..]) {
                (Some(failure), [part]) => {
                    part.file.iter().for_each(|file| state.campaign.tally.seeds().refuse("it crashes or hangs", file));
                    state.report_without_passes(&failure, &part.text)?;
                }
                _ => self.take(state, bundle, &run, rng),
            }
        }
        Ok(())
    }

    /// What is refused is tried again in smaller pieces: a bundle by its parts, and a part without the ops that the
    /// target lacks, or by its functions.
    fn take(&mut self, state: &State<'_>, bundle: Vec<Part>, run: &Run, rng: &mut Rng) {
        let modules: Vec<_> = match run.output().filter(|output| !output.is_empty()).and_then(parse) {
            Some(module) if bundle.len() == 1 => vec![module],
            module => module.iter().flat_map(bundle::split).collect(),
        };
        if modules.len() != bundle.len() {
            return match &bundle[..] {
                [part] => self.refuse(state, part, run),
                _ => self.bundles.extend(bundle.into_iter().map(|part| vec![part])),
            };
        }
        for (part, module) in bundle.iter().zip(modules) {
            state.campaign.tally.seeds().accepted += u64::from(part.file.is_some());
            if state.campaign.target.is_opt() {
                state.campaign.health.note_accepted(|| state.packer.reading(&part.text));
            }
            if part.origin == Origin::Seed && !part.expects_error && state.campaign.scope.project.is_downstream() {
                write(&state.campaign.domains).learn(&module, &part.pipelines);
            }
            state.add_scripts(&module, |_| true, part.origin, rng);
            // Without its script, a payload is there for the other scripts.
            let payloads = script::payload(&module).filter(|_| state.scheduler.runs_scripts());
            let payloads = payloads.into_iter().flat_map(by_function).filter(|it| it.op_count() > 1);
            payloads.for_each(|it| self.admit(state, it, &Arc::default(), part.origin, rng));
            by_function(module).into_iter().for_each(|it| self.admit(state, it, &part.hints, part.origin, rng));
        }
    }

    fn refuse(&mut self, state: &State<'_>, part: &Part, run: &Run) {
        let mut tally = state.campaign.tally.seeds();
        match &part.file {
            Some(_) if part.expects_error => tally.invalid_on_purpose += 1,
            Some(file) => tally.refuse(first_error(&run.stderr).unwrap_or("its output cannot be read"), file),
            None => {}
        }
        let piece = |text| Part {
            hints: Arc::clone(&part.hints),
            pipelines: Arc::clone(&part.pipelines),
            ..Part::new(text, part.origin)
        };
        let salvaged = without_missing_dialect(&part.text, &run.stderr).filter(|_| !part.expects_error);
        self.queue(salvaged.map_or_else(|| seeds::functions(&part.text), |text| vec![text]).into_iter().map(piece), 1);
    }

    fn admit(&mut self, state: &State<'_>, module: Module, hints: &Arc<[HintId]>, origin: Origin, rng: &mut Rng) {
        if module.op_count() > TUNING.most_ops || state.campaign.is_over() {
            return;
        }
        let features = self.describer.features(&module);
        lock(&state.vocabulary).observe(&module);
        if let Some(program) = state.testcase(module, features, hints, origin) {
            state.admit(program, rng);
        }
    }
}
