"""The workbench's tabs: each one's view, and what it shows of a target."""

from collections.abc import Callable
from dataclasses import dataclass

from isalab.catalog.cache_policy import cache_policy
from isalab.catalog.lookup import find_target
from isalab.execution.steps import runnable_target
from isalab.matrix.operations import operation_names
from isalab.matrix.units import find_unit
from isalab.views.arithmetic_explorer import ArithmeticExplorer
from isalab.views.bank_explorer import BankExplorer, fitted_tile
from isalab.views.base import State, View
from isalab.views.catalog_browser import CatalogBrowser
from isalab.views.comparer import Comparer
from isalab.views.encoding_inspector import EncodingInspector
from isalab.views.enum_inspector import EnumInspector
from isalab.views.gemm_explorer import GemmExplorer
from isalab.views.instruction_browser import DEFAULT_TARGETS, InstructionBrowser
from isalab.views.instruction_explainer import InstructionExplainer
from isalab.views.kernel_comparer import KernelComparer
from isalab.views.kernel_viewer import KernelViewer
from isalab.views.layout_explorer import DEFAULT_INSTRUCTION, LayoutExplorer
from isalab.views.number_explorer import NumberExplorer
from isalab.views.occupancy_explorer import OccupancyExplorer
from isalab.views.playground import Playground
from isalab.views.throughput_explorer import ThroughputExplorer
from isalab.views.workbench import subjects

GROUPS = CHOOSE, LOOK_UP, WORK = "Choose hardware", "Look things up", "Work on a kernel"


@dataclass(frozen=True)
class Tab:
    view: type[View]
    group: str
    purpose: str
    # The one that holds the shared choice. The others follow only until the user sets them.
    trait: str | None = None
    # What stands for the shared choice in this view. It raises, with the reason, if nothing can.
    subject: Callable[[str], str] = str
    example: Callable[[str], State] = lambda _: {}


TABS = {
    "Compare": Tab(
        Comparer,
        CHOOSE,
        "See what differs between GPUs, and what silently breaks in a port.",
        trait="targets",
        example=lambda name: {"targets": subjects.neighbours(name)},
    ),
    "Peaks": Tab(
        ThroughputExplorer,
        CHOOSE,
        "Compare peak matrix throughput, type by type.",
        trait="devices",
        subject=subjects.matrix_device,
        example=lambda name: {"devices": subjects.able_neighbours(subjects.matrix_device, name)},
    ),
    "GEMM": Tab(
        GemmExplorer,
        CHOOSE,
        "Estimate a matrix product's time, and see what bounds it.",
        trait="devices",
        subject=subjects.matrix_device,
        example=subjects.gemm_example,
    ),
    "Catalog": Tab(
        CatalogBrowser,
        CHOOSE,
        "Browse the tables of devices, targets, formats and intrinsics.",
        trait="target",
        subject=subjects.with_intrinsics,
        example=lambda name: {"target": name},
    ),
    "Instructions": Tab(
        InstructionBrowser,
        LOOK_UP,
        "Find an instruction, and the targets that have it.",
        trait="targets",
        subject=subjects.with_tables,
        example=lambda name: {"targets": [*DEFAULT_TARGETS, *[name] * (name not in DEFAULT_TARGETS)]},
    ),
    "Describe": Tab(
        InstructionExplainer,
        LOOK_UP,
        "See what an instruction does, with an example and a picture.",
        trait="target",
        subject=subjects.with_tables,
        example=lambda name: {"target": name},
    ),
    "Decode": Tab(
        EncodingInspector,
        LOOK_UP,
        "Read machine code as text and as bit fields.",
        trait="target",
        subject=subjects.with_tables,
        example=subjects.decode_example,
    ),
    "Enums": Tab(
        EnumInspector,
        LOOK_UP,
        "Read a cache policy or a compiler's enum on every generation.",
        subject=lambda name: cache_policy(0, name).enum,
        example=lambda enum: {"enum": enum, "value": 17},
    ),
    "Numbers": Tab(
        NumberExplorer,
        LOOK_UP,
        "See a number's bits, its neighbours, and how each target reads it.",
        trait="targets",
        subject=subjects.with_fp8,
        example=subjects.fp8_example,
    ),
    "Arithmetic": Tab(
        ArithmeticExplorer,
        LOOK_UP,
        "See which bits a matrix unit loses as it adds, and why two GPUs disagree.",
        trait="targets",
        subject=lambda name: find_unit(name, "fp16").target.name,
        example=lambda name: {
            "targets": [name, "sm_90" if find_target(name).architecture.vendor == "AMD" else "gfx942"],
            "dtype": "fp16" if find_target(name).architecture.fp8 == "none" else "fp8",
        },
    ),
    "Layouts": Tab(
        LayoutExplorer,
        LOOK_UP,
        "Find the lane and register of each element of a matrix instruction.",
        trait="target",
        subject=subjects.with_layouts,
        example=lambda name: {
            "target": name,
            "instruction": subjects.matrix_example(name) or operation_names(find_target(name))[0],
        },
    ),
    "Playground": Tab(
        Playground,
        WORK,
        "Type assembly, step through it, and watch every lane.",
        trait="target",
        subject=runnable_target,
        example=lambda name: {"target": name, "steps": 4},
    ),
    "Occupancy": Tab(
        OccupancyExplorer,
        WORK,
        "See how many waves fit, and what to give up for one more.",
        trait="targets",
        subject=subjects.with_occupancy,
        example=lambda name: {"targets": subjects.able_neighbours(subjects.with_occupancy, name)},
    ),
    "Banks": Tab(
        BankExplorer,
        WORK,
        "See a tile's LDS bank conflicts, and the padding or swizzle that ends them.",
        trait="target",
        subject=subjects.with_layouts,
        example=lambda name: fitted_tile(DEFAULT_INSTRUCTION, name, "A", 64, 64),
    ),
    "Kernels": Tab(
        KernelViewer,
        WORK,
        "Open a compiled kernel: why its loop is slow, its faults and its port findings.",
        trait="to",
        subject=subjects.with_tables,
        example=lambda name: {"to": name},
    ),
    "Builds": Tab(KernelComparer, WORK, "Compare two builds of a kernel, with their hot loops side by side."),
}
