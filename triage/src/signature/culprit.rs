//! The responsible frame: the first that is not plumbing.

use std::collections::HashMap;
use std::fmt;

use super::failure::Failure;
use super::frame::Frame;
use super::rules::{self, Group};
use super::{Kind, name, sharing};

/// The crash handler, the abort and the assertion's machinery take fewer frames than this.
const MAX_HANDLER_FRAMES: usize = 24;
/// The signal handler's return into the C library comes within this many frames.
const MAX_SIGNAL_FRAMES: usize = 6;
/// A method's own frames, and those of the glue that calls it for an op.
const MAX_FOLDED_FRAMES: usize = 4;
/// Libraries are loaded at page boundaries, so these bits of an address are the same in every run.
pub(super) const PAGE_MASK: u64 = 0xfff;

/// What a frame has to do with the crash.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Role {
    Responsible,
    /// Passed over, and why.
    Skipped(String),
    /// Further out than the responsible frame.
    Caller,
}

impl Role {
    pub(crate) fn is_responsible(&self) -> bool {
        *self == Self::Responsible
    }
}

impl fmt::Display for Role {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Responsible => f.pad("responsible"),
            Self::Skipped(why) => f.pad(&format!("skipped: {why}")),
            Self::Caller => f.pad("caller"),
        }
    }
}

#[derive(Default)]
pub(super) struct Culprit {
    pub function: Option<String>,
    pub place: Option<String>,
    /// The innermost function that no list skips, where a rule passed the blame on from it.
    pub passed_over: Option<String>,
    /// The index of the responsible frame.
    pub index: Option<usize>,
    /// The index of the innermost frame outside the crash handler.
    pub start: usize,
    skipped: HashMap<usize, String>,
}

impl Culprit {
    /// One that no frame stands for.
    pub(super) fn named(function: Option<String>) -> Self {
        Self { function, ..Self::default() }
    }

    /// A helper that overwrote the frames of its callers says less than the pass or the fold that can be found instead.
    pub(super) fn acquit_helper_on_a_wrecked_stack(&mut self, frames: &[Frame]) {
        let ends_nowhere = frames.last().is_some_and(|last| last.name().is_none() && last.module.is_none());
        if ends_nowhere
            && self.index.is_some_and(|index| blamable_name(&frames[index]).is_none() && self.place.is_none())
        {
            (self.function, self.index) = (None, None);
        }
    }

    pub(crate) fn role(&self, index: usize) -> Role {
        match self.skipped.get(&index) {
            _ if self.index == Some(index) => Role::Responsible,
            _ if index < self.start => Role::Skipped(describe(Group::Handler).to_owned()),
            Some(why) => Role::Skipped(why.clone()),
            None => Role::Caller,
        }
    }
}

/// Finds the culprit. The function that the failure line names is put into `frames` as the innermost.
pub(super) fn find(failure: &Failure, frames: &mut Vec<Frame>) -> Culprit {
    let start = handler_length(frames);
    let origin = failure.origin.as_ref().filter(|origin| origin.name().is_some());
    if let Some(origin) = origin {
        frames.insert(start, origin.clone());
    }
    let mut search = Search { frames, failure, culprit: Culprit { start, ..Culprit::default() } };
    match failure.kind {
        Kind::StackOverflow => search.cycle(),
        Kind::Hang | Kind::OutOfMemory => search.pass(),
        _ => search.innermost(start + usize::from(origin.is_some())),
    }
    search.culprit
}

fn group(frame: &Frame) -> Option<Group> {
    rules::classify(frame).map(|(group, _)| group)
}

fn named_group(frame: &Frame) -> Option<Group> {
    frame.name().and_then(|_| group(frame))
}

/// How many frames only report the crash.
fn handler_length(frames: &[Frame]) -> usize {
    let (mut length, mut signalled) = (0, false);
    for (index, frame) in frames.iter().enumerate().take(MAX_HANDLER_FRAMES) {
        match group(frame) {
            Some(Group::Handler) => length = index + 1,
            // In a stripped binary the handler is nameless, and ends where it returns into the C library.
            Some(Group::System) if !signalled && index < MAX_SIGNAL_FRAMES && is_signal_return(frames, index) => {
                length = index + 1;
            }
            Some(Group::System) => {}
            _ if index > length + MAX_SIGNAL_FRAMES / 2 => break,
            _ => continue,
        }
        signalled |= frame.name().is_none_or(|name| matches!(name, "__restore_rt" | "_sigtramp" | "raise" | "abort"));
    }
    length
}

/// The C library's frames at the bottom of a short stack are nameless too, but nothing of the tool follows them.
fn is_signal_return(frames: &[Frame], index: usize) -> bool {
    let starts_thread = |next: &Frame| match next.name() {
        Some(name) => name.starts_with("__libc_start") || name.contains("clone"),
        None => index + 2 == frames.len() && group(next) == Some(Group::System),
    };
    frames[index].name().is_none() && !frames.get(index + 1).is_some_and(starts_thread)
}

fn describe(group: Group) -> &'static str {
    match group {
        Group::Handler => "reports the crash",
        Group::System => "system library",
        Group::Helper => "helper",
        Group::Core => "IR core",
        Group::Glue => "glue",
        Group::Driver | Group::SharedDriver => "driver",
        Group::PassManager => "pass manager",
        Group::StartUp => "start-up",
        Group::Keep => "kept",
    }
}

/// The name under which a frame would be blamed, if it has one and is not plumbing.
fn blamable_name(frame: &Frame) -> Option<String> {
    match group(frame) {
        None => frame.name().map(str::to_owned),
        Some(Group::Glue) => {
            let is_own_code = |name: &String| !name.is_empty() && group(&Frame::named(name, None)).is_none();
            name::hidden_in(frame.symbol()).into_iter().find(is_own_code)
        }
        Some(_) => None,
    }
}

/// Those between the crash handler and the pass manager.
pub(super) fn blamable_names(frames: &[Frame]) -> Vec<String> {
    let is_inside = |frame: &&Frame| !matches!(group(frame), Some(Group::PassManager | Group::StartUp));
    frames.iter().skip(handler_length(frames)).take_while(is_inside).filter_map(blamable_name).collect()
}

struct Search<'a> {
    frames: &'a [Frame],
    failure: &'a Failure,
    culprit: Culprit,
}

impl Search<'_> {
    /// `first_real` is the first frame of the trace itself that lies outside the handler.
    fn innermost(&mut self, first_real: usize) {
        let mut after_abort = self.failure.kind.is_check();
        let (mut fallback, mut helper) = (None, None);
        for (index, frame) in self.frames.iter().enumerate().skip(self.culprit.start) {
            let rule = rules::classify(frame);
            let mut excuse = self.excuse(index, after_abort && index >= first_real);
            if excuse.is_none() && rule.is_none() && sharing::is_context_free(frame) && !rules::is_kept(frame) {
                helper = helper.or(Some(index));
                excuse = Some("a helper that is given no op");
            }
            if excuse.is_none() && self.blame(index) {
                self.culprit.passed_over = helper.and_then(|helper| Some(self.frames[helper].name()?.to_owned()));
                return self.unfold(index);
            }
            let group = rule.as_ref().map(|(group, _)| *group);
            after_abort &= index < first_real || group == Some(Group::System);
            let ruled = rule.map(|(group, pattern)| format!("{} ({pattern})", describe(group)));
            let why = ruled.or(excuse.map(str::to_owned)).unwrap_or_else(|| "no name and no module".to_owned());
            self.culprit.skipped.insert(index, why);
            match group {
                Some(Group::SharedDriver) if helper.is_none() => return self.blame_plumbing(index),
                Some(Group::SharedDriver | Group::PassManager | Group::StartUp) => break,
                Some(Group::System) => {}
                _ => fallback = fallback.or(frame.name().map(|_| index)),
            }
        }
        // With no caller to blame, the helper is all there is.
        if helper.is_some_and(|helper| self.blame(helper)) {
            return;
        }
        match fallback {
            Some(index) if self.frames.len() > first_real => self.blame_plumbing(index),
            _ => self.blame_file(),
        }
    }

    /// Names a function that the linker may have folded after the op that its callers work on.
    fn unfold(&mut self, index: usize) {
        let Some(blamed) = self.culprit.function.clone().filter(|_| self.culprit.place.is_none()) else { return };
        let mut function = blamed.clone();
        for caller in self.frames[index + 1..].iter().map_while(blamable_name).take(MAX_FOLDED_FRAMES) {
            match sharing::unfolded(&function, &caller) {
                Some(unfolded) => function = unfolded,
                None if caller == function => {}
                None => break,
            }
        }
        if function != blamed {
            self.culprit.passed_over.get_or_insert(blamed);
            self.culprit.function = Some(function);
        }
    }

    /// Why a frame that no rule skips is still not to blame.
    fn excuse(&self, index: usize, follows_abort: bool) -> Option<&'static str> {
        let frame = &self.frames[index];
        let origin = self.failure.origin.as_ref().filter(|origin| origin.name().is_some());
        let unstripped = || {
            let own_code = self.frames.iter().skip(self.culprit.start + usize::from(origin.is_some()));
            own_code.clone().any(Frame::is_local)
                && own_code.clone().any(|f| f.module == frame.module && f.name().is_some())
        };
        match frame.name() {
            Some(name) if origin.is_some_and(|origin| origin.name() == Some(name) && group(origin).is_some()) => {
                Some("the helper whose assertion failed")
            }
            Some(_) if follows_abort && frame.at_entry => Some("named after the function that follows it"),
            Some(name) if is_interface_call(name, self.frames[..index].last()) => Some("calls an interface"),
            None if follows_abort && self.failure.kind != Kind::Assertion => Some("reports the crash"),
            None if matches!(self.frames.get(index + 1).and_then(named_group), Some(Group::Helper | Group::Core)) => {
                Some("a nameless part of a helper")
            }
            None if unstripped() => Some("a nameless piece of a neighbouring function"),
            _ => None,
        }
    }

    /// Blames a frame unless it is plumbing.
    fn blame(&mut self, index: usize) -> bool {
        let frame = &self.frames[index];
        if frame.name().is_some() {
            self.culprit.function = blamable_name(frame);
        } else if group(frame).is_none() {
            self.culprit.place = self.place(index);
            self.culprit.function = self.culprit.place.as_ref().and_then(|_| self.named_caller(index));
        }
        let blamed = self.culprit.function.is_some() || self.culprit.place.is_some();
        self.culprit.index = blamed.then_some(index);
        blamed
    }

    fn blame_plumbing(&mut self, index: usize) {
        self.culprit.function = self.frames[index].name().map(str::to_owned);
        self.culprit.index = Some(index);
    }

    /// Without a trace, the file that the failure line names is all there is.
    fn blame_file(&mut self) {
        let is_own_file = self.failure.origin.as_ref().is_some_and(|origin| group(origin).is_none());
        let location = self.failure.location.as_ref().filter(|_| is_own_file);
        self.culprit.function = location.and_then(|location| Some(location.rsplit_once(':')?.0.to_owned()));
    }

    /// Names nameless code by its offset in its page and the distance to the next frame, which a trace has whether it
    /// gives addresses or offsets. The callee serves best, since it is the same from every caller.
    fn place(&self, index: usize) -> Option<String> {
        let frame = &self.frames[index];
        let Some(module) = frame.module.as_ref() else {
            return frame.file.as_ref()?.rsplit('/').next().map(str::to_owned);
        };
        let address = frame.address?;
        let callee = self.frames[..index].iter().skip(self.culprit.start).next_back();
        let neighbour = callee.filter(|callee| callee.module == frame.module).or(self.frames.get(index + 1));
        let distance = match neighbour.and_then(|neighbour| Some((&neighbour.module, neighbour.address?))) {
            Some((module, neighbour)) if *module == frame.module => neighbour.abs_diff(address),
            // Modules lie at any distance from each other.
            Some((_, caller)) => caller & PAGE_MASK,
            None => 0,
        };
        // An executable goes by the name of its link in one format and by its own in another.
        let module =
            module.split('.').next().unwrap_or_default().trim_end_matches(|c: char| c == '-' || c.is_ascii_digit());
        Some(format!("{module}@{:03x}.{distance:x}", address & PAGE_MASK))
    }

    fn named_caller(&self, index: usize) -> Option<String> {
        let within_reach = |frame: &&Frame| {
            !matches!(group(frame), Some(Group::Driver | Group::SharedDriver | Group::PassManager | Group::StartUp))
        };
        self.frames.iter().skip(index + 1).take_while(within_reach).find_map(blamable_name)
    }

    /// The stack runs out at any frame of a cycle, so the choice among them must not depend on their order.
    fn cycle(&mut self) {
        let mut visits: HashMap<String, Vec<usize>> = HashMap::new();
        for (index, frame) in self.frames.iter().enumerate().skip(self.culprit.start) {
            visits.entry(frame.label()).or_default().push(index);
        }
        let most = visits.values().map(Vec::len).max().unwrap_or_default();
        let mut cycle: Vec<usize> = visits.values().filter(|at| at.len() >= 3.max(most / 8)).map(|at| at[1]).collect();
        cycle.sort_by_cached_key(|&index| {
            let frame = &self.frames[index];
            let name = blamable_name(frame);
            (name.is_none(), name, frame.name().map(str::to_owned), frame.module.clone(), frame.address, index)
        });
        let Some(&first) = cycle.first() else { return self.innermost(self.culprit.start) };
        if !cycle.iter().any(|&index| self.blame(index)) {
            self.blame_plumbing(first);
        }
        self.skip_up_to_culprit("where the stack happened to run out");
    }

    /// Time and memory run out at any frame, so the pass is blamed: the outermost frame under the pass manager.
    fn pass(&mut self) {
        let is_outside = |frame| matches!(group(frame), Some(Group::PassManager | Group::StartUp));
        let start = self.culprit.start;
        let length = self.frames.iter().skip(start).take_while(|frame| !is_outside(frame)).count();
        if (start..start + length).rev().any(|index| self.blame(index)) {
            self.skip_up_to_culprit("where the process happened to be");
        }
    }

    fn skip_up_to_culprit(&mut self, why: &str) {
        let inner = self.culprit.start..self.culprit.index.unwrap_or_default();
        self.culprit.skipped.extend(inner.map(|index| (index, why.to_owned())));
    }
}

/// Whether `name` only dispatches to a model, or failed to for want of one.
fn is_interface_call(name: &str, callee: Option<&Frame>) -> bool {
    let Some((class, method)) = name.rsplit_once("::") else { return false };
    let through_model =
        callee.and_then(Frame::name).is_some_and(|callee| callee.ends_with(&format!("Model::{method}")));
    through_model
        || class.ends_with("OpInterface") && method.starts_with("get") && callee.is_none_or(|f| group(f).is_some())
}
