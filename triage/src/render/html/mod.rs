//! One self-contained page. The buckets go in as JSON, and the script puts them on the page as text nodes only.

use std::collections::BTreeSet;

use anyhow::Result;
use indexmap::IndexSet;
use serde::Serialize;

use super::private::{self, Published, without_folders};
use super::{build_name, links, shown_program, terminal, trace};
use crate::signature::JudgedFrame;
use crate::store::{
    Age, Bucket, Comparison, CoverageSample, Damage, Entry, Explanation, Overview, PassStatistics, SavedStatistics,
    Store, Time, Workspace,
};
use crate::text::{one_line, printable, shell_command};

#[derive(Serialize)]
struct Page<'a> {
    store: String,
    made: Time,
    buckets: Vec<Row<'a>>,
    /// The ids of the buckets that are left out.
    damage: Vec<String>,
    /// The builds that buckets were compared with.
    baselines: BTreeSet<String>,
    tools: Vec<Tool>,
    /// Frames, reasons and versions repeat from bucket to bucket, so rows hold indices into this.
    strings: Vec<String>,
}

#[derive(Serialize)]
struct Row<'a> {
    id: &'a str,
    aliases: Vec<&'a String>,
    title: String,
    kind: String,
    status: &'static str,
    owner: &'static str,
    /// Its age by the latest comparison, and more on that.
    baseline: Option<&'static str>,
    comparison: Option<usize>,
    priority: &'static str,
    reason: usize,
    group: &'a str,
    evidence: Option<String>,
    /// Positions in `buckets`, each with how it is related.
    related: Vec<(usize, usize)>,
    url: Option<&'a str>,
    note: Option<String>,
    caveats: Vec<&'static str>,
    hits: u64,
    bytes: usize,
    first: Time,
    last: Time,
    pass: String,
    dialect: Vec<&'a String>,
    /// As in `tools`.
    tool: String,
    target: usize,
    fix: Option<(Time, usize)>,
    /// Without its input.
    command: String,
    program: String,
    explanation: Option<String>,
    /// The unusual values that it needs.
    family: BTreeSet<String>,
    message: String,
    /// Each frame's text, and why it is or is not responsible.
    inner_frames: Vec<(usize, usize)>,
    frames: Vec<(usize, usize)>,
    responsible: Option<usize>,
    outer_frames: usize,
    explorer: Option<String>,
    search: Option<String>,
}

/// What the latest campaigns on one tool did.
#[derive(Serialize)]
struct Tool {
    name: String,
    campaigns: usize,
    /// For each campaign that measured it, oldest first.
    coverage: Vec<Vec<CoverageSample>>,
    passes: Vec<(String, PassStatistics)>,
}

/// The page, and the buckets that it had to leave out.
pub(crate) fn html(store: &Store) -> Result<(String, Vec<Damage>)> {
    let (buckets, damage) = store.whole_buckets()?;
    let (overview, mut strings) = (Overview::of(&buckets), IndexSet::new());
    let folder = std::path::absolute(store.path())?;
    let page = Page {
        // The name of a home is its owner's.
        store: without_folders(&folder.to_string_lossy()).rsplit('/').next().unwrap_or_default().to_owned(),
        made: Time::now(),
        buckets: overview.entries.iter().map(|entry| row(entry, &overview, &mut strings)).collect::<Result<_>>()?,
        damage: damage.iter().map(|damage| one_line(&damage.id, 40)).collect(),
        baselines: buckets.iter().filter_map(published_comparison).map(|it| build_name(&it.baseline)).collect(),
        tools: store.statistics()?.into_iter().map(|(name, campaigns)| tool(name, campaigns)).collect(),
        strings: strings.into_iter().collect(),
    };
    // Without a `<`, nothing in the data can end its element.
    let data = serde_json::to_string(&page)?.replace('<', "\\u003c");
    let script = concat!(
        include_str!("dom.js"),
        include_str!("sorting.js"),
        include_str!("plots.js"),
        include_str!("campaigns.js"),
        include_str!("detail.js"),
        include_str!("filters.js"),
        include_str!("list.js"),
        include_str!("address.js"),
        include_str!("page.js")
    );
    Ok((format!(include_str!("page.html"), style = include_str!("page.css"), script = script, data = data), damage))
}

fn row<'a>(entry: &'a Entry<'_>, overview: &Overview<'_>, strings: &mut IndexSet<String>) -> Result<Row<'a>> {
    let Entry { bucket, subject, group, evidence } = entry;
    let mut shared = |text: &str| strings.insert_full(one_line(text, 300)).0;
    let (best, example) = (bucket.best(), Published::of(bucket)?);
    // Which frame is responsible may depend on the folders of the sources.
    let stack = trace::stack(&bucket.log(best)?);
    let mut listed = |frames: &[JudgedFrame]| -> Vec<_> {
        frames.iter().map(|frame| (shared(&without_folders(&frame.text)), shared(&frame.role.to_string()))).collect()
    };
    let (inner_frames, frames) = (listed(&stack.inner), listed(&stack.shown));
    let evidence_of_use = terminal::evidence(bucket).map(|it| format!("; {}", without_folders(&it)));
    let reason = format!("{}{}", bucket.priority().reason(), evidence_of_use.unwrap_or_default());
    let command = shell_command(example.tool(example.target.name()).iter().chain(&example.args));
    let no_pass = if subject.passes.is_empty() { "(parser or verifier)" } else { "(one of several)" };
    Ok(Row {
        id: &bucket.id,
        aliases: bucket.aliases().collect(),
        title: one_line(&without_folders(&subject.title), 400),
        kind: bucket.signature.kind().to_string(),
        status: bucket.status().name(),
        owner: bucket.owner(),
        baseline: bucket.age().map(|age| match age {
            Age::Regression => "regression",
            Age::NewCode => "new code",
            Age::NotTried => "not tried",
            Age::Old => "old",
        }),
        comparison: published_comparison(bucket).map(|comparison| shared(&terminal::on_baseline(&comparison))),
        priority: bucket.priority().name(),
        reason: shared(&reason),
        group,
        evidence: evidence.map(|evidence| evidence.to_string()),
        related: overview.related(entry).iter().map(|(&other, how)| (other, shared(&how.to_string()))).collect(),
        url: bucket.url(),
        note: bucket.note().map(without_folders),
        caveats: best.marks.caveats(),
        hits: bucket.count(),
        bytes: best.input_bytes,
        first: bucket.first_seen,
        last: bucket.last_seen,
        pass: one_line(bucket.failing_pass().as_deref().unwrap_or(no_pass), 80),
        tool: Workspace::name_for(&best.target),
        dialect: subject.dialects.iter().filter(|dialect| !dialect.contains('/')).collect(),
        target: shared(&build_name(&example.target)),
        fix: bucket.fix.as_ref().map(|fix| (fix.time, shared(&build_name(&private::identity(&fix.target))))),
        command: [bucket.signature.kind().environment(), vec![command]].concat().join(" "),
        program: shown_program(&example.program),
        explanation: private::explanation(bucket),
        family: bucket.explanation.iter().flat_map(Explanation::families).map(|it| one_line(it, 80)).collect(),
        message: printable(&trace::message(&example.log)).into_owned(),
        inner_frames,
        frames,
        responsible: stack.shown.iter().position(|frame| frame.role.is_responsible()),
        outer_frames: stack.outer,
        explorer: links::compiler_explorer(&example),
        search: links::tracker_search(bucket, subject),
    })
}

fn published_comparison(bucket: &Bucket) -> Option<Comparison> {
    let mut comparison = bucket.comparison.clone()?;
    comparison.baseline = private::identity(&comparison.baseline);
    comparison.detail = without_folders(&comparison.detail);
    Some(comparison)
}

fn tool(name: String, campaigns: Vec<SavedStatistics>) -> Tool {
    let all = || campaigns.iter().map(|campaign| &campaign.statistics);
    let published = |(name, pass): (&String, &PassStatistics)| {
        let options = pass.options.iter().map(|option| without_folders(option)).collect();
        (one_line(name, 80), PassStatistics { options, ..*pass })
    };
    Tool {
        name,
        campaigns: campaigns.len(),
        coverage: all().map(|it| it.coverage.clone()).filter(|samples| !samples.is_empty()).collect(),
        passes: PassStatistics::sums(all().flat_map(|it| &it.passes).map(published)).into_iter().collect(),
    }
}
