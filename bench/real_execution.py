#!/usr/bin/env python3
"""Compares the reference interpreter with real execution, on generated executable programs.

Each program's @main is lowered to LLVM by mlir-opt and run by mlir-runner, many in one process. A result that the
interpreter gives as poison or unknown permits anything. Shakedown must trace every difference to one of the bugs
of MLIR that are listed here. SHAKEDOWN, MLIR_OPT and MLIR_RUNNER name the tools.
"""
import argparse
import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from runner import MLIR_OPT, NotRun, agrees, output, printing, spells, stages, words

SHAKEDOWN = os.environ.get("SHAKEDOWN", "target/release/shakedown")
BATCH = 20
SEPARATOR = "#"
MISCOMPILED = "miscompiled by MLIR"
# The title of each bug's bucket, and why the fault is MLIR's. A fault of the interpreter gets a title too, so read a
# minimized example against the op's definition before you add one.
UPSTREAM_BUGS = {
    "`fold of tosa.mul`: wrong code": "constants are multiplied in the operands' width, and not in the result's",
    "`one-shot-bufferize`: wrong code: with bufferize-function-boundaries":
        "a buffer is overwritten while its tensor is still to be read",
}


class Program(NamedTuple):
    path: Path
    expected: list[tuple[str, str]]  # the text and the type of each result
    printed: list[str]


def interpret(path: Path) -> Program | str:
    """The program with its results, or else the interpreter's verdict."""
    answer = json.loads(subprocess.run([SHAKEDOWN, "run", "--json", path], stdout=subprocess.PIPE, check=True).stdout)
    if answer["verdict"] != "returned":
        print(path.name, answer["reason"])
        return str(answer["verdict"])
    results = [seen["value"].partition(" : ") for seen in answer["observed"] if seen["name"].startswith("result")]
    return Program(path, [(text, ty) for text, _, ty in results], words(answer.get("printed", "")))


def link(programs: list[Program]) -> str:
    """One module with every program under its own names, and a function that prints all their results."""
    aliases, bodies, calls = [], [], []
    for number, (path, expected, _) in enumerate(programs):
        text = re.sub(r"@(?=\w)|#(?=map|set)", rf"\g<0>p{number}_", path.read_text())
        lines = [line for line in text.strip().splitlines() if not line.startswith("//")]
        aliases += [line for line in lines if line.startswith("#")]
        bodies += [line for line in lines if not line.startswith("#")][1:-1]
        types = ", ".join(ty for _, ty in expected)
        names = f"%r{number}:{len(expected)} = " if expected else ""
        calls.append(f"{names}call @p{number}_main() : () -> ({types})")
        calls += [printing(f"%r{number}#{position}", ty) for position, (_, ty) in enumerate(expected)]
        calls.append(f'vector.print str "{SEPARATOR}"')
    return "\n".join([*aliases, *bodies, "func.func @all() {", *calls, "return", "}"])


def execute_each(programs: list[Program]) -> list[list[str] | str]:
    """What each program printed, or why it could not be run."""
    try:
        printed = output(link(programs), "all", seconds=1 + len(programs) // 8)
        return [words(part) for part in printed.split(SEPARATOR)[:-1]]
    except NotRun as error:
        return [execute_each([program])[0] for program in programs] if len(programs) > 1 else [str(error)]


def judge(program: Program, printed: list[str] | str) -> str:
    if isinstance(printed, str):
        print(program.path.name, printed)
        return "could not be run"
    own, results = printed[:len(program.printed)], printed[len(program.printed):]
    wrong = [f"word {at}: interpreted as {word}, executed as {real}"
             for at, (word, real) in enumerate(zip(program.printed, own)) if not spells(word, real)]
    if len(printed) != len(program.printed) + len(program.expected):
        wrong.append("prints another number of words")
    else:
        wrong += [f"result {at}: interpreted as {text} : {ty}, executed as {real}"
                  for at, ((text, ty), real) in enumerate(zip(program.expected, results))
                  if not agrees(text, ty, int(real))]
    for first in wrong[:1]:
        print(program.path.name, first)
    return "differ" if wrong else "agree"


def traced(program: Program, verdict: str) -> str:
    """A difference is MLIR's own if Shakedown, given the same pipe, finds a known bug in it."""
    if verdict != "differ":
        return verdict
    text = program.path.read_text()
    pipe = " | ".join(f"mlir-opt {'' if at else '%s'} {shlex.join(flags)}" for at, flags in enumerate(stages(text)))
    with tempfile.NamedTemporaryFile("w", suffix=".mlir") as test:
        print(f"// RUN: {pipe}", re.sub(r"(?m)^// RUN:.*", "", text), sep="\n", file=test, flush=True)
        command = [SHAKEDOWN, "check", "--json", "--execute", "--target", MLIR_OPT, test.name]
        title = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=False).stdout)[0]["title"]
    print(program.path.name, title, "-", UPSTREAM_BUGS.get(title, "NOT A KNOWN BUG"))
    return MISCOMPILED if title in UPSTREAM_BUGS else verdict


def generate(folder: Path, seed: int, count: int, dialects: list[str]) -> list[Path]:
    """The first programs of a seed that hold an op of one of the dialects, if any are named."""
    for made in (count << doubling for doubling in range(8)):
        flags = [f"--seed={seed}", f"--count={made}", f"--out={folder}"]
        subprocess.run([SHAKEDOWN, "gen", "--executable", "--custom", *flags], check=True, stdout=subprocess.DEVNULL)
        wanted = re.compile("|".join(rf"\b{dialect}\." for dialect in dialects))
        paths = [path for path in sorted(folder.glob("*.mlir"))[:made] if wanted.search(path.read_text())]
        if len(paths) >= count:
            return paths[:count]
    sys.exit(f"too few generated programs hold an op of {' or '.join(dialects)}")


def main() -> int:
    cli = argparse.ArgumentParser(description=__doc__)
    cli.add_argument("files", nargs="*", type=Path, help="programs in custom syntax, instead of generated ones")
    cli.add_argument("--count", type=int, default=2000)
    cli.add_argument("--seed", type=int, default=1)
    cli.add_argument("--dialects", nargs="+", default=[], help="only programs with an op of one of these")
    cli.add_argument("--at-least", type=float, default=100, help="percentage that must run; lowering has bugs too")
    cli.add_argument("--out", type=Path, help="keep the generated programs here")
    options = cli.parse_args()

    with tempfile.TemporaryDirectory() as scratch:
        paths = options.files or generate(options.out or Path(scratch), options.seed, options.count, options.dialects)
        answers = [interpret(path) for path in paths]
        tally = Counter(answer for answer in answers if isinstance(answer, str))
        programs = [answer for answer in answers if isinstance(answer, Program)]
        for start in range(0, len(programs), BATCH):
            batch = programs[start:start + BATCH]
            tally.update(map(traced, batch, map(judge, batch, execute_each(batch))))
    values = [text for program in programs for text, _ in program.expected]
    values += [word for program in programs for word in program.printed if word not in "(),"]
    fixed = sum(text not in ("poison", "unknown") for text in values)
    verdicts = ", ".join(f"{count} {verdict}" for verdict, count in tally.most_common())
    print(f"{verdicts} ({fixed} of {len(values)} results fixed)")
    return int(tally["differ"] > 0 or 100 * (tally["agree"] + tally[MISCOMPILED]) < options.at_least * len(answers))


if __name__ == "__main__":
    sys.exit(main())
