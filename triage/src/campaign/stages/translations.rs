//! The ways to a translator's dialects, and the testcases that wait for each translation.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, RwLock};

use fastrand::Rng;
use rustc_hash::FxHashMap;

use crate::campaign::corpus::features::{Key, OpKey};
use crate::campaign::corpus::{Corpus, Origin, Testcase};
use crate::campaign::limits::MOST_WAITING;
use crate::campaign::sync::{lock, write};
use crate::campaign::tuning::TUNING;
use crate::tool::{PassInfo, passes_to_llvm};

pub(super) const SPIRV: &str = "serialize-spirv";

/// A translation, the dialect that it is known to take, and the way to that. A pass that the opt tool lacks is left out.
pub(super) const LOWERINGS: [(&str, &str, &str); 3] = [
    ("mlir-to-llvmir", "llvm", "convert-to-llvm convert-openmp-to-llvm reconcile-unrealized-casts"),
    (
        SPIRV,
        "spirv",
        "lower-affine convert-scf-to-spirv convert-func-to-spirv convert-cf-to-spirv convert-vector-to-spirv \
         convert-math-to-spirv convert-index-to-spirv convert-arith-to-spirv reconcile-unrealized-casts",
    ),
    (
        "mlir-to-cpp",
        "emitc",
        "lower-affine convert-math-to-emitc convert-memref-to-emitc convert-scf-to-emitc convert-arith-to-emitc \
         convert-func-to-emitc reconcile-unrealized-casts",
    ),
];

pub(in crate::campaign) fn is_lowering(pass: &str) -> bool {
    LOWERINGS.iter().flat_map(way).any(|name| name == pass)
}

/// The row for LLVM has only what follows the usual conversions.
pub(super) fn way(
    &(_, dialect, own): &(&str, &'static str, &'static str),
) -> impl Iterator<Item = &'static str> + use<> {
    passes_to_llvm().filter(move |_| dialect == "llvm").chain(own.split(' '))
}

/// One for each translation that is fuzzed.
pub(in crate::campaign) struct Translations(pub(super) Vec<Mutex<Translation>>);

pub(super) struct Translation {
    pub(super) waiting: VecDeque<Arc<Testcase>>,
    /// How many programs with each dialect were sent before one was translated. `None` from then on.
    tries: FxHashMap<Key, Option<u32>>,
}

impl Translations {
    pub(in crate::campaign) fn new(fuzzed: &[PassInfo]) -> Self {
        let translation = |fuzzed: &PassInfo| {
            let own = LOWERINGS.iter().filter(|(name, ..)| *name == fuzzed.name).map(|&(_, dialect, _)| dialect);
            let tries = own.chain(["builtin"]).map(|dialect| (OpKey::of(dialect).dialect(), None)).collect();
            Mutex::new(Translation { waiting: VecDeque::new(), tries })
        };
        Self(fuzzed.iter().map(translation).collect())
    }

    /// Queues a new testcase for each translation that has taken all its dialects, and ever more seldom for others.
    pub(in crate::campaign) fn offer(&self, program: &Arc<Testcase>, rng: &mut Rng) {
        for translation in &self.0 {
            let Translation { waiting, tries } = &mut *lock(translation);
            let in_vain = dialects(program).filter_map(|dialect| *tries.entry(dialect).or_insert(Some(0))).max();
            // The user's own tests all go, and first.
            if program.origin == Origin::Seed {
                waiting.push_front(Arc::clone(program));
            } else if rng.f32() * (1.0 + in_vain.unwrap_or(0) as f32 / TUNING.few as f32).powi(2) < 1.0 {
                for dialect in dialects(program) {
                    tries.entry(dialect).and_modify(|tries| *tries = tries.map(|count| count.saturating_add(1)));
                }
                let seeds = waiting.partition_point(|other| other.origin == Origin::Seed);
                waiting.push_back(Arc::clone(program));
                waiting.drain(seeds..waiting.len().saturating_sub(MOST_WAITING).max(seeds));
            }
        }
    }

    pub(super) fn take(&self, position: usize, most: usize) -> Vec<Arc<Testcase>> {
        let waiting = &mut lock(&self.0[position]).waiting;
        waiting.drain(..waiting.len().min(most)).collect()
    }

    /// The translation has taken this program, so more like it are made and sent.
    pub(super) fn note_taken(&self, corpus: &RwLock<Corpus>, position: usize, program: &Arc<Testcase>) {
        lock(&self.0[position]).tries.extend(dialects(program).map(|dialect| (dialect, None)));
        write(corpus).favour(program);
    }
}

fn dialects(program: &Testcase) -> impl Iterator<Item = Key> {
    let groups = program.features.chunk_by(|a, b| a.op.dialect() == b.op.dialect());
    groups.filter(|group| group[0].op != OpKey::ANY).map(|group| group[0].op.dialect())
}
