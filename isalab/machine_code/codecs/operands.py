"""Codecs of registers and sources."""

import re
from functools import cache, cached_property

from isalab.machine_code.bitfields import Bits, Encoding
from isalab.machine_code.codecs.base import (
    INVALID,
    LITERAL32,
    LITERAL64,
    VALID,
    Check,
    Codec,
    Context,
    Encoded,
    Names,
    Refusal,
    field_names,
    literal_bits,
)
from isalab.machine_code.codecs.classes import SIGN_LETTERS, class_refusal, scalar_code, scalar_register
from isalab.machine_code.codecs.constants import (
    INLINE_CODES,
    LITERAL64_CODE,
    LITERAL_CODE,
    TYPES,
    constant_bits,
    fits,
    inline_text,
    literal64_text,
    literal_text,
)
from isalab.machine_code.codecs.register_counts import count_mask, register_count
from isalab.machine_code.items import Item, NumberItem, RegisterItem
from isalab.machine_code.registers import Register

FIRST_VGPR = 256
_ONE_BIT = re.compile(r"[a-z]+(\.\d)?")


class RegisterCodec(Codec):
    """An operand that has a code: 0 to 255 for scalars and constants, and from 256 for vector registers.

    `regs` is a rule of `register_count`. `acc`, `half`, `neg`, `abs` and `sext` name the bits that say so.
    `accepts` has a letter of `classes.CLASSES` for each thing that the assembler takes here.
    `sizes` are widths that it takes whatever `regs` says.
    `use` is "r", "w" or "rw".
    """

    def __init__(
        self,
        context: Context,
        field: str,
        regs: str = "1",
        acc: str = "0",
        half: str = "",
        type: str = "b32",
        accepts: str = "",
        use: str = "r",
        sizes: str = "",
        **signs: str,
    ) -> None:
        self.encoding, self.names = encoding, _ = context
        self.part, self.fields = encoding.part(field), field_names(field)
        self.type, self.accepts, self.use = type, accepts, use
        self.count = self.registers = register_count(encoding, regs)
        self.fixed_count = int(regs) if regs.isdigit() else None
        self._sizes = [int(size) for size in sizes.split("/") if size]
        self.acc, self.half, self._regs = acc, half, regs
        self.signs = {name: encoding.part(reference).mask for name, reference in signs.items()}
        self._any_sign = sum(self.signs.values())
        self._acc_bit, self._half_bit = encoding.mask_of(acc), encoding.mask_of(half)
        self.mask = (
            self.part.mask | count_mask(encoding, regs) | self._acc_bit | self._half_bit | self._any_sign
        )
        self.absent: int | None = None

    def code(self, word: int) -> int:
        raise NotImplementedError

    def place(self, code: int) -> tuple[int, int]:
        """The mask and the bits that give this code."""
        raise NotImplementedError

    def register(self, word: int) -> Register | None:
        code, count = self.code(word), self.count(word)
        if not count or self.part.of(word) == self.absent:
            return None
        if code < FIRST_VGPR:
            return scalar_register(self.names, code, count)
        index = code - FIRST_VGPR
        if self.half == "top":
            return Register("v", index & 127, 1, index >> 7)
        if self.half:
            return Register("v", index, 1, int(word & self._half_bit != 0))
        return Register("a" if self.acc == "1" or word & self._acc_bit else "v", index, count)

    def constant(self, word: int) -> int | None:
        """The bits of an inline constant or a literal, as wide as the operand's type."""
        code, literal = self.code(word), word >> 8 * self.encoding.size
        if not self.count(word) or self.register(word) or self.part.of(word) == self.absent:
            return None
        if code == LITERAL_CODE:
            return literal % 2**32 << 32 * (self.type == "f64")
        return literal % 2**64 if code == LITERAL64_CODE else TYPES[self.type].inline.get(code)

    def show(self, word: int) -> str:
        text = self._plain(word)
        if not word & self._any_sign:
            return text
        if word & self.signs.get("sext", 0):
            return f"sext({text})"
        if word & self.signs.get("abs", 0):
            return f"-|{text}|" if word & self.signs.get("neg", 0) else f"|{text}|"
        # A minus before a number would read as another number.
        return f"neg({text})" if text[0] in "-0123456789" else f"-{text}"

    def _plain(self, word: int) -> str:
        if register := self.register(word):
            return str(register)
        code, literal = self.code(word), word >> 8 * self.encoding.size
        if not self.count(word) or self.part.of(word) == self.absent:
            return "off"
        if code in INLINE_CODES:
            return inline_text(code, self.type)
        if code == LITERAL_CODE:
            return literal_text(literal % 2**32, self.type)
        if code == LITERAL64_CODE:
            return literal64_text(literal % 2**64, self.type)
        return f"/*reserved code {code}*/"

    def encode(self, item: Item) -> Encoded:
        if item.text == "off" and self.absent is not None:
            return Encoded(self.part.mask, self.part.put(0, self.absent))
        if item.text == "off" and self.fixed_count is None:
            return Encoded(self._presence.mask, 0, 0)
        if not isinstance(item, RegisterItem | NumberItem) or item.text == "off":
            raise class_refusal(self.accepts, "", item.text)
        given = [name for name in ("neg", "abs", "sext") if getattr(item, name)]
        lacking = [name for name in given if SIGN_LETTERS[name] not in self.accepts]
        # With no bits for them, signs are applied to a number itself.
        folds = (
            isinstance(item, NumberItem)
            and not self.signs
            and "l" in self.accepts
            and "f" in self.type
            and not item.sext
        )
        if lacking and not folds:
            raise Refusal("modifier", f"this operand takes no {lacking[0]}")
        found = self._register(item) if isinstance(item, RegisterItem) else self._number(item, bool(lacking))
        signs = sum(self.signs.get(name, 0) for name in given)
        return found._replace(mask=found.mask | self._any_sign, bits=found.bits | signs)

    def takes_count(self, count: int, word: int) -> bool:
        return count == self.count(word) or count in self._sizes

    @cached_property
    def _presence(self) -> Bits:
        """The bit that says whether the operand is there, if only the operand says so."""
        is_own = _ONE_BIT.fullmatch(self._regs) and self._regs.split(".")[0] in self.encoding.fields
        return self.encoding.bits(self._regs) if is_own else Bits(())

    def _register(self, item: RegisterItem) -> Encoded:
        register, scalar = item.register, None
        if register.is_vector:
            mask, bits = self._vector(register)
        else:
            code = scalar_code(self.names, register, self.accepts)
            mask, bits = self.place(code)
            scalar = None if register.bank in ("null", "lds_direct") or self.use == "w" else register
        if register.has_any_width:
            return Encoded(mask, bits, None, scalar)
        if self.fixed_count is None:
            return Encoded(mask | self._presence.mask, bits | self._presence.mask, register.count, scalar)
        if not self.takes_count(register.count, 0):
            raise width_refusal(register, self.fixed_count)
        return Encoded(mask, bits, None, scalar)

    def _vector(self, register: Register) -> tuple[int, int]:
        bank, index, count, half = register
        letter = bank if half is None else "H"
        if letter not in self.accepts:
            raise class_refusal(self.accepts, letter, str(register))
        if index + count > FIRST_VGPR and not self.names.has_high_vgprs:
            raise Refusal("register", f"{register} runs past {bank}255")
        if index >= 128 and "V" not in self.accepts:
            raise Refusal("operand", "the short encodings of 16-bit operations reach only v0 to v127")
        may_be_odd = "o" in self.accepts and (count == 1 or self.fixed_count or not self.names.aligns_vgprs)
        if index % 2 and not may_be_odd:
            even = register._replace(first=index - 1)
            raise Refusal("alignment", f"{register} must start at an even register", str(even))
        mask, bits = self.place(FIRST_VGPR + index + (128 if half and self.half == "top" else 0))
        if half is not None:
            mask, bits = mask | self._half_bit, bits | self._half_bit * half
        return mask | self._acc_bit, bits | self._acc_bit * (bank == "a")

    def _number(self, item: NumberItem, folds_signs: bool) -> Encoded:
        if item.pending is not None:
            if "l" not in self.accepts:
                raise Refusal("symbol", f"{item.text} is no register, and has no value at this point")
            return self._literal(0, 2 if "L" in self.accepts and item.forced != 32 else 1, item.pending)
        if "c" not in self.accepts and "l" not in self.accepts:
            raise class_refusal(self.accepts, "c", item.text)
        kind, value = TYPES[self.type], constant_bits(item, self.type, folds_signs)
        is_short = fits(item.value, 32) and not item.is_float
        if (
            self.type == "f64" and is_short and (item.forced or value not in kind.codes)
        ):  # It is the high half.
            value = value % 2**32 << 32
        if value in kind.codes and not item.forced and "c" in self.accepts:
            return Encoded(*self.place(kind.codes[value]))
        if "l" not in self.accepts:
            raise Refusal("literal", f"{item.text} is no inline constant, and this operand takes no literal")
        if kind.compared_bits < 64:
            return self._literal(value, 1)
        if self.type == "i64" and item.is_float and value not in kind.codes:
            raise Refusal("literal", "a 64-bit integer operand takes no float but the inline ones")
        needs_both = value % 2**32 if self.type == "f64" else value >> 31
        if "L" in self.accepts and (item.forced or needs_both):
            return self._literal(item.value if is_short and item.forced else value, 2)
        if not (is_short or item.is_float or (self.type == "f64" and "L" in self.accepts)):
            raise Refusal("literal", f"{item.text} does not fit in a literal's 32 bits")
        if self.type == "i64":
            return self._literal(value, 1)
        caveat = f"{item.text} loses its low 32 bits as a literal" if needs_both else ""
        return self._literal(value >> 32, 1)._replace(caveat=caveat)

    def _literal(self, value: int, dwords: int, pending: object = None) -> Encoded:
        mask, bits = self.place(LITERAL_CODE if dwords == 1 else LITERAL64_CODE)
        literal_mask, literal = literal_bits(self.encoding, value, dwords)
        scalar = ("literal", TYPES[self.type].compared_bits == 64, pending)
        return Encoded(mask | literal_mask, bits | literal, None, scalar)


def width_refusal(register: Register, count: int) -> Refusal:
    if not count:
        return Refusal("width", "with these operands and modifiers, this one must be off", "off")
    wanted = f"{count} registers" if count > 1 else "one register"
    instead = str(Register(register.bank, register.first, count))
    return Refusal("width", f"this operand takes {wanted}, and {register} is {register.count}", instead)


class Vgpr(RegisterCodec, kind="vgpr"):
    """A field that numbers a VGPR.

    With the bit `scalar` (SDWA) it holds an operand code instead. With `parity` (VOPD) it lacks its lowest
    bit, which is the opposite of that one.
    """

    def __init__(self, context: Context, field: str, scalar: str = "", parity: str = "", **rest: str) -> None:
        super().__init__(context, field, **rest)
        self._scalar, self._parity = context.encoding.mask_of(scalar), context.encoding.mask_of(parity)
        self.mask |= self._scalar | self._parity
        if not scalar and not parity and (self.fixed_count or 0) > 1:
            self.check = Check(
                self.part, _verdicts(context.names, 512, 1, self.fixed_count, "v")[FIRST_VGPR:]
            )

    def code(self, word: int) -> int:
        if self._parity:
            return 2 * self.part.of(word) + (not word & self._parity) + FIRST_VGPR
        return self.part.of(word) + (0 if word & self._scalar else FIRST_VGPR)

    def place(self, code: int) -> tuple[int, int]:
        mask, number = self.part.mask | self._scalar | self._parity, code % FIRST_VGPR
        if self._parity:
            return mask, self.part.put(self._parity * (1 - number % 2), number // 2)
        return mask, self.part.put(self._scalar * (code < FIRST_VGPR), number)


class Coded(RegisterCodec, kind="operand"):
    """A field that holds an operand code, or one divided by `scale`. The code `off` means no operand.

    `takes` has a letter for each class that decodes: scalar and vector registers, constants, literal and
    64-bit Literal.
    """

    def __init__(
        self, context: Context, field: str, scale: str = "1", off: str = "", takes: str = "svc", **rest: str
    ) -> None:
        super().__init__(context, field, **rest)
        self._scale, self.takes = int(scale), takes
        verdicts = bytearray(_verdicts(context.names, 1 << self.part.bits, self._scale, self.count(0), takes))
        if off:
            self.absent = int(off)
            verdicts[self.absent] = VALID
        self.check = Check(self.part, bytes(verdicts))
        self.mask |= 2**64 - 1 << 8 * context.encoding.size

    def restrict(self, encoding: Encoding, condition: str) -> None:
        super().restrict(encoding, condition)
        # An operand that is not printed where it is null may still be written so.
        if condition == f"!{self.fields[0]}={self.names.value_of('scalars', 'null')}":
            self.accepts += "n"

    def code(self, word: int) -> int:
        return self.part.of(word) * self._scale

    def place(self, code: int) -> tuple[int, int]:
        return self.part.mask, code // self._scale << self.part.offset & self.part.mask


@cache
def _verdicts(names: Names, values: int, scale: int, count: int, takes: str) -> bytes:
    def verdict(code: int) -> int:
        if code == LITERAL_CODE:
            return LITERAL32 if "l" in takes else INVALID
        if code == LITERAL64_CODE and "L" in takes:
            return LITERAL64
        if code in INLINE_CODES:
            return "c" in takes
        return "s" in takes and scalar_register(names, code, max(count, 1)) is not None

    codes = range(0, values * scale, scale)
    vgpr_end = (2 * FIRST_VGPR + 1 - (1 if names.has_high_vgprs else count)) * ("v" in takes)
    return bytes([verdict(code) if code < FIRST_VGPR else code < vgpr_end for code in codes])
