"""Zips, overlays and bad files."""

import random
import re
import subprocess
import sys
import warnings
import zipfile
from contextlib import suppress

import pytest

import isalab
from isalab import IsalabError, IsalabWarning, read_isa
from isalab.sources.amd_xml import files
from tools.amd_xml import writer
from tools.sample_inputs import zipped


def scalar(name, opcode):
    return writer.instruction(name, writer.variant("ENC_SOPP", "default", opcode, "SIMM16:SIMM32:NUM_B16:16"))


def spec(architecture="AMD RDNA 4", schema="1.1.1"):
    fields, identity = "SIMM16=15:0 OP=22:16 ENCODING=31:23", (0xFFFF0000, [0xBF800000])
    condition = {"default": writer.compare("SOPP.OP", "!=", 127)}
    sopp = writer.encoding("ENC_SOPP", 32, fields, identity, condition, schema)
    return writer.specification(architecture, schema, [sopp], [scalar("S_NOP", 0)])


def overlay(name="S_SLEEP", opcode=3, architecture="AMD RDNA 4", schema="1.1.1", encoding="ENC_SOPP"):
    added = (encoding, opcode, 0xBF800000 | opcode << 16)
    return writer.overlay(architecture, schema, added, scalar(name, opcode))


SPEC = spec()
BUNDLE = {
    "isa/amdgpu_isa_rdna3.xml": spec("AMD RDNA 3"),
    "isa/amdgpu_isa_rdna3_5.xml": spec("AMD RDNA 3.5"),
    "isa/amdgpu_isa_rdna9.xml": spec("AMD RDNA 9"),
    "__MACOSX/isa/._amdgpu_isa_rdna3.xml": b"\0\5\x16\7",
    "README.txt": b"Hello",
    "other.xml": b"<project/>",
}


@pytest.mark.parametrize(
    ("architecture", "name"),
    [
        ("rdna3", "3"),
        ("RDNA 3.5", "3.5"),
        ("rdna3_5", "3.5"),
        ("gfx1150", "3.5"),
        ((11, 0, 0), "3"),
        ("RDNA9", "9"),
    ],
)
def test_architecture_picks_a_file_of_the_zip(write, architecture, name):
    assert read_isa(write("isa.zip", zipped(BUNDLE)), architecture).name == f"AMD RDNA {name}"


def test_a_choice_that_is_open_or_wrong_lists_the_options(write):
    path = write("isa.zip", zipped(BUNDLE))
    with pytest.raises(IsalabError, match=r"holds AMD RDNA 3, AMD RDNA 3\.5, AMD RDNA 9\. Pass"):
        read_isa(path)
    with pytest.raises(IsalabError, match=r"has no 'MI300X'\. It has AMD RDNA 4"):
        read_isa(write("isa.xml", SPEC), "MI300X")
    twice = write("twice.zip", zipped({"old.xml": spec(schema="1.0.0"), "new.xml": SPEC}))
    with pytest.raises(IsalabError, match=r"holds old\.xml, new\.xml"):
        read_isa(twice, "rdna4")
    assert read_isa(twice, "old.xml").schema == "1.0.0"


def test_overlays_come_from_additions_or_from_the_same_zip(write):
    base, extra = write("isa.xml", SPEC), write("extra.xml", overlay())
    members = {"a.xml": overlay(), "b.xml": SPEC, "c.xml": overlay(architecture="AMD CDNA 1")}
    assert isalab.decode("BF830002", read_isa(base))["mnemonic"].isna().all()
    for isa in (
        read_isa(base, additions=extra),
        read_isa(str(base), additions=[str(extra)]),
        read_isa(write("isa.zip", zipped(members))),
    ):
        assert (isalab.decode("BF830002", isa)["text"][0], isa.additions) == ("s_sleep 2", ("extra",))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (overlay(architecture="AMD CDNA 1"), "adds to AMD CDNA 1, not to AMD RDNA 4"),
        (overlay(name="S_NOP"), "already has S_NOP"),
        (overlay(opcode=0), "opcode 0 of ENC_SOPP is already S_NOP"),
        (overlay(encoding="ENC_NEW"), "adds to the encoding ENC_NEW"),
        (SPEC, "is a whole architecture"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_overlay_that_does_not_fit(write, content, cause):
    with pytest.raises(IsalabError, match=f"extra.xml.*{cause}"):
        read_isa(write("isa.xml", SPEC), additions=write("extra.xml", content))


def test_another_schema_is_read_with_a_warning(write):
    with pytest.warns(IsalabWarning, match=r"schema 1\.3\.0"):
        assert read_isa(write("new.xml", spec(schema="1.3.0"))).forms
    with pytest.warns(IsalabWarning, match=r"written for schema 1\.2\.0"):
        read_isa(write("isa.xml", SPEC), additions=write("extra.xml", overlay(schema="1.2.0")))


SAME = {
    "bom": b"\xef\xbb\xbf" + SPEC,
    "crlf": SPEC.replace(b"\n", b"\r\n"),
    "utf-16": SPEC.decode().encode("utf-16"),
    "declaration and comments": b'<?xml version="1.0"?>' + SPEC.replace(b"S_NOP<", b"S_<!-- x -->NOP<"),
    "one line": re.sub(rb">\s+<", b"><", SPEC),
    "spaces around values": re.sub(rb">(\w+)<", rb">\n \1\n<", SPEC),
    "corrected spelling": SPEC.replace(b"CondtionExpression", b"ConditionExpression"),
    "an encoding twice": re.sub(rb"(<Encoding .*</Encoding>)", rb"\1\1", SPEC, flags=re.DOTALL),
    "a name without a code": SPEC.replace(b"<Value>242<", b"<Value><"),
    "unknown elements": SPEC.replace(b"<Instructions>", b"<New><Instruction/></New><Instructions>"),
}


@pytest.mark.parametrize("kind", SAME)
def test_a_file_saved_another_way_reads_the_same(write, kind):
    clean, other = read_isa(write("clean.xml", SPEC)), read_isa(write("other.xml", SAME[kind]))
    assert isalab.instructions(other).equals(isalab.instructions(clean))
    assert isalab.encodings(other).equals(isalab.encodings(clean))
    assert other.forms[0].checks == clean.forms[0].checks != ()


def inside(content):
    return SPEC.replace(b"<Instructions>", content + b"<Instructions>")


BAD = {
    "the file is empty": b" \n",
    "an HTML page": b"\n<!DOCTYPE html>\n<html><body><br>Not found</body></html>",
    "the file is cut short": SPEC[: len(SPEC) // 2],
    "names no architecture": SPEC[:100],
    "not valid XML": b"Some notes\n",
    "its root is <project>": b"<project/>",
    "has a DOCTYPE": b'<!DOCTYPE Spec [<!ENTITY name SYSTEM "name.txt">]>'
    + SPEC.replace(b"S_NOP", b"&name;"),
    "nested more deeply than the limit of 256": inside(b"<a>" * 300 + b"</a>" * 300),
    "one element is larger than the limit of 2 MiB": zipped({"a.xml": inside(b"<a/>" * 2**20)}),
    r"line \d+: <Opcode> holds 'x', not a number": SPEC.replace(b'"10">0<', b'"10">x<'),
    r"line \d+: <Instruction> has no <InstructionName>": SPEC.replace(b"InstructionName>", b"Name>"),
    "the field ENCODING does not lie within the 32 bits": SPEC.replace(b"Offset>23<", b"Offset>30<"),
    "has 33 bits": SPEC.replace(b"<BitCount>32<", b"<BitCount>33<", 1),
    "no instruction that can be decoded. For one, its opcode": SPEC.replace(b'"10">0<', b'"10">128<'),
    "only adds to AMD RDNA 4": overlay(),
    "the zip is cut short": zipped({"a.xml": SPEC})[:-30],
    "the zip is damaged": zipped({"a.xml": SPEC}, zipfile.ZIP_STORED).replace(b"S_NOP", b"S_NOT"),
    "holds none of AMD's": zipped({"inner.zip": zipped({"a.xml": SPEC})}),
    "limit of 100 XML files": zipped({f"{number}.xml": b"<a/>" for number in range(101)}),
    "other than deflate": zipped({"a.xml": SPEC}, zipfile.ZIP_BZIP2),
}


@pytest.mark.parametrize("cause", BAD)
def test_a_bad_file_is_an_error_that_names_it(write, cause):
    with pytest.raises(IsalabError, match=f"download.*{cause}"):
        read_isa(write("download", BAD[cause]))


def test_unpacking_stops_at_the_limit(write, monkeypatch):
    monkeypatch.setattr(files, "MAX_BYTES", 2**20)
    with pytest.raises(IsalabError, match=r"a\.xml: larger than the limit of 1 MiB"):
        read_isa(write("isa.zip", zipped({"a.xml": inside(b" " * 2**20)})))


def test_a_path_that_is_no_file(tmp_path):
    for path in (tmp_path, tmp_path / "missing.xml"):
        with pytest.raises(IsalabError, match="cannot be read"):
            read_isa(path)
    with pytest.raises(IsalabError, match="Expected the path"):
        read_isa(None)


def test_a_file_with_lines_lost_or_numbers_changed_never_crashes(write):
    generator = random.Random(5)
    lines = re.sub(rb"<DataFormats>.*</OperandTypes>", b"", SPEC, flags=re.DOTALL).splitlines()
    survivors = 0
    for _ in range(300):
        changed = list(lines)
        for index in generator.sample(range(len(lines)), 2):
            number = generator.choice([b"", b"0", b"1", b"9", b"64", b"-1", b"9" * 30])
            changed[index] = generator.choice([b"", re.sub(rb"\d+", number, changed[index])])
        with suppress(IsalabError), warnings.catch_warnings(action="ignore", category=IsalabWarning):
            isa = read_isa(write("isa.xml", b"\n".join(changed)))
            isalab.instructions(isa), isalab.encodings(isa), isalab.decode("BF800001", isa)
            survivors += len(isalab.fields("BF800001", isa)) > 0
    assert survivors > 20


def test_importing_isalab_does_not_load_lxml():
    script = "import isalab, sys; print('lxml' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "False\n"
