//! What `/proc` says of a process. One that has ended has empty files.

use std::ffi::OsString;
use std::fs;
use std::io::Read;
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};

use procfs_core::FromRead;
use rustix::process::Pid;

use super::trouble::if_present;

pub(super) fn path(process: Pid, file: &str) -> PathBuf {
    format!("/proc/{}/{file}", process.as_raw_nonzero()).into()
}

pub(super) fn read(process: Pid, file: &str) -> Vec<u8> {
    // These files claim to be empty, which would have them read a few bytes at a time.
    let mut bytes = Vec::with_capacity(16 << 10);
    if_present(fs::File::open(path(process, file)).and_then(|mut file| file.read_to_end(&mut bytes)));
    bytes
}

pub(super) fn parse<T: FromRead>(process: Pid, file: &str) -> Option<T> {
    T::from_read(String::from_utf8_lossy(&read(process, file)).as_bytes()).ok()
}

/// The names in one of its folders.
pub(super) fn list(process: Pid, folder: &str) -> Vec<String> {
    let entries = if_present(fs::read_dir(path(process, folder))).into_iter().flatten().flatten();
    entries.map(|entry| entry.file_name().to_string_lossy().into_owned()).collect()
}

pub(super) fn children(process: Pid) -> Vec<Pid> {
    let children = read(process, &format!("task/{}/children", process.as_raw_nonzero()));
    String::from_utf8_lossy(&children)
        .split_whitespace()
        .filter_map(|child| Pid::from_raw(child.parse().ok()?))
        .collect()
}

pub(super) fn arguments(process: Pid) -> Vec<OsString> {
    let words = read(process, "cmdline");
    let words = words.split_inclusive(|&byte| byte == 0).map(|word| word.strip_suffix(b"\0").unwrap_or(word));
    words.map(|word| OsString::from_vec(word.to_vec())).collect()
}

/// Whether a process with these arguments interprets a script. The kernel puts its name second or third.
pub(super) fn is_script(arguments: &[OsString]) -> bool {
    arguments.iter().skip(1).take(2).map(Path::new).any(is_script_file)
}

pub(super) fn is_script_file(path: &Path) -> bool {
    let mut start = [0; 2];
    path.is_file()
        && if_present(fs::File::open(path).and_then(|mut file| file.read_exact(&mut start))).is_some()
        && start == *b"#!"
}
