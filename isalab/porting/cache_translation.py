"""Carries a cache policy to another target, by what it does and not by its bits."""

from dataclasses import replace
from functools import cache

from isalab.catalog.cache_policy import cache_policy
from isalab.catalog.lookup import TargetLike, find_target
from isalab.porting.cache_effects import Effects, effects, every_policy, scheme_of
from isalab.porting.translation import Translation

_SCOPES = ("CU", "workgroup", "shader engine", "device", "system")
_STREAMING = "non-temporal"


def translate_cache_policy(
    aux: int | str, source: TargetLike, to: TargetLike, access: str = "load"
) -> Translation:
    """The cache policy that does on another target what this one does on its own.

    Where there is no equivalent, a scope is widened if it can be, and a hint is dropped. Older targets give
    a plain access more scope than it asks for. Such an access stays plain, as a compiler would have it.

    Args:
        aux: The policy: a number, MLIR's text, or assembly modifiers such as `"sc0 sc1"`.
        source, to: The old and the new target.
        access: `"load"`, `"store"` or `"atomic"`.

    Returns:
        An object with the new `.value` and `.text`, whether it is `.exact`, and a `.note`. Where the scope
        narrows, `.safe_value` is the aux that keeps all of it.

    Example:
        >>> found = isalab.translate_cache_policy("sc0 sc1", "gfx942", "gfx1201")
        >>> found.value, found.text, found.exact
        (24, 'scope:SCOPE_SYS', True)
    """
    if isinstance(aux, str):
        aux = aux_by_modifiers(find_target(source).name, access).get(frozenset(aux.lower().split()), aux)
    old = cache_policy(aux, source, access)
    unchanged = cache_policy(old.aux, to, access)
    value, losses, safe_value = old.aux, [], None
    if scheme_of(old.target) != scheme_of(unchanged.target):
        wanted = effects(old.aux, old.target, old.access)
        offers = every_policy(unchanged.target, old.access)
        value = _nearest(wanted, offers, old.aux)
        losses = _losses(wanted, offers[value], unchanged.target)
        if _narrows(wanted, offers[value], unchanged.target):
            safe_value = _nearest(replace(wanted, scope=wanted.widest_scope), offers, old.aux)
            losses.append(
                f"{wanted.widest_scope.capitalize()} scope narrows to the CU, which suits ordinary data. "
                f"If waves on other CUs rely on it without a fence, write aux={safe_value}."
            )
    new = cache_policy(value, to, access)
    notes = [*losses, old.ignored and f"On {old.target}: {old.ignored}"]
    if value != old.aux:
        now = effects(old.aux, new.target, new.access).text
        notes.append(f"Write aux={value}: on {new.target}, aux={old.aux} means {now}.")
    note = " ".join(filter(None, notes))
    return Translation(
        old.target, new.target, old.modifiers, new.modifiers, value, not losses, note, safe_value
    )


@cache
def aux_by_modifiers(target: str, access: str) -> dict[frozenset[str], int]:
    """The lowest aux for each set of assembly modifiers, in lower case."""
    access = cache_policy(0, target, access).access  # It refuses a target without cache policies.
    values = sorted(every_policy(target, access), reverse=True)
    return {frozenset(cache_policy(aux, target, access).modifiers.lower().split()): aux for aux in values}


def _nearest(wanted: Effects, offers: dict[int, Effects], aux: int) -> int:
    return min(offers, key=lambda value: (*_distance(wanted, offers[value]), value != aux, value.bit_count()))


def _narrows(wanted: Effects, offered: Effects, target: str) -> bool:
    """Whether the old bits gave more scope than they asked for, and the new ones do not."""
    had, has = (_SCOPES.index(each.widest_scope) for each in (wanted, offered))
    is_one_cu = wanted.widest_scope == "workgroup" and find_target(target).architecture.matrix_unit == "CU"
    return wanted.scope != wanted.widest_scope and has < had and not is_one_cu


def _scope_gap(wanted: Effects, offered: Effects) -> int:
    """How many steps wider the offered scope is than the wanted one."""
    need, least, most = map(_SCOPES.index, (wanted.scope, offered.scope, offered.widest_scope))
    return min(max(need, least), most) - need


@cache
def _distance(wanted: Effects, offered: Effects) -> tuple[int, ...]:
    gap, old, new = _scope_gap(wanted, offered), wanted.others, offered.others
    # Any kind of non-temporal is nearer to the plain one than to no hint.
    near = {_STREAMING} if any(effect.startswith(_STREAMING) for effect in old) else set()
    return gap < 0, abs(gap), len(new - old - near), len(old - new), len(near - new)


def _losses(wanted: Effects, offered: Effects, target: str) -> list[str]:
    losses = [f"{target} has no bits for: {effect}." for effect in sorted(wanted.others - offered.others)]
    if gap := _scope_gap(wanted, offered):
        given = _SCOPES[_SCOPES.index(wanted.scope) + gap]
        verdict = "which is wider" if gap > 0 else "the widest that its bits give"
        losses.insert(0, f"{target} has no {wanted.scope} scope: this is {given}, {verdict}.")
    return losses
