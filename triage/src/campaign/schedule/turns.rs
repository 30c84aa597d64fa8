//! Fair shares of time: whoever has had least, for its weight, goes next.

pub(crate) struct Turns(Vec<Share>);

struct Share {
    weight: f32,
    /// Seconds, each divided by the weight at that time.
    spent: f64,
}

impl Turns {
    pub(crate) fn new(weights: impl IntoIterator<Item = f32>) -> Self {
        Self(weights.into_iter().map(|weight| Share { weight, spent: 0.0 }).collect())
    }

    pub(crate) fn charge(&mut self, who: usize, seconds: f32) {
        self.0[who].spent += f64::from(seconds / self.0[who].weight);
    }

    /// Offers the turn to each in order until one takes it. Those that decline save up no time for later.
    pub(crate) fn offer(&mut self, mut takes: impl FnMut(usize) -> bool) -> Option<usize> {
        let mut order: Vec<_> = (0..self.0.len()).collect();
        order.sort_by(|&a, &b| self.0[a].spent.total_cmp(&self.0[b].spent));
        let taker = order.into_iter().find(|&who| takes(who))?;
        let now = self.0[taker].spent;
        self.0.iter_mut().for_each(|share| share.spent = share.spent.max(now));
        Some(taker)
    }

    pub(crate) fn set_weight(&mut self, who: usize, weight: f32) {
        self.0[who].weight = weight;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn time_follows_weight_and_one_that_was_idle_neither_waits_nor_catches_up() {
        let mut turns = Turns::new([1.0, 2.0, 4.0]);
        let mut play = |rounds, ready: &[usize]| {
            let mut had = [0; 3];
            for _ in 0..rounds {
                let who = turns.offer(|who| ready.contains(&who)).unwrap();
                turns.charge(who, 1.0);
                had[who] += 1;
            }
            had
        };
        assert_eq!(play(300, &[0, 1]), [100, 200, 0]);
        assert_eq!(play(72, &[0, 1, 2]), [10, 20, 42]);
    }
}
