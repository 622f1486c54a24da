"""What a CU or WGP can hold, for each target and wave size."""

from pathlib import Path

from isalab.frames import Row
from tools.data_tables.csv_files import Tables, read_rows

# The input lacks these. The tests check each against the occupancy that llc reports.
_SIMDS = 4
_GFX9_SGPR_FILE = 800
_GFX9_SPECIAL_SGPRS = 6  # VCC, FLAT_SCRATCH and XNACK_MASK
_LATER_SPECIAL_SGPRS = 2  # VCC
_BARRIERS_PER_CU = 16
_MAX_WORKGROUP_SIZE = 1024


def tables(inputs: Path) -> Tables:
    return {"occupancy": [_capacity(row) for row in read_rows(inputs / "hardware/occupancy.csv")]}


def _capacity(row: Row) -> Row:
    is_gfx9 = row["target"].startswith("gfx9")
    cus = _SIMDS // int(row["simds_per_cu"])
    is_shared = int(row["vgprs_per_simd_lane"]) > int(row["max_vgprs_per_wave"])
    special_sgprs = _GFX9_SPECIAL_SGPRS if is_gfx9 else _LATER_SPECIAL_SGPRS
    return {
        "target": row["target"],
        "wave": row["wave_size"],
        "simds": _SIMDS,
        "max_waves": row["max_waves_per_simd"],
        "vgpr_file": row["vgprs_per_simd_lane"],
        "vgpr_granule": row["vgpr_alloc_granule"],
        "agpr_file": "none" if row["max_agprs_per_wave"] == "0" else "shared" if is_shared else "separate",
        "sgpr_file": _GFX9_SGPR_FILE if is_gfx9 else None,
        "lds_pool_bytes": cus * int(row["lds_bytes_per_cu"]),
        "lds_granule_bytes": row["lds_alloc_granule_bytes"],
        "barriers": cus * _BARRIERS_PER_CU,
        "max_vgprs": row["max_vgprs_per_wave"],
        "max_agprs": row["max_agprs_per_wave"],
        "max_sgprs": int(row["max_sgprs_per_wave"]) + special_sgprs,
        "max_lds_bytes": row["lds_bytes_per_workgroup"],
        "max_workgroup_size": _MAX_WORKGROUP_SIZE,
        "source": row["source"],
    }
