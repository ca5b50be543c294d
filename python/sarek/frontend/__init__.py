"""The front end: turns a Python function into located MLIR of the sarek dialect.

Importing it is cheap. The translator proper loads with the first kernel.
"""

from . import types
from .dtypes import to_bytes, type_of_dtype, type_of_value
from .function import Definition, Function, Translation, result_type
from .types import PY_FLOAT, ArrayType, Constant, Kind, Type

__all__ = [
    "PY_FLOAT",
    "ArrayType",
    "Constant",
    "Definition",
    "Function",
    "Kind",
    "Translation",
    "Type",
    "result_type",
    "to_bytes",
    "type_of_dtype",
    "type_of_value",
    "types",
]
