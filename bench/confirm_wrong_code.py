#!/usr/bin/env python3
"""Checks a store's wrong-code findings by real execution, with no help from the interpreter.

Each program is called with the finding's arguments, before and after the target's passes. A finding is confirmed if the
first run gives the results that the log expects, and the second gives others or dies. The target may be any version whose
output MLIR_OPT reads. SHAKEDOWN, MLIR_OPT and MLIR_RUNNER name the tools.
"""
import argparse
import itertools
import json
import math
import os
import re
import struct
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from runner import LOWERING, Died, NotLowered, agrees, execute, printing

SHAKEDOWN = os.environ.get("SHAKEDOWN", "target/release/shakedown")
ENTRY = "shakedown_entry"
SECONDS = 20
GENERIC = ["--allow-unregistered-dialect", "--mlir-print-op-generic", "--mlir-print-local-scope"]
# The usual lowering has some of the bugs that are looked for, so it is also tried without the passes that it can spare.
OPTIONAL = ["--arith-expand", "--convert-math-to-funcs", "--affine-expand-index-ops", "--memref-expand"]
SPARING = [flag for flag in LOWERING if flag not in OPTIONAL]
DATA = r"(\[[^:]*\]|[^\s,]+) : ((?:\w+<(?:[^<>]|->|<(?:[^<>]|->)*>)*>)|\w+)"


class Way(NamedTuple):
    """How a program gets from the target to the processor."""

    lowering: list[str] = LOWERING
    level: str = "-O0"
    in_the_target: Sequence[str] = ()


WAYS = [
    Way(), Way(SPARING),
    # Poison and undefined behaviour may go unnoticed until the code is optimized or checked.
    Way(level="-O3"), Way(["--generate-runtime-verification", *LOWERING]),
    # An older target has to lower the ops that have changed since, and simplify those on which lowering crashes.
    Way(["--async-runtime-ref-counting", "--convert-async-to-llvm", *LOWERING],
        in_the_target=["--async-to-async-runtime", "--convert-scf-to-cf"]),
    Way(in_the_target=["--canonicalize"])]


class Data(NamedTuple):
    """A value as a log shows it."""

    rows: str
    ty: str

    def elements(self) -> list[str]:
        return re.findall(r"[^\s,\[\]]+", self.rows)

    def element_type(self) -> str:
        shaped = re.match(r"\w+<(?:[\d?]+x)*(\w+)", self.ty)
        return shaped[1] if shaped else self.ty

    def shape(self) -> list[int]:
        rows, sizes = json.loads(re.sub(r"[^\s,\[\]]+", "0", self.rows)), []
        for declared in re.findall(r"[\d?]+(?=x)", re.split(r"[a-wyz]", self.ty.partition("<")[2])[0]):
            sizes.append(len(rows) if declared == "?" else int(declared))
            rows = rows[0] if rows else []
        return sizes


class Driver:
    """The body of a function that makes arguments and prints results."""

    def __init__(self) -> None:
        self.lines: list[str] = []

    def add(self, op: str) -> str:
        self.lines.append(f"%v{len(self.lines)} = {op}")
        return f"%v{len(self.lines) - 1}"

    def scalar(self, text: str, ty: str) -> str:
        if ty[0] == "i":
            return self.add(f"arith.constant {text}" + ("" if ty == "i1" else f" : {ty}"))
        wide = self.add(f"arith.constant 0x{struct.pack('>d', float(text)).hex()} : f64")
        return wide if ty == "f64" else self.add(f"arith.truncf {wide} : f64 to {ty}")

    def places(self, data: Data) -> Iterator[str]:
        for place in itertools.product(*map(range, data.shape())):
            yield ", ".join(self.scalar(str(index), "index") for index in place)

    def argument(self, data: Data) -> str:
        kind, element = data.ty.partition("<")[0], data.element_type()
        values = [self.scalar(text, element) for text in data.elements()]
        if kind == "memref":
            buffer = self.buffer(data)
            for value, place in zip(values, self.places(data)):
                self.lines.append(f"memref.store {value}, {buffer}[{place}] : {data.ty}")
            return buffer
        if kind not in ("tensor", "vector"):
            return values[0]
        static = f"{kind}<{''.join(f'{size}x' for size in data.shape())}{element}>"
        whole = self.add(f"{kind}.from_elements {', '.join(values)} : {static}")
        return whole if static == data.ty else self.add(f"tensor.cast {whole} : {static} to {data.ty}")

    def buffer(self, data: Data) -> str:
        """Dynamic strides are those of dense rows, and a dynamic offset is zero."""
        shape = data.shape()
        dense = [math.prod(shape[axis + 1:]) for axis in range(len(shape))]
        layout = re.search(r"strided<\[(.*?)\](?:, offset: (\S+?))?>", data.ty)
        declared = re.findall(r"[\d?-]+", layout[1]) if layout else ["?"] * len(shape)
        strides = [row if text == "?" else int(text) for text, row in zip(declared, dense)]
        offset = int(layout[2]) if layout and layout[2] not in (None, "?") else 0
        length = offset + 1 + sum(max(size - 1, 0) * stride for size, stride in zip(shape, strides))
        flat = f"memref<{length}x{data.element_type()}>"
        strided = f"memref<{''.join(f'{size}x' for size in shape)}{data.element_type()}, strided<{strides}, offset: {offset}>>"
        view = self.add(f"memref.reinterpret_cast {self.add(f'memref.alloc() : {flat}')} to offset: [{offset}], "
                        f"sizes: {shape}, strides: {strides} : {flat} to {strided}")
        return self.add(f"builtin.unrealized_conversion_cast {view} : {strided} to {data.ty}")

    def show(self, value: str, data: Data) -> None:
        kind, element = data.ty.partition("<")[0], data.element_type()
        reads = {"memref": f"memref.load {value}[{{}}] : {data.ty}", "tensor": f"tensor.extract {value}[{{}}] : {data.ty}",
                 "vector": f"vector.extract {value}[{{}}] : {element} from {data.ty}"}
        for one in (self.add(reads[kind].format(place)) for place in self.places(data)) if kind in reads else [value]:
            self.lines.append(printing(one, element).replace(f"{one.replace('#', '_')}_", f"%p{len(self.lines)}_"))


def driver(log: str) -> tuple[str, list[tuple[str, str]]]:
    """A function that makes the call of a log, and the text and type of each value that it should print."""
    call = re.search(r"^(@.*?)\((.*)\) differs in .*\nbefore:((?:\n  .*)*)", log, re.MULTILINE)
    if not call:
        raise NotLowered("the log shows no call")
    body, arguments = Driver(), [Data(*found) for found in re.findall(DATA, call[2])]
    observed = {name: Data(rows, ty) for name, rows, ty in re.findall(rf"^  (.*?) = {DATA}", call[3], re.MULTILINE)}
    values = {f"argument {position}": body.argument(data) for position, data in enumerate(arguments)}
    results = [data.ty for name, data in observed.items() if name.startswith("result")]
    body.lines.append((f"%r:{len(results)} = " if results else "") + f"func.call {call[1]}({', '.join(values.values())})"
                      f" : ({', '.join(data.ty for data in arguments)}) -> ({', '.join(results)})")
    values |= {f"result {position}": f"%r#{position}" for position in range(len(results))}
    for name, data in observed.items():
        body.show(values.get(name) or body.add(f"memref.get_global @{name.partition('@')[2]} : {data.ty}"), data)
    expected = [(text, data.element_type()) for data in observed.values() for text in data.elements()]
    return "\n".join([f"func.func @{ENTRY}() {{", *body.lines, "return", "}"]), expected


def for_this_machine(text: str) -> str:
    """With one memory space, no empty names, and a value that stands out for poison, which may be any."""
    text = re.sub(r"(memref<[\w?]+), \d+>", r"\1>", text)
    text = text.replace('@""', "@unnamed").replace('sym_name = ""', 'sym_name = "unnamed"')
    return re.sub(r'"ub.poison"\(\).* -> (index|i\d\d|f\d\d)$', lambda op: (
        f"arith.constant {'77' if op[1][0] == 'i' else '77.0'} : {op[1]}"), text, flags=re.MULTILINE)


def outcome(target: str, path: str, flags: Sequence[str], log: str, way: Way) -> str:
    """`expected`, or what happens instead."""
    module = Path(path).read_text()
    for step in flags, way.in_the_target:
        command = [target, *dict.fromkeys([*step, *GENERIC])]
        done = subprocess.run(command, input=module, capture_output=True, text=True, errors="replace", check=False)
        if done.returncode != 0:
            raise NotLowered(f"{target} ended with {done.returncode}")
        module = done.stdout
    entry, expected = driver(log)
    first_line, _, rest = module.partition("\n")
    try:
        printed = execute(for_this_machine(f"{first_line}\n{entry}\n{rest}"), ENTRY, way.lowering, way.level, SECONDS)
    except Died as death:
        return str(death)
    wrong = (f"{text} : {ty} is printed as {real if ty[0] == 'i' else struct.unpack('<d', struct.pack('<q', real))[0]}"
             for (text, ty), real in zip(expected, printed, strict=True) if not agrees(text, ty, real))
    return next(wrong, "expected")


def judge(bucket: dict[str, Any], target: str) -> tuple[str, str]:
    """Every example is tried, since the smallest may have lost what makes a fault of memory show."""
    folder, reasons = Path(bucket["input"]).parent, []
    for example, way in itertools.product(json.loads((folder / "bucket.json").read_text())["examples"], WAYS):
        path, log = f"{folder}/{example['input']}.mlir", (folder / f"{example['log']}.log").read_text()
        try:
            before, after = (outcome(target, path, flags, log, way) for flags in ((), list(example["args"])))
        except NotLowered as error:
            reasons.append(str(error))
            continue
        if before == "expected" != after:
            return "confirmed", after
        reasons.append("both runs give the expected results" if before == "expected" else f"before the passes, {before}")
    return "not confirmed", "; ".join(dict.fromkeys(reasons))


def main() -> int:
    cli = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    cli.add_argument("store")
    cli.add_argument("ids", nargs="*", help="the starts of bucket ids [default: all]")
    cli.add_argument("--target", default="mlir-opt-22", help="the tool that was fuzzed")
    options = cli.parse_args()
    listed = subprocess.run([SHAKEDOWN, "list", "--json", "--store", options.store], stdout=subprocess.PIPE, check=True)
    tally: Counter[str] = Counter()
    for bucket in json.loads(listed.stdout):
        if bucket["kind"] == "wrong-code" and bucket["id"].startswith(tuple(options.ids or [""])):
            verdict, reason = judge(bucket, options.target)
            print(bucket["id"], json.dumps(bucket["title"]), verdict, json.dumps(reason), flush=True)
            tally[verdict] += 1
    print(f"{tally['confirmed']} of {tally.total()} confirmed")
    return int(tally["confirmed"] < tally.total() or not tally)


if __name__ == "__main__":
    sys.exit(main())
