"""Names what people have in place of the file that they meant, from its first bytes."""

import re

_START = rb"(?:\xef\xbb\xbf)?\s*+"
_FAILED_DOWNLOADS = {
    rb"\Z": "the file is empty.",
    rb"(?:<[?!][-x][^>]*+>\s*+){0,3}<(?:!doctype html|html)": (
        "this is an HTML page. Download the raw file instead."
    ),
    rb'\{"payload":': "this is GitHub's page as JSON. Download the raw file instead.",
    rb"[45]\d\d: [a-z ]+(?:\s*\Z|\r?\n)": "this is a server's error message. Download the file again.",
    rb"version https://git-lfs": "a Git LFS pointer, not the file itself. Run `git lfs pull`.",
}
_OTHER_FORMATS = {
    b"\x1f\x8b": "compressed with gzip. Unpack it first.",
    b"PK\3\4": "a zip or a workbook. Unpack it, or save the sheet as CSV.",
    b"%PDF-": "a PDF, which isalab does not read.",
    b"!<arch>\n": "a static library. Unpack it with `ar x`, or read the linked program.",
}


def failed_download(data: bytes | memoryview) -> str | None:
    causes = _FAILED_DOWNLOADS.items()
    return next((cause for mark, cause in causes if re.match(_START + mark, data, re.IGNORECASE)), None)


def other_format(data: bytes | memoryview) -> str | None:
    return next((cause for mark, cause in _OTHER_FORMATS.items() if data[: len(mark)] == mark), None)
