"""The comparer's drill-down: one instruction or encoding on two targets, as bits and as layouts."""

import warnings

from markupsafe import Markup

from isalab.errors import IsalabError, IsalabWarning, unknown_name
from isalab.frames import frame_rows
from isalab.machine_code.encoding import encode
from isalab.machine_code.fields import fields
from isalab.markup import macros
from isalab.matrix.lookup import is_mnemonic
from isalab.matrix.mma import mma
from isalab.porting.encoding_changes import encoding_pairs, encodings_by_name
from isalab.porting.names import phantoms, replacement, vocabulary
from isalab.porting.subjects import Subject
from isalab.views.bit_diagram import diagram
from isalab.views.encoding_readings import caption
from isalab.views.layout_picture import Picture, picture

Example = tuple[Subject, str | None, str | None]  # Where, the mnemonic if it has one, and the encoding.


def examples(name: str, a: Subject, b: Subject) -> list[Example]:
    """What to draw on each side for a mnemonic or an encoding."""
    if name.upper() in encodings_by_name(a.isa) | encodings_by_name(b.isa):
        return _of_encoding(name.upper(), a, b)
    old, new = (vocabulary(side).own_name(name.lower()) for side in (a, b))
    if not (old or new):
        raise unknown_name("instruction or encoding", name, vocabulary(a).mnemonics | vocabulary(b).mnemonics)
    if old and (not new or new in phantoms(b)):
        new = replacement(old, b)[0]
    return [(a, old, None), (b, new, None)]


def bit_diagrams(shown: list[Example]) -> Markup:
    return macros("parts").within(
        "readings drill-down", Markup().join(_reading(*example) for example in shown)
    )


def layout_pictures(shown: list[Example], operand: str) -> list[Picture]:
    with warnings.catch_warnings(action="ignore", category=IsalabWarning):  # The caption has the dispute.
        frames = [
            mma(name, side.target.name).layout(operand)
            for side, name, _ in shown
            if name and is_mnemonic(name) and side.is_catalogued and name not in phantoms(side)
        ]
    return [picture(frame, note=frame.attrs["note"]) for frame in frames]


def _of_encoding(name: str, a: Subject, b: Subject) -> list[Example]:
    """The same instruction on both sides, if there is one."""
    other = encoding_pairs(a.isa, b.isa).get(name, name)
    before, after = (
        [mnemonic for mnemonic, forms in side.isa.by_mnemonic.items() if encoding in forms]
        for side, encoding in ((a, name), (b, other))
    )
    shared = ((old, new) for old in before if (new := vocabulary(b).own_name(old)) in after)
    old, new = next(shared, (min(before, default=None), min(after, default=None)))
    return [(a, old, name), (b, new, other)]


def _reading(side: Subject, mnemonic: str | None, encoding: str | None) -> Markup:
    if mnemonic is None:
        return macros("comparer").lack(f"{side.name} has nothing like it.")
    try:
        frame = fields(encode(mnemonic, side.isa, **({"encoding": encoding} if encoding else {})), side.isa)
    except IsalabError as error:
        return macros("comparer").lack(f"No diagram for {side.name}: {error}")
    return macros("comparer").reading(
        frame.attrs["text"], caption(side.name, frame), diagram(frame_rows(frame))
    )
