//! A tool that is held at its first read of standard input, and forked there for each run.

use std::ffi::OsString;
use std::fs;
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use super::ptrace::{self, Tracee};
use super::registers::Registers;
use crate::exec::binary::AddressSpace;
use crate::exec::coverage::Coverage;
use crate::exec::procfs;
use crate::exec::watch::Session;

/// What to do when the tool first reads its input.
#[derive(Clone)]
pub(in crate::exec) struct Plan {
    /// The tool is the process that has all of these among its own.
    pub(in crate::exec) arguments: Vec<String>,
    pub(in crate::exec) at_input: AtInput,
    pub(in crate::exec) coverage: Option<Arc<Coverage>>,
    pub(in crate::exec) watch: Option<Arc<Mutex<Session>>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::exec) enum AtInput {
    /// Serve, unless a wrapper is waiting for the tool.
    Serve,
    ServeDespiteWrapper,
    /// These two show whether a wrapper does more than pass on how the tool ended.
    Succeed,
    Die,
}

/// Why a tool cannot be forked.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum Obstacle {
    #[error("SHAKEDOWN_NO_PTRACE is set")]
    Declined,
    #[error("only x86-64 programs can be traced")]
    Processor,
    #[error("this system does not allow ptrace")]
    Denied,
    #[error("it does not work when traced, as with LeakSanitizer (ASAN_OPTIONS=detect_leaks=0 turns that off)")]
    Untraceable,
    #[error("its input is read by a script or a helper, not by the tool itself")]
    OtherReader,
    #[error("its wrapper does more than start the tool and pass on its status")]
    Wrapper,
    #[error("its wrapper redirects its input or output")]
    Redirected,
    #[error("it starts threads or processes before it reads its input")]
    Threads,
    #[error("it has files or shared memory open before it reads its input")]
    SharedState,
    #[error("it could not be forked")]
    Failed,
}

impl Plan {
    pub(super) fn is_tool(&self, arguments: &[OsString]) -> bool {
        self.arguments.iter().all(|argument| arguments.contains(&argument.into())) && !procfs::is_script(arguments)
    }
}

/// Whether a fork of this process would do just what the process would. `pipes` are the inodes that it was given.
pub(super) fn check(process: Tracee, space: &AddressSpace, pipes: [u64; 3]) -> Result<(), Obstacle> {
    let inode = |path: PathBuf| fs::metadata(path).ok().map(|file| file.ino());
    let open = |number: &str| inode(procfs::path(process.0, &format!("fd/{number}")));
    if ["0", "1", "2"].map(open) != pipes.map(Some) {
        return Err(Obstacle::Redirected);
    }
    if procfs::list(process.0, "task").len() > 1 || !procfs::children(process.0).is_empty() {
        return Err(Obstacle::Threads);
    }
    // What our own parent left open is shared by new processes too.
    let is_own = |number: &String| {
        !matches!(number.as_str(), "0" | "1" | "2") && open(number) != inode(format!("/proc/self/fd/{number}").into())
    };
    if space.shares_memory || procfs::list(process.0, "fd").iter().any(is_own) {
        return Err(Obstacle::SharedState);
    }
    Ok(())
}

pub(super) struct Server {
    pub(super) process: Tracee,
    /// As it entered the read.
    pub(super) registers: Registers,
    /// Where the C library keeps the id of the main thread.
    pub(super) thread_id_at: Option<u64>,
}

impl Server {
    /// A copy that is stopped just before the read. The server gets no signal when it ends.
    pub(super) fn fork(&self) -> io::Result<Tracee> {
        let flags = if self.thread_id_at.is_some() { libc::CLONE_CHILD_SETTID as u64 } else { 0 };
        let arguments = [flags, 0, 0, self.thread_id_at.unwrap_or(0)];
        let id = self.process.call(self.registers, libc::SYS_clone, &arguments)?;
        let fork = Tracee(rustix::process::Pid::from_raw(id as i32).ok_or(io::ErrorKind::NotFound)?);
        ptrace::wait(Some(fork))?;
        fork.set_registers(self.registers.before_the_call())?;
        Ok(fork)
    }

    pub(super) fn reap(&self, fork: Tracee) -> io::Result<()> {
        let options = (libc::__WALL | libc::WNOHANG) as u64;
        self.process.call(self.registers, libc::SYS_wait4, &[fork.id() as u64, 0, options]).map(drop)
    }
}
