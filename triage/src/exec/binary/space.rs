//! Where a process has its executable and libraries.

use std::cell::OnceCell;
use std::ffi::OsString;
use std::ops::Range;
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use percent_encoding::{AsciiSet, percent_decode, percent_encode};
use procfs_core::FromRead;
use procfs_core::process::{MMPermissions, MMapPath, MemoryMap, MemoryMaps};
use rustix::process::Pid;

use super::Binary;
use crate::exec::procfs;

pub(in crate::exec) struct AddressSpace {
    modules: Vec<Module>,
    /// Whether it can write to memory that a fork would share with it.
    pub(in crate::exec) shares_memory: bool,
}

struct Module {
    path: PathBuf,
    range: Range<u64>,
    binary: OnceCell<Option<Arc<Binary>>>,
}

/// An address in a process, and the same in the file that is mapped there.
#[derive(Clone)]
pub(in crate::exec) struct Location {
    pub(in crate::exec) address: u64,
    pub(in crate::exec) in_binary: Option<(Arc<Binary>, u64)>,
}

impl AddressSpace {
    pub(in crate::exec) fn of(process: Pid) -> Self {
        let mut space = Self { modules: Vec::new(), shares_memory: false };
        // The parser takes only UTF-8, which a path need not be. The kernel has escaped a newline in it already.
        const ESCAPED: &AsciiSet = &AsciiSet::EMPTY.add(b'%');
        let maps = percent_encode(&procfs::read(process, "maps"), ESCAPED).to_string().replace("\\012", "%0A");
        MemoryMaps::from_read(maps.as_bytes()).into_iter().flatten().for_each(|map| space.add(map));
        space
    }

    fn add(&mut self, map: MemoryMap) {
        self.shares_memory |= map.perms.contains(MMPermissions::WRITE | MMPermissions::SHARED);
        let MMapPath::Path(path) = map.pathname else { return };
        let path = percent_decode(path.as_os_str().as_encoded_bytes()).collect();
        let path = PathBuf::from(OsString::from_vec(path));
        let (range, is_head) = (map.address.0..map.address.1, map.offset == 0);
        match self.modules.last_mut().filter(|module| module.path == path) {
            // Several segments of a small file can begin in its first page.
            Some(module) if !is_head || module.range.end == range.start => module.range.end = range.end,
            _ if is_head && path.is_absolute() && !path.to_string_lossy().starts_with("/memfd:") => {
                self.modules.push(Module { path, range, binary: OnceCell::new() });
            }
            _ => {}
        }
    }

    pub(in crate::exec) fn files(&self) -> impl Iterator<Item = &Path> {
        self.modules.iter().map(|module| module.path.as_path())
    }

    /// The first binary whose path is wanted, and how far its addresses were moved.
    pub(in crate::exec) fn find(&self, is_wanted: impl Fn(&Path) -> bool) -> Option<(&Arc<Binary>, u64)> {
        self.modules.iter().find(|module| is_wanted(&module.path))?.loaded()
    }

    /// Where the process has this address of a file, unless that is not loaded or has been rebuilt.
    pub(in crate::exec) fn address_of(&self, (binary, address): &(Arc<Binary>, u64)) -> Option<u64> {
        let (_, bias) = self.find(|path| path == binary.path()).filter(|(loaded, _)| Arc::ptr_eq(loaded, binary))?;
        Some(address.wrapping_add(bias))
    }

    pub(in crate::exec) fn locate(&self, address: u64) -> Location {
        let loaded = self.modules.iter().find(|module| module.range.contains(&address)).and_then(Module::loaded);
        Location { address, in_binary: loaded.map(|(binary, bias)| (Arc::clone(binary), address.wrapping_sub(bias))) }
    }
}

impl Module {
    fn loaded(&self) -> Option<(&Arc<Binary>, u64)> {
        let binary = self.binary.get_or_init(|| Binary::open(&self.path)).as_ref()?;
        Some((binary, self.range.start.wrapping_sub(binary.start)))
    }
}
