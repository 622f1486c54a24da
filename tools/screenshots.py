"""Saves every picture of the manual: the views from real JupyterLab, the plots, and the app.

python -m tools.screenshots docs/images [--only NAME ...] [--theme "JupyterLab Dark"] [--sidebar]
"""

import argparse
import shutil
import tempfile
from pathlib import Path

import isalab
from tools.lab_driver import open_app, open_lab

_TALLER_THAN_ANY_VIEW = 2400
_VIEWS = {
    "comparer": "Comparer()",
    "comparer_hazards": (
        "Comparer(['gfx1100', 'gfx1201'], section='hazards', search='iu8', operand='A', "
        "selected='v_wmma_i32_16x16x16_iu8')"
    ),
    "catalog_browser": "CatalogBrowser(target='MI355X')",
    "instruction_browser": "InstructionBrowser()",
    "encoding_inspector": "EncodingInspector()",
    "enum_inspector": "EnumInspector()",
    "number_explorer": "NumberExplorer()",
    "arithmetic_explorer": "ArithmeticExplorer()",
    "layout_explorer": "LayoutExplorer()",
    "layout_pair": "LayoutExplorer('v_wmma_f32_16x16x16_f16', 'gfx1100', 'A', versus='gfx1201')",
    "layout_wgmma": "LayoutExplorer('wgmma.m64n32k16.f32.bf16.bf16', 'H100', element='D[23][7]')",
    "throughput_explorer": "ThroughputExplorer()",
    "gemm_explorer": "GemmExplorer()",
    "gemm_model": "GemmExplorer(model='Qwen3-30B-A3B')",
    "occupancy_explorer": "OccupancyExplorer()",
    "bank_explorer": "BankExplorer()",
    "instruction_explainer": "InstructionExplainer()",
    "playground": "Playground(steps=5)",
    "kernel_comparer": "KernelComparer()",
    "kernel_viewer": "KernelViewer()",
    "workbench": "Workbench(search='v_mfma_f32_16x16x32_bf16')",
}
# A cell for each picture. The browser tests drive the same cells.
GALLERY = {name: f"isalab.views.{call}" for name, call in _VIEWS.items()}
_PLOTS = {
    "accumulation_error": lambda: isalab.plots.accumulation_error(
        isalab.accumulation_error(["MI300X", "H100 SXM"], "fp8")
    ),
    "timeline": lambda: isalab.plots.timeline(isalab.profile_kernel(isalab.example_kernel()).timeline),
}
PICTURES = [*GALLERY, *_PLOTS, "app"]


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", nargs="+", choices=PICTURES, default=PICTURES, metavar="NAME")
    parser.add_argument("--theme", default="JupyterLab Light")
    parser.add_argument("--sidebar", action="store_true", help="keep it open, which makes the views narrow")
    parser.add_argument("--chromium", default=shutil.which("chromium"))
    options = parser.parse_args()
    for name in _PLOTS.keys() & options.only:
        _PLOTS[name]().savefig(options.folder / f"{name}.png", dpi=100)
    if views := [name for name in GALLERY if name in options.only]:
        _save_views(views, options)
    if "app" in options.only:
        _save_app(options)


def _save_views(names: list[str], options: argparse.Namespace) -> None:
    with (
        tempfile.TemporaryDirectory() as scratch,
        open_lab(options.chromium, Path(scratch), height=_TALLER_THAN_ANY_VIEW) as lab,
    ):
        lab.open_cells(GALLERY[name] for name in names)
        if not lab.run_all():
            raise SystemExit("A cell raised.")
        if not options.sidebar:
            lab.command("application:toggle-left-area")
        lab.set_theme(options.theme)
        lab.page.wait_for_timeout(3000)  # Widgets draw after their cells have finished.
        outputs = lab.page.locator(".jp-OutputArea-output > .isalab-view")
        for number, name in enumerate(names):
            outputs.nth(number).screenshot(path=options.folder / f"{name}.png")
        if problems := lab.errors + lab.outside_requests:
            raise SystemExit("\n".join(problems))


def _save_app(options: argparse.Namespace) -> None:
    with (
        tempfile.TemporaryDirectory() as scratch,
        open_app(options.chromium, Path(scratch)) as app,
    ):
        app.page.get_by_text("What do you want to do?").wait_for(timeout=90_000)
        app.page.wait_for_timeout(1000)
        app.page.screenshot(path=options.folder / "app.png")


if __name__ == "__main__":
    main()
