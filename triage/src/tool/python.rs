//! A Python package as a target. `adapter.py` gives it mlir-opt's command line.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use lazy_regex::regex;
use serde::Deserialize;
use shakedown_passes::syntax::{PassCall, Pipeline, Step};

use super::flags::{ALLOW_UNREGISTERED, Flags, GENERIC, NO_THREADS, NO_VERIFY_EACH, flag_name, has_flag};
use super::pack::on_module;
use super::{Case, Identity, Python, Target, naming, version_in};
use crate::exec::{Executor, Exit, Limits, RunOptions};
use crate::text::one_line;

const ADAPTER: &str = include_str!("adapter.py");
pub(crate) const INTERPRETER: &str = "python3";

#[derive(Deserialize)]
struct Description {
    package: Option<String>,
    setup: Vec<String>,
    libraries: Vec<PathBuf>,
}

impl Python {
    /// The interpreter's arguments that come before the flags.
    pub(crate) fn arguments(module: &str) -> Result<Vec<String>> {
        let module = if module.ends_with(".py") {
            let path = Path::new(module).canonicalize().with_context(|| format!("cannot read {module}"))?;
            path.to_string_lossy().into_owned()
        } else {
            ensure!(regex!(r"^\w[\w.]*$").is_match(module), "`{module}` is neither a module's name nor a .py file");
            module.to_owned()
        };
        Ok(vec!["-c".to_owned(), ADAPTER.to_owned(), module])
    }

    /// A script that runs `args` on the file `input`. A store is untrusted, so all but plain names become strings.
    pub(crate) fn script(&self, args: &[String], input: &str) -> String {
        let (flags, source) = (Flags::parse(args), format!("open({}).read()", string(input)));
        let Some(package) = self.package.as_ref().filter(|name| regex!(r"^\w[\w.]*$").is_match(name)) else {
            let passes = Vec::from_iter(flags.passes().iter().map(|call| string(&call.name))).join(", ");
            let (file, generic) = (string(&self.module), if has_flag(args, GENERIC) { "True" } else { "False" });
            return format!(
                "import runpy\n\nrun = runpy.run_path({file})[\"run\"]\nprint(run({source}, [{passes}], {generic}))"
            );
        };
        let call = regex!(r"^(\w+)\.register\w*\((?:context|registry)?\)$");
        let setup: Vec<_> = self.setup.iter().filter_map(|line| call.captures(line)).collect();
        let mut extensions: Vec<_> = setup.iter().map(|call| &call[1]).collect();
        extensions.dedup();
        let has_registry = setup.iter().any(|call| call[0].ends_with("(registry)"));
        let written = flags.to_args().into_iter().find(|arg| matches!(flag_name(arg), "pass-pipeline" | "p"));
        let pipeline = match written.as_ref().and_then(|flag| flag.split_once('=')) {
            Some((_, text)) => text.to_owned(),
            None => on_module(flags.passes().into_iter().cloned().map(Step::Pass).collect()).to_string(),
        };
        let mut lines = vec![format!("from {package} import ir, passmanager")];
        let imports = format!("from {package}._mlir_libs import {}", extensions.join(", "));
        let before = [
            (!extensions.is_empty(), &*imports),
            (true, "\ncontext = ir.Context()"),
            (has_registry, "registry = ir.DialectRegistry()"),
        ];
        let (parse, manager) = (
            format!("module = ir.Module.parse({source}, context)"),
            format!("passes = passmanager.PassManager.parse({}, context)", string(&pipeline)),
        );
        let after = [
            (has_registry, "context.append_dialect_registry(registry)"),
            (true, "context.load_all_available_dialects()"),
            (has_flag(args, ALLOW_UNREGISTERED), "context.allow_unregistered_dialects = True"),
            (has_flag(args, NO_THREADS), "context.enable_multithreading(False)"),
            (true, &parse),
            (true, &manager),
            (args.iter().any(|arg| arg == NO_VERIFY_EACH), "passes.enable_verifier(False)"),
            (true, "passes.run(module.operation)"),
            (!has_flag(args, GENERIC), "print(module)"),
            (has_flag(args, GENERIC), "module.operation.print(print_generic_op_form=True)"),
        ];
        let all = before.into_iter().chain(setup.iter().map(|call| (true, &call[0]))).chain(after);
        lines.extend(all.filter(|(is_needed, _)| *is_needed).map(|(_, line)| line.to_owned()));
        lines.join("\n")
    }
}

/// Python reads JSON's escapes.
fn string(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

impl Target {
    fn python(interpreter: &Path, module: &str, limits: Limits) -> Result<Self> {
        let name = interpreter.display();
        let program = which::which(interpreter).ok();
        let program = program.with_context(|| format!("cannot find {name}; name the interpreter with --target"))?;
        let (executor, answer) =
            Executor::interpreted(std::path::absolute(program)?, Python::arguments(module)?, limits)
                .map_err(|error| naming(module, error))?;
        let said = answer.stderr.lines().next_back().map_or_else(|| answer.exit.to_string(), |it| one_line(it, 300));
        ensure!(
            answer.exit == Exit::Code(0),
            "{name} cannot use {module}: {said}\nTo use the interpreter of another environment, name it with --target."
        );
        let description = executor.run(b"", &["--describe"], &RunOptions::question())?.stdout;
        // An import may print something first.
        let Description { package, setup, libraries } =
            serde_json::from_str(description.lines().next_back().unwrap_or_default())?;
        let executable = Some(interpreter.to_string_lossy().into_owned());
        let python = Some(Python { module: module.to_owned(), package, setup });
        let identity = Identity { executable, faults: None, version: version_in(&answer), python };
        Ok(Self::new(executor.with_extensions(libraries), identity))
    }

    /// The executable, or the package of that interpreter.
    pub(crate) fn open(executable: &Path, python: Option<&str>, limits: Limits) -> Result<Self> {
        python.map_or_else(|| Self::external(executable, limits), |module| Self::python(executable, module, limits))
    }

    /// A flag nests its pass by itself, and a script has to say where it runs.
    pub(crate) fn for_a_script(&self, case: Case) -> Case {
        let Some(help) = self.identity.python.as_ref().and_then(|_| self.help().ok()) else { return case };
        let anchor = |call: &PassCall| {
            let pass = help.passes.iter().find(|pass| pass.name == call.name)?;
            Some(pass.summary.strip_prefix("Runs on '")?.strip_suffix('\'')?.to_owned())
        };
        let flags = Flags::parse(&case.args);
        let has_pipeline = has_flag(&case.args, "pass-pipeline") || has_flag(&case.args, "p");
        if has_pipeline || flags.passes().into_iter().all(|call| anchor(call).is_none()) {
            return case;
        }
        let nested = |call: &PassCall| match (anchor(call), Step::Pass(call.clone())) {
            (Some(anchor), step) => Step::Nested(Pipeline { anchor, steps: vec![step] }),
            (None, step) => step,
        };
        let pipeline = on_module(flags.passes().into_iter().map(nested).collect());
        Case { args: flags.with_pipeline(pipeline).to_args(), ..case }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nothing_from_a_store_becomes_code() {
        let setup = ["_x.register_dialects(context)", "os.system('evil')", "_x.register(); evil()"].map(String::from);
        let python = Python { module: "x".into(), package: Some("x.mlir".into()), setup: setup.into() };
        let script = python.script(&["--pass-pipeline=\"); run(\"".into()], "in\".mlir");
        assert!(script.contains("\n_x.register_dialects(context)\n") && !script.contains("evil"), "{script}");
        assert!(script.contains(r#"parse("\"); run(\"", context)"#) && script.contains(r#"open("in\".mlir")"#));
        assert!(!Python { package: Some("x; evil()".into()), ..python }.script(&[], "a").contains("evil"));
    }
}
