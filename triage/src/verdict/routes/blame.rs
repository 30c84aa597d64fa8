//! From a difference to the fold, the route or the pass that makes it, and to one op.

use anyhow::Result;
use shakedown_fuzz::oracle::Vote;
use shakedown_ir::Module;

use super::audit::{Dispute, Party, report, signature};
use super::meaning::functions;
use super::{Compared, Constants, Meaning, Reference};
use crate::project::routes::Routes;
use crate::signature::Signature;
use crate::text::one_line;
use crate::tool::flags::{Flags, pass_names};
use crate::tool::{Attempt, Case, Generic, Halt, not_tried};
use crate::verdict::Judge;
use crate::verdict::dumps::{DUMP_AFTER_EACH_PASS, WHOLE_PROGRAMS, dumps};
use crate::verdict::wrong_code::rewrite_of;

pub(super) struct Blame {
    pub(super) signature: Signature,
    /// `None` where an op has two meanings.
    pub(super) pass: Option<String>,
    pub(super) report: String,
}

impl From<&Dispute> for Blame {
    fn from(dispute: &Dispute) -> Self {
        Self { signature: dispute.signature(), pass: None, report: dispute.report.clone() }
    }
}

/// A case whose input has a meaning.
pub(super) struct Inquiry<'a> {
    pub(super) judge: &'a Judge<'a>,
    pub(super) routes: &'a Routes<'a>,
    pub(super) case: &'a Case,
    pub(super) before: &'a Meaning,
    pub(super) constants: Constants,
}

impl Inquiry<'_> {
    pub(super) fn meaning(&self, program: Generic) -> Attempt<Meaning> {
        Meaning::of(self.routes, program)?.map_err(Halt::NotTried)
    }

    /// Whether the command runs the route, or a conversion out of it.
    pub(super) fn takes(&self, route: &str) -> Result<bool> {
        let own = self.routes.passes_of(route)?;
        for pass in pass_names(&self.case.args) {
            if pass.contains("-to-") && own.contains(&pass)
                || self.routes.passes_of(&pass)?.iter().any(|it| it == route)
            {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn disputes(&self, meaning: &Meaning) -> Result<Vec<Dispute>> {
        let mut disputes = Vec::new();
        for (position, unit) in meaning.units.iter().enumerate() {
            if meaning.units[..position].iter().all(|earlier| earlier.text != unit.text) {
                disputes.extend(unit.audit(self.routes, &self.constants)?.into_iter().flatten());
            }
        }
        Ok(disputes)
    }

    fn differs(&self, reference: &Reference, module: Module) -> Result<bool> {
        let later = Meaning::of(self.routes, self.before.program.with(module))?;
        Ok(later.is_ok_and(|later| matches!(reference.compare(&later), Compared::Different(_))))
    }

    /// The first dispute in which a route of the command is suspected.
    fn taken_route(&self, disputes: &[Dispute]) -> Result<Option<Blame>> {
        for dispute in disputes {
            for suspect in &dispute.suspects {
                if matches!(suspect, Party::Route(route) if self.takes(route)?) {
                    return Ok(Some(dispute.into()));
                }
            }
        }
        Ok(None)
    }

    /// The fold that changes what `program` computes, if one does and its lowering is not known to be the wrong one.
    fn fold(
        &self,
        program: &Meaning,
        reference: &Reference,
        disputes: &[Dispute],
        report: &str,
    ) -> Result<Option<Blame>> {
        let is_wrong = |module| self.differs(reference, module);
        let Some(op) = self.judge.folded_wrongly(&program.program.text(), &is_wrong)? else { return Ok(None) };
        let mut own = disputes.iter().filter(|dispute| Some(&dispute.op) == op.as_ref());
        if let Some(dispute) = own.clone().find(|dispute| dispute.suspects.contains(&Party::Fold)) {
            return Ok(Some(dispute.into()));
        }
        let unit = program.units.iter().find(|unit| Some(&unit.op) == op.as_ref());
        let route = unit.and_then(|unit| unit.preferring(reference.route.as_deref())).map(|routed| &routed.name);
        if route.is_some_and(|route| own.any(|dispute| dispute.suspects_route(route))) {
            return Ok(None);
        }
        let only_route = route.filter(|_| unit.is_some_and(|unit| unit.lowerings.len() == 1));
        let suspects: Vec<_> = only_route.cloned().map(Party::Route).into_iter().chain([Party::Fold]).collect();
        Ok(Some(Blame { signature: signature(&suspects, op.as_deref()), pass: None, report: report.to_owned() }))
    }

    /// Not tried if a lowering that the comparison rests on is in doubt.
    pub(super) fn blame(&self, reference: &Reference, after: &Meaning, report: String) -> Attempt<Blame> {
        let mut disputes = self.disputes(self.before)?;
        if let Some(blame) = self.fold(self.before, reference, &disputes, &report)?.or(self.taken_route(&disputes)?) {
            return Ok(blame);
        }
        let (pass, last_right) = self.first_wrong_pass(reference)?;
        let last_right = last_right.as_ref().unwrap_or(self.before);
        disputes.extend(self.disputes(after)?);
        if !std::ptr::eq(last_right, self.before) {
            disputes.extend(self.disputes(last_right)?);
            if let Some(blame) = self.fold(last_right, reference, &disputes, &report)?.or(self.taken_route(&disputes)?)
            {
                return Ok(blame);
            }
        }
        for unit in [self.before, last_right, after].into_iter().flat_map(|meaning| &meaning.units) {
            let route = unit.preferring(reference.route.as_deref()).map_or("", |routed| &routed.name);
            if disputes.iter().any(|dispute| dispute.op == unit.op && dispute.suspects_route(route)) {
                let (route, op) = (one_line(route, 100), one_line(&unit.op, 100));
                return not_tried(format!(
                    "the results differ, but `{route}` may get `{op}` wrong whatever these passes do"
                ));
            }
        }
        let op = match &pass {
            Some(pass) => {
                let case = Case { input: last_right.program.text(), args: self.flags_of(pass)? };
                self.judge.rewritten_first(&case, &|module| self.differs(reference, module))?
            }
            None => None,
        };
        Ok(Blame { signature: rewrite_of(pass.as_deref(), op.as_deref()), pass, report })
    }

    fn flags_of(&self, pass: &str) -> Result<Vec<String>> {
        let own = Flags::parse(&self.case.args).retain_passes(|_, call| call.name == pass);
        Ok(if own.passes().is_empty() { Vec::from_iter(self.routes.flag_for(pass)?) } else { own.to_args() })
    }

    /// Also gives the last program before it that has a meaning, unless that is the input.
    fn first_wrong_pass(&self, reference: &Reference) -> Result<(Option<String>, Option<Meaning>)> {
        let flags = [&WHOLE_PROGRAMS[..], &[DUMP_AFTER_EACH_PASS, "--mlir-print-ir-after-change"]].concat();
        let (log, mut last_right) = (self.judge.rerun(self.case, &flags)?.stderr, None);
        for dump in dumps(&log).take_while(|dump| !dump.has_failed) {
            let Some(program) = Generic::read(dump.program) else { continue };
            let Ok(meaning) = Meaning::of(self.routes, program)? else { continue };
            match reference.compare(&meaning) {
                Compared::Different(_) => return Ok((Some(dump.pass.to_owned()), last_right)),
                Compared::Same => last_right = Some(meaning),
                Compared::Open(_) => {}
            }
        }
        Ok((None, last_right))
    }

    /// For a command that takes the only route: the program against its folds, with the arguments as constants.
    pub(super) fn against_folds(&self, reference: &Reference) -> Attempt<Option<Blame>> {
        let program = &self.before.program;
        for (calls, function) in reference.functions.iter().zip(functions(&program.module)) {
            let folded = self.constants.folded_answers(self.routes, program, function, &calls.arguments)?;
            let Some(call) = Vote::of(&[&calls.answers, &folded]).splits.first().map(|split| split.call) else {
                continue;
            };
            let disputes = self.disputes(self.before)?;
            if let Some(blame) = self.taken_route(&disputes)? {
                return Ok(Some(blame));
            }
            let Some(fixed) = self.constants.one_call(program, &calls.function, &calls.arguments[call]) else {
                continue;
            };
            let shown = [("lowered".to_owned(), &calls.answers[call]), (Party::Fold.to_string(), &folded[call])];
            let (fixed, report) =
                (self.meaning(fixed)?, report(&format!("@{}", calls.function), &calls.arguments[call], &shown));
            let reference = Reference::of(self.routes, &fixed, reference.route.as_deref()).map_err(Halt::NotTried)?;
            return Ok(self.fold(&fixed, &reference, &disputes, &report)?);
        }
        Ok(None)
    }
}
