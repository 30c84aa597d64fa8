//! Which passes are fuzzed unless the user names others, and with which options.

use fastrand::Rng;
use lazy_regex::regex;
use shakedown_passes::syntax::{PassCall, PassOption};

use crate::tool::{OptionInfo, PassInfo};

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

const INTEGERS: &[&str] = &["0", "1", "1", "2", "2", "3", "4", "4", "8", "16", "32", "32", "64", "128"];

/// Seldom meant, and seldom checked.
const BOUNDARIES: &[&str] = &["7", "255", "65536", "2147483647", "4294967295"];
const SIGNED_BOUNDARIES: &[&str] = &["-1", "-1", "-2", "-2147483648", "2147483647"];
/// `--help` shows a list as it shows one number, but its name is mostly a plural.
const LISTS: &[&str] = &["2,2", "4,8", "0,4", "1,0", "2,1,0", "2,3,4", "32,16,64", "1,1,1,1"];

/// Values for text options that several passes share and that `--help` does not list.
const TEXTS: &[(&str, &[&str])] = &[
    ("chipset", &["gfx908", "gfx90a", "gfx942", "gfx950", "gfx1030", "gfx1100", "gfx1201", "gfx1250"]),
    ("source-types", &["bf16", "f16", "f32", "f8E4M3FN"]),
    ("extra-types", &["bf16", "f16"]),
    ("target-type", &["f16", "f32", "f64"]),
    ("analysis-heuristic", &["bottom-up", "top-down", "bottom-up-from-terminators"]),
    ("layout-kind", &["lane", "inst", "subgroup"]),
    ("client-api", &["vulkan", "opencl"]),
    ("profiles", &["pro_int", "pro_fp", "pro_int,pro_fp"]),
    ("extensions", &["int16,int4,bf16,fft,variable,controlflow,doubleround,dynamic", "fp8e4m3,fp8e5m2"]),
    ("filter-dialects", &["arith", "func", "memref", "vector", "func,cf"]),
    ("ops", &["tanh", "powf", "ctlz", "roundeven", "sinh,cosh,asinh"]),
    ("mapping-policy", &["outermost-first", "innermost-first"]),
];

/// Whole pipelines are left out too: nothing tells which passes they hold.
pub(crate) fn is_fuzzed_by_default(pass: &PassInfo) -> bool {
    let reaches_outside = regex!(r"(?i)\b(files?|disk|invokes?|subprocess)\b").is_match(&pass.summary);
    !pass.is_pipeline && !has_unwanted_word(&pass.name) && !reaches_outside
}

/// The others read formats that a campaign does not write. LLVM IR is among those that it does.
pub(crate) fn is_translation_from_mlir(translation: &PassInfo) -> bool {
    regex!(r"^(?:mlir-to-|serialize-|export-|import-llvm$)").is_match(&translation.name)
}

/// The pass with a few of its options set, or with half of them.
pub(crate) fn sample(pass: &PassInfo, rng: &mut Rng) -> PassCall {
    let usable: Vec<_> = pass.options.iter().filter(|option| !has_unwanted_word(&option.name)).collect();
    let wanted = if rng.u8(..5) == 0 { usable.len().div_ceil(2) } else { rng.usize(1..=3) };
    let mut call = PassCall::new(&pass.name);
    for option in &usable {
        if rng.usize(..usable.len()) < wanted
            && let Some(value) = value(option, rng)
        {
            call.options.push(PassOption { name: option.name.clone(), value: Some(value.to_owned()) });
        }
    }
    call
}

fn value<'a>(option: &'a OptionInfo, rng: &mut Rng) -> Option<&'a str> {
    let values: &[&str] = match option.placeholder.as_str() {
        _ if !option.choices.is_empty() => return rng.choice(&option.choices).map(String::as_str),
        "" => &["true", "true", "false"],
        kind @ ("<int>" | "<uint>" | "<long>" | "<ulong>") => match rng.u8(..12) {
            0..=7 if option.name.ends_with("sizes") || option.name.ends_with("factors") => LISTS,
            0 if option.name.ends_with("size") || option.name.ends_with('s') => LISTS,
            1 if kind.starts_with("<u") => BOUNDARIES,
            1 => SIGNED_BOUNDARIES,
            _ => INTEGERS,
        },
        "<number>" => &["0", "0.5", "1", "100"],
        "<string>" => TEXTS.iter().find(|(known, _)| *known == option.name)?.1,
        _ => &[],
    };
    rng.choice(values).copied()
}

fn has_unwanted_word(name: &str) -> bool {
    name.split('-').any(|word| UNWANTED_WORDS.contains(&word))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tool::Help;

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
        let help = Help::parse(HELP);
        let listed: Vec<_> = help.passes.iter().map(|pass| (&*pass.name, is_fuzzed_by_default(pass))).collect();
        assert_eq!(listed, [("tile", true), ("test-tile", false), ("export-weights", false), ("lower-all", false)]);
        assert_eq!(help.dialects, ["arith", "func"]);
    }

    #[test]
    fn samples_set_listed_values_and_no_option_that_prints() {
        let (help, mut rng) = (Help::parse(HELP), Rng::with_seed(1));
        let flags: String = (0..2000).map(|_| sample(&help.passes[0], &mut rng).to_flag() + "\n").collect();
        assert!(
            ["size=0", "size=4294967295", "size=2,2", "order=inner", "order=outer"]
                .iter()
                .all(|option| flags.contains(option))
        );
        assert!(!flags.contains("dump-plan") && !flags.contains("label") && !flags.contains("=-1"));
    }
}
