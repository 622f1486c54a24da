"""What a comparison is about: a target, a device with its target, or an instruction set from a file."""

from dataclasses import dataclass
from functools import cached_property

from isalab.catalog.devices import Device
from isalab.catalog.enums import enum
from isalab.catalog.lookup import device_or_none, find_target
from isalab.catalog.targets import IREE_ENUM_COLUMNS, Architecture, Target, target_rows
from isalab.execution.banks.access import bank_count
from isalab.frames import Row
from isalab.machine_code.bundled import IsaLike, find_isa, isa_targets
from isalab.machine_code.isa import Isa
from isalab.matrix.instructions import MatrixInstruction, instructions_on

_TARGET_PROPERTIES = {
    "target": "Target",
    "vendor": "Vendor",
    "architecture": "Architecture",
    "wave_sizes": "Wave sizes",
    "fp8": "FP8 flavour",
    "matrix_engine": "Matrix engine",
    "max_waves_per_simd": "Waves per SIMD",
    "max_vgprs": "VGPRs per wave",
    "max_agprs": "AGPRs per wave",
    "max_sgprs": "SGPRs per wave",
    "max_lds_bytes": "LDS per workgroup (bytes)",
    "lds_banks": "LDS banks",
    "compute_bitwidths": "Compute types (IREE)",
    "storage_bitwidths": "Storage widths (IREE)",
    "subgroup_ops": "Subgroup operations (IREE)",
    "dot_product_ops": "Dot products (IREE)",
}
_DEVICE_PROPERTIES = {
    "boost_clock_mhz": "Boost clock (MHz)",
    "memory_gb": "Memory (GB)",
    "memory_bandwidth_gbs": "Bandwidth (GB/s)",
    "l2_mb": "L2 (MB)",
    "tdp_w": "Power (W)",
    "provenance": "Source of the figures",
}
PROPERTY_NAMES = (*_TARGET_PROPERTIES.values(), "Units", *_DEVICE_PROPERTIES.values())
UNCATALOGUED = "unknown"


@dataclass(frozen=True)
class Subject:
    target: Target
    device: Device | None = None
    own_isa: Isa | None = None  # From the user's file. It stands in for the bundled tables.

    @classmethod
    def named(cls, name: IsaLike) -> "Subject":
        if not isinstance(name, Isa):
            return cls(find_target(name), device_or_none(name))
        if name.target:
            return cls(find_target(name.target), None, name)
        unknown = UNCATALOGUED
        architecture = Architecture(unknown, (), "AMD", (), name.wave_sizes, unknown, None, unknown, None, "")
        return cls(Target(name.name, architecture), None, name)

    @property
    def name(self) -> str:
        return (self.own_isa or self.device or self.target).name

    @property
    def is_catalogued(self) -> bool:
        return self.target.architecture.name != UNCATALOGUED

    @property
    def has_tables(self) -> bool:
        return bool(self.own_isa) or self.target.name in isa_targets()

    @property
    def is_second_hand(self) -> bool:
        """Whether the device's figures, or any matrix rate, come from others than the vendor."""
        is_hearsay = self.device is not None and self.device.provenance != "vendor"
        return is_hearsay or any("second-hand" in row.source for row in self.instructions())

    @cached_property
    def isa(self) -> Isa:
        return self.own_isa or find_isa(self.target.name)

    @property
    def lists_every_instruction(self) -> bool:
        """For NVIDIA only rates are known, and one that is missing may still exist."""
        architecture = self.target.architecture
        return self.is_catalogued and (architecture.vendor == "AMD" or architecture.matrix_engine == "none")

    def instructions(self) -> list[MatrixInstruction]:
        return instructions_on(self.target, self.device) if self.is_catalogued else []

    def surely_lacks(self, dtype: str) -> bool:
        """Whether having no row for `dtype` means having no such instruction."""
        return self.lists_every_instruction or (dtype == "fp8" and self.target.architecture.fp8 == "none")

    def properties(self) -> Row:
        row = dict(target_rows()[self.target.name]) if self.is_catalogued else {}
        row["lds_banks"] = bank_count(self.target) if self.is_catalogued else None
        for column, enum_name in IREE_ENUM_COLUMNS.items():
            if row.get(column) is not None:
                row[column] = enum(enum_name).format(row[column]).replace("|", " ")
        found = {label: row.get(column) for column, label in _TARGET_PROPERTIES.items()}
        if self.device:
            found["Units"] = f"{self.device.compute_units} {self.device.unit}s"
            found |= {label: getattr(self.device, field) for field, label in _DEVICE_PROPERTIES.items()}
        return found
