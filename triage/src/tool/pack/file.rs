//! The input file of a packed run.
//!
//! It is cut into parts by `--split-input-file`. Each part holds many programs as sibling modules, and carries its
//! own pipeline as a reproducer resource, so that one process runs many pipelines.

use std::fmt::Write;

use shakedown_passes::syntax::Step;

use super::MARKER;
use super::pipeline::{json_census, on_module};

/// The name, but for its number, of an op that shows in the census of a whole part and so says which part runs.
pub(super) const LABEL: &str = "shakedown.part";
/// A module that parses and never verifies: its error shows that the verifier got this far.
const FENCE: &str = "\"builtin.module\"() ({}) : () -> ()";

/// What a line of the file belongs to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Place {
    pub(crate) part: usize,
    pub(crate) program: usize,
    /// The line is the fence after that program.
    pub(crate) is_fence: bool,
}

#[derive(Default)]
pub(crate) struct Pack {
    text: String,
    lines: usize,
    parts: usize,
    /// By first line, counted from 1.
    places: Vec<(usize, Place)>,
}

impl Pack {
    /// Adds a part that runs `steps` on the module around `programs`.
    pub(crate) fn add<'a>(&mut self, programs: impl IntoIterator<Item = &'a str>, steps: Vec<Step>, fenced: bool) {
        let part = self.parts;
        self.parts += 1;
        if part > 0 {
            self.push(MARKER);
        }
        self.push(&format!("\"{LABEL}{part}\"() : () -> ()"));
        for (program, text) in programs.into_iter().enumerate() {
            self.places.push((self.lines + 1, Place { part, program, is_fence: false }));
            self.push(text);
            if fenced {
                self.places.push((self.lines + 1, Place { part, program, is_fence: true }));
                self.push(FENCE);
            }
        }
        let pipeline = on_module([json_census()].into_iter().chain(steps).collect()).to_string();
        let mut resource = String::from("{-# external_resources: { mlir_reproducer: { pipeline: \"");
        for byte in pipeline.bytes() {
            match byte {
                b' '..=b'~' if !b"\"\\/".contains(&byte) => resource.push(byte.into()),
                _ => write!(resource, "\\{byte:02X}").expect("a string takes any text"),
            }
        }
        self.push(&(resource + "\" } } #-}"));
    }

    fn push(&mut self, text: &str) {
        let text = text.trim_end();
        self.lines += 1 + text.bytes().filter(|&byte| byte == b'\n').count();
        self.text.push_str(text);
        self.text.push('\n');
    }

    pub(crate) fn parts(&self) -> usize {
        self.parts
    }

    pub(crate) fn text(&self) -> &str {
        &self.text
    }

    pub(crate) fn place(&self, line: usize) -> Option<Place> {
        let after = self.places.partition_point(|&(first, _)| first <= line);
        Some(self.places[after.checked_sub(1)?].1)
    }
}

#[cfg(test)]
mod tests {
    use shakedown_passes::syntax::PassCall;

    use super::*;

    #[test]
    fn each_line_leads_back_to_its_program() {
        let mut pack = Pack::default();
        pack.add(["first\nsecond\n"], Vec::new(), false);
        pack.add(["third", "fourth"], Vec::new(), true);
        let place = |text| pack.place(1 + pack.text().lines().position(|line| line == text).unwrap()).unwrap();
        assert_eq!(place("second"), Place { part: 0, program: 0, is_fence: false });
        assert_eq!(place("fourth"), Place { part: 1, program: 1, is_fence: false });
        assert_eq!(place(FENCE), Place { part: 1, program: 0, is_fence: true });
    }

    #[test]
    fn an_option_cannot_end_the_resource_or_split_the_file() {
        let mut pack = Pack::default();
        pack.add([], vec![Step::Pass(PassCall::from_flag("--p=a=\"// -----\"").unwrap())], false);
        assert!(pack.text().contains(r"p{a=\22\2F\2F -----\22}"), "{}", pack.text());
    }
}
