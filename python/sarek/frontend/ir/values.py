"""SSA values, and what is known about them at compile time."""

import copy
import enum
from collections.abc import Iterable
from typing import Any, NamedTuple, Self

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


class Operand:
    """What an expression evaluates to. `operands.py` has the other subclasses."""

    #: One of "b", "i", "u", "f" and "c" for a number, as in NumPy, and else None.
    kind: str | None = None
    basis = Basis.ARGUMENTS
    term = Term()
    #: What is known of an integer's range, beyond its type.
    bounds: tuple[int, int] | None = None
    #: An integer's type where Python runs the function; None for a Python int. It can
    #: be narrower than its type here, as for the sum of a byte and a Python int, or
    #: of an i32 and a Python int that may not fit in one.
    in_numpy: Scalar | None = None
    #: Whether an integer stays an i64 when it meets an i32: it stems from something
    #: annotated as one, or from an argument that does not fit in 32 bits.
    keeps_64_bits = False
    #: The number, if it is a Literal of an int.
    literal_integer: int | None = None
    #: The host's object, if it is a Static.
    static: Any = None
    is_none = False

    @property
    def is_integer(self) -> bool:
        return self.kind in ("i", "u")

    @property
    def is_python_int(self) -> bool:
        return self.is_integer and not self.in_numpy

    @property
    def known_integer(self) -> int | None:
        """Like `literal_integer`, but also for a typed value that is constant.

        No error or type may depend on such a value. Conditions on it are not folded,
        so the code may never run.
        """
        return self.literal_integer


class Value(Operand):
    """An SSA value of the emitted code."""

    def __init__(self, type: Type | ArrayType, name: str) -> None:
        self.type, self.name = type, name
        self.basis = Basis.THREAD
        if isinstance(type, Scalar):
            self.kind, self.in_numpy = type.kind, type if type.is_integer else None
        #: The id that it is, such as "block_dim x".
        self.origin = ""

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

    @property
    def known_integer(self) -> int | None:
        is_known = self.is_integer and self.bounds and self.bounds[0] == self.bounds[1]
        return self.range[0] if is_known else None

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


def basis_of(values: Iterable[Operand]) -> Basis:
    return max([value.basis for value in values], default=Basis.ARGUMENTS)
