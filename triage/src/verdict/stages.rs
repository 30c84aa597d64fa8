//! The passes of a compiler driver, as its own dumps show them, so that its opt tool can do the same work.

use anyhow::Result;
use lazy_regex::regex;
use shakedown_ir::{Module, Op};
use shakedown_passes::syntax::PassCall;

use super::dumps::{Dump, WHOLE_PROGRAMS, dumps};
use crate::exec::{Run, RunOptions};
use crate::signature::Signature;
use crate::tool::flags::{NO_THREADS, flag_name, with_flags};
use crate::tool::pack::{self, NestedPass, Output, Pack, Packer, nested_steps};
use crate::tool::{Case, Target};

const DUMP_BEFORE_EACH_PASS: &str = "--mlir-print-ir-before-all";

/// So many passes deep inside the module mean that code generation has begun, whose passes depend on the program.
const MOST_DEEP_PASSES: usize = 16;

pub(crate) struct Stages {
    pub(crate) run: Run,
    /// Those that the opt tool has and that run on the module or right inside it, up to code generation.
    pub(crate) leading: Vec<NestedPass>,
}

/// A run that dumps with those of the `flags` that the driver has. `None` if it has no dumps, or no opt tool.
fn dumping(driver: &Target, case: &Case, flags: &[&str]) -> Result<Option<(Run, Target)>> {
    let (help, Some(reader)) = (driver.help()?, driver.reader()?) else { return Ok(None) };
    if !help.has_option(DUMP_BEFORE_EACH_PASS) {
        return Ok(None);
    }
    let flags = Vec::from_iter(flags.iter().copied().filter(|flag| help.has_option(flag_name(flag))));
    Ok(Some((driver.run(&case.input, &with_flags(&case.args, &flags), &RunOptions::question())?, reader)))
}

/// How the driver crashes, the last pass that began, and what that was given. Dumping the whole program before every pass
/// can take thirty times as long as the compile, so a first run only finds the pass.
pub(crate) fn crashing_stage(driver: &Target, case: &Case) -> Result<Option<(Signature, NestedPass, String)>> {
    let Some((run, reader)) = dumping(driver, case, &[DUMP_BEFORE_EACH_PASS, "--mlir-print-skip-regions", NO_THREADS])?
    else {
        return Ok(None);
    };
    let last = dumps(&run.stderr).last().filter(|dump| reader.help().is_ok_and(|known| known.has_pass(dump.pass)));
    let Some((crash, last)) = run.crash().zip(last) else { return Ok(None) };
    let before_it = format!("--mlir-print-ir-before={}", last.pass);
    let Some((run, _)) = dumping(driver, case, &[&WHOLE_PROGRAMS[..], &[&before_it]].concat())? else {
        return Ok(None);
    };
    let Some(dump) = dumps(&run.stderr).last() else { return Ok(None) };
    let pass = |anchors| NestedPass { pass: 0, model: 0, call: call(&dump), anchors, is_restricted: true };
    let anchors = module_in(&dump, &reader)?.and_then(|module| path(&module, place(&dump)));
    Ok(anchors.map(|anchors| (crash, pass(anchors), dump.program.trim().to_owned() + "\n")))
}

impl Stages {
    pub(crate) fn of(driver: &Target, case: &Case) -> Result<Option<Self>> {
        let flags = [&WHOLE_PROGRAMS[..], &[DUMP_BEFORE_EACH_PASS]].concat();
        let Some((run, reader)) = dumping(driver, case, &flags)? else { return Ok(None) };
        let (known, all) = (reader.help()?, Vec::from_iter(dumps(&run.stderr)));
        let (mut leading, mut first_of_its_kind) = (Vec::<NestedPass>::new(), None);
        let mut deep = 0..MOST_DEEP_PASSES;
        for dump in &all {
            let (anchor, symbol) = place(dump);
            let is_child = || dump.program.lines().any(|line| starts_child(line, anchor));
            let anchors = match anchor {
                "builtin.module" => Vec::new(),
                _ if is_child() => vec![anchor.to_owned()],
                _ if deep.next().is_some() => continue,
                _ => break,
            };
            // Each function goes through the same passes in turn.
            if leading.last().is_none_or(|last| last.anchors != anchors) {
                first_of_its_kind = symbol;
            }
            if symbol == first_of_its_kind && known.has_pass(dump.pass) {
                leading.push(NestedPass { pass: 0, model: 0, call: call(dump), anchors, is_restricted: true });
            }
        }
        Ok(Some(Self { run, leading }))
    }
}

fn module_in(dump: &Dump<'_>, reader: &Target) -> Result<Option<Module>> {
    match Module::parse(dump.program) {
        Ok(module) => Ok(Some(module)),
        Err(_) => Ok(reader.to_generic(dump.program)?.ok().and_then(|generic| pack::parse(&generic))),
    }
}

/// Those of the passes that the opt tool can make.
pub(crate) fn buildable(packer: &Packer<'_>, mut passes: Vec<NestedPass>) -> Result<Vec<NestedPass>> {
    if passes.is_empty() || !packer.packs() {
        return Ok(passes);
    }
    let are_built = |passes: &[NestedPass]| {
        let mut pack = Pack::default();
        passes.iter().for_each(|pass| pack.add([], vec![nested_steps(std::slice::from_ref(pass), false)], false));
        let run = packer.run_packed(&pack, Output::Nothing)?;
        anyhow::Ok(Vec::from_iter(pack::reports(&pack, &run.stderr).iter().map(|part| part.started)))
    };
    // Not every option reads back as it is printed.
    for (is_built, pass) in are_built(&passes)?.into_iter().zip(&mut passes) {
        if !is_built {
            pass.call = PassCall::new(&pass.call.name);
        }
    }
    let mut built = are_built(&passes)?.into_iter();
    passes.retain(|_| built.next() == Some(true));
    Ok(passes)
}

/// The name of the op that the pass runs on, and its symbol.
fn place<'d>(dump: &Dump<'d>) -> (&'d str, Option<&'d str>) {
    let found = regex!(r#"\('([\w.]+)' operation(?:: @"?([^")]*)"?)?\) //"#).captures(dump.header);
    let part = |at| found.as_ref().and_then(|found| found.get(at)).map(|part| part.as_str());
    (part(1).unwrap_or("builtin.module"), part(2))
}

/// In either syntax, since not every driver can print generic form.
fn starts_child(line: &str, op: &str) -> bool {
    line.strip_prefix("  ").is_some_and(|rest| rest.trim_start_matches('"').split(['"', ' ']).next() == Some(op))
}

/// With its options, which the header has from LLVM 23 on. An empty value is the default, and may not read back.
fn call(dump: &Dump<'_>) -> PassCall {
    let options = regex!(r": [\w.-]+\{(.*)\}(?: \(.*)? //").captures(dump.header);
    let call = options.and_then(|options| PassCall::from_flag(&format!("--{}={}", dump.pass, options[1].trim())).ok());
    let mut call = call.unwrap_or_else(|| PassCall::new(dump.pass));
    call.options.retain(|it| it.value.as_deref().is_none_or(|value| !matches!(value, "" | "{}")));
    call
}

/// The ops from inside the module down to the one at a place.
fn path(module: &Module, (name, symbol): (&str, Option<&str>)) -> Option<Vec<String>> {
    let op =
        module.walk().find(|op| op.name() == name && symbol.is_none_or(|symbol| op.symbol_name() == Some(symbol)))?;
    let around = std::iter::successors(Some(op), |op| op.parent()).filter(|op| op.parent().is_some());
    let mut path = Vec::from_iter(around.map(Op::name).map(str::to_owned));
    path.reverse();
    Some(path)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_header_gives_the_options_and_the_nesting() {
        let log = "// -----// IR Dump Before Tile: tile{  size=4 name=} ('x.f' operation: @b) //----- //\n\
            \"x.f\"() {sym_name = \"a\"} : () -> ()\n\"x.unit\"() ({ \"x.f\"() {sym_name = \"b\"} : () -> () }) : () -> ()\n\n";
        let dump = dumps(log).next().unwrap();
        assert_eq!(call(&dump).to_flag(), "--tile=size=4");
        assert_eq!(path(&Module::parse(dump.program).unwrap(), place(&dump)).unwrap(), ["x.unit", "x.f"]);
    }
}
