"""The `isalab` command. Each subcommand sets `run`, which takes the options and returns the exit status."""

import argparse
import io
import re
import sys
import warnings
from typing import NoReturn

from isalab import IsalabError, __version__
from isalab.cli.app import add_app
from isalab.cli.assemble import add_assemble
from isalab.cli.describe import add_describe
from isalab.cli.notebooks import add_notebook_commands, split_lab_arguments
from isalab.cli.output import one_line
from isalab.cli.queries import add_queries

# The library's advice names its keywords, and a command has flags.
_FLAG_ADVICE = {
    "Give name=.*": "Give --name or --target.",
    "Pass order=.*": "Give --order bytes or --order dwords.",
    r"(?<=names no target, give )the target\.": "--target.",
}


def main(arguments: list[str] | None = None) -> int:
    arguments = sys.argv[1:] if arguments is None else arguments
    if isinstance(sys.stdout, io.TextIOWrapper):  # Windows gives a redirected stream its code page.
        sys.stdout.reconfigure(encoding="utf-8", errors="replace")
    options = argparse.Namespace(flags=[])
    if arguments[:1] == ["lab"] and not {"-h", "--help"} & set(arguments):
        folder, options.flags = split_lab_arguments(arguments[1:])
        arguments = ["lab", *folder]
    _parser().parse_args(arguments, options)
    with warnings.catch_warnings():
        warnings.showwarning = _warn
        try:
            return int(options.run(options))
        except (IsalabError, UnicodeDecodeError) as error:
            _complain(error)
            return 1


def _warn(message: object, category: type[Warning], *_: object, **__: object) -> None:
    # Jupyter's packages warn each other of deprecated calls, about which a user can do nothing.
    if not issubclass(category, DeprecationWarning):
        _complain(f"warning: {message}")


def _complain(message: object) -> None:
    text = one_line(str(message))
    for keywords, flags in _FLAG_ADVICE.items():
        text = re.sub(keywords, flags, text)
    print("isalab:", text, file=sys.stderr)


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message}. See --help.\n")


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(prog="isalab", description="A Jupyter lab for GPU instruction sets.")
    parser.add_argument("--version", action="version", version=f"isalab {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    add_notebook_commands(commands)
    add_app(commands)
    add_queries(commands)
    add_describe(commands)
    add_assemble(commands)
    return parser
