//! Crashes of quick runs: which are known, and what each teaches.

use std::sync::Mutex;

use anyhow::Result;
use rustc_hash::FxHashMap;

use super::Shared;
use super::features::Key;
use super::learn::Witnesses;
use crate::campaign::{Oracle, Suspect, lock};
use crate::exec::{Exit, Run};
use crate::signature::{Kind, Signature, Site};
use crate::tool::Case;

/// How often a site is searched for a program that crashes alone.
const ATTEMPTS: u32 = 3;
/// A damaged heap crashes anywhere, so there is no end to sites.
const MOST_SITES: usize = 20_000;

/// How a quick run failed.
#[derive(Clone)]
pub(super) struct Mishap {
    pub(super) kind: Kind,
    signature: Option<Signature>,
    site: Site,
}

impl Mishap {
    pub(super) fn of(run: &Run) -> Option<Self> {
        let (kind, signature) = match run.exit {
            Exit::TimedOut => (Kind::Hang, None),
            Exit::OutOfMemory => (Kind::OutOfMemory, None),
            Exit::Code(0 | 1) if !run.stderr.contains("Sanitizer") && !run.stderr.contains("runtime error") => {
                return None;
            }
            _ => {
                let signature = run.with_log(last_words(&run.stderr)).crash()?;
                (signature.kind(), Some(signature))
            }
        };
        let log = if kind.is_crash() { last_words(&run.stderr) } else { "" };
        Some(Self { kind, signature, site: Site::of(log, run.signal().filter(|_| kind.is_crash())) })
    }

    /// Crashes that leave no trace all look alike, so each pass's are taken for a bug of its own.
    pub(super) fn in_pass(&self, pass: usize) -> Self {
        let is_anonymous = self.signature.as_ref().is_some_and(Signature::is_anonymous);
        Self { site: if is_anonymous { self.site.in_pass(pass) } else { self.site }, ..self.clone() }
    }
}

/// What follows the last census or diagnostic of a packed run.
fn last_words(log: &str) -> &str {
    let ends = ["\n}\n", "\nOperations encountered:\n", "^\n"];
    &log[ends.iter().filter_map(|end| log.rfind(end).map(|at| at + end.len())).max().unwrap_or(0)..]
}

#[derive(Default)]
pub(super) struct Sites(Mutex<FxHashMap<Site, Known>>);

#[derive(Default)]
struct Known {
    bucket: Option<String>,
    attempts: u32,
    hits: u32,
    /// The first pass that reached it, and whether another has since.
    pass: Option<usize>,
    has_several_passes: bool,
    witnesses: Witnesses,
}

/// Who is to blame for one crash.
pub(super) struct Charge {
    pub(super) shares: Vec<(Key, f32)>,
    /// The first hit says little about what to avoid.
    pub(super) gravity: f32,
    pub(super) has_several_passes: bool,
}

impl Sites {
    pub(super) fn charge(
        &self,
        mishap: &Mishap,
        pass: Option<usize>,
        keys: Vec<Key>,
        survived: impl Fn(Key) -> u8,
    ) -> Charge {
        let mut sites = lock(&self.0);
        let known = sites.entry(mishap.site).or_default();
        known.hits += 1;
        known.pass = known.pass.or(pass);
        known.has_several_passes |= known.pass != pass && mishap.kind.is_crash();
        let gravity = if mishap.kind.is_crash() { (known.hits as f32 / 2.0).min(4.0) } else { 4.0 };
        Charge { shares: known.witnesses.shares(keys, survived), gravity, has_several_passes: known.has_several_passes }
    }
}

impl Shared<'_> {
    /// Counts a crash at a known site. For a new one, tries the cases that `next_case` gives until one crashes alone,
    /// and returns true if one does.
    pub(super) fn report(
        &self,
        mishap: &Mishap,
        invalid_input: bool,
        mut next_case: impl FnMut() -> Result<Option<Case>>,
    ) -> Result<bool> {
        if !self.is_worth_confirming(mishap) {
            return Ok(false);
        }
        while let Some(case) = next_case()? {
            let suspect = Suspect { case, kind: mishap.kind, seen: mishap.signature.clone(), invalid_input };
            if let Some(id) = self.campaign.confirm(suspect)? {
                lock(&self.sites.0).entry(mishap.site).or_default().bucket = Some(id);
                return Ok(true);
            }
        }
        self.campaign.findings.count_unconfirmed();
        Ok(false)
    }

    fn is_worth_confirming(&self, mishap: &Mishap) -> bool {
        let mut sites = lock(&self.sites.0);
        if sites.len() > MOST_SITES {
            sites.retain(|_, known| known.hits > 1);
        }
        let known = sites.entry(mishap.site).or_default();
        if let Some(id) = &known.bucket {
            self.campaign.findings.hit(id, 1);
            return false;
        }
        known.attempts = known.attempts.saturating_add(1);
        let is_due = known.attempts <= ATTEMPTS || known.attempts.is_power_of_two();
        is_due && mishap.kind.is_crash() && self.campaign.settings.watches(Oracle::Crash)
    }

    /// Reports a failure whose program is known.
    pub(super) fn report_case(&self, mishap: &Mishap, case: Case, invalid_input: bool) -> Result<bool> {
        if !mishap.kind.is_crash() {
            self.leads.add(self.campaign, mishap.kind, case.args.last().cloned().unwrap_or_default(), case);
            return Ok(false);
        }
        let mut case = Some(case);
        self.report(mishap, invalid_input, || Ok(case.take()))
    }
}
