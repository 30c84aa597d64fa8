//! One self-contained page. The buckets go in as JSON, and the script puts them on the page as text nodes only.

use anyhow::Result;
use indexmap::IndexSet;
use serde::Serialize;

use super::{program_text, trace};
use crate::store::{Bucket, Time};
use crate::text::{one_line, printable};
use crate::tool::flags::pass_names;

const PROGRAM_CHARS: usize = 12_000;

#[derive(Serialize)]
struct Page<'a> {
    store: &'a str,
    made: Time,
    buckets: Vec<Entry<'a>>,
    /// Frames and versions repeat from bucket to bucket, so entries hold indices into this.
    strings: Vec<String>,
}

#[derive(Serialize)]
struct Entry<'a> {
    id: &'a str,
    title: String,
    kind: String,
    status: &'static str,
    url: Option<&'a str>,
    note: Option<&'a str>,
    caveats: Vec<&'static str>,
    reduced: bool,
    hits: u64,
    bytes: usize,
    first: Time,
    last: Time,
    pass: String,
    target: usize,
    command: String,
    program: String,
    message: String,
    /// Each frame's text, and why it is or is not responsible.
    frames: Vec<(usize, usize)>,
    responsible: Option<usize>,
    more_frames: usize,
}

pub(crate) fn html(store: &str, buckets: &[Bucket]) -> Result<String> {
    let mut strings = IndexSet::new();
    let buckets = buckets.iter().map(|bucket| entry(bucket, &mut strings)).collect();
    let page = Page { store, made: Time::now(), buckets, strings: strings.into_iter().collect() };
    // Without a `<`, nothing in the data can end its element.
    let data = serde_json::to_string(&page)?.replace('<', "\\u003c");
    Ok(format!(
        include_str!("page.html"),
        style = include_str!("page.css"),
        script = concat!(
            include_str!("dom.js"),
            include_str!("plots.js"),
            include_str!("detail.js"),
            include_str!("page.js")
        ),
        data = data,
    ))
}

fn entry<'a>(bucket: &'a Bucket, strings: &mut IndexSet<String>) -> Entry<'a> {
    let mut shared = |text: &str| strings.insert_full(one_line(text, 300)).0;
    let best = bucket.best();
    // One damaged file should not cost the whole page.
    let log = bucket.log(best).unwrap_or_else(|error| error.to_string());
    let input = bucket.case(best).map_or_else(|error| format!("// {error}"), |case| case.input);
    let program = program_text(&input);
    let (frames, more_frames) = trace::frames(&log);
    Entry {
        id: &bucket.id,
        title: one_line(&bucket.signature.title(), 400),
        kind: bucket.signature.kind().to_string(),
        status: bucket.status().name(),
        url: bucket.url(),
        note: bucket.note(),
        caveats: best.marks.caveats(),
        reduced: best.marks.reduced,
        hits: bucket.count(),
        bytes: best.input_bytes,
        first: bucket.first_seen,
        last: bucket.last_seen,
        pass: one_line(&pass(bucket), 80),
        target: shared(&format!("{} ({})", best.target.name(), best.target.version.replace('\n', "; "))),
        command: bucket.command_line(),
        program: match program.char_indices().nth(PROGRAM_CHARS) {
            Some((end, _)) => format!("{}\n// The rest is in the store.", printable(&program[..end])),
            None => printable(program).into_owned(),
        },
        message: printable(&trace::message(&log)).into_owned(),
        responsible: frames.iter().position(|frame| frame.role.is_responsible()),
        frames: frames.iter().map(|frame| (shared(&frame.text), shared(&frame.role.to_string()))).collect(),
        more_frames,
    }
}

/// In a minimized pipeline the last pass is the one that fails. In any other it could be any.
fn pass(bucket: &Bucket) -> String {
    let mut passes = pass_names(&bucket.best().args);
    if passes.len() > 1 && !bucket.best().marks.reduced {
        return "(not minimized)".to_owned();
    }
    passes.pop().unwrap_or_else(|| "(parser or verifier)".to_owned())
}
