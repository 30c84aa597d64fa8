#!/usr/bin/env python3
"""Whether `shakedown fuzz --faults all` finds each planted fault, how soon, and how small it makes it."""
import argparse
import json
import os
import re
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from campaign import SHAKEDOWN

PLANTED = Path(__file__).resolve().parent.parent / "corpus" / "planted"
MOST_OPS = 15


class Found(NamedTuple):
    seconds: float
    ops: int


def output(*args: str) -> str:
    return subprocess.run([SHAKEDOWN, *args], check=True, capture_output=True, text=True).stdout


def faults_by_bucket() -> dict[str, str]:
    """The bucket that each fault's own example falls into."""
    buckets = json.loads(output("bucket", str(PLANTED), "--faults=all", "--json"))
    return {bucket["id"]: Path(bucket["members"][0]).stem for bucket in buckets}


def campaign(seed: int, flags: list[str]) -> dict[str, Found]:
    with tempfile.TemporaryDirectory() as folder:
        store, started = f"--store={folder}/store", time.monotonic()
        seen: dict[str, float] = {}
        command = [SHAKEDOWN, "fuzz", "-v", "--faults=all", f"--seed={seed}", store, *flags]
        with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as run:
            for line in run.stderr or []:
                if new := re.search(r"new bucket (\w+)", line):
                    seen.setdefault(new[1], time.monotonic() - started)
        found = {}
        for bucket in json.loads(output("list", store, "--json")):
            generic = output("opt", bucket["input"], "--allow-unregistered-dialect", "--mlir-print-op-generic")
            ops = len(re.findall(r'"\w+\.[\w.]+"\(', generic))
            found[bucket["id"]] = Found(seen.get(bucket["id"], time.monotonic() - started), ops)
        return found


def main() -> None:
    cli = argparse.ArgumentParser(description=__doc__)
    cli.add_argument("--runs", type=int, default=10)
    cli.add_argument("--time", default="30s")
    cli.add_argument("--jobs", default=str(os.cpu_count()))
    cli.add_argument("--at-least", type=int, default=0, help="number of perfect runs below which it exits 1")
    options = cli.parse_args()

    faults, runs, perfect = faults_by_bucket(), [], 0
    for seed in range(1, options.runs + 1):
        before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        found = campaign(seed, [f"--time={options.time}", f"--jobs={options.jobs}"])
        cpu = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before
        problems = [f"missed {name}" for bucket, name in faults.items() if bucket not in found]
        problems += [f"extra bucket {bucket}" for bucket in found if bucket not in faults]
        problems += [f"{faults.get(bucket, bucket)} has {it.ops} ops" for bucket, it in found.items() if it.ops > MOST_OPS]
        print(f"seed {seed}, {cpu:.0f} s of processor time: {', '.join(problems) or 'all found'}", flush=True)
        perfect += not problems
        runs.append(found)
    print("\n| Fault | Runs that found it | Median seconds | Most ops |\n|---|---|---|---|")
    for bucket, name in sorted(faults.items(), key=lambda item: item[1]):
        hits = [found[bucket] for found in runs if bucket in found]
        seconds = f"{statistics.median(hit.seconds for hit in hits):.1f}" if hits else ""
        print(f"| `{name}` | {len(hits)} | {seconds} | {max((hit.ops for hit in hits), default='')} |")
    print(f"\n{perfect} of {options.runs} runs found all {len(faults)}, one bucket each, in at most {MOST_OPS} ops")
    sys.exit(perfect < options.at_least)


if __name__ == "__main__":
    main()
