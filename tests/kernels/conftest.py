import subprocess

import pytest

# The second kernel has LDS and scratch, and `heavy` needs enough registers to limit its occupancy.
HIP = """
#define KERNEL extern "C" __attribute__((global, amdgpu_flat_work_group_size(128, 128))) void
KERNEL scale(float *x, float a) { x[__builtin_amdgcn_workitem_id_x()] *= a; }
KERNEL gather(float *x, int n) {
  __attribute__((shared)) volatile float tile[3000];
  volatile float own[70];
  int t = __builtin_amdgcn_workitem_id_x();
  for (int i = 0; i < n; i++) { own[i] = x[i + t]; tile[t + i] = own[t]; }
  x[t] = tile[n];
}
KERNEL heavy() { asm volatile("v_mov_b32 v132, 0" ::: "v132"); }
"""


@pytest.fixture(scope="session")
def run(llvm_tool):
    def run_tool(tool, *arguments, **options):
        subprocess.run([llvm_tool(tool), *map(str, arguments)], check=True, **options)

    return run_tool


@pytest.fixture(scope="session")
def compiled(run, tmp_path_factory):
    """Clang's assembly (s), object (o) or code object (hsaco) for a target."""
    folder = tmp_path_factory.mktemp("compiled")
    (folder / "k.hip").write_text(HIP)

    def compile_for(target, kind="hsaco", wave64=False):
        text, unlinked, linked = (folder / f"{target}-{wave64}.{end}" for end in ("s", "o", "hsaco"))
        if not linked.exists():
            options = [
                "--offload-device-only",
                "-nogpuinc",
                "-nogpulib",
                "-O2",
                "-S",
                "-Wno-invalid-command-line-argument",
            ]
            options += ["-mwavefrontsize64"] * wave64
            run("clang", *options, f"--offload-arch={target}", folder / "k.hip", "-o", text)
            features = ["-mattr=+wavefrontsize64"] * wave64
            run(
                "llvm-mc",
                "-triple=amdgcn-amd-amdhsa",
                f"-mcpu={target}",
                *features,
                "-filetype=obj",
                text,
                "-o",
                unlinked,
            )
            run("ld.lld", "-shared", unlinked, "-o", linked)
        return {"s": text, "o": unlinked, "hsaco": linked}[kind]

    return compile_for


@pytest.fixture
def hand_written(write):
    """Assembly with a descriptor, but no metadata and no size."""

    def write_kernel(body, target="gfx942", name="k", registers=".amdhsa_next_free_vgpr 64", tail=""):
        offset = ".amdhsa_accum_offset 48\n" if target in ("gfx90a", "gfx942", "gfx950") else ""
        return write(
            "hand.s",
            f'.amdgcn_target "amdgcn-amd-amdhsa--{target}"\n.text\n.globl {name}\n.p2align 8\n'
            f".type {name},@function\n{name}:\n{body}\ns_endpgm\n.rodata\n.p2align 6\n.amdhsa_kernel {name}\n"
            f"{registers}\n.amdhsa_next_free_sgpr 16\n{offset}.end_amdhsa_kernel\n{tail}",
        )

    return write_kernel


@pytest.fixture
def assemble(run):
    def to_object(path, target="gfx942"):
        made = path.with_suffix(".o")
        run("llvm-mc", "-triple=amdgcn-amd-amdhsa", f"-mcpu={target}", "-filetype=obj", path, "-o", made)
        return made

    return to_object
