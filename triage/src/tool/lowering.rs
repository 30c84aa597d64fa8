//! The way from a program to the LLVM dialect.
//!
//! The order of upstream's main conversions is given. For an op that they leave, the target's other passes are tried
//! until one is seen to lower it. Of all these, a command that is shown names those that were seen to change the program.

use std::sync::{Mutex, MutexGuard, PoisonError};

use anyhow::Result;
use lazy_regex::regex;
use rustc_hash::FxHashMap;
use shakedown_ir::Op;

use super::flags::{ALLOW_UNREGISTERED, GENERIC, NO_ALIASES, NO_THREADS, is_needed_to_read, with_flags};
use super::{Attempt, Generic, Halt, Target, first_error, not_tried};
use crate::exec::{Run, RunOptions, Start};
use crate::text::one_line;

/// A pass that is found by trial goes to the end of one of these.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Phase {
    Tosa,
    Masks,
    Buffers,
    Async,
    Loops,
    Llvm,
    Casts,
}

const USUAL: [(Phase, &str); 7] = [
    (Phase::Tosa, "tosa-to-scf func:tosa-to-linalg-named func:tosa-to-linalg tosa-to-tensor tosa-to-arith"),
    (Phase::Masks, "func:lower-vector-mask func:lower-vector-multi-reduction"),
    (
        Phase::Buffers,
        "lower-affine convert-elementwise-to-linalg empty-tensor-to-alloc-tensor one-shot-bufferize \
         convert-vector-to-scf convert-linalg-to-loops",
    ),
    (Phase::Async, "async-to-async-runtime async-runtime-ref-counting convert-async-to-llvm"),
    (Phase::Loops, "expand-strided-metadata lower-affine convert-scf-to-cf"),
    (
        Phase::Llvm,
        "convert-vector-to-llvm convert-math-to-llvm convert-index-to-llvm convert-arith-to-llvm \
         finalize-memref-to-llvm convert-func-to-llvm convert-cf-to-llvm convert-ub-to-llvm",
    ),
    (Phase::Casts, "reconcile-unrealized-casts"),
];
const SWITCHES: [(&str, &str); 3] = [
    ("tosa-to-arith", "include-apply-rescale"),
    ("one-shot-bufferize", "bufferize-function-boundaries"),
    ("one-shot-bufferize", "allow-return-allocs-from-loops"),
];
/// Makes an access out of bounds abort.
pub(crate) const RUNTIME_CHECKS: &str = "generate-runtime-verification";
const UNREADABLE: &str = "what the target prints on the way to a run cannot be read";
/// A pass that lowers one op may bring in others.
const ROUNDS: usize = 6;
/// An op may be stuck in one program only, as for its types.
const SEARCHES_FOR_AN_OP: usize = 3;

#[derive(Clone, Debug, PartialEq, Eq)]
struct Step {
    phase: Phase,
    pass: String,
    is_on_functions: bool,
}

/// By op: the pass that was seen to lower it, or else how often one was looked for.
#[derive(Debug, Default)]
pub(crate) struct Learned(Mutex<FxHashMap<String, Result<Step, usize>>>);

/// A target's lowering, for the programs of one case.
#[derive(Clone)]
pub(crate) struct Lowering<'t> {
    target: &'t Target,
    learned: &'t Learned,
    /// The flags without which the target cannot read them.
    reading: Vec<String>,
    options: RunOptions,
    pub(crate) checks_accesses: bool,
    /// A pass that is under suspicion.
    pub(crate) without: Option<String>,
}

pub(crate) struct Lowered {
    /// In generic form.
    pub(crate) text: String,
    /// What made it.
    pub(crate) args: Vec<String>,
}

/// Where some passes take a program.
enum Reached {
    Llvm(Lowered),
    /// The ops that keep it from the runner, and what to say of it.
    Stuck(Vec<String>, String),
}

/// Upstream's main conversions towards the LLVM dialect, in their order.
pub(crate) fn passes_to_llvm() -> impl Iterator<Item = &'static str> {
    USUAL.iter().flat_map(|(_, passes)| passes.split(' ')).map(|pass| pass.trim_start_matches("func:"))
}

impl<'t> Lowering<'t> {
    pub(crate) fn new(target: &'t Target, learned: &'t Learned, args: &[String], options: RunOptions) -> Self {
        let reading = args.iter().filter(|arg| is_needed_to_read(arg)).cloned().collect();
        Self { target, learned, reading, options, checks_accesses: false, without: None }
    }

    /// `program` is in generic form.
    pub(crate) fn lower(&self, program: &str) -> Attempt<Lowered> {
        let without_script = without_script(program);
        let program = without_script.as_deref().unwrap_or(program);
        let ops = ops_in(program).ok_or_else(|| Halt::NotTried(UNREADABLE.to_owned()))?;
        let is_hopeless =
            |op: &&String| !is_usual(op) && matches!(self.learned().get(*op), Some(Err(SEARCHES_FOR_AN_OP..)));
        if let Some(op) = ops.iter().find(is_hopeless) {
            return not_tried(no_pass_for(op));
        }
        let mut path = self.usual(&ops)?;
        let mut result = self.follow(program, &path)?;
        for _ in 0..ROUNDS {
            let Reached::Stuck(ops, _) = &result else { break };
            let before = path.len();
            for op in ops {
                // A pass that was just added may lower this op too, and a search would then count as vain.
                if path.len() > before && !matches!(self.learned().get(op), Some(Ok(_))) {
                    continue;
                }
                match self.step_for(op, program, &path, ops)? {
                    Some(step) if !path.contains(&step) => path.push(step),
                    Some(_) => {}
                    None => break,
                }
            }
            if path.len() == before {
                break;
            }
            result = self.for_one_run().follow(program, &path)?;
        }
        match result {
            Reached::Llvm(lowered) => Ok(lowered),
            Reached::Stuck(_, why) => not_tried(why),
        }
    }

    fn learned(&self) -> MutexGuard<'_, FxHashMap<String, Result<Step, usize>>> {
        self.learned.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn usual(&self, ops: &[String]) -> Result<Vec<Step>> {
        let has = |start: &str| ops.iter().any(|op| op.starts_with(start));
        let phases = USUAL.iter().filter(|(phase, _)| match phase {
            Phase::Tosa => has("tosa."),
            Phase::Masks => has("vector.mask") || has("vector.multi_reduction"),
            Phase::Async => has("async."),
            _ => true,
        });
        let usual = phases.flat_map(|&(phase, passes)| passes.split(' ').map(move |pass| (phase, pass)));
        let step = |(phase, pass): (Phase, &str)| Step {
            phase,
            pass: pass.trim_start_matches("func:").to_owned(),
            is_on_functions: pass.starts_with("func:"),
        };
        let help = self.target.help()?;
        let steps = usual.chain(self.checks_accesses.then_some((Phase::Buffers, RUNTIME_CHECKS))).map(step);
        Ok(steps.filter(|step| help.has_pass(&step.pass)).collect())
    }

    fn args(&self, path: &[Step]) -> Result<Vec<String>> {
        let help = self.target.help()?;
        let written = |step: &Step| {
            let has = |switch| help.passes.iter().any(|pass| pass.name == step.pass && pass.has_option(switch));
            let switches = SWITCHES.iter().filter(|&&(pass, switch)| pass == step.pass && has(switch));
            let switches = switches.map(|&(_, switch)| switch).collect::<Vec<_>>().join(" ");
            let call = if switches.is_empty() { step.pass.clone() } else { format!("{}{{{switches}}}", step.pass) };
            if step.is_on_functions { format!("func.func({call})") } else { call }
        };
        let mut path: Vec<_> = path.iter().filter(|step| self.without.as_ref() != Some(&step.pass)).collect();
        path.sort_by_key(|step| step.phase);
        let passes = path.into_iter().map(written).collect::<Vec<_>>().join(",");
        Ok(self.reading.iter().cloned().chain([format!("--pass-pipeline=builtin.module({passes})")]).collect())
    }

    /// For flags that are not used again. A fork server would cost more than it saves, and push another out.
    pub(crate) fn for_one_run(&self) -> Self {
        Self { options: RunOptions { start: Start::NewProcess, ..self.options }, ..self.clone() }
    }

    /// Runs the target so that it prints generic form with no aliases.
    pub(crate) fn run(&self, program: &str, args: &[String], more: &[&str]) -> Result<Run> {
        let flags = [&[ALLOW_UNREGISTERED, NO_THREADS, GENERIC, NO_ALIASES], more].concat();
        self.target.run(program, &with_flags(args, &flags), &self.options)
    }

    fn follow(&self, program: &str, path: &[Step]) -> Result<Reached> {
        let args = self.args(path)?;
        let run = self.run(program, &args, &[])?;
        let Some(text) = run.output() else {
            let error = first_error(&run.stderr).filter(|_| !run.ended_early());
            let why = format!("it cannot be lowered ({})", error.map_or(run.exit.to_string(), |it| one_line(it, 200)));
            // Bufferization stops at an op that it does not know.
            return Ok(Reached::Stuck(ops_in(program).into_iter().flatten().filter(|op| !is_usual(op)).collect(), why));
        };
        let Some(ops) = ops_in(text) else { return Ok(Reached::Stuck(Vec::new(), UNREADABLE.to_owned())) };
        let is_left = |op: &String| !regex!(r"^(?:llvm\.|omp\.|builtin\.module$)").is_match(op);
        let (mut left, casts): (Vec<_>, Vec<_>) =
            ops.into_iter().filter(is_left).partition(|op| !op.starts_with("builtin."));
        Ok(match left.first().or(casts.first()) {
            None => Reached::Llvm(Lowered { text: run.stdout, args }),
            Some(op) => {
                let why = no_pass_for(op);
                left.truncate(ROUNDS);
                Reached::Stuck(left, why)
            }
        })
    }

    /// A pass with which `op` is no longer among the `stuck` ones.
    fn step_for(&self, op: &str, program: &str, path: &[Step], stuck: &[String]) -> Result<Option<Step>> {
        let searches = match self.learned().get(op).cloned() {
            Some(Ok(step)) if self.without.as_ref() != Some(&step.pass) => return Ok(Some(step)),
            Some(Err(SEARCHES_FOR_AN_OP..)) => return Ok(None),
            Some(Err(searches)) => searches,
            _ => 0,
        };
        let mut found = None;
        for step in self.candidates(op, path)? {
            let is_progress = match self.for_one_run().follow(program, &[path, std::slice::from_ref(&step)].concat())? {
                Reached::Llvm(_) => true,
                Reached::Stuck(left, _) => {
                    !left.is_empty() && left.iter().all(|it| it != op && (is_usual(it) || stuck.contains(it)))
                }
            };
            if is_progress {
                found = Some(step);
                break;
            }
        }
        if self.without.is_none() {
            self.learned().insert(op.to_owned(), found.clone().ok_or(searches + 1));
        }
        Ok(found)
    }

    /// The passes whose names promise a lowering towards the processor and have a word of the op's.
    fn candidates(&self, op: &str, path: &[Step]) -> Result<Vec<Step>> {
        let lowers = regex!(
            r"(?x)
            (?:^|-)(?:lower|expand|bufferize)(?:-|$)
            |-to-(?:llvm|std|standard|libm|funcs|scf|cf|for|loops|arith|memref|linalg|tensor|affine|vector)$"
        );
        let (dialect, name) = op.split_once('.').unwrap_or((op, op));
        let words = [dialect, name].map(|word| format!("-{}-", word.replace('_', "-")));
        let is_for_op = |pass: &str| {
            let source = format!("-{}-", pass.split("-to-").next().unwrap_or(pass));
            words.iter().any(|word| source.contains(word)) && !source.contains("-test-")
        };
        let passes = self.target.help()?.passes.iter().filter(|pass| !pass.is_pipeline).map(|pass| &pass.name);
        let passes = passes.filter(|pass| lowers.is_match(pass) && is_for_op(pass));
        let places = |pass: &String| {
            let places: &[_] = match pass.ends_with("-to-llvm") {
                true => &[(Phase::Llvm, false)],
                false if is_usual(op) => &[(Phase::Buffers, false), (Phase::Buffers, true)],
                false => &[(Phase::Buffers, false), (Phase::Tosa, false), (Phase::Tosa, true)],
            };
            let pass = pass.clone();
            places.iter().map(move |&(phase, is_on_functions)| Step { phase, pass: pass.clone(), is_on_functions })
        };
        Ok(passes.filter(|&pass| !path.iter().any(|step| step.pass == *pass)).flat_map(places).collect())
    }
}

fn no_pass_for(op: &str) -> String {
    format!("no pass was found that lowers `{}`", one_line(op, 100))
}

/// `None` if it has no transform script, which is no part of what runs.
fn without_script(generic: &str) -> Option<String> {
    let mut program = Generic::read(Some(generic).filter(|text| text.contains("transform."))?)?;
    let is_script = |op: &Op<'_>| op.dialect() == "transform";
    let scripts = program.module.walk().filter(|op| is_script(op) && !op.ancestors().any(|outer| is_script(&outer)));
    let scripts: Vec<_> = scripts.map(Op::id).collect();
    program.module.erase_ops(&scripts).ok().map(|()| program.text())
}

fn ops_in(generic: &str) -> Option<Vec<String>> {
    Some(Generic::read(generic)?.op_names().into_iter().map(str::to_owned).collect())
}

fn is_usual(op: &str) -> bool {
    regex!(r"^(?:affine|arith|async|builtin|cf|func|index|linalg|llvm|math|memref|scf|tensor|tosa|ub|vector)\.")
        .is_match(op)
}
