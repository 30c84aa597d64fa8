//! Gives a process the code with breakpoints in place of its own, and notes which of them it hits.

use std::io;
use std::os::fd::AsRawFd;
use std::sync::Arc;

use super::ptrace::Tracee;
use super::registers::Registers;
use crate::exec::binary::AddressSpace;
use crate::exec::coverage::{Coverage, Image, NewBlocks};
use crate::exec::pipes::Stream;

/// Below the part of the stack that a function may use without claiming it.
const FREE_STACK: u64 = 512;

pub(super) struct CoverageObserver {
    coverage: Option<Arc<Coverage>>,
    log: Arc<Stream>,
    armed: Vec<Armed>,
    new_blocks: Vec<NewBlocks>,
}

struct Armed {
    process: Tracee,
    image: usize,
    bias: u64,
}

impl CoverageObserver {
    pub(super) fn new(coverage: Option<Arc<Coverage>>, log: Arc<Stream>) -> Self {
        Self { coverage, log, armed: Vec::new(), new_blocks: Vec::new() }
    }

    /// For a process that is entering a system call. It may be called again when more libraries are loaded.
    pub(super) fn arm(&mut self, process: Tracee, entry: Registers) {
        let Some(coverage) = &self.coverage else { return };
        let space = AddressSpace::of(process.0);
        for (index, image) in coverage.images().iter().enumerate() {
            let is_armed = self.armed.iter().any(|armed| armed.process == process && armed.image == index);
            // The blocks of a file that has been rebuilt lie elsewhere.
            let loaded = space.find(|path| path == image.binary.path());
            if let Some((_, bias)) = loaded.filter(|(binary, _)| !is_armed && Arc::ptr_eq(binary, &image.binary)) {
                match map(process, entry, image, bias) {
                    Ok(()) => self.armed.push(Armed { process, image: index, bias }),
                    Err(error) => tracing::debug!("no coverage of {}: {error}", image.binary.path().display()),
                }
            }
        }
    }

    /// For a process that has become another program.
    pub(super) fn forget(&mut self, process: Tracee) {
        self.armed.retain(|armed| armed.process != process);
    }

    /// Whether the trap was one of these breakpoints. If so it is gone, and the thread can go on.
    pub(super) fn trapped(&mut self, thread: Tracee) -> bool {
        let Some((coverage, registers)) = self.coverage.as_ref().zip(thread.registers().ok()) else { return false };
        let address = registers.instruction().wrapping_sub(1);
        let block =
            self.armed.iter().find_map(|armed| coverage.block_at(armed.image, address.wrapping_sub(armed.bias)));
        let Some(block) = block else { return false };
        // Another thread or process may have got there first.
        if coverage.reach(block) {
            let log_offset = self.log.position();
            match self.new_blocks.last_mut().filter(|last| last.log_offset == log_offset) {
                Some(last) => last.blocks.push(block),
                None => self.new_blocks.push(NewBlocks { log_offset, blocks: vec![block] }),
            }
        }
        thread.set_registers(registers.at(address)).is_ok()
    }

    pub(super) fn take(&mut self) -> Vec<NewBlocks> {
        std::mem::take(&mut self.new_blocks)
    }
}

/// The process opens the image by way of this thread, the only one of ours that its confinement lets it see into.
fn map(process: Tracee, entry: Registers, image: &Image, bias: u64) -> io::Result<()> {
    let path = format!("/proc/{}/fd/{}\0", rustix::thread::gettid().as_raw_nonzero(), image.file.as_raw_fd());
    let path_at = entry.stack() - FREE_STACK;
    for (part, address) in path.as_bytes().chunks(8).zip((path_at..).step_by(8)) {
        process.poke(address, part.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte)))?;
    }
    let file = process.call(entry, libc::SYS_openat, &[0, path_at, libc::O_RDONLY as u64])?;
    let (access, flags) = ((libc::PROT_READ | libc::PROT_EXEC) as u64, (libc::MAP_PRIVATE | libc::MAP_FIXED) as u64);
    let arguments = [image.start.wrapping_add(bias), image.length(), access, flags, file, image.offset()];
    let mapped = process.call(entry, libc::SYS_mmap, &arguments);
    process.call(entry, libc::SYS_close, &[file]).and(mapped).map(drop)
}
