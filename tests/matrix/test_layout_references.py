"""Layouts against AMD's calculator, IREE, AMD's manuals and CUTLASS."""

import json
from itertools import product

import numpy as np
import pandas as pd
import pytest

import isalab

pytestmark = pytest.mark.filterwarnings("ignore::isalab.IsalabWarning")
PLACE = ["block", "row", "col", "lane", "register", "bit_offset", "bits"]


def rows(frame):
    return sorted(map(tuple, frame[PLACE].to_numpy().tolist()))


def references(shared, name):
    frame = pd.read_csv(shared / f"reference/{name}.csv.gz")
    keys = list(frame.columns[: -len(PLACE)])
    return [(dict(zip(keys, key, strict=True)), group) for key, group in frame.groupby(keys)]


def test_every_layout_equals_the_calculators(shared):
    found = references(shared, "amd_matrix_layouts")
    assert len({(arguments["target"], arguments["instruction"]) for arguments, _ in found}) == 121
    for arguments, expected in found:
        assert rows(isalab.layout(**arguments)) == rows(expected), arguments
        if arguments["operand"] == "D":
            assert rows(isalab.layout(**arguments | {"operand": "C"})) == rows(expected)
        heir = {"gfx1100": "gfx1151", "gfx942": "gfx950"}.get(arguments["target"])
        if heir and "xf32" not in arguments["instruction"]:
            assert rows(isalab.layout(**arguments | {"target": heir})) == rows(expected)


def test_every_modified_layout_equals_the_calculators(shared):
    for arguments, expected in references(shared, "amd_matrix_layouts_modified"):
        if "smfmac" in arguments["instruction"]:
            # The calculator heads a sparse A's one table with 2^CBSZ blocks. There is only one.
            expected = expected.assign(block=0).drop_duplicates()
        assert rows(isalab.layout(**arguments)) == rows(expected), arguments


def test_cards_equal_the_calculators(shared_rows):
    for row in shared_rows("reference/amd_matrix_instructions.csv"):
        mma = isalab.mma(row["instruction"], row["target"], int(row["wave"]))
        names = ["m", "n", "k", "blocks", "ops", "cycles", "valu_coexec_cycles", "align_bytes"]
        assert mma.card[names].tolist() == [int(row[name]) for name in names]
        assert (mma.card.ops_per_clock, mma.card.unit) == (int(row["ops_per_cycle"]), row["per"])
        assert mma.operands.registers[["A", "B", "D"]].tolist() == [
            int(row[f"regs_{name}"]) for name in "abd"
        ]
        has = set(mma.modifiers.modifier)
        for modifier, column in {
            "cbsz": "cbsz_abid",
            "abid": "cbsz_abid",
            "blgp": "blgp",
            "neg": "neg",
        }.items():
            assert (modifier in has) == (row[column] == "True")


def iree_places(intrinsic, operand, wave):
    """Each lane's elements in the order of its vector, by the rule that comes with the reference."""
    outer, thread, strides, element = intrinsic["layout"][operand].values()
    places = set()
    for lane in range(wave):
        own = [
            [(o * t + (lane // s % t if s else 0)) * e + i for o in range(n) for i in range(e)]
            for n, t, s, e in zip(outer, thread, strides, element, strict=True)
        ]
        if intrinsic["name"].startswith("NV_"):  # Its vectors are outer by element.
            indices = [
                (own[0][p * element[0] + r], own[1][q * element[1] + c])
                for p, q, r, c in product(*map(range, outer + element))
            ]
        else:
            indices = list(product(*own))
        if intrinsic["name"].startswith("VDMFMA") and operand == "A":  # A pair of lanes splits the run.
            indices = indices[lane % 2 * len(indices) // 2 :][: len(indices) // 2]
        places |= {((0, *index)[-3:], lane, item) for item, index in enumerate(indices)}
    return places


@pytest.mark.slow
def test_irees_order_equals_iree_and_the_hardwares_differs_only_along_k(shared):
    targets = isalab.intrinsics().targets
    permuted = set()
    for line in (shared / "reference/iree_intrinsics.jsonl").read_text().splitlines():
        intrinsic = json.loads(line)
        name, target = intrinsic["name"], targets[intrinsic["name"]][-1]
        if name.startswith("NV_WMMA"):
            with pytest.raises(isalab.IsalabError, match=r"has no layout.*opaque"):
                isalab.layout(name, target, "A")
            continue
        iree = isalab.mma(name, target, order="iree")
        assert iree.card.iree_intrinsic == name
        for operand in "ABC":
            frame = iree.layout(operand)
            # RDNA3 gives a 16-bit accumulator a whole register.
            step = 32 if name.startswith("WMMAR3") and operand == "C" else frame.bits
            items = (32 * frame.register + frame.bit_offset) // step
            ours = set(
                zip(zip(frame.block, frame.row, frame.col, strict=True), frame.lane, items, strict=True)
            )
            assert ours == iree_places(intrinsic, operand, iree.card.wave), (name, operand)
        hardware = isalab.mma(name, target)
        verdicts = hardware.compare(iree).verdict.tolist()
        if name.startswith("NV_"):
            assert verdicts == ["different", "identical", "identical", "identical"]
            assert hardware.layout("A").lane.equals(iree.layout("A").lane)
        elif verdicts != ["identical"] * 4:
            assert verdicts == ["K permuted", "K permuted", "identical", "identical"]
            assert hardware.layout("A").attrs["checked_against"].endswith("IREE, up to a permutation of K")
            permuted.add((target, hardware.layout("A").bits[0]))
    assert permuted == {("gfx1201", 16), ("gfx950", 8), ("gfx1250", 16), ("gfx1250", 8)}


def held(mma, operand, lane, register):
    """The first and last k that a lane's register serves."""
    frame = mma.elements(operand, lane, register)
    along = frame.row if operand.endswith("B") else frame.col
    return int(along.min()), int(along.max())


# Cells of the tables in the CDNA4 manual's chapter 7 and the CDNA5 manual's section 7.12.
@pytest.mark.parametrize(
    ("target", "instruction", "settings", "operand", "cells"),
    [
        ("gfx950", "mfma_f32_16x16x32_bf16", {}, "A", {(16, 0): (8, 9), (48, 3): (30, 31)}),
        ("gfx950", "mfma_i32_16x16x64_i8", {}, "B", {(32, 1): (36, 39), (48, 3): (60, 63)}),
        ("gfx950", "mfma_i32_32x32x32_i8", {}, "A", {(16, 1): (4, 7), (32, 2): (24, 27)}),
        ("gfx950", "mfma_f32_32x32x64_f8f6f4", {"cbsz": 4}, "A", {(0, 3): (24, 31), (32, 0): (32, 39)}),
        (
            "gfx950",
            "smfmac_f32_16x16x64_f16",
            {},
            "B",
            {(16, 0): (8, 9), (0, 4): (32, 33), (48, 7): (62, 63)},
        ),
        ("gfx950", "smfmac_f32_32x32x32_f16", {}, "B", {(32, 3): (14, 15), (16, 4): (16, 17)}),
        ("gfx950", "smfmac_i32_16x16x128_i8", {}, "B", {(32, 1): (36, 39), (16, 4): (80, 83)}),
        ("gfx950", "smfmac_i32_32x32x64_i8", {}, "B", {(32, 0): (16, 19), (48, 5): (52, 55)}),
        ("gfx1250", "wmma_f32_16x16x4_f32", {}, "A", {(0, 1): (1, 1), (16, 0): (2, 2)}),
        (
            "gfx1250",
            "wmma_f32_16x16x32_f16",
            {},
            "A",
            {(16, 1): (10, 11), (0, 4): (16, 17), (16, 7): (30, 31)},
        ),
        (
            "gfx1250",
            "wmma_i32_16x16x64_iu8",
            {},
            "B",
            {(16, 0): (8, 11), (0, 2): (16, 19), (16, 7): (60, 63)},
        ),
        ("gfx1250", "wmma_f32_16x16x128_fp8_fp8", {}, "A", {(0, 8): (64, 67), (16, 10): (88, 91)}),
        ("gfx1250", "wmma_f32_16x16x128_f8f6f4", {}, "A", {(16, 4): (48, 51), (0, 12): (96, 99)}),
        ("gfx1250", "wmma_f32_16x16x128_f8f6f4", {"opsel": 2}, "A", {(16, 0): (32, 37), (0, 11): (90, 95)}),
        ("gfx1250", "wmma_f32_16x16x128_f8f6f4", {"opsel_hi": 4}, "B", {(16, 1): (40, 47), (0, 4): (64, 71)}),
        ("gfx1250", "wmma_f32_32x16x128_f4", {}, "A", {(0, 8): (0, 7), (16, 15): (120, 127)}),
        (
            "gfx1250",
            "swmmac_f32_16x16x64_f16",
            {},
            "B",
            {(16, 1): (18, 19), (0, 8): (32, 33), (16, 15): (62, 63)},
        ),
        ("gfx1250", "swmmac_f32_16x16x64_f16", {}, "K", {(0, 0): (0, 31), (16, 0): (32, 63)}),
        (
            "gfx1250",
            "swmmac_i32_16x16x128_iu8",
            {},
            "B",
            {(16, 3): (28, 31), (0, 4): (32, 35), (0, 8): (64, 67)},
        ),
        ("gfx1250", "wmma_scale16_f32_16x16x128_f8f6f4", {}, "SA", {(3, 0): (0, 3), (3, 1): (4, 7)}),
        # From rocjitsu.
        ("gfx950", "mfma_f32_16x16x128_f8f6f4", {}, "A", {(16, 0): (16, 19), (0, 4): (64, 67)}),
        ("gfx950", "mfma_f32_32x32x64_f8f6f4", {}, "B", {(32, 0): (16, 19), (0, 4): (32, 35)}),
        ("gfx950", "smfmac_f32_16x16x64_f16", {}, "A", {(0, 3): (12, 15), (16, 0): (16, 19)}),
        (
            "gfx1250",
            "swmmac_i32_16x16x128_iu8",
            {"order": "rocjitsu"},
            "B",
            {(16, 0): (32, 35), (0, 8): (64, 67)},
        ),
        (
            "gfx1250",
            "swmmac_i32_16x16x128_iu8",
            {"order": "rocjitsu"},
            "K",
            {(0, 1): (32, 63), (16, 0): (64, 95)},
        ),
    ],
)
def test_what_a_register_holds_in_the_manuals(target, instruction, settings, operand, cells):
    mma = isalab.mma(instruction, target, **settings)
    assert {place: held(mma, operand, *place) for place in cells} == cells


@pytest.mark.parametrize(
    ("target", "instruction", "settings", "element", "place"),
    [
        ("gfx1250", "wmma_f32_32x16x128_f4", {}, ("D", 25, 3), (19, 9, 0)),
        ("gfx1250", "wmma_f32_32x16x128_f4", {}, ("A", 17, 0), (1, 8, 0)),
        ("gfx1250", "wmma_f16_16x16x32_f16", {}, ("D", 11, 2), (18, 1, 16)),
        ("gfx1250", "wmma_bf16f32_16x16x32_bf16", {}, ("C", 11, 2), (18, 3, 0)),
        ("gfx1250", "wmma_scale_f32_16x16x128_f8f6f4", {"scale_opsel": 1}, ("SA", 1, 2), (17, 0, 16)),
        ("gfx1250", "wmma_scale_f32_16x16x128_f8f6f4", {"scale_opsel": 1}, ("SB", 2, 1), (1, 0, 16)),
        ("gfx1250", "wmma_scale16_f32_32x16x128_f4", {}, ("SA", 24, 5), (24, 1, 8)),
        ("gfx950", "mfma_scale_f32_16x16x128_f8f6f4", {"opsel": 1, "opsel_hi": 2}, ("SA", 2, 3), (50, 0, 8)),
        ("gfx950", "mfma_scale_f32_32x32x64_f8f6f4", {"opsel": 1, "opsel_hi": 2}, ("SB", 1, 5), (37, 0, 16)),
        ("gfx950", "mfma_f32_32x32x64_f8f6f4", {"cbsz": 3}, ("A", 0, 5), (0, 0, 30)),
        ("gfx950", "smfmac_f32_16x16x64_f16", {"abid": 1}, ("K", 0, 12), (0, 0, 28)),
    ],
)
def test_where_an_element_is_in_the_manuals(target, instruction, settings, element, place):
    found = isalab.mma(instruction, target, **settings).locate(*element)
    assert found[["lane", "register", "bit_offset"]].to_numpy().tolist() == [list(place)]


@pytest.mark.parametrize(
    ("types", "operand", "shape", "strides"),
    [
        ("m16n8k16.row.col.f32.f16.f16.f32", "A", (4, 8, 2, 2, 2), (32, 1, 16, 8, 128)),
        ("m16n8k16.row.col.f32.f16.f16.f32", "B", (4, 8, 2, 2), (16, 1, 8, 64)),
        ("m16n8k16.row.col.f32.f16.f16.f32", "D", (4, 8, 2, 2), (32, 1, 16, 8)),
        ("m16n8k32.row.col.f32.e4m3.e4m3.f32", "A", (4, 8, 4, 2, 2), (64, 1, 16, 8, 256)),
        ("m16n8k32.row.col.f32.e4m3.e4m3.f32", "B", (4, 8, 4, 2), (32, 1, 8, 128)),
    ],
)
def test_mma_sync_equals_cutlass(types, operand, shape, strides):
    frame = isalab.layout(f"mma.sync.aligned.{types}", "sm_89", operand)
    slot = frame.lane + 32 * ((32 * frame.register + frame.bit_offset) // frame.bits)
    offsets = np.dot(strides, np.unravel_index(slot, shape, order="F"))
    assert (
        offsets.tolist()
        == (frame.col + 8 * frame.row if operand == "B" else frame.row + 16 * frame.col).tolist()
    )


def operand_text(mma):
    """The operands of an instruction in LLVM's syntax, each with the card's number of registers."""
    counts, sparse = mma.operands.registers, mma.card["sparse"]
    names = (
        ["C", "A", "B", "K"] if sparse else ["D", "A", "B", "C", *(["SA", "SB"] if "SA" in counts else [])]
    )
    files = mma.operands.register_files
    return ", ".join(
        f"{files[name][0][0].lower()}[{32 * place}:{32 * place + counts[name] - 1}]"
        for place, name in enumerate(names)
    )


@pytest.mark.parametrize("target", ["gfx908", "gfx90a", "gfx942", "gfx950", "gfx1151", "gfx1201", "gfx1250"])
def test_llvm_assembles_the_cards_registers_to_the_cards_size(llvm, target):
    cards = [isalab.mma(name, target) for name in isalab.matrix_instructions(target).instruction.unique()]
    source = "".join(f"{mma.card.instruction} {operand_text(mma)}\n" for mma in cards)
    result = llvm("llvm-mc", "-triple=amdgcn", f"-mcpu={target}", "-show-encoding", text=source)
    assert result.stderr == ""
    sizes = [line.count("0x") for line in result.stdout.splitlines() if "encoding" in line]
    assert sizes == [mma.card.encoding_bytes for mma in cards]
