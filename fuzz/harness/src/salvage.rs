//! What is usable of a test that has custom ops of a dialect which the target lacks.

use lazy_regex::regex;

/// `text` without the ops that `error` complains of: each result comes from a cast of nothing. `None` if the error is
/// about something else, or if nothing could be taken out.
pub fn without_missing_dialect(text: &str, error: &str) -> Option<String> {
    let dialect = &regex!(r"Dialect `(\w+)' not found for custom op").captures(error)?[1];
    let line = |line: &str| {
        let op = regex!(r"^(\s*)(%[\w$.]+ = )?(\w+)\.[\w.]+(.*)").captures(line);
        let Some(op) = op.filter(|op| &op[3] == dialect && !op[4].trim_end().ends_with('{')) else {
            return format!("{line}\n");
        };
        match (op.get(2), regex!(r"^.*(?:->| :| to) (.+)").captures(&op[4])) {
            (None, _) => String::new(),
            (Some(result), Some(ty)) => {
                format!("{}{}builtin.unrealized_conversion_cast to {}\n", &op[1], result.as_str(), &ty[1])
            }
            (Some(_), None) => format!("{line}\n"),
        }
    };
    Some(text.lines().map(line).collect::<String>()).filter(|salvaged| salvaged.trim_end() != text.trim_end())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ops_of_the_missing_dialect_give_way_to_casts() {
        let error = "Dialect `gone' not found for custom op 'gone.make'";
        let text = "%a = gone.make %x : i1 -> memref<2xf32>\ngone.use %a\n%b = here.make : i1\n";
        let salvaged = without_missing_dialect(text, error).unwrap();
        assert_eq!(salvaged, "%a = builtin.unrealized_conversion_cast to memref<2xf32>\n%b = here.make : i1\n");
        assert_eq!(without_missing_dialect(&salvaged, error), None);
    }
}
