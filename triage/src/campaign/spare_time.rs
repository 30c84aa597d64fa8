//! Time for work that is slow for what it gives, such as confirming a hang.

use std::time::Duration;

use super::context::Campaign;

pub(super) struct SpareTime {
    /// Of the campaign's time.
    share: f64,
    spent: Duration,
    /// The number of buckets, and since when it has stood.
    buckets: (usize, Duration),
}

impl SpareTime {
    pub(super) fn new(share: f64) -> Self {
        Self { share, spent: Duration::ZERO, buckets: (0, Duration::ZERO) }
    }

    pub(super) fn charge(&mut self, time: Duration) {
        self.spent += time;
    }

    /// Whether to start work that may take `cost`.
    pub(super) fn allows(&mut self, cost: Duration, campaign: &Campaign) -> bool {
        let buckets = campaign.findings.counts().0;
        if buckets != self.buckets.0 {
            self.buckets = (buckets, campaign.now());
        }
        self.decide(
            cost,
            campaign.share_of_time(self.share),
            campaign.now().saturating_sub(self.buckets.1),
            campaign.remaining(),
        )
    }

    /// While new buckets keep coming, the time must have been earned first. It is lent once they have been `quiet` for
    /// as long as the work takes, and at the last chance.
    fn decide(&self, cost: Duration, earned: Duration, quiet: Duration, remaining: Duration) -> bool {
        let may_borrow = quiet >= cost || remaining <= cost / 2;
        self.spent + if may_borrow { Duration::ZERO } else { cost } <= earned
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn slow_work_waits_while_new_buckets_come_but_not_past_the_end() {
        let mut spare = SpareTime::new(0.03);
        let decide = |spare: &SpareTime, seconds: [u64; 3]| {
            let [earned, quiet, remaining] = seconds.map(Duration::from_secs);
            spare.decide(Duration::from_secs(10), earned, quiet, remaining)
        };
        let cases = [[1, 2, 200], [10, 2, 200], [1, 10, 200], [1, 2, 5]];
        assert_eq!(cases.map(|case| decide(&spare, case)), [false, true, true, true]);
        spare.charge(Duration::from_secs(10));
        assert_eq!(cases.map(|case| decide(&spare, case)), [false; 4]);
    }
}
