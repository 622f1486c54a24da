"""isalab: a Jupyter lab for GPU instruction sets.

`isalab.plots` and `isalab.views` load on first use, so that tables need neither matplotlib nor ipywidgets.
"""

from importlib import import_module
from types import ModuleType

from isalab.catalog.cache_policy import cache_policies, cache_policy
from isalab.catalog.capabilities import capabilities, capability_notes
from isalab.catalog.devices import devices
from isalab.catalog.enums import enum, enums
from isalab.catalog.formats import formats, operand_types
from isalab.catalog.intrinsics import intrinsics
from isalab.catalog.search import search
from isalab.catalog.targets import targets
from isalab.errors import IsalabError, IsalabWarning
from isalab.machine_code.amd_xml.reader import read_isa
from isalab.machine_code.decode import decode, valid_targets
from isalab.machine_code.fields import encode, fields
from isalab.machine_code.search import search_instructions
from isalab.machine_code.tables import encodings, instructions, operands
from isalab.matrix.crosswalk import crosswalk
from isalab.matrix.instructions import matrix_instructions
from isalab.matrix.mma import layout, mma
from isalab.numerics.lookup import number_format, number_formats
from isalab.numerics.mx import quantize_mx
from isalab.numerics.registers import unpack_register
from isalab.porting.compare import compare, side_by_side
from isalab.sources.enum_files import read_enums
from isalab.sources.tensile_capabilities import read_capabilities
from isalab.sources.tinygrad_formats import read_formats
from isalab.throughput.gemm.calibration import calibrate_gemm, gemm_timings
from isalab.throughput.gemm.device_files import load_device
from isalab.throughput.gemm.devices import custom_device, gemm_constants
from isalab.throughput.gemm.estimates import estimate_gemm, rank_gemm
from isalab.throughput.occupancy import occupancy, occupancy_steps
from isalab.throughput.peaks import peak, peaks

__version__ = "0.1.0"

__all__ = [
    "IsalabError",
    "IsalabWarning",
    "cache_policies",
    "cache_policy",
    "calibrate_gemm",
    "capabilities",
    "capability_notes",
    "compare",
    "crosswalk",
    "custom_device",
    "decode",
    "devices",
    "encode",
    "encodings",
    "enum",
    "enums",
    "estimate_gemm",
    "fields",
    "formats",
    "gemm_constants",
    "gemm_timings",
    "instructions",
    "intrinsics",
    "layout",
    "load_device",
    "matrix_instructions",
    "mma",
    "number_format",
    "number_formats",
    "occupancy",
    "occupancy_steps",
    "operand_types",
    "operands",
    "peak",
    "peaks",
    "quantize_mx",
    "rank_gemm",
    "read_capabilities",
    "read_enums",
    "read_formats",
    "read_isa",
    "search",
    "search_instructions",
    "side_by_side",
    "targets",
    "unpack_register",
    "valid_targets",
]


def __getattr__(name: str) -> ModuleType:
    if name in ("plots", "views"):
        return import_module(f"{__name__}.{name}")
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
