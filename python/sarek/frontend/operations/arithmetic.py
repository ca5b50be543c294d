"""Python's operators on numbers."""

import ast
import functools
import math
import operator
from collections.abc import Callable, Sequence
from typing import Any

from ..diagnostics import Diagnostic, diagnosing
from ..ir.builder import Builder
from ..ir.operands import Literal, Weak, WeakType, does_not_apply
from ..ir.values import Operand, Term, Value, basis_of
from ..types import BOOL, F32, I32, I64, U64
from .conversions import cast, combine, constant, convert, derive, settle
from .deferred import apply, defer
from .operators import FOLDS, NAMES, OPERATORS
from .promotion import Target, common, common_float, has_sign_clash

#: The operators that are one op each.
_BASIC = ("+", "-", "*", "/", "&", "|", "^")
_BITWISE = ("&", "|", "^", "<<", ">>")
#: The operators whose result may not fit in the type of its operands.
_WRAPPING = ("+", "-", "*", "//", "**", "<<")

#: Constant powers up to this one become products.
_MAX_EXPANDED_POWER = 8
#: No type holds more, and Python would take long to compute such an integer.
_MAX_FOLDED_BITS = 1 << 16


def fold(function: Callable[..., Any], *operands: Literal) -> Literal:
    """Computes on literals as Python does."""
    prefix = "this constant cannot be computed: "
    with diagnosing(ArithmeticError, TypeError, ValueError, prefix=prefix):
        result = function(*(operand.value for operand in operands))
    made = Literal(result.item() if hasattr(result, "item") else result)
    made.at_least_32 = any(o.at_least_32 and o.kind == made.kind for o in operands)
    return made


def math_op(b: Builder, name: str, *operands: Value, fast: bool = False) -> Value:
    listed = ", ".join(map(str, operands)) + (" fastmath<afn>" if fast else "")
    type = operands[0].type
    text = f"sarek.math {name} {listed} : {b.spell(type)}"
    return b.op(text, type, pure=False, of=operands)


def _basic(symbol: str, b: Builder, x: Value, y: Value) -> Value:
    name, scalar = NAMES[symbol].removeprefix("true"), x.scalar
    if scalar.kind == "c":
        return b.simple(f"complex.{name}", x, y)
    if scalar.kind == "f":
        return b.simple(f"arith.{name}f", x, y, pure=symbol != "/")
    made = b.simple(f"arith.{name}i", x, y)
    if symbol in "+-*":
        corners = [FOLDS[symbol](p, q) for p in x.range for q in y.range]
        made.within(min(corners), max(corners))
        axis = x.origin[-1:]
        if symbol == "*" and {x.origin, y.origin} == {
            f"block_dim {axis}",
            f"grid_dim {axis}",
        }:
            made.within(1, I32.high)  # a launch has no more threads on an axis
    elif symbol == "&" and scalar is not BOOL:
        highs = [high for low, high in (x.range, y.range) if low >= 0]
        made.within(*((0, min(highs)) if highs else bound_bits(x, y)))
    elif scalar is not BOOL:
        made.within(*bound_bits(x, y))
    return made


def bound_bits(x: Value, y: Value) -> tuple[int, int]:
    """The range of the integers that have no more bits than these."""
    ends = *x.range, *y.range
    limit = 1 << max(max(end, ~end) for end in ends).bit_length()
    return (0 if min(ends) >= 0 else -limit), limit - 1


def _bound_division(symbol: str, x: Value, y: Value) -> tuple[int, int]:
    """The range of `x // y` or `x % y`, given that `y` is not zero."""
    (low, high), (least, most) = x.range, y.range
    if symbol == "%" and not (low == high and least == most != 0):
        return min(least + 1, 0), max(most - 1, 0)
    divisors = [d for d in (least, most, -1, 1) if d and least <= d <= most]
    corners = [FOLDS[symbol](end, d) for end in (low, high) for d in divisors]
    return min(corners, default=0), max(corners, default=0)


def _floor_remainder(b: Builder, x: Value, y: Value) -> Value:
    """The remainder that has the sign of `y`."""
    rest, zero = b.simple("arith.remsi", x, y, pure=False), constant(b, 0, x.scalar)
    moved = b.simple("arith.addi", rest, y)
    positive = b.select(b.compare("slt", rest, zero), moved, rest)
    if y.range[0] >= 0:
        return positive
    negative = b.select(b.compare("sgt", rest, zero), moved, rest)
    return b.select(b.compare("slt", y, zero), negative, positive)


def _divide_integers(symbol: str, b: Builder, x: Value, y: Value) -> Value:
    """Emits `//` or `%` on integers. Both round down, as in Python."""
    scalar, divisor = x.scalar, y.known_integer or 0
    is_remainder = symbol == "%"
    sign = "u" if scalar.kind == "u" else "s"
    if divisor > 0 and divisor & divisor - 1 == 0:
        operand = divisor - 1 if is_remainder else divisor.bit_length() - 1
        name = "arith.andi" if is_remainder else f"arith.shr{sign}i"
        made = b.simple(name, x, constant(b, operand, scalar))
    elif x.range[0] >= 0 and y.range[0] >= 0:
        name = f"arith.{'rem' if is_remainder else 'div'}{sign}i"
        made = b.simple(name, x, y, pure=divisor > 0)
    elif not is_remainder:
        made = b.simple("arith.floordivsi", x, y, pure=False)
    else:
        made = _floor_remainder(b, x, y)
    return made.within(*_bound_division(symbol, x, y))


def _divide_floats(symbol: str, b: Builder, x: Value, y: Value) -> Value:
    """`//` and `%`, step for step as CPython and NumPy compute them."""
    if x.scalar.bits < 32:
        wide = _divide_floats(symbol, b, cast(b, x, F32), cast(b, y, F32))
        return cast(b, wide, x.scalar)
    zero, half, one = (constant(b, number, x.scalar) for number in (0, 0.5, 1))
    rest = math_op(b, "fmod", x, y)
    has_rest = b.compare("une", rest, zero)
    negatives = b.compare("olt", y, zero), b.compare("olt", rest, zero)
    is_off = b.simple("arith.andi", has_rest, b.simple("arith.xori", *negatives))
    if symbol == "%":
        moved = b.select(is_off, b.simple("arith.addf", rest, y), rest)
        return b.select(has_rest, moved, math_op(b, "copysign", zero, y))
    near = b.simple("arith.divf", b.simple("arith.subf", x, rest), y)
    near = b.select(is_off, b.simple("arith.subf", near, one), near)
    whole = math_op(b, "floor", near)
    is_low = b.compare("ogt", b.simple("arith.subf", near, whole), half)
    whole = b.select(is_low, b.simple("arith.addf", whole, one), whole)
    quotient = b.simple("arith.divf", x, y)
    signed_zero = math_op(b, "copysign", zero, quotient)
    whole = b.select(b.compare("une", near, zero), whole, signed_zero)
    return b.select(b.compare("oeq", y, zero), quotient, whole)


def _compute(symbol: str, b: Builder, x: Value, y: Value) -> Value:
    scalar = x.scalar
    if symbol in _BASIC:
        return _basic(symbol, b, x, y)
    if scalar.kind == "c":
        raise Diagnostic(f"complex numbers have no '{symbol}' with this operand")
    if symbol == "**":
        text = f"sarek.binary pow {x}, {y} : {b.spell(scalar, signed=True)}"
        return b.op(text, scalar, pure=False, of=[x, y])
    return (_divide_floats if scalar.kind == "f" else _divide_integers)(symbol, b, x, y)


def _shift(symbol: str, b: Builder, x: Value, count: Operand) -> Value:
    """Shifts `x`. As in NumPy, a count outside the width shifts out every bit."""
    scalar, known = x.scalar, count.literal_integer
    is_signed = symbol == ">>" and scalar.kind == "i"
    name = (
        "arith.shli" if symbol == "<<" else f"arith.shr{scalar.kind.replace('i', 's')}i"
    )
    places = settle(b, count if known is None else Literal(min(known, scalar.bits)))
    if places.range[0] >= 0 and places.range[1] < scalar.bits:
        made = b.simple(name, x, cast(b, places, scalar))
        corners = [FOLDS[symbol](p, q) for p in x.range for q in places.range]
        return made.within(min(corners), max(corners))
    last = constant(b, scalar.bits - 1, places.scalar)
    if is_signed:
        made = b.simple(name, x, cast(b, b.simple("arith.minui", places, last), scalar))
        return made.within(min(x.range[0], 0), max(x.range[1], -1))
    moved = b.simple(name, x, cast(b, places, scalar))
    return b.select(b.compare("ule", places, last), moved, constant(b, 0, scalar))


def _expand_power(exponent: int, b: Builder, base: Value) -> Value:
    if exponent < 0:
        one = constant(b, 1, base.scalar)
        return _basic("/", b, one, _expand_power(-exponent, b, base))
    if exponent <= 1:
        return base if exponent else constant(b, 1, base.scalar)
    root = _expand_power(exponent // 2, b, base)
    square = _basic("*", b, root, root)
    return _basic("*", b, square, base) if exponent % 2 else square


def _square_root(b: Builder, x: Value) -> Value:
    """`x ** 0.5`, which unlike sqrt has no negative zero, and is infinite at -inf."""
    is_lowest = b.compare("oeq", x, constant(b, -math.inf, x.scalar))
    return b.simple("math.absf", b.select(is_lowest, x, math_op(b, "sqrt", x)))


def _find_shift_target(value: Operand, count: Operand) -> Target:
    """A count that is a Python int does not widen what it shifts."""
    if isinstance(value, Value) and value.scalar is not BOOL:
        types = {side.scalar for side in (value, count) if isinstance(side, Value)}
        has_no_common_type = U64 in types and any(type.kind == "i" for type in types)
        if count.is_python_int or has_no_common_type:
            return value.scalar
        if value.is_python_int and has_sign_clash([value, count]):
            return value.scalar
    return common([value, count])


def _find_target(symbol: str, left: Operand, right: Operand) -> Target:
    operands = [left, right]
    kinds = {left.kind, right.kind}
    if None in kinds or symbol == "@" or (symbol in _BITWISE and kinds & {"f", "c"}):
        raise does_not_apply(symbol, left, right)
    is_inverse = symbol == "**" and right.term.is_negated
    if kinds & {"f", "c"} or symbol == "/" or is_inverse:
        return common_float(operands, is_product=symbol in ("*", "/"))
    if symbol in ("<<", ">>"):
        target = _find_shift_target(left, right)
    elif clash := has_sign_clash(operands):
        raise clash
    else:
        target = common(operands)
    # Python counts with bools, where NumPy would refuse or give a bool.
    if target is BOOL and symbol not in ("&", "|", "^"):
        return WeakType("i", basis_of(operands))
    return target


def product_term(left: Operand, right: Operand) -> Term:
    is_negated = left.term.is_negated != right.term.is_negated
    return Term(is_product=True, is_negated=is_negated)


def _with_sign(b: Builder, made: Operand) -> Operand:
    """Makes an i64 of a Python int that is held as a u64, if it may be negative."""
    if not isinstance(made, Value) or made.type is not U64 or not made.is_python_int:
        return made
    return made if made.bounds else cast(b, made, I64).as_python_int()


def wrap_as_i32(b: Builder, made: Operand, operands: Sequence[Operand]) -> Operand:
    """Finishes arithmetic on an i32 and a Python int that may not fit in one.

    `made` has been computed in 64 bits. If the operands fit, it wraps to 32 bits as
    in NumPy. If they do not, NumPy would raise, and it keeps all its bits.
    """
    if not isinstance(made, Value) or made.type is not I64 or made.in_numpy is not I32:
        return made
    fits: list[Value | bool] = []
    for value in (settle(b, operand) for operand in operands):
        low, high = value.range
        if low > I32.high or high < I32.low:
            return made
        if low < I32.low:
            fits.append(b.compare("sge", value, constant(b, I32.low, value.scalar)))
        if high > I32.high:
            fits.append(b.compare("sle", value, constant(b, I32.high, value.scalar)))
    wrapped, wraps = cast(b, made, I32), combine(b, "and", fits)
    if isinstance(wraps, bool):
        return wrapped
    chosen = derive(b.select(wraps, cast(b, wrapped, I64), made), operands)
    return chosen.within(min(made.range[0], I32.low), max(made.range[1], I32.high))


def binary(b: Builder, symbol: str, left: Operand, right: Operand) -> Operand:
    made = _binary(b, symbol, left, right)
    return wrap_as_i32(b, made, [left, right]) if symbol in _WRAPPING else made


def _binary(b: Builder, symbol: str, left: Operand, right: Operand) -> Operand:
    target = _find_target(symbol, left, right)
    count = right.literal_integer
    # A variable may be zero at a line that no thread reaches while it is.
    is_zero = isinstance(right, Literal) and right.at_least_32 and right.value == 0
    is_undefined = is_zero and symbol in ("/", "//", "%")
    if isinstance(left, Literal) and isinstance(right, Literal) and not is_undefined:
        if (
            symbol in ("<<", "**")
            and left.kind == "i"
            and (count or 0) > _MAX_FOLDED_BITS
        ):
            raise Diagnostic("this constant is too large")
        return fold(FOLDS[symbol], left, right)
    if symbol in ("<<", ">>"):
        if count is not None and count < 0:
            raise Diagnostic("a shift count cannot be negative")
        return defer(
            b,
            target,
            [left, right],
            lambda b, scalar: _shift(symbol, b, convert(b, left, scalar), right),
        )
    if symbol == "**" and isinstance(right, Literal) and target.kind != "c":
        if right.value == 0.5:
            return apply(b, target, [left], _square_root)
        count = int(right.value) if right.value in range(_MAX_EXPANDED_POWER) else count
    if symbol == "**" and count is not None:
        is_short = -1 <= count <= _MAX_EXPANDED_POWER
        if is_short or target.kind == "c":
            power = apply(b, target, [left], functools.partial(_expand_power, count))
            if count > 1 and target.kind == "f":
                power.term = Term(is_product=True)
            return power
    result = apply(b, target, [left, right], functools.partial(_compute, symbol))
    if symbol == "*" and target.kind == "f":
        result.term = product_term(left, right)
    if symbol == "-":
        return _with_sign(b, result)
    is_ratio = symbol == "/" and left.is_integer and right.is_integer
    if is_ratio and isinstance(result, Weak):
        result.ratio = left, right
    return result


def unary(b: Builder, node: ast.unaryop, value: Operand) -> Operand:
    (symbol, name), kind = OPERATORS[type(node)], value.kind
    if kind is None or (symbol == "~" and kind not in "iu"):
        hint = "write 'not'" if kind == "b" else ""
        raise does_not_apply(symbol, value, hint=hint)
    if isinstance(value, Literal):
        return fold(getattr(operator, name), value)

    def compute(b: Builder, x: Value) -> Value:
        scalar = x.scalar
        if symbol == "+":
            return x
        if symbol == "~":
            ones = constant(b, scalar.high if scalar.kind == "u" else -1, scalar)
            made = b.simple("arith.xori", x, ones)
            return made.within(~x.range[1], ~x.range[0]) if scalar.kind == "i" else made
        if scalar.is_integer:
            return _basic("-", b, constant(b, 0, scalar), x)
        return b.simple("complex.neg" if scalar.kind == "c" else "arith.negf", x)

    target = WeakType("i", value.basis) if kind == "b" else common([value])
    made = apply(b, target, [value], compute)
    made = made if symbol == "+" else _with_sign(b, made)
    if symbol == "-":
        made = wrap_as_i32(b, made, [value])
        made.term = Term(value.term.is_product, not value.term.is_negated)
    return made
