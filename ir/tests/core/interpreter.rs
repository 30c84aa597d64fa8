use shakedown_ir::interpret::{Data, Outcome, Stop, run};
use shakedown_ir::{Op, Type};

use crate::valid;

pub(crate) fn outcome(text: &str, arguments: &[&str]) -> Result<Outcome, Stop> {
    let module = valid(text);
    let function = module.walk().find_map(Op::as_function).unwrap();
    let arguments = arguments.iter().zip(&function.ty().inputs).map(|(text, ty)| Data::parse(text, ty).unwrap());
    run(function, &arguments.collect::<Vec<_>>(), 10_000)
}

/// What the first function leaves, without names and types, or why it stopped.
pub(crate) fn result(text: &str, arguments: &[&str]) -> String {
    let value = |(_, data): &(String, Data)| data.to_string().split(" : ").next().unwrap().to_owned();
    outcome(text, arguments)
        .map_or_else(|stop| stop.to_string(), |o| o.observed.iter().map(value).collect::<Vec<_>>().join("; "))
}

fn binary(op: &str, ty: &str) -> String {
    let (name, flags) = op.split_once(' ').unwrap_or((op, ""));
    format!("func.func @f(%a: {ty}, %b: {ty}) -> {ty} {{ %r = {name} %a, %b {flags} : {ty}\nreturn %r : {ty} }}")
}

#[test]
fn scalar_corners() {
    for (op, ty, a, b, expected) in [
        ("arith.addi", "i8", "127", "1", "-128"),
        ("arith.addi overflow<nsw>", "i8", "127", "1", "poison"),
        ("arith.addi overflow<nuw>", "i8", "127", "1", "-128"),
        ("arith.subi overflow<nuw>", "i8", "0", "1", "poison"),
        ("arith.muli overflow<nuw>", "i64", "-1", "-1", "poison"),
        ("arith.shli", "i8", "1", "8", "poison"),
        ("arith.shrui", "i3", "-1", "1", "3"),
        ("arith.shrsi exact", "i8", "3", "1", "poison"),
        ("arith.ceildivsi", "i8", "-7", "2", "-3"),
        ("arith.ceildivsi", "i8", "-7", "-2", "4"),
        ("arith.floordivsi", "i8", "7", "-2", "-4"),
        ("arith.remui", "i8", "-1", "10", "5"),
        ("arith.divsi", "i8", "-128", "-1", "undefined behaviour: 'arith.divsi' op overflows"),
        ("arith.divui", "i8", "1", "poison", "undefined behaviour: 'arith.divui' op divides by poison"),
        ("arith.andi", "i8", "0", "poison", "poison"),
        ("math.ipowi", "i8", "3", "5", "-13"),
        ("math.ipowi", "i8", "poison", "2", "poison"),
        (
            "math.ipowi",
            "i8",
            "poison",
            "-1",
            "inconclusive: 'math.ipowi' op depends on a value that the program does not fix",
        ),
        ("arith.addf", "f16", "2048", "1", "2048.0"),
        ("arith.mulf", "bf16", "1e-20", "1e-20", "unknown"),
        ("arith.maximumf", "bf16", "1e-40", "-1", "unknown"),
        ("arith.maximumf", "f32", "-0.0", "0.0", "0.0"),
        ("arith.maxnumf", "f32", "-0.0", "0.0", "unknown"),
        ("arith.minimumf", "f32", "nan", "1", "NaN"),
        ("arith.addf fastmath<nnan>", "f32", "1", "1", "unknown"),
        ("math.powf", "f64", "2", "3", "~8.0"),
        ("arith.muli", "tensor<2xi8>", "[2, poison]", "3", "[6, poison]"),
    ] {
        assert_eq!(result(&binary(op, ty), &[a, b]), expected, "{op} {a}, {b}");
    }
}

#[test]
fn calls_branches_and_loops() {
    let program = "func.func @factorial(%n: i32) -> i32 {
      %one = arith.constant 1 : i32
      %done = arith.cmpi sle, %n, %one : i32
      cf.cond_br %done, ^out(%one : i32), ^more
    ^more:
      %m = arith.subi %n, %one : i32
      %rest = call @factorial(%m) : (i32) -> i32
      %product = scf.for %i = %one to %n step %one iter_args(%sum = %rest) -> i32 : i32 {
        %next = arith.addi %sum, %rest : i32
        scf.yield %next : i32
      }
      cf.br ^out(%product : i32)
    ^out(%r: i32):
      return %r : i32
    }";
    assert_eq!(result(program, &["5"]), "120");
    assert_eq!(outcome(program, &["100000"]), Err(Stop::OutOfFuel));
    assert!(matches!(outcome(program, &["poison"]), Err(Stop::Undefined(_))));
    assert_eq!(outcome("func.func @f() { cf.br ^spin\n^spin: cf.br ^spin }", &[]), Err(Stop::OutOfFuel));
}

#[test]
fn buffers_alias_and_are_checked() {
    let program = "func.func @f(%m: memref<2x3xi8>, %i: index) {
      %column = memref.subview %m[0, 1] [2, 1] [1, 1] : memref<2x3xi8> to memref<2xi8, strided<[3], offset: 1>>
      %nine = arith.constant 9 : i8
      memref.store %nine, %column[%i] : memref<2xi8, strided<[3], offset: 1>>
      return
    }";
    assert_eq!(result(program, &["0", "1"]), "[[0, 0, 0], [0, 9, 0]]");
    assert_eq!(result(program, &["0", "2"]), "undefined behaviour: 'memref.store' op is out of bounds");
    let fresh = |free: &str| {
        format!(
            "func.func @f() -> i8 {{ %m = memref.alloc() : memref<i8>\n{free}\n%v = memref.load %m[] : memref<i8>\nreturn %v : i8 }}"
        )
    };
    assert_eq!(result(&fresh(""), &[]), "poison");
    assert!(result(&fresh("memref.dealloc %m : memref<i8>"), &[]).contains("after its end"));
}

#[test]
fn tensors_and_structured_ops() {
    let program = "func.func @f(%a: tensor<1x2xi32>, %b: tensor<2x2xi32>) -> tensor<4xi32> {
      %seven = arith.constant 7 : i32
      %padded = tensor.pad %a low[1, 0] high[0, 0] {
      ^bb0(%i: index, %j: index):
        tensor.yield %seven : i32
      } : tensor<1x2xi32> to tensor<2x2xi32>
      %zero = arith.constant dense<0> : tensor<2x2xi32>
      %c = linalg.matmul ins(%padded, %b : tensor<2x2xi32>, tensor<2x2xi32>) outs(%zero : tensor<2x2xi32>) -> tensor<2x2xi32>
      %flat = tensor.collapse_shape %c [[0, 1]] : tensor<2x2xi32> into tensor<4xi32>
      return %flat : tensor<4xi32>
    }";
    assert_eq!(result(program, &["[[1, 2]]", "[[1, 2], [3, 4]]"]), "[28, 42, 7, 10]");
}

#[test]
fn parallel_iterations_that_add_to_one_element_are_inconclusive() {
    let sum = |iterator: &str, terms: &str| {
        let program = format!(
            r#"func.func @f(%t: tensor<?xi32>, %sum: tensor<i32>) -> tensor<i32> {{
              %r = linalg.generic {{iterator_types = ["{iterator}"], indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> ()>]}}
                  ins(%t : tensor<?xi32>) outs(%sum : tensor<i32>) {{
              ^bb0(%a: i32, %b: i32):
                %c = arith.addi %a, %b : i32
                linalg.yield %c : i32
              }} -> tensor<i32>
              return %r : tensor<i32>
            }}"#
        );
        result(&program, &[terms, "10"])
    };
    assert_eq!([sum("reduction", "[1, 2]"), sum("parallel", "[1]")], ["13", "11"]);
    assert!(sum("parallel", "[1, 2]").starts_with("inconclusive"));
}

#[test]
fn a_body_that_reads_its_own_output_from_the_side_is_inconclusive() {
    let program = "func.func @f(%out: memref<2xi32>, %other: memref<2xi32>, %i: index) {
      linalg.map outs(%out : memref<2xi32>) (%old: i32) {
        %x = memref.load %other[%i] : memref<2xi32>
        linalg.yield %x : i32
      }
      return
    }";
    let arguments = ["[1, 2]", "[3, 4]", "1"];
    assert_eq!(result(program, &arguments), "[4, 4]; [3, 4]");
    assert!(result(&program.replace("load %other", "load %out"), &arguments).starts_with("inconclusive"));
}

#[test]
fn a_basis_may_not_overflow() {
    let program = "func.func @f(%i: index, %size: index) -> index {
      %r:3 = affine.delinearize_index %i into (%size, 8) : index, index, index
      return %r#1 : index
    }";
    assert_eq!(result(program, &["17", "4"]), "2");
    assert!(result(program, &["17", "4611686018427387904"]).contains("product overflows"));
}

#[test]
fn what_depends_on_the_order_of_parallel_iterations_is_unknown() {
    let program = "func.func @f(%m: memref<3xindex>) {
      affine.parallel (%i) = (0) to (2) {
        affine.store %i, %m[%i] : memref<3xindex>
        affine.store %i, %m[2] : memref<3xindex>
      }
      return
    }";
    assert_eq!(result(program, &["9"]), "[0, 1, unknown]");
}

#[test]
fn what_depends_on_the_order_of_parallel_inserts_is_unknown() {
    let program = "func.func @f(%a: tensor<2xi8>, %out: tensor<3xi8>) -> tensor<3xi8> {
      %r = scf.forall (%i) in (1) shared_outs(%o = %out) -> tensor<3xi8> {
        scf.forall.in_parallel {
          tensor.parallel_insert_slice %a into %o[0] [2] [1] : tensor<2xi8> into tensor<3xi8>
          tensor.parallel_insert_slice %a into %o[1] [2] [1] : tensor<2xi8> into tensor<3xi8>
        }
      }
      return %r : tensor<3xi8>
    }";
    assert_eq!(result(program, &["[1, 2]", "0"]), "[1, unknown, 2]");
}

#[test]
fn a_parallel_loop_is_undefined_where_a_sequential_one_is() {
    let program = |open: &str| {
        format!(
            "func.func @f(%from: index, %to: index, %by: index, %zero: index, %one: index) {{ {open} {{ }}\nreturn }}"
        )
    };
    let (least, greatest, half) = (i64::MIN.to_string(), i64::MAX.to_string(), (1i64 << 62).to_string());
    for (bounds, is_defined) in [
        (["1", &least, "1"], true),
        ([&least, "1", &half], true),
        (["0", &greatest, &greatest], true),
        (["1", &greatest, &greatest], false),
        (["0", "1", "0"], false),
    ] {
        let arguments = [&bounds[..], &["0", "1"]].concat();
        let run = |open| outcome(&program(open), &arguments);
        for outcome in
            ["scf.for %i = %from to %to step %by", "scf.parallel (%i) = (%from) to (%to) step (%by)"].map(run)
        {
            assert!(
                if is_defined { outcome.is_ok() } else { matches!(outcome, Err(Stop::Undefined(_))) },
                "{bounds:?}"
            );
        }
        let beside_an_empty_one = run("scf.parallel (%i, %j) = (%zero, %from) to (%zero, %to) step (%one, %by)");
        assert_eq!(matches!(beside_an_empty_one, Err(Stop::Misused(_))), !is_defined, "{bounds:?}");
    }
}

#[test]
fn a_layout_that_puts_two_elements_in_one_place_is_inconclusive() {
    let program = |strides: &str| format!("func.func @f(%m: memref<2x2xi8, strided<{strides}>>) {{ return }}");
    assert_eq!(result(&program("[2, 3]"), &["[[1, 2], [3, 4]]"]), "[[1, 2], [3, 4]]");
    assert!(result(&program("[2, 2]"), &["[[1, 2], [3, 4]]"]).starts_with("inconclusive"));
}

#[test]
fn an_empty_slice_starts_no_further_than_the_end() {
    let program = "func.func @f(%t: tensor<3xi8>, %at: index) -> tensor<0xi8> {
      %r = tensor.extract_slice %t[%at] [0] [1] : tensor<3xi8> to tensor<0xi8>
      return %r : tensor<0xi8>
    }";
    assert_eq!(result(program, &["1", "3"]), "[]");
    assert!(result(program, &["1", "4"]).ends_with("is out of bounds"));
}

#[test]
fn outcomes_compare_by_refinement() {
    let differs = |ty: &str, (op, a): (&str, &str), (later_op, later): (&str, &str)| {
        let run = |op, value| outcome(&binary(op, ty), &[value, "1"]).unwrap();
        run(op, a).difference(&run(later_op, later)).is_some()
    };
    assert!(!differs("i8", ("arith.addi", "poison"), ("arith.addi", "1")));
    assert!(differs("i8", ("arith.addi", "1"), ("arith.addi", "poison")));
    assert!(differs("f32", ("arith.mulf", "0.0"), ("arith.mulf", "-0.0")));
    assert!(!differs("f32", ("arith.mulf", "nan"), ("arith.mulf", "-nan")));
    assert!(!differs("f32", ("math.powf", "3"), ("arith.mulf", "3.000001")));
    assert!(differs("f32", ("math.powf", "3"), ("arith.mulf", "3.1")));
}

#[test]
fn an_argument_must_have_its_type() {
    let matrix: Type = "tensor<2x?xi8>".parse().unwrap();
    assert_eq!(Data::parse("[[1, 2, 3], [4, 5, 6]]", &matrix).unwrap().shape, [2, 3]);
    for wrong in ["[[1], [2, 3]]", "[1, 2]", "[[1], 2]", "[[300], [1]]", "[[1], [2]] 3", "[[1], [2]", "1"] {
        assert!(Data::parse(wrong, &matrix).is_err(), "{wrong}");
    }
}

#[test]
fn only_the_first_of_disjoint_indices_may_be_negative() {
    let program = "func.func @f(%i: index, %j: index) -> (index, index) {
      %r = affine.linearize_index disjoint [%i, %j] by (3, 5) : index
      %back:2 = affine.delinearize_index %r into (3, 5) : index, index
      return %r, %back#0 : index, index
    }";
    assert_eq!(result(program, &["-2", "3"]), "-7; -2");
    for stray in [["1", "-1"], ["3", "0"], ["0", "5"]] {
        assert!(result(program, &stray).contains("past its bound"), "{stray:?}");
    }
    assert!(result(&program.replace("(3, 5)", "(1, 5)"), &["-2", "3"]).starts_with("inconclusive"));
}

#[test]
fn a_stack_buffer_ends_with_its_allocation_scope() {
    let escaping = |region: &str, end: &str| {
        let program = format!(
            "func.func @f(%outer: memref<i8>, %x: i8, %zero: index, %one: index) -> i8 {{
              %m = {region} {{
                %inner = memref.alloca() : memref<i8>
                memref.store %x, %inner[] : memref<i8>
                {end} %inner : memref<i8>
              }}
              %r = memref.load %m[] : memref<i8>
              return %r : i8
            }}"
        );
        result(&program, &["0", "5", "0", "1"])
    };
    for (region, end) in [
        ("scf.for %i = %zero to %one step %one iter_args(%a = %outer) -> memref<i8>", "scf.yield"),
        ("affine.for %i = 0 to 1 iter_args(%a = %outer) -> memref<i8>", "affine.yield"),
        ("memref.alloca_scope -> memref<i8>", "memref.alloca_scope.return"),
    ] {
        assert!(escaping(region, end).contains("after its end"), "{region}");
    }
    assert_eq!(escaping("scf.execute_region -> memref<i8>", "scf.yield"), "5; 0");
}

#[test]
fn a_numbered_kind_is_known_only_where_every_version_of_mlir_agrees() {
    let update = |update: String, ty: &str| {
        let program = format!(
            "func.func @f(%m: memref<{ty}>, %x: {ty}) {{ %r = {update} : ({ty}, memref<{ty}>) -> {ty}\nreturn }}"
        );
        // An earlier version's number need not verify.
        let module = shakedown_ir::Module::parse(&program).unwrap();
        let function = module.walk().find_map(Op::as_function).unwrap();
        let arguments =
            ["6", "3"].into_iter().zip(&function.ty().inputs).map(|(text, ty)| Data::parse(text, ty).unwrap());
        run(function, &arguments.collect::<Vec<_>>(), 100).unwrap().to_string()
    };
    let numbered = |kind: i64, ty| update(format!("\"memref.atomic_rmw\"(%x, %m) <{{kind = {kind}}}>"), ty);
    // 10 is `muli` in MLIR 19 and `mins` in 22. The others fit their type in one version only.
    assert_eq!(numbered(10, "i8"), "argument 0 = unknown : memref<i8>");
    assert_eq!(numbered(13, "i8"), "argument 0 = 18 : memref<i8>");
    assert_eq!(numbered(13, "f32"), "argument 0 = 6.0 : memref<f32>");
    assert_eq!(numbered(12, "i8"), "argument 0 = 2 : memref<i8>");
    assert_eq!(update("memref.atomic_rmw mins %x, %m[]".into(), "i8"), "argument 0 = 3 : memref<i8>");

    let reduction = r#"func.func @f(%x: i8) -> i8 {
      %r = affine.parallel (%i) = (0) to (2) reduce ("andi") -> i8 {
        %y = arith.index_cast %i : index to i8
        %z = arith.addi %x, %y : i8
        affine.yield %z : i8
      }
      return %r : i8
    }"#;
    assert_eq!(result(reduction, &["5"]), "4");
    assert_eq!(result(&valid(reduction).print(shakedown_ir::PrintOptions::GENERIC), &["5"]), "unknown");
}

#[test]
fn an_undeclared_property_makes_a_result_unknown() {
    let sum = |attributes: &str| {
        let op = format!("%r = \"arith.addi\"(%a, %a) {attributes} : (i8, i8) -> i8");
        result(&format!("func.func @f(%a: i8) -> (i8, i8) {{ {op}\nreturn %r, %a : i8, i8 }}"), &["2"])
    };
    assert_eq!([sum("<{saturating}>"), sum("{saturating}")], ["unknown; 2"; 2]);
    assert_eq!([sum("{tool.note}"), sum("<{}>")], ["4; 2"; 2]);
    assert!(result(&binary("arith.divsi {total}", "i8"), &["1", "0"]).starts_with("inconclusive"));
    for body in ["memref.store %a, %m[] {masked} : memref<i8>\nreturn", "cf.br ^next {never}\n^next: return"] {
        let stopped = result(&format!("func.func @f(%a: i8, %m: memref<i8>) {{ {body} }}"), &["1", "2"]);
        assert!(stopped.ends_with("whose meaning is not known"), "{stopped}");
    }
}

#[test]
fn the_stride_of_a_regrouped_unit_dimension_is_unknown() {
    let strides = |view: &str, ty: &str| {
        let program = format!(
            "func.func @f(%m: memref<1x1x3xi8>) -> (index, index) {{
              {view} {ty}
              %base, %offset, %sizes:2, %strides:2 = memref.extract_strided_metadata %v : {ty} -> memref<i8>, index, index, index, index, index
              return %strides#0, %strides#1 : index, index
            }}"
        );
        result(&program, &["0"]).replace("; [[[0, 0, 0]]]", "")
    };
    let row = "memref<1x3xi8>";
    assert_eq!(strides("%v = memref.collapse_shape %m [[0, 1], [2]] : memref<1x1x3xi8> into", row), "unknown; 1");
    let expanded = "%flat = memref.collapse_shape %m [[0, 1, 2]] : memref<1x1x3xi8> into memref<3xi8>
      %v = memref.expand_shape %flat [[0, 1]] output_shape [1, 3] : memref<3xi8> into";
    assert_eq!(strides(expanded, row), "unknown; 1");
    let stated = "%v = memref.reinterpret_cast %m to offset: [0], sizes: [1, 3], strides: [3, 1] : memref<1x1x3xi8> to";
    assert_eq!(strides(stated, row), "3; 1");
}

#[test]
fn each_group_of_an_expanded_tensor_multiplies_to_its_dimension() {
    let program = "func.func @f(%t: tensor<?x?xi8>, %a: index, %b: index) -> tensor<?x?x1xi8> {
      %r = tensor.expand_shape %t [[0], [1, 2]] output_shape [%a, %b, 1] : tensor<?x?xi8> into tensor<?x?x1xi8>
      return %r : tensor<?x?x1xi8>
    }";
    assert_eq!(result(program, &["[[1], [2]]", "2", "1"]), "[[[1]], [[2]]]");
    assert!(result(program, &["[[1], [2]]", "1", "2"]).starts_with("undefined behaviour"));
}

#[test]
fn what_follows_from_the_nan_of_an_approximate_function_is_known() {
    let twice = "func.func @f(%a: f32) -> f32 { %0 = math.log %a : f32  %1 = math.exp %0 : f32  return %1 : f32 }";
    assert!(result(twice, &["-2"]).contains("NaN") && result(twice, &["2"]).contains("unknown"));
}
