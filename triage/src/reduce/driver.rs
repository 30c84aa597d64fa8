//! A crash of a compiler driver is reduced on its opt tool, where a candidate costs one pass and not a whole compile.

use anyhow::Result;

use super::{Goal, Outcome, Progress, Reduction, Settings, Size, flaws, search_on};
use crate::exec::RunOptions;
use crate::signature::Signature;
use crate::tool::flags::NO_THREADS;
use crate::tool::pack::{NestedPass, Packer, pass_flags};
use crate::tool::{Case, Kind, Target};
use crate::verdict::{Failure, Judge, Stages, buildable, crashing_stage, is_same_bug};

/// A stray access may crash elsewhere in the next run. A try takes a second, and a search on the driver minutes.
const TRIES_FOR_A_STRAY_ACCESS: usize = 4;

/// `None` unless the opt tool shows the same crash, and leads to a program on which the driver has it too.
pub(super) fn reduce(driver: &Target, original: &Case, settings: &Settings<'_>) -> Result<Option<Reduction>> {
    let (Kind::Compiler, Goal::Failure(expected)) = (driver.kind(), settings.goal) else { return Ok(None) };
    if expected.is_some_and(|expected| !expected.kind().is_crash()) {
        return Ok(None);
    }
    let (Some(reader), Some((crash, last, dump))) = (driver.reader()?, crashing_stage(driver, original)?) else {
        return Ok(None);
    };
    let signature = expected.unwrap_or(&crash);
    let on_driver = |input: &str, args: &[String]| {
        let judge = Judge::expecting(driver, signature.kind()).with_options(RunOptions::default());
        let failure = judge.judge(&Case { input: input.to_owned(), args: args.to_vec() })?.failure();
        anyhow::Ok(failure.filter(|failure| failure.signature == *signature))
    };
    let case = |input: &str, passes: &[NestedPass]| Case {
        input: input.to_owned(),
        args: [vec![NO_THREADS.to_owned()], pass_flags(passes)].concat(),
    };
    // The driver may not take the dump as its input.
    let tries = if signature.kind().is_memory_fault() { TRIES_FOR_A_STRAY_ACCESS } else { 1 };
    for is_from_dump in std::iter::repeat_n(true, tries).chain([false]) {
        let start = if is_from_dump {
            case(&dump, std::slice::from_ref(&last))
        } else {
            let leading = Stages::of(driver, original)?.map_or_else(Vec::new, |stages| stages.leading);
            if leading.last().is_none_or(|pass| pass.call.name != last.call.name) {
                break;
            }
            case(&original.input, &buildable(&Packer::new(&reader, Vec::new(), &[], true)?, leading)?)
        };
        let Some(own) = same_crash(&reader, &start, signature)? else { continue };
        if is_from_dump && on_driver(&start.input, &original.args)?.is_none() {
            continue;
        }
        let condition = settings.condition;
        let holds = |candidate: &Case| {
            let candidate = Case { input: candidate.input.clone(), args: original.args.clone() };
            let is_allowed = condition.map_or(Ok(true), |condition| condition(&candidate))?;
            Ok(is_allowed && on_driver(&candidate.input, &candidate.args)?.is_some())
        };
        // The driver is asked about the result alone, and only if that fails about each step.
        for is_careful in [false, true] {
            let observe = |progress: &Progress<'_>| {
                let input = if is_careful { &progress.best.input } else { &original.input };
                let best = &Case { input: input.clone(), args: original.args.clone() };
                let size = if is_careful { progress.size } else { Size::of(original) };
                settings.progress.map_or(Ok(()), |observe| observe(&Progress { best, size, ..*progress }))
            };
            let mut on_opt = Settings { goal: Goal::Failure(Some(&own)), progress: Some(&observe), ..*settings };
            on_opt.condition = if is_careful { Some(&holds) } else { None };
            let Outcome::Reduced(found) = search_on(&reader, &start, &on_opt)? else { break };
            let mut result = Case { input: found.case.input.clone(), args: original.args.clone() };
            if settings.condition.is_some() && !holds(&result)? || result.input.len() >= original.input.len() {
                continue;
            }
            let Some(mut failure): Option<Failure> = on_driver(&result.input, &result.args)? else { continue };
            for position in (0..result.args.len()).rev().filter(|_| found.complete && settings.condition.is_none()) {
                let fewer = [&result.args[..position], &result.args[position + 1..]].concat();
                if let Some(same) = on_driver(&result.input, &fewer)? {
                    (result.args, failure) = (fewer, same);
                }
            }
            tracing::info!("{} did the search, and the driver confirms its result", reader.name());
            let (needs, runs) = (flaws::find(&result.input), driver.runs());
            return Ok(Some(Reduction {
                case: result,
                failure: Some(failure),
                needs,
                runs,
                side_findings: Vec::new(),
                ..*found
            }));
        }
    }
    Ok(None)
}

/// How the opt tool names the driver's crash, if it has it.
fn same_crash(reader: &Target, case: &Case, signature: &Signature) -> Result<Option<Signature>> {
    let seen = Judge::expecting(reader, signature.kind()).judge(case)?.failure().map(|failure| failure.signature);
    // Nameless code lies elsewhere in another executable, and the driver has the last word anyway.
    let is_nameless = |seen: &Signature| seen.kind() == signature.kind() && signature.tied_to_build();
    Ok(seen.filter(|seen| is_same_bug(signature, seen) || is_nameless(seen)))
}
