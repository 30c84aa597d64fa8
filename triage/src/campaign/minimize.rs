//! Minimizes findings as the campaign goes.

use std::sync::Mutex;
use std::time::{Duration, Instant};

use anyhow::Result;
use shakedown_ir::Module;

use super::backlog::Priority;
use super::context::{Campaign, Unconfirmed};
use super::coverage::CoverageObserver;
use super::explaining::Explainer;
use super::known::{FailureKey, ObservedFailure};
use super::limits::Seen;
use super::spare_time::SpareTime;
use super::sync::lock;
use super::tuning::TUNING;
use super::yields::Part;
use crate::exec::RunOptions;
use crate::reduce::{self, Goal, Size};
use crate::signature::{Kind, Site};
use crate::store::{Bucket, Finding, Marks};
use crate::tool::Case;
use crate::tool::flags::ALLOW_UNREGISTERED;
use crate::verdict::{Judge, oracle_for};

/// For a first try, however slowly the target starts.
const MOST_TIME: Duration = Duration::from_secs(120);

pub(super) struct Minimizer<'c> {
    campaign: &'c Campaign,
    first_try: Duration,
    spare_time: Mutex<SpareTime>,
    side_sites: Mutex<Seen<Site>>,
    explainer: Explainer,
}

impl<'c> Minimizer<'c> {
    pub(super) fn new(campaign: &'c Campaign) -> Result<Self> {
        // The first start also pays for cold files and for breakpoints.
        let start_up = campaign.target.ask(&[])?.cpu.min(campaign.target.ask(&[])?.cpu);
        let spare_time = Mutex::new(SpareTime::new(TUNING.spare_share));
        Ok(Self {
            campaign,
            first_try: (start_up * 100).clamp(TUNING.time_to_minimize, MOST_TIME),
            spare_time,
            side_sites: Mutex::default(),
            explainer: Explainer::default(),
        })
    }

    /// Minimizes the findings whose turn it is, and perhaps explains one.
    pub(super) fn catch_up(&self) -> Result<()> {
        let campaign = self.campaign;
        while !campaign.is_cut_short() && !self.time_left().is_zero() {
            let has_spare_time = lock(&self.spare_time).allows(self.first_try, campaign);
            let spent = Duration::from_secs_f64(campaign.yields.get(Part::Stage, "minimize").1);
            let earned = campaign.share_of_time(TUNING.minimizing_share);
            let has_time = |priority| match priority {
                Priority::First => true,
                // Spare time is lent once no bucket has come for a while, and none comes during a long first try.
                Priority::SecondTry => spent < earned || has_spare_time && campaign.is_over(),
                Priority::Aside => has_spare_time,
            };
            let Some((id, priority)) = campaign.backlog.pop(has_time) else { break };
            let Some(bucket) = campaign.store.bucket(&id)?.filter(|bucket| campaign.needs_minimizing(bucket)) else {
                continue;
            };
            let start = campaign.now();
            // Most crashes are minimized in a moment. The few that read stray memory would take half of a short run.
            let (kind, is_behind) =
                (bucket.signature.kind(), spent > earned + self.first_try && !campaign.is_repeatable());
            let allowed = match priority {
                Priority::SecondTry if is_behind => self.first_try,
                Priority::SecondTry => self.first_try * TUNING.strikes.into(),
                Priority::First if is_behind && (kind == Kind::UninitializedRead || bucket.best().marks.flaky) => {
                    campaign.backlog.push(&id, Priority::SecondTry);
                    continue;
                }
                _ if is_behind && kind.is_crash() => self.first_try / 10,
                _ => self.first_try,
            };
            let is_worth_more = self.minimize(&bucket, allowed.min(self.time_left()), priority)?;
            let seconds = campaign.seconds_since(start);
            campaign
                .yields
                .add(Part::Stage, "minimize", |it| (it.programs, it.seconds) = (it.programs + 1, it.seconds + seconds));
            // A screen that paid for what it has not found might never get a turn.
            if !kind.is_crash() && !campaign.findings.was_a_crash(&id) {
                campaign.yields.of_oracle(oracle_for(kind), |it| it.seconds += seconds);
            }
            if priority != Priority::First {
                lock(&self.spare_time).charge(Duration::from_secs_f64(seconds));
            }
            if is_worth_more {
                campaign.backlog.push(&id, Priority::SecondTry);
            }
        }
        self.explainer.step(campaign)
    }

    fn time_left(&self) -> Duration {
        let left = |time: Duration| time.saturating_add(TUNING.overtime).saturating_sub(self.campaign.start.elapsed());
        self.campaign.settings.time.map_or(Duration::MAX, left)
    }

    /// Returns whether it is worth another try: it was cut short, and this was its first or a fruitful second.
    fn minimize(&self, bucket: &Bucket, time: Duration, priority: Priority) -> Result<bool> {
        let campaign = self.campaign;
        let is_realistic = bucket.best().reach.as_ref().is_some_and(|reach| !reach.is_unusual());
        // What is left without the project's ops and passes shows that the bug is MLIR's.
        let is_lost = |case: &Case, module: Option<Module>| {
            campaign.scope.project.is_needed_by(case)
                && module.is_some_and(|module| campaign.reach_of(&module, &case.args).is_unusual())
        };
        let is_plainly_lost = |case: &Case| is_lost(case, Module::parse(&case.input).ok());
        let stays_realistic = |case: &Case| {
            let is_lost = is_realistic && is_lost(case, campaign.target.read_module(&case.input)?);
            Ok(!is_lost && campaign.is_valid(&case.input)?)
        };
        let settings = reduce::Settings {
            condition: if is_realistic || campaign.settings.valid.is_some() { Some(&stays_realistic) } else { None },
            veto: if is_realistic { Some(&is_plainly_lost) } else { None },
            goal: Goal::Failure(Some(&bucket.signature)),
            deadline: Some(Instant::now() + time),
            stop: Some(&campaign.stopped),
            jobs: 1,
            ..Default::default()
        };
        let tried_before = (priority == Priority::SecondTry).then(|| bucket.case(bucket.best())).transpose()?;
        let outcome = campaign.reduce(bucket, &settings)?;
        campaign.coverage.iter().for_each(CoverageObserver::forget_other_patterns);
        let reduce::Outcome::Reduced(reduction) = outcome else { return Ok(false) };
        campaign.count_work(reduction.runs as usize * (TUNING.seconds_a_run / TUNING.seconds_a_program) as usize);
        if let Some(finding) = reduction.finding(&campaign.target)
            && let Some(mut finding) = self.with_fixed_flags(finding)?
        {
            finding.marks.flaky |= bucket.best().marks.flaky;
            campaign.health.ensure_same(&campaign.target)?;
            campaign.record_minimized(bucket, &campaign.lift(finding)?)?;
            // An explanation is bounded by the clock.
            if !campaign.target.is_built_in() && !campaign.is_repeatable() {
                campaign.store.bucket(&bucket.id)?.iter().for_each(|bucket| self.explainer.offer(bucket));
            }
        }
        // The reducer's candidates are no programs that a project's pass would get.
        let sides = reduction.side_findings.iter().filter(|_| bucket.best().reach.is_none());
        for (site, case) in sides.take_while(|_| !campaign.is_over()) {
            self.report_side_finding(*site, case)?;
        }
        let is_fruitful = tried_before.is_some_and(|case| Size::of(&reduction.case).tokens < Size::of(&case).tokens);
        Ok(!reduction.complete && (priority == Priority::First || is_fruitful))
    }

    /// The reducer drops the flags that a failure does not need. The user's go back in: all of them if the small
    /// program then fails in the same way, and otherwise the options.
    fn with_fixed_flags(&self, finding: Finding) -> Result<Option<Finding>> {
        let Campaign { target, scope, .. } = self.campaign;
        for case in [scope.fixed.apply(finding.case.clone()), scope.fixed.apply_options(finding.case.clone())] {
            if case == finding.case {
                return Ok(Some(finding));
            }
            let failure = Judge::expecting(target, finding.signature.kind()).judge(&case)?.failure();
            if let Some(failure) = failure.filter(|failure| failure.signature == finding.signature) {
                return Ok(Some(Finding { case, log: failure.log, ..finding }));
            }
        }
        Ok(None)
    }

    /// Most are known. The reducer's sites are finer than ours, so a new one takes a quick run to tell.
    fn report_side_finding(&self, site: Site, case: &Case) -> Result<()> {
        let campaign = self.campaign;
        if !lock(&self.side_sites).insert(site) {
            return Ok(());
        }
        let options = RunOptions { stall: Some(TUNING.least_patience), ..RunOptions::unsymbolized() };
        let run = campaign.target.run(&case.input, &case.args, &options)?;
        let Some(failure) = ObservedFailure::of(&run).filter(|failure| failure.kind.is_crash()) else { return Ok(()) };
        let key = FailureKey::of(failure.site);
        if campaign.is_worth_confirming(key, failure.kind, 0) {
            let invalid_input = Marks::of(&campaign.target, case)?.invalid_input;
            let mut case = case.clone();
            case.args.retain(|arg| arg != ALLOW_UNREGISTERED);
            campaign.confirm(key, Unconfirmed { case, kind: failure.kind, seen: failure.signature, invalid_input })?;
        }
        Ok(())
    }
}
