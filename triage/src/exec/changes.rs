//! Whether a tool's executable or one of its libraries was written while the tool ran.
//!
//! Copying over a library empties it in every process that has it mapped, and these then crash anywhere.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::{Instant, SystemTime};

use object::elf::{ELFMAG, FileHeader64};
use object::{NativeEndian, pod};

use super::binary::Stamp;
use super::lock;
use super::trouble::Spoiled;

type Header = FileHeader64<NativeEndian>;

static SEEN: Mutex<BTreeMap<PathBuf, Sighting>> = Mutex::new(BTreeMap::new());

/// A file as it was last seen.
#[derive(Clone, Copy)]
struct Sighting {
    stamp: Stamp,
    /// When it was found to have changed. The file's own time may be from the clock of another machine.
    noticed: Option<Instant>,
    is_cut_short: bool,
}

/// `files` are those of a process that was `started` then.
pub(super) fn ensure_unchanged<'a>(files: impl Iterator<Item = &'a PathBuf>, started: Instant) -> Result<(), Spoiled> {
    // All are looked at, so that a build which replaces many spoils one try and not one for each.
    let changed = files.filter_map(|path| {
        let sighting = look_at(path, started)?;
        let has_changed = sighting.noticed.is_some_and(|noticed| noticed >= started);
        let what = if sighting.is_cut_short { "is only partly written" } else { "changed while the target ran" };
        (sighting.is_cut_short || has_changed).then(|| Spoiled(format!("{} {what}", path.display())))
    });
    changed.reduce(|first, _| first).map_or(Ok(()), Err)
}

fn look_at(path: &Path, started: Instant) -> Option<Sighting> {
    let stamp = Stamp::of(path)?;
    let mut seen = lock(&SEEN);
    let has_changed = match seen.get(path) {
        Some(before) if before.stamp == stamp => return Some(*before),
        Some(_) => true,
        None => stamp.may_be_after(SystemTime::now() - started.elapsed()),
    };
    let is_cut_short = is_cut_short(path, stamp.size)?;
    let sighting = Sighting { stamp, noticed: has_changed.then(Instant::now), is_cut_short };
    seen.insert(path.to_owned(), sighting);
    Some(sighting)
}

/// The table of sections comes last in an ELF file. `None` for data, which a tool may well write itself.
fn is_cut_short(path: &Path, size: u64) -> Option<bool> {
    let mut start = Vec::new();
    File::open(path).ok()?.take(size_of::<Header>() as u64).read_to_end(&mut start).ok()?;
    if !start.starts_with(&ELFMAG) {
        return start.is_empty().then_some(true);
    }
    let Ok((header, _)) = pod::from_bytes::<Header>(&start) else { return Some(true) };
    let table = u64::from(header.e_shnum.get(NativeEndian)) * u64::from(header.e_shentsize.get(NativeEndian));
    Some(
        header.e_ident.class == object::elf::ELFCLASS64
            && header.e_shoff.get(NativeEndian).saturating_add(table) > size,
    )
}
