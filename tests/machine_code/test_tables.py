import re
from importlib import import_module

import pandas as pd
import pytest

import isalab
from isalab.machine_code.search import generations
from isalab.machine_code.stored import stored_forms
from tools.isa_probe.annotation import annotate
from tools.isa_probe.forms import learn
from tools.isa_probe.opcodes import find_opcodes


def mnemonics(target):
    return set(isalab.instructions(target)["mnemonic"])


def probed_forms(target, learned):
    return set(annotate(target, learned)[0])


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


@pytest.mark.slow
def test_probing_llvm_again_gives_the_committed_rows(llvm_headers):
    learned = learn("gfx942", "gfx942", find_opcodes("gfx942", "gfx942"))
    assert probed_forms("gfx942", learned) == set(stored_forms("gfx942"))
    assert learned.misses == []


def test_the_data_stays_small(root):
    assert sum(path.stat().st_size for path in (root / "data").rglob("*.csv")) < 10_000_000


def test_search_across_targets():
    frame = isalab.search_instructions("DS_READ_B64", ["gfx942", "RDNA3"])
    assert frame.loc["ds_read_b64"].tolist() == ["LDS", "DS 118", "→ ds_load_b64"]
    assert frame.loc["ds_load_b64", "gfx942"] is pd.NA


def test_search_by_meaning_follows_the_matches_by_name():
    def found(words):
        return list(isalab.search_instructions(words, "gfx950").index)

    assert {"ds_read_b64_tr_b16", "v_permlane32_swap_b32"} <= set(found("transpose"))
    assert "v_mov_b32" in found("row_shr") and "v_fma_f64" not in found("row_shr")
    assert "v_rndne_f32" in found("round")
    assert found("swap").index("v_swap_b32") < found("swap").index("ds_swizzle_b32")


@pytest.mark.parametrize("target", generations())
def test_every_comparison_has_a_long_form(target):
    mnemonics = isalab.instructions(target).groupby("encoding")["mnemonic"].agg(set)
    assert mnemonics["VOPC"] <= mnemonics["VOP3"]


def test_a_number_can_be_searched_for():
    assert list(isalab.search(isalab.devices(), 7900).index) == list(
        isalab.search(isalab.devices(), "7900").index
    )
    with pytest.raises(isalab.IsalabError, match="DataFrame and then the words"):
        isalab.search("7900", isalab.devices())
    assert "v_mfma_scale_f32_16x16x128_f8f6f4" in isalab.search_instructions(128, "gfx950").index


@pytest.mark.parametrize("target", ["gfx1201", "gfx1250"])
def test_opcodes_that_llvm_takes_only_with_true16(llvm, target):
    lines = [
        "v_mov_b16_e32 v0.h, v1.l",
        "v_mov_b16_e64 v200.h, s3 op_sel:[0,1]",
        "v_mov_b16_dpp v5.l, v1.h row_shl:1 row_mask:0xf bank_mask:0xf",
        "v_swap_b16 v2.l, v1.h",
    ]
    flags = ("-triple=amdgcn", f"-mcpu={target}", "-mattr=+real-true16", "-show-encoding")
    assert (
        isalab.decode(llvm("llvm-mc", *flags, text="\n".join(lines)).stdout, target)["text"].tolist() == lines
    )
    removed = isalab.compare("gfx1100", target).instructions.query("change == 'removed'")
    assert not {"v_mov_b16", "v_swap_b16"} & set(removed["mnemonic"])


@pytest.mark.slow
def test_probing_finds_soft_failures_and_true16_as_committed(llvm_headers):
    wanted = {"v_mov_b32", "s_mov_b64", "v_cmpx_lt_f32", "v_mov_b16", "v_swap_b16"}
    opcodes = find_opcodes("gfx1200", "gfx12", only=("SOP1", "VOP1", "VOP3"))
    learned = learn("gfx1200", "gfx12", [found for found in opcodes if found.reading.mnemonic in wanted])
    assert {form.mnemonic for form in learned.forms} == wanted
    assert probed_forms("gfx1200", learned) <= set(stored_forms("gfx1200"))


@pytest.mark.parametrize(
    ("target", "line"),
    [
        ("gfx908", "v_accvgpr_read v0, a1"),
        ("gfx908", "v_accvgpr_write a1, v0"),
        ("gfx950", "v_accvgpr_write a1, v0"),
        ("gfx1201", "exp mrt0 off, off, off, off"),
        ("gfx1201", "lds_direct_load v1"),
        ("gfx1201", "lds_param_load v1, attr0.x"),
    ],
)
def test_aliases_mean_what_the_assembler_makes_of_them(llvm, target, line):
    printed = llvm("llvm-mc", "-triple=amdgcn", f"-mcpu={target}", text=line).stdout.split()[0]
    assert isalab.decode(isalab.encode(line.split()[0], target), target)["mnemonic"].item() == printed
