"""An instruction set as tables."""

import pandas as pd

from isalab.frames import build_frame
from isalab.machine_code.bundled import IsaLike, find_isa
from isalab.machine_code.forms import OperandFormat
from isalab.machine_code.meanings import field_description

_KEYS = {"mnemonic": "string", "encoding": "string"}


def instructions(target: IsaLike) -> pd.DataFrame:
    """Lists a target's instructions.

    Args:
        target: An AMD target or device, or what `read_isa` returns.

    Returns:
        A row per `mnemonic` and `encoding`, with its `opcode`, `group`, `aliases` and `operands`. Each
        operand is a tuple of field, bits, format and operand type.

    Example:
        >>> isalab.instructions("gfx1201").query("mnemonic == 'ds_load_b64'")[["opcode", "aliases"]].values
        array([[118, ('ds_read_b64',)]], dtype=object)
    """
    columns = _KEYS | {
        "opcode": "Int64",
        "group": "string",
        "operands": "object",
        "aliases": "object",
        "description": "string",
    }
    return build_frame(map(vars, find_isa(target).descriptions), columns)


def operands(target: IsaLike) -> pd.DataFrame:
    """Lists the operands of a target's instructions.

    Args:
        target: An AMD target or device, or what `read_isa` returns.

    Returns:
        A row per operand: `mnemonic`, `encoding`, `position`, `field` and its width in `bits`. `format`
        joins to `formats()`, and `operand_type` to `operand_types()`.

    Example:
        >>> rows = isalab.operands("gfx942").query("mnemonic == 'v_cvt_f32_u32' and encoding == 'VOP1'")
        >>> dict(zip(rows["field"], rows["format"]))
        {'vdst': 'FMT_NUM_F32', 'src0': 'FMT_NUM_U32'}
    """
    rows = (
        {"mnemonic": row.mnemonic, "encoding": row.encoding, "position": position, **operand._asdict()}
        for row in find_isa(target).descriptions
        for position, operand in enumerate(row.operands)
    )
    return build_frame(
        rows,
        _KEYS | {"position": "Int64"} | dict.fromkeys(OperandFormat._fields, "string") | {"bits": "Int64"},
    )


def encodings(target: IsaLike) -> pd.DataFrame:
    """Lists the bit fields of a target's encodings.

    Args:
        target: An AMD target or device, or what `read_isa` returns.

    Returns:
        A row per `encoding` and `field`: `bit_offset`, `bits`, the encoding's `size` in bytes, and a
        `description`. The fields that mark an encoding have a `fixed_value`.

    Example:
        >>> isalab.encodings("gfx942").query("encoding == 'VOP2'").field.tolist()
        ['src0', 'vsrc1', 'vdst', 'op', 'encoding']
    """
    rows = (
        {
            "encoding": encoding.name,
            "field": field.name,
            "bit_offset": field.offset,
            "bits": field.bits,
            "fixed_value": field.values[0] if len(field.values) == 1 else None,
            "size": encoding.size,
            "description": field_description(field),
        }
        for encoding in find_isa(target).encodings
        for field in sorted(encoding.fields.values(), key=lambda field: field.offset)
    )
    numbers = dict.fromkeys(("bit_offset", "bits", "fixed_value", "size"), "Int64")
    return build_frame(rows, {"encoding": "string", "field": "string", **numbers, "description": "string"})
