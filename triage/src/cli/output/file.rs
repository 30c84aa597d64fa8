//! Files on the way out. Each is whole at every moment, and under a name that we chose nobody's work is replaced.

use std::fs::{self, File, Permissions};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use tempfile::NamedTempFile;

use super::print_text;
use crate::store::Digest;

pub(crate) const STANDARD_STREAM: &str = "-";

/// Whether it is a pipe or a device, which cannot take back what was written.
pub(crate) fn is_stream(path: &Path) -> bool {
    let is_descriptor = ["/dev/stdout", "/dev/stderr", "/dev/fd", "/proc"].iter().any(|name| path.starts_with(name));
    path == Path::new(STANDARD_STREAM) || is_descriptor || fs::metadata(path).is_ok_and(|file| !file.is_file())
}

/// Writes a file that the user named, or standard output for `-`.
pub(crate) fn write_file(path: &Path, text: &str) -> Result<()> {
    if path == Path::new(STANDARD_STREAM) {
        return print_text(text);
    }
    let write = || {
        if is_stream(path) {
            return File::options().append(true).open(path)?.write_all(text.as_bytes());
        }
        let path = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
        let draft = draft(&path, text)?;
        if let Ok(old) = fs::metadata(&path) {
            draft.as_file().set_permissions(old.permissions())?;
        }
        Ok(draft.persist(&path).map(drop)?)
    };
    write().with_context(|| cannot_write(path))
}

/// Writes a file unless the name is taken, and says whether it did.
pub(crate) fn write_new(path: &Path, text: &str) -> Result<bool> {
    if path.symlink_metadata().is_ok() {
        return Ok(false);
    }
    match draft(path, text).and_then(|draft| Ok(draft.persist_noclobber(path)?)) {
        Err(error) if error.kind() == ErrorKind::AlreadyExists => Ok(false),
        result => result.map(|_| true).with_context(|| cannot_write(path)),
    }
}

/// Writes under a name that we chose, and says whether it did. A last line of comment holds a checksum of the text and
/// its `origin`, and only a file that still matches its checksum is replaced.
pub(crate) fn write_sealed(path: &Path, text: &str, origin: &str) -> Result<bool> {
    let (open, close) = if path.extension().is_some_and(|end| end == "mlir") { ("//", "") } else { ("<!--", " -->") };
    let sealed = |text: &str| format!("{text}{open} shakedown {}{close}\n", Digest::of([origin, text].join("\0")));
    let text = format!("{}\n", text.trim_end_matches('\n'));
    if write_new(path, &sealed(&text))? {
        return Ok(true);
    }
    let is_ours = |old: String| {
        let last_line = old.trim_end().rfind('\n').map_or(0, |end| end + 1);
        old == text || old == sealed(&old[..last_line])
    };
    let may_replace = content_of(path).is_some_and(is_ours);
    if may_replace {
        write_file(path, &sealed(&text))?;
    }
    Ok(may_replace)
}

/// `None` for anything but a plain text file.
pub(crate) fn content_of(path: &Path) -> Option<String> {
    path.symlink_metadata().ok().filter(fs::Metadata::is_file).and_then(|_| fs::read_to_string(path).ok())
}

/// `a.mlir`, `a.2.mlir`, `a.3.mlir` and so on.
pub(crate) fn numbered(path: &Path) -> impl Iterator<Item = PathBuf> {
    let extension = path.extension().unwrap_or_default().display();
    [path.to_owned()].into_iter().chain((2..).map(move |number| path.with_extension(format!("{number}.{extension}"))))
}

/// Writes under the first of the [`numbered`] names that `write` can use.
pub(crate) fn write_numbered(path: &Path, write: impl Fn(&Path) -> Result<bool>) -> Result<PathBuf> {
    let written = numbered(path).find_map(|path| write(&path).map(|is_written| is_written.then_some(path)).transpose());
    written.with_context(|| cannot_write(path))?
}

fn draft(path: &Path, text: &str) -> io::Result<NamedTempFile> {
    let folder = std::path::absolute(path)?.with_file_name("");
    let mut draft = tempfile::Builder::new().permissions(Permissions::from_mode(0o666)).tempfile_in(folder)?;
    draft.write_all(text.as_bytes())?;
    Ok(draft)
}

fn cannot_write(path: &Path) -> String {
    format!("cannot write {}", path.display())
}
