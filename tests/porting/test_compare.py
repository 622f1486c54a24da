import itertools

import pandas as pd
import pytest

import isalab


def changes(a, b):
    return isalab.compare(a, b).matrix.set_index("instruction")


def test_mi300x_to_mi355x():
    comparison = isalab.compare("MI300X", "MI355X")
    assert comparison.capabilities.to_dict("index") == {"HasMFMA_xf32": {"MI300X": True, "MI355X": False}}
    matrix = changes("MI300X", "MI355X")
    assert set(matrix.query("change == 'removed'").index) == {
        "v_mfma_f32_16x16x8_xf32",
        "v_mfma_f32_32x32x4_xf32",
    }
    assert matrix.loc["v_mfma_f32_16x16x32_fp8_fp8", "detail"] == "FP8 FNUZ → OCP"
    assert matrix.loc["v_mfma_f64_16x16x4_f64", "detail"] == "cycles 32 → 64"
    assert matrix.loc["v_mfma_f32_16x16x128_f8f6f4", ["change", "dtype"]].tolist() == [
        "added",
        "fp8, fp6, fp4",
    ]
    assert comparison.peaks.loc["bf16", "MI355X"] == isalab.peak("MI355X", "bf16")
    for rendering in (repr(comparison), comparison._repr_html_()):
        assert "FP8 changes from FNUZ to OCP" in rendering


def test_a_rename_is_one_row_and_llvm_agrees(llvm):
    renamed = changes("gfx90a", "gfx942").query("change == 'renamed'")["counterpart"]
    assert renamed["v_mfma_f32_32x32x8bf16_1k"] == "v_mfma_f32_32x32x8_bf16"
    old = isalab.matrix_instructions("gfx90a").set_index("instruction")
    text = "\n".join(
        f"{row.Index} v[0:{row.regs_d - 1}], v[64:{63 + row.regs_a}], v[66:{65 + row.regs_b}], 0"
        for row in old.itertuples()
    )
    printed = llvm("llvm-mc", "-triple=amdgcn", "-mcpu=gfx942", text=text).stdout
    assert {line.split()[0] for line in printed.splitlines() if "v_mfma" in line} == set(renamed)


def test_a_change_of_registers_is_reported():
    assert "A registers 4 → 2" in changes("gfx1100", "gfx1201").loc["v_wmma_i32_16x16x16_iu8", "detail"]


def test_the_rocm_version_applies():
    assert "VOP3v_dot4_i32_i8" in isalab.compare("gfx1030", "gfx1100", rocm="6.3").capabilities.index
    assert "VOP3v_dot4_i32_i8" not in isalab.compare("gfx1030", "gfx1100").capabilities.index


def test_across_vendors_unknown_is_no_difference():
    comparison = isalab.compare("MI355X", "H100 SXM")
    assert comparison.capabilities.empty
    assert comparison.rates.loc["tf32"].tolist() == [0, 2048]
    assert comparison.rates.loc["fp4", "H100 SXM"] is pd.NA
    assert set(comparison.matrix["change"]) == {"added", "removed"}
    assert "Tensile does not cover H100 SXM" in comparison._repr_html_()


def test_a_rate_that_was_not_recorded_is_not_called_removed():
    matrix = changes("A100", "H200")
    assert "removed" not in set(matrix["change"])
    assert matrix.loc["tensor core fp8 -> fp32", "change"] == "added"


@pytest.mark.slow
def test_every_pair_of_architectures_renders_and_mirrors():
    names = isalab.targets().drop_duplicates("architecture").index
    for a, b in itertools.combinations_with_replacement(names, 2):
        forth, back = isalab.compare(a, b), isalab.compare(b, a)
        assert a in forth._repr_html_()
        assert (forth.matrix["change"] == "added").sum() == (back.matrix["change"] == "removed").sum()
        assert a != b or (forth.matrix.empty and forth.capabilities.empty and a in repr(forth))


def test_side_by_side_lines_up_renamed_instructions():
    tables = isalab.side_by_side(["CDNA1", (9, 0, 10), "gfx942", "cdna3"])
    assert tables.capabilities.shape == (44, 3)
    assert tables.cycles.loc["v_mfma_f32_32x32x8f16"].tolist() == [64, 64, 32]
    with pytest.raises(isalab.IsalabError, match="at least one"):
        isalab.side_by_side([])
