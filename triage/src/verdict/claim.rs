//! What a report or a bucket says goes wrong, and whether a target could show it.

use anyhow::Result;
use lazy_regex::regex;

use super::{Checked, Judge, Oracle, Oracles, Rate, oracle_for, oracle_name};
use crate::signature::{Kind, Signature};
use crate::text::one_line;
use crate::tool::flags::{ALLOW_UNREGISTERED, has_flag, pass_names};
use crate::tool::{self, Case, Identity, Target};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Phase {
    Parser,
    Verifier,
    Passes,
}

/// The default claims nothing, so every oracle is asked.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Claim<'a> {
    pub(crate) signature: Option<&'a Signature>,
    /// What the words of a report say, where no log does.
    pub(crate) alleged: Option<Kind>,
    /// What the failing tool printed.
    pub(crate) log: &'a str,
    pub(crate) found_on: Option<&'a Identity>,
    pub(crate) is_flaky: bool,
    /// How often it showed, if it comes and goes and that was measured.
    pub(crate) rate: Option<Rate>,
    /// The tool that failed refused the program, or failed on it with no pass.
    pub(crate) invalid_input: bool,
    /// That tool is known to have had every dialect of the program.
    pub(crate) all_registered: bool,
}

impl Claim<'_> {
    pub(crate) fn kind(&self) -> Option<Kind> {
        self.signature.map(Signature::kind).or(self.alleged)
    }

    pub(super) fn judge<'t>(&self, target: &'t Target) -> Judge<'t> {
        let Some(kind) = self.kind() else { return Judge::new(target, Oracles::all()) };
        let mut judge = Judge::expecting(target, kind);
        // The other oracles are cheap on the built-in pipeline only.
        let others = if target.is_built_in() { Oracles::all() } else { Oracle::InvalidOutput.into() };
        judge.oracles |= Judge::new(target, others | self.alleged.map_or(Oracle::Crash, oracle_for)).oracles;
        // A build with no sanitizer can still show what one has reported.
        if self.signature.is_some_and(Signature::is_use_after_free) {
            judge.oracles |= Judge::new(target, Oracle::UseAfterFree).oracles;
        }
        judge.is_claimed = true;
        judge.is_alleged = kind == Kind::WrongCode;
        judge
    }

    /// The fewest runs without the failure that show it to be gone.
    pub(super) fn runs_to_rule_out(&self) -> usize {
        let rate = match self.kind() {
            _ if self.is_flaky => Rate::LEAST,
            Some(kind) if kind.is_crash() && self.found_on.is_none() => Rate::LEAST,
            // A stored crash without the mark has failed in each of only a few runs.
            Some(kind) if kind.is_memory_fault() => Rate::one_in(4),
            Some(kind) if kind.is_crash() => Rate::one_in(2),
            _ => Rate::ALWAYS,
        };
        rate.runs_to_rule_out().max(self.rate.map_or(1, |rate| rate.halved().runs_to_rule_out()))
    }

    /// Where the tool was when it failed.
    pub(super) fn phase(&self) -> Phase {
        match self.invalid_input {
            false => Phase::Passes,
            true if regex!(r"(?i)verif").is_match(self.log) => Phase::Verifier,
            true => Phase::Parser,
        }
    }

    /// Whether the trace shows that no pass is needed.
    pub(crate) fn needs_no_pass(&self) -> bool {
        regex!(r"parseSourceFile|MLIR Parser:").is_match(self.log)
    }

    /// Why `target` is no tool to try a stored failure on, if it is not.
    pub(super) fn wrong_tool(&self, target: &Target) -> Option<String> {
        let found_on = self.found_on?;
        let kind = found_on.executable.as_deref().and_then(tool::Kind::of_name);
        let is_other_kind = kind.is_some_and(|kind| kind != target.kind());
        (found_on.executable.is_none() != target.is_built_in() || is_other_kind)
            .then(|| format!("it was found on {}; name such a tool with --target", one_line(found_on.name(), 200)))
    }

    /// Why the failure could not have shown on `target` even if the bug is there, if that is so.
    pub(super) fn obstacle(&self, target: &Target, case: &Case) -> Result<Option<String>> {
        if let Some(faults) = self.found_on.and_then(|found_on| found_on.faults.as_deref()) {
            let is_on = |fault| target.faults().is_some_and(|on| on == "all" || on.split(',').any(|on| on == fault));
            let needed = self.signature.and_then(Signature::planted_fault).unwrap_or(faults);
            if !needed.split(',').all(is_on) {
                return Ok(Some(format!("it was found with planted faults; pass --faults {}", one_line(faults, 100))));
            }
        }
        if target.is_built_in() {
            return Ok(None);
        }
        if self.needs_assertions() && !target.identity().has_assertions() {
            return Ok(Some("this build has no assertions, so the failure may not show; try one that has them".into()));
        }
        if self.kind() == Some(Kind::Sanitizer) && !target.executor().has_sanitizer()? {
            return Ok(Some("this build has no sanitizer, so the failure may not show; try one that has it".into()));
        }
        let missing = self.missing_dialect(target, case)?;
        Ok(missing.map(|dialect| format!("the target lacks the dialect `{dialect}`; try a build that has it")))
    }

    /// Code inside an assertion can crash too. A project may have assertions of its own that `--version` does not
    /// tell of, so a stored failure is compared like with like.
    fn needs_assertions(&self) -> bool {
        match self.found_on {
            Some(found_on) => found_on.has_assertions() && self.kind().is_some_and(Kind::is_crash),
            None => matches!(self.kind(), Some(Kind::Assertion | Kind::Unreachable)),
        }
    }

    /// Under `--allow-unregistered-dialect`, the ops of a dialect that the target lacks are carried along unseen.
    fn missing_dialect(&self, target: &Target, case: &Case) -> Result<Option<String>> {
        if !has_flag(&case.args, ALLOW_UNREGISTERED) || self.kind().is_none() {
            return Ok(None);
        }
        let (listed, passes) = (&target.help()?.dialects, pass_names(&case.args));
        let matters = |dialect: &str| {
            self.all_registered
                || self.log.contains(&format!("{dialect}::"))
                || passes.iter().any(|pass| format!("-{pass}-").contains(&format!("-{}-", dialect.replace('_', "-"))))
        };
        let used = regex!(r#""(\w+)\.[\w.]+"\(|[!#](\w+)\.\w"#).captures_iter(&case.input);
        let mut used = used.filter_map(|found| Some(found.get(1).or(found.get(2))?.as_str()));
        let missing =
            used.find(|dialect| !listed.is_empty() && !listed.iter().any(|has| has == dialect) && matters(dialect));
        Ok(missing.map(str::to_owned))
    }

    /// Why a run that did not fail says nothing about the claim, if its oracle came to no conclusion.
    pub(super) fn unchecked(&self, checked: &Checked) -> Option<String> {
        let oracle = oracle_for(self.kind()?);
        let pass = self.signature.and_then(Signature::function);
        let is_past_its_pass = pass.is_some_and(|pass| checked.compared_passes.iter().any(|compared| compared == pass));
        match oracle {
            Oracle::WrongCode if !checked.oracles.contains(oracle) && !is_past_its_pass => {
                let why = checked.uncompared.as_deref().unwrap_or("the target prints no MLIR");
                Some(format!("the results could not be compared: {why}{}", checked.about_execution()))
            }
            Oracle::RoundTrip if !checked.oracles.contains(oracle) => Some("the output could not be read back".into()),
            Oracle::NonConvergence | Oracle::Nondeterminism | Oracle::Slow if !checked.oracles.contains(oracle) => {
                Some(format!("the target cannot be checked for {}", oracle_name(oracle)))
            }
            _ => None,
        }
    }
}
