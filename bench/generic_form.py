"""A program in MLIR's generic form as a tree that can be edited and printed, whether or not it is valid.

A type belongs to its value, so that a changed type reaches the verifier and is not just a syntax error.
"""
import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass

import same_program

BRACKET = re.compile(r'"(?:\\.|[^"\\])*"|->|>=|<=|[][(){}<>,]')
HEAD = re.compile(r'"([^"]+)"\(([^)]*)\)(?:\[([^]]*)\])? ?(.*)')


@dataclass(eq=False)
class Value:
    type: str


@dataclass(eq=False)
class Block:
    arguments: list[Value]
    ops: list["Op"]


@dataclass(eq=False)
class Op:
    name: str
    operands: list[Value]
    results: list[Value]
    successors: list[Block]
    properties: dict[str, str]
    attributes: dict[str, str]
    regions: list[list[Block]]

    def blocks(self) -> list[Block]:
        return [block for region in self.regions for block in region]

    def walk(self) -> Iterator["Op"]:
        yield self
        for block in self.blocks():
            for op in block.ops:
                yield from op.walk()


def outermost(text: str) -> Iterator[re.Match[str]]:
    """The commas outside all brackets, and the brackets that close at that level."""
    depth = 0
    for found in BRACKET.finditer(text):
        depth += (found.group() in ("(", "[", "{", "<")) - (found.group() in (")", "]", "}", ">"))
        if depth == 0 and found.group() in (",", ")", "]", "}", ">"):
            yield found


def split_commas(text: str) -> list[str]:
    cuts = [-1, *(found.start() for found in outermost(text) if found.group() == ","), len(text)]
    return [item for start, end in itertools.pairwise(cuts) if (item := text[start + 1:end].strip())]


def take_bracketed(text: str, opening: str) -> tuple[str, str]:
    """What is inside the brackets that `text` starts with, if it starts with `opening`, and what follows."""
    if not text.startswith(opening):
        return "", text
    end = next(outermost(text)).end()
    return text[len(opening):end - len(opening)], text[end:].strip()


def dictionary(text: str) -> dict[str, str]:
    return {name: value or "unit" for name, _, value in (entry.partition(" = ") for entry in split_commas(text))}


class Reader:
    """Reads what mlir-opt printed, where no two values have the same name."""

    def __init__(self) -> None:
        self.values: dict[str, Value] = {}

    def value(self, name: str, type_: str) -> Value:
        return self.values.setdefault(name.removesuffix("#0"), Value(type_))

    def op(self, op: same_program.Op, labels: dict[str, Block]) -> Op:
        head = HEAD.match(op.text)
        assert head, op.text
        name, operands, successors, rest = head.groups("")
        properties, rest = take_bracketed(rest, "<{")
        attributes, rest = take_bracketed(take_bracketed(rest, "(")[1], "{")
        inputs, rest = take_bracketed(rest.removeprefix(": "), "(")
        outputs = rest.removeprefix("-> ")
        types = split_commas(outputs[1:-1]) if outputs.startswith("(") else [outputs]
        names = op.results if len(op.results) == len(types) else [f"{op.results[0]}#{i}" for i in range(len(types))]
        return Op(
            name, list(map(self.value, split_commas(operands), split_commas(inputs))),
            list(map(self.value, names, types)), [labels[label] for label in split_commas(successors)],
            dictionary(properties), dictionary(attributes), [self.region(region) for region in op.regions])

    def region(self, blocks: list[same_program.Block]) -> list[Block]:
        labels = {block.label: Block([], []) for block in blocks}
        for block in blocks:
            arguments = split_commas(take_bracketed(block.header.removeprefix(block.label), "(")[0])
            labels[block.label].arguments = [self.value(*argument.split(": ", 1)) for argument in arguments]
            labels[block.label].ops = [self.op(op, labels) for op in block.ops]
        return list(labels.values())


class Writer:
    def __init__(self) -> None:
        self.numbers: dict[Value | Block, int] = {}

    def name(self, item: Value | Block) -> str:
        return f"{'%v' if isinstance(item, Value) else '^b'}{self.numbers.setdefault(item, len(self.numbers))}"

    def names(self, items: list[Value] | list[Block]) -> str:
        return ", ".join(map(self.name, items))

    def block(self, block: Block) -> str:
        arguments = ", ".join(f"{self.name(value)}: {value.type}" for value in block.arguments)
        return f"{self.name(block)}({arguments}):\n" + "".join(map(self.op, block.ops))

    def op(self, op: Op) -> str:
        properties, attributes = (
            ", ".join(f"{name} = {value}" for name, value in each.items()) for each in (op.properties, op.attributes))
        inputs, outputs = (", ".join(value.type for value in each) for each in (op.operands, op.results))
        regions = ", ".join("{\n" + "".join(map(self.block, region)) + "}" for region in op.regions)
        optional = [("[{}]", self.names(op.successors)), (" <{{{}}}>", properties), (" ({})", regions),
                    (" {{{}}}", attributes)]
        middle = "".join(form.format(text) for form, text in optional if text)
        results = f"{self.names(op.results)} = " if op.results else ""
        return f'{results}"{op.name}"({self.names(op.operands)}){middle} : ({inputs}) -> ({outputs})\n'


def parse(text: str) -> Op:
    return Reader().op(same_program.parse(text), {})


def show(op: Op) -> str:
    return Writer().op(op)
