//! Programs for what no seed shows: other ops, and other cases of enums.
//!
//! Ops are known from the user's `.td` files, or only by the names in the tool's own. Either way a draft of a program
//! is changed as the verifier's complaints ask, until the target accepts it.

mod agenda;
mod ask;
mod cases;
mod draft;
mod example;
mod guess;
mod names;
mod repair;
mod search;
mod sketch;
#[cfg(test)]
mod tests;
mod vocabulary;

use std::sync::MutexGuard;

use anyhow::Result;
use fastrand::Rng;
use shakedown_ir::Module;

use crate::tablegen::Declarations;
pub use agenda::{Priority, Topic};
pub use cases::{Replacement, Site, replacements};
pub use names::names_in;
pub use search::Search;
pub use vocabulary::Vocabulary;

pub enum Answer {
    Accepted,
    Refused(String),
    Crashed,
    /// Another program got in the way.
    None,
}

/// The tool that is asked, and the corpus of programs that it has accepted.
pub trait Tool {
    fn vocabulary(&self) -> MutexGuard<'_, Vocabulary>;
    fn declarations(&self) -> &Declarations;
    fn corpus_has(&self, op: &str) -> bool;
    /// Generic form as the tool reads it.
    fn write(&self, module: Module) -> Option<String>;
    /// One run over programs in generic form, each with whether the parser may refuse it.
    fn verify(&self, programs: &[(&str, bool)]) -> Result<Vec<Answer>>;
    /// Each program in any syntax as the tool prints it, or its complaint.
    fn read(&self, texts: &[String]) -> Result<Vec<Result<Module, String>>>;
    /// Adds accepted drafts to the corpus as the tool prints them, with their properties and default values.
    fn admit_drafts(&self, texts: &[&str], rng: &mut Rng) -> Result<()>;
    /// Adds those of the programs that the tool reads back.
    fn admit_printed(&self, modules: Vec<Module>, rng: &mut Rng) -> Result<()>;
}

fn dialect(name: &str) -> &str {
    name.split('.').next().unwrap_or(name)
}

/// Letters and digits in lower case, so that `AddIOp`, `add_i` and "add I" compare.
fn squeezed(text: &str) -> String {
    text.chars().filter(char::is_ascii_alphanumeric).map(|c| c.to_ascii_lowercase()).collect()
}
