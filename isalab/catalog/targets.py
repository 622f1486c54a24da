"""Compiler targets and what their architectures share."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from numbers import Real

import pandas as pd

from isalab.catalog.bundled import load_rows
from isalab.errors import IsalabError
from isalab.frames import Row, build_frame

_COLUMNS = {
    "target": "string",
    "vendor": "string",
    "architecture": "string",
    "wave_sizes": "object",
    "fp8": "string",
    "matrix_engine": "string",
    "max_waves_per_simd": "Int64",
    "max_vgprs": "Int64",
    "max_agprs": "Int64",
    "max_sgprs": "Int64",
    "max_lds_bytes": "Int64",
    "max_workgroup_size": "Int64",
    "compute_bitwidths": "Int64",
    "storage_bitwidths": "Int64",
    "subgroup_ops": "Int64",
    "dot_product_ops": "Int64",
    "source": "string",
}
# The columns that hold a value of one of IREE's bit enums.
IREE_ENUM_COLUMNS = {
    "compute_bitwidths": "ComputeBitwidths",
    "storage_bitwidths": "StorageBitwidths",
    "subgroup_ops": "SubgroupOps",
    "dot_product_ops": "DotProductOps",
}


@dataclass(frozen=True)
class Architecture:
    name: str
    aliases: tuple[str, ...]
    vendor: str
    targets: tuple[str, ...]  # The architecture's name stands for the first.
    wave_sizes: tuple[int, ...]  # The first is the default.
    matrix_engine: str
    matrix_unit: str | None  # What a matrix rate is counted per: CU, WGP or SM.
    fp8: str
    cache_policy: str | None
    source: str


@dataclass(frozen=True)
class Target:
    name: str
    architecture: Architecture

    def wave_size(self, wave: object = None) -> int:
        return wave_size(wave, self.architecture.wave_sizes, self.name)


@cache
def architectures() -> tuple[Architecture, ...]:
    rows = load_rows("architectures", dict.fromkeys(("aliases", "targets", "wave_sizes"), "object"))
    return tuple(
        Architecture(name=row.pop("architecture"), aliases=row.pop("aliases") or (), **row) for row in rows
    )


@cache
def all_targets() -> dict[str, Target]:
    return {
        name: Target(name, architecture)
        for architecture in architectures()
        for name in sorted(architecture.targets)
    }


@cache
def generic_bases() -> dict[str, str]:
    """For each of LLVM's generic processors, the target whose tables apply to it."""
    return {row["generic"]: row["base_target"] for row in load_rows("generic_targets")}


def wave_size(wave: object, sizes: Sequence[int], owner: str) -> int:
    """The one of `sizes` that a `wave` argument asks for: by default, the first."""
    if wave is None:
        return sizes[0]
    if not isinstance(wave, Real) or wave not in sizes:
        raise IsalabError(f"{owner} has waves of {' or '.join(map(str, sizes))} lanes, not {wave!r}.")
    return int(float(wave))


@cache
def target_rows() -> dict[str, Row]:
    described = {row["target"]: row for row in load_rows("target_limits", _COLUMNS)}
    limits = _occupancy_limits()
    rows = {}
    for name, target in all_targets().items():
        architecture = target.architecture
        own, irees = limits.get(name, {}), described.get(name, {})
        sources = (architecture.source, own.get("source"), irees.get("source"))
        rows[name] = (
            irees
            | own
            | {
                "target": name,
                "vendor": architecture.vendor,
                "architecture": architecture.name,
                "wave_sizes": architecture.wave_sizes,
                "fp8": architecture.fp8,
                "matrix_engine": architecture.matrix_engine,
                "source": " | ".join(filter(None, sources)),
            }
        )
    return rows


def _occupancy_limits() -> dict[str, Row]:
    """By target. The table has a row for each wave size, but these limits do not differ."""
    copied = ("max_vgprs", "max_agprs", "max_lds_bytes", "max_workgroup_size", "source")
    dtypes = _COLUMNS | dict.fromkeys(("max_waves", "special_sgprs"), "Int64") | {"targets": "object"}
    return {
        target: {name: row[name] for name in copied}
        | {
            "max_waves_per_simd": row["max_waves"],
            "max_sgprs": row["max_sgprs"] - row["special_sgprs"] or None,
        }
        for row in load_rows("occupancy", dtypes)
        for target in row["targets"]
    }


def targets() -> pd.DataFrame:
    """Every known compiler target, with its architecture and limits.

    Returns:
        A row per target. `fp8` is `FNUZ`, `OCP` or `none`. The first of `wave_sizes` is the default.
        `max_lds_bytes` is per workgroup. The columns `compute_bitwidths` to `dot_product_ops` hold values
        of IREE's enums, which `enum` can format.

    Example:
        >>> isalab.targets().loc[["gfx942", "gfx950", "gfx1201"], ["architecture", "fp8", "max_lds_bytes"]]
                architecture   fp8  max_lds_bytes
        target
        gfx942         CDNA3  FNUZ          65536
        gfx950         CDNA4   OCP         163840
        gfx1201        RDNA4   OCP          65536
    """
    return build_frame(target_rows().values(), _COLUMNS, index="target")
