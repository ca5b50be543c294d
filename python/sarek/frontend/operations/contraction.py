"""Contracts a product of floats and the sum around it to a fused multiply-add."""

from ..ir.builder import Builder
from ..ir.operands import Literal, WeakType, element_of
from ..ir.values import Basis, Operand, Term, Value, basis_of
from ..types import F32, Scalar
from .arithmetic import binary, product_term
from .conversions import cast, convert
from .deferred import defer
from .promotion import common


class Product(Operand):
    """A product of floats that is not emitted yet, as it may become part of an fma."""

    kind = "f"

    def __init__(self, left: Operand, right: Operand) -> None:
        self.factors, self.term = (left, right), product_term(left, right)


def is_float_product(left: Operand, right: Operand) -> bool:
    kinds = {element_of(left).kind, element_of(right).kind}
    is_constant = isinstance(left, Literal) and isinstance(right, Literal)
    return "f" in kinds and not kinds & {None, "c"} and not is_constant


def multiply(b: Builder, term: Operand) -> Operand:
    return binary(b, "*", *term.factors) if isinstance(term, Product) else term


def _is_difference(symbol: str, left: Term, right: Term) -> bool:
    """Whether one product is subtracted from another. An fma would round only one."""
    has_minus = symbol == "-" or left.is_negated != right.is_negated
    return has_minus and left.is_product and right.is_product


def _fuse(b: Builder, product: Product, addend: Operand, signs: str) -> Operand:
    """`signs` holds "+" or "-" for the product, and then for the addend."""
    own = common(product.factors, is_product=True)
    typed = Value(own, "") if isinstance(own, Scalar) else multiply(b, product)
    if isinstance(typed, Value):
        typed.based_on(basis_of(product.factors))

    def run(b: Builder, scalar: Scalar) -> Value:
        # What Python computes in f64 on its own floats is rounded as it is there.
        if isinstance(own, WeakType) and (
            own.basis is not Basis.THREAD or scalar is not F32
        ):
            x, z = convert(b, typed, scalar), convert(b, addend, scalar)
            name = "arith.subf" if "-" in signs else "arith.addf"
            return b.simple(name, *((z, x) if signs[0] == "-" else (x, z)))
        first = own if isinstance(own, Scalar) else scalar
        x, y = (
            cast(b, convert(b, factor, first), scalar) for factor in product.factors
        )
        z = convert(b, addend, scalar)
        x = b.simple("arith.negf", x) if signs[0] == "-" else x
        z = b.simple("arith.negf", z) if signs[1] == "-" else z
        return b.simple("math.fma", x, y, z)

    return defer(b, common([typed, addend]), [*product.factors, addend], run)


def contract(b: Builder, symbol: str, left: Operand, right: Operand) -> Operand | None:
    """Emits a sum or a difference as an fma, if it can. The left product is fused."""
    is_real = not {left.kind, right.kind} & {None, "c"}
    if not is_real or _is_difference(symbol, left.term, right.term):
        return None
    if isinstance(left, Product):
        return _fuse(b, left, multiply(b, right), "+" + symbol)
    return _fuse(b, right, left, symbol + "+") if isinstance(right, Product) else None
