import os
import random
import re
from pathlib import Path

import pandas as pd
import pytest

import isalab
from isalab import IsalabError, example_kernel, read_kernels
from isalab.folders import GENERATED
from tools import build_elf_machines, build_example
from tools.benchmarks.kernel_resources import unequal_files
from tools.sample_inputs import code_object, compressed

TARGETS = ["gfx908", "gfx90a", "gfx942", "gfx1030", "gfx1100", "gfx1201", "gfx1250"]
GENERIC = ["gfx9-4-generic", "gfx10-3-generic", "gfx11-generic", "gfx12-generic"]


def resources(path):
    return read_kernels(path).drop(columns=["file", "code", "instructions"])


def refused(path, cause):
    with pytest.raises(IsalabError, match=cause) as caught:
        read_kernels(path)
    assert str(caught.value).startswith(str(path))


@pytest.fixture
def bundle(run, compiled, tmp_path):
    def make(*options, kind="hsaco", targets=("gfx942", "gfx1100")):
        path = tmp_path / f"bundle{len(options)}.{kind}"
        ids = ["host-x86_64-unknown-linux-gnu", *(f"hipv4-amdgcn-amd-amdhsa--{name}" for name in targets)]
        inputs = [f"--input={name}" for name in (os.devnull, *(compiled(target, kind) for target in targets))]
        file_type = "--type=s" if kind == "s" else "--type=o"
        run(
            "clang-offload-bundler",
            file_type,
            f"--targets={','.join(ids)}",
            *inputs,
            f"--output={path}",
            *options,
        )
        return path

    return make


@pytest.mark.parametrize(
    ("target", "wave64"), [*((name, False) for name in TARGETS + GENERIC), ("gfx1100", True)]
)
def test_clangs_kernels_read_as_llvm_reports_them(compiled, llvm, target, wave64):
    linked, text = compiled(target, wave64=wave64), compiled(target, "s", wave64)
    kernels = resources(linked)
    assert unequal_files(linked) == (1, 3, [])
    assert set(kernels["target"]) == {target}
    assert kernels["note"].isna().all()
    printed = [int(waves) for waves in re.findall(r"; Occupancy: (\d+)", text.read_text())]
    if target != "gfx12-generic":  # LLVM assumes a smaller register file than either of its members has.
        assert kernels["waves_per_simd"].tolist() == printed
    assert kernels["scratch_bytes"][1] >= 280 and kernels["lds_bytes"][1] == 12000
    dump = llvm("llvm-objdump", "-d", "--disassemble-symbols=gather", linked).stdout
    names = re.findall(r"^\t(\w+?)(?:_e32|_e64|_sdwa)?\b", dump[: dump.rindex("s_endpgm") + 9], re.M)
    assert isalab.profile_kernel(linked, "gather").listing["mnemonic"].tolist() == names
    assert read_kernels(linked)["instructions"][1] == len(names)
    # The assembler aligns loops with s_nop.
    written = isalab.profile_kernel(text, "gather").listing["mnemonic"]
    assert written[written != "s_nop"].tolist() == [name for name in names if name != "s_nop"]
    pd.testing.assert_frame_equal(resources(compiled(target, "o", wave64)), kernels)
    pd.testing.assert_frame_equal(resources(text), kernels)


@pytest.mark.parametrize("target", ["gfx803", "gfx1013"])
def test_a_target_without_instruction_tables_still_has_resources(compiled, target):
    kernels = read_kernels(compiled(target))
    assert unequal_files(compiled(target)) == (1, 3, [])
    assert kernels["instructions"].isna().all() and all(kernels["code"])
    assert kernels["waves_per_simd"].notna().all() == (target != "gfx1013")
    assert isalab.instruction_mix(compiled(target)).columns.tolist() == ["name", "target", "file"]
    for kind in ("hsaco", "s"):
        with pytest.raises(IsalabError, match=f"{target} has no instruction tables"):
            isalab.profile_kernel(compiled(target, kind), "scale")


def test_bundles_plain_compressed_as_text_and_inside_a_library(bundle, compiled, run, write, tmp_path):
    expected = pd.concat([resources(compiled(name)) for name in ("gfx942", "gfx1100")], ignore_index=True)
    plain, packed = bundle().read_bytes(), bundle("--compress").read_bytes()
    assert packed.startswith(b"CCOB")
    kinds = [plain, packed, compressed(plain, 1), compressed(plain, 2), bundle(kind="s").read_bytes()]
    for contents in kinds:
        pd.testing.assert_frame_equal(resources(write("one", contents)), expected)
    # A linker joins the bundles of its inputs, each aligned.
    joined = write("joined", b"".join(part + bytes(-len(part) % 4096) for part in kinds[:4]))
    host = write("host.s", f'.section .hip_fatbin,"a"\n.incbin "{joined}"\n')
    run("llvm-mc", "-triple=x86_64-linux", "-filetype=obj", host, "-o", tmp_path / "host.o")
    run("ld.lld", "-shared", tmp_path / "host.o", "-o", tmp_path / "lib.so")
    for name in ("host.o", "lib.so"):
        pd.testing.assert_frame_equal(
            resources(tmp_path / name), pd.concat([expected] * 4, ignore_index=True)
        )


@pytest.mark.slow
def test_a_host_program_that_clang_builds(compiled, run, write, tmp_path):
    launch = "struct dim3 { unsigned x, y, z; };\n"
    launch += 'extern "C" int hipLaunchKernel(const void*, dim3, dim3, void**, unsigned long, void*);'
    source = write("main.hip", launch + compiled("gfx942").with_name("k.hip").read_text())
    options = ["-nogpuinc", "-nogpulib", "-O2", "--offload-arch=gfx1100", "--offload-arch=gfx942"]
    expected = pd.concat([resources(compiled(name)) for name in ("gfx1100", "gfx942")], ignore_index=True)
    for more in (["-c"], ["-c", "--offload-compress"], ["-S"]):
        run("clang", *options, *more, source, "-o", tmp_path / "main")
        pd.testing.assert_frame_equal(resources(tmp_path / "main"), expected)
    run("clang", *options, "-c", "-fgpu-rdc", source, "-o", tmp_path / "main")
    refused(tmp_path / "main", "not linked yet")


def test_the_triple_that_triton_writes(write):
    triple = "amdgpu9.42-amd-amdhsa-unknown-gfx942:xnack-"
    text = example_kernel().read_text().replace("amdgcn-amd-amdhsa--gfx942", triple)
    for contents in (text, code_object(["k"], target=triple)):
        assert read_kernels(write("k", contents))["target_id"].item() == "gfx942:xnack-"


@pytest.mark.slow
def test_debians_rocrand(llvm_tool):
    llvm_tool("llvm-readelf")
    library = next(Path("/usr/lib").glob("*/librocrand.so.1"), None)
    if not library:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("needs Debian's librocrand1")
    _, kernels, unequal = unequal_files(library)
    assert kernels > 100 and unequal == []


def test_hand_written_kernels_take_what_the_metadata_lacks_from_the_descriptor(hand_written, assemble):
    text = hand_written("v_mov_b32 v0, 0", tail=".text\n.p2align 8\n")
    for path in (text, assemble(text)):
        row = read_kernels(path).iloc[0]
        assert row[["vgprs", "agprs", "arch_vgprs", "instructions", "wave"]].tolist() == [64, 16, 48, 2, 64]
        assert row["sgprs"] is pd.NA


def test_occupancy_follows_the_descriptor_where_the_metadata_disagrees(write, assemble):
    changed = re.sub(r"next_free_vgpr \d+", "next_free_vgpr 256", example_kernel().read_text())
    text = write("k.s", re.sub(r"sgpr_count: +\d+", "sgpr_count: 112", changed))
    for path in (text, assemble(text)):
        row = read_kernels(path).iloc[0]
        assert (row["vgprs"], row["sgprs"]) == (read_kernels(example_kernel())["vgprs"][0], 112)
        assert row["waves_per_simd"] == 2 and "allocates 256" in row["note"]


@pytest.mark.parametrize(
    "change",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.replace("\t", "    ").rstrip(),
        lambda text: text.replace(
            "; %bb.0:", ".loc 1 2 3 ; k.py:2\n/* s_nop 0\ns_nop 0 */ // it's \"s_nop 0\nx = 4"
        ),
    ],
)
def test_assembly_as_people_save_it(write, change):
    path = write("my kernel.amdgcn", change(example_kernel().read_text()))
    pd.testing.assert_frame_equal(resources(path), resources(example_kernel()))
    assert read_kernels(path)["instructions"].equals(read_kernels(example_kernel())["instructions"])


@pytest.mark.parametrize(
    ("contents", "cause"),
    [
        (b"", "empty"),
        (b"\x89PNG\r\n\x1a\n\0\0", "not a code object"),
        (b".version 8.0\n.target sm_90\n", "not a code object"),
        (
            b"\nk.co:\tfile format elf64-amdgpu\n",
            "a listing or assembly that names no target, give the target",
        ),
        (b"BC\xc0\xde\x35\x14", "bitcode"),
        (b"version https://git-lfs.github.com/spec/v1\n", "LFS"),
        (".text".encode("utf-16"), "UTF-16"),
        (b"\x7fELF\x01\x01" + bytes(80), "64-bit"),
        (b"CCOB\x09\0\x01\0" + bytes(40), "version 9"),
        (b"__CLANG_OFFLOAD_BUNDLE__" + b"\xff" * 8, "cut short"),
        (compressed(bytes(100), 2, size=2**31), "the limit is 1 GiB"),
        (compressed(bytes(10**6), 2, size=10), "size and checksum"),
        (compressed(compressed(b"x", 2), 2), "must hold a plain bundle"),
        (b'.amdgcn_target "amdgcn-amd-amdhsa--gfx942"\n.macro m\n', "line 2: this has no .endm"),
        (b'.amdgcn_target "gfx942"\n.amdgpu_metadata\n' + b"- " * 5000 + b"\n.end_amdgpu_metadata", "YAML"),
        (b'.amdgcn_target "gfx942"\n.amdgpu_metadata\namdhsa.kernels: [1]\n.end_amdgpu_metadata', "damaged"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_foreign_file_gets_an_error_that_names_it(write, contents, cause):
    refused(write("k.hsaco", contents), cause)


def test_a_missing_file_and_a_host_program(tmp_path, llvm_tool):
    refused(tmp_path / "gone.co", "No such file")
    refused(Path(llvm_tool("llvm-mc")), "no AMD GPU code")
    with pytest.raises(IsalabError, match="Expected the path"):
        read_kernels(b"\x7fELF")


def test_a_file_cut_anywhere_gets_an_error_that_names_it(compiled, bundle, write):
    for whole in (
        compiled("gfx942"),
        compiled("gfx942", "s"),
        bundle(),
        bundle("--compress"),
        bundle(kind="s"),
    ):
        data = whole.read_bytes()
        for size in range(1, len(data) - 100, len(data) // 40):
            refused(write("cut", data[:size]), ".")


def test_damage_never_gives_another_kind_of_error(compiled, write):
    chance, outcomes = random.Random(6), set()
    for kind in ("hsaco", "o", "s"):
        for _ in range(100):
            data = bytearray(compiled("gfx942", kind).read_bytes())
            for _ in range(12):
                data[chance.randrange(len(data))] = chance.choice([0, 255, chance.randrange(256)])
            path = write("damaged", bytes(data))
            try:
                outcomes.add(len(read_kernels(path)) > 0)
            except IsalabError as error:
                assert str(error).startswith(str(path))
                outcomes.add(False)
    assert outcomes == {True, False}


@pytest.mark.slow
def test_the_example_and_the_table_of_machines_equal_a_rebuild(llvm_tool):
    llvm_tool("clang")
    assert build_example.build() == example_kernel().read_text()
    assert build_elf_machines.build() == (GENERATED / "elf_machines.csv").read_text()
