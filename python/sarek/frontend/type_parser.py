"""Parses types as the runtime writes them, such as "[4]f32" or "P{x:f32,y:f32}"."""

import functools
import re

from . import types

_TOKEN = re.compile(r'"(?:[^"\\]|\\.)*"|[^\[\](){}<>:,"]+|.', re.DOTALL)


class _Parser:
    """The runtime has written the text, so it is well formed."""

    def __init__(self, text: str) -> None:
        self.pending = ["", *reversed(_TOKEN.findall(text))]

    def take(self, token: str) -> bool:
        return self.pending[-1] == token and bool(self.pending.pop())

    def read_type(self) -> types.Type:
        if self.take("["):
            length = int(self.pending.pop())
            self.take("]")
            return types.FixedArrayType(self.read_type(), length)
        if self.take("("):
            members = []
            while not self.take(")"):
                members.append(self.read_type())
                self.take(",")
            return types.tuple_type(members)
        name = "" if self.pending[-1] in ("{", "<") else self.pending.pop()
        if self.take("{"):
            names, fields = self.read_members("}")
            return types.RecordType(names, [field for field in fields if field])
        if self.take("<"):
            return types.VariantType(*self.read_members(">"))
        return types.SCALARS[name]

    def read_members(self, end: str) -> tuple[list[str], list[types.Type | None]]:
        names, members = [], []
        while not self.take(end):
            name = self.pending.pop()
            if name.startswith('"'):
                name = re.sub(r"\\(.)", r"\1", name[1:-1], flags=re.DOTALL)
            names.append(name)
            members.append(self.read_type() if self.take(":") else None)
            self.take(",")
        return names, members


@functools.lru_cache(maxsize=1024)
def parse_type(text: str) -> types.Type:
    return _Parser(text).read_type()
