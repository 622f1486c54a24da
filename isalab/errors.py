"""The one error and the one warning that isalab raises."""

from collections.abc import Iterable
from difflib import get_close_matches


class IsalabError(ValueError):
    """Bad input. The message names the cause, and the file and line where there is one.

    Example:
        >>> try:
        ...     isalab.peak("H100", "bf16")
        ... except isalab.IsalabError as error:
        ...     print(error)
        'H100' could be H100 ... Say which.
    """


class IsalabWarning(UserWarning):
    """An answer that holds only with a caveat. Python's warning filters can make it an error, or hide it.

    Example:
        >>> import warnings
        >>> with warnings.catch_warnings(action="ignore", category=isalab.IsalabWarning):
        ...     isalab.assemble("v_mov_b32 v0, left_to_a_linker", "gfx942").hex(" ")
        'ff 02 00 7e 00 00 00 00'
    """


def unknown_name(what: str, name: object, known: Iterable[str]) -> IsalabError:
    """The error for a failed look-up, with the closest known names."""
    by_folded = {candidate.casefold(): candidate for candidate in known}
    typed = str(name).strip().casefold()
    containing = [folded for folded in by_folded if len(typed) > 1 and typed in folded]
    close = list(dict.fromkeys(containing + get_close_matches(typed, by_folded)))[:5]
    if close:
        hint = "Close matches: " + ", ".join(by_folded[folded] for folded in close)
    else:
        hint = "Known: " + ", ".join(list(by_folded.values())[:14]) + (", .." if len(by_folded) > 14 else "")
    return IsalabError(f"Unknown {what} {name!r}. {hint}.")


def choice(what: str, name: object, known: Iterable[str]) -> str:
    """The one of `known` that `name` spells, in any letter case and with stray spaces."""
    options = list(known)
    for option in options:
        if option.casefold() == str(name).strip().casefold():
            return option
    raise unknown_name(what, name, options)
