"""Whether a Python float in a parameter, a variable or a slot is kept in f32 or f64.

It is f32 until a use asks for f64, and the translation is then repeated. Arithmetic
among arguments is such a use.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from .builder import Builder
from .conversions import cast, convert
from .promotion import with_parts
from .types import F32, F64, Scalar
from .values import Basis, Held, Open, Operand, Value, Weak

if TYPE_CHECKING:
    from .slots import Progress


class Width:
    """The width of the float that one parameter, assignment or slot keeps."""

    def __init__(self, progress: Progress) -> None:
        self._progress = progress
        progress.widths.append(self)
        self.clear()

    def clear(self) -> None:
        self._is_double = False
        self._reason = ""
        #: Why each thread holds it in f64, if it does. What is computed from it then
        #: has f64 too, since rounding it first would save little and may lose much.
        self.thread_reason = ""
        #: The widths of what it is computed from, which must widen with it.
        self._inputs: set[Width] = set()

    def carrier_of(self, type: Open) -> Scalar:
        is_double = self._is_double and not type.is_exact
        return with_parts(type.kind, F64 if is_double else F32)

    def hold(self, b: Builder, value: Operand, type: Open) -> Held:
        """Computes a number, and keeps it as one of this open type."""
        if isinstance(value, Weak):
            self._inputs |= value.widths
        carrier = self.carrier_of(type)
        if carrier.is_double and type.basis is not Basis.ARGUMENTS:
            self.thread_reason = self._reason or "some use of it is f64"
        with b.because(self._reason):
            return Held(type, convert(b, value, carrier), self)

    def read(self, b: Builder, carrier: Value, wanted: Scalar) -> Value:
        if wanted.is_double and carrier.scalar.part is F32:
            self._widen(b.reason)
        return cast(b, carrier, wanted)

    def _widen(self, reason: str) -> None:
        pending = [self]
        while pending:
            width = pending.pop()
            if not width._is_double:
                width._is_double, width._reason = True, reason
                self._progress.is_stale = True
                pending += width._inputs
