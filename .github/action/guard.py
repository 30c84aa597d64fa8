#!/usr/bin/env python3
"""Builds a branch and its base, fuzzes what has changed, and writes a summary in Markdown.

Run it at the root of a checkout. It exits with 1 for a regression, and with 2 if the work could not be done.
"""
import argparse
import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
import textwrap
from contextlib import nullcontext
from pathlib import Path
from typing import Any

GIT_SETTINGS = ["submodule.recurse=false", "core.hooksPath=/dev/null", "core.fsmonitor=", "core.sparseCheckout=false"]


class Undone(Exception):
    """Why the job could not be done."""


def output(*command: object) -> str:
    words = [str(word) for word in command]
    ran = subprocess.run(words, check=False, capture_output=True, text=True, errors="replace")
    if ran.returncode != 0:
        raise Undone(f"{shlex.join(words)} failed: {ran.stderr.strip()}")
    return ran.stdout


def git(*args: object) -> str:
    return output("git", *(word for setting in GIT_SETTINGS for word in ("-c", setting)), *args).strip()


def check_out(folder: Path, commit: str) -> None:
    git("-C", folder, "--git-dir=.git", "--work-tree=.", "checkout", "--force", "--detach", commit)


def fill_submodules(source: Path, copy: Path) -> None:
    """Gives `copy` the submodules that are checked out in `source`, at its own commits."""
    for commit, path in re.findall("(?:^|\0)160000 (\\w+) 0\t([^\0]+)", git("-C", copy, "ls-files", "--stage", "-z")):
        ours, theirs = source / path, copy / path
        if not (ours / ".git").exists():
            continue
        try:
            git("-C", ours, "cat-file", "-e", commit)
        except Undone:
            is_shallow = git("-C", ours, "rev-parse", "--is-shallow-repository") == "true"
            git("-C", ours, "fetch", *["--depth=1"] * is_shallow, "origin", commit)
        # Not a worktree, through which a build's `git submodule update` would change the settings of the original.
        git("init", theirs)
        git("-C", theirs, "-c", "protocol.version=2", "fetch", "--depth=1", ours, commit)
        check_out(theirs, commit)
        fill_submodules(ours, theirs)


def build(command: str, folder: Path, what: str) -> None:
    print(f"Building {what}", flush=True)
    if subprocess.run(["bash", "-eo", "pipefail", "-c", command], check=False, cwd=folder).returncode != 0:
        raise Undone(f"{what} does not build")


def fuzz(options: argparse.Namespace, store: Path, summary: Path) -> tuple[int, Any]:
    """The campaign's exit status and its JSON."""
    if options.target.is_absolute():
        raise Undone("give the target from the root of the repository, since each revision has its own")
    try:
        base = git("merge-base", "--end-of-options", options.base, "HEAD")
    except Undone as error:
        is_shallow = git("rev-parse", "--is-shallow-repository") == "true"
        why = "check out with a larger fetch-depth" if is_shallow else "name a revision that it shares history with"
        raise Undone(f"cannot tell where HEAD left {options.base}; {why}\n{error}") from error
    build(options.build, Path.cwd(), "the change")
    with tempfile.TemporaryDirectory() as scratch:
        older = Path(scratch, "base")
        git("worktree", "add", "--detach", "--no-checkout", older, base)
        try:
            check_out(older, base)
            fill_submodules(Path.cwd(), older)
            build(options.build, older, "the base revision")
            command = [options.shakedown, "fuzz", "--json", "--fail-on-finding", f"--store={store}"]
            command += [f"--target=./{options.target}", f"--baseline={older / options.target}", f"--changed={base}"]
            command += [f"--summary={summary}"]
            command += [f"--seeds={seeds}" for seeds in options.seeds.splitlines() if seeds]
            return run_campaign([*command, f"--time={options.time}", *shlex.split(options.flags)])
        finally:
            git("worktree", "remove", "--force", "--force", older)


def run_campaign(command: list[str]) -> tuple[int, Any]:
    last = ""
    with tempfile.TemporaryFile() as printed:
        with subprocess.Popen(command, stdout=printed, stderr=subprocess.PIPE, text=True, errors="replace") as campaign:
            for last in campaign.stderr or []:
                print(last, end="", file=sys.stderr, flush=True)
        printed.seek(0)
        text = printed.read()
    if not text:
        raise Undone(f"the campaign stopped: {last.strip()}")
    return campaign.returncode, json.loads(text)


def guard(options: argparse.Namespace, summary: Path) -> int:
    store = options.store or options.out / "store"
    status, campaign = fuzz(options, store, summary)
    (options.out / "campaign.json").write_text(json.dumps(campaign, indent=2))
    if ids := campaign["baseline"]["regressions"] + campaign["baseline"]["new_code"]:
        output(options.shakedown, "export", *ids, "--store", store, "--out", options.out)
    if not summary.exists():
        raise Undone("the campaign wrote no summary")
    return status if status in (0, 1) and not campaign["incomplete"] else 2


def main() -> int:
    cli = argparse.ArgumentParser(description=__doc__)
    cli.add_argument("--base", required=True, help="the revision that the branch is to be merged into")
    cli.add_argument("--build", required=True, help="shell commands that build the tool, at the root of a checkout")
    cli.add_argument("--target", required=True, type=Path, help="the tool, from that root")
    cli.add_argument("--seeds", default="", help="folders of tests, one a line")
    cli.add_argument("--time", default="10m")
    cli.add_argument("--flags", default="", help="more arguments for `shakedown fuzz`")
    cli.add_argument("--store", default="", help="a store with marks to respect [default: a new one in --out]")
    cli.add_argument("--out", type=Path, default=Path("shakedown-results"), help="the folder for the results")
    cli.add_argument("--summary", type=Path, help="a file to add the summary to [default: standard output]")
    cli.add_argument("--shakedown", default="shakedown")
    options = cli.parse_args()
    # Under a hook or an alias they name the user's own tree, for our git commands and for those of the build.
    for name in [name for name in os.environ if name.startswith("GIT_")]:
        del os.environ[name]
    written, failure = options.out / "summary.md", ""
    try:
        options.out.mkdir(parents=True, exist_ok=True)
        written.unlink(missing_ok=True)
        status = guard(options, written)
    except (Undone, OSError, ValueError) as error:
        print(f"error: {error}", file=sys.stderr)
        # Indented text is code, so it stays text.
        status, failure = 2, f"## Shakedown: the job could not be done\n\n{textwrap.indent(str(error), '    ')}\n\n"
    text = failure + (written.read_text() if written.is_file() else "")
    with options.summary.open("a") if options.summary else nullcontext(sys.stdout) as summary:
        summary.write(text)
    return status


if __name__ == "__main__":
    sys.exit(main())
