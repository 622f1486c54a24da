import pandas as pd
import pytest

import isalab

READERS = [
    (
        isalab.read_enums,
        "// {}\n",
        '#ifndef A\n#define A\ndef E : I32Enum<"E", "",\n  [I32EnumCase<"a", 1>]>;\n#endif\n',
    ),
    (isalab.read_formats, "# {}\n", "class Fmt:\n  FMT_NUM_F16 = auto()\nFMT_BITS = {Fmt.FMT_NUM_F16: 16}\n"),
    (isalab.read_capabilities, "# {}\n", "CACHED_ASM_CAPS = \\\n  {(9, 4, 2): {'HasMFMA': True}}\n"),
]


@pytest.mark.parametrize(("reader", "comment", "text"), READERS)
def test_a_file_reads_alike_however_it_was_saved(write, monkeypatch, tmp_path, reader, comment, text):
    expected = reader(write("clean", text))
    saved = [
        text.replace("\n", "\r\n").encode(),
        text.encode("utf-8-sig"),
        text.replace("  ", "\t").encode(),
        text.rstrip().encode(),
        (comment.format("größe ✓") + text).encode(),
        (comment.format("größe") + text).encode("cp1252"),
    ]
    monkeypatch.setenv("HOME", str(tmp_path))
    for content in saved:
        write("my file", content)
        pd.testing.assert_frame_equal(reader("~/my file"), expected)


@pytest.mark.parametrize("reader", [reader for reader, _, _ in READERS])
@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b" \n", "empty"),
        (b"\n<!DOCTYPE html><html>", "HTML page"),
        ("x = 1".encode("utf-16"), "UTF-16"),
        (None, "No such file"),
    ],
)
def test_the_wrong_kind_of_file_is_named(write, tmp_path, reader, content, cause):
    path = tmp_path / "wrong.txt" if content is None else write("wrong.txt", content)
    with pytest.raises(isalab.IsalabError, match=f"wrong.txt: .*{cause}"):
        reader(path)
