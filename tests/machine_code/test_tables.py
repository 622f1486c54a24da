import re
from importlib import import_module

import pandas as pd
import pytest

import isalab
from isalab.catalog.bundled import load_rows
from isalab.machine_code.search import generations
from tools.build_isa import opcode_row
from tools.isa_probe.forms import find_opcodes, learn


def mnemonics(target):
    return set(isalab.instructions(target)["mnemonic"])


def test_targets_of_one_family_differ():
    assert "v_dot2_f32_f16" in mnemonics("gfx1011") - mnemonics("gfx1010")
    assert "s_add_f32" in mnemonics("gfx1151") - mnemonics("gfx1100")
    assert mnemonics("gfx1031") == mnemonics("gfx1030")


@pytest.mark.parametrize("target", generations())
def test_tables_join(target):
    instructions, fields, operands = (
        isalab.instructions(target),
        isalab.encodings(target),
        isalab.operands(target),
    )
    assert not instructions.duplicated(["mnemonic", "encoding"]).any()
    assert instructions[["opcode", "group"]].notna().all(axis=None)
    assert set(instructions["encoding"]) == set(fields["encoding"])
    assert set(operands["format"].dropna()) <= set(isalab.formats().index)
    assert set(operands["operand_type"].dropna()) <= set(isalab.operand_types().index)
    assert set(operands["field"]) <= {*fields["field"], "literal"}
    matrix = set(instructions.query("group == 'MATRIX'")["mnemonic"])
    assert set(isalab.matrix_instructions(target)["instruction"]) <= matrix


def test_a_row_has_its_opcode_aliases_and_operands():
    row = isalab.instructions("gfx1201").set_index(["mnemonic", "encoding"]).loc["ds_load_b64", "DS"]
    assert (row["opcode"], row["group"], row["aliases"]) == (118, "LDS", ("ds_read_b64",))
    assert row["operands"][0] == ("vdst", 64, "FMT_NUM_B64", "OPR_VGPR")


@pytest.mark.parametrize(
    ("target", "package"), [("gfx950", "cdna"), ("gfx1151", "rdna3"), ("gfx1201", "rdna4")]
)
def test_opcodes_agree_with_amds_xml_as_tinygrad_has_it(target, package):
    module = import_module(f"tinygrad.runtime.autogen.amd.{package}.enum")
    ours = {
        (row.encoding, row.opcode): {row.mnemonic, *row.aliases}
        for row in isalab.instructions(target).itertuples()
    }
    agreeing = differing = 0
    for encoding in {encoding for encoding, _ in ours} - {"VOP3PX2"}:
        for op in getattr(module, f"{encoding}Op", ()):
            if names := ours.get((encoding, op.value)):
                name = re.sub("_e(32|64)$", "", op.name.lower())
                agreeing, differing = agreeing + (name in names), differing + (name not in names)
    assert agreeing > 1200
    assert differing < 15  # A few are spelled otherwise by AMD than by LLVM.


def test_probing_llvm_again_gives_the_committed_rows(llvm_tool):
    llvm_tool("llvm-mc")
    learned = learn("gfx942", "gfx942", find_opcodes("gfx942", "gfx942"))
    probed = {tuple(map(str, opcode_row(form).values())) for form in learned.forms}
    rows = (row for row in load_rows("isa/opcodes") if "gfx942" in row.pop("sets").split())
    assert probed == {tuple(cell or "" for cell in row.values()) for row in rows}
    assert learned.misses == []


def test_the_data_stays_small(root):
    assert sum(path.stat().st_size for path in (root / "data").rglob("*.csv")) < 10_000_000


def test_search_across_targets():
    frame = isalab.search_instructions("DS_READ_B64", ["gfx942", "RDNA3"])
    assert frame.loc["ds_read_b64"].tolist() == ["LDS", "DS 118", "→ ds_load_b64"]
    assert frame.loc["ds_load_b64", "gfx942"] is pd.NA


@pytest.mark.parametrize("target", generations())
def test_every_comparison_has_a_long_form(target):
    mnemonics = isalab.instructions(target).groupby("encoding")["mnemonic"].agg(set)
    assert mnemonics["VOPC"] <= mnemonics["VOP3"]
