"""Applies `<IsaAdditions>` overlays, which add instructions to encodings that the base file has."""

import warnings

from isalab.errors import IsalabError, IsalabWarning
from isalab.sources.amd_xml.records import Specification


def apply_overlay(base: Specification, overlay: Specification) -> None:
    if overlay.architecture != base.architecture:
        raise IsalabError(f"{overlay.source}: adds to {overlay.architecture}, not to {base.architecture}.")
    if overlay.schema != base.schema:
        warnings.warn(
            f"{overlay.source} was written for schema {overlay.schema}, and {base.source} has {base.schema}.",
            IsalabWarning,
            stacklevel=3,
        )
    for name, identifier in overlay.added_identifiers:
        if name not in base.encodings:
            raise IsalabError(f"{overlay.source}: adds to the encoding {name}, which {base.source} lacks.")
        base.encodings[name].identifiers.append(identifier)
    names = {instruction.name for instruction in base.instructions}
    owners = {
        (variant.encoding, variant.opcode): instruction.name
        for instruction in base.instructions
        for variant in instruction.variants
    }
    for instruction in overlay.instructions:
        if instruction.name in names:
            raise IsalabError(f"{instruction.place}: {base.architecture} already has {instruction.name}.")
        for variant in instruction.variants:
            owner = owners.setdefault((variant.encoding, variant.opcode), instruction.name)
            if owner != instruction.name:
                raise IsalabError(
                    f"{instruction.place}: opcode {variant.opcode} of {variant.encoding} is already {owner}."
                )
        names.add(instruction.name)
        base.instructions.append(instruction)
