"""What a matrix instruction's card adds to its rate: co-execution, alignment, register files, modifiers.

The names in `effects` are those of `isalab.matrix.modifiers`.
"""

from collections.abc import Callable

from isalab.catalog.targets import all_targets
from isalab.frames import Row

_CALCULATOR = "AMD matrix instruction calculator 1.3.2"


def detail_rows(instructions: list[Row], calculator: list[Row]) -> list[Row]:
    known = {(all_targets()[row["target"]].architecture.name, row["instruction"]): row for row in calculator}
    # For the architectures that the calculator lacks.
    rules: dict[str, Callable[[Row], Row]] = {
        "CDNA4": lambda row: _cdna4(row, known.get(("CDNA3", row["instruction"]))),
        "CDNA5": _cdna5,
    }
    details = {}
    for row in instructions:
        key = architecture, name = row["architectures"][0], row["instruction"]
        if key in known:
            facts = _from_calculator(row, known[key])
        elif architecture in rules:
            facts = rules[architecture](row)
        else:
            raise SystemExit(f"Give {architecture} a rule for its modifiers, in {__file__}")
        is_mfma = "mfma" in name
        details[key] = {
            "architectures": row["architectures"],
            "instruction": name,
            # A scaled instruction is two VOP3P words: one loads the scales.
            "encoding_bytes": 16 if row["scale_block"] else 8,
            "input_files": ["VGPR", "AGPR"] if is_mfma else ["VGPR"],
            "accumulator_files": ["AGPR"] if architecture == "CDNA1" else ["VGPR", "AGPR"][: 1 + is_mfma],
            **facts,
        }
    return list(details.values())


def _facts(effects: list[str], align_bytes: int, source: str, coexec: int | None = None) -> Row:
    return {"valu_coexec_cycles": coexec, "align_bytes": align_bytes, "effects": effects, "source": source}


def _from_calculator(row: Row, printed: Row) -> Row:
    effects = _calculator_effects(row, printed)
    return _facts(effects, int(printed["align_bytes"]), _CALCULATOR, int(printed["valu_coexec_cycles"]))


def _calculator_effects(row: Row, printed: Row) -> list[str]:
    by_column = {
        "cbsz_abid": "index_by_abid" if row["sparse"] else "broadcast_a",
        "blgp": "negate_by_blgp" if row["a_type"] == "f64" else "permute_b",
        "opsel": "index_by_opsel",
        "neg": "signedness" if row["c_type"] == "i32" else "negate_halves",
    }
    effects = [effect for column, effect in by_column.items() if printed[column] == "True"]
    # For RDNA3 the `opsel` column is OPSEL[1:0]. The calculator takes OPSEL[2] wherever D has 16 bits.
    if "RDNA3" in row["architectures"] and row["d_type"] in ("f16", "bf16"):
        effects.append("accumulator_half")
    return effects


def _cdna4(row: Row, on_cdna3: Row | None) -> Row:
    source = "AMD CDNA4 ISA manual 7.1, 7.2 and 7.5"
    if on_cdna3:
        return _facts(_calculator_effects(row, on_cdna3), 8, f"{source} | {_CALCULATOR} for CDNA3")
    if row["condition"]:
        return _facts(["formats_by_cbsz", *(["scale_byte"] if row["scale_block"] else [])], 8, source)
    # The indices of the long 8-bit shapes fill their register, so there is no set to choose.
    return _facts(["index_by_abid"] if row["sparse"] and row["a_type"] in ("f16", "bf16") else [], 8, source)


def _cdna5(row: Row) -> Row:
    applies = {
        "signedness": row["c_type"] == "i32",
        "negate_c": row["c_type"] != "i32" and not row["sparse"],
        "formats_by_opsel": row["condition"],
        "scale_lanes": row["scale_block"],
        "scale_formats": row["scale_block"],
    }
    return _facts(
        [name for name, holds in applies.items() if holds], 8, "AMD CDNA5 ISA manual 3.3.2 and 7.12"
    )
