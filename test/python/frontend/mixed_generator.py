"""Random functions over mixed types, arguments, casts and names that are used again.

Nothing here knows how Sarek chooses a type. A statement is kept if Python runs it
without an exception or a warning, and Python's results are the expected ones.
"""

import math
import random
import warnings
from typing import NamedTuple

import numpy as np

THREADS, RESULTS = 8, 8
NAMES = ["a", "b", "c"]


class Family(NamedTuple):
    arrays: str
    #: The types of the arguments that are NumPy's scalars.
    scalars: str
    #: The types that the results may be stored as.
    results: str
    #: Whether ids, branches and loops occur.
    has_control: bool = True
    #: Whether the results have Python's bits, and not only its values up to rounding.
    is_exact: bool = True


FAMILIES = {
    "double": Family("i1 u1 i2 u2 i4 u4 i8 u8 f8 f8 c16", "u1 i4 i8 f8", "f8"),
    "wide_to_single": Family("i4 i4 i8 i8 u4", "i4 i8 f8", "f4", has_control=False),
    "mixed": Family(
        "i1 u1 i2 i4 i8 f4 f4 f4 f8 c8", "i2 i4 f4 f8", "f4 f8", is_exact=False
    ),
}


class Program(NamedTuple):
    source: str
    arguments: dict
    expected: np.ndarray
    #: How far each result moves when every float on its way is rounded differently.
    spread: np.ndarray


def make_number(rng, code):
    """Often one that a narrower type would spoil."""
    dtype = np.dtype(code)
    if dtype.kind == "c":
        return dtype.type(complex(make_number(rng, "f8"), make_number(rng, "f8")))
    if dtype.kind == "f":
        odd = [0.1, 1 / 3, 1.7e9 + rng.randint(0, 40), 8388608.7, 1e-30, -2.5]
        return dtype.type(rng.choice([*odd, *(rng.uniform(-9, 9) for _ in range(6))]))
    info = np.iinfo(dtype)
    large = [200, 100, -100, 40000, 16777217, 1700000000 + rng.randint(0, 40)]
    options = [*large, *(rng.randint(-9, 20) for _ in range(5))]
    return dtype.type(rng.choice([n for n in options if info.min <= n <= info.max]))


def check_range(value):
    """Results pass through a float."""
    if not abs(complex(value)) < 2**53 or 0 < abs(complex(value)) < 1e-35:
        raise OverflowError
    return value


class Generator:
    """Writes `«...»` around each operation, where Python's runs look at the value."""

    def __init__(self, seed, family):
        self.random, self.family = random.Random(seed), family
        self.arguments = {"n": self.random.randint(-9, 70)}
        for name in ("p", "q"):
            self.arguments[name] = float(make_number(self.random, "f8"))
        scalar = self.random.choice(family.scalars.split())
        self.arguments["s"] = make_number(self.random, scalar)
        for at, code in enumerate(family.arrays.split()):
            column = [make_number(self.random, code) for _ in range(THREADS)]
            self.arguments[f"x{at}_{code}"] = np.array(column)
        self.dtype = self.random.choice(family.results.split())

    def pick(self, *options):
        chosen = self.random.choice(options)
        return chosen() if callable(chosen) else chosen

    def element(self, kinds):
        names = [
            name
            for name, value in self.arguments.items()
            if isinstance(value, np.ndarray) and value.dtype.kind in kinds
        ]
        return f"{self.pick(*names)}[i]" if names else "p"

    def bits(self):
        """NumPy wraps these without a warning."""
        element = self.element("iu")
        count = self.pick("n", "1", "7", "8", "31", "32", "64", "(i * 9)", "(n & 7)")
        return self.pick(
            f"int(({element} {self.pick('<<', '>>')} {count}) % 101)",
            f"int(~{element} % 101)",
            f"int(np.{self.pick('uint8', 'int8', 'int16', 'uint32')}({element}))",
        )

    def leaf(self):
        always = [*NAMES, *NAMES, "n", "p", "q", "s", "2", "0.1", "0.5", "1e-3"]
        data = [
            *[lambda: self.element("if")] * 6,
            lambda: f"{self.pick('int', 'float')}({self.element('iuf')})",
            lambda: f"{self.element('iu')} {self.pick('*', '-', '/')} 0.3",
        ]
        control = ["i", "len(out)", self.bits] if self.family.has_control else []
        return f"«{self.pick(*always, *data, *control)}»"

    def number(self, depth):
        if depth <= 0:
            return self.leaf()

        def sub():
            return self.number(depth - self.random.randint(1, 2))

        def cast():
            narrow = [] if self.family.is_exact else ["np.float32"]
            rounding = "int", "round", "math.floor", "math.ceil"
            return self.pick("float", "np.float64", "np.int64", *rounding, *narrow)

        def complex_part():
            z = f"«complex({sub()}, {sub()})» {self.pick('+', '-')} {self.element('c')}"
            return f"«{z}».{self.pick('real', 'imag')}"

        options = [
            *[lambda: f"{sub()} {self.pick('+', '-', '*', '/')} {sub()}"] * 6,
            lambda: f"{sub()} {self.pick('//', '%')} {self.pick('7', '0.75', sub)}",
            lambda: f"{cast()}({sub()})",
            lambda: f"{cast()}({sub()})",
            lambda: f"{self.pick('-', 'abs')}({sub()})",
            lambda: f"math.sqrt(abs({sub()}))",
            lambda: f"{self.pick('min', 'max')}({sub()}, {sub()})",
            lambda: f"blend({sub()}, {sub()})",
            complex_part,
        ]
        if self.family.has_control:
            options += [
                lambda: f"{sub()} if {self.condition()} else {sub()}",
                lambda: f"({sub()}, {sub()}, {sub()})[i % 3]",
                lambda: f"int({self.condition()})",
            ]
        return f"«{self.pick(*options)}»"

    def condition(self):
        relation = self.pick("<", "<=", ">", ">=", "==", "!=")
        return f"{self.number(1)} {relation} {self.number(1)}"

    def statement(self, depth):
        def block():
            count = self.random.randint(1, 2)
            return [f"    {x}" for _ in range(count) for x in self.statement(depth - 1)]

        name, other = self.random.sample(NAMES, 2)
        options = [
            *[lambda: [f"{name} = {self.number(self.random.randint(0, 3))}"]] * 3,
            lambda: [
                f"{name} {self.pick('+=', '-=', '*=')} {self.number(1)}",
                f"{name} = «{name}»",
            ],
            lambda: [f"{name}, {other} = {self.number(1)}, {name}"],
        ]
        if depth and self.family.has_control:
            options += [
                lambda: [f"if {self.condition()}:", *block()],
                lambda: [f"if {self.condition()}:", *block(), "else:", *block()],
                lambda: [f"for _ in range({self.pick('i % 3', '2')}):", *block()],
                lambda: [f"for {name} in ({self.leaf()}, {self.leaf()}):", *block()],
            ]
        return self.pick(*options)

    def spell(self, lines, watcher=""):
        text = "\n    ".join(
            [f"def main(out, i, {', '.join(self.arguments)}):", *lines]
        )
        helper = "def blend(u, v):\n    w = «u - v»\n    return «w / 4»\n\n"
        return (helper + text).replace("«", f"{watcher}(").replace("»", ")") + "\n"

    def run(self, lines, watch=check_range):
        scope = {"math": math, "np": np, "watch": watch}
        exec(self.spell(lines, "watch"), scope)
        out = np.zeros((THREADS, RESULTS), self.dtype)
        with warnings.catch_warnings(action="error"), np.errstate(all="raise"):
            for i in range(THREADS):
                scope["main"](out, i, **self.arguments)
        return out

    def measure_spread(self, lines, expected):
        def shake(value):
            if isinstance(value, int | np.integer):
                return value
            return type(value)(value * (1 + self.random.uniform(-5e-7, 5e-7)))

        spread = np.zeros(expected.shape)
        for _ in range(0 if self.family.is_exact else 24):
            try:
                spread = np.maximum(spread, abs(self.run(lines, shake) - expected))
            except (ArithmeticError, ValueError, RuntimeWarning):
                return spread + np.inf
        return spread


def generate(seed, family):
    """Source that defines `main(out, i, ...)`, which fills row `i` of `out`."""
    generator, lines, column = Generator(seed, family), ["a, b, c = 0, 0.0, 1"], 0
    while column < RESULTS:
        statement = generator.statement(2)
        store = f"out[i, {column}] = {generator.pick(*NAMES, generator.number(1))}"
        try:
            expected = generator.run([*lines, *statement, store])
        except (ArithmeticError, TypeError, ValueError, RuntimeWarning):
            continue
        lines, column = [*lines, *statement, store], column + 1
    spread = generator.measure_spread(lines, expected)
    return Program(generator.spell(lines), generator.arguments, expected, spread)
