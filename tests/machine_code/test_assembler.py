import re

import pytest

import isalab
from isalab import IsalabError, IsalabWarning
from isalab.cli import main
from tools.benchmarks.assembler_accuracy import TARGETS, agree, trial_lines, verdicts
from tools.isa_probe.llvm import Disassembler
from tools.isa_probe.random_code import random_instructions


@pytest.fixture(scope="module")
def printed(llvm_tool):
    llvm_tool("llvm-mc")
    return {target: [text for _, text in random_instructions(target, 1500, seed=3)] for target in TARGETS}


@pytest.mark.slow
@pytest.mark.parametrize("target", TARGETS)
def test_lines_are_taken_and_refused_as_llvm_mc_does(printed, target):
    found = list(verdicts(target, trial_lines(target, printed, seed=3)))
    taken, refused = ([own for own in found if isinstance(own[1], kind)] for kind in (bytes, str))
    assert len(taken) > 300 and len(refused) > 200
    for side in (taken, refused):
        wrong = [own for own in side if not agree(*own[1:])]
        assert len(wrong) <= 0.01 * len(side), wrong


@pytest.mark.parametrize(
    ("target", "first"),
    [("gfx942", 0xD87A0000), ("gfx942", 0xBF900000), ("gfx1030", 0xBF8C0000), ("gfx1201", 0xB0800000)],
)
def test_packed_words_print_as_llvm_prints_them(llvm_tool, target, first):
    llvm_tool("llvm-mc")
    llvm = Disassembler(target, 64)
    words = [first | value for value in (*range(0, 2**16, 31), *range(31, 2**15, 1024), *range(256))]
    theirs = [llvm.read(word) for word in words]
    code = b"".join(word.to_bytes(size, "little") for word, (size, _) in zip(words, theirs, strict=True))
    assert isalab.decode(code, target)["text"].tolist() == [text for _, text in theirs]


@pytest.mark.parametrize(
    ("line", "target", "rule", "spot", "fix", "legal_on"),
    [
        ("v_fma_f32 v0, s1, s2, v3", "gfx942", "constant bus", "s2", "v_mov_b32 v4, s2", "gfx1030"),
        ("ds_read_b128 v[5:8], v1", "gfx942", "alignment", "v[5:8]", "v[4:7]", "gfx908"),
        ("v_fma_f32 v0, 1.5, v1, v2", "gfx90a", "literal", "1.5", "v_mov_b32 v4, 1.5", "gfx1100"),
        ("v_add_f32_e32 v0, v1, s2", "gfx942", "operand", "s2", "v_add_f32 v0, v1, s2", ""),
        ("global_load_dword v0, v[2:3], s[0:1]", "gfx942", "width", "v[2:3]", "v0, v2, s[0:1]", ""),
        ("flat_load_dword v0, v[2:3] glc offset:4", "gfx90a", "order", "offset:4", "offset:4 glc", ""),
        ("v_cmp_eq_u32_e32 vcc, v0, v1", "gfx1100", "wave", "vcc", "vcc_lo", "gfx1100 with wave=64"),
        ("v_dual_mov_b32 v0, v1 :: v_dual_add_f32 v1, v5, v2", "gfx1100", "banks", "v5", "", ""),
        ("s_movv_b32 s0, 1", "gfx942", "mnemonic", "s_movv_b32", "s_mov_b32 s0, 1", ""),
    ],
)
def test_an_error_gives_the_spot_the_rule_a_legal_form_and_other_targets(
    line, target, rule, spot, fix, legal_on
):
    with pytest.raises(IsalabError, match=rf"^line 3: .*\[{rule}\]") as caught:
        isalab.assemble(f"s_nop 0\n\n{line}", target)
    error = caught.value
    assert line[error.spot.start : error.spot.stop] == spot
    assert fix in error.fix and error.fix in str(error).replace("\n    ", "\n")
    assert legal_on in error.legal_on if legal_on else not error.legal_on
    assert not error.fix or isalab.assemble(error.fix, target)


@pytest.mark.parametrize(("typed", "meant"), [("v_mul_u32", "v_mul_lo_u32"), ("v_add_f322", "v_add_f32")])
def test_a_misspelt_mnemonic_keeps_its_type_where_it_can(typed, meant):
    with pytest.raises(IsalabError) as caught:
        isalab.assemble(f"{typed} v0, v1, v2", "gfx942")
    assert caught.value.fix == f"{meant} v0, v1, v2"


def test_another_targets_mnemonic_is_not_taken_for_a_slip():
    with pytest.raises(IsalabError, match=r"legal on .*gfx90a") as caught:
        isalab.assemble("v_mad_f32 v0, v1, v2, v3", "gfx942")
    assert not caught.value.fix


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (".macro m\ns_nop v0\n.endm\nm", "line 2, reached from line 4"),
        ("s_branch nowhere", "no label nowhere"),
        (".equiv a, 1\n.equiv a, 2", "line 2: a is already defined"),
        ("a:\na:", "line 2: a is already defined"),
        (".if 1\ns_nop 0", "line 1: this condition has no .endif"),
        (".long 1/0", "division by zero"),
        (".long __import__('os')", "expected"),
        (".lnog 1", "Did you mean .long"),
        ('.amdgcn_target "amdgcn-amd-amdhsa--gfx90a"', "is for gfx90a"),
        (".amdhsa_kernel k\n.amdhsa_next_free_vgpr 4\n.end_amdhsa_kernel", "next_free_sgpr"),
        (".rept 1000000000\ns_nop 0\n.endr", "limit"),
        (".rept 2000\n.rept 2000\n.rept 2000\ns_nop 0\n.endr\n.endr\n.endr", "limit"),
        (".macro m\nm\nm\n.endm\nm", "limit"),
        (".macro m a\nm \\a\\a\\a\\a\\a\\a\\a\\a\n.endm\nm x", "limit"),
        (".set p, a\n.rept 100\n.set p, p+p\n.endr\n.rept 25000\n.long p\n.endr\na:", "limit"),
        (".fill 1000000000, 8, 0", "limit"),
        (".long " + "(" * 5000, "limit"),
    ],
)
def test_a_bad_source_names_its_cause(text, cause):
    with pytest.raises(IsalabError, match=re.escape(cause)):
        isalab.assemble(text, "gfx942")


@pytest.mark.parametrize(
    ("line", "remark"),
    [
        ("buffer_load_dword v0, off, s[0:3], 0 offset:4097", "is encoded as 1"),
        ("v_mov_b32 v0, V1", "V1 is left to a linker"),
        ("v_ceil_f64 v[0:1], 0.1", "loses its low 32 bits"),
    ],
)
def test_what_llvm_takes_and_changes_gives_its_bytes_and_a_warning(llvm_text, line, remark):
    with pytest.warns(IsalabWarning, match=remark):
        assert isalab.assemble(line, "gfx942") == llvm_text(line)


def test_a_listed_line_keeps_its_bytes_only_while_they_say_what_it_does():
    odd = "ds_read_b128 v[5:8], v1 // 000000001000: D9FE0000 05000001"  # No assembler writes this.
    assert isalab.assemble(odd, "gfx942").hex() == "0000fed901000005"
    for edited, target in (
        (odd.replace("v[5:8]", "v[7:10]"), "gfx942"),
        (odd.replace("v1", "s1"), "gfx1100"),
    ):
        with pytest.raises(IsalabError, match="line 1"):
            isalab.assemble(edited, target)
    with pytest.raises(IsalabError, match="gfx1100 has no v_mfma"):
        isalab.assemble(
            "v_mfma_f32_4x4x1_16b_f32 a[0:3], v0, v1, 0 // 00000000: D3C28000 02020300", "gfx1100"
        )


def test_text_as_people_paste_it():
    clean = isalab.assemble("top:\nv_add_f32 v0, v1, v2\ns_branch top", "gfx942")
    assert (
        isalab.assemble("\ufefftop :\r\n\tV_ADD_F32\u00a0v0 ,v1,v2 \r\n s_branch top\r\n\r\n", "gfx942")
        == clean
    )


def test_the_command(capsys, write, tmp_path):
    assert main(["asm", "gfx942", "s_nop 3"]) == 0
    assert "03 00 80 bf  s_nop 3" in capsys.readouterr().out
    assert main(["asm", "gfx942", str(write("my_kernel.s", "s_endpgm\n")), "-o", str(tmp_path / "out")]) == 0
    assert (tmp_path / "out").read_bytes().hex() == "000081bf"
    assert main(["asm", "gfx942", "ds_read_b64 v[1:2], v0"]) == 1
    assert "\n                ^^^^^^\n" in capsys.readouterr().err
