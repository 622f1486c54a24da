import json
import random
import re
from pathlib import Path

import pytest

import isalab
from isalab import IsalabError

FEATURES = """
#ifndef PAINT_ENUMS
#define PAINT_ENUMS
include "mlir/IR/EnumAttr.td"
/* a /* nested */ comment with def Hidden : I32Enum<"Hidden", "", []>; */
defvar base = 0x10;
class Paint_Case<string name, int step = 0> : I32EnumCase<name, !add(base, step), !tolower(name)>;
class Paint_Enum<string name, list<EnumCase> cases> : I32Enum<name, "see // this" " and this", cases> {
  let cppNamespace = "::mlir::paint";
}
def Red : Paint_Case<"Red">;
foreach i = 1-2 in def Grey#i : Paint_Case<"Grey" # i, i>;
def Colour : Paint_Enum<"Colour", [Red] # !foreach(i, [1, 2], !cast<EnumCase>("Grey" # i))>;

multiclass Pair<int first> {
  def Low : I16BitEnumCaseBit<NAME # "_low", first>;
  def High : I16BitEnumCaseBit<NAME # "_high", !add(first, 1)>;
}
defset list<BitEnumCaseBase> coats = { defm wet : Pair<0>; }
let cppNamespace = "::mlir::paint", separator = ", " in
def Coat : I16BitEnum<"Coat", "", !listconcat(coats, [BitEnumCaseGroup<"wet", [wetLow, wetHigh]>])>;

#ifdef NEVER
def Skipped : Paint_Enum<"Skipped", [Red]>;
#else
if !gt(base, 3) then def Finish : Paint_Enum<"Finish", [I32EnumCase<"Matt", 0b11, str = "dull">]>;
#endif

class NoEnum<dag operands> { code body = [{
#ifdef IN_CODE
  if (x) { return "}"; }
}]; dag arguments = operands; }
def ins;
def Brush : NoEnum<(ins Colour:$colour)>;
#endif
"""


def cases(frame):
    return {name: list(zip(rows["case"], rows["value"], strict=True)) for name, rows in frame.groupby("enum")}


def test_reads_the_constructs_that_enum_files_use(write):
    path = write("Paint.td", FEATURES)
    frame = isalab.read_enums(path)
    assert cases(frame) == {
        "Colour": [("red", 16), ("grey1", 17), ("grey2", 18)],
        "Coat": [("wet_low", 1), ("wet_high", 2), ("wet", 3)],
        "Finish": [("dull", 3)],
    }
    assert set(frame["dialect"]) == {"paint"}
    assert list(frame.columns) == list(isalab.enums().columns)
    assert isalab.enum("Coat", path).format(3) == "wet_low, wet_high, wet"


def test_mlir_tblgen_reads_those_constructs_alike(write, llvm, mlir_headers):
    path = write("Paint.td", FEATURES.replace("def ins;", ""))
    generated = llvm("mlir-tblgen", "-gen-enum-defs", "-I", mlir_headers, path)
    assert generated.stderr == ""
    assert cases(isalab.read_enums(write("Paint.cpp.inc", generated.stdout))) == cases(
        isalab.read_enums(path)
    )


@pytest.mark.slow
def test_every_enum_file_of_mlir_agrees_with_llvm_tblgen(llvm, mlir_headers):
    checked = 0
    for path in sorted((mlir_headers / "mlir").rglob("*.td")):
        if path.name == "EnumAttr.td" or not re.search(r"Enum\w*Case", path.read_text()):
            continue
        dump = llvm("llvm-tblgen", "--dump-json", "-I", mlir_headers, "-I", path.parent, path)
        if dump.returncode:  # Not meant to be read on its own.
            continue
        records = json.loads(dump.stdout)
        expected, own = {}, set()
        for record in (records[name] for name in records["!instanceof"].get("EnumInfo", [])):
            members = (records[case["def"]] for case in record["enumerants"])
            expected[record["className"]] = [(case["str"], case["value"]) for case in members]
            if not record["!anonymous"] and Path(record["!locs"][-1].split(":")[0]).name == path.name:
                own.add(record["className"])
        try:
            found = cases(isalab.read_enums(path))
        except IsalabError as error:
            assert "defines no enums" in str(error)
            found = {}
        assert own <= set(found), path
        for name, listed in found.items():
            if all(value >= 0 for _, value in expected[name]):
                assert listed == expected[name], (path, name)
                checked += 1
    assert checked > 200


def test_a_negative_value_counts_on_as_in_the_generated_cpp(write):
    path = write("a.td", 'def S : I32Enum<"S", "", [I32EnumCase<"one", 1>, I32EnumCase<"neg", -1>]>;')
    assert cases(isalab.read_enums(path)) == {"S": [("one", 1), ("neg", 2)]}


def test_finds_an_anonymous_enum_inside_an_attribute(write):
    text = """class Wrapped<string name, list<I32EnumAttrCase> cases>
                : EnumAttr<My_Dialect, I32EnumAttr<name, "", cases>, "mnemonic">;
              def ScopeAttr : Wrapped<"Scope", [I32EnumAttrCase<"Device", 1>]>;"""
    assert cases(isalab.read_enums(write("a.td", text))) == {"Scope": [("Device", 1)]}


def test_bit_63_keeps_its_value(write):
    path = write("a.td", 'def W : I64BitEnum<"W", "", [I64BitEnumCaseBit<"top", 63>]>;')
    assert isalab.read_enums(path)["value"].tolist() == [2**63]
    assert isalab.enum("W", path).format(2**63) == "top"


def test_includes_lend_classes_but_not_their_enums(write, tmp_path):
    base = """class My_Enum<string name, list<EnumCase> cases> : I32Enum<name, "", cases>;
              def Shared : I32EnumCase<"shared", 4>;  def Theirs : My_Enum<"Theirs", [Shared]>;"""
    text = 'include "my/Base.td"\ndef Ours : My_Enum<"Ours", [Shared]>;'
    write("include/my/Base.td", base)
    assert cases(isalab.read_enums(write("include/my/ir/Enums.td", text))) == {"Ours": [("shared", 4)]}
    elsewhere = write("other/Enums.td", text)
    with pytest.raises(IsalabError, match=r"Enums.td, line 2: Ours needs the class My_Enum.*my/Base.td"):
        isalab.read_enums(elsewhere)
    assert len(isalab.read_enums(elsewhere, include_dirs=tmp_path / "include")) == 1


GOOD = 'def Good : I32Enum<"Good", "", [I32EnumCase<"a", 0>]>;\n'


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('def E : I32Enum<"E", "", [Missing]>;', "line 2: E needs the definition of Missing"),
        ('def E : I32Enum<"E", "", [Odd_Case<"a">]>;', "needs the class Odd_Case"),
        ('def E : Unknown<"E", [I32EnumCase<"a", 1>]>;', "needs the class Unknown"),
        ('def E : I32Enum<"E", "", [I32EnumCase<"a", !novel(1)>]>;', "needs the operator !novel"),
        ('def E : I32Enum<"E", "", [I32EnumCase<"a">]>;', "template argument 'val'"),
        ('def E : I32Enum<"E", "", [I32EnumCase<"a", "b">]>;', "a valid 'value'"),
        ('def E : I32BitEnum<"E", "", [I32BitEnumCaseBit<"a", 99>]>;', "bit position"),
        ('foreach x = Missing in def : I32Enum<x, "", []>;', "line 2: this statement needs"),
        ('def E : I32Enum<"E", "", [', "cut short"),
        ("#ifndef GUARD\n", "line 2: this condition has no #endif"),
        ("/* open", "comment never ends"),
        ("def E = 3;", "line 2: not valid TableGen: 'def E = 3;'"),
        ("class A : A; def B : A;", "refers to itself"),
        ('def E : I32Enum<"E", "", !listsplat(0, 9999999999)>;', "more than 1,000,000"),
    ],
)
def test_says_what_is_wrong_and_returns_no_partial_table(write, text, message):
    with pytest.raises(IsalabError, match=re.escape(message)):
        isalab.read_enums(write("a.td", GOOD + text))


def test_passes_over_what_no_enum_needs(write):
    text = """include "gone.td"
              def Op : Missing_Op<"op", [Pure]> { let x = !novel(Y); }
              def GoodAttr : EnumAttr<Missing_Dialect, Good, "good", [SomeTrait]>;
              defm Ops : Missing_Multiclass<1>;"""
    assert cases(isalab.read_enums(write("a.td", GOOD + text))) == {"Good": [("a", 0)]}


def test_damaged_text_never_crashes(write):
    generator = random.Random(2)
    tokens = re.findall(r'"[^"\n]*"|!?\w+|\s+|.', FEATURES)
    refused = 0
    for _ in range(400):
        damaged = list(tokens)
        damaged[generator.randrange(len(tokens))] = generator.choice(tokens)
        try:
            assert len(isalab.read_enums(write("a.td", "".join(damaged))))
        except IsalabError:
            refused += 1
    assert 0 < refused < 400
