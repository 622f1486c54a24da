"""`isalab lint`."""

import sys
from argparse import ArgumentParser, Namespace

import isalab
from isalab.analysis.findings import SEVERITIES, rule_names
from isalab.cli.output import Answer, as_file, one_line
from isalab.errors import choice
from isalab.frames import Row, frame_rows
from isalab.words import counted

_PLURALS = {"advice": "advice"}
_EDITS = {"insert": "Insert", "replace": "Replace with", "descriptor": "Declare"}


def lint_options(parser: ArgumentParser) -> None:
    parser.add_argument("--target", help="of assembly that names none, or the one to choose")
    parser.add_argument("--name", help="the kernels with this in their name")
    parser.add_argument("--wave", type=int, help="of assembly that does not say")
    parser.add_argument("--severity", choices=SEVERITIES, default="advice", help="the mildest to report")
    parser.add_argument("--ignore", action="append", default=[], metavar="RULE", help="leave out a rule")
    parser.add_argument(
        "--check", action="store_true", help="exit with 3 on an error, a warning or a bad file"
    )


def lint(options: Namespace) -> Answer:
    """missing waits and wait states, illegal instructions and needless delays"""
    ignored = [choice("rule", rule, rule_names()) for rule in options.ignore]
    with as_file(options.path) as path:
        frame = isalab.lint(
            path, options.target, name=options.name, wave=options.wave, progress=sys.stderr.isatty()
        )
    shown = SEVERITIES[: SEVERITIES.index(options.severity) + 1]
    kernels, errors = len(frame.attrs["kernels"]), frame.attrs["errors"]
    frame = frame[frame["severity"].isin(shown) & ~frame["rule"].isin(ignored)]
    counts = {severity: int((frame["severity"] == severity).sum()) for severity in shown}
    totals = ", ".join(counted(count, name, _PLURALS.get(name, "")) for name, count in counts.items())
    lines = [*map(_line, frame_rows(frame)), f"{counted(kernels, 'kernel')}: {totals}."]
    fails = options.check and (errors or counts["error"] or counts.get("warning"))
    return Answer(frame, report="\n".join(lines), status=3 if fails else 0)


def _line(row: Row) -> str:
    place = row["line"] or f"{row['kernel']}+{row['offset']:#x}"
    fix = " Delete it." if row["edit"] == "delete" else ""
    if row["fix"]:
        fix = f" {_EDITS[row['edit']]}: {' / '.join(row['fix'].splitlines())}"
    return one_line(f"{row['file']}:{place}: {row['severity']}: {row['message']}{fix} [{row['rule']}]")
