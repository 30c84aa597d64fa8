//! The system calls that are left to a program's own code, and to the runner around it.
//!
//! They read files, get memory, run threads and print. None reaches the network or another process, or changes a file.

use std::collections::BTreeMap;
use std::io;
use std::os::unix::process::CommandExt;
use std::process::Command;

use anyhow::Result;
use libc::{c_int, c_long};
use seccompiler::SeccompCmpOp::{Eq, MaskedEq};
use seccompiler::{
    BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCondition, SeccompFilter, SeccompRule, TargetArch,
};

use super::confine;

#[rustfmt::skip]
const ALLOWED: &[c_long] = {
    use libc::*;
    &[
        SYS_brk, SYS_madvise, SYS_membarrier, SYS_mmap, SYS_mprotect, SYS_mremap, SYS_munmap,
        SYS_close, SYS_dup, SYS_dup3, SYS_lseek, SYS_pipe2, SYS_ppoll, SYS_pread64, SYS_read, SYS_readv, SYS_write, SYS_writev,
        // A runtime waits for its own threads with these.
        SYS_epoll_create1, SYS_epoll_ctl, SYS_epoll_pwait, SYS_eventfd2,
        SYS_faccessat, SYS_faccessat2, SYS_fstat, SYS_fstatfs, SYS_getcwd, SYS_getdents64, SYS_newfstatat, SYS_readlinkat,
        SYS_statfs, SYS_statx,
        SYS_futex, SYS_rseq, SYS_sched_getaffinity, SYS_sched_yield, SYS_set_robust_list, SYS_set_tid_address,
        SYS_restart_syscall, SYS_rt_sigaction, SYS_rt_sigprocmask, SYS_rt_sigreturn, SYS_sigaltstack,
        SYS_clock_getres, SYS_clock_gettime, SYS_clock_nanosleep, SYS_gettimeofday, SYS_nanosleep,
        SYS_getegid, SYS_geteuid, SYS_getgid, SYS_getpid, SYS_getppid, SYS_getrandom, SYS_getrusage, SYS_gettid, SYS_getuid,
        SYS_sysinfo, SYS_uname,
        // The runner has yet to start. Whatever else is executed is held in the same way.
        SYS_execve, SYS_exit, SYS_exit_group, SYS_wait4,
    ]
};
/// Older forms of the same, which later processors lack.
#[cfg(target_arch = "x86_64")]
const ALLOWED_HERE: &[c_long] = {
    use libc::*;
    &[
        SYS_access,
        SYS_arch_prctl,
        SYS_dup2,
        SYS_epoll_wait,
        SYS_getpgrp,
        SYS_lstat,
        SYS_pipe,
        SYS_poll,
        SYS_readlink,
        SYS_stat,
    ]
};
#[cfg(not(target_arch = "x86_64"))]
const ALLOWED_HERE: &[c_long] = &[];

const NAMESPACES: c_int = libc::CLONE_NEWCGROUP
    | libc::CLONE_NEWIPC
    | libc::CLONE_NEWNET
    | libc::CLONE_NEWNS
    | libc::CLONE_NEWPID
    | libc::CLONE_NEWUSER
    | libc::CLONE_NEWUTS;

/// Whether this kernel and processor take a filter.
pub(crate) fn can_filter_system_calls() -> bool {
    // SAFETY: the call fails, and changes nothing. Only a kernel with filters gets as far as the null pointer.
    unsafe { libc::prctl(libc::PR_SET_SECCOMP, libc::SECCOMP_MODE_FILTER as libc::c_ulong, 0_usize) };
    io::Error::last_os_error().raw_os_error() == Some(libc::EFAULT) && architecture().is_ok()
}

fn architecture() -> Result<TargetArch> {
    Ok(std::env::consts::ARCH.try_into()?)
}

/// Has every other call of `command` fail. A script around a runner may also start processes and redirect them.
pub(super) fn restrict(command: &mut Command, is_script: bool) -> Result<()> {
    let filter = filter(is_script)?;
    let apply = move || seccompiler::apply_filter(&filter).map_err(|_| io::Error::last_os_error());
    // SAFETY: that makes two system calls, and neither allocates nor takes a lock.
    unsafe { command.pre_exec(apply) };
    Ok(())
}

fn filter(is_script: bool) -> Result<BpfProgram> {
    let rule = |argument, test, value: c_int| {
        SeccompRule::new(vec![SeccompCondition::new(argument, SeccompCmpArgLen::Dword, test, value as u64)?])
    };
    let one_of = |argument, values: &[c_int]| -> Result<Vec<_>, _> {
        values.iter().map(|&value| rule(argument, Eq, value)).collect()
    };
    let without = |argument, bits: c_int| rule(argument, MaskedEq(bits as u64), 0);
    let mut calls: BTreeMap<_, _> = ALLOWED.iter().chain(ALLOWED_HERE).map(|&call| (call, Vec::new())).collect();
    // A thread and a fork of the server send no signal when they end. `fork`, `system` and `popen` ask for one.
    let exit_signal = if is_script { 0 } else { libc::CSIGNAL };
    let mut opening = vec![without(2, libc::O_ACCMODE | libc::O_CREAT | libc::O_TRUNC)?];
    if is_script {
        opening.push(rule(2, MaskedEq(libc::O_ACCMODE as u64), libc::O_WRONLY)?);
        #[cfg(target_arch = "x86_64")]
        calls.insert(libc::SYS_vfork, Vec::new());
    }
    let on_descriptors = [libc::F_DUPFD, libc::F_DUPFD_CLOEXEC, libc::F_GETFD, libc::F_SETFD, libc::F_GETFL];
    calls.extend([
        (libc::SYS_clone, vec![without(0, NAMESPACES | libc::CLONE_UNTRACED | exit_signal)?]),
        (libc::SYS_openat, opening),
        (libc::SYS_fcntl, one_of(1, &on_descriptors)?),
        (libc::SYS_ioctl, one_of(1, &[libc::TCGETS as c_int, libc::FIOCLEX as c_int])?),
        (libc::SYS_prctl, one_of(0, &[libc::PR_SET_NAME, libc::PR_GET_NAME])?),
        (libc::SYS_prlimit64, one_of(0, &[0])?),
    ]);
    // A filter cannot tell a process's own id. Without this call, `abort` ends it with another signal.
    if confine::can_scope_signals() {
        calls.insert(libc::SYS_tgkill, Vec::new());
    }
    // With this error a C library falls back from a newer call, such as `clone3`, to one that is listed.
    let refusal = SeccompAction::Errno(libc::ENOSYS as u32);
    Ok(SeccompFilter::new(calls, refusal, SeccompAction::Allow, architecture()?)?.try_into()?)
}
