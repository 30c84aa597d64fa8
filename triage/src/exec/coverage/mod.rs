//! Which basic blocks of a tool have run, found without rebuilding it.
//!
//! A copy of its code in memory has a breakpoint on every block, and each process maps that copy over its own. A
//! breakpoint is taken out of the copy at its first hit, for all processes at once, and so costs nothing afterwards.

mod blocks;
mod saved;
mod symbols;

use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;
use std::path::PathBuf;
use std::sync::atomic::{AtomicU8, AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};

use anyhow::{Context, Result};
use memmap2::{MmapMut, MmapOptions, MmapRaw};
use rustix::fs::{MemfdFlags, memfd_create};
use rustix::mm::{MapFlags, ProtFlags};

use super::BREAKPOINT;
use super::binary::{Binary, PAGE};
pub(super) use blocks::find as find_blocks;
pub(crate) use symbols::{EntryKind, EntryPoint};

/// Part of the name of anything in MLIR's C++ or C interface.
const MLIR: &str = "mlir";
const HUGE_PAGE: u64 = 2 << 20;

/// A basic block of one tool, for as long as its [`Coverage`] lives.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Block {
    image: u32,
    index: u32,
}

/// Blocks that a run was the first to reach, with nothing printed in between.
#[derive(Clone, Debug)]
pub(crate) struct NewBlocks {
    /// How many bytes it had written to standard error by then.
    pub(crate) log_offset: usize,
    pub(crate) blocks: Vec<Block>,
}

pub(crate) struct Coverage {
    images: Vec<Image>,
    reached: AtomicUsize,
    /// What an empty program reaches, in order.
    baseline: OnceLock<Vec<Block>>,
}

/// The code of one binary, with breakpoints.
pub(super) struct Image {
    pub(super) binary: Arc<Binary>,
    pub(super) file: File,
    /// The address in the binary of the first page.
    pub(super) start: u64,
    code: MmapRaw,
    /// The offset of each block in `code`, in order, and the byte that its breakpoint stands for.
    offsets: Vec<u32>,
    first_bytes: Vec<u8>,
}

impl Coverage {
    /// Of those among a process's files that are built on MLIR. The first is the executable, which always counts.
    pub(super) fn of(files: &[PathBuf]) -> Result<Self> {
        let binaries = files.iter().filter_map(|path| Binary::open(path)).enumerate();
        let wanted = binaries.filter(|(index, binary)| *index == 0 || binary.links_with(MLIR));
        let images = wanted.filter_map(|(_, binary)| Image::of(binary).transpose()).collect::<Result<_>>();
        let images = images.context("cannot copy the target's code to count its blocks")?;
        Ok(Self { images, reached: AtomicUsize::new(0), baseline: OnceLock::new() })
    }

    /// How many blocks have been reached, beyond those of an empty program.
    pub(crate) fn blocks(&self) -> usize {
        self.reached.load(Ordering::Relaxed)
    }

    pub(crate) fn total(&self) -> usize {
        self.images.iter().map(|image| image.offsets.len()).sum()
    }

    /// The executable and the libraries that are counted.
    pub(crate) fn files(&self) -> Vec<PathBuf> {
        self.images.iter().map(|image| image.binary.path().to_owned()).collect()
    }

    /// The blocks that [`Self::blocks`] counts, in order.
    pub(crate) fn reached(&self) -> Vec<Block> {
        let baseline = self.baseline.get().map_or(&[][..], Vec::as_slice);
        self.all().filter(|&block| self.has_run(block) && baseline.binary_search(&block).is_err()).collect()
    }

    /// Makes blocks new again, to learn what else reaches them.
    pub(crate) fn forget(&self, blocks: &[Block]) {
        let forgotten =
            blocks.iter().filter(|&&block| self.byte(block).swap(BREAKPOINT, Ordering::Relaxed) != BREAKPOINT);
        self.reached.fetch_sub(forgotten.count(), Ordering::Relaxed);
    }

    /// Takes out a block's breakpoint, and says whether it was still there.
    pub(crate) fn reach(&self, block: Block) -> bool {
        let first = self.images[block.image as usize].first_bytes[block.index as usize];
        let is_new = self.byte(block).swap(first, Ordering::Relaxed) == BREAKPOINT;
        self.reached.fetch_add(usize::from(is_new), Ordering::Relaxed);
        is_new
    }

    /// Leaves what has run so far out of the count, and says whether anything has.
    pub(super) fn take_as_baseline(&self) -> bool {
        let reached = self.reached();
        self.baseline.get_or_init(|| reached);
        self.reached.swap(0, Ordering::Relaxed) > 0
    }

    pub(super) fn images(&self) -> &[Image] {
        &self.images
    }

    /// The block that starts at this address of a binary.
    pub(super) fn block_at(&self, image: usize, address: u64) -> Option<Block> {
        let offset = u32::try_from(address.checked_sub(self.images[image].start)?).ok()?;
        let index = self.images[image].offsets.binary_search(&offset).ok()?;
        Some(Block { image: image as u32, index: index as u32 })
    }

    fn all(&self) -> impl Iterator<Item = Block> {
        let blocks = |(image, number): (&Image, u32)| {
            (0..image.offsets.len() as u32).map(move |index| Block { image: number, index })
        };
        self.images.iter().zip(0..).flat_map(blocks)
    }

    pub(crate) fn has_run(&self, block: Block) -> bool {
        self.byte(block).load(Ordering::Relaxed) != BREAKPOINT
    }

    fn byte(&self, block: Block) -> &AtomicU8 {
        let image = &self.images[block.image as usize];
        // SAFETY: every offset lies in the mapping, which lives as long as `self` and is only accessed atomically.
        unsafe { AtomicU8::from_ptr(image.code.as_mut_ptr().add(image.offsets[block.index as usize] as usize)) }
    }
}

impl Image {
    fn of(binary: Arc<Binary>) -> Result<Option<Self>> {
        let Some(text) = binary.section(".text") else { return Ok(None) };
        // The first page stays, since the file is known by it.
        let start = (text.address / PAGE * PAGE).max(binary.start() + PAGE);
        let from = (text.in_file.start as u64 + start).saturating_sub(text.address) as usize;
        let to = text.in_file.end.next_multiple_of(PAGE as usize).min(binary.bytes().len());
        let Some(original) = binary.bytes().get(from..to).filter(|code| u32::try_from(code.len()).is_ok()) else {
            return Ok(None);
        };
        let offsets = blocks::find(original, start, &binary.functions());
        if offsets.is_empty() {
            return Ok(None);
        }
        let first_bytes = offsets.iter().map(|&offset| original[offset as usize]).collect();
        let file = File::from(memfd_create("shakedown-coverage", MemfdFlags::CLOEXEC)?);
        let offset = start % HUGE_PAGE;
        file.set_len((offset + original.len() as u64).next_multiple_of(HUGE_PAGE))?;
        file.write_all_at(original, offset)?;
        if original.len() as u64 >= HUGE_PAGE {
            use_huge_pages(&file)?;
        }
        let code = MmapOptions::new().offset(offset).len(original.len()).map_raw(&file)?;
        for &offset in &offsets {
            // SAFETY: the mapping is as long as `original`, in which the offsets lie, and nobody else has it yet.
            unsafe { code.as_mut_ptr().add(offset as usize).write(BREAKPOINT) };
        }
        Ok(Some(Self { binary, file, start, code, offsets, first_bytes }))
    }

    pub(super) fn length(&self) -> u64 {
        self.code.len() as u64
    }

    /// Where the first page is in `file`. It lies in its huge page as it does in the binary.
    pub(super) fn offset(&self) -> u64 {
        self.start % HUGE_PAGE
    }
}

/// Each fork maps the code anew, with a fault for every few small pages that it runs. Linux before 6.1 declines.
fn use_huge_pages(file: &File) -> io::Result<()> {
    let length = file.metadata()?.len() as usize;
    let room = MmapRaw::from(MmapMut::map_anon(length + HUGE_PAGE as usize)?);
    let aligned = room.as_mut_ptr().map_addr(|address| address.next_multiple_of(HUGE_PAGE as usize)).cast();
    // SAFETY: the range lies in `room`, which nothing refers to and which unmaps it. The advice changes no byte.
    unsafe {
        rustix::mm::mmap(aligned, length, ProtFlags::READ, MapFlags::SHARED | MapFlags::FIXED, file, 0)?;
        if libc::madvise(aligned, length, libc::MADV_COLLAPSE) != 0 {
            tracing::debug!("the code is in small pages: {}", io::Error::last_os_error());
        }
    }
    Ok(())
}
