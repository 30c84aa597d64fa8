//! Options that several commands take. Use them with `#[command(flatten)]`.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use clap::builder::ArgPredicate;
use clap::{Args, ValueHint};

use crate::exec::Limits;
use crate::issue::Report;
use crate::store::{Bucket, Store};
use crate::tool::{INTERPRETER, Target};

#[derive(Args, Clone, Debug)]
pub(crate) struct TargetOptions {
    /// The tool to test: an opt tool, a translator or a compiler driver [default: the built-in pipeline]
    #[arg(long, value_name = "EXE", value_hint = ValueHint::CommandName, conflicts_with = "faults")]
    #[arg(default_value_if("python", ArgPredicate::IsPresent, INTERPRETER))]
    pub(crate) target: Option<PathBuf>,
    #[command(flatten)]
    companions: CompanionOptions,
    #[command(flatten)]
    pub(crate) faults: FaultOptions,
    #[command(flatten)]
    pub(crate) limits: LimitOptions,
}

impl TargetOptions {
    pub(crate) fn open(&self) -> Result<Target> {
        self.open_with(false)
    }

    /// For a bucket. Without `--target`, that must be of the built-in pipeline, which gets the faults that it had.
    pub(crate) fn open_for(&self, bucket: &Bucket) -> Result<Target> {
        let (found_on, mut options) = (&bucket.best().target, self.clone());
        if options.target.is_none() {
            // A store may come from elsewhere, so it does not get to choose what is run.
            if let Some(executable) = &found_on.executable {
                let tool = crate::text::one_line(executable, 200);
                anyhow::bail!("bucket {} was found on {tool}; name that tool with --target", bucket.id);
            }
            options.faults.faults = options.faults.faults.or_else(|| found_on.faults.clone());
        }
        options.open()
    }

    /// For a campaign, whose programs are its own and the user's. They are run unless the user declines.
    pub(crate) fn open_executing(&self) -> Result<Target> {
        self.open_with(true)
    }

    fn open_with(&self, executes: bool) -> Result<Target> {
        match &self.target {
            Some(executable) => self.companions.open(executable, &self.limits, executes),
            None => self.limits.built_in(&self.faults),
        }
    }
}

#[derive(Args, Clone, Debug)]
pub(crate) struct SeveralTargets {
    /// The tool to try; repeat it to compare versions [default: the built-in pipeline]
    #[arg(long, value_name = "EXE", value_hint = ValueHint::CommandName, conflicts_with = "faults")]
    #[arg(default_value_if("python", ArgPredicate::IsPresent, INTERPRETER))]
    target: Vec<PathBuf>,
    #[command(flatten)]
    companions: CompanionOptions,
    #[command(flatten)]
    faults: FaultOptions,
    #[command(flatten)]
    limits: LimitOptions,
}

impl SeveralTargets {
    /// At least one.
    pub(crate) fn open(&self) -> Result<Vec<Target>> {
        if self.target.is_empty() {
            return Ok(vec![self.limits.built_in(&self.faults)?]);
        }
        self.target.iter().map(|executable| self.companions.open(executable, &self.limits, false)).collect()
    }
}

// The tools that work with the target.
#[derive(Args, Clone, Debug)]
struct CompanionOptions {
    /// Test a Python package, or a .py file that defines `run`. --target then names the interpreter [default: python3]
    #[arg(long, value_name = "MODULE", conflicts_with = "faults")]
    python: Option<String>,
    /// The opt tool that reads and checks programs for a translator or a compiler driver [default: the one beside it]
    #[arg(long, value_name = "EXE", value_hint = ValueHint::CommandName, requires = "target")]
    opt: Option<PathBuf>,
    /// Run programs, confined, to find and confirm wrong code [default: only in `fuzz`]
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true", requires = "target")]
    execute: Option<bool>,
    /// What runs them: mlir-runner or, for a compiler driver, iree-run-module or a script [default: the mlir-runner beside the target]
    #[arg(long, value_name = "EXE", value_hint = ValueHint::CommandName, requires = "target")]
    runner: Option<PathBuf>,
}

impl CompanionOptions {
    fn open(&self, executable: &Path, limits: &LimitOptions, executes_by_default: bool) -> Result<Target> {
        let target = Target::open(executable, self.python.as_deref(), limits.limits())?;
        let target = self.opt.iter().try_fold(target, |target, opt| target.with_reader(opt))?;
        if self.execute.unwrap_or(executes_by_default) {
            return target.executing(self.runner.as_deref());
        }
        ensure!(self.runner.is_none(), "--runner is used only with --execute");
        Ok(target)
    }
}

#[derive(Args, Clone, Debug)]
pub(crate) struct FaultOptions {
    /// Switch on bugs that are planted in the built-in pipeline, to see the tool at work
    #[arg(long, value_name = "all|NAME")]
    pub(crate) faults: Option<String>,
}

#[derive(Args, Clone, Debug)]
pub(crate) struct LimitOptions {
    /// How long one run of the target may take before it counts as a hang [default: 10s; 1s with --faults]
    #[arg(long, value_name = "DURATION", value_parser = duration)]
    timeout: Option<Duration>,
    /// How much memory one run of the target may take, such as 512M or 4G
    #[arg(long, value_name = "SIZE", default_value = "2G", value_parser = size)]
    pub(crate) memory: u64,
}

impl LimitOptions {
    pub(crate) fn limits(&self) -> Limits {
        Limits { time: self.timeout.unwrap_or(Duration::from_secs(10)), memory: self.memory }
    }

    /// One planted fault is a hang, and waiting it out a few times would fill a short demonstration.
    pub(crate) fn built_in(&self, faults: &FaultOptions) -> Result<Target> {
        let time = self.timeout.or(faults.faults.as_ref().map(|_| Duration::from_secs(1)));
        Target::built_in(faults.faults.as_deref(), Limits { time: time.unwrap_or(self.limits().time), ..self.limits() })
    }
}

#[derive(Args, Clone, Debug)]
pub(crate) struct StoreOptions {
    /// The folder that holds the findings
    #[arg(long, value_name = "DIR", default_value = "shakedown-store", env = "SHAKEDOWN_STORE", value_hint = ValueHint::DirPath)]
    pub(crate) store: PathBuf,
}

impl StoreOptions {
    /// The store, which must exist.
    pub(crate) fn open(&self) -> Result<Store> {
        Store::open(&self.store)
    }

    /// The bucket that a word stands for, where it looks like an id and is no file.
    pub(crate) fn bucket_named(&self, word: &Path) -> Result<Option<Bucket>> {
        let is_id = |name: &&str| name.len() <= 12 && name.bytes().all(|digit| digit.is_ascii_hexdigit());
        let Some(id) = word.to_str().filter(is_id).filter(|_| !word.exists()) else { return Ok(None) };
        self.open()
            .and_then(|store| store.find(id))
            .map(Some)
            .with_context(|| format!("{id} is neither a file nor a bucket"))
    }

    /// The report in a file, or the bucket that a word stands for.
    pub(crate) fn report(&self, word: &Path) -> Result<Report> {
        self.bucket_named(word)?.map_or_else(|| Report::read(word), |bucket| Report::of_bucket(&bucket))
    }

    pub(crate) fn open_or_create(&self) -> Result<Store> {
        Store::open_or_create(&self.store)
    }
}

#[derive(Args, Clone, Copy, Debug)]
pub(crate) struct JsonOption {
    /// Print one JSON value, and nothing else, on standard output
    #[arg(long)]
    pub(crate) json: bool,
}

/// Reads `90s`, `5m` or `1h 30m`. A bare number is seconds.
pub(crate) fn duration(text: &str) -> Result<Duration> {
    let duration = match text.parse() {
        Ok(seconds) => Duration::try_from_secs_f64(seconds).ok(),
        Err(_) => humantime::parse_duration(text).ok(),
    };
    duration.filter(|duration| !duration.is_zero()).context("write a time above zero, such as 500ms, 90s, 5m or 2h")
}

fn size(text: &str) -> Result<u64> {
    let (number, unit) = text.split_at(text.find(|c: char| c.is_ascii_alphabetic()).unwrap_or(text.len()));
    let scale = match unit.to_ascii_uppercase().as_str() {
        "M" | "MB" | "MIB" => Some(1 << 20),
        "G" | "GB" | "GIB" => Some(1 << 30),
        _ => None,
    };
    let bytes = number.trim().parse::<f64>().ok().zip(scale).map(|(number, scale)| (number * f64::from(scale)) as u64);
    let bytes = bytes.context("write a size with its unit, such as 512M or 4G")?;
    ensure!(bytes >= 16 << 20, "no tool starts in less than 16M");
    Ok(bytes)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn times_and_sizes_are_read_as_people_write_them() {
        assert_eq!(["90", "1m 30s", "1.5"].map(|text| duration(text).unwrap().as_millis()), [90_000, 90_000, 1500]);
        assert_eq!(["512M", "1.5GiB", "2 gb"].map(|text| size(text).unwrap() >> 20), [512, 1536, 2048]);
        assert!(["0", "-1", "soon", "inf"].iter().all(|text| duration(text).is_err()));
        assert!(["2048", "-1G", "1M", "G"].iter().all(|text| size(text).is_err()));
    }
}
