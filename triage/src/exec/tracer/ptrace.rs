//! The calls to `ptrace` and `wait4`, made safe. They work only on the thread that attached.

use std::io;
use std::ptr::null_mut;
use std::time::Duration;

use libc::{c_int, c_long, c_void};
use rustix::process::{Pid, Signal, WaitId, WaitIdOptions, kill_process, waitid};

use super::registers::Registers;
use crate::exec::Exit;

const PTRACE_EVENT_STOP: c_int = 128;

/// A thread that is traced, or a child that is only waited for.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Tracee(pub(super) Pid);

pub(super) enum Event {
    Ended {
        exit: Exit,
        cpu: Duration,
    },
    /// It enters or leaves a system call.
    Syscall,
    /// It has started a thread or a process.
    Spawned,
    Executed,
    /// It is new, or was told to stop.
    Paused,
    Signal(c_int),
}

/// The next event of `tracee`, or of any child or tracee of this thread. It fails when none is left.
pub(super) fn wait(tracee: Option<Tracee>) -> io::Result<(Tracee, Event)> {
    let (which, mut status) = (tracee.map_or(-1, Tracee::id), 0);
    // SAFETY: `rusage` is plain numbers.
    let mut usage: libc::rusage = unsafe { std::mem::zeroed() };
    let pid = loop {
        // SAFETY: both pointers are to values of the right type that outlive the call.
        match checked(unsafe { libc::wait4(which, &mut status, libc::__WALL | libc::__WNOTHREAD, &mut usage) }) {
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            pid => break Pid::from_raw(pid?).ok_or(io::ErrorKind::NotFound)?,
        }
    };
    let time =
        |time: libc::timeval| Duration::from_secs(time.tv_sec as u64) + Duration::from_micros(time.tv_usec as u64);
    let cpu = time(usage.ru_utime) + time(usage.ru_stime);
    let event = match status >> 16 {
        _ if libc::WIFEXITED(status) => Event::Ended { exit: Exit::Code(libc::WEXITSTATUS(status)), cpu },
        _ if libc::WIFSIGNALED(status) => Event::Ended { exit: Exit::Signal(libc::WTERMSIG(status)), cpu },
        0 if libc::WSTOPSIG(status) == libc::SIGTRAP | 0x80 => Event::Syscall,
        0 => Event::Signal(libc::WSTOPSIG(status)),
        libc::PTRACE_EVENT_EXEC => Event::Executed,
        PTRACE_EVENT_STOP => Event::Paused,
        _ => Event::Spawned,
    };
    Ok((Tracee(pid), event))
}

fn checked<T: From<i8> + PartialEq>(result: T) -> io::Result<T> {
    if result == T::from(-1) { Err(io::Error::last_os_error()) } else { Ok(result) }
}

impl Tracee {
    pub(super) fn id(self) -> c_int {
        self.0.as_raw_nonzero().get()
    }

    /// # Safety
    /// Where the request takes `data` for a pointer, it must be valid for what the request does with it.
    unsafe fn request(self, request: c_long, address: u64, data: *mut c_void) -> io::Result<()> {
        // SAFETY: `address` is in the tracee, and the caller vouches for `data`.
        checked(unsafe { libc::syscall(libc::SYS_ptrace, request, c_long::from(self.id()), address, data) }).map(drop)
    }

    fn order(self, request: c_long, address: u64, number: u64) -> io::Result<()> {
        // SAFETY: the requests that come here take their data as a number.
        unsafe { self.request(request, address, number as *mut c_void) }
    }

    /// Follows it and all that it starts. They are killed if this thread ends, however it ends.
    pub(super) fn seize(self) -> io::Result<()> {
        let follow = libc::PTRACE_O_TRACECLONE | libc::PTRACE_O_TRACEFORK | libc::PTRACE_O_TRACEVFORK;
        let options = follow | libc::PTRACE_O_TRACEEXEC | libc::PTRACE_O_TRACESYSGOOD | libc::PTRACE_O_EXITKILL;
        self.order(libc::PTRACE_SEIZE as c_long, 0, options as u64)
    }

    /// Lets it go on, with a signal unless that is 0. One that was killed meanwhile reports its end all the same.
    pub(super) fn resume(self, signal: c_int, until_a_syscall: bool) {
        let request = if until_a_syscall { libc::PTRACE_SYSCALL } else { libc::PTRACE_CONT };
        let _ = self.order(request as c_long, 0, signal as u64);
    }

    /// Lets it run one instruction, after which it gets `SIGTRAP`.
    pub(super) fn resume_for_one_instruction(self) {
        let _ = self.order(libc::PTRACE_SINGLESTEP as c_long, 0, 0);
    }

    pub(super) fn kill(self) {
        let _ = kill_process(self.0, Signal::KILL);
    }

    /// Whether it has an event to come, if only its end.
    pub(super) fn is_traced_here(self) -> bool {
        let any = WaitIdOptions::from_bits_retain((libc::__WALL | libc::__WNOTHREAD) as u32);
        waitid(WaitId::Pid(self.0), any | WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT).is_ok()
    }

    /// What it has just started, or the id that it had before it executed a program.
    pub(super) fn other_party(self) -> Option<Self> {
        let mut id: libc::c_ulong = 0;
        // SAFETY: the request writes one `c_ulong`.
        unsafe { self.request(libc::PTRACE_GETEVENTMSG as c_long, 0, (&raw mut id).cast()) }.ok()?;
        Pid::from_raw(id as c_int).map(Self)
    }

    fn transfer(self, request: c_long, registers: &mut Registers) -> io::Result<()> {
        let mut buffer =
            libc::iovec { iov_base: std::ptr::from_mut(registers).cast(), iov_len: size_of::<Registers>() };
        // SAFETY: the request reads or writes no more than the buffer's length.
        unsafe { self.request(request, libc::NT_PRSTATUS as u64, (&raw mut buffer).cast()) }?;
        // A 32-bit program has fewer.
        if buffer.iov_len == size_of::<Registers>() { Ok(()) } else { Err(io::ErrorKind::Unsupported.into()) }
    }

    pub(super) fn registers(self) -> io::Result<Registers> {
        // SAFETY: registers are plain numbers.
        let mut registers: Registers = unsafe { std::mem::zeroed() };
        self.transfer(libc::PTRACE_GETREGSET as c_long, &mut registers).map(|()| registers)
    }

    pub(super) fn set_registers(self, mut registers: Registers) -> io::Result<()> {
        self.transfer(libc::PTRACE_SETREGSET as c_long, &mut registers)
    }

    pub(super) fn peek(self, address: u64) -> io::Result<u64> {
        let mut word = 0_u64;
        // SAFETY: the request writes one word.
        unsafe { self.request(libc::PTRACE_PEEKDATA as c_long, address, (&raw mut word).cast()) }.map(|()| word)
    }

    /// Also writes to code, of which the process then has its own copy.
    pub(super) fn poke(self, address: u64, word: u64) -> io::Result<()> {
        self.order(libc::PTRACE_POKEDATA as c_long, address, word)
    }

    /// Has a thread that is entering a system call make another first. It ends up where it was, as `entry` says.
    pub(super) fn call(self, entry: Registers, number: c_long, arguments: &[u64]) -> io::Result<u64> {
        self.set_registers(entry.calling(number, arguments))?;
        self.step()?;
        let result = self.registers()?.result();
        self.set_registers(entry.before_the_call())?;
        self.step()?;
        match result as i64 {
            error @ -4095..0 => Err(io::Error::from_raw_os_error(-error as c_int)),
            _ => Ok(result),
        }
    }

    /// Has a thread that is entering a system call exit with status 0 instead, once it is resumed.
    pub(super) fn exit_instead(self, entry: Registers) -> io::Result<()> {
        self.set_registers(entry.calling(libc::SYS_exit_group, &[0]))
    }

    /// To its next entry to a system call, or exit from one.
    fn step(self) -> io::Result<()> {
        loop {
            // SAFETY: the request takes no data.
            unsafe { self.request(libc::PTRACE_SYSCALL as c_long, 0, null_mut()) }?;
            match wait(Some(self))?.1 {
                Event::Syscall => return Ok(()),
                Event::Ended { .. } => return Err(io::ErrorKind::NotFound.into()),
                _ => {}
            }
        }
    }
}
