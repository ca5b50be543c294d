"""Guards: what the launch path checks before it reuses a translation."""

from collections.abc import Callable
from types import CellType
from typing import Any


class Missing:
    """What a guard expects of a name that must stay undefined."""


#: Something that the emitted code depends on. It is one of:
#:   (dictionary, key, value)    dictionary[key] is value, or absent for Missing
#:   (cell, None, value)         a closure's cell holds value
#:   (object, name, value)       getattr(object, name) is value
#:   a function                  it returns True; for what can change in place
Guard = tuple[dict[Any, Any] | CellType | object, Any, Any] | Callable[[], bool]
