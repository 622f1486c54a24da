from collections import Counter

import numpy as np
import pytest

import isalab
from isalab.execution.banks.access import bank_access
from isalab.execution.banks.counting import count_conflicts

# SQ_LDS_BANK_CONFLICT for 64 reads on an MI300X by stride, from amd-shark-ai's docs/empirical-lds.
COUNTED = {
    "ds_read_b32": {4: 0, 8: 128, 16: 384, 32: 896, 64: 1920, 128: 3968, 256: 3968, 512: 3968},
    "ds_read_b64": {8: 0, 16: 256, 32: 768, 64: 1792, 128: 3840, 256: 3840, 512: 3840},
    "ds_read_b128": {16: 0, 32: 512, 64: 1536, 128: 3584, 256: 3584, 512: 3584},
}


@pytest.mark.parametrize("name", COUNTED)
def test_extra_cycles_equal_the_hardware_counter(name):
    results = {step: isalab.bank_conflicts(name, "MI300X", np.arange(64) * step) for step in COUNTED[name]}
    assert {step: 64 * (found.cycles - found.least_cycles) for step, found in results.items()} == COUNTED[
        name
    ]


@pytest.mark.parametrize(
    ("name", "target", "lanes", "lane", "group"),
    [
        ("ds_read_b128", "gfx942", 64, 44, [*range(44, 48), *range(56, 60)]),
        ("ds_write_b128", "gfx942", 64, 44, [*range(40, 48)]),
        ("ds_read_b128", "gfx950", 64, 36, [*range(36, 44), *range(48, 52), *range(60, 64)]),
        ("ds_read_b96", "gfx950", 64, 8, [*range(8, 12), *range(28, 32)]),
        ("ds_write_b64", "gfx950", 64, 16, [*range(16, 32)]),
        ("ds_load_b128", "gfx1100", 32, 4, [*range(4, 8), *range(16, 20)]),
        ("ds_load_b128", "gfx1201", 32, 9, [*range(8, 16)]),
        ("ldmatrix.sync.aligned.m8n8.x4.shared.b16", "sm_80", 32, 9, [*range(8, 16)]),
    ],
)
def test_a_lane_conflicts_only_with_its_measured_group(name, target, lanes, lane, group):
    def ways(other):
        addresses = [{lane: 0, other: 1024}.get(each) for each in range(lanes)]
        return isalab.bank_conflicts(name, target, addresses).ways

    assert [other for other in range(lanes) if other == lane or ways(other) == 2] == group


def test_broadcasts_atomics_pairs_and_nvidias_merged_phases():
    def cycles(name, target, addresses):
        return isalab.bank_conflicts(name, target, addresses).cycles

    assert cycles("ds_read_u8", "gfx942", range(64)) == 2
    assert cycles("ds_add_u32", "gfx942", [0] * 64) == 64
    assert cycles(" DS_READ2_B64 v[0:3], v4 offset1:1", "gfx942", range(0, 512, 8)) == 8
    assert cycles("LDS.128", "sm_70", [16 * lane for lane in range(32)]) == 4
    assert cycles("ld.shared.v4.f32", "sm_70", [16 * (lane // 2) for lane in range(32)]) == 2
    assert cycles("ldmatrix.x1", "sm_80", range(0, 1024, 128)) == 8


def test_batches_agree_with_counting_by_hand():
    random = np.random.default_rng(0)
    access = bank_access("ds_read_b64", "gfx942", 64)
    addresses = random.integers(0, 600, (6, 64))
    addresses[3] = addresses[2] + 36
    active = random.random((6, 64)) < np.array([0, 0.3, 1, 1, 0.9, 1])[:, None]

    def passes(starts):
        words = {byte // 4 for start in starts for byte in range(start, start + 8)}
        return max(Counter(word % 32 for word in words).values(), default=0)

    expected = [
        [passes(row[first : first + 16][on[first : first + 16]]) for first in range(0, 64, 16)]
        for row, on in zip(addresses, active, strict=True)
    ]
    ways, cycles = count_conflicts(access, addresses, active)
    assert (ways.tolist(), cycles.tolist()) == ([*map(max, expected)], [*map(sum, expected)])


@pytest.mark.parametrize(
    ("name", "target", "addresses", "message"),
    [
        ("ds_read_b32", "gfx942", range(32), "each of 64 lanes"),
        ("ds_read_b32", "gfx942", [-4] * 64, "Lane 0"),
        ("ds_read_b32", "gfx942", [None] * 64, "Every lane is off"),
        ("ds_read_b32", "gfx942", 4, "for each lane"),
        ("ds_bpermute_b32", "gfx942", [0] * 64, "no address"),
        ("ds_read_b256", "gfx942", [0] * 64, "Close matches"),
        ("v_add_f32", "gfx942", [0] * 64, "no LDS instruction"),
        ("ld.global.f32", "sm_90", [0] * 32, "no shared-memory"),
        ("ld.shared.f32", "sm_90", range(32), "in bytes"),
    ],
)
def test_bad_input_is_named(name, target, addresses, message):
    with pytest.raises(isalab.IsalabError, match=message):
        isalab.bank_conflicts(name, target, addresses)


@pytest.mark.parametrize(
    ("name", "target", "operand"),
    [
        ("v_mfma_f32_16x16x32_f16", "gfx950", "A"),
        ("v_mfma_f32_32x32x16_fp8_fp8", "gfx942", "B"),
        ("v_wmma_f32_16x16x16_f16", "gfx1100", "A"),
    ],
)
def test_each_formula_is_one_to_one_and_gives_the_stated_conflicts(name, target, operand):
    places = isalab.layout(name, target, operand)
    firsts = places.query("register == 0 and bit_offset == 0").sort_values("lane")
    size = places["bits"][0] // 8
    row, col = np.indices((64, 64))
    layouts = isalab.lds_layouts(name, target, operand, 64, 64)
    for each in layouts.itertuples():
        index = eval(each.formula, {"row": row, "col": col})
        assert len(np.unique(index)) == index.size and index.max() * size < each.bytes
        addresses = index[firsts["row"], firsts["col"]] * size
        assert isalab.bank_conflicts(each.read, target, addresses).ways == each.read_ways
    assert layouts["read_ways"][0] == 1 < layouts.set_index("layout").loc["plain", "read_ways"]


def test_the_well_known_layouts_of_an_ampere_tile():
    name = "mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32"
    ways = isalab.lds_layouts(name, "sm_80", "A", 128, 64).set_index("layout")["read_ways"]
    assert (ways.index[0], ways["plain"], ways["pad 8"]) == ("xor 8, 1, 8", 8, 1)


def test_a_tile_must_be_whole_fragments():
    with pytest.raises(isalab.IsalabError, match="cols must be a multiple of 32"):
        isalab.lds_layouts("v_mfma_f32_16x16x32_f16", "gfx950", "A", 64, 48)


@pytest.mark.parametrize(
    ("name", "target", "bytes_kept"),
    [
        ("v_smfmac_f32_16x16x32_f16", "gfx942", 2),
        ("mma.sp.sync.aligned.m16n8k16.row.col.f32.tf32.tf32.f32", "sm_80", 4),
    ],
)
def test_a_sparse_tile_holds_only_the_kept_values(name, target, bytes_kept):
    assert isalab.lds_layouts(name, target, "A", 16, 16)["bytes"].min() == 16 * 16 * bytes_kept
