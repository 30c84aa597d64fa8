//! Tests are written to be read, not run: their sizes are large, and they drop their results.

use shakedown_ir::{AffineExpr, AffineMap, AttrKind, Attribute, Module, Op, Shaped, Type};

use crate::generic::{attributes, can_grow, exit, is_constant, is_return, is_structural, mend_signature, retype};

/// A program with no larger size or bound is quick to interpret.
const SMALL: i64 = 16;

/// A program of the same ops whose results say more, and come sooner. `None` if it would be the same.
pub fn observable(module: &Module) -> Option<Module> {
    let small = shrunk(module).filter(|small| small.verify().is_ok());
    with_all_results(small.as_ref().unwrap_or(module)).or(small)
}

/// Keeps the order of sizes and bounds, and with it most accesses in range.
fn shrink(size: i64) -> i64 {
    size.checked_ilog2().map_or(size, |bits| size.min(3 + i64::from(bits) / 2))
}

fn shrunk(module: &Module) -> Option<Module> {
    let mut is_large = false;
    let mut smaller = |size: i64| {
        is_large |= size > SMALL;
        shrink(size)
    };
    let mut small = module.clone();
    let _ = retype(&mut small, |ty: &Type| {
        let shape = ty.shape()?.iter().map(|size| size.map(&mut smaller)).collect();
        Shaped { shape: Some(shape), ..ty.as_shaped()?.clone() }.into_type().ok()
    });
    for op in module.walk() {
        for (name, value) in attributes(op).filter(|(name, _)| !is_structural(name)) {
            let is_sizes = ["sizes", "shape", "offsets", "Bound"].iter().any(|end| name.ends_with(end));
            let new = match value.kind() {
                AttrKind::IntArray(ty, sizes) if is_sizes => {
                    Attribute::new(AttrKind::IntArray(ty.clone(), sizes.iter().map(|&it| smaller(it)).collect()))
                        .ok()?
                }
                AttrKind::AffineMap(map) if name.contains("Bound") => {
                    let bound =
                        |it: &AffineExpr| it.as_constant().map_or(it.clone(), |it| AffineExpr::constant(smaller(it)));
                    let results = map.results.iter().map(bound).collect();
                    Attribute::affine_map(AffineMap { results, ..map.clone() }).ok()?
                }
                AttrKind::Integer(_) if is_constant(op) && op.result_types().all(is_bound_of(op)) => {
                    Attribute::index(smaller(value.as_i64()?))
                }
                _ => continue,
            };
            small.set_attr(op.id(), name, new).ok()?;
        }
    }
    is_large.then_some(small)
}

/// An index that is only computed with may be large on purpose.
fn is_bound_of(constant: Op<'_>) -> impl Fn(&Type) -> bool {
    let is_bound = constant.results().flat_map(|it| it.users()).any(|it| !matches!(it.dialect(), "arith" | "index"));
    move |ty| is_bound && ty.is_index()
}

/// Each function that nothing calls is public, and also returns the numbers that it makes and does not use.
fn with_all_results(module: &Module) -> Option<Module> {
    let mut whole = None;
    for function in module.walk().filter(|&op| op.name() == "func.func" && can_grow(op)) {
        let Some(end) = function.body(0).ok().and_then(exit).filter(|&end| is_return(end)) else { continue };
        let made = function.children().filter(|&op| op.block() == end.block() && !is_constant(op));
        let is_data = |ty: &Type| ty.as_opaque().is_none() && ty.as_function().is_none();
        let unused = made.flat_map(Op::results).filter(|it| it.is_unused() && is_data(it.ty()));
        let results = Vec::from_iter(end.operands().chain(unused).map(|it| it.id()));
        if results.len() > end.operand_count() || function.attr("sym_visibility").is_some() {
            let whole = whole.get_or_insert_with(|| module.clone());
            whole.remove_attr(function.id(), "sym_visibility").ok()?;
            whole.set_operands(end.id(), &results).ok()?;
            mend_signature(whole, function.id())?;
        }
    }
    whole
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::oracle::Baseline;

    fn observed(text: &str) -> Option<String> {
        let module = observable(&Module::parse(text).unwrap())?;
        module.verify().unwrap();
        assert!(!Baseline::quick(&module).is_empty(), "{module}");
        Some(module.to_string())
    }

    #[test]
    fn sizes_and_bounds_shrink_together() {
        let text = "func.func @f(%m: memref<1024x64xi8>, %x: i8) { %c = arith.constant 64 : index
            affine.for %i = 0 to 1024 { affine.for %j = 0 to %c { affine.store %x, %m[%i, %j] : memref<1024x64xi8> } }
            return }";
        assert!(Baseline::quick(&Module::parse(text).unwrap()).is_empty());
        let small = observed(text).unwrap();
        assert!(["memref<8x6xi8>", "0 to 8", "constant 6 :"].iter().all(|part| small.contains(part)), "{small}");
    }

    #[test]
    fn a_dropped_result_is_returned_and_a_plain_program_stays() {
        let body = "%c = arith.constant 99 : index \n %0 = arith.addi %a, %c : index";
        let whole = observed(&format!("func.func private @f(%a: index) {{ {body} \n return }}")).unwrap();
        assert!(whole.contains("func.func @f(%arg0: index) -> index") && whole.contains("99"), "{whole}");
        assert_eq!(observed(&format!("func.func @f(%a: index) -> index {{ {body} \n return %0 : index }}")), None);
    }
}
