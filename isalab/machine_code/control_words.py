"""Pieces for the 16-bit operands that pack several settings."""

from isalab.machine_code.pieces import Context, Piece, field_names

_DEPENDENCY_COUNTERS = {
    "hold_cnt": "7",
    "sa_sdst": "0",
    "va_vdst": "12-15",
    "va_sdst": "9-11",
    "va_ssrc": "8",
    "va_vcc": "1",
    "vm_vsrc": "2-4",
}
_DEPENDENCIES = (
    "NO_DEP",
    *(f"VALU_DEP_{distance}" for distance in range(1, 5)),
    *(f"TRANS32_DEP_{distance}" for distance in range(1, 4)),
    "FMA_ACCUM_CYCLE_1",
    *(f"SALU_CYCLE_{cycles}" for cycles in range(1, 4)),
)
_SKIPS = ("SAME", "NEXT", *(f"SKIP_{count}" for count in range(1, 5)))


def counters(context: Context, **references: str) -> Piece:
    """Limits to wait for. One at its maximum waits for nothing and is left out, unless all are."""
    encoding = context.encoding
    limits = [
        (name, encoding.getter(reference), encoding.getter(reference)(0xFFFF))
        for name, reference in references.items()
    ]

    def text(word: int) -> str:
        waited = [f"{name}({value(word)})" for name, value, most in limits if value(word) != most]
        return " ".join(waited or [f"{name}({most})" for name, _, most in limits])

    def explain(word: int) -> str:
        idle = [f"{name} at its maximum of {most}" for name, value, most in limits if value(word) == most]
        return f"{text(word)}, with {' and '.join(idle)}" if idle else text(word)

    return Piece(text, True, ("simm16",), explain=explain)


def dependency_counters(context: Context, without: str = "") -> Piece:
    spans = {
        f"depctr_{name}": f"simm16.{span}" for name, span in _DEPENDENCY_COUNTERS.items() if name != without
    }
    unused = 0xFFFF - sum(context.encoding.part(span).mask for span in spans.values())
    listed = counters(context, **spans).text
    return Piece(lambda word: hex(word & 0xFFFF) if word & unused else listed(word), True, ("simm16",))


def alu_delay(_: Context) -> Piece:
    def text(word: int) -> str:
        parts = (
            ("instid0", word & 15, _DEPENDENCIES),
            ("instskip", word >> 4 & 7, _SKIPS),
            ("instid1", word >> 7 & 15, _DEPENDENCIES),
        )
        named = (
            f"{label}({names[value] if value < len(names) else '/* invalid */'})"
            for label, value, names in parts
            if value
        )
        return " | ".join(named) or "0"

    return Piece(text, True, ("simm16",))


def hardware_register(context: Context, table: str) -> Piece:
    names = context.names.tables[table]

    def text(word: int) -> str:
        name, offset, size = names.get(word & 63, word & 63), word >> 6 & 31, (word >> 11 & 31) + 1
        return f"hwreg({name})" if (offset, size) == (0, 32) else f"hwreg({name}, {offset}, {size})"

    return Piece(text, True, ("simm16",))


def swizzle(_: Context) -> Piece:
    def text(word: int) -> str:
        return f"offset:{_swizzle_pattern(word & 0xFFFF)}" if word & 0xFFFF else ""

    return Piece(text, False, field_names("offset0+offset1"))


def _swizzle_pattern(offset: int) -> str:
    if offset >= 0xE000:
        return f"swizzle(FFT,{offset & 31})"
    if offset >= 0xC000:
        return f"swizzle(ROTATE,{offset >> 10 & 1},{offset >> 5 & 31})"
    if offset >> 8 == 0x80:
        return f"swizzle(QUAD_PERM,{','.join(str(offset >> shift & 3) for shift in range(0, 8, 2))})"
    if offset >> 15:
        return str(offset)
    keep, force, invert = offset & 31, offset >> 5 & 31, offset >> 10 & 31
    if (keep, force) == (31, 0) and invert.bit_count() == 1:
        return f"swizzle(SWAP,{invert})"
    if (keep, force) == (31, 0) and invert and (invert + 1).bit_count() == 1:
        return f"swizzle(REVERSE,{invert})"
    group = 32 - keep
    if group > 1 and group.bit_count() == 1 and force < group and not invert:
        return f"swizzle(BROADCAST,{group},{force})"
    # Each bit of the lane's number becomes 0 or 1, or is preserved or inverted.
    from_zero, from_one = force ^ invert, (keep | force) ^ invert
    pattern = "".join(
        "0pi1"[2 * (from_zero >> bit & 1) + (from_one >> bit & 1)] for bit in reversed(range(5))
    )
    return f'swizzle(BITMASK_PERM,"{pattern}")'
