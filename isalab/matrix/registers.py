"""Moves an operand into and out of a wave's registers: an array of uint32, lanes by registers."""

import numpy as np

from isalab.catalog.bits import REGISTER_BITS
from isalab.errors import IsalabError
from isalab.matrix import sparsity
from isalab.matrix.configuration import Configuration
from isalab.matrix.placement import SHARED_MEMORY, Placement, Places
from isalab.numerics.arrays import Array, as_floats, as_patterns
from isalab.numerics.base import NumberFormat


class Operand:
    """One operand's values, as (blocks, rows, columns) of what is stored, and their registers."""

    def __init__(self, configuration: Configuration, name: str) -> None:
        self.placement: Placement = configuration.placement(name)
        self.name = self.placement.operand
        self.lanes = self.placement.lanes
        self.takes_neg = "signedness" in configuration.operation.effects
        self.format: NumberFormat = configuration.format(self.name)

    def whole(self, given: object) -> Array:
        matrix, shape = as_floats(given), self.placement.shape
        if matrix.shape == shape or (shape[0] == 1 and matrix.shape == shape[1:]):
            return matrix.reshape(shape)
        wanted = shape if shape[0] > 1 else shape[1:]
        name = "K is made from the whole matrix A, which" if self.name == "K" else self.name
        raise IsalabError(f"{name} has the shape {wanted}, not {matrix.shape}.")

    def kept(self, matrix: Array) -> Array:
        """What is stored of a whole matrix."""
        group = self.placement.group
        return sparsity.compress(matrix, group)[self.name == "K"] if group > 1 else matrix

    def encode(self, values: Array) -> Array:
        low, high = self.format.min, self.format.max
        outside = (values < low) | (values > high)
        if getattr(self.format, "has_infinity", False):
            outside &= np.isfinite(values)
        if outside.any():
            message = f"{self.name} is {self.format.name}, from {low:g} to {high:g}, so it cannot hold "
            message += f"{values[outside][0]:g}."
            if self.name in ("A", "B") and not self.format.signed and self.takes_neg:
                message += (
                    f" For signed values, set NEG or pass {self.name.lower()}_type='int{self.format.bits}'."
                )
            raise IsalabError(message)
        return np.asarray(self.format.encode(values))

    def pack(self, patterns: Array) -> Array:
        places, width = self.placement.stored, self.placement.value_bits
        registers = write_patterns(patterns[..., None], places, width, self.lanes, self.placement.registers)
        if (lost := read_patterns(registers, places, width) != patterns[..., None]).any():
            first = tuple(np.argwhere(lost)[0])
            raise IsalabError(
                f"With these modifiers, elements of {self.name} that differ share {self.place(first)}. "
                "To see what a broadcast does to them, pack without the modifiers and run with them."
            )
        return registers

    def from_lanes(self, given: object) -> Array:
        width, count = self.placement.value_bits, self.placement.registers
        values = self.lane_values(as_floats(given))
        lane, item = np.ogrid[: len(values), : values.shape[1]]
        places = Places(lane, item * self.placement.slot_bits + self.placement.padding)
        return write_patterns(self.encode(values), places, width, self.lanes, count)

    def lane_values(self, values: Array) -> Array:
        """Checks that there is a row for each lane, as long as the items that the operand uses."""
        if self.placement.storage == SHARED_MEMORY:
            raise IsalabError(
                f"{self.name} is in shared memory, so no lane holds it. `pack` gives its bytes."
            )
        width = self.placement.slot_bits
        least = int(self.placement.stored.position.max()) // width + 1
        most = self.placement.registers * REGISTER_BITS // width
        values = values[:, None] if values.ndim == 1 else values
        if values.ndim != 2 or len(values) != self.lanes or not least <= values.shape[1] <= most:
            raise IsalabError(
                f"{self.name} takes {self.lanes} lanes of {least} values each, not the shape {values.shape}."
            )
        return values

    def patterns(self, given: object) -> Array:
        """With a last axis for the copies."""
        registers = as_registers(given, self.name, self.lanes, self.placement.registers)
        return read_patterns(registers, self.placement.stored, self.placement.value_bits)

    def unpack(self, given: object) -> Array:
        patterns = self.patterns(given)
        if (differs := patterns != patterns[..., :1]).any():
            first = tuple(np.argwhere(differs)[0])
            raise IsalabError(
                f"The copies of {self.name}[{first[1]}][{first[2]}] differ: {self.place((*first[:3], 0))} "
                f"and {self.place(first)} must be equal. `check` lists every wrong place."
            )
        values = np.asarray(self.format.decode(patterns[..., 0]))
        if self.name == "K" and (unordered := values[..., 0::2] >= values[..., 1::2]).any():
            block, row, pair = np.argwhere(unordered)[0]
            first_index, second_index = values[block, row, 2 * pair : 2 * pair + 2]
            raise IsalabError(
                f"The indices in {self.place((block, row, 2 * pair, 0))} are {first_index} and "
                f"{second_index}. The first of a pair must be the smaller."
            )
        if (
            self.placement.group == 2
            and self.name == "K"
            and (values[..., ::2] ^ values[..., 1::2] != 1).any()
        ):
            raise IsalabError("With TF32, each four bits of K must be 0b0100 or 0b1110.")
        return values

    def as_used(self, given: object) -> Array:
        """The values with NEG and its like applied."""
        values = self.unpack(given)
        signs = self.placement.signs(self.placement.stored.position[..., 0])
        return np.asarray((np.abs(values) if self.placement.absolute else values) * signs)

    def place(self, index: tuple[int, ...]) -> str:
        lane, position = (int(array[index]) for array in self.placement.stored)
        return f"lane {lane}, register {position // REGISTER_BITS}, bit {position % REGISTER_BITS}"


def as_registers(given: object, operand: str, lanes: int, count: int) -> Array:
    """Registers beyond `count` are allowed and unused, as with fp4 in a builtin's eight."""
    try:
        array = np.asarray(given)
    except ValueError as error:
        raise IsalabError(f"The lanes of {operand} differ in their number of registers.") from error
    if array.dtype.kind not in "iu":
        raise IsalabError(
            f"The registers of {operand} are 32-bit patterns, not {array.dtype}. "
            "`pack` makes them from a matrix, and `from_lanes` from each lane's values."
        )
    if array.ndim == 1 and count == 1:
        array = array[:, None]
    if array.ndim != 2 or array.shape[0] != lanes or not count <= array.shape[1] <= max(count, 16):
        raise IsalabError(
            f"{operand} takes {lanes} lanes by {count} registers, and this has the shape {np.shape(array)}."
        )
    return as_patterns(array[:, :count], REGISTER_BITS, "a register")


def read_patterns(registers: Array, places: Places, width: int) -> Array:
    bits = np.unpackbits(np.ascontiguousarray(registers, "<u4").view(np.uint8), axis=1, bitorder="little")
    shifts = np.arange(width)
    chosen = bits[places.lane[..., None], places.position[..., None] + shifts].astype(np.uint64)
    return np.asarray(np.bitwise_or.reduce(chosen << shifts.astype(np.uint64), axis=-1))


def write_patterns(patterns: Array, places: Places, width: int, lanes: int, count: int) -> Array:
    bits = np.zeros((lanes, count * REGISTER_BITS), np.uint8)
    shifts = np.arange(width)
    spread = patterns.astype(np.uint64)[..., None] >> shifts.astype(np.uint64) & np.uint64(1)
    bits[places.lane[..., None], places.position[..., None] + shifts] = spread
    return np.packbits(bits, axis=1, bitorder="little").view("<u4").astype(np.uint32)
