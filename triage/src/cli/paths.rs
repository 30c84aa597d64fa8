//! Paths among the flags after `--`. The target runs in a folder of its own, so they are made absolute.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use lazy_regex::regex;

use crate::tool::flags::Setting;

/// `words` as they would have to be written outside `folder`, which is absolute.
pub(super) fn with_whole_paths(words: &[&str], folder: &Path) -> Result<Vec<String>> {
    let before = [""].into_iter().chain(words.iter().copied());
    let rewrite = |(before, &word): (&str, &&str)| {
        let (flag, start) = match word.find('=') {
            _ if word.starts_with('@') => ("", 1),
            _ if !word.starts_with('-') => (if before.contains('=') { "" } else { before }, 0),
            Some(end) => (&word[..end], end + 1),
            None => return Ok(word.to_owned()),
        };
        Ok(format!("{}{}", &word[..start], value_of(flag, &word[start..], folder)?))
    };
    before.zip(words).map(rewrite).collect()
}

fn value_of(flag: &str, value: &str, folder: &Path) -> Result<String> {
    match Setting::of(flag) {
        // It names a file to write.
        Some(Setting::Reports) => return Ok(value.to_owned()),
        Some(Setting::Loads) if folder.join(value).is_file() => return whole(value, folder),
        // A bare name is one for the loader to look up.
        Some(Setting::Loads) => {
            ensure!(!value.contains('/'), "there is no file {}, which `{flag}` names", folder.join(value).display());
        }
        _ => {}
    }
    if is_relative_path(value, folder) {
        return whole(value, folder);
    }
    // Among the options of a pass, alone or in a pipeline.
    let (mut written, mut end) = (String::new(), 0);
    for found in regex!(r#"(?:^|[=,])(?:"([^"]+)"|'([^']+)'|([^\s=,(){}"']+))"#).captures_iter(value) {
        let Some(part) = found.iter().skip(1).flatten().next() else { continue };
        if is_relative_path(part.as_str(), folder) && !value[part.end()..].starts_with(['(', '{', '=']) {
            let path = whole(part.as_str(), folder)?;
            let quote = if found.get(3).is_some() && regex!(r"[\s,(){}]").is_match(&path) { "\"" } else { "" };
            written.extend([&value[end..part.start()], quote, &path, quote]);
            end = part.end();
        }
    }
    Ok(written + &value[end..])
}

/// A plain word, such as `test` or `llvm`, is more often a value that a file happens to be named like.
fn is_relative_path(text: &str, folder: &Path) -> bool {
    let path = folder.join(text);
    Path::new(text).is_relative() && (text.contains('/') && path.exists() || text.contains('.') && path.is_file())
}

fn whole(path: &str, folder: &Path) -> Result<String> {
    let whole = std::path::absolute(folder.join(path))?;
    let text = whole.to_str().with_context(|| format!("{} cannot be passed on: it is not UTF-8", whole.display()))?;
    Ok(text.to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paths_become_whole_and_nothing_else_changes() {
        let folder = tempfile::tempdir().unwrap();
        for name in ["p.so", "a.mlir", "b c.mlir", "plain", "func.func"] {
            std::fs::write(folder.path().join(name), "").unwrap();
        }
        for written in [
            "--load-pass-plugin=~p.so|--irdl-file|~plain|--load-dialect-plugin=libelsewhere.so",
            "--preload=paths=~a.mlir,~p.so mode=plain|--config=~b c.mlir|@~a.mlir",
            "--pass-pipeline=builtin.module(cse,func.func(a{x=~a.mlir y=\"~b c.mlir\" z=1.5}))",
            "-o|a.mlir|--log-actions-to=a.mlir|--mode=plain|--file=missing.mlir|--file=/dev/null",
        ] {
            let words = written.replace('~', "");
            let whole = with_whole_paths(&words.split('|').collect::<Vec<_>>(), folder.path()).unwrap();
            assert_eq!(whole.join("|"), written.replace('~', &format!("{}/", folder.path().display())));
        }
        assert!(with_whole_paths(&["--load-pass-plugin=lib/missing.so"], folder.path()).is_err());
    }
}
