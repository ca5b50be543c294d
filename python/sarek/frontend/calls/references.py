"""References to elements and fields, which are then loaded from or stored to."""

import ast
import operator
from typing import Any, NamedTuple, Self

from ...interface import Missing
from ..diagnostics import Diagnostic, diagnosing
from ..function import Function
from ..inference.frame import Frame, translates
from ..inference.scopes import Variable
from ..ir.builder import Builder
from ..ir.operands import (
    Composite,
    Static,
    Tile,
    Weak,
    are_literals,
    describe,
    hull,
    is_array,
    is_tuple,
)
from ..ir.values import Basis, Operand, Value, basis_of
from ..operations import arrays
from ..operations.conversions import (
    TILE_HINT,
    cast,
    convert,
    derive,
    pack,
    settle,
    spell_step,
    unpack,
)
from ..operations.host_values import lower, make_table
from ..operations.promotion import join
from ..types import I32, I64, ArrayType, FixedArrayType, RecordType, Scalar, Type
from .attributes import get_attribute


class Reference(NamedTuple):
    """An element of an array or a member of an aggregate, not read yet."""

    root: Value
    #: The element's indices, if the root is an array.
    indices: str | None
    path: tuple[str, ...]
    type: Type
    #: The variable that holds a root that is an aggregate.
    variable: Variable | None = None

    def step(self, step: str, type: Type) -> Self:
        return self._replace(path=(*self.path, step), type=type)

    @property
    def is_constant_path(self) -> bool:
        return self.indices is None and not any(step[0] == "%" for step in self.path)

    @property
    def basis(self) -> Basis:
        """The basis of what is read from it."""
        if isinstance(array := self.root.type, ArrayType):
            return Basis.THREAD if array.fits_f32 else Basis.WIDE_DATA
        return max(self.root.basis, Basis(not self.is_constant_path))

    def spell(self, b: Builder, root: Value) -> str:
        indices = "" if self.indices is None else f"[{self.indices}]"
        path = f"[{', '.join(self.path)}]" if self.path else ""
        return f"{root}{indices}{path} : {b.spell(root.type)}"


def load(b: Builder, target: Reference | Operand) -> Operand:
    if not isinstance(target, Reference):
        return target
    if target.indices is None and not target.path:
        return target.root
    name = "sarek.get"
    if target.indices is not None:
        name = "sarek.load_member" if target.path else "memref.load"
    text = f"{name} {target.spell(b, target.root)}"
    made = b.op(text, target.type, pure=target.is_constant_path)
    return unpack(b, made.based_on(target.basis))


def store(f: Frame, target: Reference | Operand, value: Operand) -> None:
    if isinstance(target, Operand) and is_array(target):
        hint = "use sk.tile.store" if isinstance(value, Tile) else "write a loop"
        raise Diagnostic("a row or a slice cannot be assigned at once", hint)
    if isinstance(target, Operand) or (target.indices is None and not target.variable):
        raise Diagnostic(
            "only variables, elements of arrays and their fields can be assigned"
        )
    stored = convert(f, value, target.type)
    if target.variable:
        root = f.env[target.variable]
        assert isinstance(root, Value)
        text = f"sarek.set {stored}, {target.spell(f, root)}"
        basis = max(root.basis, target.basis, stored.basis)
        f.env[target.variable] = f.op(text, root.type, pure=False).based_on(basis)
        return
    arrays.check_writable(target.root)
    name = "sarek.store_member" if target.path else "memref.store"
    f.emit(f"{name} {stored}, {target.spell(f, target.root)}")


def _refer(value: Reference | Operand) -> Reference | Operand:
    if isinstance(value, Value) and isinstance(value.type, RecordType | FixedArrayType):
        return Reference(value, None, (), value.type)
    return value


def locate(f: Frame, node: ast.expr) -> Reference | Operand:
    """Evaluates all of an expression but its last load."""
    if not isinstance(node, ast.Subscript | ast.Attribute):
        target = _refer(f.evaluate(node))
        if isinstance(target, Reference) and isinstance(node, ast.Name):
            return target._replace(variable=f.scope.variables.get(node.id))
        return target
    base = _refer(locate(f, node.value))
    if isinstance(node, ast.Subscript):
        index = f.evaluate(node.slice)
        with f.at(node):
            return subscript(f, base, index)
    with f.at(node):
        return _find_field(base, node.attr) or get_attribute(
            f, load(f, base), node.attr
        )


@translates(ast.Subscript, ast.Attribute)
def _read(f: Frame, node: ast.expr) -> Operand:
    return load(f, locate(f, node))


def _find_field(base: Reference | Operand, name: str) -> Reference | None:
    if not isinstance(base, Reference) or not isinstance(base.type, RecordType):
        return None
    if name not in base.type.names:
        return None
    position = base.type.names.index(name)
    return base.step(spell_step(base.type, position), base.type.members[position])


def subscript(
    f: Frame, base: Reference | Operand, index: Operand
) -> Reference | Operand:
    base = _refer(base)
    if isinstance(base, Reference):
        if member := _find_member(f, base, index):
            return member
        base = load(f, base)
    if is_array(base):
        subscripts = arrays.list_subscripts(base.array, index)
        if not arrays.is_element(subscripts):
            return arrays.view(f, base, subscripts)
        indices = arrays.to_indices(f, base, subscripts)
        return Reference(base, indices, (), base.array.element)
    if is_tuple(base):
        return _index_tuple(f, base, index)
    if isinstance(base, Static):
        if isinstance(getattr(base.value, "definition", None), Function):
            raise Diagnostic("a kernel cannot launch a kernel", "call a helper instead")
        return _index_static(f, base.value, lower(index))
    if isinstance(base, Tile):
        kept = "a reduction keeps its axis; " if 1 in base.shape else ""
        raise Diagnostic("a tile cannot be indexed or sliced", kept + TILE_HINT)
    raise Diagnostic(f"{describe(base)} cannot be indexed by {describe(index)}")


def _find_member(f: Frame, base: Reference, index: Operand) -> Reference | None:
    type = base.type
    if isinstance(type, FixedArrayType):
        if is_tuple(index):
            found: Reference | None = base
            for item in index.items:
                found = found and _find_member(f, found, item)
            return found
        step, known = arrays.to_position(f, index, type.length), index.literal_integer
        step = step if known is None else str(known % type.length)
        return base.step(step, type.element)
    if isinstance(type, RecordType):
        if isinstance(name := index.static, str):
            if name not in type.names:
                raise Diagnostic(f"{type} has no field '{name}'")
            return _find_field(base, name)
        count, known = len(type.names), index.known_integer
        if type.is_tuple and known is not None and -count <= known < count:
            return _find_field(base, type.names[known])
    return None


def _index_static(f: Frame, holder: Any, key: Any) -> Operand:
    try:
        found = f.dependencies.item(holder, key) if type(holder) is dict else Missing
        if found is Missing:
            found = f.dependencies.ask(operator.getitem, holder, key)
    except (LookupError, TypeError, ValueError) as error:
        what = "no key" if isinstance(error, KeyError) else "this index fails:"
        raise Diagnostic(f"{what} {error}") from None
    return f.lift(found)


def _index_tuple(f: Frame, base: Composite, index: Operand) -> Operand:
    items, known = base.items, index.known_integer
    if arrays.is_slice(index):
        with diagnosing(TypeError, ValueError):
            return Composite(tuple, items[slice(*map(lower, index.items))])
    if known is not None and -len(items) <= known < len(items):
        return items[known]
    if index.literal_integer is not None:
        raise Diagnostic(f"the index {known} is outside a tuple of {len(items)}")
    return choose(f, list(items), arrays.to_position(f, index, len(items)))


def choose(f: Frame, items: list[Operand], position: str) -> Operand:
    """One of a tuple's items, by an index that is known only at run time."""
    tuples = [item for item in items if is_tuple(item)]
    if items and len(tuples) == len(items) and len({len(t.items) for t in tuples}) == 1:
        columns = zip(*(item.items for item in tuples), strict=True)
        return Composite(tuples[0].tag, [choose(f, list(c), position) for c in columns])

    def pick(b: Builder, element: Type) -> Value:
        if are_literals(items) and isinstance(element, Scalar) and element.kind != "c":
            numbers = [item.value for item in items]
            bounds = hull(items) if element.is_integer else None
            # A table of small Python ints need not take 8 bytes for each.
            held = I32 if element is I64 and bounds and I32.holds(*bounds) else element
            table = Reference(make_table(b, numbers, held), position, (), held)
            made = cast(b, settle(b, load(b, table)), element).based_on(Basis.THREAD)
            return made.within(*bounds) if bounds else made
        members = [convert(b, item, element) for item in items]
        packed = pack(b, members, FixedArrayType(element, len(items)))
        return settle(b, load(b, Reference(packed, None, (position,), element)))

    if items and all(item.kind for item in items):
        target = join(items)
        if isinstance(target, Scalar):
            made, bounds = derive(pick(f, target), items), hull(items)
            return made.within(*bounds) if bounds else made
        # Like its items, it takes its type from its use.
        f.block.is_pure = False
        target = target._replace(basis=max(basis_of(items), Basis.THREAD))
        chosen = Weak(target, pick, items)
        chosen.bounds = hull(items)
        return chosen
    first = items[0] if items else None
    if isinstance(first, Value) and isinstance(first.type, Type):
        return pick(f, first.type)
    raise Diagnostic("only a tuple of numbers or records can take a run-time index")
