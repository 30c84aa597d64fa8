//! How the target can run many programs and pipelines at once, found by asking it, and such runs.

use std::time::Duration;

use anyhow::Result;
use shakedown_ir::Module;
use shakedown_passes::syntax::{PassCall, Step};

use super::pipeline::{flags, on_module};
use super::split;
use super::{Event, NestedPass, Pack, Syntax, events, nested_steps, parse, siblings};
use crate::exec::{Run, RunOptions};
use crate::tool::flags::{ALLOW_UNREGISTERED, GENERIC, NO_ALIASES, NO_THREADS, SPLIT, with_flags};
use crate::tool::{Case, PassInfo, Target};

/// Programs are small, so one that takes this much processor time in one pass is set aside as a likely hang.
const STALL: Duration = Duration::from_millis(200);
/// A stall is never shorter than this many starts of the tool, which allows for slow builds.
const STALL_IN_STARTS: u32 = 4;
/// A run with no census shows no progress at all.
const SILENT_STALLS: u32 = 25;
const BRIEF: [&str; 2] = ["--mlir-print-skip-regions", "--mlir-print-assume-verified"];
/// A dump follows a failed pass too, and only the generic printer is safe with what that leaves.
const CHANGES: [&str; 3] = ["--mlir-print-ir-after-change", "--mlir-print-ir-after-all", GENERIC];
const PROPERTIES: &str = "\"builtin.module\"() <{sym_name = \"m\"}> ({\n^bb0:\n}) : () -> ()";
const EMPTY: &str = "\"builtin.module\"() ({\n^bb0:\n}) : () -> ()";

/// What a run should print of the programs that come through.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Output {
    Nothing,
    /// Nothing either, but the log shows each pass that changes a program, if the tool can tell.
    Changes,
    /// The dialects' own printers can crash too.
    Custom,
    Generic,
}

pub(crate) struct Packer<'c> {
    target: &'c Target,
    /// The user's options for every run.
    fixed: &'c [String],
    /// Those that are fuzzed.
    pub(crate) passes: Vec<PassInfo>,
    /// For each pass, the op that it must be nested under.
    anchors: Vec<Option<String>>,
    pub(crate) syntax: Syntax,
    /// The flags of a packed run. `None` if the tool needs a process for each program.
    packing: Option<Vec<&'static str>>,
    /// The verifier goes on to the next sibling after an error.
    pub(crate) reports_every_error: bool,
    can_skip_regions: bool,
    can_tell_changes: bool,
    /// The processor time of a new process.
    start_up: Duration,
}

impl<'c> Packer<'c> {
    /// Learns how `passes` can be run. Unless it `may_pack`, each program gets a process of its own.
    pub(crate) fn new(target: &'c Target, passes: Vec<PassInfo>, fixed: &'c [String], may_pack: bool) -> Result<Self> {
        let with_properties = target.run(PROPERTIES, &[NO_THREADS], &RunOptions::question())?;
        let mut packer = Self {
            target,
            fixed,
            anchors: vec![None; passes.len()],
            passes,
            syntax: Syntax { has_properties: !with_properties.stderr.contains("error") },
            packing: None,
            reports_every_error: false,
            can_skip_regions: target.help()?.has_option(BRIEF[0]),
            can_tell_changes: target.help()?.has_option(CHANGES[0]),
            start_up: with_properties.cpu,
        };
        packer.try_packing()?;
        if packer.packs() {
            packer.find_anchors()?;
        }
        packer.packing.take_if(|_| !may_pack);
        Ok(packer)
    }

    /// Tools before MLIR 17 run a file's own pipeline unasked, and lack the flag for it.
    fn try_packing(&mut self) -> Result<()> {
        let mut pack = Pack::default();
        pack.add([EMPTY, EMPTY], Vec::new(), true);
        pack.add([EMPTY], vec![nested_steps(&[], true)], false);
        for extra in [Some("--run-reproducer"), None] {
            let flags = [ALLOW_UNREGISTERED, NO_THREADS, SPLIT, "--mlir-print-op-on-diagnostic=false"];
            self.packing = Some(flags.into_iter().chain(extra).collect());
            let run = self.run_packed(&pack, Output::Nothing)?;
            if let [errors @ .., Event::Part(1), Event::Enters(_)] = &events(&run.stderr)[..] {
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
                let nested = on_module(vec![Step::Pass(PassCall::new(&pass.name))]);
                pack.add([], vec![Step::Nested(nested)], false);
            }
            let run = self.run_packed(&pack, Output::Nothing)?;
            let started = events(&run.stderr).into_iter().filter_map(|event| match event {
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
            first = if run.ended_early() { end + 1 } else { self.passes.len() };
        }
        Ok(())
    }

    pub(crate) fn packs(&self) -> bool {
        self.packing.is_some()
    }

    /// The pass where it belongs.
    pub(crate) fn nested(&self, pass: usize, call: PassCall) -> NestedPass {
        let anchors = Vec::from_iter(self.anchors[pass].clone());
        NestedPass { pass, model: pass, call, is_restricted: anchors.iter().any(|anchor| anchor != "any"), anchors }
    }

    pub(crate) fn run_packed(&self, pack: &Pack, output: Output) -> Result<Run> {
        let run = self.run(pack.text(), self.packing.as_deref().unwrap_or_default(), output)?;
        tracing::debug!("{} bytes ran for {} ms of CPU, to {}", pack.text().len(), run.cpu.as_millis(), run.exit);
        Ok(run)
    }

    /// The same with more flags, which replace those of the same name, and with other options.
    pub(crate) fn run_with(&self, pack: &Pack, output: Output, flags: &[&str], options: &RunOptions) -> Result<Run> {
        let usual = self.flags(self.packing.as_deref().unwrap_or_default(), output);
        self.target.run(pack.text(), &with_flags(&usual, flags), options)
    }

    /// The programs of each part after its passes. A part in which one fails has none.
    pub(crate) fn outputs<'a>(
        &self,
        parts: impl IntoIterator<Item = (&'a [NestedPass], Vec<&'a str>)>,
    ) -> Result<Vec<Vec<Module>>> {
        let mut pack = Pack::default();
        for (passes, programs) in parts {
            // An empty pipeline is refused.
            pack.add(programs, Vec::from_iter((!passes.is_empty()).then(|| nested_steps(passes, false))), false);
        }
        let run = self.run_packed(&pack, Output::Generic)?;
        Ok(split::outputs(&run).into_iter().map(|part| parse(part).iter().flat_map(siblings).collect()).collect())
    }

    /// A run for each text, which prints it in generic form.
    pub(crate) fn to_generic(&self, texts: &[&str]) -> Result<Vec<Run>> {
        let flags = with_flags(self.fixed, &[ALLOW_UNREGISTERED, NO_THREADS, GENERIC, NO_ALIASES]);
        split::run_all(self.target, texts, &flags, &self.options(SILENT_STALLS))
    }

    /// For a quick run, which is stopped once it has been silent for so many `stalls`.
    pub(crate) fn options(&self, stalls: u32) -> RunOptions {
        RunOptions { stall: Some(STALL.max(self.start_up * STALL_IN_STARTS) * stalls), ..RunOptions::unsymbolized() }
    }

    fn run(&self, input: &str, flags: &[&str], output: Output) -> Result<Run> {
        self.target.run(input, &self.flags(flags, output), &self.options(1))
    }

    fn flags<'a>(&'a self, flags: &[&'a str], output: Output) -> Vec<&'a str> {
        let (brief, changes): (&[&str], &[&str]) = match output {
            Output::Nothing if self.can_skip_regions => (&BRIEF, &[]),
            Output::Changes if self.can_tell_changes => (&BRIEF[..2 * usize::from(self.can_skip_regions)], &CHANGES),
            Output::Nothing | Output::Changes | Output::Custom => (&[], &[]),
            Output::Generic => (&[GENERIC, NO_ALIASES], &[]),
        };
        with_flags(self.fixed, &[flags, brief, changes].concat())
    }

    /// One program and its pipeline, in a process of their own.
    pub(crate) fn run_alone(&self, case: &Case) -> Result<Run> {
        self.run(&case.input, &with_flags(&case.args, &[ALLOW_UNREGISTERED]), Output::Custom)
    }

    /// The case that runs `passes` on one program alone.
    pub(crate) fn case(&self, program: &str, passes: &[NestedPass]) -> Case {
        Case { input: program.to_owned(), args: [NO_THREADS.to_owned()].into_iter().chain(flags(passes)).collect() }
    }

    /// The case that has the target read a program, with the options of a packed run.
    pub(crate) fn reading(&self, program: &str) -> Case {
        let args = with_flags(self.fixed, &[ALLOW_UNREGISTERED, NO_THREADS]).into_iter().map(str::to_owned);
        Case { input: program.to_owned(), args: args.collect() }
    }
}

/// The op named in "Can't add pass 'X' restricted to 'func.func' ...", which the line with the pass's flag follows.
fn restriction<'a>(log: &'a str, pass: &str) -> Option<&'a str> {
    let (before, _) = log.split_once(&format!("\nfailed to add `{pass}` "))?;
    let (_, rest) = before.lines().next_back()?.split_once(" restricted to '")?;
    rest.split('\'').next()
}
