use std::sync::atomic::{AtomicUsize, Ordering};

use shakedown_ir::{Attribute, Module, Op, OpId, Result};
use shakedown_passes::syntax::Pipeline;
use shakedown_passes::{Pass, PassContext, Registry};

use super::{Baseline, Oracles, Violation, check, first_change};

const SCALE: &str = "func.func @scale(%x: i32) -> i32 {
  %three = arith.constant 3 : i32
  %y = arith.divsi %x, %three : i32
  return %y : i32
}";

fn set_constants(module: &mut Module, value: &Attribute) -> Result<()> {
    let constants: Vec<OpId> = module.walk().filter(|op| op.name() == "arith.constant").map(Op::id).collect();
    constants.into_iter().try_for_each(|op| module.set_attr(op, "value", value.clone()))
}

type Run = fn(&mut Module, OpId, &PassContext<'_>) -> Result<()>;

fn violation(text: &str, pass: Run) -> Option<Violation> {
    outcome(text, pass).unwrap()
}

fn outcome(text: &str, pass: Run) -> Result<Option<Violation>> {
    let mut registry = Registry::standard();
    registry.insert(Pass::new("suspect", "", pass));
    let passes = Pipeline::parse("builtin.module(cse,func.func(suspect),canonicalize)").unwrap();
    check(&mut Module::parse(text).unwrap(), &registry, &passes, Oracles::all())
}

#[test]
fn wrong_code_names_the_first_pass_and_shows_both_results() {
    let report = violation(SCALE, |module, _, _| set_constants(module, &Attribute::i32(-1))).unwrap().to_string();
    assert!(report.starts_with("pass 'suspect' changes what the program computes\n@scale("), "{report}");
    assert!(report.contains("before:\n  result 0 = ") && report.contains("after:\n  result 0 = -"), "{report}");
}

#[test]
fn new_undefined_behaviour_is_wrong_code_but_old_permits_anything() {
    let report = violation(SCALE, |module, _, _| set_constants(module, &Attribute::i32(0))).unwrap().to_string();
    assert!(report.contains("divides by zero"), "{report}");
    let undefined = SCALE.replace("constant 3", "constant 0");
    assert!(violation(&undefined, |module, _, _| set_constants(module, &Attribute::i32(1))).is_none());
}

#[test]
fn invalid_output_names_its_pass() {
    let found = violation(SCALE, |module, _, _| set_constants(module, &Attribute::unit()));
    assert!(matches!(found, Some(Violation::InvalidOutput { pass, .. }) if pass == "suspect"));
    assert!(violation(SCALE, |_, _, _| Ok(())).is_none());
}

#[test]
fn any_error_of_a_pass_but_a_refusal_is_a_violation() {
    let stale = violation(SCALE, |module, function, _| {
        module.erase_op(function)?;
        module.op(function).map(drop)
    });
    assert_eq!(stale.unwrap().to_string(), "internal error in pass 'suspect': stale handle to an op");
    let lost = violation(SCALE, |module, function, _| module.op(function)?.operand(0).map(drop));
    assert!(matches!(lost, Some(Violation::InternalError { .. })), "{lost:?}");
    let refusal = outcome(SCALE, |module, function, _| Err(module.op(function)?.refusal("is not wanted")));
    assert_eq!(refusal.unwrap_err().kind(), shakedown_ir::ErrorKind::Refusal);
}

#[test]
fn wrong_code_counts_even_if_the_passes_do_not_show_it_one_by_one() {
    static RUNS: AtomicUsize = AtomicUsize::new(0);
    // It miscompiles in every other run, and in between refuses once and then does nothing.
    let moody: Run = |module, function, _| match RUNS.fetch_add(1, Ordering::Relaxed) {
        0 | 2 => set_constants(module, &Attribute::i32(-1)),
        1 => Err(module.op(function)?.refusal("is not wanted")),
        _ => Ok(()),
    };
    for _ in 0..2 {
        let report = violation(SCALE, moody).unwrap().to_string();
        assert!(report.starts_with("the pipeline changes what the program computes\n@scale("), "{report}");
    }
}

#[test]
fn a_private_function_is_judged_only_through_its_callers() {
    assert!(Baseline::of(&Module::parse(&SCALE.replace("@scale", "private @scale")).unwrap()).is_empty());
}

#[test]
fn a_transform_that_its_user_vouches_for_may_change_what_a_program_computes() {
    let is_judged = |text: &str| !Baseline::of(&Module::parse(text).unwrap()).is_empty();
    assert!(is_judged(SCALE));
    assert!(!is_judged(&format!("{SCALE} \"transform.loop.fuse_sibling\"() : () -> ()")));
    assert!(is_judged(&format!("{SCALE} \"transform.loop.unroll\"() : () -> ()")));
}

#[test]
fn a_named_op_that_contradicts_its_name_promises_nothing_but_a_pass_may_not_make_it_wrong() {
    let fill = |yielded: &str, map: &str| {
        let program = format!(
            r#"func.func @f(%x: i32, %m: memref<2xi32>) {{
              "linalg.fill"(%x, %m) <{{operandSegmentSizes = array<i32: 1, 1>}}> ({{
              ^bb0(%new: i32, %old: i32):
                linalg.yield {yielded} : i32
              }}) {{linalg.memoized_indexing_maps = [affine_map<(i) -> ()>, affine_map<(i) -> ({map})>]}}
                : (i32, memref<2xi32>) -> ()
              return
            }}"#
        );
        Module::parse(&program).unwrap()
    };
    assert!(Baseline::of(&fill("%old", "i")).is_empty());
    assert!(Baseline::of(&fill("%new", "1 - i")).is_empty());
    assert!(Baseline::of(&fill("%new", "i")).check(&fill("%old", "i")).is_some());
}

#[test]
fn a_change_names_the_op_and_the_part() {
    let change = |from: &str, to: &str| {
        first_change(&Module::parse(SCALE).unwrap(), &Module::parse(&SCALE.replace(from, to)).unwrap())
            .map(|c| c.to_string())
    };
    assert_eq!(change("%three", "%renamed"), None);
    assert_eq!(change("%x, %three", "%three, %x").unwrap(), "arith.divsi changes in its operands");
    assert_eq!(change("%x, %three", "%x, %three exact").unwrap(), "arith.divsi changes in its isExact");
}

#[test]
fn a_default_that_gets_written_out_is_no_change() {
    let global =
        |properties: &str| Module::parse(&format!("\"llvm.mlir.global\"() <{{{properties}}}> : () -> ()")).unwrap();
    let change = |before, after| first_change(&global(before), &global(after)).map(|change| change.to_string());
    let (plain, filled_in, flagged) =
        ("addr_space = 0", "addr_space = 0, unnamed_addr = 0", "addr_space = 0, constant");
    assert_eq!(change(plain, filled_in), None);
    assert_eq!(change(filled_in, plain).unwrap(), "llvm.mlir.global changes in its unnamed_addr");
    assert_eq!(change(plain, flagged).unwrap(), "llvm.mlir.global changes in its constant");
}

#[test]
fn a_small_function_is_also_tried_on_very_large_values() {
    let function =
        |body: &str| Module::parse(&format!("func.func @f(%x: vector<4xf32>) -> vector<4xf32> {{ {body} }}"));
    let same = function("return %x : vector<4xf32>").unwrap();
    let clamped = function(
        "%most = arith.constant dense<1.0e9> : vector<4xf32>
         %infinite = math.isinf %x : vector<4xf32>
         %less = arith.minimumf %x, %most : vector<4xf32>
         %0 = arith.select %infinite, %x, %less : vector<4xi1>, vector<4xf32>
         return %0 : vector<4xf32>",
    );
    assert!(Baseline::of(&same).check(&clamped.unwrap()).is_some());
}
