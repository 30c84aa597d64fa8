#!/usr/bin/env python3
"""Parses, verifies and prints a large file in generic form, beside mlir-opt.

The file is many copies of sample programs: our own, or the parts of the test files that are named. Times are CPU
seconds of the whole process and memory is its peak, each the least of --repeat runs.
"""
import argparse
import itertools
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from compare_passes import GENERIC, OURS, THEIRS, ask_mlir_opt, read_programs
from pass_speed import SHAPES, limit_resources

FLAGS = ["--allow-unregistered-dialect", "--mlir-disable-threading", "--mlir-print-op-generic", "-o", os.devnull]


class Cost(NamedTuple):
    seconds: float
    mebibytes: float


def measure(tool: str, path: Path) -> Cost:
    with subprocess.Popen([tool, str(path), *FLAGS], preexec_fn=limit_resources) as child:
        _, status, usage = os.wait4(child.pid, 0)
    if status != 0:
        sys.exit(f"{tool} failed on the large file")
    return Cost(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def samples(paths: list[Path]) -> list[str]:
    """Modules that can stand side by side in one file."""
    if not paths:
        return list(ask_mlir_opt(GENERIC, {name: shape(500) for name, shape in SHAPES.items()}).values())
    programs = read_programs(paths, declared_only=False).values()
    return [text for text in programs if text.startswith('"builtin.module"() ({') and "distinct[" not in text
            and "{-#" not in text and "!llvm.struct<\"" not in text]


def write(path: Path, pieces: list[str], size: float) -> None:
    with path.open("w") as out:
        for piece in itertools.takewhile(lambda _: out.tell() < size, itertools.cycle(pieces)):
            print(piece, file=out)


def main() -> int:
    cli = argparse.ArgumentParser(description=__doc__)
    cli.add_argument("paths", nargs="*", type=Path)
    cli.add_argument("--megabytes", type=float, default=25)
    cli.add_argument("--repeat", type=int, default=3)
    options = cli.parse_args()

    def best(tool: str, path: Path) -> Cost:
        return Cost(*map(min, zip(*(measure(tool, path) for _ in range(options.repeat)))))

    pieces = samples(options.paths)
    with tempfile.TemporaryDirectory() as folder:
        large, larger = Path(folder, "large.mlir"), Path(folder, "larger.mlir")
        write(large, pieces, options.megabytes * 1e6)
        write(larger, pieces, options.megabytes * 1e7)
        ours, theirs, tenfold = best(OURS, large), best(THEIRS, large), best(OURS, larger)
    print(f"shakedown-opt: {ours.seconds:.2f} s, {ours.mebibytes:.0f} MiB")
    print(f"mlir-opt: {theirs.seconds:.2f} s, {theirs.mebibytes:.0f} MiB")
    print(f"{theirs.seconds / ours.seconds:.1f} times as fast, in {ours.mebibytes / theirs.mebibytes:.2f} of the memory")
    print(f"ten times the input: {tenfold.seconds / ours.seconds:.1f} times the time, "
          f"{tenfold.mebibytes / ours.mebibytes:.1f} times the memory")
    return 0


if __name__ == "__main__":
    sys.exit(main())
