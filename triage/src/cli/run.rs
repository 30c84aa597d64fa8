//! `shakedown run`

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result, anyhow, bail, ensure};
use serde::Serialize;
use shakedown_ir::interpret::{self, Data, Stop};
use shakedown_ir::{Function, LIMITS, Module, Op};

use super::{JsonOption, TargetOptions, print_json, print_text};
use crate::text::printable;

const EXAMPLES: &str = "\
Examples:
  shakedown run program.mlir
  shakedown run program.mlir --function add 3 -4
  shakedown run program.mlir --function transpose '[[1.5, 2], [3, 4]]'";

/// Run a function with the reference interpreter
#[derive(clap::Args)]
#[command(after_help = EXAMPLES, allow_negative_numbers = true)]
pub(super) struct Args {
    /// The program, or - for standard input
    input: PathBuf,
    /// One for each parameter: a number, true, false, poison, or rows in brackets
    arguments: Vec<String>,
    /// The function to run [default: main, or else the only one with a body]
    #[arg(long, value_name = "NAME")]
    function: Option<String>,
    /// Give up after this many ops and elements
    #[arg(long, default_value_t = LIMITS.fuel, value_name = "N")]
    fuel: u64,
    #[command(flatten)]
    target: TargetOptions,
    #[command(flatten)]
    output: JsonOption,
}

#[derive(Serialize)]
struct Answer {
    /// `returned`, `undefined` or `inconclusive`.
    verdict: &'static str,
    observed: Vec<Observed>,
    #[serde(skip_serializing_if = "String::is_empty")]
    printed: String,
    reason: Option<String>,
}

#[derive(Serialize)]
struct Observed {
    name: String,
    value: String,
}

pub(super) fn run(args: Args) -> Result<ExitCode> {
    let (target, file) = (args.target.open()?, args.input.display().to_string());
    let mut source = target.read_program(&args.input)?;
    if !target.is_built_in() && Module::parse(&source).is_err() {
        source =
            target.to_generic(&source)?.map_err(|run| anyhow!("{} refuses {file}:\n{}", target.name(), run.stderr))?;
    }
    let module = Module::parse(&source).and_then(|module| module.verify().map(|()| module));
    let module = module.map_err(|error| anyhow!("{}", error.render(&file, &source)))?;
    let function = choose(&module, args.function.as_deref())?;
    let result = interpret::run(function, &read_arguments(function, &args.arguments)?, args.fuel);
    if args.output.json {
        print_json(&answer(&result))?;
        return Ok(ExitCode::SUCCESS);
    }
    let text = match &result {
        Ok(outcome) if outcome.observed.is_empty() && outcome.printed.is_empty() => "returned nothing".to_owned(),
        Ok(outcome) => outcome.to_string(),
        Err(stop) => match stop.error().and_then(|error| error.position(&source)) {
            Some((line, column)) => format!("{file}:{line}:{column}: {stop}"),
            None => stop.to_string(),
        },
    };
    print_text(&format!("{}\n", printable(&text)))?;
    Ok(ExitCode::SUCCESS)
}

fn choose<'m>(module: &'m Module, name: Option<&str>) -> Result<Function<'m>> {
    let defined: Vec<_> = module.walk().filter_map(Op::as_function).filter(|f| f.body().is_some()).collect();
    let wanted = name.map_or("main", |name| name.trim_start_matches('@'));
    match (defined.iter().find(|function| function.name() == wanted), &defined[..]) {
        (Some(function), _) => Ok(*function),
        (None, [only]) if name.is_none() => Ok(*only),
        (None, []) => bail!("the program has no function with a body"),
        (None, all) => {
            let names: Vec<_> = all.iter().take(20).map(|function| function.name()).collect();
            bail!("no function with a body is named @{wanted}; give --function one of: {}", names.join(", "))
        }
    }
}

fn read_arguments(function: Function<'_>, texts: &[String]) -> Result<Vec<Data>> {
    let types = &function.ty().inputs;
    let listed = types.iter().map(ToString::to_string).collect::<Vec<_>>().join(", ");
    ensure!(types.len() == texts.len(), "@{} takes ({listed}), but {} were given", function.name(), texts.len());
    let read = |(position, (text, ty)): (usize, (&String, _))| {
        Data::parse(text, ty).with_context(|| format!("argument {position}"))
    };
    texts.iter().zip(types).enumerate().map(read).collect()
}

fn answer(result: &Result<interpret::Outcome, Stop>) -> Answer {
    let verdict = match result {
        Ok(_) => "returned",
        Err(Stop::Undefined(_) | Stop::Misused(_)) => "undefined",
        Err(_) => "inconclusive",
    };
    let observed = result.iter().flat_map(|outcome| &outcome.observed);
    let observed = observed.map(|(name, data)| Observed { name: name.clone(), value: data.to_string() }).collect();
    let printed = result.iter().map(|outcome| outcome.printed.to_string()).collect();
    Answer { verdict, observed, printed, reason: result.as_ref().err().map(Stop::to_string) }
}
