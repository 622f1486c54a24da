import lxml.html
import pytest

import isalab
from isalab.kernels.loading import programs
from isalab.views.listings import coloured


def parts(text, target):
    """The last instruction's coloured parts, as `kind:text`. Nothing may be lost from its text."""
    (program,) = programs(f"{text}\n", target)
    code = lxml.html.fromstring(coloured(program, last := len(program.instructions) - 1))
    assert code.text_content() == program.text_of(last)
    return [f"{part.get('class')}={part.text}" for part in code]


@pytest.mark.parametrize(
    ("text", "target", "expected"),
    [
        ("v_fma_f32 v1, -|v10|, s1, 0.5 clamp", "gfx942", "valu=v_fma_f32;vector=v1;vector=-|v10|;scalar=s1;constant=0.5;modifier=clamp"),  # noqa: E501
        ("global_load_dword a1, v[2:3], off offset:4 nt", "gfx942", "vmem=global_load_dword;vector=a1;vector=v[2:3];modifier=off;modifier=offset:4 nt"),  # noqa: E501
        ("v_cmp_eq_u32 vcc, 1, v1", "gfx942", "valu=v_cmp_eq_u32_e32;scalar=vcc;constant=1;vector=v1"),
        ("v0_again:\ns_cbranch_scc1 v0_again", "gfx942", "branch=s_cbranch_scc1;target=v0_again"),
        ("v_dual_mov_b32 v0, 7 :: v_dual_mov_b32 v1, s3", "gfx1100", "valu=v_dual_mov_b32;vector=v0;constant=7;valu=v_dual_mov_b32;vector=v1;scalar=s3"),  # noqa: E501
        ("s_set_vgpr_msb 64\nv_mov_b32 v0, v2", "gfx1250", "valu=v_mov_b32_e32;vector=v0;modifier=/*v256*/;vector=v2"),  # noqa: E501
        (".long 0xffffffff", "gfx942", ""),
    ],
)  # fmt: skip
def test_each_part_of_an_instruction_has_its_kind(text, target, expected):
    assert ";".join(parts(text, target)) == expected


@pytest.mark.parametrize("view", [isalab.views.KernelViewer, isalab.views.KernelComparer])
def test_both_listings_are_coloured(view):
    page = lxml.html.fromstring(view()._repr_mimebundle_()["text/html"])
    (listing,) = page.find_class("kernel-listing")
    assert all(listing.find_class(kind) for kind in ("vector", "scalar", "constant", "modifier", "target"))
