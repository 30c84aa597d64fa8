use std::fmt::Write;

use shakedown_fuzz::generate::{self, Mode};
use shakedown_ir::Module;

use super::in_process::{reduce_counted, reduce_in_process};
use super::{flaws, tokens};

fn valid(text: &str) -> Option<Module> {
    Module::parse(text).ok().filter(|module| module.verify().is_ok())
}

/// Valid, and with each of the words.
fn holding<'a>(words: &'a [&str]) -> impl Fn(&str) -> bool + Sync + 'a {
    |text| words.iter().all(|word| text.contains(word)) && valid(text).is_some()
}

#[track_caller]
fn check(input: &str, words: &[&str], expected: &str) {
    assert!(holding(words)(input), "{:?}", Module::parse(input).and_then(|module| module.verify()));
    let reduced = reduce_counted(input, &holding(words), true, 1).unwrap().0;
    assert_eq!(reduced.split_whitespace().collect::<Vec<_>>().join(" "), expected);
}

#[test]
fn carried_values_go_from_a_loop() {
    let input = "
        func.func @sum(%n: index, %x: f64, %y: i64) -> (f64, i64) {
          %0:2 = scf.for %i = %n to %n step %n iter_args(%a = %x, %b = %y) -> (f64, i64) {
            %1 = arith.addf %a, %a : f64
            %2 = arith.addi %b, %b : i64
            scf.yield %1, %2 : f64, i64
          }
          return %0#0, %0#1 : f64, i64
        }";
    check(
        input,
        &["func.func", "iter_args"],
        "func.func @f(%arg0: index) -> index { %0 = scf.for %arg1 = %arg0 to %arg0 step %arg0 iter_args(%arg2 = %arg0) -> (index) { scf.yield %arg0 : index } return %0 : index }",
    );
}

#[test]
fn branches_are_straightened() {
    let input = "
        func.func @paths(%c: i1, %x: i64) -> i64 {
          cf.cond_br %c, ^left(%x : i64), ^right
        ^left(%a: i64):
          %0 = arith.muli %a, %a : i64
          cf.br ^end(%0 : i64)
        ^right:
          cf.br ^end(%x : i64)
        ^end(%b: i64):
          %1 = arith.divsi %b, %x : i64
          return %1 : i64
        }";
    check(
        input,
        &["func.func", "arith.muli", "arith.divsi"],
        "func.func @f(%arg0: i32) -> (i32, i32) { %0 = arith.muli %arg0, %arg0 : i32 %1 = arith.divsi %arg0, %arg0 : i32 return %1, %0 : i32, i32 }",
    );
}

#[test]
fn a_call_and_its_callee_shrink_together() {
    let input = "
        func.func private @helper(%a: i64, %b: f32) -> (f32, i64) {
          return %b, %a : f32, i64
        }
        func.func @main(%a: i64, %b: f32) -> i64 {
          %0:2 = call @helper(%a, %b) : (i64, f32) -> (f32, i64)
          return %0#1 : i64
        }";
    check(input, &["private", "call"], "func.func private @f() func.func @g() { call @f() : () -> () return }");
}

#[test]
fn ranks_sizes_and_indices_shrink_together() {
    let input = "
        func.func @get(%m: memref<8x?x4xf64, 3>, %i: index, %j: index) -> f64 {
          %0 = memref.load %m[%i, %j, %i] : memref<8x?x4xf64, 3>
          return %0 : f64
        }";
    check(
        input,
        &["func.func", "memref.load"],
        "func.func @f(%arg0: memref<f32>) -> f32 { %0 = memref.load %arg0[] : memref<f32> return %0 : f32 }",
    );
}

#[test]
fn affine_maps_lose_terms_and_operands() {
    let input = "
        func.func @at(%i: index, %j: index, %n: index) -> index {
          %0 = affine.apply affine_map<(d0, d1)[s0] -> (d1 * 64 + d0 mod 12 + s0)>(%i, %j)[%n]
          return %0 : index
        }";
    check(
        input,
        &["func.func", "d0 mod 12"],
        "func.func @f(%arg0: index) -> index { %0 = affine.apply affine_map<(d0) -> (d0 mod 12)>(%arg0) return %0 : index }",
    );
}

#[test]
fn unknown_ops_lose_regions_attributes_and_locations() {
    let input = r#"
        "x.outer"() ({
        ^bb0(%a: !x.handle<4>):
          %0:2 = "x.inner"(%a, %a) <{mode = #x.mode<fast>}> {note = "why", sizes = [1, 2]} : (!x.handle<4>, !x.handle<4>) -> (i1, f16) loc("a.c":1:2)
          "x.end"(%0#0) : (i1) -> ()
        }) : () -> ()"#;
    check(input, &["x.inner", "sizes"], r#"func.func @f() { "x.inner"() {sizes = []} : () -> () return }"#);
}

#[test]
fn loose_code_moves_into_a_function_with_arguments_and_results() {
    let input = "
        %0 = unrealized_conversion_cast to i32
        %1 = arith.xori %1, %0 : i32
        %2 = arith.shli %1, %1 : i32";
    check(
        input,
        &["arith.xori", "arith.shli"],
        "func.func @f(%arg0: i32) -> i32 { %0 = arith.xori %arg0, %arg0 : i32 %1 = arith.shli %0, %0 : i32 return %1 : i32 }",
    );
}

#[test]
fn empty_names_and_zeros_are_mended_although_that_is_longer() {
    let input = r#"
        func.func @""(%i: index, %t: tensor<0xi0>) -> (index, tensor<0xi0>) {
          %0 = affine.apply affine_map<(d0) -> (d0 floordiv 0)>(%i)
          return %0, %t : index, tensor<0xi0>
        }"#;
    let reduced = reduce_counted(input, &holding(&["d0 floordiv", "xi"]), true, 1).unwrap().0;
    assert!(reduced.contains("@f(") && reduced.contains("tensor<1xi32>"), "{reduced}");
    assert_eq!(flaws::find(&reduced), [], "{reduced}");
}

#[test]
fn a_reshape_loses_dimensions_with_its_groups_and_sizes() {
    let input = "
        func.func @split(%t: tensor<?x6xf32>, %n: index) -> tensor<?x2x3x2xf32> {
          %0 = tensor.expand_shape %t [[0, 1], [2, 3]] output_shape [%n, 2, 3, 2] : tensor<?x6xf32> into tensor<?x2x3x2xf32>
          return %0 : tensor<?x2x3x2xf32>
        }";
    let reduced = reduce_counted(input, &holding(&["[[0, 1]"]), true, 1).unwrap().0;
    assert!(reduced.contains("[[0, 1]] output_shape [1, 1] : tensor<1xf32> into tensor<1x1xf32>"), "{reduced}");
}

#[test]
fn a_dialects_type_shrinks_everywhere_at_once_and_gets_an_alias() {
    let ty = r#"!fhe.ciphertext<space = #fhe.ring<modulus = 1152921504606748673, degree = 1024>, key = "long-term">"#;
    let input =
        format!("func.func @f(%a: {ty}) -> {ty} {{\n %0 = \"fhe.neg\"(%a) : ({ty}) -> {ty}\n return %0 : {ty}\n}}");
    let keeps_its_type = |text: &str| {
        let fits = |op: shakedown_ir::Op<'_>| {
            let is_cipher = |ty: &shakedown_ir::Type| ty.to_string().contains("ciphertext<space = #fhe.ring<modulus =");
            op.result_types().any(is_cipher) && op.result_types().eq(op.operand_types())
        };
        valid(text).is_some_and(|module| module.walk().any(fits))
    };
    let reduced = reduce_counted(&input, &keeps_its_type, true, 1).unwrap().0;
    assert_eq!(reduced.lines().next(), Some("!ciphertext = !fhe.ciphertext<space = #fhe.ring<modulus = 17>>"));
    assert_eq!(reduced.matches("fhe.ring").count(), 1, "{reduced}");
}

#[test]
fn what_crashes_a_parser_keeps_its_function_and_its_values() {
    let input = "
func.func @first(%x: i8) {
  return
}
func.func @second(%a: f32, %b: index) -> index {
  %0 = x.make %a : f32 -> memref<4xf32>
  %1 = x.broken %0
         at(%b) : memref<4xf32>
  %2 = x.more %1 : index
  return %2 : index
}";
    let reduced = reduce_in_process(input, &|text| text.contains("x.broken")).unwrap();
    assert_eq!(
        reduced.split_whitespace().collect::<Vec<_>>().join(" "),
        "func.func @f(%b: index, %0: memref<4xf32>) { %1 = x.broken %0 at(%b) : memref<4xf32> return }"
    );
}

/// One function in which each op uses two earlier ones, with one division of a product in the middle.
fn chain(ops: usize) -> String {
    let mut random = fastrand::Rng::with_seed(1);
    let mut text = "func.func @chain(%v0: i64) -> i64 {\n".to_owned();
    for op in 1..=ops {
        let name = [(ops / 3, "muli"), (2 * ops / 3, "divsi")].iter().find(|at| at.0 == op).map_or("addi", |at| at.1);
        let other = if name == "divsi" { ops / 3 } else { random.usize(..op) };
        writeln!(text, "  %v{op} = arith.{name} %v{}, %v{other} : i64", op - 1).unwrap();
    }
    text + &format!("  return %v{ops} : i64\n}}\n")
}

fn divides_a_product(text: &str) -> bool {
    let is_product = |value: shakedown_ir::Value<'_>| value.defining_op().is_some_and(|op| op.name() == "arith.muli");
    let has_both = text.contains("arith.divsi") && text.contains("arith.muli");
    has_both
        && valid(text)
            .is_some_and(|module| module.walk().any(|op| op.name() == "arith.divsi" && op.operands().any(is_product)))
}

#[test]
fn many_gains_of_one_kind_share_their_runs() {
    let runs = |count: usize| {
        let ops: String = (0..count).map(|op| format!("%{op} = arith.constant {} : i32\n", 1000 + op)).collect();
        let uses: String = (0..count).map(|op| format!("vector.print %{op} : i32\n")).collect();
        let keeps_all = |text: &str| text.matches("arith.constant").count() == count && valid(text).is_some();
        let (reduced, runs) =
            reduce_counted(&format!("func.func @f() {{\n{ops}{uses}return\n}}"), &keeps_all, true, 1).unwrap();
        assert!(!reduced.contains("constant 10"), "{reduced}");
        runs
    };
    let (few, more) = (runs(8), runs(40));
    assert!(more - few < 40 - 8, "{few} and {more} runs");
}

#[test]
fn ten_times_the_ops_take_less_than_three_times_the_runs() {
    let [(small, few), (large, more)] =
        [100, 1000].map(|ops| reduce_counted(&chain(ops), &divides_a_product, true, 1).unwrap());
    assert_eq!([&small, &large].map(|text| text.lines().count()), [5, 5], "{small}{large}");
    assert!(more < 3 * few, "{few} and {more} runs");
}

/// A generated program, and two of its ops' names.
fn generated(seed: u64) -> (String, [String; 2]) {
    let module = generate::from_seed(seed, Mode::Valid).unwrap();
    let mut random = fastrand::Rng::with_seed(seed);
    let names = [(); 2].map(|()| module.walk().nth(random.usize(..module.op_count())).unwrap().name().to_owned());
    (module.to_string(), names)
}

fn has_ops(names: &[String]) -> impl Fn(&str) -> bool + Sync {
    move |text| valid(text).is_some_and(|module| names.iter().all(|name| module.walk().any(|op| op.name() == name)))
}

#[test]
fn reducing_a_result_again_gains_nothing() {
    for seed in 0..8 {
        let (program, names) = generated(seed);
        let once = reduce_in_process(&program, &has_ops(&names)).unwrap();
        assert!(has_ops(&names)(&once) && tokens::count(&once) <= tokens::count(&program), "seed {seed}: {once}");
        assert_eq!(reduce_in_process(&once, &has_ops(&names)).unwrap(), once, "seed {seed}");
    }
}

#[test]
fn the_number_of_jobs_does_not_change_the_result() {
    for (seed, packs) in [(20, true), (21, false)] {
        let (program, names) = generated(seed);
        let [one, three] = [1, 3].map(|jobs| reduce_counted(&program, &has_ops(&names), packs, jobs).unwrap().0);
        assert_eq!(one, three, "seed {seed}");
    }
}
