"""Carries a cache policy to another target, by what it does and not by its bits."""

import operator
from functools import cache, reduce
from itertools import combinations

from isalab.catalog.bits import set_bits
from isalab.catalog.bundled import load_rows
from isalab.catalog.cache_policy import cache_policy
from isalab.catalog.lookup import TargetLike, find_target
from isalab.frames import Row
from isalab.porting.translation import Translation

_SCOPES = ("CU", "workgroup", "shader engine", "device", "system")
_STREAMING = "non-temporal"


def translate_cache_policy(
    aux: int | str, source: TargetLike, to: TargetLike, access: str = "load"
) -> Translation:
    """The `aux` that does on `to` what this one does on `source`: a number, MLIR's text, or modifiers.

    Where there is no equivalent, a scope is widened if it can be, and a hint is dropped.
    """
    if isinstance(aux, str):
        aux = aux_by_modifiers(find_target(source).name, access).get(frozenset(aux.lower().split()), aux)
    old = cache_policy(aux, source, access)
    unchanged = cache_policy(old.aux, to, access)
    if _scheme(old.target) == _scheme(unchanged.target):
        value, losses = old.aux, []
    else:
        wanted = effects(old.aux, old.target, old.access)
        offers = _offers(_scheme(unchanged.target), old.access)
        value = min(
            offers, key=lambda value: (*_distance(wanted, offers[value]), value != old.aux, value.bit_count())
        )
        losses = _losses(wanted, offers[value], unchanged.target)
    new = cache_policy(value, to, access)
    notes = [*losses, old.ignored and f"On {old.target}: {old.ignored}"]
    if value != old.aux:
        now = describe(old.aux, new.target, new.access)
        notes.append(f"Write aux={value}: on {new.target}, aux={old.aux} means {now}.")
    note = " ".join(filter(None, notes))
    return Translation(old.target, new.target, old.modifiers, new.modifiers, value, not losses, note)


def effects(aux: int, target: str, access: str) -> dict[str, Row]:
    """By aspect, such as scope or hint, the rule that applies."""
    return _effects(aux, _scheme(target), access)


def describe(aux: int, target: str, access: str) -> str:
    found = effects(aux, target, access)
    return ", ".join(rule["effect"] + " scope" * (aspect == "scope") for aspect, rule in found.items())


def policy_bits(target: str, access: str) -> list[int]:
    return _bits(_scheme(target), access)


@cache
def aux_by_modifiers(target: str, access: str) -> dict[frozenset[str], int]:
    """The lowest aux for each set of assembly modifiers, in lower case."""
    cache_policy(0, target, access)  # Refuses a target without cache policies, and an unknown access.
    values = sorted(_offers(_scheme(target), access.strip().lower()), reverse=True)
    return {frozenset(cache_policy(aux, target, access).modifiers.lower().split()): aux for aux in values}


def _scheme(target: str) -> str:
    return str(find_target(target).architecture.cache_policy)


def _rules(scheme: str, access: str) -> list[Row]:
    return [rule for rule in _table() if scheme in rule["schemes"] and access in rule["accesses"]]


def _bits(scheme: str, access: str) -> list[int]:
    mask = reduce(operator.or_, (rule["mask"] for rule in _rules(scheme, access)))
    return [1 << position for position in set_bits(mask)]


def _effects(aux: int, scheme: str, access: str) -> dict[str, Row]:
    matching = [rule for rule in _rules(scheme, access) if aux & rule["mask"] == rule["value"]]
    # Of two rules for an aspect, the one that looks at more bits wins.
    ranked = sorted(matching, key=lambda rule: (rule["aspect"] != "scope", rule["mask"].bit_count()))
    return {rule["aspect"]: rule for rule in ranked}


@cache
def _offers(scheme: str, access: str) -> dict[int, dict[str, Row]]:
    bits = _bits(scheme, access)
    values = (sum(chosen) for count in range(len(bits) + 1) for chosen in combinations(bits, count))
    return {value: _effects(value, scheme, access) for value in values}


def _scope_gap(wanted: dict[str, Row], offered: dict[str, Row]) -> int:
    """How many steps wider the offered scope is than the wanted one."""
    need, rule = _SCOPES.index(wanted["scope"]["effect"]), offered["scope"]
    least, most = _SCOPES.index(rule["effect"]), _SCOPES.index(rule["also_gives"] or rule["effect"])
    return min(max(need, least), most) - need


def _others(found: dict[str, Row]) -> set[str]:
    return {rule["effect"] for aspect, rule in found.items() if aspect != "scope"}


def _distance(wanted: dict[str, Row], offered: dict[str, Row]) -> tuple[int, ...]:
    gap, old, new = _scope_gap(wanted, offered), _others(wanted), _others(offered)
    # Any kind of non-temporal is nearer to the plain one than to no hint.
    near = {_STREAMING} if any(effect.startswith(_STREAMING) for effect in old) else set()
    return gap < 0, abs(gap), len(new - old - near), len(old - new), len(near - new)


def _losses(wanted: dict[str, Row], offered: dict[str, Row], target: str) -> list[str]:
    losses = [f"{target} has no bits for: {effect}." for effect in sorted(_others(wanted) - _others(offered))]
    if gap := _scope_gap(wanted, offered):
        given = _SCOPES[_SCOPES.index(wanted["scope"]["effect"]) + gap]
        verdict = "which is wider" if gap > 0 else "the widest that its bits give"
        losses.insert(0, f"{target} has no {wanted['scope']['effect']} scope: this is {given}, {verdict}.")
    return losses


@cache
def _table() -> list[Row]:
    return load_rows(
        "cache_effects", {"schemes": "object", "accesses": "object", "mask": "Int64", "value": "Int64"}
    )
