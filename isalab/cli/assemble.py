"""The command that assembles a file."""

import sys
from argparse import Namespace
from pathlib import Path
from typing import Any

import isalab
from isalab.cli.output import Answer, add_styles, one_line, write
from isalab.sources.paths import as_path, file_error
from isalab.sources.text import as_text


def add_assemble(commands: Any) -> None:
    summary = "assembly text as machine code"
    parser = commands.add_parser("asm", help=summary, description=summary)
    parser.set_defaults(run=_assemble)
    parser.add_argument("target", help="such as gfx942 or MI300X")
    parser.add_argument(
        "source", nargs="?", default="-", help="a file or one instruction; default: standard input"
    )
    parser.add_argument("--wave", type=int)
    styles = add_styles(parser)
    styles.add_argument("-o", "--output", metavar="FILE", help="write the bytes of .text, and print nothing")


def _assemble(options: Namespace) -> int:
    from isalab.machine_code.assembler.advice import AssemblyError
    from isalab.machine_code.assembling import assemble_and_warn, is_assembly

    source: str | Path = options.source
    if source == "-":
        source = as_text(sys.stdin.buffer.read())
    elif "\n" not in options.source and (
        not is_assembly(source) or Path(source).suffix.lower() == ".s" or Path(source).exists()
    ):
        source = as_path(source)
    try:
        code, wave, _ = assemble_and_warn(source, options.target, options.wave)
    except AssemblyError as error:  # Its lines point at one another, so they stay lines.
        name = f"{source}, " if isinstance(source, Path) else ""
        print(*map(one_line, f"isalab: {name}{error}".split("\n")), sep="\n", file=sys.stderr)
        return 1
    if options.output:
        try:
            as_path(options.output).write_bytes(code)
        except OSError as error:
            raise file_error(options.output, f"cannot be written ({error.strerror}).") from None
        return 0
    frame = isalab.decode(code, options.target, wave=wave)
    frame["bytes"] = [
        code[start : start + size].hex(" ")
        for start, size in zip(frame["offset"], frame["size"], strict=True)
    ]
    return write(Answer(frame, "offset bytes text"), options.style)
