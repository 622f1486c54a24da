"""The FMT_ and OPR_ types of operands, from the tables that tinygrad generates from AMD's XML.

Those cover most of CDNA4, RDNA3.5 and RDNA4. Any other operand has the format that it has in the instruction
of the same name there, or else the one that LLVM's type stands for. Its OPR_ type is left unknown.
"""

import re
from importlib import import_module

from isalab.machine_code.bitfields import family_encodings
from isalab.machine_code.stored import StoredForm, family_of
from isalab.machine_code.syntax import parse_spec

Formats = dict[tuple[str, str], str]  # `field:bits:format:type` for each operand, by mnemonic and encoding.

_PACKAGES = {"gfx942": "cdna", "gfx950": "cdna", "gfx11": "rdna3", "gfx12": "rdna4"}
_NEAREST = {"gfx10": ("gfx1150", "gfx950"), "gfx1250": ("gfx1200", "gfx950")}
_THEIR_ENCODINGS = {"VOP3P_MFMA": "VOP3P"}
# LLVM does not tell signed from unsigned, so its integers are plain bits.
_LLVM_TYPES = {f"i{bits}": f"B{bits}" for bits in (16, 32, 64)} | {"v2i16": "PK2_B16", "v2i32": "PK2_B32"}


def operand_formats(forms: dict[str, list[StoredForm]]) -> dict[str, Formats]:
    plain = {
        name: [
            form for form in own if "::" not in form.mnemonic and not re.search("DPP|SDWA|NSA", form.encoding)
        ]
        for name, own in forms.items()
    }
    published = {
        name: _published(str(family_of(name)), own)
        for name, own in plain.items()
        if family_of(name) in _PACKAGES
    }
    found = {}
    for name, own in plain.items():
        kin = (name, *_NEAREST.get(str(family_of(name)), ("gfx950", "gfx1150")))
        borrowed, given = _borrowed(own, [published.get(each, {}) for each in kin]), published.get(name, {})
        found[name] = {key: _completed(given.get(key, ""), borrowed.get(key, "")) for key in given | borrowed}
    return found


def _completed(given: str, borrowed: str) -> str:
    named = {item.split(":")[0] for item in given.split()}
    return " ".join([*given.split(), *(item for item in borrowed.split() if item.split(":")[0] not in named)])


def _published(family: str, forms: list[StoredForm]) -> Formats:
    table = import_module(f"tinygrad.runtime.autogen.amd.{_PACKAGES[family]}.operands").OPERANDS
    by_opcode = {(type(op).__name__.removesuffix("Op"), op.value): operands for op, operands in table.items()}
    found = {}
    for form in forms:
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


def _borrowed(forms: list[StoredForm], relatives: list[Formats]) -> Formats:
    found = {}
    for form in forms:
        key, listed = (form.mnemonic, form.encoding), {}
        # A long form has the types of the short one.
        keys = (key, *((form.mnemonic, short) for short in ("VOP1", "VOP2") if form.encoding == "VOP3"))
        theirs = " ".join(
            reversed([own.get(each, "") for own in relatives for each in keys])
        )  # The nearest wins.
        known = {
            name: (int(bits), fmt) for name, bits, fmt, _ in (item.split(":") for item in theirs.split())
        }
        for kind, arguments, options in map(parse_spec, form.syntax.codecs.split()):
            if kind in ("vgpr", "operand"):
                name, regs = arguments[0].split(".")[0], options.get("regs", "1")
                bits, fmt = known.get(name, (0, ""))
                if not fmt or (regs.isdigit() and -(-bits // 32) != int(regs) and fmt != "FMT_NUM_M64"):
                    bits, fmt = _from_llvm(options.get("type", ""), int(regs) if regs.isdigit() else 0)
                listed[name] = f"{name}:{bits}:{fmt}:"
        if listed:
            found[key] = " ".join(listed.values())
    return found


def _from_llvm(type_name: str, count: int) -> tuple[int, str]:
    """The widest of a rule's counts is not known here, so the width is then no limit."""
    bits = int(type_name[-2:]) * (2 if type_name.startswith("v2") else 1) if type_name else 0
    if not type_name or -(-bits // 32) != count:
        return 32 * count or 1024, "FMT_ANY"
    return bits, "FMT_NUM_" + _LLVM_TYPES.get(type_name, type_name.upper().replace("V2", "PK2_"))
