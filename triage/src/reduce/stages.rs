//! The order of work: parts of the file, passes, structure, text, and again while that gains anything.

use anyhow::Result;
use shakedown_passes::syntax::Pipeline;

use super::Size;
use super::edits::Subject;

use super::pipeline::Passes;
use super::search::Search;
use super::spelling::{Spelling, without_module};
use super::structure::{Context, Program};
use super::text::Text;
use crate::tool::Case;
use crate::tool::flags::{ALLOW_UNREGISTERED, Flags, GENERIC, LOCATIONS, NO_ALIASES, SPLIT, UNVERIFIED, flag_name};
use crate::tool::pack::split;

impl Search<'_> {
    pub(super) fn reduce(&mut self, original: &Case) -> Result<Case> {
        let case = self.one_part(original.clone())?;
        let case = self.expand_pipelines(case)?;
        let case = self.fewer_passes(case)?;
        let (mut case, mut spelling) = self.present(case)?;
        let mut smallest: Option<Case> = None;
        let result = loop {
            let mut shown = self.smaller_structure(case, spelling.as_ref())?;
            if spelling.is_none() {
                (shown, spelling) = self.present(shown)?;
            }
            // Text edits could otherwise turn real ops into nonsense that the tool merely lets pass.
            let shown = self.fewer_settings(shown, |setting| flag_name(setting) == flag_name(ALLOW_UNREGISTERED))?;
            let edited =
                self.descend(Text::new(shown.clone(), spelling.is_some()), shown.clone(), spelling.as_ref())?;
            case = self.fewer_passes(edited.clone())?;
            if case.input != edited.input {
                (case, spelling) = self.present(case)?;
            }
            if case == shown {
                case = self.without_passes(case)?;
            }
            // Printing may add as much as the edits of the text take away.
            if let Some(before) = smallest.take_if(|before| Size::of(before) <= Size::of(&case)) {
                break self.without_passes(before)?;
            }
            if case == shown {
                break case;
            }
            smallest = Some(case.clone());
        };
        self.fewer_settings(result, |_| true)
    }

    fn without_passes(&mut self, case: Case) -> Result<Case> {
        let bare = Case { input: case.input.clone(), args: self.flags(&case).settings() };
        Ok(if self.test.runs_passes() && self.accepts(&bare, "passes")? { bare } else { case })
    }

    /// Of a file that the tool splits, the one part that fails.
    fn one_part(&mut self, case: Case) -> Result<Case> {
        let is_split = |arg: &String| flag_name(arg) == flag_name(SPLIT);
        let Some(flag) = case.args.iter().find(|arg| is_split(arg)) else { return Ok(case) };
        let marker = flag.split_once('=').map(|(_, marker)| marker).filter(|marker| !marker.is_empty());
        let args: Vec<String> = case.args.iter().filter(|arg| !is_split(arg)).cloned().collect();
        let part = |input: &str| Case { input: input.to_owned(), args: args.clone() };
        let parts = split::parts(&case.input, marker).map(part).collect();
        Ok(self.first_accepted(parts, "parts of the file")?.unwrap_or(case))
    }

    /// Spells out the flags that stand for whole pipelines, so that their passes can be dropped one by one.
    fn expand_pipelines(&mut self, case: Case) -> Result<Case> {
        let flags = self.flags(&case);
        if flags.passes().is_empty() {
            return Ok(case);
        }
        let text = self.test.pipeline(&flags.retain_settings(|_| false).to_args())?.unwrap_or_default();
        let expanded = Pipeline::parse(&text).ok().filter(|pipeline| pipeline.passes().len() > flags.passes().len());
        let Some(pipeline) = expanded else { return Ok(case) };
        let expanded = Case { input: case.input.clone(), args: flags.with_pipeline(pipeline).to_args() };
        Ok(if self.accepts(&expanded, "passes")? { expanded } else { case })
    }

    fn fewer_passes(&mut self, mut case: Case) -> Result<Case> {
        while self.test.runs_passes() {
            let fewer = self.descend(Passes::new(&case), case, None)?;
            match self.restart(&fewer)? {
                Some(restarted) => case = restarted,
                None => return Ok(fewer),
            }
        }
        Ok(case)
    }

    /// Starts from what the first passes make of the program, as many of them as possible.
    fn restart(&mut self, case: &Case) -> Result<Option<Case>> {
        let flags = self.flags(case);
        for done in (1..flags.passes().len()).rev() {
            let first = flags.retain_passes(|index, _| index < done);
            let args = flags.retain_passes(|index, _| index >= done).to_args();
            for form in [&[GENERIC][..], &[GENERIC, LOCATIONS]] {
                let Some(input) = self.print(case, &Spelling::new(&first, form))? else { break };
                let restarted = Case { input, args: args.clone() };
                if self.accepts(&restarted, "restart before the failing pass")? {
                    return Ok(Some(restarted));
                }
            }
        }
        Ok(None)
    }

    /// The case in custom syntax and how to get that, if the failure survives it.
    fn present(&mut self, case: Case) -> Result<(Case, Option<Spelling>)> {
        let forms = [&[NO_ALIASES][..], &[LOCATIONS, NO_ALIASES]];
        for form in forms.into_iter().take(if case.input.contains("loc(") { 2 } else { 1 }) {
            let mut spelling = self.spelling(&case, form);
            let Some(printed) = self.print(&case, &spelling)? else { break };
            for is_bare in [true, false] {
                spelling.is_bare = is_bare;
                let shown = Case { input: spelling.tidy(&printed), args: case.args.clone() };
                if self.accepts(&shown, "custom syntax")? {
                    return Ok((shown, Some(spelling)));
                }
            }
        }
        let bare = without_module(&case.input).map(|input| Case { input, args: case.args.clone() });
        Ok((self.first_accepted(Vec::from_iter(bare), "custom syntax")?.unwrap_or(case), None))
    }

    /// Leaves the case as it is if it cannot be read, or does not fail once it has been printed again.
    fn smaller_structure(&mut self, case: Case, spelling: Option<&Spelling>) -> Result<Case> {
        let mut context = Context::new(&case.args, self.test.log(), self.test.packs());
        let mut form = vec![GENERIC];
        form.extend(case.input.contains("loc(").then_some(LOCATIONS));
        let mut generic = self.print(&case, &self.spelling(&case, &form))?;
        if generic.is_none() {
            form.extend(UNVERIFIED);
            generic = self.print(&case, &self.spelling(&case, &form))?;
        }
        context.has_properties = generic.as_ref().is_none_or(|generic| generic.contains("<{"));
        // Where the tool cannot print custom syntax, a script or a crash may still need it.
        for custom in [false, true] {
            context.custom = custom;
            let Some(program) = Program::parse(generic.as_deref().unwrap_or(&case.input), &context) else { break };
            if spelling.is_some() {
                return self.descend(program, case, spelling);
            }
            let printed = program.case();
            if self.accepts(&printed, "reading")? {
                return self.descend(program, printed, None);
            }
        }
        tracing::info!("the failure does not survive reading and printing the program, so only its text is reduced");
        Ok(case)
    }

    /// Most go last, since settings such as `--mlir-disable-threading` keep the search steady.
    fn fewer_settings(&mut self, mut case: Case, is_tried: fn(&str) -> bool) -> Result<Case> {
        for setting in self.flags(&case).settings().into_iter().filter(|setting| is_tried(setting)) {
            let args = self.flags(&case).retain_settings(|other| other != setting).to_args();
            let fewer = Case { input: case.input.clone(), args };
            if self.accepts(&fewer, "flags")? {
                case = fewer;
            }
        }
        Ok(case)
    }

    /// The flags that are ours to change.
    fn flags(&self, case: &Case) -> Flags {
        Flags::parse(if self.test.runs_passes() { &case.args } else { &[] })
    }

    fn spelling(&self, case: &Case, form: &[&str]) -> Spelling {
        Spelling::new(&self.flags(case).retain_passes(|_, _| false), form)
    }

    fn print(&self, case: &Case, spelling: &Spelling) -> Result<Option<String>> {
        self.check_stop()?;
        Ok(self.test.print_each(&[case], &spelling.flags)?.texts.pop().flatten())
    }
}
