//! From a crash log to the identity of its bug: the kind of failure, its normalized message, and the responsible frame.

mod culprit;
mod failure;
mod fault;
mod frame;
mod keys;
mod kind;
mod lines;
mod message;
mod name;
mod rules;
mod run;
mod sharing;
mod site;
#[cfg(test)]
mod tests;

use std::fmt;
use std::hash::{Hash, Hasher};

use lazy_regex::regex;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

pub(crate) use culprit::Role;
pub(crate) use fault::Fault;
pub(crate) use keys::Side;
pub(crate) use kind::Kind;
pub(crate) use lines::without_prefix;
pub(crate) use name::{qualified, readable};
pub(crate) use rules::extend_rules;
pub(crate) use site::Site;

use crate::exec::{FUNCTION_STARTS, RECOVERED_TRACE};
use culprit::Culprit;
use failure::Failure;
use frame::Frame;

const DISAGREE: &str = " disagree";
/// How a fold that computes the wrong value is named in place of a pass.
const FOLD: &str = "fold of ";
/// Begins the message of a round trip that goes through bytecode.
const BYTECODE: &str = "the bytecode ";
const STATEMENT: &str = "Shakedown's verdict: ";

/// The identity of a bug. Two signatures are equal when their ids are, or would be without [`Self::at`].
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Signature {
    kind: Kind,
    message: String,
    /// The responsible function, or the pass for a failure that is no crash.
    function: Option<String>,
    /// Where nameless code failed, in terms that hold for one build.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    place: Option<String>,
    /// Words for the title that a log may lack, and that are therefore no part of the identity.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    detail: Option<String>,
    /// The helper or the folded function in which it failed, where `function` is another.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    passed_over: Option<String>,
    /// For invalid output, the op whose rewrite made the invalid one, if that is another.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    rewritten: Option<String>,
    /// Which fault of its function it is, where a bucket was there for another.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    fault: Option<String>,
    /// The planted fault that announced itself. It is a label, and no part of the identity.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    planted: Option<String>,
}

impl Signature {
    /// The signature of a failure that has no stack, such as invalid output or wrong code.
    pub(crate) fn new(kind: Kind, pass: Option<&str>, message: &str) -> Self {
        let (general, function) = (message::general(message), pass.map(str::to_owned));
        let (detail, message) = (message::with_widths(&general, message), general);
        Self {
            kind,
            message,
            function,
            place: None,
            detail,
            passed_over: None,
            rewritten: None,
            fault: None,
            planted: None,
        }
    }

    /// The signature of the verifier's first error in `log`. An op has the location of the one that it was made of, and
    /// the log quotes that.
    pub(crate) fn of_invalid_output(pass: Option<&str>, error: &str, log: &str) -> Self {
        let quoted = regex!(r"error: .*\n(.*)\n( *)\^").captures(log).filter(|found| found[0].contains(error));
        let source = quoted.as_ref().and_then(|found| found.get(1)?.as_str().get(found[2].len()..));
        let op = source.and_then(|source| regex!(r#"^"?([a-z_]\w*\.[\w.]+)"#).captures(source)?.get(1));
        // Custom syntax leaves out the dialect of a call and a return.
        let is_telling = |op: &&str| {
            !error.contains(&format!("'{op}'"))
                && !regex!(r"^(?:func|builtin)\.|[._](?:func|return|yield)$").is_match(op)
        };
        let rewritten = op.map(|op| op.as_str()).filter(is_telling).map(str::to_owned);
        Self { rewritten, ..Self::new(Kind::InvalidOutput, pass, error) }
    }

    /// The same signature, with the name of the planted fault that `log` announces, if any.
    pub(crate) fn labelled_by(self, log: &str) -> Self {
        Self { planted: announced_fault(log.lines()), ..self }
    }

    /// The signature of wrong code that comes from folding an op, whichever pass asks for that.
    pub(crate) fn of_fold(op: Option<&str>) -> Self {
        Self::new(Kind::WrongCode, Some(&format!("{FOLD}{}", op.unwrap_or("an op"))), "")
    }

    /// The signature of an op that has two meanings, and no third that says which is wrong.
    pub(crate) fn of_disagreement(op: Option<&str>, one: &str, other: &str) -> Self {
        Self::new(Kind::WrongCode, Some(op.unwrap_or("an op")), &format!("{one} and {other}{DISAGREE}"))
    }

    /// The signature of a round trip in which the bytecode does `what`.
    pub(crate) fn of_bytecode(what: &str) -> Self {
        Self::new(Kind::RoundTrip, None, &format!("{BYTECODE}{what}"))
    }

    pub(crate) fn is_of_bytecode(&self) -> bool {
        self.kind == Kind::RoundTrip && self.message.starts_with(BYTECODE)
    }

    /// The signature of the failure in `log`, if it shows one. `signal` is the one that ended the process, if known.
    pub(crate) fn from_log(log: &str, signal: Option<i32>) -> Option<Self> {
        Self::stated_in(log).or_else(|| Evidence::read(log, signal).map(|evidence| evidence.signature()))
    }

    /// A line that stands for the signature where it took more than one run's log to find it, as for a hang.
    pub(crate) fn statement(&self) -> serde_json::Result<String> {
        Ok(format!("{STATEMENT}{}", serde_json::to_string(self)?))
    }

    fn stated_in(log: &str) -> Option<Self> {
        log.lines().find_map(|line| serde_json::from_str(line.strip_prefix(STATEMENT)?).ok())
    }

    /// The signature of a process that `signal` ended.
    #[cfg(test)]
    pub(crate) fn of_crash(log: &str, signal: i32) -> Self {
        Self::from_log(log, Some(signal)).unwrap_or_else(|| Self::new(Kind::Signal, None, ""))
    }

    /// The signature of a process that was stopped for its time or memory. The pass on its stack is responsible.
    #[cfg(test)]
    pub(crate) fn of_stopped(kind: Kind, log: &str) -> Self {
        let lines = lines::tidy(log);
        Evidence::new(Failure::bare(kind), frame::first_trace(&lines).frames, &lines).signature().labelled_by(log)
    }

    /// Whether a crash left neither a message nor a trace, so that nothing tells it from any other.
    pub(crate) fn is_anonymous(&self) -> bool {
        matches!(self.kind, Kind::Signal | Kind::Abort | Kind::HeapCorruption | Kind::StackOverflow)
            && self.identity().2.is_none()
    }

    /// For an anonymous crash, the pass is all that keeps unrelated bugs apart.
    pub(crate) fn in_pass(self, pass: &str) -> Self {
        Self { message: format!("{} in `{pass}`", self.message).trim_start().to_owned(), ..self }
    }

    /// An anonymous crash that comes from folding an op, whichever pass asks for that.
    pub(crate) fn in_fold(self, op: &str) -> Self {
        self.in_pass(&format!("{FOLD}{op}"))
    }

    /// A crash that comes only on a poisoned heap is known by the function that reads it.
    pub(crate) fn on_poison(mut self, kind: Kind, log: &str) -> Self {
        // A getter is only handed what its caller has read.
        if self.place.is_none() && self.function().is_some_and(|name| name.ends_with("::get")) {
            self.function = functions_on_stack(log).into_iter().find(|name| !name.ends_with("::get")).or(self.function);
        }
        let message = if self.identity().2.is_none() { self.message } else { String::new() };
        Self { kind, message, detail: None, ..self }
    }

    /// Also where a sanitizer says so.
    pub(crate) fn is_use_after_free(&self) -> bool {
        self.kind == Kind::UseAfterFree || self.kind == Kind::Sanitizer && self.message == "heap-use-after-free"
    }

    /// The signature of a further fault of the same function, with an id of its own.
    pub(crate) fn at(&self, fault: &Fault) -> Self {
        Self { fault: Some(fault.name()), ..self.clone() }
    }

    /// The one signature that this bug shares with the others of its helper, its folded function or its pass.
    pub(crate) fn coarser(&self) -> Option<Self> {
        let plain = Self { passed_over: None, rewritten: None, fault: None, planted: None, ..self.clone() };
        match &self.passed_over {
            Some(function) => Some(Self { function: Some(function.clone()), place: None, ..plain }),
            None if self.kind == Kind::WrongCode && !self.message.is_empty() => {
                Some(Self { message: String::new(), ..plain })
            }
            None => self.rewritten.as_ref().map(|_| plain),
        }
    }

    pub(crate) fn kind(&self) -> Kind {
        self.kind
    }

    /// The normalized assertion or message. It is empty where the failure has none.
    pub(crate) fn message(&self) -> &str {
        &self.message
    }

    /// The responsible function or pass. For nameless code, its nearest named caller.
    pub(crate) fn function(&self) -> Option<&str> {
        self.function.as_deref()
    }

    /// Whether the id rests on offsets, so that another build gives the same bug another id.
    pub(crate) fn tied_to_build(&self) -> bool {
        self.place.is_some()
    }

    /// Whether only running its case again tells what id it has on another build, or with an exact stack.
    pub(crate) fn may_get_another_id(&self) -> bool {
        let names_no_op = self.kind == Kind::WrongCode && self.message.is_empty() && !self.is_fold();
        self.tied_to_build() || self.kind.is_crash() && self.function.is_none() || names_no_op
    }

    /// The fault of the built-in pipeline that was hit.
    pub(crate) fn planted_fault(&self) -> Option<&str> {
        self.planted.as_deref()
    }

    pub(crate) fn is_disagreement(&self) -> bool {
        self.kind == Kind::WrongCode && self.message.ends_with(DISAGREE)
    }

    pub(crate) fn is_fold(&self) -> bool {
        self.function().is_some_and(|function| function.starts_with(FOLD))
    }

    /// Twelve hexadecimal digits that name the bucket.
    pub(crate) fn id(&self) -> String {
        let (kind, message, culprit) = self.identity();
        let fault = self.fault.as_ref().map(|fault| format!("\0{fault}")).unwrap_or_default();
        let digest = Sha256::digest(format!("{}\0{message}\0{}{fault}", kind.name(), culprit.unwrap_or_default()));
        digest.iter().take(6).map(|byte| format!("{byte:02x}")).collect()
    }

    /// One line that names the culprit and the failure.
    pub(crate) fn title(&self) -> String {
        let what = match (self.message.as_str(), self.kind) {
            (message, Kind::Assertion) if !message.is_empty() => self.detail.as_deref().unwrap_or(message).to_owned(),
            ("", kind) => self.detail.clone().unwrap_or_else(|| kind.to_string()),
            (message, Kind::Signal | Kind::Sanitizer) => message.to_owned(),
            (message, kind @ (Kind::InvalidOutput | Kind::Error | Kind::RoundTrip | Kind::Refusal)) => {
                format!("{kind}: {}", self.detail.as_deref().unwrap_or(message))
            }
            (message, kind) => format!("{kind}: {message}"),
        };
        let what = self.rewritten.iter().fold(what, |what, op| format!("{what} (made of {op})"));
        let what = self.fault.iter().fold(what, |what, fault| format!("{what} (at {fault})"));
        let what = self.planted.iter().fold(what, |what, name| format!("{what} (planted fault {name})"));
        match (&self.place, &self.function) {
            (Some(place), Some(function)) => format!("{place} under `{function}`: {what}"),
            (Some(place), None) => format!("{place}: {what}"),
            (None, Some(function)) => format!("`{function}`: {what}"),
            (None, None) if self.kind.is_crash() && self.planted.is_none() => {
                format!("{what} (no trace, so it may be several bugs)")
            }
            (None, None) => what,
        }
    }

    /// How two different signatures are close, if they are.
    pub(crate) fn related(&self, other: &Self) -> Option<Relation> {
        if self == other {
            return (self.fault != other.fault).then_some(Relation::SameFunction);
        }
        let alike = self.kind == other.kind && self.identity().1 == other.identity().1;
        let same_place = self.place.is_some() && self.place == other.place;
        if !same_place && (self.function.is_none() || self.function != other.function) {
            let traceless = self.identity().2.is_none() || other.identity().2.is_none();
            return (alike && traceless && !self.message.is_empty()).then_some(Relation::TraceMissing);
        }
        Some(
            if self.kind.is_check() && other.kind.is_unchecked() || other.kind.is_check() && self.kind.is_unchecked() {
                Relation::ReleaseBuild
            } else if self.place != other.place {
                Relation::NamelessCallee
            } else if self.kind == other.kind
                && self.kind.is_check()
                && (self.message.is_empty() || other.message.is_empty())
            {
                Relation::MessageMissing
            } else {
                Relation::SameFunction
            },
        )
    }

    /// Spaces are left out of the message, since compilers and line wrapping move them.
    fn identity(&self) -> (Kind, String, Option<&str>) {
        let message = self.message.split_whitespace().chain(self.rewritten.as_deref()).collect();
        (self.kind, message, self.place.as_deref().or(self.function()))
    }
}

impl PartialEq for Signature {
    fn eq(&self, other: &Self) -> bool {
        self.identity() == other.identity()
    }
}

impl Eq for Signature {}

impl Hash for Signature {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.identity().hash(state);
    }
}

/// Why two buckets may be one bug.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Relation {
    SameFunction,
    ReleaseBuild,
    NamelessCallee,
    MessageMissing,
    TraceMissing,
}

impl fmt::Display for Relation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::SameFunction => "another failure of the same function",
            Self::ReleaseBuild => "the same function, with and without assertions",
            Self::NamelessCallee => "nameless code under the same function",
            Self::MessageMissing => "the same function, but one log lacks the message",
            Self::TraceMissing => "the same message, but one log lacks the trace",
        })
    }
}

/// The functions that could be blamed on the stack in a log, from the innermost to the pass.
pub(crate) fn functions_on_stack(log: &str) -> Vec<String> {
    culprit::blamable_names(&frame::first_trace(&lines::tidy(log)).frames)
}

/// A signature, with the reasoning that led to it.
#[derive(Debug, Clone)]
pub(crate) struct Analysis {
    pub(crate) signature: Signature,
    /// Innermost first. The function that an assertion names counts as a frame.
    pub(crate) frames: Vec<JudgedFrame>,
}

#[derive(Debug, Clone)]
pub(crate) struct JudgedFrame {
    /// The function without its parameters, or the module and offset.
    pub(crate) text: String,
    pub(crate) role: Role,
}

impl Analysis {
    pub(crate) fn of(log: &str, signal: Option<i32>) -> Option<Self> {
        if let Some(signature) = Signature::stated_in(log) {
            return Some(Self { signature, frames: Vec::new() });
        }
        let evidence = Evidence::read(log, signal)?;
        let role = |index| evidence.culprit.role(index);
        let frames = evidence.frames.iter().enumerate();
        let starts = log.lines().find_map(|line| line.strip_prefix(FUNCTION_STARTS)).unwrap_or_default();
        let text = |frame: &Frame| {
            let offset = frame.address.filter(|_| frame.name().is_none()).map(|offset| format!("{offset:#x} is in "));
            match offset.and_then(|offset| starts.split(", ").find_map(|start| start.strip_prefix(&offset))) {
                Some(start) => format!("{} (in the function at {})", frame.label(), crate::text::one_line(start, 18)),
                None => frame.label(),
            }
        };
        // Glue and folded functions are blamed under another name than their own.
        let blamed = |index| {
            evidence
                .culprit
                .function
                .clone()
                .filter(|_| role(index).is_responsible() && evidence.culprit.place.is_none())
        };
        let judged =
            |(index, frame)| JudgedFrame { text: blamed(index).unwrap_or_else(|| text(frame)), role: role(index) };
        let frames = frames.map(judged).collect();
        Some(Self { signature: evidence.signature(), frames })
    }
}

/// What one log says about its failure.
struct Evidence {
    failure: Failure,
    frames: Vec<Frame>,
    culprit: Culprit,
    planted_fault: Option<String>,
}

impl Evidence {
    fn read(log: &str, signal: Option<i32>) -> Option<Self> {
        let lines = lines::tidy(log);
        let trace = frame::first_trace(&lines);
        let failure = failure::find(&lines, &trace, signal)?;
        Some(Self::new(failure, trace.frames, &lines))
    }

    fn new(failure: Failure, mut frames: Vec<Frame>, lines: &[String]) -> Self {
        let mut culprit = culprit::find(&failure, &mut frames);
        if lines.iter().any(|line| line.starts_with(RECOVERED_TRACE)) {
            culprit.acquit_helper_on_a_wrecked_stack(&frames);
        }
        if failure.pass.is_some() {
            culprit = Culprit::named(failure.pass.clone());
        }
        if culprit.function.is_none() && culprit.place.is_none() {
            let op = lines
                .iter()
                .rev()
                .find_map(|line| line.split_once("MLIR Parser: custom op parser '")?.1.split_once('\''));
            culprit.function = op.map(|(op, _)| format!("parser of {}", message::shortened(op)));
        }
        Self { failure, frames, culprit, planted_fault: announced_fault(lines.iter().map(String::as_str)) }
    }

    fn signature(&self) -> Signature {
        let Failure { kind, message, detail, .. } = self.failure.clone();
        let (function, place) = (self.culprit.function.clone(), self.culprit.place.clone());
        // A trace does not say which signal came, so the signal only tells apart crashes that have nothing else.
        let anonymous = kind == Kind::Signal && function.is_none() && place.is_none();
        let message = if anonymous { detail.clone().unwrap_or_default() } else { message };
        let (passed_over, planted) = (self.culprit.passed_over.clone(), self.planted_fault.clone());
        Signature { kind, message, function, place, detail, passed_over, rewritten: None, fault: None, planted }
    }
}

fn announced_fault<'a>(lines: impl DoubleEndedIterator<Item = &'a str>) -> Option<String> {
    let name = lines.rev().find_map(|line| line.strip_prefix("planted fault: "))?.trim();
    shakedown_fuzz::faults::ALL.iter().any(|fault| fault.name == name).then(|| name.to_owned())
}
