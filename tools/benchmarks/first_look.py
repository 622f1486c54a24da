"""Times a view's first update for a target whose instruction tables are not loaded yet.

python -m tools.benchmarks.first_look

Each run is a new process, in which the view opens as it does by default, and then one trait is set.
"""

import statistics
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from typing import Any

ROUNDS = 3
_PAIRS = (["MI300X", "MI355X"], ["gfx942", "gfx1201"], ["gfx1100", "gfx1250"])
# The view, its arguments, the trait, and its new value.
CASES: list[tuple[str, dict[str, Any], str, Any]] = [
    *(
        ("Comparer", {"targets": pair}, "section", section)
        for pair in _PAIRS
        for section in ("hazards", "instructions", "encodings")
    ),
    *(("KernelViewer", {}, "to", target) for target in ("gfx90a", "gfx1201", "gfx1250")),
]


def first_update(name: str, arguments: dict[str, Any], trait: str, value: Any) -> tuple[float, float]:
    """Elapsed and processor time, in milliseconds."""
    from isalab import views

    view = getattr(views, name)(**arguments)
    elapsed, processor = time.perf_counter(), time.process_time()
    setattr(view, trait, value)
    assert not view.error, view.error
    return 1000 * (time.perf_counter() - elapsed), 1000 * (time.process_time() - processor)


def main() -> None:
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        for name, arguments, trait, value in CASES:
            runs = [pool.submit(first_update, name, arguments, trait, value).result() for _ in range(ROUNDS)]
            elapsed, processor = map(statistics.median, zip(*runs, strict=True))
            label = " ".join([name, *arguments.get("targets", ()), f"{trait}={value}"])
            print(f"{label:48} {elapsed:4.0f} ms, processor {processor:4.0f} ms", flush=True)


if __name__ == "__main__":
    main()
