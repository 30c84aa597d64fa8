//! The numbers that steer a campaign. None of them decides what is a bug; they decide where the time goes.
//!
//! Costs are those of `mlir-opt` 22 with assertions. Bounds on memory are in `limits.rs`.

use std::time::Duration;

use fastrand::Rng;

/// Declares each field once, with its meaning and its value.
macro_rules! tuning {
    ($($(#[$doc:meta])+ $name:ident: $type:ty = $value:expr,)+) => {
        pub(super) struct Tuning {
            $($(#[$doc])+ pub(super) $name: $type,)+
        }

        pub(super) const TUNING: Tuning = Tuning { $($name: $value,)+ };
    };
}

/// Whether to make the choice that is not thought to be the best, this time.
pub(super) fn explores(rng: &mut Rng) -> bool {
    rng.f32() < TUNING.exploration
}

/// The same for a choice that is thought to be bad.
pub(super) fn explores_rarely(rng: &mut Rng) -> bool {
    rng.f32() < TUNING.exploration.powi(2)
}

/// Whether to run what has this chance of hitting a known bug. That is never ruled out, so that wrong blame wears off.
pub(super) fn takes_risk(risk: f32, rng: &mut Rng) -> bool {
    rng.f32() * (1.0 + TUNING.caution * risk.powi(2)) < 1.0
}

tuning! {
    // Choices.

    /// The chance of any choice that is not thought to be the best: another parent, op, donor or pass, or no filter.
    exploration: f32 = 0.2,
    /// The best of so many random ones is taken, where weighing all would cost more than it gains.
    rivals: usize = 6,
    /// So many alike things are enough: testcases of an op, variants, or shapes of one parent.
    few: usize = 8,
    /// Larger programs are slow to run, and a crash in one hides the rest of it.
    most_ops: usize = 400,
    /// A larger program has too many variants for what they show.
    most_varied_ops: usize = 40,

    // Each stage's weight in a worker's time, beside 1 for running passes, while it has something to do.

    /// Seeds come before nearly everything, and so does an oracle where crashes are not looked for.
    urgent_weight: f32 = 4.0,
    /// Making programs, when no batch finds any that wait for it. A kept program in another pass finds about as much
    /// as a new one, and costs half.
    supply_weight: f32 = 0.6,
    /// Keeping the outputs of passes, and an oracle that finds as much for its time as the campaign does of crashes.
    side_weight: f32 = 0.06,
    /// One that finds nothing still looks at what reached new code.
    least_oracle_weight: f32 = 0.012,
    /// One that finds hundreds of alike things does not crowd out the others.
    most_oracle_weight: f32 = 0.3,
    /// Wrong code takes several runs for each program, and is a quarter of what maintainers fix.
    wrong_code_factor: f32 = 4.0,
    /// A translator takes hardly a program that has not been lowered.
    lowering_weight: f32 = 0.2,
    /// For work that is slow for what it gives: second tries, stalls, and findings that are not the user's concern.
    spare_share: f64 = 0.04,

    // Yield, in new sites.

    /// About so many new blocks come with each new site.
    blocks_a_site: f64 = 1500.0,
    /// And so many programs that reach a new block, or that a pass changes in a new way.
    novelties_a_site: f32 = 120.0,
    /// What a pass is taken to have found before its first turn.
    pass_credit: f32 = 0.5,
    /// A source or an oracle starts with one site in so many seconds, so that a short dry spell does not starve it.
    seconds_of_credit: f64 = 3.0,
    /// A factor for MLIR's dialects and passes where the seeds use a project's own.
    foreign_weight: f32 = 0.1,
    /// A factor for the sources that keep a project's programs realistic. Its wrong code shows only on those.
    realistic_weight: f32 = 3.0,
    /// The same for the generator. It knows few of the dialects, and soon has nothing new.
    generation_weight: f32 = 0.2,

    // Costs.

    /// Those of a batch. Loading its dialects costs as much as thirty.
    batch_programs: usize = 120,
    /// A batch of a slow pass is made to last so long.
    seconds_a_turn: f32 = 0.1,
    /// Those of a run. A crash ends it, mostly within the first four, and the later ones wait for the next.
    batches_a_run: usize = 8,
    /// The programs that one run only reads or verifies.
    programs_a_run: usize = 700,
    /// The batches whose outputs one run keeps, and the programs that an oracle takes in one step.
    samples_a_run: usize = 50,
    /// A run of the target, apart from its programs.
    seconds_a_run: f64 = 0.015,
    /// A program of the usual size in one pass.
    seconds_a_program: f64 = 2.5e-4,
    /// The usual size. Running a program also costs about as much as a third of this, whatever its size.
    program_bytes: usize = 1000,

    // A pass's interest in an op, from 0 to 1.

    /// Every pass may trip over any op.
    least_interest: f32 = 0.01,
    /// The first guess for a dialect that the pass's name has.
    named_interest: f32 = 0.6,
    /// The same for any op if its name has none, and for features that belong to no op.
    vague_interest: f32 = 0.08,
    /// How many observations a guess is worth.
    guess_weight: f32 = 3.0,
    /// What a mere fold counts for, and what is left of a guess that was never borne out.
    weak_evidence: f32 = 0.2,
    /// With this much, a pass gets all the variants of the op.
    full_interest: f32 = 0.4,
    /// The passes that a variant goes through at most, on average, beside the canonicalizer.
    passes_a_variant: f32 = 12.0,
    /// A dialect with more ops than this is mostly intrinsics, which are all alike.
    large_dialect: f32 = 60.0,

    // Known bugs.

    /// A crash wastes about so many programs, and that much is a risk held against one.
    caution: f32 = 150.0,
    /// Each hit of a site is blamed more than the last, up to so many. The first says little about what to avoid.
    most_blame: f32 = 4.0,
    /// How much likelier a feature is the cause for each recent program with the same failure that had it too.
    agreement: f32 = 8.0,
    /// A testcase that has hit known bugs so often is retired, and a failure is tried alone so often at first.
    strikes: u8 = 3,

    // Confirming and minimizing.

    /// A crash came quickly the first time. Alone, its program gets this, or a tenth of the time limit if that is more.
    least_patience: Duration = Duration::from_secs(1),
    /// The first try at a finding gets this, or as long as a hundred starts of the target take if that is more.
    time_to_minimize: Duration = Duration::from_secs(10),
    /// Past this share of the time, a crash's first try is a tenth as long, and second tries wait.
    minimizing_share: f64 = 0.25,
    /// The last findings may take the campaign this far past its time.
    overtime: Duration = Duration::from_secs(5),
}
