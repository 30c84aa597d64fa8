//! Finds the programs in a report. Custom syntax can be anything, so this goes by the look of lines, not by parsing.

use lazy_regex::regex;

use super::lines::{depth_change, is_code, starts_program};
use super::{Document, Form, Notes, Piece, repair, versions};
use crate::tool::is_llvm_ir;

/// What stands over the program in an exported issue. A minimized one may look like no program at all.
pub(crate) const INPUT_HEADING: &str = "### Input (`input.mlir`)";

/// How likely a candidate is to be the input. Earlier is better.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    Complete,
    Dump,
    Fragment,
}

pub(super) fn find(document: &Document, notes: &mut Notes) -> Vec<String> {
    let is_exported =
        |pair: &&[Piece]| pair[0].text.trim_end().ends_with(INPUT_HEADING) && pair[1].form == Form::Tagged;
    if let Some(pair) = document.pieces.windows(2).find(is_exported) {
        return vec![pair[1].text.clone()];
    }
    let has = |flag: &str| document.pieces.iter().any(|piece| piece.text.contains(flag));
    // Otherwise LLVM IR is what a tool printed.
    let is_imported = |piece: &&Piece| piece.form == Form::Program || has("-import-llvm") && !has("-mlir-to-llvmir");
    let llvm_ir = document.pieces.iter().filter(|piece| is_llvm_ir(&piece.text)).filter(is_imported);
    let llvm_ir = Vec::from_iter(llvm_ir.take(super::MAX_INPUTS).map(|piece| piece.text.clone()));
    if !llvm_ir.is_empty() {
        return llvm_ir;
    }
    let mut found: Vec<(Rank, String)> = Vec::new();
    for piece in &document.pieces {
        for (own_rank, text) in candidates(piece) {
            // The whole stays a candidate, since a name that is defined twice may be what the report is about.
            let earlier = versions::earlier(&text).filter(|_| piece.form != Form::Program && own_rank != Rank::Dump);
            found.extend(earlier.map(|earlier| (rank(&earlier), earlier)).into_iter().chain([(own_rank, text)]));
        }
    }
    found.sort_by_key(|(rank, _)| *rank);
    let best = found.first().map(|(rank, _)| *rank);
    let mut programs = indexmap::IndexSet::new();
    for (_, text) in found.into_iter().filter(|(rank, _)| Some(*rank) == best).take(super::MAX_INPUTS) {
        let program = repair::comments(&repair::quotes(&repair::entities(&text, notes), notes), notes);
        // One break in mid-word proves nothing, so both readings are offered.
        let unwrapped = repair::wrapping(&program, 1, &mut Notes::default());
        programs.extend([program].into_iter().chain(unwrapped));
    }
    if best == Some(Rank::Dump) {
        notes.add("The program is the last IR dump of the log.");
    }
    programs.into_iter().collect()
}

fn candidates(piece: &Piece) -> Vec<(Rank, String)> {
    if piece.form == Form::Program {
        return vec![(Rank::Complete, piece.text.clone())];
    }
    let text = piece.text.trim_end().trim_start_matches('\n');
    if let Some(dump) = regex!(r"IR Dump Before.*\n").find_iter(text).last() {
        return runs(&text[dump.end()..]).into_iter().take(1).map(|run| (Rank::Dump, run)).collect();
    }
    let is_clean = piece.form != Form::Prose && !text.lines().any(is_output_or_command);
    if is_clean && first_code_line(text).is_some_and(starts_program) {
        return vec![(rank(text), text.to_owned())];
    }
    if is_clean && piece.form == Form::Tagged {
        return vec![(Rank::Fragment, text.to_owned())];
    }
    let echoed = regex!(r#"echo +(?:'([^']*)'|"([^"]*)")? *\| *\S*opt"#).captures(text);
    let echoed = echoed.map(|echo| echo.get(1).or(echo.get(2)).map_or("", |text| text.as_str()).to_owned());
    let unquoted = regex!(r#"r?"""\\?|'''|(?m:^`|`$)"#).replace_all(text, "\n");
    let runs = runs(&unquoted).into_iter().map(|run| (rank(&run), run));
    echoed.map(|text| (Rank::Complete, text)).into_iter().chain(runs).collect()
}

fn rank(program: &str) -> Rank {
    let elided = regex!(r"(?m)^\s*(?:\.\.\.|…)\s*$").is_match(program);
    let is_closed = program.lines().map(depth_change).sum::<isize>() == 0;
    if is_closed && !elided && program.contains(['{', '@']) { Rank::Complete } else { Rank::Fragment }
}

/// Whether the text is a program, a lit test or a crash reproducer, with no report around it.
pub(super) fn is_whole(text: &str) -> bool {
    if is_llvm_ir(text) {
        return !text
            .lines()
            .any(|line| !line.trim_start().starts_with(';') && (has_fence(line) || is_output_or_command(line)));
    }
    let is_test = || text.trim_start().starts_with("//") && regex!(r"(?m)^\s*// *(?:RUN|ARGS):").is_match(text);
    let is_report =
        |line: &str| !line.trim_start().starts_with("//") && (has_fence(line) || is_output_or_command(line));
    (first_code_line(text).is_some_and(starts_program) || is_test())
        && !text.lines().any(is_report)
        && !ends_in_prose(text)
}

/// Backticks in a string or a comment are the program's own.
fn has_fence(line: &str) -> bool {
    line.contains("```") && regex!(r#""(?:[^"\\]|\\.)*"|//.*"#).replace_all(line, "").contains("```")
}

fn ends_in_prose(text: &str) -> bool {
    let last = text.lines().map(str::trim).rfind(|line| !line.is_empty() && !line.starts_with("//"));
    last.is_some_and(|line| regex!(r"^[A-Z][a-z]*[ ,][^{}%=]*$").is_match(line))
}

pub(super) fn starts_as_mlir(text: &str) -> bool {
    first_code_line(text).is_some_and(starts_program)
}

fn first_code_line(text: &str) -> Option<&str> {
    text.lines().map(str::trim).find(|line| !line.is_empty() && !line.starts_with("//"))
}

fn is_diagnostic(line: &str) -> bool {
    regex!(r"(?::[0-9]+|loc\(.*\)): (?:error|note|warning|remark): ").is_match(line)
}

fn is_output_or_command(line: &str) -> bool {
    let output = regex!(
        r"(?x)
        ^\s*\#[0-9]+\ +0x|^\s*[0-9]+\ +\S+\ +0x[0-9a-f]{8}|Stack\ dump|Program\ arguments:|Assertion\ .*failed
        |Assertion\ failed
        |^LLVM\ ERROR|^Segmentation\ fault|^Aborted|^\s*[$❯]\ |^\s*(?:\S*[-/])?opt(?:-[0-9]+)?\ +\S|`\S*-opt\ |^EOF$"
    );
    !line.trim_start().starts_with("//") && (output.is_match(line) || is_diagnostic(line))
}

/// The stretches of program among other text. What a diagnostic quotes is left out.
fn runs(text: &str) -> Vec<String> {
    let lines: Vec<&str> = text.lines().collect();
    let mut runs = Vec::new();
    let mut at = 0;
    while at < lines.len() {
        if !starts_program(lines[at]) {
            at += 1;
            continue;
        }
        let length = run_length(&lines[at..]);
        if !at.checked_sub(1).is_some_and(|before| is_diagnostic(lines[before]) || lines[before].contains("IR Dump")) {
            runs.push(lines[at..at + length].join("\n"));
        }
        at += length;
    }
    runs
}

fn run_length(lines: &[&str]) -> usize {
    let (mut length, mut depth) = (1, depth_change(lines[0]));
    for (index, line) in lines.iter().enumerate().skip(1) {
        let is_neutral = line.trim().is_empty() || line.trim_start().starts_with("//");
        let continues = || starts_program(line) || is_code(line) || is_left_open(lines[length - 1]);
        if is_output_or_command(line) || line.contains("IR Dump") || depth <= 0 && !is_neutral && !continues() {
            break;
        }
        if !is_neutral {
            depth += depth_change(line);
            length = index + 1;
        }
    }
    length
}

fn is_left_open(line: &str) -> bool {
    regex!(r"(?:->|[,=:<])\s*(?://.*)?$").is_match(line)
}
