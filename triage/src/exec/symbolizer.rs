//! One symbolizer for all of a tool's crashes.
//!
//! A crashing LLVM tool starts `llvm-symbolizer`, which reads every symbol table anew: that takes ten times as long as
//! the run, and far more with debugging information. So the tool is given a stand-in that knows nothing, which makes it
//! print each frame as a file and an offset, and the names come from a symbolizer that stays.

use std::fmt::Write as _;
use std::io::{self, BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdin, Command, Stdio};
use std::sync::mpsc::{Receiver, RecvTimeoutError, channel};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant, SystemTime};

use rustc_hash::FxHashMap;

use crate::interrupt;
use crate::text::pattern;

const PATH_VARIABLE: &str = "LLVM_SYMBOLIZER_PATH";
/// What LLVM passes, and so also how this executable knows that it is the stand-in.
const FLAGS: [&str; 3] = ["--functions=linkage", "--inlining", "--demangle"];
const UNKNOWN: &str = "??";
const TIME_TO_ANSWER: Duration = Duration::from_secs(120);
const TICK: Duration = Duration::from_millis(50);
const MOST_REMEMBERED: usize = 50_000;

/// A function and its place in the source, for each of the calls that are inlined at an address.
type Frames = Vec<(String, String)>;

#[derive(Debug)]
pub(super) struct Symbolizer {
    program: PathBuf,
    stand_in: PathBuf,
    session: Mutex<Option<Session>>,
}

#[derive(Debug)]
struct Session {
    child: Child,
    questions: ChildStdin,
    answers: Receiver<String>,
    known: FxHashMap<String, Frames>,
    /// When each file was last changed. A tool that is rebuilt needs a new session.
    files: FxHashMap<String, SystemTime>,
}

/// Plays the stand-in, if that is why this process was started.
pub(crate) fn stand_in() -> Option<io::Result<()>> {
    std::env::args_os().nth(1).filter(|first| first == FLAGS[0])?;
    let answer =
        format!("{UNKNOWN}\n{UNKNOWN}:0:0\n\n").repeat(io::stdin().lock().split(b'\n').map_while(Result::ok).count());
    Some(io::stdout().write_all(answer.as_bytes()))
}

impl Symbolizer {
    /// The one that `tool` would find itself.
    pub(super) fn for_tool(tool: &Path) -> Option<Self> {
        let named = std::env::var_os(PATH_VARIABLE).map(PathBuf::from);
        let places = named.into_iter().chain([tool.with_file_name("llvm-symbolizer"), "llvm-symbolizer".into()]);
        let program = places.into_iter().find_map(|place| which::which(place).ok())?;
        Some(Self { program, stand_in: std::env::current_exe().ok()?, session: Mutex::new(None) })
    }

    pub(super) fn prepare(&self, command: &mut Command) {
        command.env_remove("LLVM_DISABLE_SYMBOLIZATION").env(PATH_VARIABLE, &self.stand_in);
    }

    /// Rewrites the bare frames of `log` as the tool would have printed them. Those without an answer stay.
    pub(super) fn name_frames(&self, log: &mut String) {
        let bare = pattern!(r#"(?m)^ *#\d+ (0x[0-9a-f]+) \((/[^"\n]+)\+(0x[0-9a-f]+)\)$"#);
        let Some(start) = log.find("#0 0x").map(|at| log[..at].rfind('\n').map_or(0, |end| end + 1)) else { return };
        let mut session = self.session.lock().unwrap_or_else(PoisonError::into_inner);
        let mut number = 0;
        let named = bare.replace_all(&log[start..], |frame: &regex::Captures<'_>| {
            let (address, file, offset) = (&frame[1], &frame[2], &frame[3]);
            number = if frame[0].trim_start().starts_with("#0 ") { 0 } else { number };
            let unknown = || vec![(UNKNOWN.to_owned(), UNKNOWN.to_owned())];
            let mut lines = String::new();
            for (function, place) in self.ask(&mut session, file, offset).unwrap_or_else(unknown) {
                let function = if function.starts_with(UNKNOWN) { String::new() } else { function + " " };
                let place = if place.starts_with(UNKNOWN) { format!("({file}+{offset})") } else { place };
                writeln!(lines, "{:>3} {address} {function}{place}", format!("#{number}"))
                    .expect("a string takes any text");
                number += 1;
            }
            lines.trim_end().to_owned()
        });
        *log = [&log[..start], &named].concat();
    }

    fn ask(&self, session: &mut Option<Session>, file: &str, offset: &str) -> Option<Frames> {
        let changed = std::fs::metadata(file).ok().filter(|file| file.is_file())?.modified().ok()?;
        session.take_if(|session| *session.files.entry(file.to_owned()).or_insert(changed) != changed);
        let mut running = session.take().or_else(|| Session::start(&self.program).ok())?;
        let frames = running.ask(format!("\"{file}\" {offset}\n"))?;
        *session = Some(running);
        Some(frames)
    }
}

impl Session {
    /// It ends when its input closes, so it outlives us by no more than one answer.
    fn start(program: &Path) -> io::Result<Self> {
        let mut command = Command::new(program);
        command
            .args(FLAGS)
            .env_remove("DEBUGINFOD_URLS")
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null());
        let mut child = command.spawn()?;
        let (questions, output) = child.stdin.take().zip(child.stdout.take()).ok_or(io::ErrorKind::BrokenPipe)?;
        let (sender, answers) = channel();
        std::thread::spawn(move || {
            BufReader::new(output).lines().map_while(Result::ok).try_for_each(|line| sender.send(line))
        });
        Ok(Self { child, questions, answers, known: FxHashMap::default(), files: FxHashMap::default() })
    }

    fn ask(&mut self, question: String) -> Option<Frames> {
        if let Some(frames) = self.known.get(&question) {
            return Some(frames.clone());
        }
        self.questions.write_all(question.as_bytes()).ok()?;
        let (deadline, mut frames) = (Instant::now() + TIME_TO_ANSWER, Vec::new());
        while let Some(function) = Some(self.line(deadline)?).filter(|line| !line.is_empty()) {
            frames.push((function, self.line(deadline)?));
        }
        if self.known.len() >= MOST_REMEMBERED {
            self.known.clear();
        }
        self.known.insert(question, frames.clone());
        Some(frames).filter(|frames| !frames.is_empty())
    }

    fn line(&self, deadline: Instant) -> Option<String> {
        loop {
            match self.answers.recv_timeout(TICK) {
                Err(RecvTimeoutError::Timeout) if Instant::now() < deadline && !interrupt::requested() => {}
                answer => return answer.ok(),
            }
        }
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        // It may have ended already.
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bare_frames_get_names_inlined_calls_and_new_numbers() {
        let program = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/targets/small-symbolizer");
        let symbolizer = Symbolizer { program, stand_in: PathBuf::new(), session: Mutex::new(None) };
        let mut log =
            "Stack dump:\n #0 0xa1 (/bin/sh+0x1)\n #1 0xa2 (/bin/sh+0x2)\n #2 0xa3 (/no/file+0x1)\nend\n".to_owned();
        symbolizer.name_frames(&mut log);
        let expected = "Stack dump:\n #0 0xa1 inner() a.h:3:1\n #1 0xa1 outer() (/bin/sh+0x1)\n #2 0xa2 (/bin/sh+0x2)\n \
                        #3 0xa3 (/no/file+0x1)\nend\n";
        assert_eq!(log, expected);
    }
}
