"""Checks the index analysis on random integer expressions: `check_indices.py SEEDS`.

Python evaluates each expression in some threads. The printed range must hold that
value, and the printed polynomial must give it.
"""

import operator
import random
import re
import subprocess
import sys
from types import SimpleNamespace

NUMBERS = [0, 1, 2, 3, 4, 7, 8, 15, 16, 48, 63, 64, -1, -4, -64, 2**30, 2**31 - 1]
DIVISORS = [1, 2, 3, 4, 8, 16, 48, 64]


def signed(number, width):
    return (number + 2 ** (width - 1)) % 2**width - 2 ** (width - 1)


def quotient(a, b):
    return abs(a) // b * (1 if a >= 0 else -1)


def make_ops(width):
    def on_signed(function):
        return lambda a, b: signed(function(signed(a, width), signed(b, width)), width)

    def on_unsigned(function):
        return lambda a, b: signed(function(a % 2**width, b % 2**width), width)

    return {
        "addi": on_signed(operator.add),
        "subi": on_signed(operator.sub),
        "muli": on_signed(operator.mul),
        "andi": on_signed(operator.and_),
        "ori": on_signed(operator.or_),
        "shli": on_signed(operator.lshift),
        "shrsi": on_signed(operator.rshift),
        "shrui": on_unsigned(operator.rshift),
        "divsi": on_signed(quotient),
        "divui": on_unsigned(operator.floordiv),
        "remsi": on_signed(lambda a, b: a - b * quotient(a, b)),
        "remui": on_unsigned(operator.mod),
        "minsi": on_signed(min),
        "maxsi": on_signed(max),
        "minui": on_unsigned(min),
        "maxui": on_unsigned(max),
        "extsi": lambda a: signed(a, 32),
        "extui": lambda a: a % 2**32,
    }


def generate(rng, depth):
    """An expression as nested tuples. Most have the shapes that rules look for."""
    if depth == 0:
        return rng.choice(["%t", "%t", "%b", "%g", "%n", rng.choice(NUMBERS)])
    a, b = generate(rng, depth - 1), generate(rng, rng.randrange(depth))
    divisor, count = rng.choice(DIVISORS), rng.randrange(7)
    scaled = ("muli", a, divisor)
    quotients = [("divsi", a, 2**count), ("divui", a, 2**count)]
    quotients += [("shrsi", a, count), ("shrui", a, count)]
    rests = [("remsi", a, 2**count), ("remui", a, 2**count), ("andi", a, 2**count - 1)]
    clamp = rng.choice(["minsi", "maxsi", "minui", "maxui"])
    division = rng.choice(["divsi", "divui", "remsi", "remui"])
    return rng.choice(
        [
            (rng.choice(["addi", "subi", "muli"]), a, b),
            (rng.choice(["addi", "subi", "ori"]), scaled, b),
            (division, ("addi", scaled, b), rng.choice([divisor, *DIVISORS[:3]])),
            (rng.choice(["shli", "shrsi", "shrui"]), ("addi", scaled, b), count),
            ("andi", ("addi", scaled, b), rng.choice(NUMBERS)),
            ("addi", ("shli", rng.choice(quotients), count), rng.choice(rests)),
            (clamp, a, rng.choice([b, ("addi", a, rng.choice(NUMBERS))])),
        ]
    )


def emit(node, kind, lines):
    if isinstance(node, str):
        return node
    if node not in lines:
        if isinstance(node, int):
            text = f"constant {node}"
        else:
            text = f"{node[0]} {', '.join(emit(x, kind, lines) for x in node[1:])}"
        lines[node] = f"%v{len(lines)} = arith.{text} : {kind}"
    return lines[node].split()[0]


def evaluate(node, ops, leaves):
    if not isinstance(node, tuple):
        return leaves.get(node, node)
    return ops[node[0]](*(evaluate(x, ops, leaves) for x in node[1:]))


def make_case(seed):
    rng = random.Random(seed)
    case = SimpleNamespace(seed=seed, width=rng.choice([32, 32, 64]), rng=rng)
    case.block, grid = rng.choice([1, 4, 48, 64]), rng.choice([None, 1, 3, 1000])
    case.grid = grid or (2**31 - 1) // case.block
    case.node = generate(rng, rng.choice([1, 2, 2, 3]))
    case.cast = rng.choice(["extsi", "extui"]) if case.width == 32 else None
    kind, lines = f"i{case.width}", {}
    result = emit(case.node, kind, lines)
    leaves = {"t": "thread_id", "b": "block_id", "g": "global_id"}
    body = [f"%{name}0 = sarek.{op} x : i32" for name, op in leaves.items()]
    for name in "tbgn":
        extend = "extsi {} : i32 to i64" if case.width == 64 else "addi {}, %zero : i32"
        body.append(f"%{name} = arith.{extend.format(f'%{name}0')}")
    body += lines.values()
    if case.cast:
        body.append(f"%wide = arith.{case.cast} {result} : i32 to i64")
    known = f"attributes {{sarek.grid = array<i32: {grid}, 1, 1>}}" if grid else ""
    case.text = (
        f"sarek.kernel @k{seed}(%out: memref<i64>, %n0: i32) "
        f"block [{case.block}, 1, 1] {known} {{ %zero = arith.constant 0 : i32 "
        f"{' '.join(body)} memref.store {'%wide' if case.cast else result}, %out[] "
        ": memref<i64> }"
    )
    return case


def check(case, polynomial, least, most):
    """Returns whether the polynomial could be evaluated: deep atoms are only named."""
    ops = make_ops(case.width)
    formula = polynomial.replace("%arg1", "n")
    for _ in range(12):
        t, b = (
            case.rng.choice([0, size - 1, case.rng.randrange(size)])
            for size in (case.block, case.grid)
        )
        n = case.rng.choice([*NUMBERS, -(2**31), case.rng.randrange(-99, 99)])
        leaves = {"%t": t, "%b": b, "%g": b * case.block + t, "%n": n}
        value = evaluate(case.node, ops, leaves)
        value = ops[case.cast](value) if case.cast else value
        where = f"{case.text}\n{polynomial} for {leaves}, which is {value}"
        assert least <= value <= most, f"{where}, not from {least} to {most}"
        names = {"thread_id": SimpleNamespace(x=t), "block_id": SimpleNamespace(x=b)}
        if "%" not in formula:
            found = signed(eval(formula, {**ops, **names, "n": n}), 64)
            assert found == value, f"{where}, not {found}"
    return "%" not in formula


def main():
    cases = [make_case(seed) for seed in range(int(sys.argv[1]))]
    done = subprocess.run(
        ["sarek-opt", "--sarek-flatten", "--sarek-print-indices", "-o", "/dev/null"],
        input="\n".join(case.text for case in cases),
        capture_output=True,
        text=True,
    )
    pattern = r"^<stdin>:(\d+):\d+: remark: (.*), from (\S+) to (\S+)$"
    remarks = re.findall(pattern, done.stderr, re.MULTILINE)
    assert len(remarks) == len(cases), done.stderr[:2000]
    evaluated = sum(
        check(cases[int(line) - 1], polynomial, int(least), int(most))
        for line, polynomial, least, most in remarks
    )
    assert evaluated > len(cases) * 0.8, f"only {evaluated} could be evaluated"
    print(f"{len(cases)} ranges and {evaluated} polynomials hold")


if __name__ == "__main__":
    main()
