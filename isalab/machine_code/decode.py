"""Machine code to a table of instructions."""

from functools import lru_cache

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from isalab.frames import build_frame
from isalab.machine_code.bundled import IsaLike, find_isa, isa_targets
from isalab.machine_code.classifier import NO_FORM
from isalab.machine_code.hex_input import CodeLike, as_bytes
from isalab.machine_code.isa import Isa
from isalab.machine_code.scan import Scan, distinct, scan
from isalab.machine_code.vgpr_msb import msb_states, with_msbs


def decode(
    code: CodeLike,
    target: IsaLike,
    text: bool = True,
    *,
    wave: int | None = None,
    order: str | None = None,
    full_vgprs: bool = False,
) -> pd.DataFrame:
    """A row per instruction, with LLVM's syntax in `text`. `code` is bytes or pasted hex.

    An invalid or cut instruction gives a row for each dword, whose `mnemonic` is NA. `full_vgprs` follows
    gfx1250's `s_set_vgpr_msb`, as llvm-objdump does and llvm-mc does not. `text=False` leaves that column
    out, and is faster. `wave=64` reads RDNA code as wave64. `order`, "bytes" or "dwords", says how to read
    hex that could be either.
    """
    isa = find_isa(target)
    wave_bit = isa.wave_bit(wave)
    data = as_bytes(code, order)
    found = scan(data, isa)
    offsets, sizes, forms = 4 * found.starts, 4 * found.sizes.astype(np.int64), found.forms
    texts, numbers = _texts(data, found, isa, wave_bit, full_vgprs) if text else ([], np.empty(0, np.intp))
    if spare := len(data) % 4:
        offsets, sizes = np.append(offsets, len(data) - spare), np.append(sizes, spare)
        forms, numbers = np.append(forms, NO_FORM), np.append(numbers, len(texts))
        texts.append(".byte " + ", ".join(f"{byte:#04x}" for byte in data[-spare:]))
    mnemonics, encodings = _labels(isa)
    columns = {
        "offset": offsets,
        "size": sizes,
        "mnemonic": mnemonics.take(forms, allow_fill=True),
        "encoding": encodings.take(forms, allow_fill=True),
    }
    if text:
        columns["text"] = pd.array(texts, dtype=_TEXT).take(numbers)
    return pd.DataFrame(columns, copy=False)


def valid_targets(code: CodeLike, *, order: str | None = None) -> pd.DataFrame:
    """The targets on which all of `code` is valid, with what it starts with on each.

    `code` and `order` are as in `decode`.
    """
    data = as_bytes(code, order)
    rows = []
    by_set: dict[str, dict[str, object] | None] = {}
    for target, row in isa_targets().items():
        if row["set"] not in by_set:
            isa = find_isa(row["set"])
            found = scan(data, isa)
            is_valid = len(found.forms) and len(data) % 4 == 0 and NO_FORM not in found.forms
            first = isa.forms[found.forms[0]] if is_valid else None
            word = int.from_bytes(data[:32], "little") | isa.wave_bit(None)
            by_set[row["set"]] = first and {"instructions": len(found.forms), "text": first.text(word)}
        if reading := by_set[row["set"]]:
            rows.append({"target": target, **reading})
    return build_frame(rows, {"target": "string", "instructions": "Int64", "text": "string"}, index="target")


# Rows share their strings. With pyarrow's storage each row would hold a copy.
_TEXT = pd.StringDtype("python")


@lru_cache(maxsize=16)
def _labels(isa: Isa) -> tuple[pd.api.extensions.ExtensionArray, pd.api.extensions.ExtensionArray]:
    return (
        pd.array([form.mnemonic for form in isa.forms], dtype=_TEXT),
        pd.array([form.encoding.name for form in isa.forms], dtype=_TEXT),
    )


def _texts(
    data: bytes, found: Scan, isa: Isa, wave_bit: int, full_vgprs: bool
) -> tuple[list[str], NDArray[np.intp]]:
    """Prints each distinct instruction once."""
    states = msb_states(found, isa) if full_vgprs else None
    examples, numbers = distinct(found, states)
    forms = isa.forms
    texts = []
    for start, size, form, state in zip(
        found.starts[examples].tolist(),
        found.sizes[examples].tolist(),
        found.forms[examples].tolist(),
        [0] * len(examples) if states is None else states[examples].tolist(),
        strict=True,
    ):
        word = int.from_bytes(data[4 * start : 4 * (start + size)], "little")
        if form == NO_FORM:
            texts.append(f".long {word:#010x}")
        else:
            texts.append((with_msbs(forms[form], state) if state else forms[form]).text(word | wave_bit))
    return texts, numbers
