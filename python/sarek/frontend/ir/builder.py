"""Emits ops as MLIR text with locations, into blocks that can be extended later."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

from ..dependencies import Dependencies
from ..diagnostics import Diagnostic, Location
from ..types import BOOL, ArrayType, Scalar, Type
from .module import Module
from .values import Value, basis_of

#: Past this many ops, a branch is cheaper than computing both sides.
_MAX_SPECULATED_OPS = 16
#: The compiler allows 256 brackets inside each other, and ops need some.
_MAX_DEPTH = 240


class Block:
    def __init__(self, *, is_region: bool = True) -> None:
        self.lines: list[str | Block] = []
        #: Otherwise it is a gap in another block, to be filled later.
        self.is_region = is_region
        self.is_pure = True
        #: Whether every thread that enters leaves by return, break or continue.
        self.has_exited = False

    @property
    def is_speculable(self) -> bool:
        return self.is_pure and len(self.lines) <= _MAX_SPECULATED_OPS

    def render(self, depth: int = 0) -> Iterator[str]:
        for line in self.lines:
            if isinstance(line, Block):
                yield from line.render(depth + line.is_region)
            else:
                yield "  " * depth + line


def names(values: Iterable[Value]) -> str:
    return ", ".join(value.name for value in values)


class Builder:
    def __init__(
        self, module: Module, location: Location, dependencies: Dependencies
    ) -> None:
        self.module, self.dependencies = module, dependencies
        self.spell = module.spell
        self.block = Block()
        #: Where the user wrote what is being emitted.
        self.location = location
        #: Why what is being emitted is computed in f64, if the user did not ask.
        self.reason = ""
        self._count = self._depth = 0

    def new_name(self, hint: str = "") -> str:
        self._count += 1
        is_plain = hint.isascii() and hint.isidentifier()
        return f"%{hint}_{self._count}" if is_plain else f"%{self._count}"

    def new_value(self, type: Type | ArrayType, hint: str = "") -> Value:
        return Value(type, self.new_name(hint))

    def types(self, values: Iterable[Value]) -> str:
        return ", ".join(self.spell(value.type) for value in values)

    def typed(self, values: Sequence[Value]) -> str:
        """The operands of a yield or an exit."""
        return f" {names(values)} : {self.types(values)}" if values else ""

    def emit(
        self, text: str, results: Sequence[Value] = (), pure: bool = False
    ) -> None:
        """Emits an op. A `pure` one is cheap, and safe to run speculatively."""
        head = f"{names(results)} = " if results else ""
        types = [result.type for result in results]
        is_double = any(isinstance(type, Scalar) and type.is_double for type in types)
        location = self.module.locate(self.location, self.reason if is_double else "")
        self.block.lines.append(f"{head}{text} {location}")
        self.block.is_pure &= pure

    def op(
        self,
        text: str,
        type: Type | ArrayType,
        pure: bool = True,
        of: Sequence[Value] | None = None,
    ) -> Value:
        """Emits an op with one result. `of` lists all that the result depends on."""
        result = self.new_value(type)
        self.emit(text, [result], pure)
        return result if of is None else result.based_on(basis_of(of))

    def simple(self, name: str, *operands: Value, pure: bool = True) -> Value:
        """An op whose operands and result have one type."""
        type = operands[0].type
        text = f"{name} {names(operands)} : {self.spell(type)}"
        return self.op(text, type, pure, of=operands)

    def select(self, condition: Value, first: Value, second: Value) -> Value:
        operands = [condition, first, second]
        text = f"arith.select {names(operands)} : {self.spell(first.type)}"
        return self.op(text, first.type, of=operands)

    def compare(self, predicate: str, left: Value, right: Value) -> Value:
        name = "arith.cmpf" if left.scalar.kind == "f" else "arith.cmpi"
        text = f"{name} {predicate}, {left}, {right} : {self.spell(left.type)}"
        return self.op(text, BOOL, of=[left, right])

    def undefined(self, like: Iterable[Value]) -> list[Value]:
        return [self.op(f"sarek.undef : {self.spell(v.type)}", v.type) for v in like]

    def exit(self, name: str, values: Sequence[Value]) -> None:
        self.emit(f"sarek.{name}{self.typed(values)}")
        self.block.has_exited = True

    def nest(self, results: Sequence[Value], *parts: str | Block) -> None:
        """An op with regions: lines of text with blocks between them."""
        lines = list(parts)
        lines[0] = (f"{names(results)} = " if results else "") + str(lines[0])
        lines[-1] = f"{lines[-1]} {self.module.locate(self.location)}"
        self.block.lines += lines
        self.block.is_pure = False

    def splice(self, block: Block) -> None:
        self.block.lines += block.lines
        self.block.is_pure &= block.is_pure
        self.block.has_exited |= block.has_exited

    def leave_gap(self) -> Block:
        gap = Block(is_region=False)
        self.block.lines.append(gap)
        self.block.is_pure = False
        return gap

    @contextmanager
    def because(self, reason: str) -> Iterator[None]:
        """Gives the reason that a remark shows for each f64 value emitted inside."""
        outer, self.reason = self.reason, reason or self.reason
        try:
            yield
        finally:
            self.reason = outer

    @contextmanager
    def inside(self, block: Block, location: Location | None = None) -> Iterator[Block]:
        if self._depth == _MAX_DEPTH:
            raise Diagnostic(
                f"branches and loops nest more than {_MAX_DEPTH} deep here",
                "each 'elif' or 'case' lies inside the last; index a table instead",
            )
        outer = self.block, self.location, self._depth
        self.block, self.location = block, location or self.location
        self._depth += 1
        try:
            yield block
        finally:
            self.block, self.location, self._depth = outer
