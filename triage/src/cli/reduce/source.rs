//! From what the user named to a case and the target to run it on.

use std::path::Path;

use anyhow::{Context, Result, bail};

use super::{Args, progress};
use crate::report::{self, Command, Report};
use crate::signature::Signature;
use crate::store::Bucket;
use crate::target::{Case, RunOptions, Target};
use crate::text::one_line;

pub(super) struct Source {
    pub(super) target: Target,
    pub(super) case: Case,
    pub(super) bucket: Option<Bucket>,
    /// The failure that was seen already, on this very target.
    seen: Option<Signature>,
}

impl Source {
    pub(super) fn open(args: &Args) -> Result<Self> {
        if let Some(id) = bucket_id(&args.input) {
            let bucket = args.store.open().and_then(|store| store.find(id));
            return Self::of_bucket(args, bucket.with_context(|| format!("{id} is neither a file nor a bucket"))?);
        }
        let target = args.target.open()?.sharing_symbolizer();
        let text = target.read_program(&args.input)?;
        let has_own_command = !args.flags.is_empty() || args.test.is_some();
        let is_named_program =
            args.input.extension().is_some_and(|extension| extension == "mlir" || extension == "mlirbc");
        // What crashes a parser may look like anything, and must not be repaired.
        let is_program = is_named_program || report::is_program(&text);
        let report = if is_program && has_own_command { Report::default() } else { Report::parse(&text) };
        if report.input().is_none() && report.signature.is_some() && !is_program {
            bail!("{} shows a failure but holds no program; name the program itself", args.input.display());
        }
        if report.input().is_none() || is_program && report.commands.is_empty() {
            let args = if has_own_command { args.flags.clone() } else { report.args().to_vec() };
            return Ok(Self { target, case: Case { input: text, args }, bucket: None, seen: None });
        }
        Self::of_report(args, target, report)
    }

    fn of_bucket(args: &Args, bucket: Bucket) -> Result<Self> {
        let found_on = &bucket.best().target;
        let mut options = args.target.clone();
        if options.target.is_none() {
            // A store may come from elsewhere, so it does not get to choose what is run.
            if let Some(executable) = &found_on.executable {
                bail!("bucket {} was found on {}; name that tool with --target", bucket.id, one_line(executable, 200));
            }
            options.faults.faults = options.faults.faults.or_else(|| found_on.faults.clone());
        }
        let source = Self::of_report(args, options.open()?.sharing_symbolizer(), Report::of_bucket(&bucket)?)?;
        let seen = match &source.seen {
            Some(other) if *other != bucket.signature && !source.ever_shows(&bucket.signature)? => Some(other.clone()),
            _ => Some(bucket.signature.clone()),
        };
        Ok(Self { bucket: Some(bucket), seen, ..source })
    }

    fn of_report(args: &Args, target: Target, mut report: Report) -> Result<Self> {
        if !args.flags.is_empty() || args.test.is_some() {
            report.commands = vec![Command { args: args.flags.clone(), source: report::Source::User }];
        }
        let replay = report::replay(&report, &target, 1)?.context("the report holds no program")?;
        // Where nothing crashed, the reduction goes on to look for subtler failures.
        let caveat = replay.caveat.iter().filter(|_| replay.best.failure.is_some());
        report.notes.iter().chain(&replay.notes).chain(caveat).for_each(|note| progress::say(&format!("note: {note}")));
        let seen = replay.best.failure.map(|failure| failure.signature);
        Ok(Self { target, case: replay.best.case, bucket: None, seen })
    }

    /// A stray pointer fails in several ways, so one run does not show that a bucket's own failure is gone.
    fn ever_shows(&self, signature: &Signature) -> Result<bool> {
        const TRIES: usize = 10;
        let options = RunOptions::expecting(signature.kind());
        for _ in 0..if signature.kind().is_crash() { TRIES } else { 1 } {
            if self.target.judge(&self.case, &options)?.failure().is_some_and(|failure| failure.signature == *signature)
            {
                return Ok(true);
            }
        }
        Ok(false)
    }

    pub(super) fn expected(&self) -> Option<&Signature> {
        self.seen.as_ref()
    }
}

fn bucket_id(input: &Path) -> Option<&str> {
    let is_id = |name: &&str| name.len() <= 12 && name.bytes().all(|digit| digit.is_ascii_hexdigit());
    input.to_str().filter(is_id).filter(|_| !input.exists())
}
