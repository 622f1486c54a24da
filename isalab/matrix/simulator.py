"""Runs an operation on registers, with the target's own arithmetic."""

import math
from collections.abc import Mapping

import numpy as np

from isalab.errors import IsalabError
from isalab.matrix import sparsity
from isalab.matrix.arithmetic import unit_of
from isalab.matrix.configuration import Configuration
from isalab.matrix.placement import GROUP
from isalab.matrix.registers import Operand
from isalab.numerics.adding.adders import Unit
from isalab.numerics.adding.tiles import multiply
from isalab.numerics.arrays import Array, unsigned_type

_ARGUMENTS = {"K": "index", "SA": "scale_a", "SB": "scale_b"}
_FEWEST_KEPT_BITS = 13  # Of any published adder.


def run(configuration: Configuration, registers: Mapping[str, object]) -> Array:
    operation = configuration.operation
    if operation.is_move:
        raise IsalabError(f"{operation.name} only moves data. `pack` and `unpack` show what it does.")
    for name, argument in _ARGUMENTS.items():
        if (name in operation.operands) != (registers[name] is not None):
            verb = "needs" if name in operation.operands else "takes no"
            raise IsalabError(f"{operation.name} {verb} `{argument}`, the registers of {name}.")
    values = {
        name: Operand(configuration, name).as_used(given)
        for name, given in registers.items()
        if given is not None or name in ("A", "B")
    }
    if ".xor." in operation.name:  # Two bits differ where one is set and the other is not.
        a, b = values["A"], values["B"]
        values |= {"A": np.concatenate([a, 1 - a], axis=2), "B": np.concatenate([1 - b, b], axis=1)}
    unit = unit_of(configuration)
    if not _is_exact_on_any_adder(unit, values):
        unit.warn_if_assumed()
    d = Operand(configuration, "D")
    result = product(unit, values, configuration.placement("A").group)
    return d.pack(result.view(unsigned_type(8 * result.itemsize)))


def _is_exact_on_any_adder(unit: Unit, values: Mapping[str, Array]) -> bool:
    """Small whole numbers, such as a test of a layout uses."""
    if not all(np.isfinite(each).all() and (each == np.rint(each)).all() for each in values.values()):
        return False
    largest = {name: float(np.abs(each).max()) for name, each in values.items()}
    total = unit.k * math.prod(largest.get(name, 1) for name in ("A", "B", "SA", "SB")) + largest.get("C", 0)
    return total < 2 << min(getattr(unit.d, "mantissa_bits", _FEWEST_KEPT_BITS), _FEWEST_KEPT_BITS)


def run_waves(
    configuration: Configuration, registers: Mapping[str, Array], unit: Unit | None = None
) -> Array:
    """As `run`, for many waves at once and with no checks. Each array is (waves, lanes, registers)."""
    values = {name: _values_of_waves(Operand(configuration, name), each) for name, each in registers.items()}
    result = product(unit or unit_of(configuration), values)
    d = configuration.placement("D")
    shape = (len(result), configuration.operation.wave, d.registers)
    items = np.zeros(shape, np.uint32).view(result.dtype)
    items[:, d.stored.lane, d.stored.position // d.value_bits] = result[..., None]
    return items.view(np.uint32)


def _values_of_waves(operand: Operand, registers: Array) -> Array:
    """Of an element's copies, the first is read."""
    placement, found = operand.placement, operand.format
    lane, position = (each[..., 0] for each in placement.stored)
    if found.bits % 8 == 0:
        items = np.ascontiguousarray(registers).view(unsigned_type(found.bits))
        patterns = items[:, lane, position // found.bits]
    else:
        data = np.ascontiguousarray(registers).view(np.uint8)
        low, high = (
            data[:, lane, bit // 8].astype(np.uint16) for bit in (position, position + found.bits - 1)
        )
        patterns = (low | high << 8) >> position % 8 & (1 << found.bits) - 1
    values = found.decode(patterns)
    return np.asarray((np.abs(values) if placement.absolute else values) * placement.signs(position))


def product(unit: Unit, values: Mapping[str, Array], group: int = GROUP) -> Array:
    """D from the stored values of the other operands, each as (..., rows, columns). C may be left out."""
    a, b = values["A"], values["B"]
    c, scale_a, scale_b = (values.get(name) for name in ("C", "SA", "SB"))
    if not unit.is_sparse:
        return multiply(unit, a, b, c, scale_a, scale_b)
    # Each row of A meets its own rows of B, so an infinity beside a zero of A stays out of the sum.
    picked = np.take_along_axis(b[..., None, :, :], sparsity.columns(values["K"], group)[..., None], axis=-2)
    c, scale_a = (None if each is None else each[..., None, :] for each in (c, scale_a))
    scale_b = None if scale_b is None else scale_b[..., None, :, :]
    return multiply(unit, a[..., None, :], picked, c, scale_a, scale_b)[..., 0, :]
