"""Times every unmodified layout in isalab and in AMD's matrix calculator, both in this process.

python -m tools.benchmarks.layouts PATH/matrix_calculator.py

It also times the kernel's side of the layout explorer.
"""

import statistics
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import isalab
from isalab import views
from tools.commands import parser_for
from tools.matrix_calculator import Calculator, Subject

ROUNDS = 3


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def time_layouts(calculator: Calculator) -> None:
    layouts = [(subject, operand) for subject in calculator.subjects() for operand in subject.operands]

    def ours(subject: Subject, operand: str) -> object:
        return isalab.layout(subject.instruction, subject.target, operand, subject.wave)

    def over_all(one: Callable[[Subject, str], object]) -> float:
        return seconds(lambda: [one(*each) for each in layouts])

    first = over_all(ours)
    rounds = [(over_all(ours), over_all(calculator.table)) for _ in range(ROUNDS)]
    later, theirs = (statistics.median(times) for times in zip(*rounds, strict=True))
    print(f"{len(layouts)} layouts. The calculator, as CSV: {theirs:.2f} s")
    print(f"isalab, loading its tables: {first:.3f} s, {theirs / first:.0f} times as fast")
    print(f"isalab, after that:         {later:.3f} s, {theirs / later:.0f} times as fast")


def time_explorer() -> None:
    cases = {
        "32x32 accumulator": views.LayoutExplorer(),
        "mma.sync, 128 tiles": views.LayoutExplorer("NV_MMA_SYNC_F32_16x8x32_F8E5M2", "sm_89"),
        "largest, two targets": views.LayoutExplorer(
            "v_wmma_scale16_f32_32x16x128_f4", "gfx1250", versus="gfx950"
        ),
    }
    for label, view in cases.items():
        times = [1000 * seconds(partial(setattr, view, "operand", name)) for name in "AD" * 20]
        if view.error:
            raise SystemExit(f"{label}: {view.error}")
        print(f"Explorer, {label:22} median {statistics.median(times):5.1f} ms, slowest {max(times):5.1f} ms")


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("calculator", type=Path)
    time_layouts(Calculator(parser.parse_args().calculator))
    time_explorer()


if __name__ == "__main__":
    main()
