# The public API. `__init__.py` reads this file to know where each name is.

from . import course as course
from . import plots as plots
from . import views as views
from .analysis.diff import diff_kernels
from .analysis.lint import lint
from .analysis.profile import profile_kernel
from .catalog.cache_policy import cache_policies, cache_policy
from .catalog.capabilities import capabilities, capability_notes
from .catalog.devices import devices
from .catalog.enums import enum, enums
from .catalog.formats import formats, operand_types
from .catalog.intrinsics import intrinsics
from .catalog.search import search
from .catalog.targets import targets
from .errors import IsalabError, IsalabWarning
from .execution.banks.conflicts import bank_conflicts
from .execution.banks.tiles import lds_layouts
from .execution.describing.description import describe
from .execution.lane_maps import lane_map
from .execution.running import run
from .execution.stepping import step_through
from .execution.waves import wave
from .kernels.tables import example_kernel, instruction_mix, read_kernels
from .machine_code.amd_xml.reader import read_isa
from .machine_code.assembling import assemble, instruction
from .machine_code.decode import decode
from .machine_code.encoding import encode
from .machine_code.fields import fields
from .machine_code.search import search_instructions
from .machine_code.tables import encodings, instructions, operands
from .machine_code.validity import valid_targets
from .matrix.crosswalk import crosswalk
from .matrix.instructions import matrix_instructions
from .matrix.matmul import matmul
from .matrix.mma import layout, mma
from .matrix.rounding_errors import accumulation_error, inner_product
from .numerics.lookup import number_format, number_formats
from .numerics.mx import quantize_mx
from .numerics.registers import unpack_register
from .porting.audit import audit
from .porting.cache_translation import translate_cache_policy
from .porting.compare import compare, side_by_side
from .porting.exports import export
from .porting.names import instruction_names
from .porting.port_check import check_port
from .porting.wait_translation import translate_wait
from .sources.enum_files import read_enums
from .sources.tensile_capabilities import read_capabilities
from .sources.tinygrad_formats import read_formats
from .throughput.gemm.calibration import calibrate_gemm, gemm_timings
from .throughput.gemm.device_files import load_device
from .throughput.gemm.devices import custom_device, gemm_constants
from .throughput.gemm.estimates import estimate_gemm, rank_gemm
from .throughput.gemm.transformer import model_gemms
from .throughput.occupancy import occupancy
from .throughput.occupancy_tables import occupancies, occupancy_steps
from .throughput.peaks import peak, peaks

__version__: str

__all__ = [
    "IsalabError",
    "IsalabWarning",
    "accumulation_error",
    "assemble",
    "audit",
    "bank_conflicts",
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
    "describe",
    "devices",
    "diff_kernels",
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
    "inner_product",
    "instruction",
    "instruction_mix",
    "instruction_names",
    "instructions",
    "intrinsics",
    "lane_map",
    "layout",
    "lds_layouts",
    "lint",
    "load_device",
    "matmul",
    "matrix_instructions",
    "mma",
    "model_gemms",
    "number_format",
    "number_formats",
    "occupancies",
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
    "run",
    "search",
    "search_instructions",
    "side_by_side",
    "step_through",
    "targets",
    "translate_cache_policy",
    "translate_wait",
    "unpack_register",
    "valid_targets",
    "wave",
]
