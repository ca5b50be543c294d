"""Makes a kernel's MLIR arguments, and the operands that its parameters hold."""

from collections.abc import Hashable
from typing import Any

from ..inference.frame import Frame
from ..ir.operands import Composite, StoredWeak, WeakType
from ..ir.values import Basis, Operand, Value
from ..operations.conversions import cast, unpack
from ..operations.deferred import carrier_type
from ..types import (
    I64,
    PY_INTS,
    U64,
    Constant,
    Kind,
    PythonNumber,
    RecordType,
    Scalar,
    tuple_type,
)


def _carrier_of(f: Frame, kind: Kind, key: Hashable) -> Any:
    """The type of the kernel's parameter."""
    if isinstance(kind, RecordType) and kind.is_tuple:
        members = enumerate(kind.members)
        carriers = [_carrier_of(f, member, (key, at)) for at, member in members]
        return tuple_type(carriers, kind.tuple_class)
    if isinstance(kind, PythonNumber) and not kind.is_integer:
        return carrier_type(f.width(key), WeakType(kind.kind))
    return kind.usual if isinstance(kind, PythonNumber) else kind


def _as_given(f: Frame, value: Operand, kind: Kind, key: Hashable) -> Operand:
    """Marks the numbers in an argument that are Python's, and not NumPy's."""
    if isinstance(value, Composite) and isinstance(kind, RecordType):
        pairs = enumerate(zip(value.items, kind.members, strict=True))
        items = [_as_given(f, *pair, (key, at)) for at, pair in pairs]
        return Composite(value.tag, items)
    if not isinstance(value, Value) or not isinstance(kind, PythonNumber):
        return value
    if not kind.is_integer:
        return StoredWeak(WeakType(kind.kind, Basis.ARGUMENTS), value, f.width(key))
    if kind is PY_INTS["u64"] and value.type is U64:
        value.within(I64.high + 1, U64.high)
    value.keeps_64_bits = value.type is I64
    # The parameter is an i32 if the argument fits in one, but the int is an i64.
    if kind is PY_INTS["i32"]:
        value = cast(f, value, I64)
    return value.as_python_int()


def receive(
    f: Frame, name: str, kind: Kind, given: Kind, basis: Basis = Basis.ARGUMENTS
) -> tuple[Operand, Value | None]:
    """What a parameter holds, and the kernel's argument that it comes in.

    `kind` is what the parameter's annotation has made of the `given` kind.
    """
    if isinstance(kind, Constant):
        return f.lift(kind.value), None
    argument = f.new_value(_carrier_of(f, kind, name), name).based_on(basis)
    # An int that an annotation gives a signed type is still Python's.
    if given in PY_INTS.values() and type(kind) is Scalar and kind.kind == "i":
        argument.in_numpy, argument.keeps_64_bits = None, kind is I64
    return _as_given(f, unpack(f, argument), kind, name), argument
