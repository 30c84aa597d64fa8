//! Makes small tests of the programs that reach the most new blocks.

use std::cmp::Reverse;

use anyhow::Result;

use super::Meter;
use super::corpus::{Find, run};
use crate::exec::coverage::Block;
use crate::interrupt;
use crate::reduce::in_process::reduce_in_process;
use crate::tool::Case;
use crate::tool::flags::{ALLOW_UNREGISTERED, pass_names};

/// The share of a program's new blocks that its test keeps, in tenths. The last few are often what the layout of
/// memory decides, and keeping them would keep the whole program.
const TENTHS_KEPT: usize = 9;

pub(crate) struct SmallTest {
    pub(crate) case: Case,
    /// How many blocks it adds.
    pub(crate) blocks: usize,
    /// The passes, patterns and folds that it is the first to enter.
    pub(crate) enters: Vec<String>,
}

impl SmallTest {
    pub(crate) fn pass(&self) -> Option<String> {
        pass_names(&self.case.args).pop()
    }
}

/// One at a time, since a breakpoint is there for all runs or for none.
pub(super) fn make(meter: &Meter<'_>, mut finds: Vec<Find>, most: usize) -> Result<Vec<SmallTest>> {
    finds.sort_by_key(|find| Reverse(find.blocks.len()));
    finds.truncate(most);
    let (entry_points, count, mut tests) = (meter.coverage.entry_points(), finds.len(), Vec::new());
    for (number, Find { case, blocks }) in finds.into_iter().enumerate() {
        (meter.progress)(number, count);
        let enough = (blocks.len() * TENTHS_KEPT).div_ceil(10);
        // An error here is Ctrl-C or a tool that is gone, which the next run reports.
        let holds = |case: &Case| reached(meter, case, &blocks).is_ok_and(|reached| reached.len() >= enough);
        let with = |input: &str| Case { input: input.to_owned(), args: case.args.clone() };
        let mut small = with(&reduce_in_process(&case.input, &|input| holds(&with(input)))?);
        interrupt::check()?;
        let printed = run(meter.target, &Case { args: vec![ALLOW_UNREGISTERED.to_owned()], ..small.clone() })?;
        small = printed.and_then(|run| run.output().map(with)).filter(holds).unwrap_or(small);
        let args = small.args.iter().filter(|&flag| flag != ALLOW_UNREGISTERED).cloned().collect();
        small = Some(Case { args, ..small.clone() }).filter(holds).unwrap_or(small);
        let reached = reached(meter, &small, &blocks)?;
        let entered = entry_points.iter().filter(|entry| entry.blocks.iter().any(|block| reached.contains(block)));
        if !reached.is_empty() {
            let enters = entered.map(|entry| entry.name.clone()).collect();
            tests.push(SmallTest { case: small, blocks: reached.len(), enters });
        }
    }
    Ok(tests)
}

/// Those of the `blocks` that a case reaches, if the tool accepts it.
fn reached(meter: &Meter<'_>, case: &Case, blocks: &[Block]) -> Result<Vec<Block>> {
    meter.coverage.forget(blocks);
    let is_accepted = run(meter.target, case)?.is_some_and(|run| run.output().is_some());
    Ok(blocks.iter().copied().filter(|&block| is_accepted && meter.coverage.has_run(block)).collect())
}
