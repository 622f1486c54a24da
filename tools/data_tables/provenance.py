"""Keeps the digest of each input in `data/sources.csv` current. The rest of that table is written."""

from hashlib import sha256
from pathlib import Path

from isalab.catalog.bundled import load_rows
from tools.data_tables.csv_files import Tables


def tables(inputs: Path) -> Tables:
    rows = load_rows("sources")
    for row in rows:
        row["input_sha256"] = row["input"] and sha256((inputs / row["input"]).read_bytes()).hexdigest()[:16]
    return {"sources": rows}
