"""Works a view's visible controls at random, as a user would, for the walk test and the views benchmark."""

import random
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import ipywidgets

from isalab.views.base import View
from isalab.views.controls import BitStrip, Chips, NamedRows, Picker
from isalab.views.playground import Editor
from isalab.views.workbench.controls import SearchBox

UNTIDY = ["", " ", "0", "1", "-1", "64", "0x7e", "1e400", "nan", "9" * 40, "1,024", "<b>$x$", "é\0", "(", "~"]
# By a text field's label: what makes sense there. A field that is not listed gets numbers.
TYPED_IN = {
    "Look up": ["aux=17", "0x7e e4m3", "v_add_f32", "4096x512x8192", "gfx1100 vs gfx1201", "MI300X fp8"],
    "Search": ["mfma", "removed mfma", "f16 16x16", "v_", "ds_"],
    "Hex": ["BF810000", "FFFFFFFF 00", "D3CD000B 0C1A0902 BF8CC07F"],
    "Assembly": ["v_add_f32 v1, s2, v3", "ds_read_b128 v[5:8], v1", "s_nop 1"],
    "Or pick": ["v_nop", "v_add_f32"],
    "Text": ["sc0", "nt"],
    "Element": ["A[3][5]", "3, 5", "d[1][2] of block 1", "K[0][9]", "B[999][0]"],
    "a": ["1, 2", "448 0.001", "[inf, 1e-40]"],
    "b": ["3 4", "-0, nan"],
    "Editor": ["v_mov_b32 v1, 1.0", "s_mov_b32 exec_lo, 5\nv_not_b32 v2, v0", "ds_write_b32 v0, v0"],
    "Describe": ["v_perm_b32", "row_shr", "v_add_f32 v1, v0, v2 row_mirror", "transpose", "s_endpgm"],
    **{label: ["", "~nobody/x"] for label in ("Path", "Old", "New")},
}
_NUMBERS = ["2", "17", "36", "96", "256", "4096"]


@dataclass(frozen=True)
class Gesture:
    words: str
    make: Callable[[], object]


def walk(view: View, chance: random.Random, steps: int) -> Iterator[Gesture]:
    """Each gesture is chosen from what is on the screen once the last has been made."""
    last = None
    for _ in range(steps):
        possible = {control: found for control in visible(view) if (found := gesture(control, chance))}
        # Most users mend an error where they made it. Otherwise the walk would seldom see an answer.
        if not (has_error(view) and last in possible and chance.random() < 0.8):
            last = chance.choice(list(possible))
        elif isinstance(last, ipywidgets.Dropdown) and chance.random() < 0.5:  # The first is the plainest.
            possible[last] = Gesture(f"{last.description}: the first", partial(setattr, last, "index", 0))
        yield possible[last]


def has_error(view: View) -> bool:
    return bool(view.error or getattr(getattr(view, "view", None), "error", None))


def visible(widget: ipywidgets.Widget) -> Iterator[ipywidgets.Widget]:
    if widget.layout.display != "none":
        if isinstance(widget, ipywidgets.Box):
            for child in widget.children:
                yield from visible(child)
        else:
            yield widget


def screen(view: View) -> list[dict[str, Any]]:
    """All that the browser is told about the visible widgets."""
    return [
        {
            name: value
            for name, value in widget.get_state().items()
            if name not in ("layout", "style", "_anywidget_id") and not widget.trait_metadata(name, "event")
        }
        for widget in visible(view)
    ]


def gesture(control: Any, chance: random.Random) -> Gesture | None:
    label = getattr(control, "label", None) if isinstance(control, Chips | Picker) else None
    label = label or getattr(control, "description", None) or type(control).__name__

    def setting(value: object, trait: str = "value") -> Gesture:
        return Gesture(f"{label}: {value!r}", partial(setattr, control, trait, value))

    if getattr(control, "disabled", False):
        return None
    match control:
        case Chips(options=[_, *_]):
            values = [value for value, *_ in control.options]
            some = chance.sample(values, min(len(values), chance.randint(0, 3)))
            return setting(some if control.multiple else chance.choice(values))
        case Picker():
            names = [name for _, group in control.groups for name in group]
            return setting(chance.sample(names, min(len(names), chance.choice([0, 1, 2, 2, 2, 3]))))
        case BitStrip(bits=[_, *_]):
            return setting(sorted(set(control.set_bits) ^ {chance.choice(control.bits)[0]}), "set_bits")
        case NamedRows() if names := re.findall('data-name="([^"]+)"', control.html):
            return setting(chance.choice(names))
        case ipywidgets.Dropdown() | ipywidgets.Select() if control.options:
            index = chance.randrange(len(control.options))
            return Gesture(f"{label}: {control.options[index]}", partial(setattr, control, "index", index))
        case ipywidgets.Text() | ipywidgets.Textarea():
            return setting(chance.choice(UNTIDY if chance.random() < 0.3 else TYPED_IN.get(label, _NUMBERS)))
        case Editor():
            lines = control.text.split("\n")
            at = chance.randrange(len(lines))
            if chance.random() < 0.3:
                return setting(sorted(set(control.breakpoints) ^ {at + 1}), "breakpoints")
            lines[at] = chance.choice(UNTIDY if chance.random() < 0.2 else TYPED_IN["Editor"])
            return setting("\n".join(lines), "text")
        case SearchBox():
            text = chance.choice(UNTIDY if chance.random() < 0.2 else TYPED_IN["Look up"])
            return setting([text, chance.random()], "entered")
        case ipywidgets.IntSlider():
            return setting(chance.randint(control.min, control.max))
        case ipywidgets.Checkbox():
            return setting(not control.value)
        case ipywidgets.Button() if handlers := control._click_handlers.callbacks:
            return Gesture(label, partial(handlers[0], control))  # click() would swallow an exception.
    return None
