//! Takes the stack of a crash from the stopped process.
//!
//! The signal is passed on, so that LLVM's handler prints what the tool was doing. When the handler calls `backtrace`,
//! the stack is read and the process ended: that gives the very frames of a pasted log, and saves the time that naming
//! them would take it. If the handler never gets there, the stack as it was at the signal counts.

use super::ptrace::Tracee;
use super::registers::Registers;
use crate::exec::binary::{AddressSpace, Binary, unwind};
use crate::exec::stack::{MOST_FRAMES, Stack};
use crate::exec::{BREAKPOINT, Exit, procfs};

pub(super) const CRASHES: [i32; 7] =
    [libc::SIGABRT, libc::SIGBUS, libc::SIGFPE, libc::SIGILL, libc::SIGSEGV, libc::SIGSYS, libc::SIGTRAP];

#[derive(Default)]
pub(super) struct CrashObserver {
    /// A signal that the process may yet survive.
    pending: Option<Fault>,
    fatal: Option<Stack>,
}

struct Fault {
    thread: Tracee,
    space: AddressSpace,
    stack: Stack,
    /// The address of `backtrace`, and the word that the breakpoint there replaced.
    breakpoint: Option<(u64, u64)>,
}

impl CrashObserver {
    /// Returns the signal to deliver.
    pub(super) fn signalled(&mut self, thread: Tracee, signal: i32) -> i32 {
        let Some(registers) = CRASHES.contains(&signal).then(|| thread.registers().ok()).flatten() else {
            return signal;
        };
        match &mut self.pending {
            Some(fault) if signal == libc::SIGTRAP && fault.is_at_breakpoint(&registers) => {
                fault.take_from_handler(thread, registers);
                fault.stack.signal
            }
            Some(fault) if fault.thread != thread || fault.stack.is_from_handler => signal,
            Some(fault) => {
                let again = unwind(thread.0, &fault.space, registers.for_dwarf(), MOST_FRAMES);
                if !again.is_in_a_handler {
                    (fault.stack.locations, fault.stack.signal) = (again.frames, signal);
                }
                signal
            }
            None if self.fatal.is_some() => signal,
            None => {
                self.pending = Fault::new(thread, signal, &registers);
                signal
            }
        }
    }

    pub(super) fn ended(&mut self, thread: Tracee, exit: Exit) {
        let stack = self.pending.take_if(|fault| fault.thread == thread).map(|fault| fault.stack);
        if let Some(stack) = stack.filter(|stack| stack.is_from_handler || matches!(exit, Exit::Signal(_))) {
            self.fatal = Some(stack);
        }
    }

    pub(super) fn into_stack(self) -> Option<Stack> {
        self.fatal
    }
}

impl Fault {
    fn new(thread: Tracee, signal: i32, registers: &Registers) -> Option<Self> {
        // An interpreter's stack says nothing of its script, which mostly passes on what happened to the tool.
        let arguments = Some(procfs::arguments(thread.0)).filter(|arguments| !procfs::is_script(arguments))?;
        let space = AddressSpace::of(thread.0);
        let locations = unwind(thread.0, &space, registers.for_dwarf(), MOST_FRAMES).frames;
        let breakpoint = space.find(Binary::is_libc).and_then(|(libc, bias)| {
            let address = libc.backtrace()?.wrapping_add(bias);
            let word = thread.peek(address).ok()?;
            thread.poke(address, word & !0xff | u64::from(BREAKPOINT)).ok().map(|()| (address, word))
        });
        let (executable, files) = (arguments.first()?.into(), space.files().map(Into::into).collect());
        let stack = Stack { locations, signal, executable, files, is_from_handler: false };
        Some(Self { thread, space, stack, breakpoint })
    }

    fn is_at_breakpoint(&self, registers: &Registers) -> bool {
        self.breakpoint.is_some_and(|(address, _)| registers.instruction() == address + 1)
    }

    /// LLVM's handler has put back the default action by now, so the signal that is delivered next ends the process.
    fn take_from_handler(&mut self, thread: Tracee, registers: Registers) {
        let Some((address, word)) = self.breakpoint else { return };
        let registers = registers.at(address);
        let _ = thread.poke(address, word).and_then(|()| thread.set_registers(registers));
        if !self.stack.is_from_handler {
            let frames = unwind(thread.0, &self.space, registers.for_dwarf(), MOST_FRAMES + 1).frames;
            (self.stack.locations, self.stack.is_from_handler) = (frames.into_iter().skip(1).collect(), true);
        }
    }
}
