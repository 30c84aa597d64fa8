//! Executables and libraries on disk: their functions, their names, and how to unwind through them.

mod mapping;
mod names;
mod space;
mod unwind;

use std::ops::Range;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::{Duration, SystemTime};

use memmap2::Mmap;
use object::read::elf::ElfFile64;
use object::{Object, ObjectSection, ObjectSegment};

use super::{lock, trouble};
pub(crate) use names::demangle;
pub(super) use space::{AddressSpace, Location};
pub(super) use unwind::{DwarfRegisters, unwind};

pub(super) const PAGE: u64 = 4096;

static OPEN: Mutex<Vec<Arc<Binary>>> = Mutex::new(Vec::new());

/// What changes when a file is replaced, rewritten or made unusable.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Stamp {
    inode: u64,
    pub(super) size: u64,
    changed: (i64, i64),
}

impl Stamp {
    pub(super) fn of(path: &Path) -> Option<Self> {
        let file = path.metadata().ok().filter(|file| file.is_file())?;
        Some(Self { inode: file.ino(), size: file.size(), changed: (file.ctime(), file.ctime_nsec()) })
    }

    pub(super) fn may_be_after(&self, time: SystemTime) -> bool {
        /// The clock that stamps files is up to one tick of the kernel behind.
        const LAG: Duration = Duration::from_millis(10);
        let time = (time - LAG).duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default();
        self.changed >= (time.as_secs() as i64, time.subsec_nanos().into())
    }
}

/// An ELF file. Addresses are those that it was linked at.
pub(super) struct Binary {
    path: PathBuf,
    stamp: Stamp,
    bytes: Mmap,
    /// The address of its first page.
    start: u64,
    segments: Vec<Section>,
    tables: Option<unwind::Tables>,
    names: names::Names,
}

#[derive(Clone)]
pub(super) struct Section {
    pub(super) address: u64,
    pub(super) in_file: Range<usize>,
}

impl Binary {
    /// The file as it is now. What is learned of it is kept until it changes.
    pub(super) fn open(path: &Path) -> Option<Arc<Self>> {
        let stamp = Stamp::of(path)?;
        let mut open = lock(&OPEN);
        open.retain(|binary| binary.path != path || binary.stamp == stamp);
        if let Some(binary) = open.iter().find(|binary| binary.path == path) {
            return Some(Arc::clone(binary));
        }
        let bytes = trouble::if_present(mapping::map(path))?;
        let elf: ElfFile64<'_> = ElfFile64::parse(&*bytes).ok()?;
        let start = elf.segments().map(|segment| segment.address()).min()? / PAGE * PAGE;
        let tables = unwind::Tables::of(&elf);
        let segments = elf.segments().map(|segment| {
            let (offset, size) = segment.file_range();
            Section { address: segment.address(), in_file: offset as usize..offset.saturating_add(size) as usize }
        });
        let segments = segments.collect();
        let binary =
            Self { path: path.to_owned(), stamp, bytes, start, segments, tables, names: names::Names::default() };
        open.push(Arc::new(binary));
        open.last().cloned()
    }

    /// Has the next [`Self::open`] learn all anew, if an error was only for want of a descriptor.
    fn forget_if_missed(&self, error: &std::io::Error) {
        if trouble::note_if_missed(error) {
            lock(&OPEN).retain(|binary| binary.path != self.path);
        }
    }

    pub(super) fn path(&self) -> &Path {
        &self.path
    }

    pub(super) fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// The bytes that are loaded at these addresses.
    pub(super) fn read(&self, addresses: Range<u64>) -> Option<&[u8]> {
        let holds = |segment: &&Section| {
            (0..segment.in_file.len() as u64).contains(&addresses.start.wrapping_sub(segment.address))
        };
        let segment = self.segments.iter().find(holds)?;
        let offset = |address: u64| usize::try_from(address - segment.address).ok();
        self.bytes.get(segment.in_file.clone())?.get(offset(addresses.start)?..offset(addresses.end)?)
    }

    pub(super) fn start(&self) -> u64 {
        self.start
    }

    pub(super) fn section(&self, name: &str) -> Option<Section> {
        section(&self.elf()?, name)
    }

    fn elf(&self) -> Option<ElfFile64<'_>> {
        ElfFile64::parse(&*self.bytes).ok()
    }
}

/// The linker's hash of an ELF file, if it wrote one.
pub(crate) fn build_id(path: &Path) -> Option<Vec<u8>> {
    Some(Binary::open(path)?.elf()?.build_id().ok()??.to_vec())
}

fn section(elf: &ElfFile64<'_>, name: &str) -> Option<Section> {
    let section = elf.section_by_name(name)?;
    let start = usize::try_from(section.file_range()?.0).ok()?;
    Some(Section { address: section.address(), in_file: start..start + section.data().ok()?.len() })
}
