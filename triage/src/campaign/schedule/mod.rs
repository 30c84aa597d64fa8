//! What runs next: which pass, with which testcases, options and further passes.

mod accounts;
pub(super) mod passes;
mod pipeline;
mod scripts;
mod select;
mod turns;
mod waiting;

use std::sync::Mutex;

use fastrand::Rng;
use shakedown_passes::syntax::PassCall;

use super::context::Campaign;
use super::corpus::features::{OpKey, key};
use super::corpus::{Batch, Corpus, Dialects, Origin, Testcase};
use super::feedback::Models;
use super::limits::MOST_TRANSFORMS;
use super::settings::Settings;
use super::sync::{lock, read};
use super::technique::Technique;
use super::tuning::{TUNING, explores};
use crate::tool::pack::{NestedPass, Packer};
use accounts::Accounts;
use pipeline::Composer;
use scripts::{DescribedScript, Scripts};
use select::{Room, Selection};
pub(super) use turns::Turns;
use waiting::Waiting;

const INTERPRETER: &str = "transform-interpreter";

/// Shares time between the passes and the transforms, and fills their batches.
pub(super) struct Scheduler<'c> {
    campaign: &'c Campaign,
    pub(super) waiting: Waiting,
    scripts: Scripts,
    /// How many passes there are. The transforms are counted on from them.
    passes: usize,
    /// The pass that runs scripts, if scripts are fuzzed.
    interpreter: Option<NestedPass>,
    /// The pipeline of every batch, unless it is empty.
    fixed: Vec<NestedPass>,
    accounts: Mutex<Accounts>,
    /// Of the latest batches' programs, the share that came from the corpus for lack of new ones.
    shortage: Mutex<f32>,
}

impl<'c> Scheduler<'c> {
    pub(super) fn new(campaign: &'c Campaign, packer: &Packer<'_>, fixed: Vec<NestedPass>) -> Self {
        let (Campaign { settings, scope, .. }, mut accounts) = (campaign, Accounts::default());
        for (pass, info) in packer.passes.iter().enumerate() {
            let focus = if scope.is_about_pass(&info.name) { 1.0 } else { TUNING.foreign_weight };
            let is_unknown = info.is_pipeline || scope.project.owns_pass(&info.name);
            accounts.open(
                focus * shard_weight(settings, pass),
                if is_unknown { TUNING.few } else { TUNING.batch_programs },
            );
        }
        let interpreter = packer.passes.iter().position(|pass| pass.name == INTERPRETER);
        // A project's scripts are written for their payloads.
        let runs_scripts = settings.uses(Technique::Scripts) && fixed.is_empty() && scope.is_about_pass(INTERPRETER);
        Self {
            campaign,
            waiting: Waiting::new(packer.passes.len() + MOST_TRANSFORMS),
            scripts: Scripts::default(),
            passes: packer.passes.len(),
            interpreter: interpreter.filter(|_| runs_scripts).map(|it| packer.nested(it, PassCall::new(INTERPRETER))),
            fixed,
            accounts: Mutex::new(accounts),
            shortage: Mutex::new(0.5),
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
        // A script doubles the size of its payload.
        if is_new {
            accounts.open(shard_weight(&self.campaign.settings, key(name) as usize) / 2.0, TUNING.batch_programs / 2);
        }
    }

    /// The passes and transforms that may want the variants of `op`, each with the share that it is offered, and how
    /// many rounds of variants it takes to serve them all.
    pub(super) fn passes_for(&self, op: OpKey, models: &Models) -> (Vec<(usize, f32)>, f32) {
        let common = read(&models.common);
        let shares = models.all().map(|model| (model.share_of_variants(op, &common), model.is_canonicalizer()));
        let wanting: Vec<_> = shares
            .enumerate()
            .filter(|&(_, (share, _))| share > TUNING.vague_interest / TUNING.full_interest)
            .collect();
        let demand = wanting.iter().map(|(_, (share, _))| share.powi(2)).sum::<f32>() / TUNING.passes_a_variant;
        let offered = |(model, (share, folds))| (model, if folds { 1.0 } else { share / demand.max(1.0) });
        (wanting.into_iter().map(offered).collect(), demand)
    }

    /// The testcases that wait for one pipeline of the pass whose turn it is, and some of the corpus if they are few.
    pub(super) fn next(
        &self,
        corpus: &Corpus,
        dialects: &Dialects,
        models: &Models,
        packer: &Packer<'_>,
        rng: &mut Rng,
    ) -> Option<Batch> {
        let (Campaign { settings, scope, .. }, common) = (self.campaign, &*read(&models.common));
        let (pass, size) = self.take_turn(rng);
        let transform = pass.checked_sub(self.passes).zip(self.interpreter.as_ref());
        let size = if packer.packs() { size.min(TUNING.batch_programs >> u8::from(transform.is_some())) } else { 1 };
        let name = packer.passes.get(pass).map_or(INTERPRETER, |pass| &pass.name);
        let (mut model, domains) = (models.pass(pass), read(&self.campaign.domains));
        // A project's pass gets mostly what it is meant to get, and one of MLIR's only the project's ops.
        let is_for_own_ops = scope.project.is_downstream() && !scope.project.owns_pass(name) && !scope.is_aimed;
        let is_strict = !explores(rng);
        let fits = |program: &Testcase| {
            (!is_for_own_ops || program.features.iter().any(|feature| dialects.is_own(feature.op)))
                && (!is_strict || domains.takes(name, &program.vocabulary))
        };
        // Fewer programs than a third of a batch are not worth loading their dialects.
        let (hint, mut room) = (self.waiting.choose(pass, size / 3, rng), Room::for_programs(size));
        let pipeline = self.waiting.pipeline(hint);
        let is_wanted = |program: &Testcase, rng: &mut Rng| {
            let op = if let Origin::Swept(op) = program.origin { op } else { OpKey::ANY };
            (!pipeline.is_empty() || rng.f32() < model.share_of_variants(op, common) && fits(program))
                && model.accepts_risk(program, common, rng)
        };
        let mut programs = self.waiting.take(hint, &mut room, is_wanted, rng);
        programs.iter().for_each(|program| model.send(program));
        let new = programs.len();
        room.programs = if new == 0 { size } else { (size / 3).saturating_sub(new) };
        let selection = Selection { corpus, dialects, common, fits: &fits };
        programs.extend(selection.take(&mut model, room, settings.uses(Technique::Feedback), rng));
        drop(domains);
        self.note_shortage(new, programs.len());

        let is_downstream = scope.project.is_downstream();
        let composer = Composer { settings, packer, waiting: &self.waiting, models, common, is_downstream };
        let is_open = pipeline.is_empty() && transform.is_none();
        let mut batch = match transform {
            Some((position, interpreter)) => Batch {
                passes: vec![NestedPass { model: pass, ..interpreter.clone() }],
                programs: self.scripts.apply(position, &programs, &model, common, rng),
            },
            None if is_open => Batch { passes: vec![composer.configure(pass, &model, rng)], programs },
            None => Batch { passes: pipeline, programs },
        };
        drop(model);
        if !self.fixed.is_empty() {
            batch.passes.clone_from(&self.fixed);
        } else if is_open && !is_downstream {
            composer.extend(&mut batch, rng);
        }
        lock(&self.accounts).charge(batch.passes[0].model, 0, batch.expected_seconds());
        Some(batch).filter(|batch| !batch.programs.is_empty())
    }

    /// The turn is paid for at once, so that other workers take another.
    fn take_turn(&self, rng: &mut Rng) -> (usize, usize) {
        let mut accounts = lock(&self.accounts);
        let pass = accounts.next(rng.usize(..accounts.len()), |model| self.waiting.backlog(model));
        let size = accounts.batch_size(pass);
        accounts.charge(pass, 0, TUNING.seconds_a_run as f32 / TUNING.batches_a_run as f32);
        (pass, size)
    }

    fn note_shortage(&self, new: usize, all: usize) {
        let mut shortage = lock(&self.shortage);
        *shortage += (1.0 - new as f32 / all.max(1) as f32 - *shortage) / TUNING.samples_a_run as f32;
    }

    /// From 0 to 1: how much the passes lack new programs.
    pub(super) fn shortage(&self) -> f32 {
        *lock(&self.shortage)
    }

    /// What each pass and transform deserves of the time.
    pub(super) fn merits(&self) -> Vec<f32> {
        let accounts = lock(&self.accounts);
        (0..accounts.len()).map(|model| accounts.merit(model)).collect()
    }

    /// Gives a pass more turns for the new `sites` that it has found, or that its novelties are worth.
    pub(super) fn credit(&self, pass: &NestedPass, sites: f32) {
        lock(&self.accounts).credit(pass.model, sites);
    }

    /// Gives it fewer for the seconds that some programs took beyond what was expected.
    pub(super) fn charge(&self, pass: &NestedPass, programs: usize, seconds: f32) {
        lock(&self.accounts).charge(pass.model, programs, seconds);
    }
}

/// A pass of another shard still has a turn now and then.
fn shard_weight(settings: &Settings, position: usize) -> f32 {
    if settings.shard.owns(position) { 1.0 } else { TUNING.foreign_weight.powi(3) }
}
