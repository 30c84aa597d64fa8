#!/usr/bin/env python3
"""Whether a long campaign stays bounded: its memory, the size of its store and its buckets as time goes by.

Memory is what the campaign's own process has resident, as the median of a minute's samples. Flags that are not listed here
go to `shakedown fuzz`. SHAKEDOWN and MLIR_OPT name the tools.
"""
import argparse
import re
import statistics
import subprocess
import sys
import time
from pathlib import Path

from campaign import MLIR_OPT, SHAKEDOWN

SETTLED_MINUTE = 10
MOST_GROWTH = 1.5


def resident_mib(pid: int) -> float:
    resident = re.search(r"VmRSS:\s*(\d+) kB", Path(f"/proc/{pid}/status").read_text())
    return int(resident[1]) / 1024 if resident else sys.exit("the campaign ended early")


def disk_mib(folder: Path) -> int:
    return int(subprocess.run(["du", "-sm", folder], capture_output=True, text=True, check=False).stdout.split()[0])


def main() -> int:
    cli = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    cli.add_argument("--store", type=Path, required=True)
    cli.add_argument("--minutes", type=int, default=60)
    options, flags = cli.parse_known_args()
    if options.minutes <= SETTLED_MINUTE:
        cli.error(f"--minutes must be over {SETTLED_MINUTE}")
    command = [SHAKEDOWN, "fuzz", "--target", MLIR_OPT, f"--store={options.store}", f"--time={options.minutes}m", *flags]
    memory, start = {}, time.monotonic()
    print("| Minute | Memory, MiB | Store, MiB | Buckets |\n|---|---|---|---|")
    with subprocess.Popen(command, stdout=sys.stderr) as campaign:
        for minute in range(1, options.minutes + 1):
            samples = []
            while time.monotonic() - start < 60 * minute - 2:
                samples.append(resident_mib(campaign.pid))
                time.sleep(1)
            memory[minute] = statistics.median(samples)
            buckets = sum(1 for _ in options.store.glob("buckets/*"))
            print(f"| {minute} | {memory[minute]:.0f} | {disk_mib(options.store)} | {buckets} |", flush=True)
    growth = memory[options.minutes] / memory[SETTLED_MINUTE]
    print(f"\nMemory at the end is {growth:.2f} times that at {SETTLED_MINUTE} minutes")
    return int(campaign.returncode != 0 or growth > MOST_GROWTH)


if __name__ == "__main__":
    sys.exit(main())
