//! Ranks the lines of the guilty code by which inputs run them.

use std::path::Path;

use indexmap::{IndexMap, IndexSet};

use crate::exec::watch::{Code, Line};
use crate::store::SuspectLine;

const MOST_LINES: usize = 5;
const MOST_FUNCTIONS: usize = 3;
/// A line this close to a better one is part of the same place.
const NEAR: u32 = 2;
/// A helper is shared with code that works, so each call away from the rewriter counts against it.
const PER_CALL: f64 = 0.85;
const LARGEST_SOURCE: u64 = 8 << 20;

/// The blocks that one input ran, in order.
pub(super) struct Spectrum {
    pub(super) blocks: IndexSet<usize>,
    pub(super) fails: bool,
}

#[derive(Clone, Copy)]
struct Suspicion {
    score: f64,
    failing: usize,
    passing: usize,
}

/// The blocks of the first spectrum, which fails, with the most suspect first.
pub(super) struct Ranking<'c> {
    code: &'c Code,
    blocks: Vec<(usize, Suspicion)>,
    last: Option<usize>,
}

impl<'c> Ranking<'c> {
    pub(super) fn new(code: &'c Code, spectra: &[Spectrum]) -> Self {
        let count = |fails, block| spectra.iter().filter(|it| it.fails == fails && it.blocks.contains(&block)).count();
        let all_failing = spectra.iter().filter(|it| it.fails).count();
        let mut blocks: Vec<(usize, Suspicion)> = Vec::new();
        // From the end, since among equals the later is nearer to the failure.
        for &block in spectra.first().into_iter().flat_map(|first| &first.blocks).rev() {
            let (failing, passing) = (count(true, block), count(false, block));
            let score = ochiai(failing, passing, all_failing) * PER_CALL.powi(code.depth(block) as i32);
            blocks.push((block, Suspicion { score, failing, passing }));
        }
        // A condition that leads to a suspect block is at least as suspect: it let the input through.
        for later in (0..blocks.len().saturating_sub(1)).rev() {
            let (next, (block, own)) = (blocks[later].1, &mut blocks[later + 1]);
            if code.ends_in_a_choice(*block) && next.score > own.score {
                *own = next;
            }
        }
        blocks.sort_by(|(a, one), (b, other)| {
            other.score.total_cmp(&one.score).then(code.ends_in_a_choice(*b).cmp(&code.ends_in_a_choice(*a)))
        });
        Self { code, blocks, last: spectra.first().and_then(|first| first.blocks.last().copied()) }
    }

    /// Those of `first`, which a stack named, come before the others.
    pub(super) fn lines(&self, first: &[Line]) -> Vec<SuspectLine> {
        let mut all: IndexMap<Line, Suspicion> = IndexMap::new();
        for &(block, suspicion) in &self.blocks {
            let mut lines = self.code.lines(block);
            // The last block of a crash ran only as far as the stack says.
            if Some(block) == self.last && !first.is_empty() {
                lines.retain(|line| first.contains(line));
            }
            lines.into_iter().rev().for_each(|line| _ = all.entry(line).or_insert(suspicion));
        }
        let mut lines: Vec<SuspectLine> = Vec::new();
        for line in first.iter().chain(all.keys()) {
            let is_near = |other: &SuspectLine| other.file == line.file && other.line.abs_diff(line.number) <= NEAR;
            if lines.len() == MOST_LINES || lines.iter().any(is_near) {
                continue;
            }
            let (text, (failing, passing)) =
                (source(line), all.get(line).map_or((1, 0), |it| (it.failing, it.passing)));
            // Nobody fixes the end of a function.
            if !matches!(text.as_deref(), Some("}" | "};" | "});" | "return success();")) {
                lines.push(SuspectLine { file: line.file.clone(), line: line.number, text, failing, passing });
            }
        }
        lines
    }

    pub(super) fn functions(&self, first: impl Iterator<Item = String>) -> Vec<String> {
        let mut functions = IndexSet::new();
        let ranked = first.chain(self.blocks.iter().filter_map(|&(block, _)| self.code.function(block)));
        ranked.filter(|function| functions.insert(function.clone())).take(MOST_FUNCTIONS).collect()
    }
}

/// 1 for a block that all failing inputs run and no passing one does.
fn ochiai(failing: usize, passing: usize, all_failing: usize) -> f64 {
    failing as f64 / ((all_failing * (failing + passing)) as f64).sqrt()
}

fn source(Line { file, number }: &Line) -> Option<String> {
    Path::new(file).metadata().ok().filter(|it| it.is_file() && it.len() < LARGEST_SOURCE)?;
    let text = crate::text::decode(&std::fs::read(file).ok()?);
    Some(text.lines().nth(usize::try_from(*number).ok()?.checked_sub(1)?)?.trim().to_owned())
}
