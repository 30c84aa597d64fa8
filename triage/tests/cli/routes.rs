//! Wrong code in a dialect that only its compiler gives a meaning, and in what a driver compiles.

use serde_json::Value;

use crate::support::{Desk, Ran, fixture};

const THREE_ROUTES: &str = "convert-toy-to-arith lower-toy toy-legalize-to-std";

fn program(ty: &str) -> String {
    format!(
        r#"func.func @f(%a: {ty}, %b: {ty}) -> {ty} {{
  %0 = "toy.plus"(%a, %b) : ({ty}, {ty}) -> {ty}
  %1 = "toy.minus"(%0, %b) : ({ty}, {ty}) -> {ty}
  return %1 : {ty}
}}"#
    )
}

/// What `repro` says of a report of wrong code in `pass`.
fn repro(ty: &str, pass: &str, routes: &str, fault: &str) -> Value {
    let desk = Desk::new();
    desk.write("report.md", format!("A miscompilation.\n```mlir\n{}\n```\n", program(ty)));
    let target = fixture("targets/routed-opt");
    let mut command = desk.command(&["repro", "--json", "report.md", "--runs=1", "--target", &target, "--", pass]);
    Ran::of(command.env("ROUTES", routes).env("FAULT", fault)).json()["runs"][0].take()
}

#[track_caller]
fn assert_title(run: &Value, title: &str) {
    assert_eq!(run["signature"]["title"], title, "{run:#}");
}

#[test]
fn a_pass_is_held_to_the_lowering_of_its_ops_whatever_their_types() {
    let run = |fault| repro("!toy.word", "--toy-simplify", "lower-toy", fault);
    assert_title(&run("toy-simplify"), "`toy-simplify`: wrong code: rewrite of toy.minus");
    assert_eq!(run("")["outcome"], "no-crash");
}

#[test]
fn a_fold_and_the_only_route_disagree_in_one_bucket_whichever_is_run() {
    let title = "`toy.minus`: wrong code: lower-toy and its fold disagree";
    assert_title(&repro("i32", "--lower-toy", "lower-toy", "lower-toy"), title);
    assert_title(&repro("i32", "--canonicalize", "lower-toy", "lower-toy"), title);
    assert_title(&repro("i32", "--canonicalize", "lower-toy", "canonicalize"), title);
}

#[test]
fn blame_takes_a_third_opinion_and_spares_a_command_that_is_right() {
    let two = repro("!toy.word", "--lower-toy", "convert-toy-to-arith lower-toy", "lower-toy");
    assert_title(&two, "`toy.minus`: wrong code: convert-toy-to-arith and lower-toy disagree");
    let run = |pass| repro("!toy.word", pass, THREE_ROUTES, "lower-toy");
    assert_title(&run("--lower-toy"), "`lower-toy`: wrong code: rewrite of toy.minus");
    assert_eq!(run("--convert-toy-to-arith")["outcome"], "no-crash");
}

#[test]
fn a_random_op_may_differ_between_routes() {
    let desk = Desk::new();
    desk.write(
        "report.md",
        format!("A miscompilation.\n```mlir\n{}\n```\n", program("i32").replace("minus", "rand_int")),
    );
    let target = fixture("targets/routed-opt");
    let mut command = desk.command(&["repro", "report.md", "--runs=1", "--target", &target, "--", "--lower-toy"]);
    let said = Ran::of(command.env("ROUTES", THREE_ROUTES)).stdout;
    assert!(said.contains("'toy.rand_int' may give other values each time"), "{said}");
}

#[test]
fn without_a_route_nothing_is_called_right() {
    assert_eq!(repro("i32", "--toy-simplify", "", "toy-simplify")["outcome"], "not-tried");
}

const UNCHANGED: &str = "func.func @f(%a: tensor<3xi32>) -> tensor<3xi32> {
  %0 = arith.maxsi %a, %a : tensor<3xi32>
  return %0 : tensor<3xi32>
}";
const ECHO: &str = r#"for flag; do case $flag in --input=*) echo "${flag#--input=}" ;; esac; done"#;

fn driver(desk: &Desk) -> String {
    let help = "case $* in *--help*) echo '  --mlir-disable-threading - Threads'; exit ;; *--version*) exit ;; esac";
    desk.write_script("toy-compile", &format!("{help}\ncase $1 in *.mlir) cat \"$1\" ;; *) cat ;; esac"))
}

#[test]
fn what_a_driver_compiles_is_run_by_a_script() {
    let run = |body: &str| {
        let desk = Desk::new();
        desk.write("report.md", format!("A miscompilation.\n```mlir\n{UNCHANGED}\n```\n"));
        let (target, runner) = (driver(&desk), desk.write_script("runner", body));
        desk.json(&["repro", "report.md", "--runs=1", "--target", &target, "--execute", "--runner", &runner])["runs"][0]
            .take()
    };
    assert_eq!(run(ECHO)["outcome"], "no-crash");
    assert_title(&run("echo 3xi32=1 1 1"), "`toy-compile`: wrong code: compilation of arith.maxsi");
    let failing = format!("while read -r line; do case $line in *maxsi*) exit 3 ;; esac; done\n{ECHO}");
    assert_title(&run(&failing), "`toy-compile`: wrong code: failure at run time with arith.maxsi");
    // Neither of these says anything about the compiler.
    assert_eq!([&run("exit 3")["outcome"], &run("echo done")["outcome"]], ["not-tried"; 2]);
}

#[test]
fn asking_a_driver_for_wrong_code_takes_a_runner() {
    let desk = Desk::new();
    desk.run(&["fuzz", "--target", &driver(&desk), "--oracles", "wrong-code", "--max-runs=1"]).refused("--runner");
}
