"""The public ways from text or bytes to machine code and to an `Instruction`."""

import os
import re
import warnings
from pathlib import Path
from typing import NamedTuple

from isalab.errors import IsalabError, IsalabWarning
from isalab.machine_code.assembler.descriptors import resolved_descriptors
from isalab.machine_code.assembler.lines import require_syntax
from isalab.machine_code.assembler.listings import as_assembly
from isalab.machine_code.assembler.source import SourceAssembler
from isalab.machine_code.assembler.statements import split_lines
from isalab.machine_code.assembler.wave_size import stated_wave
from isalab.machine_code.bundled import IsaLike, find_isa
from isalab.machine_code.fields import first_instruction
from isalab.machine_code.hex_input import CodeLike, as_bytes
from isalab.machine_code.instruction import Instruction, from_bytes
from isalab.machine_code.isa import Isa
from isalab.machine_code.stored import family_of
from isalab.sources.text import open_source

_MOST_NOTES = 5
# Every mnemonic but these has an underscore, and hex has none at its start.
_MNEMONIC = re.compile(r"\s*([a-z]+_\w|(exp|export)\s|\.\w|[\w.$]+:\s*[a-z]+_)", re.IGNORECASE)


class Assembled(NamedTuple):
    code: bytes  # Of `.text`.
    wave: int
    notes: list[str]


def assemble(text: str | os.PathLike[str], target: IsaLike, *, wave: int | None = None) -> bytes:
    """Assembles source as llvm-mc does, with labels, symbols, macros and directives.

    An error shows the line and the spot, names the rule, and offers a legal form.

    Args:
        text: The assembly, a listing of llvm-objdump, or a `Path`. Only a `Path` can use `.include`.
        target: An AMD target or device, such as `"gfx942"` or `"MI300X"`.
        wave: `64` assembles RDNA code as wave64. A kernel descriptor in the text can say so too.

    Returns:
        The bytes of the `.text` section.

    Example:
        >>> isalab.assemble("v_add_f32 v1, s2, v3", "gfx942").hex(" ")
        '02 06 02 02'
    """
    return assemble_and_warn(text, target, wave).code


def assemble_and_warn(text: str | os.PathLike[str], target: IsaLike, wave: int | None) -> Assembled:
    isa, folder = find_isa(target), None
    if isinstance(text, os.PathLike):
        folder, text = Path(text).parent, open_source(text).text
    if not isinstance(text, str):
        raise IsalabError(f"Expected assembly text or a Path, got {text!r:.80}.")
    found = assembled(text, isa, wave, folder)
    if notes := found.notes:
        more = f" And {len(notes) - _MOST_NOTES} more." * (len(notes) > _MOST_NOTES)
        warnings.warn(" ".join(notes[:_MOST_NOTES]) + more, IsalabWarning, stacklevel=3)
    return found


def assembled(text: str, isa: Isa, wave: int | None, folder: Path | None = None) -> Assembled:
    source, known = as_assembly(text)
    size = isa.wave_size(wave or stated_wave(source, isa, folder))
    assembly = SourceAssembler(isa, isa.wave_bit(size), folder, known=known).assemble(source)
    resolved_descriptors(assembly, str(family_of(isa.name)), size, is_strict=True)
    elsewhere = [
        name for name, own in assembly.sections.items() if own.is_code and own.data and name != ".text"
    ]
    notes = list(dict.fromkeys(assembly.notes)) + [f"The code in {name} is left out." for name in elsewhere]
    return Assembled(bytes(assembly.sections[".text"].data), size, notes)


def is_assembly(text: object) -> bool:
    """Whether text starts with an instruction, and not with hex."""
    return isinstance(text, str) and any(_MNEMONIC.match(line) for _, line, _ in split_lines(text[:4096])[:1])


def instruction(text_or_bytes: CodeLike, target: IsaLike, *, wave: int | None = None) -> Instruction:
    """Reads one instruction into an object that knows what it reads and writes.

    Args:
        text_or_bytes: Its assembly, its bytes, or its hex.
        target: An AMD target or device, such as `"gfx942"` or `"MI300X"`.
        wave: `64` reads RDNA code as wave64. The default is the target's usual size.

    Returns:
        An `Instruction`, with `.mnemonic`, `.operands`, `.modifiers`, `.text`, `.code` and `.replace()`.
        `.reads` and `.writes` are sets of 32-bit registers, with hidden ones such as `"scc"`. `.flow` says
        where control goes, and `.memory` gives the memory space and the counters.

    Example:
        >>> load = isalab.instruction("ds_read_b64 v[2:3], v1 offset:8", "gfx942")
        >>> sorted(load.writes), load.modifiers, load.memory.counters
        (['v2', 'v3'], {'offset': 8}, ('lgkmcnt',))
    """
    isa = find_isa(target)
    require_syntax(isa)
    is_text = is_assembly(text_or_bytes)
    data = assemble(str(text_or_bytes), isa, wave=wave) if is_text else as_bytes(text_or_bytes)
    size = isa.wave_size(wave)
    found = from_bytes(data, isa, size) or first_instruction(data, isa, size)
    if found.size < len(data):
        raise IsalabError(f"This is more than one instruction: more bytes follow {found.text}. Use decode().")
    return found
