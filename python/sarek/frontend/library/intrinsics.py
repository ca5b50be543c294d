"""Sarek's own functions: memory, synchronization, atomics and bits."""

from typing import Any

from ... import language
from ..calls.iteration import try_list_items
from ..diagnostics import Diagnostic
from ..inference.elementwise import elementwise
from ..inference.frame import Frame, implements
from ..ir.builder import names
from ..ir.operands import NONE, Composite, Static, describe, is_array
from ..ir.values import Basis, Operand, Value
from ..operations import arrays
from ..operations.conversions import cast, convert, derive, retype, settle, settle_bits
from ..operations.host_values import as_type, lower
from ..operations.promotion import default_type, has_sign_clash, numpy_integer
from ..types import F32, I32, I64, SCALARS, U32, ArrayType, Scalar

_ATOMICS = [getattr(language, x) for x in language.__all__ if x.startswith("atomic_")]


@implements(language.shared, given="shared")
@implements(language.local, given="local")
def _allocate(name: str, f: Frame, shape: Operand, dtype: Operand) -> Operand:
    element = as_type(dtype)
    extents = try_list_items(f, shape) if isinstance(shape, Composite) else [shape]
    if not extents or not all(extent.is_integer for extent in extents):
        raise Diagnostic(
            f"a shape is an integer or a tuple of them, not {describe(shape)}"
        )
    known = [size for extent in extents if (size := extent.known_integer) is not None]
    if any(not 0 < size <= I32.high for size in known):
        raise Diagnostic(f"an array cannot have the shape {tuple(known)}")
    is_static = len(known) == len(extents)
    if not is_static and name == "local":
        hint = "use a literal, a global, or an argument annotated sk.Const[int]"
        raise Diagnostic(
            "the shape of a local array must be known at compile time", hint
        )
    array = ArrayType(element, len(extents), shared=name == "shared")
    array = array._replace(allocations=frozenset([f.location[:2]]))
    if is_static:
        array, sizes = array._replace(shape=tuple(known)), ""
    else:
        sizes = f"({', '.join(arrays.to_index(f, extent) for extent in extents)})"
    return f.op(f"sarek.{name}{sizes} : {f.spell(array)}", array, pure=False)


@implements(language.barrier, given="barrier")
@implements(language.warp_barrier, given="warp_barrier")
def _wait(name: str, f: Frame) -> Operand:
    f.emit(f"sarek.{name}")
    return NONE


@implements(language.superstep)
def _superstep(f: Frame) -> Operand:
    return Static(language.superstep)


@implements(language.fence)
def _fence(f: Frame, scope: Operand | None = None) -> Operand:
    name = lower(scope) if scope else "device"
    if name not in ("block", "device"):
        raise Diagnostic('the scope of a fence is "block" or "device"')
    return _wait(f"fence {name}", f)


@implements(*_ATOMICS, given=...)
def _atomic(
    host: Any, f: Frame, array: Operand, index: Operand, *values: Operand
) -> Operand:
    kind = host.__name__.removeprefix("atomic_")
    if not is_array(array):
        hint = f"write sk.atomic_{kind}(array, index, ...)"
        raise Diagnostic(f"an atomic works on an array, not on {describe(array)}", hint)
    element = array.array.element
    kinds = "iu" if kind in ("and", "or", "xor") else "iuf"
    if (
        not isinstance(element, Scalar)
        or element.kind not in kinds
        or element.bits < 32
    ):
        what = "integers or floats" if "f" in kinds else "integers"
        raise Diagnostic(f"atomic_{kind} needs {what} of 32 or 64 bits, not {element}")
    if kind != "load":
        arrays.check_writable(array)
    subscripts = arrays.list_subscripts(array.array, index)
    if not arrays.is_element(subscripts):
        raise Diagnostic(
            f"an atomic needs an index for each of the {array.array.rank} axes"
        )
    target = f"{array}[{arrays.to_indices(f, array, subscripts)}]"
    operands = "".join(f", {convert(f, value, element)}" for value in values)
    prefix = "u" if element.kind == "u" and kind in ("min", "max") else ""
    results = (
        [] if kind == "store" else [f.new_value(element).based_on(Basis.WIDE_DATA)]
    )
    f.emit(
        f"sarek.atomic {prefix}{kind} {target}{operands} : {f.spell(array.type)}",
        results,
    )
    return results[0] if results else NONE


def _need_integers(*values: Operand) -> None:
    for value in values:
        if not value.is_integer:
            raise Diagnostic(f"expected an integer, not {describe(value)}")


@implements(language.popcount, given="ctpop")
@implements(language.clz, given="ctlz")
@implements(language.ctz, given="cttz")
@elementwise
def _count_bits(name: str, f: Frame, value: Operand) -> Operand:
    _need_integers(value)
    whole = settle_bits(f, value)
    count = cast(f, f.simple(f"math.{name}", whole), I64).as_python_int()
    return count.within(0, whole.scalar.bits).based_on(min(whole.basis, Basis.THREAD))


@implements(language.mul_hi)
@elementwise
def _mul_hi(f: Frame, a: Operand, b: Operand) -> Operand:
    _need_integers(a, b)
    if clash := has_sign_clash([a, b]):
        raise clash
    scalar = default_type([a, b])
    scalar = I32 if numpy_integer(scalar, [a, b]) is I32 else scalar
    operands = [convert(f, factor, scalar) for factor in (a, b)]
    text = f"sarek.binary mul_hi {names(operands)} : {f.spell(scalar, signed=True)}"
    return derive(f.op(text, scalar, of=operands), [a, b])


@implements(language.bitcast)
@elementwise
def _bitcast(f: Frame, value: Operand, dtype: Operand) -> Operand:
    wanted = as_type(dtype)
    if value.kind == "f" and not isinstance(value, Value):
        # The bits that are asked for decide the width of a Python float.
        value = convert(f, value, SCALARS.get(f"f{wanted.size * 8}", F32))
    elif value.kind == "i" and value.in_numpy is not I64 and wanted.size == 4:
        # They decide that of a Python int too.
        is_unsigned = (value.literal_integer or 0) > I32.high
        if not isinstance(value, Value) or value.type is I64:
            value = convert(f, value, U32 if is_unsigned else I32, explicit=True)
    given = settle(f, value)
    widths = {
        t.bits if isinstance(t, Scalar) and t.kind != "c" else None
        for t in (wanted, given.type)
    }
    if None in widths or len(widths) > 1:
        raise Diagnostic(
            f"a bitcast needs real types of one width, not {given.type} and {wanted}"
        )
    spelled = f.spell(given.type), f.spell(wanted)
    if spelled[0] == spelled[1]:
        return retype(given, wanted)
    return f.op(
        f"arith.bitcast {given} : {spelled[0]} to {spelled[1]}", wanted, of=[given]
    )
