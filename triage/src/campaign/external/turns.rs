//! Fair shares of time: whoever has had least, for its weight, goes next.

pub(super) struct Turns(Vec<Share>);

struct Share {
    weight: f32,
    /// Seconds, each divided by the weight at that time.
    spent: f64,
}

impl Turns {
    pub(super) fn new(weights: impl IntoIterator<Item = f32>) -> Self {
        Self(weights.into_iter().map(|weight| Share { weight, spent: 0.0 }).collect())
    }

    /// Among equals, the first after `start`.
    pub(super) fn next(&self, start: usize) -> usize {
        let order = (0..self.0.len()).map(|offset| (start + offset) % self.0.len());
        order.min_by(|&a, &b| self.0[a].spent.total_cmp(&self.0[b].spent)).unwrap_or(0)
    }

    pub(super) fn charge(&mut self, who: usize, seconds: f32) {
        self.0[who].spent += f64::from(seconds / self.0[who].weight);
    }

    /// It has nothing to do, and saves up no time for later.
    pub(super) fn pass_over(&mut self, who: usize) {
        self.0[who].spent = self.0.iter().map(|share| share.spent).fold(0.0, f64::max) + 1e-6;
    }

    pub(super) fn set_weight(&mut self, who: usize, weight: f32) {
        self.0[who].weight = weight;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn time_follows_weight_and_an_idle_one_blocks_nobody() {
        let (mut turns, mut had) = (Turns::new([1.0, 3.0, 5.0, 5.0]), [0, 0]);
        while had[0] + had[1] < 400 {
            match turns.next(0) {
                idle @ 2.. => turns.pass_over(idle),
                who => {
                    turns.charge(who, 1.0);
                    had[who] += 1;
                }
            }
        }
        assert_eq!(had, [100, 300]);
    }
}
