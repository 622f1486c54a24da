"""Matrix instructions with their shapes, cycles and registers, and NVIDIA's rates."""

from dataclasses import dataclass, replace
from functools import cache

import pandas as pd

from isalab.catalog.bundled import load_rows
from isalab.catalog.devices import Device, devices_of
from isalab.catalog.dtypes import find_dtype
from isalab.catalog.lookup import TargetLike, device_or_none, find_target
from isalab.catalog.targets import Target, all_targets
from isalab.errors import IsalabError
from isalab.frames import Row, build_frame
from isalab.matrix.ptx.forms import TYPES, Form, named_forms, sizes_text

_COLUMNS = {
    "target": "string",
    "instruction": "string",
    "m": "Int64",
    "n": "Int64",
    "k": "Int64",
    "blocks": "Int64",
    "dtype": "string",
    "accumulator": "string",
    "a_type": "string",
    "b_type": "string",
    "c_type": "string",
    "d_type": "string",
    "sparse": "boolean",
    "scale_block": "Int64",
    "condition": "string",
    "cycles": "Int64",
    "ops_per_clock": "Int64",
    "unit": "string",
    "wave": "Int64",
    "regs_a": "Int64",
    "regs_b": "Int64",
    "regs_c": "Int64",
    "regs_d": "Int64",
    "product_line": "string",
    "basis": "string",
    "source": "string",
    "note": "string",
}
# Cycles are per SIMD, and a CDNA CU and an RDNA WGP both have four.
_SIMDS_PER_UNIT = 4


@dataclass(frozen=True)
class MatrixInstruction:
    """An instruction at one rate. For NVIDIA it is a rate with no shape, or a name with no rate."""

    target: str
    instruction: str
    dtype: str
    accumulator: str | None
    sparse: bool
    ops_per_clock: int  # 0 where it is not known.
    unit: str | None
    wave: int
    basis: str
    source: str
    note: str | None
    m: int | None = None
    n: int | None = None
    k: int | None = None
    blocks: int | None = None
    a_type: str | None = None
    b_type: str | None = None
    c_type: str | None = None
    d_type: str | None = None
    scale_block: int | None = None
    condition: str | None = None
    cycles: int | None = None
    regs_a: int | None = None
    regs_b: int | None = None
    regs_c: int | None = None
    regs_d: int | None = None
    product_line: str | None = None
    uses_tensor_clock: bool = False

    @property
    def label(self) -> str:
        """The mnemonic, with the operand format where the rate depends on it."""
        return f"{self.instruction} ({self.dtype})" if self.condition else self.instruction


def matrix_instructions(target: TargetLike | None = None, *, wave: int | None = None) -> pd.DataFrame:
    """The matrix instructions, with their shapes, types, cycles and registers.

    An F8F6F4 instruction has a row each for fp8, fp6 and fp4, and `condition` says when its cycles hold.
    NVIDIA has a row for each rate and product line. Its named instructions follow, with no rate.

    Args:
        target: A target or a device. The default is all targets.
        wave: The wave size for the register counts. The default is the target's.

    Returns:
        A row per instruction. The main columns are `m`, `n`, `k`, `blocks`, `dtype`, `accumulator`, `sparse`
        and `regs_a` to `regs_d`. `cycles` is on one SIMD, and `ops_per_clock` is for one CU, WGP or SM.

    Example:
        >>> bf16 = isalab.matrix_instructions("MI300X").query("dtype == 'bf16' and blocks == 1")
        >>> bf16[["instruction", "cycles", "ops_per_clock"]]
                           instruction  cycles  ops_per_clock
        0     v_mfma_f32_16x16x16_bf16      16           2048
        20     v_mfma_f32_32x32x8_bf16      32           2048
        32  v_smfmac_f32_16x16x32_bf16      16           4096
        38  v_smfmac_f32_32x32x16_bf16      32           4096
    """
    if target is None:
        targets = [
            found for found in all_targets().values() if wave in (None, *found.architecture.wave_sizes)
        ]
        if not targets:
            raise IsalabError(f"No target has waves of {wave!r} lanes.")
        rows = [
            row for each in targets for row in instructions_of(each, wave) + named_instructions(each.name)
        ]
    else:
        device = device_or_none(target)
        found = find_target(target)
        rows = list(instructions_on(found, device, wave) if device else instructions_of(found, wave))
        rows += named_instructions(found.name)
    return build_frame((vars(row) | {"ops_per_clock": row.ops_per_clock or None} for row in rows), _COLUMNS)


def instructions_of(target: Target, wave: int | None = None) -> tuple[MatrixInstruction, ...]:
    return _instructions(target.name, target.wave_size(wave))


def instructions_on(
    target: Target, device: Device | None, wave: int | None = None
) -> list[MatrixInstruction]:
    """The instructions of the device's product line, or else of the target's first device."""
    device = device or next(iter(devices_of(target.name)), None)
    line = device.product_line if device else None
    return [row for row in instructions_of(target, wave) if row.product_line == line]


@cache
def named_instructions(target: str) -> tuple[MatrixInstruction, ...]:
    """NVIDIA's products, one for each input type."""
    return tuple(form_instruction(form, target) for form in named_forms(target) if not form.is_move)


def form_instruction(form: Form, target: str) -> MatrixInstruction:
    types: Row = {f"{side.lower()}_type": TYPES[form.ptx_types[side]] for side in "ABCD"}
    blocks, m, n, k = form.shape
    notes = (f"N is {sizes_text(form)}." if form.sizes else None, form.note)
    return MatrixInstruction(
        target=target,
        instruction=form.name,
        dtype="int1" if types["a_type"] == "ui1" else find_dtype(types["a_type"]).dtype,
        accumulator=find_dtype(types["c_type"]).dtype,
        sparse=form.is_sparse,
        ops_per_clock=0,
        unit=None,
        wave=form.lanes,
        basis="no rate is published for one instruction",
        source=form.source,
        note=" ".join(filter(None, notes)) or None,
        m=m,
        n=n,
        k=k,
        blocks=blocks,
        scale_block=form.scale_block,
        **types,
    )


def details_of(target: Target, instruction: str) -> Row:
    """Modifiers, co-execution, alignment and register files. It is empty where they are unknown."""
    return _details().get((target.architecture.name, instruction), {})


@cache
def _instructions(name: str, wave: int) -> tuple[MatrixInstruction, ...]:
    architecture = all_targets()[name].architecture
    unit = architecture.matrix_unit
    found = [
        _from_cycles(row, name, unit)
        for row in _table("matrix_instructions")
        if architecture.name in row["architectures"] and row["wave"] == wave
    ]
    for row in _table("tensor_rates"):
        if row["target"] == name:
            found += _from_rate(row, unit, wave)
    return tuple(found)


def _from_cycles(row: Row, target: str, unit: str | None) -> MatrixInstruction:
    ops = 2 * row["m"] * row["n"] * row["k"] * row["blocks"]
    return MatrixInstruction(
        **{name: value for name, value in row.items() if name != "architectures"},
        target=target,
        dtype=find_dtype(row["a_type"].split("|")[0]).dtype,
        accumulator=find_dtype(row["c_type"]).dtype,
        ops_per_clock=_SIMDS_PER_UNIT * ops // row["cycles"],
        unit=unit,
    )


def _from_rate(row: Row, unit: str | None, wave: int) -> list[MatrixInstruction]:
    types = row["dtype"] + (f" -> {row['accumulator']}" if row["accumulator"] else "")
    dense = MatrixInstruction(
        **{name: value for name, value in row.items() if name != "sparse_basis"},
        instruction=f"tensor core {types}",
        sparse=False,
        unit=unit,
        wave=wave,
    )
    if not row["sparse_basis"]:
        return [dense]
    sparse = replace(
        dense,
        instruction=f"sparse {dense.instruction}",
        sparse=True,
        ops_per_clock=2 * dense.ops_per_clock,
        basis=row["sparse_basis"],
    )
    return [dense, sparse]


@cache
def _table(name: str) -> list[Row]:
    return load_rows(name, _COLUMNS | {"architectures": "object", "uses_tensor_clock": "boolean"})


@cache
def _details() -> dict[tuple[str, str], Row]:
    dtypes = dict.fromkeys(("architectures", "input_files", "accumulator_files", "effects"), "object")
    dtypes |= dict.fromkeys(("encoding_bytes", "valu_coexec_cycles", "align_bytes"), "Int64")
    return {
        (architecture, row["instruction"]): row
        for row in load_rows("matrix_details", dtypes)
        for architecture in row["architectures"]
    }
