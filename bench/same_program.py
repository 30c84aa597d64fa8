"""Compares programs in MLIR's generic form, up to the names of values and blocks and the order of ops.

Ops with neither results nor regions, such as stores, must keep their order. The text is read line by line, so it must
have been printed by `mlir-opt --mlir-print-op-generic --mlir-print-local-scope`.
"""
import re
from collections.abc import Iterator
from dataclasses import dataclass, field

NAME = re.compile(r"[%^][\w$.-]+(?:#\d+)?")
RESULTS = re.compile(r"((?:%[\w$.-]+(?::\d+)?(?:, )?)+) = (.*)")


@dataclass
class Op:
    results: list[str]
    text: str
    regions: list[list["Block"]] = field(default_factory=list)

    @property
    def symbol(self) -> str:
        found = re.search(r'sym_name = "([^"]*)"', self.text)
        return found.group(1) if found else ""


@dataclass
class Block:
    header: str
    ops: list[Op] = field(default_factory=list)

    @property
    def label(self) -> str:
        return re.split(r"[(:]", self.header)[0]


def parse(text: str) -> Op:
    """The top-level op."""
    lines = (line.strip() for line in text.splitlines() if line.strip())
    return parse_op(next(lines), lines)


def parse_op(line: str, following: Iterator[str]) -> Op:
    named = RESULTS.match(line)
    op = Op([name.partition(":")[0] for name in named.group(1).split(", ")], named.group(2)) if named else Op([], line)
    while line.endswith("{"):
        blocks: list[Block] = []
        while not (line := next(following)).startswith("}"):
            if line.startswith("^"):
                blocks.append(Block(line.partition("  //")[0]))
                continue
            if not blocks:
                blocks.append(Block("^bb0:"))
            blocks[-1].ops.append(parse_op(line, following))
        op.regions.append(blocks)
        op.text += line
    return op


def depth_first(blocks: list[Block]) -> list[Block]:
    """An order that depends on the branches alone, and in which definitions come before their uses."""
    unseen = {block.label: block for block in blocks}
    order: list[Block] = []
    pending = list(reversed(unseen))
    while pending:
        if block := unseen.pop(pending.pop(), None):
            order.append(block)
            pending += reversed(re.findall(r"\^\w+", block.ops[-1].text if block.ops else ""))
    return order


def fingerprint(op: Op, names: dict[str, str], depth: int = 0) -> int:
    """Equal for ops that compute the same from the same. `names` gains the op's results."""

    def rename(found: re.Match[str]) -> str:
        name, _, index = found.group().partition("#")
        return f"{names.get(name, '?')}#{index or 0}"

    regions = tuple(region_fingerprint(region, dict(names), depth + 1) for region in op.regions)
    digest = hash((NAME.sub(rename, op.text), regions))
    names.update((name, f"{digest}.{index}") for index, name in enumerate(op.results))
    return digest


def region_fingerprint(blocks: list[Block], names: dict[str, str], depth: int) -> int:
    order = depth_first(blocks)
    for position, block in enumerate(order):
        names.update((name, f"{depth}.{position}.{index}") for index, name in enumerate(NAME.findall(block.header)))
    digests = []
    for block in order:
        ops = [(fingerprint(op, names, depth), bool(op.results or op.regions)) for op in block.ops]
        movable = sorted(digest for digest, can_move in ops if can_move)
        fixed = [digest for digest, can_move in ops if not can_move]
        digests.append((NAME.sub("", block.header), tuple(movable), tuple(fixed)))
    return hash(tuple(digests))


def same_program(left: str, right: str) -> bool:
    return fingerprint(parse(left), {}) == fingerprint(parse(right), {})


def symbol_fingerprints(text: str) -> dict[str, int]:
    """The fingerprint of each top-level symbol, by its name."""
    ops = [op for region in parse(text).regions for block in region for op in block.ops]
    return {op.symbol: fingerprint(op, {}) for op in ops if op.symbol}
