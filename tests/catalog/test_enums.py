import itertools
import re

import numpy as np
import pytest

import isalab
from isalab import IsalabError


@pytest.mark.parametrize("source", [None, "ROCDLEnums.td", "ROCDLOpsEnums.cpp.inc"])
def test_every_rocdl_value_matches_the_compiled_cpp_both_ways(shared, shared_rows, source):
    rows = shared_rows("reference/rocdl_enum_strings.csv")
    assert len(rows) == 4865
    for name, group in itertools.groupby(rows, lambda row: row["enum"]):
        enum = isalab.enum(name, source and shared / "upstream" / source)
        texts = {int(row["value"]): row["text"] for row in group}
        for value, text in texts.items():
            assert (enum.format(value), enum.parse(text)) == (text, value)
        for value in {*range(70), *(1 << bit for bit in range(32))} - set(texts):
            with pytest.raises(IsalabError, match=name):
                enum.format(value)


def test_irees_enums_print_as_iree_prints_them(shared):
    text = (shared / "reference/iree_targets.txt").read_text()
    settings = {
        "compute": "ComputeBitwidths",
        "storage": "StorageBitwidths",
        "subgroup": "SubgroupOps",
        "dot": "DotProductOps",
    }
    targets = isalab.targets()
    for target, description in re.findall(r'arch = "(\w+)"(.*)', text):
        printed = dict(re.findall(r"(\w+) = ([\w|]+)", description))
        values = targets.loc[target, "compute_bitwidths":"dot_product_ops"]
        for (key, name), value in zip(settings.items(), values, strict=True):
            assert isalab.enum(name).format(value) == printed.get(key, "none")


def test_there_are_12_rocdl_and_11_iree_enums():
    assert isalab.enums().groupby("dialect")["enum"].nunique().to_dict() == {"iree_gpu": 11, "rocdl": 12}


def test_groups_helper_bits_and_renamed_cases():
    policy = isalab.enum("rocdl.gfx12_cache_policy")
    assert policy.format(np.int64(4)) == "nt_rt"
    assert policy.format(24 | 3 | 64) == "scope_sys|lu|swz"
    assert policy.format(-(2**31)) == policy.format(2**31) == "volatile"
    assert policy.parse(" nt | scope_dev ") == 17
    assert "temporal_bit2" not in set(policy.cases["case"])


@pytest.mark.parametrize(
    "text", ["", "nt|", "none|nt", " none", "NT", "volatile_op", "temporal_bit2", "nt ht", "3"]
)
def test_parse_refuses_what_the_cpp_refuses(text):
    with pytest.raises(IsalabError):
        isalab.enum("Gfx12CachePolicy").parse(text)


def test_read_takes_what_people_type():
    policy = isalab.enum("Gfx942CachePolicy")
    assert [policy.read(typed) for typed in (17, " 0x11 ", "0b10001", "017", "SC0 sc1", "sc1, sc0")] == [
        17
    ] * 6


def test_question_3_a_negated_mask_is_refused_with_its_bad_bits():
    with pytest.raises(
        IsalabError, match=r"0xfffffffd is no SchedGroupMask: it sets bits 12-31.*cannot be negated"
    ):
        isalab.enum("SchedGroupMask").format(~0x2)


@pytest.mark.parametrize("value", [1.0, "1", True, None, 2**32])
def test_format_refuses_what_is_no_value(value):
    with pytest.raises(IsalabError):
        isalab.enum("SchedGroupMask").format(value)


def test_an_unknown_enum_suggests_the_closest():
    with pytest.raises(IsalabError, match="Close matches: SchedGroupMask"):
        isalab.enum("SchedGroupMsk")
