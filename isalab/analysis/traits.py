"""What the checks need to know of an instruction: its classes and its registers, worked out once."""

import re
from collections.abc import Callable
from functools import cache, lru_cache
from typing import NamedTuple

from isalab.analysis import register_bits as bits
from isalab.analysis.pending import queues_of
from isalab.analysis.register_bits import bits_of
from isalab.kernels.costs import matrix_cost
from isalab.machine_code.instruction import Instruction
from isalab.machine_code.operands import Operand

_BY_NAME = {
    "trans": r"v_(exp|log|rcp|rsq|sqrt|sin|cos|tanh)_(iflag_|legacy_)?b?f\d+",
    "dot": r"v_dot\d.*",
    "dgemm": r"v_mfma_f64_.*",
    "sgemm": r"v_mfma_f32_\w+_f32",
    "xdl": r"v_(mfma|smfmac|wmma|swmmac)_(?!\w*_f(32|64)$|f64).*",
    "sampler": r"image_(sample|gather4|msaa_load|bvh).*",
    "barrier": r"s_barrier(_signal(_isfirst)?)?",
    "takes_carry": r"v_(dual_)?(cndmask|addc|subb|subbrev|add_co_ci|sub_co_ci|subrev_co_ci|div_fmas)_.*",
    "indexes_registers": r"v_movrel.*|v_swaprel.*|s_movrel.*|s_set_gpr_idx_on",
}
_HARDWARE_REGISTERS = {1: "mode", 2: "status", 3: "trapsts", 4: "state_priv"}
_VSKIP_BIT = 28
_DATA_FIELDS = ("vdata", "data", "vsrc", "data0", "data1")
_HALF_ACCESS = re.compile(r".*(_d16_hi.*|_d16(_[biu]\d+|_format_x|_x)?|(store|write)_(b8|b16|byte|short))")
_CYCLES_PER_PASS = 4
_ALU_COUNTERS = ("va_vdst", "va_sdst", "va_vcc", "sa_sdst")  # Those of s_wait_alu that the checks follow.


class Kind(NamedTuple):
    """All that decides which rules apply to an instruction."""

    mnemonic: str
    tags: frozenset[str]  # The classes that it is in.
    passes: int | None  # Of a matrix instruction.


class Traits:
    """`reads` and `writes` are register bits. `alu_waits` are the ALU counters that it drains."""

    __slots__ = ("alu_waits", "instruction", "kind", "parts", "queues", "reads", "tags", "waits", "writes")

    def __init__(self, instruction: Instruction) -> None:
        self.instruction = instruction
        self.tags = _tags_by_name(instruction.mnemonic, instruction.encoding, instruction.group)
        self.queues = queues_of(instruction)
        self.waits: dict[str, int] = {}
        self.alu_waits: list[str] = []
        if "wait" in self.tags:
            limits, is_idle = instruction.waits, instruction.mnemonic == "s_wait_idle"
            self.waits = {name: limit for name, limit in limits.items() if "_" not in name}  # Memory's.
            self.alu_waits = [name for name in _ALU_COUNTERS if is_idle or limits.get(name) == 0]
        self.reads: int = bits_of(instruction.reads)
        self.writes: int = bits_of(instruction.writes)
        self.parts: dict[str, int] = {}
        passes = None
        if "matrix" in self.tags:
            cost = matrix_cost(instruction)
            passes = cost.cycles // _CYCLES_PER_PASS if cost else None
        if instruction.memory:
            self._narrow_to_halves()
        elif "16" in instruction.mnemonic and "mac" not in instruction.mnemonic and instruction.operands:
            result, *sources = instruction.operands
            if result.is_written and result.register and result.register.half is not None:
                self.reads &= ~_bits(result) | self.fields(*(source.field for source in sources))
        if extra := _tags_by_operands(instruction, self.tags):
            self.tags |= extra
        self.kind = Kind(instruction.mnemonic, self.tags, passes)

    def part(self, name: str) -> int:
        """The registers that a word of the rule table stands for."""
        if (found := self.parts.get(name)) is None:
            found = self.parts[name] = _PARTS[name](self)
        return found

    def fields(self, *names: str) -> int:
        found = 0
        for operation in self.instruction.operations:
            for operand in operation.operands:
                if operand.field in names:
                    found |= _bits(operand)
        return found

    def _narrow_to_halves(self) -> None:
        """A load keeps the rest of its register without reading it, and a 16-bit access touches one half."""
        half = _half_of(self.instruction.mnemonic)
        self.reads &= ~bits.VGPRS
        for operand in self.instruction.operands:
            own = _bits(operand) & bits.VGPRS
            if operand.is_written and "load" in self.tags:
                self.writes &= ~own | half
            elif operand.is_read:
                self.reads |= own & half if operand.field in _DATA_FIELDS else own


traits_of = lru_cache(maxsize=1 << 17)(Traits)


def _bits(operand: Operand) -> int:
    return bits_of(operand.names)


@cache
def _half_of(mnemonic: str) -> int:
    return bits.LOW_HALVES << ("_d16_hi" in mnemonic) if _HALF_ACCESS.fullmatch(mnemonic) else -1


@cache
def _tags_by_name(mnemonic: str, encoding: str, group: str) -> frozenset[str]:
    tags = {group.lower(), *(tag for tag, pattern in _BY_NAME.items() if re.fullmatch(pattern, mnemonic))}
    tags |= {"valu"} if group == "MATRIX" else {"memory"} if group in ("VMEM", "LDS", "EXPORT") else set()
    tags |= {"dpp"} if "DPP" in encoding else set()
    tags |= {"load"} if re.search(r"_(load|read\d?(st64)?|sample|gather4)(_|$)", mnemonic) else set()
    return frozenset(tags)


def _tags_by_operands(instruction: Instruction, tags: frozenset[str]) -> frozenset[str]:
    found = {}
    if memory := instruction.memory:
        data = next((own for own in instruction.operands if own.field in _DATA_FIELDS and own.is_read), None)
        offset = instruction.operand("soffset")
        is_wide = data is not None and len(data.names) > 2 and memory.access in ("store", "atomic")
        found = {
            "to_lds": memory.to_lds,
            "lds_access": memory.space == "lds" and memory.access != "other",
            "lds_write": memory.space == "lds" and memory.access in ("store", "atomic"),
            "gds": memory.space == "gds",
            "wide_store": is_wide and "vmem" in tags and memory.space != "image",
            "sgpr_offset": is_wide and offset is not None and bool(offset.names),
        }
    elif "matrix" in tags:
        formats = (
            instruction.field("op_sel"),
            instruction.field("op_sel_hi") | instruction.field("op_sel_hi2") << 2,
        )
        found = {
            "slow": instruction.mnemonic.endswith("iu8")
            or ("f8f6f4" in instruction.mnemonic and min(formats) < 2)
        }
    elif "valu" in tags and instruction.encoding not in ("VOP1", "VOP2", "VOPC"):
        # Bit 3 of op_sel picks the high half of the result, and bit 2 a byte of an FP8 or FP4 result.
        picks = (
            12
            if re.fullmatch(r"v_cvt_((scalef32_)?sr_(fp|bf)8|scalef32_pk_fp4)_.*", instruction.mnemonic)
            else 8
        )
        moved = instruction.encoding == "VOP3" and instruction.field("op_sel") & picks
        found = {
            "moves_result": bool(moved or instruction.field("dst_sel", 6) != 6),
            "reads_high_half": instruction.encoding == "VOP3P"
            and bool(instruction.field("op_sel_hi") & 1)
            and not re.match("v_accvgpr|v_dot[48]", instruction.mnemonic),
        }
    elif instruction.mnemonic.startswith(("s_setreg", "s_getreg")):
        word = instruction.field("simm16")
        name, low = _HARDWARE_REGISTERS.get(word & 63, ""), word >> 6 & 31
        sets = instruction.mnemonic.startswith("s_set") and low <= _VSKIP_BIT <= low + (word >> 11)
        found = {name: bool(name), "sets_vskip": name == "mode" and sets}
    return frozenset(tag for tag, holds in found.items() if holds)


def _carry(traits: Traits) -> int:
    if "takes_carry" not in traits.tags:
        return 0
    is_third = "div_fmas" not in traits.instruction.mnemonic
    return (
        traits.fields("src2", "vsrcx2", "vsrcy2") & bits.SGPRS if is_third else 0
    ) or traits.reads & bits.VCC


def _constants(traits: Traits) -> int:
    has_carry_third = "takes_carry" in traits.tags and "div_fmas" not in traits.instruction.mnemonic
    return traits.fields("src0", "src1", "vsrc0", "vsrc1", *["src2"] * (not has_carry_third)) & ~bits.VGPRS


def _is_sparse(traits: Traits) -> bool:
    """A sparse matrix instruction adds to its result, and its third source is the index."""
    return traits.instruction.mnemonic.startswith(("v_smfmac", "v_swmmac"))


def _flags(traits: Traits) -> int:
    found = 0
    for operand in traits.instruction.operands:
        if operand.register and operand.register.bank in ("vccz", "execz"):
            found |= _bits(operand)
    return found


_PARTS: dict[str, Callable[[Traits], int]] = {
    "any": lambda _: bits.ANY,
    "exec": lambda _: bits.EXEC,
    "vcc": lambda _: bits.VCC,
    "m0": lambda _: bits.M0,
    "hwreg": lambda own: bits_of((f"hwreg{own.instruction.field('simm16') & 63}",)),
    "written_vgprs": lambda own: own.writes & bits.VGPRS,
    "written_arch_vgprs": lambda own: own.writes & bits.ARCH_VGPRS,
    "written_sgprs": lambda own: own.writes & bits.SGPRS,
    "written_vcc": lambda own: own.writes & bits.VCC,
    "written_exec": lambda own: own.writes & bits.EXEC,
    "written_flags": lambda own: own.writes & (bits.VCC | bits.EXEC),
    "written_m0": lambda own: own.writes & bits.M0,
    "read_vgprs": lambda own: own.reads & bits.VGPRS,
    "read_sgprs": lambda own: own.reads & bits.SGPRS,
    "vgprs": lambda own: (own.reads | own.writes) & bits.VGPRS,
    "src0": lambda own: own.fields("src0", "vsrc0"),
    "src1": lambda own: own.fields("src1", "vsrc1"),
    "data": lambda own: own.fields(*_DATA_FIELDS),
    "ab": lambda own: own.fields(
        "src0", "vsrc0", "src1", "vsrc1", "scale_src0", "scale_src1", *["src2"] * _is_sparse(own)
    ),
    "abd": lambda own: own.fields("src0", "src1", "vdst", *["src2"] * _is_sparse(own)) & bits.VGPRS,
    "c": lambda own: own.fields("vdst" if _is_sparse(own) else "src2") & bits.VGPRS,
    "carry": _carry,
    "constants": _constants,
    "flags": _flags,
}
