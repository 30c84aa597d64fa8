//! LLVM IR, which a translator imports.

use anyhow::Result;
use lazy_regex::regex;

use super::{Kind, Target};
use crate::exec::{Exit, Run, RunOptions};

pub(crate) const IMPORT_LLVM: &str = "--import-llvm";

/// By its first line that is no comment.
pub(crate) fn is_llvm_ir(text: &str) -> bool {
    let start = regex!(
        r#"(?x)
        ^(?:(?:define|declare)\ .*@|(?:[@$]\S+|@"[^"]*")\ =\ |%\S+\ =\ type\b|target\ (?:triple|datalayout)\ =
        |source_filename\ =|module\ asm\ "|attributes\ \#\d|![\w.]+\ =\ (?:distinct\ )?!(?:\{|DI))"#
    );
    text.lines()
        .map(str::trim)
        .find(|line| !line.is_empty() && !line.starts_with(';'))
        .is_some_and(|it| start.is_match(it))
}

impl Target {
    /// For LLVM IR and a translator, a run that gives the text back unless LLVM's parser or verifier refuses it.
    pub(crate) fn read_llvm_ir(&self, text: &str) -> Result<Option<Run>> {
        if self.kind != Kind::Translator || !is_llvm_ir(text) {
            return Ok(None);
        }
        let run = self.run(text, &[IMPORT_LLVM], &RunOptions::unsymbolized())?;
        // The verifier's complaints are not diagnostics, and the parser's have a place of their own.
        let is_importers = run.stderr.contains("error: ") && !regex!(r"<stdin>:\d+:\d+: error: ").is_match(&run.stderr);
        Ok(Some(if run.exit == Exit::Code(1) && !is_importers {
            run
        } else {
            Run::ended(Exit::Code(0), text, "", false)
        }))
    }
}
