"""Each reader's processor time and memory, at the usual size of its input and at ten times that.

python -m tools.benchmarks.readers                  generated inputs of every kind
python -m tools.benchmarks.readers KIND [FILE...]   one kind, on generated inputs or on these files

Each read has a new process, which first reads a tiny input to load libraries and tables. Memory is how far
the read raises that process's peak, which needs Linux. A line ends with its cost per byte over the first's.
"""

import multiprocessing
import statistics
import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import isalab
from tools import sample_inputs as samples

ROUNDS = 3


def _kernels(count: int) -> bytes:
    return samples.code_object((f"k{number}" for number in range(count)), length=2000)


def _library(count: int) -> bytes:
    return samples.host_binary(samples.compressed(samples.bundle(_kernels(10))) * count)


def _hex(path: Path) -> object:
    return isalab.decode(path.read_text(encoding="utf-8"), "gfx942")


def _port(path: Path) -> object:
    return isalab.profile_kernel(path), isalab.check_port(path, "gfx1201")


# The reader, what makes its input, and the count that gives the size of a large real file.
KINDS: dict[str, tuple[Callable[[Path], object], Callable[[int], bytes], int]] = {
    "td": (isalab.read_enums, samples.tablegen, 500),
    "cpp.inc": (isalab.read_enums, samples.generated_enums, 1000),
    "capabilities": (isalab.read_capabilities, samples.capabilities, 1000),
    "formats": (isalab.read_formats, samples.formats, 200),
    "xml": (isalab.read_isa, lambda count: samples.isa_xml(count, 18), 1500),
    "zip": (isalab.read_isa, lambda count: samples.zipped({"a.xml": samples.isa_xml(count, 18)}), 1500),
    "assembly": (isalab.read_kernels, samples.assembly, 100),
    "code_object": (isalab.read_kernels, _kernels, 100),
    "library": (isalab.read_kernels, _library, 50),
    "port": (_port, lambda count: samples.code_object(["k"], count + 1), 10_000),
    "hex": (_hex, samples.objdump_listing, 10_000),
    "timings": (isalab.gemm_timings, samples.timings, 3000),
}


def _peak_megabytes() -> float:
    return int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) * 1024 / 1e6


def _measure(kind: str, tiny: Path, path: Path) -> tuple[float, float]:
    warnings.simplefilter("ignore", isalab.IsalabWarning)
    read = KINDS[kind][0]
    read(tiny)
    Path("/proc/self/clear_refs").write_text("5")  # Resets the peak.
    memory, start = _peak_megabytes(), time.process_time()
    read(path)
    return time.process_time() - start, _peak_megabytes() - memory


def _report(kind: str, paths: list[Path], folder: Path) -> None:
    _, make, usual = KINDS[kind]

    def generated(count: int) -> Path:
        (path := folder / f"{kind}-{count}").write_bytes(make(count))
        return path

    tiny, first = generated(1), None
    for path in paths or [generated(usual), generated(10 * usual)]:
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), max_tasks_per_child=1) as pool:
            rounds = [pool.submit(_measure, kind, tiny, path).result() for _ in range(ROUNDS)]
        seconds, megabytes = map(statistics.median, zip(*rounds, strict=True))
        size = path.stat().st_size / 1e6
        first = first or seconds / size
        costs = f"{seconds:7.3f} s {megabytes:6.1f} MB  ×{seconds / size / first:.2f}"
        print(f"{path.name:24} {size:8.3f} MB {costs}", flush=True)


def main() -> None:
    if sys.argv[1:] and sys.argv[1] not in KINDS:
        sys.exit(f"{__doc__}\nKIND is one of {', '.join(KINDS)}.")
    with tempfile.TemporaryDirectory() as folder:
        for kind in sys.argv[1:2] or KINDS:
            _report(kind, [Path(name) for name in sys.argv[2:]], Path(folder))


if __name__ == "__main__":
    main()
