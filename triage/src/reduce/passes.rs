//! The stages that work on the flags: fewer passes, a later start, and the pass that a maintainer would expect.

use anyhow::Result;
use shakedown_passes::syntax::Pipeline;

use super::obvious::{CANONICALIZE, own_passes};
use super::pipeline::Passes;
use super::safeguards::is_safeguard;
use super::search::Search;
use super::spelling::{Spelling, has_locations};
use crate::tool::Case;
use crate::tool::flags::{Flags, GENERIC, LOCATIONS, NO_ALIASES, flag_name, pass_names};

/// How many passes are tried as the culprit's own.
const MOST_OWN_PASSES: usize = 3;

impl Search<'_> {
    /// The flags that are ours to change.
    pub(super) fn flags(&self, case: &Case) -> Flags {
        Flags::parse(if self.test.runs_passes() { &case.args } else { &[] })
    }

    pub(super) fn fewer_passes(&mut self, mut case: Case) -> Result<Case> {
        while self.test.runs_passes() {
            let fewer = self.descend(Passes::new(&case, self.safeguards(&case)?), case, None)?;
            match self.restart(&fewer)? {
                Some(restarted) => case = restarted,
                None => return Ok(fewer),
            }
        }
        Ok(case)
    }

    /// Spells out the flags that stand for whole pipelines, and drops their passes one by one.
    pub(super) fn fewer_of_pipelines(&mut self, case: Case) -> Result<Case> {
        let flags = self.flags(&case);
        if flags.passes().iter().all(|call| call.name == CANONICALIZE) {
            return Ok(case);
        }
        let listed = self.test.help()?.into_iter().flat_map(|help| &help.passes);
        if !listed.filter(|pass| pass.is_pipeline).any(|pass| flags.passes().iter().any(|call| call.name == pass.name))
        {
            return Ok(case);
        }
        let text = self.test.pipeline(&flags.retain_settings(|_| false).to_args())?.unwrap_or_default();
        let expanded = Pipeline::parse(&text).ok().filter(|pipeline| pipeline.passes().len() > flags.passes().len());
        let Some(pipeline) = expanded else { return Ok(case) };
        let expanded = Case { input: case.input.clone(), args: flags.with_pipeline(pipeline).to_args() };
        if self.accepts(&expanded, "passes")? { self.fewer_passes(expanded) } else { Ok(case) }
    }

    /// Starts from what the first passes make of the program, as many of them as possible.
    fn restart(&mut self, case: &Case) -> Result<Option<Case>> {
        let flags = self.flags(case);
        for done in (1..flags.passes().len()).rev() {
            let first = flags.retain_passes(|index, _| index < done);
            let args = flags.retain_passes(|index, _| index >= done).to_args();
            let exact = [GENERIC, LOCATIONS];
            let forms = [&[NO_ALIASES][..], &exact[..1 + usize::from(has_locations(&case.input))]];
            // If stray memory faults only for one way of writing a program, it does so by luck, which ends with the next edit.
            for form in forms.into_iter().take(if self.test.reads_stray_memory() { 1 } else { 2 }) {
                let Some(input) = self.print(case, &Spelling::new(&first, form))? else { break };
                let restarted = Case { input, args: args.clone() };
                if self.accepts(&restarted, "restart before the failing pass")? {
                    return Ok(Some(restarted));
                }
            }
        }
        Ok(None)
    }

    /// No pass at all, or else `--canonicalize`, which runs every fold and most patterns.
    pub(super) fn plainest_pass(&mut self, case: Case) -> Result<Case> {
        if self.flags(&case).passes().is_empty() {
            return Ok(case);
        }
        let mut cases = vec![self.under(&case, None)];
        cases.extend(self.may_change_pass().then(|| self.under(&case, Some(CANONICALIZE))));
        Ok(self.first_accepted(cases, "the most obvious pass")?.unwrap_or(case))
    }

    /// The pass of the code that fails, in place of one that only happens to run that code.
    pub(super) fn own_pass(&mut self, case: Case) -> Result<Case> {
        let (test, names) = (self.test, pass_names(&case.args));
        let ([present], Some(failure)) = (&names[..], test.failure()) else { return Ok(case) };
        if present == CANONICALIZE || !self.may_change_pass() {
            return Ok(case);
        }
        let Some(help) = test.help()? else { return Ok(case) };
        let own = own_passes(help, failure, &case.input, present).into_iter().take(MOST_OWN_PASSES);
        let cases = own.map(|pass| self.under(&case, Some(pass))).collect();
        Ok(self.first_accepted(cases, "the most obvious pass")?.unwrap_or(case))
    }

    /// Names the op that a pass runs on.
    pub(super) fn usual_nesting(&mut self, case: Case) -> Result<Case> {
        let args = case.args.iter().map(|arg| arg.replace("(any(", "(func.func(").replace(",any(", ",func.func("));
        let named = Case { input: case.input.clone(), args: args.collect() };
        Ok(if self.test.runs_passes() && self.accepts(&named, "nesting")? { named } else { case })
    }

    /// A failure without a stack is known by its pass, unless a fold was found to cause it.
    fn may_change_pass(&self) -> bool {
        let signature = self.test.failure().map(|failure| &failure.signature);
        self.test.runs_passes() && signature.is_some_and(|signature| signature.kind().is_crash() || signature.is_fold())
    }

    fn under(&self, case: &Case, pass: Option<&str>) -> Case {
        let args = self.flags(case).settings().into_iter().chain(pass.map(|pass| format!("--{pass}")));
        Case { input: case.input.clone(), args: args.collect() }
    }

    /// A compiler's options often make sense only together, so first all go at once.
    pub(super) fn fewer_options(&mut self, mut case: Case) -> Result<Case> {
        let mut options = if self.test.takes_options() { case.args.clone() } else { Vec::new() };
        let guards = |flag: &str| is_safeguard(flag_name(flag), flag.split_once('=').map(|(_, value)| value), None);
        options.retain(|option| !(self.holds_wrong_code() && guards(option)));
        for dropped in [&options[..]].into_iter().chain(options.chunks(1)) {
            let mut fewer = case.clone();
            fewer.args.retain(|option| !dropped.contains(option));
            if fewer != case && self.accepts(&fewer, "flags")? {
                case = fewer;
            }
        }
        Ok(case)
    }

    pub(super) fn fewer_settings(&mut self, mut case: Case, is_tried: fn(&str) -> bool) -> Result<Case> {
        for setting in self.flags(&case).settings().into_iter().filter(|setting| is_tried(setting)) {
            let args = self.flags(&case).retain_settings(|other| other != setting).to_args();
            let fewer = Case { input: case.input.clone(), args };
            if self.accepts(&fewer, "flags")? {
                case = fewer;
            }
        }
        Ok(case)
    }
}
