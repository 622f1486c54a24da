import pytest

from isalab.sources.kernels.elf import Elf


@pytest.fixture
def llvm_text(llvm, tmp_path):
    """The bytes that llvm-mc puts in `.text`, or None if it refuses the source."""

    def assemble(text, target="gfx942"):
        flags = ("-triple=amdgcn-amd-amdhsa", f"-mcpu={target}", "-filetype=obj", f"-I{tmp_path}")
        if llvm("llvm-mc", *flags, "-o", tmp_path / "out.o", text=text + "\n").returncode:
            return None
        elf = Elf(memoryview((tmp_path / "out.o").read_bytes()))
        return bytes(elf.contents(elf.section_names().index(".text")))

    return assemble
