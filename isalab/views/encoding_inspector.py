"""The encoding inspector."""

import re
import warnings
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Any

import ipywidgets
import traitlets
from markupsafe import Markup

import isalab
from isalab.errors import IsalabError, IsalabWarning
from isalab.machine_code.assembler.advice import AssemblyError
from isalab.machine_code.assembling import assembled, is_assembly
from isalab.machine_code.bundled import IsaLike, find_isa, isa_targets
from isalab.machine_code.decode import decode
from isalab.machine_code.encoding import encode, with_field
from isalab.machine_code.hex_input import CodeLike, as_bytes, as_hex
from isalab.machine_code.instruction import LONGEST, from_bytes
from isalab.machine_code.isa import Isa
from isalab.markup import block, macros
from isalab.views.base import Shown, View
from isalab.views.bit_diagram import ClickableBits
from isalab.views.controls import Chips, reveal
from isalab.views.encoding_readings import SHOWN_IF_INVALID, reading
from isalab.views.python_line import Code, call

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_MOST_LISTED = 500


class EncodingInspector(View):
    """Shows an instruction as text, as fields and as bits. Change one of them, and the others follow.

    `.frame` is that of `isalab.fields`, and `.figure()` gives the diagram as a matplotlib figure.

    Args:
        machine_code: Hex, bytes or assembly.
        target: A target or device, or a result of `isalab.read_isa`.
        other: A second target on which to read the same bytes.
        offset: Of several instructions, the one that starts at this byte is shown.
        order: Whether ambiguous hex is `"bytes"` or `"dwords"`.
        wave: The wave size, on a target that has two.

    Example:
        >>> isalab.views.EncodingInspector("v_add_f32 v1, s2, v3", "gfx942", "gfx1100").code
        "isalab.fields('02020602', 'gfx942')"
    """

    machine_code = traitlets.Any().tag(state=True)
    target = traitlets.Any().tag(state=True)
    other = traitlets.Any().tag(state=True)
    offset = traitlets.Int().tag(state=True)
    order = traitlets.Any().tag(state=True)
    wave = traitlets.Any().tag(state=True)

    def __init__(
        self,
        machine_code: CodeLike = "D3CD000A 0C1A0902",
        target: IsaLike = "gfx942",
        other: IsaLike | None = None,
        *,
        offset: int = 0,
        order: str | None = None,
        wave: int | None = None,
    ) -> None:
        super().__init__(
            machine_code=machine_code, target=target, other=other, offset=offset, order=order, wave=wave
        )
        self._text = ipywidgets.Text(
            description="Assembly", layout={"flex": "1 1 520px"}, continuous_update=False
        )
        self._text.add_class("isalab-listing")
        self._hex = ipywidgets.Textarea(description="Hex", rows=1, layout={"flex": "1 1 420px"})
        self._mnemonic = ipywidgets.Combobox(
            description="Or pick",
            placeholder="an instruction",
            layout={"width": "340px"},
            continuous_update=False,
        )
        self._target = ipywidgets.Dropdown(description="Target", layout={"width": "170px"})
        self._other = ipywidgets.Dropdown(description="Beside", layout={"width": "170px"})
        self._listing = ipywidgets.Select(rows=6, layout={"width": "100%"}).add_class("isalab-listing")
        self._bits, self._readings = ClickableBits(), Markup()
        for control, name in ((self._target, "target"), (self._listing, "offset")):
            self._on_input(control, partial(setattr, self, name))
        self._on_input(self._other, lambda other: setattr(self, "other", other or None))
        self._on_input(self._hex, self._replace)
        self._on_input(self._text, self._on_text)
        self._on_input(self._mnemonic, self._on_pick)
        self._on_input(self._bits, self._on_flip, "flip")
        self._on_input(self._bits, self._on_field, "entry")
        orders = Chips("Digits are", {None: "as spaced", "bytes": "bytes", "dwords": "dwords"})
        self._waves = self._linked("wave", Chips("Wave", {None: "32", 64: "64"}))
        self._start(
            [self._text, self._mnemonic],
            [self._hex],
            [self._target, self._other, self._linked("order", orders), self._waves],
            [self._listing],
            below=[self._bits],
        )

    def figure(self, ax: "Axes | None" = None) -> "Figure":
        """The diagram as a matplotlib figure. `ax` is the axes to draw on."""
        figure: Figure = isalab.plots.bit_fields(self.frame, ax)
        return figure

    def _settings(self) -> dict[str, Any]:
        settings = super()._settings()
        with suppress(IsalabError):
            if not isinstance(self.machine_code, str):
                settings["machine_code"] = as_hex(as_bytes(self.machine_code), self.order)
        return settings

    def _replace(self, machine_code: str, offset: int = 0) -> None:
        self._update(machine_code=machine_code, offset=offset)

    def _data(self, isa: Isa) -> tuple[bytes, list[str]]:
        """The bytes, and what had to be assumed to read them."""
        # Assembly stays assembly, so that another target gives the same instruction's bits there.
        if is_assembly(self.machine_code):
            return assembled(self.machine_code, isa, self._wave(isa)).code, []
        with warnings.catch_warnings(record=True, action="always", category=IsalabWarning) as caught:
            data = as_bytes(self.machine_code, self.order)
        return data, [_naming_controls(each.message) for each in caught]

    def _edit(self, change: Callable[[bytes, Isa], bytes]) -> None:
        """Puts other bytes in place of the instruction that is shown."""
        isa = find_isa(self.target)
        data, _ = self._data(isa)
        found = from_bytes(data[self.offset :][:LONGEST], isa, isa.wave_sizes[0])
        end = self.offset + (found.size if found else SHOWN_IF_INVALID)
        edited = data[: self.offset] + change(data[self.offset : end], isa) + data[end:]
        self._replace(as_hex(edited, self.order), self.offset)

    def _on_text(self, text: str) -> None:
        with suppress(IsalabError):
            if self._listing.layout.display != "none":  # One line of several.
                return self._edit(lambda _, isa: assembled(text, isa, self._wave(isa)).code)
        return self._replace(text)

    def _on_pick(self, name: str) -> None:
        try:
            isa = find_isa(self.target)
            code = encode(name, isa)
            self._replace(decode(code, isa)["text"].item() if isa.can_assemble else as_hex(code, self.order))
        except IsalabError:
            self._replace(name)

    def _on_flip(self, click: list[int]) -> None:
        def flipped(code: bytes, _: Isa) -> bytes:
            word = int.from_bytes(code, "little") ^ 1 << click[0]
            # A click can arrive after the instruction has shrunk.
            return (word % (1 << 8 * len(code))).to_bytes(len(code), "little")

        with suppress(IsalabError):
            self._edit(flipped)

    def _on_field(self, entry: list[str]) -> None:
        try:
            self._edit(lambda code, isa: with_field(code, isa, *entry[:2]))
        except IsalabError as error:  # It changes no setting, so it stands only beside the field.
            self._bits.send({"field": entry[0], "error": str(error)})

    def _show(self) -> Shown:
        source, known = self._settings()["machine_code"], [(name, name) for name in isa_targets()]
        self._text.value, self._hex.value = (source, "") if is_assembly(source) else ("", str(source))
        self._mnemonic.value = ""
        self._target.options, self._other.options = known, [("nothing", ""), *known]
        isa, other = find_isa(self.target), self.other and find_isa(self.other)
        for control, chosen in ((self._target, isa), (self._other, other)):
            if chosen and not chosen.target:
                control.options = [*control.options, (chosen.name, chosen)]
            control.value = (chosen.target or chosen) if chosen else ""
        self._mnemonic.options = list(dict.fromkeys(row.mnemonic for row in isa.descriptions))
        reveal(isa.wave_sizes == (32, 64), self._waves)
        data, doubts = self._data(isa)
        if not 0 <= self.offset < len(data):
            raise IsalabError(
                f"There is no byte at offset {self.offset}."
                if data
                else "Type an instruction, or paste some hex."
            )
        rest, is_cut = data[self.offset :], self._list(data, isa)
        frame, drawn = reading(rest, isa, self._wave(isa), is_editable=True)
        self._text.value = frame.attrs.get("text", "")
        if is_assembly(source):
            self._hex.value = as_hex(data, self.order)
        if other:
            drawn += reading(rest, other, self._wave(other), is_editable=False)[1]
        self._readings = macros("parts").within("readings", drawn)
        self._bits.html = block(self._readings)
        note = macros("parts").notes(doubts, "warning")
        if is_cut:
            note += macros("encoding_inspector").cut(_MOST_LISTED)
        if frame.empty:
            return Shown(frame, "", note)
        shown = as_hex(rest[: int(frame["bits"].sum()) // 8])
        return Shown(frame, call("fields", shown, isa.target or Code("isa"), wave=self._wave(isa)), note)

    def _wave(self, isa: Isa) -> int | None:
        return self.wave if self.wave in isa.wave_sizes else None

    def _list(self, data: bytes, isa: Isa) -> bool:
        """Says whether there are more instructions than it lists."""
        rows = decode(data[: LONGEST * (_MOST_LISTED + 1)], isa, wave=self._wave(isa))
        listed = list(zip(rows["offset"].tolist(), rows["text"], strict=True))[:_MOST_LISTED]
        self._listing.options = [(f"{at:04x}  {text}", at) for at, text in listed]
        self._listing.value = self.offset if self.offset in dict(listed) else None
        self._listing.rows = min(len(rows), 6)
        reveal(len(rows) > 1, self._listing)
        return len(rows) > _MOST_LISTED

    def _fail(self, error: IsalabError) -> None:
        self._readings, message = Markup(), _naming_controls(error)
        if isinstance(error, AssemblyError):
            self._readings = macros("encoding_inspector").refused(error)
            message = f"{error.reason[:1].upper()}{error.reason[1:]}."
        self._bits.html = block(self._readings) if self._readings else ""
        reveal(False, self._listing)
        super()._fail(IsalabError(message))

    def _static_body(self) -> Markup:
        return self._shown.body + self._readings


def _naming_controls(message: object) -> str:
    return re.sub("Pass order=.*", "Choose under “Digits are”.", str(message))
