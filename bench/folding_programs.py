#!/usr/bin/env python3
"""Prints short random chains of scalar ops on edge-case constants, as input for compare_passes.py.

The upstream tests of constant folding are few, so these put every op of arith, index and math before both tools.
"""
import argparse
import random
from collections.abc import Callable

INTEGERS = ["i1", "i8", "i32", "i64", "index"]
FLOATS = ["f16", "bf16", "f32", "f64"]
INTEGER_OPS = """addi subi muli divsi divui ceildivsi ceildivui floordivsi remsi remui andi ori xori shli shrsi shrui
    maxsi maxui minsi minui""".split()
INDEX_OPS = """add sub mul divs divu ceildivs ceildivu floordivs rems remu maxs maxu mins minu shl shrs shru and or
    xor""".split()
FLOAT_OPS = [f"arith.{name}f" for name in "add sub mul div rem maximum minimum maxnum minnum".split()]
FLOAT_OPS += ["math.copysign", "math.powf", "math.atan2"]
FLOAT_UNARY = ["arith.negf"] + [f"math.{name}" for name in """absf ceil floor trunc round roundeven sqrt rsqrt cbrt exp
    exp2 expm1 log log2 log10 log1p sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh erf erfc""".split()]
INTEGER_TESTS = "eq ne slt sle sgt sge ult ule ugt uge".split()
FLOAT_TESTS = "false oeq ogt oge olt ole one ord ueq ugt uge ult ule une uno true".split()
INFINITY_AND_NAN = {"f16": ["0x7C00", "0x7E00"], "bf16": ["0x7F80", "0x7FC0"], "f32": ["0xFF800000", "0x7FC00000"],
                    "f64": ["0x7FF0000000000000", "0x7FF8000000000000"]}


def width(scalar: str) -> int:
    return 64 if scalar == "index" else int(scalar.lstrip("bfi"))


class Function:
    """One chain of ops, all on scalars or all on vectors of two."""

    def __init__(self, choose: random.Random) -> None:
        self.choose = choose
        self.is_vector = choose.random() < 0.15
        self.lines: list[str] = []
        self.arguments: list[str] = []
        self.known: dict[str, list[str]] = {}

    def type(self, scalar: str) -> str:
        return f"vector<2x{scalar}>" if self.is_vector else scalar

    def emit(self, text: str, scalar: str) -> str:
        name = f"%v{len(self.lines)}"
        self.lines.append(f"  {name} = {text}")
        self.known.setdefault(scalar, []).append(name)
        return name

    def literal(self, scalar: str) -> str:
        if scalar in FLOATS:
            return self.choose.choice(["0.0", "-0.0", "1.0", "-1.0", "2.5", "0.1", "-300.5", *INFINITY_AND_NAN[scalar]])
        least = -(1 << width(scalar) - 1)
        return str(self.choose.choice([0, 1] if scalar == "i1" else [0, 0, 1, 1, -1, 2, 7, -7, 40, least, ~least]))

    def leaf(self, scalar: str) -> str:
        draw = self.choose.random()
        if draw < 0.2 and scalar in self.known:
            return self.choose.choice(self.known[scalar])
        if draw < 0.4:
            name = f"%a{len(self.arguments)}"
            self.arguments.append(f"{name}: {self.type(scalar)}")
            self.known.setdefault(scalar, []).append(name)
            return name
        if draw < 0.42:
            return self.emit(f"ub.poison : {self.type(scalar)}", scalar)
        value = f"dense<[{self.literal(scalar)}, {self.literal(scalar)}]>" if self.is_vector else self.literal(scalar)
        return self.emit(f"arith.constant {value} : {self.type(scalar)}", scalar)

    def value(self, scalar: str, depth: int) -> str:
        if depth == 0:
            return self.leaf(scalar)
        makers: list[Callable[[str, Callable[[str], str]], str]] = [self.arithmetic] * 4
        makers += [self.cast, self.select]
        makers += [self.comparison] * 6 * (scalar == "i1")
        text = self.choose.choice(makers)(scalar, lambda operand: self.value(operand, self.choose.randrange(depth)))
        return self.emit(text, scalar)

    def arithmetic(self, scalar: str, operand: Callable[[str], str]) -> str:
        pick, ty = self.choose.choice, self.type(scalar)
        if self.choose.random() < (0.4 if scalar in FLOATS else 0.1):
            name = pick(FLOAT_UNARY if scalar in FLOATS else ["math.absi", "math.ctlz", "math.cttz", "math.ctpop"])
            return f"{name} {operand(scalar)} : {ty}"
        if ty == "index" and self.choose.random() < 0.5:
            return f"index.{pick(INDEX_OPS)} {operand(scalar)}, {operand(scalar)}"
        name = pick(FLOAT_OPS) if scalar in FLOATS else f"arith.{pick(INTEGER_OPS)}"
        return f"{name} {operand(scalar)}, {operand(scalar)} : {ty}"

    def comparison(self, _: str, operand: Callable[[str], str]) -> str:
        scalar = self.choose.choice(INTEGERS + FLOATS)
        name, tests = ("cmpf", FLOAT_TESTS) if scalar in FLOATS else ("cmpi", INTEGER_TESTS)
        return f"arith.{name} {self.choose.choice(tests)}, {operand(scalar)}, {operand(scalar)} : {self.type(scalar)}"

    def select(self, scalar: str, operand: Callable[[str], str]) -> str:
        types = f"{self.type('i1')}, {self.type(scalar)}"
        return f"arith.select {operand('i1')}, {operand(scalar)}, {operand(scalar)} : {types}"

    def cast(self, scalar: str, operand: Callable[[str], str]) -> str:
        options = [(name, source) for source in INTEGERS + FLOATS for name in casts(source, scalar)]
        name, source = self.choose.choice(options)
        return f"arith.{name} {operand(source)} : {self.type(source)} to {self.type(scalar)}"


def casts(source: str, target: str) -> list[str]:
    if "index" in (source, target):
        return ["index_cast", "index_castui"] if source != target and {source, target} <= set(INTEGERS) else []
    same_width = ["bitcast"] if width(source) == width(target) else []
    if (source in FLOATS) != (target in FLOATS):
        return same_width + (["fptosi", "fptoui"] if source in FLOATS else ["sitofp", "uitofp"])
    if width(source) < width(target):
        return ["extf"] if source in FLOATS else ["extsi", "extui"]
    return same_width or ["truncf" if source in FLOATS else "trunci"]


def program(choose: random.Random) -> str:
    function, scalar = Function(choose), choose.choice(INTEGERS + FLOATS)
    result, ty = function.value(scalar, choose.randint(1, 3)), function.type(scalar)
    head = f"func.func @f({', '.join(function.arguments)}) -> {ty} {{"
    return "\n".join([head, *function.lines, f"  return {result} : {ty}", "}"])


def main() -> None:
    cli = argparse.ArgumentParser(description=__doc__)
    cli.add_argument("--seed", type=int, default=0)
    cli.add_argument("--count", type=int, default=3000)
    options = cli.parse_args()
    choose = random.Random(options.seed)
    print("\n// -----\n".join(program(choose) for _ in range(options.count)))


if __name__ == "__main__":
    main()
