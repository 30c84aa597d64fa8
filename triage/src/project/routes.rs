//! Routes: the tool's own ways from a dialect that the interpreter does not know to those that it does.
//!
//! The names of passes and pipelines suggest them, and running them on a program shows which are.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use anyhow::Result;
use indexmap::IndexMap;
use lazy_regex::{regex, regex_captures};
use rustc_hash::FxHashMap;
use shakedown_fuzz::generic::is_constant;
use shakedown_ir::interpret::{knows_dialect_of, may_run};
use shakedown_ir::{Module, Op, Type};

use super::Project;
use crate::exec::{Run, RunOptions, Start};
use crate::tool::flags::{GENERIC, NO_ALIASES, NO_THREADS, SPLIT};
use crate::tool::pack::{parse, split};
use crate::tool::{Help, PassInfo, Target, reproducer_resource};

/// A project's dialect may lead to another of its own, and that to a third.
const MOST_STEPS: usize = 3;
const MOST_CANDIDATES: usize = 24;
/// Where more passes lower something else than this, none of them is worth a try.
const MOST_UNRELATED: usize = 16;
/// A candidate that lowers fewer than one in so many programs is tried only on new ops, and only if no other is proven.
const TRIES: usize = 24;
const MOST_REMEMBERED: usize = 4_000;
/// The programs are a few ops each.
const PATIENCE: Duration = Duration::from_secs(2);

const RUN_REPRODUCER: &str = "--run-reproducer";

/// A program after a route.
#[derive(Clone)]
pub(crate) struct Routed {
    /// The route's first pass or pipeline.
    pub(crate) name: String,
    /// One for each run of the tool.
    pub(crate) flags: Vec<String>,
    pub(crate) module: Module,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Wanted {
    Any,
    All,
}

#[derive(Default)]
struct Learned {
    lowered: FxHashMap<(String, Wanted), Arc<[Routed]>>,
    /// Each candidate as it stands in a pipeline on a module, if it can.
    nested: FxHashMap<String, Option<String>>,
    /// By candidate.
    records: FxHashMap<String, FxHashMap<Task, Record>>,
    /// The sets of ops on which every candidate has been tried.
    searched: BTreeSet<BTreeSet<String>>,
}

/// What a program has to be rid of. A pass that converts only signatures does for one that has no foreign op.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Task {
    dialects: BTreeSet<String>,
    has_ops: bool,
    has_constants: bool,
}

/// How many programs a candidate was given, and how many it led to the interpreter.
#[derive(Clone, Copy, Default)]
struct Record {
    tried: usize,
    lowered: usize,
}

impl Record {
    fn is_proven(self) -> bool {
        self.lowered > 0 && !self.is_doubtful()
    }

    fn is_doubtful(self) -> bool {
        self.tried >= TRIES * (self.lowered + 1)
    }
}

pub(crate) struct Routes<'t> {
    target: &'t Target,
    project: Arc<Project>,
    learned: Arc<Mutex<Learned>>,
}

/// The dialect of a type that is not built in.
pub(crate) fn dialect_of(ty: &Type) -> Option<&str> {
    ty.element_or_self().as_opaque()?.name().strip_prefix('!')?.split('.').next()
}

pub(crate) fn types_in(op: Op<'_>) -> impl Iterator<Item = &Type> {
    let blocks = op.regions().flat_map(|region| region.blocks());
    op.result_types().chain(blocks.flat_map(|block| block.argument_types()))
}

/// The dialects of ops and types that take a route to be given a meaning.
pub(crate) fn foreign_dialects(module: &Module) -> BTreeSet<String> {
    let of_op = |op| types_in(op).filter_map(dialect_of).chain((!knows_dialect_of(op)).then(|| op.dialect()));
    module.walk().flat_map(of_op).map(str::to_owned).collect()
}

/// But for constants.
fn foreign_ops(module: &Module) -> BTreeSet<String> {
    module.walk().filter(|&op| !knows_dialect_of(op) && !is_constant(op)).map(|op| op.name().to_owned()).collect()
}

impl<'t> Routes<'t> {
    /// What is learned stays for as long as the same build is asked about.
    pub(crate) fn of(target: &'t Target) -> Result<Self> {
        static LATEST: Mutex<Vec<(Target, Arc<Mutex<Learned>>)>> = Mutex::new(Vec::new());
        let project = Project::of(target)?;
        let mut latest = LATEST.lock().unwrap_or_else(PoisonError::into_inner);
        let known = latest.iter().position(|(other, _)| std::ptr::eq(other.executor(), target.executor()));
        let (tool, learned) = known.map_or_else(|| (target.clone(), Arc::default()), |known| latest.remove(known));
        // A campaign has a target and a baseline.
        latest.truncate(1);
        latest.insert(0, (tool, Arc::clone(&learned)));
        Ok(Self { target, project, learned })
    }

    pub(crate) fn project(&self) -> &Project {
        &self.project
    }

    fn learned(&self) -> MutexGuard<'_, Learned> {
        self.learned.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Whether the tool has anything that may lower one of these dialects. It is not run.
    pub(crate) fn may_lower(&self, dialects: &BTreeSet<String>) -> Result<bool> {
        Ok(!self.candidates(dialects)?.is_empty())
    }

    /// What the routes make of each program in generic form, by their names. The programs share their runs.
    pub(crate) fn lower(&self, programs: &[&str], wanted: Wanted) -> Result<Vec<Arc<[Routed]>>> {
        let known = |program: &str| self.learned().lowered.get(&(program.to_owned(), wanted)).cloned();
        let mut all: FxHashMap<&str, _> = programs.iter().filter_map(|&it| Some((it, known(it)?))).collect();
        let new = Vec::from_iter(BTreeSet::from_iter(programs.iter().copied().filter(|it| !all.contains_key(it))));
        for (program, routed) in new.iter().zip(self.search(&new, wanted, MOST_STEPS)?) {
            let (lowered, routed) = (&mut self.learned().lowered, Arc::<[_]>::from(routed));
            if lowered.len() == MOST_REMEMBERED {
                lowered.clear();
            }
            lowered.insert(((*program).to_owned(), wanted), Arc::clone(&routed));
            all.insert(program, routed);
        }
        Ok(programs.iter().map(|program| Arc::clone(&all[program])).collect())
    }

    /// By any route, for a program that will not come again.
    pub(crate) fn lower_once(&self, program: &str) -> Result<Option<Module>> {
        Ok(self.search(&[program], Wanted::Any, MOST_STEPS)?.into_iter().flatten().next().map(|routed| routed.module))
    }

    fn search(&self, programs: &[&str], wanted: Wanted, steps: usize) -> Result<Vec<Vec<Routed>>> {
        let mut found: Vec<Vec<Routed>> = vec![Vec::new(); programs.len()];
        let mut groups: IndexMap<Task, Vec<Searched<'_>>> = IndexMap::new();
        for (position, &text) in programs.iter().enumerate() {
            let Some(module) = parse(text).filter(|_| steps > 0) else { continue };
            let ops = foreign_ops(&module);
            let task = Task {
                dialects: foreign_dialects(&module),
                has_ops: !ops.is_empty(),
                has_constants: ops.is_empty() && !module.walk().all(knows_dialect_of),
            };
            let is_novel = self.learned().searched.insert(ops.clone());
            groups.entry(task).or_default().push(Searched { position, text, ops, is_novel, taken: Vec::new() });
        }
        for (task, mut group) in groups {
            let candidates = self.candidates(&task.dialects)?;
            let record = |name: &String| self.learned().records.get(name)?.get(&task).copied();
            let is_proven = |name: &String| {
                let is_alike = |own: &Task| (own.has_ops, own.has_constants) == (task.has_ops, task.has_constants);
                self.learned().records.get(name).into_iter().flatten().any(|(own, it)| is_alike(own) && it.is_proven())
            };
            // Constants and signatures need no second opinion.
            let wanted = if task.has_ops { wanted } else { Wanted::Any };
            for &(promise, candidate) in &candidates {
                let (name, inner) = (&candidate.name, self.passes_of(&candidate.name)?);
                let is_doubtful = record(name).is_some_and(Record::is_doubtful);
                // Such a pipeline can take a hundred times as long as a lowering.
                let is_last_resort = promise == Promise::Unrelated;
                let has_route = |it: &(Promise, &PassInfo)| it.0 != Promise::Decomposes && inner.contains(&it.1.name);
                let is_unlikely = is_doubtful
                    || is_last_resort && !candidates.iter().any(|it| has_route(it) && is_proven(&it.1.name));
                let is_needless = promise == Promise::Decomposes && wanted == Wanted::Any;
                if is_needless || is_unlikely && candidates.iter().any(|(_, it)| is_proven(&it.name)) {
                    continue;
                }
                let mut open: Vec<_> = group.iter_mut().collect();
                // A pipeline around a route is no second opinion.
                open.retain(|it| !it.taken.iter().any(|taken| inner.contains(taken)));
                open.retain(|it| wanted == Wanted::All && !is_last_resort || found[it.position].is_empty());
                open.retain(|it| !is_doubtful || it.is_novel && it.taken.is_empty());
                let (tried, arrived) = (open.len(), self.follow(name, promise, &task.dialects, &mut open, steps)?);
                let mut learned = self.learned();
                let record = learned.records.entry(name.clone()).or_default().entry(task.clone()).or_default();
                (record.tried, record.lowered) = (record.tried + tried, record.lowered + arrived.len());
                arrived.into_iter().for_each(|(position, routed)| found[position].push(routed));
            }
        }
        Ok(found)
    }

    /// Tries one candidate, and goes on from where it has rid a program of one of its `dialects`, or else of its ops.
    fn follow(
        &self,
        name: &str,
        promise: Promise,
        dialects: &BTreeSet<String>,
        programs: &mut [&mut Searched<'_>],
        steps: usize,
    ) -> Result<Vec<(usize, Routed)>> {
        let Some(nested) = (!programs.is_empty()).then(|| self.nested(name)).transpose()?.flatten() else {
            return Ok(Vec::new());
        };
        let flag = if nested == name { format!("--{name}") } else { pipeline_flag(&nested) };
        let runs = self.apply(&nested, &Vec::from_iter(programs.iter().map(|program| program.text)))?;
        let (mut arrived, mut halfway) = (Vec::new(), Vec::new());
        for (program, run) in programs.iter_mut().zip(&runs) {
            let Some((text, module)) = run.output().and_then(|text| Some((text, parse(text)?))) else { continue };
            let left = foreign_dialects(&module);
            if dialects.is_subset(&left)
                && (promise != Promise::Decomposes || program.ops.is_subset(&foreign_ops(&module)))
            {
                continue;
            }
            program.taken.extend((promise != Promise::Decomposes).then(|| name.to_owned()));
            if !left.is_empty() {
                halfway.push((program.position, text));
            } else if module.walk().all(may_run) {
                arrived.push((program.position, Routed { name: name.to_owned(), flags: vec![flag.clone()], module }));
            }
        }
        let steps = steps - usize::from(promise != Promise::Decomposes);
        let rest = self.search(&Vec::from_iter(halfway.iter().map(|&(_, text)| text)), Wanted::Any, steps)?;
        for ((position, _), Routed { flags, module, .. }) in
            halfway.iter().zip(rest).filter_map(|(start, mut rest)| Some((start, rest.pop()?)))
        {
            let flags = [vec![flag.clone()], flags].concat();
            arrived.push((*position, Routed { name: name.to_owned(), flags, module }));
        }
        Ok(arrived)
    }

    /// A pass or a pipeline, and the passes in it.
    pub(crate) fn passes_of(&self, name: &str) -> Result<Vec<String>> {
        let is_pipeline = self.target.help()?.passes.iter().any(|pass| pass.is_pipeline && pass.name == name);
        let pipelines = if is_pipeline { self.project.pipelines()? } else { &[] };
        let inner = pipelines.iter().filter(|pipeline| pipeline.name == name).flat_map(|pipeline| &pipeline.passes);
        Ok(inner.map(|(call, _)| call.name.clone()).chain([name.to_owned()]).collect())
    }

    /// Has the tool print each program in generic form after some `passes` on a module. They travel with the programs
    /// where the tool allows that, so that one fork server does for all.
    pub(crate) fn apply(&self, passes: &str, programs: &[&str]) -> Result<Vec<Run>> {
        let options = RunOptions { stall: Some(PATIENCE), start: Start::Fork, ..RunOptions::unsymbolized() };
        let flags = [NO_THREADS, GENERIC, NO_ALIASES, SPLIT];
        if !self.target.help()?.has_option(RUN_REPRODUCER) {
            return split::run_all(self.target, programs, &[&flags[..], &[&pipeline_flag(passes)]].concat(), &options);
        }
        let resource = reproducer_resource(&format!("builtin.module({passes})"));
        let programs: Vec<_> = programs.iter().map(|program| format!("{program}{resource}")).collect();
        let programs: Vec<_> = programs.iter().map(String::as_str).collect();
        split::run_all(self.target, &programs, &[&flags[..], &[RUN_REPRODUCER]].concat(), &options)
    }

    /// The flag that runs a pass by itself, wherever that belongs.
    pub(crate) fn flag_for(&self, name: &str) -> Result<Option<String>> {
        Ok(self.nested(name)?.map(|nested| pipeline_flag(&nested)))
    }

    fn nested(&self, name: &str) -> Result<Option<String>> {
        if let Some(nested) = self.learned().nested.get(name) {
            return Ok(nested.clone());
        }
        let run = self.apply(name, &[""])?.remove(0);
        let nested = match regex_captures!(r"restricted to '([\w.]+)'", &run.stderr) {
            Some((_, anchor)) => Some(format!("{anchor}({name})")),
            None if run.stderr.contains("unable to schedule pass") => Some(format!("func.func({name})")),
            None => (!run.ended_early()).then(|| name.to_owned()),
        };
        self.learned().nested.insert(name.to_owned(), nested.clone());
        Ok(nested)
    }

    /// Passes come before pipelines, so that a route has no optimizations that it can do without.
    fn candidates(&self, dialects: &BTreeSet<String>) -> Result<Vec<(Promise, &'t PassInfo)>> {
        let Help { passes, dialects: listed, .. } = self.target.help()?;
        let is_own = dialects.iter().any(|dialect| self.project.owns_dialect(dialect));
        let rank = |pass: &PassInfo| {
            let promise = dialects.iter().filter_map(|dialect| promise(pass, dialect, listed)).min()?;
            let is_wanted = promise == Promise::Named || is_own && self.project.owns_pass(&pass.name);
            is_wanted.then_some((promise.max(Promise::FromDialect), pass.is_pipeline, promise))
        };
        let mut ranked: Vec<_> = passes.iter().filter_map(|pass| Some((rank(pass)?, pass))).collect();
        if ranked.iter().filter(|(rank, _)| rank.0 == Promise::Unrelated).count() > MOST_UNRELATED {
            ranked.retain(|(rank, _)| rank.0 != Promise::Unrelated);
        }
        ranked.sort_by_key(|&(rank, _)| rank);
        Ok(ranked.into_iter().take(MOST_CANDIDATES).map(|((.., promise), pass)| (promise, pass)).collect())
    }
}

fn pipeline_flag(passes: &str) -> String {
    format!("--pass-pipeline=builtin.module({passes})")
}

struct Searched<'a> {
    position: usize,
    text: &'a str,
    ops: BTreeSet<String>,
    /// No program with these ops has been searched for.
    is_novel: bool,
    /// The candidates that have taken it a step further.
    taken: Vec<String>,
}

/// How well a pass's name fits a route from a dialect.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Promise {
    /// It names the dialect, and a goal that is interpreted.
    Named,
    /// It names the dialect, and as its goal another dialect or none.
    FromDialect,
    /// It writes an op of the dialect as others, which makes another route.
    Decomposes,
    /// It lowers something, or is a pipeline.
    Unrelated,
}

fn promise(pass: &PassInfo, dialect: &str, listed: &[String]) -> Option<Promise> {
    let (source, goal) = pass.name.rsplit_once("-to-").unwrap_or((&pass.name, ""));
    let names = |text: &str| format!("-{text}-").contains(&format!("-{}-", dialect.replace('_', "-")));
    let lowers =
        !goal.is_empty() || regex!(r"(?:^|-)(?:lower(?:ing)?|legalize|convert|conversion)(?:-|$)").is_match(source);
    let is_interpreted = regex!(r"^(?:affine|arith|linalg|loops|memref|scf|standard|std|tensor|tosa|vector)(?:-|$)");
    if names(source) && !pass.is_pipeline && regex!(r"(?:^|-)(?:decompose|expand)(?:-|$)").is_match(&pass.name) {
        return Some(Promise::Decomposes);
    } else if names(goal)
        || regex!(r"llvm|spirv|emitc|nvvm|rocdl|^test-").is_match(&pass.name)
        || !lowers && !pass.is_pipeline
    {
        return None;
    }
    let is_goal = |other: &String| goal.replace('-', "").starts_with(&other.replace('_', ""));
    Some(match names(source) {
        true if is_interpreted.is_match(goal) => Promise::Named,
        true if lowers && (goal.is_empty() || listed.iter().any(is_goal)) => Promise::FromDialect,
        _ => Promise::Unrelated,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_suggest_routes_out_of_a_dialect_and_never_into_it() {
        let of = |name| promise(&PassInfo::named(name), "mod_int", &["rns".to_owned()]);
        assert_eq!(of("mod-int-legalize-to-linalg"), Some(Promise::Named));
        assert_eq!([of("lower-mod-int"), of("convert-mod-int-to-rns")], [Some(Promise::FromDialect); 2]);
        assert_eq!([of("lower-everything"), of("mod-int-lower-to-contract")], [Some(Promise::Unrelated); 2]);
        assert_eq!(of("mod-int-decompose-ops"), Some(Promise::Decomposes));
        assert_eq!([of("arith-to-mod-int"), of("mod-int-to-llvm"), of("mod-int-simplify")], [None; 3]);
    }
}
