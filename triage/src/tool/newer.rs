//! How a tool differs from the MLIR that we declare, if it is newer: what it spells in another way, and the properties
//! that it fills in. Both are learned by asking it, so that its next change needs none here.

use std::sync::{Mutex, OnceLock};

use anyhow::Result;
use rustc_hash::FxHashSet;
use shakedown_fuzz::generate::{self, Mode};
use shakedown_fuzz::port::Port;
use shakedown_ir::declare::learn_defaults;
use shakedown_ir::{Module, PrintOptions};

use super::Target;
use super::flags::TO_GENERIC;
use super::pack::split;
use crate::exec::RunOptions;

const DECLARED_VERSION: u32 = 22;
/// Among so many generated programs, nearly every op of the generator occurs.
const PROGRAMS_TO_SURVEY: u64 = 400;
/// A program shows one complaint at a time.
const MOST_ROUNDS: usize = 8;

#[derive(Debug, Default)]
pub(super) struct Differences {
    port: OnceLock<Port>,
    /// The ops that the tool has been asked about.
    asked: Mutex<FxHashSet<String>>,
}

impl Target {
    /// A Python package does not say which LLVM it has.
    fn may_be_newer(&self) -> bool {
        self.is_opt() && self.identity.llvm_version().map_or(self.identity.python.is_some(), |it| it > DECLARED_VERSION)
    }

    /// What makes generated programs fit this tool.
    pub(crate) fn port(&self) -> Result<&Port> {
        if let Some(port) = self.differences.port.get() {
            return Ok(port);
        }
        let seeds = (0..PROGRAMS_TO_SURVEY).filter(|_| self.may_be_newer());
        let programs = seeds.filter_map(|seed| generate::from_seed(seed, Mode::Valid).ok());
        let port = self.study(programs.filter(|program| self.has_new_op(program)).collect())?;
        Ok(self.differences.port.get_or_init(|| port))
    }

    /// Lets the interpreter follow `program` through this tool.
    pub(super) fn learn_about(&self, program: &Module) -> Result<()> {
        if self.may_be_newer() && self.port().is_ok() && self.has_new_op(program) {
            self.study(vec![program.clone()])?;
        }
        Ok(())
    }

    /// A program of an older MLIR in the generic form of this one, if the tool accepts that.
    pub(crate) fn carry_over(&self, program: Module) -> Result<Option<String>> {
        let text = self.study(vec![program.clone()])?.apply(program).print(PrintOptions::GENERIC);
        Ok(self.to_generic(&text)?.is_ok().then_some(text))
    }

    fn has_new_op(&self, program: &Module) -> bool {
        let Ok(mut asked) = self.differences.asked.lock() else { return false };
        let before = asked.len();
        asked.extend(program.walk().filter(|op| op.def().is_some()).map(|op| op.name().to_owned()));
        asked.len() > before
    }

    fn study(&self, mut programs: Vec<Module>) -> Result<Port> {
        let (mut port, mut proven) = (Port::default(), Port::default());
        for _ in 0..MOST_ROUNDS {
            let ported = Vec::from_iter(programs.iter().map(|program| port.apply(program.without_undeclared())));
            let texts = Vec::from_iter(ported.iter().map(|program| program.print(PrintOptions::GENERIC)));
            let texts = Vec::from_iter(texts.iter().map(String::as_str));
            let runs = split::run_all(self, &texts, &TO_GENERIC, &RunOptions::unsymbolized())?;
            let (tried, mut refused) = (port.clone(), Vec::new());
            for ((program, given), run) in programs.into_iter().zip(&ported).zip(&runs) {
                match run.output().and_then(|printed| Module::parse(printed).ok()) {
                    Some(printed) => {
                        learn_defaults(given, &printed);
                        proven = tried.clone();
                    }
                    None => {
                        port.learn(&run.stderr);
                        refused.push(program);
                    }
                }
            }
            programs = refused;
            if port == tried {
                break;
            }
        }
        Ok(proven)
    }
}
