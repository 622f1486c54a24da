import re

import pandas as pd

import isalab
from isalab.porting.exports import export
from isalab.porting.port_check import check_port
from isalab.views import KernelViewer

HOSTILE = "<img src=x onerror=alert(1)>$a$"


def static(view):
    return view._repr_mimebundle_()["text/html"]


def assert_reproducible(view):
    assert view.error is None
    pd.testing.assert_frame_equal(eval(view.code, {"isalab": isalab}), view.frame)


def renamed(name):
    text = isalab.example_kernel().read_text()
    text = text.replace(".name:           gemm_fp8", f".name: '{name}'")
    return text.replace("s_endpgm", f'.file 1 "{name}"\n.loc 1 1\ns_endpgm')


def test_the_example_shows_its_matrix_instructions_and_findings():
    view = KernelViewer()
    assert static(view).count("◆ matrix") == 8
    assert "v_mfma_f32_16x16x32_fp8_fp8" in set(view.findings["mnemonic"])
    for rows, count in [("matrix", 8), ("findings", 8), ("all", view.profile.kernel["instructions"])]:
        view.rows = rows
        assert_reproducible(view)
        assert len(view.frame) == count
    view.to = "MI300A"
    assert "ports cleanly" in static(view)
    view.to, view.rows = None, "findings"
    assert view.findings is None and view.frame.empty
    assert_reproducible(view)


def test_choosing_kernels_and_recovering_from_errors(compiled, write):
    view = KernelViewer(compiled("gfx1100"), "gather", to="gfx1201")
    assert view.profile.kernel["name"] == "gather"
    for trait, bad, good in [("kernel", 3, 0), ("to", "gfx9000", "RDNA4"), ("path", "gone.co", "")]:
        setattr(view, trait, bad)
        assert str(bad) in view.error and view.frame.empty and view.profile is None
        setattr(view, trait, good)
        assert_reproducible(view)
    for target in ("gfx803", "gfx1013"):
        view.path = str(compiled(target))
        assert_reproducible(view)
        assert "no instruction tables" in static(view) and "bytes of LDS" in static(view)
    write("some/good.s", isalab.example_kernel().read_text())
    view.path = str(write("some/cut.co", b"\x7fELF").parent)
    assert "cut.co: cut short" in static(view) and view.error is None


def test_a_long_listing_has_pages(hand_written):
    view = KernelViewer(hand_written("s_nop 0\n" * 450 + "s_mov_b32 s7, 7"), rows="all")
    assert ">s7</span>" not in static(view) and len(view.frame) == 452
    view.page = 2
    assert ">s7</span>" in static(view)


def test_names_and_code_stay_text(write, tmp_path):
    path = write("k.s", renamed(HOSTILE))
    pages = [static(KernelViewer(path, rows="all")), isalab.profile_kernel(path)._repr_html_()]
    for name in ("port.html", "port.md"):
        pages.append(export(check_port(path, "gfx950"), tmp_path / name).read_text())
    assert all("&lt;img" in page and "<img src=x" not in page for page in pages)


def test_a_file_is_not_called_clean_for_its_first_kernel(write):
    example = isalab.example_kernel().read_text()
    write("both/a.s", re.sub(r"\tv_mfma.*", "", example).replace("gemm_fp8", "clean"))
    page = " ".join(static(KernelViewer(write("both/b.s", example).parent)).split())
    assert "1 of the 2 kernels here has findings" in page and "ports cleanly" not in page
    assert "1: gemm_fp8" in page


def test_the_timeline_the_lint_and_source_lines_show(write):
    text = isalab.example_kernel().read_text().replace("s_waitcnt vmcnt(0)", "s_nop 0", 1)
    text = text.replace(
        "\tglobal_load_dwordx4", '\t.file 1 "gemm.hip"\n\t.loc 1 41\n\tglobal_load_dwordx4', 1
    )
    view = KernelViewer(write("k.s", text), to=None, waves=1, memory_latency=900, rows="timeline")
    assert_reproducible(view)
    for words in ("of the trip waits for the load", "900 cycles", "gemm.hip:41", ".LBB0_2:", "1 error"):
        assert words in static(view)
    view.rows = "findings"
    assert view.frame["mnemonic"].tolist() == ["ds_write_b128"]
