"""`isalab describe`."""

import json
from argparse import Namespace
from typing import Any

import isalab
from isalab.cli.output import Answer, add_styles, write
from isalab.frames import frame_rows


def add_describe(commands: Any) -> None:
    about = "what an instruction does, with a computed example"
    parser = commands.add_parser("describe", help=about, description=about)
    parser.add_argument("instruction", help="a mnemonic, a line of assembly in quotes, hex, or a modifier")
    parser.add_argument("target", nargs="?", help="such as gfx942; default: a recent one that has it")
    add_styles(parser, csv="print the example's table", json="print it all as one object")
    parser.set_defaults(run=_describe)


def _describe(options: Namespace) -> int:
    found = isalab.describe(options.instruction, options.target)
    if options.style == "json":
        parts = {name: getattr(found, name) for name in ("name", "target", "summary", "operation", "note")}
        parts |= {"instruction": found.instruction.text, "example": frame_rows(found.example)}
        print(json.dumps(parts | {"is_model_written": True}, indent=1, ensure_ascii=False))
        return 0
    return write(Answer(found.example, report=str(found)), options.style)
