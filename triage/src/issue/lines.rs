//! What a line of a program looks like, in any dialect's syntax.

use lazy_regex::regex;

pub(super) fn starts_program(line: &str) -> bool {
    regex!(
        r#"(?x)
        ^\s*(?:(?:module|func)\ *(?:attributes|private\ )?\ *[{@]|[\#!][A-Za-z_][A-Za-z0-9_.$-]*\ *=|\{-\#
        |(?:%[^=]+=\ *)?(?:["“]|&quot;)[A-Za-z_][A-Za-z0-9_]*\.[A-Za-z0-9_.]+(?:["”]|&quot;)\ *\(
        |%[^=]+=\ *(?:[a-z_][a-z0-9_]*\.[A-Za-z_]|unrealized_conversion_cast)
        |[a-z_][a-z0-9_]*(?:\.[A-Za-z_][A-Za-z0-9_]*)+(?:\ +[A-Za-z0-9_]+){0,3}(?:\ *[{@%]|\ +"|\ *[(<=].*[{%]))"#
    )
    .is_match(line)
}

/// Whether a line could begin an op, a block or a comment, or end a region.
pub(super) fn starts_statement(line: &str) -> bool {
    starts_program(line)
        || regex!(r"^\s*(?:[}^]|//|%[^=(]+=|(?:return|call|yield|module)(?: |$)|[a-z_][a-z0-9_]*\.[a-z_][A-Za-z0-9_.]*(?:[ (<]|$))").is_match(line)
}

/// Whether a line outside all brackets belongs to a program rather than to a sentence or a command.
pub(super) fn is_code(line: &str) -> bool {
    let code = regex!(
        r"^\s*(?:->|attributes |\x22[A-Za-z0-9_]+\x22\(|[({:>^]|#-\}|%|[!#]?[a-z_][A-Za-z0-9_.]*<|[a-z_]+\.[a-z_.]+(?:$| [^a-z]| .*[={%])|[a-z].*\{$)"
    );
    code.is_match(line) && !regex!(r"^\S*\.(?:mlir|txt|log)\W*$|^\s*\([a-z]+\) ").is_match(line)
}

pub(super) fn depth_change(line: &str) -> isize {
    let brackets = regex!(r#""(?:[^"\\]|\\.)*"|//.*|[{}()\[\]]"#).find_iter(line);
    brackets
        .map(|found| isize::from("{([".contains(found.as_str())) - isize::from("})]".contains(found.as_str())))
        .sum()
}
