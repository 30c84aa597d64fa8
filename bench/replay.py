#!/usr/bin/env python3
"""How many of a store's buckets fail again alone, and whether each of the others is marked flaky.

A crash must end the tool by a signal, and a hang or exhausted memory must run into a limit. Exits with 1 if under 95%
replay, or if one that does not is unmarked. SHAKEDOWN and MLIR_OPT name the tools.
"""
import argparse
import sys
from pathlib import Path

from campaign import buckets_of, replays

LEAST_SHARE = 0.95


def main() -> int:
    cli = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    cli.add_argument("store", type=Path)
    buckets = buckets_of(cli.parse_args().store)
    missed = [bucket for bucket in buckets if not replays(bucket)]
    for bucket in missed:
        print(bucket["id"], "is marked flaky" if bucket["marks"]["flaky"] else "is not marked")
    print(f"{len(buckets) - len(missed)} of {len(buckets)} buckets replay")
    is_marked = all(bucket["marks"]["flaky"] for bucket in missed)
    return int(not buckets or not is_marked or len(missed) > (1 - LEAST_SHARE) * len(buckets))


if __name__ == "__main__":
    sys.exit(main())
