use std::collections::{BTreeSet, HashMap};

use shakedown_ir::dialects;
use shakedown_passes::{PassManager, Registry};

use super::*;

const MODES: [Mode; 2] = [Mode::Valid, Mode::Executable];

fn assert_valid(bytes: &[u8], mode: Mode) -> Module {
    let module = program(bytes, mode).unwrap_or_else(|error| panic!("{bytes:?}: {error}"));
    module.verify().unwrap_or_else(|error| panic!("{error}\n{}", module.print(PrintOptions::GENERIC)));
    module
}

#[test]
fn programs_verify_and_reach_every_dialect_and_corner() {
    let modules: Vec<Module> = (0..600).map(|seed| assert_valid(&bytes_of_seed(seed), Mode::Valid)).collect();
    let ops = || modules.iter().flat_map(Module::walk);
    let dialect = |name: &str| name.split('.').next().map(str::to_owned);
    let declared: BTreeSet<_> = dialects::ops().iter().filter_map(|def| dialect(def.name)).collect();
    let reached: BTreeSet<_> = ops().filter_map(|op| dialect(op.def()?.name)).collect();
    assert_eq!(reached, declared);
    assert!(ops().map(|op| op.name()).collect::<BTreeSet<_>>().len() >= 200);

    assert!(ops().filter_map(|op| op.as_function()).any(|function| function.body().is_none()));
    for nested in ["gpu.launch", "builtin.module"] {
        assert!(ops().any(|op| op.name() == nested && op.ancestors().any(|outer| outer.name() == nested)), "{nested}");
    }
    assert!(ops().any(|op| op.name() == "linalg.copy" && op.result_count() == 0));
    let types: String = ops().flat_map(|op| op.result_types()).map(|ty| format!("{ty} ")).collect();
    for corner in ["tensor<f32>", "<0x", "<?x", "<*x", "strided<", "i7 ", "bf16", "!foreign"] {
        assert!(types.contains(corner), "{corner}");
    }
}

#[test]
fn executable_programs_run_to_exact_results_in_vector_and_tosa_too() {
    let mut names = BTreeSet::new();
    for seed in 0..400 {
        let module = assert_valid(&bytes_of_seed(seed), Mode::Executable);
        let main = module.walk().filter_map(|op| op.as_function()).find(|function| function.name() == "main").unwrap();
        let outcome = shakedown_ir::interpret::run(main, &[], shakedown_ir::LIMITS.fuel);
        let text = outcome.unwrap_or_else(|stop| panic!("{stop}\n{module}")).to_string();
        assert!(!["poison", "unknown", "~"].iter().any(|vague| text.contains(vague)), "{text}\n{module}");
        names.extend(module.walk().map(|op| op.name().to_owned()));
    }
    for (dialect, least) in [("vector.", 30), ("tosa.", 40)] {
        assert!(names.iter().filter(|name| name.starts_with(dialect)).count() >= least, "{names:?}");
    }
}

#[test]
fn any_bytes_give_a_valid_program() {
    for mode in MODES {
        for byte in [0, 1, 2, 3, 63, 127, 235, 255] {
            assert_valid(&[byte; 400], mode);
        }
        (0..80).for_each(|length| drop(assert_valid(&bytes_of_seed(length as u64)[..length], mode)));
    }
}

#[test]
fn a_changed_byte_leaves_most_of_the_program() {
    let counts = |bytes: &[u8]| {
        let mut counts: HashMap<String, usize> = HashMap::new();
        assert_valid(bytes, Mode::Valid).walk().for_each(|op| *counts.entry(op.name().to_owned()).or_default() += 1);
        counts
    };
    let (mut kept, mut all) = (0, 0);
    for seed in 0..100 {
        let (mut bytes, mut rng) = (bytes_of_seed(seed), Rng::with_seed(seed));
        let before = counts(&bytes);
        let position = rng.usize(..bytes.len());
        bytes[position] ^= rng.u8(1..);
        let after = counts(&bytes);
        kept += before.iter().map(|(name, count)| *count.min(after.get(name).unwrap_or(&0))).sum::<usize>();
        all += before.values().sum::<usize>();
    }
    assert!(kept * 100 >= all * 85, "{kept} of {all} ops");
}

#[test]
fn pipelines_are_accepted_and_use_every_pass() {
    let registry = Registry::standard();
    let passes: Vec<&Pass> = registry.passes().collect();
    let mut used = BTreeSet::new();
    for seed in 0..500 {
        let pipeline = pipeline(&bytes_of_seed(seed), &passes);
        assert_eq!(Pipeline::parse(&pipeline.to_string()).unwrap(), pipeline);
        PassManager::new(&registry, &pipeline).unwrap_or_else(|error| panic!("{pipeline}: {error}"));
        used.extend(pipeline.passes().iter().map(|call| call.name.clone()));
    }
    assert_eq!(used.len(), passes.len());
}
