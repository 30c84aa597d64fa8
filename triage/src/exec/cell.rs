//! A reusable process group and scratch folder, which are cleaned up even if this process is killed.
//!
//! Nothing can run in a process that got `SIGKILL`, so a warden outside the group waits for a pipe from us to close
//! and then cleans up. It has to know the group before any target joins it, or a kill between the two steps would
//! leave the target running. So the group is founded by an anchor, which exits at once and is never reaped: its
//! zombie keeps the group's id reserved, however often the group is killed.

use std::fs;
use std::io;
use std::os::unix::fs::DirBuilderExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::Mutex;

use rustix::process::{Pid, Signal, kill_process_group};

use super::{limits, lock};

/// `$1` is the group and `$2` the folder. A process that left the group is still known by its working folder.
const WARDEN: &str = r#"
trap '' HUP INT TERM
read -r _
kill -s KILL -- "-$1"
for process in /proc/[0-9]*; do
  [ "$process/cwd" -ef "$2" ] && kill -s KILL "${process#/proc/}"
done
exec rm -rf -- "$2"
"#;

static IDLE: Mutex<Vec<Cell>> = Mutex::new(Vec::new());

pub(super) struct Cell {
    folder: PathBuf,
    anchor: Child,
    warden: Child,
}

impl Cell {
    pub(super) fn acquire() -> io::Result<Self> {
        let idle = lock(&IDLE).pop();
        idle.map_or_else(Self::new, Ok)
    }

    fn new() -> io::Result<Self> {
        limits::forbid_core_dumps()?;
        let parent = std::env::temp_dir().canonicalize()?;
        let mut names = tempfile::Builder::new();
        Ok(names.prefix("shakedown-").rand_bytes(12).disable_cleanup(true).make_in(parent, Self::at)?.into_file())
    }

    /// The warden starts before the folder exists, so that at no moment would a kill leave the folder behind.
    fn at(folder: &Path) -> io::Result<Self> {
        let mut anchor = shell(":").stdin(Stdio::null()).spawn()?;
        let group = anchor.id().to_string();
        let warden = shell(WARDEN).args(["shakedown-warden", &group]).arg(folder).stdin(Stdio::piped()).spawn();
        // A zombie counts against the limit on processes.
        let warden = warden.inspect_err(|_| drop(anchor.wait()))?;
        let mut cell = Self { folder: folder.to_owned(), anchor, warden };
        if let Err(error) = fs::DirBuilder::new().mode(0o700).create(folder) {
            // Whatever has that name is not ours to clean up.
            cell.warden.kill()?;
            return Err(error);
        }
        Ok(cell)
    }

    pub(super) fn folder(&self) -> &Path {
        &self.folder
    }

    pub(super) fn group(&self) -> Pid {
        Pid::from_child(&self.anchor)
    }

    pub(super) fn kill_group(&self) {
        // Some systems report a group that holds only a zombie as missing.
        let _ = kill_process_group(self.group(), Signal::KILL);
    }

    pub(super) fn is_empty(&self) -> bool {
        fs::read_dir(&self.folder).is_ok_and(|mut entries| entries.next().is_none())
    }

    /// Keeps the cell for another run, unless the last one left files in it.
    pub(super) fn release(self) {
        if self.is_empty() {
            lock(&IDLE).push(self);
        }
    }
}

impl Drop for Cell {
    fn drop(&mut self) {
        // Waiting closes the warden's pipe first. The group's id stays reserved until the warden is done.
        let _ = self.warden.wait();
        let _ = self.anchor.wait();
    }
}

/// Cleans up now what would otherwise be cleaned up just after this process ends.
pub(crate) fn clean_up() {
    lock(&IDLE).clear();
}

fn shell(script: &str) -> Command {
    let mut command = Command::new("/bin/sh");
    command.args(["-c", script]).process_group(0).current_dir("/").stdout(Stdio::null()).stderr(Stdio::null());
    command
}
