"""What the encoding inspector draws of some bytes on one target."""

import pandas as pd
from markupsafe import Markup

from isalab.errors import IsalabError
from isalab.frames import Row, frame_rows
from isalab.machine_code.fields import all_fields, fields, nearest_form
from isalab.machine_code.instruction import LONGEST, from_bytes
from isalab.machine_code.isa import Isa
from isalab.machine_code.registers import as_runs
from isalab.markup import macros
from isalab.plots.geometry.bit_fields import ROLES, role_of
from isalab.summaries import summary
from isalab.views.bit_diagram import diagram

SHOWN_IF_INVALID = 12  # Bytes: enough to flip an instruction back to life.


def reading(data: bytes, isa: Isa, wave: int | None, *, is_editable: bool) -> tuple[pd.DataFrame, Markup]:
    """The fields of the first instruction, which are empty if it is invalid, and their picture."""
    parts = macros("encoding_inspector")
    try:
        frame = fields(data, isa, wave=wave)
    except IsalabError as error:
        return pd.DataFrame(), parts.invalid(error, diagram(_bare_fields(data, isa)))
    rows = frame_rows(frame)
    roles = ((row, role_of(row["field"])) for row in rows)
    listed = [(row, ROLES[role][1]) for row, role in roles if row["value"] or role != "unassigned"]
    found = from_bytes(data[:LONGEST], isa, wave or isa.wave_sizes[0]) if isa.can_assemble else None
    used = [("Reads", as_runs(found.reads)), ("Writes", as_runs(found.writes))] if found else []
    heading, about = (frame.attrs["text"], caption(isa.name, frame)), found and summary(found.mnemonic)
    return frame, parts.reading(*heading, diagram(rows), listed, found, about, used, is_editable)


def caption(target: str, frame: pd.DataFrame) -> str:
    return f"{target}: {frame.attrs['encoding']}, {frame['bits'].sum() // 8} bytes"


def _bare_fields(data: bytes, isa: Isa) -> list[Row]:
    """Of invalid bytes: those of the instruction that they come nearest to."""
    form, shown = nearest_form(data, isa)[0], data[:SHOWN_IF_INVALID]
    if form is None:
        value = int.from_bytes(shown, "little")
        return [{"field": "unknown", "bit_offset": 0, "bits": 8 * len(shown), "value": value}]
    word = int.from_bytes(data[:LONGEST], "little")
    return [
        {"field": field.name, "bit_offset": field.offset, "bits": field.bits, "value": field.of(word)}
        for field in all_fields(form.encoding, form.encoding.size)
    ]
