"""Finds the form that takes a mnemonic's items, and its bits. The shortest form that does so wins."""

from collections.abc import Iterator
from functools import cache, lru_cache
from typing import NamedTuple

from isalab.machine_code.assembler.names import forms_spelt
from isalab.machine_code.assembler.respelling import respelt
from isalab.machine_code.assembler.rules import Draft, rules_of
from isalab.machine_code.assembler.shapes import Shape, shapes_of
from isalab.machine_code.bitfields import WAVE64
from isalab.machine_code.codecs.base import LITERAL_DWORDS, Codec, Encoded, Refusal
from isalab.machine_code.codecs.modifiers import CACHE_MODIFIERS
from isalab.machine_code.codecs.numbers import Word
from isalab.machine_code.codecs.operands import width_refusal
from isalab.machine_code.forms import Form
from isalab.machine_code.isa import Isa
from isalab.machine_code.items import Item, RegisterItem, Setting

# How far a form got. The furthest gives the error.
_MODIFIERS, _COUNT, _OPERANDS, _WHOLE = 0, 100, 200, 300


class Mismatch(Exception):
    def __init__(self, refusal: Refusal, item: Item | None = None, progress: float = 0) -> None:
        super().__init__(refusal.message)
        self.refusal, self.item, self.progress = refusal, item, progress


class Matched(NamedTuple):
    form: Form
    code: bytes
    caveats: tuple[str, ...]


class _Plan(NamedTuple):
    """A shape of a form, with the bits that its modifiers give."""

    form: Form
    shape: Shape
    word: int
    known: int
    rest: int  # For the bits that nothing sets.
    caveats: tuple[str, ...]


class Matcher:
    def __init__(self, isa: Isa, wave_bit: int) -> None:
        self.isa, self._wave_bit = isa, wave_bit
        self._plans = lru_cache(maxsize=8192)(self._make_plans)

    def match(self, name: str, items: list[Item]) -> Matched:
        """Raises a Mismatch."""
        count = len(items)
        while count and type(items[count - 1]) is Setting:
            count -= 1
        plans, best = self._plans(name, count, *items[count:])
        for plan in plans:
            found = self._complete(plan, items)
            if isinstance(found, Matched):
                return found
            best = found if found.progress >= best.progress else best
        if other := respelt(name, items):
            return self.match(*other)
        raise Mismatch(best.refusal, best.item)

    def _make_plans(self, name: str, count: int, *settings: Setting) -> tuple[list[_Plan], Mismatch]:
        try:
            forms = forms_spelt(self.isa, name)
        except Refusal as refusal:
            return [], Mismatch(refusal)
        found = [
            self._plan(form, shape, count, settings)
            for form in forms
            for shape in shapes_of(form.encoding, form.codecs)
            if not (shape.bits ^ form.value) & shape.mask & form.mask
        ]
        failures = [own for own in found if isinstance(own, Mismatch)] or [Mismatch(Refusal("", ""))]
        return [own for own in found if isinstance(own, _Plan)], max(failures, key=lambda own: own.progress)

    def _plan(self, form: Form, shape: Shape, count: int, settings: tuple[Setting, ...]) -> _Plan | Mismatch:
        word, known = form.value | shape.bits | self._wave_bit, form.mask | shape.mask | WAVE64.mask
        given: dict[Codec, Setting] = {}
        caveats = []
        # A modifier that is wrong in detail says more than a wrong count of operands.
        base = _COUNT if count == len(shape.operands) else _MODIFIERS
        for index, setting in enumerate(settings):
            codec = shape.modifier(setting.name)
            if codec is None:
                return Mismatch(_unwanted(form, setting.name), setting, _MODIFIERS + index)
            found = _misplaced(shape, codec, setting, given) or codec.attempt(setting)
            if isinstance(found, Refusal):
                return Mismatch(found, setting, base + index + 1)
            if (found.bits ^ codec.default) & form.refused or (found.bits ^ word) & found.mask & known:
                return Mismatch(_unwanted(form, setting.text), setting, base + index + 0.5)
            word, known, given[codec] = word | found.bits, known | found.mask, setting
            caveats += [found.caveat] * bool(found.caveat)
        for codec in shape.modifiers:
            is_implied = (codec.default ^ word) & (form.mask | shape.mask) & codec.settable
            if codec not in given and (codec.is_required or is_implied):
                needed = (
                    "a DPP control"
                    if "DPP16" in form.encoding.name
                    else codec.text(word) or codec.keywords[0]
                )
                return Mismatch(Refusal("modifier", f"written this way, it needs {needed}"), None, base - 0.5)
        if count != len(shape.operands):
            wanted = len(shape.operands) - bool(form.second)  # The :: is no operand.
            refusal = Refusal("operands", f"{form.mnemonic} takes {wanted} operand{'s' * (wanted != 1)}")
            return Mismatch(refusal, None, _COUNT - 1 - abs(count - len(shape.operands)) / 100)
        return _Plan(form, shape, word, known, shape.default | form.usual, tuple(caveats))

    def _complete(self, plan: _Plan, items: list[Item]) -> Matched | Mismatch:
        form, shape, word, known, rest, caveats = plan
        parts: list[Encoded] = []
        has_counts = False
        for codec, item in zip(shape.operands, items):  # noqa: B905
            found = codec.attempt(item)
            if isinstance(found, Refusal):
                return Mismatch(found, item, _OPERANDS + len(parts) + 0.5 * (found.rule != "operand"))
            mask, bits, registers, _, caveat = found
            if clash := (word ^ bits) & mask & known:
                return Mismatch(_clash(form, codec, clash, word), item, _OPERANDS + len(parts) + 0.7)
            word |= bits
            known |= mask
            parts.append(found)
            if caveat:
                caveats += (caveat,)
            if registers is not None:
                has_counts = True
        word |= rest & ~known
        if has_counts and (mismatch := next(_wrong_counts(shape, items, parts, word), None)):
            return mismatch
        if rules := rules_of(self.isa, form):
            draft = Draft(self.isa, form, word, shape.operands, items, parts)
            for rule in rules:
                if refusal := rule(draft):
                    return Mismatch(refusal, refusal.item, _WHOLE)
        size = form.encoding.size + 4 * (word >> LITERAL_DWORDS.offset)
        return Matched(form, (word & (1 << 8 * size) - 1).to_bytes(size, "little"), caveats)


@cache
def matcher_of(isa: Isa, wave_bit: int) -> Matcher:
    return Matcher(isa, wave_bit)


def _unwanted(form: Form, text: str) -> Refusal:
    return Refusal("modifier", f"{form.mnemonic} takes no {text}", "")


def _misplaced(shape: Shape, codec: Codec, setting: Setting, given: dict[Codec, Setting]) -> Refusal | None:
    if codec in given:
        return Refusal("modifier", f"{given[codec].text} is already given", "")
    for earlier, other in given.items():
        is_free = CACHE_MODIFIERS.issuperset((earlier.keywords[0], codec.keywords[0]))
        if shape.modifiers.index(earlier) > shape.modifiers.index(codec) and not is_free:
            return Refusal("order", f"{setting.text} must come before {other.text}")
    return None


def _clash(form: Form, codec: Codec, bits: int, word: int) -> Refusal:
    """An operand wants other values in bits that are already set."""
    if isinstance(codec, Word):
        return Refusal(
            "wave", f"in wave{32 << WAVE64.of(word)} this operand is {codec.show(word)}", codec.show(word)
        )
    if bits >> 8 * form.encoding.size:
        return Refusal("literal", "an instruction has room for only one literal")
    name = next(name for name, field in form.encoding.fields.items() if field.mask & bits)
    if name.startswith("acc"):
        return Refusal("operand", "the data and the result must be all VGPRs or all AGPRs")
    if name == "vdstx":
        return Refusal("banks", "one result must go to an even register, and the other to an odd one")
    return Refusal(
        "operand", f"this operand disagrees with the {name} that the rest of the instruction needs"
    )


def _wrong_counts(shape: Shape, items: list[Item], parts: list[Encoded], word: int) -> Iterator[Mismatch]:
    for index, (codec, item, part) in enumerate(zip(shape.operands, items, parts, strict=False)):
        if part.registers is not None and codec.registers and not codec.takes_count(part.registers, word):
            wanted = codec.registers(word)
            refusal = Refusal("width", f"with these operands and modifiers, this one takes {wanted} VGPRs")
            if isinstance(item, RegisterItem):
                refusal = width_refusal(item.register, wanted)
            yield Mismatch(refusal, item, _WHOLE - 1 + index / 100)
