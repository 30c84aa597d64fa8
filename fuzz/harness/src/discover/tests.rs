use fastrand::Rng;
use shakedown_ir::{Module, PrintOptions};

use super::ask::listed_cases;
use super::draft::Draft;
use super::example::Example;
use super::repair::Repair;
use super::sketch::Sources;
use super::*;

fn repaired(vocabulary: &mut Vocabulary, complaints: &[&str]) -> (Repair, String) {
    let mut from = Sources { vocabulary, declared: None, rng: &mut Rng::with_seed(1) };
    let mut draft = Draft::new("x.op", &mut from).unwrap();
    let repairs = Vec::from_iter(complaints.iter().map(|complaint| draft.repair(complaint, &mut from)));
    (repairs[repairs.len() - 1], draft.module().unwrap().print(PrintOptions::GENERIC))
}

#[test]
fn complaints_lead_to_an_op_that_has_what_they_ask_for() {
    let complaints = [
        "'x.op' op requires zero results",
        "'x.op' op expected 2 operands, but found 1",
        "'x.op' op requires attribute 'label'",
        "'x.op' op attribute 'label' failed to satisfy constraint: string attribute",
        "'x.op' op operand #1 must be 64-bit float, but got 'i32'",
    ];
    let (_, text) = repaired(&mut Vocabulary::default(), &complaints);
    assert!(text.contains(r#"{label = "name"} : (i32, f64) -> ()"#), "{text}");
    let (repair, _) = repaired(&mut Vocabulary::default(), &["unregistered operation 'x.op' found in dialect"]);
    assert_eq!(repair, Repair::Hopeless);
}

#[test]
fn an_op_goes_into_the_parent_that_it_asks_for_once_a_program_has_that() {
    let (mut vocabulary, complaints) = (Vocabulary::default(), ["'x.op' op expects parent op to be one of 'x.a, x.b'"]);
    assert_eq!(repaired(&mut vocabulary, &complaints).0, Repair::Hopeless);
    vocabulary.observe(&Module::parse(r#""x.b"() ({ "x.end"() : () -> () }) : () -> ()"#).unwrap());
    let module = Module::parse(&repaired(&mut vocabulary, &complaints).1).unwrap();
    let op = module.walk().find(|op| op.name() == "x.op").unwrap();
    assert_eq!([op.parent(), op.next()].map(|op| op.unwrap().name()), ["x.b", "x.end"]);
}

#[test]
fn both_forms_of_a_list_of_cases_are_read() {
    assert_eq!(listed_cases("expected ::x::Dim to be one of: 1D, Cube"), ["\"1D\"", "Cube"]);
    assert_eq!(listed_cases("expected one of [weak, common] for linkage types, got: zz"), ["weak", "common"]);
    assert!(listed_cases("expected '>'").is_empty());
}

#[test]
fn the_undefined_values_of_an_example_become_arguments() {
    let example = Example::new("x.op", "!t = i8\n%0 = x.op %i = %a : !t\n").unwrap();
    let example = example.repaired("region entry argument '%i' is already in use").unwrap();
    let complaint = "use of value '%a' expects different type than prior uses: 'i8' vs 'none'";
    let example = example.repaired(complaint).unwrap();
    assert_eq!(example.text(), "!t = i8\nfunc.func @example(%a: i8) {\n%0 = x.op %i = %a : !t\nfunc.return\n}");
    assert!(example.repaired(complaint).is_none());
}
