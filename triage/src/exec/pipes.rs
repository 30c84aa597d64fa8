//! Feeds a child and collects what it prints, without blocking and in bounded memory.

use std::io::{self, ErrorKind, Write};
use std::os::fd::AsFd;
use std::process::{Child, ChildStderr, ChildStdin, ChildStdout};
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::{Errno, ioctl_fionbio};
use rustix::pipe::fcntl_setpipe_size;

const CHUNK: usize = 64 << 10;
/// The end of a log is kept as well as its start, since that is where a stack trace is.
const TAIL: usize = 256 << 10;
const LOG_BYTES: usize = 16 << 20;
const LOG_PIPE_BYTES: usize = 1 << 20;

pub(super) struct Pipes<'a> {
    stdin: Option<ChildStdin>,
    unsent: &'a [u8],
    pub(super) stdout: Capture<ChildStdout>,
    pub(super) stderr: Capture<ChildStderr>,
}

impl<'a> Pipes<'a> {
    pub(super) fn new(child: &mut Child, input: &'a [u8]) -> io::Result<Self> {
        let stdin = child.stdin.take();
        stdin.as_ref().map(|pipe| ioctl_fionbio(pipe, true)).transpose()?;
        if let Some(pipe) = &child.stderr {
            ioctl_fionbio(pipe, true)?;
            // The system may refuse, which only slows a very talkative child.
            let _ = fcntl_setpipe_size(pipe, LOG_PIPE_BYTES);
        }
        // Generic form is several times as long as custom form.
        let output_bytes = (32 << 20) + 8 * input.len();
        Ok(Self {
            stdin,
            unsent: input,
            stdout: Capture::new(child.stdout.take(), output_bytes),
            stderr: Capture::new(child.stderr.take(), LOG_BYTES),
        })
    }

    pub(super) fn is_open(&self) -> bool {
        self.stdout.pipe.is_some() || self.stderr.pipe.is_some()
    }

    /// Waits up to `patience` for a pipe to be ready, and moves what it can.
    pub(super) fn pump(&mut self, patience: Duration) -> io::Result<()> {
        let pipes = [
            self.stdin.as_ref().map(|pipe| PollFd::new(pipe, PollFlags::OUT)),
            self.stdout.pipe.as_ref().map(|pipe| PollFd::new(pipe, PollFlags::IN)),
            // LLVM writes its log a few bytes at a time, so only the pipe's closing is worth waking for.
            self.stderr.pipe.as_ref().map(|pipe| PollFd::new(pipe, PollFlags::empty())),
        ];
        let is_open = pipes.each_ref().map(Option::is_some);
        let mut open: Vec<_> = pipes.into_iter().flatten().collect();
        match poll(&mut open, Timespec::try_from(patience).ok().as_ref()) {
            Err(Errno::INTR) => return Ok(()),
            result => result?,
        };
        let mut events = open.iter().map(PollFd::revents);
        let [stdin, stdout, _] = is_open.map(|is_open| is_open && events.next().is_some_and(|e| !e.is_empty()));
        if stdin {
            self.feed();
        }
        if stdout {
            self.stdout.read()?;
        }
        let enough = self.stderr.received + LOG_PIPE_BYTES;
        while self.stderr.read()? && self.stderr.received < enough {}
        Ok(())
    }

    fn feed(&mut self) {
        let Some(pipe) = &mut self.stdin else { return };
        match pipe.write(self.unsent) {
            Ok(sent) => self.unsent = &self.unsent[sent..],
            Err(error) if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted) => {}
            // The child closed its input, which it may.
            Err(_) => self.unsent = &[],
        }
        if self.unsent.is_empty() {
            self.stdin = None;
        }
    }
}

pub(super) struct Capture<P> {
    pipe: Option<P>,
    bytes: Vec<u8>,
    limit: usize,
    pub(super) received: usize,
    pub(super) is_cut: bool,
}

impl<P: AsFd> Capture<P> {
    fn new(pipe: Option<P>, limit: usize) -> Self {
        Self { pipe, bytes: Vec::new(), limit, received: 0, is_cut: false }
    }

    /// Whether there may be more to read at once.
    fn read(&mut self) -> io::Result<bool> {
        let Some(pipe) = &mut self.pipe else { return Ok(false) };
        self.bytes.reserve(CHUNK);
        match rustix::io::read(&*pipe, rustix::buffer::spare_capacity(&mut self.bytes)) {
            Ok(0) => self.pipe = None,
            Ok(count) => self.received += count,
            Err(Errno::INTR | Errno::AGAIN) => return Ok(false),
            Err(error) => return Err(error.into()),
        }
        if self.bytes.len() > self.limit + 2 * TAIL {
            self.bytes.drain(self.limit..self.bytes.len() - TAIL);
            self.is_cut = true;
        }
        Ok(true)
    }

    pub(super) fn tail(&self) -> &[u8] {
        &self.bytes[self.bytes.len().saturating_sub(CHUNK)..]
    }

    pub(super) fn into_text(mut self) -> String {
        if self.is_cut {
            self.bytes.splice(self.limit..self.limit, *b"\n[output cut here]\n");
        }
        String::from_utf8_lossy(&self.bytes).into_owned()
    }
}
