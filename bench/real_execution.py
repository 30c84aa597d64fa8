#!/usr/bin/env python3
"""Compares the reference interpreter with real execution, on generated executable programs.

Each program's @main is lowered to LLVM by mlir-opt and run by mlir-runner, many in one process. A result that the
interpreter gives as poison or unknown permits anything. SHAKEDOWN, MLIR_OPT and MLIR_RUNNER name the tools.
"""
import argparse
import json
import math
import os
import re
import shutil
import struct
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from compare_passes import THEIRS

SHAKEDOWN = os.environ.get("SHAKEDOWN", "target/release/shakedown")
RUNNER = os.environ.get("MLIR_RUNNER", "mlir-runner-22")
BATCH = 40
LOWERING = [
    "--lower-affine", "--convert-elementwise-to-linalg", "--empty-tensor-to-alloc-tensor",
    "--one-shot-bufferize=bufferize-function-boundaries allow-return-allocs-from-loops copy-before-write",
    "--convert-linalg-to-loops", "--scf-forall-to-for", "--memref-expand", "--expand-realloc",
    "--expand-strided-metadata", "--affine-expand-index-ops", "--lower-affine", "--arith-expand",
    "--convert-math-to-funcs", "--convert-math-to-llvm", "--convert-scf-to-cf", "--convert-vector-to-llvm", "--convert-to-llvm",
    "--reconcile-unrealized-casts"]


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


def printing(value: str, ty: str) -> str:
    """Ops that print a value as one i64: an integer's value, or a float's bits as an f64."""
    name = value.replace("#", "_")
    if ty[0] != "i":
        wide = f"arith.extf {value} : {ty} to f64" if ty != "f64" else f"arith.bitcast {value} : f64 to f64"
        cast = f"{name}_wide = {wide}\n{name}_bits = arith.bitcast {name}_wide : f64 to i64"
    else:
        op = {"index": "index_cast", "i64": "bitcast"}.get(ty, "extsi")
        cast = f"{name}_bits = arith.{op} {value} : {ty} to i64"
    return f"{cast}\nvector.print {name}_bits : i64"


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


def execute(programs: list[Program]) -> list[list[int] | str]:
    """What each program printed, or why it could not be run."""
    library = Path(shutil.which(RUNNER) or RUNNER).resolve().parent.parent / "lib"
    support = sorted(library.glob("libmlir_c_runner_utils.so*"))[0]
    text = link(programs)
    for command in [THEIRS, "--mlir-disable-threading", *LOWERING], [RUNNER, "-e", "all", "--entry-point-result=void", f"--shared-libs={support}"]:
        done = subprocess.run(["timeout", "120", *command], input=text, capture_output=True, text=True, errors="replace",
                              env={**os.environ, "LLVM_DISABLE_SYMBOLIZATION": "1"})
        text = done.stdout
        if done.returncode != 0:
            break
    else:
        printed = iter(map(int, text.split()))
        return [[next(printed) for _ in program.expected] for program in programs]
    if len(programs) == 1:
        return [f"{command[0]} ended with {done.returncode}: {done.stderr.partition(chr(10))[0][:200]}"]
    return execute(programs[:len(programs) // 2]) + execute(programs[len(programs) // 2:])


def agrees(expected: str, ty: str, printed: int) -> bool:
    if expected in ("poison", "unknown"):
        return True
    if ty[0] == "i":
        return int({"true": "-1", "false": "0"}.get(expected, expected)) == printed
    wanted, (actual,) = float(expected.lstrip("~")), struct.unpack("<d", struct.pack("<q", printed))
    if math.isnan(wanted) or math.isnan(actual):
        return math.isnan(wanted) and math.isnan(actual)
    if expected.startswith("~"):
        return math.isclose(wanted, actual, rel_tol=1e-2 if ty.endswith("16") else 1e-5, abs_tol=1e-30)
    return struct.pack("<d", wanted) == struct.pack("<d", actual)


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
            tally.update(map(judge, batch, execute(batch)))
    values = [text for program in programs for text, _ in program.expected]
    fixed = sum(text not in ("poison", "unknown") for text in values)
    print(", ".join(f"{count} {verdict}" for verdict, count in tally.most_common()), f"({fixed} of {len(values)} results fixed)")
    return int(tally["differ"] > 0 or 100 * tally["agree"] < options.at_least * len(answers))


if __name__ == "__main__":
    sys.exit(main())
