"""Expressions: constants, operators, conditions, tuples, lambdas and calls."""

import ast
from collections.abc import Sequence

from ..calls.attributes import find_member
from ..calls.callees import call
from ..calls.iteration import list_items
from ..diagnostics import Diagnostic
from ..inference.branches import branch
from ..inference.elementwise import on_elements
from ..inference.frame import Frame, translates
from ..inference.variables import Closure, assign, bind
from ..ir.operands import NONE, Composite, Literal, Tile, element_of, has_tag, is_tuple
from ..ir.values import Operand
from ..operations import arithmetic
from ..operations.comparisons import Condition, compare, is_same
from ..operations.contraction import Product, contract, is_float_product
from ..operations.conversions import as_operand, combine, negate, truth
from ..operations.operators import OPERATORS
from ..operations.tile_products import multiply_tiles
from ..source import Syntax

_REFLECTED = {"lt": "gt", "le": "ge", "gt": "lt", "ge": "le", "eq": "eq", "ne": "ne"}


@translates(ast.Constant)
def _constant(f: Frame, node: ast.Constant) -> Operand:
    return f.lift(node.value)


def evaluate_all(f: Frame, nodes: Sequence[ast.expr]) -> list[Operand]:
    """The items of a tuple or the arguments of a call, with `*items` spread."""
    values = []
    for node in nodes:
        if isinstance(node, ast.Starred):
            with f.at(node):
                values += list_items(f, f.evaluate(node.value))
        else:
            values.append(f.evaluate(node))
    return values


@translates(ast.Tuple)
def _tuple(f: Frame, node: ast.Tuple) -> Operand:
    return Composite(tuple, evaluate_all(f, node.elts))


def evaluate_collection(f: Frame, node: ast.expr) -> Operand:
    """Evaluates what is only searched or iterated over. A list or set is a tuple."""
    if isinstance(node, ast.List | ast.Set):
        return Composite(tuple, evaluate_all(f, node.elts))
    return f.evaluate(node)


@translates(ast.Slice)
def _slice(f: Frame, node: ast.Slice) -> Operand:
    parts = node.lower, node.upper, node.step
    return Composite("slice", [f.evaluate(part) if part else NONE for part in parts])


def _call_method(f: Frame, name: str, left: Operand, right: Operand) -> Operand | None:
    if method := find_member(f, left, f"__{name}__"):
        return call(f, method, [right], {})
    if method := find_member(f, right, f"__{_REFLECTED.get(name, 'r' + name)}__"):
        return call(f, method, [left], {})
    return None


def _is_elementwise(operands: Sequence[Operand]) -> bool:
    """Whether some of these are tiles, and the others numbers."""
    has_tile = any(isinstance(operand, Tile) for operand in operands)
    return has_tile and all(element_of(operand).kind for operand in operands)


def _list_factors(term: Operand) -> Sequence[Operand]:
    return term.factors if isinstance(term, Product) else [term]


def operate(f: Frame, operator: ast.operator, left: Operand, right: Operand) -> Operand:
    symbol, method = OPERATORS[type(operator)]
    if symbol == "@" and Tile in (type(left), type(right)):
        return multiply_tiles(f, left, right, NONE)
    first, second = _list_factors(left), _list_factors(right)
    if _is_elementwise([*first, *second]):
        # An open product is computed in the same map as its sum, so it can be fused.
        def compute(*elements: Operand) -> Operand:
            sides = elements[: len(first)], elements[len(first) :]
            terms = [Product(*side) if side[1:] else side[0] for side in sides]
            return operate(f, operator, *terms)

        return on_elements(f, compute, [*first, *second])
    if contracted := contract(f, symbol, left, right):
        return contracted
    left, right = (
        operate(f, ast.Mult(), *side.factors) if isinstance(side, Product) else side
        for side in (left, right)
    )
    if result := _call_method(f, method, left, right):
        return result
    if is_tuple(left):
        if symbol == "+" and is_tuple(right):
            return Composite(tuple, left.items + right.items)
        if symbol == "*" and isinstance(right, Literal) and right.kind == "i":
            return Composite(tuple, left.items * right.value)
    if symbol == "|" and f.in_annotation:
        return left if right.is_none else NONE
    return arithmetic.binary(f, symbol, left, right)


def evaluate_operand(f: Frame, operator: ast.operator, node: ast.expr) -> Operand:
    """Evaluates an operand. In a sum it leaves a product open for an fma."""
    is_open = f.session.fma and isinstance(operator, ast.Add | ast.Sub)
    if not (is_open and isinstance(node, ast.BinOp) and isinstance(node.op, ast.Mult)):
        return f.evaluate(node)
    left, right = f.evaluate(node.left), f.evaluate(node.right)
    if is_float_product(left, right):
        return Product(left, right)
    with f.at(node):
        return operate(f, node.op, left, right)


@translates(ast.BinOp)
def _binary(f: Frame, node: ast.BinOp) -> Operand:
    # A long sum leans left. Walking down it first keeps Python's stack shallow.
    chain = [node]
    while isinstance(inner := chain[-1].left, ast.BinOp) and not isinstance(
        inner.op, ast.Mult
    ):
        chain.append(inner)
    value = evaluate_operand(f, chain[-1].op, chain[-1].left)
    for link in reversed(chain):
        right = evaluate_operand(f, link.op, link.right)
        with f.at(link):
            value = operate(f, link.op, value, right)
    return value


@translates(ast.UnaryOp)
def _unary(f: Frame, node: ast.UnaryOp) -> Operand:
    if isinstance(node.op, ast.Not):
        return as_operand(negate(f, test(f, node.operand)))
    name = OPERATORS[type(node.op)][1]
    value = f.evaluate(node.operand)
    if method := find_member(f, value, f"__{name}__"):
        return call(f, method, [], {})
    is_mask = isinstance(value, Tile) and value.element.kind == "b"
    if is_mask and name == "invert":
        # Python's `~True` is -2, but NumPy negates a mask with `~`.
        return on_elements(f, lambda x: as_operand(negate(f, truth(f, x))), [value])
    return on_elements(f, lambda x: arithmetic.unary(f, node.op, x), [value])


def test(f: Frame, node: ast.expr) -> Condition:
    """Evaluates an expression only for its truth, so `and` may mix any types."""
    with f.at(node):
        if isinstance(node, ast.BoolOp):
            return truth(f, _short_circuit(f, node, is_test=True))
        return truth(f, f.evaluate(node))


@translates(ast.BoolOp)
def _short_circuit(f: Frame, node: ast.BoolOp, is_test: bool = False) -> Operand:
    def evaluate(operand: ast.expr) -> Operand:
        return as_operand(test(f, operand)) if is_test else f.evaluate(operand)

    def extend(value: Operand, operand: ast.expr) -> Operand:
        paths = [lambda: evaluate(operand), lambda: value]
        then, otherwise = paths if isinstance(node.op, ast.And) else paths[::-1]
        slot = f.slot((operand, "circuit"), "this expression")
        result = branch(f, truth(f, value), then, otherwise, slot=slot)
        assert result
        return result

    value = evaluate(node.values[0])
    for operand in node.values[1:]:
        value = extend(value, operand)
    return value


@translates(ast.IfExp)
def _conditional(f: Frame, node: ast.IfExp) -> Operand | None:
    slot = f.slot(node, "this expression")
    then, otherwise = (lambda: f.evaluate(node.body)), (lambda: f.evaluate(node.orelse))
    return branch(f, test(f, node.test), then, otherwise, slot=slot)


def _contains(f: Frame, value: Operand, collection: Operand) -> Condition:
    known, part = collection.static, value.static
    if isinstance(known, str):
        return isinstance(part, str) and part in known
    if has_tag(collection, "range") and value.is_integer:
        start, stop, step = collection.items
        if isinstance(step, Literal) and step.value == 1:
            sides = [compare(f, ">=", value, start), compare(f, "<", value, stop)]
            return combine(f, "and", sides)
    if isinstance(known, set | frozenset | dict):
        items = [f.lift(key) for key in sorted(known, key=repr)]
    else:
        items = list_items(f, collection)
    return combine(f, "or", [compare(f, "==", value, item) for item in items])


def _relate(f: Frame, operator: ast.cmpop, left: Operand, right: Operand) -> Operand:
    if isinstance(operator, ast.Is | ast.IsNot):
        holds = is_same(f, left, right)
    elif isinstance(operator, ast.In | ast.NotIn):
        holds = _contains(f, left, right)
    elif _is_elementwise([left, right]):
        return on_elements(f, lambda x, y: _relate(f, operator, x, y), [left, right])
    else:
        symbol, method = OPERATORS[type(operator)]
        if result := _call_method(f, method, left, right):
            return result
        if symbol == "!=" and (result := _call_method(f, "eq", left, right)):
            return as_operand(negate(f, truth(f, result)))
        holds = compare(f, symbol, left, right)
    is_negated = isinstance(operator, ast.IsNot | ast.NotIn)
    return as_operand(negate(f, holds) if is_negated else holds)


@translates(ast.Compare)
def _compare(f: Frame, node: ast.Compare) -> Operand:
    def link(left: Operand, at: int) -> Operand:
        operator, operand = node.ops[at], node.comparators[at]
        is_search = isinstance(operator, ast.In | ast.NotIn)
        right = evaluate_collection(f, operand) if is_search else f.evaluate(operand)
        holds = _relate(f, operator, left, right)
        if at + 1 == len(node.ops):
            return holds
        slot = f.slot((operand, "chain"), "this comparison")
        rest = branch(
            f, truth(f, holds), lambda: link(right, at + 1), lambda: holds, slot=slot
        )
        assert rest
        return rest

    return link(f.evaluate(node.left), 0)


@translates(ast.NamedExpr)
def _walrus(f: Frame, node: ast.NamedExpr) -> Operand:
    variable = f.scope.variables[node.target.id]
    assign(f, variable, f.evaluate(node.value))
    return bind(f, f.env[variable])


def define_closure(f: Frame, node: Syntax) -> Operand:
    scope = f.scope.children[node]
    tag = Closure(f.function, scope, tuple(scope.free))
    return Composite(tag, [f.evaluate(default) for default in scope.defaults.values()])


@translates(ast.Lambda)
def _lambda(f: Frame, node: ast.Lambda) -> Operand:
    return bind(f, define_closure(f, node))


@translates(ast.Call)
def _call(f: Frame, node: ast.Call) -> Operand:
    callee = f.evaluate(node.func)
    arguments = evaluate_all(f, node.args)
    keywords = {}
    for keyword in node.keywords:
        if keyword.arg is None:
            raise Diagnostic("'**' in a call is not supported in a kernel")
        keywords[keyword.arg] = f.evaluate(keyword.value)
    return call(f, callee, arguments, keywords)
