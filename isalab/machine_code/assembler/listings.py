"""Turns a listing of llvm-objdump into assembly, line for line."""

import re

from isalab.machine_code.classifier import NO_FORM
from isalab.machine_code.codecs.constants import signed
from isalab.machine_code.isa import Isa
from isalab.machine_code.scan import scan

_INSTRUCTION = re.compile(r"(.*?)\s*// ([0-9A-F]{8,16}): ((?:[0-9A-F]{8} ?)+)")
_SYMBOL = re.compile(r"(?:([0-9a-f]{8,16}) )?<(.+)>:\s*")
_HEADING = re.compile(r".*:\s+file format elf\S+\s*|Disassembly of section \S+:\s*|\s*\.\.\.\s*")
_BRANCH = re.compile(r"\s*s_(?:c?branch|call|subvector_loop)\w* (?:s\S+, )?(\d+)$")
_KERNEL_ALIGNMENT = 256


def as_assembly(text: str) -> tuple[str, dict[int, bytes]]:
    """Other text stays as it is. With a listing come the bytes of each line, for those that do not assemble.

    Branches get labels, so that they hold where lines were added or taken out.
    """
    if not re.search(r"// [0-9A-F]{8,16}: [0-9A-F]{8}|file format elf64-amdgpu", text):
        return text, {}
    lines = text.replace("\r\n", "\n").split("\n")
    found = {index: match for index, line in enumerate(lines) if (match := _INSTRUCTION.match(line))}
    starts = {int(match[2], 16): index for index, match in found.items()}
    known, targets = {}, set()
    for index, match in found.items():
        known[index + 1] = b"".join(bytes.fromhex(word)[::-1] for word in match[3].split())
        lines[index] = match[1]
        if branch := _BRANCH.match(match[1]):
            target = int(match[2], 16) + 4 + 4 * signed(int(branch[1][:9]), 16)
            if target in starts:
                targets.add(target)
                lines[index] = f"{match[1][: branch.start(1)]}.L{target:x}"
    for target in targets:
        lines[starts[target]] = f".L{target:x}: {lines[starts[target]]}"
    for index, line in enumerate(lines):
        if symbol := _SYMBOL.fullmatch(line):
            address = int(symbol[1] or "1", 16)
            # A listing does not mark functions. They start aligned, and no branch leads there.
            is_function = (
                address % _KERNEL_ALIGNMENT == 0 and address not in targets and "label" not in symbol[2]
            )
            lines[index] = f'"{symbol[2]}":' + f' .type "{symbol[2]}", @function' * is_function
        elif _HEADING.fullmatch(line):
            lines[index] = ""
    return "\n".join(lines), known


def is_listed_as(code: bytes, text: str, isa: Isa, wave_bit: int) -> bool:
    """A listing's bytes no longer stand for a line that was edited, or that is read for another target."""
    forms = scan(code, isa).forms
    if len(forms) != 1 or forms[0] == NO_FORM:
        return False
    printed = isa.forms[forms[0]].text(int.from_bytes(code, "little") | wave_bit)
    return "".join(printed.split()) == "".join(text.split())
