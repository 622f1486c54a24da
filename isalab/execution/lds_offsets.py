"""What a DS instruction adds to its address."""

import re

from isalab.machine_code.instruction import Instruction

_TWO_ADDRESSES = re.compile(
    r"(?:read2|write2|wrxchg2|_2addr)(?P<far>st64|_stride64)?(?:_rtn)?_b(?P<bits>\d+)"
)


def is_two_address(mnemonic: str) -> bool:
    return bool(_TWO_ADDRESSES.search(mnemonic))


def lds_offsets(instruction: Instruction) -> list[int]:
    """In bytes, for each of a lane's accesses. The fields of two accesses count in values."""
    low, high = instruction.field("offset0"), instruction.field("offset1")
    if not (pair := _TWO_ADDRESSES.search(instruction.mnemonic)):
        return [high << 8 | low]
    stride = int(pair["bits"]) // 8 * (64 if pair["far"] else 1)
    return [low * stride, high * stride]
