import csv
import re
from itertools import pairwise

import pandas as pd
import pytest

import isalab
from isalab import IsalabError, IsalabWarning
from isalab.machine_code.amd_xml.reader import read_isa
from isalab.machine_code.bundled import find_isa
from tools.amd_xml.whole_target import whole_target

CDNA = ["gfx908", "gfx90a", "gfx942", "gfx950", "gfx1250"]
RDNA = ["gfx1010", "gfx1030", "gfx1100", "gfx1151", "gfx1201", "gfx1250"]
NEIGHBOURS = [*pairwise(CDNA), *pairwise(RDNA), ("gfx1100", "gfx1201")]


def changes(a, b):
    return isalab.compare(a, b).instructions.set_index("mnemonic")


def assemble(llvm, target, lines, *flags):
    """For each line: the mnemonic that LLVM prints, "" if only its operands are refused, or None."""
    text = "".join(f"line{number}: {line}\n\n" for number, line in enumerate(lines))
    result = llvm("llvm-mc", "-triple=amdgcn", f"-mcpu={target}", *flags, text=text)
    printed = dict(re.findall(r"^line(\d+):\s+(?!line)(\w+?)(?:_e32|_e64)?\s", result.stdout, re.MULTILINE))
    unknown = re.findall(
        r"error: (?:invalid instruction|instruction not supported).*\nline(\d+):", result.stderr
    )
    printed |= dict.fromkeys(unknown)
    return [printed.get(str(number), "") for number in range(len(lines))]


@pytest.mark.parametrize(("a", "b"), [*NEIGHBOURS, *(pair[::-1] for pair in NEIGHBOURS)])
def test_removed_and_renamed_agree_with_the_assembler(llvm, a, b):
    rows = changes(a, b)
    names = sorted({row.mnemonic for row in find_isa(a).descriptions})
    printed = assemble(llvm, b, names, *["-mattr=+real-true16"] * b.startswith("gfx12"))
    accepted = {name for name, found in zip(names, printed, strict=True) if found is not None}
    duals = [name for name in sorted(set(names) - accepted) if name.startswith("v_dual")]
    # Some duals exist only in second place.
    pairs = assemble(llvm, b, [f"v_dual_mov_b32 v0, v0 :: {name} v1, v1, v2" for name in duals])
    accepted |= {name for name, found in zip(duals, pairs, strict=True) if found}
    gone = rows[rows["change"].isin(["removed", "renamed"])]
    assert set(names) - accepted == set(gone.index[~gone["assembles"]])
    # CDNA3 reuses one name of CDNA2's for another shape.
    assert set(gone.query("change == 'removed' and assembles").index) <= {"v_mfma_f32_32x32x4bf16"}
    assert None not in assemble(llvm, b, list(gone["counterpart"].dropna()))
    assert rows.index.is_unique
    assert not set(gone.query("change == 'renamed'")["counterpart"]) & set(
        rows.query("change == 'added'").index
    )


@pytest.mark.parametrize(("a", "b"), [NEIGHBOURS[index] for index in (1, 3, 5, 7, 8)])
def test_the_assembler_prints_a_renamed_instruction_under_its_counterpart(llvm, a, b):
    renamed = changes(a, b).query("change == 'renamed' and assembles")["counterpart"]
    lines = isalab.decode(b"".join(isalab.encode(name, a) for name in renamed.index), a)["text"]
    printed = pd.Series(assemble(llvm, b, list(lines)), renamed.index, "string")
    # The operands of the others are written differently on the new target.
    taken = printed != ""
    assert taken.mean() > 0.4
    assert printed[taken].to_dict() == renamed[taken].to_dict()


def test_each_kind_of_change():
    rows = changes("gfx1030", "gfx1100")
    assert rows.loc["ds_read_b64", ["change", "counterpart"]].tolist() == ["renamed", "ds_load_b64"]
    assert "ds_load_b64" not in rows.index
    assert rows.loc["ds_cmpst_b32", ["change", "counterpart"]].tolist() == ["removed", "ds_cmpstore_b32"]
    assert "other order" in rows.loc["ds_cmpst_b32", "note"]
    assert rows.loc["s_endpgm", ["change", "encoding"]].tolist() == ["reencoded", "SOPP 1 → SOPP 48"]
    assert "loses VOP2_SDWA" in rows.loc["v_add_f32", "encoding"]
    assert rows.loc["s_delay_alu", "change"] == "added"
    assert changes("gfx942", "gfx1100").loc["v_cmpx_eq_u32", "operands"] == "loses vdst"
    assert changes("gfx942", "gfx1100").loc["v_cmp_eq_u32", "change"] == "reencoded"


def test_a_name_that_is_reused_for_another_shape_is_no_rename():
    rows = changes("gfx90a", "gfx942")
    assert rows.loc["v_mfma_f32_32x32x8f16", "counterpart"] == "v_mfma_f32_32x32x8_f16"
    assert rows.loc["v_mfma_f32_32x32x4bf16", "change"] == "removed"
    assert "means v_mfma_f32_32x32x4_2b_bf16" in rows.loc["v_mfma_f32_32x32x4bf16", "note"]


DPP_PORTS = [
    ("row_bcast:15", "gfx90a", "gfx1100"),
    ("wave_shr:1", "gfx90a", "gfx1100"),
    ("row_share:3", "gfx1100", "gfx908"),
    ("row_xmask:3", "gfx1100", "gfx950"),
]


@pytest.mark.slow
def test_every_replacement_rule_serves_some_port(root):
    ports = [
        (a, b) for a in ("gfx90a", "gfx950", "gfx1010", "gfx1100", "gfx1201", "gfx1250") for b in CDNA + RDNA
    ]
    served = pd.concat(changes(a, b).query("change == 'removed'") for a, b in ports).dropna(
        subset="counterpart"
    )
    cases = set(zip(served.index, served["note"].fillna(""), strict=True))
    for control, source, to in DPP_PORTS:
        found = isalab.check_port(f"v_mov_b32_dpp v0, v1 {control}\n", to, target=source)
        [advice] = found.query("finding == 'modifier'")["advice"]
        cases.add((control.partition(":")[0], advice.partition("The nearest is ")[2].partition(". ")[2]))
    with (root / "data/written/replacements.csv").open() as file:
        idle = [
            rule["pattern"]
            for rule in csv.DictReader(file)
            if not any(note == rule["note"] and re.fullmatch(rule["pattern"], name) for name, note in cases)
        ]
    assert idle == []


@pytest.mark.parametrize(
    ("old", "source", "new", "to", "lanes"),
    [
        ("row_bcast:15", "gfx942", "v_permlanex16_b32 v1, v0, -1, -1", "gfx1100", range(16, 32)),
        ("wave_shr:1", "gfx942", "v_mov_b32_dpp v1, v0 row_shr:1", "gfx1100", range(1, 16)),
        ("row_newbcast:3", "gfx942", "v_mov_b32_dpp v1, v0 row_share:3", "gfx1100", range(32)),
        (
            "row_share:3",
            "gfx1100",
            'ds_swizzle_b32 v1, v0 offset:swizzle(BITMASK_PERM,"p0011")',
            "gfx908",
            range(32),
        ),
        (
            "row_xmask:5",
            "gfx1100",
            'ds_swizzle_b32 v1, v0 offset:swizzle(BITMASK_PERM,"ppipi")',
            "gfx908",
            range(32),
        ),
    ],
)
def test_the_advice_for_a_dpp_control_moves_the_same_lanes(old, source, new, to, lanes):
    before = isalab.lane_map(f"v_mov_b32_dpp v1, v0 {old}", source).set_index("lane")["source_lane"]
    after = isalab.lane_map(new, to).set_index("lane")["source_lane"]
    assert [after[lane] for lane in lanes] == [before[lane] for lane in lanes]


def test_fields_that_moved_grew_or_vanished():
    rows = (
        isalab.compare("gfx1100", "gfx1201").encodings.fillna({"field": ""}).set_index(["encoding", "field"])
    )
    assert rows.loc["GLOBAL", ""][["counterpart", "detail"]].tolist() == ["VGLOBAL", "8 → 12 bytes"]
    assert rows.loc["GLOBAL", "offset"][["counterpart", "old_bits", "new_bits"]].tolist() == [
        "ioffset",
        13,
        24,
    ]
    assert rows.loc["GLOBAL", "vdst"]["detail"] == "moved from bits 63:56 to bits 39:32"
    assert rows.loc["DS", "gds"]["change"] == "removed"
    assert "SOP2" not in rows.index.get_level_values("encoding")


def test_a_target_against_itself_and_one_without_tables():
    same = isalab.compare("gfx1200", "RX 9070 XT")
    assert same.instructions.empty and same.encodings.empty and same.hazards.empty
    with pytest.warns(IsalabWarning, match="no instruction tables for H100 SXM"):
        assert isalab.compare("MI300X", "H100 SXM").instructions.empty


def test_the_names_of_a_mnemonic():
    names = isalab.instruction_names(" DS_LOAD_B64 v[0:1], v2")
    assert names.loc["gfx942"].tolist() == ["ds_read_b64", (), False]
    assert names.loc["gfx1201"].tolist() == ["ds_load_b64", ("ds_read_b64",), True]
    assert list(isalab.instruction_names("v_mfma_f32_16x16x8_xf32").index) == ["gfx942"]
    assert isalab.instruction_names("v_max_f32_e32").loc["gfx1250", "mnemonic"] == "v_max_num_f32"
    with pytest.raises(IsalabError, match="Close matches: ds_read_b64"):
        isalab.instruction_names("ds_raed_b64")


@pytest.mark.filterwarnings("ignore:.*rows cannot be decoded")
@pytest.mark.slow
def test_an_instruction_set_from_a_file(write, tmp_path):
    xml = whole_target("gfx950", "1.1.1")
    isa = read_isa(write("cdna4.xml", xml))
    same = isalab.compare("gfx950", isa)
    assert same.instructions.empty and same.hazards.empty
    assert changes("gfx942", isa)["change"].equals(changes("gfx942", "gfx950")["change"])
    assert "FP8 flavour" in set(isalab.compare("gfx942", isa).hazards["hazard"])
    future = read_isa(write("next.xml", re.sub(rb"AMD CDNA ?4", b"AMD &lt;b&gt;Next", xml)))
    comparison = isalab.compare("gfx942", future)
    assert future.target is None and comparison.matrix.empty
    assert (comparison.instructions["change"] == "removed").sum() == 2
    assert "Next" in repr(comparison)
    view = isalab.views.Comparer(["gfx942", future], section="instructions")
    assert view.frame.equals(eval(view.code, {"isalab": isalab, "isa": future})) and len(view.frame)
    view.section = "overview"
    assert view.error is None and "<b>Next" not in view._repr_mimebundle_()["text/html"]
    for name in ("next.html", "next.md"):
        assert "<b>Next" not in isalab.export(comparison, tmp_path / name).read_text()
