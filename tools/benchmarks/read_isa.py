"""Times `read_isa` beside loading the same file with ElementTree, each in a new process.

python -m tools.benchmarks.read_isa [AMD's XML file]

Without a file, it writes gfx1250's opcodes in AMD's schema, as schema 1.0 spells them.
"""

import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tools.amd_xml.whole_target import whole_target

ROUNDS = 5
SCRIPTS = {
    "import pandas": "import pandas",
    "read_isa": "import isalab; isalab.read_isa(path)",
    "read_isa, tables, decode": (
        "import isalab; isa = isalab.read_isa(path); isalab.instructions(isa); isalab.decode(bytes(8), isa)"
    ),
    "ElementTree.parse alone": "from xml.etree import ElementTree; ElementTree.parse(path)",
}
# ru_maxrss would start at this process's own peak, which a child inherits.
_PEAK = "print(open('/proc/self/status').read().split('VmHWM:')[1].split()[0], time.process_time())"


def measure(script: str, path: Path) -> tuple[float, float, float]:
    """Seconds on the clock, seconds of processor time, and peak megabytes."""
    start = time.perf_counter()
    program = f"import sys, time; path = sys.argv[1]; {script}; {_PEAK}"
    kibibytes, processor = subprocess.check_output([sys.executable, "-c", program, path]).split()
    return time.perf_counter() - start, float(processor), int(kibibytes) * 1024 / 1e6


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(sys.argv[1]) if sys.argv[1:] else Path(folder, "generated.xml")
        if not sys.argv[1:]:
            path.write_bytes(whole_target("gfx1250", "1.0.0"))
        print(f"{path.name}: {path.stat().st_size / 1e6:.1f} MB")
        rounds = [[measure(script, path) for script in SCRIPTS.values()] for _ in range(ROUNDS)]
    for name, results in zip(SCRIPTS, zip(*rounds, strict=True), strict=True):
        seconds, processor, megabytes = map(statistics.median, zip(*results, strict=True))
        print(f"{name:26} {seconds:5.2f} s  {processor:5.2f} s of processor  {megabytes:4.0f} MB")


if __name__ == "__main__":
    main()
