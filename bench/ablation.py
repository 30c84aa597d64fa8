#!/usr/bin/env python3
"""What each technique of the campaign is worth, on one core: with all of them, and with one switched off.

"All" includes coverage feedback, which is off by default.
The campaigns do not minimize. Each figure is the median over the seeds. SHAKEDOWN and MLIR_OPT name the tools.
"""
import argparse
import os
import statistics
import tempfile
from pathlib import Path

from campaign import buckets_of, fuzz
from sites import sites_of

TECHNIQUES = ["packing", "mutation", "sweeps", "exemplars", "growth", "scripts", "patterns", "generation", "discovery",
              "lowering", "feedback", "coverage-feedback", "avoidance", "hints", "options"]


def measure(variant: str, seed: int, store: Path, options: argparse.Namespace) -> list[float]:
    switches = ["--with=coverage-feedback"] + ([] if variant == "all" else [f"--without={variant}"])
    summary = fuzz(store, options.seeds, options.seconds, seed, "--jobs=1", "--oracles=crash", *switches)
    _, valid = sites_of([bucket for bucket in buckets_of(store) if not bucket["marks"]["invalid_input"]])
    return [len(valid), (summary["coverage"] or {"blocks": 0})["blocks"], summary["programs"] / summary["seconds"]]


def main() -> None:
    cli = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    cli.add_argument("variants", nargs="*", default=["all", *TECHNIQUES], help="'all', or what to switch off: a or a,b")
    cli.add_argument("--seeds", type=Path, action="append", default=[], help="a folder of MLIR tests")
    cli.add_argument("--seconds", type=int, default=300)
    cli.add_argument("--repeats", type=int, default=3)
    cli.add_argument("--keep", type=Path, help="a folder to keep the stores in")
    options = cli.parse_args()
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    print("| Campaign | Sites with valid input | Blocks | Programs a second |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        for variant in options.variants:
            runs = [measure(variant, seed, Path(options.keep or scratch, f"{variant}-{seed}"), options)
                    for seed in range(1, options.repeats + 1)]
            figures = " | ".join(f"{statistics.median(column):.0f}" for column in zip(*runs))
            print(f"| {'Everything' if variant == 'all' else f'Without {variant}'} | {figures} |", flush=True)


if __name__ == "__main__":
    main()
