//! Which types meet a constraint, as far as its C++ can be understood.

use std::collections::BTreeMap;

use lazy_regex::regex;
use shakedown_ir::{Container, Type, TypeKind};

use super::record::{Record, Records, unqualified};
use super::value_name;

/// Answers `None` where only the target can tell.
type Test = Box<dyn Fn(&Type) -> Option<bool> + Send + Sync>;

pub(crate) struct TypeConstraint {
    /// The words that the verifier has for it.
    pub(crate) summary: String,
    test: Test,
}

impl TypeConstraint {
    pub(crate) fn allows(&self, ty: &Type) -> Option<bool> {
        (self.test)(ty)
    }
}

pub(super) struct Compiler<'r> {
    /// The names of dialects' types, by their C++ class.
    classes: BTreeMap<String, &'r str>,
}

impl<'r> Compiler<'r> {
    pub(super) fn new(records: &'r Records) -> Self {
        let types = records.of_class("TypeDef").filter(|ty| ty.link("dialect").text("name") != "builtin");
        let class = |ty: Record<'_>| {
            let own = Some(ty.text("cppClassName")).filter(|own| !own.is_empty()).unwrap_or(ty.cpp_type());
            bare(&format!("{}::{}", ty.link("dialect").text("cppNamespace"), unqualified(own)))
        };
        let named = types.map(|ty| (class(ty), ty.text("typeName"))).filter(|(_, name)| !name.is_empty());
        Self { classes: named.collect() }
    }

    pub(super) fn constraint(&self, record: Record<'_>) -> TypeConstraint {
        TypeConstraint { summary: record.text("summary").to_owned(), test: self.predicate(record.link("predicate")) }
    }

    fn predicate(&self, record: Record<'_>) -> Test {
        if record.is("CPred") {
            return self.expression(&bare(record.text("predExpr")));
        }
        let children = record.links("children").map(|child| self.predicate(child)).collect();
        let subject = [record.text("replacement"), record.text("suffix")].concat();
        match record.link("kind").name() {
            "PredCombinerOr" => decided_by(true, children),
            "PredCombinerNot" => negated(decided_by(false, children)),
            _ if subject.contains("getElementType") => of_element(decided_by(false, children)),
            _ if subject.is_empty() || subject == "elementType" => decided_by(false, children),
            _ => unknown(),
        }
    }

    fn expression(&self, code: &str) -> Test {
        for (operator, decisive) in [("||", true), ("&&", false)] {
            if let Some((left, right)) = split_outside_brackets(code, operator) {
                return decided_by(decisive, vec![self.expression(left), self.expression(right)]);
            }
        }
        if let Some(inner) = code.strip_prefix('(').and_then(|code| code.strip_suffix(')')) {
            return self.expression(inner);
        }
        if let Some(inner) = code.strip_prefix('!') {
            return negated(self.expression(inner));
        }
        let code = regex!(r"cast<[\w:]+>\(\$_self\)|\$_self\.cast<[\w:]+>\(\)").replace_all(code, "$$_self");
        if code.contains("$_self.getElementType()") {
            return of_element(self.expression(&code.replace("$_self.getElementType()", "$_self")));
        }
        if let Some(found) = regex!(r"^(?:\$_self\.)?isa<([\w:,]+)>\((?:\$_self)?\)$").captures(&code) {
            return decided_by(true, found[1].split(',').map(|class| self.class(class)).collect());
        }
        if code == "true" {
            return Box::new(|_| Some(true));
        }
        let call = regex!(r"^\$_self\.(\w+)\((\d*)\)(?:([=<>]=?)(?:ArrayRef<int64_t>\(\{)?([\d,]+)(?:\}\))?)?$");
        let Some(found) = call.captures(&code) else { return unknown() };
        let (method, width) = (found[1].to_owned(), found[2].parse().ok());
        let Some(relation) = found.get(3).map(|relation| relation.as_str().to_owned()) else {
            return Box::new(move |ty| has_property(ty, &method, width));
        };
        let wanted: Vec<i64> = found[4].split(',').filter_map(|number| number.parse().ok()).collect();
        Box::new(move |ty| {
            let sign = measure(ty, &method)?.cmp(&wanted);
            Some(relation.contains(if sign.is_eq() {
                '='
            } else if sign.is_lt() {
                '<'
            } else {
                '>'
            }))
        })
    }

    fn class(&self, class: &str) -> Test {
        let own = self.classes.iter().find(|(known, _)| *known == class || known.ends_with(&format!("::{class}")));
        match own.filter(|_| is_builtin(&Type::i32(), class).is_none()) {
            Some((_, name)) => {
                let name = (*name).to_owned();
                Box::new(move |ty| Some(ty.as_opaque().is_some() && value_name(&ty.to_string()) == name))
            }
            None => {
                let (is_of_a_dialect, class) = (class.contains("::") && class.ends_with("Type"), class.to_owned());
                let otherwise = move |ty: &Type| (is_of_a_dialect && ty.as_opaque().is_none()).then_some(false);
                Box::new(move |ty| is_builtin(ty, &class).or_else(|| otherwise(ty)))
            }
        }
    }
}

/// C++ without spaces and the usual namespaces.
fn bare(code: &str) -> String {
    regex!(r"\s+|(?:::)?\b(?:mlir|llvm)::").replace_all(code, "").into_owned()
}

fn split_outside_brackets<'c>(code: &'c str, operator: &str) -> Option<(&'c str, &'c str)> {
    let is_outside = |before: &str| before.matches(['(', '{']).count() == before.matches([')', '}']).count();
    let (at, _) = code.match_indices(operator).find(|&(at, _)| is_outside(&code[..at]))?;
    Some((&code[..at], &code[at + operator.len()..]))
}

fn unknown() -> Test {
    Box::new(|_| None)
}

fn negated(test: Test) -> Test {
    Box::new(move |ty| test(ty).map(|holds| !holds))
}

/// "Or" if one `true` decides, and "and" if one `false` does.
fn decided_by(decisive: bool, tests: Vec<Test>) -> Test {
    Box::new(move |ty| {
        let mut answer = Some(!decisive);
        for test in &tests {
            match test(ty) {
                Some(holds) if holds == decisive => return Some(decisive),
                Some(_) => {}
                None => answer = None,
            }
        }
        answer
    })
}

fn of_element(test: Test) -> Test {
    Box::new(move |ty| match ty.kind() {
        TypeKind::Shaped(shaped) => test(&shaped.element),
        TypeKind::Complex(element) => test(element),
        TypeKind::Opaque(_) => None,
        _ => Some(false),
    })
}

fn is_builtin(ty: &Type, class: &str) -> Option<bool> {
    let is = |container| ty.as_shaped().is_some_and(|shaped| shaped.container == container);
    let is_scalable = ty.as_vector().is_some_and(|vector| !vector.scalable.is_empty());
    Some(match class.strip_suffix("Type")? {
        "" => true,
        "Integer" => ty.is_integer(),
        "Index" => ty.is_index(),
        "Float" => ty.is_float(),
        "None" => matches!(ty.kind(), TypeKind::None),
        "Complex" => matches!(ty.kind(), TypeKind::Complex(_)),
        "Tuple" => matches!(ty.kind(), TypeKind::Tuple(_)),
        "Function" => ty.as_function().is_some(),
        "Shaped" => ty.as_shaped().is_some(),
        "Vector" => is(Container::Vector),
        "FixedVector" => is(Container::Vector) && !is_scalable,
        "ScalableVector" => is_scalable,
        "Tensor" => is(Container::Tensor),
        "RankedTensor" => is(Container::Tensor) && ty.rank().is_some(),
        "UnrankedTensor" => is(Container::Tensor) && ty.rank().is_none(),
        "BaseMemRef" => is(Container::MemRef),
        "MemRef" => is(Container::MemRef) && ty.rank().is_some(),
        "UnrankedMemRef" => is(Container::MemRef) && ty.rank().is_none(),
        "BFloat16" => ty.is_float() && ty.to_string() == "bf16",
        "FloatTF32" => ty.is_float() && ty.to_string() == "tf32",
        other => {
            let format = other.strip_prefix("Float")?;
            ty.is_float() && ty.to_string().strip_prefix('f') == Some(format)
        }
    })
}

fn has_property(ty: &Type, method: &str, width: Option<u32>) -> Option<bool> {
    let is_integer = |prefix: &str| {
        ty.is_integer() && width.is_none_or(|width| ty.bit_width() == Some(width)) && ty.to_string().starts_with(prefix)
    };
    Some(match method {
        "isInteger" => is_integer(""),
        "isSignlessInteger" => is_integer("i"),
        "isSignedInteger" => is_integer("si"),
        "isUnsignedInteger" => is_integer("ui"),
        "isIndex" => ty.is_index(),
        "isSignlessIntOrIndex" => is_integer("i") || ty.is_index(),
        "isIntOrIndex" => ty.is_integer() || ty.is_index(),
        "isIntOrFloat" => ty.is_integer() || ty.is_float(),
        "isF16" | "isF32" | "isF64" | "isF80" | "isF128" | "isBF16" | "isTF32" => {
            ty.is_float() && ty.to_string().eq_ignore_ascii_case(&method[2..])
        }
        "hasRank" => ty.as_shaped()?.shape.is_some(),
        "hasStaticShape" => ty.as_shaped()?.element_count().is_some(),
        "isScalable" => !ty.as_vector()?.scalable.is_empty(),
        "allDimsScalable" => Some(ty.as_vector()?.scalable.len()) == ty.rank(),
        "isStrided" => ty.as_memref()?.layout.is_none().then_some(true)?,
        _ => return None,
    })
}

fn measure(ty: &Type, method: &str) -> Option<Vec<i64>> {
    match method {
        "getRank" => Some(vec![ty.rank()? as i64]),
        "getNumElements" => Some(vec![ty.as_shaped()?.element_count()? as i64]),
        "getWidth" | "getIntOrFloatBitWidth" => Some(vec![ty.bit_width()?.into()]),
        "getShape" => ty.shape()?.iter().copied().collect(),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cpp_is_understood_or_left_to_the_target() {
        let compiler = Compiler { classes: BTreeMap::from([("x::TokenType".to_owned(), "x.token")]) };
        let vector =
            "(::llvm::isa<::mlir::VectorType>($_self) &&\n ::llvm::cast<::mlir::VectorType>($_self).getRank() > 1)";
        for (code, ty, expected) in [
            (vector, "vector<2x2xf32>", Some(true)),
            (vector, "vector<2xf32>", Some(false)),
            (vector, "i32", Some(false)),
            ("::llvm::cast<::mlir::ShapedType>($_self).getElementType().isBF16()", "tensor<bf16>", Some(true)),
            ("!$_self.isSignlessInteger(8)", "si8", Some(true)),
            ("::llvm::isa<::mlir::x::TokenType>($_self)", "!x.token", Some(true)),
            ("::llvm::isa<::mlir::x::TokenType>($_self)", "!x.other", Some(false)),
            ("::llvm::isa<::mlir::x::HandWrittenType>($_self)", "!x.other", None),
            ("isFine($_self) || $_self.isF32()", "f32", Some(true)),
            ("isFine($_self) || $_self.isF32()", "f64", None),
        ] {
            assert_eq!(compiler.expression(&bare(code))(&ty.parse().unwrap()), expected, "{code} on {ty}");
        }
    }
}
