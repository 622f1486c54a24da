"""The codecs that might have printed the next operand."""

import itertools
import re
from collections.abc import Iterator

from isalab.machine_code.bitfields import Encoding
from tools.isa_probe.sampling import REGISTER

_IMAGE_RULES = [
    f"image:{extra}:{gradients}:{coordinates}:{level}"
    for extra, gradients, coordinates, level in itertools.product(range(4), (0, 32, 16), (1, 0), (0, 1))
]
_NULLS = (124, 125, 127)


def spec(name: str, *arguments: str) -> str:
    return f"{name}({','.join(filter(None, arguments))})"


def register_count(token: str) -> int | None:
    if run := re.search(r"\[(\d+):(\d+)\]", token):
        return int(run[2]) - int(run[1]) + 1
    return 1 if re.search(r"\b([vsa]|ttmp)\d", token) else None


def conditions(encoding: Encoding) -> list[str]:
    """When an operand might be left out."""
    fields = encoding.fields
    found = [
        f"{sign}{name}"
        for name in ("glc", "sc0", "lds", "compr", "sd")
        if name in fields
        for sign in ("", "!")
    ]
    found += ["th.0"] if "th" in fields and "sbase" not in fields else []
    found += [f"!{name}=124" for name in ("saddr", "vaddr2") if name in fields]
    if "imm" in fields:
        found += ["soffset_en", "imm&!soffset_en", "imm&soffset_en", "!imm&!soffset_en"]
    elif "sbase" in fields:
        offset = "ioffset" if "ioffset" in fields else "offset"
        for null in _NULLS[:2]:
            found += [
                f"{a}soffset={null}{b}" for a in ("", "!") for b in ("", f"&{offset}=0", f"&!{offset}=0")
            ]
    return [f"when={condition}" for condition in found]


def plain_candidates(encoding: Encoding, tokens: list[str]) -> Iterator[str]:
    """Simplest first. `tokens` are some of the texts that the codec has to print."""
    counts = list(dict.fromkeys(filter(None, map(register_count, tokens)))) or [1]
    halves = any(token.rstrip("|)").endswith((".l", ".h")) for token in tokens)
    for name, field in encoding.fields.items():
        is_smem_offset = name == "offset" and "imm" in encoding.fields
        if (REGISTER.fullmatch(name) and 5 <= field.bits <= 9 and not field.values) or is_smem_offset:
            yield from _registers(encoding, name + (".0-6" if is_smem_offset else ""), counts, halves)
            if (
                encoding.name == "VINTERP" and field.bits == 9
            ):  # Its sources are VGPRs whatever the top bit says.
                yield from _registers(encoding, f"{name}.0-7", counts, halves)
    if "saddr" in encoding.fields:  # gfx10's scratch has two codes for off.
        yield from ("operand(saddr,off=125,when=!saddr=127)", "word(off,when=saddr=127)")
    yield from _image_addresses(encoding, tokens)
    yield from _immediates(encoding)
    yield from ("word(vcc_lo/vcc)", "word(exec_lo/exec)")
    yield from (
        f"word({token})" for token in sorted(set(tokens)) if re.fullmatch("vcc|vcc_lo|exec|off|null", token)
    )


def _registers(encoding: Encoding, reference: str, counts: list[int], has_halves: bool) -> Iterator[str]:
    fields = encoding.fields
    name = reference.split(".")[0]
    bits = encoding.part(reference).bits
    index = int(name[-1]) if name[-1].isdigit() else None
    banks = ["", "acc=1"] + [f"acc={flag}" for flag in ("acc_cd",) if flag in fields]
    if "acc" in fields:
        banks += ["acc=acc"] if fields["acc"].bits == 1 else ["acc=acc.0", "acc=acc.1"]
    if has_halves:
        bits_tried = list(range(fields["op_sel"].bits)) if "op_sel" in fields else []
        # The result's own bit comes first: no sample of v_fmac_f16 has it, since LLVM misprints those.
        bits_tried = bits_tried[::-1] if name == "vdst" else bits_tried
        banks = ["", *([f"half=op_sel.{bit}" for bit in bits_tried] or ["half=top"])]
    shapes: list[tuple[str, str]] = []
    if (name[0] != "s" or "." in reference) and bits == 8:
        shapes += [("vgpr", "")] + ([("vgpr", f"scalar=s{index}")] if f"s{index}" in fields else [])
    if name == "vdsty" and bits == 7:
        shapes += [("vgpr", "parity=vdstx.0")]
    elif bits < 7:
        shapes += [("operand", f"scale={2 if bits == 6 else 4}")]
    elif name == "saddr":
        shapes += [("operand", option) for option in ("", "off=127", "off=125", "off=124")]
    else:
        shapes += [("operand", "")]
    options = itertools.product(
        shapes, _count_rules(encoding, name, counts), banks, _signs(encoding, name, index)
    )
    for (maker, shape), rule, bank, signs in options:
        yield spec(maker, reference, f"regs={rule}" if rule != "1" else "", shape, bank, signs)


def _count_rules(encoding: Encoding, name: str, counts: list[int]) -> list[str]:
    fields = encoding.fields
    rules = [str(count) for count in counts] + [
        f"wave64?{a}/{b}" for a, b in itertools.permutations(counts[:2], 2)
    ]
    if name in ("vaddr", "addr"):
        rules += ["offen+idxen"] if "offen" in fields else []
        rules += ["sve"] if "sve" in fields else []
        rules += (
            [f"saddr={null}?{pair}" for null in _NULLS for pair in ("1/2", "0/1")]
            if "saddr" in fields
            else []
        )
        rules += [*_IMAGE_RULES, "a16?11/8", "a16?12/9"] if "dim" in fields else []
    if name == "vdata":
        rules += [f"{min(counts)}+tfe"] if "tfe" in fields else []
        rules += ["texel", "gather"] if "dmask" in fields else []
    if name in ("src0", "src1") and len(counts) > 1:
        rules += [f"{selector}?8/8/6/6/4" for selector in ("cbsz", "blgp") if selector in fields]
        rules += [
            f"{selector}?16/16/12/12/8"
            for selector in ("op_sel", "op_sel_hi+op_sel_hi2")
            if "op_sel_hi" in fields
        ]
    return rules + ([f"en.{bit}" for bit in range(4)] if "en" in fields else [])


def _signs(encoding: Encoding, name: str, index: int | None) -> list[str]:
    fields = encoding.fields
    found = [""]
    if index is None or "src" not in name or name.startswith("scale"):
        return found
    if f"neg{name[-2]}" in fields:
        found += [f"neg=neg{name[-2]}.{index}"]
    if "neg" in fields:
        found += [f"neg=neg.{index}", f"sext=neg.{index}"]
        found += [f"neg=neg.{index},abs={other}.{index}" for other in ("abs", "neg_hi") if other in fields]
    elif f"src{index}_neg" in fields:
        found += [f"neg=src{index}_neg,abs=src{index}_abs", f"sext=src{index}_neg"]
        found += [f"sext=src{index}_sext"] if f"src{index}_sext" in fields else []
    return found


def _image_addresses(encoding: Encoding, tokens: list[str]) -> Iterator[str]:
    names = sorted(
        (name for name in encoding.fields if name.startswith("vaddr")), key=lambda name: (len(name), name)
    )
    if len(names) > 1:
        fields = "+".join(names)
        yield from (spec("addresses", fields, f"regs={rule}") for rule in _IMAGE_RULES)
        lists = (
            [register_count(item) for item in token.split(", ")] for token in tokens if token.startswith("[")
        )
        for sizes in sorted({"/".join(map(str, counts)) for counts in lists}):
            yield from (
                spec("addresses", fields, f"sizes={sizes}", when) for when in ("", "when=a16", "when=!a16")
            )


def _immediates(encoding: Encoding) -> Iterator[str]:
    fields = encoding.fields
    operands = [name for name in ("simm16", "sdata", "ssrc0", "ssrc1") if name in fields]
    offsets: list[str] = [name for name in ("offset", "ioffset") if name in fields]
    offsets += [f"{name}.0-{fields[name].bits - 2}" for name in offsets]
    for style in ("dec", "hex", "signed", "signed_hex", "short"):
        for name in operands + (offsets if "sbase" in fields else []):
            yield spec("number", name, f"style={style}")
        for name in offsets:
            yield spec("number", name, "" if style == "dec" else f"style={style}", "label=offset")
            yield spec("number", name, f"style={style}", "label=offset", "zero=1")
    if "offset0" in fields:
        yield from (f"number({name},label={name})" for name in ("offset0", "offset1"))
        yield from ("number(offset0+offset1,label=offset)", "swizzle()")
    if "simm16" in fields:
        yield from (
            "counters()",
            "dependency_counters()",
            "dependency_counters(without=hold_cnt)",
            "alu_delay()",
        )
        yield "number(simm16,when=simm16)"
    if "attr" in fields:
        yield from ("attribute(attr,attr_chan)", *(["interpolation_slot(vsrc)"] if "vsrc" in fields else []))
    if encoding.name == "VOP3":
        yield from ("attribute(src0.0-5,src0.6-7)", "interpolation_slot(src1)")
    if "lane_sel0" in fields:
        yield from ("dpp8()", "flag(fi:1,src0,shown=234,off=233)")
    yield "literal(style=inline)" if encoding.name == "SOPK" else "literal()"
    yield from ("literal(bits=16)", "literal(bits=64)", "pair()")
