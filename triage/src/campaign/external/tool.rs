//! What the target can do, found by asking it, and runs of it.

use std::time::Duration;

use anyhow::{Result, ensure};
use shakedown_passes::syntax::{PassCall, Step};

use super::catalog::{Catalog, PassInfo};
use super::program::Syntax;
use super::wire::{self, Event, Pack, Stage};
use crate::campaign::findings::ALLOW_UNREGISTERED;
use crate::campaign::{Campaign, Idea};
use crate::target::{Case, Run, RunOptions, Target};

pub(super) const NO_THREADS: &str = "--mlir-disable-threading";
pub(super) const SPLIT: &str = "--split-input-file";
/// Programs are small, so one that takes this much processor time in one pass is set aside as a likely hang.
const STALL: Duration = Duration::from_millis(200);
/// A stall is never shorter than this many starts of the tool, which allows for slow builds.
const STALL_IN_STARTS: u32 = 4;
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
            first = if super::crash::ended_early(&run) { end + 1 } else { self.passes.len() };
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
        let run = self.run(pack.text(), self.packing.as_deref().unwrap_or_default(), output)?;
        tracing::debug!("{} bytes ran for {} ms of CPU, to {}", pack.text().len(), run.cpu.as_millis(), run.exit);
        Ok(run)
    }

    /// A quick run: its crash has no symbols, and it is stopped as soon as it stalls.
    pub(super) fn run(&self, input: &str, flags: &[&str], output: Output) -> Result<Run> {
        let printing: &[&str] = match output {
            Output::Nothing if self.can_skip_regions => &["--mlir-print-skip-regions", "--mlir-print-assume-verified"],
            Output::Nothing | Output::Custom => &[],
            Output::Generic => &["--mlir-print-op-generic", "--mlir-print-local-scope"],
        };
        // Printing makes no progress that shows on standard error.
        let stall = (output != Output::Generic).then(|| STALL.max(self.start_up * STALL_IN_STARTS));
        let stall = stall.unwrap_or(STALL.max(self.start_up) * 25);
        self.target.run(
            input,
            &[flags, printing].concat(),
            &RunOptions { stall: Some(stall), ..RunOptions::unsymbolized() },
        )
    }

    /// One program and its pipeline, in a process of their own.
    pub(super) fn run_alone(&self, case: &Case) -> Result<Run> {
        let flags: Vec<_> = [ALLOW_UNREGISTERED].into_iter().chain(case.args.iter().map(String::as_str)).collect();
        self.run(&case.input, &flags, Output::Custom)
    }
}

pub(super) fn case(program: &str, stages: &[Stage]) -> Case {
    Case { input: program.to_owned(), args: [NO_THREADS.to_owned()].into_iter().chain(wire::flags(stages)).collect() }
}

/// The op named in "Can't add pass 'X' restricted to 'func.func' ...", which the line with the pass's flag follows.
fn restriction<'a>(log: &'a str, pass: &str) -> Option<&'a str> {
    let (before, _) = log.split_once(&format!("\nfailed to add `{pass}` "))?;
    let (_, rest) = before.lines().next_back()?.split_once(" restricted to '")?;
    rest.split('\'').next()
}
