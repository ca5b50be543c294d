"""A Python kernel that `sk.load` has read. It runs only what it was saved for."""

import inspect
import json
import operator
from collections.abc import Sequence
from typing import Any

from .. import _native
from ..binding import Binder
from ..errors import LaunchError
from ..frontend import ArrayType, Constant, Kind
from ..frontend.type_parser import parse_type
from ..interface import Guard
from ..kernels import Launchable
from ..specializations import Specialization, list_kinds
from .constants import is_plain, spell_constant
from .kinds import decode_default, spell_kind


class _Variant:
    """The code for one list of kinds of arguments."""

    def __init__(self, data: dict[str, Any], symbols: list[str], count: int) -> None:
        self.symbol: str = data["symbol"]
        self.index = symbols.index(self.symbol)
        self.parameters = [
            {key: one[key] for key in ("kind", "layout", "dense", "annotation", "type")}
            for one, _ in zip(data["parameters"], range(count), strict=True)
        ]
        self.substitutes = [(kind, set(at)) for kind, at in data["substitutes"]]
        self.passed = [
            (at, one["type"] and parse_type(one["type"]).text)
            for at, one in enumerate(self.parameters)
            if not one["kind"].startswith("constant ")
        ]

    def find_misfits(self, kinds: Sequence[Kind]) -> dict[int, tuple[str, str]]:
        """By position, what is expected and what was found."""
        misfits = {}
        for at, (saved, kind) in enumerate(zip(self.parameters, kinds, strict=True)):
            found = spell_kind(kind, saved["annotation"])
            # A record that NumPy holds has no class.
            if found not in (saved["kind"], saved["layout"]):
                misfits[at] = saved["kind"], found
            elif isinstance(kind, ArrayType) and saved["dense"] and not kind.dense:
                misfits[at] = "a dense, row-major array", "one with other strides"
        return misfits

    def allows(self, misfits: dict[int, tuple[str, str]]) -> bool:
        return any(
            all(at in positions and found == kind for at, (_, found) in misfits.items())
            for kind, positions in self.substitutes
        )


def _guard_constant(value: Any) -> Guard:
    first = spell_constant(value)
    return lambda: spell_constant(value) == first


class SavedKernel(Launchable):
    """`owner` is the `sk.Module` that holds it, through which it is pickled."""

    def __init__(
        self,
        owner: object,
        module: _native.Module,
        name: str,
        section: bytes,
        file: str,
    ) -> None:
        super().__init__()
        self.__name__, self._owner, self._module = name, owner, module
        try:
            self._read(json.loads(section))
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            raise LaunchError(
                f"{file} is not a usable bundle: the parameters of '{name}' "
                f"cannot be read ({type(error).__name__}: {error})"
            ) from None

    def _read(self, data: dict[str, Any]) -> None:
        listed, make = data["parameters"], inspect.Parameter
        self.__signature__ = inspect.Signature(
            [
                make(
                    one["name"],
                    one["kind"],
                    default=decode_default(one["default"])
                    if "default" in one
                    else make.empty,
                )
                for one in listed
            ],
            __validate_parameters__=False,
        )
        self._binder = Binder(self.__name__, self.__signature__)
        self._defaults = {
            one.name: one.default
            for one in self.__signature__.parameters.values()
            if one.default is not make.empty
        }
        self._constants = {at for at, one in enumerate(listed) if one["constant"]}
        symbols = self._module.kernel_names()
        self._variants = [_Variant(x, symbols, len(listed)) for x in data["variants"]]
        #: The bundle's kernels that it stands for.
        self.symbols = {variant.symbol for variant in self._variants}
        if not self.symbols:
            raise ValueError("it has no code")

    def _describe_parameters(self) -> tuple[str, list[str], list[bool], bool]:
        return self._binder.describe(self._constants)

    def _bind(self, arguments: tuple[Any, ...], keywords: Any) -> tuple[Any, ...]:
        return self._binder.bind(arguments, keywords, (), self._defaults)

    def _choose(self, kinds: Sequence[Kind]) -> _Variant:
        tried = [(one, one.find_misfits(kinds)) for one in self._variants]
        tried.sort(key=lambda pair: len(pair[1]))
        for variant, misfits in tried:
            if not misfits or variant.allows(misfits):
                return variant
        at, (_, found) = next(iter(tried[0][1].items()))
        nearest = [x[at][0] for _, x in tried if at in x and len(x) == len(tried[0][1])]
        raise LaunchError(
            f"kernel '{self.__name__}', argument '{self._binder.names[at]}': "
            f"it was saved for {' or '.join(dict.fromkeys(nearest))}, found {found}"
        )

    def _specialize(self, described: list[tuple[Any, ...]]) -> Specialization:
        kinds = list_kinds(described, self._constants)
        variant = self._choose(kinds)
        values = [kind.value for kind in kinds if isinstance(kind, Constant)]
        return Specialization(
            self._module,
            variant.index,
            variant.passed,
            name=self.__name__,
            text=None,
            guards=[_guard_constant(one) for one in values if not is_plain(one)],
        )

    def __reduce__(self) -> tuple[Any, ...]:
        return operator.getitem, (self._owner, self.__name__)
