"""The number explorer."""

from collections.abc import Iterable
from contextlib import ExitStack, suppress
from functools import partial
from typing import TYPE_CHECKING, Any

import ipywidgets
import pandas as pd
import traitlets
from markupsafe import Markup

from isalab.catalog.bits import set_bits
from isalab.catalog.lookup import TargetLike, one_or_many
from isalab.catalog.targets import architectures
from isalab.errors import IsalabError, choice
from isalab.folders import widget_source
from isalab.markup import render, stylesheet
from isalab.numerics.arrays import as_pattern
from isalab.numerics.base import ROUNDINGS, NumberFormat, number_text, split_powers
from isalab.numerics.lookup import FP8_FORMATS, all_formats, number_format
from isalab.numerics.readings import same_width, target_readings
from isalab.numerics.typed import Typed, parse_value
from isalab.plots.geometry.number_line import arrange_line, legible_count
from isalab.views.base import Shown, State, View
from isalab.views.controls import BitStrip, Picker, reveal
from isalab.views.python_line import call
from isalab.views.spelling import (
    canonical_list,
    target_name,
)

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class _FieldStrip(BitStrip):
    _css = widget_source("numbers.css")


class NumberExplorer(View):
    """Shows one number as bits, fields and value, among its neighbours, and as other targets read it.

    `.frame` has the neighbours, and `.figure()` gives the picture as a matplotlib figure.

    Args:
        format: A number format. `"fp8"` and `"bf8"` take the flavour of the first of `targets`.
        bits: A bit pattern.
        value: A value to encode, in place of `bits`.
        targets: The targets on which to read an 8-bit float.
        rounding: How `value` is rounded, such as `"nearest_even"`.
        saturate: Makes a `value` that is too large the largest finite one.

    Example:
        >>> hex(isalab.views.NumberExplorer("e4m3fn", value=448).bits)
        '0x7e'
    """

    format = traitlets.Any().tag(state=True)
    bits = traitlets.Any().tag(state=True)
    value = traitlets.Any().tag(state=True)
    targets = traitlets.Any().tag(state=True)
    rounding = traitlets.Any().tag(state=True)
    saturate = traitlets.Bool().tag(state=True)

    def __init__(
        self,
        format: object = "e4m3fn",
        bits: int | str | None = None,
        *,
        value: float | str | None = None,
        targets: TargetLike | Iterable[TargetLike] = ("gfx942", "gfx950"),
        rounding: str = "nearest_even",
        saturate: bool = False,
    ) -> None:
        if bits is not None and value is not None:
            raise IsalabError("Give `bits` or `value`, not both.")
        super().__init__(
            format=format, bits=bits, value=value, targets=targets, rounding=rounding, saturate=saturate
        )
        self._build_controls()
        self.observe(self._forget_value, "bits")
        self.observe(self._carry_bits, "format")
        self._start(
            [self._formats, self._value, self._rounding, self._saturate],
            [self._pattern, ipywidgets.Box(list(self._steppers.values())), self._targets],
            [self._strip],
        )

    def figure(self) -> "Figure":
        """The bits and the number line as a matplotlib figure: an 8-bit float's once for each target."""
        from isalab import plots

        if self.error:
            raise IsalabError(self.error)
        found, pattern = self._format_named(self.format), self.bits
        frames = [
            reading.format.neighbours(pattern, legible_count(found)).assign(target=reading.target)
            for reading in target_readings(found, self.targets)
            if reading.format
        ]
        if not any(frame["format"].iloc[0] == found.name for frame in frames):
            frames.insert(0, self.frame)
        return plots.number_line(pd.concat(frames))

    def _build_controls(self) -> None:
        field = {"continuous_update": False, "layout": {"width": "230px"}}
        menu = {"layout": {"width": "200px"}}
        titles = [(found.title, name) for name, found in all_formats().items()]
        self._formats = ipywidgets.Dropdown(description="Format", options=titles, **menu)
        self._value = ipywidgets.Text(description="Value", **field)
        self._pattern = ipywidgets.Text(description="Pattern", **field)
        roundings = [(name.replace("_", " "), name) for name in ROUNDINGS]
        self._rounding = ipywidgets.Dropdown(description="Rounding", options=roundings, **menu)
        saturate = ipywidgets.Checkbox(description="Saturate", indent=False, layout={"width": "auto"})
        self._saturate = self._linked("saturate", saturate)
        with_fp8 = {each.name: each.targets for each in architectures() if each.fp8 != "none"}
        self._targets = Picker("Targets", with_fp8, {})
        self._strip = _FieldStrip()
        self._steppers = {
            step: ipywidgets.Button(description=label, layout={"width": "auto"})
            for step, label in ((-1, "← Next lower"), (1, "Next higher →"))
        }
        for step, button in self._steppers.items():
            button.on_click(lambda _, step=step: self._step(step))
        for name, control in (
            ("format", self._formats),
            ("value", self._value),
            ("bits", self._pattern),
            ("rounding", self._rounding),
            ("targets", self._targets),
        ):
            self._on_input(control, partial(self._enter, name))
        self._on_input(
            self._strip, lambda ones: self._enter("bits", sum(1 << bit for bit in ones)), "set_bits"
        )

    def _settings(self) -> State:
        """A link passes through JavaScript, whose numbers lose the low bits of a 64-bit pattern."""
        is_wide = isinstance(self.bits, int) and self.bits >= 2**53 and not self.error
        bits = None if self.value is not None else hex(self.bits) if is_wide else self.bits
        return super()._settings() | {"bits": bits}

    def _enter(self, name: str, entered: object) -> None:
        changed = {name: entered}
        if name == "bits":
            changed["value"] = None
        elif name == "format":
            changed["bits"] = self._carried(self.format, entered)
        self._update(**changed)

    def _forget_value(self, _: object) -> None:
        if not self._is_syncing:
            with self._syncing():
                self.value = None

    def _step(self, step: int) -> None:
        frame = self._shown.frame
        if not self.error and len(patterns := frame.index[frame["steps"] == step]):
            self._enter("bits", int(patterns[0]))

    def _format_named(self, name: object) -> NumberFormat:
        is_open = str(name).strip().lower() in FP8_FORMATS
        return number_format(name, next(iter(one_or_many(self.targets)), None) if is_open else None)

    def _carry_bits(self, change: Any) -> None:
        if not self._is_syncing:
            with self._syncing():
                self.bits = self._carried(change.old, change.new)

    def _carried(self, old_name: object, new_name: object) -> object:
        """A change of format keeps the bits if the width stays, and the value if not."""
        with suppress(IsalabError):
            old, new = self._format_named(old_name), self._format_named(new_name)
            if old.bits != new.bits:
                value = old.decode(as_pattern(self.bits, old.bits, old.name))
                return new.encode(0 if pd.isna(value) else value, saturate=True)
        return self.bits

    def _echo_settings(self) -> None:
        """The controls as they stand until the settings prove good."""
        self.targets = self._targets.value = canonical_list(self.targets, target_name)
        self._formats.value = None
        self._rounding.value = self.rounding if self.rounding in list(ROUNDINGS) else None
        self._value.value = "" if self.value is None else str(self.value)
        self._pattern.value = "" if self.bits is None or self.value is not None else str(self.bits)
        self._strip.set_bits = []
        for button in self._steppers.values():
            button.disabled = True

    def _show(self) -> Shown:
        with ExitStack() as held:  # The browser hears only how the controls end up.
            for control in (self._formats, self._value, self._pattern, self._strip, *self._steppers.values()):
                held.enter_context(control.hold_sync())
            self._echo_settings()
            return self._show_number()

    def _show_number(self) -> Shown:
        found = self._format_named(self.format)
        self._formats.value = found.name
        if str(self.format).strip().lower() not in FP8_FORMATS:
            self.format = found.name
        self._strip.bits = [
            [bit, field.name]
            for field in found.fields
            for bit in reversed(range(field.bit_offset, field.bit_offset + field.bits))
        ]
        reveal(any(found.name in flavours.values() for flavours in FP8_FORMATS.values()), self._targets)
        self.rounding = self._rounding.value = choice("rounding", self.rounding, ROUNDINGS)
        readings = target_readings(found, self.targets)
        typed = None if self.value is None else parse_value(self.value)
        self.bits = pattern = self._pattern_for(found, typed)
        count = legible_count(found)
        frame = found.neighbours(pattern, count)
        self._strip.set_bits = set_bits(pattern)
        self._pattern.value = found.hex(pattern)
        if typed is None:
            self._value.value = number_text(found.decode(pattern))
        for step, button in self._steppers.items():
            button.disabled = step not in frame["steps"].tolist()
        code = f"{call('number_format', found.name)}.neighbours({found.hex(pattern)}, {count})"
        body = render(
            "number_explorer",
            found=found,
            pattern=pattern,
            typed=typed,
            kind=frame.loc[pattern, "kind"],
            line=arrange_line(frame),
            short_line=arrange_line(frame[frame["steps"].abs() <= count // 2]),
            readings=readings,
            others=[other for other in same_width(found) if other != found],
            number_text=number_text,
            split_powers=split_powers,
        )
        return Shown(frame, code, body)

    def _pattern_for(self, found: NumberFormat, typed: Typed | None) -> int:
        if typed is not None:
            return typed.encode(found, self.rounding, self.saturate)
        if self.bits is None:
            return int(found.encode(found.max if found.bits == 8 else 1.5))
        return as_pattern(self.bits, found.bits, found.name)

    def _static_body(self) -> Markup:
        if self.error:
            return self._shown.body
        bits = render("number_bits", found=self._format_named(self.format), pattern=self.bits)
        return stylesheet("numbers") + bits + self._shown.body
