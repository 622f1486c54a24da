"""A form is one opcode of one encoding."""

from dataclasses import dataclass
from typing import NamedTuple

from isalab.machine_code.bitfields import Encoding
from isalab.machine_code.pieces import Check, Piece
from isalab.machine_code.syntax import PAIR, render


class Operand(NamedTuple):
    field: str | None
    bits: int | None
    format: str | None = None
    operand_type: str | None = None


@dataclass(frozen=True, eq=False)
class Form:
    mnemonic: str
    encoding: Encoding
    opcode: int
    # The bits that make an instruction this form.
    mask: int
    value: int
    pieces: tuple[Piece, ...]
    checks: tuple[Check, ...]
    suffix: str = ""  # LLVM's, such as _e64.
    second: str | None = None  # The other mnemonic of a dual instruction.
    usual: int = 0  # What LLVM writes in bits that it takes any value in.

    def text(self, word: int) -> str:
        text = self.mnemonic + self.suffix + render(self.pieces, word)
        return text.replace(PAIR, f"{PAIR} {self.second}") if self.second else text


@dataclass(frozen=True)
class Description:
    """What the instruction table says about a mnemonic in one encoding."""

    mnemonic: str
    encoding: str
    opcode: int
    group: str | None
    operands: tuple[Operand, ...]
    aliases: tuple[str, ...] = ()
    description: str | None = None
