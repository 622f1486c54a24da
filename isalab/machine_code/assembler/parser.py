"""Reads what follows a mnemonic as items."""

import re
from collections.abc import Callable
from typing import TypeVar

from isalab.machine_code.assembler.expressions import FUNCTIONS, float_bits, parse_expression, parse_primary
from isalab.machine_code.assembler.respelling import joined
from isalab.machine_code.assembler.symbols import Symbols
from isalab.machine_code.assembler.tokens import Misread, Tokens
from isalab.machine_code.codecs.modifiers import CACHE_MODIFIERS, PAIR
from isalab.machine_code.items import Call, Calls, Item, NumberItem, RegisterItem, RegisterList, Setting
from isalab.machine_code.registers import SPECIAL_REGISTERS, Register
from isalab.machine_code.stored import modifier_words

_T = TypeVar("_T")
_BANKS = {"v": "v", "s": "s", "a": "a", "acc": "a", "ttmp": "ttmp"}
_SINGLE = re.compile(r"(v|s|acc|a|ttmp)(\d{1,9})(?:\.([lh]))?", re.ASCII)
_PLAIN = re.compile(r"\s*(([vsa])(?:(\d{1,3})|\[(\d{1,3}):(\d{1,3})\]))\s*", re.ASCII)
_WRAPPERS = ("neg", "abs", "sext", "lit", "lit64")
_LAST_REGISTER = 255
_NEXT_FREE = {"v": ".amdgcn.next_free_vgpr", "s": ".amdgcn.next_free_sgpr"}


class Parser:
    """Real code repeats its operands, so the text between two commas is read once."""

    def __init__(self, symbols: Symbols) -> None:
        self.symbols = symbols
        self._words = modifier_words()
        self._lasting: dict[str, tuple[Item, ...]] = {}
        self._symbolic: dict[str, tuple[Item, ...]] = {}
        symbols.values.update(dict.fromkeys(_NEXT_FREE.values(), 0))

    def forget(self, everything: bool = False) -> None:
        """To be called when a symbol changes."""
        self._symbolic.clear()
        if everything:
            self._lasting.clear()

    def items(self, text: str) -> list[Item]:
        found: list[Item] = []
        held = ""
        for chunk in text.split(","):
            if held:
                chunk, held = held + chunk, ""
            items = self._lasting.get(chunk)
            if items is None:
                if chunk.count("[") + chunk.count("(") + chunk.count("{") > sum(map(chunk.count, "])}")):
                    held = chunk + ","
                    continue
                items = self._chunk(chunk)
                if found and items and _is_cache_bit(found[-1]) and _is_cache_bit(items[0]):
                    raise Misread("cache bits take no comma between them", ",")
                if not items and (text.lstrip().startswith(",") or re.search(r",\s*,", text)):
                    raise Misread("expected an operand before this comma", ",")
            found += items
        if held:
            found += self._chunk(held[:-1])
        return found

    def _chunk(self, chunk: str) -> tuple[Item, ...]:
        if items := self._symbolic.get(chunk):
            self.symbols.lookups += 1
            return items
        before = self.symbols.lookups
        if plain := _PLAIN.fullmatch(chunk):
            first, last = int(plain[3] or plain[4]), int(plain[3] or plain[5])
            items = (RegisterItem(plain[1], self._run(plain[2], first, last, plain[1])),)
        else:
            tokens, items = Tokens(chunk), ()
            while tokens.text:
                items += (self._item(tokens),)
        if items and not _is_cache_bit(items[0]):
            (self._lasting if before == self.symbols.lookups else self._symbolic)[chunk] = items
        return items

    def _item(self, tokens: Tokens) -> Item:
        start, name = tokens.index, tokens.text
        if tokens.skip(PAIR):
            second = tokens.take()
            return Calls(PAIR, (Call(second.lower(), ()),))
        if name == "{":
            return self._fields(tokens)
        if name == "[":
            return self._register_list(tokens)
        if tokens.kind == "name":
            if tokens.skip(name, ":"):
                value = self._setting(tokens)
                return Setting(tokens.since(start), name, value)
            # scc and a16 are the names of registers too, and a symbol may have any name.
            if name in self._words and (
                start or not (_starts_register(tokens) or name in self.symbols.values)
            ):
                return Setting(tokens.take(), name)
            if name == "off":
                return NumberItem(tokens.take(), 0, pending=name)
            if tokens.following == "(" and name not in _WRAPPERS and name not in FUNCTIONS:
                calls = [self._call(tokens)]
                while tokens.skip("&") or tokens.skip("|"):
                    calls.append(self._call(tokens))
                return Calls(tokens.since(start), tuple(calls))
        return self._source(tokens)

    def _source(self, tokens: Tokens) -> RegisterItem | NumberItem:
        start, closers = tokens.index, []

        def opens(*texts: str) -> bool:
            if found := tokens.skip(*texts):
                closers.append("|" if texts == ("|",) else ")")
            return found

        if tokens.skip("-", "-"):
            raise Misread("two minus signs are ambiguous: write neg(-1)", "-")
        sext = opens("sext", "(")
        is_minus = tokens.text == "-" and (tokens.following in ("|", "abs") or _starts_register(tokens, 1))
        neg = not sext and ((is_minus and tokens.skip("-")) or opens("neg", "("))
        absolute = not sext and opens("abs", "(")
        forced = 32 if opens("lit", "(") else 64 if opens("lit64", "(") else 0
        absolute = absolute or (not sext and opens("|"))
        item: RegisterItem | NumberItem
        if _starts_register(tokens) and not forced:
            item = RegisterItem("", self._register(tokens), neg, absolute, sext)
        elif tokens.kinds[tokens.index + (tokens.text == "-")] == "float":
            value = float_bits("-" * tokens.skip("-") + tokens.take())
            item = NumberItem("", value, neg, absolute, sext, True, forced)
        else:
            found = (parse_primary if "|" in closers else parse_expression)(tokens, self.symbols.lookup)
            value, pending = (found, None) if isinstance(found, int) else (0, found)
            item = NumberItem("", value, neg, absolute, sext, False, forced, pending)
            if pending is not None and (neg or absolute or sext):
                raise Misread(
                    "a sign needs a value that is known at this point", tokens.since(start), "symbol"
                )
        for closer in reversed(closers):
            tokens.expect(closer)
        return item._replace(text=tokens.since(start))

    def _register_list(self, tokens: Tokens) -> RegisterList:
        start, registers = tokens.index, tuple(self._listed(tokens, "[", "]", self._register))
        return RegisterList(tokens.since(start), registers)

    def _register(self, tokens: Tokens) -> Register:
        if tokens.text == "[":
            run = joined(self._register_list(tokens))
            if not isinstance(run, RegisterItem):
                raise Misread("these registers must be consecutive", run.text, "register")
            return run.register
        if not _starts_register(tokens):
            raise tokens.misread("a register")
        start, name = tokens.index, tokens.take()
        if name in SPECIAL_REGISTERS:
            return SPECIAL_REGISTERS[name]
        if single := _SINGLE.fullmatch(name):
            name, first, last, half = single[1], int(single[2]), int(single[2]), single[3]
        else:
            tokens.expect("[")
            first = self._number(tokens)
            last = self._number(tokens) if tokens.skip(":") else first
            tokens.expect("]")
            half = tokens.take()[1] if tokens.text in (".l", ".h") and first == last else None
        register = self._run(_BANKS[name], first, last, tokens.since(start))
        if half and register.bank != "v":
            raise Misread("only a VGPR has halves", tokens.since(start), "register")
        return register._replace(half="lh".index(half)) if half else register

    def _run(self, bank: str, first: int, last: int, text: str) -> Register:
        if not 0 <= first <= min(last, _LAST_REGISTER) or last - first > _LAST_REGISTER:
            problem = "runs backwards" if first > last else f"is outside {bank}0 to {bank}{_LAST_REGISTER}"
            raise Misread(f"{text} {problem}", text, "register")
        so_far = self.symbols.values.get(_NEXT_FREE.get(bank, ""))
        if isinstance(so_far, int) and so_far <= last:
            self.symbols.values[_NEXT_FREE[bank]] = last + 1
        return Register(bank, first, last - first + 1)

    def _number(self, tokens: Tokens) -> int:
        start, value = tokens.index, parse_expression(tokens, self.symbols.lookup)
        if not isinstance(value, int):
            raise Misread(f"{tokens.since(start)} has no value at this point", tokens.since(start), "symbol")
        return value

    def _argument(self, tokens: Tokens) -> int | str:
        """A number, a string, or a name that is no symbol."""
        if tokens.kind == "string":
            return tokens.take()
        if (
            tokens.kind == "name"
            and tokens.following != "("
            and not isinstance(self.symbols.lookup(tokens.text), int)
        ):
            return tokens.take()
        return self._number(tokens)

    def _setting(self, tokens: Tokens) -> int | str | Call | tuple[int | str, ...]:
        if tokens.text == "[":
            return tuple(self._listed(tokens, "[", "]", self._argument))
        return self._call(tokens) if tokens.text == "swizzle" else self._argument(tokens)

    def _call(self, tokens: Tokens) -> Call:
        name = tokens.take()
        return Call(
            name, () if tokens.skip("(", ")") else tuple(self._listed(tokens, "(", ")", self._argument))
        )

    def _fields(self, tokens: Tokens) -> Calls:
        """`{id: 1, size: 4}` is another way to write `hwreg(1, 0, 4)`."""
        start, fields = tokens.index, {"id": -1, "offset": 0, "size": 32}

        def read(tokens: Tokens) -> None:
            if (name := tokens.text) not in fields or not tokens.skip(name, ":"):
                raise tokens.misread("id:, offset: or size:")
            fields[name] = self._number(tokens)

        self._listed(tokens, "{", "}", read)
        return Calls(tokens.since(start), (Call("hwreg", tuple(fields.values())),))

    @staticmethod
    def _listed(tokens: Tokens, opener: str, closer: str, read: Callable[[Tokens], _T]) -> list[_T]:
        tokens.expect(opener)
        found = [read(tokens)]
        while tokens.skip(","):
            found.append(read(tokens))
        tokens.expect(closer)
        return found


def _is_cache_bit(item: Item) -> bool:
    return isinstance(item, Setting) and item.name in CACHE_MODIFIERS


def _starts_register(tokens: Tokens, ahead: int = 0) -> bool:
    name, following = tokens.texts[tokens.index + ahead : tokens.index + ahead + 2]
    return (
        name == "["
        or name in SPECIAL_REGISTERS
        or bool(_SINGLE.fullmatch(name))
        or (name in _BANKS and following == "[")
    )
