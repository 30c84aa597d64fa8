//! Programs that the target itself prints: seeds, turned into generic form, and the outputs of passes.

use std::collections::VecDeque;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;
use fastrand::Rng;
use shakedown_ir::Module;

use super::crash::Mishap;
use super::features::Describer;
use super::plan::{Batch, HintId};
use super::program::{self, MOST_OPS, Origin, Program};
use super::{Shared, discover, lock, read};
use crate::tool::pack::{bundle, case};

use crate::campaign::{Idea, seeds};
use crate::text::one_line;

const SEEDS_A_RUN: usize = 500;
const BUNDLE: usize = 10;
const MOST_HINTS_A_FILE: usize = 4;
const STORED_A_STEP: usize = 2000;
const LOWERED_A_RUN: usize = 50;
const MOST_LOWERED_OPS: usize = 120;

/// Something that is yet to be read.
pub(super) enum Source {
    File(PathBuf),
    BuiltIn(&'static str),
    /// Programs that an earlier campaign on this version of the target kept.
    Stored(Vec<String>),
    /// The same, but the target has changed since.
    Outdated(Vec<String>),
    /// The names in the tool's own files. They come last, when the seeds have shown what types look like.
    OpNames,
}

struct Seed {
    text: String,
    hints: Arc<[HintId]>,
    origin: Origin,
}

/// Seeds that share a part.
type Bundle = Vec<Seed>;

pub(super) struct Intake<'s> {
    shared: &'s Shared<'s>,
    rng: Rng,
    describer: Describer,
    bundles: VecDeque<Bundle>,
}

impl Source {
    pub(super) fn stored(programs: &[String], is_current: bool) -> impl Iterator<Item = Self> {
        let (size, source): (_, fn(_) -> _) =
            if is_current { (STORED_A_STEP, Self::Stored) } else { (SEEDS_A_RUN, Self::Outdated) };
        programs.chunks(size).map(move |chunk| source(chunk.to_vec()))
    }
}

impl<'s> Intake<'s> {
    pub(super) fn new(shared: &'s Shared<'s>, rng: Rng) -> Self {
        Self { shared, rng, describer: Describer::default(), bundles: VecDeque::new() }
    }

    /// Takes in some seeds. False if none are left.
    pub(super) fn step(&mut self) -> Result<bool> {
        while self.bundles.iter().map(Vec::len).sum::<usize>() < SEEDS_A_RUN {
            let source = lock(&self.shared.sources)
                .pop_if(|source| self.bundles.is_empty() || !matches!(source, Source::OpNames));
            let Some(source) = source else { break };
            let before = self.bundles.len();
            self.read(source)?;
            if self.bundles.len() == before {
                return Ok(true);
            }
        }
        let mut seeds = 0;
        let has_room = |bundle: &&Bundle| {
            seeds += bundle.len();
            seeds <= SEEDS_A_RUN
        };
        let count = self.bundles.iter().take_while(has_room).count();
        let bundles: Vec<_> = self.bundles.drain(..count).collect();
        Ok(!bundles.is_empty() && self.convert(bundles).map(|()| true)?)
    }

    fn read(&mut self, source: Source) -> Result<()> {
        let shared = self.shared;
        match source {
            Source::File(path) => match seeds::read(&shared.campaign.target, &path) {
                Ok(text) => self.queue_file(&text, Origin::Seed),
                Err(error) => tracing::warn!("skipped a seed: {}", one_line(&format!("{error:#}"), 300)),
            },
            Source::BuiltIn(text) => self.queue_file(text, Origin::BuiltIn),
            Source::Outdated(texts) => self.queue(texts, &Arc::default(), Origin::Stored, BUNDLE),
            Source::Stored(texts) => {
                let modules = texts.iter().filter_map(|text| program::parse(text));
                modules.for_each(|module| self.admit(module, &Arc::default(), Origin::Stored));
            }
            Source::OpNames => {
                let names = discover::names_in_tool(&shared.campaign.target, &shared.campaign.target.help()?.dialects)?;
                lock(&shared.vocabulary).add_names(names, &mut self.rng);
            }
        }
        Ok(())
    }

    fn queue_file(&mut self, text: &str, origin: Origin) {
        let Shared { planner, tool, .. } = self.shared;
        let lines = if self.shared.uses(Idea::Hints) { crate::issue::run_lines(text) } else { Vec::new() };
        let hints = lines.iter().filter_map(|flags| planner.hint(tool, flags)).take(MOST_HINTS_A_FILE).collect();
        // Older tools would run the pipeline of a reproducer, whatever it holds.
        let without_pipeline = |mut part: String| {
            part.truncate(part.find("{-#").filter(|_| part.contains("mlir_reproducer")).unwrap_or(part.len()));
            part
        };
        let parts = seeds::parts(text).into_iter().map(without_pipeline).collect();
        self.queue(parts, &hints, origin, if text.contains("expected-error") { 1 } else { BUNDLE });
    }

    fn queue(&mut self, texts: Vec<String>, hints: &Arc<[HintId]>, origin: Origin, size: usize) {
        let mut open = Bundle::new();
        for text in texts {
            let is_shared = bundle::may_share(&text);
            let seed = Seed { text, hints: Arc::clone(hints), origin };
            if is_shared {
                open.push(seed)
            } else {
                self.bundles.push_back(vec![seed])
            }
            if open.len() == size {
                self.bundles.push_back(std::mem::take(&mut open));
            }
        }
        self.bundles.extend(Some(open).filter(|open| !open.is_empty()));
    }

    fn convert(&mut self, bundles: Vec<Bundle>) -> Result<()> {
        let text = |bundle: &Bundle| match &bundle[..] {
            [seed] => seed.text.clone(),
            _ => bundle::join(bundle.iter().map(|seed| &*seed.text)),
        };
        let texts: Vec<String> = bundles.iter().map(text).collect();
        let runs = self.shared.tool.to_generic(&texts.iter().map(String::as_str).collect::<Vec<_>>())?;
        for (bundle, run) in bundles.into_iter().zip(runs) {
            match (Mishap::of(&run), &bundle[..]) {
                (Some(mishap), [seed]) => drop(self.shared.report_case(&mishap, case(&seed.text, &[]), true)?),
                _ => self.take(bundle, run.output().unwrap_or_default()),
            }
        }
        Ok(())
    }

    /// What is refused is tried again in smaller pieces: a bundle by its seeds, and a seed by its functions.
    fn take(&mut self, bundle: Bundle, output: &str) {
        let modules: Vec<_> = match program::parse(output).filter(|_| !output.is_empty()) {
            Some(module) if bundle.len() == 1 => vec![module],
            module => module.iter().flat_map(bundle::split).collect(),
        };
        if modules.len() != bundle.len() {
            return match &bundle[..] {
                [seed] => {
                    self.shared.count_seed(seed.origin, false);
                    self.queue(seeds::functions(&seed.text), &seed.hints, seed.origin, 1);
                }
                _ => self.bundles.extend(bundle.into_iter().map(|seed| vec![seed])),
            };
        }
        for (seed, module) in bundle.iter().zip(modules) {
            self.shared.count_seed(seed.origin, true);
            program::by_function(module).into_iter().for_each(|part| self.admit(part, &seed.hints, seed.origin));
        }
    }

    /// Runs pipelines again, this time to keep what they print. False if too few wait.
    pub(super) fn lower(&mut self, waiting: &mut Vec<Batch>) -> Result<bool> {
        if waiting.len() < LOWERED_A_RUN / 2 {
            return Ok(false);
        }
        self.rng.shuffle(waiting);
        let batches = waiting.split_off(waiting.len().saturating_sub(LOWERED_A_RUN));
        let outputs = self.shared.tool.outputs(batches.iter().map(Batch::part))?.into_iter().flatten();
        let small = outputs.filter(|module| module.op_count() <= MOST_LOWERED_OPS);
        small.for_each(|module| self.admit(module, &Arc::default(), Origin::Lowered));
        Ok(true)
    }

    fn admit(&mut self, module: Module, hints: &Arc<[HintId]>, origin: Origin) {
        if module.op_count() > MOST_OPS || self.shared.campaign.is_over() {
            return;
        }
        let features = self.describer.features(&module);
        if origin == Origin::Lowered && read(&self.shared.corpus).unseen(&features).is_empty() {
            return;
        }
        if origin != Origin::Lowered {
            lock(&self.shared.vocabulary).observe(&module);
        }
        if let Some(text) = self.shared.tool.syntax.write(module) {
            self.shared.admit(Program::new(text, features, Arc::clone(hints), origin), &mut self.rng);
        }
    }
}
