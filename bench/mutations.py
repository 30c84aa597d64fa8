"""Small edits to one op of a program, each of which may or may not leave it valid."""
import random
import re
from collections.abc import Callable
from dataclasses import dataclass, replace

from generic_form import Block, Op, Value

ELEMENTS = ["i1", "i8", "i32", "i64", "si32", "ui8", "index", "f16", "f32", "f64", "complex<f32>"]
TYPES = [*ELEMENTS, "vector<4xf32>", "vector<[4]xi32>", "tensor<4xi32>", "tensor<?xf32>", "tensor<*xf32>",
         "tensor<f32>", "memref<4xf32>", "memref<?x?xf32>", "memref<*xf32>", "() -> ()", "none"]
ATTRIBUTES = ["unit", "true", "0 : i64", "4 : i32", "1 : index", "1.0 : f32", '"private"', "@missing", "[]", "i32",
              "array<i64>", "array<i64: 1>", "array<i32: 1, 0>", "affine_map<(d0) -> (d0)>", "dense<1> : tensor<1xi32>"]
TERMINATORS = ["func.return", "scf.yield", "affine.yield", "tensor.yield", "scf.reduce", "scf.condition",
               "memref.alloca_scope.return", "ub.unreachable"]
NUMBER = r"(?<![\w.+-])-?\d+(?![\d.])|(?<=x)\d+(?=x)"
TYPE_EDITS: list[tuple[str, list[str]]] = [
    (r"(?<![a-wyz])(?:[su]?i\d+|b?f\d+|index)\b", ELEMENTS),
    (NUMBER + r"|\?", ["?", "1", "2", "4", "0"]),
    (r"(?<=[<x])(?:\d+|\?)x", [""]),
    (r"(?<=tensor<)|(?<=memref<)|(?<=vector<)", ["1x", "?x", "4x"]),
    (r"(?<=<)(?:(?:\d+|\?)x)+", ["*x"]),
    (r"tensor|memref|vector", ["tensor", "memref", "vector"]),
    (r", strided<[^>]*>", [""]),
    (r">$", [", 1>"])]
ATTRIBUTE_EDITS: list[tuple[str, list[str]]] = [
    (NUMBER, ["0", "1", "2", "3", "8", "-1", "100", "-9223372036854775808"]),
    (r", -?\w+(?=[],>)])", [""]),
    (r"\b[ds]\d\b(?!.*->)", ["d0", "s0", "1"]),
    TYPE_EDITS[0]]


@dataclass
class Site:
    """The op to edit, and the program around it."""
    rng: random.Random
    root: Op
    op: Op
    block: Block
    names: list[str]  # of every op in any seed

    def values(self) -> list[Value]:
        """Those of the same top-level op, whether they dominate this one or not."""
        top = next(op for op in self.root.blocks()[0].ops if self.op in op.walk())
        return [value for op in top.walk() for value in op.results + [a for b in op.blocks() for a in b.arguments]]

    def edited(self, text: str, edits: list[tuple[str, list[str]]]) -> str:
        places = [(list(re.finditer(pattern, text)), choices) for pattern, choices in edits]
        matches, choices = self.rng.choice([place for place in places if place[0]])
        found = self.rng.choice(matches)
        return text[:found.start()] + self.rng.choice(choices) + text[found.end():]

    def other_type(self, type_: str) -> str:
        return self.edited(type_, TYPE_EDITS) if self.rng.random() < 0.8 else self.rng.choice(TYPES)

    def unknown_value(self, type_: str) -> Value:
        """A new value, made just before the op, about which nothing but the type is known."""
        value = Value(type_)
        cast = Op("builtin.unrealized_conversion_cast", [], [value], [], {}, {}, [])
        self.block.ops.insert(self.block.ops.index(self.op), cast)
        return value

    def position(self, items: list[Value] | list[Block] | list[Op] | list[list[Block]]) -> int:
        return self.rng.choice(range(len(items)))


# A mutation that finds nothing to choose from raises IndexError.
Mutation = Callable[[Site], None]


def replace_operand(site: Site) -> None:
    at = site.position(site.op.operands)
    site.op.operands[at] = site.rng.choice([v for v in site.values() if v.type == site.op.operands[at].type])


def retype_operand(site: Site) -> None:
    at = site.position(site.op.operands)
    site.op.operands[at] = site.unknown_value(site.other_type(site.op.operands[at].type))


def drop_operand(site: Site) -> None:
    del site.op.operands[site.position(site.op.operands)]


def add_operand(site: Site) -> None:
    site.op.operands.append(site.rng.choice(site.op.operands or site.values()))


def swap_operands(site: Site) -> None:
    operands, at = site.op.operands, site.position(site.op.operands)
    operands[at - 1], operands[at] = operands[at], operands[at - 1]


def retype_result(site: Site) -> None:
    """The users keep a value of the old type, so that only this op is in question."""
    at = site.position(site.op.results)
    old = site.op.results[at]
    site.op.results[at] = Value(site.other_type(old.type))
    site.block.ops.insert(site.block.ops.index(site.op), Op("ub.poison", [], [old], [], {}, {}, []))


def add_result(site: Site) -> None:
    site.op.results.append(Value(site.rng.choice(TYPES)))


def retype_everywhere(site: Site) -> None:
    old = site.rng.choice(site.op.operands + site.op.results).type
    new = site.other_type(old)
    for value in site.values():
        value.type = new if value.type == old else value.type
    mention = re.compile(rf"(?<![\w<]){re.escape(old)}(?!\w)")
    for op in site.root.walk():
        op.properties = {name: mention.sub(lambda _: new, value) for name, value in op.properties.items()}


def edit_attribute(site: Site) -> None:
    name = site.rng.choice(list(site.op.properties))
    site.op.properties[name] = site.edited(site.op.properties[name], ATTRIBUTE_EDITS)


def replace_attribute(site: Site) -> None:
    name = site.rng.choice(list(site.op.properties))
    others = [op.properties[name] for op in site.root.walk() if name in op.properties]
    site.op.properties[name] = site.rng.choice(site.rng.choice([ATTRIBUTES, others]))


def drop_attribute(site: Site) -> None:
    del site.op.properties[site.rng.choice(list(site.op.properties))]


def add_attribute(site: Site) -> None:
    name = site.rng.choice(["note", "some.note", "alignment", "sym_name", "sym_visibility", "nontemporal"])
    site.op.attributes[name] = site.rng.choice(ATTRIBUTES)


def rename_op(site: Site) -> None:
    """To another of its dialect. MLIR ignores a property that the new op lacks, or refuses it."""
    dialect = site.op.name.partition(".")[0]
    site.op.name = site.rng.choice([name for name in site.names if name.startswith(dialect + ".")])


def swap_ops(site: Site) -> None:
    ops, at = site.block.ops, site.block.ops.index(site.op)
    ops[at - 1], ops[at] = ops[at], ops[at - 1]


def move_op(site: Site) -> None:
    site.block.ops.remove(site.op)
    block = site.rng.choice([block for op in site.root.walk() for block in op.blocks()])
    block.ops.insert(site.rng.randint(0, max(0, len(block.ops) - 1)), site.op)


def copy_op(site: Site) -> None:
    copy = replace(site.op, results=[Value(value.type) for value in site.op.results])
    site.block.ops.insert(site.block.ops.index(site.op), copy)


def erase_op(site: Site) -> None:
    stand_ins = [Op("ub.poison", [], [value], [], {}, {}, []) for value in site.op.results]
    at = site.block.ops.index(site.op)
    site.block.ops[at:at + 1] = stand_ins


def change_regions(site: Site) -> None:
    regions, at = site.op.regions, site.position(site.op.regions)
    regions[at:at + 1] = site.rng.choice([[], [[]], [regions[at], []], [regions[at - 1]]])


def add_block(site: Site) -> None:
    region = site.rng.choice(site.op.regions)
    last = region[-1].ops[-1]
    region.append(Block([], [site.rng.choice([replace(last), Op("cf.br", [], [], [region[-1]], {}, {}, [])])]))


def change_arguments(site: Site) -> None:
    arguments = site.rng.choice(site.op.blocks()).arguments
    if site.rng.random() < 0.3:
        arguments.append(Value(site.rng.choice(TYPES)))
    else:
        argument = site.rng.choice(arguments)
        argument.type = site.other_type(argument.type)


def change_terminator(site: Site) -> None:
    ops = site.rng.choice(site.op.blocks()).ops
    other = Op(site.rng.choice(TERMINATORS), ops[-1].operands, [], [], {}, {}, [])
    ops[-1:] = site.rng.choice([[], [other], [other], [other, ops[-1]]])


def change_successor(site: Site) -> None:
    region = next(region for op in site.root.walk() for region in op.regions if site.block in region)
    site.op.successors[site.position(site.op.successors)] = site.rng.choice(region)


def change_symbol(site: Site) -> None:
    """Renames a symbol, or makes a reference name another."""
    symbols = ['"missing"', *(op.properties["sym_name"] for op in site.root.walk() if "sym_name" in op.properties)]
    name = site.rng.choice([name for name, value in site.op.properties.items() if name == "sym_name" or value[0] == "@"])
    site.op.properties[name] = ("" if name == "sym_name" else "@") + site.rng.choice(symbols)


def change_visibility(site: Site) -> None:
    symbol = site.rng.choice([op for op in site.root.walk() if "sym_name" in op.properties])
    symbol.properties["sym_visibility"] = site.rng.choice(['"public"', '"private"', '"nested"', '"hidden"'])


# The weights make about half of the programs invalid.
MUTATIONS: dict[Mutation, int] = {
    replace_operand: 24, retype_operand: 2, drop_operand: 1, add_operand: 1, swap_operands: 6,
    retype_result: 2, add_result: 1, retype_everywhere: 10,
    edit_attribute: 10, replace_attribute: 2, drop_attribute: 2, add_attribute: 7, rename_op: 2,
    swap_ops: 12, move_op: 3, copy_op: 14, erase_op: 14,
    change_regions: 5, add_block: 5, change_arguments: 5, change_terminator: 5, change_successor: 20,
    change_symbol: 20, change_visibility: 2}
