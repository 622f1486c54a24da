"""The commands that answer a question. Each is a thin wrapper of a public function."""

import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from typing import Any

import pandas as pd

import isalab
from isalab.cli import timing
from isalab.cli.lint import lint, lint_options
from isalab.cli.output import Answer, add_styles, as_file, write
from isalab.sources.text import as_text
from isalab.words import counted

_COMPARED = ["hazards", "instructions", "encodings", "matrix", "properties", "capabilities", "rates", "peaks"]
_ARGUMENTS = {
    "a": "the target or device to start from, such as gfx942 or MI300X",
    "b": "the one to go to",
    "device": "such as MI300X or 'RX 9070 XT'",
    "instruction": "a mnemonic, or IREE's name for it",
    "name": "such as SchedGroupMask",
    "new": "the build to judge: a file, a folder or a Triton cache",
    "old": "the build to compare it with",
    "operand": "A, B, C or D; K for a sparse index",
    "path": "a code object, library, assembly file or folder; - for standard input",
    "target": "such as gfx942, CDNA3 or MI300X",
    "to": "the target to port to",
}


def add_queries(commands: Any) -> None:
    """Adds each command to what `add_subparsers` gave."""

    def command(name: str, answer: Callable[[Namespace], Answer], *positionals: str) -> ArgumentParser:
        parser: ArgumentParser = commands.add_parser(name, help=answer.__doc__, description=answer.__doc__)
        parser.set_defaults(run=lambda options: write(answer(options), options.style))
        for positional in positionals:
            parser.add_argument(positional, help=_ARGUMENTS[positional])
        add_styles(parser)
        return parser

    compare = command("compare", _compare, "a", "b")
    compare.add_argument("--table", choices=_COMPARED, help="default: a report; hazards with --csv or --json")

    decode = command("decode", _decode, "target")
    decode.add_argument("hex", nargs="*", help="default: standard input")
    decode.add_argument("--binary", action="store_true", help="standard input is raw machine code")
    decode.add_argument("--fields", action="store_true", help="explain each bit of the first instruction")
    decode.add_argument("--order", choices=("bytes", "dwords"), help="how to read ambiguous hex")
    decode.add_argument("--wave", type=int)

    enum = command("enum", _enum, "name")
    enum.add_argument("value", nargs="?", help="a number or text; default: list the cases")
    enum.add_argument("--source", metavar="FILE", help="a .td or .cpp.inc file")

    layout = command("layout", _layout, "instruction", "target", "operand")
    for option in ("wave", "cbsz", "abid", "blgp", "opsel"):
        layout.add_argument(f"--{option}", type=int, default=None if option == "wave" else 0)

    peak = command("peak", _peak, "device")
    peak.add_argument("dtype", nargs="*", help="default: all")

    gemm = command("gemm", _gemm, "device")
    for size in "mnk":
        gemm.add_argument(size, type=int)
    gemm.add_argument("dtype", help="of A and B, such as bf16")
    gemm.add_argument("--batch", type=int, default=1)
    gemm.add_argument("--block-scaled", action="store_true")

    kernels = command("kernels", _kernels, "path")

    lint_options(command("lint", lint, "path"))

    port = command("port", _port, "path", "to")
    for parser in (kernels, port):
        parser.add_argument("--target", help="of assembly that names none")
    port.add_argument("--check", action="store_true", help="exit with 3 if there is a finding or a bad file")
    port.add_argument("--speed", action="store_true", help="also report matrix instructions that fall behind")

    timing.why_options(command("why", timing.why, "path"))
    timing.diff_options(command("diff", timing.diff, "old", "new"))


def _compare(options: Namespace) -> Answer:
    """what changes between two targets or devices"""
    comparison = isalab.compare(options.a, options.b)
    return Answer(
        getattr(comparison, options.table or "hazards"), report="" if options.table else repr(comparison)
    )


def _decode(options: Namespace) -> Answer:
    """machine code as instructions"""
    if options.binary and options.hex:
        raise isalab.IsalabError("--binary reads standard input, so it takes no hex.")
    code: bytes | str = " ".join(options.hex)
    if not code:
        code = sys.stdin.buffer.read() if options.binary else as_text(sys.stdin.buffer.read())
    reading = {"wave": options.wave, "order": options.order}
    if options.fields:
        return Answer(isalab.fields(code, options.target, **reading), "field bit_offset bits value meaning")
    return Answer(isalab.decode(code, options.target, **reading), "offset size text")


def _enum(options: Namespace) -> Answer:
    """an MLIR enum's cases, or one value as a number and as text"""
    enum = isalab.enum(options.name, options.source)
    if options.value is None:
        return Answer(enum.cases, "value case")
    value = enum.read(options.value)
    return Answer(pd.DataFrame({"value": [value], "hex": hex(value), "text": enum.format(value)}))


def _layout(options: Namespace) -> Answer:
    """the lane and register of each element of a matrix operand"""
    modifiers = {name: getattr(options, name) for name in ("wave", "cbsz", "abid", "blgp", "opsel")}
    return Answer(isalab.layout(options.instruction, options.target, options.operand, **modifiers))


def _peak(options: Namespace) -> Answer:
    """a device's peak matrix throughput"""
    frame = isalab.peaks(options.device, options.dtype or None)
    return Answer(frame, "dtype accumulator sparse tflops published_tflops instruction")


def _gemm(options: Namespace) -> Answer:
    """the estimated time of a matrix product"""
    frame = isalab.estimate_gemm(
        options.device, options.m, options.n, options.k, options.dtype, options.batch, options.block_scaled
    )
    return Answer(frame, "time_us low_us high_us tflops bound calibrated extrapolated instruction")


def _kernels(options: Namespace) -> Answer:
    """the kernels of a file or folder, with their resources"""
    with as_file(options.path) as path:
        frame = isalab.read_kernels(path, target=options.target, progress=sys.stderr.isatty())
    return Answer(
        frame.drop(columns=["code", "program"]),
        "target vgprs sgprs lds_bytes scratch_bytes waves_per_simd instructions name",
    )


def _port(options: Namespace) -> Answer:
    """what breaks when kernels move to another target"""
    with as_file(options.path) as path:
        frame = isalab.check_port(
            path, options.to, target=options.target, speed=options.speed, progress=sys.stderr.isatty()
        )
    fails = options.check and (len(frame) or frame.attrs["errors"])
    kernels = counted(len(frame.attrs["kernels"]), "kernel")
    report = f"No findings in {kernels}. {frame.attrs['reach']}" if frame.empty else ""
    return Answer(frame, "kernel mnemonic count finding advice", report, 3 if fails else 0)
