//! The command line, with what `shakedown.toml` adds to it.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::Command;
use clap::parser::ValueSource;

use crate::project::Config;

/// `words` with the file's value for each option that the subcommand has and was not given.
pub(super) fn words(command: Command, mut words: Vec<OsString>, config: &Config) -> Vec<OsString> {
    let Ok(matches) = command.clone().ignore_errors(true).try_get_matches_from(&words) else { return words };
    let Some((name, given)) = matches.subcommand() else { return words };
    let Some(subcommand) = command.find_subcommand(name) else { return words };
    let has = |id: &str| id == "skip_frames" || subcommand.get_arguments().any(|argument| argument.get_id() == id);
    let is_given = |id: &str| has(id) && given.value_source(id).is_some_and(|from| from != ValueSource::DefaultValue);
    // The rest of the file is about its own tool. A bisection builds that somewhere else.
    if is_given("faults") || is_given("python") || name == "bisect" {
        return words;
    }
    let paths = |paths: &[PathBuf]| paths.iter().map(OsString::from).collect();
    let options: [(&str, Vec<OsString>); 6] = [
        ("target", paths(config.target.as_slice())),
        ("seeds", paths(&config.seeds)),
        ("td", paths(&config.td)),
        ("td_include", paths(&config.td_include)),
        ("skip_frames", paths(config.skip_frames.as_slice())),
        ("valid", config.valid.iter().map(OsString::from).collect()),
    ];
    let wanted = options.into_iter().filter(|(id, _)| has(id) && !is_given(id));
    let added = wanted.flat_map(|(id, values)| {
        values.into_iter().flat_map(move |value| [format!("--{}", id.replace('_', "-")).into(), value])
    });
    let end = words.iter().position(|word| word == "--").unwrap_or(words.len());
    words.splice(end..end, added.collect::<Vec<_>>());
    if name == "fuzz" && !is_given("flags") && !config.flags.is_empty() {
        words.extend(["--".into()].into_iter().chain(config.flags.iter().map(OsString::from)));
    }
    words
}
