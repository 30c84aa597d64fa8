//! Output in custom syntax that does not read back as it was.

use anyhow::Result;
use shakedown_fuzz::oracle::first_change;
use shakedown_ir::Module;

use super::{Check, Guess, Subject};
use crate::exec::{Exit, Run};
use crate::signature::{Kind, Signature};
use crate::tool::first_error;
use crate::tool::flags::{GENERIC, TO_GENERIC, with_flags};
use crate::tool::pack::split;
use crate::verdict::{Checked, Failure, Judge, Oracle, Oracles};

pub(super) struct RoundTrip;

impl Check for RoundTrip {
    fn oracles(&self) -> Oracles {
        Oracle::RoundTrip.into()
    }

    fn examine(&self, judge: &Judge<'_>, subject: &Subject<'_>, checked: &mut Checked) -> Result<Option<Failure>> {
        let Some((custom, generic)) = subject.printed(judge)? else { return Ok(None) };
        let read_back = judge.target.run(custom, &TO_GENERIC, &judge.options)?;
        if read_back.output() == Some(generic) {
            checked.oracles |= Oracle::RoundTrip;
            return Ok(None);
        }
        let expected = judge.target.run(generic, &TO_GENERIC, &judge.options)?;
        checked.oracles.extend(expected.output().map(|_| Oracle::RoundTrip));
        Ok(change(&expected, &read_back))
    }

    fn screen(&self, judge: &Judge<'_>, _: &Failure, programs: &[&str], args: &[String]) -> Result<Vec<Guess>> {
        Ok(judge.round_trips(programs, args)?.iter().map(|change| change.is_some().into()).collect())
    }
}

impl Judge<'_> {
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
