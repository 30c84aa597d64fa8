mod executor;
#[path = "../../../tests/targets/native.rs"]
mod native;
mod trouble;

use std::path::Path;

use rustix::process::Signal;

use super::*;

const LIMITS: Limits = Limits { time: Duration::from_secs(20), memory: 200 << 20 };
const BRIEF: Limits = Limits { time: Duration::from_millis(200), ..LIMITS };

fn job(script: &str, limits: Limits) -> Job<'static> {
    let mut command = Command::new("/bin/sh");
    command.args(["-c", script]);
    Job::new(command, limits)
}

fn assert_ends(pid: &str) {
    let is_running = || std::fs::read_to_string(format!("/proc/{pid}/stat")).is_ok_and(|stat| !stat.contains(") Z "));
    let pauses = (0..500).take_while(|_| is_running()).map(|_| std::thread::sleep(TICK));
    assert!(pauses.count() < 500, "process {pid} was left running");
}

#[test]
fn input_larger_than_a_pipe_comes_back() {
    let input = "x".repeat(1 << 20);
    let run = run(Job { stdin: input.as_bytes(), ..job("cat; echo log >&2; exit 3", LIMITS) }).unwrap();
    assert_eq!((run.exit, run.stderr.as_str(), run.stdout_is_cut), (Exit::Code(3), "log\n", false));
    assert!(run.stdout == input);
}

#[test]
fn a_program_may_close_its_input_and_output() {
    let input = vec![0; 1 << 20];
    let run = run(Job { stdin: &input, ..job("exec <&- >&- 2>&-; sleep 0.1; kill -s SEGV $$", LIMITS) }).unwrap();
    assert_eq!(run.exit, Exit::Signal(Signal::SEGV.as_raw()));
}

#[test]
fn a_hang_is_asked_where_it_is_and_then_killed() {
    let run = run(job("trap 'echo here >&2' ABRT; while :; do sleep 1; done", BRIEF)).unwrap();
    assert_eq!(run.exit, Exit::TimedOut);
    assert!(run.stderr.contains("here"), "{}", run.stderr);
}

#[test]
fn silent_work_is_a_stall() {
    let run = run(Job { stall: Some(Duration::from_millis(50)), ..job("while :; do :; done", LIMITS) }).unwrap();
    assert_eq!(run.exit, Exit::TimedOut);
    assert!((50..2000).contains(&run.cpu.as_millis()), "{:?}", run.cpu);
}

#[test]
fn slow_symbolization_is_not_a_hang() {
    let work = "i=0; while [ $i -lt 100000 ]; do i=$((i + 1)); done; sleep 0.4";
    for banner in
        ["Stack dump:", "==7==ERROR: AddressSanitizer: heap-use-after-free", "WARNING: ThreadSanitizer: data race"]
    {
        let slow = job(&format!("echo '{banner}' >&2; {work}; exit 9"), BRIEF);
        assert_eq!(
            run(Job { stall: Some(Duration::from_millis(20)), ..slow }).unwrap().exit,
            Exit::Code(9),
            "{banner}"
        );
    }
}

#[test]
fn a_flood_keeps_its_start_and_its_end() {
    let run = run(job("echo first >&2; head -c 30000000 /dev/zero >&2; echo last >&2", LIMITS)).unwrap();
    assert!(run.stderr.starts_with("first\n") && run.stderr.ends_with("last\n") && run.stderr.len() < 17 << 20);
}

#[test]
fn memory_of_a_descendant_counts() {
    let run = run(job("head -c 1000000000 /dev/zero | tail; true", Limits { memory: 30 << 20, ..LIMITS })).unwrap();
    assert_eq!(run.exit, Exit::OutOfMemory);
}

#[test]
fn children_that_are_left_behind_are_ended_even_outside_the_group() {
    for script in ["sleep 100 >/dev/null 2>&1 & echo $!", "setsid sleep 100 & echo $!; sleep 0.2"] {
        let run = run(job(script, LIMITS)).unwrap();
        assert_eq!(run.exit, Exit::Code(0));
        assert_ends(run.stdout.trim());
    }
}

#[test]
fn the_working_folder_is_scratch_and_cores_are_off() {
    let files = [("given", b"text\n".as_slice())];
    let run = run(Job {
        files: &files,
        ..job("ls; cat given; grep -c 'core file size  *[01] ' /proc/$$/limits; touch litter; pwd", LIMITS)
    })
    .unwrap();
    let folder = run.stdout.strip_prefix("given\ntext\n1\n").unwrap().trim();
    assert!(folder.contains("shakedown-") && !Path::new(folder).exists());
}
