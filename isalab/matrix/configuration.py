"""An operation with its modifiers set: the type and the placement of each operand."""

import warnings
from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property

from isalab.catalog.bits import REGISTER_BITS
from isalab.catalog.dtypes import type_bits
from isalab.errors import IsalabError, IsalabWarning, choice
from isalab.frames import Row
from isalab.matrix import modifiers
from isalab.matrix.formulas import column_parts, formula_row, parse_formula
from isalab.matrix.operations import Operation, iree_intrinsic
from isalab.matrix.placement import Placement
from isalab.matrix.ptx import operands as ptx
from isalab.numerics.base import NumberFormat
from isalab.numerics.lookup import number_format

ORDERS = ("hardware", "iree", "rocjitsu")
_OPERANDS = ("A", "B", "C", "D", "K", "SA", "SB")
_ALIASES = {"index": "K", "scale_a": "SA", "scale_b": "SB", "a_scale": "SA", "b_scale": "SB"}
_ALIASES |= {"metadata": "K", "sfa": "SA", "sfb": "SB"}  # NVIDIA's words.
_INDEX_BITS = 2


class Configuration:
    def __init__(self, operation: Operation, order: str, given: Mapping[str, object]) -> None:
        self.operation = operation
        self.order = choice("order", order, ORDERS)
        if operation.is_virtual and self.order == "hardware":
            self.order = "iree"  # It exists only in IREE.
        self._placements: dict[str, Placement | None] = {}
        self._told: set[str] = set()
        fields = dict(given)
        wanted = [(side, fields.pop(f"{side.lower()}_type", None)) for side in "AB"]
        if operation.types_are_fixed:
            wanted += [("A", operation.a_type), ("B", operation.b_type)]
        self.values = modifiers.whole_numbers(fields)
        if self.values:
            modifiers.check_values(operation, self.values, self.available())
        for side, name in wanted:
            if name is not None:
                modifiers.select_type(operation, self.values, side, name)
        self.types = modifiers.operand_types(operation, self.values)
        if self.order != "hardware" and self.order not in self.orders():
            whose = "IREE has no intrinsic" if self.order == "iree" else "rocjitsu has no order of its own"
            raise IsalabError(
                f"{whose} for {operation.name} with {self.types['A']} and {self.types['B']} in waves of "
                f"{operation.wave} on {operation.target.name}. Use order='hardware'."
            )

    @cached_property
    def iree_name(self) -> str | None:
        return iree_intrinsic(self.operation, self.types["A"], self.types["B"])

    def orders(self) -> list[str]:
        operation = self.operation
        exists = {
            "hardware": not operation.is_virtual,
            "iree": self.iree_name,
            "rocjitsu": _row(operation, "rocjitsu", "A", type_bits(self.types["A"])),
        }
        return [order for order in ORDERS if exists[order]]

    def available(self) -> dict[str, modifiers.Meanings]:
        operation, sets = self.operation, 0
        if operation.form:
            return ptx.available(operation.form, self.values)
        if operation.is_sparse and (
            index := _unmodified(operation, "hardware", "K", type_bits(operation.a_type))
        ):
            sets = REGISTER_BITS // (index.formula.items * index.item_bits)
        return modifiers.available(operation, sets, self.values.get("cbsz", 0))

    def format(self, operand: str) -> NumberFormat:
        return number_format(self.types[operand])

    def operand(self, name: str) -> str:
        operand = choice("operand", _ALIASES.get(str(name).strip().lower(), name), _OPERANDS)
        if operand not in self.operation.operands:
            lack = "is not sparse, so it has no index" if operand == "K" else "has no scale"
            lack = "only moves data, so it has no" if self.operation.is_move else lack
            raise IsalabError(
                f"{self.operation.name} {lack} {operand}. Its operands: {', '.join(self.operation.operands)}."
            )
        return operand

    def placement(self, name: str) -> Placement:
        operand = self.operand(name)
        if found := self._placement(operand):
            return found
        raise IsalabError(f"No source at hand gives the layout of {operand} of {self.operation.name}.")

    def placed_operands(self) -> list[str]:
        """Those whose layout is known."""
        return [operand for operand in self.operation.operands if self._placement(operand)]

    def _placement(self, operand: str) -> Placement | None:
        if operand not in self._placements:
            bits = type_bits(self.types["A" if operand == "K" else operand])
            found = _unmodified(self.operation, self.order, operand, bits)
            if self.operation.form:
                found = ptx.placed(self.operation, self.operation.form, operand, found, self.values)
            elif found and self.values:
                found = self._modified(found)
            self._placements[operand] = found
        return self._placements[operand]

    def checked_against(self, name: str) -> str:
        placement = self.placement(name)
        # IREE's bindings give no layout for its scaled intrinsics, so those were not compared.
        if self.order != "hardware" or not self.iree_name or self.operation.scale_block:
            return placement.source
        theirs = _unmodified(self.operation, "iree", placement.operand, placement.value_bits)
        if not theirs or theirs.formula.lane != placement.formula.lane:
            return f"{placement.source} | IREE, up to a permutation of K"
        return f"{placement.source} | IREE" + (
            "" if theirs.formula == placement.formula else ", for the lanes"
        )

    def warn_of_dispute(self, name: str) -> None:
        dispute = self.placement(name).dispute
        if dispute and dispute not in self._told:
            self._told.add(dispute)
            warnings.warn(
                f"Sources disagree on {self.operation.name}. {dispute}", IsalabWarning, stacklevel=4
            )

    def _modified(self, plain: Placement) -> Placement:
        operand, effects = plain.operand, self.operation.effects
        value = dict.fromkeys(modifiers.NAMES, 0) | self.values

        def bit(field: str) -> bool:
            """The operand's own bit of a field that has one for each source."""
            return bool(value[field] >> "ABCD".index(operand[-1]) & 1)

        if operand == "K":
            chosen = value["opsel"] or (0 if value["cbsz"] else value["abid"])
            return replace(plain, first_item=chosen * plain.formula.items)
        if operand in ("SA", "SB"):
            if "scale_byte" in effects:
                return replace(plain, first_item=bit("opsel") + 2 * bit("opsel_hi"))
            is_upper = value["scale_opsel" if operand == "SA" else "scale_opsel_hi"]
            return replace(plain, lane_pattern=(0, 16, 16)) if is_upper else plain
        if operand == "A" and "broadcast_a" in effects:
            plain = replace(plain, broadcast=(1 << value["cbsz"], value["abid"]))
        if operand == "B" and "permute_b" in effects:
            plain = replace(plain, lane_pattern=modifiers.LANE_PATTERNS.get(value["blgp"]))
        if operand in "CD" and "accumulator_half" in effects:
            plain = replace(plain, first_item=value["opsel"] // 4)
        if "negate_by_blgp" in effects:
            return replace(plain, negated=(bit("blgp"), bit("blgp")))
        if "negate_halves" in effects and operand in "AB":
            return replace(plain, negated=(bit("neg"), bit("neg_hi")))
        if operand == "C" and not self.operation.is_sparse:
            return replace(plain, negated=(bit("neg"), bit("neg")), absolute=bit("neg_hi"))
        return plain


def _row(operation: Operation, order: str, operand: str, bits: int) -> Row | None:
    traits = {
        "kind": operation.kind,
        "wave": operation.wave,
        "m": operation.m,
        "k": operation.k,
        "bits": bits,
    }
    architecture = operation.target.architecture
    return formula_row(architecture.vendor if operation.form else architecture.name, order, operand, traits)


def _unmodified(operation: Operation, order: str, operand: str, value_bits: int) -> Placement | None:
    """The placement without modifiers. For the index K, `value_bits` is the width of A's values."""
    slot, padding, group = ptx.packing(operation, operand, value_bits)
    # An order has rows only where it departs from the hardware's.
    row = _row(operation, order, operand, slot) or _row(operation, "hardware", operand, slot)
    if not row:
        return None
    depth = operation.k // (operation.scale_block or 1) if operand in ("SA", "SB") else operation.k
    sizes = {"b": operation.blocks, "i": operation.m, "j": operation.n, "k": depth}
    axes = ("k", "j") if operand[-1] == "B" else ("i", "j") if operand in "CD" else ("i", "k")
    lane, item = (
        (row[name] or "").replace("i", axes[1] if operand[-1] == "B" else "i") for name in ("lane", "item")
    )
    parts = column_parts(lane)
    spans = sizes | {"h": parts, "j": operation.n // parts}
    placing = {name: range((spans[name] - 1).bit_length()) for name in ("b", "h", *axes)}
    if group > 1:
        placing["k"] = placing["k"][group.bit_length() - 1 :]
    return Placement(
        operand,
        (operation.blocks, sizes[axes[0]], sizes[axes[1]]),
        axes,
        parse_formula(lane, item, operation.wave, **placing),
        lanes=operation.wave,
        value_bits=_INDEX_BITS if operand == "K" else value_bits,
        slot_bits=_INDEX_BITS if operand == "K" else slot,
        group=group,
        source=row["source"],
        note=row["note"],
        dispute=row["dispute"],
        padding=0 if operand == "K" else padding,
        part=spans["j"] if parts > 1 else 0,
    )
