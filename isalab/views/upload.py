"""A button that copies a file from the browser to the machine that runs the kernel."""

import re
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import anywidget
import traitlets

from isalab.errors import IsalabError
from isalab.views.controls import script


class Upload(anywidget.AnyWidget):
    """Keeps the latest file in a temporary folder, for as long as the widget lives."""

    _esm = script("upload.js")
    max_bytes = traitlets.Int(256 * 2**20).tag(sync=True)

    def __init__(self, take: Callable[[Path], None], fail: Callable[[IsalabError], None]) -> None:
        super().__init__()
        self._take, self._fail = take, fail
        self._folder: tempfile.TemporaryDirectory[str] | None = None
        self.on_msg(self._receive)

    def _receive(self, _: object, piece: dict[str, Any], buffers: list[bytes]) -> None:
        name = re.sub(r'[\\/:*?"<>|\0]|^\.*$', "_", piece["name"])
        if piece["size"] > self.max_bytes:
            limit = f"uploads are limited to {self.max_bytes >> 20} MiB. Give its path instead."
            self._fail(IsalabError(f"{name}: {limit}"))
            return
        try:
            if not piece["offset"] or not self._folder:
                if self._folder:
                    self._folder.cleanup()
                self._folder = tempfile.TemporaryDirectory(prefix="isalab-")
            path = Path(self._folder.name, name)
            with path.open("ab") as file:
                file.writelines(buffers)
        except OSError as error:
            self._fail(IsalabError(f"{name}: cannot be saved ({error.strerror})."))
        else:
            if path.stat().st_size == piece["size"]:
                self._take(path)
