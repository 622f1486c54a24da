import io
import json
import re
import subprocess
import sys

import pandas as pd
import pytest

import isalab
from isalab import cli
from isalab.cli.output import Answer, render

MFMA = "v_mfma_f32_16x16x16_f16 v[10:13], a[2:3], v[4:5], v[6:9]"


@pytest.fixture
def run(capsys, write):
    example = isalab.example_kernel()
    paths = {"PATH": example, "OLD": example, "NEW": example.with_name("gemm_fp8_prefetch.s")}
    paths["FAULTY"] = write("two/faulty.s", example.read_text().replace("s_waitcnt", "; s_waitcnt"))
    paths["FOLDER"] = write("two/copy.s", example.read_text()).parent
    paths["BARE"] = write("bare.s", "s_nop 0\n")

    def run(line, status=0):
        words = [str(paths.get(word, word)) for word in line.split()]
        assert cli.main(words) == status
        return capsys.readouterr()

    return run


@pytest.mark.slow
def test_each_example_of_the_manual_has_the_same_rows_as_csv_and_json(run, root):
    manual = (root / "docs/command_line.md").read_text(encoding="utf-8")
    examples = re.findall(r"^\| `isalab ((?!lab|notebooks|app|handouts).*?)`", manual, re.MULTILINE)
    assert len(examples) == 13
    for line in examples:
        line = line.replace("lint PATH", "lint FAULTY")
        assert len(run(line).out.splitlines()) > 1
        records = json.loads(run(f"{line} --json").out)
        records = records["example"] if line.startswith("describe") else records
        table = pd.read_csv(io.StringIO(run(f"{line} --csv").out))
        assert (len(records), list(records[0])) == (len(table), list(table.columns))


@pytest.mark.parametrize(
    ("line", "advice"),
    [
        ("decode gfx942 0a00cdd302091a0c", "Give --order bytes or --order dwords."),
        ("why FOLDER", "Give --name or --target."),
        ("lint BARE", "give --target."),
    ],
)
def test_advice_names_flags_and_not_keywords(run, line, advice):
    assert run(line, status=1).err.endswith(f"{advice}\n")


@pytest.mark.parametrize(
    ("line", "wanted"),
    [
        ("compare MI300X MI355X", "FNUZ to OCP"),
        ("compare gfx90a gfx942 --table matrix", "v_mfma_f32_32x32x8f16"),
        ("decode gfx942 D3CD000A 0C1A0902", MFMA),
        ("decode gfx942 D3CD000A 0C1A0902 --fields", "a[2:3]: 2 AGPRs"),
        ("enum Gfx12CachePolicy 27", "scope_sys|lu"),
        ("enum Gfx12CachePolicy scope_sys|lu", "0x1b"),
        ("enum MFMAPermB", "bcast_first_32"),
        ("peak MI300X bf16", "1307.4"),
        ("kernels PATH", "gemm_fp8"),
        ("port PATH gfx950", "FP8 flavour"),
        ("port PATH gfx942 --check", "No findings in 1 kernel."),
    ],
)
def test_answers(run, line, wanted):
    assert wanted in run(line).out


def test_gemm_passes_each_size_in_its_place(run):
    (row,) = json.loads(run("gemm MI300X 16 4096 512 bf16 --batch 3 --json").out)
    assert [row[name] for name in ("m", "n", "k", "batch")] == [16, 4096, 512, 3]


def test_check_fails_on_a_finding(run):
    assert "FP8 flavour" in run("port PATH gfx950 --check", status=3).out


@pytest.mark.parametrize(
    ("flag", "data"),
    [("", b"\xef\xbb\xbf0a 00 cd d3\r\n02 09 1a 0c"), ("--binary", bytes.fromhex("0a00cdd302091a0c"))],
)
def test_decode_reads_standard_input(run, monkeypatch, flag, data):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(data), "cp1252"))
    assert MFMA in run(f"decode gfx942 {flag}").out


@pytest.mark.parametrize(
    "line", ["decode gfx942 zz", "peak MI3000", "kernels no/such/file", "gemm MI300X 0 1 1 bf16", "enum Nope"]
)
def test_bad_input_gets_one_line(run, line):
    printed = run(line, status=1)
    assert (printed.out, printed.err.count("\n")) == ("", 1)


def test_bad_arguments_get_one_line(capsys):
    with pytest.raises(SystemExit, match="2"):
        cli.main(["gemm", "MI300X", "many"])
    assert capsys.readouterr().err.count("\n") == 1


def test_a_name_stays_text():
    answer = Answer(pd.DataFrame({"name": ["=1+1", "\x1b[2J"], "sign": [-1, 1]}))
    assert render(answer, "csv").splitlines()[1] == "'=1+1,-1"
    assert "\x1b" not in render(answer, "table")
    assert json.loads(render(answer, "json"))[0]["name"] == "=1+1"


def test_a_closed_pipe_is_no_error():
    command = [sys.executable, "-m", "isalab", "peak", "MI300X"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)


def test_kernels_can_be_piped_in(run, monkeypatch):
    def pipe(data):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(data)))

    for command in ("kernels {}", "port {} gfx950"):
        pipe(isalab.example_kernel().read_bytes())
        assert run(command.format("-")).out == run(command.format("PATH")).out
    pipe(b"")
    assert run("kernels -", status=1).err.startswith("isalab: stdin: ")
