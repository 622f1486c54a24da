from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import pytest

from isalab import IsalabError, IsalabWarning, example_kernel, instruction_mix, profile_kernel, read_kernels
from isalab.kernels import folders as kernel_folders
from isalab.machine_code.forms import Form

NAMES = ["k0", "k1", "k2", "k3"]


@pytest.fixture
def folder(write, tmp_path, monkeypatch):
    monkeypatch.setattr(kernel_folders, "_TASK_BYTES", 1)
    for name in NAMES:
        write(f"build/{name}/kernel.s", example_kernel().read_text().replace("gemm_fp8", name))
    write("build/host.s", "main:\n  ret\n")
    write("build/notes.txt", "notes")
    write("build/k0/kernel.co.orig", b"\x7fELF")
    return tmp_path / "build"


def test_a_bad_file_is_reported_and_the_rest_are_kept(folder, write):
    bad = [write("build/cut.co", b"\x7fELF\x02\x01"), write("build/k1/foreign.hsaco", "text")]
    (folder / "link.s").symlink_to(folder / "k0/kernel.s")
    for read in (read_kernels, instruction_mix):
        with pytest.warns(IsalabWarning, match=r"2 of 7 files(?s:.*)cut\.co: cut short"):
            kernels = read(folder)
        assert kernels["name"].tolist() == NAMES
        assert list(kernels.attrs["errors"]) == list(map(str, bad))


def test_a_folder_without_kernels_is_an_error(write):
    with pytest.raises(IsalabError, match=r"no file in this folder(?s:.*)a\.co: the file is empty"):
        read_kernels(write("empty/a.co", "").parent)


@pytest.mark.slow
def test_processes_and_a_users_executor_give_the_same_frame(folder, monkeypatch):
    expected = read_kernels(folder)
    with ThreadPoolExecutor(3) as pool:
        pd.testing.assert_frame_equal(read_kernels(folder, executor=pool), expected)
        assert pool.submit(int, "1").result() == 1  # It is the user's to shut down.
    monkeypatch.setattr(kernel_folders, "_PROCESS_BYTES", 0)
    pd.testing.assert_frame_equal(read_kernels(folder), expected)


@pytest.mark.slow
def test_a_dask_cluster(folder, write):
    distributed = pytest.importorskip("distributed")
    write("build/cut.co", b"\x7fELF")
    options = {
        "n_workers": 2,
        "threads_per_worker": 1,
        "host": "127.0.0.1",
        "dashboard_address": "127.0.0.1:0",
    }
    with distributed.Client(**options) as client, pytest.warns(IsalabWarning, match="cut.co"):
        pd.testing.assert_frame_equal(
            instruction_mix(folder, executor=client.get_executor()), instruction_mix(folder)
        )
        assert sum(client.run(lambda dask_worker: dask_worker.state.executed_count).values()) == 6


def test_progress_counts_files(folder, capsys, monkeypatch):
    monkeypatch.setattr(kernel_folders, "_QUIET_SECONDS", 0)
    read_kernels(folder, progress=False)
    assert capsys.readouterr().err == ""
    read_kernels(folder)
    assert "5/5" in capsys.readouterr().err


def test_the_mix_scan_prints_no_instruction_and_agrees_with_the_listing(compiled, monkeypatch):
    path = compiled("gfx1201")
    listed = profile_kernel(path, "gather").listing
    monkeypatch.delattr(Form, "text")
    for by in ("group", "mnemonic"):
        row = instruction_mix(path, by).set_index("name").drop(columns=["target", "file"]).loc["gather"]
        assert row[row > 0].to_dict() == listed[by].value_counts().to_dict()
