//! The runs of a tool whose rewrites are watched.

use std::sync::{Arc, Mutex};

use anyhow::Result;

use super::{Frees, Session, Trace, Watch};
use crate::exec::descriptors::Slot;
use crate::exec::pipes::LOG_BYTES;
use crate::exec::process::{Custody, Process};
use crate::exec::tracer::{AtInput, Plan};
use crate::exec::{Executor, Frame, Run, RunOptions, clean_up, lock, trouble};

/// Runs one tool again and again, and watches each run. The flags must switch threads off.
pub(crate) struct Watcher<'e> {
    executor: &'e Executor,
    options: RunOptions,
    session: Arc<Mutex<Session>>,
    /// With the flags that it serves.
    server: Option<(Vec<String>, Process)>,
}

impl<'e> Watcher<'e> {
    /// `None` if the tool cannot be traced.
    pub(crate) fn new(executor: &'e Executor, options: RunOptions) -> Option<Self> {
        executor.is_traced().then(|| Self { executor, options, session: Arc::default(), server: None })
    }

    /// The trace is empty where the build has no symbols for MLIR. An error is Ctrl-C, or a tool that did not start.
    pub(crate) fn run(&mut self, input: &str, args: &[&str], watch: Watch) -> Result<(Run, Trace)> {
        lock(&self.session).watch = watch;
        trouble::with_retries(|| self.attempt(input, args), clean_up)
    }

    /// Empty unless the run dies as it follows a pointer that it has read from freed memory.
    pub(crate) fn stack_of_free(&mut self, input: &str, args: &[&str]) -> Result<Vec<Frame>> {
        let mut watch = |frees| anyhow::Ok(self.run(input, args, Watch { frees: Some(frees), ..Watch::default() })?.1);
        let Some(number) = watch(Frees::Number)?.fatal_free else { return Ok(Vec::new()) };
        let again = watch(Frees::StackOf(number))?;
        Ok(if again.fatal_free == Some(number) { again.stack_of_free } else { Vec::new() })
    }

    fn attempt(&mut self, input: &str, args: &[&str]) -> Result<(Run, Trace)> {
        let _slot = Slot::wait_for_one();
        let arguments: Vec<String> = ["-"].iter().chain(args).map(|&argument| argument.to_owned()).collect();
        let mut server = self.server.take().filter(|(served, _)| *served == arguments).map(|(_, process)| process);
        let run = loop {
            let is_new = server.is_none();
            let mut process = server.take().map_or_else(|| self.start(&arguments), Ok)?;
            lock(&self.session).trace = Trace::default();
            if let Some(run) = process.run(input.as_bytes(), self.executor.budget(&self.options))? {
                self.server = process.can_run_again().then_some((arguments, process));
                break run;
            }
            anyhow::ensure!(!is_new, "lost track of a process");
        };
        let mut trace = std::mem::take(&mut lock(&self.session).trace);
        // What is left of a snapshot where the log was cut would pass for a broken program.
        let whole = trace.printed.iter().take_while(|range| range.end <= LOG_BYTES);
        trace.snapshots = whole.map_while(|range| run.stderr.get(range.clone())).map(Into::into).collect();
        trace.died_printing &= trace.snapshots.len() == trace.printed.len();
        Ok((run, trace))
    }

    fn start(&self, arguments: &[String]) -> Result<Process> {
        let watch = Some(Arc::clone(&self.session));
        let plan = Plan { arguments: arguments.to_vec(), at_input: AtInput::Serve, coverage: None, watch };
        let args: Vec<&str> = arguments.iter().map(String::as_str).collect();
        Process::start(self.executor.job(b"", &args, &self.options), Custody::Traced(Some(plan)))
    }
}
