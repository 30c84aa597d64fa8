//! What a report implies and no command of it says: the passes that it blames, that it needs none, and what failed.

use lazy_regex::regex;

use super::{Command, MAX_COMMANDS, Notes, Report, Source, prose, scripts_unsafe_pass, search};
use crate::signature::Kind;
use crate::text::one_line;
use crate::tool::flags::{Setting, flag_name, pass_names};
use crate::tool::{self, Help, common_name};

impl Report {
    /// Commands for the passes of a tool that its sentences name without dashes: all in a row, and each alone.
    pub(crate) fn commands_in_prose(&self, help: &Help) -> Vec<Command> {
        let named = prose::passes(&self.prose, help.passes.iter().map(|pass| pass.name.as_str()));
        let flags: Vec<String> = named.into_iter().map(|pass| self.with_options(format!("--{pass}"), help)).collect();
        let lists = flags.chunks(1).chain((flags.len() > 1).then_some(&flags[..])).take(MAX_COMMANDS);
        lists.map(|flags| self.filtered(Command::new(flags.to_vec(), Source::Mention))).collect()
    }

    /// Its likeliest command after the passes that it blames, if no command runs those.
    pub(crate) fn command_with_blamed_passes(&self, help: &Help) -> Option<(Command, Vec<String>)> {
        let first =
            self.commands.first().filter(|first| (Source::StackDump..Source::Mention).contains(&first.source))?;
        let title = self.prose.lines().find(|line| !line.trim().is_empty())?;
        let invocations = self.commands.iter().flat_map(|command| &command.invocations);
        let args: Vec<String> = invocations.flat_map(|it| it.args.clone()).collect();
        let run = pass_names(&args);
        // The passes inside a named pipeline are not listed.
        if help.passes.iter().any(|pass| pass.is_pipeline && run.contains(&pass.name)) {
            return None;
        }
        let is_missing = |name: &str| match help.has_pass(name) {
            true => !run.iter().any(|pass| pass == name),
            // It may be an option, a slip of the pen, or a pass of a newer version.
            false => {
                Setting::of(name).is_none()
                    && !help.has_option(name)
                    && !help.passes.iter().any(|pass| pass.has_option(name))
                    && !args.iter().any(|arg| arg.contains(name))
                    && tool::nearest(name, run.iter().map(String::as_str)).is_none()
            }
        };
        let mut blamed = search::mentioned(title);
        let is_spelled_out = !blamed.is_empty();
        if !is_spelled_out {
            let named = prose::passes(title, help.passes.iter().map(|pass| pass.name.as_str()));
            blamed = named.into_iter().map(|pass| format!("--{pass}")).collect();
        }
        // One command alone compares nothing, so the pass that makes the difference is in a sentence.
        if blamed.is_empty() && self.commands.len() == 1 && self.alleged == Some(Kind::WrongCode) {
            let mut flags = self.prose.lines().flat_map(search::mentioned);
            blamed.extend(flags.find(|flag| help.has_pass(flag_name(flag)) && is_missing(flag_name(flag))));
        }
        blamed.retain(|flag| is_missing(flag_name(flag)));
        let blamed: Vec<_> = blamed.into_iter().map(|flag| self.with_options(flag, help)).collect();
        let name = one_line(flag_name(blamed.first()?), 100);
        let mut command = self.filtered(first.after(blamed.clone()));
        if is_spelled_out && !run.is_empty() {
            let why = format!("no command has `--{name}`, which the title blames, and in front it does no harm");
            command.gap.get_or_insert(format!("{why}; give the flags after `--`"));
        }
        Some((command, pass_names(&blamed)))
    }

    /// A command of flags that its sentences mention, with the options that they give elsewhere.
    pub(crate) fn completed(&self, mut command: Command, help: &Help) -> Command {
        for arg in command.invocations.iter_mut().flat_map(|it| &mut it.args) {
            *arg = prose::with_lone_options(std::mem::take(arg), &self.prose, help);
        }
        self.filtered(command)
    }

    fn with_options(&self, flag: String, help: &Help) -> String {
        prose::with_lone_options(search::with_options(flag, &self.prose), &self.prose, help)
    }

    fn filtered(&self, command: Command) -> Command {
        command.filtered(self.inputs.iter().any(|input| scripts_unsafe_pass(input)), &mut Notes::default())
    }

    /// Whether its trace or its words say that reading or printing the program is enough.
    pub(crate) fn needs_no_pass(&self) -> bool {
        self.claim().needs_no_pass() || prose::needs_no_pass(&self.prose)
    }

    /// The program that failed, if that is none of MLIR's tools: a compiler for another language, or Python.
    pub(crate) fn front_end(&self) -> Option<&str> {
        let failed =
            regex!(r"(?m)^\s*([\w./+-]+): \S+:[0-9]+: .*Assertion|Program arguments: +(\S+)").captures_iter(&self.log);
        let mut names: Vec<&str> = failed.filter_map(|found| Some(found.get(1).or(found.get(2))?.as_str())).collect();
        if names.is_empty() && self.commands.iter().all(|command| command.source == Source::Mention) {
            let started = regex!(
                r"(?m)^\s*(?:[$❯] +)?(?:\S*/)?(flang|bbc|tco|clang|python)(?:-new|[-+.0-9]*) +(?:-|\S+\.\w)|^Traceback \(most|^Fatal Python|^(?:from|import) \S*mlir"
            );
            names.extend(started.captures(&self.log).map(|found| found.get(1).map_or("python", |name| name.as_str())));
        }
        let is_tool = |name: &&str| tool::Kind::of_name(name).is_some() || common_name(name).ends_with("-runner");
        names.first().filter(|_| self.bucket.is_none() && !names.iter().any(is_tool)).map(|name| common_name(name))
    }
}
