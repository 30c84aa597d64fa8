//! Programs that the target itself prints: seeds, turned into generic form, and the outputs of passes.

use std::collections::VecDeque;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;
use fastrand::Rng;
use shakedown_ir::Module;

use super::crash::{Mishap, ended_early};
use super::features::Describer;
use super::plan::{Batch, HintId};
use super::program::{self, MOST_OPS, Origin, Program};
use super::tool::{NO_THREADS, Output, SPLIT, case};
use super::wire::{self, Pack};
use super::{Shared, discover, lock, read};
use crate::campaign::findings::ALLOW_UNREGISTERED;
use crate::campaign::{Idea, seeds};
use crate::text::one_line;

const MARKER: &str = "// -----";
const SEEDS_A_RUN: usize = 300;
/// After a crash, the part at fault is among the first few whose output is missing.
const SUSPECTS: usize = 12;
const STORED_A_STEP: usize = 2000;
const LOWERED_A_RUN: usize = 50;
const MOST_LOWERED_OPS: usize = 120;

/// Something that is yet to be read.
pub(super) enum Source {
    File(PathBuf),
    Text(&'static str),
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

pub(super) struct Intake<'s> {
    shared: &'s Shared<'s>,
    rng: Rng,
    describer: Describer,
    /// Each gets a run of its own.
    groups: VecDeque<Vec<Seed>>,
    /// The functions of refused parts, which may be refused for one function only.
    salvaged: Vec<Seed>,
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
        Self { shared, rng, describer: Describer::default(), groups: VecDeque::new(), salvaged: Vec::new() }
    }

    /// Takes in some seeds. False if none are left.
    pub(super) fn step(&mut self) -> Result<bool> {
        let mut seeds = self.groups.pop_front().unwrap_or_default();
        let is_retry = !seeds.is_empty();
        if !is_retry {
            seeds = std::mem::take(&mut self.salvaged);
        }
        while !is_retry && seeds.len() < SEEDS_A_RUN {
            let Some(source) = lock(&self.shared.sources).pop() else { break };
            match source {
                Source::File(path) => match seeds::read(&self.shared.campaign.target, &path) {
                    Ok(text) => seeds.extend(self.seeds_of(&text)),
                    Err(error) => tracing::warn!("skipped a seed: {}", one_line(&format!("{error:#}"), 300)),
                },
                Source::Text(text) => seeds.extend(self.seeds_of(text)),
                Source::OpNames if !seeds.is_empty() => {
                    lock(&self.shared.sources).push(source);
                    break;
                }
                Source::OpNames => {
                    let names = discover::names_in_tool(&self.shared.campaign.target, &self.shared.tool.dialects)?;
                    lock(&self.shared.vocabulary).add_names(names, &mut self.rng);
                    return Ok(true);
                }
                Source::Outdated(texts) => {
                    seeds.extend(texts.into_iter().map(|text| Seed {
                        text,
                        hints: Arc::default(),
                        origin: Origin::Stored,
                    }));
                }
                Source::Stored(texts) => {
                    let modules = texts.iter().filter_map(|text| program::parse(text));
                    modules.for_each(|module| self.admit(module, &Arc::default(), Origin::Stored));
                    self.groups.extend(Some(seeds).filter(|seeds| !seeds.is_empty()));
                    return Ok(true);
                }
            }
        }
        if seeds.len() > 2 * SEEDS_A_RUN {
            self.groups.push_back(seeds.split_off(SEEDS_A_RUN));
        }
        Ok(!seeds.is_empty() && self.convert(seeds).map(|()| true)?)
    }

    fn seeds_of(&self, text: &str) -> Vec<Seed> {
        let Shared { planner, tool, .. } = self.shared;
        let lines = if self.shared.uses(Idea::Hints) { crate::report::run_lines(text) } else { Vec::new() };
        let hints: Arc<[HintId]> = lines.iter().filter_map(|flags| planner.hint(tool, flags)).take(4).collect();
        // Older tools would run the pipeline of a reproducer, whatever it holds.
        let without_pipeline = |text: String| match text.find("{-#").filter(|_| text.contains("mlir_reproducer")) {
            Some(trailer) => text[..trailer].to_owned(),
            None => text,
        };
        let seed = |text| Seed { text: without_pipeline(text), hints: Arc::clone(&hints), origin: Origin::Seed };
        seeds::parts(text).into_iter().map(seed).collect()
    }

    fn convert(&mut self, mut seeds: Vec<Seed>) -> Result<()> {
        let input = seeds.iter().map(|seed| &*seed.text).collect::<Vec<_>>().join(&format!("\n{MARKER}\n"));
        let run = self.shared.tool.run(&input, &[ALLOW_UNREGISTERED, NO_THREADS, SPLIT], Output::Generic)?;
        let mut outputs: Vec<_> = run.stdout.split(MARKER).collect();
        if ended_early(&run) {
            outputs.pop();
        }
        let mut rest = seeds.split_off(outputs.len().min(seeds.len()));
        for (seed, output) in seeds.iter().zip(outputs) {
            let module = program::parse(output).filter(|_| !output.trim().is_empty());
            self.shared.count_seed(seed.origin, module.is_some());
            if module.is_none() {
                let alone = |text| Seed { text, hints: Arc::clone(&seed.hints), origin: seed.origin };
                self.salvaged.extend(seeds::functions(&seed.text).into_iter().map(alone));
            }
            module
                .into_iter()
                .flat_map(program::by_function)
                .for_each(|part| self.admit(part, &seed.hints, seed.origin));
        }
        let Some(mishap) = Mishap::of(&run) else { return Ok(()) };
        if seeds.is_empty() && rest.len() == 1 {
            return self.shared.report_case(&mishap, case(&rest[0].text, &[]), true).map(drop);
        }
        let later = rest.split_off(SUSPECTS.min(rest.len() / 2));
        self.groups.extend([rest, later].into_iter().filter(|group| !group.is_empty()));
        Ok(())
    }

    /// Runs pipelines again, this time to keep what they print. False if there were none.
    pub(super) fn lower(&mut self, waiting: &mut Vec<Batch>) -> Result<bool> {
        if waiting.len() < LOWERED_A_RUN / 2 {
            return Ok(false);
        }
        self.rng.shuffle(waiting);
        let mut pack = Pack::default();
        for Batch { stages, programs } in waiting.drain(waiting.len().saturating_sub(LOWERED_A_RUN)..) {
            pack.add(programs.iter().map(|program| &*program.text), vec![wire::nested_steps(&stages, false)], false);
        }
        let run = self.shared.tool.run_packed(&pack, Output::Generic)?;
        for output in run.stdout.split(MARKER).filter_map(program::parse) {
            let small = siblings(&output).filter(|module| module.op_count() <= MOST_LOWERED_OPS);
            small.for_each(|module| self.admit(module, &Arc::default(), Origin::Lowered));
        }
        Ok(true)
    }

    fn admit(&mut self, module: Module, hints: &Arc<[HintId]>, origin: Origin) {
        if module.op_count() > MOST_OPS {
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

/// The programs of one printed part, in order.
pub(super) fn siblings(part: &Module) -> impl Iterator<Item = Module> {
    let modules = part.op(part.root()).into_iter().flat_map(|root| root.children());
    modules.filter(|op| op.name() == "builtin.module").filter_map(|op| program::module_of(op, op.children()))
}
