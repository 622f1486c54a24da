"""Drives a real `isalab lab` in headless Chromium, for the browser tests and the screenshots."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import urlsplit

from playwright.sync_api import Locator, Page, sync_playwright

_QUIET_CHROMIUM = ["--disable-quic", "--disable-background-networking", "--disable-component-update"]
_SETTINGS = {
    # Every cell is in the page at once, so that locators find the views that are scrolled away.
    "@jupyterlab/notebook-extension:tracker": {"windowingMode": "none"},
    "@jupyterlab/apputils-extension:notification": {"fetchNews": "false", "checkForUpdates": False},
}


@dataclass
class Lab:
    page: Page
    server: dict[str, object]  # What Jupyter reports of itself: its address, token and folder.
    errors: list[str] = field(default_factory=list)
    outside_requests: list[str] = field(default_factory=list)

    def command(self, name: str, **arguments: object) -> object:
        script = "async ([name, args]) => (await jupyterapp.commands.execute(name, args)) === true"
        return self.page.evaluate(script, [name, arguments])

    def run_all(self) -> bool:
        """False if a cell raised."""
        self.page.wait_for_function(
            "window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel?.status === 'idle'",
            timeout=90_000,
        )
        return bool(self.command("notebook:run-all-cells"))

    def view(self, class_name: str) -> Locator:
        return self.page.locator(f".isalab-{class_name}").first

    def set_theme(self, theme: str) -> None:
        self.command("apputils:change-theme", theme=theme)
        self.page.locator(f'body[data-jp-theme-name="{theme}"]').wait_for(state="attached")
        self.page.locator("#jupyterlab-splash").wait_for(state="detached")


@contextmanager
def open_lab(chromium: str, scratch: Path, notebook: str | None = None, height: int = 900) -> Iterator[Lab]:
    """Opens one of the bundled notebooks, or else the page that `isalab lab` starts on."""
    with _server(scratch) as server, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=_QUIET_CHROMIUM)
        page = browser.new_page(viewport={"width": 1280, "height": height})
        lab = Lab(page, server)
        address = urlsplit(str(server["url"])).netloc

        def note_request(url: str) -> None:
            if url.startswith("http") and urlsplit(url).netloc != address:
                lab.outside_requests.append(url)

        page.on("request", lambda request: note_request(request.url))
        page.on("pageerror", lambda error: lab.errors.append(str(error)))
        page.on(
            "console", lambda message: lab.errors.append(message.text) if message.type == "error" else None
        )
        path = f"lab/tree/{notebook}" if notebook else ""
        page.goto(f"{server['url']}{path}?token={server['token']}")
        yield lab
        browser.close()


@contextmanager
def _server(scratch: Path) -> Iterator[dict[str, object]]:
    names = (
        "JUPYTER_CONFIG_DIR",
        "JUPYTER_DATA_DIR",
        "JUPYTER_RUNTIME_DIR",
        "JUPYTERLAB_WORKSPACES_DIR",
        "IPYTHONDIR",
    )
    folders = {name: scratch / name.lower() for name in (*names, "JUPYTERLAB_SETTINGS_DIR")}
    for plugin, settings in _SETTINGS.items():
        path = folders["JUPYTERLAB_SETTINGS_DIR"] / f"{plugin.replace(':', '/')}.jupyterlab-settings"
        path.parent.mkdir(parents=True)
        path.write_text(json.dumps(settings))
    command = [sys.executable, "-m", "isalab", "lab", "--no-browser", str(scratch / "my notebooks")]
    command += ["--LabApp.expose_app_in_browser=True", "--LabApp.extension_manager", "readonly"]
    log = scratch / "server.log"
    with log.open("w") as output:
        environment = os.environ | {name: str(folder) for name, folder in folders.items()}
        process = subprocess.Popen(command, env=environment, stdout=output, stderr=output, cwd=scratch)
    try:
        deadline = time.monotonic() + 90
        while "is running at" not in log.read_text():
            if process.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError(f"JupyterLab did not start:\n{log.read_text()}")
            time.sleep(0.2)
        yield json.loads(next(folders["JUPYTER_RUNTIME_DIR"].glob("jpserver-*.json")).read_text())
    finally:
        process.terminate()
        process.wait(timeout=60)
