"""Random functions, which mean the same in a kernel and in Python.

Integers stay far from wrapping, and floats are f64 without fma, so Python's own
evaluation of the text is exact. NaN and infinities cannot arise.
"""

import random

INTEGERS = ["a", "b", "c", "i", "j"]
FLOATS = ["x", "y"]


class Generator:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.loops = 0
        self.helpers = []

    def pick(self, *options):
        chosen = self.random.choice(options)
        return chosen() if callable(chosen) else chosen

    def number(self, low, high):
        return self.random.randint(low, high)

    def small(self):
        """Below 100 in magnitude."""
        return self.pick(*INTEGERS, *INTEGERS, f"({self.number(-9, 9)})")

    def integer(self, depth):
        """Below 2^28 in magnitude."""
        if depth <= 0:
            return self.small()

        def sub():
            return self.integer(depth - 1)

        def test():
            return self.condition(depth - 1)

        def divisor():
            return self.pick("2", "3", "8", "-4", "-7", lambda: f"({sub()} or 5)")

        text = self.pick(
            lambda: f"{sub()} {self.pick('+', '-', '&', '|', '^')} {sub()}",
            lambda: f"{sub()} % 1000 * {self.small()}",
            lambda: f"{sub()} {self.pick('//', '%')} {divisor()}",
            lambda: f"{self.small()} {self.pick('<<', '>>', '**')} ({sub()} & 3)",
            lambda: f"{self.pick('-', '~', '+', 'abs')}({sub()})",
            lambda: f"{self.pick('min', 'max')}({sub()}, {sub()})",
            lambda: f"{sub()} if {test()} else {sub()}",
            lambda: f"{sub()} {self.pick('and', 'or')} {sub()}",
            lambda: f"{test()} + {self.pick(test, sub)}",
            lambda: f"({sub()}, {sub()}, 4)[{sub()} % 3]",
            lambda: f"note(log, {sub()})",
            lambda: f"log[{sub()} & 1]",
            lambda: f"({self.pick(*INTEGERS)} := {sub()} % 50)",
            lambda: f"sk.i32(math.floor({self.real(depth - 1)} * x % 64))",
            lambda: (
                f"{self.pick(*self.helpers)}(log, {sub()} % 9, {self.small()}, y)[0]"
                if self.helpers
                else sub()
            ),
        )
        return f"({text})"

    def real(self, depth):
        if depth <= 0:
            return self.pick(*FLOATS, *FLOATS, "0.1", "(-2.5)", self.small)

        def sub():
            return self.real(depth - 1)

        text = self.pick(
            lambda: f"{sub()} {self.pick('+', '-', '*')} {sub()}",
            lambda: f"{sub()} {self.pick('/', '%', '//')} (abs({sub()} * y) + 0.5)",
            lambda: f"{self.integer(depth - 1)} / {self.pick('3', '-8')} * x",
            lambda: f"{self.pick('-', 'abs')}({sub()})",
            lambda: f"math.sqrt(abs({sub()} * y))",
            lambda: f"{self.pick('min', 'max')}({sub()}, x)",
            lambda: f"{sub()} if {self.condition(depth - 1)} else y",
        )
        return f"({text})"

    def condition(self, depth):
        def relation():
            return self.pick("<", "<=", "==", "!=", ">", ">=")

        def sub():
            return self.integer(depth - 1)

        options = [
            lambda: f"{sub()} {relation()} {sub()}",
            lambda: f"{sub()} {relation()} {sub()} {relation()} {sub()}",
            lambda: (
                f"{self.real(depth - 1)} * x {relation()} {self.pick('y', '0.5', sub)}"
            ),
            lambda: f"{sub()} {self.pick('in', 'not in')} (0, 3, {sub()})",
            lambda: f"not {sub()}",
        ]
        if depth > 0:
            options += 2 * [
                lambda: (
                    f"{self.condition(depth - 1)} {self.pick('and', 'or')} "
                    + self.condition(depth - 1)
                )
            ]
        return f"({self.pick(*options)})"

    def result(self):
        return f"return {self.integer(1)} % 99, a + 100 * b + 10000 * c, i, j, x + y"

    def block(self, depth, in_loop):
        lines = []
        for _ in range(self.number(1, 3)):
            lines += self.statement(depth, in_loop)
        if self.random.random() < 0.3:
            exits = ["break", "continue"] * 2 if in_loop else []
            lines += [self.pick(self.result, *exits)]
        return [f"    {line}" for line in lines]

    def statement(self, depth, in_loop):
        def variable():
            return self.pick(*INTEGERS)

        def body(is_loop=False):
            return self.block(depth - 1, in_loop or is_loop)

        def otherwise():
            return ["else:", *body()] if self.random.random() < 0.4 else []

        def while_loop():
            self.loops += 1
            count = f"trips{self.loops}"
            test = self.pick(
                f"{count} < 4", lambda: f"{count} < 5 and {self.condition(1)}"
            )
            return [f"{count} = 0", f"while {test}:", f"    {count} += 1", *body(True)]

        def for_loop():
            step = self.pick(
                "1", "2", "-1", "-3", lambda: f"{self.small()} % 5 - 2 or 3"
            )
            bounds = f"{self.integer(1)} % 9 - 4, {self.small()} % 9 - 4"
            items = self.pick(
                *[f"range({bounds}, {step})"] * 3, "range(3)", "(2, a, -1)"
            )
            return [f"for {variable()} in {items}:", *body(True)]

        simple = [
            lambda: [f"{variable()} = {self.integer(3)} % 41 - 20"],
            lambda: [f"{variable()} {self.pick('//=', '%=')} {self.pick(2, -3, 7)}"],
            lambda: [f"{variable()}, {variable()} = {self.small()}, {self.small()}"],
            lambda: [f"{self.pick(*FLOATS)} = ({self.real(2)} + x) % 7.5 - 2"],
            lambda: [f"log[{self.integer(1)} & 1] ^= {self.integer(2)} & 1023"],
        ]
        compound = [
            lambda: [f"if {self.condition(2)}:", *body(), *otherwise()],
            lambda: [
                f"if {self.condition(0)}:",
                *body(),
                f"elif {self.small()}:",
                *body(),
            ],
            lambda: while_loop() + otherwise(),
            lambda: for_loop() + otherwise(),
            lambda: for_loop() + otherwise(),
        ]
        return self.pick(*simple, *(compound * 2 if depth > 0 else []))

    def function(self, name, depth):
        lines = [f"def {name}(log, a, b, x):", "    c, i, j, y = 3, 0, -1, x * 0.5"]
        for _ in range(3):
            lines += [f"    {line}" for line in self.statement(depth, False)]
        return "\n".join([*lines, f"    {self.result()}", ""])


NOTE = """
def note(log, value):
    log[0] = (log[0] * 31 + value % 64) % 1021
    return value
"""


def generate(seed):
    """Source that defines `main(log, a, b, x)`. `log` shows the order of evaluation."""
    generator = Generator(seed)
    helper = generator.function("helper", 1)
    generator.helpers.append("helper")
    return "\n".join([NOTE, helper, generator.function("main", 2)])
