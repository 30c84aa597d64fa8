//! Each target's property, on a few seeded inputs.

use fastrand::Rng;

use super::*;

const PROGRAM: &[u8] = include_bytes!("../seeds/parse/tour.mlir");

fn generated<const IS_EXECUTABLE: bool>(count: u64, property: fn(Generated<IS_EXECUTABLE>)) {
    for seed in 0..count {
        let bytes = bytes_of_seed(seed);
        let input = || Generated::arbitrary_take_rest(Unstructured::new(&bytes)).unwrap();
        assert!(std::panic::catch_unwind(|| property(input())).is_ok(), "seed {seed}:\n{:?}", input());
    }
}

/// `seed` with a few runs of bytes replaced by other runs of it.
fn damaged(seed: &[u8], count: u64, property: fn(&[u8])) {
    for number in 0..count {
        let (mut bytes, mut rng) = (seed.to_vec(), Rng::with_seed(number));
        for _ in 0..rng.usize(..3) {
            let mut run = |length: usize| {
                let start = rng.usize(..length);
                start..length.min(start + rng.usize(..12))
            };
            let (from, to) = (run(seed.len()), run(bytes.len()));
            bytes.splice(to, seed[from].iter().copied());
        }
        bytes.extend([0, rng.u8(1..), rng.u8(1..)]);
        assert!(std::panic::catch_unwind(|| property(&bytes)).is_ok(), "{}", String::from_utf8_lossy(&bytes));
    }
}

#[test]
fn damaged_text_is_read_or_refused() {
    Module::parse(str::from_utf8(PROGRAM).unwrap()).unwrap().verify().unwrap();
    damaged(PROGRAM, 200, parse);
}

#[test]
fn programs_survive_printing_and_parsing() {
    generated(100, round_trip);
}

#[test]
fn passes_keep_programs_valid() {
    generated(500, pipeline);
}

#[test]
fn passes_keep_results() {
    generated(150, semantics);
}

#[test]
fn edits_keep_a_module_whole() {
    (0..80).for_each(|seed| edits(&bytes_of_seed(seed)));
}

#[test]
#[cfg(feature = "triage")]
fn damaged_reports_are_read() {
    damaged(include_bytes!("../seeds/reports/issue.md"), 60, reports);
}

#[test]
#[cfg(feature = "triage")]
fn the_reducer_keeps_what_is_interesting() {
    (0..10).for_each(|seed| reducer(&bytes_of_seed(seed)[..128]));
}

#[test]
fn a_case_is_shown_as_a_lit_test() {
    let shown = format!("{:?}", Valid::arbitrary_take_rest(Unstructured::new(&bytes_of_seed(0))).unwrap());
    assert!(shown.starts_with("// RUN: shakedown-opt %s ") && shown.contains("--pass-pipeline=builtin.module("));
    Module::parse(&shown).unwrap().verify().unwrap();
}

#[test]
fn fresh_bytes_fit_the_buffer_and_leave_odd_seeds_to_libfuzzer() {
    let mut buffer = [0; 40];
    assert_eq!((fresh_bytes(&mut buffer, 3), buffer), (None, [0; 40]));
    assert_eq!(fresh_bytes(&mut buffer, 4), Some(40));
    assert_eq!(buffer, bytes_of_seed(4)[..40]);
}
