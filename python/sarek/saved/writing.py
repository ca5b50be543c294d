"""Writes kernels to a bundle, with what `sk.load` needs to call them as Python does."""

import contextlib
import json
import os
from collections.abc import Sequence
from typing import Any

from .. import _native
from ..errors import LaunchError
from ..frontend import ArrayType, read_parameters
from ..frontend.annotations import find_constants
from ..frontend.function import Definition
from ..specializations import Specialization, specialize
from . import SECTION, Block, Path
from .kinds import encode_annotation, encode_default, spell_kind
from .substitutes import find_substitutes


def _write_whole(path: Path, data: bytes) -> None:
    """A failure, such as a full disk, leaves a regular file as it was."""
    if os.path.exists(path) and not os.path.isfile(path):
        with open(path, "wb") as file:
            file.write(data)
        return
    target = os.path.realpath(path)
    draft = os.path.join(os.path.dirname(target), f".sarek-{os.urandom(8).hex()}.tmp")
    try:
        with open(draft, "xb") as file:
            file.write(data)
        with contextlib.suppress(OSError):
            os.chmod(draft, os.stat(target).st_mode)
        os.replace(draft, target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, os.fspath(path)) from None
    finally:
        with contextlib.suppress(OSError):
            os.remove(draft)


def _describe_parameters(
    kernel: Definition, annotations: list[str | None]
) -> list[Any]:
    constants, listed = find_constants(read_parameters(kernel)), []
    for at, one in enumerate(kernel.signature.parameters.values()):
        entry = {"name": one.name, "kind": int(one.kind), "constant": at in constants}
        if one.default is not one.empty:
            # An array is no part of a bundle, so its parameter has no default there.
            with contextlib.suppress(TypeError, OverflowError):
                entry["default"] = encode_default(one.default, annotations[at])
        listed.append(entry)
    return listed


class _Overloads:
    """The Python kernels of one name."""

    def __init__(self) -> None:
        self.parameters: list[Any] | None = None
        self.variants: list[dict[str, Any]] = []
        #: The code for each list of kinds, and for each list of the types passed.
        self._by_kinds: dict[tuple[str, ...], Specialization] = {}
        self._by_types: dict[tuple[Any, ...], list[Specialization]] = {}
        self.compiled: list[Specialization] = []

    def add(self, kernel: Definition, code: Specialization) -> None:
        annotations = list(map(encode_annotation, read_parameters(kernel)))
        parameters = _describe_parameters(kernel, annotations)
        if self.parameters not in (None, parameters):
            raise _refuse_two(kernel, "have different parameters or defaults")
        self.parameters = parameters
        pairs = list(zip(code.kinds, annotations, strict=True))
        spelled = tuple(spell_kind(*pair) for pair in pairs)
        if spelled in self._by_kinds:
            if self._by_kinds[spelled].text != code.text:
                raise _refuse_two(kernel, "take the same types")
            return
        self._by_kinds[spelled] = code
        passed = dict(code.parameters)
        described = [
            {
                "kind": spelled[at],
                "layout": spell_kind(kind, annotation, with_classes=False),
                "dense": isinstance(kind, ArrayType) and kind.dense,
                "annotation": annotation,
                "type": passed.get(at),
            }
            for at, (kind, annotation) in enumerate(pairs)
        ]
        substitutes = [
            (spell_kind(kind, None), positions)
            for kind, positions in find_substitutes(kernel, code.kinds)
        ]
        symbol = self._name(kernel, code)
        self.variants.append(
            {"symbol": symbol, "parameters": described, "substitutes": substitutes}
        )

    def _name(self, kernel: Definition, code: Specialization) -> str:
        """The runtime tells instances apart by types alone. Where those are not enough,
        as for two values of a constant, the second is a kernel of its own: `name.2`."""
        arrays = {at: k for at, k in enumerate(code.kinds) if isinstance(k, ArrayType)}
        key = tuple(
            text or (arrays[at].element.text, arrays[at].rank)
            for at, text in code.parameters
        )
        alike = self._by_types.setdefault(key, [])
        texts = [one.text for one in alike]
        number = [*texts, code.text].index(code.text) + 1
        symbol = code.name if number == 1 else f"{code.name}.{number}"
        if number > len(alike):
            alike.append(code)
            is_renamed = number > 1
            self.compiled.append(
                specialize(kernel, code.kinds, code.checked, symbol)
                if is_renamed
                else code
            )
        return symbol


def _refuse_two(kernel: Definition, problem: str) -> LaunchError:
    return LaunchError(
        f"a bundle cannot hold two kernels named '{kernel.__name__}' that {problem}"
    )


def write_bundle(
    path: Path, chosen: Sequence[Specialization], arch: str, block: Block
) -> None:
    sizes = [block] if isinstance(block, int) else list(block or ())
    if block is not None:
        if not 1 <= len(sizes) <= 3 or not all(1 <= size <= 1024 for size in sizes):
            raise LaunchError(f"a block is one to three sizes up to 1024, not {block}")
        sizes += [1] * (3 - len(sizes))
    compiled = [code for code in chosen if not code.definition]
    named: dict[str, _Overloads] = {}
    for code in chosen:
        if kernel := code.definition:
            named.setdefault(code.name, _Overloads()).add(kernel, code)
            if any(one.name == code.name for one in compiled):
                raise _refuse_two(kernel, "come from Python and from MLIR")
    sections = []
    for name, one in named.items():
        compiled += one.compiled
        data = {"parameters": one.parameters, "variants": one.variants}
        sections.append((SECTION, name, json.dumps(data)))
    _write_whole(path, _native.make_bundle(compiled, arch, sizes, sections))
