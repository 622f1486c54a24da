"""Codecs of the 16-bit operands that pack several settings. Each also takes a plain number."""

from collections.abc import Mapping

from isalab.machine_code.bitfields import Bits
from isalab.machine_code.codecs.base import Codec, Context, Encoded, Refusal, integer, within
from isalab.machine_code.codecs.modifiers import named_value
from isalab.machine_code.items import Call, Calls, Item

_DEPENDENCY_COUNTERS = {
    "hold_cnt": "7",
    "sa_sdst": "0",
    "va_vdst": "12-15",
    "va_sdst": "9-11",
    "va_ssrc": "8",
    "va_vcc": "1",
    "vm_vsrc": "2-4",
}
_DEPENDENCIES = (
    "NO_DEP",
    *(f"VALU_DEP_{distance}" for distance in range(1, 5)),
    *(f"TRANS32_DEP_{distance}" for distance in range(1, 4)),
    "FMA_ACCUM_CYCLE_1",
    *(f"SALU_CYCLE_{cycles}" for cycles in range(1, 4)),
)
_SKIPS = ("SAME", "NEXT", *(f"SKIP_{count}" for count in range(1, 5)))
_DELAYS = {"instid0": (0, 15, _DEPENDENCIES), "instskip": (4, 7, _SKIPS), "instid1": (7, 15, _DEPENDENCIES)}
_INDEXED = ("SRC0", "SRC1", "SRC2", "DST")
_VERSIONS = {0: "UC_VERSION_GFX7", 4: "UC_VERSION_GFX10", 6: "UC_VERSION_GFX11", 9: "UC_VERSION_GFX12"}
_VERSION_BITS = {0x2000: "UC_VERSION_W64_BIT", 0x4000: "UC_VERSION_W32_BIT", 0x8000: "UC_VERSION_MDP_BIT"}
VERSION_SYMBOLS = {name: value for value, name in (_VERSIONS | _VERSION_BITS).items()}


class ControlWord(Codec):
    largest: int | None = None  # Of a plain number. Without it, LLVM keeps the low bits of any.

    def __init__(self, context: Context, field: str = "simm16") -> None:
        self.part, self.fields, self.names = context.encoding.part(field), (field,), context.names
        self.mask = self.part.mask

    def value(self, word: int) -> int:
        return self.part.of(word)

    def number(self, calls: tuple[Call, ...]) -> int:
        raise Refusal("operand", "this must be a number")

    def encode(self, item: Item) -> Encoded:
        value = self.number(item.calls) if isinstance(item, Calls) else integer(item)
        if self.largest:
            within("this number", value, 0, self.largest)
        kept = value % (1 << self.part.bits)
        caveat = "" if -(2**15) <= value <= kept else f"{item.text} does not fit, and is encoded as {kept}"
        return Encoded(self.mask, self.part.put(0, kept), caveat=caveat)


def _only(calls: tuple[Call, ...], name: str) -> tuple[int | str, ...]:
    if len(calls) > 1 or calls[0].name != name:
        raise Refusal("operand", f"this must be {name}(...) or a number")
    return calls[0].arguments


class Counters(ControlWord, kind="counters"):
    """Limits to wait for. One at its maximum waits for nothing and is left out, unless all are."""

    def __init__(self, context: Context, counters: Mapping[str, Bits] | None = None) -> None:
        super().__init__(context)
        self.counters = counters or context.names.wait_bits
        self.used = sum(bits.mask for bits in self.counters.values())

    def limits(self, word: int) -> dict[str, int]:
        return {name: bits.of(word) for name, bits in self.counters.items() if ~word & bits.mask}

    def show(self, word: int) -> str:
        limits = self.limits(word) or {name: bits.of(word) for name, bits in self.counters.items()}
        return " ".join(f"{name}({limit})" for name, limit in limits.items())

    def explain(self, word: int) -> str:
        limits = self.limits(word)
        idle = [
            f"{name} at its maximum of {bits.of(word)}"
            for name, bits in self.counters.items()
            if name not in limits
        ]
        return f"{self.show(word)}, with {' and '.join(idle)}" if idle else self.show(word)

    def number(self, calls: tuple[Call, ...]) -> int:
        word = self.used
        for written, arguments in calls:
            name = written.removesuffix("_sat")
            if name not in self.counters or len(arguments) != 1:
                raise Refusal(
                    "name", f"the counters here are {', '.join(self.counters)}, each with one limit"
                )
            bits, limit = self.counters[name], arguments[0]
            most = bits.of(bits.mask)
            if name != written and limit not in range(most):
                limit = most
            word = word & ~bits.mask | bits.place(within(name, limit, 0, most))
        return word


def draining(*counters: str) -> int:
    """The operand of `s_wait_alu` or `s_waitcnt_depctr` that waits for these counters alone."""
    spans = ([int(end) for end in _DEPENDENCY_COUNTERS[name].split("-")] for name in counters)
    return 0xFFFF & ~sum((2 << span[-1]) - (1 << span[0]) for span in spans)


class DependencyCounters(Counters, kind="dependency_counters"):
    def __init__(self, context: Context, without: str = "") -> None:
        spans = {name: span for name, span in _DEPENDENCY_COUNTERS.items() if name != without}
        bits = {f"depctr_{name}": context.encoding.bits(f"simm16.{span}") for name, span in spans.items()}
        super().__init__(context, bits)

    def show(self, word: int) -> str:
        return hex(word & 0xFFFF) if word & 0xFFFF & ~self.used else super().show(word)

    def number(self, calls: tuple[Call, ...]) -> int:
        if len({call.name for call in calls}) < len(calls):
            raise Refusal("operand", "a counter is named twice")
        return super().number(calls)


class AluDelay(ControlWord, kind="alu_delay"):
    def show(self, word: int) -> str:
        named = (
            f"{label}({names[value] if value < len(names) else '/* invalid */'})"
            for label, (shift, ones, names) in _DELAYS.items()
            if (value := word >> shift & ones)
        )
        return " | ".join(named) or "0"

    def number(self, calls: tuple[Call, ...]) -> int:
        word = 0
        for label, arguments in calls:
            if label not in _DELAYS:
                raise Refusal("name", f"the parts of a delay are {', '.join(_DELAYS)}")
            shift, _, names = _DELAYS[label]
            if len(arguments) != 1 or arguments[0] not in names:
                raise Refusal("name", f"{label} takes one of {', '.join(names)}")
            word |= names.index(arguments[0]) << shift
        return word


class HardwareRegister(ControlWord, kind="hardware_register"):
    largest = 0xFFFF

    def show(self, word: int) -> str:
        name = self.names.tables["hardware_registers"].get(word & 63, str(word & 63)).split()[0]
        offset, size = word >> 6 & 31, (word >> 11 & 31) + 1
        return f"hwreg({name})" if (offset, size) == (0, 32) else f"hwreg({name}, {offset}, {size})"

    def number(self, calls: tuple[Call, ...]) -> int:
        arguments = _only(calls, "hwreg")
        if len(arguments) not in (1, 3):
            raise Refusal("operand", "hwreg takes a register, or a register, a bit offset and a width")
        name, offset, size = (*arguments, 0, 32)[:3]
        number = named_value(self.names, "hardware_registers", name) if isinstance(name, str) else name
        low = within("the register", number, 0, 63) | within("the offset", offset, 0, 31) << 6
        return low | within("the width", size, 1, 32) - 1 << 11


class Message(ControlWord, kind="message"):
    """Before gfx11 a message has four bits, and some have an operation and a stream."""

    largest = 0xFFFF

    def _operations(self, message: int) -> str | None:
        name = self.names.tables["messages"].get(message, "")
        return name if name in self.names.tables else None

    def show(self, word: int) -> str:
        value, tables = self.part.of(word), self.names.tables
        parts = (
            (value & 15, value >> 4 & 7, value >> 8 & 3) if "MSG_SYSMSG" in tables else (value & 255, 0, 0)
        )
        message, operation, stream = parts
        name, table = tables["messages"].get(message), self._operations(message)
        has_stream = table in ("MSG_GS", "MSG_GS_DONE") and operation
        if name and (operation in tables[table] if table else not operation) and (has_stream or not stream):
            listed = [name, *([tables[table][operation]] if table else []), *[str(stream)] * bool(has_stream)]
            return f"sendmsg({', '.join(listed)})"
        return f"sendmsg{parts}" if value == message | operation << 4 | stream << 8 else str(value)

    def number(self, calls: tuple[Call, ...]) -> int:
        arguments = _only(calls, "sendmsg")
        within("the number of arguments", len(arguments), 1, 3)
        name, operation, stream = (*arguments, 0, 0)[:3]
        message = named_value(self.names, "messages", name) if isinstance(name, str) else name
        table, is_old = self._operations(message), "MSG_SYSMSG" in self.names.tables
        if isinstance(operation, str) and table:
            operation = named_value(self.names, table, operation)
        if isinstance(name, str):
            most = 1 if not table else 2 if table == "MSG_SYSMSG" or not operation else 3
            if len(arguments) > most or (
                table and (len(arguments) < 2 or operation not in self.names.tables[table])
            ):
                takes = f"one of {', '.join(self.names.tables[table].values())}" if table else "no operation"
                raise Refusal("operand", f"{name} takes {takes}, and only a geometry operation has a stream")
        low = (
            within("the message", message, 0, 15 if is_old else 255)
            | within("the operation", operation, 0, 7) << 4
        )
        return low | within("the stream", stream, 0, 3) << 8


class IndexMode(ControlWord, kind="index_mode"):
    largest = 15

    def show(self, word: int) -> str:
        value = self.part.of(word)
        listed = ",".join(name for bit, name in enumerate(_INDEXED) if value >> bit & 1)
        return hex(value) if value > 15 else f"gpr_idx({listed})"

    def number(self, calls: tuple[Call, ...]) -> int:
        listed = _only(calls, "gpr_idx")
        if len(set(listed) & set(_INDEXED)) != len(listed):
            raise Refusal("name", f"gpr_idx takes each of {', '.join(_INDEXED)} at most once")
        return sum(1 << _INDEXED.index(name) for name in listed)


class Version(ControlWord, kind="version"):
    largest = 0xFFFF

    def show(self, word: int) -> str:
        value = self.part.of(word)
        bits = [name for bit, name in _VERSION_BITS.items() if value & bit]
        if value & 0x1F00:
            return hex(value)
        text = _VERSIONS.get(value & 255, str(value & 255))
        for index, name in enumerate(bits):
            text = f"({text})|{name}" if index else f"{text}|{name}"
        return text
