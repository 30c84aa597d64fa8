//! The tool's environment: the user's, without what would change its log, send it elsewhere or fetch anything.

use std::process::Command;

const REMOVED: [&str; 14] = [
    "DEBUGINFOD_URLS",
    "LANGUAGE",
    "LD_DEBUG",
    "LD_DEBUG_OUTPUT",
    "LD_PROFILE",
    "LD_SHOW_AUXV",
    "LD_TRACE_LOADED_OBJECTS",
    "LLVM_DISABLE_CRASH_REPORT",
    "LLVM_DISABLE_SYMBOLIZATION",
    "LLVM_ENABLE_SYMBOLIZER_MARKUP",
    "LLVM_SYMBOLIZER_OPTS",
    "MALLOC_TRACE",
    "RUST_LIB_BACKTRACE",
    "RUST_LOG",
];
const SET: [(&str, &str); 3] = [
    // Before 2.26, glibc complains of a damaged heap to the terminal.
    ("LIBC_FATAL_STDERR_", "1"),
    ("LC_MESSAGES", "C"),
    ("LLVM_PROFILE_FILE", "/dev/null"),
];
const SANITIZER_VARIABLES: [&str; 6] =
    ["ASAN_OPTIONS", "HWASAN_OPTIONS", "LSAN_OPTIONS", "MSAN_OPTIONS", "TSAN_OPTIONS", "UBSAN_OPTIONS"];
/// They follow the user's options, and the last word counts.
const SANITIZER_OPTIONS: &str = "log_path=stderr:log_to_syslog=0:color=never:verbosity=0:print_summary=1:\
                                 stack_trace_format=DEFAULT:strip_path_prefix='':symbolize_vs_style=0:coverage=0";

/// What glibc overwrites. It skips the small objects in its cache, both when they are freed and when they are used again.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Poison {
    /// Freed memory and new memory.
    All,
    /// New memory, and only large objects that are freed.
    NewMemory,
}

impl Poison {
    pub(crate) fn environment(self) -> [(&'static str, &'static str); 2] {
        let cache = match self {
            Self::All => "glibc.malloc.tcache_count=0",
            Self::NewMemory => "glibc.malloc.tcache_count=65535",
        };
        [("GLIBC_TUNABLES", cache), ("MALLOC_PERTURB_", "165")]
    }
}

/// Leaves a program's own code nothing of the user's but where to find programs and libraries.
pub(super) fn withhold(command: &mut Command, bare_heap: bool) {
    for (name, _) in std::env::vars_os().filter(|(name, _)| name != "PATH" && name != "LD_LIBRARY_PATH") {
        command.env_remove(name);
    }
    // Memory that was never written should not look like zeros.
    command.envs((!bare_heap).then_some(("MALLOC_PERTURB_", "165")));
}

pub(super) fn control(command: &mut Command) {
    for name in REMOVED {
        command.env_remove(name);
    }
    command.envs(SET);
    super::stack::ask_for_bare_frames(command);
    set_sanitizer_options(command, "help=0");
}

pub(super) fn set_sanitizer_options(command: &mut Command, last: &str) {
    let given = SANITIZER_VARIABLES.map(|name| (name, std::env::var(name).unwrap_or_default()));
    // Frames are named here, once for all runs. Only a sanitizer that has to match names needs them itself.
    let symbolize = u8::from(given.iter().any(|(_, options)| options.contains("suppressions")));
    for (name, options) in given {
        let own = if name == "ASAN_OPTIONS" { "sleep_before_dying=0:" } else { "" };
        command.env(name, format!("{options}:{own}{SANITIZER_OPTIONS}:symbolize={symbolize}:{last}"));
    }
}
