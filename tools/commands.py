"""What the tools' command lines share."""

import argparse
from collections.abc import Mapping
from pathlib import Path


def parser_for(description: str | None) -> argparse.ArgumentParser:
    return argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )


def builder_parser(description: str | None) -> argparse.ArgumentParser:
    parser = parser_for(description)
    parser.add_argument("--check", action="store_true", help="write nothing; exit with 1 if a file differs")
    return parser


def update(texts: Mapping[Path, str], check: bool = False) -> int:
    """Rewrites the files whose text differs, or with `check` only names them. It gives the exit status."""
    stale = [path for path, text in texts.items() if not path.exists() or path.read_text("utf-8") != text]
    for path in stale:
        print(f"{path.name} {'differs from a rebuild' if check else 'rewritten'}")
        if not check:
            path.write_text(texts[path], encoding="utf-8", newline="\n")
    return int(check and bool(stale))
