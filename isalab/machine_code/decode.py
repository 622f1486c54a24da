"""Machine code to a table of instructions."""

from functools import lru_cache

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from isalab.collector import collector_paused
from isalab.machine_code.bundled import IsaLike, find_isa
from isalab.machine_code.classifier import NO_FORM
from isalab.machine_code.hex_input import CodeLike, as_bytes
from isalab.machine_code.isa import Isa
from isalab.machine_code.printing import print_all
from isalab.machine_code.scan import Scan, distinct, renumbered, scan
from isalab.machine_code.vgpr_msb import msb_states, text_with_msbs


@collector_paused()
def decode(
    code: CodeLike,
    target: IsaLike,
    text: bool = True,
    *,
    wave: int | None = None,
    order: str | None = None,
    full_vgprs: bool = False,
) -> pd.DataFrame:
    """Disassembles machine code into a table, with LLVM's syntax.

    An instruction that is invalid or cut short gives a row for each of its dwords, and decoding goes on.

    Args:
        code: Bytes, a `uint8` or `uint32` array, or hex as a listing or a dump prints it.
        target: An AMD target or device, or what `read_isa` returns.
        text: `False` leaves out the `text` column, which is faster.
        wave: `64` reads RDNA code as wave64. The default is the target's usual size.
        order: `"bytes"` or `"dwords"`, for hex that could be either.
        full_vgprs: `True` adds the numbers past v255 that gfx1250's `s_set_vgpr_msb` selects, as
            llvm-objdump does.

    Returns:
        A row per instruction: `offset`, `size`, `mnemonic`, `encoding` and `text`. An invalid dword has no
        `mnemonic`.

    Example:
        >>> isalab.decode("D3CD000A 0C1A0902 BF810000", "gfx942").text.tolist()
        ['v_mfma_f32_16x16x16_f16 v[10:13], a[2:3], v[4:5], v[6:9]', 's_endpgm']
    """
    isa = find_isa(target)
    wave_bit = isa.wave_bit(wave)
    data = as_bytes(code, order)
    found = scan(data, isa)
    offsets, sizes, forms = 4 * found.starts, 4 * found.sizes.astype(np.int64), found.forms
    texts, numbers = _texts(found, isa, wave_bit, full_vgprs) if text else ([], np.empty(0, np.intp))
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


# Rows share their strings. With pyarrow's storage each row would hold a copy.
_TEXT = pd.StringDtype("python")


@lru_cache(maxsize=16)
def _labels(isa: Isa) -> tuple[pd.api.extensions.ExtensionArray, pd.api.extensions.ExtensionArray]:
    return (
        pd.array([form.mnemonic for form in isa.forms], dtype=_TEXT),
        pd.array([form.encoding.name for form in isa.forms], dtype=_TEXT),
    )


def _texts(found: Scan, isa: Isa, wave_bit: int, full_vgprs: bool) -> tuple[list[str], NDArray[np.intp]]:
    """Prints each distinct instruction once."""
    states = msb_states(found, isa) if full_vgprs else None
    examples, numbers = distinct(found, states)
    order = np.argsort(found.forms[examples], kind="stable")
    examples = examples[order]
    words = list(map(wave_bit.__or__, found.words(examples)))
    forms, firsts, counts = (
        own.tolist() for own in np.unique(found.forms[examples], True, return_counts=True)
    )
    texts = []
    for form, first, count in zip(forms, firsts, counts, strict=True):
        own = words[first : first + count]
        texts += (
            [f".long {word & ~wave_bit:#010x}" for word in own]
            if form == NO_FORM
            else print_all(isa.forms[form], own)
        )
    if states is not None:
        for index in np.flatnonzero(states[examples] * (found.forms[examples] != NO_FORM)).tolist():
            row = examples[index]
            texts[index] = text_with_msbs(isa.forms[found.forms[row]], words[index], int(states[row]))
    return texts, renumbered(numbers, np.argsort(order))
