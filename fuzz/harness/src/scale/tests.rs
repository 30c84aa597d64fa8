use shakedown_ir::{Module, Op, PrintOptions};

use super::*;

const PROGRAM: &str = "func.func @f(%a: i32, %n: index, %t: tensor<1x4xi8>) -> i32 {
  %one = arith.constant 1 : index
  %product = arith.muli %a, %a : i32
  %sum = scf.for %i = %one to %n step %one iter_args(%x = %product) -> i32 {
    %next = arith.addi %x, %a : i32
    scf.yield %next : i32
  }
  return %sum : i32
}";

fn count(module: &Module, name: &str) -> usize {
    module.walk().filter(|op| op.name() == name).count()
}

fn valid(text: &str) -> Module {
    let module = Module::parse(text).unwrap();
    module.verify().unwrap();
    module
}

#[test]
fn what_is_grown_is_valid_and_a_series_leads_back() {
    let module = valid(PROGRAM);
    for (axis, name) in [(Axis::Chain, "arith.muli"), (Axis::Diamonds, "arith.muli"), (Axis::Nest, "scf.for")] {
        let ops: Vec<_> = module.walk().filter(|op| op.name() == name).map(Op::id).collect();
        let grown = valid(&grow(&module, &ops, axis, 8).unwrap().print(PrintOptions::GENERIC));
        assert!(grown.walk().filter(|op| op.name() == name).all(|op| !op.is_unused()), "{axis:?}");
        let [series] = &Series::of(&grown)[..] else { panic!("{axis:?}") };
        let counts: Vec<_> = (0..=series.last()).map(|step| count(&valid(&series.program(step)), name)).collect();
        assert!(counts.is_sorted() && (counts[0], counts[series.last()]) == (1, 9), "{axis:?}: {counts:?}");
    }
}

#[test]
fn a_size_is_scaled_up_and_down() {
    let grown = grow(&valid(PROGRAM), &[], Axis::Size, 1024).unwrap();
    let [series] = &Series::of(&grown)[..] else { panic!() };
    let has = |step, ty| series.program(step).contains(ty);
    assert!(has(series.last(), "tensor<1x1024xi8>") && has(0, "tensor<1x2xi8>") && series.size(1) == 4);
}

#[test]
fn an_excerpt_keeps_its_constants_and_takes_the_rest_as_arguments() {
    let module = valid(PROGRAM);
    let excerpt = excerpt(module.walk().find(|op| op.name() == "scf.for").unwrap(), 1).unwrap();
    let text = valid(&excerpt.print(PrintOptions::GENERIC)).print(PrintOptions::GENERIC);
    assert!(text.contains("(index, i32, i32) -> i32") && text.contains("arith.constant") && !text.contains("muli"));
}

#[test]
fn a_neighbour_differs_in_one_word_of_the_op() {
    let text = "%1 = toy.pool %0 [2] : tensor<5x5xi8>\n%5 = toy.other 7";
    let programs: Vec<_> = neighbours(text, Some("toy.pool")).into_iter().map(|it| it.program).collect();
    for (old, new) in [("5x5", "4x4"), ("5x5", "5x4"), ("[2]", "[3]"), ("xi8", "xi32")] {
        assert!(programs.contains(&text.replace(old, new)), "{new}");
    }
    assert!(programs.iter().all(|program| program.ends_with("%5 = toy.other 7")));
}
