#!/usr/bin/env python3
"""Compares the reference interpreter with real execution, on generated executable programs.

Each program's @main is lowered to LLVM by mlir-opt and run by mlir-runner, many in one process. A result that the
interpreter gives as poison or unknown permits anything. SHAKEDOWN, MLIR_OPT and MLIR_RUNNER name the tools.
"""
import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from runner import Died, NotLowered, agrees, execute, printing

SHAKEDOWN = os.environ.get("SHAKEDOWN", "target/release/shakedown")
BATCH = 40


class Program(NamedTuple):
    path: Path
    expected: list[tuple[str, str]]  # the text and the type of each result


def interpret(path: Path) -> Program | str:
    """The program with its results, or else the interpreter's verdict."""
    answer = json.loads(subprocess.run([SHAKEDOWN, "run", "--json", path], stdout=subprocess.PIPE, check=True).stdout)
    if answer["verdict"] != "returned":
        print(path.name, answer["reason"])
        return answer["verdict"]
    results = [seen["value"].partition(" : ") for seen in answer["observed"] if seen["name"].startswith("result")]
    return Program(path, [(text, ty) for text, _, ty in results])


def link(programs: list[Program]) -> str:
    """One module with every program under its own names, and a function that prints all their results."""
    bodies, calls = [], []
    for number, (path, expected) in enumerate(programs):
        lines = re.sub(r"@(?=\w)", f"@p{number}_", path.read_text()).strip().splitlines()
        bodies += [line for line in lines if not line.startswith("//")][1:-1]
        types = ", ".join(ty for _, ty in expected)
        calls.append((f"%r{number}:{len(expected)} = " if expected else "") + f"call @p{number}_main() : () -> ({types})")
        calls += [printing(f"%r{number}#{position}", ty) for position, (_, ty) in enumerate(expected)]
    return "\n".join([*bodies, "func.func @all() {", *calls, "return", "}"])


def execute_each(programs: list[Program]) -> list[list[int] | str]:
    """What each program printed, or why it could not be run."""
    try:
        printed = iter(execute(link(programs), "all"))
    except (NotLowered, Died) as error:
        half = len(programs) // 2
        return execute_each(programs[:half]) + execute_each(programs[half:]) if half else [str(error)]
    return [[next(printed) for _ in program.expected] for program in programs]


def judge(program: Program, printed: list[int] | str) -> str:
    if isinstance(printed, str):
        print(program.path.name, printed)
        return "could not be run"
    wrong = [(at, text, ty, real) for at, ((text, ty), real) in enumerate(zip(program.expected, printed))
             if not agrees(text, ty, real)]
    for at, text, ty, real in wrong[:1]:
        print(f"{program.path.name} result {at}: interpreted as {text} : {ty}, executed as {real}")
    return "differ" if wrong else "agree"


def main() -> int:
    cli = argparse.ArgumentParser(description=__doc__)
    cli.add_argument("files", nargs="*", type=Path, help="programs in custom syntax, instead of generated ones")
    cli.add_argument("--count", default="2000")
    cli.add_argument("--seed", default="1")
    cli.add_argument("--at-least", type=float, default=100, help="percentage that must run, since lowering has bugs too")
    cli.add_argument("--out", type=Path, help="keep the generated programs here")
    options = cli.parse_args()

    with tempfile.TemporaryDirectory() as scratch:
        folder = options.out or Path(scratch)
        if not options.files:
            subprocess.run([SHAKEDOWN, "gen", "--executable", "--custom", "--seed", options.seed, "--count", options.count,
                            "--out", folder], check=True, stdout=subprocess.DEVNULL)
        answers = [interpret(path) for path in options.files or sorted(folder.glob("*.mlir"))]
        tally = Counter(answer for answer in answers if isinstance(answer, str))
        programs = [answer for answer in answers if isinstance(answer, Program)]
        for start in range(0, len(programs), BATCH):
            batch = programs[start:start + BATCH]
            tally.update(map(judge, batch, execute_each(batch)))
    values = [text for program in programs for text, _ in program.expected]
    fixed = sum(text not in ("poison", "unknown") for text in values)
    print(", ".join(f"{count} {verdict}" for verdict, count in tally.most_common()), f"({fixed} of {len(values)} results fixed)")
    return int(tally["differ"] > 0 or 100 * tally["agree"] < options.at_least * len(answers))


if __name__ == "__main__":
    sys.exit(main())
