//! A script for the Python bindings, read as data. It is never run.

use lazy_regex::regex;

use super::{Command, Source};
use crate::tool::flags::{ALLOW_UNREGISTERED, GENERIC, NO_THREADS, NO_VERIFY_EACH};

/// The passes that it runs, and the settings that it runs them with.
pub(super) fn command(text: &str) -> Option<Command> {
    let given = regex!(r"PassManager\.parse\(|\b(?:pm|pass_?manager|passes)\.add\(").find_iter(text);
    let parts: Vec<_> = given.filter_map(|call| string_at(text, &text[call.end()..])).collect();
    let listed = regex!(r"\brun\(open\(.*\)\.read\(\), \[(.*)\], (?:True|False)\)").captures(text);
    let mut args = match (&parts[..], listed) {
        ([], None) => return None,
        ([], Some(list)) => regex!(r"[\w.-]+").find_iter(&list[1]).map(|pass| format!("--{}", pass.as_str())).collect(),
        ([whole], _) if whole.starts_with("builtin.module(") => vec![format!("--pass-pipeline={whole}")],
        _ => {
            let inner = |part: &'_ String| {
                let inside =
                    part.strip_prefix("builtin.module(").or(part.strip_prefix("any(").filter(|_| *part == parts[0]));
                inside.and_then(|rest| rest.strip_suffix(')')).unwrap_or(part).to_owned()
            };
            let steps = Vec::from_iter(parts.iter().map(inner).filter(|step| !step.is_empty()));
            vec![format!("--pass-pipeline=builtin.module({})", steps.join(","))]
        }
    };
    let settings = [
        (regex!(r"allow_unregistered_dialects\s*=\s*True"), ALLOW_UNREGISTERED),
        (regex!(r"enable_multithreading\(\s*False"), NO_THREADS),
        (regex!(r"enable_verifier\(\s*False"), NO_VERIFY_EACH),
        (regex!(r"print_generic_op_form\s*=\s*True|\], True\)\)"), GENERIC),
    ];
    args.extend(settings.into_iter().filter(|(call, _)| call.is_match(text)).map(|(_, flag)| flag.to_owned()));
    Some(Command::new(args, Source::Text))
}

/// The string that `rest` starts with, or that the script assigns to the variable there.
fn string_at(script: &str, rest: &str) -> Option<String> {
    literals(rest).or_else(|| {
        let name = regex!(r"^\s*(\w+)\s*[,)]").captures(rest)?.get(1)?.as_str();
        let assignment = regex!(r"(?m)^\s*(\w+)\s*=\s*\(?").captures_iter(script).filter(|it| &it[1] == name).last()?;
        literals(&script[assignment.get_match().end()..])
    })
}

/// Literals that stand side by side are one string.
fn literals(mut rest: &str) -> Option<String> {
    let literal = regex!(r#"(?s)^\s*r?(?:"""(.*?)"""|'''(.*?)'''|"((?:[^"\\\n]|\\.)*)"|'((?:[^'\\\n]|\\.)*)')"#);
    let mut text = String::new();
    while let Some(found) = literal.captures(rest) {
        text.extend(found.iter().skip(1).flatten().map(|body| body.as_str()));
        rest = &rest[found.get_match().end()..];
    }
    let text = regex!(r#"\\(["'\\])|\s*\n\s*"#).replace_all(&text, "$1");
    Some(text.trim().to_owned()).filter(|text| !text.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pipeline_is_read_from_literals_variables_and_additions() {
        let args = |script| command(script).unwrap().args();
        let literal =
            "ctx.enable_multithreading(False)\nPassManager.parse(\"builtin.module(a{x=\\\"y\\\"},\"\n  'b)', ctx)";
        assert_eq!(args(literal), ["--pass-pipeline=builtin.module(a{x=\"y\"},b)", NO_THREADS]);
        let variable = "P = \"\"\"builtin.module(\n  a,\n  b)\"\"\"\npm = PassManager.parse(P)\npm.add('func.func(c)')";
        assert_eq!(args(variable), ["--pass-pipeline=builtin.module(a,b,func.func(c))"]);
        assert_eq!(args("print(run(open(\"input.mlir\").read(), [\"a\", \"b\"], False))"), ["--a", "--b"]);
        assert!(command("PassManager.parse(make_pipeline())").is_none());
    }
}
