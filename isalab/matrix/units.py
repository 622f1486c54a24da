"""Finds the instruction that multiplies a pair of types on a target."""

import warnings
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

from isalab.catalog.dtypes import INPUT_DTYPES, type_bits
from isalab.catalog.lookup import TargetLike, find_target
from isalab.catalog.targets import Target
from isalab.errors import IsalabError, IsalabWarning
from isalab.matrix.arithmetic import unit_of
from isalab.matrix.configuration import Configuration
from isalab.matrix.instructions import instructions_of
from isalab.matrix.modifiers import selecting_scales
from isalab.matrix.operations import Operation, find_operation
from isalab.matrix.ptx.forms import TYPES, forms_of
from isalab.numerics.adding.adders import Unit
from isalab.numerics.base import NumberFormat
from isalab.numerics.floats import FloatFormat
from isalab.numerics.lookup import number_format
from isalab.numerics.mx import block_family, element_format_of


class Scaling(NamedTuple):
    block: int
    format: str

    def __str__(self) -> str:
        return f"{self.block} to an {self.format} scale"


SCALINGS = {"mx": Scaling(32, "e8m0"), "nv": Scaling(16, "e4m3fn")}
_ACCUMULATORS = ("fp64", "fp32", "fp16", "bf16", "int32")


def type_pair(dtype: object) -> tuple[object, object]:
    names = tuple(dtype) if isinstance(dtype, tuple | list) else (dtype, dtype)
    if len(names) != 2:
        raise IsalabError(f"Give one type, or a pair for A and B, not {dtype!r}.")
    return names[0], names[1]


def find_unit(
    target: TargetLike,
    dtype: object,
    accumulator: object = "fp32",
    instruction: str | None = None,
    scaling: Scaling | None = None,
) -> Unit:
    """The named instruction, or else the target's fastest. A block format's name implies its `scaling`."""
    found, names = find_target(target), type_pair(dtype)
    a, b = (_input_format(name, found) for name in names)
    families = {block_family(name) for name in names}
    if len(families) > 1:
        raise IsalabError(f"A and B are scaled alike, so {names[0]} cannot be multiplied by {names[1]}.")
    implied = SCALINGS.get(families.pop() or "")
    if scaling and implied and scaling != implied:
        raise IsalabError(
            f"{names[0]} has {implied}, not {scaling}. Name the element alone, as in {a.name!r}."
        )
    scaling = scaling or implied
    result = number_format(accumulator)
    if instruction is not None:
        unit = _configured(find_operation(instruction, found.name), a, b, scaling)
        if result.name not in ("fp32", unit.d.name):
            raise IsalabError(f"{unit.instruction} accumulates in {unit.d.name}, not in {result.name}.")
        return unit
    if result.name == "fp32" and (a.name == "fp64" or not isinstance(a, FloatFormat)):
        result = a if a.name == "fp64" else number_format("int32")
    if fastest := _fastest(found, a, b, result, scaling):
        return fastest
    raise _lacking(found, a, b, result, scaling)


def _input_format(name: object, target: Target) -> NumberFormat:
    if block_family(name):
        return element_format_of(name)
    with warnings.catch_warnings(action="error", category=IsalabWarning):
        try:
            return number_format(name, target.name)
        except IsalabWarning as other_flavour:
            raise IsalabError(f"{other_flavour} Ask for 'fp8' or 'bf8', which follow the target.") from None


def _lacking(
    target: Target, a: NumberFormat, b: NumberFormat, result: NumberFormat, scaling: Scaling | None
) -> IsalabError:
    own = {row.dtype for row in instructions_of(target)}
    if not own:
        return IsalabError(f"{target.name} has no matrix unit.")
    inputs = (a.name if a == b else f"{a.name} by {b.name}") + (f" with {scaling}" if scaling else "")
    if sums := [name for name in _ACCUMULATORS if _fastest(target, a, b, number_format(name), scaling)]:
        return IsalabError(f"{target.name} adds {inputs} in {' or '.join(sums)}, not in {result.name}.")
    offered = ", ".join(name for name in INPUT_DTYPES if name in own)
    return IsalabError(f"{target.name} has no matrix instruction for {inputs}. Its types: {offered}.")


@lru_cache(maxsize=512)
def _fastest(
    target: Target, a: NumberFormat, b: NumberFormat, result: NumberFormat, scaling: Scaling | None
) -> Unit | None:
    def speed(operation: Operation) -> tuple[int, ...]:
        rates = [
            row.ops_per_clock for row in operation.variants if type_bits(row.dtype) == max(a.bits, b.bits)
        ]
        # NVIDIA publishes no rate for one instruction. The newest family's deepest is the fastest.
        rate = (operation.form.opcode != "mma", operation.k) if operation.form else (max(rates, default=0),)
        return *rate, not operation.scale_block, operation.blocks == 1, operation.k

    for operation in sorted(_candidates(target, a, b, result), key=speed, reverse=True):
        if not scaling or operation.scale_block == scaling.block:
            with suppress(IsalabError):
                return _configured(operation, a, b, scaling)
    return None


def _candidates(
    target: Target, a: NumberFormat, b: NumberFormat, result: NumberFormat
) -> Iterator[Operation]:
    """AMD's instructions can pick their input types by modifiers, so only the result narrows them."""
    names = [row.instruction for row in instructions_of(target) if row.c_type == row.d_type == result.mlir]
    wanted = [each.mlir for each in (a, b, result, result)]
    for form in forms_of(target.name):
        if not form.is_move and [TYPES[form.ptx_types[side]] for side in "ABCD"] == wanted:
            names.append(form.name)
    return (find_operation(name, target.name) for name in dict.fromkeys(names))


def _configured(operation: Operation, a: NumberFormat, b: NumberFormat, scaling: Scaling | None) -> Unit:
    if operation.is_sparse or operation.is_virtual or operation.is_move:
        raise IsalabError(f"{operation.name} is no dense product of the hardware's. `mma` takes it.")
    fields: dict[str, object] = {"a_type": a, "b_type": b}
    if scaling and "scale_formats" in operation.effects:
        fields |= selecting_scales(number_format(scaling.format).mlir)
    unit = unit_of(Configuration(operation, "hardware", fields))
    own = Scaling(unit.scale_block, unit.scale.name) if unit.scale and unit.scale_block else None
    if scaling and scaling != own:
        raise IsalabError(f"{operation.name} has {own or 'no scales'}, not {scaling}.")
    return unit
