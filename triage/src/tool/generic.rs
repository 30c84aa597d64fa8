//! A program that a tool printed in generic form, to be edited and given back to it.

use indexmap::IndexSet;
use shakedown_ir::{Attribute, Module, Op, PrintOptions};

use super::pack::{Syntax, parse};

/// What follows a program to have `--run-reproducer` run this pipeline on it.
pub(crate) fn reproducer_resource(pipeline: &str) -> String {
    format!("\n{{-# external_resources: {{ mlir_reproducer: {{ pipeline: {} }} }} #-}}", Attribute::string(pipeline))
}

#[derive(Clone)]
pub(crate) struct Generic {
    pub(crate) module: Module,
    syntax: Syntax,
}

impl Generic {
    pub(crate) fn read(text: &str) -> Option<Self> {
        // A tool that has properties prints them for every function.
        let has_properties = text.contains(") <{") || !text.contains("\"func.func\"");
        Some(Self { module: parse(text)?, syntax: Syntax { has_properties } })
    }

    /// Another program for the same tool.
    pub(crate) fn with(&self, module: Module) -> Self {
        Self { module, syntax: self.syntax }
    }

    pub(crate) fn text(&self) -> String {
        let mut options = PrintOptions::GENERIC;
        (options.inline_aliases, options.before_properties) = (true, !self.syntax.has_properties);
        self.module.print(options)
    }

    /// Each once, in the order of the text.
    pub(crate) fn op_names(&self) -> IndexSet<&str> {
        self.module.walk().map(Op::name).collect()
    }

    pub(crate) fn count(&self, is_counted: impl Fn(Op<'_>) -> bool) -> usize {
        self.module.walk().filter(|&op| is_counted(op)).count()
    }
}
