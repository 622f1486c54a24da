"""The targets on which code is legal."""

import pandas as pd

from isalab.frames import Row, build_frame
from isalab.machine_code.assembler.source import SourceAssembler
from isalab.machine_code.assembling import is_assembly
from isalab.machine_code.bundled import find_isa, isa_targets
from isalab.machine_code.hex_input import CodeLike, as_bytes
from isalab.machine_code.instruction import decoded
from isalab.machine_code.isa import Isa


def valid_targets(code: CodeLike, *, order: str | None = None) -> pd.DataFrame:
    """Finds the targets on which all of some code is legal.

    The assembler's rules apply to bytes too, so a misaligned register rules a target out.

    Args:
        code: Assembly, bytes or hex.
        order: `"bytes"` or `"dwords"`, for hex that could be either.

    Returns:
        A row per target: how many `instructions` the code is there, and the `text` of the first.

    Example:
        >>> list(isalab.valid_targets("v_mfma_f32_16x16x8_xf32 v[0:3], v[4:5], v[6:7], 0").index)
        ['gfx942']
    """
    source = str(code) if is_assembly(code) else as_bytes(code, order)
    readings = {
        name: _reading(source, find_isa(name)) for name in {row["set"] for row in isa_targets().values()}
    }
    rows = [
        {"target": target, **own} for target, row in isa_targets().items() if (own := readings[row["set"]])
    ]
    return build_frame(rows, {"target": "string", "instructions": "Int64", "text": "string"}, index="target")


def _reading(source: str | bytes, isa: Isa) -> Row | None:
    """In the first wave size in which it is legal."""
    for wave in isa.wave_sizes:
        data = source
        if isinstance(data, str):
            assembly = SourceAssembler(isa, isa.wave_bit(wave), keeps_going=True).assemble(data)
            data = bytes(assembly.sections[".text"].data)
        found = decoded(data, isa, wave)[1]
        if found and len(data) % 4 == 0 and all(own and not own.problem for own in set(found)):
            return {"instructions": len(found), "text": str(found[0])}
    return None
