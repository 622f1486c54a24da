"""Settings that take a name in any spelling and hold the catalog's.

An unknown name stays as it is, so that its error can show inline.
"""

from collections.abc import Callable
from typing import Any

import traitlets

from isalab.catalog.lookup import TargetLike, find_device, find_target, one_or_many
from isalab.errors import IsalabError

Spell = Callable[[Any], str]


def target_name(name: TargetLike) -> str:
    return find_target(name).name


def device_name(name: str) -> str:
    return find_device(name).name


def canonical(name: Any, spell: Spell) -> str:
    try:
        return spell(name)
    except IsalabError:
        return str(name)


def canonical_list(names: Any, spell: Spell) -> list[str]:
    return list(dict.fromkeys(canonical(name, spell) for name in one_or_many(names)))


class Name(traitlets.Any):
    """A setting that holds one name."""

    def __init__(self, spell: Spell) -> None:
        super().__init__(allow_none=False)
        self._spell = spell
        self.tag(state=True)

    def validate(self, _: object, value: Any) -> Any:
        return canonical(value, self._spell)


class OptionalName(Name):
    def validate(self, _: object, value: Any) -> Any:
        return None if value is None or value == "" else canonical(value, self._spell)


class Names(Name):
    """A setting that holds a list of names, each once."""

    def validate(self, _: object, value: Any) -> Any:
        return canonical_list(value, self._spell)
