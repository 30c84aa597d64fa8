//! The target's passes and their options, as its `--help` lists them.

use std::sync::LazyLock;

use fastrand::Rng;
use regex::Regex;
use shakedown_passes::syntax::{PassCall, PassOption};

/// Words in the name of a pass or an option that is meant for tests, prints, or reaches outside the process.
const UNWANTED_WORDS: &[&str] = &[
    "test",
    "crash",
    "print",
    "dump",
    "debug",
    "view",
    "snapshot",
    "preload",
    "binary",
    "serialize",
    "link",
    "file",
    "filename",
    "path",
    "paths",
    "dir",
    "jit",
    "tool",
    "archive",
];
static REACHES_OUTSIDE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?i)\b(files?|disk|invokes?|subprocess)\b").expect("a valid pattern"));

const INTEGERS: &[&str] = &["0", "1", "1", "2", "2", "3", "4", "4", "8", "16", "32", "32", "64", "128"];

/// Values for text options that several passes share and that `--help` does not list.
const TEXTS: &[(&str, &[&str])] = &[
    ("chipset", &["gfx908", "gfx90a", "gfx942", "gfx950", "gfx1030", "gfx1100", "gfx1201", "gfx1250"]),
    ("source-types", &["bf16", "f16", "f32", "f8E4M3FN"]),
    ("extra-types", &["bf16", "f16"]),
    ("target-type", &["f16", "f32", "f64"]),
    ("analysis-heuristic", &["bottom-up", "top-down", "bottom-up-from-terminators"]),
    ("mapping-policy", &["outermost-first", "innermost-first"]),
];

#[derive(Debug, Default)]
pub(super) struct Catalog {
    pub(super) dialects: Vec<String>,
    pub(super) passes: Vec<PassInfo>,
}

#[derive(Clone, Debug)]
pub(super) struct PassInfo {
    pub(super) name: String,
    summary: String,
    is_pipeline: bool,
    options: Vec<OptionInfo>,
}

#[derive(Clone, Debug)]
struct OptionInfo {
    name: String,
    values: Vec<String>,
}

impl Catalog {
    /// Indentation tells passes (6), their options (8) and an option's choices (`=name`) apart.
    pub(super) fn from_help(help: &str) -> Self {
        let mut catalog = Self::default();
        let mut in_pipelines = None;
        for line in help.lines() {
            let text = line.trim();
            let indent = line.len() - line.trim_start().len();
            if let Some(list) = text.strip_prefix("Available Dialects:") {
                catalog.dialects = list.split(',').map(|name| name.trim().to_owned()).collect();
            } else if text == "Passes:" || text == "Pass Pipelines:" {
                in_pipelines = Some(text != "Passes:");
            } else if indent == 2 && text.starts_with('-') {
                in_pipelines = None;
            } else if let Some(is_pipeline) = in_pipelines {
                catalog.read_entry(text, indent, is_pipeline);
            }
        }
        catalog
    }

    fn read_entry(&mut self, text: &str, indent: usize, is_pipeline: bool) {
        let (head, rest) = text.split_once(' ').unwrap_or((text, ""));
        let last = self.passes.last_mut();
        match (head.strip_prefix("--"), indent, last) {
            (Some(name), 6, _) => {
                let summary = rest.trim_start_matches([' ', '-']).to_owned();
                self.passes.push(PassInfo { name: name.to_owned(), summary, is_pipeline, options: Vec::new() });
            }
            (Some(option), 8, Some(pass)) => pass.options.push(OptionInfo::new(option)),
            (None, 4, Some(pass)) => {
                if let (Some(choice), Some(option)) = (head.strip_prefix('='), pass.options.last_mut()) {
                    option.values.push(choice.to_owned());
                }
            }
            _ => {}
        }
    }
}

impl PassInfo {
    /// Whole pipelines are left out too: nothing tells which passes they hold.
    pub(super) fn is_fuzzed_by_default(&self) -> bool {
        !self.is_pipeline && !has_unwanted_word(&self.name) && !REACHES_OUTSIDE.is_match(&self.summary)
    }

    pub(super) fn has_option(&self, name: &str) -> bool {
        self.options.iter().any(|option| option.name == name)
    }

    /// The pass with a few of its options set.
    pub(super) fn sample(&self, rng: &mut Rng) -> PassCall {
        let usable: Vec<_> = self.options.iter().filter(|option| !has_unwanted_word(&option.name)).collect();
        let wanted = rng.usize(1..=3);
        let mut call = PassCall::new(&self.name);
        for option in &usable {
            if rng.usize(..usable.len()) < wanted
                && let Some(value) = rng.choice(&option.values)
            {
                call.options.push(PassOption { name: option.name.clone(), value: Some(value.clone()) });
            }
        }
        call
    }
}

impl OptionInfo {
    fn new(listed: &str) -> Self {
        let (name, kind) = listed.split_once('=').unwrap_or((listed, ""));
        let values: &[&str] = match kind {
            "" => &["true", "true", "false"],
            "<int>" | "<uint>" | "<long>" | "<ulong>" => INTEGERS,
            "<number>" => &["0", "0.5", "1", "100"],
            "<string>" => TEXTS.iter().find(|(known, _)| *known == name).map_or(&[], |(_, values)| values),
            _ => &[],
        };
        Self { name: name.to_owned(), values: values.iter().map(|&value| value.to_owned()).collect() }
    }
}

fn has_unwanted_word(name: &str) -> bool {
    name.split('-').any(|word| UNWANTED_WORDS.contains(&word))
}

#[cfg(test)]
mod tests {
    use super::*;

    const HELP: &str = "\
Available Dialects: arith, func
  --color                - Use colors
  Compiler passes to run
    Passes:
      --tile             -   Tile loops
        --size=<uint>    - The size
        --order=<value>  - The order
    =inner               -   Inner first
    =outer               -   Outer first
        --dump-plan      - Show the plan
        --label=<string> - Any text
      --test-tile        -   For tests
      --export-weights   -   Write the weights to a file
    Pass Pipelines:
      --lower-all        -   Everything
  --version              - Display the version
    =late                -   No choice of a pass
";

    #[test]
    fn only_plain_passes_are_fuzzed_by_default() {
        let catalog = Catalog::from_help(HELP);
        let listed: Vec<_> = catalog.passes.iter().map(|pass| (&*pass.name, pass.is_fuzzed_by_default())).collect();
        assert_eq!(listed, [("tile", true), ("test-tile", false), ("export-weights", false), ("lower-all", false)]);
        assert_eq!(catalog.dialects, ["arith", "func"]);
    }

    #[test]
    fn samples_set_listed_values_and_no_option_that_prints() {
        let (catalog, mut rng) = (Catalog::from_help(HELP), Rng::with_seed(1));
        let flags: String = (0..200).map(|_| catalog.passes[0].sample(&mut rng).to_flag() + "\n").collect();
        assert!(["size=0", "order=inner", "order=outer"].iter().all(|option| flags.contains(option)));
        assert!(!flags.contains("dump-plan") && !flags.contains("label"));
    }
}
