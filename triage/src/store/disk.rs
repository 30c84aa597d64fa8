//! Whole-or-nothing writes, the lock that orders them, and names that come from content.

use std::fmt;
use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use rustix::fs::{FlockOperation, flock};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use sha2::{Digest as _, Sha256};

const DIGEST_BYTES: usize = 8;
/// One name serves, since only the lock's holder writes; so killed writers leave no pile of them.
pub(super) const PARTIAL: &str = ".partial";
pub(super) const LOCK: &str = ".lock";

/// The start of the SHA-256 of a file's content. Being hexadecimal, it is safe in a path whoever wrote the store.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub(crate) struct Digest(String);

impl Digest {
    pub(crate) fn of(content: impl AsRef<[u8]>) -> Self {
        Self(Sha256::digest(content)[..DIGEST_BYTES].iter().map(|byte| format!("{byte:02x}")).collect())
    }
}

impl TryFrom<String> for Digest {
    type Error = anyhow::Error;

    fn try_from(text: String) -> Result<Self> {
        ensure!(text.len() == 2 * DIGEST_BYTES && text.bytes().all(|b| b.is_ascii_hexdigit()), "{text:?} is no digest");
        Ok(Self(text))
    }
}

impl fmt::Display for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// The right to write to a store. The system takes it back when its holder dies.
pub(super) struct Writer {
    _lock: File,
}

impl Writer {
    pub(super) fn lock(root: &Path) -> Result<Self> {
        let path = root.join(LOCK);
        let lock = File::options().create(true).append(true).open(&path).map_err(|error| explain(error, &path))?;
        rustix::io::retry_on_intr(|| flock(&lock, FlockOperation::LockExclusive))
            .with_context(|| format!("cannot lock {}; a store needs a file system with flock", path.display()))?;
        Ok(Self { _lock: lock })
    }

    /// When this returns, the file survives a power cut. Until then, readers see the old one.
    pub(super) fn write(&self, path: &Path, content: &[u8]) -> Result<()> {
        replace(path, content, true)
    }

    pub(super) fn write_if_changed(&self, path: &Path, content: &[u8]) -> Result<()> {
        if fs::read(path).is_ok_and(|stored| stored == content) { Ok(()) } else { self.write(path, content) }
    }

    pub(super) fn write_json(&self, path: &Path, value: &impl Serialize) -> Result<()> {
        self.write(path, (serde_json::to_string_pretty(value)? + "\n").as_bytes())
    }

    /// Does not wait for the disk, so a power cut may damage the file.
    pub(super) fn write_expendable(&self, path: &Path, content: &[u8]) -> Result<()> {
        replace(path, content, false)
    }
}

fn replace(path: &Path, content: &[u8], is_durable: bool) -> Result<()> {
    let folder = path.parent().unwrap_or(Path::new(""));
    let partial = folder.join(PARTIAL);
    let write = || {
        create_folder(folder)?;
        // Never opened in place: in a store from elsewhere it could be a link.
        let _ = fs::remove_file(&partial);
        let mut file = File::create_new(&partial)?;
        file.write_all(content)?;
        if is_durable {
            file.sync_all()?;
        }
        fs::rename(&partial, path)?;
        if is_durable { sync_folder(folder) } else { Ok(()) }
    };
    write().map_err(|error| {
        let _ = fs::remove_file(&partial);
        explain(error, path)
    })
}

pub(super) fn create_folder(folder: &Path) -> io::Result<()> {
    let Some(parent) = folder.parent().filter(|_| !folder.is_dir()) else { return Ok(()) };
    create_folder(parent)?;
    fs::create_dir_all(folder)?;
    sync_folder(parent)
}

pub(super) fn remove(path: &Path) -> Result<()> {
    match fs::remove_file(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        result => result.with_context(|| format!("cannot remove {}", path.display())),
    }
}

fn sync_folder(folder: &Path) -> io::Result<()> {
    File::open(folder.join("."))?.sync_all()
}

pub(super) fn explain(error: io::Error, path: &Path) -> anyhow::Error {
    match error.kind() {
        ErrorKind::StorageFull | ErrorKind::QuotaExceeded => anyhow!(
            "the disk is full, so {} could not be written\nThe store is whole and holds every finding announced so \
             far. Free some space and run the same command to go on.",
            path.display()
        ),
        _ => anyhow!(error).context(format!("cannot write {}", path.display())),
    }
}

/// `None` if there is no such file.
pub(super) fn read_json<T: DeserializeOwned>(path: &Path) -> Result<Option<T>> {
    if !path.is_file() {
        return Ok(None);
    }
    let text = crate::files::read_text(path)?;
    serde_json::from_str(&text).with_context(|| format!("{} is damaged", path.display()))
}

/// Reads a file that is named for its content, and makes sure that it still has that content.
pub(super) fn read_verified(path: &Path, digest: &Digest) -> Result<String> {
    ensure!(path.is_file(), "{} is missing", path.display());
    let bytes = crate::files::read(path)?.bytes;
    let text = if Digest::of(&bytes) == *digest { String::from_utf8(bytes)? } else { crate::text::decode(&bytes) };
    ensure!(Digest::of(&text) == *digest, "{} was changed after it was stored", path.display());
    Ok(text)
}

/// What a folder holds, sorted, without hidden files. A missing folder holds nothing.
pub(super) fn entries(folder: &Path) -> Result<Vec<(String, PathBuf)>> {
    let list = || {
        let mut entries = Vec::new();
        for entry in fs::read_dir(folder)? {
            let entry = entry?;
            entries.extend(entry.file_name().into_string().map(|name| (name, entry.path())));
        }
        entries.retain(|(name, _)| !name.starts_with('.'));
        entries.sort();
        io::Result::Ok(entries)
    };
    match list() {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(Vec::new()),
        result => result.with_context(|| format!("cannot read {}", folder.display())),
    }
}
