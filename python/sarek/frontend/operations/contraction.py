"""Contracts a product of floats and the sum around it to a fused multiply-add."""

from typing import NamedTuple

from ..ir.builder import Builder
from ..ir.operands import Literal, Operand, Weak, WeakType, basis_of, kind_of
from ..ir.values import Basis, Term, Value
from ..types import F32, Scalar
from .arithmetic import binary, product_term
from .conversions import cast, convert
from .deferred import defer
from .promotion import common


class Product(NamedTuple):
    """A product of floats that is not emitted yet, as it may become part of an fma."""

    left: Operand
    right: Operand


def is_float_product(left: Operand, right: Operand) -> bool:
    kinds = {kind_of(left), kind_of(right)}
    is_constant = isinstance(left, Literal) and isinstance(right, Literal)
    return "f" in kinds and not kinds & {None, "c"} and not is_constant


def multiply(b: Builder, term: Operand | Product) -> Operand:
    return binary(b, "*", *term) if isinstance(term, Product) else term


def _term_of(term: Operand | Product) -> Term:
    if isinstance(term, Product):
        return product_term(*term)
    return term.term if isinstance(term, Value | Weak) else Term()


def _is_difference(symbol: str, left: Term, right: Term) -> bool:
    """Whether one product is subtracted from another. An fma would round only one."""
    has_minus = symbol == "-" or left.is_negated != right.is_negated
    return has_minus and left.is_product and right.is_product


def _fuse(b: Builder, product: Product, addend: Operand, signs: str) -> Operand:
    """`signs` holds "+" or "-" for the product, and then for the addend."""
    own = common(product, is_product=True)
    typed = Value(own, "") if isinstance(own, Scalar) else multiply(b, product)
    if isinstance(typed, Value):
        typed.based_on(basis_of(product))

    def run(b: Builder, scalar: Scalar) -> Value:
        # What Python computes in f64 on its own floats is rounded as it is there.
        if isinstance(own, WeakType) and (
            own.basis is not Basis.THREAD or scalar is not F32
        ):
            x, z = convert(b, typed, scalar), convert(b, addend, scalar)
            name = "arith.subf" if "-" in signs else "arith.addf"
            return b.simple(name, *((z, x) if signs[0] == "-" else (x, z)))
        first = own if isinstance(own, Scalar) else scalar
        x, y = (cast(b, convert(b, factor, first), scalar) for factor in product)
        z = convert(b, addend, scalar)
        x = b.simple("arith.negf", x) if signs[0] == "-" else x
        z = b.simple("arith.negf", z) if signs[1] == "-" else z
        return b.simple("math.fma", x, y, z)

    return defer(b, common([typed, addend]), [*product, addend], run)


def contract(
    b: Builder, symbol: str, left: Operand | Product, right: Operand | Product
) -> Operand | None:
    """Emits a sum or a difference as an fma, if it can. The left product is fused."""
    is_real = all(
        isinstance(term, Product) or kind_of(term) not in (None, "c")
        for term in (left, right)
    )
    if not is_real or _is_difference(symbol, _term_of(left), _term_of(right)):
        return None
    if isinstance(left, Product):
        return _fuse(b, left, multiply(b, right), "+" + symbol)
    return _fuse(b, right, left, symbol + "+") if isinstance(right, Product) else None
