"""What stands for the shared target in each tab, and the example that the tab opens on.

A function that finds no subject raises, with the reason.
"""

from collections.abc import Callable
from contextlib import suppress

from isalab.catalog.devices import devices_of
from isalab.catalog.intrinsics import intrinsics
from isalab.catalog.lookup import device_or_none, find_target
from isalab.catalog.targets import architectures
from isalab.errors import IsalabError
from isalab.machine_code.bundled import find_isa
from isalab.machine_code.encoding import encode
from isalab.machine_code.hex_input import as_hex
from isalab.matrix.lookup import nearest_instruction, spelled_instruction
from isalab.matrix.operations import operation_names
from isalab.throughput.occupancy import occupancy
from isalab.throughput.peaks import peaks
from isalab.views.base import State
from isalab.views.layout_explorer import DEFAULT_INSTRUCTION
from isalab.views.spelling import (
    target_name,
)

_V0 = 256  # The first VGPR, in a source field.


def with_tables(name: str) -> str:
    return find_isa(name).name


def _flagship(target: str) -> str | None:
    largest = max(
        devices_of(target), key=lambda device: (device.compute_units, device.boost_clock_mhz), default=None
    )
    return largest.name if largest else None


def _device(name: str) -> str:
    if device := name if device_or_none(name) else _flagship(name):
        return device
    raise IsalabError(f"No known device is a {name}.")


def matrix_device(name: str) -> str:
    if peaks(device := _device(name)).empty:
        raise IsalabError(f"{device} has no known matrix rate.")
    return device


def with_fp8(name: str) -> str:
    if find_target(name).architecture.fp8 == "none":
        raise IsalabError(f"{target_name(name)} has no 8-bit floats.")
    return target_name(name)


def with_intrinsics(name: str) -> str:
    if intrinsics(name).empty:
        raise IsalabError(f"{target_name(name)} has no matrix intrinsics.")
    return target_name(name)


def with_layouts(name: str) -> str:
    if not operation_names(find_target(name)):
        raise IsalabError(f"{target_name(name)} has no matrix instruction with a known layout.")
    return target_name(name)


def neighbours(name: str) -> list[str]:
    """It and the generation before it in its line, or else the one after. Devices pair with devices."""
    own = find_target(name).architecture
    line = [
        found
        for found in architectures()
        if (found.vendor, found.name.startswith("RDNA")) == (own.vendor, own.name.startswith("RDNA"))
        and (found is own or not found.name.endswith(".5"))  # A half step is no generation.
    ]
    place = line.index(own)
    other = line[place - 1 if place else 1].targets[0]
    if device_or_none(name):
        other = _flagship(other) or other
    return [other, name] if place else [name, other]


def able_neighbours(subject: Callable[[str], str], name: str) -> list[str]:
    """Those of its neighbours that a tab can show."""
    able = []
    for neighbour in neighbours(name):
        with suppress(IsalabError):
            able.append(subject(neighbour))
    return able


def matrix_example(target: str) -> str | None:
    nearest = nearest_instruction(spelled_instruction(DEFAULT_INSTRUCTION), find_target(target))
    return nearest.instruction if nearest else None


def decode_example(target: str) -> State:
    if mnemonic := matrix_example(target):
        code = encode(mnemonic, target, vdst=16, src0=_V0, src1=_V0 + 8, src2=_V0 + 16)
    else:
        code = encode("v_fma_f32", target, vdst="v4", src0="v1", src1="v2", src2="s3")
    return {"target": target, "machine_code": as_hex(code)}


def fp8_example(target: str) -> State:
    own = find_target(target).architecture.fp8
    other = next(found for found in architectures() if found.fp8 not in (own, "none"))
    return {"format": "fp8", "targets": [target, other.targets[0]]}


def gemm_example(device: str) -> State:
    dtype = "bf16" if "bf16" in set(peaks(device)["dtype"]) else "fp16"
    return {"devices": able_neighbours(matrix_device, device), "dtype": dtype}


def with_occupancy(name: str) -> str:
    occupancy(name, 1)
    return target_name(name)
