//! A running process and its descendants, as `/proc` shows them. A target is often a script around the real tool.

use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process};

use super::procfs::{self, read};

const MAX_MEMBERS: usize = 4096;

pub(super) struct Family(Vec<Pid>);

impl Family {
    pub(super) fn of(root: Option<Pid>) -> Self {
        let mut members = Vec::from_iter(root);
        let mut next = 0;
        while let Some(&parent) = members.get(next).filter(|_| members.len() < MAX_MEMBERS) {
            members.extend(procfs::children(parent));
            next += 1;
        }
        Self(members)
    }

    pub(super) fn resident_bytes(&self) -> u64 {
        self.second_numbers("statm").sum::<u64>() * rustix::param::page_size() as u64
    }

    pub(super) fn cpu_time(&self) -> Duration {
        self.0.iter().map(|&member| cpu_time(member)).sum()
    }

    /// How long a member has been ready to run while others had the processor.
    pub(super) fn time_kept_waiting(&self) -> Duration {
        Duration::from_nanos(self.second_numbers("schedstat").max().unwrap_or(0))
    }

    pub(super) fn signal(&self, signal: Signal) {
        for &member in &self.0 {
            // A member may have ended since it was listed.
            let _ = kill_process(member, signal);
        }
    }

    fn second_numbers(&self, file: &str) -> impl Iterator<Item = u64> {
        self.0.iter().filter_map(move |&member| read(member, file).split_whitespace().nth(1)?.parse().ok())
    }
}

/// Of a process that has not been reaped, and of the children that it has reaped.
fn cpu_time(process: Pid) -> Duration {
    let stat = read(process, "stat");
    let after_name = stat.rsplit(')').next().unwrap_or_default();
    let ticks: u64 = after_name.split_whitespace().skip(11).take(4).filter_map(|ticks| ticks.parse::<u64>().ok()).sum();
    Duration::from_millis(ticks * 1000 / rustix::param::clock_ticks_per_second())
}
