//! Finds the commit that brought a failure in, or that fixed it, with `git bisect` in a worktree of its own.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use rustix::fs::{FlockOperation, flock};
use rustix::io::Errno;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::git::{self, Git};
use super::repro;
use crate::exec::Limits;
use crate::interrupt::{self, Interrupted};
use crate::issue::Report;
use crate::text::one_line;
use crate::tool::Target;
use crate::verdict::{Outcome, Rate, Reruns};

/// What one revision does with the case.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Step {
    Good,
    Bad(Rate),
    Skip(String),
}

/// How to build a revision and try the case on it.
pub(crate) struct Tester<'a> {
    pub(crate) report: &'a Report,
    /// The user's own shell command.
    pub(crate) build: Option<&'a str>,
    /// From the root of the checkout.
    pub(crate) target: &'a Path,
    /// The package to test, if the target is an interpreter.
    pub(crate) python: Option<&'a str>,
    pub(crate) limits: Limits,
    /// The program may be run, by the runner that is built beside the target.
    pub(crate) executes: bool,
}

impl Tester<'_> {
    pub(crate) fn test(&self, checkout: &Path, reruns: Reruns) -> Result<Step> {
        if let Some(build) = self.build {
            let status =
                git::isolated("/bin/sh").args(["-c", build]).current_dir(checkout).stdout(io::stderr()).status()?;
            // Ctrl-C ends the build too, which says nothing about the revision.
            interrupt::check()?;
            if !status.success() {
                return Ok(Step::Skip("it does not build".to_owned()));
            }
        }
        let target = Target::open(&checkout.join(self.target), self.python, self.limits);
        let target = target.and_then(|target| if self.executes { target.executing(None) } else { Ok(target) });
        let trial = match target.and_then(|target| repro::replay(self.report, &target, reruns)) {
            Ok(replay) => replay.context("the report holds no program")?.best,
            Err(error) if error.is::<Interrupted>() => return Err(error),
            Err(error) => return Ok(Step::Skip(one_line(&format!("{error:#}"), 300))),
        };
        Ok(match trial.outcome {
            Outcome::Same | Outcome::Fails => Step::Bad(trial.rate),
            Outcome::Different => Step::Skip(format!("it fails in another way: {}", trial.detail)),
            outcome if outcome.is_conclusive() => Step::Good,
            _ => Step::Skip(trial.detail),
        })
    }
}

pub(crate) struct Found {
    /// More than one where the revisions between them were skipped.
    pub(crate) commits: Vec<String>,
    /// That of the first.
    pub(crate) subject: String,
    /// The commit fixed the bug.
    pub(crate) is_fix: bool,
    pub(crate) builds: usize,
}

/// What the ends of a search showed. It is saved, so that the same command resumes.
#[derive(Serialize, Deserialize)]
struct Plan {
    /// So many runs without a failure make a revision good.
    runs: usize,
    is_fix: bool,
    /// Where the branches part, if that could not be tried. The bug may then be older than the bad branch.
    untried_bases: Vec<String>,
}

pub(crate) struct Bisection<'a> {
    tester: &'a Tester<'a>,
    repository: Git,
    /// It stays until the search has ended.
    worktree: Git,
    good: String,
    bad: String,
    /// The last commits that both have.
    bases: Vec<String>,
    /// It holds the plan, and its lock gives the right to the worktree.
    plan_path: PathBuf,
    _lock: File,
}

impl<'a> Bisection<'a> {
    pub(crate) fn new(tester: &'a Tester<'a>, repository: &Path, good: &str, bad: &str) -> Result<Self> {
        ensure!(
            tester.target.is_relative(),
            "give --target from the root of the repository, such as build/bin/mlir-opt"
        );
        let repository = Git::around(repository);
        let git_folder = repository.path("--git-common-dir")?;
        let commit = |name| {
            repository.commit(name).with_context(|| format!("{} has no revision {name}", repository.folder.display()))
        };
        let (good, bad) = (commit(good)?, commit(bad)?);
        ensure!(good != bad, "--good and --bad are the same commit");
        let bases = repository.merge_bases(&good, &bad).context("--good and --bad have no commit in common")?;
        let Tester { report, build, target, limits, executes, .. } = tester;
        let case = (report.input(), report.args(), report.signature.as_ref().map(|it| it.id()));
        let search = format!("{:?}", (&good, &bad, build, target, case, limits, executes));
        let name: String = Sha256::digest(search).iter().take(6).map(|byte| format!("{byte:02x}")).collect();
        let worktree = Git::pinned(&git_folder.join(format!("shakedown-bisect-{name}")));
        let plan_path = worktree.folder.with_extension("json");
        Ok(Self { tester, repository, worktree, good, bad, bases, _lock: lock(&plan_path)?, plan_path })
    }

    /// `say` is given a line for each revision.
    pub(crate) fn run(&self, say: impl Fn(&str)) -> Result<Found> {
        let mut builds = 0;
        let mut test = |reruns| {
            let name = self.git(&["log", "-1", "--format=%h %s"])?;
            let step = self.tester.test(&self.worktree.folder, reruns)?;
            builds += 1;
            say(&match &step {
                Step::Good => format!("good  {}", one_line(&name, 100)),
                Step::Bad(_) => format!("bad   {}", one_line(&name, 100)),
                Step::Skip(why) => format!("skip  {}: {why}", one_line(&name, 100)),
            });
            // A build may have changed tracked files, which would stop the next checkout.
            self.git(&["reset", "--hard"])?;
            anyhow::Ok(step)
        };
        let saved = serde_json::from_slice(&fs::read(&self.plan_path)?).ok();
        let plan: Plan = match saved.filter(|_| self.git(&["bisect", "log"]).is_ok()) {
            Some(plan) => self.git(&["reset", "--hard"]).map(|_| plan)?,
            None => self.start(&mut test)?,
        };
        fs::write(&self.plan_path, serde_json::to_vec(&plan)?)?;
        let commits = loop {
            if let Some(commits) = self.result()? {
                break commits;
            }
            let term = match test(Reruns::UntilFailure(plan.runs))? {
                Step::Skip(_) => "skip",
                step if (step == Step::Good) == plan.is_fix => "new",
                _ => "old",
            };
            let marked = self.git(&["bisect", term]);
            if self.result()?.is_none() {
                marked?;
            }
        };
        if self.marked("old-*")?.iter().all(|old| plan.untried_bases.contains(old)) {
            return self.give_up(&format!(
                "the branches part at {}, which cannot be tried, and no revision between there and --bad is good; \
                 to find the fix, give as --bad a revision that fails and that --good descends from",
                plan.untried_bases.join(" and ")
            ));
        }
        let Some(first) = commits.first() else { return self.give_up("the revisions contradict each other") };
        let subject = self.git(&["log", "-1", "--format=%s", first])?;
        self.clean_up()?;
        Ok(Found { commits, subject, is_fix: plan.is_fix, builds })
    }

    /// Tries both ends, and where their branches part.
    fn start(&self, test: &mut impl FnMut(Reruns) -> Result<Step>) -> Result<Plan> {
        if self.git(&["rev-parse", "HEAD"]).is_err() {
            self.remove_folder()?;
            let add = ["worktree", "add", "--force", "--force", "--detach", "--no-checkout"].map(OsStr::new);
            self.repository.bytes(&[&add[..], &[self.worktree.folder.as_os_str(), self.bad.as_ref()]].concat())?;
        }
        let mut at = |commit, reruns| self.git(&["checkout", "--force", "--detach", commit]).and_then(|_| test(reruns));
        let runs = match at(&self.bad, Reruns::TO_MEASURE)? {
            Step::Bad(rate) => rate.halved().runs_to_rule_out(),
            Step::Good => return self.give_up("it does not fail at the --bad revision"),
            Step::Skip(why) => return self.give_up(&format!("the --bad revision cannot be tried: {why}")),
        };
        // One that cannot be tried is taken at the user's word: it may be older than the pass.
        let good = at(&self.good, Reruns::UntilFailure(runs))?;
        if let Step::Bad(_) = good {
            return self.give_up("it fails at the --good revision too");
        }
        // If it fails where the branches part, the good one has fixed it. Otherwise the bad one has brought it in.
        let (mut failing, mut untried_bases) = (self.bases.iter().find(|base| **base == self.bad), Vec::new());
        for base in self.bases.iter().filter(|base| ![&self.good, &self.bad].contains(base)) {
            match at(base, Reruns::UntilFailure(runs))? {
                Step::Bad(_) => failing = Some(base),
                Step::Skip(_) if good == Step::Good => untried_bases.push(base.clone()),
                _ => {}
            }
        }
        let ends: Vec<&str> = match failing {
            Some(base) => vec![&self.good, base],
            None => [&self.bad].into_iter().chain(&self.bases).map(String::as_str).collect(),
        };
        self.git(&[&["bisect", "start", "--term-old=old", "--term-new=new"], &ends[..], &["--"]].concat())?;
        Ok(Plan { runs, is_fix: failing.is_some(), untried_bases })
    }

    fn give_up<T>(&self, why: &str) -> Result<T> {
        self.clean_up()?;
        bail!("{why}")
    }

    /// The commits that can be the first new one, once no other is left to try.
    fn result(&self) -> Result<Option<Vec<String>>> {
        let (old, skipped) = (self.marked("old-*")?, self.marked("skip-*")?);
        let new = self.worktree.commit("refs/bisect/new")?;
        let old: Vec<_> = old.iter().map(String::as_str).collect();
        let left = self.git(&[&["rev-list", "--reverse", &new, "--not"], &old[..]].concat())?;
        let left: Vec<_> = left.lines().map(str::to_owned).collect();
        Ok(left.iter().all(|commit| *commit == new || skipped.contains(commit)).then_some(left))
    }

    fn marked(&self, pattern: &str) -> Result<Vec<String>> {
        let commits = self.git(&["for-each-ref", "--format=%(objectname)", &format!("refs/bisect/{pattern}")])?;
        Ok(commits.lines().map(str::to_owned).collect())
    }

    fn clean_up(&self) -> Result<()> {
        // Git refuses to remove a worktree that a build has damaged, but forgets one that is gone.
        self.remove_folder()?;
        let remove = ["worktree", "remove", "--force", "--force"].map(OsStr::new);
        self.repository.bytes(&[&remove[..], &[self.worktree.folder.as_os_str()]].concat())?;
        Ok(fs::remove_file(&self.plan_path)?)
    }

    fn remove_folder(&self) -> Result<()> {
        let folder = &self.worktree.folder;
        if folder.exists() {
            fs::remove_dir_all(folder).with_context(|| format!("cannot remove {}", folder.display()))?;
        }
        Ok(())
    }

    fn git(&self, args: &[&str]) -> Result<String> {
        self.worktree.run(args)
    }
}

fn lock(path: &Path) -> Result<File> {
    let cannot = || format!("cannot lock {}", path.display());
    loop {
        let file = File::options().create(true).append(true).open(path).with_context(cannot)?;
        match flock(&file, FlockOperation::NonBlockingLockExclusive) {
            Err(Errno::WOULDBLOCK) => bail!("the same bisection is running already; wait for it, or stop it"),
            locked => locked.with_context(cannot)?,
        }
        // Its last holder may have removed it meanwhile.
        if file.metadata()?.nlink() > 0 {
            return Ok(file);
        }
    }
}
