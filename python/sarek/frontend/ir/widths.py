"""Decides whether a Python float that is stored is kept in f32 or in f64.

It is f32 until a use asks for f64, and the translation is then repeated. Arithmetic
among a kernel's arguments counts as such a use.
"""

from collections.abc import Callable

from ..types import F32, Scalar
from .values import Value


class Width:
    """The width of the float that one parameter, assignment or slot keeps."""

    def __init__(self, on_widening: Callable[["Width"], None]) -> None:
        self._on_widening = on_widening
        self.clear()

    def clear(self) -> None:
        self.is_double = False
        #: Why it has become f64, for the remark that tells the user.
        self.reason = ""
        #: Why each thread holds it in f64, if it does. What is computed from it then
        #: has f64 too, since rounding it first would save little and may lose much.
        self.thread_reason = ""
        #: The widths of what it is computed from, which must widen with it.
        self.inputs: set[Width] = set()

    def read(self, carrier: Value, wanted: Scalar, reason: str) -> Value:
        """Returns `carrier`, and widens the next pass's if the use needs f64."""
        pending = [self] if wanted.is_double and carrier.scalar.part is F32 else []
        while pending:
            width = pending.pop()
            if not width.is_double:
                width.is_double, width.reason = True, reason
                self._on_widening(width)
                pending += width.inputs
        return carrier
