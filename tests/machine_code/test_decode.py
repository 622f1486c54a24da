import itertools
import random
import re

import numpy as np
import pandas as pd
import pytest

import isalab
from isalab import IsalabError
from isalab.machine_code import scan
from isalab.machine_code.search import generations
from tools.benchmarks.decoder_accuracy import disagreements
from tools.isa_probe.random_code import random_instructions

MFMA = bytes.fromhex("0a00cdd302091a0c")
MFMA_TEXT = "v_mfma_f32_16x16x16_f16 v[10:13], a[2:3], v[4:5], v[6:9]"


def test_the_reference_sample_prints_as_llvm_does(shared_rows):
    rows = shared_rows("reference/llvm22_instructions.csv.gz")
    wrong = []
    for target, group in itertools.groupby(rows, lambda row: row["target"]):
        wrong += disagreements(target, [(bytes.fromhex(row["bytes"]), row["text"]) for row in group])
    # LLVM drops the lit() of these two, so its own text assembles to other bytes.
    assert [row for row in wrong if not re.match(r"v_cvt_pk_(fp|bf)8_f16 .*lit\(", row[1])] == []


@pytest.mark.slow
@pytest.mark.parametrize(
    ("target", "wave"),
    [*((target, None) for target in generations()), ("gfx1011", 64), ("gfx1100", 64), ("gfx1200", 64)],
)
def test_fresh_random_instructions_print_as_llvm_does(llvm_tool, target, wave):
    llvm_tool("llvm-mc")
    known = random_instructions(target, tries=20_000, seed=7, wave=wave)
    wrong = disagreements(target, known, wave)
    assert len(known) > 700
    assert len(wrong) <= len(known) // 500, wrong


@pytest.mark.parametrize("target", generations())
def test_any_bytes_decode_and_the_sizes_add_up(target):
    generator = random.Random(target)
    for length in [*range(24), 40_003]:
        code = generator.randbytes(length)
        frame = isalab.decode(code, target)
        assert frame["size"].sum() == length
        assert frame["offset"].tolist() == [0, *frame["size"].cumsum()][:-1]
        assert (frame["mnemonic"].isna() == frame["text"].str.startswith(".")).all()
        pd.testing.assert_frame_equal(frame.drop(columns="text"), isalab.decode(code, target, text=False))


def test_chunks_do_not_change_the_result(monkeypatch):
    code = random.Random(0).randbytes(8000)
    whole = isalab.decode(code, "gfx1250")
    monkeypatch.setattr(scan, "_CHUNK_DWORDS", 7)
    pd.testing.assert_frame_equal(isalab.decode(code, "gfx1250"), whole)


@pytest.mark.parametrize("target", ["gfx942", "gfx1030", "gfx1250"])
def test_an_instruction_reads_the_same_among_its_near_copies_as_alone(target):
    generator = random.Random(target)
    noise = generator.randbytes(100_000)
    rows = isalab.decode(noise, target, text=False).dropna().groupby(["encoding", "size"]).head(1)
    copies = []
    for row in rows.itertuples():
        for changed in range(0, row.size, 4):  # One differs in each dword, a literal's too.
            code = bytearray(noise[row.offset : row.offset + row.size])
            code[changed] ^= changed and 4
            if len(alone := isalab.decode(code, target)) == 1:
                copies.append((bytes(code), alone["text"].item()))
    codes, texts = zip(*generator.sample(3 * copies, 3 * len(copies)), strict=True)
    assert len(set(texts)) > 1.5 * len(rows)
    assert tuple(isalab.decode(b"".join(codes), target)["text"]) == texts


def test_an_invalid_dword_is_a_marked_row_and_the_rest_follows():
    frame = isalab.decode(b"\xff" * 4 + MFMA, "gfx942")
    assert frame["text"].tolist() == [".long 0xffffffff", MFMA_TEXT]
    assert frame["mnemonic"].tolist() == [pd.NA, "v_mfma_f32_16x16x16_f16"]


def test_no_part_of_a_cut_instruction_reads_as_another():
    whole = isalab.encode("global_load_b32", "gfx1201")
    frame = isalab.decode(whole[:10], "gfx1201")
    assert frame["size"].tolist() == [4, 4, 2]
    assert frame["mnemonic"].isna().all()


@pytest.mark.parametrize(
    "code",
    [
        "D3CD000A 0C1A0902",  # Question 11.
        "0x0a;0x00;0xcd;0xd3\n02; 09; 1a; 0c ; 00 is a comment",
        "0xD3CD000A, 0x0C1A0902",
        "0a 00 cd d3 02 09 1a 0c",
        "[0x0a,0x00,0xcd,0xd3,0x02,0x09,0x1a,0x0c]",
        ".byte 0xa,0x0,0xcd,0xd3,\r\n0x2,0x9,0x1a,0xc  # mine",
        r"b'\x0a\x00\xcd\xd3\x02\x09\x1a\x0c'",
        f"\t.text\n\t{MFMA_TEXT} ; encoding: [0x0a,0x00,0xcd,0xd3,0x02,0x09,0x1a,0x0c]",
        f"a.co:\tfile format elf64\n\n00001000 <add>:\n\t{MFMA_TEXT} // 000000001000: D3CD000A 0C1A0902\n",
        f"    1000: 0a 00 cd d3 02 09 1a 0c  \t{MFMA_TEXT}",
        "\ufeffd3cd000a\u00a00c1a0902\n",
        bytearray(MFMA),
        list(MFMA),
        np.array([0xD3CD000A, 0x0C1A0902], ">u4"),
    ],
)
def test_hex_as_people_paste_it(code):
    assert isalab.decode(code, "MI300X")["text"].tolist() == [MFMA_TEXT]


def test_an_ambiguous_run_of_digits_needs_its_order():
    with pytest.raises(IsalabError, match="could be bytes in memory order or dwords"):
        isalab.decode(MFMA.hex(), "gfx942")
    for code, order in (
        (MFMA.hex(), "bytes"),
        ("0a00cdd3 02091a0c", "bytes"),
        ("D3CD000A0C1A0902", "dwords"),
    ):
        assert isalab.decode(code, "gfx942", order=order)["text"].item() == MFMA_TEXT


@pytest.mark.parametrize(
    ("code", "target", "message"),
    [
        ("v_mov_b32 v0, v1", "gfx942", "'v_mov_b32' is not hex"),
        ("abc", "gfx942", "3 digits"),
        ("s_branch x ; encoding: [A,A,0x82,0xbf]", "gfx942", "placeholders"),
        (17, "gfx942", "must be bytes"),
        (MFMA, "gfx803", "only capabilities"),
        (MFMA, "H100", "NVIDIA"),
    ],
)
def test_bad_input_names_its_cause(code, target, message):
    with pytest.raises(IsalabError, match=message):
        isalab.decode(code, target)


def test_valid_targets():
    found = isalab.valid_targets(MFMA)
    assert list(found.index) == ["gfx908", "gfx90a", "gfx942", "gfx950"]
    assert found.loc["gfx908", "text"] == "v_mfma_f32_16x16x16f16 a[10:13], a[2:3], v[4:5], a[6:9]"
    assert found.loc["gfx90a", "text"].startswith("v_mfma_f32_16x16x16f16")
    assert isalab.valid_targets(MFMA[:6]).empty


@pytest.mark.parametrize(
    "line",
    [
        "tensor_load_to_lds s[0:3], s[4:11]",
        "tensor_load_to_lds s[0:3], s[4:11], s[12:15], s[16:19] th:TH_LOAD_NT scope:SCOPE_SE",
        "tensor_store_from_lds s[40:43], ttmp[4:11] th:TH_STORE_BYPASS scope:SCOPE_SYS",
        "tensor_store_from_lds s[0:3], s[4:11], s[12:15], s[96:99]",
    ],
)
def test_tensor_copies_print_as_llvm_does(llvm, line):
    printed = llvm("llvm-mc", "-triple=amdgcn", "-mcpu=gfx1250", "-show-encoding", text=line)
    assert isalab.decode(printed.stdout, "gfx1250")["text"].tolist() == [line]


@pytest.mark.parametrize("target", ["gfx1010", "gfx1030", "gfx1100", "gfx1201", "gfx1250"])
def test_v_cmpx_is_written_with_exec_and_read_with_any_destination(llvm, target):
    code = isalab.encode("v_cmpx_lt_u64_e64", target, src0="v[2:3]", src1="v[4:5]")
    assert code[0] == 126
    older = b"\0" + code[1:]
    listed = ",".join(map(hex, older))
    printed = llvm("llvm-mc", "-triple=amdgcn", f"-mcpu={target}", "-disassemble", text=listed).stdout
    assert isalab.decode(code + older, target)["text"].tolist() == [printed.strip()] * 2


@pytest.mark.parametrize("target", ["gfx1010", "gfx1030"])
def test_an_image_with_separate_addresses_keeps_its_modifiers(llvm, target):
    line = (
        "image_sample_c_b_cl_o v0, [v1, v3, v5, v7, v9, v2], s[0:7], s[0:3] "
        "dmask:0x1 dim:SQ_RSRC_IMG_2D_MSAA_ARRAY a16 d16"
    )
    printed = llvm("llvm-mc", "-triple=amdgcn", f"-mcpu={target}", "-show-encoding", text=line)
    assert isalab.decode(printed.stdout, target)["text"].tolist() == [printed.stdout.split(";")[0].strip()]
