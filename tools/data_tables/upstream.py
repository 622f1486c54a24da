"""Formats, enums and capabilities, through the same readers that users have."""

from dataclasses import asdict
from functools import cache
from itertools import pairwise
from pathlib import Path

from isalab.catalog.bundled import load_rows
from isalab.frames import Row
from isalab.sources.enum_definition import EnumDefinition
from isalab.sources.enum_files import read_enum_definitions
from isalab.sources.tensile_capabilities import read_capability_rows
from isalab.sources.tinygrad_formats import read_format_bits, read_operand_type_names
from tools.data_tables.csv_files import Tables

_ROCM_VERSIONS = [f"{major}.{minor}" for major in range(5, 9) for minor in range(10)]


def tables(inputs: Path) -> Tables:
    tinygrad, tensile = inputs / "upstream/common.py", inputs / "upstream/AsmCaps.py"
    definitions = sorted(
        [*iree_enums(inputs), *read_enum_definitions(inputs / "upstream/ROCDLEnums.td")], key=_key
    )
    capabilities = {version: read_capability_rows(tensile, version) for version in _ROCM_VERSIONS}
    oldest = capabilities[_ROCM_VERSIONS[0]]
    _require_notes("operand_types", "name", set(read_operand_type_names(tinygrad)))
    _require_notes("enum_notes", "enum", {definition.name for definition in definitions})
    _require_notes("capability_notes", "capability", set(oldest[0]) - {"target"})
    enum_columns = ("dialect", "name", "kind", "width", "separator", "groups_first")
    return {
        "formats": [{"name": name, "bits": bits} for name, bits in read_format_bits(tinygrad).items()],
        "enums": [
            {column: getattr(definition, column) for column in enum_columns} for definition in definitions
        ],
        # Cases keep their order, which decides how flags print.
        "enum_cases": [{"enum": found.name} | asdict(case) for found in definitions for case in found.cases],
        "capabilities": oldest,
        "capability_changes": _changes(capabilities),
    }


@cache
def iree_enums(inputs: Path) -> list[EnumDefinition]:
    return read_enum_definitions(inputs / "upstream/IREEGPUEnums.td")


def _key(definition: EnumDefinition) -> tuple[bool, str]:
    return definition.dialect != "rocdl", definition.name


def _changes(by_version: dict[str, list[Row]]) -> list[Row]:
    return [
        {"since_rocm": version, "target": new["target"], "capability": name, "value": value}
        for earlier, version in pairwise(by_version)
        for old, new in zip(by_version[earlier], by_version[version], strict=True)
        for name, value in new.items()
        if old[name] != value
    ]


def _require_notes(table: str, column: str, names: set[str]) -> None:
    """The explanations are written, not derived, so they must be kept in step."""
    if differing := names ^ {row[column] for row in load_rows(table)}:
        raise SystemExit(f"data/{table}.csv and upstream differ in {', '.join(sorted(differing))}")
