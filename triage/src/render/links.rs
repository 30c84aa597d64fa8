//! Addresses that help to file a bug. They are put together here; nothing is fetched.

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use lazy_regex::regex;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::json;
use shakedown_fuzz::port::Port;
use shakedown_ir::{Module, PrintOptions};

use super::private::{Published, without_folders};
use crate::store::{Bucket, Subject};
use crate::text::shell_command;

/// Servers refuse much longer ones.
const MAX_ADDRESS_BYTES: usize = 6000;
const LLVM: &str = "llvm/llvm-project";
/// By the start of a tool's name.
const TRACKERS: [(&str, &str); 9] = [
    ("mlir-", LLVM),
    ("fir-", LLVM),
    ("circt-", "llvm/circt"),
    ("torch-mlir-", "llvm/torch-mlir"),
    ("iree-", "iree-org/iree"),
    ("heir-", "google/heir"),
    ("triton-", "triton-lang/triton"),
    ("stablehlo-", "openxla/stablehlo"),
    ("onnx-mlir", "onnx/onnx-mlir"),
];

/// The example on the latest nightly build, for the tools that Compiler Explorer has.
pub(super) fn compiler_explorer(example: &Published) -> Option<String> {
    let compiler = match example.target.common_name() {
        "mlir-opt" => "mliropttrunk",
        "mlir-translate" => "mlirtranslatetrunk",
        _ => return None,
    };
    let compilers = [json!({ "id": compiler, "options": shell_command(&example.args) })];
    let session = json!({ "id": 1, "language": "mlir", "source": for_the_nightly_build(&example.program, example.generic.as_deref()), "compilers": compilers });
    let state = URL_SAFE_NO_PAD.encode(json!({ "sessions": [session] }).to_string());
    Some(format!("https://godbolt.org/clientstate/{state}")).filter(|address| address.len() <= MAX_ADDRESS_BYTES)
}

/// LLVM's main refuses a property in a dictionary of attributes, and has other words for `linalg`'s elementwise ops.
/// It shares their generic form with the releases.
fn for_the_nightly_build(program: &str, generic: Option<&str>) -> String {
    let Some(module) = generic.and_then(|text| Module::parse(text).ok()) else { return program.to_owned() };
    let keys = Vec::from_iter(regex!(r"(?:\{|, )(\w+)").captures_iter(program));
    let is_listed = |name: &str| keys.iter().any(|key| &key[1] == name);
    let lists_a_property = module.walk().any(|op| op.properties().entries().iter().any(|(name, _)| is_listed(name)));
    let is_at_risk = lists_a_property || module.walk().any(|op| op.dialect() == "linalg");
    if is_at_risk { Port::to_elementwise().apply(module).print(PrintOptions::GENERIC) } else { program.to_owned() }
}

/// Open and closed issues and pull requests that name the culprit.
pub(super) fn tracker_search(bucket: &Bucket, subject: &Subject) -> Option<String> {
    let target = &bucket.best().target;
    target.executable.as_ref()?;
    let function = bucket.signature.function().filter(|_| !bucket.signature.tied_to_build());
    let terms = match function {
        // Reports differ in how many namespaces they write.
        Some(function) => {
            vec![function.rmatch_indices("::").nth(1).map_or(function, |(at, _)| &function[at + 2..]).into()]
        }
        None => bucket.failing_pass().into_iter().chain(subject.op.clone()).collect::<Vec<String>>(),
    };
    let terms = terms.iter().map(|term| term.trim_start_matches("fold of ").trim_start_matches("parser of "));
    let query =
        terms.map(|term| format!("\"{}\"", without_folders(term).replace('"', ""))).collect::<Vec<_>>().join(" ");
    let query = Some(utf8_percent_encode(&query, NON_ALPHANUMERIC).to_string()).filter(|query| !query.is_empty())?;
    Some(
        match TRACKERS
            .iter()
            .find(|(start, _)| format!("{}-", target.common_name().replace('_', "-")).starts_with(start))
        {
            Some((_, repository)) => format!("https://github.com/{repository}/issues?q={query}"),
            None => format!("https://github.com/search?type=issues&q={query}"),
        },
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_program_with_properties_in_its_custom_syntax_is_linked_in_generic_form() {
        let linked = |program| for_the_nightly_build(program, Some(program));
        let plain = "func.func @f() {\n  return\n}\n";
        assert_eq!(linked(plain), plain);
        let aligned = "%0 = memref.alloc() {alignment = 64 : i64} : memref<2xi32>";
        assert!(linked(aligned).contains("\"memref.alloc\"() <{alignment = 64"));
        assert_eq!(for_the_nightly_build(aligned, None), aligned);
    }
}
