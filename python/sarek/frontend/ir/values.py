"""SSA values, and what is known about them at compile time."""

import copy
import enum
from typing import NamedTuple, Self

from ..types import ArrayType, Scalar, Type


class Basis(enum.IntEnum):
    """What a value is computed from. A result has the highest basis of its operands.

    Only a Python float whose basis is THREAD may be computed in f32 in place of f64.
    """

    #: Arguments, sizes and constants alone, so it is the same in the whole launch.
    ARGUMENTS = 0
    #: Also ids, iterations of loops, or data that f32 can hold.
    THREAD = 1
    #: Also data that f32 cannot hold: integers of 32 or 64 bits, or f64.
    WIDE_DATA = 2


class Term(NamedTuple):
    """How a number was written. It decides on fma, and on the type of a power."""

    is_product: bool = False
    is_negated: bool = False


class Value:
    """An SSA value of the emitted code."""

    def __init__(self, type: Type | ArrayType, name: str) -> None:
        self.type, self.name = type, name
        self.basis = Basis.THREAD
        #: An integer's type where Python runs the function; None for a Python int.
        #: It can be narrower than `type`, as for the sum of a byte and a Python int.
        self.in_numpy = type if isinstance(type, Scalar) and type.is_integer else None
        #: What is known of an integer's range, beyond its type.
        self.bounds: tuple[int, int] | None = None
        #: The id that it is, such as "block_dim x".
        self.origin = ""
        #: The float that an integer was made from. Python's integers have no
        #: limit, so a wider type is made from that again.
        self.source: Value | None = None
        self.term = Term()

    @property
    def scalar(self) -> Scalar:
        assert isinstance(self.type, Scalar)
        return self.type

    @property
    def array(self) -> ArrayType:
        assert isinstance(self.type, ArrayType)
        return self.type

    @property
    def range(self) -> tuple[int, int]:
        return self.bounds or (self.scalar.low, self.scalar.high)

    def within(self, low: int, high: int) -> Self:
        """Notes a range, unless the value could have wrapped."""
        if self.scalar.low <= low <= high <= self.scalar.high:
            self.bounds = low, high
        return self

    def based_on(self, basis: Basis) -> Self:
        """Notes the basis. A narrow type cannot carry wide data."""
        type = self.type
        is_narrow = isinstance(type, Scalar) and not (
            type.is_double or (type.is_integer and type.bits >= 32)
        )
        self.basis = min(basis, Basis.THREAD) if is_narrow else basis
        return self

    def as_python_int(self) -> Self:
        made = copy.copy(self)
        made.in_numpy = None
        return made

    def __str__(self) -> str:
        return self.name
