#!/usr/bin/env python3
"""What each technique of the campaign is worth: crash buckets on one core with all of them, and with one switched off.

A bucket counts if its stored input crashes the tool again, alone. "valid" leaves out those whose input the verifier
refuses. Each figure is the median over the seeds. SHAKEDOWN and MLIR_OPT name the tools.
"""
import argparse
import os
import statistics
import tempfile
from pathlib import Path

from campaign import buckets_of, fuzz, replays

TECHNIQUES = ["packing", "mutation", "generation", "discovery", "lowering", "feedback", "avoidance", "hints", "options"]
VARIANTS = "'all', what to switch off (a or a,b), or what to switch on (+coverage-feedback)"


def measure(variant: str, seed: int, seconds: int, seeds: list[Path]) -> list[float]:
    """Buckets, those that replay, those of them with valid input, and programs a second."""
    with tempfile.TemporaryDirectory() as folder:
        store = Path(folder, "store")
        switch = f"--with={variant[1:]}" if variant.startswith("+") else f"--without={variant}"
        switches = [] if variant == "all" else [switch]
        summary = fuzz(store, seeds, seconds, seed, "--jobs=1", "--oracles=crash", *switches)
        buckets = buckets_of(store)
        replayed = [bucket for bucket in buckets if replays(bucket)]
        valid = [bucket for bucket in replayed if not bucket["marks"]["invalid_input"]]
        return [len(buckets), len(replayed), len(valid), summary["programs"] / summary["seconds"]]


def main() -> None:
    cli = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    cli.add_argument("variants", nargs="*", default=["all", *TECHNIQUES], help=VARIANTS)
    cli.add_argument("--seeds", type=Path, action="append", default=[], help="a folder of MLIR tests")
    cli.add_argument("--seconds", type=int, default=120)
    cli.add_argument("--repeats", type=int, default=3)
    options = cli.parse_args()
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    print("| Campaign | Buckets | Replay | Valid input | Programs a second |\n|---|---|---|---|---|")
    for variant in options.variants:
        runs = [measure(variant, seed, options.seconds, options.seeds) for seed in range(1, options.repeats + 1)]
        figures = " | ".join(f"{statistics.median(column):.0f}" for column in zip(*runs))
        name = f"With {variant[1:]}" if variant.startswith("+") else f"Without {variant}"
        print(f"| {'Everything' if variant == 'all' else name} | {figures} |", flush=True)


if __name__ == "__main__":
    main()
