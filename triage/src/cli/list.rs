//! `shakedown list`

use std::process::ExitCode;

use anyhow::Result;

use super::output::ungrouped;
use super::{JsonOption, StoreOptions, print_buckets};
use crate::render;
use crate::signature::Kind;
use crate::store::{Caveat, Entry, Overview, Status, grouped};
use crate::tool::flags::flag_name;

const EXAMPLES: &str = "\
Examples:
  shakedown list
  shakedown list --status new,came-back --commands
  shakedown list --dialect vector --without invalid-input,unregistered-ops
  shakedown list --json | jq -r '.[].input'";

/// List the buckets of a store, those to fix first at the top
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Args {
    #[command(flatten)]
    store: StoreOptions,
    /// Only buckets with one of these statuses
    #[arg(long, value_delimiter = ',')]
    status: Vec<Status>,
    /// Only the project's own bugs, or only those of MLIR
    #[arg(long, value_parser = ["project", "upstream"])]
    owner: Option<String>,
    /// Only buckets whose example runs one of these passes
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    pass: Vec<String>,
    /// Only buckets whose example has an op of one of these dialects
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    dialect: Vec<String>,
    /// Only these kinds of failure, such as assertion, signal, hang or wrong-code
    #[arg(long, value_delimiter = ',', value_parser = kind)]
    kind: Vec<Kind>,
    /// Only buckets with one of these marks
    #[arg(long, value_name = "MARK", value_delimiter = ',')]
    with: Vec<Caveat>,
    /// Only buckets with none of these marks
    #[arg(long, value_name = "MARK", value_delimiter = ',')]
    without: Vec<Caveat>,
    /// One row a bucket, also for those that probably have one cause
    #[arg(long)]
    ungrouped: bool,
    /// List the explained buckets under each unusual value that they need, so that one change can mend several
    #[arg(long, conflicts_with_all = ["ungrouped", "json"])]
    families: bool,
    /// Under each bucket, print the command that fails
    #[arg(long)]
    commands: bool,
    #[command(flatten)]
    output: JsonOption,
}

pub(super) fn run(args: Args) -> Result<ExitCode> {
    let buckets = args.store.open()?.buckets()?;
    let mut entries = Overview::of(&buckets).entries;
    entries.retain(|entry| args.wants(entry));
    print_buckets(&entries, args.output, || {
        if args.families {
            render::by_family(&entries, args.commands)
        } else if args.ungrouped {
            ungrouped(&entries, args.commands)
        } else {
            render::rows(&grouped(&entries), args.commands)
        }
    })?;
    Ok(ExitCode::SUCCESS)
}

impl Args {
    fn wants(&self, Entry { bucket, subject, .. }: &Entry<'_>) -> bool {
        let has = |&caveat: &Caveat| bucket.best().marks.has(caveat);
        allows(&self.status, |&status| status == bucket.status())
            && allows(self.owner.as_slice(), |owner| owner == bucket.owner())
            && allows(&self.pass, |pass| subject.passes.iter().any(|own| own == flag_name(pass)))
            && allows(&self.dialect, |dialect| subject.dialects.contains(dialect))
            && allows(&self.kind, |&kind| kind == bucket.signature.kind())
            && allows(&self.with, has)
            && !self.without.iter().any(has)
    }
}

/// A filter that was not given allows everything.
fn allows<T>(filter: &[T], matches: impl Fn(&T) -> bool) -> bool {
    filter.is_empty() || filter.iter().any(matches)
}

fn kind(name: &str) -> serde_json::Result<Kind> {
    serde_json::from_value(name.into())
}
