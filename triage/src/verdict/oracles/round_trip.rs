//! Output in custom syntax or in bytecode that does not read back as it was.

use anyhow::Result;
use lazy_regex::regex;
use shakedown_fuzz::oracle::first_change;
use shakedown_ir::Module;

use super::{Check, Guess, Subject, first_difference, nondeterminism};
use crate::exec::{Exit, Run};
use crate::signature::{Kind, Signature};
use crate::tool::first_error;
use crate::tool::flags::{ALLOW_UNREGISTERED, GENERIC, NO_ALIASES, NO_THREADS, TO_GENERIC, flag_name, with_flags};
use crate::tool::pack::split;
use crate::verdict::{Checked, Failure, Judge, Oracle, Oracles};

const EMIT_BYTECODE: &str = "--emit-bytecode";

pub(super) struct RoundTrip;

impl Check for RoundTrip {
    fn oracles(&self) -> Oracles {
        Oracle::RoundTrip.into()
    }

    fn examine(&self, judge: &Judge<'_>, subject: &Subject<'_>, checked: &mut Checked) -> Result<Option<Failure>> {
        let failure = match (&subject.run.bytecode, subject.printed(judge)?) {
            (Some(bytecode), _) if subject.is_accepted() && !subject.has_parts() => {
                let args = subject.case.args.iter().filter(|arg| !flag_name(arg).contains("bytecode"));
                let args: Vec<_> = args.collect();
                let generic = judge.target.run(&subject.case.input, &with_flags(&args, &[GENERIC]), &judge.options)?;
                checked.oracles.extend(generic.output().map(|_| Oracle::RoundTrip));
                generic.output().map(|it| judge.read_back_bytecode(it, Some(bytecode))).transpose()?.flatten()
            }
            (_, Some((custom, generic))) => match through_text(judge, custom, generic, checked)? {
                None if judge.sought.is_none_or(is_of_bytecode) => judge.through_bytecode(generic)?,
                failure => failure,
            },
            (_, None) => None,
        };
        // The two forms come from two runs.
        let is_in_doubt = failure.is_some() && subject.has_passes() && judge.sought.is_none();
        Ok(if is_in_doubt { nondeterminism::on_suspicion(judge, subject.case)?.or(failure) } else { failure })
    }

    fn screen(&self, judge: &Judge<'_>, original: &Failure, programs: &[&str], args: &[String]) -> Result<Vec<Guess>> {
        let changes = if is_of_bytecode(original) { Vec::new() } else { judge.round_trips(programs, args)? };
        Ok(changes.iter().map(|change| change.is_some().into()).collect())
    }
}

fn is_of_bytecode(failure: &Failure) -> bool {
    failure.signature.is_of_bytecode()
}

/// `custom` and `generic` are the two ways in which the target printed one result.
fn through_text(judge: &Judge<'_>, custom: &str, generic: &str, checked: &mut Checked) -> Result<Option<Failure>> {
    let read_back = judge.target.run(custom, &TO_GENERIC, &judge.options)?;
    if read_back.output() == Some(generic) {
        checked.oracles |= Oracle::RoundTrip;
        return Ok(None);
    }
    let expected = judge.target.run(generic, &TO_GENERIC, &judge.options)?;
    checked.oracles.extend(expected.output().map(|_| Oracle::RoundTrip));
    Ok(change(&expected, &read_back))
}

/// The innermost type or attribute of a dialect in which two texts first differ, or else the op.
fn changed_part<'a>(before: &'a str, after: &str) -> &'a str {
    let (line, other) = before.lines().zip(after.lines()).find(|(one, other)| one != other).unwrap_or_default();
    let at = line.bytes().zip(other.bytes()).take_while(|(one, other)| one == other).count();
    if line.get(..at).is_some_and(|start| start.trim_end_matches(|c: char| c.is_ascii_digit()).ends_with("distinct[")) {
        return "which attributes are distinct";
    }
    let is_open = |start: usize| {
        let count = |bracket| line.as_bytes()[start..at].iter().filter(|&&byte| byte == bracket).count();
        count(b'<') > count(b'>')
    };
    let names = regex!(r"[#!]\w+\.[\w.]+").find_iter(line).filter(|name| name.start() < at && is_open(name.start()));
    let op = || regex!(r#""\w+\.[\w.]+"#).find(line);
    names.last().or_else(op).map_or("the program", |name| &name.as_str()[1..])
}

impl Judge<'_> {
    /// How a program changes when the target writes it as bytecode and reads that.
    pub(crate) fn through_bytecode(&self, program: &str) -> Result<Option<Failure>> {
        let can_write = !self.target.is_built_in() && self.target.help()?.has_option(EMIT_BYTECODE);
        if can_write { self.read_back_bytecode(program, None) } else { Ok(None) }
    }

    fn read_back_bytecode(&self, program: &str, bytecode: Option<&[u8]>) -> Result<Option<Failure>> {
        let read = |input: &[u8]| self.target.run(input, &with_flags(&TO_GENERIC, &[NO_ALIASES]), &self.options);
        let expected = read(program.as_bytes())?;
        let Some(expected) = expected.output() else { return Ok(None) };
        let write = || self.target.run(program, &[ALLOW_UNREGISTERED, NO_THREADS, EMIT_BYTECODE], &self.options);
        let run = match bytecode {
            Some(bytecode) => read(bytecode)?,
            None => match write()? {
                Run { bytecode: Some(bytecode), exit: Exit::Code(0), .. } => read(&bytecode)?,
                written if written.crash().is_some() => written,
                _ => return Ok(None),
            },
        };
        let (message, evidence) = match (run.output(), run.crash()) {
            (Some(read), _) if read == expected => return Ok(None),
            (Some(read), _) => (format!("changes {}", changed_part(expected, read)), first_difference(expected, read)),
            (None, Some(crash)) => (format!("crashes {}", crash.function().unwrap_or("the tool")), run.stderr),
            (None, None) if run.exit == Exit::Code(1) => {
                (format!("is refused: {}", first_error(&run.stderr).unwrap_or_default()), run.stderr.clone())
            }
            (None, None) => return Ok(None),
        };
        let log = format!("the program does not come through {EMIT_BYTECODE}: the bytecode {message}\n{evidence}");
        Ok(Some(Failure::new(Signature::of_bytecode(&message), log)))
    }

    /// How what `args` make of each of many programs changes in a round trip, in four runs.
    pub(crate) fn round_trips(&self, programs: &[&str], args: &[String]) -> Result<Vec<Option<Failure>>> {
        let read_back = |flags: &[&str]| {
            let printed = split::run_all(self.target, programs, &with_flags(args, flags), &self.options)?;
            let texts: Vec<&str> = printed.iter().filter_map(Run::output).collect();
            let mut read = split::run_all(self.target, &texts, &TO_GENERIC, &self.options)?.into_iter();
            anyhow::Ok(printed.iter().map(|run| run.output().and_then(|_| read.next())).collect::<Vec<_>>())
        };
        let pairs = read_back(&[GENERIC])?.into_iter().zip(read_back(&[])?);
        Ok(pairs.map(|(expected, read_back)| change(&expected?, &read_back?)).collect())
    }
}

/// Both forms are read back, since reading alone may simplify.
fn change(expected: &Run, read_back: &Run) -> Option<Failure> {
    let expected = expected.output()?;
    let (message, evidence) = match (read_back.output(), read_back.exit) {
        (Some(read), _) if read == expected => return None,
        (Some(read), _) => {
            let change = first_change(&Module::parse(expected).ok()?, &Module::parse(read).ok()?)?;
            (change.to_string(), format!("before:\n{expected}after:\n{read}"))
        }
        (None, Exit::Code(0)) => return None,
        (None, Exit::Code(1)) => {
            let error = first_error(&read_back.stderr).unwrap_or_default();
            (format!("the printed text is refused: {error}"), read_back.stderr.clone())
        }
        (None, _) => ("the printed text crashes the parser".to_owned(), read_back.stderr.clone()),
    };
    let log = format!("printing and parsing changes the program: {message}\n{evidence}");
    Some(Failure::new(Signature::new(Kind::RoundTrip, None, &message), log))
}
