"""Lays out assembled text as a linker and a loader would."""

from collections.abc import Iterator

from isalab.machine_code.assembler.advice import located
from isalab.machine_code.assembler.directives import Assembly
from isalab.machine_code.assembler.symbols import Unresolved
from isalab.machine_code.assembler.tokens import Misread
from isalab.machine_code.items import Expression
from isalab.sources.kernels.linking import LOADED_SECTIONS, Relocation, linked, packed


def assembled_image(assembly: Assembly) -> tuple[bytes, dict[str, int]]:
    """And where each section starts in it."""
    sections = [
        own for own in assembly.sections.values() if own.is_code or own.name.startswith(LOADED_SECTIONS)
    ]
    starts = dict(zip((own.name for own in sections), packed(len(own.data) for own in sections), strict=True))
    return linked(
        ((starts[own.name], bytes(own.data)) for own in sections), _relocations(assembly, starts)
    ), starts


def _relocations(assembly: Assembly, starts: dict[str, int]) -> Iterator[Relocation]:
    for name, start in starts.items():
        for fixup in assembly.sections[name].fixups:
            marked: list[str] = []
            try:
                section, offset = assembly.symbols.resolve(_without_marked(fixup.expression, marked))
            except Unresolved:
                continue
            except Misread as misread:
                raise located(misread, fixup.text, fixup.origin) from None
            if marked:
                label, _, kind = marked[0].partition("@")
                home, at = assembly.symbols.labels.get(label, (None, 0))
                yield Relocation(
                    start + fixup.offset, kind, starts[home] + at if home in starts else None, offset
                )
            elif section in starts and not fixup.is_branch:
                kind = f"{'rel' if fixup.is_literal else 'abs'}{8 * fixup.size}"
                yield Relocation(start + fixup.offset, kind, starts[section], offset)


def _without_marked(expression: Expression, marked: list[str]) -> Expression:
    """With 0 in place of a symbol such as `table@rel32@lo`, which is added to `marked`."""
    if isinstance(expression, tuple):
        return (expression[0], *(_without_marked(own, marked) for own in expression[1:]))
    if isinstance(expression, str) and "@" in expression:
        marked.append(expression)
        return 0
    return expression
