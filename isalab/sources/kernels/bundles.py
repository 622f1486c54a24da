"""Clang's offload bundles, plain or compressed, alone or one after another as a linker leaves them."""

import hashlib
import re
import struct
import zlib
from collections.abc import Iterator

import zstandard

from isalab.errors import IsalabError
from isalab.sources.kernels.elf import part

PLAIN, COMPRESSED = b"__CLANG_OFFLOAD_BUNDLE__", b"CCOB"
MAX_UNPACKED_BYTES = 2**30
_NEXT_BUNDLE = re.compile(PLAIN + b"|" + COMPRESSED)
# By version: the size with this header (not in version 1), the unpacked size and the start of its MD5.
_COMPRESSED_HEADERS = {1: struct.Struct("<8xI8s"), 2: struct.Struct("<8xII8s"), 3: struct.Struct("<8xQQ8s")}
_ZLIB, _ZSTD = 0, 1

Entry = tuple[str, memoryview]


def bundle_entries(data: memoryview) -> Iterator[Entry]:
    """The ID and contents of each entry. One bundle is unpacked at a time."""
    offset = 0
    while found := _NEXT_BUNDLE.search(data, offset):
        bundle = data[found.start() :]
        if found[0] == PLAIN:
            entries, size = _plain_entries(bundle)
        else:
            unpacked, size = _unpack(bundle)
            if not unpacked.startswith(PLAIN):
                raise IsalabError("a compressed bundle must hold a plain bundle, and this one does not.")
            entries, _ = _plain_entries(memoryview(unpacked))
        yield from entries
        offset = found.start() + size


def _plain_entries(data: memoryview) -> tuple[list[Entry], int]:
    (count,) = struct.unpack("<Q", part(data, len(PLAIN), 8, "the bundle's header"))
    entries, position, end = [], len(PLAIN) + 8, 0
    part(data, position, 24 * count, "the bundle's header")
    for _ in range(count):
        offset, size, id_size = struct.unpack("<QQQ", part(data, position, 24, "the bundle's header"))
        name = bytes(part(data, position + 24, id_size, "the bundle's header")).decode(errors="replace")
        entries.append((name, part(data, offset, size, f"bundle entry {name[:80]!r}")))
        position += 24 + id_size
        end = max(end, offset + size)
    return entries, max(end, position)


def _unpack(data: memoryview) -> tuple[bytes, int]:
    version, method = struct.unpack("<4xHH", part(data, 0, 8, "the compressed bundle's header"))
    if version not in _COMPRESSED_HEADERS or method not in (_ZLIB, _ZSTD):
        raise IsalabError(
            f"a compressed bundle of version {version}, method {method}. "
            "Versions 1 to 3 with zlib or zstd are read."
        )
    header = _COMPRESSED_HEADERS[version]
    *total, size, digest = header.unpack(part(data, 0, header.size, "the compressed bundle's header"))
    if size > MAX_UNPACKED_BYTES:
        raise IsalabError(
            f"a compressed bundle unpacks to {size:,} bytes; the limit is {MAX_UNPACKED_BYTES >> 30} GiB."
        )
    packed = (part(data, 0, total[0], "a compressed bundle") if total else data)[header.size :]
    try:
        # One byte more than stated is enough to tell that the header is wrong.
        if method == _ZLIB:
            unpacked = zlib.decompressobj().decompress(packed, size + 1)
        else:
            reader = zstandard.ZstdDecompressor(max_window_size=2**31).stream_reader(packed)
            unpacked = reader.read(size + 1)
    except (zlib.error, zstandard.ZstdError):
        unpacked = b""
    if len(unpacked) != size or hashlib.md5(unpacked, usedforsecurity=False).digest()[:8] != digest:
        raise IsalabError("cut short or damaged: a compressed bundle does not match its size and checksum.")
    return unpacked, total[0] if total else header.size
