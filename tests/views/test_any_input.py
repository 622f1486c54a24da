"""Works each view's controls at random. In a browser, an exception would leave a stale view, silently."""

import random

import ipywidgets
import pandas as pd
import pytest

import isalab
from isalab.views.controls import BitStrip, Chips, Picker

pytestmark = pytest.mark.filterwarnings("ignore::isalab.IsalabWarning")

TYPED = [
    "",
    " ",
    "0",
    "1",
    "-1",
    "64",
    "0x7e",
    "1e400",
    "nan",
    "9" * 40,
    "1,024",
    "<b>$x$",
    "é\0",
    "(",
    "~",
    "sc0",
]
TYPED += ["BF810000", "FFFFFFFF 00", "v_nop", "mfma", "~nobody/x"]


def controls(widget):
    if widget.layout.display != "none":
        if isinstance(widget, ipywidgets.Box):
            for child in widget.children:
                yield from controls(child)
        elif not getattr(widget, "disabled", False):
            yield widget


def work(control, chance):
    match control:
        case Chips(options=[_, *_]):
            values = [value for value, _ in control.options]
            control.value = (
                chance.sample(values, chance.randint(0, 3)) if control.multiple else chance.choice(values)
            )
        case Picker():
            names = [name for _, group in control.groups for name in group]
            control.value = chance.sample(names, chance.randint(0, 3))
        case BitStrip(bits=[_, *_]):
            control.set_bits = list(set(control.set_bits) ^ {chance.choice(control.bits)[0]})
        case ipywidgets.Dropdown() | ipywidgets.Select() if control.options:
            control.index = chance.randrange(len(control.options))
        case ipywidgets.Text() | ipywidgets.Textarea():
            control.value = chance.choice(TYPED)
        case ipywidgets.Checkbox():
            control.value = not control.value
        case ipywidgets.Button():
            control._click_handlers.callbacks[0](control)  # click() would swallow an exception.
        case _:
            return False
    return True


@pytest.mark.parametrize("name", isalab.views.__all__)
def test_a_view_shows_an_error_or_a_frame_that_its_code_gives(name, seed=1, steps=25):
    view, chance = getattr(isalab.views, name)(), random.Random(seed)
    for _ in range(steps):
        while not work(chance.choice(list(controls(view))), chance):
            pass
        assert "<b>$" not in view._repr_mimebundle_()["text/html"]
        if view.code:
            pd.testing.assert_frame_equal(eval(view.code, {"isalab": isalab}), view.frame)
