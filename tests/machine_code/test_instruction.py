import pytest

import isalab
from isalab import IsalabError
from isalab.machine_code.bundled import find_isa
from isalab.machine_code.instruction import decoded
from isalab.machine_code.search import generations

EXEC = "exec_lo exec_hi"


@pytest.mark.parametrize(
    ("target", "text", "reads", "writes"),
    [
        ("gfx942", "s_addc_u32 s0, s1, 4", "s1 scc", "s0 scc"),
        ("gfx942", "s_cmov_b32 s0, s1", "s0 s1 scc", "s0"),
        ("gfx942", "v_addc_co_u32 v0, vcc, v1, v2, vcc", f"v1 v2 vcc_lo vcc_hi {EXEC}", "v0 vcc_lo vcc_hi"),
        ("gfx1100", "v_cmpx_lt_f32 v1, v2", "v1 v2 exec_lo", "exec_lo"),
        ("gfx1100", "s_and_saveexec_b32 s0, vcc_lo", "vcc_lo exec_lo", "s0 exec_lo scc"),
        ("gfx90a", "v_fmac_f32 v0, s1, v2", f"v0 s1 v2 {EXEC}", "v0"),
        ("gfx90a", "v_readlane_b32 s0, v1, m0", "v1 m0", "s0"),
        ("gfx90a", "v_div_fmas_f32 v0, v1, v1, v1", f"v1 vcc_lo vcc_hi {EXEC}", "v0"),
        ("gfx942", "v_mov_b32 v0, v1 dst_sel:WORD_1", f"v0 v1 {EXEC}", "v0"),
        ("gfx942", "v_mov_b32 v0, v1 dst_sel:WORD_1 dst_unused:UNUSED_PAD", f"v1 {EXEC}", "v0"),
        ("gfx1100", "v_add_f16 v0.h, v1.l, v2.l", "v0 v1 v2 exec_lo", "v0"),
        ("gfx1100", "ds_load_u16_d16_hi v0, v1", "v0 v1 exec_lo", "v0"),
        ("gfx950", "v_pk_fmac_f16 v0, v1, v1", f"v0 v1 {EXEC}", "v0"),
        ("gfx942", "ds_write_b64 v0, a[2:3]", f"v0 a2 a3 {EXEC}", ""),
        ("gfx942", "global_load_lds_dword v1, s[2:3]", f"v1 s2 s3 m0 {EXEC}", ""),
        ("gfx1030", "buffer_atomic_add v1, off, s[0:3], 0", "v1 s0 s1 s2 s3 exec_lo", ""),
        ("gfx1030", "buffer_atomic_add v1, off, s[0:3], 0 glc", "v1 s0 s1 s2 s3 exec_lo", "v1"),
        ("gfx1100", "v_dual_mov_b32 v0, 1 :: v_dual_cndmask_b32 v1, v2, v3", "v2 v3 vcc_lo exec_lo", "v0 v1"),
    ],
)
def test_reads_and_writes_include_the_hidden_tied_and_partial(target, text, reads, writes):
    found = isalab.instruction(text, target)
    assert (found.reads, found.writes) == (set(reads.split()), set(writes.split()))
    assert found == isalab.instruction(found.code, target) == isalab.instruction(found.code.hex(" "), target)


@pytest.mark.parametrize(
    ("target", "text", "memory"),
    [
        ("gfx942", "flat_store_dword v[0:1], v2", ("flat", "store", False, ("vmcnt", "lgkmcnt"))),
        ("gfx1030", "global_atomic_add v[0:1], v2, off", ("global", "atomic", False, ("vscnt",))),
        ("gfx1030", "global_atomic_add v3, v[0:1], v2, off glc", ("global", "atomic", False, ("vmcnt",))),
        ("gfx950", "buffer_load_dwordx4 v1, s[0:3], 0 offen lds", ("buffer", "load", True, ("vmcnt",))),
        ("gfx1201", "s_load_b32 s0, s[2:3], 0", ("scalar", "load", False, ("kmcnt",))),
        ("gfx1201", "ds_bpermute_b32 v0, v1, v2", ("lds", "other", False, ("dscnt",))),
        ("gfx1250", "global_load_async_to_lds_b32 v0, v[2:3], off", ("global", "load", True, ("asynccnt",))),
        ("gfx1151", "global_load_lds_b32 v[2:3], off", ("global", "load", True, ("vmcnt",))),
        ("gfx942", "v_nop", None),
    ],
)
def test_memory_space_and_counters(target, text, memory):
    assert isalab.instruction(text, target).memory == memory


def test_flow_waits_and_values():
    def read(text, target="gfx942"):
        return isalab.instruction(text, target)

    flows = ("s_branch 1", "s_cbranch_execz -2", "s_setpc_b64 s[0:1]", "s_call_b64 s[0:1], 0", "s_endpgm")
    assert [(read(text).flow, read(text).displacement) for text in flows] == [
        ("jump", 4), ("branch", -8), ("indirect", None), ("call", 0), ("end", None),
    ]  # fmt: skip
    assert read("s_waitcnt vmcnt(17)").waits == {"vmcnt": 17}
    assert read("s_wait_loadcnt_dscnt 0x203", "gfx1201").waits == {"loadcnt": 2, "dscnt": 3}
    assert [own.value for own in read("v_add_f16 v0, 1.0, v1").operands] == [None, 0x3C00, None]
    assert read("v_ceil_f64 v[0:1], 1.5").operands[1].value == 0x3FF8 << 48


def test_replace_finds_the_encoding_and_checks_the_rules():
    add = isalab.instruction("v_add_f32 v0, v1, v2", "gfx942")
    assert add.replace(vsrc1="-s2", clamp=True).text == "v_add_f32_e64 v0, v1, -s2 clamp"
    load = isalab.instruction("global_load_dword v0, v[2:3], off nt", "gfx942")
    assert load.replace(offset=-8, nt=False).modifiers == {"offset": -8}
    with pytest.raises(IsalabError, match="constant bus"):
        add.replace(src0="s1", vsrc1="s2")
    with pytest.raises(IsalabError, match="more than one"):
        isalab.instruction("s_nop 0\ns_nop 1", "gfx942")


@pytest.mark.slow
@pytest.mark.parametrize("target", generations())
def test_every_mnemonic_encodes_by_name_and_knows_its_effects(target):
    names = isalab.instructions(target)["mnemonic"].unique()
    code = b"".join(isalab.encode(name, target) for name in names)
    found = decoded(code, find_isa(target), find_isa(target).wave_sizes[0])[1]
    for name, own in zip(names, found, strict=True):
        assert name in own.text
        assert all(operand.type for operand in own.operands)
        assert own.memory or own.group not in ("VMEM", "SMEM", "LDS"), own
        assert (
            own.writes or own.group not in ("VALU", "MATRIX") or not own.operands or "ld_scale" in own.text
        ), own


@pytest.mark.parametrize("target", generations())
def test_operands_have_formats_also_where_amd_publishes_none(target):
    rows = isalab.operands(target).query("encoding in ('VOP1', 'VOP2', 'VOP3') and field in ('src0', 'vdst')")
    assert rows["format"].notna().mean() > 0.95
    assert set(rows.query("mnemonic == 'v_cvt_f32_u32'")["format"]) == {"FMT_NUM_F32", "FMT_NUM_U32"}


def test_equal_instructions_are_one_object_whatever_follows_them():
    # This source's code is nearly DPP8's mark, so the next dword is looked at too.
    lines = [f"v_mov_b32 v0, src_shared_base\ns_nop {count}" for count in range(3)]
    found = decoded(isalab.assemble("\n".join(lines), "gfx1100"), find_isa("gfx1100"), 32)[1]
    assert len(set(map(id, found))) == len(set(found)) == 4


def test_gfx1151_has_every_opcode_that_tinygrad_lists():
    from tinygrad.runtime.autogen.amd.rdna3 import enum

    ours = isalab.instructions("gfx1151")
    for encoding in ("GLOBAL", "SCRATCH", "MUBUF", "VOP3"):
        known = set(ours.loc[ours["encoding"].str.match(encoding), "opcode"])
        assert {op.value for op in getattr(enum, f"{encoding}Op")} <= known


@pytest.mark.parametrize(
    ("text", "legal", "illegal"),
    [("v_fma_f32 v0, s1, s2, s2", "gfx1030", "gfx942"), ("ds_read_b128 v[5:8], v1", "gfx908", "gfx942")],
)
def test_valid_targets_applies_the_assemblers_rules(text, legal, illegal):
    assert legal in isalab.valid_targets(text).index and illegal not in isalab.valid_targets(text).index


def test_illegal_bytes_are_not_valid():
    assert {"gfx908", "gfx942"} & set(isalab.valid_targets("D9FE0000 05000001").index) == {"gfx908"}
    assert "gfx942" not in isalab.valid_targets("D1CB0000 000C0401").index


def test_encode_reads_operands_in_any_order_and_refuses_what_is_illegal():
    def text(mnemonic, **values):
        return isalab.instruction(isalab.encode(mnemonic, "gfx942", **values), "gfx942").text

    load = "global_load_dwordx4"
    assert text(load, addr="v[0:1]", saddr="off", vdst="a[0:3]") == f"{load} a[0:3], v[0:1], off"
    assert text("v_add_f32", vdst=0, src0="-v2", src1="v3") == "v_add_f32_e64 v0, -v2, v3"
    for values, cause in (({"offset": 4096}, "would read -4096"), ({"vdst": 5}, "alignment")):
        with pytest.raises(IsalabError, match=cause):
            isalab.encode(load, "gfx942", **values)


def test_the_truth_table_is_called_one():
    frame = isalab.fields(isalab.assemble("v_bitop3_b32 v0, v1, v2, v3 bitop3:0x96", "gfx950"), "gfx950")
    rows = frame[frame["field"].isin(["neg", "abs", "omod"])]
    assert rows["description"].str.contains("truth table").all() and set(rows["meaning"]) == {"bitop3:0x96"}


def test_the_words_of_production_gfx1250_kernels_decode():
    scaled = bytearray(isalab.encode("v_wmma_scale_f32_16x16x128_f8f6f4", "gfx1250"))
    scaled[7] &= ~4
    for code, name in (
        (bytes(scaled), "v_wmma_scale_f32_16x16x128_f8f6f4"),
        ("CC880064 1A021108", "v_wmma_f32_32x16x128_f4"),
        ("D0310000 00000000 34301C18", "tensor_load_to_lds"),
    ):
        assert isalab.instruction(code, "gfx1250").mnemonic == name


def test_a_packed_sgpr_that_the_hardware_takes_is_only_a_warning():
    code = isalab.instruction("v_pk_mul_f32 v[0:1], s[0:1], v[2:3] op_sel_hi:[0,1]", "gfx1250").word
    findings = isalab.lint(f".quad {code | 1 << 59}\ns_endpgm\n", "gfx1250")
    assert findings.query("rule == 'illegal'")["severity"].tolist() == ["warning"]
