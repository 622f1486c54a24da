"""All that a kernel can reach, in one array of bytes: LDS, scratch, and copies of the buffers.

An address becomes a position in that array only after it has been checked against its own buffer.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from isalab.errors import IsalabError
from isalab.numerics.arrays import Array
from isalab.sources.kernels.linking import LOAD_ADDRESS
from isalab.words import counted

# Each buffer lies in the middle of a slot of its own, so a stray address finds no neighbour.
_SLOT_BITS = 36
APERTURES = {"shared": 1 << 48, "private": 2 << 48}  # The flat addresses of LDS and of scratch.
_ZEROS = 64  # The first bytes are never written: a lane that reads nothing reads them.


def _slot_address(slot: int) -> int:
    return 2 * slot + 1 << _SLOT_BITS - 1


CODE_ADDRESS, _FIRST_SLOT = LOAD_ADDRESS, LOAD_ADDRESS >> _SLOT_BITS
SCRATCH_ADDRESS = _slot_address(_FIRST_SLOT - 1)


class LaneFault(IsalabError):
    """The scheduler adds the instruction and the workgroup. The message continues "Lane 3 of wave 0 ..."."""

    def __init__(self, message: str, wave: int, lane: int) -> None:
        super().__init__(message)
        self.wave, self.lane = wave, lane


@dataclass(frozen=True)
class Buffer:
    name: str
    address: int
    size: int
    position: int
    is_writable: bool


def as_bytes(array: Array) -> Array:
    return array.reshape(-1).view(np.uint8)


class Memory:
    """The first buffer is the code."""

    def __init__(self, waves: int, lanes: int, per_group: int, lds_bytes: int, scratch_bytes: int) -> None:
        self.lanes, self.per_group = lanes, per_group
        self.lds_bytes, self.scratch_bytes = lds_bytes, scratch_bytes
        self._lds_stride = -(-lds_bytes // 16) * 16
        self.lds_span = range(_ZEROS, _ZEROS + waves // per_group * self._lds_stride)
        self._private_end = self.lds_span.stop + waves * lanes * scratch_bytes
        self.bytes = np.zeros(self._private_end + _ZEROS, np.uint8)
        self.buffers: list[Buffer] = []

    def next_address(self, skipped: int = 0) -> int:
        return _slot_address(_FIRST_SLOT + len(self.buffers) + skipped)

    def attach(self, arrays: list[tuple[str, Array]]) -> list[Buffer]:
        """Copies contiguous arrays in. Those that overlap on the host overlap here too."""
        starts = [array.ctypes.data for _, array in arrays]
        positions, end, host_end, shift = {}, len(self.bytes), 0, 0
        for index in sorted(range(len(arrays)), key=starts.__getitem__):
            if starts[index] >= host_end:
                shift = -(-end // 16) * 16 - starts[index]
            host_end = max(host_end, starts[index] + arrays[index][1].nbytes)
            positions[index], end = starts[index] + shift, host_end + shift
        earlier, self.bytes = self.bytes, np.zeros(end + _ZEROS, np.uint8)
        if self.buffers:
            self.bytes[: len(earlier)] = earlier
        for index, (name, array) in enumerate(arrays):
            buffer = Buffer(name, self.next_address(), array.nbytes, positions[index], array.flags.writeable)
            self.buffers.append(buffer)
            self.contents(buffer)[:] = as_bytes(array)
        return self.buffers[len(self.buffers) - len(arrays) :]

    def contents(self, buffer: Buffer) -> Array:
        return self.bytes[buffer.position : buffer.position + buffer.size]

    def clear_private(self) -> None:
        self.bytes[: self._private_end] = 0

    def items(self, size: int) -> Array:
        """The unsigned number of `size` bytes at every position, aligned or not."""
        view: np.ndarray[Any, Any] = np.ndarray(
            (len(self.bytes) - 8,), f"<u{size}", self.bytes.data, strides=(1,)
        )
        return view

    def lds_start(self, group: Array | int) -> Array | int:
        return self.lds_span.start + group * self._lds_stride

    # Each of the following takes addresses of the shape (parts, waves, lanes), and which of them are used.

    def global_positions(self, members: Array, addresses: Array, used: Array, size: int, verb: str) -> Array:
        chosen = addresses if used.all() else addresses[np.broadcast_to(used, addresses.shape)]
        if not chosen.size:
            return addresses * 0
        low, high = int(chosen.min()), int(chosen.max())
        if low >> _SLOT_BITS == high >> _SLOT_BITS == SCRATCH_ADDRESS >> _SLOT_BITS:
            # A scratch descriptor interleaves the lanes by dwords.
            offsets = addresses - SCRATCH_ADDRESS
            return self.scratch_positions(
                members, offsets // (4 * self.lanes) * 4 + offsets % 4, used, size, verb
            )
        positions, is_placed = addresses * 0, np.zeros(addresses.shape, bool)
        for buffer in self.buffers[max((low >> _SLOT_BITS) - _FIRST_SLOT, 0) :]:
            if buffer.address > high or not (buffer.is_writable or verb == "reads"):
                continue
            moved, last = addresses + (buffer.position - buffer.address), buffer.address + buffer.size - size
            if buffer.address <= low and high <= last:
                return np.asarray(moved * used)
            is_inside = (addresses >= buffer.address) & (addresses <= last) & used
            positions, is_placed = np.where(is_inside, moved, positions), is_placed | is_inside
        if (strays := used & ~is_placed).any():
            wave, lane, address = _first(strays, addresses)
            raise LaneFault(f"{verb} {self._place_text(address, size)}", int(members[wave]), lane)
        return positions

    def lds_positions(self, members: Array, addresses: Array, used: Array) -> Array:
        return np.asarray((addresses + self.lds_start(members[:, None] // self.per_group)) * used)

    def scratch_positions(self, members: Array, offsets: Array, used: Array, size: int, verb: str) -> Array:
        if (strays := used & ((offsets < 0) | (offsets + size > self.scratch_bytes))).any():
            wave, lane, offset = _first(strays, offsets)
            message = f"{verb} byte {offset} of its scratch memory, which has {self.scratch_bytes} bytes."
            raise LaneFault(f"{message} scratch_bytes= gives it more.", int(members[wave]), lane)
        lanes = members[:, None] * self.lanes + np.arange(self.lanes)
        return np.asarray((offsets + (self.lds_span.stop + lanes * self.scratch_bytes)) * used)

    def _place_text(self, address: int, size: int) -> str:
        def distance(buffer: Buffer) -> int:
            return max(buffer.address - address, address - buffer.address - buffer.size, 0)

        # The code counts only if the address is near it.
        candidates = [
            each for each in self.buffers if each.address != CODE_ADDRESS or distance(each) < 1 << 20
        ]
        start = f"{counted(size, 'byte')} at {address % 2**64:#x}"
        if not candidates:
            return f"{start}, outside any buffer: it was given none."
        nearest = min(candidates, key=distance)
        offset = address - nearest.address
        if 0 <= offset <= nearest.size - size:
            return f"{start}, in {nearest.name}, which is read-only."
        where = (
            f"the address is its byte {offset:,}" if abs(offset) < 1 << 32 else "the address is far from it"
        )
        nearest_text = f"{nearest.name}, of {nearest.size:,} bytes at {nearest.address:#x}"
        return f"{start}, outside every buffer. The nearest is {nearest_text}: {where}."


def _first(flags: Array, values: Array) -> tuple[int, int, int]:
    """The first wave and lane with a flag, and the value there."""
    flags, values = np.broadcast_arrays(flags, values)
    wave, lane, part = np.argwhere(flags.transpose(1, 2, 0))[0].tolist()
    return wave, lane, int(values[part, wave, lane])
