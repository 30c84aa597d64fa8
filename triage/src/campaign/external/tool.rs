//! What the target can do, found by asking it, and runs of it.

use std::time::Duration;

use anyhow::{Result, ensure};
use shakedown_ir::Module;
use shakedown_passes::syntax::{PassCall, Step};

use super::catalog::{Catalog, PassInfo};
use super::crash::ended_early;
use super::plan::Batch;
use super::program::{self, Syntax};
use super::wire::{self, Event, Pack, Stage};
use crate::campaign::findings::ALLOW_UNREGISTERED;
use crate::campaign::{Campaign, Idea};
use crate::target::{Case, Run, RunOptions, Target};

const MARKER: &str = "// -----";
const NO_THREADS: &str = "--mlir-disable-threading";
const SPLIT: &str = "--split-input-file";
/// Programs are small, so one that takes this much processor time in one pass is set aside as a likely hang.
const STALL: Duration = Duration::from_millis(200);
/// A stall is never shorter than this many starts of the tool, which allows for slow builds.
const STALL_IN_STARTS: u32 = 4;
/// A run with no census shows no progress at all.
const SILENT_STALLS: u32 = 25;
const PROPERTIES: &str = "\"builtin.module\"() <{sym_name = \"m\"}> ({\n^bb0:\n}) : () -> ()";
const EMPTY: &str = "\"builtin.module\"() ({\n^bb0:\n}) : () -> ()";

/// What a run should print of the programs that come through.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Output {
    Nothing,
    /// The dialects' own printers can crash too.
    Custom,
    Generic,
}

pub(super) struct Tool<'c> {
    target: &'c Target,
    pub(super) dialects: Vec<String>,
    /// Those that are fuzzed.
    pub(super) passes: Vec<PassInfo>,
    /// For each pass, the op that it must be nested under.
    anchors: Vec<Option<String>>,
    pub(super) syntax: Syntax,
    /// The flags of a packed run. `None` if the tool needs a process for each program.
    packing: Option<Vec<&'static str>>,
    /// The verifier goes on to the next sibling after an error.
    pub(super) reports_every_error: bool,
    can_skip_regions: bool,
    pub(super) start_up: Duration,
}

impl<'c> Tool<'c> {
    pub(super) fn examine(campaign: &'c Campaign) -> Result<Self> {
        let target = &campaign.target;
        let help = target.ask(&["--help-hidden"])?;
        let help = if help.stdout.contains("Passes:") { help } else { target.ask(&["--help"])? };
        let Catalog { dialects, passes } = Catalog::from_help(&help.stdout);
        ensure!(!passes.is_empty(), "`{} --help` lists no passes, so there is nothing to fuzz", target.name());
        let listed: Vec<_> = passes.iter().map(|pass| (pass.name.as_str(), pass.is_fuzzed_by_default())).collect();
        let passes: Vec<_> =
            campaign.settings.passes.select(&listed)?.into_iter().map(|at| passes[at].clone()).collect();
        let with_properties = target.run(PROPERTIES, &[NO_THREADS], &RunOptions::unsymbolized())?;
        let mut tool = Self {
            target,
            dialects,
            anchors: vec![None; passes.len()],
            passes,
            syntax: Syntax { has_properties: !with_properties.stderr.contains("error") },
            packing: None,
            reports_every_error: false,
            can_skip_regions: help.stdout.contains("--mlir-print-skip-regions"),
            start_up: with_properties.cpu,
        };
        tool.try_packing()?;
        if tool.packs() {
            tool.find_anchors()?;
        }
        tool.packing.take_if(|_| !campaign.settings.uses(Idea::Packing));
        Ok(tool)
    }

    /// Tools before MLIR 17 run a file's own pipeline unasked, and lack the flag for it.
    fn try_packing(&mut self) -> Result<()> {
        let mut pack = Pack::default();
        pack.add([EMPTY, EMPTY], Vec::new(), true);
        pack.add([EMPTY], vec![wire::nested_steps(&[], true)], false);
        for extra in [Some("--run-reproducer"), None] {
            let flags = [ALLOW_UNREGISTERED, NO_THREADS, SPLIT, "--mlir-print-op-on-diagnostic=false"];
            self.packing = Some(flags.into_iter().chain(extra).collect());
            let run = self.run_packed(&pack, Output::Nothing)?;
            if let [errors @ .., Event::Part(1), Event::Enters(_)] = &wire::events(&run.stderr)[..] {
                self.reports_every_error = errors.len() == 2;
                return Ok(());
            }
        }
        tracing::warn!("{} cannot run packed programs, so each takes a process of its own", self.target.name());
        self.packing = None;
        Ok(())
    }

    /// Schedules every pass on a module, and reads from the refusals where it belongs.
    fn find_anchors(&mut self) -> Result<()> {
        let mut first = 0;
        while first < self.passes.len() {
            let mut pack = Pack::default();
            for pass in &self.passes[first..] {
                let nested = wire::on_module(vec![Step::Pass(PassCall::new(&pass.name))]);
                pack.add([], vec![Step::Nested(nested)], false);
            }
            let run = self.run_packed(&pack, Output::Nothing)?;
            let started = wire::events(&run.stderr).into_iter().filter_map(|event| match event {
                Event::Part(part) => Some(first + part),
                _ => None,
            });
            let started: Vec<_> = started.collect();
            let mut end = started.last().map_or(first, |last| last + 1);
            for position in (first..self.passes.len()).filter(|position| started.binary_search(position).is_err()) {
                let restriction = restriction(&run.stderr, &self.passes[position].name);
                end = if restriction.is_some() { end.max(position + 1) } else { end };
                self.anchors[position] = Some(restriction.unwrap_or("any").to_owned());
            }
            started.iter().for_each(|&position| self.anchors[position] = None);
            first = if ended_early(&run) { end + 1 } else { self.passes.len() };
        }
        Ok(())
    }

    pub(super) fn packs(&self) -> bool {
        self.packing.is_some()
    }

    /// The pass where it belongs.
    pub(super) fn stage(&self, pass: usize, call: PassCall) -> Stage {
        Stage { pass, call, anchors: self.anchors[pass].iter().cloned().collect() }
    }

    pub(super) fn run_packed(&self, pack: &Pack, output: Output) -> Result<Run> {
        let run = self.run(pack.text(), self.packing.as_deref().unwrap_or_default(), output, 1)?;
        tracing::debug!("{} bytes ran for {} ms of CPU, to {}", pack.text().len(), run.cpu.as_millis(), run.exit);
        Ok(run)
    }

    /// Each batch's programs after its pipeline. A batch in which one fails has none.
    pub(super) fn outputs(&self, batches: &[Batch]) -> Result<Vec<Vec<Module>>> {
        let mut pack = Pack::default();
        for Batch { stages, programs } in batches {
            pack.add(programs.iter().map(|program| &*program.text), vec![wire::nested_steps(stages, false)], false);
        }
        let run = self.run_packed(&pack, Output::Generic)?;
        let programs = |part: &String| program::parse(part).iter().flat_map(program::siblings).collect();
        Ok(printed_parts(&run).iter().map(programs).collect())
    }

    /// Each text as the tool prints it, or empty if it is refused. After a crash the last ones are missing.
    pub(super) fn reprint(&self, texts: &[impl AsRef<str>], output: Output) -> Result<(Vec<String>, Run)> {
        let input = texts.iter().map(AsRef::as_ref).collect::<Vec<_>>().join(&format!("\n{MARKER}\n"));
        let run = self.run(&input, &[ALLOW_UNREGISTERED, NO_THREADS, SPLIT], output, SILENT_STALLS)?;
        Ok((printed_parts(&run), run))
    }

    /// A quick run, which is stopped once it has been silent for so many `stalls`.
    fn run(&self, input: &str, flags: &[&str], output: Output, stalls: u32) -> Result<Run> {
        let printing: &[&str] = match output {
            Output::Nothing if self.can_skip_regions => &["--mlir-print-skip-regions", "--mlir-print-assume-verified"],
            Output::Nothing | Output::Custom => &[],
            Output::Generic => &["--mlir-print-op-generic", "--mlir-print-local-scope"],
        };
        let stall = STALL.max(self.start_up * STALL_IN_STARTS) * stalls;
        self.target.run(
            input,
            &[flags, printing].concat(),
            &RunOptions { stall: Some(stall), ..RunOptions::unsymbolized() },
        )
    }

    /// One program and its pipeline, in a process of their own.
    pub(super) fn run_alone(&self, case: &Case) -> Result<Run> {
        let flags: Vec<_> = [ALLOW_UNREGISTERED].into_iter().chain(case.args.iter().map(String::as_str)).collect();
        self.run(&case.input, &flags, Output::Custom, 1)
    }
}

pub(super) fn case(program: &str, stages: &[Stage]) -> Case {
    Case { input: program.to_owned(), args: [NO_THREADS.to_owned()].into_iter().chain(wire::flags(stages)).collect() }
}

fn printed_parts(run: &Run) -> Vec<String> {
    let mut parts: Vec<_> = run.stdout.split(MARKER).map(|part| part.trim().to_owned()).collect();
    // Nothing tells which part is which after a gap.
    if run.stdout_is_cut {
        parts.clear();
    }
    if ended_early(run) {
        parts.pop();
    }
    parts
}

/// The op named in "Can't add pass 'X' restricted to 'func.func' ...", which the line with the pass's flag follows.
fn restriction<'a>(log: &'a str, pass: &str) -> Option<&'a str> {
    let (before, _) = log.split_once(&format!("\nfailed to add `{pass}` "))?;
    let (_, rest) = before.lines().next_back()?.split_once(" restricted to '")?;
    rest.split('\'').next()
}
