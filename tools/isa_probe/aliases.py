"""Finds the other names that LLVM's assembler takes for an instruction."""

import re

from tools.isa_probe.forms import Learned
from tools.isa_probe.opcodes import disassemblers


def find_aliases(target: str, learned: Learned, names: set[str]) -> dict[str, str]:
    """Which of `names`, the mnemonics of all targets, stand for another on this one."""
    llvm = next(iter(disassemblers(target).values()))
    own = {form.mnemonic for form in learned.forms}
    foreign = sorted(name for name in names - own if "::" not in name)
    known = [name for name, is_known in zip(foreign, llvm.knows(foreign), strict=True) if is_known]
    examples: dict[str, set[str]] = {}
    for form, body in learned.forms.items():
        if not re.search("DPP|SDWA|VOPD|NSA", form.encoding):
            examples.setdefault(form.mnemonic.split("_")[0], set()).add(body)
    trials = [
        (name, body)
        for name in known
        for body in sorted(examples.get(name.split("_")[0], examples.get("buffer", ())))
    ]
    aliases: dict[str, str] = {}
    for (name, _), result in zip(trials, llvm.assemble([name + body for name, body in trials]), strict=True):
        if result and (mnemonic := re.sub(r"_e(32|64)$", "", result[0])) in own:
            aliases.setdefault(name, mnemonic)
    return aliases
