//! Finds which call of `free` gave up the memory that a process then dies of.
//!
//! No call is let through. Each fills its object with its own number, in a form that is no address, so the fault leaves
//! that number in a register. A second run of the same server then stops at that call.

use std::sync::{Arc, Mutex};

use super::ptrace::Tracee;
use super::rewrites::{Resume, leave, swap};
use crate::exec::binary::{AddressSpace, Binary, unwind};
use crate::exec::stack::{MOST_FRAMES, Stack};
use crate::exec::watch::{Frees, Session};
use crate::exec::{BREAKPOINT, lock};

/// Around the number. The low bits leave room for the offset of a field.
const POISON: u64 = 0xa5a5_0000_0000_8000;
/// A call takes about 20 µs, so this bounds a run at a few seconds.
const MOST_CALLS: u32 = 200_000;
const MOST_BYTES: u64 = 512;

pub(super) struct FreeObserver {
    session: Arc<Mutex<Session>>,
    space: AddressSpace,
    /// The address of `free`, and its first byte.
    free: (u64, u8),
    calls: u32,
}

impl FreeObserver {
    /// For a process that is stopped before it reads its input. `None` without glibc.
    pub(super) fn new(process: Tracee, session: Arc<Mutex<Session>>) -> Option<Self> {
        let space = AddressSpace::of(process.0);
        let (libc, bias) = space.find(Binary::is_libc)?;
        let is_free = |(_, name): &(u64, &str)| matches!(*name, "free" | "cfree" | "__libc_free");
        let address = libc.symbols().find(is_free)?.0.wrapping_add(bias);
        Some(Self { free: (address, swap(process, address, BREAKPOINT).ok()?), session, space, calls: 0 })
    }

    /// `None` if the signal is the process's own.
    pub(super) fn signalled(&mut self, thread: Tracee, signal: i32) -> Option<Resume> {
        let (registers, (free, byte)) = (thread.registers().ok()?, self.free);
        let Session { watch, trace, .. } = &mut *lock(&self.session);
        if signal != libc::SIGTRAP || registers.instruction() != free + 1 {
            let poisoned = registers.for_dwarf().into_iter().find(|word| word >> 48 == POISON >> 48);
            let number = poisoned.map(|word| (word >> 16) as u32).filter(|&number| number <= self.calls);
            trace.fatal_free = trace.fatal_free.or(number);
            return None;
        }
        let (registers, object) = (registers.at(free), registers.argument(0));
        self.calls += 1;
        if watch.frees == Some(Frees::StackOf(self.calls)) {
            let locations = unwind(thread.0, &self.space, registers.for_dwarf(), MOST_FRAMES).frames;
            let stack = Stack { locations, signal, executable: "".into(), files: Vec::new(), is_from_handler: false };
            trace.stack_of_free = stack.frames();
        }
        if self.calls == MOST_CALLS {
            swap(thread, free, byte).ok()?;
        }
        // glibc keeps an object's size, and three flags, just before it.
        let size = thread.peek(object.wrapping_sub(8)).map_or(0, |word| (word & !15).saturating_sub(8));
        for offset in (0..size.min(MOST_BYTES)).step_by(8) {
            thread.poke(object + offset, POISON | u64::from(self.calls) << 16).ok()?;
        }
        thread.set_registers(leave(thread, registers, false)?).ok().map(|()| Resume::Run)
    }
}
