use shakedown_ir::{Attribute, Module, PrintOptions, Type, is_bytecode};

use crate::{refused, valid};

/// Generic form that must come back byte for byte.
const FOREIGN: &str = r#"#tile = affine_map<(d0)[s0] -> (d0 floordiv 4 - s0 * 2 + 1)>
!handle = !toy.handle<#tile, "a > b">
#origin = loc("kernel.py":3:7 to :12)
#call = loc(callsite("inner"(#origin) at fused<"why">[unknown, #origin]))
"builtin.module"() ({
  "toy.graph"() <{mode = #toy.mode<fast>, weights = dense_resource<blob> : tensor<2xf32>}> ({
  ^bb0(%arg0: !handle loc(#origin)):
    %0:2 = "toy.split"(%1) {callee = @outer::@"in ner", flag} : (i7) -> (ui8, memref<?x4xf16, strided<[?, 1], offset: 2>, 3>) loc(#call)
    %1 = "toy.join"(%0#0, %arg0) <3 : i32> : (ui8, !handle) -> i7
  }, {
    "toy.jump"()[^bb1] : () -> ()
  ^bb1:
    "toy.stop"() : () -> ()
  }, {
  }) : () -> ()
}) : () -> ()

{-#
  dialect_resources: { builtin: { blob: "0x040000000000803F00000040" } }
#-}
"#;

fn with_locations() -> PrintOptions {
    let mut options = PrintOptions::GENERIC;
    options.locations = true;
    options
}

#[test]
fn unknown_dialects_are_kept_whole() {
    assert_eq!(valid(FOREIGN).print(with_locations()), FOREIGN);
}

#[test]
fn text_as_people_save_it_reads_the_same() {
    let indented_by_mail = FOREIGN.replace("\n  ", "\n\u{a0} ").replace("#tile, ", "#tile,\u{a0}");
    for variant in [FOREIGN.replace('\n', "\r\n"), format!("\u{feff}\n\n{FOREIGN}"), indented_by_mail] {
        assert_eq!(valid(&variant).print(with_locations()), FOREIGN);
    }
}

#[test]
fn a_location_alias_may_be_defined_after_its_use() {
    let printed = valid("\"a.b\"() : () -> () loc(#late)\n#late = loc(\"f\":1:2)").print(with_locations());
    assert!(printed.starts_with("#late = loc(\"f\":1:2)\n") && printed.contains("-> () loc(#late)"), "{printed}");
    refused("\"a.b\"() : () -> () loc(#never)", "never defined");
}

#[test]
fn types_and_attributes_print_as_they_read() {
    for ty in ["si0", "f8E4M3FNUZ", "tensor<*xcomplex<f32>>", "vector<2x[4]xindex>", "tuple<>", "(i1) -> (() -> ())"] {
        assert_eq!(ty.parse::<Type>().unwrap().to_string(), ty);
    }
    for attribute in [
        "-170141183460469231731687303715884105728 : i128",
        "255 : ui8",
        "1.250000e-01 : f16",
        "0x7FC00001 : f32",
        "-0.000000e+00 : f80",
        r#""caf\C3\A9 \FF\22\\""#,
        "array<i1: true, false>",
        "array<f64>",
        "dense<[[1, -2], [3, -4]]> : tensor<2x2xi3>",
        "dense<(1.000000e+00, 2.000000e+00)> : tensor<9xcomplex<f32>>",
        "dense<> : tensor<0x5xf32>",
        "dense<[\"a\", \"b\"]> : tensor<2x!toy.string>",
        "sparse<[[0]], [1]> : tensor<4xi8>",
        "distinct[3]<unit>",
        "affine_set<(d0)[s0] : (d0 - s0 >= 0, d0 mod 2 == 0)>",
        "affine_map<() -> ((-9223372036854775807 - 1))>",
        "{\"not bare\" = [1, 2 : i8]}",
    ] {
        assert_eq!(attribute.parse::<Attribute>().unwrap().to_string(), attribute);
    }
}

#[test]
fn equal_constants_are_equal_however_they_are_spelled() {
    for (a, b) in [
        ("255 : i8", "-1 : i8"),
        ("1 : i1", "true"),
        ("dense<[7, 7]> : tensor<2xi8>", "dense<7> : tensor<2xi8>"),
        ("dense<\"0x01000200\"> : tensor<2xi16>", "dense<[1, 2]> : tensor<2xi16>"),
        ("dense<\"0x05\"> : tensor<3xi1>", "dense<[true, false, true]> : tensor<3xi1>"),
        ("memref<4xf32, affine_map<(i) -> (i)>, 0>", "memref<4xf32>"),
    ] {
        assert_eq!(a.parse::<Attribute>().unwrap(), b.parse::<Attribute>().unwrap());
    }
}

#[test]
fn malformed_values_are_refused() {
    for (attribute, words) in [
        ("256 : i8", "out of range"),
        ("-1 : ui8", "out of range"),
        ("1 : f32", "unexpected decimal integer"),
        ("dense<[1, 2]> : tensor<3xi8>", "does not match"),
        ("dense<1> : tensor<?xi8>", "static shape"),
        ("affine_map<(a, b) -> (a * b)>", "non-affine"),
        ("vector<0xf32>", "positive"),
        ("{a, a}", "duplicate key"),
        ("#toy<(>", "unbalanced"),
        ("#missing", "undefined symbol alias"),
    ] {
        refused(&format!("\"a.b\"() {{value = {attribute}}} : () -> ()"), words);
    }
}

#[test]
fn names_are_scoped_and_typed() {
    refused("\"a.use\"(%x) : (i1) -> ()", "undeclared SSA value");
    refused("%x = \"a.def\"() : () -> i1\n\"a.use\"(%x) : (i8) -> ()", "different type");
    refused("\"a.use\"(%x) : (i8) -> ()\n%x = \"a.def\"() : () -> i1", "different type");
    refused("%x = \"a.def\"() : () -> i1\n%x = \"a.def\"() : () -> i1", "redefinition");
    refused("\"a.b\"() ({ \"a.jump\"()[^gone] : () -> () }) : () -> ()", "undefined block");
    valid("%x = \"a.def\"() : () -> i1\nfunc.func @shadow(%x: i8) { return }");
}

#[test]
fn an_error_shows_its_place_and_stays_text() {
    let text = "module {\n\t\"a.b\"() : () -> i32x // \u{1b}[31m\r\n}";
    let rendered = Module::parse(text).unwrap_err().render("in.mlir", text);
    let expected = format!("in.mlir:2:18: error: expected a type\n \"a.b\"() : () -> i32x // \u{fffd}[31m\n{:17}^", "");
    assert_eq!(rendered, expected);
}

#[test]
fn bytecode_is_refused_by_name() {
    let bytes = b"ML\xefR\x0dMLIR22\0";
    assert!(is_bytecode(bytes));
    assert!(Module::parse(&String::from_utf8_lossy(bytes)).unwrap_err().message().contains("bytecode"));
}

#[test]
fn invalid_ir_is_printed_in_generic_form() {
    let module = Module::parse("func.func @f() -> i32 { return }").unwrap();
    assert!(module.to_string().contains("\"func.return\"()"));
}

#[test]
fn old_generic_form_has_no_properties() {
    let module = valid("func.func @f(%c: i1) { cf.cond_br %c, ^a, ^a\n^a: return }");
    let mut options = PrintOptions::GENERIC;
    options.before_properties = true;
    let old = module.print(options);
    assert!(old.contains("{operand_segment_sizes = array<i32: 1, 0, 0>}") && !old.contains("<{"), "{old}");
    assert_eq!(valid(&old).to_string(), module.to_string());
}

#[test]
fn damaged_text_is_refused_or_survives_a_round_trip() {
    let mut rng = fastrand::Rng::with_seed(1);
    let mut survivors = Vec::new();
    for _ in 0..3000 {
        let mut bytes = FOREIGN.as_bytes().to_vec();
        let (place, source) = (rng.usize(..bytes.len()), rng.usize(..bytes.len()));
        bytes[place] = bytes[source];
        let Ok(module) = Module::parse(&String::from_utf8_lossy(&bytes)) else { continue };
        let printed = module.print(with_locations());
        assert_eq!(Module::parse(&printed).unwrap().print(with_locations()), printed);
        survivors.push(printed);
    }
    assert!(survivors.len() > 300);
}

#[test]
fn both_spellings_of_an_elementwise_kind_are_one_op() {
    let generic = |kind: &str| {
        let body = format!("linalg.elementwise {kind} ins(%m : memref<2xf32>) outs(%m : memref<2xf32>)");
        let module = shakedown_ir::Module::parse(&format!("func.func @f(%m: memref<2xf32>) {{ {body} return }}"));
        module.unwrap().print(shakedown_ir::PrintOptions::GENERIC)
    };
    assert_eq!(generic("<exp>"), generic("kind=#linalg.elementwise_kind<exp>"));
}
