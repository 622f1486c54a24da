"""Times the kernel's side of a view's update: from setting a trait to the new state being ready to send.

python -m tools.benchmarks.views
"""

import statistics
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import isalab
from isalab import views

ROUNDS = 20
_PORTS = [["gfx942", "gfx1201"], ["gfx1100", "gfx1201"]]


def cases() -> list[tuple[str, Callable[[], Any], str, list[Any]]]:
    """A label, the view, the trait, and the values that it alternates between."""
    targets, devices = list(isalab.targets().index), list(isalab.devices().index)
    return [
        ("Comparer, two devices", views.Comparer, "targets", [["MI250X", "MI300X"], ["MI300X", "MI355X"]]),
        ("Comparer, all targets", lambda: views.Comparer(targets), "differences_only", [False, True]),
        *(
            (f"Comparer, {name}", partial(views.Comparer, section=name), "targets", _PORTS)
            for name in ("hazards", "instructions", "encodings")
        ),
        (
            "Comparer, drill-down",
            partial(views.Comparer, _PORTS[0], section="instructions"),
            "selected",
            ["v_mfma_f32_32x32x8_f16", "ds_read_b64"],
        ),
        ("EnumInspector, cache policy", views.EnumInspector, "value", [2, 17]),
        ("EnumInspector, 98 cases", lambda: views.EnumInspector("MMAIntrinsic"), "value", [0x1020, 0x1010]),
        ("ThroughputExplorer, two devices", views.ThroughputExplorer, "sparse", [None, False]),
        (
            "ThroughputExplorer, every instruction",
            lambda: views.ThroughputExplorer(devices, by="instruction"),
            "sparse",
            [None, False],
        ),
        ("EncodingInspector", views.EncodingInspector, "machine_code", ["D3CD000B 0C1A0902", "BF8CC07F"]),
        ("InstructionBrowser", views.InstructionBrowser, "search", ["v_", "mfma"]),
        ("NumberExplorer", views.NumberExplorer, "bits", [1, 77]),
        ("LayoutExplorer", views.LayoutExplorer, "operand", ["A", "D"]),
        ("GemmExplorer", views.GemmExplorer, "m", [512, 4096]),
        ("OccupancyExplorer", views.OccupancyExplorer, "vgprs", [64, 96]),
        ("Workbench, search", views.Workbench, "search", ["v_mfma_f32_16x16x32_bf16", "aux=17"]),
        ("Workbench, target", views.Workbench, "target", ["MI300X", "RX 9070 XT"]),
        ("CatalogBrowser, intrinsics", views.CatalogBrowser, "search", ["f16", ""]),
        (
            "CatalogBrowser, largest table",
            lambda: views.CatalogBrowser("matrix_instructions"),
            "search",
            ["v", ""],
        ),
    ]


def main() -> None:
    for label, make, trait, values in cases():
        view = make()
        times = []
        for value in values * ROUNDS:
            start = time.perf_counter()
            setattr(view, trait, value)
            times.append((time.perf_counter() - start) * 1000)
            if view.error:
                raise SystemExit(f"{label}: {view.error}")
        print(f"{label:42} median {statistics.median(times):5.1f} ms, slowest {max(times):5.1f} ms")


if __name__ == "__main__":
    main()
