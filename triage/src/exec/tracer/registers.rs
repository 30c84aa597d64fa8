//! The registers of a stopped thread on x86-64, and how calls use them.

use libc::c_long;
#[cfg(target_arch = "x86_64")]
use libc::user_regs_struct as Raw;

use crate::exec::binary::DwarfRegisters;

const SYSCALL_BYTES: u64 = 2;

/// Nothing is traced on other processors. This only lets the tracer compile there.
#[cfg(not(target_arch = "x86_64"))]
#[derive(Clone, Copy)]
#[rustfmt::skip]
struct Raw {
    rax: u64, rbx: u64, rcx: u64, rdx: u64, rsi: u64, rdi: u64, rbp: u64, rsp: u64, rip: u64, orig_rax: u64,
    r8: u64, r9: u64, r10: u64, r11: u64, r12: u64, r13: u64, r14: u64, r15: u64,
}

#[derive(Clone, Copy)]
#[repr(transparent)]
pub(super) struct Registers(Raw);

impl Registers {
    pub(super) fn instruction(&self) -> u64 {
        self.0.rip
    }

    pub(super) fn stack(&self) -> u64 {
        self.0.rsp
    }

    /// Of the function or the system call that it is leaving.
    pub(super) fn result(&self) -> u64 {
        self.0.rax
    }

    pub(super) fn at(self, instruction: u64) -> Self {
        Self(Raw { rip: instruction, ..self.0 })
    }

    pub(super) fn with_stack(self, rsp: u64) -> Self {
        Self(Raw { rsp, ..self.0 })
    }

    pub(super) fn with_result(self, rax: u64) -> Self {
        Self(Raw { rax, ..self.0 })
    }

    /// One of the first four of the function that it is entering.
    pub(super) fn argument(&self, index: usize) -> u64 {
        [self.0.rdi, self.0.rsi, self.0.rdx, self.0.rcx][index]
    }

    pub(super) fn with_argument(mut self, index: usize, value: u64) -> Self {
        *[&mut self.0.rdi, &mut self.0.rsi, &mut self.0.rdx, &mut self.0.rcx][index] = value;
        self
    }

    /// The system call that it is entering, and its first argument.
    pub(super) fn entering(&self) -> Option<(c_long, u64)> {
        let is_entry = self.0.rax as i64 == -i64::from(libc::ENOSYS);
        is_entry.then_some((self.0.orig_rax as c_long, self.0.rdi))
    }

    /// At the entry of a system call, with another in its place.
    pub(super) fn calling(self, number: c_long, arguments: &[u64]) -> Self {
        let [rdi, rsi, rdx, r10, r8, r9] = std::array::from_fn(|index| arguments.get(index).copied().unwrap_or(0));
        Self(Raw { orig_rax: number as u64, rdi, rsi, rdx, r10, r8, r9, ..self.0 })
    }

    /// From the entry of a system call, back to the instruction that makes it.
    pub(super) fn before_the_call(self) -> Self {
        Self(Raw { rax: self.0.orig_rax, orig_rax: u64::MAX, rip: self.0.rip.wrapping_sub(SYSCALL_BYTES), ..self.0 })
    }

    pub(super) fn for_dwarf(&self) -> DwarfRegisters {
        let Raw { rax, rdx, rcx, rbx, rsi, rdi, rbp, rsp, r8, r9, r10, r11, r12, r13, r14, r15, rip, .. } = self.0;
        [rax, rdx, rcx, rbx, rsi, rdi, rbp, rsp, r8, r9, r10, r11, r12, r13, r14, r15, rip]
    }
}
