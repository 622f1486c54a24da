"""Counts the kernels whose resources equal what `llvm-readelf --notes` prints.

python -m tools.benchmarks.kernel_resources FOLDER_OR_CODE_OBJECT_OR_HIP_LIBRARY...
"""

import re
import subprocess
import sys
import tempfile
from pathlib import Path

import isalab
from isalab.frames import Row, frame_rows

_KEYS = {
    "name": "name",
    "vgpr_count": "vgprs",
    "agpr_count": "agprs",
    "sgpr_count": "sgprs",
    "group_segment_fixed_size": "lds_bytes",
    "private_segment_fixed_size": "scratch_bytes",
    "vgpr_spill_count": "vgpr_spills",
    "sgpr_spill_count": "sgpr_spills",
    "wavefront_size": "wave",
}


def _output(*command: str | Path) -> str:
    return subprocess.run(command, text=True, capture_output=True, check=True).stdout


def readelf_kernels(code_object: Path) -> list[dict[str, str]]:
    notes = _output("llvm-readelf-22", "--notes", code_object)
    entries = (re.findall(r"^(?: {4})?\.(\w+): +(\S+)$", part, re.M) for part in notes.split("\n  - "))
    kernels = [{_KEYS[key]: value for key, value in entry if key in _KEYS} for entry in entries]
    return [kernel for kernel in kernels if kernel]


def expected_kernels(path: Path) -> list[dict[str, str]]:
    """LLVM itself takes the code objects out of a library."""
    with path.open("rb") as file:
        if file.read(20)[18] == 224:  # EM_AMDGPU
            return readelf_kernels(path)
    with tempfile.TemporaryDirectory() as scratch:
        library = Path(scratch, "library")
        library.write_bytes(path.read_bytes())
        _output("llvm-objdump-22", "--offloading", library)
        return [kernel for entry in Path(scratch).glob("*amdgcn*") for kernel in readelf_kernels(entry)]


def unequal_files(path: Path) -> tuple[int, int, list[str]]:
    """The numbers of files and of kernels, and the files in which any kernel differs."""
    kernels = isalab.read_kernels(path, progress=False)
    by_file: dict[str, list[Row]] = {}
    for row in frame_rows(kernels.drop(columns="code")):
        by_file.setdefault(row["file"], []).append(row)
    unequal = list(kernels.attrs["errors"])
    for file, rows in by_file.items():
        unmatched = [{name: str(value) for name, value in row.items()} for row in rows]
        # Those that state the most choose first.
        expected = sorted(expected_kernels(Path(file)), key=len, reverse=True)
        for kernel in expected:
            if match := next((row for row in unmatched if kernel.items() <= row.items()), None):
                unmatched.remove(match)
        if unmatched or len(expected) != len(rows):
            unequal.append(file)
    return len(by_file), len(kernels), unequal


if __name__ == "__main__":
    for argument in sys.argv[1:]:
        files, count, unequal = unequal_files(Path(argument))
        print(
            f"{argument}: {files:,} files, {count:,} kernels, {len(unequal)} files differ", *unequal, sep="\n"
        )
