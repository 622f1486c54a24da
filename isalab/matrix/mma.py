"""The public face of layouts and of the simulator."""

import warnings

import numpy as np
import pandas as pd

from isalab.catalog.lookup import TargetLike
from isalab.errors import IsalabError, IsalabWarning
from isalab.matrix import mistakes, simulator, sparsity
from isalab.matrix.configuration import Configuration
from isalab.matrix.mma_layouts import MmaLayouts
from isalab.matrix.operations import find_operation
from isalab.matrix.ptx.descriptors import with_descriptor
from isalab.matrix.ptx.names import is_defaulted, ptx_word
from isalab.matrix.registers import Operand
from isalab.numerics.arrays import Array


def layout(
    instruction: str,
    target: TargetLike,
    operand: str,
    wave: int | None = None,
    cbsz: int = 0,
    abid: int = 0,
    blgp: int = 0,
    opsel: int = 0,
    *,
    order: str = "hardware",
    **modifiers: object,
) -> pd.DataFrame:
    """The lane, register and bits of every element of a matrix instruction's operand.

    Args:
        instruction: A mnemonic in any generation's spelling, an IREE intrinsic, or a name from PTX or CuTe.
        target: A target or a device.
        operand: `"A"`, `"B"`, `"C"`, `"D"`, the sparse index `"K"`, or a scale, `"SA"` or `"SB"`.
        wave: 32 or 64. The default is the target's.
        cbsz, abid, blgp, opsel: These fields of the encoding, as numbers.
        order: Whose numbering of K to use, as in `mma`.
        **modifiers: Any other modifier of `mma`, such as `neg=1` or `a_type="fp4"`.

    Returns:
        A row per element and copy. `block`, `row` and `col` name the element, and `lane`, `register`,
        `bit_offset` and `bits` give its place. For `wgmma`, `lane` runs over the warpgroup. In tensor memory,
        `register` is the column. An operand in shared memory has an `address` instead.
        `attrs["storage"]` says which it is, and `attrs["checked_against"]` names the sources.

    Example:
        >>> a = isalab.layout("v_mfma_f32_32x32x8_f16", "MI300X", "A")
        >>> a.query("row == 3 and col == 5")[["lane", "register", "bit_offset"]]
            lane  register  bit_offset
        29    35         0          16
    """
    fields = {"cbsz": cbsz, "abid": abid, "blgp": blgp, "opsel": opsel}
    return mma(instruction, target, wave, order=order, **fields, **modifiers).layout(operand)


def mma(
    instruction: str,
    target: TargetLike,
    wave: int | None = None,
    *,
    order: str = "hardware",
    **modifiers: object,
) -> "Mma":
    """A matrix instruction on a target: its card, its layouts and a simulator.

    Args:
        instruction: A mnemonic in any generation's spelling, an IREE intrinsic, or a name from PTX or CuTe.
            `tcgen05.mma` takes its shape and types after its name, as in `.m128n64k16.f32.bf16.bf16`.
        target: A target or a device. If it lacks the instruction, the error names the nearest.
        wave: 32 or 64. The default is the target's.
        order: Whose numbering of K to use: `"hardware"`, `"iree"` or `"rocjitsu"`.
        **modifiers: Fields of the encoding as numbers, such as `cbsz=1`. The result's `.modifiers` lists
            them. `a_type` and `b_type` set the field that selects a type. `idesc` is the instruction
            descriptor of `tcgen05.mma`, which gives its shape and types.

    Returns:
        An object that shows as the instruction's card. `.card`, `.operands` and `.modifiers` are tables.
        `.layout`, `.locate`, `.elements`, `.inputs`, `.formula` and `.compare` say where elements are.
        `.pack`, `.from_lanes`, `.run` and `.unpack` simulate it. `.check` and `.trace` find misplaced
        elements.

    Example:
        >>> isalab.mma("v_mfma_f32_16x16x16_f16", "MI300X")
        v_mfma_f32_16x16x16_f16 on gfx942
          Shape: 16×16×16; waves of 64
          Cycles: 16, so 2,048 ops per CU and clock (cycles from AMD's calculator).
          VALU co-execution: 12 cycles
          Encoding: 8 bytes
          Alignment: even registers, for two or more
          Modifiers: none
          IREE: MFMA_F32_16x16x16_F16
          A: 16×16 f16 in 2 registers
          B: 16×16 f16 in 2 registers
          C: 16×16 f32 in 4 registers
          D: 16×16 f32 in 4 registers
    """
    if "idesc" in modifiers:
        instruction, fields = with_descriptor(instruction, modifiers.pop("idesc"))
        for name in (name for name in fields if modifiers.get(name, fields[name]) != fields[name]):
            message = f"The descriptor sets {name}={fields[name]}, so {name}={modifiers[name]!r} is ignored."
            warnings.warn(message, IsalabWarning, stacklevel=2)
        modifiers = modifiers | fields
    operation = find_operation(instruction, target, wave)
    if (word := ptx_word(instruction)) and is_defaulted(word):
        message = f"{word} leaves its shape or types to a descriptor, so this is {operation.name}. "
        warnings.warn(message + "Add them to the name, or pass idesc=.", IsalabWarning, stacklevel=2)
    return Mma(Configuration(operation, order, modifiers))


class Mma(MmaLayouts):
    """Adds the simulator. Registers are arrays of uint32, lanes by registers."""

    def pack(self, operand: str, matrix: object) -> Array:
        """Puts a matrix into an operand's registers.

        Args:
            operand: An operand, such as `"A"`.
            matrix: Its values, which are rounded to its type. A value out of range is an error. Blocks are
                the first axis. A sparse A and its index K both take the whole A, with its zeros.

        Returns:
            An array of uint32, lanes by registers.

        Example:
            >>> registers = isalab.mma("v_mfma_f32_16x16x16_f16", "MI300X").pack("A", np.eye(16))
            >>> registers.shape, hex(registers[1, 0])
            ((64, 2), '0x3c000000')
        """
        packed = self._operand(operand)
        return packed.pack(packed.encode(packed.kept(packed.whole(matrix))))

    def from_lanes(self, operand: str, values: object) -> Array:
        """Makes an operand's registers from the values that each lane holds.

        Args:
            operand: An operand, such as `"A"`.
            values: A row per lane, with the value of the lowest bits first.

        Returns:
            An array of uint32, lanes by registers.

        Example:
            >>> mfma = isalab.mma("v_mfma_f32_16x16x16_f16", "MI300X")
            >>> [hex(register) for register in mfma.from_lanes("A", [[1, 2, 3, 4]] * 64)[0]]
            ['0x40003c00', '0x44004200']
        """
        return self._operand(operand).from_lanes(values)

    def run(
        self,
        a: object,
        b: object,
        c: object = None,
        *,
        index: object = None,
        scale_a: object = None,
        scale_b: object = None,
    ) -> Array:
        """Runs the instruction on registers.

        It adds as `isalab.matmul` does, and warns where the target's arithmetic is not published.

        Args:
            a, b, c: The registers of A, B and C, as `pack` gives them. Without `c`, C is zero.
            index: The registers of K, for a sparse instruction.
            scale_a, scale_b: The registers of SA and SB, for a scaled instruction.

        Returns:
            The registers of D.

        Example:
            >>> mfma = isalab.mma("v_mfma_f32_16x16x16_f16", "MI300X")
            >>> a, b = np.random.default_rng(0).integers(-4, 5, (2, 16, 16))
            >>> d = mfma.run(mfma.pack("A", a), mfma.pack("B", b))
            >>> np.array_equal(mfma.unpack("D", d), a @ b)
            True
        """
        self._placement("D" if self._configuration.operation.is_move else "A")
        registers = {"A": a, "B": b, "C": c, "K": index, "SA": scale_a, "SB": scale_b}
        return simulator.run(self._configuration, registers)

    def unpack(self, operand: str, registers: object, index: object = None) -> Array:
        """The matrix that an operand's registers hold.

        Args:
            operand: An operand, such as `"D"`.
            registers: An array of 32-bit patterns, lanes by registers.
            index: The registers of K, which put the values of a sparse A among its zeros. Without them, the
                result has only the kept values.

        Example:
            >>> mfma = isalab.mma("v_mfma_f32_16x16x16_f16", "MI300X")
            >>> mfma.unpack("A", mfma.from_lanes("A", [[1, 2, 3, 4]] * 64))[0, :6]
            array([1., 2., 3., 4., 1., 2.])
        """
        packed = self._operand(operand)
        values = packed.unpack(registers)
        if index is not None:
            if packed.name != "A":
                raise IsalabError(f"`index` places the values of a sparse A, not of {packed.name}.")
            values = sparsity.expand(values, self._operand("K").unpack(index), packed.placement.group)
        return values if len(values) > 1 else np.asarray(values[0])

    def check(self, operand: str, registers: object, matrix: object) -> pd.DataFrame:
        """Finds the places where registers, such as a dump, do not hold a matrix's values.

        Args:
            operand: An operand, such as `"A"`.
            registers: An array of 32-bit patterns, lanes by registers.
            matrix: What they should hold.

        Returns:
            A row per wrong place, with the `expected` and the `found` value. `found_row` and `found_col` name
            the element that is there, if its value is unique. An empty frame means that all is right.

        Example:
            >>> mfma, a = isalab.mma("v_mfma_f32_16x16x16_f16", "MI300X"), np.arange(256).reshape(16, 16)
            >>> wrong = mfma.check("A", mfma.pack("A", a.T), a)
            >>> wrong[["lane", "row", "col", "found_row", "found_col"]].head(2)
               lane  row  col  found_row  found_col
            0     0    0    1          1          0
            1     0    0    2          2          0
        """
        return mistakes.check(self._operand(operand), registers, matrix)

    def trace(self, operand: str, load: mistakes.Loader) -> pd.DataFrame:
        """Finds the elements that your own loading code puts in the wrong place.

        Args:
            operand: An operand, such as `"A"`.
            load: A function `load(matrix, lane)` that returns the lane's values. It is called with a matrix
                of serial numbers, which is M by K/2 for a sparse A or K.

        Returns:
            A row per wrong place. `row` and `col` name the element that belongs there, and `found_row` and
            `found_col` the one that landed there. An empty frame means that all is right.

        Example:
            >>> mfma = isalab.mma("v_mfma_f32_16x16x16_f16", "MI300X")
            >>> wrong = mfma.trace("A", lambda matrix, lane: matrix[lane % 16, lane // 16 :: 4])
            >>> wrong[["lane", "row", "col", "found_row", "found_col"]].head(2)
               lane  row  col  found_row  found_col
            0     0    0    1          0          4
            1     0    0    2          0          8
        """
        return mistakes.trace(self._operand(operand), load)

    def _operand(self, operand: str) -> Operand:
        self._configuration.warn_of_dispute(operand)
        return Operand(self._configuration, operand)
