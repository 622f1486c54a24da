"""What the hardware and the runtime give a kernel to start with, as LLVM's AMDGPUUsage says."""

import math
import struct
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from isalab.execution.arguments import Arguments
from isalab.execution.code import Code
from isalab.execution.memory import APERTURES, SCRATCH_ADDRESS, Buffer, Memory
from isalab.execution.state import (
    DX10_CLAMP,
    EXEC,
    FP16_OVERFLOW,
    IEEE,
    MODE,
    ROWS,
    Waves,
    generation,
    mask_of,
)
from isalab.numerics.arrays import Array

Triple = tuple[int, int, int]
# What code without a descriptor gets: its arguments' address in s[0:1], and its workgroup in s2, s3 and s4.
SNIPPET_DESCRIPTOR = {
    "user_sgpr_kernarg_segment_ptr": 1,
    **{f"system_sgpr_workgroup_id_{axis}": 1 for axis in "xyz"},
    "system_vgpr_workitem_id": 2,
    **dict.fromkeys(("float_denorm_mode_32", "float_denorm_mode_16_64"), 3),
    **dict.fromkeys(("ieee_mode", "dx10_clamp"), 1),
}
_MODE_FIELDS = {"float_round_mode_32": 1, "float_round_mode_16_64": 1 << 2, "float_denorm_mode_32": 1 << 4}
_MODE_FIELDS |= {"float_denorm_mode_16_64": 1 << 6, "fp16_overflow": FP16_OVERFLOW}
_PRELOAD_SKIP = 256  # With its arguments preloaded, a kernel starts after the code that would load them.


def initial_mode(descriptor: Mapping[str, int], version: int) -> int:
    fields = _MODE_FIELDS | ({"dx10_clamp": DX10_CLAMP, "ieee_mode": IEEE} if version < 12 else {})
    return sum(descriptor.get(name, 0) * unit for name, unit in fields.items())


@dataclass
class Launch:
    code: Code
    arguments: Arguments
    groups: Triple
    workgroup: Triple
    dynamic_lds_bytes: int
    scratch_bytes: int

    @cached_property
    def descriptor(self) -> Mapping[str, int]:
        return self.code.program.descriptor or SNIPPET_DESCRIPTOR

    @cached_property
    def waves_per_group(self) -> int:
        return -(-math.prod(self.workgroup) // self.code.program.wave)

    @property
    def lds_bytes(self) -> int:
        return self.arguments.lds_end + self.dynamic_lds_bytes

    @property
    def start(self) -> int:
        return self.code.entry + _PRELOAD_SKIP * bool(self.descriptor.get("user_sgpr_kernarg_preload_length"))

    def fill(self, memory: Memory) -> list[Buffer]:
        """Gives memory the code, the runtime's blocks and the arrays. Returns the arrays' buffers."""
        arguments, arrays = self.arguments, self.arguments.arrays
        self._block, self._packet, self._queue = map(memory.next_address, (1, 2, 3))
        for index, (offset, _, _) in enumerate(arrays):
            arguments.put_number(offset, 8, memory.next_address(4 + index))
        for entry in arguments.hidden:
            arguments.put_number(
                entry["offset"],
                entry["size"],
                self._hidden().get(entry["value_kind"].removeprefix("hidden_"), 0),
            )
        grid = [size * count % 2**32 for size, count in zip(self.workgroup, self.groups, strict=True)]
        sizes = (*self.workgroup, *grid, self.scratch_bytes, self.lds_bytes)
        blocks = {
            # A scalar load may reach past the last argument.
            "the arguments": bytes(arguments.block).ljust(len(arguments.block) // 64 * 64 + 128, b"\0"),
            "the dispatch packet": struct.pack("<2xH3H2x5I8xQ16x", self._dimensions(), *sizes, self._block),
            "the queue": struct.pack("<64x2I184x", *(base >> 32 for base in APERTURES.values())),
        }
        own = [(name, np.frombuffer(data, np.uint8)) for name, data in blocks.items()]
        return memory.attach([("the code", self.code.image), *own, *(each[1:] for each in arrays)])[4:]

    def _dimensions(self) -> int:
        return max((axis + 1 for axis in range(3) if self.groups[axis] * self.workgroup[axis] > 1), default=1)

    def _hidden(self) -> dict[str, int]:
        """The others, such as the buffer for printf, are zero."""
        values = {"grid_dims": self._dimensions(), "dynamic_lds_size": self.dynamic_lds_bytes}
        values |= {f"{space}_base": base >> 32 for space, base in APERTURES.items()} | {
            "queue_ptr": self._queue
        }
        for axis, count, size in zip("xyz", self.groups, self.workgroup, strict=True):
            values |= {f"block_count_{axis}": count, f"group_size_{axis}": size}
        return values

    def set_up(self, waves: Waves, first_group: int) -> None:
        target, descriptor = self.code.program.target, self.descriptor
        group, wave = np.divmod(np.arange(waves.count)[:, None], waves.per_group)
        group_ids = _coordinates(first_group + group, self.groups)
        values: list[int | Array] = [*self._user_sgprs(waves.lanes)]
        values += [0] * (descriptor.get("user_sgpr_count", 0) - len(values))
        values += [
            ids
            for axis, ids in zip("xyz", group_ids, strict=True)
            if descriptor.get(f"system_sgpr_workgroup_id_{axis}")
        ]
        if descriptor.get("system_sgpr_workgroup_info"):
            values.append((wave == 0) << 31 | waves.per_group | (wave << 20) * (generation(target) > 9))
        # The wave's offset in scratch follows. It is 0: each wave finds its own scratch at one address.
        for index, value in enumerate(values):
            waves.scalars[index] = value
        if generation(target) >= 12:
            ttmp = waves.scalars[ROWS["ttmp"] :]
            ttmp[7], ttmp[8], ttmp[9] = group_ids[1] | group_ids[2] << 16, wave << 25, group_ids[0]
        item = wave * waves.lanes + waves.lane
        is_active = item < math.prod(self.workgroup)
        waves.scalars[EXEC : EXEC + waves.lanes // 32] = mask_of(is_active)
        waves.scalars[MODE] = initial_mode(descriptor, generation(target))
        ids = _coordinates(item * is_active, self.workgroup)[
            : descriptor.get("system_vgpr_workitem_id", 0) + 1
        ]
        if target == "gfx908" or generation(target) == 10:
            waves.vectors[: len(ids)] = ids
        else:
            waves.vectors[0] = sum(each << 10 * axis for axis, each in enumerate(ids))

    def _user_sgprs(self, lanes: int) -> list[int]:
        # Swizzled, with the lane added to the index, and no range check.
        scratch = SCRATCH_ADDRESS | 1 << 63 | 0xFFFF_FFFF << 64 | (1 + lanes // 32) << 117 | 1 << 119
        scratch |= (generation(self.code.program.target) > 9) << 125
        offered = {
            "private_segment_buffer": (scratch, 4),
            "dispatch_ptr": (self._packet, 2),
            "queue_ptr": (self._queue, 2),
            "kernarg_segment_ptr": (self._block, 2),
            "dispatch_id": (0, 2),
            "flat_scratch_init": (SCRATCH_ADDRESS, 2),
            "private_segment_size": (self.scratch_bytes, 1),
        }
        chosen = [each for name, each in offered.items() if self.descriptor.get(f"user_sgpr_{name}")]
        first, count = (
            self.descriptor.get(f"user_sgpr_kernarg_preload_{end}", 0) for end in ("offset", "length")
        )
        chosen.append((int.from_bytes(self.arguments.block[4 * first :], "little"), count))
        return [value >> 32 * word & 0xFFFF_FFFF for value, words in chosen for word in range(words)]


def _coordinates(index: Array, sizes: Triple) -> list[Array]:
    return [index % sizes[0], index // sizes[0] % sizes[1], index // (sizes[0] * sizes[1])]
