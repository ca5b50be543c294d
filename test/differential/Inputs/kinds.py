"""The types of generated values, and the numbers at their edges."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Number:
    text: str
    bits: int
    # The bits of a float's fraction.
    fraction: int = 0

    @property
    def size(self):
        return max(self.bits // 8, 1)

    @property
    def least_normal(self):
        """As a bit pattern."""
        return 1 << self.fraction

    @property
    def dtype(self):
        return np.dtype(f"{'f' if self.fraction else 'i'}{self.size}")

    def choose_bits(self, random):
        """Mostly a value at which some operation changes its behaviour."""
        sign = 1 << self.bits - 1
        if random.random() < 0.25:
            return random.getrandbits(self.bits)
        if not self.fraction:
            power = 1 << random.randrange(self.bits)
            near = random.choice([0, 0, sign, self.bits, power, -power, 7])
            return (near + random.choice([-1, 0, 0, 1])) % (2 * sign)
        infinity = sign - self.least_normal
        one = infinity >> 1 & infinity
        exponent = random.choice([-1, 0, 1, 7, 8, 15, 16, 24, 31, 32, 53, 63, 64])
        power = min(one + exponent * self.least_normal, infinity)
        half = self.least_normal // 2
        edges = [0, self.least_normal, infinity, infinity + half, one + half, power]
        near = random.choice([*edges, power, power + half // 2])
        return max(near + random.choice([-1, 0, 0, 1]), 0) | random.choice([0, sign])


BOOL = Number("i1", 1)
I8, I16, I32, I64 = INTEGERS = [Number(f"i{bits}", bits) for bits in (8, 16, 32, 64)]
INDEX = Number("index", 64)
F16, BF16, F32, F64 = FLOATS = [
    Number("f16", 16, 10),
    Number("bf16", 16, 7),
    Number("f32", 32, 23),
    Number("f64", 64, 52),
]
NUMBERS = INTEGERS + FLOATS
# What NumPy can hold.
HOST_NUMBERS = [kind for kind in NUMBERS if kind != BF16]


@dataclass(frozen=True)
class Product:
    """A record, tuple or array. Each member has a step of a path, and a kind."""

    text: str
    members: tuple

    @property
    def size(self):
        """At least the real one."""
        return sum(max(kind.size, 8) for _, kind in self.members)

    @property
    def dtype(self):
        if self.text.startswith("!sarek.array"):
            return np.dtype((self.members[0][1].dtype, len(self.members)))
        fields = [(f"m{at}", kind.dtype) for at, (_, kind) in enumerate(self.members)]
        return np.dtype(fields, align=True)


@dataclass(frozen=True)
class Variant:
    """Each case has a name, and a kind or None."""

    text: str
    cases: tuple

    @property
    def size(self):
        return 8 + max(max(kind.size, 8) for _, kind in self.cases if kind)


def make_record(name, kinds):
    fields = ", ".join(f"m{at}: {kind.text}" for at, kind in enumerate(kinds))
    members = tuple((f'"m{at}"', kind) for at, kind in enumerate(kinds))
    return Product(f"!sarek.record<{name}, {fields}>", members)


def choose_aggregate(random, on_host=False, depth=0):
    """With `on_host`, it is a record that NumPy can hold."""

    def member():
        if depth == 0 and random.random() < 0.3:
            return choose_aggregate(random, on_host, depth + 1)
        return random.choice(HOST_NUMBERS if on_host else [*NUMBERS, BOOL])

    forms = ["record", "array", "tuple", "variant", "variant"]
    form = random.choice(forms[: 1 + depth] if on_host else forms)
    name = f"T{random.getrandbits(32)}"
    kinds = [member() for _ in range(random.randint(1, 3))]
    if form == "record":
        return make_record(name, kinds)
    if form == "variant":
        cases = [(f"c{at}", kind) for at, kind in enumerate(kinds)]
        cases.insert(random.randint(0, len(cases)), ("empty", None))
        texts = [f"{case}: {kind.text}" if kind else case for case, kind in cases]
        return Variant(f"!sarek.variant<{name}, {', '.join(texts)}>", tuple(cases))
    if form == "array":
        kinds = kinds[:1] * len(kinds)
        text = f"!sarek.array<{len(kinds)} x {kinds[0].text}>"
    else:
        text = f"!sarek.tuple<{', '.join(kind.text for kind in kinds)}>"
    return Product(text, tuple((str(at), kind) for at, kind in enumerate(kinds)))
