"""Walks every view through random clicks. A view is a function of the settings that it shows."""

import json
import random

import numpy as np
import pandas as pd
import pytest

import isalab
from tools.view_walk import screen, walk

pytestmark = pytest.mark.filterwarnings("ignore::isalab.IsalabWarning")

SLOW = ("CatalogBrowser", "GemmExplorer", "KernelComparer", "KernelViewer", "LayoutExplorer", "Workbench")


@pytest.mark.parametrize(
    "name", [pytest.param(name, marks=[pytest.mark.slow] * (name in SLOW)) for name in isalab.views.__all__]
)
@pytest.mark.slow
def test_after_any_clicks_a_view_equals_a_new_one_with_its_settings(name, seed=1, steps=20):
    view, made = getattr(isalab.views, name)(), []
    for gesture in walk(view, random.Random(seed), steps):
        made.append(gesture.words)
        gesture.make()
        new = type(view)(**json.loads(json.dumps(view._settings())))
        assert (view.error, view.code) == (new.error, new.code), made
        assert screen(view) == screen(new), made
        pd.testing.assert_frame_equal(view.frame, new.frame)
        assert "<b>$" not in view._repr_mimebundle_()["text/html"]
        if view.code:
            pd.testing.assert_frame_equal(eval(view.code, {"isalab": isalab, "np": np}), view.frame)
        new.close()
