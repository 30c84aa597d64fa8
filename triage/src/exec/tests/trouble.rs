//! What the machine does to a run is not taken for the tool's doing.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::time::Instant;

use tempfile::TempDir;

use super::executor::{executor, feed, wrapped};
use super::native::native_opt;
use super::*;

/// By another process, since a thread that forks meanwhile would keep the copy open for writing.
fn copy_of_the_tool(folder: &Path) -> PathBuf {
    fs::create_dir_all(folder).unwrap();
    assert!(Command::new("cp").arg(native_opt()).arg(folder).status().unwrap().success());
    folder.join("native-opt")
}

#[test]
fn a_shortage_or_a_kill_from_outside_is_an_error_that_names_its_cause() {
    for (script, cause) in [
        (
            "echo 'LLVM ERROR: pthread_create failed: Resource temporarily unavailable' >&2; kill -s ABRT $$",
            "ulimit -u",
        ),
        ("echo 'wrapper: 3: Cannot fork' >&2; exit 2", "ulimit -u"),
        ("echo 'cannot open input file: Too many open files' >&2; exit 1", "ulimit -n"),
        ("LC_ALL=C cat /dev/zero > /dev/full", "a disk is full"),
        ("echo 'opt: error while loading shared libraries: a.so: file too short' >&2; exit 127", "too short"),
        ("kill -s KILL $$", "killed from outside"),
        ("sh -c 'kill -s TERM $$'; exit $?", "SIGTERM"),
        ("kill -s XCPU $$", "ulimit -t"),
    ] {
        let error = run(job(script, LIMITS)).unwrap_err().to_string();
        assert!(error.contains(cause), "{script}: {error}");
    }
    let quoting = Job { stdin: b"// Too many open files", ..job("cat >&2; kill -s SEGV $$", LIMITS) };
    assert_eq!(run(quoting).unwrap().signal(), Some(libc::SIGSEGV));
}

#[test]
fn a_spoiled_run_is_tried_again() {
    let mut errors = vec![rustix::io::Errno::MFILE.into(), std::io::Error::from_raw_os_error(libc::EAGAIN).into()];
    assert!(crate::exec::trouble::with_retries(|| errors.pop().map_or(Ok(()), Err), || ()).is_ok());
    let (_folder, tool) = wrapped(r#"[ "$1" = - ] && kill -s KILL $$; exec "$tool" "$@""#);
    assert!(tool.run(b"", &[], &RunOptions::default()).unwrap_err().to_string().contains("killed"));
}

#[test]
fn a_crash_with_a_library_that_is_half_copied_is_an_error() {
    let folder = TempDir::new().unwrap();
    let library = folder.path().join("libhalf.so");
    fs::write(&library, &fs::read(native_opt()).unwrap()[..1000]).unwrap();
    let input = format!("load:{}", library.display());
    let error = executor(native_opt()).run(input.as_bytes(), &[], &RunOptions::default()).unwrap_err();
    assert!(error.to_string().ends_with("libhalf.so is only partly written"), "{error}");
}

#[test]
fn a_change_spoils_every_run_that_began_before_it_and_no_later_one() {
    let folder = TempDir::new().unwrap();
    let (started, files) = (Instant::now(), [copy_of_the_tool(folder.path())]);
    let is_spoiled = |started| changes::ensure_unchanged(files.iter(), started).is_err();
    assert!(is_spoiled(started) && is_spoiled(started));
    let later = Instant::now();
    assert!(!is_spoiled(later));
    fs::copy("/bin/sh", &files[0]).unwrap();
    assert!(is_spoiled(later) && !is_spoiled(Instant::now()));
}

#[test]
fn the_name_of_a_tools_folder_does_not_change_its_crash() {
    let folder = TempDir::new().unwrap();
    let expected = feed(&executor(native_opt()), "store", &[]).crash().unwrap();
    let tool = copy_of_the_tool(&folder.path().join(OsStr::from_bytes(b"caf\xe9 100%41")));
    let run = feed(&executor(tool.clone()), "store", &[]);
    assert_eq!(run.crash(), Some(expected));
    let (path, offset) = run.frames[0].module.clone().unwrap();
    let mut log = format!(" #0 {:#x} ({path}+{offset:#x})\n", run.frames[0].address);
    assert_eq!(stack::name_bare_frames(&mut log, &[tool]), run.frames[..2]);
}

#[test]
#[ignore = "needs objcopy"]
fn a_debug_file_of_another_build_is_not_used() {
    let folder = TempDir::new().unwrap();
    let objcopy = |args: &[&str]| Command::new("objcopy").args(args).current_dir(&folder).status().unwrap().success();
    copy_of_the_tool(folder.path());
    assert!(objcopy(&["--only-keep-debug", "native-opt", "opt.debug"]));
    let has_lines = |name| binary::Binary::open(&folder.path().join(name)).unwrap().has_lines();
    for name in ["first", "second"] {
        assert!(objcopy(&["--strip-debug", "--add-gnu-debuglink=opt.debug", "native-opt", name]));
    }
    assert!(has_lines("first"));
    assert!(objcopy(&["--remove-section=.comment", "opt.debug"]));
    assert!(!has_lines("second"));
}
