"""The markers, on answers as students give them. Lessons 8 to 11 are in test_assembly.py."""

import math
import runpy
import subprocess
import sys
from fractions import Fraction

import lxml.html
import numpy as np
import pandas as pd
import pytest

import isalab
from isalab import course
from isalab.course.marking import exercises

MFMA = isalab.mma("v_mfma_f32_16x16x16_f16", "gfx942")


def solved(name):
    space = {"isalab": isalab, "np": np}
    exec(exercises()[name].solution, space)
    return space[exercises()[name].answer_name]


def in_steps(a, b, steps, is_chained=True):
    d = MFMA.pack("C", np.zeros((16, 16)))
    for k in steps:
        d = MFMA.run(
            MFMA.pack("A", a[:, k : k + 16]), MFMA.pack("B", b[k : k + 16]), d if is_chained else None
        )
    return d


def fp6(bits):
    return (1 + (bits & 7) / 8) * 2 ** ((bits >> 3 & 3) - 1)


def roofline(m, n, k, combine=max, size=2):
    return combine([2 * m * n * k / 2516.6e6, size * (m * k + k * n + m * n) / 8e6])


# Typed by hand, so they also check the library and the solutions.
RIGHT = {
    "1.1": ["gfx1101", " GFX1101 ", pd.Series(["gfx1101"])],
    "1.2": ["mi300a, MI308X and mi325x", {"AMD Instinct MI300A", "MI308X", "MI325X", "MI300X"}],
    "1.3": [16384, "16,384", "16 384", "0x4000", 16384.0, np.int32(16384), np.array(16384), "16384 ops"],
    "1.4": [["FP64", "xf32"], "tf32; fp64", ("f64", "TF32"), pd.Index(["fp64", "tf32"])],
    "2.1": [20, "20.0", "+20", np.float16(20)],
    "2.2": [0xBC, 188, "188", "0xBC", "bc", "1 0111 100", "0b1011_1100", np.uint8(0xBC)],
    "2.3": [256, "256"],
    "3.1": [
        "FF 02 02 7E DB 0F 49 40",
        "ff02027edb0f4940",
        "0xff,0x02,0x02,0x7e,0xdb,0x0f,0x49,0x40",
        b"\xff\x02\x02\x7e\xdb\x0f\x49\x40",
        [0xFF, 2, 2, 0x7E, 0xDB, 0x0F, 0x49, 0x40],
    ],
    "3.3": [0x0A0E12F4, "0A0E12F4", "0xa0e12f4", np.uint32(0x0A0E12F4)],
    "3.4": [3, "3", "s_waitcnt VMCNT(3)"],
    "4.1": [18, "0x12", "SC1 nt", "nt|sc1", ["sc1", "nt"], np.int64(18), 18.0],
    "4.2": [26, "scope_sys|ht"],
    "4.3": [0x106, "VALU, SALU and ds_read", {"valu", "salu", "ds_read"}],
    "4.4": [0xFAF, "0xFAF"],
    "5.1": [(38, 1), [38, 1], "lane 38, v1", np.array([38, 1])],
    "5.2": [
        lambda m, lane: m[lane % 16][4 * (lane // 16) :][:4],
        lambda m, lane: iter(m[lane % 16].reshape(4, 4)[lane // 16]),
    ],
    "5.6": [lambda a, b: in_steps(a, b, range(0, len(b), 16))],
    "6.1": [181, 181.04, "181.0 TFLOPS", "181,04"],
    "6.2": [247, 246.7, 246],
    "6.3": [roofline],
    "6.4": [4865],
    "6.5": [lambda vgprs: min(16, 64 // math.ceil(vgprs / 24))],
    "7.1": ["V_MOV_B64 v_lshl_add_u64 v_mfma_f32_16x16x32_fp8_fp8"],
    "7.2": [0.25, "1/4", "0,25", Fraction(1, 4)],
    "7.3": [[0x7F, 0x80, 0xFF], "7f 80 ff", "0x7F, 0x80 and 0xFF", "127, 128, 255"],
    "7.4": ["s_wait_dscnt 3", " S_WAIT_DSCNT 0x3", "dscnt(3)"],
}

# Each usual mistake, and words of the feedback that is particular to it.
WRONG = {
    "1.1": [("gfx1100", "right architecture"), ("gfx1201", "is RDNA4"), ("RDNA3", "wants a target")],
    "1.2": [(["MI300A"], "2 are missing"), ("MI300A, MI325X, MI355X", "MI355X does not belong")],
    "1.3": [(8192, "One factor"), (4096, "one block"), (20000, "too large"), ((16, 384), "One value")],
    "1.4": [("tf32", "1 is missing"), (["fp64", "tf32", "fp16 sparse"], "fp16 sparse does not belong")],
    "1.5": [(lambda name: ["gfx942"], "is a target"), (lambda name: ["MI300X"], "3 are missing")],
    "2.1": [(10, "bias of 8"), (90, "as an integer"), (4, "leading 1"), (2560, "come off"), (-20, "top bit")],
    "2.2": [
        (10111000, "write `0b10111000`"),
        (0xB4, "for OCP"),
        (0x3C, "at the sign."),
        (0xBE, "at the mantissa."),
        (256, "8 bits hold"),
    ],
    "2.3": [(1000, "exact sum"), (128, "still exact"), (257, "tie")],
    "2.4": [
        (lambda bits: -(1 ** (bits >> 5)) * fp6(bits), "`-1**sign` is always -1"),
        (fp6, "normal numbers are right"),
        (lambda bits: abs(solved("2.4")(bits)), "Handle the sign"),
        (lambda bits: 2 * fp6(bits), "its bias"),
        (lambda bits: fp6(bits & ~7), "eighths"),
    ],
    "2.5": [
        (lambda block: abs(block).max() / 6, "no power of two"),
        (lambda block: 2 ** np.floor(np.log2(abs(block.max()))) / 4, "negative number"),
        (lambda block: 2 ** np.ceil(np.log2(abs(block).max())) / 4, "would become 2.5"),
    ],
    "3.1": [
        ("7E0202FF 40490FDB", "are printed"),
        ("db 0f 49 40 ff 02 02 7e", "all eight"),
        ("ff 02 02 7e", "you gave 4"),
        ("ff 02 02 7e db 0f 49 41", "offset 7"),
    ],
    "3.2": [
        (lambda word, offset, bits: word >> offset, "does not fit in 9 bits"),
        (lambda word, offset, bits: word & (1 << bits) - 1 << offset, "still in their place"),
    ],
    "3.3": [
        (0x0A0E1202, "`v_mul_f32_e32 v7, s2, v9`.\nLook again at `src0`."),
        (0x0A120EF4, "`vsrc1` and `vdst`"),
        (0xF4120E0A, "memory order"),
        (0xFFFFFFFF, "no plain VOP2"),
        (0x0A0E12FF, "`src0`"),
    ],
    "3.4": [(0, "safe, but"), (2, "safe, but"), (4, "may be one of them"), (2.5, "whole number")],
    "3.5": [
        (lambda vm, lgkm: lgkm << 8 | vm, "largest value"),
        (lambda vm, lgkm: lgkm << 8 | 0x70 | vm, "more than four bits"),
        (
            lambda vm, lgkm: (vm & 48) << 14 | lgkm << 8 | 0x70 | vm & 15,
            "0)`, which gives 262256.\nThat needs more than 16",
        ),
        (lambda vm, lgkm: lgkm << 9 | 0x70 | vm, "each counter starts"),
    ],
    "4.1": [(10011, "write `0b10011`"), (19, "System scope"), (16, "`sc1`"), (4, "sets bit 2")],
    "4.2": [(19, "Device scope"), (25, "Non-temporal")],
    "4.3": [(0x86, "also allows `all_ds`"), (6, "still to set: 1")],
    "4.4": [(~0x40, "cannot be negated"), (0xFBF, "a wider one"), (0x40, "also allows `vmem_write`")],
    "4.5": [
        (lambda aux: aux + 0.5, "which gives 0.5.\nA whole number"),
        (lambda aux: aux, "gfx942 was asked for: Workgroup scope. You ask gfx1201 for: Non-temporal"),
    ],
    "5.1": [((1, 38), "lane first"), ((25, 2), "row comes first"), ((0, 0), "D[0][0]"), ((64, 0), "0 to 63")],
    "5.2": [
        (lambda m, lane: [m[4 * (lane // 16) + i, lane % 16] for i in range(4)], "transpose"),
        (lambda m, lane: m[0, :4], "Every lane has the same"),
        (lambda m, lane: m[lane % 16, :4], "Lanes 16 to 31 repeat"),
        (lambda m, lane: m[lane % 16].reshape(4, 4)[lane // 16][::-1], "wrong order"),
        (lambda m, lane: m.ravel()[4 * lane : 4 * lane + 4], "`%` and `//` swapped"),
        (lambda m, lane: m[lane % 16, lane // 16 :: 4], "no stride between"),
        (lambda m, lane: m[lane % 16, lane // 16 :][:4], "overlap"),
        (lambda m, lane: m[lane % 16].reshape(4, 4)[3 - lane // 16], "where each run"),
        (lambda m, lane: m[lane % 16 - 1].reshape(4, 4)[lane // 16], "which row each lane has"),
        (lambda m, lane: m[lane % 16], "count of values is 16"),
        (lambda m, lane: [0, 0, 0, 0], "not from A"),
        (lambda m, lane: m[lane, :4], "16)` raised IndexError"),
        (lambda m, lane: (m[lane, k] for k in range(4)), "16)` raised IndexError"),
    ],
    "5.3": [(solved("5.2"), "transpose of B")],
    "5.4": [
        (lambda memory, stride, lane: solved("5.4")(memory, 8, lane), "not with a stride of 11"),
        (lambda memory, stride, lane: memory[lane % 32 * stride :][:4], "use `lane // 32`"),
        (lambda memory, stride, lane: memory[lane % 16 * stride + lane // 16 * 4 :][:4], "32 lanes wide"),
    ],
    "5.5": [
        (lambda lane, register: (16 * (lane // 32) + register, lane % 32), "where each run"),
        (lambda lane, register: solved("5.5")(lane, register)[::-1], "transpose"),
        (lambda lane, register: (solved("5.5")(lane, register)[0], lane % 16), "32 lanes wide"),
        (lambda lane, register: (register, lane), "gives D[0][32]"),
        (lambda lane, register: (-1, 0), "another tile"),
    ],
    "5.6": [
        (lambda a, b: a @ b, "Return D's registers"),
        (lambda a, b: in_steps(a, b, range(0, len(b), 16), is_chained=False), "Only the last step"),
        (lambda a, b: in_steps(a, b, [0]), "Only the first 16"),
        (lambda a, b: in_steps(a, b, range(0, len(b) - 16, 16)), "last step is missing"),
        (lambda a, b: in_steps(b.T, a.T, [0]), "transpose"),
    ],
    "6.1": [(90.5, "two operations"), (45.3, "one SIMD"), (181e12, "unit is not"), (362, "older target")],
    "6.2": [(0.2467, "giga"), (1 / 246.7, "Turn it over"), (240, "too small")],
    "6.3": [
        (lambda m, n, k: roofline(m, n, k) / 1e6, "microseconds"),
        (lambda m, n, k: roofline(m, n, k, combine=sum), "add the two times"),
        (lambda m, n, k: roofline(m, n, k, size=1), "two bytes an element"),
    ],
    "6.4": [(4864, "no third round"), (5120, "so does 5119"), (4097, "no third round")],
    "6.5": [
        (lambda vgprs: min(16, 1536 // vgprs), "round the count up"),
        (lambda vgprs: 64 // math.ceil(vgprs / 24), "slots"),
        (lambda vgprs: min(16, 64 // (vgprs // 24 + 1)), "too few"),
    ],
    "6.6": [(0.01, "too small"), (math.nan, "NaN"), (-solved("6.6"), "absolute value")],
    "7.1": [("v_mov_b64", "2 are missing"), ("s_barrier", "MI210 has it")],
    "7.2": [(0.5, "both FP8"), (4, "undo it")],
    "7.3": [([0x80], "2 are missing"), ([0, 0x7F, 0x80, 0xFF], "0x00 does not belong")],
    "7.4": [
        ("s_wait_dscnt 0", "safe, but"),
        ("s_wait_dscnt 4", "among them"),
        ("s_wait_kmcnt 3", "not the counter"),
        ("s_waitcnt lgkmcnt(3)", "idle"),
    ],
    "7.5": [
        (lambda m, lane: m[lane % 16], "count of values is 16"),
        (lambda m, lane: m[lane % 16, :8], "repeat"),
    ],
    "7.6": [(lambda lane, register: (2 * register + lane // 16, lane % 16), "still gfx1100's")],
}


@pytest.mark.parametrize("name", RIGHT)
def test_right_answers_pass_however_they_are_typed(name):
    assert [feedback for answer in RIGHT[name] if not (feedback := course.check(name, answer))] == []


@pytest.mark.parametrize("name", [name for name in exercises() if float(name) < 8])
def test_each_usual_mistake_gets_its_own_words(name):
    for answer, words in WRONG[name]:
        feedback = course.check(name, answer)
        assert not feedback
        assert "not yet" in repr(feedback)
        assert words in repr(feedback)


@pytest.mark.parametrize("name", exercises())
def test_nonsense_is_refused_and_never_raises(name):
    values = [
        "",
        "what?",
        [],
        {},
        -1,
        10**400,
        math.inf,
        True,
        1j,
        object(),
        pd.NA,
        [[1, 2]],
        [pd.NA],
        np.eye(3),
    ]
    values += [pd.DataFrame({"a": [1]}), pd.Series([], dtype=float), "-1", [None]]
    functions = [lambda *_, value=value: value for value in values]
    for answer in [*values, *functions, lambda: 0, print, int]:
        assert "not yet" in repr(course.check(name, answer))


@pytest.mark.parametrize("name", [name for name in RIGHT if isinstance(RIGHT[name][0], int | str)])
def test_neither_feedback_nor_hints_hold_the_answer(name):
    right = RIGHT[name][0]
    spellings = {right} if isinstance(right, str) else {f"{right}", f"{right:,}", hex(right)}
    texts = [course.hint(name), *(course.check(name, answer) for answer, _ in WRONG[name])]
    words = {word.strip("`.,:") for text in texts for word in repr(text).split()}
    assert not spellings & words


def test_the_packed_wait_is_the_one_that_the_lesson_opens_with():
    assert solved("3.5")(63, 0) == 0xC07F


def test_a_percentage_is_a_fraction():
    error = solved("6.6")
    assert all(course.check("6.6", answer) for answer in (round(error, 2), 100 * error, f"{error:.0%}"))


@pytest.mark.parametrize("answer", [..., None, (..., ...), lambda *_: ..., lambda *_: [..., ...]])
def test_an_open_exercise_says_how_to_go_on(answer):
    feedback = course.check("5.2" if callable(answer) else "5.1", answer)
    assert not feedback
    assert "is waiting for you" in repr(feedback)


def test_a_function_that_fails_is_shown_its_line():
    def decode_e2m3(bits):
        return isalab.number_format("no such format").decode(bits)

    text = repr(course.check("2.4", decode_e2m3))
    assert "`decode_e2m3(8)` raised IsalabError" in text
    assert 'return isalab.number_format("no such format")' in text
    assert "`return` missing" in repr(course.check("2.4", lambda bits: None))
    assert "function itself" in repr(course.check("2.4", 1.5))
    assert "Keep the parameters" in repr(course.check("2.4", lambda: 1))


@pytest.mark.parametrize(
    ("start", "c"),
    [
        ("0", "None"),
        ("None", "None"),
        ("np.zeros((4, 64))", "None"),
        ("mfma.pack('C', np.zeros((16, 16)))", "d"),
    ],
)
def test_registers_that_are_added_are_told_from_a_wrong_tile(write, start, c):
    source = (
        exercises()["5.6"].solution.replace("d = None", f"d = {start}").replace("mfma.run", "d + mfma.run")
    )
    space = {"mfma": MFMA, "np": np, "load_a": solved("5.2"), "load_b": solved("5.3")}
    multiply = runpy.run_path(str(write("cell.py", source.replace(", d)", f", {c})"))), space)["multiply"]
    assert "`+` does not add their values" in repr(course.check("5.6", multiply))


def test_the_loop_sends_a_student_back_to_an_open_exercise():
    space = {"mfma": MFMA, "load_a": lambda matrix, lane: ..., "load_b": solved("5.2")}
    exec(exercises()["5.6"].solution, space)
    assert "5.2 first: your function uses `load_a`, which has no" in repr(
        course.check("5.6", space["multiply"])
    )
    space["load_a"] = solved("5.2")
    assert "`load_b`, which does not pass" in repr(course.check("5.6", space["multiply"]))


def test_a_function_cannot_change_what_it_is_marked_against():
    def zero(a, b):
        a[:] = 0
        return MFMA.pack("D", a[:, :16])

    assert not course.check("5.6", zero)


def test_the_picture_marks_the_elements_that_are_in_place():
    feedback = course.check("5.2", lambda m, lane: m[lane % 16, :4])
    (marks,) = lxml.html.fromstring(feedback._repr_html_()[0]).find_class("marks")
    assert marks.text_content() == ("✓" * 4 + "✗" * 12) * 16
    assert "64 of 256 places are right" in repr(feedback)
    assert "lane 16, register 0, from bit 0, where you have A[0][0]" in repr(feedback)


def test_a_students_text_stays_text():
    text = "<img src=x>`<b>$x$"

    def fail(bits):
        raise ValueError(text)

    for feedback in (course.check("1.1", text), course.check("1.3", text), course.check("2.4", fail)):
        page = lxml.html.fromstring(feedback._repr_html_()[0])
        assert "<img src=x>" in page.find_class("feedback")[0].text_content()
        assert page.xpath("//img") == []
        assert page.find_class("mathjax_ignore")


def test_hints_and_solutions_by_name():
    assert repr(course.hint(" Exercise 2.4")) == repr(course.hint(2.4))
    assert "<details>" in course.hint("2.4")._repr_html_()[0]
    assert "def decode_e2m3(bits, bias=1):\n    sign" in repr(course.solution("2.4"))
    with pytest.raises(isalab.IsalabError, match=r"Unknown exercise '2\.9'"):
        course.check("2.9", 1)


def test_marking_loads_none_of_the_libraries_that_exporting_needs():
    heavy = {"nbconvert", "nbclient", "matplotlib", "ipywidgets"}
    script = (
        f"import sys; from isalab import course; course.check('2.1', 20); print({heavy} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"
