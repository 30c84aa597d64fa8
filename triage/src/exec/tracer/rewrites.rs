//! Stops a process wherever MLIR runs a pass, a pattern or a fold, and does what its [`Session`] asks for.
//!
//! The functions that call them get a breakpoint. Their return addresses, and the callback by which the pattern
//! applicator asks whether it may try a pattern, are made to point to the first page, so that a fault reports them.

use std::io;
use std::sync::{Arc, Mutex};

use rustc_hash::FxHashMap;

use super::ptrace::Tracee;
use super::registers::Registers;
use crate::exec::binary::AddressSpace;
use crate::exec::pipes::Stream;
use crate::exec::watch::{Function, Objects, Progress, Rewrite, Rewriter, Session};
use crate::exec::{BREAKPOINT, lock};

const RETURNED: u64 = 0xd01;
const MAY_APPLY: u64 = 0xd02;
const PRINTING: u64 = 0xd03;
/// A rewrite takes two or three stops, so this bounds what watching adds to a run at about a second.
const MOST_REWRITES: usize = 20_000;
/// Below the part of the stack that a function may use without claiming it, with room for `OpPrintingFlags`.
const FREE_STACK: u64 = 1024;

/// How a thread goes on after a stop that was ours.
pub(super) enum Resume {
    Run,
    OneInstruction,
}

/// The state of one run.
pub(super) struct RewriteObserver {
    session: Arc<Mutex<Session>>,
    log: Arc<Stream>,
    space: AddressSpace,
    functions: Vec<(Function, u64)>,
    /// By address, with the byte that each stands for.
    breakpoints: FxHashMap<u64, (Breakpoint, u8)>,
    /// The breakpoint that is out for one instruction.
    stepping_over: Option<(u64, Breakpoint)>,
    /// The blocks that get a breakpoint when the watched code is next entered.
    unarmed: Vec<(u64, usize)>,
    calls: Vec<Call>,
    applied: usize,
    /// The outermost op, and whether it may have changed since it was printed.
    root: Option<u64>,
    is_dirty: bool,
    printing: Option<Printing>,
    has_let_go: bool,
}

#[derive(Clone, Copy)]
enum Breakpoint {
    Entry(Function),
    Block(usize),
}

/// A call of one of MLIR's functions that has not returned.
struct Call {
    function: Function,
    op: u64,
    /// Where its return address was, and what it was.
    slot: u64,
    returns_to: u64,
    /// The applicator's own `canApply`, or 0.
    may_apply: u64,
    /// The rewrite that is under way in it.
    rewrite: Option<usize>,
}

struct Printing {
    /// With these, the thread stops again where it did.
    saved: Registers,
    /// The function that is running.
    step: Function,
    log_offset: usize,
}

impl RewriteObserver {
    /// For a process that is stopped before it reads its input.
    pub(super) fn new(process: Tracee, session: Arc<Mutex<Session>>, log: Arc<Stream>) -> Self {
        let space = AddressSpace::of(process.0);
        let (functions, code) = {
            let mut session = lock(&session);
            (session.functions(&space), session.watch.code.clone())
        };
        let starts = code.iter().flat_map(|code| code.starts()).zip(0..);
        let unarmed =
            starts.filter_map(|((binary, at), block)| Some((space.address_of(&(Arc::clone(binary), at))?, block)));
        let mut observer = Self {
            unarmed: unarmed.collect(),
            session,
            log,
            space,
            functions: functions.clone(),
            breakpoints: FxHashMap::default(),
            stepping_over: None,
            calls: Vec::new(),
            applied: 0,
            root: None,
            is_dirty: true,
            printing: None,
            has_let_go: false,
        };
        for (function, address) in functions {
            if !matches!(function, Function::NewFlags | Function::ErrorStream | Function::Print) {
                observer.insert(process, address, Breakpoint::Entry(function));
            }
        }
        if code.is_some_and(|code| code.rewriters.is_empty()) {
            observer.arm(process);
        }
        observer
    }

    /// `None` if the signal is the process's own.
    pub(super) fn signalled(&mut self, thread: Tracee, signal: i32) -> Option<Resume> {
        if let Some((address, breakpoint)) = self.stepping_over.take() {
            self.insert(thread, address, breakpoint);
            if signal == libc::SIGTRAP {
                return Some(Resume::Run);
            }
        }
        let (registers, session) = (thread.registers().ok()?, Arc::clone(&self.session));
        let (session, trap) = (&mut *lock(&session), registers.instruction().wrapping_sub(1));
        let next = match (signal, registers.instruction()) {
            (libc::SIGSEGV, RETURNED) => self.returned(thread, registers, session),
            (libc::SIGSEGV, MAY_APPLY) => self.may_apply(thread, registers, session),
            (libc::SIGSEGV, PRINTING) => self.go_on_printing(thread, registers, session),
            (libc::SIGTRAP, _) if self.breakpoints.contains_key(&trap) => {
                self.trapped(thread, registers.at(trap), session)
            }
            _ => None,
        };
        thread.set_registers(next?).ok()?;
        Some(if self.stepping_over.is_some() { Resume::OneInstruction } else { Resume::Run })
    }

    /// Puts the return addresses back, so that the stack of a crash can be read.
    pub(super) fn let_go(&mut self, thread: Tracee) {
        if !std::mem::replace(&mut self.has_let_go, true) {
            lock(&self.session).trace.died_printing = self.printing.is_some();
            self.calls.iter().for_each(|call| drop(thread.poke(call.slot, call.returns_to)));
        }
    }

    fn insert(&mut self, thread: Tracee, address: u64, breakpoint: Breakpoint) {
        if !self.breakpoints.contains_key(&address)
            && let Ok(byte) = swap(thread, address, BREAKPOINT)
        {
            self.breakpoints.insert(address, (breakpoint, byte));
        }
    }

    fn arm(&mut self, thread: Tracee) {
        for (address, block) in std::mem::take(&mut self.unarmed) {
            self.insert(thread, address, Breakpoint::Block(block));
        }
    }

    fn trapped(&mut self, thread: Tracee, registers: Registers, session: &mut Session) -> Option<Registers> {
        let address = registers.instruction();
        let (breakpoint, byte) = *self.breakpoints.get(&address)?;
        let mut next = registers;
        match breakpoint {
            Breakpoint::Block(block) if self.is_in_watched_code(session) => session.trace.blocks.push(block),
            Breakpoint::Block(block) => self.unarmed.push((address, block)),
            Breakpoint::Entry(_) if self.has_let_go || session.trace.is_cut => {}
            Breakpoint::Entry(function) => {
                next = self.entered(thread, function, registers, session)?;
                if next.instruction() != address {
                    return Some(next);
                }
                self.stepping_over = Some((address, breakpoint));
            }
        }
        self.breakpoints.remove(&address);
        swap(thread, address, byte).ok().map(|_| next)
    }

    fn is_in_watched_code(&self, session: &Session) -> bool {
        let innermost = self.calls.iter().rev().find_map(|call| session.trace.rewrites.get(call.rewrite?));
        session.watch.code.as_ref().is_some_and(|code| {
            code.rewriters.is_empty() || innermost.is_some_and(|rewrite| code.rewriters.contains(&rewrite.by.name))
        })
    }

    fn entered(
        &mut self,
        thread: Tracee,
        function: Function,
        registers: Registers,
        session: &mut Session,
    ) -> Option<Registers> {
        let is_fold = matches!(function, Function::Fold | Function::FoldWithOperands);
        let op = registers.argument(usize::from(!is_fold));
        let is_forwarded = self.calls.last().is_some_and(|call| call.function == Function::Fold && call.op == op);
        // An op without operands is folded to read its value.
        let reads_constant = function == Function::FoldWithOperands && registers.argument(2) == 0;
        if self.printing.is_some() || is_fold && is_forwarded || reads_constant {
            return Some(registers);
        }
        if function == Function::RunPass && self.calls.is_empty() {
            self.root = Some(op);
        }
        if self.calls.iter().all(|call| call.function == Function::RunPass)
            && let Some(printing) = self.start_printing(thread, registers, session)
        {
            return Some(printing);
        }
        if is_fold && self.is_at_limit(session) {
            return leave(thread, registers, false);
        }
        let (slot, peek) = (registers.stack(), |address| thread.peek(address).ok());
        let returns_to = peek(slot)?;
        thread.poke(slot, RETURNED).ok()?;
        self.calls.push(Call { function, op, slot, returns_to, may_apply: registers.argument(3), rewrite: None });
        let by = match function {
            Function::ApplyPatterns => return Some(registers.with_argument(3, MAY_APPLY)),
            Function::RunPass => session.objects.pass(&peek, &self.space, registers.argument(0)),
            _ => session.objects.fold(&peek, &self.space, op),
        };
        self.begin(thread, by, session);
        Some(registers)
    }

    fn is_at_limit(&self, session: &Session) -> bool {
        session.watch.most_rewrites.is_some_and(|most| self.applied >= most)
    }

    /// Starts a rewrite in the innermost call.
    fn begin(&mut self, thread: Tracee, by: Arc<Rewriter>, session: &mut Session) {
        let (trace, parent) = (&mut session.trace, self.calls.iter().rev().find_map(|call| call.rewrite));
        trace.is_cut |= trace.rewrites.len() == MOST_REWRITES;
        let Some(call) = self.calls.last_mut().filter(|_| !trace.is_cut) else { return };
        call.rewrite = Some(trace.rewrites.len());
        let op = Objects::op_name(&|address| thread.peek(address).ok(), call.op);
        let before = trace
            .printed
            .len()
            .checked_sub(1)
            .filter(|_| !self.is_dirty || parent.is_some() && trace.printed.len() < session.watch.snapshots);
        trace.rewrites.push(Rewrite { by, op, progress: Progress::Unfinished, parent, before, after: None });
        if self.is_in_watched_code(session) {
            self.arm(thread);
        }
    }

    /// Ends the rewrite in the innermost call.
    fn end(&mut self, has_applied: bool, session: &mut Session) {
        let Some(call) = self.calls.last_mut() else { return };
        let Some(rewrite) = call.rewrite.take().and_then(|index| session.trace.rewrites.get_mut(index)) else { return };
        let is_pass = call.function == Function::RunPass;
        rewrite.progress = if has_applied { Progress::Applied } else { Progress::Declined };
        rewrite.after = (has_applied || is_pass).then_some(session.trace.printed.len());
        self.is_dirty |= has_applied || is_pass;
        self.applied += usize::from(has_applied && !is_pass);
    }

    fn may_apply(&mut self, thread: Tracee, registers: Registers, session: &mut Session) -> Option<Registers> {
        let own = self.calls.last()?.may_apply;
        // The applicator goes on to another pattern only when the last one has declined.
        self.end(false, session);
        if self.is_at_limit(session) {
            return leave(thread, registers, false);
        }
        let by = session.objects.pattern(&|address| thread.peek(address).ok(), &self.space, registers.argument(1));
        self.begin(thread, by, session);
        if own == 0 { leave(thread, registers, true) } else { Some(registers.at(own)) }
    }

    fn returned(&mut self, thread: Tracee, registers: Registers, session: &mut Session) -> Option<Registers> {
        self.end(registers.result() & 1 == 1, session);
        if self.calls.last()?.function == Function::RunPass
            && let Some(printing) = self.start_printing(thread, registers, session)
        {
            return Some(printing);
        }
        Some(registers.at(self.calls.pop()?.returns_to))
    }

    /// `None` if no snapshot is due, or none can be taken.
    fn start_printing(&mut self, thread: Tracee, saved: Registers, session: &Session) -> Option<Registers> {
        let is_due = self.is_dirty && self.root.is_some() && session.trace.printed.len() < session.watch.snapshots;
        (is_due && self.address(Function::ErrorStream).and(self.address(Function::Print)).is_some()).then_some(())?;
        let registers = self.call(thread, saved, Function::NewFlags, &[flags_at(saved)])?;
        self.printing = Some(Printing { saved, step: Function::NewFlags, log_offset: self.log.position() });
        Some(registers)
    }

    /// `root->print(llvm::errs(), OpPrintingFlags())`, a call at a time.
    fn go_on_printing(&mut self, thread: Tracee, registers: Registers, session: &mut Session) -> Option<Registers> {
        let Printing { saved, step, log_offset } = self.printing.take()?;
        let (step, arguments) = match step {
            Function::NewFlags => (Function::ErrorStream, Vec::new()),
            Function::ErrorStream => (Function::Print, vec![self.root?, registers.result(), flags_at(saved)]),
            _ => {
                session.trace.printed.push(log_offset..self.log.position());
                self.is_dirty = false;
                return Some(saved);
            }
        };
        self.printing = Some(Printing { saved, step, log_offset });
        self.call(thread, saved, step, &arguments)
    }

    fn address(&self, function: Function) -> Option<u64> {
        self.functions.iter().find(|(other, _)| *other == function).map(|&(_, address)| address)
    }

    fn call(&self, thread: Tracee, saved: Registers, function: Function, arguments: &[u64]) -> Option<Registers> {
        let stack = flags_at(saved) - 8;
        thread.poke(stack, PRINTING).ok()?;
        let registers = saved.at(self.address(function)?).with_stack(stack);
        Some(
            arguments
                .iter()
                .enumerate()
                .fold(registers, |registers, (index, &value)| registers.with_argument(index, value)),
        )
    }
}

fn flags_at(registers: Registers) -> u64 {
    registers.stack().wrapping_sub(FREE_STACK) & !15
}

/// Returns from a function that has just been entered.
pub(super) fn leave(thread: Tracee, registers: Registers, result: bool) -> Option<Registers> {
    let caller = thread.peek(registers.stack()).ok()?;
    Some(registers.at(caller).with_stack(registers.stack() + 8).with_result(result.into()))
}

/// Writes one byte of code, and gives the one that was there.
pub(super) fn swap(thread: Tracee, address: u64, byte: u8) -> io::Result<u8> {
    let word = thread.peek(address)?;
    thread.poke(address, word & !0xff | u64::from(byte)).map(|()| word as u8)
}
