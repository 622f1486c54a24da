"""Drives `isalab lab` or `isalab app` in headless Chromium, for the browser tests and the screenshots."""

import json
import os
import re
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import urlsplit

import nbformat
from playwright.sync_api import Locator, Page, sync_playwright

_QUIET_CHROMIUM = ["--disable-quic", "--disable-background-networking", "--disable-component-update"]
_FOLDERS = (
    "IPYTHONDIR",
    "JUPYTER_CONFIG_DIR",
    "JUPYTER_DATA_DIR",
    "JUPYTER_RUNTIME_DIR",
    "JUPYTERLAB_SETTINGS_DIR",
    "JUPYTERLAB_WORKSPACES_DIR",
)
_SETTINGS = {
    # Every cell is in the page at once, so that locators find the views that are scrolled away.
    "@jupyterlab/notebook-extension:tracker": {"windowingMode": "none"},
    "@jupyterlab/apputils-extension:notification": {"fetchNews": "false", "checkForUpdates": False},
}


@dataclass
class Lab:
    page: Page
    server: dict[str, object]  # What Jupyter reports of itself: its address, token and folder.
    process: subprocess.Popen[bytes]
    errors: list[str] = field(default_factory=list)
    outside_requests: list[str] = field(default_factory=list)
    _is_empty: bool = False

    def command(self, name: str, **arguments: object) -> object:
        script = "async ([name, args]) => (await jupyterapp.commands.execute(name, args)) === true"
        return self.page.evaluate(script, [name, arguments])

    def open_cells(self, sources: Iterable[str], name: str = "cells") -> Path:
        """Goes to a new notebook of these code cells."""
        cells = [nbformat.v4.new_code_cell(source) for source in ("import isalab", *sources)]
        kernel = {"name": "python3", "display_name": "Python 3"}
        notebook = nbformat.v4.new_notebook(cells=cells, metadata={"kernelspec": kernel})
        path = Path(str(self.server["root_dir"]), f"{name}.ipynb")
        nbformat.write(notebook, path)
        self.open(path.name)
        return path

    def open(self, notebook: str) -> None:
        # Lab lists the kernels as one connects, and the server fails that while another is starting.
        if not self._is_empty:
            self._wait_for_kernel()
        self._is_empty = False
        self.command("docmanager:open", path=notebook)
        self.page.wait_for_function(
            "path => jupyterapp.shell.currentWidget?.context?.path === path", arg=notebook
        )

    def load(self, notebook: str | None = None) -> None:
        """Loads JupyterLab anew, on this notebook or else on the page that `isalab lab` starts on."""
        self._is_empty = False
        place = f"lab/tree/{notebook}" if notebook else ""
        self.page.goto(f"{self.server['url']}{place}?token={self.server['token']}")

    def close_all(self) -> None:
        """Ends the kernels and closes the notebooks unsaved, as a restart of the server would."""
        self._is_empty = True
        self.page.evaluate(
            """async () => {
                for (const notebook of [...jupyterapp.shell.widgets("main")]) notebook.dispose();
                await jupyterapp.serviceManager.sessions.shutdownAll();
            }"""
        )

    def run_all(self) -> bool:
        """False if a cell raised."""
        self._wait_for_kernel()
        return bool(self.command("notebook:run-all-cells"))

    def _wait_for_kernel(self) -> None:
        self.page.wait_for_function(
            "window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel?.status === 'idle'",
            timeout=90_000,
        )

    def view(self, class_name: str, number: int = 0) -> Locator:
        return self.page.locator(f".isalab-{class_name}").nth(number)

    def set_theme(self, theme: str) -> None:
        self.command("apputils:change-theme", theme=theme)
        self.page.locator(f'body[data-jp-theme-name="{theme}"]').wait_for(state="attached")
        self.page.locator("#jupyterlab-splash").wait_for(state="detached")


@contextmanager
def open_lab(chromium: str, scratch: Path, notebook: str | None = None, height: int = 900) -> Iterator[Lab]:
    """Opens one of the bundled notebooks, or else the page that `isalab lab` starts on."""
    for plugin, settings in _SETTINGS.items():
        path = scratch / "jupyterlab_settings_dir" / f"{plugin.replace(':', '/')}.jupyterlab-settings"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(settings))
    arguments = ["lab", "--no-browser", str(scratch / "my notebooks")]
    arguments += ["--LabApp.expose_app_in_browser=True", "--LabApp.extension_manager", "readonly"]
    with _server(scratch, arguments) as (process, _):
        server = json.loads(next((scratch / "jupyter_runtime_dir").glob("jpserver-*.json")).read_text())
        with _browser(chromium, server, process, height) as lab:
            lab.load(notebook)
            yield lab


@contextmanager
def open_app(chromium: str, scratch: Path, *arguments: str, height: int = 900) -> Iterator[Lab]:
    """Opens the page that `isalab app` would open in the user's browser."""
    opened = scratch / "opened"
    browser = "sh -c 'echo $0 >> opened' %s"
    with _server(scratch, ["app", *arguments], BROWSER=browser) as (process, log):
        url, token = re.findall(r"(http://\S+)\?token=(\w+)", log)[0]
        with _browser(chromium, {"url": url, "token": token}, process, height) as lab:
            _wait_until(lambda: opened.exists() and opened.read_text().endswith("\n"), "a browser")
            lab.page.goto(opened.read_text().strip(), wait_until="commit")
            yield lab


@contextmanager
def _browser(
    chromium: str, server: dict[str, object], process: subprocess.Popen[bytes], height: int
) -> Iterator[Lab]:
    with sync_playwright() as playwright:
        # Users see scrollbars, so pictures should.
        browser = playwright.chromium.launch(
            executable_path=chromium, args=_QUIET_CHROMIUM, ignore_default_args=["--hide-scrollbars"]
        )
        page = browser.new_context(viewport={"width": 1280, "height": height}).new_page()
        lab = Lab(page, server, process)
        address = urlsplit(str(server["url"])).netloc

        def note_request(url: str) -> None:
            if url.startswith("http") and urlsplit(url).netloc != address:
                lab.outside_requests.append(url)

        page.on("request", lambda request: note_request(request.url))
        page.on("pageerror", lambda error: lab.errors.append(str(error)))
        page.on(
            "console", lambda message: lab.errors.append(message.text) if message.type == "error" else None
        )
        yield lab
        browser.close()


@contextmanager
def _server(
    scratch: Path, arguments: list[str], **variables: str
) -> Iterator[tuple[subprocess.Popen[bytes], str]]:
    """Runs `isalab` with Jupyter's folders under `scratch`, and gives it and its log once it serves."""
    variables["PYTHONPATH"] = str(Path(__file__).resolve().parent.parent)  # This checkout, installed or not.
    environment = os.environ | variables | {name: str(scratch / name.lower()) for name in _FOLDERS}
    log = scratch / "server.log"
    with log.open("w") as output:
        command = [sys.executable, "-P", "-m", "isalab", *arguments]
        process = subprocess.Popen(command, env=environment, stdout=output, stderr=output, cwd=scratch)
    try:
        _wait_until(lambda: "is running at" in log.read_text() or process.poll() is not None, "the server")
        if process.poll() is not None:
            raise RuntimeError(f"The server did not start:\n{log.read_text()}")
        yield process, log.read_text()
    finally:
        process.terminate()
        process.wait(timeout=60)


def _wait_until(is_done: Callable[[], bool], what: str) -> None:
    deadline = time.monotonic() + 90
    while not is_done():
        if time.monotonic() > deadline:
            raise TimeoutError(f"Waited in vain for {what}.")
        time.sleep(0.2)
