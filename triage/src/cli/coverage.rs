//! `shakedown coverage`

mod shown;

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use clap::ValueHint;
use indicatif::ProgressBar;

use super::output::file::{write_new, write_numbered};
use super::{JsonOption, LimitOptions, StoreOptions, print_json, print_text, write_file};
use crate::issue::Folder;
use crate::render::lit_command;
use crate::replay::coverage::{Meter, SmallTest};
use crate::store::Store;
use crate::text::one_line;
use crate::tool::{INTERPRETER, Target};
use shown::Shown;

const EXAMPLES: &str = "\
Examples:
  shakedown coverage --target build/bin/mlir-opt
  shakedown coverage mlir/test --target build/bin/mlir-opt --missed --passes
  shakedown coverage mlir/test shakedown-store --target build/bin/mlir-opt --write-tests new-tests

It counts basic blocks beyond those of an empty program. The tool needs no rebuild, and may be stripped.";

/// Measure what a store or a folder of lit tests reaches in a tool, and compare the two
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Args {
    /// Stores, .mlir files with RUN lines, or folders of them [default: the store]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// The mlir-opt-like tool to measure
    #[arg(long, value_name = "EXE", value_hint = ValueHint::CommandName, required_unless_present = "python")]
    target: Option<PathBuf>,
    /// Measure a Python package. --target then names the interpreter [default: python3]
    #[arg(long, value_name = "MODULE")]
    python: Option<String>,
    #[command(flatten)]
    store: Option<StoreOptions>,
    /// List the passes, patterns, folds and transform ops that were never entered
    #[arg(long)]
    missed: bool,
    /// List the programs that each pass got, changed and refused, and its options. Tests are then run twice
    #[arg(long)]
    passes: bool,
    /// Write the lines reached as an lcov file. It needs a build with debug information
    #[arg(long, value_name = "FILE")]
    lcov: Option<PathBuf>,
    /// Write small tests, made from the store's programs, that reach what the given tests do not
    #[arg(long, value_name = "DIR", value_hint = ValueHint::DirPath)]
    write_tests: Option<PathBuf>,
    /// How many tests to write
    #[arg(long, value_name = "N", default_value = "20", requires = "write_tests")]
    count: usize,
    /// Run the store's programs, instead of taking what its campaigns reached on this build
    #[arg(long)]
    replay: bool,
    /// How many runs at a time [default: one a core]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    #[command(flatten)]
    limits: LimitOptions,
    #[command(flatten)]
    output: JsonOption,
}

pub(super) fn run(args: Args) -> Result<ExitCode> {
    let (stores, tests) = sources(&args)?;
    ensure!(args.write_tests.is_none() || !stores.is_empty(), "--write-tests needs a store; name one with --store");
    let target = Target::open(
        args.target.as_deref().unwrap_or(Path::new(INTERPRETER)),
        args.python.as_deref(),
        args.limits.limits(),
    )?;
    let bar = ProgressBar::new(0);
    let progress = |done: usize, all: usize| {
        bar.set_length(all as u64);
        bar.set_position(done as u64);
    };
    let meter = Meter::new(&target, args.jobs, &progress)?;
    ensure!(
        args.lcov.is_none() || meter.coverage.has_lines(),
        "{} has no debug information, which --lcov needs; build it with -g or -gline-tables-only",
        target.name()
    );
    let of_store = (!stores.is_empty()).then(|| meter.stores(&stores, args.replay)).transpose()?;
    let of_tests = (!tests.is_empty()).then(|| meter.tests(&tests, args.passes)).transpose()?;
    let mut shown = Shown::of(&meter.coverage, of_tests.as_ref(), of_store.as_ref());
    if let Some(path) = &args.lcov {
        write_file(path, &meter.lcov(&of_tests.iter().chain(&of_store).collect::<Vec<_>>()))?;
    }
    if let Some(folder) = &args.write_tests {
        let known = of_tests.as_ref().map_or(&[][..], |tests| &tests.blocks);
        std::fs::create_dir_all(folder).with_context(|| format!("cannot make {}", folder.display()))?;
        let tests = meter.small_tests(&stores, known, args.count)?;
        let written = tests.iter().map(|test| write_test(test, folder, &target)).collect::<Result<_>>()?;
        shown.written = Some(written);
    }
    bar.finish_and_clear();
    if args.output.json { print_json(&shown) } else { print_text(&shown.text(args.missed, args.passes)) }?;
    Ok(ExitCode::SUCCESS)
}

fn sources(args: &Args) -> Result<(Vec<Store>, Vec<PathBuf>)> {
    let named = args.store.as_ref().map(|store| store.store.as_path());
    let named = named.or(Some(Path::new("shakedown-store")).filter(|_| args.paths.is_empty()));
    let (mut stores, mut tests) = (Vec::from_iter(named.map(Store::open).transpose()?), Vec::new());
    for path in &args.paths {
        if Store::is_at(path) {
            stores.push(Store::open(path)?);
        } else {
            let files = Folder::read(path)?.tests(path);
            ensure!(!files.is_empty(), "{} is not a store and holds no .mlir files", path.display());
            tests.extend(files);
        }
    }
    Ok((stores, tests))
}

fn write_test(test: &SmallTest, folder: &Path, target: &Target) -> Result<PathBuf> {
    let command = lit_command(&[target.identity().common_name()], "%s", &test.case.args);
    let mut text =
        format!("// RUN: {command}\n// END.\n\n// Reaches {} basic blocks that no other test did.\n", test.blocks);
    text.extend(test.enters.iter().map(|name| format!("// Enters {}.\n", one_line(name, 200))));
    text += &format!("\n{}\n", test.case.input.trim());
    let name = test.pass().map_or_else(|| "parse".to_owned(), |pass| pass.replace(['/', '.'], "-"));
    write_numbered(&folder.join(format!("{name}.mlir")), |path| write_new(path, &text))
}
