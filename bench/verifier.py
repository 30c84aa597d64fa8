#!/usr/bin/env python3
"""How often shakedown-opt and mlir-opt agree on whether a mutated core-dialect program is valid.

The seeds are the parts of the given test files that mlir-opt accepts. Each mutant has one edit, at an op that is chosen
by its name first, so that rare ops are tried as often as common ones. A mutant that crashes mlir-opt has no verdict and
is counted apart. What we print of a valid mutant, mlir-opt must read. SHAKEDOWN_OPT and MLIR_OPT name the tools.
"""
import argparse
import functools
import pickle
import random
import re
import sys
from collections import Counter, defaultdict
from pathlib import Path
from typing import NamedTuple

from compare_passes import CRASHED, GENERIC, OURS, THEIRS, ask_mlir_opt, read_parts, run, usable
from generic_form import parse, show
from mutations import MUTATIONS, Site

CORE = {"builtin", "func", "arith", "index", "math", "cf", "scf", "ub", "memref", "tensor", "affine"}
# A longer seed costs more time and tests no more, unless it is the only one with some op.
MOST_LINES = 60


class Mutant(NamedTuple):
    text: str
    mutation: str
    op: str


def seeds_by_op(paths: list[Path]) -> dict[str, list[str]]:
    """For each op, the programs in generic form that have it below the top-level module."""
    seeds: dict[str, list[str]] = defaultdict(list)
    for text in ask_mlir_opt(GENERIC, read_parts(paths)).values():
        names = re.findall(r'"([^" ]+)"\(', text)
        if text.endswith("-> ()") and all(name.partition(".")[0] in CORE for name in names):
            for name in set(names[1:]):
                seeds[name] += [text]
    return {name: [t for t in texts if t.count("\n") <= MOST_LINES] or [min(texts, key=len)]
            for name, texts in sorted(seeds.items())}


@functools.cache
def prepared(seed: str) -> tuple[bytes, str]:
    """The seed's tree, in a form that is quick to copy, and its text before any edit."""
    root = parse(seed)
    return pickle.dumps(root), show(root)


def mutate(rng: random.Random, seeds: dict[str, list[str]]) -> Mutant | None:
    name = rng.choice(list(seeds))
    tree, before = prepared(rng.choice(seeds[name]))
    root = pickle.loads(tree)
    places = [(op, block) for outer in root.walk() for block in outer.blocks() for op in block.ops if op.name == name]
    mutation, = rng.choices(list(MUTATIONS), list(MUTATIONS.values()))
    try:
        mutation(Site(rng, root, *rng.choice(places), list(seeds)))
    except IndexError:
        return None
    return Mutant(text, mutation.__name__, name) if (text := show(root)) != before else None


def mutants(seeds: dict[str, list[str]], count: int, seed: int) -> dict[str, Mutant]:
    """Distinct ones, by their text."""
    rng = random.Random(seed)
    found: dict[str, Mutant] = {}
    for _ in range(count * 20):
        if len(found) < count and (mutant := mutate(rng, seeds)):
            found[mutant.text] = mutant
    return found


def main() -> int:
    cli = argparse.ArgumentParser(description=__doc__)
    cli.add_argument("paths", nargs="+", type=Path, help="test files, or folders of them")
    cli.add_argument("--count", type=int, default=10_000, help="mutants to judge")
    cli.add_argument("--seed", type=int, default=1)
    cli.add_argument("--at-least", type=float, default=0, metavar="PERCENT", help="exit 1 below this agreement")
    cli.add_argument("--keep", type=Path, metavar="DIR", help="write each mutant that the tools disagree on here")
    options = cli.parse_args()

    seeds = seeds_by_op(options.paths)
    if not seeds:
        sys.exit("mlir-opt accepts no core-dialect program in these files")
    made = mutants(seeds, options.count, options.seed)
    programs = {text: text for text in made}
    ours, theirs = run(OURS, [], programs), run(THEIRS, GENERIC, programs)
    judged = [text for text in made if theirs[text] != CRASHED]
    disputed = [text for text in judged if bool(ours[text]) != bool(theirs[text])]
    kinds = [("too lax" if ours[text] else "too strict", made[text].op, made[text].mutation) for text in disputed]
    for kind, count in sorted(Counter(kinds).items()):
        print(f"{count:4} {' '.join(kind)}")
    printed = {text: output for text, output in usable(ours).items() if theirs[text] not in ("", CRASHED)}
    unreadable = sorted(printed.keys() - usable(run(THEIRS, GENERIC, printed)).keys())
    print("".join(f"mlir-opt cannot read what we print for:\n{text}" for text in unreadable[:5]), end="")
    if options.keep:
        options.keep.mkdir(parents=True, exist_ok=True)
        for number, (text, kind) in enumerate(zip(disputed, kinds)):
            (options.keep / f"{'-'.join(kind).replace(' ', '-')}-{number}.mlir").write_text(text)

    invalid, crashes = sum(not theirs[text] for text in judged), list(ours.values()).count(CRASHED)
    share = 100 * (1 - len(disputed) / len(judged))
    print(f"{len(made)} mutants of {len(seeds)} ops; {len(made) - len(judged)} crash mlir-opt, {crashes} shakedown-opt")
    print(f"mlir-opt refuses {invalid} of the other {len(judged)} ({100 * invalid / len(judged):.0f}%)")
    print(f"{len(judged) - len(disputed)} verdicts agree: {share:.2f}%")
    print(f"mlir-opt reads our custom syntax of {len(printed) - len(unreadable)} of {len(printed)} valid mutants")
    return int(share < options.at_least or crashes + len(unreadable) > 0 or len(made) < options.count)


if __name__ == "__main__":
    sys.exit(main())
