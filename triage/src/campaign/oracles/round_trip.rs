//! Has the target print some programs in custom form or as bytecode, and read them back.

use anyhow::Result;
use fastrand::Rng;

use crate::campaign::stages::{Queues, Stage, State};
use crate::campaign::sync::read;
use crate::campaign::tuning::TUNING;
use crate::exec::RunOptions;
use crate::signature::Kind;
use crate::tool::flags::{ALLOW_UNREGISTERED, NO_THREADS};
use crate::verdict::{Failure, Judge, Oracle};

const MOST_APART: usize = 2;

pub(super) struct RoundTrips;

impl Stage for RoundTrips {
    fn step(&mut self, state: &State<'_>, _: &mut Queues, rng: &mut Rng) -> Result<bool> {
        // A tool that cannot pack takes several processes for each program.
        let count = if state.packer.packs() { TUNING.batch_programs } else { 1 };
        let corpus = read(&state.corpus);
        let ops = corpus.choice(|_, programs| (programs as f32).sqrt());
        let programs: Vec<_> = (0..count).filter_map(|_| corpus.with(ops.pick(rng)?, rng).cloned()).collect();
        drop(corpus);
        let texts: Vec<_> = programs.iter().map(|program| &*program.text).collect();
        if texts.is_empty() {
            return Ok(false);
        }
        state.campaign.yields.of_oracle(Oracle::RoundTrip, |it| it.programs += texts.len() as u64);
        let judge = Judge::expecting(&state.campaign.target, Kind::RoundTrip).with_options(RunOptions::unsymbolized());
        let flags = [ALLOW_UNREGISTERED, NO_THREADS].map(str::to_owned);
        for (program, change) in programs.iter().zip(judge.round_trips(&texts, &flags)?) {
            let Some(change) = change.map(|failure| failure.signature.title()) else { continue };
            // Nothing tells which op a refusal is for, so the program's own ops stand for it.
            let ops = program.features.chunk_by(|a, b| a.op == b.op).map(|group| format!("{:?}", group[0].op));
            let topic = if change.contains("the printed text") { ops.collect() } else { change };
            state.confirmer.defer(Kind::RoundTrip, &topic, state.packer.case(&program.text, &[]));
        }
        // Siblings would share their distinct attributes.
        let (apart, together): (Vec<&str>, _) = texts.iter().partition(|text| text.contains("distinct["));
        for programs in apart.chunks(1).take(MOST_APART).chain([&together[..]]) {
            if let Some((program, change)) = first_lost_in_bytecode(&judge, programs)? {
                state.confirmer.defer(Kind::RoundTrip, &change.signature.title(), state.packer.case(program, &[]));
            }
        }
        Ok(true)
    }
}

/// Bytecode has no parts, so the programs go through it as one, and are halved if that changes.
fn first_lost_in_bytecode<'p>(judge: &Judge<'_>, programs: &[&'p str]) -> Result<Option<(&'p str, Failure)>> {
    let (first, second) = programs.split_at(programs.len() / 2);
    Ok(match (programs, judge.through_bytecode(&programs.join("\n"))?) {
        ([], _) | (_, None) => None,
        ([program], Some(failure)) => Some((program, failure)),
        _ => match first_lost_in_bytecode(judge, first)? {
            None => first_lost_in_bytecode(judge, second)?,
            found => found,
        },
    })
}
