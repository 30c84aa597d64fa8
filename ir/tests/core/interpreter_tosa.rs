use crate::interpreter_vector::value;

/// The result of an op on its arguments in order. `shapes` come after the first.
fn tosa(op: &str, arguments: &[(&str, &str)], shapes: &[&[i64]], result: &str) -> String {
    let (name, attributes) = op.split_once(' ').unwrap_or((op, ""));
    let types: Vec<String> = arguments.iter().map(|(_, ty)| format!("tensor<{ty}>")).collect();
    let mut operands: Vec<_> = types.iter().zip('a'..).map(|(ty, name)| (format!("%{name}"), ty.clone())).collect();
    let mut body = String::new();
    for (shape, position) in shapes.iter().zip(1..) {
        let (length, ty) = (shape.len(), format!("!tosa.shape<{}>", shape.len()));
        body += &format!(
            "%s{position} = tosa.const_shape {{values = dense<{shape:?}> : tensor<{length}xindex>}} : () -> {ty}\n"
        );
        operands.insert(position, (format!("%s{position}"), ty));
    }
    let (names, inputs): (Vec<_>, Vec<_>) = operands.into_iter().unzip();
    body +=
        &format!("%r = tosa.{name} {} {attributes} : ({}) -> tensor<{result}>", names.join(", "), inputs.join(", "));
    let arguments: Vec<_> = arguments.iter().zip(&types).map(|((text, _), ty)| (*text, ty.as_str())).collect();
    value(&body, &format!("tensor<{result}>"), &arguments)
}

#[test]
fn elementwise_ops_follow_the_specification() {
    for (op, ty, operands, expected) in [
        ("add", "2xi32", &["[1, 2147483647]", "1"][..], "[2, unknown]"),
        ("abs", "2xi8", &["[-127, -128]"], "[127, unknown]"),
        ("intdiv", "2xi32", &["[-7, 7]", "2"], "[-3, 3]"),
        ("intdiv", "2xi32", &["1", "0"], "undefined behaviour: 'tosa.intdiv' op divides by zero, or overflows"),
        ("arithmetic_right_shift {round = true}", "3xi8", &["[-7, 6, 1]", "[1, 2, 8]"], "[-3, 2, unknown]"),
        ("logical_right_shift", "1xi8", &["-1", "4"], "[15]"),
        ("clz", "2xi32", &["[0, 5]"], "[32, 29]"),
        ("negate", "1xi8", &["-128", "5", "3"], "[127]"),
        ("maximum", "3xf32", &["[nan, -0.0, 1]", "0"], "[NaN, unknown, 1.0]"),
        ("maximum {nan_mode = IGNORE}", "1xf32", &["nan", "2"], "[2.0]"),
        ("clamp {min_val = 0.0 : f32, max_val = -0.0 : f32}", "1xf32", &["[4]"], "[unknown]"),
        ("clamp {min_val = 1.0 : f32, max_val = 2.0 : f32, nan_mode = IGNORE}", "2xf32", &["[nan, 9]"], "[1.0, 2.0]"),
        ("reciprocal", "1xf32", &["4"], "[~0.25]"),
    ] {
        assert_eq!(tosa(op, &operands.iter().map(|text| (*text, ty)).collect::<Vec<_>>(), &[], ty), expected, "{op}");
    }
    assert_eq!(tosa("cast", &[("[2.5, -3.5, 1e9, nan]", "4xf32")], &[], "4xi8"), "[2, -4, 127, unknown]");
    assert_eq!(tosa("cast", &[("[true, false]", "2xi1")], &[], "2xi32"), "[1, 0]");
    assert_eq!(tosa("cast", &[("[2, 0]", "2xi32")], &[], "2xi1"), "[true, false]");
    let factors = [("[[3], [-5]]", "2x1xi32"), ("[[1, 2]]", "1x2xi32"), ("1", "1xi8")];
    assert_eq!(tosa("mul", &factors, &[], "2x2xi32"), "[[2, 3], [-2, -5]]");
    assert!(tosa("add", &[("[1, 2]", "?xi8"), ("[1, 2, 3]", "?xi8")], &[], "?xi8").contains("do not broadcast"));
}

#[test]
fn elements_are_moved_and_reduced() {
    let matrix = ("[[1, 6, 6], [4, 5, 2]]", "2x3xi32");
    for (op, shapes, ty, expected) in [
        ("reverse {axis = 1 : i32}", &[][..], "2x3xi32", "[[6, 6, 1], [2, 5, 4]]"),
        ("transpose {perms = array<i32: 1, 0>}", &[], "3x2xi32", "[[1, 4], [6, 5], [6, 2]]"),
        ("reshape", &[&[-1, 2][..]], "3x2xi32", "[[1, 6], [6, 4], [5, 2]]"),
        ("slice", &[&[1, 1], &[1, 2]], "1x2xi32", "[[5, 2]]"),
        ("tile", &[&[1, 2]], "2x6xi32", "[[1, 6, 6, 1, 6, 6], [4, 5, 2, 4, 5, 2]]"),
        ("reduce_sum {axis = 0 : i32}", &[], "1x3xi32", "[[5, 11, 8]]"),
        ("reduce_min {axis = 1 : i32}", &[], "2x1xi32", "[[1], [2]]"),
        ("argmax {axis = 1 : i32}", &[], "2xi32", "[1, 1]"),
    ] {
        assert_eq!(tosa(op, &[matrix], shapes, ty), expected, "{op}");
    }
    assert_eq!(tosa("pad", &[("[1, 2]", "2xi8"), ("9", "1xi8")], &[&[2, 1]], "5xi8"), "[9, 9, 1, 2, 9]");
    assert_eq!(tosa("concat {axis = 0 : i32}", &[("1", "1xi8"), ("2", "2xi8")], &[], "3xi8"), "[1, 2, 2]");
    assert_eq!(
        tosa("gather", &[("[[[7], [8]]]", "1x2x1xi8"), ("[[1, 0]]", "1x2xi32")], &[], "1x2x1xi8"),
        "[[[8], [7]]]"
    );
}

#[test]
fn products_take_off_their_zero_points() {
    let points = [("1", "1xi8"), ("-128", "1xi8")];
    let factors = [("[[[2, 3]]]", "1x1x2xi8"), ("[[[0], [127]]]", "1x2x1xi8")];
    assert_eq!(tosa("matmul", &[factors, points].concat(), &[], "1x1x1xi32"), "[[[638]]]");
    let zeros = [("0", "1x1x1xf32"), ("-2", "1x1x1xf32"), ("0", "1xf32"), ("0", "1xf32")];
    assert_eq!(tosa("matmul", &zeros, &[], "1x1x1xf32"), "[[[unknown]]]");

    let row = ("[[[[2], [3], [5]]]]", "1x1x3x1xi8");
    let sliding = "pad = array<i64: 0, 0, 1, 0>, stride = array<i64: 1, 2>";
    let operands = [&[row, ("[[[[-127], [-118]]]]", "1x1x2x1xi8"), ("100", "1xi32")][..], &points].concat();
    let convolution = format!("conv2d {{{sliding}, dilation = array<i64: 1, 1>, acc_type = i32}}");
    assert_eq!(tosa(&convolution, &operands, &[], "1x1x2x1xi32"), "[[[[110], [142]]]]");
    let pool = format!("max_pool2d {{{sliding}, kernel = array<i64: 1, 2>}}");
    assert_eq!(tosa(&pool, &[row], &[], "1x1x2x1xi8"), "[[[[2], [5]]]]");
}

#[test]
fn booleans_have_no_arithmetic() {
    let (matrix, zero) = (("true", "tensor<1x1x1xi1>"), ("false", "tensor<1xi1>"));
    for op in [
        "tosa.matmul %a, %a, %b, %b : (M, M, tensor<1xi1>, tensor<1xi1>) -> M",
        "tosa.reduce_sum %a {axis = 0 : i32} : (M) -> M",
    ] {
        let outcome = value(&op.replace('M', matrix.1), matrix.1, &[matrix, zero]);
        assert!(outcome.starts_with("inconclusive"), "{op}: {outcome}");
    }
}

#[test]
fn overflow_and_subnormals_are_left_open_and_a_nan_is_the_largest() {
    let sum = |terms| tosa("reduce_sum {axis = 0 : i32}", &[(terms, "3xi32")], &[], "1xi32");
    assert_eq!([sum("[2147483647, 1, -1]"), sum("[2147483647, -1, 1]")], ["[unknown]", "[2147483647]"]);
    assert_eq!(tosa("add", &[("[1e-40, 1]", "2xf32"), ("0", "2xf32")], &[], "2xf32"), "[unknown, 1.0]");
    let argmax = |mode, terms| {
        tosa(&format!("argmax {{axis = 1 : i32, nan_mode = {mode}}}"), &[(terms, "1x3xf32")], &[], "1xi32")
    };
    assert_eq!(argmax("PROPAGATE", "[[1, nan, 5]]"), "[1]");
    assert_eq!([argmax("IGNORE", "[[1, nan, 5]]"), argmax("IGNORE", "[[nan, nan, nan]]")], ["[2]", "[0]"]);
}
