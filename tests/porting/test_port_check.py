import re
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import pandas as pd
import pytest
from lxml import html

import isalab
from isalab import IsalabError, IsalabWarning
from isalab.kernels.tables import example_kernel, read_kernels

PLAIN = "v_add_f32 v0, v1, v2\nglobal_load_dword v0, v[2:3], off\ns_waitcnt vmcnt(0)"


def source(target, body, vgprs=8, lds=0):
    accumulators = ".amdhsa_accum_offset 4" if re.match("gfx9(0a|42|50)", target) else ""
    return f""".amdgcn_target "amdgcn-amd-amdhsa--{target}"
.text
.globl k
.type k,@function
k:
{body}
s_endpgm
.Lend:
.size k, .Lend-k
.rodata
.p2align 6
.amdhsa_kernel k
.amdhsa_next_free_vgpr {vgprs}
.amdhsa_next_free_sgpr 8
.amdhsa_group_segment_fixed_size {lds}
{accumulators}
.end_amdhsa_kernel
"""


@pytest.fixture
def check(write):
    def run(target, body, to, **resources):
        return isalab.check_port(write("k.s", source(target, body, **resources)), to)

    return run


def found(frame):
    return {(row.finding, "" if pd.isna(row.mnemonic) else row.mnemonic): row for row in frame.itertuples()}


def test_a_clean_port_has_no_finding_and_still_its_occupancy(check):
    for a, b in (("gfx942", "gfx950"), ("gfx90a", "gfx942"), ("gfx908", "gfx90a"), ("gfx1100", "gfx1151")):
        findings = check(a, PLAIN, b)
        assert findings.empty and {"kernel", "mnemonic", "count", "finding", "advice"} <= set(findings)
        assert findings.attrs["kernels"][0]["waves_per_simd"] == isalab.occupancy(b, 8).waves_per_simd


def test_the_example_changes_its_meaning_on_gfx950():
    (row,) = isalab.check_port(example_kernel(), "MI355X").itertuples()
    assert (row.finding, row.mnemonic) == ("FP8 flavour", "v_mfma_f32_16x16x32_fp8_fp8")
    assert row.count == example_kernel().read_text().count(row.mnemonic)
    assert isalab.check_port(example_kernel(), "gfx950", speed=True)["finding"].tolist()[1:] == ["slower"]
    assert {("FP8 flavour", row.mnemonic), ("removed", row.mnemonic), ("wave size", "")} <= set(
        found(isalab.check_port(example_kernel(), "gfx1201"))
    )


MIXED = """v_mfma_f32_16x16x8_xf32 v[0:3], v[4:5], v[6:7], v[0:3]
ds_read_b64 v[0:1], v2
ds_read_b64 v[2:3], v4
global_load_dword v0, v[2:3], off nt
global_load_dword v1, v[2:3], off
global_atomic_add v[2:3], v0, off
buffer_load_dword v1, s[0:3], s4 offen lds
v_mov_b32_dpp v0, v1 row_bcast:15 row_mask:0xf bank_mask:0xf
v_mov_b32_sdwa v0, v1 dst_sel:BYTE_0
v_cmpx_eq_u32 vcc, v0, v1
s_waitcnt lgkmcnt(0)"""


def test_each_kind_of_finding(check):
    rows = found(check("gfx942", MIXED, "gfx1201"))
    assert rows["removed", "v_mfma_f32_16x16x8_xf32"].counterpart.startswith("v_wmma")
    assert "ds_read_b64 is ds_load_b64" in rows["renamed", ""].advice
    assert rows["cache policy", "global_load_dword"].count == 1
    assert "nt to th:TH_LOAD_NT" in rows["cache policy", "global_load_dword"].advice
    assert "scope:SCOPE_DEV" in rows["cache policy", "global_atomic_add"].advice
    assert "takes no lds" in rows["modifier", "buffer_load_dword"].advice
    assert re.search("row_bcast.*v_permlanex16_b32.*\n.*sdwa", rows["modifier", "v_mov_b32"].advice)
    assert "s_wait_dscnt 0x0; s_wait_kmcnt 0x0" in rows["wait count", "s_waitcnt"].advice
    assert ("changed", "v_cmpx_eq_u32") in rows


def test_machine_code_and_its_assembly_give_the_same_findings(llvm, write, tmp_path):
    text = write("k.s", source("gfx942", MIXED))
    llvm(
        "llvm-mc", "-triple=amdgcn-amd-amdhsa", "-mcpu=gfx942", "-filetype=obj", text, "-o", tmp_path / "k.o"
    )
    ours, theirs = (
        isalab.check_port(path, "gfx1201").drop(columns=["file", "line"]) for path in (text, tmp_path / "k.o")
    )
    pd.testing.assert_frame_equal(ours, theirs)


def test_layouts_duals_packing_alignment_and_macros(check):
    wmma = "v_wmma_i32_16x16x16_iu8 v[0:7], v[8:11], v[12:15], v[0:7]"
    rows = found(check("gfx1100", f"{wmma}\nv_dual_mov_b32 v0, v1 :: v_dual_max_f32 v1, v2, v3", "gfx1201"))
    name = wmma.split()[0]
    assert list(rows) == [("matrix layout", name), ("illegal", name), ("renamed", "v_dual_max_f32")]
    assert check("gfx1030", "s_waitcnt lgkmcnt(0)", "gfx1100").empty
    assert check("gfx1030", "s_waitcnt 0xC07F", "gfx1100")["finding"].tolist() == ["wait count"]
    assert check("gfx908", "ds_read_b64 v[1:2], v0", "gfx90a")["finding"].tolist() == ["alignment"]
    assert check("gfx942", "my_macro v0", "gfx950")["finding"].tolist() == ["unchecked"]
    assert check("gfx803", PLAIN, "gfx942")["finding"].tolist() == ["unchecked"]


def test_resources_on_the_new_target(check):
    assert "65,536" in found(check("gfx950", PLAIN, "gfx942", lds=100_000))["does not fit", ""].advice
    row = found(check("gfx950", PLAIN, "gfx942", lds=32_768))["occupancy", ""]
    assert (row.waves_before, row.waves_per_simd) == (5, 2)


@pytest.mark.slow
def test_a_folder_in_other_processes_keeps_what_it_can_read(write):
    write("all/good.s", example_kernel().read_text())
    folder = write("all/bad.hsaco", b"\x7fELF").parent
    with ProcessPoolExecutor(1, get_context("spawn")) as pool, pytest.warns(IsalabWarning, match="bad.hsaco"):
        findings = isalab.check_port(folder, "gfx950", executor=pool)
    assert len(findings) == 1
    assert "bad.hsaco" in isalab.export(findings, folder / "check.md").read_text()


def test_rows_of_read_kernels_and_bad_input():
    kernels = read_kernels(example_kernel())
    for given in (kernels, kernels.iloc[0]):
        pd.testing.assert_frame_equal(
            isalab.check_port(given, "gfx1201"), isalab.check_port(example_kernel(), "gfx1201")
        )
    for given, to, cause in (
        (kernels, "sm_90", "no instruction tables"),
        (isalab.targets(), "gfx950", "lack name"),
    ):
        with pytest.raises(IsalabError, match=cause):
            isalab.check_port(given, to)


def test_exports_are_whole_and_keep_names_as_text(tmp_path):
    name = "<script>k</script> | [a](b) `c` _d_\n# e"
    findings = isalab.check_port(read_kernels(example_kernel()).assign(name=name), "gfx1201")
    page = html.fromstring(isalab.export(findings, tmp_path / "a.HTML").read_text(encoding="utf-8"))
    assert page.xpath("//h4")[0].text == name
    assert len(page.xpath("//tbody/tr")) == len(findings)
    assert not page.xpath("//script | //link | //*[@src or @href]")
    markdown = isalab.export(findings, tmp_path / "a.md").read_text(encoding="utf-8")
    mistune = pytest.importorskip("mistune")
    rendered = html.fromstring(mistune.html(markdown))
    assert rendered.xpath("//h2")[0].text_content() == name.replace("\n", " ")
    assert not rendered.xpath("//script | //a | //em | //code")
    assert len(rendered.xpath("//tbody/tr")) == len(findings)


def test_an_exported_comparison_has_every_row(tmp_path):
    comparison = isalab.compare("MI300X", "RX 9070 XT")
    for name in ("c.html", "c.md"):
        text = isalab.export(comparison, tmp_path / name).read_text(encoding="utf-8")
        assert set(comparison.instructions["mnemonic"]) <= set(re.findall(r"\w+", text))
        assert "high-temporal" in text and "MaxLgkmcnt" in text and "VGLOBAL" in text
    assert "unknown" in isalab.export(isalab.compare("A100", "MI300X"), tmp_path / "v.md").read_text()
    for result, name, cause in (
        (comparison, "c.pdf", "must end in"),
        (comparison, "missing/c.md", "cannot be written"),
        (comparison.hazards, "c.md", "compare or check_port"),
    ):
        with pytest.raises(IsalabError, match=cause):
            isalab.export(result, tmp_path / name)


def test_an_instruction_that_only_the_assembler_has_is_gone(check):
    name = "v_wmma_f32_16x16x16_f16"
    (row,) = check("gfx1201", f"{name} v[0:7], v[8:11], v[12:15], v[0:7]", "gfx1250").itertuples()
    assert (row.finding, row.counterpart) == ("removed", "v_wmma_f32_16x16x32_f16")
    assert (
        name
        in isalab.compare("gfx1201", "gfx1250").hazards.set_index("hazard")["mnemonics"][
            "missing instruction"
        ]
    )
    assert name not in set(isalab.compare("gfx950", "gfx1250").instructions["mnemonic"])
    assert name in set(isalab.audit("gfx1250")["subject"])
    assert "gfx1250" not in isalab.instruction_names(name).index


def test_limits_hold_on_every_target_of_an_architecture(check):
    assert ("does not fit", "") in found(check("gfx1250", "", "gfx1030", vgprs=512))
    assert ("does not fit", "") in found(check("gfx1250", "", "gfx1032", vgprs=512))
    assert check("gfx1030", "", "gfx1032").empty
