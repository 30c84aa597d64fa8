use serde_json::json;

use crate::support::Desk;

const PROGRAM: &str = "func.func @divide(%a: i8, %b: i8) -> i8 {
  %q = arith.divsi %a, %b : i8
  return %q : i8
}
func.func @other() {
  return
}";

#[test]
fn a_function_runs_on_the_arguments_given() {
    let desk = Desk::new();
    desk.write("p.mlir", PROGRAM);
    let divide = |a, b| desk.run(&["run", "p.mlir", "--function", "divide", a, b]);
    assert_eq!(divide("-9", "2").success(), "result 0 = -4 : i8\n");
    assert_eq!(divide("1", "0").success(), "p.mlir:2:8: undefined behaviour: 'arith.divsi' op divides by zero\n");
    divide("1", "1.5").refused("'1.5' is not a value of type 'i8'");
    let answer = desk.json(&["run", "p.mlir", "--function", "@divide", "8", "2"]);
    assert_eq!(
        answer,
        json!({"verdict": "returned", "observed": [{"name": "result 0", "value": "4 : i8"}], "reason": null})
    );
    desk.run(&["run", "p.mlir"]).refused("one of: divide, other");
}

#[test]
fn what_a_program_prints_is_shown() {
    let desk = Desk::new();
    desk.write("p.mlir", "func.func @main(%v: vector<2xi8>) { vector.print %v : vector<2xi8>\nreturn }");
    assert_eq!(desk.run(&["run", "p.mlir", "[1, -2]"]).success(), "printed ( 1, -2 )\n");
    assert_eq!(desk.json(&["run", "p.mlir", "3"])["printed"], "( 3, 3 )\n");
}
