"""`sk.record` and `sk.variant`: classes of values for the host and for kernels."""

import copyreg
import inspect
import os
import sys
import weakref
from types import FunctionType
from typing import Any, ClassVar, TypeVar, cast, dataclass_transform

import numpy as np

from ..errors import CompileError
from . import pickling
from .annotations import evaluate
from .diagnostics import Diagnostic, Location
from .dtypes import encode, type_of_field
from .function import Function, adopt
from .types import RecordType, Type, VariantType

_Class = TypeVar("_Class", bound=type)

_RESERVED = ("dtype", "_values", "_fields", "_defaults", "_tag", "_is_bare", "_token")


class AggregateClass(type):
    """The metaclass, by which pickle finds `_reduce_class`."""

    _sarek_type: Type
    _token: str

    @property
    def dtype(cls) -> np.dtype[Any]:
        return cls._sarek_type.dtype


class Instance(metaclass=AggregateClass):
    """A record, or one case of a variant."""

    _sarek_type: ClassVar[Type]
    _fields: ClassVar[dict[str, Type]] = {}
    _defaults: ClassVar[dict[str, Any]] = {}
    #: The position of a variant's case; None for a record or the variant itself.
    _tag: ClassVar[int | None] = None
    #: Whether a case's payload is its one field, and not a record of its fields.
    _is_bare: ClassVar[bool] = False

    def __init__(self, /, *arguments: Any, **keywords: Any) -> None:
        if isinstance(self._sarek_type, VariantType) and self._tag is None:
            raise TypeError(f"make a {self._sarek_type} by calling one of its cases")
        vars(self).update(bind_fields(type(self), arguments, keywords, self._defaults))

    def _values(self) -> tuple[Any, ...]:
        return tuple(getattr(self, name) for name in self._fields)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Instance) or type(other) is not type(self):
            return NotImplemented
        return self._values() == other._values()

    def __repr__(self) -> str:
        fields = ", ".join(f"{name}={getattr(self, name)!r}" for name in self._fields)
        owner = "" if self._tag is None else f"{self._sarek_type}."
        return f"{owner}{type(self).__name__}({fields})"

    def __array__(self, dtype: Any = None, copy: Any = None) -> np.ndarray[Any, Any]:
        return encode([self], self._sarek_type).reshape(())


def bind_fields(
    cls: type[Instance], arguments: Any, keywords: Any, defaults: dict[str, Any]
) -> dict[str, Any]:
    """The value of each field, in order, for a call of the class."""
    names = list(cls._fields)
    if len(arguments) > len(names):
        raise TypeError(f"{cls.__name__} has {len(names)} fields, not {len(arguments)}")
    given = dict(zip(names, arguments, strict=False))
    for name in keywords:
        if name in given or name not in names:
            problem = "got twice the" if name in given else "has no"
            raise TypeError(f"{cls.__name__} {problem} field '{name}'")
    given = defaults | given | keywords
    for name in names:
        if name not in given:
            raise TypeError(f"{cls.__name__} needs a value for its field '{name}'")
    return {name: given[name] for name in names}


class _Declaration:
    """A class as it was written, and the frame that is decorating it."""

    def __init__(self, cls: Any, frame: Any) -> None:
        self.cls, self.frame = cls, frame
        if not isinstance(cls, type):
            raise self.error(f"expected a class, not {cls!r}")
        if cls.__bases__ != (object,):
            raise self.error(f"'{cls.__name__}' cannot inherit from another class")

    def error(self, message: str) -> CompileError:
        location = Location(self.frame.f_code.co_filename, self.frame.f_lineno, 1)
        return Diagnostic(message).to_error(location)

    def read_fields(self, *, allow_none: bool = False) -> dict[str, Any]:
        fields = {}
        for name, written in inspect.get_annotations(self.cls).items():
            if name in _RESERVED:
                raise self.error(f"a field cannot be called '{name}'")
            try:
                value = evaluate(written, self.frame.f_globals, self.frame.f_locals)
                is_empty = allow_none and value is None
                fields[name] = None if is_empty else type_of_field(value)
            except (NameError, AttributeError, TypeError, ValueError) as error:
                owner = self.cls.__name__
                raise self.error(f"field '{name}' of '{owner}': {error}") from None
        return fields

    def make(self, base: type, fields: dict[str, Type], skipped: Any = ()) -> Any:
        written = dict(vars(self.cls))
        if "__dataclass_fields__" in written:
            for name in (
                "__init__",
                "__repr__",
                "__eq__",
                "__setattr__",
                "__delattr__",
            ):
                written.pop(name, None)
        for name in ("__init__", "__post_init__", "__new__"):
            if name in written:
                raise self.error(f"kernels would not run '{name}'; use a staticmethod")
        members = {
            name: _capture(member)
            for name, member in written.items()
            if name not in fields
            and name not in skipped
            and (
                not name.startswith("__") or isinstance(member, FunctionType | Function)
            )
            and not name.startswith("__annotate")
        }
        members["__doc__"] = self.cls.__doc__
        members["_defaults"] = {n: written[n] for n in fields if n in written}
        return _make_class(
            self.cls.__qualname__, self.cls.__module__, base, fields, members
        )


def _capture(member: Any) -> Any:
    """Methods keep their source, as helpers do."""
    if isinstance(member, property):
        return property(_capture(member.fget))
    if isinstance(member, staticmethod | classmethod):
        return type(member)(_capture(member.__func__))
    return Function(member) if isinstance(member, FunctionType) else member


#: By token, so that a class that comes back from another process is itself again.
_classes: weakref.WeakValueDictionary[str, type] = weakref.WeakValueDictionary()


def _make_class(
    qualified_name: str, module: str, base: type, fields: Any, members: dict[str, Any]
) -> Any:
    members = {"_token": os.urandom(16).hex(), **members, "_fields": fields}
    members.update(__module__=module, __qualname__=qualified_name)
    members["__match_args__"] = tuple(fields)
    made = AggregateClass(qualified_name.rpartition(".")[2], (base,), members)
    _classes[made._token] = made
    return made


@dataclass_transform()
def record(cls: _Class, /) -> _Class:
    """Makes a class of annotated fields a record, with C's layout and a `.dtype`."""
    declaration = _Declaration(cls, sys._getframe(1))
    fields = declaration.read_fields()
    if not fields:
        raise declaration.error(f"the record '{cls.__name__}' needs an annotated field")
    made = declaration.make(Instance, fields)
    made._sarek_type = RecordType(list(fields), list(fields.values()), made)
    return cast(_Class, made)


def variant(cls: Any, /) -> Any:
    """Makes a class a variant. Its cases are inner classes, or annotated names."""
    frame = sys._getframe(1)
    declaration = _Declaration(cls, frame)
    payloads = declaration.read_fields(allow_none=True)
    inner = {
        n: c for n, c in vars(cls).items() if isinstance(c, type) and n[:2] != "__"
    }
    if len(payloads) + len(inner) < 2 or "tag" in payloads | inner:
        raise declaration.error("a variant needs two cases or more, none called 'tag'")
    made = declaration.make(Instance, {}, inner)
    cases = {}
    for name, payload in payloads.items():
        is_tuple = isinstance(payload, RecordType) and payload.is_tuple
        fields = {"value": payload} if payload else {}
        if is_tuple:
            fields = dict(zip(payload.names, payload.members, strict=True))
        members = {"_is_bare": bool(payload) and not is_tuple}
        path = f"{cls.__qualname__}.{name}"
        cases[name] = _make_class(path, cls.__module__, made, fields, members)
    for name, written in inner.items():
        case = _Declaration(written, frame)
        fields = case.read_fields()
        cases[name] = case.make(made, fields)
        payloads[name] = (
            RecordType(list(fields), list(fields.values())) if fields else None
        )
    for tag, (name, case_class) in enumerate(cases.items()):
        case_class._tag = tag
        setattr(made, name, case_class)
    made._sarek_type = VariantType(list(payloads), list(payloads.values()), made)
    return made


def _reduce_class(cls: Any) -> str | tuple[Any, ...]:
    if pickling.is_importable(cls, cls.__module__, cls.__qualname__):
        return str(cls.__qualname__)
    skipped = ("__dict__", "__weakref__", "__slotnames__")
    members = {name: value for name, value in vars(cls).items() if name not in skipped}
    state = pickling.prepare(members, adopt, set())
    outline = cls._token, cls.__qualname__, cls.__module__, cls.__base__
    return _find_class, outline, state, None, None, _fill_class


def _find_class(token: str, qualified_name: str, module: str, base: type) -> Any:
    members = {"_token": token, "_is_empty": True}
    return _classes.get(token) or _make_class(qualified_name, module, base, {}, members)


def _fill_class(cls: Any, members: dict[str, Any]) -> None:
    if "_is_empty" in vars(cls):
        del cls._is_empty
        for name, value in members.items():
            setattr(cls, name, value)


copyreg.pickle(AggregateClass, _reduce_class)
