use shakedown_ir::{Attribute, LIMITS, Module, NewOp, Position, PrintOptions, Type};

use crate::{refused, valid};

fn nest(open: &str, middle: &str, close: &str, depth: usize) -> String {
    [open.repeat(depth), middle.to_owned(), close.repeat(depth)].concat()
}

fn holding(attribute: &str) -> String {
    format!("\"a.b\"() {{value = {attribute}}} : () -> ()")
}

/// The documented stack is enough for the deepest regions with the deepest attribute inside, even unoptimized.
#[test]
fn the_deepest_program_fits_the_documented_stack() {
    let work = || {
        let deepest = holding(&nest("{a = ", "1", "}", LIMITS.nesting.saturating_sub(1)));
        let loops = nest("scf.if %c {\n", &deepest, "\n}", LIMITS.nesting.saturating_sub(2));
        let module = valid(&format!("func.func @f(%c: i1) {{ {loops}\nreturn }}"));
        for options in [PrintOptions::GENERIC, PrintOptions::default()] {
            assert_eq!(valid(&module.clone().print(options)).op_count(), module.op_count());
        }
    };
    std::thread::Builder::new().stack_size(2 << 20).spawn(work).unwrap().join().unwrap();
}

#[test]
fn the_deepest_affine_nest_fits_the_documented_stack() {
    let work = || {
        let depth = LIMITS.nesting.saturating_sub(2);
        for header in ["affine.for %iN = 0 to 2 {\n", "affine.parallel (%iN) = (0) to (2) {\n"] {
            let loops: String = (0..depth).map(|level| header.replace('N', &level.to_string())).collect();
            let module = valid(&format!("func.func @f() {{ {loops}{}\nreturn }}", "}".repeat(depth)));
            assert_eq!(valid(&module.print(PrintOptions::default())).op_count(), module.op_count());
        }
    };
    std::thread::Builder::new().stack_size(2 << 20).spawn(work).unwrap().join().unwrap();
}

#[test]
fn deeper_text_is_refused() {
    const FAR: usize = 100_000;
    refused(&nest("\"a.b\"() ({", "", "}) : () -> ()", LIMITS.nesting), "nest deeper");
    refused(&nest("module {", "", "}", FAR), "nest deeper");
    for attribute in [
        nest("[", "", "]", FAR),
        nest("tuple<", "", ">", FAR),
        format!("loc({})", nest("\"n\"(", "unknown", ")", FAR)),
        format!("affine_map<(d) -> ({})>", nest("(", "d", ")", FAR)),
        format!("affine_map<(d, e) -> ({}d)>", "d + e + ".repeat(FAR)),
        format!("affine_map<(d) -> ({}d)>", "- ".repeat(FAR)),
    ] {
        refused(&holding(&attribute), "nests deeper");
    }
}

fn alias_chain(length: usize, link: impl Fn(usize) -> String) -> String {
    let links = (0..length).zip(1..).map(|(previous, next)| format!("#a{next} = {}\n", link(previous)));
    format!("#a0 = 1\n{}{}", links.collect::<String>(), holding(&format!("#a{length}")))
}

#[test]
fn aliases_cannot_build_what_text_could_not() {
    refused(&alias_chain(1000, |previous| format!("[#a{previous}]")), "nests deeper");
    refused(&alias_chain(64, |previous| format!("#toy<#a{previous}, #a{previous}>")), "expands to more");
}

#[test]
fn a_large_aliased_value_is_never_written_out() {
    let mut options = PrintOptions::GENERIC;
    options.inline_aliases = true;
    let printed = valid(&alias_chain(22, |previous| format!("[#a{previous}, #a{previous}]"))).print(options);
    assert!(printed.len() < 100_000);
    valid(&printed);
}

#[test]
fn huge_numbers_are_refused_and_huge_splats_cost_nothing() {
    refused(&holding(&format!("{} : i100000", "9".repeat(100_000))), "limited to");
    refused(&holding("i16777216"), "limited to");
    let splat = "dense<1> : tensor<1000000000x1000000000xi8>";
    assert_eq!(splat.parse::<Attribute>().unwrap().to_string(), splat);
}

#[test]
fn edits_cannot_nest_past_the_limit() {
    let mut module = Module::new();
    let mut block = module.body().unwrap();
    let refusal = loop {
        match module.insert(Position::End(block), NewOp::new("a.b").regions(1)) {
            Ok(op) => block = module.add_body(op, 0, []).unwrap(),
            Err(error) => break error,
        }
    };
    assert!(refusal.message().contains("nest deeper"));
    assert_eq!(module.op_count(), LIMITS.nesting);
    assert_eq!(valid(&module.to_string()).op_count(), LIMITS.nesting);

    let mut ty = Ok(Type::i1());
    for _ in 0..LIMITS.nesting {
        ty = ty.and_then(|ty| Type::function(vec![ty], Vec::new()));
    }
    assert!(ty.is_err());
}
