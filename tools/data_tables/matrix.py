"""AMD's matrix instructions: cycles from the inputs, shapes and types from the mnemonics."""

import re
from collections.abc import Iterator
from pathlib import Path

from isalab.catalog.targets import Architecture, all_targets
from isalab.frames import Row
from tools.data_tables.csv_files import Tables, read_rows, sentence
from tools.data_tables.matrix_details import detail_rows

_MNEMONIC = re.compile(
    r"v_(?P<family>mfma|smfmac|wmma|swmmac)(?P<scale>_scale(?:16)?)?_(?P<d>b?f16|f32|f64|i32)(?P<c>f32)?"
    r"_(?P<m>\d+)x(?P<n>\d+)x(?P<k>\d+)(?:_(?P<blocks>\d+)b(?=_))?_?(?P<a>[a-z0-9]+)(?:_(?P<b>[a-z]+8))?(?:_1k)?"
)
_FP8_TYPES = {"FNUZ": {"fp8": "f8E4M3FNUZ", "bf8": "f8E5M2FNUZ"}, "OCP": {"fp8": "f8E4M3FN", "bf8": "f8E5M2"}}
_OTHER_TYPES = {"xf32": "tf32", "iu8": "i8", "iu4": "i4", "f4": "f4E2M1FN"}
_F8F6F4 = {8: "f8E4M3FN|f8E5M2", 6: "f6E2M3FN|f6E3M2FN", 4: "f4E2M1FN"}
# The operand widths that each wording of a condition covers, when A and B are equally wide.
_CONDITION_WIDTHS = {
    "A or B is 8-bit (fp8/bf8)": (8,),
    "A and B both 6-bit or 4-bit": (6, 4),
    "A or B is 6-bit, neither 8-bit": (6,),
    "A and B both fp4": (4,),
}
_NOTES = {
    "v_mfma_f64_4x4x4_4b_f64": "Disputed: 32 cycles in the manual's table, 16 by its pass count and LLVM."
}


def tables(inputs: Path) -> Tables:
    calculator = read_rows(inputs / "reference/amd_matrix_instructions.csv")
    rows = [_from_calculator(row) for row in calculator]
    rows += [found for row in read_rows(inputs / "hardware/matrix_rates.csv") for found in _from_rates(row)]
    rows.sort(key=lambda row: (row["architectures"], row["instruction"]))
    return {"matrix_instructions": rows, "matrix_details": detail_rows(rows, calculator)}


def _from_calculator(row: Row) -> Row:
    architecture = all_targets()[row["target"]].architecture
    return _described(row["instruction"], architecture) | {
        # The calculator treats RDNA3.5's targets as RDNA3's.
        "architectures": ["RDNA3", "RDNA3.5"] if architecture.name == "RDNA3" else [architecture.name],
        **{name: int(row[name]) for name in ("blocks", "cycles", "wave")},
        **{name: row[name] for name in ("regs_a", "regs_b", "regs_c", "regs_d")},
        "basis": "cycles from AMD's calculator",
        "source": "AMD matrix instruction calculator 1.3.2",
    }


def _from_rates(row: Row) -> Iterator[Row]:
    architecture = all_targets()[row["target"]].architecture
    for width in _CONDITION_WIDTHS[row["condition"]] if row["condition"] else (None,):
        found = _described(row["instruction"], architecture)
        if width:
            found |= dict.fromkeys(("a_type", "b_type"), _F8F6F4[width])
        note = re.sub(r"(A0 stepping.*: \d+)$", r"\1 cycles", row["note"])
        yield (
            found
            | _registers(found)
            | {
                "condition": row["condition"],
                "cycles": int(row["cycles"]),
                "basis": "cycles from LLVM's scheduling model"
                if "llvm" in row["source"]
                else "cycles from AMD's manual",
                "source": row["source"],
                "note": _NOTES.get(row["instruction"]) or sentence(note),
            }
        )


def _described(mnemonic: str, architecture: Architecture) -> Row:
    name = _MNEMONIC.fullmatch(mnemonic)
    if not name:
        raise SystemExit(f"The instruction {mnemonic} has a name of an unknown pattern")
    types = _OTHER_TYPES | _FP8_TYPES.get(architecture.fp8, {})
    a, b = name["a"], name["b"] or name["a"]
    return {
        "architectures": [architecture.name],
        "instruction": mnemonic,
        "wave": architecture.wave_sizes[0],
        **{size: int(name[size] or 1) for size in ("m", "n", "k", "blocks")},
        "a_type": types.get(a, a),
        "b_type": types.get(b, b),
        "c_type": name["c"] or name["d"],
        "d_type": name["d"],
        "sparse": name["family"] in ("smfmac", "swmmac"),
        "scale_block": {"_scale": 32, "_scale16": 16}.get(name["scale"]),
        "condition": None,
        "cycles": None,
    }


def _registers(row: Row) -> Row:
    """On CDNA4 and gfx1250, each matrix is spread over the wave with no copies and no gaps."""

    def registers(elements: int, type_name: str) -> int:
        bits = int(re.findall(r"\d+", type_name)[0])
        return int(-(-elements * row["blocks"] * bits // (32 * row["wave"])))

    m, n, k, sparse = row["m"], row["n"], row["k"], row["sparse"]
    return {
        "regs_a": registers(m * k // (2 if sparse else 1), row["a_type"]),
        "regs_b": registers(k * n, row["b_type"]),
        # A sparse instruction has no C: it accumulates in D.
        "regs_c": None if sparse else registers(m * n, row["c_type"]),
        "regs_d": registers(m * n, row["c_type"] if sparse else row["d_type"]),
    }
