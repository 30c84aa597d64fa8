//! The properties of the `shakedown` command's own parts.

pub use shakedown::fuzz_report as reports;
use shakedown_fuzz::generate::{self, Mode};
use shakedown_ir::{Module, PrintOptions};

/// The first byte chooses the op that has to stay, and the rest describe the program.
pub fn reducer(bytes: &[u8]) {
    let Some((choice, rest)) = bytes.split_first() else { return };
    let module = generate::program(rest, Mode::Valid).expect("any bytes describe a program");
    let kept = module.walk().nth(usize::from(*choice) % module.op_count()).expect("the op is counted").name();
    let is_interesting = |text: &str| {
        Module::parse(text).is_ok_and(|module| module.verify().is_ok() && module.walk().any(|op| op.name() == kept))
    };
    let input = module.print(PrintOptions::GENERIC);
    let output = shakedown::reduce_in_process(&input, &is_interesting).expect("reducing in memory cannot fail");
    assert!(is_interesting(&output), "the reducer lost '{kept}':\n{output}");
    let size = Module::parse(&output).expect("it is interesting").op_count();
    assert!(size <= module.op_count(), "the reducer went from {} ops to {size}", module.op_count());
}
