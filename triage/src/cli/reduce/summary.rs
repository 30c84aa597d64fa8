//! What a reduction came to, in words and as JSON.

use std::fmt;
use std::path::Path;
use std::time::Duration;

use serde::Serialize;

use super::{Destination, Source};
use crate::reduce::{Flaw, Reduction, Size};
use crate::signature::{Kind, Signature};
use crate::store::Recorded;
use crate::text::one_line;
use crate::verdict::Rate;

/// A result of at most this many lines is shown.
const MOST_LINES: usize = 40;

#[derive(Serialize)]
pub(super) struct Summary<'a> {
    args: &'a [String],
    runs: u64,
    output: Option<String>,
    command: Option<String>,
    failure: Option<Bug>,
    before: Size,
    after: Size,
    flaky: Option<Rate>,
    complete: bool,
    needs: &'a [Flaw],
    invalid_input: bool,
    side_findings: Vec<Bug>,
    #[serde(skip)]
    program: &'a str,
    #[serde(skip)]
    elapsed: Duration,
}

#[derive(Serialize)]
struct Bug {
    id: String,
    kind: Kind,
    title: String,
}

impl Bug {
    fn of(signature: &Signature) -> Self {
        Self { id: signature.id(), kind: signature.kind(), title: one_line(&signature.title(), 300) }
    }
}

impl<'a> Summary<'a> {
    pub(super) fn new(
        source: &Source,
        reduction: &'a Reduction,
        destination: &Destination,
        side_findings: &[Recorded],
        further_runs: u64,
        elapsed: Duration,
    ) -> Self {
        let kind = reduction.failure.as_ref().map(|failure| failure.signature.kind());
        let command = |path: &Path| {
            let command = source.target.command_line(&reduction.case.args, path);
            kind.iter().flat_map(|kind| kind.environment()).chain([command]).collect::<Vec<_>>().join(" ")
        };
        Self {
            args: &reduction.case.args,
            runs: reduction.runs + further_runs,
            output: destination.path().map(|path| path.to_string_lossy().into_owned()),
            command: destination.path().filter(|_| destination.has_command()).map(command),
            failure: reduction.failure.as_ref().map(|failure| Bug::of(&failure.signature)),
            before: Size::of(&source.case),
            after: Size::of(&reduction.case),
            flaky: reduction.flaky,
            complete: reduction.complete,
            needs: &reduction.needs,
            invalid_input: reduction.invalid_input,
            side_findings: side_findings.iter().map(|recorded| Bug::of(&recorded.bucket.signature)).collect(),
            program: &reduction.case.input,
            elapsed,
        }
    }
}

impl fmt::Display for Summary<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(failure) = &self.failure {
            writeln!(f, "{}  {}", failure.id, failure.title)?;
        }
        let (before, after, runs, seconds) = (self.before, self.after, self.runs, self.elapsed.as_secs_f64());
        writeln!(f, "From {before} to {after}, in {runs} runs and {seconds:.1} s.")?;
        if let Some(Rate { failures, runs }) = self.flaky {
            writeln!(f, "It is flaky: the result failed in {failures} of {runs} runs.")?;
        }
        let needs =
            self.needs.iter().map(ToString::to_string).chain(self.invalid_input.then(|| "invalid input".into()));
        let needs: Vec<String> = needs.collect();
        if self.complete && !needs.is_empty() {
            writeln!(f, "It needs {}: no other form that was tried fails.", needs.join(" and "))?;
        }
        if !self.complete {
            writeln!(f, "The search did not come to its end. Reduce the result to go on.")?;
        }
        if let Some(output) = &self.output {
            if self.program.lines().nth(MOST_LINES).is_none() {
                writeln!(f)?;
                self.program.lines().try_for_each(|line| writeln!(f, "  {}", one_line(line, 400)))?;
            }
            writeln!(f, "\nWrote {}", one_line(output, 400))?;
        }
        if let Some(command) = &self.command {
            writeln!(f, "  {command}")?;
        }
        if !self.side_findings.is_empty() {
            writeln!(f, "\nCandidates crashed in other ways too. `shakedown show ID` has them:")?;
        }
        self.side_findings.iter().try_for_each(|bug| writeln!(f, "  {}  {}", bug.id, bug.title))
    }
}
