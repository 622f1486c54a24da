"""The forms that a mnemonic stands for, in the order that they are tried."""

import re
from difflib import get_close_matches
from functools import cache

from isalab.machine_code.codecs.base import Refusal
from isalab.machine_code.forms import Form
from isalab.machine_code.isa import Isa
from isalab.machine_code.syntax import PAIR

# The encodings and mnemonics that each suffix asks for.
_SUFFIXES = {
    "_e64_dpp": r"VOP3\w*DPP\d+ .*",
    "_e32": r"(?!VOP3|VINTERP|.*(DPP|SDWA)).*|.* v_(read|write)lane_b32",
    "_e64": r"(VOP3|VINTERP)(?!.*DPP| v_(read|write)lane_b32).*",
    "_dpp": r"VOP[12C]_DPP\d+ .*",
    "_sdwa": r".*SDWA .*",
    "": r".*",
}


def split_suffix(name: str) -> tuple[str, str]:
    suffix = next(suffix for suffix in _SUFFIXES if name.endswith(suffix))
    return name.removesuffix(suffix), suffix


def forms_spelt(isa: Isa, name: str) -> list[Form]:
    """A dual instruction's name is `first::second`. Raises a Refusal."""
    stem, suffix = split_suffix(name)
    halves = [isa.aliases.get(half, half) for half in stem.split(PAIR)]
    forms = _by_mnemonic(isa).get(PAIR.join(halves), [])
    if found := [own for own in forms if suffix in ("", own.suffix) or _has_suffix(own, suffix)]:
        return found
    if forms:
        raise Refusal("encoding", f"{stem} has no {suffix} form on {isa.name}", stem)
    known = {half for whole in _by_mnemonic(isa) for half in whole.split(PAIR)}
    if strange := [half for half in halves if half not in known]:
        # A name of another type is a near spelling, and computes something else.
        alike = [name for name in known if name.rpartition("_")[2] == strange[0].rpartition("_")[2]]
        close = get_close_matches(strange[0], alike, 1, 0.85) or get_close_matches(strange[0], known, 1, 0.85)
        raise Refusal("mnemonic", f"{isa.name} has no {strange[0]}", close[0] if close else None)
    if len(halves) == 1:
        raise Refusal("mnemonic", f"{stem} is half of a dual instruction: join two with {PAIR}")
    raise Refusal("mnemonic", f"{halves[0]} cannot be issued first, with {halves[1]} second")


def _has_suffix(form: Form, suffix: str) -> bool:
    return bool(re.fullmatch(_SUFFIXES[suffix], f"{form.encoding.name} {form.mnemonic}"))


@cache
def _by_mnemonic(isa: Isa) -> dict[str, list[Form]]:
    # A list of addresses stays a list, even where they are consecutive.
    ranks = {
        own: ("NSA" not in own.name, "DPP" in own.name, "SDWA" in own.name, own.size) for own in isa.encodings
    }
    named: dict[str, list[Form]] = {}
    for form in sorted(isa.forms, key=lambda form: ranks[form.encoding]):
        named.setdefault(f"{form.mnemonic}{PAIR}{form.second}" if form.second else form.mnemonic, []).append(
            form
        )
    return named
