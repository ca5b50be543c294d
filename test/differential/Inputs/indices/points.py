"""Runs integer ops for all the points of a scope at once.

A point is one thread of one launch, on one trip of each loop around the scope.
"""

from dataclasses import dataclass, replace

import numpy as np
from kinds import Number


def exact(numbers):
    """As Python's integers, which never overflow."""
    return np.asarray(numbers).astype(object)


def least(kind):
    return -(1 << kind.bits - 1)


def greatest(kind):
    return (1 << kind.bits - 1) - 1


def wrap(numbers, kind):
    return (numbers - least(kind)) % (1 << kind.bits) + least(kind)


def unsigned(numbers, kind):
    return numbers % (1 << kind.bits)


def divide(a, b):
    """Rounds towards zero."""
    return np.where((a < 0) == (b < 0), abs(a) // abs(b), -(abs(a) // abs(b)))


OPS = {
    "addi": np.add,
    "subi": np.subtract,
    "muli": np.multiply,
    "andi": np.bitwise_and,
    "ori": np.bitwise_or,
    "xori": np.bitwise_xor,
    "shli": np.left_shift,
    "shrsi": np.right_shift,
    "shrui": np.right_shift,
    "minsi": np.minimum,
    "minui": np.minimum,
    "maxsi": np.maximum,
    "maxui": np.maximum,
}
DIVISIONS = {
    "divsi": divide,
    "divui": np.floor_divide,
    "floordivsi": np.floor_divide,
    "remsi": lambda a, b: a - b * divide(a, b),
    "remui": np.remainder,
    "ceildivsi": lambda a, b: -(-a // b),
    "ceildivui": lambda a, b: -(-a // b),
}
RELATIONS = {
    "eq": np.equal,
    "ne": np.not_equal,
    "lt": np.less,
    "le": np.less_equal,
    "gt": np.greater,
    "ge": np.greater_equal,
}


def evaluate(name, a, b, kind):
    """Applies an op of `arith`. A division by zero divides by one."""
    if name.endswith("ui"):
        a, b = unsigned(a, kind), unsigned(b, kind)
    if name.startswith("sh"):
        b = b % kind.bits
    if name in DIVISIONS:
        return wrap(DIVISIONS[name](a, np.where(b == 0, 1, b)), kind)
    return wrap(OPS[name](a, b), kind)


def relate(relation, a, b, kind):
    if relation.startswith("u"):
        a, b = unsigned(a, kind), unsigned(b, kind)
    return RELATIONS[relation[-2:]](a, b)


@dataclass(frozen=True, eq=False)
class Value:
    name: str
    kind: Number
    # The signed number at each point, or for an i1 the truth.
    numbers: np.ndarray
    # The compiler can see that the threads of a block agree on it.
    uniform: bool

    def __str__(self):
        return self.name

    def take(self, rows):
        return replace(self, numbers=self.numbers[rows])


@dataclass
class Scope:
    """The values in reach, and what may be done here."""

    # The position of each point's launch.
    launch: np.ndarray
    # The thread's number in its launch, and in its block.
    own: Value
    linear: Value
    values: list
    depth: int = 0
    # Every thread of the block is here, so the points are whole blocks in a row.
    converged: bool = True

    def __len__(self):
        return len(self.launch)

    def enter(self, rows, uniform):
        """The scope of a region whose points come from these points."""
        return Scope(
            self.launch[rows],
            self.own.take(rows),
            self.linear.take(rows),
            [value.take(rows) for value in self.values],
            self.depth + 1,
            self.converged and uniform,
        )

    def keep(self, rows, uniform):
        """Lets all other points leave."""
        vars(self).update(vars(self.enter(rows, uniform)), depth=self.depth)
