"""Values and names as people read them."""

import re

import pandas as pd


def plain(value: object) -> str:
    """A cell as text."""
    if value is None or value is pd.NA:
        return "unknown"
    if isinstance(value, tuple):
        return ", ".join(map(str, value))
    if isinstance(value, float):
        return f"{value:,.1f}".removesuffix(".0")
    return f"{value:,}" if type(value) is int else str(value)


def counted(count: int, noun: str, plural: str = "") -> str:
    """As in "1 byte" and "1,024 bytes"."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def without_suffixes(text: str) -> str:
    """Listings end a mnemonic with its encoding, as in v_add_f32_e32."""
    return re.sub(r"(?<=[a-z0-9])_(e32|e64|e64_dpp|sdwa|dpp)\b", "", text, flags=re.IGNORECASE)
