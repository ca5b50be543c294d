"""What annotations say: `Array`, `FixedArray`, `Const`, types and Python's numbers."""

from __future__ import annotations

import functools
import operator
import sys
import typing
from collections.abc import Iterable
from types import CodeType, FunctionType, ModuleType, UnionType
from typing import Any

import numpy as np

from ..introspection import package_of
from .dtypes import type_of_dtype, type_of_field
from .types import (
    PY_COMPLEX,
    PY_FLOAT,
    ArrayType,
    Constant,
    FixedArrayType,
    Kind,
    RecordType,
    Scalar,
    Type,
)


class ArrayAnnotation:
    def __init__(self, element: Type | None = None, rank: int | None = None) -> None:
        self.element, self.rank = element, rank

    def __eq__(self, other: object) -> bool:
        return isinstance(other, ArrayAnnotation) and vars(other) == vars(self)

    def __hash__(self) -> int:
        return hash((self.element, self.rank))

    def __or__(self, other: None) -> ArrayAnnotation:
        """Any parameter may be None."""
        return self if other is None else NotImplemented

    def __repr__(self) -> str:
        parts = [str(part) for part in (self.element, self.rank) if part is not None]
        return f"Array[{', '.join(parts)}]" if parts else "Array"


class ConstAnnotation:
    def __init__(self, of: Any = None) -> None:
        #: The class of the value.
        self.of = of

    def __eq__(self, other: object) -> bool:
        return isinstance(other, ConstAnnotation) and other.of == self.of

    def __hash__(self) -> int:
        return hash(ConstAnnotation)


class Array:
    """Annotates an array: `Array`, `Array[sk.f32]`, or `Array[sk.f32, rank]`."""

    def __class_getitem__(cls, item: Any) -> Any:
        element, *rest = item if isinstance(item, tuple) else (item,)
        if len(rest) > 1:
            raise TypeError("Array takes an element type and perhaps a rank")
        rank = operator.index(rest[0]) if rest else None
        is_open = element is Any or isinstance(element, typing.TypeVar)
        return ArrayAnnotation(None if is_open else type_of_field(element), rank)


class FixedArray:
    """A field that holds a fixed number of values: `FixedArray[sk.f32, 3]`."""

    def __class_getitem__(cls, item: Any) -> Any:
        if not isinstance(item, tuple) or len(item) < 2:
            raise TypeError("FixedArray takes an element type and a length")
        made = type_of_field(item[0])
        for length in reversed(item[1:]):
            if operator.index(length) < 1:
                raise TypeError(f"a FixedArray cannot have the length {length}")
            made = FixedArrayType(made, operator.index(length))
        return made


class Const:
    """Annotates an argument that is known at compile time: `Const[int]`."""

    def __class_getitem__(cls, item: Any) -> Any:
        return ConstAnnotation(item)


#: Python's classes ask for a kind of number, and leave its width open. These are the
#: kinds that each takes; the last is its own.
KINDS: dict[type, str] = {int: "bui", float: "buif", complex: "buifc"}

Annotation = Type | ArrayAnnotation | ConstAnnotation | type | None


def understand(value: Any) -> Annotation:
    """What an annotation asks for; None if it means nothing to a kernel."""
    if isinstance(value, Type | ArrayAnnotation | ConstAnnotation):
        return value
    if isinstance(value, type) and value in KINDS:
        return value
    if typing.get_origin(value) is typing.Annotated:
        return understand(typing.get_args(value)[0])
    if typing.get_origin(value) in (typing.Union, UnionType):
        options = [item for item in typing.get_args(value) if item is not type(None)]
        return understand(options[0]) if len(options) == 1 else None
    if value is Const:
        return ConstAnnotation()
    if value is Array or (typing.get_origin(value) or value) is np.ndarray:
        return ArrayAnnotation()
    if typing.get_origin(value) is tuple:
        members = map(understand, typing.get_args(value))
        is_fixed = all(isinstance(member, Type) for member in members)
        return type_of_dtype(value) if is_fixed else None
    if isinstance(value, np.dtype | type) and is_type(value):
        return type_of_dtype(value)
    return None


def is_type(value: Any) -> bool:
    """Whether a value names a type of the language."""
    if isinstance(value, type):
        is_numpy = issubclass(value, np.generic) and value in np.sctypeDict.values()
        return is_numpy or value is bool or hasattr(value, "_sarek_type")
    return isinstance(value, Type | np.dtype)


_NAMEABLE = (Type, type, np.dtype, ArrayAnnotation, ConstAnnotation, ModuleType, int)


_TYPE_PACKAGES = ("abc", "builtins", "collections", "enum", "numpy", "sarek", "typing")


def is_fixed(value: Any) -> bool:
    """Whether it is a type or a part of an annotation, with no contents to change."""
    if isinstance(value, type):
        decides = value if hasattr(value, "__class_getitem__") else type(value)
        return package_of(decides.__module__) in _TYPE_PACKAGES
    is_generic = typing.get_origin(value) or type(value).__module__ == "typing"
    return value is None or isinstance(value, _NAMEABLE) or bool(is_generic)


def find_enclosing_names(code: CodeType) -> dict[str, Any]:
    """The types that are local to the running functions around `code`.

    A postponed annotation may name them, though no closure holds them.
    """
    names: dict[str, Any] = {}
    frame: Any = sys._getframe(1)
    while frame is not None:
        if any(constant is code for constant in frame.f_code.co_consts):
            if frame.f_locals is frame.f_globals:
                break
            for name, value in frame.f_locals.items():
                if isinstance(value, _NAMEABLE) or typing.get_origin(value):
                    names.setdefault(name, value)
            code = frame.f_code
        frame = frame.f_back
    return names


@functools.lru_cache(maxsize=256)
def _compile(annotation: str) -> CodeType:
    return compile(annotation.lstrip(), "<annotation>", "eval")


def evaluate(annotation: Any, scope: dict[str, Any], names: dict[str, Any]) -> Any:
    """The value of an annotation that may be postponed, quoted, or both."""
    for _ in range(2):
        if isinstance(annotation, str):
            annotation = eval(_compile(annotation), scope, names)
    return annotation


def read_annotations(
    function: FunctionType, names: dict[str, Any]
) -> dict[str, Annotation]:
    """Those that have a value already. The translator evaluates the others."""
    try:
        written = function.__annotations__
    except NameError:
        return {}
    found = {}
    for name, annotation in written.items():
        try:
            found[name] = understand(evaluate(annotation, function.__globals__, names))
        except (NameError, AttributeError, SyntaxError, TypeError):
            continue
    return found


def read_current_annotations(function: FunctionType) -> dict[str, Annotation]:
    """What a function without a decorator would be translated with now."""
    try:
        is_postponed = str in map(type, function.__annotations__.values())
    except NameError:
        return {}
    is_local = is_postponed and "<locals>" in function.__qualname__
    names = find_enclosing_names(function.__code__) if is_local else {}
    return read_annotations(function, names)


def find_constants(annotations: Iterable[Annotation]) -> frozenset[int]:
    """The positions of the parameters that are annotated with `Const`."""
    numbered = enumerate(annotations)
    return frozenset(at for at, one in numbered if isinstance(one, ConstAnnotation))


def fit_array(array: ArrayType, wanted: ArrayAnnotation) -> ArrayType | None:
    """The array with the annotation's class of element, if the annotation allows it."""
    element = wanted.element or array.element
    if element.text != array.element.text or wanted.rank not in (None, array.rank):
        return None
    return array._replace(element=element)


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
    given = kind.kind if isinstance(kind, Scalar) else "none"
    if isinstance(annotation, type):
        if given not in KINDS[annotation]:
            return None
        own = KINDS[annotation][-1]
        return kind if own in ("i", given) else PY_FLOAT if own == "f" else PY_COMPLEX
    if isinstance(annotation, Scalar):
        allowed = {"b": "b", "f": "biuf", "c": "biufc"}.get(annotation.kind, "biu")
        return annotation if given in allowed else None
    is_tuple = isinstance(kind, RecordType) and kind.is_tuple
    return (
        annotation if is_tuple or getattr(kind, "text", "") == annotation.text else None
    )
