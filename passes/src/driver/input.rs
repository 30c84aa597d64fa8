//! The input file and its parts.

use std::io::Read;
use std::path::Path;

use shakedown_ir::{Error, LIMITS, Result};

pub(super) struct Input {
    pub name: String,
    text: String,
}

/// A stretch of the input that starts where a line does.
pub(super) struct Part<'a> {
    pub text: &'a str,
    pub lines_before: usize,
}

impl Input {
    /// `None` is standard input.
    pub fn read(path: Option<&Path>) -> Result<Self> {
        let name = path.map_or("<stdin>".into(), |path| path.display().to_string());
        let refuse = |why: &dyn std::fmt::Display| Error::new(format!("cannot read '{name}': {why}"));
        let bytes = read_bytes(path).map_err(|error| refuse(&error))?;
        if shakedown_ir::is_bytecode(&bytes) {
            return Err(refuse(&"it is MLIR bytecode; convert it to text with mlir-opt"));
        }
        let text = String::from_utf8(bytes).map_err(|error| refuse(&format!("it is not UTF-8 text ({error})")))?;
        Ok(Self { name, text })
    }

    /// The stretches between the lines that start with `marker`, or the whole text.
    pub fn parts(&self, marker: Option<&str>) -> Vec<Part<'_>> {
        let mut last = Part { text: &self.text, lines_before: 0 };
        let Some(marker) = marker else { return vec![last] };
        let mut parts = Vec::new();
        let (mut unread, mut lines) = (last.text, 0usize);
        for line in self.text.split_inclusive(['\n', '\r']) {
            lines = lines.saturating_add(line.ends_with('\n').into());
            let from_this_line = unread;
            unread = unread.strip_prefix(line).unwrap_or_default();
            if line.trim_start().starts_with(marker) {
                let text = last.text.get(..last.text.len().saturating_sub(from_this_line.len())).unwrap_or_default();
                parts.push(Part { text, ..last });
                last = Part { text: unread, lines_before: lines };
            }
        }
        parts.push(last);
        parts
    }
}

fn read_bytes(path: Option<&Path>) -> std::io::Result<Vec<u8>> {
    let limit = LIMITS.input_bytes as u64;
    let too_large = || std::io::Error::other(format!("it is larger than the limit of {} MiB", limit >> 20));
    let mut bytes = Vec::new();
    let source: Box<dyn Read> = match path {
        Some(path) => {
            let file = std::fs::File::open(path)?;
            let length = Some(file.metadata()?.len()).filter(|length| *length <= limit).ok_or_else(too_large)?;
            bytes.reserve_exact(length as usize);
            Box::new(file)
        }
        None => Box::new(std::io::stdin().lock()),
    };
    source.take(limit.saturating_add(1)).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > limit { Err(too_large()) } else { Ok(bytes) }
}

impl Part<'_> {
    /// The line of the whole input at which an error in this part stands.
    pub fn line_of(&self, error: &Error) -> Option<usize> {
        error.position(self.text).map(|(line, _)| line.saturating_add(self.lines_before))
    }

    /// The error with its source line, numbered as in the whole input.
    pub fn render(&self, error: &Error, file: &str) -> String {
        let offset = error.offset().map(|offset| offset.saturating_add(self.lines_before));
        Error::new(error.message()).at(offset).render(file, &("\n".repeat(self.lines_before) + self.text))
    }
}
