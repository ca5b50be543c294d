"""Finds the other kinds of numbers for which a kernel's code is the same.

`2` serves for `2.0` in `a * x[i]` where `x` holds floats, as the kernel converts either
to that type at once. It does not in `a * a`, which wraps for an integer.
"""

import re
from collections.abc import Collection, Iterator, Sequence

from ..errors import Error
from ..frontend import Definition, Kind, Translation, read_parameters, translate, types

_CANDIDATES = [types.PY_INTS["i32"], types.PY_FLOAT, types.I32, types.F32, types.F64]
_NAME = re.compile(r'"(?:[^"\\]|\\.)*"|%\w+| loc\(#\w+\)')
#: To a float, or between integers. A float's cast to an integer does not wrap.
_CONVERSION = re.compile(
    r"\s*(%\w+) = sarek\.cast (%\w+) : (?:i\d+ to |f\d+ to (?=b?f))(\w+) loc\S+"
)


def _normalize(
    translation: Translation, positions: Collection[int], given: Kind
) -> list[str]:
    """A kernel's text without locations and SSA names, for comparing it with another.

    A cast of one of these arguments is left out, and its uses name the argument and the
    type. If the parameter may round a number of the `given` kind, its casts stay.
    """
    rounding = [one for one in types.SCALARS.values() if one.is_narrow_float]
    rounding += [types.F32] * (given is not types.F32)
    exact = [at for at in positions if translation.parameters[at] not in rounding]
    lines = [x for x in translation.text.splitlines() if not x.startswith("#loc")]
    start = next(at for at, x in enumerate(lines) if x.startswith("sarek.kernel "))
    passed = [at for at, one in enumerate(translation.parameters) if one is not None]
    arguments = dict(zip(re.findall(r"(%\w+):", lines[start]), passed, strict=True))
    names = {name: f"argument {at}" for name, at in arguments.items()}
    for name, at in arguments.items():
        names[name] += f" as {translation.parameters[at]}" if at in positions else ""

    def rename(found: re.Match[str]) -> str:
        if found[0][0] == "%":
            return names.setdefault(found[0], f"%{next(numbers)}")
        return found[0] if found[0][0] == '"' else ""

    normalized = [re.sub(r" loc\(#\w+\)$", "", line) for line in lines[:start]]
    numbers: Iterator[int] = iter(range(len(translation.text)))
    for line in lines[start + 1 :]:
        conversion = _CONVERSION.fullmatch(line)
        if conversion and arguments.get(conversion[2]) in exact:
            at = arguments[conversion[2]]
            names[conversion[1]] = f"argument {at} as {conversion[3]}"
            # An int is extended first, which changes no later conversion of it.
            if translation.parameters[at] is types.I32 and conversion[3] == "i64":
                arguments[conversion[1]] = at
        else:
            normalized.append(_NAME.sub(rename, line))
    return normalized


def find_substitutes(
    definition: Definition, kinds: Sequence[Kind]
) -> Iterator[tuple[Kind, list[int]]]:
    """A kind, and parameters that may all take it."""

    def is_same(candidate: Kind, positions: list[int]) -> bool:
        changed = [candidate if at in positions else k for at, k in enumerate(kinds)]
        try:
            other = translate(definition, changed)
        except Error:
            return False
        first, second = (_normalize(x, positions, candidate) for x in (saved, other))
        return first == second

    saved = translate(definition, kinds)
    annotations = read_parameters(definition)
    for candidate in _CANDIDATES:
        takes = "f" if candidate.kind == "f" else "iuf"
        positions = [
            at
            for at, wanted in enumerate(saved.parameters)
            if isinstance(wanted, types.Scalar)
            and wanted.kind in takes
            and annotations[at] is None
            and kinds[at] is not candidate
            and is_same(candidate, [at])
        ]
        if len(positions) > 1 and is_same(candidate, positions):
            yield candidate, positions
        else:
            yield from ((candidate, [at]) for at in positions)
