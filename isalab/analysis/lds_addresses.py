"""The LDS addresses of a workgroup's first lane, where they are the same on every path and trip."""

import re
from collections.abc import Callable
from functools import cache

from isalab.analysis.dataflow import solve
from isalab.analysis.subject import Subject
from isalab.execution.lds_offsets import lds_offsets
from isalab.kernels.program import Block
from isalab.machine_code.instruction import Instruction

_WORD = 0xFFFFFFFF
_OPERATIONS: dict[str, Callable[..., int]] = {
    r"[sv]_mov_b32|v_readfirstlane_b32": lambda a: a,
    r"s_movk_i32": lambda a: (a & 0xFFFF ^ 0x8000) - 0x8000,
    r"[sv]_add_(co_|nc_)?[iu]32": lambda a, b: a + b,
    r"[sv]_sub_(co_|nc_)?[iu]32": lambda a, b: a - b,
    r"[sv]_and_b32": lambda a, b: a & b,
    r"[sv]_or_b32": lambda a, b: a | b,
    r"[sv]_xor_b32": lambda a, b: a ^ b,
    r"s_lshl_b32": lambda a, b: a << (b & 31),
    r"s_lshr_b32": lambda a, b: a >> (b & 31),
    r"v_lshlrev_b32": lambda a, b: b << (a & 31),
    r"v_lshrrev_b32": lambda a, b: b >> (a & 31),
    r"s_mul_i32|v_mul_lo_u32|v_mul_(u32_u|i32_i)24": lambda a, b: a * b,
    r"v_mad_(u32_u|i32_i)24": lambda a, b, c: a * b + c,
    r"v_lshl_add_u32": lambda a, b, c: (a << (b & 31)) + c,
    r"v_lshl_or_b32": lambda a, b, c: a << (b & 31) | c,
    r"v_add_lshl_u32": lambda a, b, c: (a + b) << (c & 31),
    r"v_add3_u32": lambda a, b, c: a + b + c,
    r"v_and_or_b32": lambda a, b, c: a & b | c,
    r"v_bitop3_b32": lambda a, b, c, table: sum(
        (table >> (a >> bit & 1) * 4 + (b >> bit & 1) * 2 + (c >> bit & 1) & 1) << bit for bit in range(32)
    ),
    r"v_bfe_u32": lambda a, b, c: a >> (b & 31) & (1 << (c & 31)) - 1,
}
_Values = dict[str, int]


class LdsAddresses:
    def __init__(self, subject: Subject) -> None:
        self._program = subject.program
        self._bytes: dict[int, list[range]] = {}
        start = {"v0": 0} if subject.program.descriptor else {}
        solve(subject.blocks, start, self._through, lambda one, other: dict(one.items() & other.items()))
        self._loads: dict[int, set[int]] = {}  # By each dword that they write.
        for index, spans in self._bytes.items():
            if spans and (own := subject.traits[index]) and "to_lds" in own.tags:
                for dword in range(spans[0].start // 4, spans[0].stop // 4):
                    self._loads.setdefault(dword, set()).add(index)

    def knows(self, index: int) -> bool:
        return bool(self._bytes.get(index))

    def loads_into(self, access: int) -> set[int]:
        """The loads to LDS of the lane's wave that are known to write where its access starts."""
        return set().union(*(self._loads.get(span.start // 4, ()) for span in self._bytes.get(access, ())))

    def _through(self, block: Block, values: _Values) -> _Values:
        values = dict(values)
        for index in range(block.start, block.end):
            own = self._program.instructions[index]
            if own is None or own.flow == "call":
                values.clear()
                continue
            if own.memory:
                self._bytes[index] = _bytes_of(own, values)
            result = _result(own, values) if _operation(own.mnemonic, own.encoding) else None
            for name in own.writes:
                values.pop(name, None)
            if result is not None and own.operands[0].names:
                values[own.operands[0].names[0]] = result
        return values


@cache
def _operation(mnemonic: str, encoding: str) -> Callable[..., int] | None:
    found = (function for pattern, function in _OPERATIONS.items() if re.fullmatch(pattern, mnemonic))
    return None if "_" in encoding else next(found, None)  # DPP and SDWA change the sources.


def _result(own: Instruction, values: _Values) -> int | None:
    sources = [
        values.get(operand.names[0]) if operand.names else operand.value
        for operand in own.operands
        if not operand.is_written
    ]
    sources += [table] if isinstance(table := own.modifiers.get("bitop3"), int) else []
    function = _operation(own.mnemonic, own.encoding)
    if function is None or None in sources or len(sources) != function.__code__.co_argcount:
        return None
    return function(*sources) & _WORD


def _bytes_of(own: Instruction, values: _Values) -> list[range]:
    if own.memory and own.memory.to_lds:
        if "m0" not in own.reads or (base := values.get("m0")) is None:
            return []
        start = (base & 0x3FFFF) + own.field("offset")
        return [range(start, start + own.wave * (16 if own.mnemonic.endswith(("x3", "x4")) else 4))]
    address = own.operand("addr")
    if (
        own.group != "LDS"
        or not address
        or not address.names
        or (base := values.get(address.names[0])) is None
    ):
        return []
    return [range(start := base + offset & _WORD, start + 1) for offset in lds_offsets(own)]
