"""What some tests need beyond the package. They skip without it, and fail without it when CI=true."""

import csv
import gzip
import os
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    """Plain `pytest` leaves out the slow tests, such as all that drive a browser or run the lessons."""
    # In CI's three processes, a long file that starts last would leave the others idle.
    long = {item.path for item in items if {"package_index", "chromium"} & set(item.fixturenames)}
    items.sort(key=lambda item: item.path not in long)
    for item in items:
        if {"chromium", "exported"} & set(item.fixturenames):
            item.add_marker(pytest.mark.slow)
        if item.get_closest_marker("slow") and os.environ.get("CI") != "true" and not config.option.markexpr:
            item.add_marker(pytest.mark.skip(reason="slow; set CI=true or pass -m slow to run it"))


def require(found, what):
    if not found:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(f"needs {what}")
    return found


@pytest.fixture(scope="session")
def root():
    return ROOT


@pytest.fixture(scope="session")
def shared():
    folder = ROOT.parent / "shared"
    require((folder / "upstream").is_dir(), "the inputs in ../shared")
    return folder


@pytest.fixture(scope="session")
def shared_rows(shared):
    def read(name):
        with (gzip.open if name.endswith(".gz") else open)(shared / name, "rt", newline="") as file:
            return list(csv.DictReader(file))

    return read


@pytest.fixture(scope="session")
def llvm_tool():
    """The path of an LLVM 22 program, which Debian and conda-forge both install as NAME-22."""
    return lambda name: require(shutil.which(f"{name}-22"), f"{name}-22 on PATH")


@pytest.fixture(scope="session")
def llvm(llvm_tool):
    def run(tool, *arguments, text=""):
        return subprocess.run(
            [llvm_tool(tool), *map(str, arguments)], input=text, text=True, capture_output=True
        )

    return run


@pytest.fixture(scope="session")
def llvm_headers(llvm_tool):
    folder = Path(llvm_tool("llvm-mc")).resolve().parent.parent / "include"
    require((folder / "llvm/MC/MCInstrInfo.h").is_file(), "LLVM 22's headers")
    return folder


@pytest.fixture(scope="session")
def mlir_headers(llvm_tool):
    folder = Path(llvm_tool("mlir-tblgen")).resolve().parent.parent / "include"
    require((folder / "mlir/IR/EnumAttr.td").is_file(), "MLIR 22's .td files")
    return folder


@pytest.fixture(scope="session")
def od():
    def run(options, code=b""):
        done = subprocess.run(["od", *options.split()], input=code, capture_output=True, check=True)
        return done.stdout.decode()

    version = shutil.which("od") and subprocess.run(["od", "--version"], capture_output=True).stdout
    require(version and b"GNU" in version, "GNU od on PATH")
    return run


@pytest.fixture(scope="session")
def chromium():
    return require(shutil.which("chromium") or shutil.which("chromium-browser"), "Chromium on PATH")


@pytest.fixture(scope="session")
def package_index():
    """Installing into a new environment downloads every dependency, so only CI does it unasked."""
    if os.environ.get("CI") != "true":
        pytest.skip("installs from the package index; set CI=true to run it")


@pytest.fixture
def write(tmp_path):
    def write_file(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write_file
