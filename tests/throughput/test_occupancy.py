import random
import re
from dataclasses import replace

import numpy as np
import pytest

import isalab
from isalab import IsalabError
from isalab.throughput.capacities import capacities


def kernel(index, vgprs, agprs, sgprs, lds_bytes, workgroup_size):
    """A kernel that claims its registers by clobbering the last of each kind."""
    counts = {"v": vgprs, "a": agprs, "s": sgprs}
    clobbers = ",".join(f"~{{{kind}{count - 1}}}" for kind, count in counts.items() if count)
    return f"""
@lds{index} = addrspace(3) global [{lds_bytes} x i8] poison, align 1
define amdgpu_kernel void @k{index}() "amdgpu-flat-work-group-size"="{workgroup_size},{workgroup_size}" {{
  call void asm sideeffect "", "{clobbers},~{{vcc}}"()
  {f'call void asm sideeffect "", "s"(ptr addrspace(3) @lds{index})' if lds_bytes else ""}
  ret void
}}"""


def cases(capacity):
    """Both sides of every step of each resource, then random mixtures."""
    base = {"vgprs": 4, "agprs": 0, "sgprs": 20, "lds_bytes": 0, "workgroup_size": 256}
    for resource in ("vgprs", "agprs", "lds_bytes"):
        steps = isalab.occupancy_steps(capacity.target, resource, wave=capacity.wave, vgprs=4)
        for amount in [*steps["first"][1:], *steps["last"]]:
            yield base | {resource: amount}
    if capacity.sgpr_file:
        yield from (base | {"sgprs": count} for count in range(72, 103))
    yield from (base | {"workgroup_size": size} for size in (1, *range(32, 1025, 32), 65))
    dice = random.Random(0)
    for _ in range(40):
        yield {
            "vgprs": dice.randint(4, dice.choice([48, 256])),
            "agprs": dice.randint(0, min(capacity.max_agprs, dice.choice([0, 48, 256]))),
            "sgprs": dice.randint(20, 102),
            "lds_bytes": dice.randint(0, capacity.max_lds_bytes // dice.choice([1, 4, 16])),
            "workgroup_size": dice.choice([32, 64, 128, 192, 256, 320, 512, 1024]),
        }


def amd_modes():
    """Every case on the first target of each kind, and a sample on its twins and in CU mode."""
    seen = set()
    for (target, wave), capacity in capacities().items():
        if not capacity.is_nvidia:
            kind = replace(capacity, target="")
            yield target, wave, False, 9 if kind in seen else 1
            if capacity.has_cu_mode and kind not in seen:
                yield target, wave, True, 3
            seen.add(kind)


@pytest.mark.slow
@pytest.mark.parametrize(("target", "wave", "cu_mode", "stride"), list(amd_modes()))
def test_agrees_with_llc(llvm, target, wave, cu_mode, stride):
    wanted = list(cases(capacities()[target, wave]))[::stride]
    features = f"+wavefrontsize{wave}" + ",+cumode" * cu_mode
    flags = ["-mtriple=amdgcn-amd-amdhsa", f"-mcpu={target}", f"-mattr={features}"]
    result = llvm("llc", *flags, text="".join(kernel(index, **case) for index, case in enumerate(wanted)))
    assert result.returncode == 0, result.stderr
    reports = result.stdout.split("; Kernel info:")[1:]
    differing = []
    for case, report in zip(wanted, reports, strict=True):
        figures = {name: int(value) for name, value in re.findall(r"^; (\w+): (\d+)", report, re.MULTILINE)}
        assert figures["LDSByteSize"] == case["lds_bytes"]
        used = {"vgprs": figures["NumVgprs"], "sgprs": figures["TotalNumSgprs"]}
        found = isalab.occupancy(target, wave=wave, cu_mode=cu_mode, **case | used)
        if found.waves_per_simd != figures["Occupancy"]:
            differing.append((case | used, figures["Occupancy"]))
    assert differing == []


def test_question_15_occupancy_with_128_vgprs_on_gfx1100():
    result = isalab.occupancy("gfx1100", 128, wave=32)
    assert (result.waves_per_simd, result.limit) == (10, "vgprs")
    assert (result.to_free, result.next_waves_per_simd) == ({"vgprs": 8}, 12)
    assert "limited by vector registers" in repr(result)


@pytest.mark.parametrize(
    ("target", "usage", "waves", "limit", "to_free"),
    [
        ("MI300X", {"vgprs": 32}, 8, "waves", {}),
        ("gfx908", {"vgprs": 32, "agprs": 128}, 2, "agprs", {"agprs": 44}),
        ("gfx942", {"vgprs": 8, "agprs": 256}, 1, "vgprs", {"agprs": 8}),
        ("gfx906", {"vgprs": 8, "sgprs": 102}, 7, "sgprs", {"sgprs": 22}),
        ("gfx950", {"vgprs": 8, "lds_bytes": 65536}, 2, "lds", {"lds_bytes": 11776}),
        ("gfx906", {"vgprs": 8, "workgroup_size": 128}, 8, "workgroups", {}),
        ("gfx942", {"vgprs": 256, "lds_bytes": 32768}, 2, "vgprs", {"vgprs": 88, "lds_bytes": 11264}),
        ("gfx1100", {"vgprs": 128, "lds_bytes": 32768}, 8, "lds", {"lds_bytes": 7168}),
        ("gfx1100", {"vgprs": 256, "workgroup_size": 1024}, 5, "vgprs", {"vgprs": 64}),
        ("gfx1201", {"vgprs": 8, "lds_bytes": 40000, "cu_mode": True}, 4, "lds", {"lds_bytes": 7232}),
        ("gfx12-5-generic", {"vgprs": 128}, 8, "vgprs", {"vgprs": 32}),
        ("H100", {"vgprs": 128}, 4, "vgprs", {"vgprs": 48}),
    ],
)
def test_the_limit_and_what_to_free(target, usage, waves, limit, to_free):
    result = isalab.occupancy(target, **usage)
    assert (result.waves_per_simd, result.limit, result.to_free) == (waves, limit, to_free)


@pytest.mark.parametrize("cu_mode", [False, True])
def test_advice_works_when_followed_and_none_of_it_is_spare(cu_mode):
    dice, followed = random.Random(1), 0
    for (target, wave), capacity in list(capacities().items()) * 6:
        case = {
            name: dice.randint(0, getattr(capacity, f"max_{name}") // dice.choice([1, 2, 8]))
            for name in ("vgprs", "agprs", "sgprs", "lds_bytes")
        } | {"workgroup_size": dice.choice([32, 64, 192, 256, 320, 1024]), "wave": wave, "cu_mode": cu_mode}
        result = isalab.occupancy(target, **case)
        assert result.resident_waves_per_simd <= result.waves_per_simd
        if result.to_free:
            followed += 1
            freed = case | {name: case[name] - amount for name, amount in result.to_free.items()}
            after = isalab.occupancy(target, **freed)
            assert after.waves_per_simd == result.next_waves_per_simd
            assert after.resident_waves_per_simd > result.waves_per_simd
            promised = float(re.findall(r"for ([\d.]+)", result.advice)[-1])
            assert promised == (after.resident_waves if capacity.is_nvidia else after.resident_waves_per_simd)
            for name in result.to_free:
                short = isalab.occupancy(target, **freed | {name: freed[name] + 1})
                assert short.resident_waves_per_simd <= result.waves_per_simd
    assert followed > 200


def test_every_target_has_limits_for_each_wave_size():
    sizes = isalab.targets()["wave_sizes"]
    assert {(target, wave) for target, waves in sizes.items() for wave in waves} == set(capacities())


def test_sgprs_come_in_blocks_and_the_trap_handler_takes_one():
    result = isalab.occupancy("gfx942", 32, sgprs=92, workgroup_size=64)
    assert (result.resident_workgroups, result.advice) == (28, "Free 12 SGPRs for 8 resident waves.")
    assert isalab.occupancy("gfx942", 32, sgprs=80, workgroup_size=64).resident_workgroups == 32


@pytest.mark.parametrize(
    ("target", "registers", "shared", "threads", "barriers", "blocks", "limit"),
    [
        ("sm_90", 32, 0, 32, 1, 32, "workgroups"),
        ("sm_90", 33, 0, 96, 1, 16, "vgprs"),
        ("sm_90", 16, 45568, 128, 1, 5, "lds"),
        ("sm_90", 16, 45569, 128, 1, 4, "lds"),
        ("sm_90", 16, 0, 64, 16, 4, "barriers"),
        ("sm_103", 16, 0, 64, 16, 2, "barriers"),
        ("sm_80", 16, 0, 64, 16, 32, "waves"),
        ("sm_86", 16, 0, 1024, 1, 1, "workgroups"),
        ("sm_60", 200, 0, 288, 1, 0, "vgprs"),
    ],
)
def test_blocks_as_cudas_calculator_counts_them(target, registers, shared, threads, barriers, blocks, limit):
    found = isalab.occupancy(target, registers, 0, shared, threads, barriers=barriers)
    assert (found.resident_workgroups, found.limit) == (blocks, limit)


def test_only_whole_workgroups_and_lds_blocks_are_resident():
    odd = isalab.occupancy("gfx942", 96, workgroup_size=512)
    assert (odd.waves_per_simd, odd.resident_workgroups, odd.resident_waves_per_simd) == (5, 2, 4)
    # 32 KiB takes 26 blocks of 1280 bytes, and five times 26 is more than the 128 that there are.
    blocks = isalab.occupancy("gfx950", 8, lds_bytes=32768)
    assert (blocks.waves_per_simd, blocks.resident_waves_per_simd) == (5, 4)
    assert "cannot launch" in repr(isalab.occupancy("gfx942", 256, workgroup_size=1024))


def test_steps_cover_the_whole_range():
    steps = isalab.occupancy_steps(["gfx942", "MI300X"])
    assert steps["last"].tolist() == [64, 72, 80, 96, 128, 168, 256]
    assert steps["first"].tolist() == [0, 65, 73, 81, 97, 129, 169]
    assert steps["waves_per_simd"].tolist() == [8, 7, 6, 5, 4, 3, 2]


def test_numpy_numbers_are_numbers():
    assert isalab.occupancy("gfx942", np.int16(128), lds_bytes=1024.0).waves_per_simd == 4


@pytest.mark.parametrize(
    ("target", "usage", "message"),
    [
        ("gfx942", {"vgprs": 300}, "at most 256. If this is the total"),
        ("gfx942", {"vgprs": -1}, "vgprs must be a whole number"),
        ("gfx942", {"vgprs": 1.5}, "not 1.5"),
        ("gfx942", {"vgprs": "64"}, "not '64'"),
        ("gfx942", {"vgprs": 10**400}, "too large"),
        ("gfx942", {"vgprs": 8, "wave": 32}, "waves of 64 lanes"),
        ("gfx942", {"vgprs": 8, "workgroup_size": 0}, "at least 1"),
        ("gfx1100", {"vgprs": 8, "agprs": 4}, "gfx1100 has none"),
        ("gfx1100", {"vgprs": 8, "lds_bytes": 65537}, "at most 65,536"),
        ("H100", {"vgprs": 256}, "256 registers, but sm_90 allows at most 255"),
        ("H100", {"vgprs": 8, "sgprs": 1}, "1 SGPR, but sm_90 has none"),
        ("gfx1100", {"vgprs": 8, "cu_mode": "no"}, "True or False"),
    ],
)
def test_bad_input(target, usage, message):
    with pytest.raises(IsalabError, match=message):
        isalab.occupancy(target, **usage)
