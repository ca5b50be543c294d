"""`print`, and the f-strings that it takes."""

import ast
import re

from ..diagnostics import Diagnostic, diagnosing
from ..inference.frame import Frame, implements, translates
from ..ir.module import quote
from ..ir.operands import (
    NONE,
    Composite,
    Literal,
    Static,
    Tile,
    describe,
    has_tag,
    is_tuple,
)
from ..ir.values import Operand, Value
from ..operations.conversions import TILE_HINT, cast, settle, split, split_complex
from ..operations.host_values import lower
from ..types import F32, F64, FixedArrayType, RecordType

_SPECIFICATION = (
    r"(?P<align>[<>]?)(?P<flags>[+ ]?#?0?)(?P<width>\d{0,3})"
    r"(?P<precision>\.\d{1,3})?(?P<letter>[dxXoceEfFgG]?)"
)


@translates(ast.JoinedStr)
def _join(f: Frame, node: ast.JoinedStr) -> Operand:
    parts = [f.evaluate(part) for part in node.values]
    if all(isinstance(part, Static) for part in parts):
        return Static("".join(map(lower, parts)))
    return Composite("f-string", parts)


@translates(ast.FormattedValue)
def _field(f: Frame, node: ast.FormattedValue) -> Operand:
    value = f.evaluate(node.value)
    specification = lower(f.evaluate(node.format_spec)) if node.format_spec else ""
    if not isinstance(value, Literal | Static):
        return Composite("field", [value, Static(specification)])
    convert = {ord("r"): repr, ord("s"): str, ord("a"): ascii}.get(node.conversion)
    with diagnosing(TypeError, ValueError):
        shown = f.dependencies.ask(convert, value.value) if convert else value.value
        return Static(f.dependencies.ask(format, shown, specification))


class _Line:
    """The format and the values of one `sarek.printf`."""

    def __init__(self, f: Frame) -> None:
        self.f = f
        self.format = ""
        self.values: list[Value] = []

    def write(self, text: str) -> None:
        self.format += text.replace("%", "%%")

    def show(self, value: Operand, *, is_nested: bool = False) -> None:
        if isinstance(value, Literal | Static):
            self.write(self.f.dependencies.ask(repr if is_nested else str, value.value))
        elif value.kind:
            self.show_number(settle(self.f, value), "")
        elif has_tag(value, "f-string"):
            for part in value.items:
                self.show(part)
        elif has_tag(value, "field"):
            field, specification = value.items[0], lower(value.items[1])
            if not specification:
                self.show(field)
            elif field.kind in (None, "c"):
                raise Diagnostic(
                    f"{describe(field)} cannot take the format '{specification}'"
                )
            else:
                self.show_number(settle(self.f, field), specification)
        else:
            self.show_aggregate(value)

    def show_aggregate(self, value: Operand) -> None:
        name, names = "", None
        if is_tuple(value):
            items, names = list(value.items), getattr(value.tag, "_fields", None)
            name = getattr(value.tag, "__name__", "") if names else ""
        elif isinstance(value, Value) and isinstance(
            value.type, RecordType | FixedArrayType
        ):
            items, names = split(self.f, value), getattr(value.type, "names", None)
            name = value.type.name if value.type.cls else ""
        else:
            hint = TILE_HINT if isinstance(value, Tile) else ""
            raise Diagnostic(f"print() cannot show {describe(value)}", hint)
        self.write(f"{name}(")
        for at, item in enumerate(items):
            self.write(", " * (at > 0) + (f"{names[at]}=" if names else ""))
            self.show(item, is_nested=True)
        self.write(",)" if len(items) == 1 and not names else ")")

    def show_number(self, value: Value, specification: str) -> None:
        f, scalar = self.f, value.scalar
        if scalar.kind == "c":
            digits = scalar.part.row.fraction_bits + 1
            self.format += f"(%!.{digits}g%+!.{digits}gj)"
            self.values += split_complex(f, value)
            return
        found = re.fullmatch(_SPECIFICATION, specification)
        letter = found["letter"] if found else ""
        is_real = letter in tuple("eEfFgG")
        is_wrong = scalar.kind == "f" and letter and not is_real
        if (
            not found
            or is_wrong
            or (found["precision"] and scalar.kind != "f" and not is_real)
        ):
            raise Diagnostic(
                f"{scalar} cannot take the format '{specification}' in a kernel"
            )
        flags = "-" * (found["align"] == "<") + found["flags"]
        precision = found["precision"] or ""
        if is_real and scalar.kind != "f":
            value = cast(f, value, F64 if scalar.bits > 16 else F32)
        elif scalar.kind == "f" and not letter and not precision:
            flags, precision = f"{flags}!", f".{scalar.row.fraction_bits + 1}"
        elif scalar.kind == "b" and not specification:
            flags = "!"
        if letter in ("", "d"):
            letter = {"u": "u", "f": "g"}.get(scalar.kind, "d")
        self.format += f"%{flags}{found['width']}{precision}{letter}"
        self.values.append(value)


@implements(print)
def _print(
    f: Frame,
    *values: Operand,
    sep: Operand = NONE,
    end: Operand = NONE,
    flush: Operand = NONE,
) -> Operand:
    line = _Line(f)
    for position, value in enumerate(values):
        line.write("" if position == 0 else " " if sep.is_none else str(lower(sep)))
        line.show(value)
    line.write("\n" if end.is_none else str(lower(end)))
    listed = f",{f.typed(line.values)}" if line.values else ""
    f.emit(f"sarek.printf {quote(line.format)}{listed}")
    return NONE
