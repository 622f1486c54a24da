"""Pasted machine code: all of a paste is understood, or the error names what was left over."""

import random
import re
import warnings

import numpy as np
import pytest

import isalab
from isalab import IsalabError, IsalabWarning
from isalab.machine_code.hex_input import as_bytes
from tools import sample_inputs as samples

pytestmark = pytest.mark.filterwarnings("error")

# As text, these bytes look like hex digits, a space and the starts of comments.
CODE = bytes.fromhex("3041207e 3b23627e 0207020a 000080bf 616281bf")
LISTED = ", ".join(f"{byte:#04x}" for byte in CODE)
DUMPS = {
    "xxd": """
00000000: 3041 207e 3b23 627e 0207 020a 0000 80bf  0A ~;#b~........
00000010: 6162 81bf                                ab..""",
    "xxd -e": """
00000000: 7e204130 7e62233b 0a020702 bf800000  0A ~;#b~........
00000010: bf816261                             ab..""",
    "xxd -g1": """
00000000: 30 41 20 7e 3b 23 62 7e 02 07 02 0a 00 00 80 bf  0A ~;#b~........
00000010: 61 62 81 bf                                      ab..""",
    "xxd -g4": """
00000000: 3041207e 3b23627e 0207020a 000080bf  0A ~;#b~........
00000010: 616281bf                             ab..""",
    "hexdump": """
0000000 4130 7e20 233b 7e62 0702 0a02 0000 bf80
0000010 6261 bf81
0000014""",
    "hexdump -C": """
00000000  30 41 20 7e 3b 23 62 7e  02 07 02 0a 00 00 80 bf  |0A ~;#b~........|
00000010  61 62 81 bf                                       |ab..|
00000014""",
    "gdb": """
0x7ffff7fa0000 <f<2>(int)+0>:\t0x7e204130\t0x7e62233b\t0x0a020702\t0xbf800000
0x7ffff7fa0010:\t0xbf816261""",
}
OTHERS = {
    "xxd -i": f"unsigned char a_bin[] = {{\n  {LISTED}\n}};\nunsigned int a_bin_len = 20;",
    "C dwords": "uint32_t k[5] = {0x7e204130u, 0x7e62233b, /* 00 */ 0xa020702, 3212836864, 0xbf816261};",
    "repr": repr(CODE),
    "bytearray": f"code = {bytearray(CODE)!r}",
    "list": repr(list(CODE)),
    "numpy": repr(np.frombuffer(CODE, "<u4")),
    "directives": ".long 0x7e204130, 0x7e62233b\n.byte 2, 7, 2, 10\n.quad 0xbf816261bf800000",
    "Mesa": """Shader: compute
BB0:
\tv_a v0, v1     ; 7e204130 7e62233b
\tv_b v0, 0xabcd ; 0a020702
BB1:
\ts_nop 0        ; bf800000 bf816261""",
}


@pytest.fixture
def chance():
    return random.Random(7)


@pytest.mark.parametrize("tool", DUMPS | OTHERS)
def test_each_tool_is_read(tool):
    text = (DUMPS | OTHERS)[tool].strip()
    for pasted in (text, text.replace("\n", "\r\n") + "\r\n", f"```\nme@box:~$ xxd a.bin\n{text}\n```"):
        assert as_bytes(pasted) == CODE


@pytest.mark.parametrize("tool", DUMPS | OTHERS)
def test_a_line_that_the_tool_does_not_print_is_named(tool):
    lines = (DUMPS | OTHERS)[tool].strip().split("\n")
    for at in range(len(lines) + 1):
        with pytest.raises(IsalabError, match=r"Line \d|22 values"):
            as_bytes("\n".join([*lines[:at], "see 7e000280", *lines[at:]]))


@pytest.mark.parametrize("tool", DUMPS)
def test_a_row_that_is_there_twice_is_refused(tool):
    first, *rest = DUMPS[tool].strip().split("\n")
    with pytest.raises(IsalabError, match=r"Line 2: .* does not follow the row before it"):
        as_bytes("\n".join([first, first, *rest]))


@pytest.mark.parametrize("endian", ["", " --endian=big"])
@pytest.mark.parametrize("options", ["-tx1", "-tx2", "-tx4", "-Ax -tx1z", "-Ax -tx4z", "-Ad -v -tx8"])
def test_what_od_prints_is_read_back(od, options, endian, chance):
    options += endian
    for letters in (range(256), b"0123456789abcdef ", b" 0;#/<>\0"):
        code = bytes(chance.choices(letters, k=20)) + bytes(100) + bytes(chance.choices(letters, k=22))
        printed = od(options, code)
        assert as_bytes(f"$ od {options} a.bin\n{printed}") == code
        assert as_bytes(printed, "bytes" if endian else "dwords") == code
        with warnings.catch_warnings(record=True, action="always") as told:
            found = as_bytes(printed)
        assert found == code or (endian and "--endian=big" in str(told[0].message))
        assert not (told and re.search("x1|z", options))


def test_an_od_dump_that_shows_no_order_says_what_it_assumed(od):
    with pytest.warns(IsalabWarning, match="od --endian=big.*order='bytes'") as told:
        assert isalab.decode(od("-tx4", CODE[-8:-4] * 5), "gfx942")["text"].tolist() == ["s_nop 0"] * 5
    assert told[0].filename == __file__
    assert as_bytes(DUMPS["hexdump"], "bytes") == CODE


@pytest.mark.parametrize("command", ["od -An -tx1", "od -An -tx4", "od -An -tx4 --endian=big"])
def test_od_without_addresses_is_read_by_its_command(od, command):
    for code in (CODE, CODE[:4]):
        assert as_bytes(f"$ cat a.bin | {command}\n{od(command[3:], code)}") == code


@pytest.mark.parametrize("printed", ["000081bf\n", "000081bf", "000081bf\r\n", "02070202\n000081bf\n"])
def test_a_lone_dword_may_be_four_bytes_of_xxd(printed):
    code = bytes.fromhex(printed)
    assert as_bytes(f"me@box:~$ xxd -p -c4 a.bin\n{printed}") == as_bytes(printed, "bytes") == code
    with pytest.warns(IsalabWarning, match="xxd -p.*order='bytes'") as told:
        isalab.decode(printed, "gfx942")
    assert told[0].filename == __file__


@pytest.mark.parametrize("typed", ["BF810000", "0xbf810000", "bf810000 bf810000", "bf810000 // end"])
def test_a_dword_that_xxd_does_not_print_needs_no_warning(typed):
    assert as_bytes(typed)[:4] == as_bytes("bf810000", "dwords") == bytes.fromhex("000081bf")
    assert as_bytes("02070202") == bytes.fromhex("02020702")  # As a listing prints one that has no letter.


def test_what_llvm_prints_of_an_object_is_read_back(llvm, tmp_path):
    text = "k: v_mov_b32 v0, 0x12345678\n.zero 16\nl: .long 0xffffffff\ns_cbranch_scc1 l\ns_endpgm"
    path = tmp_path / "k.o"
    llvm("llvm-mc", "-triple=amdgcn-amd-amdhsa", "-mcpu=gfx942", "-filetype=obj", "-o", path, text=text)
    llvm("llvm-objcopy", "-O", "binary", "-j", ".text", path, tmp_path / "k.bin")
    code = (tmp_path / "k.bin").read_bytes()
    assert len(code) == 36
    for command in (
        "llvm-objdump -d",
        "llvm-objdump -dz",
        "llvm-objdump -s -j .text",
        "llvm-readelf -x .text",
    ):
        assert as_bytes(llvm(*command.split(), path).stdout) == code, command
    with pytest.raises(IsalabError, match=r"Contents of section \.strtab"):
        as_bytes(llvm("llvm-objdump", "-s", path).stdout)


def test_groups_whose_text_shows_no_order():
    assert as_bytes("00000000: 0000 80bf 0000 81bf  ........").hex() == "000080bf000081bf"
    fours = "00000000: 000080bf 000081bf  ........"
    with pytest.raises(IsalabError, match="could be bytes in memory order or dwords"):
        as_bytes(fours)
    assert as_bytes(fours, "bytes").hex() == "000080bf000081bf"
    assert as_bytes(fours, "dwords").hex() == "bf800000bf810000"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("0000000 032074 040514\n0000004", "not in hex"),
        ("0x4020 <k>:\t33687298\t33687298", "not in hex"),
        ("00000000: 00111100 00110100  <4", "not in hex"),
        ("0000000 0000 bf80 0000 bf80 0000 bf80 0000 bf80\n*\n0000060", "hex or octal"),
        ("0000000 0000 bf80 0000 bf80 0000 bf80 0000 bf80\n*", "how often"),
        (DUMPS["xxd"][:-3], "its hex and its text differ"),
        (OTHERS["xxd -i"].replace("20;", "24;"), "declaration says 24"),
        (OTHERS["repr"][:-3], "whole bytes literal"),
        ("b'7e000280'", "hex digits as text"),
        ("[10, 20, 30, 40]", "decimal or hex"),
        ('; "s_nop 0 ; encoding: [0x00,0x00,0x80,0xbf]"', "something else follows"),
        ("a // 000010: BF800000\n// 000014: BF800000!", "Line 2"),
        (".byte 256", "does not fit in 8 bits"),
        ("s_nop 0 ; encoding: [0x00,0x00,0x80,0xbf]\n.long 1", "'.long 1' lists no bytes"),
        ("a // 000010: BF800000\n...\nb // 000010: BF800000", "does not follow the zeros"),
    ],
)
def test_what_is_unclear_names_its_cause(text, cause):
    with pytest.raises(IsalabError, match=cause):
        as_bytes(text)


def test_a_file_with_a_header_points_to_read_kernels():
    code_object = samples.code_object(["k"])
    bundle = samples.bundle(code_object)
    for code in (code_object, code_object.hex(" "), bundle, samples.compressed(bundle)):
        with pytest.raises(IsalabError, match="read_kernels"):
            isalab.decode(code, "gfx942")


def test_the_dumps_that_were_once_misread(shared):
    folder = shared / "faults/dumps"
    rows = {path.stem: isalab.decode(path.read_text(), "gfx942")["text"] for path in folder.glob("*.txt")}
    for name in ("xxd_g1", "hexdump_C", "c_array"):
        assert rows[name].equals(isalab.decode((folder / "xxd_src.bin").read_bytes(), "gfx942")["text"])
    assert rows["py_repr"].item() == "ds_read_b128 v[192:195], v2 offset:8320"
    assert [len(rows[name]) for name in ("gdb_mixed", "gdb_symbols", "aco")] == [8, 8, 3]


def pastes(rows):
    dwords = [" ".join(f"{word:08X}" for word in np.frombuffer(row, "<u4")) for row in rows]
    listed = [",".join(f"{byte:#04x}" for byte in row) for row in rows]
    return {
        "bytes": [row.hex(" ") for row in rows],
        "dwords": dwords,
        "array": ["{", *(f"\t{row}, // größe" for row in listed), "}"],
        "addresses": [f"{8 * at:x}: {row.hex(' ')}  s_nop" for at, row in enumerate(rows)],
        "assembler": [f"\ts_nop 0 ; encoding: [{row}]" for row in listed],
        "objdump": [
            f"{8 * at:08x} <l{at}>:\n\ts_nop 0 // {8 * at:012X}: {row}" for at, row in enumerate(dwords)
        ],
    }


def test_pasted_hex_is_read_back(chance):
    warnings.filterwarnings("ignore", ".*xxd -p")  # Some pastes are one dword in lower case.
    for _ in range(100):
        rows = [chance.randbytes(4 * chance.randint(1, 3)) for _ in range(chance.randint(1, 5))]
        for kind, lines in pastes(rows).items():
            text = chance.choice(["", "\ufeff", "\n "]) + chance.choice(["\n", "\r\n"]).join(lines)
            text = chance.choice([str, str.lower])(text).replace(" ", chance.choice(" \t\u00a0"))
            assert as_bytes(text + chance.choice(["", "\n"])) == b"".join(rows), (kind, text)


@pytest.mark.parametrize("kind", ["bytes", "dwords", "addresses", "assembler", "objdump"])
def test_a_paste_that_is_cut_inside_a_number_is_refused(kind):
    text = "\n".join(pastes([bytes.fromhex("0a00cdd302091a0c")] * 2)[kind])
    for missing in range(1, 10 if kind == "assembler" else 6 if kind in ("dwords", "objdump") else 2):
        with pytest.raises(IsalabError, match=r"Line \d"):
            as_bytes(text.removesuffix("  s_nop")[:-missing])


def test_a_wrapped_paste_loses_no_bytes():
    for text in (
        "0: 0a 00 cd d3\n02 09 1a 0c",
        "x // 000010: D3CD000A\n0C1A0902",
        "encoding: [0a,00,cd,d3,\n02,09,1a,0c]",
    ):
        assert as_bytes(text).hex() == "0a00cdd302091a0c"
