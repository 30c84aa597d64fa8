//! Runs the `llvm-tblgen` of the target's installation.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use lazy_regex::regex;
pub(super) use shakedown_fuzz::tablegen::Declarations;

use super::settings::Settings;
use crate::exec::{self, Exit, Job, Limits};
use crate::files;
use crate::text::one_line;
use crate::tool::Target;

const TBLGEN: &str = "llvm-tblgen";
const LIMITS: Limits = Limits { time: Duration::from_secs(120), memory: 4 << 30 };

/// What the `.td` files declare of the dialects that `target` has.
pub(super) fn read(target: &Target, settings: &Settings) -> Result<Declarations> {
    let mut declarations = Declarations::new();
    if settings.td_files.is_empty() {
        return Ok(declarations);
    }
    ensure!(!target.is_built_in(), "--td is for a tool that --target names");
    let tblgen = Tblgen::of(target, &settings.td_includes)?;
    for path in &settings.td_files {
        if !path.is_dir() {
            ensure!(path.exists(), "there is no file or folder {}", path.display());
            tblgen.read(path, &mut declarations)??;
            continue;
        }
        // A file that was only found in a folder may fail.
        for file in outermost_files(path)? {
            tblgen.read(&file, &mut declarations)?.unwrap_or_else(|error| tracing::warn!("{error}"));
        }
    }
    ensure!(!declarations.is_empty(), "the files of --td declare no ops; give those that do, such as MyOps.td");
    let known = &target.help()?.dialects;
    let (kept, lacking): (Declarations, _) = declarations.into_iter().partition(|(name, _)| known.contains(name));
    let names = one_line(&Vec::from_iter(lacking.into_keys()).join(", "), 300);
    ensure!(!kept.is_empty(), "{} has none of the dialects that --td declares: {names}", target.name());
    if !names.is_empty() {
        tracing::warn!("{} lacks some dialects that --td declares: {names}", target.name());
    }
    Ok(kept)
}

/// Those that no other file of the folder includes. The others are read through them, and may not stand alone.
fn outermost_files(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut found = files::under(folder, |path| path.extension().is_some_and(|extension| extension == "td"))?;
    let mut included = BTreeSet::new();
    for file in &found {
        let text = files::read_text(file)?;
        let names = regex!(r#"(?m)^\s*include\s+"([^"]+)""#).captures_iter(&text);
        included.extend(
            names
                .map(|name| match Path::new(&name[1]) {
                    name if name.components().count() == 1 => std::path::absolute(file.with_file_name(name)),
                    name => Ok(name.to_owned()),
                })
                .collect::<Result<Vec<_>, _>>()?,
        );
    }
    found = found.iter().map(std::path::absolute).collect::<Result<_, _>>()?;
    found.retain(|file| !included.iter().any(|name| file.ends_with(name)));
    Ok(found)
}

struct Tblgen {
    program: PathBuf,
    /// The user's folders.
    given: Vec<PathBuf>,
    /// Those of the target's installation and of the program's own.
    installed: Vec<PathBuf>,
}

impl Tblgen {
    fn of(target: &Target, includes: &[PathBuf]) -> Result<Self> {
        let executable = target.executor().program().canonicalize()?;
        let major = regex!(r"LLVM version (\d+)").captures(target.version());
        let numbered = major.map(|major| PathBuf::from(format!("{TBLGEN}-{}", &major[1])));
        let places = [Some(executable.with_file_name(TBLGEN)), numbered, Some(TBLGEN.into())];
        let program = places.into_iter().flatten().find_map(|place| which::which(place).ok());
        let program = program
            .with_context(|| format!("--td needs {TBLGEN}, which is neither beside {} nor on PATH", target.name()))?;
        let include = |program: &Path| Some(program.parent()?.parent()?.join("include"));
        let installed = [include(&executable), include(&program.canonicalize()?)].into_iter().flatten().collect();
        let given = |folder: &PathBuf| {
            ensure!(folder.is_dir(), "there is no folder {}", folder.display());
            Ok(std::path::absolute(folder)?)
        };
        let given = includes.iter().map(given).collect::<Result<_>>()?;
        Ok(Self { program: std::path::absolute(program)?, given, installed })
    }

    /// The inner error is the file's fault.
    fn read(&self, file: &Path, declarations: &mut Declarations) -> Result<Result<()>> {
        let (absolute, output) = (std::path::absolute(file)?, tempfile::NamedTempFile::new()?);
        // A project includes its files by their path from one of the folders above them.
        let above = absolute.ancestors().skip(1).flat_map(|folder| [folder.to_owned(), folder.join("include")]);
        let mut command = Command::new(&self.program);
        for folder in self.given.iter().cloned().chain(above).chain(self.installed.iter().cloned()) {
            command.arg("-I").arg(folder);
        }
        command.arg("--dump-json").arg("-o").arg(output.path()).arg(&absolute);
        let run = exec::run(Job::new(command, LIMITS))?;
        let mut read = || {
            if run.exit != Exit::Code(0) {
                let error = run.stderr.lines().find(|line| line.contains("error"));
                let error = one_line(&error.map_or_else(|| run.exit.to_string(), str::to_owned), 300);
                let advice = if error.contains("include file") { "; name its folder with --td-include" } else { "" };
                bail!("{} cannot read {}: {error}{advice}", self.program.display(), file.display());
            }
            shakedown_fuzz::tablegen::add(declarations, &std::fs::read(output.path())?)
                .with_context(|| format!("{} printed no JSON", self.program.display()))
        };
        Ok(read())
    }
}
