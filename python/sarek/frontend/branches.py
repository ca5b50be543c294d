"""Paths that part and meet again, and the variables that they carry."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

from .builder import Block, Builder
from .conversions import convert
from .frame import Env, Frame
from .problems import Pending, Problem
from .promotion import common
from .scopes import Variable
from .slots import Slot
from .types import Scalar
from .values import (
    Literal,
    Operand,
    Unusable,
    Value,
    Weak,
    describe,
    form,
    leaves,
    rebuild,
)

Path = Callable[[], Operand | None]


class Merge:
    """The variables after several paths meet, and what each path must hand over."""

    def __init__(
        self, f: Frame, outer: Env, envs: Sequence[Env], live: frozenset[str] | None
    ) -> None:
        self.env: Env = {}
        self.results: list[Value] = []
        self._changed: list[Variable] = []
        for variable in envs[0] if envs else ():
            if not all(variable in env for env in envs):
                continue
            values = [env[variable] for env in envs]
            if all(value is outer.get(variable) for value in values):
                self.env[variable] = values[0]
            elif f.is_live(variable, live):
                self.env[variable] = self._join(f, variable, values)

    def _join(self, f: Frame, variable: Variable, values: list[Operand]) -> Operand:
        first = values[0]
        for value in values:
            if isinstance(value, Unusable):
                return value
        for value in values:
            if form(value) != form(first):
                return Unusable(_describe_conflict(first, value))
        fresh = [f.new_value(leaf.type, variable.name) for leaf in leaves(first)]
        self.results += fresh
        self._changed.append(variable)
        return rebuild(first, iter(fresh))

    def operands(self, env: Env) -> list[Value]:
        return [leaf for variable in self._changed for leaf in leaves(env[variable])]


def _describe_conflict(first: Operand, second: Operand) -> str:
    one, other = describe(first), describe(second)
    if one == other:
        return f"would be a {one} that is chosen at run time"
    return f"is {one} on one path and {other} on another"


class Arm(NamedTuple):
    block: Block
    #: None if no thread reaches the end.
    env: Env | None
    result: Operand | None


def run_arm(f: Frame, outer: Env, path: Path) -> Arm:
    f.env, f.is_reachable = dict(outer), True
    with f.inside(Block()) as block:
        try:
            result = path()
        except Pending:
            # The other arm of a recursive function may tell what it returns.
            f.session.first_pending = f.session.first_pending or f.place
            return Arm(block, None, None)
    return Arm(block, f.env if f.is_reachable else None, result)


def _choose_weakly(condition: Value, first: Operand, second: Operand) -> Operand | None:
    """`1 if c else 0` takes its type from its use, as its literals would."""
    if not isinstance(first, Literal | Weak) or not isinstance(second, Literal | Weak):
        return None
    target = common([first, second])
    if isinstance(target, Scalar):
        return None

    def make(b: Builder, wanted: Scalar) -> Value:
        return b.select(
            condition, convert(b, first, wanted), convert(b, second, wanted)
        )

    return Weak(target, make, [first, second])


def _store_results(f: Frame, arms: Sequence[Arm], slot: Slot) -> Variable:
    """Passes the value of a conditional expression as one more variable."""
    carrier = Variable("")
    alive = [(arm.block, arm.env, arm.result) for arm in arms if arm.env is not None]
    if not alive:
        raise Pending
    for _, _, result in alive:
        assert result
        slot.accept(result)
    for block, env, result in alive:
        assert result and env is not None
        with f.inside(block):
            env[carrier] = slot.store(f, result)
    return carrier


def branch(
    f: Frame,
    condition: Value | bool,
    then: Path,
    otherwise: Path,
    *,
    live: frozenset[str] | None = None,
    slot: Slot | None = None,
) -> Operand | None:
    """An `if`. With a `slot`, the paths give a value, and so does the whole."""
    if isinstance(condition, bool):
        return then() if condition else otherwise()
    outer = f.env
    arms = run_arm(f, outer, then), run_arm(f, outer, otherwise)
    f.is_reachable = any(arm.env is not None for arm in arms)
    f.env = outer
    if not slot and any(arm.block.has_exited for arm in arms):
        _emit_guard(f, condition, arms)
        return None

    def can_select() -> bool:
        return all(arm.block.is_speculable and arm.env is not None for arm in arms)

    if slot and can_select() and arms[0].env == outer == arms[1].env:
        assert arms[0].result and arms[1].result
        if weak := _choose_weakly(condition, arms[0].result, arms[1].result):
            f.splice(arms[0].block)
            f.splice(arms[1].block)
            return weak
    carrier = _store_results(f, arms, slot) if slot else None
    merge = Merge(f, outer, [arm.env for arm in arms if arm.env is not None], live)
    if slot and can_select():
        _emit_selects(f, condition, arms, merge)
    else:
        _emit_if(f, condition, arms, merge)
    f.env = merge.env
    result = merge.env.pop(carrier) if carrier else None
    if isinstance(result, Unusable):
        raise Problem(f"this expression {result.reason}")
    return result


def _emit_guard(f: Frame, condition: Value, arms: tuple[Arm, Arm]) -> None:
    """One arm leaves, so the other simply follows the `if`."""
    leaving, staying = arms
    if not leaving.block.has_exited:
        staying, leaving = arms
        f.nest([], f"scf.if {condition} {{", "} else {", leaving.block, "}")
    else:
        f.nest([], f"scf.if {condition} {{", leaving.block, "}")
    f.splice(staying.block)
    f.env = staying.env or {}


def _emit_selects(
    f: Frame, condition: Value, arms: Sequence[Arm], merge: Merge
) -> None:
    for arm in arms:
        f.splice(arm.block)
    columns = [merge.operands(arm.env or {}) for arm in arms]
    for result, first, second in zip(merge.results, *columns, strict=True):
        result.name = _select(f, condition, first, second).name


def _select(f: Frame, condition: Value, first: Value, second: Value) -> Value:
    """`and` and `or` are spelled as such, for the analyses that look at guards."""
    if second is condition:
        return f.simple("arith.andi", condition, first)
    if first is condition:
        return f.simple("arith.ori", condition, second)
    return f.select(condition, first, second)


def _emit_if(f: Frame, condition: Value, arms: Sequence[Arm], merge: Merge) -> None:
    results = merge.results
    for arm in arms if results else ():
        with f.inside(arm.block):
            values = (
                f.undefined(results) if arm.env is None else merge.operands(arm.env)
            )
            f.emit("scf.yield" + f.typed(values))
    head = f"scf.if {condition}" + (f" -> ({f.types(results)})" if results else "")
    tail: list[str | Block] = ["} else {", arms[1].block] if arms[1].block.lines else []
    f.nest(results, head + " {", arms[0].block, *tail, "}")
