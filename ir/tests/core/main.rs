//! Tests of the IR through its public API.

// Helpers are test code too, but clippy exempts only what is marked as such.
#![cfg(test)]

mod edits;
mod interpreter;
mod interpreter_tosa;
mod interpreter_vector;
mod limits;
mod structured;
mod text;
mod values;
mod verifier;

use shakedown_ir::{Module, Op};

#[track_caller]
fn valid(text: &str) -> Module {
    let module = Module::parse(text).and_then(|module| module.verify().map(|()| module));
    module.unwrap_or_else(|error| panic!("{}", error.render("test.mlir", text)))
}

/// The text must be refused, by the parser or the verifier, with these words.
#[track_caller]
fn refused(text: &str, words: &str) {
    let error = Module::parse(text).and_then(|module| module.verify()).expect_err(words);
    assert!(error.message().contains(words), "{error}");
    assert!(error.position(text).is_some(), "{error} has no place");
}

#[track_caller]
fn find<'m>(module: &'m Module, name: &str) -> Op<'m> {
    module.walk().find(|op| op.name() == name).unwrap()
}
