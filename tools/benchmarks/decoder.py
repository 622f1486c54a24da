"""Times `decode` beside llvm-objdump and tinygrad on real CDNA code, as whole processes.

python -m tools.benchmarks.decoder FOLDER_OF_CODE_OBJECTS...
"""

import os
import random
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
ROUNDS = 7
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


def varied_code(code: bytes, instructions: int, distinct: int) -> bytes:
    """That many of the code's instructions in a random order, of which `distinct` differ."""
    rows = isalab.decode(code, TARGET, text=False).dropna()
    spans = zip(rows["offset"].tolist(), rows["size"].tolist(), strict=True)
    generator = random.Random(0)
    kinds = generator.sample(sorted({code[start : start + size] for start, size in spans}), distinct)
    return b"".join(generator.sample(kinds * (instructions // distinct), instructions))


def seconds(command: list[str | Path]) -> tuple[float, float]:
    """Elapsed, and of the CPU."""
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    start = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, env=environment)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"{command[0]} failed")
    return time.perf_counter() - start, usage.ru_utime + usage.ru_stime


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("folders", type=Path, nargs="+")
    folders = parser.parse_args().folders
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        files = {count: scratch / f"{count}.bin" for count in (20_000, 10**6, 10**7)}
        for count, path in files.items():
            path.write_bytes(real_code(folders, scratch, count))
        varied = scratch / "varied.bin"
        varied.write_bytes(varied_code(files[10**7].read_bytes(), 10**6, 10**5))
        cases: list[tuple[str, int, list[str | Path]]] = []
        for label, path in (("real", files[10**6]), ("varied", varied)):
            flags = ["-triple=amdgcn-amd-amdhsa", f"-mcpu={TARGET}", "-filetype=obj", "-o", f"{path}.o"]
            subprocess.run(["llvm-mc-22", *flags], input=f'.text\n.incbin "{path}"\n', text=True, check=True)
            cases.append((f"{label}: llvm-objdump", 10**6, ["llvm-objdump-22", "-d", f"{path}.o"]))
            for text in (True, False):
                script = _OURS.format(target=TARGET, text=text)
                cases.append((f"{label}: text={text}", 10**6, [sys.executable, "-c", script, path]))
        for text in (True, False):
            script = _OURS.format(target=TARGET, text=text)
            cases.append((f"real: text={text}", 10**7, [sys.executable, "-c", script, files[10**7]]))
        cases.append(("tinygrad, no text", 20_000, [sys.executable, "-c", _TINYGRAD, files[20_000]]))
        # Interleaved, so that drift hits all alike.
        times: list[list[tuple[float, float]]] = [[] for _ in cases]
        for turn in range(ROUNDS):
            for own, (_, count, command) in zip(times, cases, strict=True):
                own += [seconds(command)] if count == 10**6 or not turn else []
        for own, (label, count, _) in zip(times, cases, strict=True):
            elapsed, cpu = map(statistics.median, zip(*own, strict=True))
            print(f"{label:20} {count:>10,} in {elapsed:5.2f} s, with {cpu:5.2f} s of CPU")
    warm = statistics.median(
        timeit.repeat(lambda: isalab.decode("D3CD000A 0C1A0902", TARGET), number=1, repeat=200)
    )
    print(f"One instruction, warm: {warm * 1000:.2f} ms")


if __name__ == "__main__":
    main()
