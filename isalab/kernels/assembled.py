"""The kernels of assembly text."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from pathlib import Path

from isalab.errors import IsalabError
from isalab.kernels.linking import assembled_image
from isalab.kernels.program import Problem, Program, Written
from isalab.kernels.targets import base_target, processor_of
from isalab.machine_code.assembler.descriptors import resolved_descriptors
from isalab.machine_code.assembler.directives import Assembly
from isalab.machine_code.assembler.listings import as_assembly
from isalab.machine_code.assembler.sections import Section
from isalab.machine_code.assembler.source import SourceAssembler
from isalab.machine_code.assembler.symbols import Place
from isalab.machine_code.assembler.wave_size import stated_wave
from isalab.machine_code.bundled import find_isa, isa_targets
from isalab.machine_code.effects import NO_FALL_THROUGH
from isalab.machine_code.stored import family_of
from isalab.sources.kernels.assembly import stated_target, yaml_metadata
from isalab.sources.kernels.records import Metadata, NoKernels, without_padding

SNIPPET = "snippet"
# Text for a processor without tables is read with these, for its symbols and descriptors alone.
_STAND_IN = "gfx900"


def assembled_kernels(
    text: str, target: str | None, wave: int | None = None, path: Path | None = None
) -> Iterator[tuple[Program, Metadata, list[str]]]:
    """Each with remarks on it. `target` and `wave` serve text that states none."""
    target_id = stated_target(text) or target
    if target_id is None:
        raise NoKernels(
            "not a code object, an offload bundle, a HIP binary or AMD GPU assembly with an .amdgcn_target "
            "line. For a snippet, a listing or assembly that names no target, give the target."
        )
    base = base_target(processor_of(target_id)) or processor_of(target_id)
    isa = find_isa(base if base in isa_targets() else _STAND_IN)
    (source, known), folder = as_assembly(text), path and path.parent
    wave = isa.wave_size(stated_wave(source, isa, folder) or wave)
    assembly = SourceAssembler(isa, isa.wave_bit(wave), folder, True, known).assemble(source)
    descriptors = resolved_descriptors(assembly, str(family_of(isa.name)), wave, is_strict=False)
    notes = [note for note in dict.fromkeys(assembly.notes) if "linker" not in note][:3]
    if (
        not assembly.metadata
        and re.search(r"^\.Lfunc_end\d|-- Begin function", text, re.MULTILINE)
        and ".amdgcn_target" in text
    ):
        raise IsalabError("cut short: a compiler's assembly ends with .amdgpu_metadata, and this has none.")
    listed = [kernel for block, line in assembly.metadata for kernel in yaml_metadata(block, line)]
    labels, lines = assembly.symbols.labels, text.split("\n")
    # Code with no descriptor is a kernel too, unless a compiler wrote it as a plain function.
    is_compiled = ".amdgcn_target" in text and ".amdhsa_code_object_version" in text
    functions = [] if is_compiled else sorted(assembly.functions & labels.keys(), key=labels.__getitem__)
    names = list(descriptors or functions)
    if not (listed or names or is_compiled) and (path is None or assembly.sections[".text"].data):
        names, labels[SNIPPET] = [SNIPPET], Place(".text", 0)
    starts = sorted(labels[name] for name in {*descriptors, *assembly.functions} & labels.keys())
    images = {name: bytes(section.data) for name, section in assembly.sections.items() if section.is_code}
    (whole, homes), last_declaration = assembled_image(assembly), _last_declaration(assembly)
    for kernel in listed or [Metadata(name, name, {}) for name in names]:
        place = labels.get(kernel.symbol)
        if place is None or place.section not in images or (descriptors and kernel.symbol not in descriptors):
            raise IsalabError(f"kernel {kernel.symbol!r} lacks its label or its .amdhsa_kernel block.")
        image = images[place.section]
        code = _code(assembly, kernel.symbol, image, place, starts)
        written = _written(assembly, kernel.symbol, range(place.offset, place.offset + len(code)), lines)
        stated = descriptors.get(kernel.symbol, {})
        file = str(path) if path else None
        program = Program(
            kernel.name,
            base,
            wave,
            code,
            stated,
            target_id,
            file,
            kernel.packed,
            written,
            (whole, homes[place.section] + place.offset),
        )
        # Where a kernel ends the text, only its code can show a cut.
        ends_the_text = kernel.symbol not in assembly.sizes and last_declaration <= written.lines[0]
        if stated and base in isa_targets() and ends_the_text:
            _require_whole(program)
        is_odd = stated.get("wavefront_size32", wave == 32) != (wave == 32) and base in isa_targets()
        remark = f"Its wave size differs from the first kernel's, and its code is read as wave{wave}."
        yield program, kernel, notes + [remark] * is_odd


def _code(assembly: Assembly, name: str, image: bytes, place: Place, starts: list[Place]) -> bytes:
    """As a code object has it: of the stated size, or else up to the next function, less the padding."""
    if size := assembly.symbols.number_if_known(assembly.sizes.get(name, 0)):
        return image[place.offset : place.offset + size]
    later = starts[bisect_left(starts, place._replace(offset=place.offset + 1)) :][:1]
    code = image[place.offset : later[0].offset if later and later[0].section == place.section else None]
    return code if name == SNIPPET else without_padding(code)


def _written(assembly: Assembly, name: str, span: range, lines: list[str]) -> Written:
    home = assembly.symbols.labels[name].section
    section: Section = assembly.sections[str(home)]
    first, last = (bisect_left(section.offsets, end) for end in (span.start, span.stop))
    numbers = section.lines[first:last] or [assembly.label_lines.get(name, 1)]
    text = (
        "\n".join(lines[min(assembly.label_lines.get(name, 1), numbers[0]) - 1 : numbers[-1]]).rstrip() + "\n"
    )
    # Numeric labels and those of a listing are not names to show.
    own = (
        item
        for item in assembly.labels_in(str(home), span)
        if item[1] != name and re.fullmatch(r"[\w.$]+", item[1])
    )
    return Written(
        text,
        [offset - span.start for offset in section.offsets[first:last]] or [0],
        numbers,
        {offset - span.start: label for offset, label in own},
        {at - span.start: section.source_lines[at] for at in _within(section.source_offsets, span)},
        {
            offset - span.start: Problem(line, why.rule, why.message)
            for offset, (line, why) in section.refused.items()
            if offset in span
        },
        [offset - span.start for offset in _within(section.raw, span)],
    )


def _within(offsets: list[int], span: range) -> list[int]:
    return offsets[bisect_left(offsets, span.start) : bisect_left(offsets, span.stop)]


def _last_declaration(assembly: Assembly) -> int:
    """The last line with a descriptor, metadata or a function's label."""
    described = (origin.outermost for own in assembly.descriptors.values() for _, origin in own.values())
    functions = (assembly.label_lines.get(own, 0) for own in assembly.functions)
    return max((*described, *(line for _, line in assembly.metadata), *functions), default=0)


def _require_whole(program: Program) -> None:
    last = program.instructions[-1] if program.instructions else None
    lacks_label = any(problem.rule == "label" for problem in program.problems.values())
    ends = zip(program.offsets, program.instructions, strict=True)
    lacks_label |= any(own and own.displacement == len(program.code) - at - own.size for at, own in ends)
    if lacks_label or not last or (last.flow not in NO_FALL_THROUGH and last.mnemonic != "s_trap"):
        raise IsalabError(f"cut short: it ends inside the code of {program.name!r}.")
