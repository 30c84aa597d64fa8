//! Users' files on the way in: plain, compressed or in an archive, alone or in folders.

use std::fs::File;
use std::io::{self, Cursor, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use flate2::read::MultiGzDecoder;
use shakedown_fuzz::artifact;
use walkdir::WalkDir;
use zip::ZipArchive;

use crate::text::{decode, one_line};

/// Of a file, and of all that it unpacks to.
const MAX_BYTES: u64 = 512 << 20;
const BYTECODE_MAGIC: &[u8] = b"ML\xefR";
const GZIP_MAGIC: &[u8] = b"\x1f\x8b";
const ZIP_MAGIC: &[u8] = b"PK\x03\x04";

/// A file, or one of those in an archive.
pub(crate) struct Member {
    /// `ARCHIVE/PATH` for one in an archive.
    pub(crate) name: String,
    pub(crate) bytes: Vec<u8>,
}

impl Member {
    pub(crate) fn is_bytecode(&self) -> bool {
        self.bytes.starts_with(BYTECODE_MAGIC)
    }

    pub(crate) fn is_named_program(&self) -> bool {
        is_named_program(Path::new(&self.name))
    }

    /// Itself without any compression, or else the files of the archive that it is.
    pub(crate) fn unpacked(self) -> Result<Vec<Self>> {
        if self.bytes.starts_with(GZIP_MAGIC) {
            return Ok(vec![Self { bytes: within(MultiGzDecoder::new(&self.bytes[..]), MAX_BYTES)?, ..self }]);
        }
        if !self.bytes.starts_with(ZIP_MAGIC) {
            return Ok(vec![self]);
        }
        let (mut archive, mut members, mut room) = (ZipArchive::new(Cursor::new(&self.bytes))?, Vec::new(), MAX_BYTES);
        for index in 0..archive.len() {
            let file = archive.by_index(index)?;
            // macOS adds a file of attributes for each real one.
            if file.is_file() && !file.name().starts_with("__MACOSX/") {
                let name = format!("{}/{}", self.name, file.name());
                let bytes = within(file, room)?;
                room -= bytes.len() as u64;
                members.push(Self { name, bytes });
            }
        }
        ensure!(!members.is_empty(), "the archive is empty");
        Ok(members)
    }
}

fn within(source: impl Read, limit: u64) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    ensure!(source.take(limit + 1).read_to_end(&mut bytes)? as u64 <= limit, too_large());
    Ok(bytes)
}

fn too_large() -> String {
    format!("it is larger than the limit of {} MiB", MAX_BYTES >> 20)
}

/// What is in a file, or in standard input for `-`.
pub(crate) fn members(path: &Path) -> Result<Vec<Member>> {
    let read = || {
        let bytes = if path == Path::new("-") {
            within(io::stdin(), MAX_BYTES)?
        } else {
            let file = File::open(path)?;
            ensure!(file.metadata()?.len() <= MAX_BYTES, too_large());
            within(file, MAX_BYTES)?
        };
        let artifact = path.canonicalize().map_or(Ok(None), |path| artifact::decode(&path, &bytes))?;
        let name = path.to_string_lossy().into_owned();
        Member { name, bytes: artifact.map_or(bytes, String::into_bytes) }.unpacked()
    };
    read().with_context(|| format!("cannot read {}", path.display()))
}

/// The file, or the one program of an archive.
pub(crate) fn read(path: &Path) -> Result<Member> {
    let mut members = members(path)?;
    let programs = members.iter().filter(|member| member.is_named_program()).count();
    if members.len() > 1 && programs != 1 {
        let names: Vec<_> = members.iter().take(5).map(|member| one_line(&member.name, 200)).collect();
        bail!("{} holds several files, such as {}; unpack it and name one", path.display(), names.join(", "));
    }
    Ok(members.swap_remove(members.iter().position(Member::is_named_program).unwrap_or(0)))
}

pub(crate) fn read_text(path: &Path) -> Result<String> {
    let file = read(path)?;
    ensure!(!file.is_bytecode(), "{} is MLIR bytecode; turn it into text with mlir-opt first", path.display());
    Ok(decode(&file.bytes))
}

pub(crate) fn is_named_program(path: &Path) -> bool {
    let name = path.to_string_lossy();
    [".mlir", ".mlirbc"].iter().any(|extension| name.trim_end_matches(".gz").ends_with(extension))
}

/// `path` itself if it is no folder, or else the files under it that are `wanted`, in a fixed order and through links.
/// What cannot be searched is listed too, so that reading it gives the reason.
pub(crate) fn under(path: &Path, wanted: impl Fn(&Path) -> bool) -> Result<Vec<PathBuf>> {
    if !path.is_dir() {
        ensure!(path == Path::new("-") || path.exists(), "there is no file or folder {}", path.display());
        return Ok(vec![path.to_owned()]);
    }
    let entries = WalkDir::new(path).follow_links(true).sort_by_file_name().into_iter();
    let files = entries.filter_entry(|entry| entry.file_name() != ".git").filter_map(|entry| match entry {
        // Pipes and devices would block.
        Ok(entry) => (entry.file_type().is_file() && wanted(entry.path())).then(|| entry.into_path()),
        // The files behind a link to a folder further up are found there.
        Err(error) if error.loop_ancestor().is_some() => None,
        Err(error) => error.path().filter(|path| path.is_dir() || wanted(path)).map(Path::to_owned),
    });
    Ok(files.collect())
}
