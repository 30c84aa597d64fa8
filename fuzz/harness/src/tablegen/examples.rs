//! The pieces of MLIR in descriptions. They show what no record does: the syntax of types with a parser of their own,
//! and combinations that a verifier in C++ accepts.

use crate::mutate::parameter::dialect_values;
use lazy_regex::regex;

const MOST_AN_OP: usize = 4;
const MOST_VALUE_BYTES: usize = 400;

pub(super) fn values(description: &str) -> impl Iterator<Item = String> {
    let found = dialect_values(description).filter(|range| range.len() <= MOST_VALUE_BYTES);
    let found = found.map(|range| Vec::from_iter(description[range].split_whitespace()).join(" "));
    found.filter(|text| !text.contains("..") && !text.contains("//") && !text.ends_with('.'))
}

/// The statements of the code blocks that have the op in them, each after the aliases of its block.
pub(super) fn of_op(description: &str, op: &str) -> Vec<String> {
    let mut found = Vec::new();
    for block in description.split("```").skip(1).step_by(2) {
        let statements = statements(block.split_once('\n').map_or("", |(_, code)| code));
        let (aliases, statements): (Vec<_>, Vec<_>) = statements.into_iter().partition(|it| it.starts_with(['#', '!']));
        let fitting = statements.into_iter().filter(|statement| statement.contains(op));
        found.extend(fitting.map(|statement| aliases.concat() + &statement));
    }
    found.truncate(MOST_AN_OP);
    found
}

fn statements(code: &str) -> Vec<String> {
    let (mut statements, mut depth) = (Vec::<String>::new(), 0);
    let lines = code.lines().map(|line| line.split("//").next().unwrap_or(line).trim());
    for line in lines.filter(|line| !line.is_empty() && *line != "...") {
        let starts = regex!(r#"^(?:%[\w%:, ]+=|[#!]\w+ =|"?[a-z]\w*\.\w|return\b)"#).is_match(line);
        match statements.last_mut() {
            Some(last) if depth > 0 || !starts => last.extend([line, "\n"]),
            _ => statements.push(format!("{line}\n")),
        }
        depth += line.matches(['{', '(', '[']).count() as isize - line.matches(['}', ')', ']']).count() as isize;
    }
    statements
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_code_block_is_cut_into_the_statements_of_the_op() {
        let description = "Adds, as x.add does.\n```mlir\n!t = !x.int<4>\n// First.\n%0 = x.add %a,\n  %b : !t\n\
            x.other\nx.loop {\n  ...\n  x.add %c\n}\n```";
        let expected = ["!t = !x.int<4>\n%0 = x.add %a,\n%b : !t\n", "!t = !x.int<4>\nx.loop {\nx.add %c\n}\n"];
        assert_eq!(of_op(description, "x.add"), expected);
        assert_eq!(Vec::from_iter(values(description)), ["!x.int<4>"]);
    }
}
