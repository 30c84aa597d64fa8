//! Names for addresses, chosen as llvm-symbolizer chooses them, so that a run and a pasted log agree.

use std::ffi::{CStr, OsStr};
use std::num::NonZeroUsize;
use std::ops::Range;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, OnceLock};

use addr2line::Loader;
use cpp_demangle::{DemangleOptions, ParseOptions};
use lazy_regex::regex;
use object::read::elf::Sym;
use object::{Object, ObjectSymbol, elf};
use rustc_hash::FxHashMap;

use super::{Binary, mapping};
use crate::exec::lock;

const DEBUG_FILES: &str = "/usr/lib/debug";
const MOST_REMEMBERED: usize = 50_000;
/// Sorting the symbols takes as long as going through them this many times, and one crash needs fewer.
const SCANS_BEFORE_SORTING: usize = 64;
/// MLIR's templates nest deeper than the demangler allows by default.
const DEMANGLING_DEPTH: u32 = 256;

#[derive(Default)]
pub(super) struct Names {
    symbols: OnceLock<Vec<Symbol>>,
    sorted: OnceLock<Vec<Symbol>>,
    scans: AtomicUsize,
    backtrace: OnceLock<Option<u64>>,
    dwarf: OnceLock<Option<Mutex<Loader>>>,
    known: Mutex<FxHashMap<u64, Arc<[Name]>>>,
}

/// Its names are offsets in the file, which are read only when they are needed.
#[derive(Clone, Copy)]
struct Symbol {
    address: u64,
    size: u64,
    name: usize,
    /// The source of a local symbol.
    file: Option<NonZeroUsize>,
}

/// One of the calls that are inlined at an address.
#[derive(Clone, Default)]
pub(in crate::exec) struct Name {
    pub(in crate::exec) function: Option<Arc<str>>,
    /// `FILE:LINE:COLUMN`.
    pub(in crate::exec) source: Option<Arc<str>>,
}

impl Binary {
    /// Innermost first, and never empty.
    pub(in crate::exec) fn names_at(&self, address: u64) -> Arc<[Name]> {
        if let Some(names) = lock(&self.names.known).get(&address) {
            return Arc::clone(names);
        }
        let mut names = self.inlined_at(address).unwrap_or_default();
        let mut outermost = names.pop().unwrap_or_default();
        if let Some(symbol) = self.symbol_at(address) {
            outermost.function = Some(demangle(self.text(symbol.name)).into());
            let file = || symbol.file.map(|file| format!("{}:0:0", self.text(file.get())).into());
            outermost.source = outermost.source.or_else(file);
        }
        let names: Arc<[Name]> = names.into_iter().chain([outermost]).collect();
        let mut known = lock(&self.names.known);
        if known.len() >= MOST_REMEMBERED {
            known.clear();
        }
        known.insert(address, Arc::clone(&names));
        names
    }

    /// The mangled name of the function around `address`.
    pub(in crate::exec) fn symbol_name(&self, address: u64) -> Option<&str> {
        self.symbol_at(address).map(|symbol| self.text(symbol.name))
    }

    /// The file and line of each call that is inlined at `address`, innermost first.
    pub(in crate::exec) fn sources_at(&self, address: u64) -> Vec<(String, u32)> {
        let Some(dwarf) = self.dwarf().map(lock) else { return Vec::new() };
        let (mut frames, mut sources) = (dwarf.find_frames(address), Vec::new());
        while let Ok(Ok(Some(frame))) = frames.as_mut().map(|frames| frames.next()) {
            sources.extend(frame.location.and_then(|place| Some((place.file?.to_owned(), place.line?))));
        }
        sources
    }

    /// Addresses and mangled names.
    pub(in crate::exec) fn symbols(&self) -> impl Iterator<Item = (u64, &str)> {
        self.table().iter().map(|symbol| (symbol.address, self.text(symbol.name)))
    }

    /// The address of the C library's `backtrace`.
    pub(in crate::exec) fn backtrace(&self) -> Option<u64> {
        let find = || self.symbols().find(|&(_, name)| name == "backtrace").map(|(address, _)| address);
        *self.names.backtrace.get_or_init(find)
    }

    /// Whether it exports or imports a symbol with this in its mangled name.
    pub(in crate::exec) fn links_with(&self, part: &str) -> bool {
        let has_part = |elf: object::read::elf::ElfFile64<'_>| {
            elf.dynamic_symbols().any(|symbol| symbol.name().is_ok_and(|name| name.contains(part)))
        };
        self.elf().is_some_and(has_part)
    }

    /// Whether this is the C library.
    pub(in crate::exec) fn is_libc(path: &Path) -> bool {
        let name = path.file_name().and_then(|name| name.to_str()).unwrap_or_default();
        name.starts_with("libc.so") || name.starts_with("libc-2.")
    }

    fn text(&self, offset: usize) -> &str {
        let text = self.bytes.get(offset..).and_then(|bytes| CStr::from_bytes_until_nul(bytes).ok());
        text.and_then(|text| text.to_str().ok()).unwrap_or_default()
    }

    /// Of the symbols at one address the largest counts, and of those the last.
    fn symbol_at(&self, address: u64) -> Option<&Symbol> {
        let order = |symbol: &Symbol| (symbol.address, symbol.size);
        let symbol = if self.names.scans.fetch_add(1, Ordering::Relaxed) < SCANS_BEFORE_SORTING {
            self.table().iter().filter(|symbol| symbol.address <= address).max_by_key(|symbol| order(symbol))
        } else {
            let sorted = self.names.sorted.get_or_init(|| {
                let mut sorted = self.table().to_vec();
                sorted.sort_by_key(order);
                sorted
            });
            sorted[..sorted.partition_point(|symbol| symbol.address <= address)].last()
        };
        symbol.filter(|symbol| symbol.size == 0 || address - symbol.address < symbol.size)
    }

    /// The functions, in the file's order.
    fn table(&self) -> &[Symbol] {
        self.names.symbols.get_or_init(|| self.read_table().unwrap_or_default())
    }

    fn read_table(&self) -> Option<Vec<Symbol>> {
        let elf = self.elf()?;
        let (endian, full) = (elf.endian(), elf.elf_symbol_table());
        let symbols = if full.len() > 1 { full } else { elf.elf_dynamic_symbol_table() };
        let strings = elf.elf_section_table().section(symbols.string_section()).ok()?.sh_offset.get(endian);
        let (strings, mut table, mut file) = (usize::try_from(strings).ok()?, Vec::with_capacity(symbols.len()), None);
        for symbol in symbols.iter() {
            let name = Some(symbol.st_name(endian)).filter(|&name| name != 0).map(|name| strings + name as usize);
            let is_in_a_section = !matches!(symbol.st_shndx(endian), elf::SHN_UNDEF | elf::SHN_ABS | elf::SHN_COMMON);
            match (symbol.st_type(), name) {
                (elf::STT_FILE, name) => file = name.and_then(NonZeroUsize::new),
                (elf::STT_FUNC | elf::STT_GNU_IFUNC | elf::STT_NOTYPE, Some(name)) if is_in_a_section => {
                    let file = file.filter(|_| symbol.is_local());
                    table.push(Symbol { address: symbol.st_value(endian), size: symbol.st_size(endian), name, file });
                }
                _ => {}
            }
        }
        Some(table)
    }

    fn inlined_at(&self, address: u64) -> Option<Vec<Name>> {
        let dwarf = lock(self.dwarf()?);
        let (mut frames, mut names) = (dwarf.find_frames(address).ok()?, Vec::new());
        while let Ok(Some(frame)) = frames.next() {
            let function = frame.function.and_then(|name| Some(demangle(&name.raw_name().ok()?).into()));
            let source = frame.location.and_then(|place| {
                Some(format!("{}:{}:{}", place.file?, place.line.unwrap_or(0), place.column.unwrap_or(0)).into())
            });
            names.push(Name { function, source });
        }
        Some(names)
    }

    pub(in crate::exec) fn has_lines(&self) -> bool {
        self.dwarf().is_some()
    }

    /// Calls `visit` with the addresses, file and line of each row of the line table that lies in `range`.
    pub(in crate::exec) fn lines(&self, range: Range<u64>, mut visit: impl FnMut(Range<u64>, &str, u32)) {
        let Some(dwarf) = self.dwarf().map(lock) else { return };
        for (address, length, place) in dwarf.find_location_range(range.start, range.end).into_iter().flatten() {
            if let Some((file, line)) = place.file.zip(place.line) {
                visit(address..address + length, file, line);
            }
        }
    }

    fn dwarf(&self) -> Option<&Mutex<Loader>> {
        let load = || {
            let loaded = Loader::new(self.debug_file()?);
            loaded.inspect_err(|error| error.downcast_ref().into_iter().for_each(|it| self.forget_if_missed(it))).ok()
        };
        self.names.dwarf.get_or_init(|| load().map(Mutex::new)).as_ref()
    }

    /// The file itself, or one on this machine that its build id or its debug link names and that is of this build.
    fn debug_file(&self) -> Option<PathBuf> {
        // The C library is never to blame, and unpacking its DWARF takes as long as many runs.
        let elf = self.elf().filter(|_| !Self::is_libc(&self.path))?;
        if elf.section_by_name(".debug_info").is_some() {
            return Some(self.path.clone());
        }
        let by_id = elf.build_id().ok().flatten().and_then(<[u8]>::split_first).map(|(first, rest)| {
            let rest: String = rest.iter().map(|byte| format!("{byte:02x}")).collect();
            PathBuf::from(format!("{DEBUG_FILES}/.build-id/{first:02x}/{rest}.debug"))
        });
        by_id.filter(|path| path.is_file()).or_else(|| {
            let (name, checksum) = elf.gnu_debuglink().ok()??;
            let folder = self.path.parent()?;
            let installed = Path::new(DEBUG_FILES).join(folder.strip_prefix("/").unwrap_or(folder));
            let places = [folder.to_owned(), folder.join(".debug"), installed];
            let mut files = places.into_iter().map(|place| place.join(OsStr::from_bytes(name)));
            files.find(|path| path.is_file() && self.checksum_of(path) == Some(checksum))
        })
    }

    fn checksum_of(&self, debug_file: &Path) -> Option<u32> {
        let mut checksum = flate2::Crc::new();
        checksum.update(&mapping::map(debug_file).inspect_err(|error| self.forget_if_missed(error)).ok()?);
        Some(checksum.sum())
    }
}

/// A symbol of C++ or Rust as people write it. Any other stays as it is.
pub(crate) fn demangle(symbol: &str) -> String {
    if let Ok(rust) = rustc_demangle::try_demangle(symbol) {
        return format!("{rust:#}");
    }
    let cpp = || {
        let parsing = ParseOptions::default().recursion_limit(DEMANGLING_DEPTH);
        let parsed = cpp_demangle::Symbol::new_with_options(symbol, &parsing).ok()?;
        let text = parsed.demangle_with_options(&DemangleOptions::new().recursion_limit(DEMANGLING_DEPTH)).ok()?;
        let thunk = regex!(r"^\{virtual override thunk\(\{(virtual )?offset[^}]*\}, (.*)\)\}$").captures(&text);
        let as_llvm_has_it = |parts: regex::Captures<'_>| {
            format!("{}virtual thunk to {}", if parts.get(1).is_some() { "" } else { "non-" }, &parts[2])
        };
        Some(thunk.map(as_llvm_has_it).unwrap_or(text))
    };
    symbol.trim_start_matches('_').starts_with('Z').then(cpp).flatten().unwrap_or_else(|| symbol.to_owned())
}

#[cfg(test)]
mod tests {
    #[test]
    fn symbols_read_as_llvm_prints_them() {
        let expected = [
            ("_ZN4mlir2Op4foldEi", "mlir::Op::fold(int)"),
            ("_ZThn8_N1A1fEv", "non-virtual thunk to A::f()"),
            ("_ZTv0_n24_N1A1fEv", "virtual thunk to A::f()"),
            ("f", "f"),
        ];
        assert!(expected.iter().all(|(symbol, name)| super::demangle(symbol) == *name));
    }
}
