"""What a kernel's parameters take, and how it receives their arguments."""

from __future__ import annotations

from collections.abc import Hashable
from typing import Any

from .annotations import Annotation, ArrayAnnotation, ConstAnnotation
from .conversions import unpack
from .frame import Frame
from .types import (
    I64,
    PY_COMPLEX,
    PY_FLOAT,
    PY_INTS,
    U64,
    ArrayType,
    Constant,
    Kind,
    PythonNumber,
    RecordType,
    Scalar,
    Type,
    tuple_type,
)
from .values import (
    Basis,
    Composite,
    Held,
    Open,
    Operand,
    Value,
)
from .variables import fit_array


def accept(kind: Kind, annotation: Annotation) -> Kind | None:
    """The kind that an argument is passed as, if its annotation allows it."""
    if annotation is None or (isinstance(kind, Constant) and kind.value is None):
        return kind
    if isinstance(annotation, ConstAnnotation):
        if not isinstance(kind, Constant):
            return None
        value, wanted = kind.value, annotation.of
        is_number = hasattr(value, "__float__") and getattr(value, "ndim", 0) == 0
        if wanted is int:
            return (
                Constant(int(value))
                if is_number and hasattr(value, "__index__")
                else None
            )
        if wanted is float or wanted is bool:
            return Constant(wanted(value)) if is_number else None
        return kind
    if isinstance(annotation, ArrayAnnotation):
        return fit_array(kind, annotation) if isinstance(kind, ArrayType) else None
    given = (
        "f" if kind is PY_FLOAT else kind.kind if isinstance(kind, Scalar) else "none"
    )
    if annotation is int:
        return kind if given in "biu" else None
    if annotation is float:
        return kind if given == "f" else PY_FLOAT if given in "biu" else None
    if annotation is complex:
        return kind if given == "c" else PY_COMPLEX if given in "biuf" else None
    if isinstance(annotation, Scalar):
        allowed = {"b": "b", "f": "biuf", "c": "biufc"}.get(annotation.kind, "biu")
        return annotation if given in allowed else None
    assert isinstance(annotation, Type)
    is_tuple = isinstance(kind, RecordType) and kind.is_tuple
    return (
        annotation if is_tuple or getattr(kind, "text", "") == annotation.text else None
    )


def _open_type(kind: Kind) -> Open | None:
    """The type of an argument that is a Python float or complex."""
    if isinstance(kind, PythonNumber) and not kind.is_integer:
        return Open(kind.kind, Basis.ARGUMENTS)
    return Open("f", Basis.ARGUMENTS) if kind is PY_FLOAT else None


def _carrier_of(f: Frame, kind: Kind, key: Hashable) -> Any:
    """The type of the kernel's parameter."""
    if isinstance(kind, RecordType) and kind.is_tuple:
        members = enumerate(kind.members)
        carriers = [_carrier_of(f, member, (key, at)) for at, member in members]
        return tuple_type(carriers, kind.tuple_class)
    if open := _open_type(kind):
        return f.width(key).carrier_of(open)
    return kind.usual if isinstance(kind, PythonNumber) else kind


def _as_given(f: Frame, value: Operand, kind: Kind, key: Hashable) -> Operand:
    """Tells Python's numbers in an argument from NumPy's."""
    if isinstance(value, Composite) and isinstance(kind, RecordType):
        pairs = enumerate(zip(value.items, kind.members, strict=True))
        items = [_as_given(f, *pair, (key, at)) for at, pair in pairs]
        return Composite(value.tag, items)
    if not isinstance(value, Value):
        return value
    if open := _open_type(kind):
        return Held(open, value, f.width(key))
    if kind is PY_INTS["u64"] and value.type is U64:
        value.within(I64.high + 1, U64.high)
    return value.as_python_int() if isinstance(kind, PythonNumber) else value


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
    if given in PY_INTS.values() and isinstance(kind, Scalar) and kind.kind == "i":
        kind = given
    return _as_given(f, unpack(f, argument), kind, name), argument
