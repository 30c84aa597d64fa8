use shakedown_ir::PrintOptions;

use super::*;
use crate::generate::{Mode, from_seed};

const PROGRAM: &str = r#"
func.func @f(%a: i32, %b: i32, %c: i1, %t: tensor<4x2xf32>, %i: index) -> (i32, tensor<4x2xf32>) {
  %one = arith.constant 1 : i32
  %0 = arith.addi %a, %one overflow<nsw> : i32
  %1 = arith.muli %0, %b : i32
  %2 = scf.if %c -> i32 {
    %3 = arith.subi %1, %a : i32
    scf.yield %3 : i32
  } else {
    scf.yield %b : i32
  }
  scf.for %j = %i to %i step %i {
    %5 = arith.xori %a, %b : i32
  }
  %4 = "other.scale"(%t, %i) {axes = array<i64: 0, 1>, map = affine_map<(d0) -> (d0)>} : (tensor<4x2xf32>, index) -> tensor<4x2xf32>
  return %2, %4 : i32, tensor<4x2xf32>
}"#;

fn text(module: &Module) -> String {
    module.print(PrintOptions::GENERIC)
}

fn mutants(mutator: &Mutator, module: &Module, donor: &Module, tries: usize) -> Vec<Module> {
    let (mut rng, ops) = (Rng::with_seed(1), module.walk().map(|op| op.id()).collect::<Vec<_>>());
    (0..tries).filter_map(|_| mutator.apply(module, ops[rng.usize(..ops.len())], donor, &mut rng)).collect()
}

#[test]
fn each_mutator_makes_new_valid_programs() {
    let module = Module::parse(PROGRAM).unwrap();
    let donor =
        Module::parse(&PROGRAM.replace("@f", "@g").replace("addi", "shli").replace("i32", "i8").replace("nsw", "nuw"))
            .unwrap();
    for mutator in MUTATORS {
        let mutants = mutants(mutator, &module, &donor, 100);
        let is_useful = |mutant: &Module| mutant.verify().is_ok() && text(mutant) != text(&module);
        assert!(mutants.iter().any(is_useful), "{}", mutator.name());
    }
}

#[test]
fn mutators_that_keep_types_keep_this_program_valid() {
    let module = Module::parse(PROGRAM).unwrap();
    for mutator in
        MUTATORS.iter().filter(|mutator| ["rewire", "constant", "duplicate", "call", "carry"].contains(&mutator.name()))
    {
        for mutant in mutants(mutator, &module, &module, 200) {
            assert!(mutant.verify().is_ok(), "{}: {:?}\n{}", mutator.name(), mutant.verify(), text(&mutant));
        }
    }
}

#[test]
fn a_type_changes_in_constants_and_signatures_too() {
    let mut module = Module::parse(PROGRAM).unwrap();
    crate::generic::retype(&mut module, |ty| (*ty == shakedown_ir::Type::i32()).then(shakedown_ir::Type::i8)).unwrap();
    assert_eq!(text(&module), text(&Module::parse(&PROGRAM.replace("i32", "i8")).unwrap()));
}

#[test]
fn mutants_of_generated_programs_can_be_read_back() {
    let programs: Vec<_> = (0..6).map(|seed| from_seed(seed, Mode::Valid).unwrap()).collect();
    for (pair, mutator) in programs.windows(2).flat_map(|pair| MUTATORS.iter().map(move |mutator| (pair, mutator))) {
        for mutant in mutants(mutator, &pair[0], &pair[1], 4) {
            let text = text(&mutant);
            assert!(Module::parse(&text).is_ok(), "{}: {:?}\n{text}", mutator.name(), Module::parse(&text).err());
        }
    }
}
