//! The numbers that steer a campaign. None of them decides what is a bug; they decide where the time goes.

use std::time::Duration;

/// Declares each field once, with its meaning and its value.
macro_rules! tuning {
    ($($(#[$doc:meta])+ $name:ident: $type:ty = $value:expr,)+) => {
        pub(super) struct Tuning {
            $($(#[$doc])+ pub(super) $name: $type,)+
        }

        pub(super) const TUNING: Tuning = Tuning { $($name: $value,)+ };
    };
}

tuning! {
    // Each stage's weight in a worker's time, beside 1 for running passes, while it has something to do.

    /// Seeds come before nearly everything.
    seed_weight: f32 = 4.0,
    /// Making programs and having them verified. This is for each run that a new program gets on average.
    supply_weight: f32 = 0.4,
    /// Keeping the outputs of passes.
    lower_weight: f32 = 0.04,
    /// Running entry programs through the first passes of a project's pipelines.
    feed_weight: f32 = 0.1,
    /// On a translator: lowering testcases to what it takes.
    lower_to_translate_weight: f32 = 0.16,
    /// An oracle that finds as much for its time as the whole campaign does of crashes.
    oracle_weight: f32 = 0.08,
    /// One that finds nothing still looks at what reached new code.
    least_oracle_weight: f32 = 0.01,
    /// One that finds hundreds of alike things does not crowd out the others.
    most_oracle_weight: f32 = 0.3,
    /// The least for wrong code in a project whose routes give a third of the programs a meaning.
    routes_weight: f32 = 1.0,
    /// All together leave half of the time to the programs, on which they depend.
    all_oracles_weight: f32 = 2.0,
    /// Where crashes are not looked for.
    lone_oracle_weight: f32 = 4.0,

    // The corpus.

    /// Larger programs are slow to run, and a crash in one hides the rest of it.
    most_ops: usize = 400,
    /// The memory that testcases may take.
    corpus_bytes: usize = 64 << 20,
    /// Past this, the features of dropped testcases are forgotten.
    most_features: usize = 1_500_000,
    /// An op with fewer testcases than this keeps them all.
    few_testcases: usize = 8,
    /// A dialect with more ops than this is mostly intrinsics, which are all alike.
    large_dialect: f32 = 60.0,
    /// The power by which the ops of such a dialect are chosen less.
    large_dialect_damping: f32 = 0.7,
    /// Each save keeps so many testcases: those that showed most that was new, for their size.
    testcases_a_save: usize = 2000,

    /// A testcase that has hit known bugs so often is retired.
    strikes: u8 = 3,
    /// The weight of a dialect that the user's seeds lack.
    unseeded_dialect: f32 = 0.6,
    /// That of one which the target lacks, and of MLIR's dialects and passes where the seeds use a project's own.
    foreign_dialect: f32 = 0.1,

    // Seeds and lowering.

    /// Seeds that one run turns into generic form.
    seeds_a_run: usize = 500,
    /// Seeds that share a part of that run.
    seeds_a_bundle: usize = 10,
    /// Stored testcases that one step reads. They need no run.
    stored_a_step: usize = 2000,
    /// The `RUN:` lines of a file that are used.
    hints_a_file: usize = 4,
    /// The pipelines from `RUN:` lines and exemplars that start with one pass.
    hints_a_pass: usize = 64,
    /// The testcases that may wait for one of those.
    hint_queue: usize = 4000,
    /// With so many waiting, such a pipeline would take every turn of its pass.
    full_hint_queue: f32 = 80.0,
    /// The most of those turns that it does take.
    most_hinted: f32 = 0.5,
    /// Batches whose outputs one run keeps.
    lowered_a_run: usize = 50,
    /// Batches that may wait for that.
    lowering_queue: usize = 400,
    /// For a translator, the smallest of so many testcases is lowered, since one op without a lowering spoils it.
    lowering_rivals: usize = 3,
    /// Larger outputs are not kept.
    most_lowered_ops: usize = 120,

    // Mutation.

    /// Parsing a parent and loading its dialects in the target are paid once for so many attempts.
    attempts_a_parent: usize = 14,
    /// The chance of one more mutation of a mutant.
    another_mutation: f32 = 0.2,
    /// The chance of mutating any op of the parent, and not the one that it was chosen for.
    mutate_anywhere: f32 = 0.2,
    /// Earlier parents that are kept to take parts from.
    donors: usize = 64,
    /// The chance that the parent is its own donor.
    own_donor: f32 = 0.125,
    /// The chance that the donor has the same op.
    related_donor: f32 = 0.5,
    /// An op's weight as the place to mutate: a base, and a factor on the rate at which passes rewrite it.
    parent_weight: (f32, f32) = (0.2, 2.5),
    /// The power by which the number of its testcases counts.
    parent_count_power: f32 = 0.2,
    /// The chance of a parent that descends from a test of a fuzzed pass, with `--passes` and without.
    hinted_parent: (f32, f32) = (0.5, 0.3),
    /// The power by which the number of an op's patterns that were never entered counts.
    unentered_power: f32 = 0.35,
    /// The chance of an exemplar as the parent.
    exemplar_parent: f32 = 0.3,
    /// On a translator, that of one that it took.
    translated_parent: f32 = 0.8,
    /// Features miss much, such as which value flows where. So this share of mutants with none that is new is kept.
    keep_plain_mutant: f32 = 0.0625,
    /// How strongly the risks of a refusal and of a known crash in the verifier hold a mutant back.
    mutant_caution: (f32, f32) = (20.0, 400.0),
    /// The power of its rate of refusals by which a mutator is left out for an op, and a factor on that.
    mutator_caution: (i32, f32) = (4, 1.1),
    /// The most parents, or ops to sweep, for one run of the verifier.
    families_a_run: usize = 200,

    // Sweeps.

    /// The most ops that one step sweeps.
    ops_a_sweep: usize = 40,
    /// A larger program has too many variants for what they show.
    most_swept_ops: usize = 40,
    /// The variants that are kept of each op, to be changed in a second way.
    variants_kept: usize = 8,
    /// The chance that a later round starts from one of those.
    sweep_a_variant: f32 = 0.4,
    /// The power of its rate of refusals in a dialect by which a change is left out.
    kin_caution: i32 = 6,
    /// The variants that may wait for one pass.
    sweep_queue: usize = 6000,
    /// No op is swept while so many wait in all.
    sweep_backlog: usize = 60_000,
    /// With so many waiting, they would take every turn of their pass.
    full_sweep_queue: f32 = 50.0,
    /// The most of those turns that they do take.
    most_swept: f32 = 0.9,
    /// A factor on the chance of options in those turns.
    options_in_a_sweep: f32 = 0.5,
    /// The passes that a variant goes through at most, on average, beside the canonicalizer.
    passes_a_variant: f32 = 6.0,
    /// What an op that no pass wants still counts, beside one that so many do.
    least_demand: f32 = 0.2,
    /// The chance that a variant goes to the passes of what is around the op: a new frame, or the function around an op
    /// with regions or without.
    for_the_frame: (f32, f32, f32) = (0.6, 0.15, 0.04),
    /// With this interest in an op, a pass gets all its variants.
    full_appetite: f32 = 0.4,
    /// A pass that rewrites so many ops gets a taste of those that it has not met.
    broad_pass: usize = 40,
    /// The share of their variants that this is.
    taste: f32 = 0.1,

    // Exemplars.

    /// Those that stay of each pass.
    exemplars_a_pass: usize = 100,
    /// The power by which the number of new blocks counts in an exemplar's promise.
    novelty_power: f32 = 0.3,
    /// An op that the pass had never made counts as so many blocks.
    blocks_a_new_op: usize = 20,
    /// What is left of the promise after each turn.
    promise_left: f32 = 0.3,
    /// The share of its variants that one turn makes.
    varied_share: f32 = 0.5,
    /// What any op weighs as the one to vary, beside the pass's interest in it.
    any_subject: f32 = 0.15,
    /// No exemplar of a pass is varied while so many programs wait for it.
    varied_backlog: usize = 1500,

    // Growth.

    /// The programs of a batch that shapes are grown from.
    growth_parents: usize = 8,
    /// Parsing a parent and its donors is paid once for so many.
    shapes_a_parent: usize = 8,
    /// A shape that a pass rewrites is grown again, so a few steps at a time are enough.
    most_growth_steps: usize = 4,
    /// Of the programs with something that no test of a project has, and of those outside a pass's domain.
    unusual_share: f32 = 0.2,

    // Transform scripts.

    /// The transform ops and sets of patterns that are fuzzed.
    most_transforms: usize = 600,
    /// The weight of each beside a pass.
    transform_weight: f32 = 0.5,
    /// The scripts of each that stay, and the most that it has.
    scripts_a_transform: (usize, usize) = (16, 48),
    /// The payloads of a batch.
    batch_payloads: usize = 60,
    /// The chance that a match is retargeted although the payload has the op that it names.
    retarget: f32 = 0.15,
    /// What any op weighs as the new target, beside the transform's interest in it.
    any_target: f32 = 0.03,

    // Validation.

    /// Candidates that one run verifies.
    candidates_a_run: usize = 700,
    /// The same where each is interpreted too, which takes longer than the run.
    interpreted_a_run: usize = 200,
    /// The same for a tool that takes a process for each.
    candidates_unpacked: usize = 4,
    /// The parts of one run.
    groups_a_run: usize = 100,
    /// The least and the most candidates in a part.
    group_sizes: (f32, f32) = (4.0, 100.0),
    /// The size that is tried first.
    first_group_size: f32 = 40.0,
    /// What is left, after each part, of the counts that set that size.
    group_memory: f32 = 0.99,
    /// The cost of a refusal that ends its part, or of a crash, in plain refusals.
    stop_cost: f32 = 4.0,

    // Scheduling.

    /// The entries of a table of programs that were seen. A long campaign starts it anew.
    most_remembered: usize = 1 << 20,
    /// The programs of a batch. Loading its dialects costs as much as thirty.
    batch_programs: usize = 120,
    /// Those of the first batch for a project's pipeline, whose speed is unknown.
    first_batch: usize = 4,
    /// Later ones are made to last so long.
    seconds_a_turn: f32 = 0.1,
    /// The bytes of a batch.
    batch_bytes: usize = 120 << 10,
    /// The batches of a run. A crash ends it, and the later ones wait for the next.
    batches_a_run: usize = 16,
    /// A run gets this many times the batches that the latest runs got to.
    batches_ahead: f32 = 2.2,
    /// How fast that count follows each run.
    reach_smoothing: f32 = 0.25,
    /// Fewer programs than this, left over after a crash, are not worth loading their dialects again.
    smallest_remainder: usize = 12,
    /// Nor are they run again if the pass's options are this likely to be the cause.
    risky_options: f32 = 0.1,
    /// The share of runs that print their output, since printers crash too.
    printing_runs: f32 = 1.0 / 6.0,
    /// The most passes in a pipeline.
    longest_pipeline: usize = 10,
    /// The chances of a second pass, and of each later one. Outputs become testcases, so most pipelines can be short.
    another_pass: (f32, f32) = (0.25, 0.5),
    /// Passes that compete for each such place.
    pass_rivals: usize = 10,
    /// The ops that they are judged on.
    ops_sampled: usize = 12,
    /// Those are drawn from so many programs of the batch, taking every so manyth feature.
    ops_drawn: (usize, usize) = (8, 16),
    /// The chance that a pass gets options from `--help`.
    sampled_options: f32 = 0.5,
    /// The chance that it gets those of a `RUN:` line.
    hinted_options: f32 = 0.25,
    /// The chance that a pass on the module is run on each op in it instead.
    nest_anywhere: f32 = 1.0 / 24.0,
    /// Testcases that compete for each place in a batch.
    testcase_rivals: usize = 6,
    /// What a feature is still worth after the pass has been given it so many times. The last is for any more.
    novelty: [f32; 5] = [1.0, 0.2, 0.08, 0.04, 0.005],
    /// Running a program costs about as much as this many bytes more.
    overhead_bytes: f32 = 300.0,
    /// A rough guess, which each pass's slowness corrects.
    seconds_a_byte: f32 = 1.5e-7,
    /// The same for what any batch costs.
    seconds_a_batch: f32 = 0.005,
    /// The bounds of that correction.
    slowness: (f32, f32) = (0.5, 30.0),
    /// A shorter run, in seconds, says nothing about slowness.
    shortest_timed_run: f32 = 0.05,
    /// What a pass is charged, in seconds, as it takes its turn, so that other workers take another.
    turn_deposit: f32 = 0.002,
    /// A factor on the cost of a turn in which a pass picks its own programs.
    free_turn_surcharge: f32 = 3.0,
    /// The weight of the canonicalizer, which has patterns for every dialect.
    canonicalizer_weight: f32 = 3.0,
    /// The weight of a pass that belongs to another shard.
    foreign_pass: f32 = 0.002,
    /// The weight of a pass whose batches hold nothing new.
    least_promise: f32 = 0.2,
    /// What is left of a pass's reward after each batch.
    reward_memory: f32 = 0.97,
    /// The interest from which an op counts as one that a pass handles.
    handled_op: f32 = 0.2,
    /// The power by which the number of those counts in the pass's weight.
    breadth_power: f32 = 0.3,
    /// So many waiting variants and mutants of its tests weigh as much as a new pass, and more count by this power.
    backlog_weight: (f32, f32) = (25.0, 0.75),

    // Feedback.

    /// So many new blocks in one batch pay a pass as a new bug does.
    blocks_a_bug: f32 = 500.0,
    /// After so many programs of a dialect in vain, a translation gets a quarter of them.
    tries_a_dialect: f32 = 10.0,
    /// Every pass may trip over any op.
    least_interest: f32 = 0.01,
    /// The interest in features that belong to no op.
    interest_in_types: f32 = 0.1,
    /// The first guess at the interest in a dialect that the pass's name has, and in any op if it has none.
    guessed_interest: (f32, f32) = (0.6, 0.08),
    /// How many observations that guess is worth.
    guess_weight: f32 = 3.0,
    /// A pass that hoists or edits in place changes no count. So much of the guess stays for one that has made few
    /// ops, and for any other.
    lasting_guess: (f32, f32) = (0.45, 0.15),
    /// The programs in which a pass must have made an op, to count as one that does.
    few_builds: u32 = 10,
    /// What a rewrite counts that makes no op but constants.
    erasure: f32 = 0.2,
    /// A pass must rewrite an op this many times as often as all passes do, for that to count.
    common_rewrites: f32 = 1.5,
    /// How many programs' worth a likely hit of a known bug is charged.
    price_of_risk: f32 = 100.0,
    /// How strongly that risk holds back a program that was chosen, and a variant, which comes only once.
    run_caution: (f32, f32) = (400.0, 60.0),
    /// How many refused programs a hit of a known bug weighs in a pass's reliability.
    repeat_weight: f32 = 1000.0,
    /// What a pass pays for a known crash and for a stall, in starts of the target.
    repeat_starts: (f32, f32) = (0.7, 6.0),
    /// The blame for options that make the target refuse the pipeline, and how many known bugs that counts as.
    refused_pipeline: (f32, f32) = (2.0, 0.2),
    /// The blame for each hit of a site so far, and the most for one hit. The first says little about what to avoid.
    blame_a_hit: (f32, f32) = (0.5, 4.0),
    /// The features with a risk, in one table.
    most_risks: usize = 100_000,
    /// A smaller share of the blame is not noted.
    least_blame: f32 = 0.005,
    /// The earlier programs of one failure that a new one is compared with.
    failures_compared: usize = 3,
    /// How much likelier a feature is the cause for each of them that had it too.
    agreement: f32 = 8.0,

    // Oracles and confirmation.

    /// A pass may change a program and leave its census as it was, so this share of those is interpreted too.
    compare_unchanged: f32 = 1.0 / 6.0,
    /// Programs that one step gives a caller, and runs with the installation's runner.
    executed_a_step: usize = 8,
    /// Programs that one step inlines into a caller, and folds.
    folded_a_step: usize = 40,
    /// Programs that one step prints and reads back.
    round_trips_a_step: usize = 100,
    /// While a named pass seems to change nothing, the text of so many of its outputs is compared with the input.
    texts_compared: u64 = 3000,
    /// And after those, of this share of its batches.
    texts_compared_later: f32 = 0.125,
    /// A damaged heap crashes anywhere, so there is no end to the failures to remember.
    most_known_failures: usize = 100_000,
    /// The same for the programs that reached each.
    most_sites: usize = 20_000,
    /// A failure is tried alone at so many sightings, and then whenever their number has grown by this factor.
    quick_retries: (u32, u32) = (3, 2),
    /// The same for one that is slow to confirm.
    slow_retries: (u32, u32) = (2, 8),
    /// How many of those may wait.
    confirmation_queue: usize = 256,
    /// The share of time for confirming stalls while the campaign also looks for crashes, and while it does not.
    stall_share: (f64, f64) = (0.03, 0.5),
    /// A crash came quickly the first time. Alone, its program gets this, or a tenth of the time limit if that is more.
    least_patience: Duration = Duration::from_secs(1),

    // Minimizing.

    /// The first try at a finding lasts as long as so many starts of the target.
    starts_to_minimize: u32 = 100,
    /// But no less and no more than this.
    time_to_minimize: (Duration, Duration) = (Duration::from_secs(10), Duration::from_secs(120)),
    /// One that was cut short gets a second try, this many times as long.
    second_try: u32 = 3,
    /// The share of time for second tries, for stalls, and for findings that no named pass is to blame for.
    spare_share: f64 = 0.05,
    /// The last findings may take the campaign this far past its time.
    overtime: Duration = Duration::from_secs(5),

    // The built-in pipeline.

    /// How long one child runs.
    child_time: Duration = Duration::from_millis(500),
    /// A pass takes well under a millisecond on these programs. The real time limit decides afterwards.
    child_stall: Duration = Duration::from_millis(150),
    /// What starting a child costs, roughly.
    child_restart: Duration = Duration::from_millis(10),
    /// A pass that loses time to a known failure is left out for this many times as long.
    rest_factor: u32 = 16,
    /// The seeds that one child gets.
    seeds_a_child: usize = 24,
    /// Larger seeds are left out.
    most_ops_in_a_child_seed: usize = 1000,
}
