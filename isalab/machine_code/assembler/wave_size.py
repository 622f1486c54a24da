"""Finds the wave size that a source states, which decides how its instructions are read."""

import re
from pathlib import Path

from isalab.machine_code.assembler.source import SourceAssembler
from isalab.machine_code.isa import Isa

_DIRECTIVE = "wavefront_size32"
_PLAIN = re.compile(rf"^[ \t]*\.amdhsa_{_DIRECTIVE}[ \t]+([01])[ \t\r]*(?:;|//|$)", re.MULTILINE)
_HIDING = (".include", ".if", ".macro", "/*")


def stated_wave(source: str, isa: Isa, folder: Path | None) -> int | None:
    """That of the first kernel descriptor that has one."""
    if len(isa.wave_sizes) == 1 or not (_DIRECTIVE in source or ".include" in source):
        return None
    if not any(mark in source for mark in _HIDING) and (plain := _PLAIN.search(source)):
        return 32 if plain[1] == "1" else 64
    assembly = SourceAssembler(isa, isa.wave_bit(None), folder, keeps_going=True).assemble(source)
    given = (values[_DIRECTIVE][0] for values in assembly.descriptors.values() if _DIRECTIVE in values)
    known = (value for value in map(assembly.symbols.number_if_known, given) if value is not None)
    return next((32 if value else 64 for value in known), None)
