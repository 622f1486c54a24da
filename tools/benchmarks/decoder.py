"""Times `decode` beside llvm-objdump and tinygrad on real CDNA code, as whole processes.

python -m tools.benchmarks.decoder FOLDER_OF_CODE_OBJECTS...
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
import timeit
from pathlib import Path

import isalab
from tools.commands import parser_for

TARGET = "gfx950"
_OURS = "import isalab, sys; isalab.decode(open(sys.argv[1], 'rb').read(), {target!r}, text={text})"
_TINYGRAD = """
import sys
from tinygrad.renderer.amd import decode_inst
code, offset = open(sys.argv[1], 'rb').read(), 0
while offset < len(code):
    try: offset += decode_inst(code[offset:offset + 24], 'cdna').size()
    except Exception: offset += 4
"""


def real_code(folders: list[Path], scratch: Path, instructions: int) -> bytes:
    """Kernels taken evenly from each folder in turn, up to that many instructions. None is used twice."""
    paths = [
        path for folder in folders for path in sorted(folder.rglob("*.co"), key=lambda path: path.name[::-1])
    ]
    parts: list[bytes] = []
    count = 0
    for path in paths:
        subprocess.run(["llvm-objcopy-22", "-O", "binary", "-j", ".text", path, scratch / "text"], check=True)
        code = (scratch / "text").read_bytes()
        offsets = isalab.decode(code, TARGET, text=False)["offset"]
        if count + len(offsets) > instructions:
            return b"".join([*parts, code[: offsets[instructions - count]]])
        parts.append(code)
        count += len(offsets)
    raise SystemExit(f"The folders have only {count:,} instructions")


def run(command: list[str | Path], rounds: int) -> tuple[float, float]:
    """Median seconds, and peak megabytes."""
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    times, memory = [], 0.0
    for _ in range(rounds):
        start = time.perf_counter()
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL, env=environment)
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            raise SystemExit(f"{command[0]} failed")
        times.append(time.perf_counter() - start)
        memory = max(memory, usage.ru_maxrss / 1024)
    return statistics.median(times), memory


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("folders", type=Path, nargs="+")
    folders = parser.parse_args().folders
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        files = {count: scratch / f"{count}.bin" for count in (20_000, 10**6, 10**7)}
        for count, path in files.items():
            path.write_bytes(real_code(folders, scratch, count))
        assembler: list[str | Path] = [
            "llvm-mc-22",
            "-triple=amdgcn-amd-amdhsa",
            f"-mcpu={TARGET}",
            "-filetype=obj",
            "-o",
            scratch / "all.o",
        ]
        subprocess.run(assembler, input=f'.text\n.incbin "{files[10**6]}"\n', text=True, check=True)
        cases: list[tuple[str, int, list[str | Path]]] = [
            ("llvm-objdump -d", 10**6, ["llvm-objdump-22", "-d", scratch / "all.o"])
        ]
        for count in (10**6, 10**7):
            for text in (True, False):
                script = _OURS.format(target=TARGET, text=text)
                cases.append((f"isalab, text={text}", count, [sys.executable, "-c", script, files[count]]))
        cases.append(("tinygrad, no text", 20_000, [sys.executable, "-c", _TINYGRAD, files[20_000]]))
        for label, count, command in cases:
            seconds, megabytes = run(command, 3 if count == 10**6 else 1)
            print(
                f"{label:20} {count:>10,} in {seconds:6.2f} s: {count / seconds:>10,.0f}/s, "
                f"{megabytes:5.0f} MB"
            )
    warm = statistics.median(
        timeit.repeat(lambda: isalab.decode("D3CD000A 0C1A0902", TARGET), number=1, repeat=200)
    )
    print(f"One instruction, warm: {warm * 1000:.2f} ms")


if __name__ == "__main__":
    main()
