//! `--verify-diagnostics`: comments such as `// expected-error @+1 {{text}}`, checked against what was reported.

use regex::Regex;

use super::args::Strictness;

/// An error, as far as an expectation can see it.
pub(super) struct Reported {
    pub line: Option<usize>,
    pub message: String,
}

struct Expectation {
    severity: String,
    /// `None` expects a diagnostic with no location.
    line: Option<usize>,
    written_on: usize,
    text: String,
    pattern: Option<Regex>,
}

/// A mismatch, and the line that it is about.
pub(super) type Complaint = (Option<usize>, String);

const COMMENT: &str =
    r"expected-(error|warning|note|remark)(-re)? *(?:@ *([+-][0-9]+|above|below|unknown))? *\{\{(.*)\}\}\s*$";

/// Everything in which `reported` departs from the comments of `source`, whose first line is number `first_line`.
pub(super) fn check(source: &str, first_line: usize, reported: &[Reported], strictness: Strictness) -> Vec<Complaint> {
    let mut expected = match read(source, first_line) {
        Ok(expected) => expected,
        Err(complaint) => return vec![complaint],
    };
    let mut complaints = Vec::new();
    for diagnostic in reported {
        let before = expected.len();
        expected.retain(|expectation| !expectation.is_met_by(diagnostic));
        if expected.len() == before && strictness == Strictness::All {
            complaints.push((diagnostic.line, format!("unexpected error: {}", diagnostic.message)));
        }
    }
    complaints.extend(expected.iter().map(|missed| {
        (Some(missed.written_on), format!("expected {} \"{}\" was not produced", missed.severity, missed.text))
    }));
    complaints
}

impl Expectation {
    fn is_met_by(&self, diagnostic: &Reported) -> bool {
        let message = diagnostic.message.as_str();
        self.severity == "error"
            && self.line == diagnostic.line
            && self.pattern.as_ref().map_or_else(|| message.contains(&self.text), |pattern| pattern.is_match(message))
    }
}

fn read(source: &str, first_line: usize) -> Result<Vec<Expectation>, Complaint> {
    if !source.contains("expected-") {
        return Ok(Vec::new());
    }
    let comment = Regex::new(COMMENT).map_err(|error| (None, error.to_string()))?;
    let mut expected: Vec<Expectation> = Vec::new();
    let mut waiting_for_line_below: Vec<Expectation> = Vec::new();
    let mut line_above = first_line;
    for (number, line) in (first_line..).zip(source.lines()) {
        let Some(found) = comment.captures(line) else {
            expected.extend(waiting_for_line_below.drain(..).map(|below| Expectation { line: Some(number), ..below }));
            line_above = number;
            continue;
        };
        let group = |index| found.get(index).map_or("", |group| group.as_str());
        let line = match group(3) {
            "" | "below" => Some(number),
            "above" => Some(line_above),
            "unknown" => None,
            offset => offset.parse().ok().and_then(|offset| number.checked_add_signed(offset)),
        };
        let pattern = (!group(2).is_empty()).then(|| embedded_regex(group(4))).transpose();
        let pattern = pattern.map_err(|error| (Some(number), format!("invalid regular expression: {error}")))?;
        let expectation =
            Expectation { severity: group(1).to_owned(), line, written_on: number, text: group(4).to_owned(), pattern };
        if group(3) == "below" { &mut waiting_for_line_below } else { &mut expected }.push(expectation);
    }
    expected.append(&mut waiting_for_line_below);
    Ok(expected)
}

/// Literal text with regular expressions between `{{` and `}}`.
fn embedded_regex(mut text: &str) -> Result<Regex, regex::Error> {
    let mut pattern = String::new();
    while let Some((literal, (inner, rest))) =
        text.split_once("{{").and_then(|(literal, rest)| Some((literal, rest.split_once("}}")?)))
    {
        pattern.push_str(&format!("{}(?:{inner})", regex::escape(literal)));
        text = rest;
    }
    Regex::new(&format!("{pattern}{}", regex::escape(text)))
}
