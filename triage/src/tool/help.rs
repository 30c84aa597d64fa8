//! The target's passes and their options, as its `--help` lists them.

use std::collections::HashSet;

use super::flags::flag_name;

const TRANSLATIONS: &str = "Translations to perform";

#[derive(Clone, Debug, Default)]
pub(crate) struct Help {
    pub(crate) dialects: Vec<String>,
    /// A translator's translations count as its passes.
    pub(crate) passes: Vec<PassInfo>,
    pub(super) translates: bool,
    /// The names of the flags that are no passes.
    options: HashSet<String>,
}

#[derive(Clone, Debug)]
pub(crate) struct PassInfo {
    pub(crate) name: String,
    pub(crate) summary: String,
    pub(crate) is_pipeline: bool,
    pub(crate) options: Vec<OptionInfo>,
}

#[derive(Clone, Debug)]
pub(crate) struct OptionInfo {
    pub(crate) name: String,
    /// Such as `<uint>`, or empty for a switch.
    pub(crate) placeholder: String,
    pub(crate) choices: Vec<String>,
}

impl Help {
    /// Indentation tells passes (6), their options (8) and an option's choices (`=name`) apart.
    pub(crate) fn parse(printed: &str) -> Self {
        let mut help = Self::default();
        let mut in_pipelines = None;
        for line in printed.lines() {
            let text = line.trim();
            let indent = line.len() - line.trim_start().len();
            if let Some(list) = text.strip_prefix("Available Dialects:") {
                help.dialects = list.split(',').map(|name| name.trim().to_owned()).collect();
            } else if matches!(text, "Passes:" | "Pass Pipelines:" | TRANSLATIONS) {
                help.translates |= text == TRANSLATIONS;
                in_pipelines = Some(text == "Pass Pipelines:");
            } else if indent == 2 && text.starts_with('-') {
                in_pipelines = None;
                help.options.extend(text.split([' ', '[']).next().map(|flag| flag_name(flag).to_owned()));
            } else if let Some(is_pipeline) = in_pipelines {
                help.read_entry(text, indent, is_pipeline);
            }
        }
        help
    }

    pub(crate) fn has_pass(&self, name: &str) -> bool {
        self.passes.iter().any(|pass| pass.name == name)
    }

    pub(crate) fn has_option(&self, flag: &str) -> bool {
        self.options.contains(flag_name(flag))
    }

    /// The pass that a mistyped name may stand for.
    pub(crate) fn nearest_pass(&self, name: &str) -> Option<&str> {
        nearest(name, self.passes.iter().map(|pass| pass.name.as_str()))
    }

    fn read_entry(&mut self, text: &str, indent: usize, is_pipeline: bool) {
        let (head, rest) = text.split_once(' ').unwrap_or((text, ""));
        let last = self.passes.last_mut();
        match (head.strip_prefix("--"), indent, last) {
            (Some(name), 6, _) => {
                let summary = rest.trim_start_matches([' ', '-']).to_owned();
                self.passes.push(PassInfo { name: name.to_owned(), summary, is_pipeline, options: Vec::new() });
            }
            (Some(option), 8, Some(pass)) => {
                let (name, placeholder) = option.split_once('=').unwrap_or((option, ""));
                pass.options.push(OptionInfo {
                    name: name.to_owned(),
                    placeholder: placeholder.to_owned(),
                    choices: Vec::new(),
                });
            }
            (None, 4, Some(pass)) => {
                if let (Some(choice), Some(option)) = (head.strip_prefix('='), pass.options.last_mut()) {
                    option.choices.push(choice.to_owned());
                }
            }
            _ => {}
        }
    }
}

impl PassInfo {
    /// One that no help lists.
    pub(crate) fn named(name: &str) -> Self {
        Self { name: name.to_owned(), summary: String::new(), is_pipeline: false, options: Vec::new() }
    }

    pub(crate) fn has_option(&self, name: &str) -> bool {
        self.options.iter().any(|option| option.name == name)
    }
}

/// The one of `names` that is most like `name`, if it is much like it.
pub(crate) fn nearest<'a>(name: &str, names: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    let scored = names.map(|other| (strsim::normalized_levenshtein(name, other), other));
    scored.max_by(|a, b| a.0.total_cmp(&b.0)).filter(|(likeness, _)| *likeness > 0.6).map(|(_, other)| other)
}
