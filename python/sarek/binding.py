"""Gives each parameter of a Python kernel its argument, as a Python call would."""

import inspect
from collections.abc import Collection, Mapping
from typing import Any

from .errors import LaunchError


class Binder:
    """Binds a call's arguments. The defaults may change, so each call passes them."""

    def __init__(self, name: str, signature: inspect.Signature) -> None:
        self.name = name
        parameters = signature.parameters.values()
        self.signature = inspect.Signature(
            [inspect.Parameter(one.name, one.kind) for one in parameters]
        )
        self.names = [one.name for one in parameters]
        self.positional = [
            one.name for one in parameters if one.kind <= one.POSITIONAL_OR_KEYWORD
        ]
        self._nameable = {
            one.name for one in parameters if one.kind != one.POSITIONAL_ONLY
        }
        self._is_plain = self.positional == self.names

    def describe(
        self, constants: Collection[int]
    ) -> tuple[str, list[str], list[bool], bool]:
        """The answer to `Launchable._describe_parameters`."""
        quoted = [f"'{name}'" for name in self.names]
        are_constant = [position in constants for position in range(len(quoted))]
        return self.name, quoted, are_constant, self._is_plain

    def bind(
        self,
        arguments: tuple[Any, ...],
        keywords: Mapping[str, Any],
        defaults: tuple[Any, ...],
        keyword_defaults: Mapping[str, Any],
    ) -> tuple[Any, ...]:
        missing = len(self.names) - len(arguments)
        if self._is_plain and not keywords and 0 < missing <= len(defaults):
            return (*arguments, *defaults[-missing:])
        given = dict(zip(self.positional, arguments, strict=False), **keywords)
        is_valid = len(given) == len(arguments) + len(keywords)
        if not is_valid or not self._nameable.issuperset(keywords):
            try:
                self.signature.bind_partial(*arguments, **keywords)
            except TypeError as error:
                raise self._refuse(str(error)) from None
        last = zip(reversed(self.positional), reversed(defaults), strict=False)
        values = {**dict(last), **keyword_defaults, **given}
        try:
            return tuple([values[name] for name in self.names])
        except KeyError as error:
            raise self._refuse(f"missing a required argument: {error}") from None

    def _refuse(self, problem: str) -> LaunchError:
        return LaunchError(f"kernel '{self.name}({', '.join(self.names)})': {problem}")
