//! The parts of a campaign that can be switched off, to measure what each is worth.

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum Technique {
    Packing,
    Mutation,
    Generation,
    /// Ops that no seed has are built from the verifier's complaints.
    Discovery,
    /// Lowered outputs become seeds.
    Lowering,
    /// Programs are matched to passes by what is new and what a pass rewrites.
    Feedback,
    /// Programs that would hit a known bug are held back.
    Avoidance,
    /// A seed's `RUN:` lines.
    Hints,
    Options,
    /// Further passes follow the one whose turn it is.
    Chains,
    /// Each op is tried with a fixed list of types, operands and contexts.
    Sweeps,
    /// A program that showed something new of a pass is varied for that pass.
    Exemplars,
    /// Shapes of several ops are grown around one that a pass has rewritten.
    Growth,
    /// A project's tests are given other constants, sizes and elements.
    Neighbours,
    /// Each transform op is fuzzed as a pass, on any payload.
    Scripts,
    /// The target's basic blocks are counted.
    Coverage,
    /// Ops with patterns that were never entered are changed more.
    Patterns,
    /// A new block makes an exemplar of the program that reached it, and pays the pass. It is off by default.
    CoverageFeedback,
}

impl Technique {
    pub(super) fn is_default(self) -> bool {
        self != Self::CoverageFeedback
    }
}
