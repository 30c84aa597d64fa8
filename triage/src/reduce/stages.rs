//! The order of work: parts of the file, passes, structure, text, and again while that gains anything.

use anyhow::Result;
use shakedown_passes::syntax::Pipeline;

use super::edits::Subject;
use super::pipeline::{Flags, Passes, name_of};
use super::search::Search;
use super::structure::{Context, Program};
use super::text::Text;
use super::{Size, tokens};
use crate::target::Case;

const UNREGISTERED: &str = "--allow-unregistered-dialect";
const GENERIC: &str = "--mlir-print-op-generic";
const LOCATIONS: &str = "--mlir-print-debuginfo";
/// Keeps aliases out of the output, so that every line stands on its own.
const NO_ALIASES: &str = "--mlir-print-local-scope";
/// Settings without which the tool could not read the program.
const SETTINGS_TO_READ: [&str; 5] = [
    "irdl-file",
    "load-dialect-plugin",
    "no-implicit-module",
    "mlir-very-unsafe-disable-verifier-on-parsing",
    "verify-each",
];

impl Search<'_> {
    pub(super) fn reduce(&mut self, original: &Case) -> Result<Case> {
        let case = self.one_part(original.clone())?;
        let case = self.expand_pipelines(case)?;
        let mut case = self.fewer_passes(case)?;
        let mut smallest: Option<Case> = None;
        loop {
            let reduced = self.smaller_structure(case)?;
            let shown = self.present(reduced)?;
            let edited = self.descend(Text::new(shown.clone()))?.case();
            let edited = if edited == shown { edited } else { self.present(edited)? };
            let edited = if Size::of(&edited) < Size::of(&shown) { edited } else { shown.clone() };
            case = self.fewer_passes(edited)?;
            if let Some(before) = smallest.take_if(|before| Size::of(before) <= Size::of(&case)) {
                return self.fewer_settings(before);
            }
            if case == shown {
                return self.fewer_settings(case);
            }
            smallest = Some(case.clone());
        }
    }

    /// Of a file that the tool splits, the one part that fails.
    fn one_part(&mut self, case: Case) -> Result<Case> {
        let is_split = |arg: &String| name_of(arg) == "split-input-file";
        let Some(flag) = case.args.iter().find(|arg| is_split(arg)) else { return Ok(case) };
        let marker = flag.split_once('=').map(|(_, marker)| marker).filter(|marker| !marker.is_empty());
        let args: Vec<String> = case.args.iter().filter(|arg| !is_split(arg)).cloned().collect();
        let part = |input: &str| Case { input: input.to_owned(), args: args.clone() };
        let parts = case.input.split(marker.unwrap_or("// -----")).map(part).collect();
        Ok(self.first_accepted(parts, "parts of the file")?.unwrap_or(case))
    }

    /// Spells out the flags that stand for whole pipelines, so that their passes can be dropped one by one.
    fn expand_pipelines(&mut self, case: Case) -> Result<Case> {
        let flags = Flags::parse(&case.args);
        if !self.judge.runs_passes() || flags.passes().is_empty() {
            return Ok(case);
        }
        let mut args = flags.retain_settings(|_| false).to_args();
        args.push("--dump-pass-pipeline".to_owned());
        let dump = self.judge.print("", &args)?.map(|printed| printed.stderr).unwrap_or_default();
        let text: String = dump.lines().skip_while(|line| !line.contains('(')).map(str::trim).collect();
        let expanded = Pipeline::parse(&text).ok().filter(|pipeline| pipeline.passes().len() > flags.passes().len());
        let Some(pipeline) = expanded else { return Ok(case) };
        let expanded = Case { input: case.input.clone(), args: flags.with_pipeline(pipeline).to_args() };
        Ok(if self.accepts(&expanded, "passes")? { expanded } else { case })
    }

    fn fewer_passes(&mut self, mut case: Case) -> Result<Case> {
        while self.judge.runs_passes() {
            let fewer = self.descend(Passes::new(&case))?.case();
            match self.restart(&fewer)? {
                Some(restarted) => case = restarted,
                None => return Ok(fewer),
            }
        }
        Ok(case)
    }

    /// Starts from what the first passes make of the program, as many of them as possible.
    fn restart(&mut self, case: &Case) -> Result<Option<Case>> {
        let flags = Flags::parse(&case.args);
        for done in (1..flags.passes().len()).rev() {
            let first = flags.retain_passes(|index, _| index < done);
            let args = flags.retain_passes(|index, _| index >= done).to_args();
            for form in [&[GENERIC][..], &[GENERIC, LOCATIONS]] {
                let Some(input) = self.print(&case.input, &first, form)? else { break };
                let restarted = Case { input, args: args.clone() };
                if self.accepts(&restarted, "restart before the failing pass")? {
                    return Ok(Some(restarted));
                }
            }
        }
        Ok(None)
    }

    /// Leaves the case as it is if it cannot be read, or does not fail once it has been printed again.
    fn smaller_structure(&mut self, case: Case) -> Result<Case> {
        let mut context = Context::new(&case.args, self.judge.log(), self.judge.pack_limit());
        let settings = Flags::parse(&case.args).retain_passes(|_, _| false);
        for form in [&[GENERIC, NO_ALIASES][..], &[GENERIC, LOCATIONS]] {
            let printed = self.print(&case.input, &settings, form)?;
            context.has_properties = printed.as_ref().is_none_or(|generic| generic.contains("<{"));
            // A script may look for custom syntax, or a crash need it.
            for custom in [false, true] {
                context.custom = custom;
                let Some(program) = Program::parse(printed.as_deref().unwrap_or(&case.input), &context) else { break };
                if self.accepts(&program.case(), "reading")? {
                    return Ok(self.descend(program)?.case());
                }
            }
        }
        tracing::info!("the failure does not survive reading and printing the program, so only its text is reduced");
        Ok(case)
    }

    /// The case as the tool prints it, in custom syntax if the failure survives that.
    pub(super) fn present(&mut self, case: Case) -> Result<Case> {
        let settings = Flags::parse(&case.args).retain_passes(|_, _| false);
        let with_locations = [LOCATIONS, NO_ALIASES];
        let forms = [&[NO_ALIASES][..], &with_locations];
        for form in forms.into_iter().take(if case.input.contains("loc(") { 2 } else { 1 }) {
            let Some(printed) = self.print(&case.input, &settings, form)? else { break };
            let whole = format!("{}\n", printed.trim_end());
            for input in without_module(&whole).into_iter().chain([whole]) {
                let shown = Case { input, args: case.args.clone() };
                if self.accepts(&shown, "custom syntax")? {
                    return Ok(shown);
                }
            }
        }
        let bare = without_module(&case.input).map(|input| Case { input, args: case.args.clone() });
        Ok(self.first_accepted(Vec::from_iter(bare), "custom syntax")?.unwrap_or(case))
    }

    /// Last, since settings such as `--mlir-disable-threading` keep the search steady.
    fn fewer_settings(&mut self, mut case: Case) -> Result<Case> {
        let settings = if self.judge.runs_passes() { Flags::parse(&case.args).settings() } else { Vec::new() };
        for setting in settings {
            let args = Flags::parse(&case.args).retain_settings(|other| other != setting).to_args();
            let fewer = Case { input: case.input.clone(), args };
            if self.accepts(&fewer, "flags")? {
                case = fewer;
            }
        }
        Ok(case)
    }

    fn print(&self, input: &str, flags: &Flags, form: &[&str]) -> Result<Option<String>> {
        crate::interrupt::check()?;
        let needed = flags.retain_settings(|setting| SETTINGS_TO_READ.contains(&name_of(setting)));
        let mut args = if self.judge.runs_passes() { needed.to_args() } else { Vec::new() };
        args.extend([UNREGISTERED].iter().chain(form).map(ToString::to_string));
        Ok(self.judge.print(input, &args)?.map(|printed| printed.stdout))
    }
}

/// What a plain module holds, since the parser puts a module around it anyway.
fn without_module(text: &str) -> Option<String> {
    let wrappers = [("module {\n", "}"), ("\"builtin.module\"() ({\n", "}) : () -> ()")];
    let body = wrappers.iter().find_map(|(open, close)| text.trim_end().strip_prefix(open)?.strip_suffix(close))?;
    let lines = body.lines().flat_map(|line| [line.strip_prefix("  ").unwrap_or(line), "\n"]);
    Some(lines.collect()).filter(|body: &String| tokens::count(body) > 0)
}
