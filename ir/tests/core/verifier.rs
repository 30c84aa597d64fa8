use crate::{refused, valid};

#[test]
fn a_use_must_be_dominated() {
    refused("func.func @f() { \"a.use\"(%x) : (i1) -> ()\n%x = arith.constant true\nreturn }", "does not dominate");
    let diamond = |user: &str| {
        format!(
            "func.func @f(%c: i1) {{ %top = arith.constant true\ncf.cond_br %c, ^left, ^join
             ^left: %side = arith.constant false\ncf.br ^join
             ^join: \"a.use\"({user}) : (i1) -> ()\nreturn
             ^dead: \"a.use\"(%side) : (i1) -> ()\nreturn }}"
        )
    };
    valid(&diamond("%top"));
    refused(&diamond("%side"), "does not dominate");
    refused("func.func @f() { %x = scf.execute_region -> i1 { scf.yield %x : i1 }\nreturn }", "does not dominate");
}

#[test]
fn a_graph_region_may_have_cycles_but_not_reach_into_an_op() {
    valid("%a = \"g.node\"(%b) : (i1) -> i1\n%b = \"g.node\"(%a) : (i1) -> i1");
    refused(
        "\"g.use\"(%x) : (i1) -> ()\n\"g.box\"() ({ %x = \"g.def\"() : () -> i1 }) : () -> ()",
        "does not dominate",
    );
}

#[test]
fn an_isolated_op_sees_nothing_outside() {
    let function = "\"func.func\"() <{sym_name = \"f\", function_type = () -> i1}> ({ \"func.return\"(%x) : (i1) -> () }) : () -> ()";
    refused(&format!("%x = arith.constant true\n{function}"), "defined outside the region");
}

#[test]
fn blocks_end_in_one_terminator() {
    refused("func.func @f() { %x = arith.constant true }", "no terminator");
    refused("func.func @f() { return\nreturn }", "must be the last operation");
    refused("func.func @f() { cf.br ^next\n^next: }", "empty block");
    refused("func.func @f() { ^entry: cf.br ^entry }", "entry block");
    refused("func.func @f() { cf.br ^next\n^next(%x: i1): return }", "not its arguments");
    valid("func.func @f() { \"unknown.may_terminate\"() : () -> () }");
}

#[test]
fn symbols_are_unique_and_resolve() {
    refused("func.func private @f()\nfunc.func private @f()", "redefinition of symbol");
    refused("func.func @f()", "public visibility");
    refused("func.func @f() { call @g() : () -> ()\nreturn }", "does not reference a valid function");
    refused("func.func private @g()\nmodule { func.func @f() { call @g() : () -> ()\nreturn } }", "does not reference");
    refused("func.func @f() { module @inner {}\nreturn }", "SymbolTable trait");
    valid("module @a { func.func private @f() }\nmodule @b { func.func private @f() }");
}

#[test]
fn sizes_that_overflow_are_refused() {
    let (half, most) = (1i64 << 62, i64::MAX);
    for (ty, op, words) in [
        (format!("vector<{half}xi8>"), format!("vector.interleave %a, %a : T -> vector<{most}xi8>"), "twice as long"),
        (format!("vector<{half}xi8>"), format!("vector.bitcast %a : T to vector<{half}xi16>"), "keep the bits"),
        (
            format!("vector<{most}xi8>"),
            format!(
                "vector.extract_strided_slice %a {{offsets = [{most}], sizes = [2], strides = [1]}} : T to vector<2xi8>"
            ),
            "out of bounds",
        ),
        ("tensor<4xi8>".into(), format!("tensor.extract_slice %a[0] [4] [-{half}] : T to T"), "overflows"),
    ] {
        refused(&format!("func.func @f(%a: T) {{ %r = {op}\nreturn }}").replace('T', &ty), words);
    }
}
