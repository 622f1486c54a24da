"""Times an instruction-mix scan of a folder beside `llvm-objdump -d`, on the same cores. Linux only.

python -m tools.benchmarks.kernel_scan FOLDER_OF_CODE_OBJECTS [--cores 1 2] [--rounds 3]
"""

import contextlib
import os
import resource
import statistics
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path

from tools.commands import parser_for

_SCAN = "import isalab, sys; isalab.instruction_mix(sys.argv[1], progress=False)"

Command = Sequence[str | Path]


def resident_megabytes(pid: int) -> float:
    """Of a process and all its descendants. Shared pages count once for each."""
    total = 0.0
    with contextlib.suppress(OSError):
        total += int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * resource.getpagesize() / 1e6
        for listed in Path(f"/proc/{pid}/task").glob("*/children"):
            total += sum(resident_megabytes(int(child)) for child in listed.read_text().split())
    return total


def measure(commands: list[Command]) -> tuple[float, float, float]:
    """Runs them side by side: seconds on the clock, seconds of CPU, and peak megabytes."""
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    before, memory = os.times(), 0.0
    processes = [
        subprocess.Popen(command, stdout=subprocess.DEVNULL, env=environment) for command in commands
    ]
    while None in [process.poll() for process in processes]:
        memory = max(memory, sum(resident_megabytes(process.pid) for process in processes))
        time.sleep(0.03)
    if any(process.returncode for process in processes):
        raise SystemExit(f"{commands[0][0]} failed")
    after = os.times()
    cpu = after.children_user + after.children_system - before.children_user - before.children_system
    return after.elapsed - before.elapsed, cpu, memory


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--cores", type=int, nargs="+", default=[1, 2])
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    files = sorted(options.folder.rglob("*.co"), key=lambda path: path.stat().st_size)
    available = sorted(os.sched_getaffinity(0))
    print(f"{len(files):,} files, {sum(path.stat().st_size for path in files) / 1e6:.0f} MB")
    for cores in options.cores:
        if cores > len(available):
            parser.error(f"only {len(available)} cores are available")
        os.sched_setaffinity(0, available[:cores])
        # llvm-objdump starts once per core, with an equal share of the files.
        contenders: dict[str, list[Command]] = {
            "instruction_mix": [[sys.executable, "-c", _SCAN, options.folder]],
            "llvm-objdump -d": [["llvm-objdump-22", "-d", *files[core::cores]] for core in range(cores)],
        }
        rounds = [[measure(commands) for commands in contenders.values()] for _ in range(options.rounds)]
        ours, theirs = (
            [*map(statistics.median, zip(*runs, strict=True))] for runs in zip(*rounds, strict=True)
        )
        for name, (clock, cpu, memory) in zip(contenders, (ours, theirs), strict=True):
            print(f"{cores} cores  {name}  {clock:5.1f} s  {cpu:5.1f} s of CPU  {memory:4.0f} MB")
        print(f"{cores} cores  {theirs[0] / ours[0]:.1f} times as fast; by CPU, {theirs[1] / ours[1]:.1f}")


if __name__ == "__main__":
    main()
