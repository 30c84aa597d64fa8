//! From what a run did to a verdict.

use anyhow::Result;

use super::dumps::{WHOLE_PROGRAMS, dumps};
use super::{Case, Exit, Oracles, Run, RunOptions, Target};
use crate::signature::{Kind, Signature};

const DUMP_BEFORE_EACH_PASS: &str = "--mlir-print-ir-before-all";

#[derive(Clone, Debug)]
pub(crate) struct Failure {
    pub(crate) signature: Signature,
    pub(crate) log: String,
}

#[derive(Clone, Debug)]
pub(crate) enum Verdict {
    Accepted,
    /// The tool declined the input or the flags in an orderly way.
    Rejected {
        log: String,
    },
    Failed(Failure),
}

impl Verdict {
    /// What happened, on one line. The text is the tool's, so it is untrusted.
    pub(crate) fn summary(&self) -> String {
        match self {
            Self::Accepted => "accepted".to_owned(),
            Self::Rejected { log } => {
                first_error(log).map_or("rejected".to_owned(), |error| format!("rejected: {error}"))
            }
            Self::Failed(failure) => failure.signature.title(),
        }
    }

    pub(crate) fn failure(self) -> Option<Failure> {
        if let Self::Failed(failure) = self { Some(failure) } else { None }
    }
}

impl Run {
    /// The signal that ended the tool, also where a script around it passed that on as a status.
    pub(crate) fn signal(&self) -> Option<i32> {
        match self.exit {
            Exit::Signal(signal) => Some(signal),
            Exit::Code(shell_status @ 129..=159) => Some(shell_status - 128),
            Exit::Code(python_status @ 225..=254) => Some(256 - python_status),
            _ => None,
        }
    }

    /// The signature of the crash, if this is one.
    pub(crate) fn crash(&self) -> Option<Signature> {
        match (self.exit, self.signal()) {
            (Exit::TimedOut | Exit::OutOfMemory, _) => None,
            (_, Some(signal)) => Some(Signature::of_crash(&self.stderr, signal)),
            // A diagnostic quotes the input, which may quote a crash. Only sanitizers report with these statuses.
            (Exit::Code(0 | 1), _) if !has_sanitizer_report(&self.stderr) => None,
            _ => Signature::from_log(&self.stderr, None),
        }
    }

    fn stall(&self) -> Option<Kind> {
        match self.exit {
            Exit::TimedOut => Some(Kind::Hang),
            Exit::OutOfMemory => Some(Kind::OutOfMemory),
            _ => self.crash().map(|crash| crash.kind()).filter(|&kind| kind == Kind::OutOfMemory),
        }
    }
}

impl Target {
    pub(crate) fn judge(&self, case: &Case, options: &RunOptions) -> Result<Verdict> {
        if options.expect_stall
            && let Some(failure) = self.stall_in_a_pass(case, options)?
        {
            return Ok(Verdict::Failed(failure));
        }
        let run = self.run(&case.input, &case.args, options)?;
        match run.stall() {
            // Starting over also clears a run that was only held up, as when the machine slept.
            Some(_) if !options.expect_stall => {
                return self.judge(case, &RunOptions { expect_stall: true, ..*options });
            }
            Some(kind) => {
                return Ok(Verdict::Failed(Failure { signature: Signature::new(kind, None, ""), log: run.stderr }));
            }
            None => {}
        }
        if let Some(signature) = run.crash() {
            let signature = if signature.is_anonymous() { self.located(signature, case, options)? } else { signature };
            return Ok(Verdict::Failed(Failure { signature, log: run.stderr }));
        }
        if run.exit == Exit::Code(0) {
            let failure = if run.stdout_is_cut { None } else { self.judge_output(case, &run.stdout, options)? };
            return Ok(failure.map_or(Verdict::Accepted, Verdict::Failed));
        }
        if options.oracles >= Oracles::Output
            && let Some(signature) = self.invalid_output(case, &run.stderr, options)?
        {
            return Ok(Verdict::Failed(Failure { signature, log: run.stderr }));
        }
        Ok(Verdict::Rejected { log: run.stderr })
    }

    /// Tells a crash that left no trace from others: by the op whose fold crashes, or else by the last pass that began.
    fn located(&self, signature: Signature, case: &Case, options: &RunOptions) -> Result<Signature> {
        let options = RunOptions { symbolize: false, ..*options };
        let flags = [&WHOLE_PROGRAMS[..], &[DUMP_BEFORE_EACH_PASS]].concat();
        let run = self.run(&case.input, &with_flags(&case.args, &flags), &options)?;
        let Some(last) = dumps(&run.stderr).last() else { return Ok(signature) };
        Ok(match self.crashing_fold(last.program, &options)? {
            Some(op) => signature.in_fold(&op),
            None => signature.in_pass(last.pass),
        })
    }

    /// A stack sampled in an endless loop differs from run to run, so a stall is known by the last pass that began.
    fn stall_in_a_pass(&self, case: &Case, options: &RunOptions) -> Result<Option<Failure>> {
        let run = self.run(&case.input, &with_flags(&case.args, &[DUMP_BEFORE_EACH_PASS]), options)?;
        let Some(kind) = run.stall() else { return Ok(None) };
        let last = dumps(&run.stderr).last();
        let log = last.map_or(&*run.stderr, |dump| dump.rest).to_owned();
        let planted = Some(Signature::of_stopped(kind, &log)).filter(|signature| signature.planted_fault().is_some());
        let signature = planted.unwrap_or_else(|| Signature::new(kind, last.map(|dump| dump.pass), ""));
        Ok(Some(Failure { signature, log }))
    }

    /// A pass that declines its input does so with or without the verifier. An error that needs the verifier to run
    /// between passes means that a pass broke the program.
    fn invalid_output(&self, case: &Case, log: &str, options: &RunOptions) -> Result<Option<Signature>> {
        let Some(error) = first_error(log).filter(|_| usage_error(log).is_none()) else { return Ok(None) };
        let options = RunOptions { symbolize: false, ..*options };
        let unverified = self.run(&case.input, &with_flags(&case.args, &["--verify-each=false"]), &options)?;
        if first_error(&unverified.stderr) == Some(error) {
            return Ok(None);
        }
        let traced = self.run(&case.input, &with_flags(&case.args, &["--mlir-print-ir-after-failure"]), &options)?;
        let dump = dumps(&traced.stderr).next();
        Ok(dump.map(|dump| Signature::new(Kind::InvalidOutput, Some(dump.pass), error)))
    }
}

/// Without its dashes and its value.
pub(crate) fn flag_name(flag: &str) -> &str {
    flag.trim_start_matches('-').split('=').next().unwrap_or_default()
}

/// LLVM's tools refuse a flag that is given twice.
pub(crate) fn with_flags<'a>(args: &'a [String], flags: &[&'a str]) -> Vec<&'a str> {
    let others =
        args.iter().map(String::as_str).filter(|arg| flags.iter().all(|flag| flag_name(flag) != flag_name(arg)));
    others.chain(flags.iter().copied()).collect()
}

fn has_sanitizer_report(log: &str) -> bool {
    log.lines().any(|line| {
        let is_report = line.starts_with("==") || line.starts_with("SUMMARY: ") || line.starts_with("WARNING: ");
        is_report && line.contains("Sanitizer: ")
            || line.split_once(": runtime error: ").is_some_and(|(place, _)| !place.contains(' '))
    })
}

/// The first error's message, without its place.
pub(crate) fn first_error(log: &str) -> Option<&str> {
    let message = log.lines().find_map(|line| Some(line.split_once("error: ")?.1));
    message.or_else(|| log.lines().find(|line| !line.trim().is_empty()))
}

/// The complaint in a log about an unknown flag, pass or option, with any suggestion.
pub(crate) fn usage_error(log: &str) -> Option<String> {
    const COMPLAINTS: [&str; 6] = [
        "Unknown command line argument",
        "does not refer to a registered pass",
        "no such option",
        "for the --",
        "unknown pass",
        "unknown option",
    ];
    let is_complaint = |line: &&str| COMPLAINTS.iter().any(|complaint| line.contains(complaint));
    let mut lines = log.lines().skip_while(|line| !is_complaint(line));
    let complaint = lines.next()?;
    Some(match lines.next().filter(|line| line.to_lowercase().contains("did you mean")) {
        Some(suggestion) => format!("{complaint}\n{suggestion}"),
        None => complaint.to_owned(),
    })
}
