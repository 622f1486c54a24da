"""Instruction sets from small files that have the shapes, and the quirks, of AMD's."""

import random
import re

import pandas as pd
import pytest

import isalab
from isalab import IsalabError, IsalabWarning
from tools.amd_xml import writer
from tools.amd_xml.whole_target import whole_target
from tools.amd_xml.writer import compare, instruction, variant

SCHEMAS = ("1.0.0", "1.1.1", "1.2.0")
SOP1 = "SSRC0=7:0 OP=15:8 SDST=22:16 ENCODING=31:23"
VOP2 = "SRC0=8:0 VSRC1=16:9 VDST=24:17 OP=30:25 ENCODING=31:31"
VOPD = (
    "SRCX0=8:0 VSRCX1=16:9 OPY=21:17 OPX=25:22 ENCODING=31:26 SRCY0=40:32 "
    "VSRCY1=48:41 VDSTY=55:49<1 VDSTX=63:56"
)
FLAT = "OFFSET=12:0 SEG=15:14 OP=24:18 ENCODING=31:26 ADDR=39:32 SADDR=54:48 ACC=55:55 VDST=63:56"
V, SRC, LITERAL = "VGPR:NUM_F32:32", "SRC:NUM_F32:32", "LITERAL:SRC:NUM_F32:32"
MATRIX = "VDST:VGPR_OR_ACCVGPR:NUM_PK4_F32:128 " + " ".join(
    f"SRC{n}:SRC_VGPR_OR_ACCVGPR:NUM_PK4_F16:{{{n}}}" for n in range(3)
)


def cdna(schema="1.1.0", name="AMD CDNA 4"):
    def encoding(label, bits, fields, mask, identifier, **conditions):
        return writer.encoding(
            label, bits, fields, (mask, [identifier]), conditions or {"default": 1}, schema
        )

    def src0(symbol, *numbers):
        return compare("VOP2.SRC0", symbol, *numbers)

    vop2, plain = (0xFE000000, 1 << 25), src0(".notwithin", 249, 250, 255)
    segment = 0 if schema == "1.0.0" else 0xC000
    mfma = (
        "VDST=7:0 CBSZ=10:8 ACC_CD=15:15 OP=22:16 ENCODING=31:23 SRC0=40:32 SRC1=49:41 SRC2=58:50 ACC=60:59"
    )
    second = re.sub(r"(?<=[=:])\d+", lambda number: str(int(number[0]) + 64), mfma)
    packed = "VDST=7:0 NEG_HI=10:8 OP=22:16 ENCODING=31:23 SRC0=40:32 SRC1=49:41 OP_SEL_HI=60:59,14:14"
    sdwa = "VSRC0=39:32 DST_SEL=42:40 SRC0_SEL=50:48 S0=55:55 SRC1_SEL=58:56 S1=63:63"
    encodings = [
        encoding("ENC_SOPP", 32, "SIMM16=15:0 OP=22:16 ENCODING=31:23", 0xFFFF0000, 0xBF8C0000),
        encoding("ENC_SMEM", 64, "SBASE=5:0<1 SDATA=12:6 OP=25:18 ENCODING=31:26", 0xFFFC0000, 0xC0040000),
        encoding("ENC_VOP2", 32, VOP2, *vop2, default=plain),
        encoding(
            "VOP2_INST_LITERAL", 64, f"{VOP2} SIMM32=63:32", *vop2, has_lit=src0("==", 255), default=plain
        ),
        encoding("VOP2_VOP_DPP", 64, f"{VOP2} VSRC0=39:32 DPP_CTRL=48:40", *vop2, has_dpp=src0("==", 250)),
        encoding("VOP2_VOP_SDWA", 64, f"{VOP2} {sdwa}", *vop2, has_sdwa=src0("==", 249)),
        encoding("ENC_VOP3P", 64, packed, 0xFFFF0000, 0xD38F0000),
        encoding("VOP3P_MFMA", 64, mfma, 0xFFFF0000, 0xD3CD0000),
        encoding("ENC_VOP3PX2", 128, f"X2ENCODING=31:16 SCALE_SRC0=40:32 {second}", 0xFFFF0000, 0xD3AD0000),
        encoding("ENC_FLAT", 64, FLAT, 0xFDFC0000 | segment, 0xDC500000),
        encoding("ENC_FLAT_GLBL", 64, FLAT, 0xFDFC0000 | segment, 0xDC500000 | segment & 0x8000),
    ]
    load = "VDST:VGPR_OR_ACCVGPR:ANY:32 ADDR:VGPR:ANY:64"
    instructions = [
        instruction("S_WAITCNT", variant("ENC_SOPP", "default", 12, "SIMM16:WAITCNT:NUM_B16:16")),
        instruction(
            "S_LOAD_DWORDX2",
            variant("ENC_SMEM", "default", 1, "SDATA:SREG:ANY:64 SBASE:SREG:BUF:64 *:GPUMEM:NUM_B64:64"),
            aliases=["S_LOAD_B64"],
            group="SMEM",
        ),
        instruction(
            "V_ADD_F32",
            variant("VOP2_INST_LITERAL", "has_lit", 1, f"VDST:{V} SIMM32:{SRC} VSRC1:{V}"),
            variant("ENC_VOP2", "default", 1, f"VDST:{V} SRC0:{SRC} VSRC1:{V}"),
            variant("VOP2_VOP_DPP", "has_dpp", 1, f"VDST:{V} VSRC0:{V} VSRC1:{V}"),
            variant("VOP2_VOP_SDWA", "has_sdwa", 1, f"VDST:{V} VSRC0:{SRC} VSRC1:{SRC}"),
        ),
        instruction(
            "V_FMAAK_F32", variant("VOP2_INST_LITERAL", "default", 24, f"VDST:{V} SRC0:{SRC} VSRC1:{V}")
        ),
        instruction("V_PK_ADD_F16", variant("ENC_VOP3P", "default", 15, f"VDST:{V} SRC0:{SRC} SRC1:{SRC}")),
        instruction(
            "V_MFMA_F32_16X16X16_F16", variant("VOP3P_MFMA", "default", 77, MATRIX.format(64, 64, 128))
        ),
        instruction(
            "V_MFMA_SCALE_F32_16X16X128_F8F6F4",
            variant("ENC_VOP3PX2", "default", 45, MATRIX.format(256, 256, 128) + f" SCALE_SRC0:{SRC}"),
        ),
        instruction("FLAT_LOAD_DWORD", variant("ENC_FLAT", "default", 20, load)),
        instruction(
            "GLOBAL_LOAD_DWORD", variant("ENC_FLAT_GLBL", "default", 20, f"{load} SADDR:SREG:ANY:64")
        ),
    ]
    return writer.specification(name, schema, encodings, instructions)


def gfx12(schema="1.2.0", dpp8=None):
    """Schema 1.2 has 64-bit literals, and an encoding for each half of a dual instruction."""
    is_split = schema == "1.2.0"
    sop1, vop2 = (0xFF80FF00, [0xBE800000]), (0xFE000000, [1 << 25])
    dual = (0xFFC00000, [0xCC000000, 0xC8400000, 0xC9000000])  # The first has spilled an opcode of Y.
    dpp8 = dpp8 or compare("VOP2.SRC0", ".within", 233, 234)
    listed = [
        ("ENC_SOP1", 32, SOP1, sop1, {"default": 1}),
        (
            "SOP1_INST_LITERAL",
            64,
            f"{SOP1} LITERAL=63:32",
            sop1,
            {"has_lit_0": compare("SOP1.SSRC0", "==", 255)},
        ),
        (
            "SOP1_INST_LITERAL64",
            96,
            f"{SOP1} LITERAL64=95:32",
            sop1,
            {"has_lit64_0": compare("SOP1.SSRC0", "==", 254)},
        ),
        ("ENC_VOP2", 32, VOP2, vop2, {"default": compare("VOP2.SRC0", ".notwithin", 250, 233, 234, 255)}),
        ("VOP2_VOP_DPP8", 64, f"{VOP2} VSRC0=39:32 LANE_SEL_0=42:40", vop2, {"has_dpp8": dpp8}),
    ]
    for suffix in ("_X", "_Y") if is_split else ("",):
        source = "VOPD.SRCY0" if suffix == "_Y" else "VOPD.SRCX0"
        plain = {"default": compare(source, "!=", 255)}
        both = plain | {"has_lit": compare(source, "==", 255)}
        listed += [
            (f"VOPDXY{suffix}", 64, VOPD, dual, plain),
            (f"VOPDXY_INST_LITERAL{suffix}", 96, f"{VOPD} LITERAL=95:64", dual, both),
        ]

    def halves(opcode, *shapes):
        for side in "XY":
            for name, condition, sources in shapes:
                operands = f"VDST{side}:{V} {sources}".replace("?", side)
                yield variant(name + (f"_{side}" if is_split else ""), condition, opcode, operands)

    undefined = "!has_lit64_0&!has_lit64_1&!has_lit_0&!has_lit_1" if is_split else "Nothas_lit_0_Nothas_lit_1"
    move, two = "SDST:SREG:NUM_B64:64 {}:SSRC:NUM_B64:64", f"SRC?0:{SRC} VSRC?1:{V}"
    select = f"VDST:{V} {{}} VSRC1:{V} -:VCC:NUM_M64:64"
    instructions = [
        instruction(
            "S_MOV_B64",
            variant("ENC_SOP1", undefined, 1, move.format("SSRC0")),
            variant("SOP1_INST_LITERAL", "has_lit_0", 1, move.format("LITERAL")),
            variant("SOP1_INST_LITERAL64", "has_lit64_0", 1, move.format("LITERAL64")),
        ),
        instruction("S_SET_PC_I64", variant("ENC_SOP1", undefined, 72, "SSRC0:SREG:NUM_B64:64")),
        instruction(
            "V_CNDMASK_B32",
            variant("ENC_VOP2", "default", 1, select.format(f"SRC0:{SRC}")),
            variant("VOP2_VOP_DPP8", "has_dpp8", 1, select.format(f"VSRC0:{V}")),
        ),
        instruction(
            "V_DUAL_ADD_F32",
            *halves(
                4, ("VOPDXY", "default", two), ("VOPDXY_INST_LITERAL", "has_lit", f"{LITERAL} VSRC?1:{V}")
            ),
        ),
        instruction(
            "V_DUAL_FMAAK_F32", *halves(1, ("VOPDXY_INST_LITERAL", "default", f"{two} -:SIMM32:NUM_F32:32"))
        ),
    ]
    return writer.specification(
        "AMD CDNA 5", schema, [writer.encoding(*row, schema) for row in listed], instructions
    )


@pytest.fixture
def read(write):
    return lambda content: isalab.read_isa(write("isa.xml", content))


@pytest.fixture
def assemble(llvm):
    def run(target, lines):
        done = llvm("llvm-mc", "-triple=amdgcn", f"-mcpu={target}", "-show-encoding", text="\n".join(lines))
        assert done.stderr == ""
        return [
            bytes.fromhex(re.sub("0x|,", "", row)) for row in re.findall(r"encoding: \[(.*)]", done.stdout)
        ]

    return run


# LLVM's text, and ours where it is another.
CDNA_LINES = {
    "s_waitcnt lgkmcnt(0)": "s_waitcnt 0xc07f",
    "s_load_dwordx2 vcc, s[4:5], s0": "s_load_dwordx2 vcc, s[4:5]",
    "v_add_f32 v1, 1.0, v3": None,
    "v_add_f32 v1, 0x12345678, v3": None,
    "v_add_f32 v1, v2, v3 row_shl:1": "v_add_f32 v1, v2, v3 dpp_ctrl:0x101",
    "v_add_f32 v1, s2, v3 dst_sel:BYTE_1": "v_add_f32 v1, s2, v3 dst_sel:1 src0_sel:6 s0 src1_sel:6",
    "v_add_f32 v1, v2, s3 dst_sel:BYTE_0": "v_add_f32 v1, v2, s3 src0_sel:6 src1_sel:6 s1",
    "v_fmaak_f32 v1, v2, v3, 0x12345678": "v_fmaak_f32 v1, v2, v3 literal:0x12345678",
    "v_pk_add_f16 v1, v2, s3": "v_pk_add_f16 v1, v2, s3 op_sel_hi2 op_sel_hi:3",
    "v_mfma_f32_16x16x16_f16 v[10:13], a[2:3], v[4:5], v[6:9]": "{} acc:1",
    "v_mfma_f32_16x16x16_f16 a[10:13], v[2:3], a[4:5], a[6:9]": "{} acc_cd acc:2",
    "v_mfma_scale_f32_16x16x128_f8f6f4 v[0:3], v[4:11], v[12:19], v[20:23], v24, v25": (
        "v_mfma_scale_f32_16x16x128_f8f6f4 v[0:3], v[4:11], v[12:19], v[20:23], v24"
    ),
    "flat_load_dword a1, v[2:3] offset:16": "flat_load_dword a1, v[2:3] offset:0x10 acc",
    "global_load_dword v1, v[2:3], off": "global_load_dword v1, v[2:3], saddr=127",
}
GFX12_LINES = {
    "s_mov_b64 s[2:3], exec": None,
    "s_mov_b64 s[2:3], 0x12345678": None,
    "s_mov_b64 s[2:3], 0x123456789abcdef": None,
    "v_cndmask_b32 v1, s2, v3, vcc_lo": None,
    "v_cndmask_b32 v1, v2, v3, vcc_lo dpp8:[5,0,0,0,0,0,0,0]": (
        "v_cndmask_b32 v1, v2, v3, vcc_lo src0:0xe9 lane_sel0:5"
    ),
    "v_dual_add_f32 v0, v1, v2 :: v_dual_add_f32 v3, v4, v5": None,
    "v_dual_add_f32 v1, 0x12345678, v2 :: v_dual_add_f32 v4, v4, v5": None,
    "v_dual_add_f32 v0, v1, v2 :: v_dual_add_f32 v3, 0x12345678, v5": None,
    "v_dual_add_f32 v0, v1, v2 :: v_dual_fmaak_f32 v3, v4, v5, 0x12345678": None,
}


@pytest.mark.parametrize("schema", SCHEMAS)
@pytest.mark.parametrize(
    ("make", "target", "lines"), [(cdna, "gfx950", CDNA_LINES), (gfx12, "gfx1250", GFX12_LINES)]
)
def test_it_decodes_what_llvm_assembles(read, assemble, make, target, lines, schema):
    isa, codes = read(make(schema)), assemble(target, lines)
    rows = isalab.decode(b"".join(codes), isa)
    assert rows["text"].tolist() == [(ours or "{}").format(line) for line, ours in lines.items()]
    assert rows["size"].tolist() == [len(code) for code in codes]
    assert rows["encoding"].tolist() == isalab.decode(b"".join(codes), target)["encoding"].tolist()


@pytest.mark.parametrize("make", [cdna, gfx12])
def test_any_bytes_decode_and_encode_undoes_fields(read, make):
    isa, generator = read(make()), random.Random(3)
    noise = generator.randbytes(4001)
    assert isalab.decode(noise, isa)["size"].sum() == len(noise)
    for form in [*isa.forms] * 5:
        code = (generator.getrandbits(192) & ~form.mask | form.value).to_bytes(24, "little")
        first = isalab.decode(code, isa).iloc[0]
        if first["mnemonic"] is not pd.NA:
            values = isalab.fields(code, isa).set_index("field")["value"].to_dict()
            values["encoding"] = first["encoding"]
            assert isalab.encode(first["mnemonic"], isa, **values) == code[: first["size"]]


def test_the_instruction_table_has_a_row_for_each_encoding_but_the_literal_ones(read):
    rows = isalab.instructions(read(cdna())).set_index(["mnemonic", "encoding"])
    assert rows.loc["v_add_f32"].index.tolist() == ["VOP2", "VOP2_DPP16", "VOP2_SDWA"]
    assert [operand.field for operand in rows.loc["v_add_f32", "VOP2"]["operands"]] == [
        "vdst",
        "src0",
        "vsrc1",
    ]
    assert rows.loc["s_load_dwordx2", "SMEM"].to_dict() == {
        "opcode": 1,
        "group": "SMEM",
        "operands": (("sdata", 64, "FMT_ANY", "OPR_SREG"), ("sbase", 64, "FMT_BUF", "OPR_SREG")),
        "aliases": ("s_load_b64",),
        "description": "About S_LOAD_DWORDX2.",
    }


def test_fields_are_split_marked_and_described(read):
    rows = isalab.encodings(read(cdna())).set_index(["encoding", "field"])
    assert rows.loc["VOP3P"].loc[["op_sel_hi", "op_sel_hi2"], "bit_offset"].tolist() == [59, 14]
    assert rows["fixed_value"][
        [("VOP2_DPP16", "src0"), ("GLOBAL", "seg"), ("SOPP", "encoding")]
    ].tolist() == [250, 2, 383]
    assert rows["description"]["SMEM", "sbase"] == "About SBASE."


def test_an_opcode_in_two_fields_whose_identifier_spills(read):
    fields = "OPM=0:0 OP=24:18 SLC=25:25 ENCODING=31:26 VDATA=47:40"
    identity = (0xFFFC0000, [0xF0000000, 0xF0040000, 0xF2000000])
    encodings = [writer.encoding("ENC_MIMG", 64, fields, identity, {"default": 1}, "1.0.0")]
    named = {"IMAGE_LOAD": 0, "IMAGE_MSAA_LOAD": 128}
    listed = [
        instruction(name, variant("ENC_MIMG", "default", op, f"VDATA:{V}")) for name, op in named.items()
    ]
    isa = read(writer.specification("AMD RDNA 2", "1.0.0", encodings, listed))
    assert isalab.decode("F2000000 00000100 F0000001 00000100", isa)["text"].tolist() == [
        "image_load v1 slc",
        "image_msaa_load v1",
    ]


def test_a_literal_encoding_with_fields_of_its_own_stays_an_encoding(read):
    before, name, after = gfx12().partition(b"SOP1_INST_LITERAL64")
    isa = read(before + name + after.replace(b">7</BitCount>", b">6</BitCount>", 1))
    code = isalab.encode("s_mov_b64", isa, sdst=2, literal64=0x101, literal64_hi=1)
    assert code == bytes.fromhex("fe0182be 01010000 01000000")
    row = isalab.decode(code, isa).iloc[0]
    assert (row["encoding"], row["text"]) == ("SOP1_INST_LITERAL64", "s_mov_b64 s[2:3], 0x100000101")


def test_the_marker_of_dpp_announces_no_literal(read):
    dpp, identity = compare("VOP2.SRC0", "==", 250), (0xFE000000, [1 << 25])
    both = ("&&", dpp, compare("VOP2.VSRC1", "==", 255))
    listed = [("VOP2_VOP_DPP", 64, "has_dpp", dpp), ("VOP2_VOP_DPP16_INST_LITERAL", 96, "has_lit", both)]
    encodings = [
        writer.encoding(name, bits, VOP2, identity, {label: tree}, "1.2.0")
        for name, bits, label, tree in listed
    ]
    new = instruction("V_NEW", *(variant(name, label, 1, f"VDST:{V}") for name, _, label, _ in listed))
    isa = read(writer.specification("AMD CDNA 9", "1.2.0", encodings, [new]))
    assert isalab.decode("020000FA 00000000 0201FEFA 00000000 00000000", isa)["size"].tolist() == [8, 12]


def test_a_control_word_is_explained_by_its_parts(read):
    assert isalab.fields("BF8CC07F", read(cdna()))["meaning"][0] == "exp: 7, lgkm: 0, vm: 63"


def test_encode_takes_aliases_and_register_names(read):
    code = isalab.encode("S_LOAD_B64", read(cdna()), sdata="s[2:3]", sbase="s[4:5]")
    assert code == bytes.fromhex("820004c0 00000000")


def test_a_literal_that_an_instruction_cannot_take_is_a_marked_row(read):
    assert isalab.decode("BE8048FF", read(gfx12()))["mnemonic"].isna().all()
    assert isalab.decode("BE804802", read(gfx12()))["text"][0] == "s_set_pc_i64 s[2:3]"


def test_formats_and_operand_types_are_frames_that_join_to_operands(read):
    isa = read(cdna())
    row = isa.formats.loc["FMT_NUM_PK4_F16"]
    assert row[["bits", "element", "data_type", "components"]].tolist() == [64, "F16", "float", 4]
    assert set(isalab.formats()) <= set(isa.formats)
    types = isa.operand_types
    assert types.loc["OPR_WAITCNT", ["description", "fields"]].tolist() == [
        "About WAITCNT.",
        ("exp", "lgkm", "vm"),
    ]
    assert types.loc["OPR_SRC", "description"] is pd.NA
    types.loc["OPR_SRC", "names"].clear()
    assert isa.operand_types.loc["OPR_SRC", "names"][106] == "VCC_LO"
    assert isalab.operands(isa)["operand_type"].isin(types.index).all()


def test_a_future_architecture_is_read_but_its_paired_encoding_is_not_guessed(read):
    with pytest.warns(IsalabWarning, match="v_mfma_scale.* does not give the bits"):
        isa = read(cdna(name="AMD CDNA 9"))
    assert (isa.name, isa.target, isa.schema) == ("AMD CDNA 9", None, "1.1.0")
    assert isa.undecodable["encoding"].tolist() == ["VOP3PX2"]
    assert "VOP3PX2" in set(isalab.instructions(isa)["encoding"])
    assert (
        isalab.fields("D3CD000A 0C1A0902", isa)
        .attrs["text"]
        .startswith("v_mfma_f32_16x16x16_f16 v[10:13], a[2:3]")
    )


@pytest.mark.parametrize(
    "condition",
    [
        ("!", ("||", compare("VOP2.SRC0", "<", 233), compare("VOP2.SRC0", ">=", 235))),
        (
            "||",
            compare("VOP2.SRC0", "==", 233),
            ("&&", compare("VOP2.SRC0", "==", 234), compare("VOP2.VDST", "<=", 9)),
        ),
    ],
)
def test_other_logic_in_a_condition(read, condition):
    isa = read(gfx12(dpp8=condition))
    found = [isalab.decode(f"020000{code:02X} 00000000", isa)["encoding"][0] for code in range(232, 236)]
    assert found == ["VOP2", "VOP2_DPP8", "VOP2_DPP8", "VOP2"]


@pytest.mark.parametrize(
    ("condition", "reason"),
    [((".popcount", 1), "uses '.popcount'"), (compare("VOP2.NOTHING", "==", 1), "tests nothing")],
)
def test_a_condition_that_is_not_understood_is_reported_and_not_guessed(read, condition, reason):
    with pytest.warns(IsalabWarning, match=reason):
        isa = read(gfx12(dpp8=condition))
    assert isalab.decode("020000E9", isa)["mnemonic"].isna().all()


def test_an_undefined_encoding_is_an_error_with_the_line(read):
    with pytest.raises(IsalabError, match=r"line \d+: S_WAITCNT has the encoding ENC_SOPP"):
        read(cdna().replace(b"ENC_SOPP", b"ENC_OTHER", 1))


@pytest.mark.parametrize(("target", "schema"), [("gfx950", "1.1.0"), ("gfx1250", "1.2.0")])
@pytest.mark.slow
def test_a_whole_target_finds_llvms_mnemonics_and_sizes(read, shared_rows, target, schema):
    isa = read(whole_target(target, schema))
    rows = [row for row in shared_rows("reference/llvm22_instructions.csv.gz") if row["target"] == target]
    codes = [bytes.fromhex(row["bytes"]) for row in rows]
    # Each in a slot of its own, so that one miss cannot shift the rest.
    slots = b"".join(code.ljust(32, b"\xff") for code in codes)
    found = isalab.decode(slots, isa).set_index("offset").reindex(range(0, len(slots), 32))
    expected = [
        (re.sub(r"_(e32|e64|dpp|e64_dpp|sdwa)$", "", row["text"].split()[0]), len(code))
        for row, code in zip(rows, codes, strict=True)
    ]
    agreeing = sum(
        pair == wanted
        for pair, wanted in zip(
            zip(found["mnemonic"].fillna(""), found["size"], strict=True), expected, strict=True
        )
    )
    assert agreeing >= 0.995 * len(rows) > 0
    assert isa.undecodable.empty
