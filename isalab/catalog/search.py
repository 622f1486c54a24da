"""Full-text search in a table."""

import re
from collections.abc import Callable

import pandas as pd

from isalab.errors import IsalabError

# What people type, and what mnemonics and tables also say for it.
_ALSO = {
    "tf32": ("xf32",),
    "xf32": ("tf32",),
    "fp64": ("_f64",),
    "fp32": ("_f32",),
    "fp16": ("_f16",),
    "int8": ("_i8", "_iu8"),
    "int4": ("_i4", "_iu4"),
    "sparse": ("smfmac", "swmmac"),
    "accumulator": ("accvgpr", "agpr", " c: ", " d: "),
}


def search(frame: pd.DataFrame, words: str | list[str]) -> pd.DataFrame:
    """The rows of any table that contain every one of some words.

    Letter case does not matter, and the index is searched too. A shape such as `32x32x8` must match whole.
    An enum's value also matches in hex. A true cell matches the name of its column.

    Args:
        frame: A DataFrame, such as `intrinsics()`.
        words: The words, with spaces between them or as a list.

    Returns:
        A copy of the matching rows.

    Example:
        >>> list(isalab.search(isalab.intrinsics(), "0x1010").index)
        ['MFMA_F32_16x16x4_F32']
    """
    if not isinstance(frame, pd.DataFrame):
        raise IsalabError(f"search takes a DataFrame and then the words, not a {type(frame).__name__} first.")
    matches = matcher(" ".join(map(str, words)) if isinstance(words, list | tuple) else words)
    is_row_numbers = frame.index.name is None and frame.index.dtype.kind == "i"
    names = [""] * len(frame) if is_row_numbers else frame.index.tolist()
    cells = zip(names, *(column.tolist() for _, column in frame.items()), strict=True)
    headings = ["", *frame.columns]
    return frame.iloc[[at for at, row in enumerate(cells) if matches(_text(headings, row))]].copy()


def matcher(words: object) -> Callable[[str], bool]:
    """Tells whether a text, in lower case, holds every word."""
    finders = [re.compile(_pattern(word)).search for word in str(words).casefold().split()]
    return lambda text: all(find(text) for find in finders)


def _pattern(word: str) -> str:
    if re.fullmatch(r"\d+[x×]\d+([x×]\d+)?", word):
        return rf"(?<!\d){re.sub('[x×]', '[x×]', word)}(?!\d)"
    return "|".join(map(re.escape, (word, *_ALSO.get(word, ()))))


def _text(headings: list[object], cells: tuple[object, ...]) -> str:
    # Headings can repeat.
    pairs = [pair for pair in zip(headings, cells, strict=True) if pair[1] is not pd.NA]
    parts, row = [f"{name} true" if cell is True else str(cell) for name, cell in pairs], dict(pairs)
    if isinstance(value := row.get("value"), int):
        parts.append(f"{value:#x} {value:#06x}")
    if "k" in row:
        parts.append(f"{row.get('m')}x{row.get('n')}x{row['k']}")
    return " ".join(parts).casefold()
