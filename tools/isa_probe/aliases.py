"""Finds the other names that LLVM's assembler takes for an instruction."""

import re

from tools.isa_probe.forms import Learned
from tools.isa_probe.opcodes import disassemblers

# LLVM does not list its aliases. Most are another target's mnemonics, and these rewritings give more to try.
_RESPELLINGS = {
    r"(mfmac?_.*x\d+)_(?:\d+b_)?": r"\1",
    r"(v_accvgpr_\w+)_b32": r"\1",
    r"_tr(\d+)_(b\d+)": r"_\2_tr_b\1",
    r"_tr\d+_": "_tr_",
    "^export": "exp",
    "^ds_": "lds_",
    "^image_bvh": "bvh",
    "_bvh_": "_bvh2_",
    "_rsub_": "_subrev_",
    "_sub_clamp_": "_csub_",
    "_nc_": "_",
    "_add3_": "_add3_nc_",
    "_xad_": "_xor_add_",
    "_t_": "_tru_",
    "_flt": "_num_flt",
    "_p2_": "_p2_new_",
}


def find_aliases(target: str, learned: Learned, names: set[str]) -> dict[str, str]:
    """Which names stand for another on this target. `names` are the mnemonics of all targets."""
    llvm = next(iter(disassemblers(target).values()))
    own = {form.mnemonic for form in learned.forms}
    respelt = {re.sub(old, new, name) for old, new in _RESPELLINGS.items() for name in own}
    foreign = sorted(name for name in (names | respelt) - own if "::" not in name)
    known = [name for name, is_known in zip(foreign, llvm.knows(foreign), strict=True) if is_known]
    examples: dict[str, set[str]] = {}
    for form, body in learned.forms.items():
        if not re.search("DPP|SDWA|VOPD|NSA", form.encoding):
            # The disassembler prints s0 even where the assembler takes only a VGPR.
            examples.setdefault(form.mnemonic.split("_")[0], set()).update({body, body.replace("s0", "v0")})
    trials = [
        (name, body)
        for name in known
        for body in sorted(examples.get(name.split("_")[0], set().union(*examples.values())))
    ]
    aliases: dict[str, str] = {}
    for (name, _), result in zip(trials, llvm.assemble([name + body for name, body in trials]), strict=True):
        if not result:
            continue
        printed = result[0]
        if printed == name:  # Only the assembler has this name, so the disassembler gives the usual one.
            printed = (llvm.read(int.from_bytes(result[1], "little")) or (0, name))[1].split()[0]
        if (mnemonic := re.sub(r"_e(32|64)$", "", printed)) in own:
            aliases.setdefault(name, mnemonic)
    return aliases
