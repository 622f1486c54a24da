"""Each reader, with each way to save a file and each way for it to be wrong."""

import gzip
import os
import re
import warnings

import pytest

import isalab
from isalab import IsalabError
from tools import sample_inputs as samples


def tabs(width):
    return lambda data: re.sub(rb"(?m)^ +", lambda spaces: spaces[0].replace(b" " * width, b"\t"), data)


SAVED = {
    "CRLF": lambda data: data.replace(b"\n", b"\r\n"),
    "CR": lambda data: data.replace(b"\n", b"\r"),
    "byte-order mark": lambda data: b"\xef\xbb\xbf" + data,
    "tabs of 8": lambda data: tabs(8)(data) if b"def get" not in data else data,  # Python forbids the mix.
    "tabs of 4": tabs(4),
    "tabs of 2": tabs(2),
    "spaces for tabs": lambda data: data.expandtabs(),
    "trailing spaces": lambda data: data.replace(b"\n", b" \t\n"),
    "no final newline": lambda data: data.rstrip(),
    "blank lines around": lambda data: b"\n\n" + data + b"\n\n",
}
WRONG = {
    "the file is empty": [b"", b" \r\n", b"\xef\xbb\xbf"],
    "an HTML page": [
        b'\n\n\n\n<!DOCTYPE html>\n<html lang="en" data-color-mode="auto"><head>',
        b"\xef\xbb\xbf<HTML><BODY>Sign in</BODY></HTML>",
        b'<!-- saved from url=(0014)about:internet -->\r\n<html lang="en">',
        b'<?xml version="1.0"?>\n<!DOCTYPE html PUBLIC "-//W3C//DTD XHTML 1.0 Strict//EN" "">',
    ],
    "GitHub's page as JSON": [b'{"payload":{"allShortcutsEnabled":false}}'],
    "a server's error": [b"404: Not Found", b"429: Too Many Requests\n"],
    "Git LFS pointer": [b"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 12\n"],
    "compressed with gzip": [gzip.compress(b"x", mtime=0)],
    "a PDF": [b"%PDF-1.7\n"],
    "a static library": [b"!<arch>\n/               0           0     0     0       4         `\n\0\0\0\0"],
}
# Readers that take the same files.
FAMILIES = [
    {"td", "td include", "cpp.inc"},
    {"xml", "zip", "overlay"},
    {"assembly", "hand-written", "text bundle", "profile", "port check", "code object", "bundle"}
    | {"compressed", "compressed v1", "host binary"},
]


def refusal(reader, path):
    with pytest.raises(IsalabError) as caught:
        reader.read(path)
    return str(caught.value)


def test_a_file_reads_alike_however_it_was_saved(reader, write, tmp_path, monkeypatch):
    expected = reader.read(write(reader.name, reader.content))
    saved = {name: change(reader.content) for name, change in SAVED.items() if reader.is_text}
    if reader.comment:
        note = reader.comment.format('größe ✓ 行列 \u2028 it\'s "<html>"') + "\n"
        saved["comments"] = note.encode() + reader.content + note.encode()
    for name, content in saved.items():
        assert reader.read(write(reader.name, content)) == expected, name
    monkeypatch.setenv("HOME", str(tmp_path))
    write(f"my files/größe (1) {reader.name.upper()}", reader.content)
    assert reader.read(f"~/my files/größe (1) {reader.name.upper()}") == expected
    assert reader.read(write("download", reader.content)) == expected


def test_a_wrong_file_is_named_with_its_cause(reader, write):
    for cause, contents in WRONG.items():
        for content in contents:
            path = write(reader.name, content)
            assert re.match(f"{re.escape(str(path))}: .*{cause}", refusal(reader, path)), content
    if reader.is_text and not reader.name.endswith(".xml"):
        assert "UTF-16" in refusal(reader, write(reader.name, reader.content.decode().encode("utf-16")))
        path = write(reader.name, b"\r\n" + "µs".encode("cp1252") + reader.content)
        assert re.match(
            f"{re.escape(str(path))}: line 2 is not UTF-8.* Save it as UTF-8", refusal(reader, path)
        )


def test_another_readers_file_is_refused_by_name(reader, readers, write, request):
    own = request.node.callspec.params["reader"]
    family = next((family for family in FAMILIES if own in family), {own})
    for kind in readers.keys() - family:
        path = write(reader.name, readers[kind].content)
        assert refusal(reader, path).startswith(str(path)), kind


@pytest.mark.parametrize(
    "kind", ["td", "capabilities", "formats", "zip", "overlay", "bundle", "timings", "device"]
)
def test_a_path_that_leads_to_no_file(readers, kind, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "folder").mkdir()
    (tmp_path / "loop").symlink_to("loop")
    causes = {
        "gone.txt": r"gone\.txt: cannot be read \(No such file",
        "~no-such-user/a": "~no-such-user/a: cannot be read",
        "x" * 5000: "cannot be read",
        "loop": "loop: cannot be read",
        "folder": "folder: ",
        os.devnull: os.devnull,
        "https://example.invalid/a.td": "a web address",
        "a\0b": "Expected the path",
        " ": "Expected the path",
        "two\nlines": "Expected the path|names no target",
        3: "Expected the path",
    }
    for path, cause in causes.items():
        assert re.search(cause, refusal(readers[kind], path)), path


@pytest.mark.slow
def test_a_file_cut_at_any_point_is_whole_or_refused(reader, write):
    data = reader.content
    expected = reader.read(write(reader.name, data))
    # Every byte of a small file. Of a large one, a sample, and the start of its lines that join parts.
    marks = (
        mark.start() + shift for mark in re.finditer(rb"# __|\.\w*metadata", data) for shift in range(48)
    )
    sizes = range(len(data)) if len(data) < 1500 else {*range(0, len(data), len(data) // 60), *marks}
    for size in sizes:
        path = write(reader.name, data[:size])
        try:
            with warnings.catch_warnings(action="error"):
                assert reader.read(path) == expected or reader.hides_cut(data[:size]), data[:size][-60:]
        except IsalabError as error:
            # An include that is cut before its first statement shows in the file that needs it.
            assert str(path) in str(error) or "main.td" in str(error)


def test_bundles_in_a_row_that_are_cut_inside_the_next_one(readers, write):
    for kind in ("bundle", "compressed", "compressed v1"):
        one = readers[kind].content
        assert len(isalab.read_kernels(write("k", one + bytes(7) + one + bytes(9)))) == 6
        for size in range(1, 40):
            with pytest.raises(IsalabError, match="cut short"):
                isalab.read_kernels(write("k", one + bytes(7) + one[:size]))


def test_a_generated_file_without_namespaces_that_is_cut_inside_an_enum(write):
    text = re.sub(rb".*namespace.*", b"", samples.generated_enums(2))
    with pytest.raises(IsalabError, match="Level1 has no function to parse it"):
        isalab.read_enums(write("a.inc", text[: text.index(b"::std::optional<Level1>")]))


def test_timings_with_a_row_of_totals_or_in_a_fence(readers, write):
    reader = readers["timings"]
    expected = reader.read(write("t.csv", reader.content))
    for content in (reader.content + b"Total,33,12288,1536,364.5", b"```csv\n" + reader.content + b"```"):
        assert reader.read(write("t.csv", content)) == expected


def test_a_folder_reports_a_failed_download_whatever_its_suffix(write):
    write("build/good.s", samples.assembly(1))
    page = write("build/page.s", WRONG["an HTML page"][0])
    with pytest.warns(isalab.IsalabWarning, match="page.s: this is an HTML page"):
        assert list(isalab.read_kernels(page.parent).attrs["errors"]) == [str(page)]


@pytest.mark.parametrize("name", ["report.HTML", "report.md", "device.json"])
def test_a_path_to_write_to(name, tmp_path, monkeypatch):
    def save(path):
        if name.endswith("json"):
            return isalab.custom_device("MI300X").save(path)
        return isalab.export(isalab.check_port(isalab.example_kernel(), "gfx950"), path)

    monkeypatch.setenv("HOME", str(tmp_path))
    save(f"~/my größe {name}")
    assert (tmp_path / f"my größe {name}").read_text(encoding="utf-8").strip()
    (tmp_path / name).mkdir()
    for path in (f"~/gone/{name}", f"~/{name}", f"~no-such-user/{name}"):
        with pytest.raises(IsalabError, match=f"{name}: cannot be written"):
            save(path)
    with pytest.raises(IsalabError, match="Expected the path"):
        save(f"a\0{name}")
