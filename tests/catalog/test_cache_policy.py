import re

import pytest

import isalab

VOLATILE = 1 << 31
CALLS = {
    "load": "%r = call float @llvm.amdgcn.raw.ptr.buffer.load.f32({address}, i32 {aux})",
    "store": "call void @llvm.amdgcn.raw.ptr.buffer.store.f32(float %v, {address}, i32 {aux})",
    "atomic": "call i32 @llvm.amdgcn.raw.ptr.buffer.atomic.add.i32(i32 %o, {address}, i32 {aux})",
}
ONE_OF_EACH = isalab.targets().query("vendor == 'AMD'").drop_duplicates("architecture").index


@pytest.mark.slow
@pytest.mark.parametrize("access", CALLS)
@pytest.mark.parametrize("target", ONE_OF_EACH)
def test_modifiers_are_what_llc_emits(llvm, target, access):
    values = [*range(128), 128, 2048, *(VOLATILE | low for low in range(32))]
    functions = (
        f"define amdgpu_ps float @f{index}(ptr addrspace(8) inreg %p, i32 %o, float %v) {{\n"
        + CALLS[access].format(address="ptr addrspace(8) %p, i32 %o, i32 0", aux=aux)
        + f"\nret float {'%r' if access == 'load' else '%v'}\n}}\n"
        for index, aux in enumerate(values)
    )
    assembly = llvm("llc", "-mtriple=amdgcn", f"-mcpu={target}", text="".join(functions)).stdout
    emitted = [
        re.sub(r"/\*.*", "", found).strip() for found in re.findall(r"buffer_\w+ .*offen(.*)", assembly)
    ]
    policies = [isalab.cache_policy(aux, target, access) for aux in values]
    assert [policy.modifiers for policy in policies] == emitted
    assert all(policy.meaning for policy in policies)


def test_question_1_aux_17():
    assert isalab.cache_policy(17, "gfx942").modifiers == "sc0 sc1"
    assert isalab.cache_policy(17, "gfx1201").modifiers == "th:TH_LOAD_NT scope:SCOPE_DEV"
    rdna3 = isalab.cache_policy(17, "gfx1100")
    assert (rdna3.text, rdna3.modifiers, rdna3.ignored_bits) == ("glc|scc", "glc", (4,))
    assert "Bit 4 (scc) is dropped" in repr(rdna3)


def test_question_2_aux_2_turns_into_its_opposite_on_gfx12():
    frame = isalab.cache_policies(2).explode("targets").set_index("targets")
    assert frame.loc[["gfx90a", "gfx1100", "gfx942", "gfx950", "gfx1201"], "text"].tolist() == [
        "slc",
        "slc",
        "nt",
        "nt",
        "ht",
    ]
    assert "Non-temporal" in frame.loc["gfx942", "meaning"]
    assert "High-temporal" in frame.loc["gfx1201", "meaning"]


def test_the_access_picks_the_enum():
    atomic = isalab.cache_policy(3, "RDNA4", " Atomic")
    assert (atomic.enum, atomic.text) == ("Gfx12AtomicCachePolicy", "return|nt")
    assert isalab.cache_policy("sc1 | SC0", "MI355X", "store").aux == 17


def test_a_bit_outside_the_enum_is_named():
    policy = isalab.cache_policy(5, "gfx942")
    assert (policy.text, policy.ignored_bits) == ("sc0", (2,))
    assert "Gfx942CachePolicy has no bit 2" in policy.ignored


@pytest.mark.parametrize(
    "arguments", [(1, "sm_90"), (1, "gfx942", "fetch"), (2**32, "gfx942"), (1.5, "gfx942"), ("glc", "gfx942")]
)
def test_bad_input(arguments):
    with pytest.raises(isalab.IsalabError):
        isalab.cache_policy(*arguments)
