"""`match`, on variants, records, tuples and numbers. It becomes a chain of `if`."""

import ast
from collections.abc import Sequence
from typing import Any, NamedTuple

from ..calls.iteration import try_list_items
from ..classes import Instance
from ..diagnostics import Diagnostic, unsupported
from ..inference.branches import branch
from ..inference.frame import Frame, implements, translates
from ..inference.variables import assign
from ..ir.operands import Literal, describe, is_tuple, type_of
from ..ir.values import Operand, Value
from ..operations.comparisons import Condition, compare, is_same
from ..operations.conversions import as_operand, combine, split, truth
from ..operations.host_values import lower
from ..operations.records import take_apart
from ..types import RecordType, Type, VariantType
from .expressions import test


class _Match(NamedTuple):
    condition: Condition
    bindings: dict[str, Operand]
    #: The cases of the subject, a variant, of which it matches every value.
    covers: frozenset[int] = frozenset()


def _match_all(
    f: Frame, patterns: Sequence[ast.pattern], values: Sequence[Operand]
) -> _Match:
    parts = [_match(f, *pair) for pair in zip(patterns, values, strict=True)]
    bindings = {name: value for part in parts for name, value in part.bindings.items()}
    return _Match(combine(f, "and", [part.condition for part in parts]), bindings)


def _unpack(f: Frame, subject: Operand, cls: Any) -> tuple[Condition, list[Operand]]:
    """Whether the subject is an instance of a record or a case, and its fields."""
    if isinstance(cls, type) and issubclass(cls, tuple):
        if is_tuple(subject):
            return cls is tuple or subject.tag is cls, list(subject.items)
        return False, []
    if not isinstance(cls, type) or not issubclass(cls, Instance):
        raise Diagnostic("expected a record, or a case of a variant")
    type_ = type_of(subject)
    if not isinstance(type_, Type) or type_.text != cls._sarek_type.text:
        return False, []
    assert isinstance(subject, Value)
    if isinstance(type_, RecordType):
        return type_.cls in (None, cls), split(f, Value(cls._sarek_type, subject.name))
    return (True, []) if cls._tag is None else take_apart(f, subject, cls)


@implements(isinstance)
def _isinstance(f: Frame, value: Operand, classes: Operand, /) -> Operand:
    given = lower(classes)
    kinds = {bool: "b", int: "biu", float: "f", complex: "c"}
    found: list[Condition] = []
    for cls in given if isinstance(given, tuple) else [given]:
        if isinstance(cls, type) and cls in kinds:
            found.append((value.kind or "none") in kinds[cls])
        else:
            found.append(_unpack(f, value, cls)[0])
    return as_operand(combine(f, "or", found))


def _match_class(f: Frame, node: ast.MatchClass, subject: Operand) -> _Match:
    cls = lower(f.evaluate(node.cls))
    condition, fields = _unpack(f, subject, cls)
    if condition is False:
        if isinstance(subject, Value) and isinstance(subject.type, VariantType):
            raise Diagnostic(f"{cls.__name__} is not a case of {subject.type}")
        return _Match(False, {})
    names = list(getattr(cls, "_fields", ()))
    if len(node.patterns) > len(names):
        raise Diagnostic(
            f"{cls.__name__} has {len(names)} fields, not {len(node.patterns)}"
        )
    for name in node.kwd_attrs:
        if name not in names:
            raise Diagnostic(f"{cls.__name__} has no field '{name}'")
    values = fields[: len(node.patterns)] + [
        fields[names.index(n)] for n in node.kwd_attrs
    ]
    inner = _match_all(f, node.patterns + node.kwd_patterns, values)
    tag = getattr(cls, "_tag", None)
    covers = frozenset([tag] if inner.condition is True and tag is not None else [])
    return _Match(
        combine(f, "and", [condition, inner.condition]), inner.bindings, covers
    )


def _match_either(f: Frame, node: ast.MatchOr, subject: Operand) -> _Match:
    parts = [_match(f, pattern, subject) for pattern in node.patterns]
    parts = [part for part in parts if part.condition is not False]
    bindings = dict(parts[-1].bindings) if parts else {}
    for part in reversed(parts[:-1]):
        for name, other in bindings.items():
            slot = f.slot((node, name), f"variable '{name}'")
            paths = (lambda: part.bindings[name]), (lambda: other)  # noqa: B023
            bindings[name] = branch(f, part.condition, *paths, slot=slot) or other
    condition = combine(f, "or", [part.condition for part in parts])
    return _Match(
        condition, bindings, frozenset().union(*(part.covers for part in parts))
    )


def _match(f: Frame, node: ast.pattern, subject: Operand) -> _Match:
    with f.at(node):
        match node:
            case ast.MatchAs():
                inner = (
                    _match(f, node.pattern, subject)
                    if node.pattern
                    else _Match(True, {})
                )
                named = {node.name: subject} if node.name else {}
                return inner._replace(bindings=inner.bindings | named)
            case ast.MatchClass():
                return _match_class(f, node, subject)
            case ast.MatchOr():
                return _match_either(f, node, subject)
            case ast.MatchSingleton():
                if isinstance(node.value, bool) and subject.kind != "b":
                    return _Match(False, {})
                return _Match(is_same(f, subject, f.lift(node.value)), {})
            case ast.MatchValue():
                value = f.evaluate(node.value)
                if getattr(value.static, "_tag", None) is not None:
                    raise Diagnostic(
                        f"a case is matched with parentheses: {ast.unparse(node)}()"
                    )
                return _Match(compare(f, "==", subject, value), {})
            case ast.MatchSequence():
                for part in node.patterns:
                    if isinstance(part, ast.MatchStar):
                        raise unsupported(part)
                items = try_list_items(f, subject)
                if items is None:
                    raise Diagnostic(
                        f"{describe(subject)} cannot match a sequence pattern"
                    )
                if len(items) != len(node.patterns):
                    return _Match(False, {})
                return _match_all(f, node.patterns, items)
        raise unsupported(node)


@translates(ast.Match)
def _match_statement(f: Frame, node: ast.Match) -> None:
    subject = f.evaluate(node.subject)
    type_ = type_of(subject)
    cases = (
        frozenset(range(len(type_.names))) if isinstance(type_, VariantType) else None
    )

    def try_case(at: int, covered: frozenset[int]) -> None:
        if at == len(node.cases):
            return
        case = node.cases[at]
        found = _match(f, case.pattern, subject)

        def bind() -> None:
            for name, value in found.bindings.items():
                assign(f, f.scope.variables[name], value)

        def check_guard() -> Operand:
            assert case.guard
            bind()
            return as_operand(test(f, case.guard))

        def run() -> None:
            bind()
            f.run(case.body)

        with f.at(case.pattern):
            condition = found.condition
            if case.guard:
                slot = f.slot(case, "this guard")
                passes = branch(
                    f, condition, check_guard, lambda: Literal(False), slot=slot
                )
                condition = truth(f, passes or Literal(False))
            else:
                covered |= found.covers
                # The last case of a variant needs no test, and leaves no path open.
                condition = True if covered == cases else condition
            live = f.liveness.after[node]
            branch(f, condition, run, lambda: try_case(at + 1, covered), live=live)

    try_case(0, frozenset())
