//! The stack of a crash: as values, and in the log as LLVM prints it.

use std::io::{self, BufRead, Write};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

use indexmap::IndexSet;
use lazy_regex::regex;

use super::Exit;
use super::binary::{Binary, Location};

/// As many as LLVM prints.
pub(super) const MOST_FRAMES: usize = 256;
/// Begins the line that follows a trace with nameless frames.
pub(crate) const FUNCTION_STARTS: &str = "Functions without a name: ";
/// Begins the line before a trace that the tool would not have printed.
pub(crate) const RECOVERED_TRACE: &str = "Stack of the thread that got ";
const MOST_FUNCTION_STARTS: usize = 16;
/// What LLVM passes to its symbolizer first.
const SYMBOLIZER_FLAG: &str = "--functions=linkage";

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Frame {
    /// In the process. The calls that are inlined at an address share it.
    pub(crate) address: u64,
    /// The path of the executable or library, and the address in that file.
    pub(crate) module: Option<(Arc<str>, u64)>,
    /// Demangled.
    pub(crate) function: Option<Arc<str>>,
    /// `FILE:LINE:COLUMN`.
    pub(crate) source: Option<Arc<str>>,
    /// For a function without a name, its address in the module.
    pub(crate) function_start: Option<u64>,
}

impl Frame {
    /// One frame for each call that is inlined at `offset`.
    fn at(address: u64, path: &str, binary: Option<&Binary>, offset: u64) -> Vec<Self> {
        let bare = Self { address, module: Some((path.into(), offset)), ..Self::default() };
        let Some(binary) = binary else { return vec![bare] };
        let names = binary.names_at(offset);
        let frames = names.iter().map(|name| Self {
            function: name.function.clone(),
            source: name.source.clone(),
            // A call may be the last instruction of its function, and a fault the first.
            function_start: [offset.wrapping_sub(1), offset]
                .into_iter()
                .filter(|_| name.function.is_none())
                .find_map(|offset| binary.function_start(offset)),
            ..bare.clone()
        });
        frames.collect()
    }

    /// What follows the address on its line.
    fn text(&self) -> String {
        let function = self.function.as_ref().map_or_else(String::new, |function| format!("{function} "));
        match (&self.source, &self.module) {
            (Some(source), _) => format!("{function}{source}"),
            (None, Some((path, offset))) => format!("{function}({path}+{offset:#x})"),
            (None, None) => function,
        }
    }
}

/// A stack as the tracer found it.
pub(super) struct Stack {
    pub(super) locations: Vec<Location>,
    pub(super) signal: i32,
    /// The name by which the process was started, which is what LLVM calls the executable.
    pub(super) executable: PathBuf,
    /// All that the process had mapped.
    pub(super) files: Vec<PathBuf>,
    /// The tool's handler was about to print these frames.
    pub(super) is_from_handler: bool,
}

impl Stack {
    pub(super) fn frames(&self) -> Vec<Frame> {
        let executable = Some(&self.executable).filter(|path| path.is_absolute());
        let executable = executable.and_then(|path| path.canonicalize().ok());
        let frames = self.locations.iter().flat_map(|Location { address, in_binary }| match in_binary {
            Some((binary, offset)) => {
                let is_executable = executable.as_deref() == Some(binary.path());
                let path = if is_executable { &self.executable } else { binary.path() }.to_string_lossy();
                Frame::at(*address, &path, Some(binary), *offset)
            }
            None => vec![Frame { address: *address, ..Frame::default() }],
        });
        frames.collect()
    }

    pub(super) fn print(&self, frames: &[Frame], log: &mut String) {
        if !log.is_empty() && !log.ends_with('\n') {
            log.push('\n');
        }
        if !self.is_from_handler {
            *log += &format!("{RECOVERED_TRACE}{}:\n", Exit::Signal(self.signal));
        }
        log.extend(frames.iter().enumerate().map(|(number, frame)| llvm_line(number, frame) + "\n"));
        *log += &function_starts(frames);
    }
}

fn llvm_line(number: usize, frame: &Frame) -> String {
    format!("{:>3} {:#018x} {}", format!("#{number}"), frame.address, frame.text())
}

/// LLVM's format has no place for them.
fn function_starts(frames: &[Frame]) -> String {
    let starts = frames.iter().filter_map(|frame| {
        let (_, offset) = frame.module.as_ref().filter(|(path, _)| !Binary::is_libc(Path::new(&**path)))?;
        Some((*offset, frame.function_start?))
    });
    let starts = starts.collect::<IndexSet<_>>().into_iter().take(MOST_FUNCTION_STARTS);
    let starts: Vec<_> = starts.map(|(offset, start)| format!("{offset:#x} is in {start:#x}")).collect();
    if starts.is_empty() { String::new() } else { format!("{FUNCTION_STARTS}{}\n", starts.join(", ")) }
}

/// Names the frames that the tool or its sanitizer printed as a file and an offset, and returns them.
/// A path that is not UTF-8 has lost bytes in the log, and is looked for among the tool's `binaries`.
pub(super) fn name_bare_frames(log: &mut String, binaries: &[PathBuf]) -> Vec<Frame> {
    let Some(start) = log.find("#0 0x").map(|at| log[..at].rfind('\n').map_or(0, |end| end + 1)) else {
        return Vec::new();
    };
    let bare =
        regex!(r"(?m)^( *)#([0-9]+) 0x([0-9a-f]+) ( ?)\((/[^\n]+)\+0x([0-9a-f]+)\)(?: \(BuildId: [0-9a-f]+\))?$");
    let (mut frames, mut number) = (Vec::new(), 0);
    let named = bare.replace_all(&log[start..], |line: &regex::Captures<'_>| {
        let [address, offset] = [3, 6].map(|part| u64::from_str_radix(&line[part], 16).unwrap_or_default());
        let (path, is_sanitizer) = (&line[5], !line[4].is_empty());
        number = if &line[2] == "0" { 0 } else { number };
        let file = binaries.iter().find(|file| file.to_string_lossy() == path).map_or(Path::new(path), |file| file);
        let inlined = Frame::at(address, path, Binary::open(file).as_deref(), offset);
        let lines = inlined.iter().zip(number..).map(|(frame, number)| match frame.function {
            Some(_) if is_sanitizer => format!("{}#{number} {address:#x} in {}", &line[1], frame.text()),
            None if is_sanitizer => format!("{}#{number} {address:#x}  {}", &line[1], frame.text()),
            _ => llvm_line(number, frame),
        });
        let lines = lines.collect::<Vec<_>>().join("\n");
        number += inlined.len();
        frames.extend(inlined);
        lines
    });
    *log = [&log[..start], &named, &function_starts(&frames)].concat();
    frames
}

/// LLVM prints files and offsets only if it has a symbolizer. For a tool that cannot be traced, this executable plays
/// one that knows nothing.
pub(super) fn ask_for_bare_frames(command: &mut Command) {
    command.envs(std::env::current_exe().map(|path| ("LLVM_SYMBOLIZER_PATH", path)));
}

/// Plays that symbolizer, if that is why this process was started.
pub(crate) fn answer_as_symbolizer() -> Option<io::Result<()>> {
    std::env::args_os().nth(1).filter(|first| first == SYMBOLIZER_FLAG)?;
    let answer = "??\n??:0:0\n\n".repeat(io::stdin().lock().split(b'\n').map_while(Result::ok).count());
    Some(io::stdout().write_all(answer.as_bytes()))
}
