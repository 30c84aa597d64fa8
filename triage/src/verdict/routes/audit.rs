//! One op by every route that lowers it, and by its fold. Two that disagree prove a bug, and a third says whose.

use std::fmt;

use anyhow::Result;
use shakedown_fuzz::oracle::{Answer, Split, Vote};
use shakedown_ir::interpret::Data;

use super::constants::Constants;
use super::meaning::{Unit, arguments_for, functions};
use super::unit::UNIT;
use crate::project::routes::{Routed, Routes};
use crate::signature::Signature;
use crate::tool::Case;
use crate::verdict::wrong_code::rewrite_of;

/// What gives an op a meaning.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Party {
    Route(String),
    Fold,
}

impl fmt::Display for Party {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Route(name) => write!(f, "by {name}"),
            Self::Fold => f.write_str("folded"),
        }
    }
}

#[derive(Clone)]
pub(crate) struct Dispute {
    pub(crate) op: String,
    /// The one that is outvoted, or two that differ. A route comes before the fold.
    pub(crate) suspects: Vec<Party>,
    /// The call, and what each party makes of it.
    pub(super) report: String,
    /// It goes through a suspect.
    pub(crate) case: Case,
}

/// One fault has one signature, whichever of the suspects a command goes through.
pub(super) fn signature(suspects: &[Party], op: Option<&str>) -> Signature {
    match suspects {
        [Party::Route(route)] => rewrite_of(Some(route), op),
        [Party::Route(route), Party::Route(other), ..] => Signature::of_disagreement(op, route, other),
        [Party::Route(route), ..] => Signature::of_disagreement(op, route, "its fold"),
        _ => Signature::of_fold(op),
    }
}

impl Dispute {
    pub(crate) fn signature(&self) -> Signature {
        signature(&self.suspects, Some(&self.op))
    }

    pub(crate) fn suspects_route(&self, name: &str) -> bool {
        self.suspects.iter().any(|party| matches!(party, Party::Route(route) if route == name))
    }
}

/// A call, and the answers to it.
pub(in crate::verdict) fn report(function: &str, arguments: &[Data], answers: &[(String, &Answer)]) -> String {
    let arguments: Vec<_> = arguments.iter().map(Data::to_string).collect();
    let shown = answers.iter().filter_map(|(heading, answer)| match answer {
        Answer::Returned(outcome) => Some(format!("\n{heading}:\n  {}", outcome.to_string().replace('\n', "\n  "))),
        _ => None,
    });
    format!("{function}({}) differs{}", arguments.join(", "), shown.collect::<String>())
}

impl Unit {
    /// Routes that share a conversion and give the same IR have one opinion.
    fn opinions(&self, routes: &Routes<'_>) -> Result<Vec<&Routed>> {
        let mut kept: Vec<(&Routed, String, Vec<String>)> = Vec::new();
        for routed in self.lowerings.iter() {
            let (text, mut conversions) = (routed.module.to_string(), routes.passes_of(&routed.name)?);
            conversions.retain(|pass| pass.contains("-to-"));
            if !kept.iter().any(|(_, other, own)| *other == text && own.iter().any(|it| conversions.contains(it))) {
                kept.push((routed, text, conversions));
            }
        }
        Ok(kept.into_iter().map(|(routed, ..)| routed).collect())
    }

    /// `None` if there were no two opinions to compare.
    pub(crate) fn audit(&self, routes: &Routes<'_>, constants: &Constants) -> Result<Option<Vec<Dispute>>> {
        let lowered: Vec<_> =
            self.opinions(routes)?.into_iter().filter_map(|it| Some((it, functions(&it.module).next()?))).collect();
        let own = functions(&self.program.module).next().filter(|_| !self.is_constant);
        let Some(((_, first), own)) = lowered.first().zip(own) else { return Ok(None) };
        let (units, floats) = (std::slice::from_ref(self), self.float_range(routes));
        let calls = arguments_for(units, &first.ty().inputs, &self.program.module, floats);
        let folded = constants.folded_answers(routes, &self.program, own, &calls)?;
        let folds = folded.iter().any(|answer| !matches!(answer, Answer::Open(_)));
        if lowered.len() + usize::from(folds) < 2 {
            return Ok(None);
        }
        let by_route =
            lowered.iter().map(|(it, function)| (Party::Route(it.name.clone()), Answer::to_all(*function, &calls)));
        let (parties, answers): (Vec<_>, Vec<_>) = by_route.chain([(Party::Fold, folded)]).unzip();
        let vote = Vote::of(&Vec::from_iter(answers.iter().map(Vec::as_slice)));
        let outvoted: Vec<_> = vote.splits.iter().filter_map(Split::outvoted).collect();
        let mut disputes: Vec<Dispute> = Vec::new();
        for split @ Split { call, sides } in &vote.splits {
            let mut suspects = split.outvoted().map_or_else(|| vec![sides[0][0], sides[1][0]], |alone| vec![alone]);
            suspects.sort_unstable();
            // Where no third has an opinion, one that is known to be wrong accounts for the difference.
            let is_explained = suspects.len() > 1 && sides.iter().flatten().any(|party| outvoted.contains(party));
            let case = match lowered.get(suspects[suspects.len() - 1]) {
                Some((routed, _)) => Some(Case { input: self.text.clone(), args: routed.flags[..1].to_vec() }),
                None => constants
                    .one_call(&self.program, UNIT, &calls[*call])
                    .map(|fixed| Case { input: fixed.text(), args: vec!["--canonicalize".to_owned()] }),
            };
            let suspects: Vec<_> = suspects.into_iter().map(|party| parties[party].clone()).collect();
            if let Some(case) =
                case.filter(|_| !is_explained && disputes.iter().all(|other| other.suspects != suspects))
            {
                let shown: Vec<_> =
                    parties.iter().zip(&answers).map(|(by, all)| (by.to_string(), &all[*call])).collect();
                disputes.push(Dispute {
                    op: self.op.clone(),
                    suspects,
                    report: report(&self.op, &calls[*call], &shown),
                    case,
                });
            }
        }
        Ok((vote.compared > 0 || !disputes.is_empty()).then_some(disputes))
    }
}
