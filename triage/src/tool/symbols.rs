//! What a program that is run may use from outside itself: the runner's utilities, allocation and math.
//!
//! The runner would link it with anything in the C library. This gives the reason in words; `exec` holds the process to it.

use lazy_regex::regex;
use rustc_hash::FxHashSet;
use shakedown_ir::{Module, Op};

use crate::text::one_line;

/// Why a program in the LLVM dialect and in generic form must not be run, if so.
pub(super) fn objection(lowered: &str) -> Option<String> {
    let Ok(module) = Module::parse(lowered) else {
        return Some("what it calls cannot be told, since its lowered form cannot be read".to_owned());
    };
    // From the text, since a dialect's own attribute may hold a reference too.
    let references = regex!(r#"@"?([\w$.]+)"#).captures_iter(lowered).filter_map(|found| found.get(1));
    let references: FxHashSet<_> = references.map(|name| name.as_str()).collect();
    let is_used = |name: &str| references.contains(name) || !regex!(r"^[A-Za-z0-9_$.]+$").is_match(name);
    module.walk().find_map(|op| {
        if op.name() == "llvm.inline_asm" || op.attr("llvm.module_asm").is_some() {
            return Some("it has inline assembly, which is never run".to_owned());
        }
        let name = op.symbol_name().filter(|name| is_imported(op) && is_used(name) && !is_allowed(name))?;
        Some(format!("it uses `{}`, and only the runner's utilities, allocation and math are run", one_line(name, 100)))
    })
}

fn is_imported(op: Op<'_>) -> bool {
    let linkage = op.attr("linkage").map(ToString::to_string).unwrap_or_default();
    let is_defined = op.regions().any(|region| region.blocks().next().is_some()) || op.attr("value").is_some();
    let is_local = op.name() == "llvm.mlir.global" && regex!("private|internal").is_match(&linkage);
    matches!(op.name(), "llvm.func" | "llvm.mlir.global")
        && (!is_defined && !is_local || linkage.contains("available_externally"))
}

fn is_allowed(symbol: &str) -> bool {
    let utilities = regex!(
        r"(?x)^(?:_mlir_ciface_)?(?:
        print(?:[A-Z]\w*)|verifyMemRef\w+|memrefCopy|rtclock|nanoTime|rt[sd]?rand|shuffle|stdSort\w+
        |mlir(?:Aligned)?(?:Alloc|Free)|mlirAsyncRuntim\w+|_mlir_apfloat_\w+
        |(?:new|del)SparseTensor|sparse(?:Values|Positions|Coordinates|DimSize|LvlSize)\w*|(?:lex|exp|endLex)Insert\w*
        )$"
    );
    // The lowering of `cf.assert` prints with `puts`.
    let basics = regex!(
        r"^(?:[mc]alloc|realloc|aligned_alloc|free|mem(?:cpy|move|set|cmp)|abort|puts|putchar|printf|llvm\.[\w.]+)$"
    );
    let math = regex!(
        r"(?x)^(?:
        (?:c?(?:a?(?:sin|cos|tan)h?|exp|log|pow|sqrt)|cabs|carg|conj|atan2|sincos|exp(?:2|10|m1)|log(?:2|10|1p|b)|ilogb
          |cbrt|hypot|erfc?|[lt]gamma|ceil|floor|trunc|l{0,2}(?:round|rint)|roundeven|nearbyint|fabs|copysign|fdim|fma
          |fmax|fmin|fmod|remainder|remquo|modf|frexp|ldexp|scalbn|nextafter)[fl]?
        |l{0,2}abs|__(?:trunc|extend)[a-z]f[a-z]f2
        )$"
    );
    [utilities, basics, math].iter().any(|names| names.is_match(symbol))
}

#[cfg(test)]
mod tests {
    use super::objection;

    fn function(name: &str, linkage: &str, body: &str) -> String {
        format!(
            "\"llvm.func\"() <{{linkage = #llvm.linkage<{linkage}>, sym_name = \"{name}\"}}> ({{{body}}}) : () -> ()\n"
        )
    }

    fn user_of(name: &str) -> String {
        function("main", "external", &format!("\"llvm.call\"() <{{callee = @\"{name}\"}}> : () -> ()"))
    }

    #[test]
    fn only_utilities_allocation_and_math_may_be_called() {
        let calling = |name| objection(&(function(name, "external", "") + &user_of(name)));
        for name in ["printF32", "_mlir_ciface_printMemrefI32", "malloc", "tanhf", "cpow", "llvm.fabs.f32"] {
            assert_eq!(calling(name), None);
        }
        for name in ["chmod", "system", "syscall", "dlsym", "login", "createSparseTensorWriter", "free it"] {
            assert!(calling(name).unwrap().contains(&format!("`{name}`")));
        }
    }

    #[test]
    fn a_name_counts_only_if_it_is_used_and_linked_from_outside() {
        let body = "\"llvm.return\"() : () -> ()";
        assert_eq!(objection(&function("open", "external", "")), None);
        assert_eq!(objection(&(function("open", "external", body) + &user_of("open"))), None);
        assert!(objection(&(function("open", "available_externally", body) + &user_of("open"))).is_some());
        let global = |linkage| function("environ", linkage, "").replace("llvm.func", "llvm.mlir.global");
        assert!(objection(&(global("external") + &user_of("environ"))).is_some());
        assert_eq!(objection(&(global("internal") + &user_of("environ"))), None);
        assert!(objection(&function("main", "external", "\"llvm.inline_asm\"() : () -> ()")).is_some());
        assert!(objection("{").is_some());
    }
}
