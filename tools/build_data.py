"""Rebuilds the derived tables in data/, or with --check, fails if they differ from a rebuild.

python -m tools.build_data [--check] [INPUTS]
"""

import argparse
import sys
from pathlib import Path

from isalab.folders import DATA
from tools.data_tables import gemm, hardware, iree, matrix, occupancy, provenance, upstream
from tools.data_tables.csv_files import csv_text


def build(inputs: Path) -> dict[str, str]:
    """The text of each derived table, by file name."""
    tables = (
        upstream.tables(inputs) | matrix.tables(inputs) | hardware.tables(inputs) | provenance.tables(inputs)
    )
    tables |= occupancy.tables(inputs) | gemm.tables(inputs)
    tables["intrinsics"] = iree.intrinsic_rows(inputs, tables["matrix_instructions"])
    return {f"{name}.csv": csv_text(rows) for name, rows in sorted(tables.items())}


def main(arguments: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument(
        "inputs",
        nargs="?",
        type=Path,
        default=DATA.parent.parent / "shared",
        help="the folder with upstream/, reference/ and hardware/ (default: ../shared)",
    )
    parser.add_argument("--check", action="store_true", help="write nothing; exit with 1 if a table differs")
    options = parser.parse_args(arguments)
    if not (options.inputs / "upstream").is_dir():
        parser.error(f"{options.inputs} has no upstream/ folder")
    stale = {
        DATA / name: text
        for name, text in build(options.inputs).items()
        if not (DATA / name).exists() or (DATA / name).read_text(encoding="utf-8") != text
    }
    for path, text in stale.items():
        print(f"{path.name} {'differs from a rebuild' if options.check else 'rewritten'}")
        if not options.check:
            path.write_text(text, encoding="utf-8", newline="\n")
    return int(options.check and bool(stale))


if __name__ == "__main__":
    sys.exit(main())
