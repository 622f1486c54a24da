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
from isalab.porting.audit import audit
from isalab.porting.cache_translation import translate_cache_policy
from isalab.porting.compare import compare, side_by_side
from isalab.porting.exports import export
from isalab.porting.kernel_profile import profile_kernel
from isalab.porting.kernels import example_kernel, instruction_mix, read_kernels
from isalab.porting.names import instruction_names
from isalab.porting.port_check import check_port
from isalab.porting.wait_translation import translate_wait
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
    "audit",
    "cache_policies",
    "cache_policy",
    "calibrate_gemm",
    "capabilities",
    "capability_notes",
    "check_port",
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
    "example_kernel",
    "export",
    "fields",
    "formats",
    "gemm_constants",
    "gemm_timings",
    "instruction_mix",
    "instruction_names",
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
    "profile_kernel",
    "quantize_mx",
    "rank_gemm",
    "read_capabilities",
    "read_enums",
    "read_formats",
    "read_isa",
    "read_kernels",
    "search",
    "search_instructions",
    "side_by_side",
    "targets",
    "translate_cache_policy",
    "translate_wait",
    "unpack_register",
    "valid_targets",
]


def __getattr__(name: str) -> ModuleType:
    if name in ("plots", "views"):
        return import_module(f"{__name__}.{name}")
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
