//! The flags after `--`: options for every run of the target, and perhaps the one pipeline to fuzz.

use anyhow::{Result, bail, ensure};
use shakedown_passes::syntax::{PassCall, Pipeline};

use crate::project::flatten;
use crate::tool::flags::{Flags, Setting, flag_name, has_flag};
use crate::tool::{Case, Help, Target};

/// A campaign gives the target its input and reads its output in its own way.
const RESERVED: [&str; 5] = ["o", "split-input-file", "verify-diagnostics", "emit-bytecode", "run-reproducer"];

#[derive(Default)]
pub(super) struct FixedFlags {
    pub(super) options: Vec<String>,
    /// The flags that run passes, as they were written.
    pipeline: Vec<String>,
    /// Those passes. With each, the ops that it is nested under if the flags say so, outermost first.
    pub(super) passes: Vec<(PassCall, Option<Vec<String>>)>,
}

impl FixedFlags {
    /// Also gives what the target lists of itself under these flags, since a plugin adds to that.
    pub(super) fn of(target: &Target, words: &[String]) -> Result<(Self, Help)> {
        let flags = Flags::parse(words).to_args().into_iter().map(with_whole_path).collect::<Result<Vec<_>>>()?;
        for flag in &flags {
            ensure!(flag.starts_with('-'), "`{flag}` is no flag; give programs with --seeds");
            ensure!(!RESERVED.contains(&flag_name(flag)), "a campaign cannot run with `{flag}`; leave it out");
        }
        let loading = flags.iter().map(String::as_str).filter(|flag| Setting::of(flag) == Some(Setting::Loads));
        let help = match &Vec::from_iter(loading)[..] {
            [] => target.help()?.clone(),
            loading => target.listing(loading, "--help")?,
        };
        target.ensure_known_flags(&flags)?;
        let mut fixed = Self::default();
        for flag in flags {
            match flag.split_once('=').filter(|_| matches!(flag_name(&flag), "pass-pipeline" | "p")) {
                Some((_, text)) => {
                    let passes = flatten(&Pipeline::parse(text)?).into_iter();
                    fixed.passes.extend(passes.map(|(call, anchors)| (call, Some(anchors))));
                }
                None if help.has_pass(flag_name(&flag)) => fixed.passes.push((PassCall::from_flag(&flag)?, None)),
                None => {
                    fixed.options.push(flag);
                    continue;
                }
            }
            fixed.pipeline.push(flag);
        }
        if let Some((call, _)) = fixed.passes.iter().find(|(call, _)| !help.has_pass(&call.name)) {
            bail!("the target has no pass `{}`; its --help lists them", call.name);
        }
        Ok((fixed, help))
    }

    /// The case with the fixed options, and with the fixed pipeline in place of its passes.
    pub(super) fn apply(&self, case: Case) -> Case {
        if self.pipeline.is_empty() {
            return self.apply_options(case);
        }
        let args = [Flags::parse(&case.args).settings(), self.pipeline.clone()].concat();
        self.apply_options(Case { args, ..case })
    }

    pub(super) fn apply_options(&self, mut case: Case) -> Case {
        if !self.options.iter().all(|option| case.args.contains(option)) {
            case.args.retain(|arg| !has_flag(&self.options, arg));
            case.args.splice(..0, self.options.iter().cloned());
        }
        case
    }
}

/// The target runs in a folder of its own.
fn with_whole_path(flag: String) -> Result<String> {
    let Some((name, path)) = flag.split_once('=').filter(|_| Setting::of(&flag) == Some(Setting::Loads)) else {
        return Ok(flag);
    };
    let path = std::path::absolute(path)?;
    ensure!(path.is_file(), "there is no file {}, which `{name}` names", path.display());
    Ok(format!("{name}={}", path.display()))
}
