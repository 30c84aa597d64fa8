//! From what a user names for reduction to the case that fails, and how.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};

use super::repro;
use crate::files;
use crate::issue::{self, Command, Report};
use crate::signature::Signature;
use crate::store::Bucket;
use crate::tool::{Case, Target};
use crate::verdict::{Outcome, Reruns, Trial};

pub(crate) struct Source {
    /// In a pipe, the tool that fails.
    pub(crate) target: Target,
    pub(crate) case: Case,
    pub(crate) bucket: Option<Bucket>,
    /// The failure that was seen already, on this very target.
    pub(crate) expected: Option<Signature>,
    pub(crate) notes: Vec<String>,
}

impl Source {
    /// `flags` replace those of the file. Unless it `holds_failure`, a script or a pattern says what is interesting.
    pub(crate) fn of_file(path: &Path, target: Target, flags: Option<&[String]>, holds_failure: bool) -> Result<Self> {
        let file = files::read(path)?;
        let text = target.program_in(&file)?;
        // What crashes a parser may look like anything, and must not be repaired.
        let is_program = file.is_bytecode() || file.is_named_program() || issue::is_program(&text);
        let report = match (is_program, flags) {
            (true, Some(_)) => Report::default(),
            (true, None) => Report::of_program(&text),
            (false, _) => Report::from_bytes(&file.bytes),
        };
        if report.input().is_none() && report.signature.is_some() {
            bail!("{} shows a failure but holds no program; name the program itself", path.display());
        }
        if report.input().is_none() || is_program && report.commands.is_empty() {
            let case = Case { input: text, args: flags.map_or_else(|| report.args(), <[_]>::to_vec) };
            return Ok(Self { target, case, bucket: None, expected: None, notes: Vec::new() });
        }
        Self::of_report(report, &target, flags, holds_failure)
    }

    pub(crate) fn of_report(
        mut report: Report,
        target: &Target,
        flags: Option<&[String]>,
        holds_failure: bool,
    ) -> Result<Self> {
        if let Some(flags) = flags {
            report.commands = vec![Command::new(flags.to_vec(), issue::Source::User)];
        }
        let reruns = if holds_failure { Reruns::TO_DECIDE } else { Reruns::UntilFailure(1) };
        let replay = repro::replay(&report, target, reruns)?.context("the report holds no program")?;
        let Trial { outcome, target, case, failure, detail, .. } = replay.best;
        if holds_failure {
            let name = target.name();
            ensure!(outcome.is_conclusive(), "it could not be tried on {name}: {detail}");
            let is_claimed = report.claim().kind().is_some();
            let advice = "To reduce that instead, save the program alone and name it with its flags.";
            ensure!(outcome != Outcome::Different, "{name} does not show the reported failure, but {detail}\n{advice}");
            ensure!(outcome.is_failure() || !is_claimed, "{name} does not show the reported failure ({detail})");
        }
        let notes = report.notes.into_iter().chain(replay.notes.into_iter().filter(|_| failure.is_some())).collect();
        Ok(Self { target, case, bucket: report.bucket, expected: failure.map(|failure| failure.signature), notes })
    }
}
