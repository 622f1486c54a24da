"""The FMT_ and OPR_ types of operands, from the tables that tinygrad generates from AMD's XML."""

import re
from importlib import import_module

from isalab.machine_code.bitfields import family_encodings
from tools.isa_probe.forms import Learned

# tinygrad's tables are CDNA4's, RDNA3.5's and RDNA4's. Their nearest relatives share them.
_PACKAGES = {"gfx942": "cdna", "gfx950": "cdna", "gfx11": "rdna3", "gfx12": "rdna4"}
_THEIR_ENCODINGS = {"VOP3P_MFMA": "VOP3P"}


def operand_formats(family: str, learned: Learned) -> dict[tuple[str, str], str]:
    """`field:bits:format:type` for each operand, by mnemonic and encoding."""
    if family not in _PACKAGES:
        return {}
    table = import_module(f"tinygrad.runtime.autogen.amd.{_PACKAGES[family]}.operands").OPERANDS
    by_opcode = {(type(op).__name__.removesuffix("Op"), op.value): operands for op, operands in table.items()}
    found = {}
    for form in learned.forms:
        if "::" not in form.mnemonic and not re.search("DPP|SDWA|NSA", form.encoding):
            fields = family_encodings(family)[form.encoding].fields
            operands = by_opcode.get((_THEIR_ENCODINGS.get(form.encoding, form.encoding), form.opcode), {})
            listed = [
                f"{name}:{bits}:{fmt.name}:{kind.name}"
                for name, (fmt, bits, kind) in operands.items()
                if name in fields and fmt and kind
            ]
            if listed:
                found[form.mnemonic, form.encoding] = " ".join(listed)
    return found
