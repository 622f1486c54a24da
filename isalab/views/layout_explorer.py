"""The layout explorer."""

from contextlib import suppress
from typing import TYPE_CHECKING, Any

import ipywidgets
import traitlets
from markupsafe import Markup

import isalab
from isalab.catalog.lookup import TargetLike, find_target
from isalab.catalog.targets import all_targets
from isalab.errors import IsalabError
from isalab.markup import block, macros
from isalab.matrix.configuration import Configuration
from isalab.matrix.modifiers import NAMES, whole_numbers
from isalab.matrix.operations import Operation, find_operation
from isalab.views.base import Shown, State, View
from isalab.views.controls import Chips, reveal
from isalab.views.layout_choices import (
    NAME_PARTS,
    Element,
    accepts,
    carried,
    counterpart,
    name_menus,
    parse_element,
)
from isalab.views.layout_page import layout_page
from isalab.views.layout_picture import LinkedPictures, drawn
from isalab.views.python_line import call
from isalab.views.spelling import (
    Name,
    OptionalName,
    target_name,
)

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

DEFAULT_INSTRUCTION = "v_mfma_f32_32x32x8_f16"
_OPERAND_LABELS = {"K": "index K", "SA": "A's scale", "SB": "B's scale"}
_ORDER_LABELS = {"hardware": "hardware", "iree": "IREE", "rocjitsu": "rocjitsu"}


class LayoutExplorer(View):
    """Draws a matrix operand beside the registers that hold it. Point at one to find the place in the other.

    `.frame` is that of `isalab.layout`, and `.figure()` gives the picture as a matplotlib figure.

    Args:
        instruction: A matrix instruction, by any name that `isalab.layout` takes.
        target: A target or device.
        operand: `"A"`, `"B"`, `"C"` or `"D"`. A sparse instruction also has `"K"`, and a scaled one `"SA"`
            and `"SB"`.
        wave: The wave size, on a target that has two.
        order: The order of K, as for `isalab.layout`.
        versus: A second target to compare with.
        element: An element to pin in the pictures, such as `"A[3][5]"`.
        **modifiers: Those of `isalab.layout`, such as `blgp=1`.

    Example:
        >>> view = isalab.views.LayoutExplorer("v_mfma_f32_16x16x32_fp8_fp8", "MI300X", element="A[3][10]")
        >>> view.frame.query("row == 3 and col == 10")["lane"].item()
        19
    """

    instruction = traitlets.Any().tag(state=True)
    target = Name(target_name)
    operand = traitlets.Any().tag(state=True)
    wave = traitlets.Any().tag(state=True)
    order = traitlets.Any().tag(state=True)
    versus = OptionalName(target_name)
    element = traitlets.Any().tag(state=True)
    modifiers = traitlets.Dict().tag(state=True)

    def __init__(
        self,
        instruction: str = DEFAULT_INSTRUCTION,
        target: TargetLike = "gfx942",
        operand: str = "D",
        wave: int | None = None,
        *,
        order: str = "hardware",
        versus: TargetLike | None = None,
        element: str = "",
        **modifiers: object,
    ) -> None:
        super().__init__(
            instruction=instruction,
            target=target,
            operand=operand,
            wave=wave,
            order=order,
            versus=versus,
            element=element,
            modifiers=modifiers,
        )
        targets = {
            f"{name} ({found.architecture.name})": name
            for name, found in all_targets().items()
            if _has_layouts(name)
        }
        self._controls = {
            "target": _menu("Target", "230px", targets),
            "family": _menu("Family", "220px"),
            "instruction": _menu("Instruction", "420px"),
            "size": _menu("N", "110px"),
            "a_type": _menu("A", "100px"),
            "b_type": _menu("B", "100px"),
            "versus": _menu("Compare with", "270px", {"nothing": ""} | targets),
            "operand": Chips("Operand", {}),
            "element": ipywidgets.Text(
                description="Element",
                placeholder="A[3][5]",
                continuous_update=False,
                layout={"width": "210px"},
            ),
            "wave": Chips("Wave", {}),
            "order": Chips("Order", {}),
        } | {name: _menu(name.upper(), "245px") for name in NAMES}
        for name, control in self._controls.items():
            control.observe(lambda change, name=name: self._choose(name, change.new), "value")
        self._pictures, self._below = LinkedPictures(), ipywidgets.HTML()
        self._on_input(self._pictures, self._pick, "picked")
        self._static = Markup()
        controls = list(self._controls.values())
        self._start(controls[:7], controls[7:11], controls[11:], below=[self._pictures, self._below])

    def figure(self, ax: "Axes | None" = None) -> "Figure":
        """The operand of the first target, as a matplotlib figure. `ax` is the axes to draw on."""
        figure: Figure = isalab.plots.layout(self.frame, ax)
        return figure

    def _settings(self) -> State:
        settings = super()._settings()
        return {**settings.pop("modifiers"), **settings}

    def _choose(self, name: str, value: Any) -> None:
        """What a choice in a control rules out falls back to its default."""
        if self._is_syncing or value is None:
            return
        before, values = self._configured()
        with self._syncing():
            if name in NAMES:
                values = values | {name: value}
            elif name == "element":
                self.element = value
            else:
                setattr(self, "instruction" if name in NAME_PARTS else name, value or None)
            if not _has_layouts(self.versus):
                self.versus = None
            if _has_layouts(self.target):
                self._fall_back(name, before, values)
        self._refresh()

    def _configured(self) -> tuple[Operation | None, dict[str, int]]:
        """The operation that is set, and its modifiers as numbers, as far as they are valid."""
        operation, values = None, {}
        with suppress(IsalabError):
            operation = find_operation(self.instruction, self.target, self.wave)
            values = whole_numbers({key: each for key, each in self.modifiers.items() if key in NAMES})
            values = Configuration(operation, "hardware", self.modifiers).values
        return operation, values

    def _follow(self, **state: Any) -> None:
        with self._syncing():
            self.instruction = state.get("instruction", self.instruction)
        self._choose("target", state["target"])

    def _fall_back(self, changed: str, before: Operation | None, values: dict[str, int]) -> None:
        target = all_targets()[self.target]
        operation = counterpart(self.instruction, before, target, self.wave)
        # A size that the target has no choice of is no setting, and must not follow to the next target.
        self.wave = operation.wave if operation.wave in target.architecture.wave_sizes[1:] else None
        self.instruction = operation.name
        # Scale formats are legal only in pairs, so a modifier stays, with its error, until the other follows.
        if changed not in NAMES or operation.form:
            values = carried(before, values, operation)
        elif changed == "cbsz" and not accepts(operation, "hardware", values):
            values["abid"] = 0
        self.modifiers = {name: value for name, value in values.items() if value}
        if operation.is_virtual or not accepts(operation, self.order, self.modifiers):
            self.order = "hardware"
        element = parse_element(self.element)
        if element and element.operand and changed == "element":
            self.operand = element.operand if element.operand in operation.operands else self.operand
        if str(self.operand).upper() not in operation.operands:
            self.operand = "D"
        if element and element.operand and changed != "element":
            self.element = str(element._replace(operand=str(self.operand).upper()))

    def _show(self) -> Shown:
        self._offer_settings()
        target = find_target(self.target)
        operation = find_operation(self.instruction, self.target, self.wave)
        sizes = target.architecture.wave_sizes
        self._offer("wave", {size: str(size) for size in sizes if sizes[1:]}, operation.wave)
        operands = {name: _OPERAND_LABELS.get(name, name) for name in operation.operands}
        self._offer("operand", operands, self.operand)
        if not accepts(operation, self.order, self.modifiers):
            self._offer_modifiers(Configuration(operation, "hardware", {}), self._configured()[1])
        first, second = Configuration(operation, self.order, self.modifiers), None
        self._offer_modifiers(first, first.values)
        self._offer("order", {name: _ORDER_LABELS[name] for name in first.orders()}, first.order)
        element = parse_element(self.element)
        named = element and element.operand in operation.operands and element.operand
        operand = first.operand(named or self.operand)
        self._offer("operand", operands, operand)
        if self.versus is not None:
            other = counterpart(operation.name, operation, find_target(self.versus), operation.wave)
            second = Configuration(other, "hardware", carried(operation, first.values, other))
        page = layout_page(first, operand, second, str(self.element or ""))
        html = drawn(page.pictures)
        with self._pictures.hold_sync():
            self._pictures.content = {"html": str(html), "places": [each.places for each in page.pictures]}
            self._pictures.pinned = page.pinned
        self._below.value = block(page.below)
        self._static = page.remark + page.answer + macros("parts").within("layouts", html) + page.below
        order = None if first.order == first.orders()[0] else first.order
        settings = {"wave": operation.wave if operation.wave in sizes[1:] else None, "order": order}
        code = call("layout", operation.name, target.name, operand, **settings, **first.values)
        return Shown(page.frame, code, page.remark)

    def _offer_settings(self) -> None:
        """All that can be shown even if a setting is wrong. The other controls are hidden until known."""
        self._offer("target", None, self.target)
        self._offer("versus", None, self.versus or "")
        self._controls["element"].value = str(self.element or "")
        operation = self._configured()[0]
        menus = name_menus(all_targets()[self.target], operation) if _has_layouts(self.target) else {}
        for name in NAME_PARTS:
            self._offer(name, *menus.get(name, ({}, None)))
        self._controls["size"].description = "Count" if operation and operation.is_move else "N"
        for name in () if operation else ("wave", "operand", *NAMES):
            self._offer(name, {}, None)
        if not (operation and accepts(operation, self.order, self.modifiers)):
            self._offer("order", {}, None)

    def _offer_modifiers(self, configuration: Configuration, values: dict[str, int]) -> None:
        available = configuration.available()
        for name in NAMES:
            options = {value: f"{value}: {meaning}" for value, meaning in available.get(name, {}).items()}
            self._offer(name, options, values.get(name, 0))

    def _offer(self, name: str, labels: dict[Any, str] | None, value: object) -> None:
        control = self._controls[name]
        if labels is not None:
            reveal(len(labels) > (name in ("order", "size")), control)
        if isinstance(control, Chips):
            options = list((labels or {}).items())
            control.options, control.value = options, next((own for own, _ in options if own == value), None)
            return
        if labels is not None and labels != {option: label for label, option in control.options}:
            control.options = [(label, option) for option, label in labels.items()]
        control.value = next((option for _, option in control.options if option == value), None)

    def _pick(self, picked: list[int] | None) -> None:
        """A click in a picture."""
        if picked is not None:
            self._pictures.picked = None
            operand = self._controls["operand"].value
            self._choose("element", str(Element(operand, *picked)) if picked else "")

    def _fail(self, error: IsalabError) -> None:
        super()._fail(error)
        self._pictures.content, self._below.value, self._static = {}, "", self._shown.body
        self._pictures.pinned = []

    def _static_body(self) -> Markup:
        return self._static


def _menu(description: str, width: str, options: dict[str, str] | None = None) -> ipywidgets.Dropdown:
    choices = list((options or {}).items())
    return ipywidgets.Dropdown(description=description, options=choices, value=None, layout={"width": width})


def _has_layouts(name: object) -> bool:
    return name in all_targets() and all_targets()[str(name)].architecture.matrix_engine != "none"
