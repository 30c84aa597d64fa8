//! Which of a run's rewrites is guilty.

use std::cmp::Reverse;
use std::sync::Arc;

use anyhow::Result;
use indexmap::IndexSet;
use lazy_regex::regex;

use super::{Answer, Subject};
use crate::exec::coverage::EntryKind;
use crate::exec::watch::{Code, Progress, Rewrite, Rewriter, Trace, Watch, Watcher};
use crate::exec::{Frame, Run};
use crate::signature::Kind;
use crate::store::Guilt;
use crate::tool::first_error;
use crate::verdict::undeclared_dialect;

/// A program that takes more rewrites than this, and as many again for every ten lines, may be going round in circles.
const MOST_REWRITES: usize = 40;
const MOST_SNAPSHOTS: usize = 64;
/// A crash that depends on the layout of memory may not come in every run.
const TRIES_TO_CRASH: usize = 3;
const MOST_FRAMES: usize = 4;

#[derive(Default)]
pub(super) struct Culprit {
    pub(super) name: Option<String>,
    pub(super) guilt: Option<Guilt>,
    pub(super) op: Option<String>,
    pub(super) pass: Option<String>,
    pub(super) before: Option<String>,
    pub(super) after: Option<String>,
    /// Where to look for lines.
    pub(super) code: Option<Code>,
    /// The frames of that code on the failure's stack, innermost first.
    pub(super) frames: Vec<Frame>,
    pub(super) saw_rewrites: bool,
}

/// What every run of this subject is watched with.
pub(super) fn limit(subject: &Subject<'_>) -> Watch {
    let most = MOST_REWRITES * (1 + subject.case.input.lines().count() / 10);
    let may_cycle = subject.kind().is_stall() || subject.kind() == Kind::NonConvergence;
    Watch { most_rewrites: may_cycle.then_some(most), ..Watch::default() }
}

pub(super) fn find(subject: &Subject<'_>, watcher: &mut Watcher<'_>) -> Result<Culprit> {
    let mut watch =
        |snapshots| watcher.run(&subject.case.input, &subject.watched_args(), Watch { snapshots, ..limit(subject) });
    // Printing a broken program may crash by itself, so the run that counts takes no snapshots.
    let (mut run, mut trace) = watch(0)?;
    for _ in 1..TRIES_TO_CRASH {
        if subject.dies() && run.crash().is_none() {
            (run, trace) = watch(0)?;
        }
    }
    let printed = watch(MOST_SNAPSHOTS)?.1;
    for (rewrite, twin) in trace.rewrites.iter_mut().zip(&printed.rewrites).take_while(|(a, b)| a.by.name == b.by.name)
    {
        (rewrite.before, rewrite.after) = (twin.before, twin.after);
    }
    (trace.snapshots, trace.died_printing) = (printed.snapshots, printed.died_printing);
    let search = Search { subject, trace: &trace, run: &run };
    let culprit = if let Some(culprit) = search.cycle() {
        culprit
    } else if subject.is_late(&run) {
        search.hot_function(&subject.stack_in_time()?, &subject.stack_in_time()?)
    } else if let Some(culprit) = search.undeclared_dialect().or_else(|| search.unreported_change()) {
        culprit
    } else if let Some(culprit) = search.broke_the_program()? {
        culprit
    } else if run.crash().is_some() {
        search.running()
    } else if let Some(culprit) = search.declined() {
        culprit
    } else {
        search.last_to_fail()?.or_else(|| search.last_to_change()).unwrap_or_default()
    };
    Ok(Culprit { saw_rewrites: !trace.rewrites.is_empty(), ..culprit })
}

struct Search<'a> {
    subject: &'a Subject<'a>,
    trace: &'a Trace,
    run: &'a Run,
}

impl<'a> Search<'a> {
    fn blame(&self, rewrite: &Rewrite, guilt: Guilt, frames: Vec<Frame>) -> Culprit {
        let snapshot = |index: Option<usize>| self.trace.snapshots.get(index?).cloned();
        let named = |by: &Rewriter| Some(by.name.clone()).filter(|name| !name.is_empty());
        Culprit {
            name: named(&rewrite.by),
            guilt: Some(guilt),
            op: rewrite.op.as_deref().filter(|_| rewrite.by.kind != EntryKind::Pass).map(str::to_owned),
            pass: self.pass_of(rewrite).and_then(|pass| named(&pass.by)),
            before: snapshot(rewrite.before),
            after: snapshot(rewrite.after),
            code: Some(Code::of(&[&rewrite.by], &frames.iter().collect::<Vec<_>>())),
            frames,
            saw_rewrites: true,
        }
    }

    /// The rewrite itself, and those around it.
    fn outwards<'r>(&self, rewrite: &'r Rewrite) -> impl Iterator<Item = &'r Rewrite>
    where
        'a: 'r,
    {
        let all = &self.trace.rewrites;
        std::iter::successors(Some(rewrite), move |inner| all.get(inner.parent?))
    }

    fn pass_of<'r>(&self, rewrite: &'r Rewrite) -> Option<&'r Rewrite>
    where
        'a: 'r,
    {
        self.outwards(rewrite).find(|outer| outer.by.kind == EntryKind::Pass)
    }

    /// The patterns and folds that ran in a pass.
    fn within(&self, pass: &'a Rewrite) -> impl Iterator<Item = &'a Rewrite> {
        let is_inside = move |it: &&Rewrite| {
            it.by.kind != EntryKind::Pass && self.pass_of(it).is_some_and(|own| std::ptr::eq(own, pass))
        };
        self.trace.rewrites.iter().filter(is_inside)
    }

    fn converts(&self, pass: &'a Rewrite) -> bool {
        let mut seen = IndexSet::new();
        self.within(pass).any(|it| seen.insert(Arc::as_ptr(&it.by)) && it.by.converts())
    }

    fn cycle(&self) -> Option<Culprit> {
        let is_endless = limit(self.subject).most_rewrites.is_some_and(|most| self.trace.applied().count() >= most);
        let cycle = self.trace.cycle();
        let last = cycle.last().filter(|_| is_endless || self.subject.kind() == Kind::NonConvergence)?;
        // The first time round is the one that has snapshots.
        let first =
            self.trace.applied().find(|it| cycle.iter().any(|member| member.by.name == it.by.name)).unwrap_or(last);
        let mut members: Vec<&Rewriter> = cycle.iter().map(|it| &*it.by).collect();
        members.sort_by_key(|member| &member.name);
        let name = members.iter().map(|member| &*member.name).collect::<Vec<_>>().join(" and ");
        Some(Culprit {
            name: Some(name),
            code: Some(Code::of(&members, &[])),
            ..self.blame(first, Guilt::Cycle, Vec::new())
        })
    }

    /// The innermost function that two stacks share, or the one that recurs most in them.
    fn hot_function(&self, one: &[Frame], other: &[Frame]) -> Culprit {
        let [own, other] = [one, other].map(own_frames);
        let count = |frames: &[Frame], frame: &Frame| {
            frames.iter().filter(|it| it.own_function() == frame.own_function()).count()
        };
        let mut shared: Vec<Frame> = own.iter().filter(|frame| count(&other, frame) > 0).cloned().collect();
        shared.sort_by_cached_key(|frame| Reverse(count(&own, frame) > 2));
        let mut seen = IndexSet::new();
        shared.retain(|frame| seen.insert(frame.address));
        shared.truncate(MOST_FRAMES);
        let around =
            self.trace.unfinished().next().map(|it| self.blame(it, Guilt::TookTheTime, Vec::new())).unwrap_or_default();
        let Some(name) = shared.first().and_then(Frame::own_function) else { return around };
        let code = Some(Code::of(&[], &shared.iter().collect::<Vec<_>>()));
        Culprit { name: Some(name), guilt: Some(Guilt::TookTheTime), code, frames: shared, ..around }
    }

    /// The pattern that makes the op is innocent: only a pass can have a dialect loaded.
    fn undeclared_dialect(&self) -> Option<Culprit> {
        let inner = self.trace.unfinished().next().filter(|_| undeclared_dialect(&self.run.stderr).is_some())?;
        let pass = self.pass_of(inner)?;
        let code = Some(Code::of_method(&pass.by, "getDependentDialects"));
        let before = self.trace.snapshots.get(inner.before.unwrap_or(usize::MAX)).cloned();
        Some(Culprit {
            code,
            before,
            op: inner.op.as_deref().map(str::to_owned),
            ..self.blame(pass, Guilt::UndeclaredDialect, Vec::new())
        })
    }

    /// The oracle has named the pattern, in its own spelling.
    fn unreported_change(&self) -> Option<Culprit> {
        let class = |name: &str| name.split('<').next()?.rsplit("::").next().map(str::to_owned);
        let named = class(self.subject.signature.function().filter(|_| self.subject.kind() == Kind::PatternApi)?);
        let rewrite = self.trace.rewrites.iter().find(|it| class(&it.by.name) == named)?;
        Some(self.blame(rewrite, Guilt::UnreportedChange, Vec::new()))
    }

    /// The snapshots that are programs by themselves: none is, in the middle of a conversion.
    fn whole_snapshots(&self) -> Vec<usize> {
        let conversions: Vec<&Rewrite> =
            self.trace.rewrites.iter().filter(|it| it.by.kind == EntryKind::Pass && self.converts(it)).collect();
        let is_partial = |index| {
            conversions.iter().any(|pass| pass.before < Some(index) && pass.after.is_none_or(|after| index < after))
        };
        (0..self.trace.snapshots.len()).filter(|&index| !is_partial(index)).collect()
    }

    /// Bisects for the step after which `holds` no longer does, if it does at the start and not at the end.
    fn turning_point(&self, guilt: Guilt, holds: impl Fn(&str) -> Result<bool>) -> Result<Option<Culprit>> {
        let whole = self.whole_snapshots();
        let holds_at = |position: usize| holds(&self.trace.snapshots[whole[position]]);
        let (mut good, mut bad) = (0, whole.len().saturating_sub(1));
        if bad == 0 || holds_at(bad)? || !holds_at(good)? {
            return Ok(None);
        }
        while bad - good > 1 {
            let middle = good.midpoint(bad);
            *if holds_at(middle)? { &mut good } else { &mut bad } = middle;
        }
        Ok(self.between(whole[good], whole[bad], guilt))
    }

    /// The rewrite that led from one snapshot to another.
    fn between(&self, before: usize, after: usize, guilt: Guilt) -> Option<Culprit> {
        let spans =
            |it: &&Rewrite| it.before.is_some_and(|own| own <= before) && it.after.is_none_or(|own| own >= after);
        let pass = self.trace.rewrites.iter().rfind(|it| it.by.kind == EntryKind::Pass && spans(it))?;
        let is_between = |it: &&Rewrite| it.before >= Some(before) && it.after.is_some_and(|own| own <= after);
        let is_outermost = |it: &&Rewrite| {
            it.by.kind == EntryKind::Pattern
                || it.parent.is_some_and(|parent| std::ptr::eq(&self.trace.rewrites[parent], pass))
        };
        let applied: Vec<&Rewrite> = self.within(pass).filter(is_between).filter(is_outermost).collect();
        let fit = |it: &Rewrite| (self.is_mentioned(it), !it.op.as_deref().is_some_and(crate::store::is_scaffolding));
        let Some(best) = applied.iter().copied().max_by_key(|it| (fit(it), Reverse(self.outwards(it).count()))) else {
            return Some(self.blame(pass, guilt, Vec::new()));
        };
        let has_rival = applied.iter().any(|it| it.by.name != best.by.name && fit(it) == fit(best));
        let mut culprit = self.blame(best, if has_rival { Guilt::Likeliest } else { guilt }, Vec::new());
        if after > before + 1 {
            [culprit.before, culprit.after] = [before, after].map(|index| self.trace.snapshots.get(index).cloned());
        }
        Some(culprit)
    }

    /// The ops that the failure names.
    fn mentioned_ops(&self) -> impl Iterator<Item = &'a str> {
        let texts = [first_error(&self.run.stderr).unwrap_or_default(), self.subject.signature.message()];
        texts.into_iter().flat_map(|text| regex!(r"\b[a-z_]\w*\.[\w.]*\w").find_iter(text)).map(|found| found.as_str())
    }

    /// Whether it was given such an op, or made one.
    fn is_mentioned(&self, rewrite: &Rewrite) -> bool {
        let count = |index: Option<usize>, op: &str| {
            Some(self.trace.snapshots.get(index?)?.matches(&format!("\"{op}\"(")).count())
        };
        self.mentioned_ops().any(|op| {
            rewrite.op.as_deref() == Some(op)
                || count(rewrite.before, op).is_some() && count(rewrite.after, op) > count(rewrite.before, op)
        })
    }

    fn broke_the_program(&self) -> Result<Option<Culprit>> {
        if self.subject.kind() != Kind::InvalidOutput && self.run.crash().is_none() {
            return Ok(None);
        }
        let broken = self.turning_point(Guilt::BrokeTheProgram, |program| self.subject.is_valid(program))?;
        // What cannot even be printed is broken too.
        let last = self.whole_snapshots().pop().filter(|_| self.trace.died_printing);
        Ok(broken.or_else(|| self.between(last?, self.trace.snapshots.len(), Guilt::BrokeTheProgram)))
    }

    fn running(&self) -> Culprit {
        let mut frames = own_frames(&self.run.frames);
        frames.truncate(MOST_FRAMES);
        // A pass that only runs others has no name.
        match self.trace.unfinished().find(|it| !it.by.name.is_empty()).or(self.trace.unfinished().next()) {
            Some(rewrite) => self.blame(rewrite, Guilt::Running, frames),
            None => {
                Culprit { code: Some(Code::of(&[], &frames.iter().collect::<Vec<_>>())), frames, ..Culprit::default() }
            }
        }
    }

    /// Of the patterns that were offered the refused op, one that is offered no other.
    fn declined(&self) -> Option<Culprit> {
        let is_refusal = matches!(self.subject.kind(), Kind::Refusal | Kind::Error);
        let pass = self
            .trace
            .rewrites
            .iter()
            .rfind(|it| it.by.kind == EntryKind::Pass && it.progress == Progress::Declined)
            .filter(|_| is_refusal)?;
        let is_general =
            |rewrite: &Rewrite| self.within(pass).any(|it| it.by.name == rewrite.by.name && it.op != rewrite.op);
        let is_refused = |it: &&Rewrite| self.mentioned_ops().any(|op| it.op.as_deref() == Some(op));
        let declined =
            self.within(pass).filter(|it| it.by.kind == EntryKind::Pattern && it.progress == Progress::Declined);
        let fits = |it: &Rewrite| it.op.as_deref().is_some_and(|op| shares_name(&it.by.name, op));
        Some(match declined.filter(is_refused).max_by_key(|it| (!is_general(it), fits(it))) {
            Some(rewrite) => Culprit { after: None, ..self.blame(rewrite, Guilt::Declined, Vec::new()) },
            None => Culprit { after: None, ..self.blame(pass, Guilt::Running, Vec::new()) },
        })
    }

    /// Once a rewrite has done its harm, what is left of the pipeline does no more.
    fn last_to_fail(&self) -> Result<Option<Culprit>> {
        self.turning_point(Guilt::LastToFail, |program| Ok(self.subject.ask(program)? == Answer::Fails))
    }

    /// For a failure that is lost once its program has been printed, as one that depends on addresses may be.
    fn last_to_change(&self) -> Option<Culprit> {
        // A driver's hundreds of passes outlast the snapshots.
        self.subject.target.is_opt().then_some(())?;
        let passes = self.trace.rewrites.iter().filter(|it| it.by.kind == EntryKind::Pass && !it.by.name.is_empty());
        let changes =
            |&(before, after): &(usize, usize)| self.trace.snapshots.get(before) != self.trace.snapshots.get(after);
        let (before, after) = passes.filter_map(|pass| pass.before.zip(pass.after)).rfind(changes)?;
        self.between(before, after, Guilt::Likeliest)
    }
}

/// Whether a class such as `MaxPoolLowering` is named for an op such as `toy.max_pool`.
fn shares_name(class: &str, op: &str) -> bool {
    class.to_lowercase().contains(&op.rsplit('.').next().unwrap_or(op).replace('_', ""))
}

/// The frames of the innermost rewrite that are no library's.
fn own_frames(frames: &[Frame]) -> Vec<Frame> {
    let is_driver = |name: &str| {
        regex!(r"PatternApplicator::|OpToOpPassAdaptor::|mlir::Operation::fold\(|MlirOptMain").is_match(name)
    };
    let inner = &frames[..frames.iter().take_while(|frame| !frame.function.as_deref().is_some_and(is_driver)).count()];
    // The tool's handler comes first, and returns through the C library.
    inner
        .iter()
        .skip(inner.iter().position(Frame::is_in_libc).unwrap_or(0))
        .filter(|frame| frame.own_function().is_some())
        .cloned()
        .collect()
}
