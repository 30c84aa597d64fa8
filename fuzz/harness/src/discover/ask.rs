//! Questions about types and attributes.

use anyhow::Result;
use lazy_regex::regex;
use shakedown_ir::{Attribute, Module};

use super::Tool;

const VALUE: &str = "shakedown.value";

/// Each type or attribute as the tool prints it, or its complaint.
pub(super) fn read_values(tool: &dyn Tool, texts: &[String]) -> Result<Vec<Result<Attribute, String>>> {
    let program = |text| format!("\"builtin.module\"() ({{\n^bb0:\n}}) {{{VALUE} = {text}}} : () -> ()");
    let value = |module: Module| module.op(module.root()).ok()?.attr(VALUE).cloned();
    let answers = tool.read(&Vec::from_iter(texts.iter().map(program)))?;
    Ok(answers.into_iter().map(|answer| value(answer?).ok_or_else(String::new)).collect())
}

/// No enum has this case, so the parser answers with those that it has.
pub(super) const WRONG_CASE: &str = "no_such_case";

/// The cases in such an answer, as they are written.
pub(super) fn listed_cases(complaint: &str) -> Vec<String> {
    let list = regex!(r"one of:? \[?([^\]]*)").captures(complaint);
    let cases = list.iter().flat_map(|list| list[1].split(", ")).filter(|case| regex!(r"^[\w.+-]+$").is_match(case));
    let is_keyword = |case: &str| regex!(r"^[A-Za-z_][\w.]*$").is_match(case);
    cases.map(|case| if is_keyword(case) { case.to_owned() } else { format!("\"{case}\"") }).collect()
}
