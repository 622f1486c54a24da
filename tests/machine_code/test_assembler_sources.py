"""Whole sources, against llvm-mc. Outside `SOURCES`, a ` | ` stands for a line break."""

import re
from pathlib import Path

import pytest

import isalab
from isalab import IsalabError, IsalabWarning
from isalab.cli import main
from isalab.machine_code.assembler.names import split_suffix
from isalab.machine_code.stored import aliases_of, isa_targets, mnemonics_of
from tools.isa_probe.llvm import Disassembler

SOURCES = {
    "symbols": (
        ".set a, 2*3+1\nb = a << 2 | 1\nv_mov_b32 v[a], b\n.set a, a+1\nv_mov_b32 v[a], b\nv_mov_b32 v[a], b"
    ),
    "precedence": ".long 1+2&4, 7/-2, -7%2, 1<2, 2>1&&3, 010, 0b11, 'a', ~0>>60, !5, 1|2^3, 6!1, max(1,7,3)",
    "labels": (
        "top: s_nop 0\n1: s_cbranch_scc1 1f\ns_branch 1b\n"
        "1: s_branch top\ns_branch 1b\ns_mov_b32 s0, end-top\nend:"
    ),
    "names": ".set high, 4\nv_mov_b32 v0, high\ns_cbranch_scc0 done\ns_nop 0\ndone: s_branch done",
    "distance": "s_getpc_b64 s[0:1]\ns_add_u32 s0, s0, there\ns_nop 0\nthere: s_endpgm\n.long .-there",
    "macros": (
        ".macro add d, a=1, rest:vararg\nv_add_u32 v\\d, \\a, v\\d\\()0 \\rest\nl\\@: s_branch l\\@\n.endm\n"
        "add 1\nadd 2, 3 + 4\nadd 3 s2, clamp\nadd a=5, d=4\n.purgem add"
    ),
    "recursion": ".macro down n\n.if \\n == 0\n.exitm\n.endif\ns_nop \\n\ndown (\\n-1)\n.endm\ndown 4",
    "repeats": (
        "i=0\n.rept 3\n.irp r, 1, 2\nv_mov_b32 v[i], \\r\n.endr\ni=i+1\n.endr\n.irpc c, 123\ns_nop \\c\n.endr"
    ),
    "conditions": (
        ".if 0\n.if 1\nnonsense\n.endif\n.elseif 1\n"
        "s_nop 1\n.else\ns_nop 2\n.endif\n.ifdef x\ns_nop 3\n.endif\n"
        ".ifc a,a\ns_nop 4\n.endif\n.ifnb\ns_nop 5\n"
        ".endif\n.if .amdgcn.gfx_generation_number == 9\ns_nop 6\n.endif"
    ),
    "data": (
        '.long 1, -1\n.short 1, 2\n.quad 5\n.p2align 5\n.fill 2, 4, 7\n.ascii "ab;c"\n.p2alignl 6, 9\n.zero 4'
    ),
    "sections": ".rodata\n.long 7\n.text\ns_nop 1 ; a\ns_nop 2 // b\n/* c\nd */ s_nop 3\n# e\n.end\nnonsense",
    "counts": "v_mov_b32 v9, s4\n.long .amdgcn.next_free_vgpr, .amdgcn.next_free_sgpr",
    "words": (
        "s_waitcnt vmcnt(1), lgkmcnt_sat(99)\ns_getreg_b32 s0, hwreg(HW_REG_MODE, 2, 4)\n"
        "s_sendmsg sendmsg(MSG_GS, GS_OP_EMIT, 1)\nds_swizzle_b32 v0, v1 offset:swizzle(REVERSE,8)\n"
        "s_load_dword s0, s[2:3]\ntbuffer_load_format_x v0, off, s[4:7], dfmt:4, nfmt:7, s0"
    ),
}
TAKEN = [
    # A use of a symbol keeps the definition that it had, or else takes the next.
    "a: s_nop 0 | b: .set x, b-a | .long x | .set x, 9 | .long x",
    ".rept 2 | .set top, . | s_nop 0 | s_cbranch_scc0 top | .endr",
    ".set p, a | .set p, p+4 | .set p, p+4 | a: .long p-a",
    ".long y | .set y, 2 | .set y, 5 | .long y",
    ".set x, y+1 | .set y, 2 | s_mov_b32 s0, x | .set y, 5 | s_mov_b32 s0, x",
    ".set x, y | .ifdef x | s_nop 0 | .endif | l: .ifdef l | s_nop 1 | .endif",
    "01: s_branch 1b",
    "s_mov_b32 s0, totalnumvgprs(3, 5)",
    # Data
    "s_nop 0 | . = . + 8 | a: .org a + 8, 0xff | .org 24 | s_endpgm",
    r".byte '\r', '\b', '\f', '\x', '\\', '\0', ';', '#'",
    r'.ascii "\x4", "\x141\101\t\"\\" | .asciz "é;"',
    ".float 1, -2.5, -inf, nan, 0x1.8p1, 1e50, 16777217 | .double -nan, 0x1p-1074",
    ".uleb128 0, 127, 128, -1 | .sleb128 63, 64, -64, -65 | .dc.w 1 | .dc.l 2",
    "s_nop 0 | .p2align 4, 0 | s_nop 1 | .p2alignl 4 | s_nop 2 | .p2align 4,,4 | .p2align 4,,12",
    ".extern f | .text 0 | s_nop /* a | b */ 1 | /* c | d */ l: s_branch l",
    # Macros
    r".macro m a : req, b:vararg | .byte \a | .ascii \b | .endm | m ',', " + '"abc"',
    ".macro m | s_nop 0 | .endm | m = 3 | .long m",
    r".irp r, | s_nop 0 | .endr | .irp r, 1,, 2, | .long 1\r, \@ | .endr",
    '.ifeqs "a,b", "a,b" | s_nop 0 | .endif | .if 0 | .iffy = 1 | .endif',
    "a=7 | .macro m a | .long a | .endm | m 3 | .altmacro | m 3 | .noaltmacro | m 3",
    r".altmacro | .macro m a, b | .long \a, b&1 | .endm | m <1, 2> <3> | m b=<1<<2>, a=%7 % 4",
    r'.altmacro | .macro m a | .ascii "\a" | .endm | m <a!>b!!> | x=3 | .irp i, %x, 2 | .long i | .endr',
]
REFUSED = {
    ".set x, y | .set y, x | .long x": "is defined through itself",
    ".if width > 1 | .endif": "width has no value at this point: define it above, as with .set width",
    ".set 1, 3": "expected a name",
    ".long 1f": "no label 1",
    ".long 1,": "expected a number",
    ".float 1_0": "expected a float",
    r'.ascii "\q"': r"\q is no escape",
    r'.ascii "\777"': r"\777 is no escape",
    ".space -4": "negative",
    "s_nop 0 | .org 2": "already has 4 bytes",
    ".popsection": "follows no .pushsection",
    ".exitm | s_nop 0": "outside a macro",
    ".irp r | .endr": "a comma",
    ".ifeqs a, a | .endif": "two strings",
    ".if 0 | .else | .else | .endif": "line 3: .else cannot follow .else",
    ".if 0 | s_nop 0 | .else if 0 | .endif": "line 3: .else takes nothing after it: write .elseif",
    "s_nop 0 /* a | b */ | s_nop 1 /* open | s_nop 2": "line 3: this comment has no end",
    "s_load_dword s0, s[0:1], null": "null",
    "v_add_f64 v[0:1], -[v0, v2], 0": "consecutive",
}
SPELLINGS = {
    "gfx906": [
        "v_mul_lo_i32 v0, v1, v2",
        "v_mov_b32 v0, v1 dst_sel:5 dst_unused:1",
        "global_load_dword v0, v[2:3], off inst_offset:4",
        "v_fma_f64 v[0:1], -[v0, v1], abs([[s2], s3]), 0",
    ],
    "gfx942": [
        "v_mfma_i32_16x16x32i8 a[0:3], v[0:1], v[2:3], 0",
        "v_smfmac_f32_16x16x32f16 a[0:3], v[0:1], v[4:7], v8",
        "v_accvgpr_read v0, a1",
    ],
    "gfx1100": [
        "image_sample_cl v1, [v0, v1, v2, v3], s[8:15], [s4, s5, s6, s7] dim:2D_ARRAY",
        "v_fmac_f16 v203.h, v8.l, v12.l",
    ],
    "gfx1201": [
        "s_load_b32 s0, s[0:1], null offset:4",
        "s_getreg_b32 s0, hwreg(HW_REG_EXCP_FLAG_PRIV)",
        "s_add_u64 s[0:1], s[2:3], 1",
        "ds_subrev_u32 v0, v1",
        "exp mrt0 off, off, off, off",
        "lds_param_load v1, attr0.x",
    ],
    "gfx1250": ["ds_load_b64_tr_b8 v[0:1], v2", "global_load_tr_b64 v[0:1], v[2:3], off"],
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("source", [*SOURCES, *TAKEN])
def test_a_source_gives_the_bytes_of_llvm_mc(llvm_text, source):
    text = SOURCES.get(source) or source.replace(" | ", "\n")
    assert isalab.assemble(text, "gfx942") == llvm_text(text) != b""


def test_includes_come_from_the_sources_folder_alone(write):
    write("k/inc/two.s", ".macro two\ns_nop 2\n.endm\n")
    write("outside.s", "s_nop 1\n")
    assert isalab.assemble(write("k/a.s", '.include "inc/two.s"\ntwo\n'), "gfx942").hex() == "020080bf"
    for source in (write("k/b.s", '.include "../outside.s"\n'), '.include "outside.s"'):
        with pytest.raises(IsalabError, match=r"line 1.*\[include\]"):
            isalab.assemble(source, "gfx942")
    with pytest.raises(IsalabError, match="limit"):
        isalab.assemble(write("k/c.s", '.include "c.s"\n'), "gfx942")


@pytest.mark.parametrize("source", REFUSED)
def test_a_wrong_source_names_its_cause(source):
    with pytest.raises(IsalabError, match=re.escape(REFUSED[source])):
        isalab.assemble(source.replace(" | ", "\n"), "gfx942")


def test_llvm_mc_refuses_those_too(llvm_text):
    assert [source for source in REFUSED if llvm_text(source.replace(" | ", "\n")) is not None] == []


@pytest.mark.parametrize("line", [".text 1", ".subsection 2", ".pushsection .text, 1", ".octa 1"])
def test_what_only_llvm_mc_takes_is_refused_as_such(llvm_text, line):
    assert llvm_text(line) is not None
    with pytest.raises(IsalabError, match=r"not supported|isalab does not"):
        isalab.assemble(line, "gfx942")


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("target", SPELLINGS)
def test_other_spellings_give_the_bytes_of_llvm_mc(llvm_text, target):
    text = "\n".join(SPELLINGS[target])
    assert isalab.assemble(text, target) == llvm_text(text, target)


def kernel(name, setting):
    fields = f".amdhsa_next_free_vgpr 4\n.amdhsa_next_free_sgpr 4\n{setting}"
    code = f".text\n{name}: v_cmp_eq_u32_e32 vcc, v0, v1\ns_endpgm"
    return f"{code}\n.rodata\n.amdhsa_kernel {name}\n{fields}\n.end_amdhsa_kernel\n"


@pytest.mark.parametrize(
    "setting",
    [
        '.include "wave.inc"',
        ".amdhsa_wavefront_size32 width == 32",
        ".if width == 32\n.amdhsa_wavefront_size32 1\n.else\n.amdhsa_wavefront_size32 0\n.endif",
        "/*\n.amdhsa_wavefront_size32 1\n*/\n.amdhsa_wavefront_size32 0",
    ],
)
def test_the_wave_size_is_the_one_that_the_descriptor_ends_up_with(write, capsys, setting):
    write("wave.inc", ".amdhsa_wavefront_size32 0\n")
    path = write("k.s", "width = 64\n" + kernel("k", setting))
    plain = isalab.assemble("v_cmp_eq_u32_e32 vcc, v0, v1\ns_endpgm", "gfx1100", wave=64)
    assert isalab.assemble(path, "gfx1100") == plain
    [program] = isalab.read_kernels(path, target="gfx1100")["program"]
    assert (program.wave, program.code) == (64, plain)
    assert main(["asm", "gfx1100", str(path)]) == 0
    assert "v_cmp_eq_u32_e32 vcc, v0" in capsys.readouterr().out


def test_a_kernel_of_another_wave_size_than_the_first_is_remarked_on(write):
    text = kernel("a", ".amdhsa_wavefront_size32 0") + kernel("b", ".amdhsa_wavefront_size32 1")
    notes = isalab.read_kernels(write("k.s", text), target="gfx1100")["note"].fillna("")
    assert ["read as wave64" in note for note in notes] == [False, True]


def test_symbols_that_cannot_be_worked_out_give_a_result_or_an_isalab_error(write):
    sized = write("size.s", ".type k, @function\nk: s_endpgm\n.size k, x\n.set x, x\n")
    assert isalab.read_kernels(sized, target="gfx942")["program"].item().code.hex() == "000081bf"
    with pytest.raises(IsalabError, match=r"line 8: \.amdhsa_wavefront_size32"):
        isalab.assemble(
            kernel("k", ".amdhsa_wavefront_size32 x").replace(" vcc,", " vcc_lo,") + ".set x, x", "gfx1100"
        )
    # The limit is passed only when the loader works these out a second time.
    with pytest.raises(IsalabError, match=r"line 6.*limit"):
        isalab.lint(".set p, a\n.rept 100\n.set p, p+4\n.endr\n.rept 900\n.long p\n.endr\na:\n", "gfx942")


def test_a_tied_result_may_be_a_high_half():
    fmac = isalab.instruction("v_fmac_f16 v203.h, v8.l, v12.l", "gfx1100")
    assert fmac.code.hex() == "cb4036d508190200"
    assert fmac.text == "v_fmac_f16_e64 v203.h, v8.l, v12.l op_sel:[0,0,0,1]"  # As LLVM prints those bytes.
    with pytest.warns(IsalabWarning, match="no bit for a part"):  # As LLVM's compiler prints it.
        assert isalab.assemble(fmac.text.replace("0,1]", "1,1]"), "gfx1100") == fmac.code
    wave = isalab.wave("gfx1100")
    wave.v[8], wave.v[12], wave.v[203] = 0x3C00, 0x4000, 0x3C001234
    wave.execute(fmac.text)
    assert wave.v[203, 0] == 0x42001234  # 1 × 2 + 1


@pytest.mark.slow
def test_every_mnemonic_that_llvms_library_spells_out_is_known(llvm_tool):
    library = Path(llvm_tool("llvm-mc")).resolve().parent.parent / "lib/libLLVM.so.22.1"
    data = library.read_bytes()
    found = re.finditer(rb"(?:v|s|ds|t?buffer|global|flat|image|scratch)_[a-z0-9_]+", data)
    # Its table has each name after a byte of length, with nothing between them.
    words = {word.decode() for own in found for word in (own[0], own[0][: data[own.start() - 1]]) if word}
    names = {split_suffix(word)[0] for word in words if "_" in word}
    names = sorted(name for name in names if not re.search(r"_(t16|fake16|op_sel|gfx\d+)$", name))
    for own in {row["set"] for row in isa_targets().values()}:
        verdicts = Disassembler(own, 32 if own.startswith("gfx1") else 64).knows(names)
        known = {name for name, is_known in zip(names, verdicts, strict=True) if is_known}
        assert len(known) > 900
        assert known - mnemonics_of(own) - aliases_of(own).keys() == set(), own
