//! No flag lists a tool's ops, but each one's name is a string in the executable or in a library of it.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;
use std::sync::LazyLock;

use regex::bytes::Regex;

/// Strings lie near the start of a file, before any debugging information.
const MOST_BYTES_A_FILE: u64 = 512 << 20;
const BLOCK_BYTES: u64 = 1 << 20;
/// LLVM's thousands of intrinsics look like ops of the `llvm` dialect. The real ones have shorter names.
const MOST_A_DIALECT: usize = 500;

static NAME: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?-u)[a-z][a-z0-9_]*\.[A-Za-z][\w.]*\x00").expect("a valid pattern"));

/// Sorted. Some are the names of types or attributes, or of nothing.
pub(crate) fn names_in<'f>(files: impl Iterator<Item = &'f Path>, dialects: &[String]) -> Vec<String> {
    let is_wanted = |dialect: &&String| *dialect != "builtin" && !dialect.contains("test");
    let mut found: BTreeMap<_, _> =
        dialects.iter().filter(is_wanted).map(|name| (name.as_str(), BTreeSet::new())).collect();
    for path in files.filter(|path| !path.to_string_lossy().contains("/libLLVM")) {
        if let Err(error) = File::open(path).and_then(|file| scan(file.take(MOST_BYTES_A_FILE), &mut found)) {
            tracing::debug!("no op names from {}: {error}", path.display());
        }
    }
    let shortest = |names: BTreeSet<String>| {
        let mut names = Vec::from_iter(names);
        names.sort_by_key(String::len);
        names.into_iter().take(MOST_A_DIALECT)
    };
    Vec::from_iter(found.into_values().flat_map(shortest).collect::<BTreeSet<_>>())
}

fn scan(mut file: impl Read, found: &mut BTreeMap<&str, BTreeSet<String>>) -> io::Result<()> {
    let mut block = Vec::new();
    while file.by_ref().take(BLOCK_BYTES).read_to_end(&mut block)? > 0 && !crate::interrupt::requested() {
        for name in NAME.find_iter(&block) {
            let name = String::from_utf8_lossy(&name.as_bytes()[..name.len() - 1]);
            if let Some(names) = found.get_mut(super::dialect(&name)) {
                names.insert(name.into_owned());
            }
        }
        // A name may go on in the next block.
        let unfinished = block.iter().rev().take(200).take_while(|&&byte| byte != 0).count();
        block.drain(..block.len() - unfinished);
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn whole_strings_of_listed_dialects_are_found_across_blocks() {
        let mut bytes = vec![0; BLOCK_BYTES as usize - 5];
        bytes.extend(b"math.sincos\0other.op\0math.h is missing\0aftermath.x\0\xffmath.abs\0");
        let mut found = BTreeMap::from([("math", BTreeSet::new())]);
        scan(&bytes[..], &mut found).unwrap();
        assert_eq!(Vec::from_iter(&found["math"]), ["math.abs", "math.sincos"]);
    }
}
