"""Other ways to write an instruction that LLVM takes. They are tried where the usual way does not fit."""

from isalab.machine_code.codecs.modifiers import PAIR
from isalab.machine_code.items import Calls, Item, NumberItem, RegisterItem, RegisterList, Setting
from isalab.machine_code.registers import Register

_OLD_FORMAT = ("dfmt", "nfmt", "format")


def respelt(name: str, items: list[Item]) -> tuple[str, list[Item]] | None:
    """The same instruction in a more usual spelling, if there is one."""
    calls = [item for item in items if isinstance(item, Calls)]
    if PAIR not in name and (pair := next((own for own in calls if own.text == PAIR), None)):
        return name.removesuffix("_e32") + PAIR + pair.calls[0].name, items
    if len(calls) == len(items) > 1 and name.startswith("s_wait"):
        return name, [Calls(calls[0].text, tuple(call for own in calls for call in own.calls))]
    # Scalar lists come first, since an image's list of addresses is to stay one if it can.
    changed = [joined(item) if _is_scalar_list(item) else item for item in items]
    changed = changed if changed != items else [joined(item) for item in items]
    operands: list[Item] = [item for item in items if not isinstance(item, Setting)]
    if operands and operands[-1].text in ("scc", "a16") and not name.startswith(("v_", "s_")):
        changed[items.index(operands[-1])] = Setting(operands[-1].text, operands[-1].text)
    elif name.startswith("tbuffer") and any(isinstance(item, Setting) for item in items[: len(operands)]):
        changed = _with_late_format(items, operands)
    elif name.startswith("s_") and 0 < len(operands) <= 2 and _is_address(name, operands):
        changed = [*operands, NumberItem("0", 0), *items[len(operands) :]]
    elif name.startswith(("flat_", "global_", "scratch_")):
        changed = [
            own._replace(name="offset") if isinstance(own, Setting) and own.name == "inst_offset" else own
            for own in changed
        ]
    return (name, changed) if changed != items else None


def _is_address(name: str, operands: list[Item]) -> bool:
    """Whether these end in the base of a scalar access, whose offset may be left out."""
    if name.startswith("s_dcache_discard"):
        return len(operands) == 1
    return len(operands) == 2 and any(word in name for word in ("_load", "_store", "_atomic"))


def _is_scalar_list(item: Item) -> bool:
    return isinstance(item, RegisterList) and not item.registers[0].is_vector


def joined(item: Item) -> Item:
    """`[s0, s1]` is `s[0:1]`."""
    if not isinstance(item, RegisterList):
        return item
    run = Register(item.registers[0].bank, item.registers[0].first, len(item.registers))
    singles = tuple(Register(run.bank, run.first + index) for index in range(run.count))
    return RegisterItem(item.text, run) if singles == item.registers else item


def _with_late_format(items: list[Item], operands: list[Item]) -> list[Item]:
    """A typed buffer's format used to come before its last operand."""
    place = len(operands) - 1
    early = [item for item in items[place : items.index(operands[-1], place)] if isinstance(item, Setting)]
    values = {
        item.name: item.value for item in early if item.name in _OLD_FORMAT and isinstance(item.value, int)
    }
    data, number = values.get("dfmt", 1), values.get("nfmt", 0)
    if not 0 < len(values) == len(early) or data not in range(16) or number not in range(8):
        return items
    setting = Setting(early[0].text, "format", values.get("format", data | number << 4))
    return [*operands, setting, *items[len(operands) + len(early) :]]
