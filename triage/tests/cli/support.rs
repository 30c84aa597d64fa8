use std::fs::Permissions;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::Value;
use tempfile::TempDir;

/// A file under `triage/tests`.
pub fn fixture(name: &str) -> String {
    format!("{}/tests/{name}", env!("CARGO_MANIFEST_DIR"))
}

/// An empty working folder in which to run `shakedown`.
pub struct Desk(TempDir);

pub struct Ran {
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Desk {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), content).unwrap();
    }

    /// An executable shell script, by its whole path.
    pub fn write_script(&self, name: &str, body: &str) -> String {
        self.write(name, format!("#!/bin/sh\n{body}\n"));
        std::fs::set_permissions(self.path(name), Permissions::from_mode(0o755)).unwrap();
        self.path(name).to_str().unwrap().to_owned()
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_shakedown"));
        command.args(args).current_dir(&self.0).env_remove("SHAKEDOWN_STORE").stdin(Stdio::null());
        // Some stand-ins for a tool keep a tally beside themselves.
        command.env("SHAKEDOWN_WRITABLE", self.0.path());
        // Some run the built-in pipeline.
        command.env("SHAKEDOWN", env!("CARGO_BIN_EXE_shakedown"));
        command
    }

    pub fn run(&self, args: &[&str]) -> Ran {
        Ran::of(&mut self.command(args))
    }

    /// The output of a run with `--json`, which must succeed.
    pub fn json(&self, args: &[&str]) -> Value {
        self.run(&[&args[..1], &["--json"], &args[1..]].concat()).json()
    }
}

impl Ran {
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self::new(output.status.code(), text(output.stdout), text(output.stderr))
    }

    /// A panic of the product fails every test, whatever its status.
    pub fn new(status: Option<i32>, stdout: String, stderr: String) -> Self {
        let is_own_panic = |line: &str| line.starts_with("thread '") && line.contains(" panicked at ");
        assert!(!stderr.lines().any(|line| is_own_panic(line) && !line.contains("/faults/")), "{stderr}");
        Self { status, stdout, stderr }
    }

    /// Standard output, of a run that must succeed.
    #[track_caller]
    pub fn success(self) -> String {
        assert_eq!(self.status, Some(0), "{}{}", self.stdout, self.stderr);
        self.stdout
    }

    #[track_caller]
    pub fn json(self) -> Value {
        serde_json::from_str(&self.success()).unwrap()
    }

    /// The run must have given up, with these words in its message.
    #[track_caller]
    pub fn refused(self, words: &str) {
        assert!(self.status == Some(2) && self.stderr.contains(words), "{:?}: {}", self.status, self.stderr);
    }
}

/// `--acc-specialize-for-host` crashes on it in MLIR 22.
pub const LOOPS: &str = "
func.func @loops(%n: index, %m: memref<?xindex>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  acc.loop {
    scf.for %i = %c0 to %n step %c1 {
      memref.store %i, %m[%i] : memref<?xindex>
    }
    acc.yield
  } attributes {independent = [#acc.device_type<none>]}
  return
}";
