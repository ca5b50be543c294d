"""The MLIR module of one pass: its functions, tables, type names and locations."""

import re
from collections.abc import Iterable

from ..diagnostics import Diagnostic, Location
from ..types import (
    ArrayType,
    FixedArrayType,
    RecordType,
    Scalar,
    TileType,
    Type,
    VariantType,
)

_MAX_AGGREGATE_BYTES = 64 << 10


def quote(text: str) -> str:
    """An MLIR string literal."""
    if text.isascii() and text.isprintable() and not {'"', "\\"} & set(text):
        return f'"{text}"'
    data = text.encode(errors="backslashreplace")
    plain = range(32, 127)
    spelled = (chr(c) if c in plain and c not in b'"\\' else f"\\{c:02X}" for c in data)
    return '"' + "".join(spelled) + '"'


def spell_name(name: str) -> str:
    return name if re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name) else quote(name)


class Module:
    def __init__(self) -> None:
        self._aliases: dict[str, str] = {}
        self._definitions: list[str] = []
        self._tables: dict[tuple[str, str], str] = {}
        self._symbols: set[str] = set()
        self._locations: dict[tuple[Location, str], str] = {}
        self.functions: list[str] = []

    def new_symbol(self, wish: str) -> str:
        name, count = wish, 0
        while name in self._symbols:
            count += 1
            name = f"{wish}_{count}"
        self._symbols.add(name)
        return name

    def locate(self, location: Location, reason: str = "") -> str:
        fresh = f"#loc{len(self._locations)}"
        name = self._locations.setdefault((location, reason), fresh)
        return f"loc({name})"

    def spell(self, type: Type | ArrayType, *, signed: bool = False) -> str:
        """Values are signless; with `signed`, as in a field, u8 is `ui8`."""
        if isinstance(type, Scalar):
            if type.kind == "u":
                return f"ui{type.bits}" if signed else f"i{type.bits}"
            if type.kind == "c":
                return f"complex<{type.part}>"
            return "i1" if type.kind == "b" else type.name
        if isinstance(type, ArrayType):
            return self._spell_array(type)
        if isinstance(type, TileType):
            rows, columns = type.shape
            element = self.spell(type.element, signed=True)
            return f"!sarek.tile<{rows}x{columns}x{element}>"
        if type.size > _MAX_AGGREGATE_BYTES:
            raise Diagnostic(
                f"{type.name} has {type.size} bytes, "
                f"but an aggregate may hold at most {_MAX_AGGREGATE_BYTES}",
                "pass a large field as an array of its own",
            )
        if isinstance(type, FixedArrayType):
            element = self.spell(type.element, signed=True)
            return f"!sarek.array<{type.length} x {element}>"
        if isinstance(type, RecordType) and type.is_positional:
            members = (self.spell(member, signed=True) for member in type.members)
            return f"!sarek.tuple<{', '.join(members)}>"
        return self._aliases.get(type.text) or self._define(type)

    def _spell_array(self, array: ArrayType) -> str:
        extents = "".join(f"{extent}x" for extent in array.shape or "?" * array.rank)
        parts = [extents + self.spell(array.element)]
        if not array.dense:
            parts.append(f"strided<[{', '.join('?' * array.rank)}], offset: ?>")
        if array.shared:
            parts.append("#gpu.address_space<workgroup>")
        return f"memref<{', '.join(parts)}>"

    def _define(self, type: Type) -> str:
        """All types of one layout share the name of the first."""
        assert isinstance(type, RecordType | VariantType)
        members: Iterable[Type | None]
        if isinstance(type, RecordType):
            sort, members = "record", type.members
        else:
            sort, members = "variant", type.payloads
        fields = [
            spell_name(name)
            + (f": {self.spell(member, signed=True)}" if member else "")
            for name, member in zip(type.names, members, strict=True)
        ]
        is_named = type.cls and type.name.isascii() and type.name.isidentifier()
        name = self.new_symbol(type.name if is_named else sort.title())
        self._definitions.append(
            f"!{name} = !sarek.{sort}<{name}, {', '.join(fields)}>"
        )
        self._aliases[type.text] = f"!{name}"
        return f"!{name}"

    def add_table(self, array: ArrayType, elements: str) -> str:
        key = self.spell(array), elements
        if key not in self._tables:
            name = self._tables[key] = self.new_symbol("table")
            head = f'memref.global "private" constant @{name}'
            self._definitions.append(f"{head} : {key[0]} = dense<{elements}>")
        return self._tables[key]

    def render(self) -> str:
        locations = []
        for (location, reason), name in self._locations.items():
            text = f"{quote(location.file)}:{location.line}:{location.column}"
            text = f"fused<{quote(reason)}>[{text}]" if reason else text
            locations.append(f"{name} = loc({text})")
        sections = ["\n".join(self._definitions), *self.functions, "\n".join(locations)]
        return "\n\n".join(filter(None, sections)) + "\n"
