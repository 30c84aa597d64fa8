#!/usr/bin/env python3
"""What each technique of the campaign is worth, on one core.

Twenty campaigns follow a Plackett-Burman design: each technique is on in ten and off in ten, with a new seed each time,
and any two techniques meet equally often in all four ways. A gain is the ratio of the two geometric means. The design's
unused columns give the noise. The campaigns do not minimize. SHAKEDOWN and MLIR_OPT name the tools.
"""
import argparse
import math
import os
import statistics
import tempfile
from pathlib import Path

from campaign import buckets_of, fuzz

TECHNIQUES = ["mutation", "sweeps", "exemplars", "growth", "neighbours", "scripts", "patterns", "generation",
              "discovery", "lowering", "feedback", "coverage-feedback", "avoidance", "hints", "options", "chains"]
COLUMNS = 19
SQUARES = {number * number % COLUMNS for number in range(1, COLUMNS)}
# Paley's construction.
DESIGN = [[True] * COLUMNS] + [[(column - row) % COLUMNS in SQUARES for column in range(COLUMNS)]
                               for row in range(COLUMNS)]


def measure(row: list[bool], seed: int, options: argparse.Namespace) -> tuple[int, int]:
    """The buckets with valid input, and the blocks."""
    switches = [f"--{'with' if is_on else 'without'}={name}" for name, is_on in zip(TECHNIQUES, row)]
    with tempfile.TemporaryDirectory() as store:
        summary = fuzz(Path(store), options.seeds, options.seconds, seed, "--jobs=1", "--oracles=crash", *switches)
        valid = sum(not bucket["marks"]["invalid_input"] for bucket in buckets_of(Path(store)))
    return valid, (summary["coverage"] or {"blocks": 0})["blocks"]


def effect(counts: tuple[int, ...], column: int) -> float:
    return 2 * statistics.mean(math.log1p(count) * (1 if row[column] else -1) for count, row in zip(counts, DESIGN))


def noise(counts: tuple[int, ...]) -> float:
    return math.sqrt(statistics.mean(effect(counts, column) ** 2 for column in range(len(TECHNIQUES), COLUMNS)))


def main() -> None:
    cli = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    cli.add_argument("--seeds", type=Path, action="append", default=[], help="a folder of MLIR tests")
    cli.add_argument("--seconds", type=int, default=120, help="for each campaign")
    options = cli.parse_args()
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    figures = list(zip(*(measure(row, seed, options) for seed, row in enumerate(DESIGN, 1))))
    print("| Technique | Buckets with valid input | Blocks |\n|---|--:|--:|")
    for column, name in enumerate(TECHNIQUES):
        print(f"| {name} | {' | '.join(f'{math.expm1(effect(counts, column)):+.1%}' for counts in figures)} |")
    print(f"| Standard error | {' | '.join(f'{noise(counts):.1%}' for counts in figures)} |")
    print(f"| Median count | {' | '.join(f'{statistics.median(counts):.0f}' for counts in figures)} |")


if __name__ == "__main__":
    main()
