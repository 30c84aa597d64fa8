//! Writes samples of a dialect's types and attributes from their parameters and `assemblyFormat`.

use std::collections::BTreeMap;

use fastrand::Rng;
use lazy_regex::regex;

use super::examples;
use super::record::{Record, Records, unqualified};

const SAMPLES_A_TYPE: usize = 8;
const SAMPLES_AN_ATTRIBUTE: usize = 6;
const DEEPEST: usize = 4;
/// For a value whose parser is written by hand.
const USUAL_BODIES: [&str; 4] = ["", "<i32>", "<4xf32>", "<4 x i32>"];
/// By a word in the C++ type of a parameter. The first row that fits counts.
const PLAIN_PARAMETERS: &[(&str, &[&str])] = &[
    ("MemRef", &["memref<4xf32>", "memref<64x64xf16, 3>"]),
    ("Vector", &["vector<4xf32>", "vector<64x64xf32>"]),
    ("Tensor", &["tensor<4xf32>"]),
    ("Shaped", &["tensor<4xf32>", "memref<4xf32>"]),
    ("FunctionType", &["(i32) -> i32"]),
    ("FloatType", &["f32", "f16"]),
    ("Type", &["i32", "f32", "i64", "i1"]),
    ("SymbolRef", &["@symbol"]),
    ("tring", &["\"name\""]),
    ("Bool", &["true", "false"]),
    ("bool", &["true", "false"]),
    ("AffineMap", &["affine_map<(d0) -> (d0)>"]),
    ("Dictionary", &["{}"]),
    ("Array", &["[1]", "[1, 1]", "[]"]),
    ("Float", &["1.0"]),
    ("IntegerAttr", &["1 : i32", "17 : i32", "3 : i64"]),
    ("Attribute", &["1 : i32", "3 : i64"]),
    ("", &["1", "2", "4", "8", "16", "32"]),
];

/// Types and attributes of every dialect in `records` but the builtin one.
pub(super) fn samples(records: &Records) -> Vec<String> {
    let definitions: Vec<_> = records.of_class("AttrOrTypeDef").filter(|it| dialect(*it) != "builtin").collect();
    let enums = records.of_class("EnumInfo").chain(records.of_class("EnumAttrInfo"));
    let mut writer = Writer {
        enums: enums.map(|record| (record.text("className"), record)).collect(),
        definitions: &definitions,
        rng: Rng::with_seed(0),
    };
    let mut samples = Vec::new();
    for &definition in definitions.iter().filter(|definition| !definition.text("mnemonic").is_empty()) {
        let count = if definition.is("TypeDef") { SAMPLES_A_TYPE } else { SAMPLES_AN_ATTRIBUTE };
        samples.extend((0..count).filter_map(|_| writer.value(definition, 0)));
        if definition.number("hasCustomAssemblyFormat") == Some(1) {
            samples.extend(USUAL_BODIES.map(|body| whole(definition, body)));
        }
        samples.extend(examples::values(definition.text("description")));
    }
    samples
}

fn dialect(definition: Record<'_>) -> &str {
    definition.link("dialect").text("name")
}

/// Any syntax may follow the mnemonic in this form.
fn whole(definition: Record<'_>, body: &str) -> String {
    let sigil = if definition.is("TypeDef") { '!' } else { '#' };
    format!("{sigil}{}<{} {body}>", dialect(definition), definition.text("mnemonic"))
}

struct Writer<'a, 'r> {
    /// By their C++ class.
    enums: BTreeMap<&'r str, Record<'r>>,
    definitions: &'a [Record<'r>],
    rng: Rng,
}

impl<'r> Writer<'_, 'r> {
    fn value(&mut self, definition: Record<'r>, depth: usize) -> Option<String> {
        let parameters: Vec<_> = definition.arguments("parameters").collect();
        let format = match definition.text("assemblyFormat") {
            "" if !parameters.is_empty() => "`<` params `>`",
            format => format,
        };
        let elements = regex!(r"`[^`]*`|\$\w+|custom<[^>]*>|\w+|[()?:]").find_iter(format);
        let mut elements = elements.map(|element| element.as_str());
        Some(whole(definition, &self.sequence(&mut elements, &parameters, depth)?))
    }

    /// Up to the `)` that ends the group.
    fn sequence(
        &mut self,
        elements: &mut dyn Iterator<Item = &'r str>,
        parameters: &[(&'r str, Record<'r>)],
        depth: usize,
    ) -> Option<String> {
        let mut parts = Vec::<String>::new();
        let named = |name: &str| parameters.iter().copied().find(|(own, _)| name.strip_prefix('$') == Some(own));
        while let Some(element) = elements.next() {
            match element {
                ")" => break,
                "(" => parts.push(self.sequence(elements, parameters, depth)?),
                // An optional group is mostly left out, and so is what stands in its place.
                "?" if self.rng.u8(..3) > 0 => drop(parts.pop()),
                ":" | "ref" => while elements.next()? != ")" {},
                "params" => parts.push(self.list(parameters.iter().copied(), false, depth)?),
                "struct" => {
                    let listed: Vec<_> = (&mut *elements).take_while(|element| *element != ")").collect();
                    let own = |(name, _): &(&str, _)| {
                        listed.iter().any(|element| *element == "params" || element.strip_prefix('$') == Some(name))
                    };
                    parts.push(self.list(parameters.iter().copied().filter(own), true, depth)?);
                }
                _ if element.starts_with('`') => parts.push(element.trim_matches('`').replace("\\n", " ")),
                _ if element.starts_with('$') => parts.push(self.parameter(named(element)?.1, depth)?),
                _ => {}
            }
        }
        Some(parts.join(" "))
    }

    fn list(
        &mut self,
        parameters: impl Iterator<Item = (&'r str, Record<'r>)>,
        has_keys: bool,
        depth: usize,
    ) -> Option<String> {
        let mut items = Vec::new();
        for (name, parameter) in parameters {
            let is_optional = !parameter.text("defaultValue").is_empty();
            if parameter.is("AttributeSelfTypeParameter") || is_optional && self.rng.u8(..4) > 0 {
                continue;
            }
            match self.parameter(parameter, depth) {
                Some(value) => items.push(if has_keys { format!("{name} = {value}") } else { value }),
                None if is_optional => {}
                None => return None,
            }
        }
        Some(items.join(", "))
    }

    fn parameter(&mut self, parameter: Record<'r>, depth: usize) -> Option<String> {
        let written = parameter.cpp_type().trim_end_matches('>');
        let class = unqualified(written.rsplit('<').next()?);
        if let Some(record) = self.enums.get(class) {
            let case = self.rng.choice(Vec::from_iter(record.links("enumerants")))?.text("str");
            let is_keyword = regex!(r"^[A-Za-z_]\w*$").is_match(case);
            return Some(if is_keyword { case.to_owned() } else { format!("\"{case}\"") });
        }
        // The definitions that are of this class, or have this interface.
        let has_class = |definition: &&Record<'r>| {
            let mut interfaces = definition.links("traits").map(|it| it.text("cppInterfaceName"));
            !definition.text("mnemonic").is_empty()
                && (unqualified(definition.text("cppClassName")) == class || interfaces.any(|name| name == class))
        };
        match self.rng.choice(Vec::from_iter(self.definitions.iter().filter(has_class))) {
            Some(&definition) => self.value(definition, Some(depth + 1).filter(|&depth| depth <= DEEPEST)?),
            None => {
                let (_, values) = PLAIN_PARAMETERS.iter().find(|(word, _)| class.contains(word))?;
                self.rng.choice(*values).map(|value| (*value).to_owned())
            }
        }
    }
}
