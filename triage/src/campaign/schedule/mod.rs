//! What runs next: which pass, with which testcases, options and further passes.

mod hints;
pub(super) mod passes;
mod pipeline;
mod scripts;
mod select;
mod swept;
mod turns;

use std::sync::Mutex;

use fastrand::Rng;
use shakedown_passes::syntax::PassCall;

use super::context::Campaign;
use super::corpus::features::{OpKey, key};
use super::corpus::{Batch, Corpus, Dialects, Testcase};
use super::feedback::Models;
use super::settings::Settings;
use super::sync::{lock, read};
use super::technique::Technique;
use super::tuning::TUNING;
use crate::tool::pack::{NestedPass, Packer};
use crate::verdict::Oracle;
use hints::Hints;
use pipeline::Composer;
use scripts::{DescribedScript, Scripts};
use select::Room;
use swept::Swept;
pub(super) use turns::Turns;

const INTERPRETER: &str = "transform-interpreter";

/// Shares time between the passes and the transforms, by what each promises.
pub(super) struct Scheduler<'c> {
    campaign: &'c Campaign,
    settings: &'c Settings,
    pub(super) hints: Hints,
    pub(super) swept: Swept,
    scripts: Scripts,
    /// How many passes there are. The transforms are counted on from them.
    passes: usize,
    /// The pass that runs scripts, if scripts are fuzzed.
    interpreter: Option<NestedPass>,
    /// The pipeline of every batch, unless it is empty.
    fixed: Vec<NestedPass>,
    accounts: Mutex<Accounts>,
}

struct Accounts {
    turns: Turns,
    passes: Vec<Account>,
}

struct Account {
    /// Small for a pass of another shard.
    base_weight: f32,
    /// How much that is new the latest batches held.
    promise: f32,
    /// In new bugs, fading with every batch.
    reward: f32,
    slowness: f32,
    /// Some of a project's passes take a thousand times as long as others.
    batch_size: usize,
    /// Its last batch took little time, so it may share a run.
    is_quick: bool,
}

impl Accounts {
    fn open(&mut self, base_weight: f32, batch_size: usize) {
        self.turns.join(base_weight);
        self.passes.push(Account {
            base_weight,
            promise: 1.0,
            reward: 0.0,
            slowness: 1.0,
            batch_size,
            is_quick: false,
        });
    }
}

impl<'c> Scheduler<'c> {
    pub(super) fn new(campaign: &'c Campaign, packer: &Packer<'_>, fixed: Vec<NestedPass>) -> Self {
        let settings = &campaign.settings;
        let (passes, mut accounts) = (packer.passes.len(), Accounts { turns: Turns::new([]), passes: Vec::new() });
        for (pass, info) in packer.passes.iter().enumerate() {
            let first_batch = if info.is_pipeline { TUNING.first_batch } else { TUNING.batch_programs / 4 };
            accounts.open(shard_weight(settings, pass), first_batch);
        }
        // So that the passes of other shards do not get the first turns.
        (0..passes).for_each(|pass| accounts.turns.charge(pass, 2.0 * TUNING.seconds_a_batch));
        let interpreter = packer.passes.iter().position(|pass| pass.name == INTERPRETER);
        // A script is obeyed whatever it does to the meaning, so it shows no wrong code.
        let runs_scripts =
            settings.uses(Technique::Scripts) && settings.oracles != Oracle::WrongCode && fixed.is_empty();
        // A project's scripts are written for their payloads.
        let runs_scripts = runs_scripts && (campaign.scope.is_aimed || !campaign.scope.project.is_downstream());
        Self {
            campaign,
            settings,
            hints: Hints::new(passes),
            swept: Swept::new(passes + TUNING.most_transforms),
            scripts: Scripts::default(),
            passes,
            interpreter: interpreter.filter(|_| runs_scripts).map(|it| packer.nested(it, PassCall::new(INTERPRETER))),
            fixed,
            accounts: Mutex::new(accounts),
        }
    }

    pub(super) fn runs_scripts(&self) -> bool {
        self.interpreter.is_some()
    }

    pub(super) fn add_script(
        &self,
        name: &str,
        script: DescribedScript,
        likely_ops: &[OpKey],
        models: &Models,
        rng: &mut Rng,
    ) {
        // Held throughout, so that places are given out in order and none has a turn before it has a model.
        let mut accounts = lock(&self.accounts);
        let Some((position, is_new)) = self.scripts.add(name, script, rng) else { return };
        models.add_transform(self.passes + position, name, likely_ops);
        if is_new {
            accounts
                .open(TUNING.transform_weight * shard_weight(self.settings, key(name) as usize), TUNING.batch_payloads);
        }
    }

    /// The passes and transforms that may want the variants of `op`, each with the share that it is offered, and how
    /// many rounds of variants it takes to serve them all.
    pub(super) fn passes_for(&self, op: OpKey, models: &Models) -> (Vec<(usize, f32)>, f32) {
        let common = read(&models.common);
        let appetites = models.all().map(|model| (model.appetite(op, &common), model.is_canonicalizer())).enumerate();
        let wanting: Vec<_> = appetites.filter(|&(_, (appetite, _))| appetite >= TUNING.taste).collect();
        let demand = wanting.iter().map(|(_, (appetite, _))| appetite).sum::<f32>() / TUNING.passes_a_variant;
        (
            wanting.into_iter().map(|(pass, (_, folds))| (pass, if folds { 1.0 } else { demand.recip() })).collect(),
            demand,
        )
    }

    pub(super) fn next(
        &self,
        corpus: &Corpus,
        dialects: &Dialects,
        models: &Models,
        packer: &Packer<'_>,
        rng: &mut Rng,
    ) -> Option<Batch> {
        let common = &*read(&models.common);
        let composer = Composer {
            settings: self.settings,
            packer,
            hints: &self.hints,
            models,
            common,
            is_downstream: self.campaign.scope.project.is_downstream(),
        };
        let pass = self.take_turn(rng);
        let transform = pass.checked_sub(self.passes).zip(self.interpreter.as_ref());
        let programs = match transform {
            _ if !packer.packs() => 1,
            Some(_) => TUNING.batch_payloads,
            None if self.campaign.scope.project.is_downstream() => lock(&self.accounts).passes[pass].batch_size,
            None => TUNING.batch_programs,
        };
        let room = Room { programs, bytes: TUNING.batch_bytes };
        let mut model = models.pass(pass);
        let project = &self.campaign.scope.project;
        let hinted = |model: &mut _| self.hints.batch(pass, model, common, room, project.is_downstream(), rng);
        let hinted = Some(&mut *model).filter(|_| transform.is_none()).and_then(hinted);
        let name = packer.passes.get(pass).map_or(INTERPRETER, |pass| &pass.name);
        let domains = read(&self.campaign.domains);
        // A project's pass gets mostly what it is meant to get, and one of MLIR's only the project's ops.
        let is_for_own_ops = project.is_downstream() && !project.owns_pass(name) && !self.campaign.scope.is_aimed;
        let is_strict = project.is_downstream() && rng.f32() >= TUNING.unusual_share;
        let fits = |program: &Testcase| {
            (!is_for_own_ops || program.features.iter().any(|feature| dialects.is_own(feature.op)))
                && (!is_strict || domains.takes(name, &program.vocabulary))
        };
        let (mut programs, mut gain) = (Vec::new(), None);
        if hinted.is_none() {
            programs = self.swept.take(pass, &mut model, common, room, &fits, rng);
        }
        if hinted.is_none() && programs.is_empty() {
            let chosen = match self.settings.uses(Technique::Feedback) {
                true => select::by_gain(&mut model, corpus, dialects, common, room, &fits, rng),
                false => (select::at_random(&model, corpus, common, room, rng), 1.0),
            };
            (programs, gain) = (chosen.0, Some(chosen.1));
            // A pass that crashes on everything may still have a second bug.
            if programs.is_empty() {
                programs.extend(corpus.any(rng).filter(|it| fits(it)).cloned());
            }
        }
        drop(domains);
        let mut batch = hinted.unwrap_or_else(|| match transform {
            Some((position, interpreter)) => Batch {
                passes: vec![NestedPass { model: pass, ..interpreter.clone() }],
                programs: self.scripts.apply(position, &programs, &model, common, rng),
            },
            None => Batch { passes: vec![composer.configure(pass, &model, gain.is_some(), rng)], programs },
        });
        let handled = model.learned.effects.rewritten().filter(|&op| model.interest(op, common) > TUNING.handled_op);
        model.breadth = handled.count();
        // On a project's own tests, MLIR's passes are not what the user came for.
        let is_own = model.is_canonicalizer() || batch.passes.iter().any(|pass| project.owns_pass(&pass.call.name));
        let focus = if project.is_downstream() && !is_own { TUNING.foreign_dialect } else { 1.0 };
        let focus = focus * if model.is_canonicalizer() { TUNING.canonicalizer_weight } else { 1.0 };
        let breadth = model.breadth;
        drop(model);
        if !self.fixed.is_empty() {
            batch.passes.clone_from(&self.fixed);
        } else if gain.is_some() && transform.is_none() && !project.is_downstream() {
            composer.extend(&mut batch, rng);
        }
        self.account(&batch, gain, breadth, focus);
        Some(batch).filter(|batch| !batch.programs.is_empty())
    }

    /// A project's pass runs alone until its time is known to be short.
    pub(super) fn may_share_a_run(&self, batch: &Batch) -> bool {
        !self.campaign.scope.project.is_downstream() || lock(&self.accounts).passes[batch.passes[0].model].is_quick
    }

    /// Gives a pass more turns for a `reward`, in new bugs, and fewer for the `seconds` that it has wasted.
    pub(super) fn settle(&self, pass: usize, reward: f32, seconds: f32) {
        let mut accounts = lock(&self.accounts);
        accounts.passes[pass].reward += reward;
        accounts.turns.charge(pass, seconds);
    }

    /// A run's time is known only as a whole. The first pass of each batch, given with the number of its programs that
    /// ran, takes its share of the surprise.
    pub(super) fn time<'b>(&self, batches: impl Iterator<Item = (&'b Batch, usize)>, seconds: f32) {
        let accounts = &mut lock(&self.accounts).passes;
        let expect = |(batch, programs): (&Batch, usize)| {
            (batch.passes[0].model, work(batch, programs) * accounts[batch.passes[0].model].slowness)
        };
        let expected: Vec<_> = batches.map(expect).collect();
        let (total, (least, most)) = (expected.iter().map(|(_, seconds)| seconds).sum::<f32>(), TUNING.slowness);
        for (pass, expected) in expected.into_iter().filter(|_| total > 0.0 && seconds > TUNING.shortest_timed_run) {
            accounts[pass].is_quick &= seconds < TUNING.batches_a_run as f32 * TUNING.seconds_a_turn / 2.0;
            let slowness = &mut accounts[pass].slowness;
            *slowness = (*slowness * (seconds / total).powf(expected / total)).clamp(least, most);
        }
    }

    /// For a run of one batch, whose time is all its own.
    pub(super) fn time_alone(&self, batch: &Batch, programs: usize, seconds: f32) {
        let (Accounts { turns, passes }, pass) = (&mut *lock(&self.accounts), batch.passes[0].model);
        turns.charge(pass, (seconds - work(batch, programs)).max(0.0));
        passes[pass].is_quick = seconds < TUNING.seconds_a_turn / 2.0 && programs > 0;
        let (size, fitting) = (&mut passes[pass].batch_size, programs as f32 * TUNING.seconds_a_turn / seconds);
        if seconds > TUNING.seconds_a_turn || programs >= *size / 2 {
            *size = (fitting as usize).clamp(1, TUNING.batch_programs.min(*size * 4));
        }
    }

    fn take_turn(&self, rng: &mut Rng) -> usize {
        let mut accounts = lock(&self.accounts);
        let pass = accounts.turns.next(rng.usize(..accounts.passes.len()));
        accounts.turns.charge(pass, TUNING.turn_deposit);
        pass
    }

    /// `breadth` is the number of ops that the batch's first pass handles.
    fn account(&self, batch: &Batch, gain: Option<f32>, breadth: usize, focus: f32) {
        let pass = batch.passes[0].model;
        let hinted = if pass < self.passes { self.hints.backlog(pass) } else { 0 };
        let backlog = (hinted + self.swept.backlog(pass)) as f32;
        let Accounts { turns, passes } = &mut *lock(&self.accounts);
        let account = &mut passes[pass];
        account.promise = gain.map_or(account.promise, |gain| account.promise.midpoint(gain));
        account.reward *= TUNING.reward_memory;
        if self.settings.uses(Technique::Feedback) {
            let promise =
                (TUNING.least_promise + account.promise.sqrt()) * (1.0 + breadth as f32).powf(TUNING.breadth_power);
            let waiting = (backlog / TUNING.backlog_weight.0).powf(TUNING.backlog_weight.1);
            turns.set_weight(pass, account.base_weight * focus * (promise + waiting) * (1.0 + account.reward).sqrt());
        }
        // Variants and mutants that wait for a pass find more for their time than the programs that it picks itself.
        let surcharge = if gain.is_some() && pass < self.passes { TUNING.free_turn_surcharge } else { 1.0 };
        turns.charge(pass, surcharge * work(batch, usize::MAX) * account.slowness);
    }
}

fn shard_weight(settings: &Settings, position: usize) -> f32 {
    if settings.shard.owns(position) { 1.0 } else { TUNING.foreign_pass }
}

/// The expected seconds for the first `programs` of a batch, with a pass of ordinary speed.
fn work(batch: &Batch, programs: usize) -> f32 {
    let bytes: f32 = batch.programs.iter().take(programs).map(|it| TUNING.overhead_bytes + it.text.len() as f32).sum();
    TUNING.seconds_a_batch + bytes * TUNING.seconds_a_byte * (1 + batch.passes.len()) as f32 / 2.0
}
