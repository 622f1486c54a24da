"""Carries a wait to another target, by what each counter counts."""

from collections.abc import Mapping

from isalab.catalog.lookup import TargetLike, find_target
from isalab.catalog.targets import Target
from isalab.errors import IsalabError
from isalab.machine_code.counters import Counter
from isalab.machine_code.waits import counters, in_words, parse_wait, spell_wait
from isalab.porting.translation import Translation


def translate_wait(wait: int | str, source: TargetLike, to: TargetLike) -> Translation:
    """The wait that does on another target what this one does on its own.

    Where there is no equivalent, the result waits for more, never for less.

    Args:
        wait: Assembly, or the immediate of `s_waitcnt`.
        source, to: The old and the new target.

    Returns:
        An object with the new `.text`, whether it is `.exact`, and a `.note`. `.value` is the immediate,
        if the new wait is one instruction.

    Example:
        >>> print(isalab.translate_wait("s_waitcnt lgkmcnt(0)", "gfx942", "gfx1201").text)
        s_wait_dscnt 0x0
        s_wait_kmcnt 0x0
    """
    a, b = _with_counters(source), _with_counters(to)
    return translated_limits(parse_wait(wait, a), a, b)


def translated_limits(old: Mapping[str, int], a: Target, b: Target) -> Translation:
    new, notes = carried_limits(old, a, b)
    lines = spell_wait(new, b)
    return Translation(
        source=a.name,
        target=b.name,
        original="\n".join(text for text, _ in spell_wait(dict(old), a)),
        text="\n".join(text for text, _ in lines) if lines or not old else None,
        value=lines[0][1] if len(lines) == 1 else None,
        exact=not notes,
        note=" ".join(notes),
    )


def carried_limits(old: Mapping[str, int], a: Target, b: Target) -> tuple[dict[str, int], list[str]]:
    """The limits on `b`'s counters, and a note for each way in which they differ from the old ones."""
    new: dict[str, int] = {}
    notes = []
    for name in filter(old.__contains__, counters(a)):
        count, counter = old[name], counters(a)[name]
        heirs = heirs_of(counter, b)
        if not heirs:
            notes.append(f"{b.name} has no counter for {in_words(counter.counts)}.")
        elif count and len(heirs) > 1:
            # Any of the `count` operations that may stay in flight could be of another kind.
            notes.append(
                f"{name} is split into {', '.join(heir.name for heir in heirs)}, so only 0 is safe. If only "
                f"{in_words(heirs[0].counts[:1])} are in flight, {heirs[0].name} {count} is enough."
            )
            count = 0
        for heir in heirs:
            if count >= heir.most:
                notes.append(f"{heir.name} can wait for at most {heir.most - 1}, not {count}.")
            new[heir.name] = min(count, heir.most - 1, new.get(heir.name, count))
    notes += filter(None, (_surplus(counters(b)[name], old, a) for name in new))
    return new, notes


def heirs_of(counter: Counter, target: Target) -> list[Counter]:
    """The counters of `target` that count some of what this one counts."""
    return [heir for heir in counters(target).values() if set(heir.counts) & set(counter.counts)]


def _surplus(heir: Counter, old: Mapping[str, int], source: Target) -> str | None:
    """A counter that merges several waits for more than they did, unless all of them were to reach 0."""
    parts = heirs_of(heir, source)
    if len(parts) == 1 or all(old.get(part.name) == 0 for part in parts):
        return None
    return f"{heir.name} counts {in_words(heir.counts)} together, so it may wait longer."


def _with_counters(name: TargetLike) -> Target:
    target = find_target(name)
    if not counters(target):
        raise IsalabError(f"{target.name} has no wait counters: these are AMD's.")
    return target
