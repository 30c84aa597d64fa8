#!/usr/bin/env python3
"""How a campaign scales: programs a second and buckets with one job and with several, on an otherwise idle machine.

The runs take turns, each on as many cores as it has jobs. SHAKEDOWN and MLIR_OPT name the tools.
"""
import argparse
import os
import statistics
import tempfile
from pathlib import Path

from campaign import fuzz


def measure(cores: list[int], seed: int, seconds: int, seeds: list[Path]) -> tuple[float, int]:
    """Programs a second, and buckets."""
    os.sched_setaffinity(0, cores)
    with tempfile.TemporaryDirectory() as folder:
        summary = fuzz(Path(folder, "store"), seeds, seconds, seed, f"--jobs={len(cores)}")
    return summary["programs"] / summary["seconds"], summary["new_buckets"]


def main() -> None:
    cli = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    cli.add_argument("--seeds", type=Path, action="append", default=[], help="a folder of MLIR tests")
    cli.add_argument("--jobs", type=int, default=2)
    cli.add_argument("--seconds", type=int, default=120)
    cli.add_argument("--repeats", type=int, default=3)
    options = cli.parse_args()
    cores = sorted(os.sched_getaffinity(0))[:options.jobs]
    if len(cores) < options.jobs:
        cli.error(f"only {len(cores)} cores are available")
    print(f"| Seed | Programs a second, 1 job | {options.jobs} jobs | Ratio | Buckets, 1 job | {options.jobs} jobs |")
    print("|---|---|---|---|---|---|")
    ratios = []
    for seed in range(1, options.repeats + 1):
        slow, few = measure(cores[:1], seed, options.seconds, options.seeds)
        fast, many = measure(cores, seed, options.seconds, options.seeds)
        ratios.append(fast / slow)
        print(f"| {seed} | {slow:.0f} | {fast:.0f} | {ratios[-1]:.2f} | {few} | {many} |", flush=True)
    print(f"\nThe median ratio is {statistics.median(ratios):.2f}")


if __name__ == "__main__":
    main()
