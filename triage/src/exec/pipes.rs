//! Feeds a child and collects what it prints, without blocking and in bounded memory.
//!
//! The forks of a server share its pipes, so the pipes outlive a run.

use std::fs::File;
use std::io::{self, ErrorKind, PipeReader, PipeWriter, Write};
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd};
use std::process::Command;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::{Errno, ioctl_fionbio, ioctl_fionread};
use rustix::pipe::fcntl_setpipe_size;

use super::lock;

const CHUNK: usize = 64 << 10;
/// The end of a log is kept as well as its start, since that is where a stack trace is.
const TAIL: usize = 256 << 10;
pub(super) const LOG_BYTES: usize = 16 << 20;
const LOG_PIPE_BYTES: usize = 1 << 20;

pub(super) struct Pipes {
    /// The child's end, by which the pipe is opened again for the next input.
    stdin: PipeReader,
    writer: Option<File>,
    pub(super) stdout: Capture,
    pub(super) stderr: Capture,
}

impl Pipes {
    /// Also gives a second end to write to the command's standard input with.
    pub(super) fn attach(command: &mut Command) -> io::Result<(Self, PipeWriter)> {
        let ((stdin, writer), (stdout, out), (stderr, log)) = (io::pipe()?, io::pipe()?, io::pipe()?);
        command.stdin(stdin.try_clone()?).stdout(out).stderr(log);
        ioctl_fionbio(&writer, true)?;
        let (stdout, stderr) = (Capture::new(stdout)?, Capture::new(stderr)?);
        Ok((Self { stdin, writer: Some(OwnedFd::from(writer.try_clone()?).into()), stdout, stderr }, writer))
    }

    /// The inodes of standard input, output and error.
    pub(super) fn inodes(&self) -> io::Result<[u64; 3]> {
        let inode = |pipe: &PipeReader| rustix::fs::fstat(pipe).map(|pipe| pipe.st_ino);
        Ok([inode(&self.stdin)?, inode(&self.stdout.stream.pipe)?, inode(&self.stderr.stream.pipe)?])
    }

    /// Makes ready for a run, whatever the last one left unread.
    pub(super) fn begin(&mut self, input_bytes: usize, is_first: bool) -> io::Result<()> {
        if !is_first {
            io::copy(&mut io::Read::take(&self.stdin, ioctl_fionread(&self.stdin)?), &mut io::sink())?;
            let writer = File::options().write(true).open(format!("/proc/self/fd/{}", self.stdin.as_raw_fd()))?;
            ioctl_fionbio(&writer, true)?;
            self.writer = Some(writer);
        }
        // Generic form is several times as long as custom form.
        self.stdout.begin((32 << 20) + 8 * input_bytes);
        self.stderr.begin(LOG_BYTES);
        // The system may refuse, which only slows a very talkative child.
        let _ = fcntl_setpipe_size(&self.stderr.stream.pipe, LOG_PIPE_BYTES);
        Ok(())
    }

    /// Gives back the room in the log's pipe, of which a user has only so much.
    pub(super) fn rest(&self) {
        let _ = fcntl_setpipe_size(&self.stderr.stream.pipe, CHUNK);
    }

    pub(super) fn is_open(&self) -> bool {
        self.stdout.is_open || self.stderr.is_open
    }

    /// Waits up to `patience` for a pipe or for `bell`, and moves what it can.
    pub(super) fn pump(&mut self, unsent: &mut &[u8], bell: BorrowedFd<'_>, patience: Duration) -> io::Result<()> {
        self.feed(unsent)?;
        let pipes = [
            Some(PollFd::new(&bell, PollFlags::IN)),
            self.writer.as_ref().map(|pipe| PollFd::new(pipe, PollFlags::OUT)),
            self.stdout.watched(PollFlags::IN),
            // LLVM writes its log a few bytes at a time, so only the pipe's closing is worth waking for.
            self.stderr.watched(PollFlags::empty()),
        ];
        let mut open: Vec<_> = pipes.into_iter().flatten().collect();
        match poll(&mut open, Timespec::try_from(patience).ok().as_ref()) {
            Ok(_) | Err(Errno::INTR) => self.drain(),
            Err(error) => Err(error.into()),
        }
    }

    /// Takes what has been printed so far.
    pub(super) fn drain(&mut self) -> io::Result<()> {
        self.stdout.read().and_then(|()| self.stderr.read())
    }

    pub(super) fn feed(&mut self, unsent: &mut &[u8]) -> io::Result<()> {
        let Some(pipe) = &mut self.writer else { return Ok(()) };
        match pipe.write(unsent) {
            Ok(sent) => *unsent = &unsent[sent..],
            Err(error) if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted) => {}
            Err(error) => return Err(error),
        }
        self.writer.take_if(|_| unsent.is_empty());
        Ok(())
    }
}

/// A pipe from the child, and how much this run has taken from it.
pub(super) struct Stream {
    pipe: PipeReader,
    taken: Mutex<usize>,
}

impl Stream {
    /// How many bytes the run has printed.
    pub(super) fn position(&self) -> usize {
        let taken = lock(&self.taken);
        *taken + ioctl_fionread(&self.pipe).unwrap_or_default() as usize
    }
}

pub(super) struct Capture {
    pub(super) stream: Arc<Stream>,
    is_open: bool,
    /// What a server printed before it forked, and so what each run begins with.
    preamble: Vec<u8>,
    bytes: Vec<u8>,
    limit: usize,
    pub(super) is_cut: bool,
}

impl Capture {
    fn new(pipe: PipeReader) -> io::Result<Self> {
        ioctl_fionbio(&pipe, true)?;
        let stream = Arc::new(Stream { pipe, taken: Mutex::new(0) });
        Ok(Self { stream, is_open: true, preamble: Vec::new(), bytes: Vec::new(), limit: 0, is_cut: false })
    }

    fn begin(&mut self, limit: usize) {
        (self.bytes, self.limit, self.is_cut) = (self.preamble.clone(), limit, false);
        *lock(&self.stream.taken) = self.bytes.len();
    }

    pub(super) fn keep_as_preamble(&mut self) {
        self.preamble.clone_from(&self.bytes);
    }

    fn watched(&self, events: PollFlags) -> Option<PollFd<'_>> {
        self.is_open.then(|| PollFd::from_borrowed_fd(self.stream.pipe.as_fd(), events))
    }

    /// Empties the pipe, unless the child fills it as fast.
    fn read(&mut self) -> io::Result<()> {
        let mut taken = lock(&self.stream.taken);
        let enough = *taken + LOG_PIPE_BYTES;
        while self.is_open && *taken < enough {
            self.bytes.reserve(CHUNK);
            match rustix::io::read(&self.stream.pipe, rustix::buffer::spare_capacity(&mut self.bytes)) {
                Ok(0) => self.is_open = false,
                Ok(count) => *taken += count,
                Err(Errno::INTR) => {}
                Err(Errno::AGAIN) => break,
                Err(error) => return Err(error.into()),
            }
            if self.bytes.len() > self.limit + 2 * TAIL {
                self.bytes.drain(self.limit..self.bytes.len() - TAIL);
                self.is_cut = true;
            }
        }
        Ok(())
    }

    pub(super) fn tail(&self) -> &[u8] {
        &self.bytes[self.bytes.len().saturating_sub(CHUNK)..]
    }

    /// All of it, if it is MLIR's bytecode, or starts like another binary format.
    pub(super) fn bytecode(&self) -> Option<Vec<u8>> {
        let is_binary = self.bytes.starts_with(b"ML\xefR") || self.bytes.iter().take(16).any(|&byte| byte == 0);
        (is_binary && !self.is_cut).then(|| self.bytes.clone())
    }

    pub(super) fn take_text(&mut self) -> String {
        let mut bytes = std::mem::take(&mut self.bytes);
        if self.is_cut {
            bytes.splice(self.limit..self.limit, *b"\n[output cut here]\n");
        }
        bytes.shrink_to_fit();
        String::from_utf8(bytes).unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned())
    }
}
