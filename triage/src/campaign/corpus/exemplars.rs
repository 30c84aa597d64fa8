//! For each pass, the programs that showed something new of it. What is made of one goes through the same pipeline.

use std::sync::Arc;

use fastrand::Rng;
use indexmap::IndexMap;

use super::Testcase;
use crate::campaign::limits::MOST_OF_A_PASS;

/// What is left of an exemplar's promise each time it is varied.
const FADING: f32 = 0.2;

struct Exemplar {
    program: Arc<Testcase>,
    promise: f32,
}

/// By the model of the pass or transform.
#[derive(Default)]
pub(crate) struct Exemplars(IndexMap<usize, Vec<Exemplar>>);

impl Exemplars {
    pub(crate) fn add(&mut self, model: usize, program: Arc<Testcase>) {
        let promise = program.cost().recip();
        let own = self.0.entry(model).or_default();
        own.push(Exemplar { program, promise });
        if own.len() > 2 * MOST_OF_A_PASS {
            own.sort_unstable_by(|a, b| b.promise.total_cmp(&a.promise));
            own.truncate(MOST_OF_A_PASS);
        }
    }

    /// The most promising one of some pass, which then promises less. The passes have these `merits`.
    pub(crate) fn next(&mut self, merits: &[f32], rng: &mut Rng) -> Option<(usize, Arc<Testcase>)> {
        let weight = |model: usize, own: &[Exemplar]| {
            (own.iter().map(|it| it.promise).sum::<f32>() * merits.get(model).unwrap_or(&0.0)).sqrt()
        };
        let mut point = rng.f32() * self.0.iter().map(|(&model, own)| weight(model, own)).sum::<f32>();
        let (&model, own) = self.0.iter_mut().find(|(model, own)| {
            point -= weight(**model, own);
            point <= 0.0
        })?;
        own.retain(|exemplar| !exemplar.program.is_retired());
        let best = own.iter_mut().max_by(|a, b| a.promise.total_cmp(&b.promise))?;
        best.promise *= FADING;
        Some((model, Arc::clone(&best.program)))
    }
}

#[cfg(test)]
mod tests {
    use super::super::Origin;
    use super::*;

    #[test]
    fn a_pass_with_few_exemplars_is_not_crowded_out_and_each_of_them_has_its_turn() {
        let (mut exemplars, mut rng) = (Exemplars::default(), Rng::with_seed(1));
        let program = |text: String| Arc::new(Testcase::new(text, Box::new([]), Arc::default(), Origin::Seed));
        (0..1000).for_each(|_| exemplars.add(0, program("common".to_owned())));
        exemplars.add(1, program("large".repeat(100)));
        exemplars.add(1, program("small".to_owned()));
        let drawn = (0..150).filter_map(|_| exemplars.next(&[1.0; 2], &mut rng)).filter(|&(model, _)| model == 1);
        let drawn: Vec<_> = drawn.map(|(_, program)| program.text[..5].to_owned()).collect();
        assert_eq!(drawn[0], "small");
        assert!(drawn.contains(&"large".to_owned()), "{drawn:?}");
    }
}
