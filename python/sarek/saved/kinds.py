"""Kinds of arguments, annotations and defaults, as a bundle's JSON holds them."""

import collections
from typing import Any

import numpy as np

from ..frontend import ArrayType, Constant, Kind, Type, types
from ..frontend.annotations import Annotation, ConstAnnotation, accept
from ..frontend.dtypes import to_bytes, type_of_value
from ..frontend.type_parser import parse_type
from .constants import Spelled, spell_constant

_NUMBERS: dict[str, Any] = {cls.__name__: cls for cls in (bool, int, float, complex)}
_SIZES = ["", " of over 2^31 elements", " with an axis past 2^31"]


def encode_annotation(annotation: Annotation) -> str | None:
    """An array's is left out: the saved element type and rank say more."""
    if isinstance(annotation, ConstAnnotation):
        named = (name for name, cls in _NUMBERS.items() if annotation.of is cls)
        return f"const {next(named, '')}"
    if isinstance(annotation, Type):
        return f"type {annotation.text}"
    return f"number {annotation.__name__}" if isinstance(annotation, type) else None


def _decode_annotation(text: str | None) -> Annotation:
    what, _, detail = (text or "").partition(" ")
    if what == "const":
        return ConstAnnotation(_NUMBERS.get(detail))
    return parse_type(detail) if what == "type" else _NUMBERS.get(detail)


def _spell_type(kind: Type, *, with_classes: bool) -> str:
    if isinstance(kind, types.Scalar):
        if types.SCALARS.get(kind.name) is kind:
            return kind.name
        name = {"f": "float", "c": "complex"}.get(kind.kind, "int")
        return name if kind.bits == 32 or name != "int" else f"int past i32 ({kind})"
    if isinstance(kind, types.RecordType) and kind.is_tuple:
        members = [_spell_type(one, with_classes=with_classes) for one in kind.members]
        if fields := getattr(kind.tuple_class, "_fields", None):
            members = [f"{f}={one}" for f, one in zip(fields, members, strict=True)]
        return f"({', '.join(members)})"
    return (kind.name if kind.cls and with_classes else "") + kind.text


def spell_kind(kind: Kind, annotation: str | None, *, with_classes: bool = True) -> str:
    """A text that is equal for arguments that give the same code, strides aside."""
    if isinstance(kind, Constant) and isinstance(kind.value, Spelled):
        return f"constant {kind.value}"
    kind = accept(kind, _decode_annotation(annotation)) or kind
    if isinstance(kind, Constant):
        return f"constant {spell_constant(kind.value)}"
    if isinstance(kind, ArrayType):
        return f"Array[{kind.element.text}, {kind.rank}]{_SIZES[kind.wide]}"
    return _spell_type(kind, with_classes=with_classes)


def encode_default(value: Any, annotation: str | None) -> Any:
    """Raises TypeError or OverflowError for one that a bundle cannot hold."""
    is_const = isinstance(_decode_annotation(annotation), ConstAnnotation)
    kind = Constant(value) if is_const else type_of_value(value)
    if isinstance(kind, Constant):
        return {"constant": spell_kind(kind, annotation).removeprefix("constant ")}
    if isinstance(value, tuple):
        items = [encode_default(item, None) for item in value]
        return {"items": items, "fields": getattr(value, "_fields", None)}
    if isinstance(value, complex) and not isinstance(value, np.generic):
        return {"complex": [value.real.hex(), value.imag.hex()]}
    if isinstance(value, float) and not isinstance(value, np.generic):
        return {"float": value.hex()}
    if isinstance(value, int):
        return {"int": value if isinstance(value, bool) else int(value)}
    assert isinstance(kind, Type)
    return {"type": kind.text, "bytes": to_bytes(value, kind).hex()}


def decode_default(data: dict[str, Any]) -> Any:
    if "constant" in data:
        return Spelled(data["constant"])
    if "items" in data:
        items = tuple(map(decode_default, data["items"]))
        make: Any = collections.namedtuple
        return make("Default", data["fields"])(*items) if data["fields"] else items
    if "complex" in data:
        return complex(*map(float.fromhex, data["complex"]))
    if "float" in data:
        return float.fromhex(data["float"])
    if "int" in data:
        return data["int"]
    return np.frombuffer(bytes.fromhex(data["bytes"]), parse_type(data["type"]).dtype)[
        0
    ]
