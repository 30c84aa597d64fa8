#!/usr/bin/env python3
"""Times each general pass on one large function, at two sizes, beside mlir-opt.

Times are CPU seconds of the whole process, the least of --repeat runs. SHAKEDOWN_OPT and MLIR_OPT name the tools.
"""
import argparse
import os
import random
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from limits import limit_resources

OURS = os.environ.get("SHAKEDOWN_OPT", "target/release/shakedown-opt")
THEIRS = os.environ.get("MLIR_OPT", "mlir-opt-22")
HEADLINE = "--canonicalize --cse"
PIPELINES = [HEADLINE, "--canonicalize", "--cse", "--sccp", "--inline", "--symbol-dce", "--loop-invariant-code-motion",
             "--mem2reg", "--lower-affine", "--convert-scf-to-cf"]
MEMORY = 4 << 30
CPU_SECONDS = 60
CALLEE = """func.func private @twice(%x: i32) -> i32 {
  %y = arith.addi %x, %x : i32
  return %y : i32
}"""


def function(body: list[str], result: str) -> str:
    head = "func.func @large(%v0: i32, %n: index, %flag: i1, %buffer: memref<?xi32>) -> i32 {"
    return "\n".join([CALLEE, head, *body, f"return {result} : i32", "}"])


def arithmetic(ops: int) -> str:
    """One block of arithmetic on recent values, with constants, identities and repeats among it."""
    choose = random.Random(1)
    body = []
    for i in range(1, ops):
        other = f"%v{choose.randrange(max(0, i - 20), i)}"
        name = choose.choice(["addi", "subi", "muli", "xori", "ori", "addi"])
        if i % 5 == 1:
            body.append(f"%v{i} = arith.constant {choose.randrange(100)} : i32")
        elif i % 5 == 3:
            body.append(f"%v{i} = arith.addi %v{i - 1}, %v{max(0, i - 4)} : i32")
        else:
            body.append(f"%v{i} = arith.{name} %v{i - 1}, {other} : i32")
    return function(body, f"%v{ops - 1}")


def structured(ops: int) -> str:
    """Loops, conditionals, calls, stack slots and affine accesses, so that every pass has work."""
    count = ops // 20
    body = [f"""%zero{i} = arith.constant 0 : index
%one{i} = arith.constant 1 : index
%slot{i} = memref.alloca() : memref<i32>
memref.store %v{i}, %slot{i}[] : memref<i32>
%sum{i} = scf.for %i = %zero{i} to %n step %one{i} iter_args(%acc = %v{i}) -> i32 {{
  %invariant = arith.muli %v{i}, %v0 : i32
  %next = arith.addi %acc, %invariant : i32
  scf.yield %next : i32
}}
affine.for %i = 0 to 8 {{
  affine.store %sum{i}, %buffer[%i * 2 + 1] : memref<?xi32>
}}
%loaded{i} = memref.load %slot{i}[] : memref<i32>
%picked{i} = scf.if %flag -> i32 {{
  %call = func.call @twice(%sum{i}) : (i32) -> i32
  scf.yield %call : i32
}} else {{
  scf.yield %loaded{i} : i32
}}
%a{i} = arith.xori %picked{i}, %v0 : i32
%b{i} = arith.xori %picked{i}, %v0 : i32
%v{i + 1} = arith.muli %a{i}, %b{i} : i32""" for i in range(count)]
    return function(body, f"%v{count}")


def branches(ops: int) -> str:
    """A chain of diamonds, with a stack slot that lives across each."""
    count = ops // 10
    body = [f"""%slot{i} = memref.alloca() : memref<i32>
memref.store %v{i}, %slot{i}[] : memref<i32>
%test{i} = arith.cmpi slt, %v{i}, %v0 : i32
cf.cond_br %test{i}, ^then{i}, ^else{i}
^then{i}:
%square{i} = arith.muli %v{i}, %v{i} : i32
memref.store %square{i}, %slot{i}[] : memref<i32>
cf.br ^join{i}(%v0 : i32)
^else{i}:
cf.br ^join{i}(%v{i} : i32)
^join{i}(%joined{i}: i32):
%loaded{i} = memref.load %slot{i}[] : memref<i32>
%v{i + 1} = arith.addi %loaded{i}, %joined{i} : i32""" for i in range(count)]
    return function(body, f"%v{count}")


SHAPES: dict[str, Callable[[int], str]] = {"arithmetic": arithmetic, "structured": structured, "branches": branches}


def cpu_seconds(tool: str, flags: str, path: Path) -> float:
    """Infinite if the tool fails or runs out of time."""
    command = [tool, str(path), "--mlir-disable-threading", *flags.split()]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL,
                          preexec_fn=lambda: limit_resources(CPU_SECONDS, MEMORY)) as child:
        _, status, usage = os.wait4(child.pid, 0)
    return usage.ru_utime + usage.ru_stime if status == 0 else float("inf")


def main() -> int:
    cli = argparse.ArgumentParser(description=__doc__)
    cli.add_argument("--ops", type=int, default=100_000)
    cli.add_argument("--repeat", type=int, default=3)
    cli.add_argument("--shape", action="append", choices=SHAPES)
    cli.add_argument("--passes", action="append", metavar="FLAGS")
    options = cli.parse_args()

    def best(tool: str, flags: str, path: Path) -> float:
        return min(cpu_seconds(tool, flags, path) for _ in range(options.repeat))

    print(f"| Function | Passes | Seconds | Growth for 10x the ops | Against mlir-opt |\n{'|---' * 5}|")
    failed = False
    with tempfile.TemporaryDirectory() as folder:
        small, large = Path(folder, "small.mlir"), Path(folder, "large.mlir")
        for shape in options.shape or SHAPES:
            small.write_text(SHAPES[shape](options.ops // 10))
            large.write_text(SHAPES[shape](options.ops))
            for flags in options.passes or PIPELINES:
                seconds = best(OURS, flags, large)
                failed |= seconds == float("inf")
                growth = seconds / best(OURS, flags, small)
                ratio = f"{seconds / best(THEIRS, flags, large):.2f}x" if flags == HEADLINE else ""
                print(f"| {shape} | `{flags}` | {seconds:.2f} | {growth:.1f}x | {ratio} |", flush=True)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
