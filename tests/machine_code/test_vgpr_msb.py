import re

import pytest

import isalab
from tools.isa_probe.random_code import random_instructions


def code(mnemonic, **fields):
    return isalab.encode(mnemonic, "gfx1250", **fields)


MOVE = code("v_mov_b32", vdst=1, src0="v2")
SET = code("s_set_vgpr_msb", simm16=0b01_00_00_10)


@pytest.mark.slow
@pytest.mark.parametrize("state", [0b00_11_10_01, 0b11_01_00_10])
def test_full_register_numbers_are_llvm_objdumps(llvm, llvm_tool, tmp_path, state):
    llvm_tool("llvm-mc")
    known = [data for data, text in random_instructions("gfx1250", 20_000, seed=state) if "v" in text]
    data = b"".join(code("s_set_vgpr_msb", simm16=state) + one for one in known)
    listed = ".byte " + ",".join(map(str, data))
    path = str(tmp_path / "code.o")
    llvm("llvm-mc", "-triple=amdgcn-amd-amdhsa", "-mcpu=gfx1250", "-filetype=obj", "-o", path, text=listed)
    theirs = re.findall(r"^\t(.*?)\s*// \w+:", llvm("llvm-objdump", "-d", path).stdout, re.MULTILINE)
    ours = isalab.decode(data, "gfx1250", full_vgprs=True)["text"]
    assert sum("/*" in text for text in theirs) > 500
    past_the_last = re.compile(r":10(2[4-9]|[3-9]\d)\]")  # LLVM has no name for such a run.
    assert [
        own for text, own in zip(theirs, ours, strict=True) if own != text and not past_the_last.search(own)
    ] == []


@pytest.mark.parametrize(
    ("between", "text"),
    [
        ("s_nop", "v_mov_b32_e32 v1 /*v257*/, v2 /*v514*/"),
        ("s_cbranch_scc0", "v_mov_b32_e32 v1 /*v257*/, v2 /*v514*/"),
        ("s_set_vgpr_msb", "v_mov_b32_e32 v1, v2"),
        ("s_endpgm", "v_mov_b32_e32 v1, v2"),
    ],
)
def test_the_bits_last_while_execution_falls_through(between, text):
    texts = isalab.decode(MOVE + SET + code(between) + MOVE, "gfx1250", full_vgprs=True)["text"].tolist()
    assert [texts[0], texts[3]] == ["v_mov_b32_e32 v1, v2", text]


def test_by_default_a_row_depends_on_its_own_bytes_alone():
    assert isalab.decode(SET + MOVE, "gfx1250")["text"][1] == "v_mov_b32_e32 v1, v2"


def test_a_run_may_cross_v255_on_gfx1250_alone():
    data = code("global_load_b128", vdst=254, saddr="off")
    assert "v[254:257]" in isalab.decode(data, "gfx1250")["text"][0]
    assert isalab.decode(data, "gfx1201")["text"][0].startswith(".long")
