//! Live progress on standard error: one changing line on a terminal, and a line now and then in a log.

use std::collections::BTreeMap;
use std::io::{self, IsTerminal, Write};
use std::sync::Mutex;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};

use super::sync::lock;
use crate::text::counted;

const FIRST_LINE_AFTER: Duration = Duration::from_secs(5);
const MOST_BETWEEN_LINES: Duration = Duration::from_secs(600);

/// Something that may happen hundreds of times. Without `-v`, the first few are said and the rest are counted.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Topic {
    /// Kept apart, so that old bugs do not crowd them out.
    Regression,
    Finding,
    /// A finding that is not the user's concern.
    Aside,
    Dialect,
    Trouble,
}

impl Topic {
    /// How many lines it gets, and what the others are called. The summary counts the findings.
    fn allowance(self) -> (usize, Option<&'static str>) {
        match self {
            Self::Regression => (10, None),
            Self::Finding => (5, None),
            Self::Aside => (1, None),
            Self::Dialect => (3, Some("dialect")),
            Self::Trouble => (3, Some("warning")),
        }
    }
}

#[derive(Default)]
struct Mentions {
    said: Vec<String>,
    unsaid: usize,
}

pub(super) struct Status {
    pub(super) elapsed: Duration,
    pub(super) programs: u64,
    pub(super) corpus: usize,
    pub(super) blocks: Option<usize>,
    pub(super) buckets: usize,
    pub(super) new_buckets: usize,
}

pub(super) struct Progress {
    /// `None` where standard error is no terminal.
    bar: Option<ProgressBar>,
    of_time: String,
    next_line: Mutex<Duration>,
    mentions: Mutex<BTreeMap<Topic, Mentions>>,
}

impl Progress {
    pub(super) fn new(time: Option<Duration>) -> Self {
        let style = ProgressStyle::with_template("{spinner} {wide_msg}").expect("a valid template");
        let bar = io::stderr().is_terminal().then(|| ProgressBar::new_spinner().with_style(style));
        let of_time = time.map(|time| format!(" of {}", clock(time))).unwrap_or_default();
        Self {
            bar: bar.filter(|bar| !bar.is_hidden()),
            of_time,
            next_line: Mutex::new(FIRST_LINE_AFTER),
            mentions: Mutex::default(),
        }
    }

    /// Prints a line that stays. It must be safe for a terminal.
    pub(super) fn say(&self, line: &str) {
        match &self.bar {
            Some(bar) => bar.println(line),
            // A closed standard error is no reason to stop fuzzing.
            None => drop(writeln!(io::stderr(), "{line}")),
        }
    }

    /// Like [`Self::say`], unless enough has been said on the topic.
    pub(super) fn mention(&self, topic: Topic, line: &str) {
        let mut mentions = lock(&self.mentions);
        let Mentions { said, unsaid } = mentions.entry(topic).or_default();
        if tracing::enabled!(tracing::Level::INFO) {
            self.say(line);
        } else if said.len() < topic.allowance().0 && !said.iter().any(|earlier| earlier == line) {
            self.say(line);
            said.push(line.to_owned());
        } else {
            *unsaid += 1;
        }
    }

    pub(super) fn show(&self, status: &Status) {
        let elapsed = status.elapsed;
        let mut next_line = lock(&self.next_line);
        if let Some(bar) = &self.bar {
            bar.set_message(self.line(status));
            bar.tick();
        } else if elapsed >= *next_line {
            *next_line = elapsed + elapsed.clamp(FIRST_LINE_AFTER, MOST_BETWEEN_LINES);
            self.say(&self.line(status));
        }
    }

    fn line(&self, &Status { elapsed, programs, corpus, blocks, buckets, new_buckets }: &Status) -> String {
        let rate = programs as f64 / elapsed.as_secs_f64();
        let blocks = blocks.map(|blocks| format!("{blocks} blocks, ")).unwrap_or_default();
        let time = clock(elapsed) + &self.of_time;
        format!(
            "{time}: {programs} programs ({rate:.0}/s), corpus {corpus}, {blocks}{buckets} buckets ({new_buckets} new)"
        )
    }

    pub(super) fn finish(&self) {
        for (topic, Mentions { unsaid, .. }) in lock(&self.mentions).iter() {
            if let Some(noun) = topic.allowance().1.filter(|_| *unsaid > 0) {
                self.say(&format!("and {}, which -v shows", counted(unsaid, &format!("more {noun}"))));
            }
        }
        self.bar.iter().for_each(ProgressBar::finish_and_clear);
    }
}

fn clock(time: Duration) -> String {
    humantime::format_duration(Duration::from_secs(time.as_secs())).to_string()
}
