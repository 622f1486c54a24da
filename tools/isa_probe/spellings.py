"""Finds where the names that the assembler takes differ from those that the disassembler prints."""

from collections.abc import Iterable, Iterator

from isalab.machine_code.bitfields import Encoding
from tools.isa_probe.computed import Tables
from tools.isa_probe.llvm import Disassembler

_HINT_LINES = {
    "load": "global_load_b32 v0, v[0:1], off",
    "store": "global_store_b32 v[0:1], v0, off",
    "atomic": "buffer_atomic_add_u32 v0, off, s[0:3], s0",
}
_HINTS = ("RT", "BYPASS", "RT_RETURN", "CASCADE_RT", "CASCADE_NT", "RT_WB")


def with_spellings(
    tables: Tables, others: Iterable[Tables], encodings: dict[str, Encoding], llvm: Disassembler
) -> Tables:
    """A value's further names follow the printed one, after spaces. `others` suggest names to try."""
    found = {table: dict(names) for table, names in tables.items()}
    trials = list(_trials(tables, others))
    for (table, name, _), code in zip(trials, llvm.verdicts([line for *_, line in trials]), strict=True):
        if table == "scalars" and isinstance(code, str):
            value = next(value for value, own in tables[table].items() if own == name)
            found.setdefault("refused_scalars", {})[value] = name
        elif table != "scalars" and isinstance(code, bytes):
            word = int.from_bytes(code, "little")
            value = word & 63 if table == "hardware_registers" else encodings["VBUFFER"].fields["th"].of(word)
            found[table][value] = " ".join(dict.fromkeys([*found[table].get(value, "").split(), name]))
    for value, name in tables.get("dimensions", {}).items():
        found["dimensions"][value] = f"{name} {name.removeprefix('SQ_RSRC_IMG_')}"
    return found


def _trials(tables: Tables, others: Iterable[Tables]) -> Iterator[tuple[str, str, str]]:
    for name in tables["scalars"].values():
        yield "scalars", name, f"v_mov_b32 v0, {name}"
    printed = {name for other in others for name in other["hardware_registers"].values()}
    for name in sorted(printed | {name.replace("_WAVE_", "_") for name in printed}):
        yield "hardware_registers", name, f"s_getreg_b32 s0, hwreg({name})"
    for access, line in _HINT_LINES.items():
        for hint in _HINTS if f"{access}_hints" in tables else ():
            name = f"TH_{access.upper()}_{hint}"
            yield f"{access}_hints", name, f"{line} th:{name} scope:SCOPE_SYS"
