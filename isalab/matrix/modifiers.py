"""The modifiers that an operation has, what their values mean, and the operand types that they select."""

from collections.abc import Callable, Mapping
from numbers import Integral

from isalab.errors import IsalabError, unknown_name
from isalab.matrix.operations import Operation
from isalab.matrix.ptx.forms import TYPES
from isalab.numerics.lookup import number_format

Meanings = dict[int, str]

NAMES = (
    *("cbsz", "abid", "blgp", "opsel", "opsel_hi", "neg", "neg_hi"),
    *("scale_opsel", "scale_opsel_hi", "scale_neg", "scale_neg_hi"),
    *("selector", "byte_id_a", "thread_id_a", "byte_id_b", "thread_id_b"),
    *("a_shared", "swizzle", "trans_a", "trans_b"),
)
_SCALE_FIELDS = ("scale_neg", "scale_neg_hi")
# BLGP makes the instruction read lane (lane + rotation) % period + start.
LANE_PATTERNS = {1: (0, 32, 0), 2: (0, 32, 32), 3: (16, 64, 0)} | {4 + n: (0, 16, 16 * n) for n in range(4)}
_FORMATS = {"f8E4M3FN": "fp8", "f8E5M2": "bf8", "f6E2M3FN": "fp6", "f6E3M2FN": "bf6", "f4E2M1FN": "fp4"}
_SCALE_FORMATS = {"f8E8M0FNU": "E8M0", "f8E5M3FNU": "E5M3", "f8E4M3FN": "E4M3"}
_FORMAT_FIELDS = {"formats_by_cbsz": ("cbsz", "blgp"), "formats_by_opsel": ("opsel", "opsel_hi")}


def available(operation: Operation, index_sets: int, cbsz: int = 0) -> dict[str, Meanings]:
    """Each modifier that the operation has, with its legal values. CBSZ bounds those of ABID."""
    sets = {number: f"index set {number}" for number in range(index_sets)}
    no_c = "nothing (LLVM refuses bit 2)" if operation.is_sparse else None
    effects: dict[str, Callable[[], dict[str, Meanings]]] = {
        "broadcast_a": lambda: {
            "cbsz": {
                size: f"{1 << size} blocks share one A" if size else "no broadcast"
                for size in range(operation.blocks.bit_length())
            },
            "abid": {block: f"block {block} of each group" for block in range(1 << min(cbsz, 4))},
        },
        "index_by_abid": lambda: {
            "cbsz": {size: "always index set 0" if size else "ABID picks the set" for size in range(4)},
            "abid": sets,
        },
        "index_by_opsel": lambda: {"opsel": sets},
        "permute_b": lambda: {"blgp": {0: "B as stored"} | {n: _lane_pattern(n) for n in LANE_PATTERNS}},
        "negate_by_blgp": lambda: {"blgp": _flags("-A", "-B", "-C")},
        "accumulator_half": lambda: {"opsel": {0: "C and D in low halves", 4: "C and D in high halves"}},
        "signedness": lambda: {"neg": _flags("A signed", "B signed") | {0: "both unsigned"}},
        "negate_halves": lambda: {
            "neg": _flags("-A in low halves", "-B in low halves", no_c or "-C"),
            "neg_hi": _flags("-A in high halves", "-B in high halves", no_c or "|C|"),
        },
        "negate_c": lambda: {"neg": {0: "none", 4: "-C"}, "neg_hi": {0: "none", 4: "|C|"}},
        "formats_by_cbsz": lambda: _selectors(_FORMAT_FIELDS["formats_by_cbsz"], "{} is {}", _FORMATS),
        "formats_by_opsel": lambda: _selectors(_FORMAT_FIELDS["formats_by_opsel"], "{} is {}", _FORMATS),
        "scale_byte": lambda: {
            "opsel": _flags("SA's byte + 1", "SB's byte + 1"),
            "opsel_hi": _flags("SA's byte + 2", "SB's byte + 2"),
        },
        "scale_lanes": lambda: {
            field: {0: f"{operand} in lanes 0-15", 1: f"{operand} in lanes 16-31"}
            for field, operand, rows in (
                ("scale_opsel", "SA", operation.m),
                ("scale_opsel_hi", "SB", operation.n),
            )
            if rows < operation.wave
        },
        "scale_formats": lambda: _selectors(_SCALE_FIELDS, "S{} is {}", _SCALE_FORMATS),
    }
    return {name: values for effect in operation.effects for name, values in effects[effect]().items()}


def whole_numbers(given: Mapping[str, object]) -> dict[str, int]:
    """The modifiers that are set, checked for their names and kinds only."""
    values = {}
    for name, value in given.items():
        if name not in NAMES:
            raise unknown_name("modifier", name, [*NAMES, "a_type", "b_type"])
        if not isinstance(value, Integral) or int(value) < 0:
            raise IsalabError(f"{name.upper()} is a whole number from 0 up, not {value!r}.")
        if value:
            values[name] = int(value)
    return values


def check_values(operation: Operation, values: Mapping[str, int], legal: Mapping[str, Meanings]) -> None:
    where = f"{operation.name} on {operation.target.name}"
    for name in sorted(values, key=NAMES.index):
        if name not in legal:
            has = ", ".join(other.upper() for other in legal) or "none"
            raise IsalabError(f"{where} has no {name.upper()} modifier. Its modifiers: {has}.")
        if values[name] not in legal[name]:
            bound = (
                f" with CBSZ={values.get('cbsz', 0)}" if name == "abid" and not operation.is_sparse else ""
            )
            options = ", ".join(map(str, legal[name]))
            raise IsalabError(
                f"{name.upper()}={values[name]} is not valid for {where}{bound}. Valid: {options}."
            )


def operand_types(operation: Operation, values: Mapping[str, int]) -> dict[str, str]:
    """MLIR's name for the type of each operand."""
    types = {"A": operation.a_type, "B": operation.b_type, "C": operation.c_type, "D": operation.d_type}
    for position, side in enumerate("AB"):
        if fields := _format_fields(operation):
            types[side] = list(_FORMATS)[values.get(fields[position], 0)]
        elif "signedness" in operation.effects and not values.get("neg", 0) >> position & 1:
            types[side] = f"u{types[side]}"
    if operation.is_sparse:
        types["K"] = "ui2"
    if operation.form and operation.scale_block:
        types["SA"] = types["SB"] = TYPES[operation.form.ptx_types["SA"]]
    elif operation.scale_block:
        types["SA"], types["SB"] = (list(_SCALE_FORMATS)[values.get(name, 0)] for name in _SCALE_FIELDS)
        _check_scale_types(types)
    return types


def select_type(operation: Operation, values: dict[str, int], side: str, wanted: object) -> None:
    """Sets the modifier that gives A or B the type `wanted`."""
    name, position = number_format(wanted, operation.target.name).mlir, "AB".index(side)
    own = (operation.a_type, operation.b_type)[position]
    if fields := _format_fields(operation):
        field, mask, options = fields[position], 7, {name: code for code, name in enumerate(_FORMATS)}
    elif "signedness" in operation.effects:
        field, mask, options = "neg", 1 << position, {f"u{own}": 0, own: 1 << position}
    else:
        field, mask, options = "", 0, {own: 0}
    if name not in options:
        advice = " In PTX the types are part of the name." if operation.form else ""
        raise IsalabError(f"{side} of {operation.name} is {' or '.join(options)}, not {name}.{advice}")
    if values.get(field, 0) & mask not in (0, options[name]):
        raise IsalabError(f"{field.upper()}={values[field]} contradicts that {side} is {name}.")
    if options[name]:
        values[field] = values.get(field, 0) | options[name]


def selecting_scales(name: str) -> dict[str, int]:
    """The modifiers that give both scales this type, on gfx1250."""
    return dict.fromkeys(_SCALE_FIELDS, list(_SCALE_FORMATS).index(name))


def _format_fields(operation: Operation) -> tuple[str, str] | None:
    return next((fields for name, fields in _FORMAT_FIELDS.items() if name in operation.effects), None)


def _check_scale_types(types: Mapping[str, str]) -> None:
    scales = {side: _SCALE_FORMATS[types[f"S{side}"]] for side in "AB"}
    is_fp4 = {side: _FORMATS[types[side]] == "fp4" for side in "AB"}
    for side, scale in scales.items():
        if scale != "E8M0" and not is_fp4[side]:
            raise IsalabError(f"An {scale} scale needs fp4, and {side} is {_FORMATS[types[side]]}.")
    if all(is_fp4.values()) and scales["A"] != scales["B"]:
        raise IsalabError("When A and B are both fp4, SCALE_NEG and SCALE_NEG_HI must pick the same format.")


def _flags(*meanings: str) -> Meanings:
    return {
        value: ", ".join(text for bit, text in enumerate(meanings) if value >> bit & 1) or "none"
        for value in range(1 << len(meanings))
    }


def _selectors(fields: tuple[str, str], text: str, formats: Mapping[str, str]) -> dict[str, Meanings]:
    return {
        field: {code: text.format(side, name) for code, name in enumerate(formats.values())}
        for field, side in zip(fields, "AB", strict=True)
    }


def _lane_pattern(blgp: int) -> str:
    rotation, period, start = LANE_PATTERNS[blgp]
    return f"B from {rotation} lanes up" if rotation else f"B from lanes {start}-{start + period - 1}"
