"""Fuzzes one reader with atheris, which is no dependency of isalab: `pip install atheris`.

python -m tools.fuzz_readers READER CORPUS [libFuzzer's flags, such as -max_total_time=200]

CORPUS is a folder. It gets the sample inputs, and keeps those that the fuzzer finds; add real files to it.
Anything but a result or an IsalabError ends the run, as do 30 s or 2 GB for one input.
"""

import gc
import sys
import tempfile
import warnings
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from types import FunctionType

import isalab
from tools import sample_inputs as samples


def _enums(path: Path) -> None:
    for name in isalab.read_enums(path)["enum"].unique()[:1]:
        found = isalab.enum(name, path)
        found.parse(found.format(int(found.cases["value"].iloc[-1])))


def _python_table(path: Path) -> None:
    (isalab.read_formats if b"Fmt" in path.read_bytes() else isalab.read_capabilities)(path)


def _hex(path: Path) -> None:
    text = path.read_text(encoding="utf-8", errors="replace")
    isalab.decode(text, "gfx942", order=(None, "bytes", "dwords")[len(text) % 3])


def _kernels(path: Path) -> None:
    kernel = isalab.read_kernels(path).iloc[0]
    with suppress(isalab.IsalabError):
        isalab.profile_kernel(kernel)
    isalab.check_port(kernel, "gfx1201")


_MODULES = ("isalab.sources", "isalab.machine_code.hex_input", "isalab.porting.kernel", "isalab.porting.port")
_OBJECT = samples.code_object(["a", "b"])
_BUNDLE = samples.bundle(_OBJECT)
_DUMPS = [b"0x0a;0x00\n.byte 0xcd,0xd3 # a", b"; encoding: [0x0a,0x00]", b"10: 0a 00\nD3CD000A 0C1A0902"]
# What to do with a file, and the files to start from.
READERS: dict[str, tuple[Callable[[Path], object], list[bytes]]] = {
    "tablegen": (_enums, [samples.tablegen(2), samples.generated_enums(2)]),
    "python": (_python_table, [samples.capabilities(2), samples.formats(2)]),
    "hex": (_hex, [samples.objdump_listing(2), *_DUMPS]),
    "assembly": (_kernels, [samples.assembly(1), samples.text_bundle({"hip": samples.HAND_WRITTEN})]),
    "code_object": (_kernels, [_OBJECT, _BUNDLE, samples.compressed(_BUNDLE), samples.host_binary(_BUNDLE)]),
}


def main() -> None:
    if len(sys.argv) < 3 or sys.argv[1] not in READERS:
        sys.exit(f"{__doc__}\nREADER is one of {', '.join(READERS)}.")
    atheris = import_module("atheris")
    (read, seeds), corpus = READERS[sys.argv[1]], Path(sys.argv[2])
    corpus.mkdir(parents=True, exist_ok=True)
    warnings.simplefilter("ignore", isalab.IsalabWarning)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "input")

        def attempt(data: bytes) -> None:
            path.write_bytes(data)
            with suppress(isalab.IsalabError):
                read(path)

        for number, seed in enumerate(seeds):
            (corpus / f"sample{number}").write_bytes(seed)
            attempt(seed)  # Loads the modules that are imported late, so that they are instrumented too.
        _instrument(atheris.instrument_func)
        flags = ["-timeout=30", "-rss_limit_mb=2000", f"-artifact_prefix={corpus}-", "-print_final_stats=1"]
        atheris.Setup([sys.argv[0], *flags, *sys.argv[2:]], atheris.instrument_func(attempt))
        atheris.Fuzz()


def _instrument(instrument: Callable[[FunctionType], object]) -> None:
    """Only the readers: coverage of pandas would slow each run and lead the fuzzer nowhere."""
    for function in gc.get_objects():
        if isinstance(function, FunctionType) and (function.__module__ or "").startswith(_MODULES):
            instrument(function)


if __name__ == "__main__":
    main()
