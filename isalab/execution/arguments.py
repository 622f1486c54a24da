"""Checks a kernel's arguments against its metadata, and lays them out."""

from collections.abc import Mapping, Sequence
from numbers import Integral
from typing import Any

import numpy as np

from isalab.errors import IsalabError, unknown_name
from isalab.kernels.program import Program
from isalab.numerics.arrays import Array
from isalab.words import counted

Entry = Mapping[str, Any]  # An argument in the metadata.
_POINTER_BYTES = 8


def checked_array(array: object, name: str) -> Array:
    if not isinstance(array, np.ndarray) or array.dtype.hasobject or not array.dtype.isnative:
        kind = f"an array of {array.dtype}" if isinstance(array, np.ndarray) else type(array).__name__
        raise IsalabError(f"{name} must be a numpy array of numbers, not {kind}.")
    if not array.flags.c_contiguous:
        raise IsalabError(f"{name} is not C-contiguous, so it is no buffer. Pass np.ascontiguousarray of it.")
    return array


class Arguments:
    """The bytes of the kernel's argument block, and the arrays whose addresses go into it."""

    def __init__(self, program: Program, given: Sequence[object]) -> None:
        entries = [_without_dots(entry) for entry in program.metadata.get(".args", [])]
        self.hidden = [entry for entry in entries if entry["value_kind"].startswith("hidden_")]
        self.block = bytearray(max([program.descriptor.get("kernarg_size", 0), *map(_end, entries)]))
        self.arrays: list[tuple[int, str, Array]] = []  # Where its address goes, its name, and the array.
        self.lds_end: int = program.descriptor.get("group_segment_fixed_size", 0)
        self._kernel = program.name or "The kernel"
        explicit = [entry for entry in entries if entry not in self.hidden]
        if len(given) == 1 and isinstance(given[0], Mapping):
            self._put_by_key(explicit, given[0])
        elif not program.metadata:
            end = self._put(0, "argument", tuple(given))
            if end < program.descriptor.get("kernarg_size", 0) - _POINTER_BYTES + 1:
                raise IsalabError(
                    f"{self._kernel} takes {len(self.block)} bytes of arguments, and these are {end}."
                )
        elif len(given) != len(explicit):
            listed = ", ".join(_description(entry) for entry in explicit) or "none"
            raise IsalabError(
                f"{self._kernel} takes {counted(len(explicit), 'argument')}, not {len(given)}: {listed}."
            )
        else:
            for index, (entry, value) in enumerate(zip(explicit, given, strict=True)):
                self._put_checked(entry, index, value)

    def put_number(self, offset: int, size: int, number: int) -> None:
        self._put_bytes(offset, (number % (1 << 8 * size)).to_bytes(size, "little"))

    def _put_by_key(self, explicit: list[Entry], values: Mapping[object, object]) -> None:
        """What is left out is zero. A byte offset is not checked, since some kernels' metadata is wrong."""
        indexes = {entry["name"]: index for index, entry in enumerate(explicit) if "name" in entry}
        for key, value in values.items():
            if isinstance(key, Integral) and 0 <= int(key) < 1 << 16:
                self._put(int(key), f"the argument at byte {key}", value)
            elif key in indexes:
                self._put_checked(explicit[indexes[key]], indexes[key], value)
            else:
                raise unknown_name(f"argument of {self._kernel}", key, indexes)

    def _put_checked(self, entry: Entry, index: int, value: object) -> None:
        name = f"argument {index}" + (f" ({entry['name']})" if "name" in entry else "")
        kind, offset, size = entry["value_kind"], entry["offset"], entry["size"]
        subject = f"{self._kernel}'s {name}"
        if kind == "dynamic_shared_pointer":
            if not isinstance(value, Integral) or int(value) < 0:
                raise IsalabError(f"{subject} is a pointer to LDS. Pass its size in bytes.")
            start = _aligned(self.lds_end, entry.get("pointee_align", 16))
            self.put_number(offset, size, start)
            self.lds_end = start + int(value)
        elif kind == "global_buffer":
            if value is not None and not isinstance(value, np.ndarray):
                raise IsalabError(
                    f"{subject} is a pointer. Pass a numpy array or None, not {type(value).__name__}."
                )
            self._put(offset, name, value)
        elif kind != "by_value":
            raise IsalabError(f"{subject} is of the kind {kind}, which isalab does not model.")
        elif isinstance(value, np.ndarray) and size != _POINTER_BYTES:
            raise IsalabError(f"{subject} is a value of {size} bytes, not an array. {_advice(size)}")
        elif not isinstance(value, np.generic | np.ndarray | bytes | tuple):
            raise IsalabError(
                f"{subject} is a value of {size} bytes, and {value!r} has no size. {_advice(size)}"
            )
        elif (found := self._put(offset, name, value) - offset) != size:
            raise IsalabError(f"{subject} has {size} bytes, and {value!r} has {found}. {_advice(size)}")

    def _put(self, offset: int, name: str, value: object) -> int:
        """Returns where the value ends. A tuple is a C struct."""
        if isinstance(value, tuple):
            end = 0
            for index, member in enumerate(value):
                end = (
                    self._put(offset + _aligned(end, _alignment(member)), f"{name} {index}", member) - offset
                )
            return offset + (end if name == "argument" else _aligned(end, _alignment(value)))
        if isinstance(value, np.generic | bytes):
            return self._put_bytes(offset, value if isinstance(value, bytes) else value.tobytes())
        if isinstance(value, int | float):
            raise IsalabError(f"{name.capitalize()} is {value!r}, which has no size. {_advice(4)}")
        if value is not None:
            self.arrays.append((offset, name, checked_array(value, name[0].upper() + name[1:])))
        return self._put_bytes(offset, bytes(_POINTER_BYTES))

    def _put_bytes(self, offset: int, data: bytes) -> int:
        self.block.extend(bytes(max(offset + len(data) - len(self.block), 0)))
        self.block[offset : offset + len(data)] = data
        return offset + len(data)


def _without_dots(entry: Entry) -> Entry:
    return {key.lstrip("."): value for key, value in entry.items()}


def _end(entry: Entry) -> int:
    return int(entry["offset"] + entry["size"])


def _aligned(offset: int, alignment: int) -> int:
    return -(-offset // alignment) * alignment


def _alignment(value: object) -> int:
    if isinstance(value, tuple):
        return max(map(_alignment, value), default=1)
    if isinstance(value, np.generic):
        return value.dtype.alignment
    return 1 if isinstance(value, bytes) else _POINTER_BYTES


def _advice(size: int) -> str:
    if size in (1, 2, 4, 8):
        floats = f" or np.float{8 * size}(...)" if size > 1 else ""
        return f"Pass a numpy scalar, such as np.int{8 * size}(...){floats}."
    return "Pass a tuple of numpy scalars and arrays for a struct, or bytes."


def _description(entry: Entry) -> str:
    kind = {"global_buffer": "an array", "dynamic_shared_pointer": "a size in LDS"}.get(entry["value_kind"])
    kind = kind or f"a value of {entry['size']} bytes"
    return f"{entry['name']} ({kind})" if "name" in entry else kind
