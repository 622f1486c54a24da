"""A compiler's assembly text: its kernels, and the instructions and labels of one."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from isalab.errors import IsalabError
from isalab.sources.kernels.records import (
    Descriptor,
    Metadata,
    NoKernels,
    StoredKernel,
    parse_metadata,
    target_id_of,
)

MAX_YAML_DEPTH = 32
_NAME = r'"[^"\n]*"|[\w.$@]+'
_TARGET = re.compile(r'^[ \t]*\.amdgcn_target[ \t]+"([^"\n]*)"', re.MULTILINE)
_METADATA = re.compile(r"^[ \t]*\.(end_)?amdgpu_metadata\b.*", re.MULTILINE)
_COMMENT = re.compile(r'("(?:[^"\\\n]++|\\.)*"?)|(?:;|//|^[ \t]*#).*|/\*(?s:.*?)(?:\*/|\Z)', re.MULTILINE)
_LABEL = re.compile(rf"({_NAME}):(?!:)\s*")
_EXPANDED = re.compile(r"\.(?:macro|rept?|irpc?|if\w*|include)\b")
_BRANCH = re.compile(rf"s_c?branch\w* ({_NAME})$")
_LAST = re.compile(r"s_(?:endpgm|code_end)|s_(?:branch|set_?pc|add_pc|trap|rfe)\w* ")


class Statement(NamedTuple):
    line: int
    labels: tuple[str, ...]
    text: str  # An instruction, a directive, or nothing.

    @property
    def is_instruction(self) -> bool:
        return self.text[:1].isalpha() and not re.match(r"[\w.$]+\s*=", self.text)


def statements(text: str) -> Iterator[Statement]:
    bare = _COMMENT.sub(lambda found: found[1] or "\n" * found[0].count("\n"), text)
    for number, line in enumerate(bare.split("\n"), 1):
        line, labels, start = line.strip(), [], 0
        while label := _LABEL.match(line, start):
            labels.append(label[1].strip('"'))
            start = label.end()
        if line:
            yield Statement(number, tuple(labels), " ".join(line[start:].split()))


def assembly_kernels(text: str, first_line: int = 1) -> Iterator[StoredKernel]:
    """`first_line` is where the text starts in its file, for messages."""
    target = _TARGET.search(text)
    if not target or not (target_id := target_id_of(target[1])):
        if "file format elf64-amdgpu" in text[:4096]:
            raise NoKernels(
                "a listing of llvm-objdump, which states no resources. "
                "Read the code object itself, or pass this text to decode."
            )
        raise NoKernels(
            "not a code object, an offload bundle, a HIP binary or AMD GPU assembly "
            "with an .amdgcn_target line."
        )
    listed, program = _split_metadata(text, first_line)
    parsed = list(statements(program))
    if macro := next((found for found in parsed if _EXPANDED.match(found.text)), None):
        raise IsalabError(
            f"line {macro.line + first_line - 1} uses {macro.text.split()[0]}, "
            "which only an assembler can expand. Assemble the file and read the code object."
        )
    if listed is None and re.search(r"^\.Lfunc_end\d|-- Begin function", program, re.MULTILINE):
        raise IsalabError("cut short: a compiler's assembly ends with .amdgpu_metadata, and this has none.")
    descriptors = _descriptors(parsed)
    spans = _spans(parsed, set(descriptors))
    if not text.rstrip().endswith(".end_amdgpu_metadata"):
        _require_last_kernel_whole(parsed, spans)
    lines = program.split("\n")
    for kernel in listed or [Metadata(name, name, {}) for name in descriptors]:
        if kernel.symbol not in spans:
            raise IsalabError(f"kernel {kernel.symbol!r} lacks its label or its .amdhsa_kernel block.")
        code = "\n".join(lines[spans[kernel.symbol]]).rstrip() + "\n"
        yield StoredKernel(kernel.name, None, target_id, kernel.resources, descriptors[kernel.symbol], code)


def _split_metadata(text: str, first_line: int) -> tuple[list[Metadata] | None, str]:
    """The metadata, and the text with blank lines in its place."""
    marks = list(_METADATA.finditer(text))
    if not marks:
        return None, text
    if [bool(mark[1]) for mark in marks] != [False, True]:
        raise IsalabError("cut short or joined: it needs one .amdgpu_metadata and one .end_amdgpu_metadata.")
    start, end = marks
    block = text[start.end() : end.start()]
    if (document := _yaml(block)) is None:
        line = text.count("\n", 0, start.start()) + first_line
        raise IsalabError(
            f"the metadata from line {line} on is not valid YAML, "
            f"or is nested past the limit of {MAX_YAML_DEPTH}."
        )
    return parse_metadata(document), text[: start.start()] + "\n" * block.count("\n") + text[end.end() :]


def _yaml(block: str) -> Any:
    import yaml

    # These loaders build only strings, lists and dicts, so a kernel named `true` keeps its name.
    loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
    # An editor may have indented with tabs. A wrong width leaves keys out of line, which is invalid.
    for spaced in dict.fromkeys(block.expandtabs(width) for width in (8, 4, 2)):
        with suppress(yaml.YAMLError):
            depth = 0  # libyaml's recursion has no guard.
            for event in yaml.parse(spaced, loader):
                depth += isinstance(event, yaml.CollectionStartEvent)
                depth -= isinstance(event, yaml.CollectionEndEvent)
                if depth > MAX_YAML_DEPTH:
                    return None
            return yaml.load(spaced, loader)
    return None


def _require_last_kernel_whole(parsed: list[Statement], spans: dict[str, slice]) -> None:
    """Where a kernel's code is the last thing in the file, only that code can show a cut."""
    name = max(spans, key=lambda name: spans[name].start, default=None)
    if name is None:
        return
    tail = [statement for statement in parsed if statement.line > spans[name].start]
    if any(found.text.startswith((".size ", ".end_amdhsa_kernel")) for found in tail):
        return
    end = max((found.line for found in tail if found.is_instruction), default=0)
    labels = {label for found in parsed if found.line <= end for label in found.labels}
    code = [found.text.lower() for found in tail if found.is_instruction and found.line <= spans[name].stop]
    jumps = (_BRANCH.match(found.text) for found in tail)
    lacks_label = any(
        jump and not jump[1][0].isdigit() and jump[1].strip('"') not in labels for jump in jumps
    )
    last = next((text for text in reversed(code) if not text.startswith("s_nop")), "")
    if lacks_label or not _LAST.match(last):
        raise IsalabError(f"cut short: it ends inside the code of {name!r}.")


def _descriptors(parsed: list[Statement]) -> dict[str, Descriptor]:
    found = {}
    name: str | None = None
    values: dict[str, int | None] = {}
    for statement in parsed:
        directive, _, value = statement.text.partition(" ")
        if directive == ".amdhsa_kernel":
            name, values = value.strip('"'), {}
        elif directive.startswith(".amdhsa_"):
            is_number = re.fullmatch(r"0|[1-9]\d{0,8}|0x[0-9a-fA-F]{1,8}", value)
            values[directive.removeprefix(".amdhsa_")] = int(value, 0) if is_number else None
        elif directive == ".end_amdhsa_kernel" and name is not None:
            found[name] = Descriptor(
                lds_bytes=values.get("group_segment_fixed_size", 0),
                scratch_bytes=values.get("private_segment_fixed_size", 0),
                wave={0: 64, 1: 32, None: None}.get(values.get("wavefront_size32")),
                accum_offset=values.get("accum_offset"),
                vgprs=values.get("next_free_vgpr"),
            )
            name = None
    if name is not None:
        raise IsalabError(f"cut short: the .amdhsa_kernel block of {name!r} has no end.")
    return found


def _spans(parsed: list[Statement], kernels: set[str]) -> dict[str, slice]:
    """The lines of each kernel: from its label to its last instruction before another function."""
    typed = (re.fullmatch(rf"\.type ({_NAME}) ?, ?@function", statement.text) for statement in parsed)
    functions = kernels | {found[1].strip('"') for found in typed if found}
    spans: dict[str, slice] = {}
    current = None
    for statement in parsed:
        for label in functions.intersection(statement.labels):
            current = label if label in kernels else None
            if current:
                spans[current] = slice(statement.line - 1, statement.line)
        if current and statement.is_instruction:
            spans[current] = slice(spans[current].start, statement.line)
    return spans
