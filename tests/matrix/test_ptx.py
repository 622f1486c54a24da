"""NVIDIA's instructions: their names, and their layouts beside PTX's own formulas and LLVM."""

import re
from pathlib import Path

import numpy as np
import pytest

import isalab
from isalab import IsalabError, IsalabWarning
from isalab.matrix.ptx import nvvm
from isalab.matrix.ptx.forms import all_forms, forms_of
from isalab.matrix.ptx.names import find_form, ptx_word
from tools.benchmarks.cute import verdicts

MMA = "mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32"
WGMMA = "wgmma.mma_async.sync.aligned.m64n24k16.f32.bf16.bf16"
TCGEN = "tcgen05.mma.cta_group::1.kind::f16"
MXF4 = "mma.sync.aligned.m16n8k64.row.col.kind::mxf4.block_scale.scale_vec::2X.f32.e2m1.e2m1.f32.ue8m0"


@pytest.fixture(scope="module")
def one_of_each():
    """Each kind of layout with each width and depth, at an N that is no power of two where there is one."""
    chosen = {}
    for form in all_forms():
        form = form.sized(next((n for n in (24, 48, 96, 2, 64) if n in form.sizes), form.size))
        types = form.ptx_types
        bits = [re.sub(r"^e[45]m.|^[a-z]+", "", types.get(side, "")) for side in "ACD"]
        chosen.setdefault((form.family, form.kind, form.shape, form.scale_block, *bits), form)
    return [isalab.mma(form.name, form.targets[-1]) for form in chosen.values()]


def test_every_name_finds_itself():
    assert all(find_form(form.name) == form for form in all_forms()[::3])


@pytest.mark.parametrize(
    ("text", "name"),
    [
        (f'  asm volatile("{MMA} "', MMA),
        (f"@p {WGMMA} {{%f1, %f2}}, %rd1, %rd2, p, 1, 1, 0, 0;", WGMMA),
        ("WGMMA.m64n24k16.f32.bf16.bf16", WGMMA),
        ("SM90_64x24x16_F32BF16BF16_SS<GMMA::Major::K, GMMA::Major::K>", WGMMA),
        ("cute::SM80_16x8x16_F32F16F16F32_TN{}", MMA),
        ("mma.sync.aligned.kind::mxf4.block_scale.m16n8k64.row.col.f32.e2m1.e2m1.f32.ue8m0", MXF4),
        (
            "ldmatrix.sync.aligned.x4.trans.m8n8.shared::cta.b16",
            "ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16",
        ),
        (f"{TCGEN}.collector::a::fill.m64n8k16.f16.f16.f16", f"{TCGEN}.m64n8k16.f16.f16.f16"),
    ],
)
def test_names_as_people_write_them(text, name):
    assert find_form(ptx_word(text)).name == name


@pytest.mark.parametrize(
    ("name", "target", "settings", "message"),
    [
        (WGMMA, "B200", {}, r"exists on sm_90\. The nearest on sm_100 is tcgen05.*bf16\.bf16"),
        (WGMMA, "MI300X", {}, "nearest on gfx942 is v_mfma_f32_32x32x8_bf16"),
        ("v_mfma_f32_16x16x16_f16", "H100", {}, f"nearest on sm_90 is {MMA}"),
        (MMA, "sm_60", {}, "no tensor cores"),
        (WGMMA.replace("n24", "n20"), "H100", {}, "N is a multiple of 8 up to 256, not 20"),
        ("wgmma.m64n40k32.s32.s8.s8", "H100", {}, "a multiple of 16 up to 256, or 8 or 24, not 40"),
        (WGMMA.replace("f32", "f16"), "H100", {}, f"The nearest is {WGMMA}"),
        ("mma.m16n8k16", "A100", {}, "could be .* more. Give its whole name"),
        ("ldmatrix.m8n8.b16", "A100", {}, "lacks its count"),
        (MMA, "A100", {"swizzle": 128}, "no SWIZZLE modifier"),
        (WGMMA, "H100", {"trans_a": 1}, "no TRANS_A modifier"),
        (MXF4, "sm_120", {"byte_id_a": 1}, "Valid: 0, 2"),
        (TCGEN, "B200", {"idesc": 0x40}, "sets bit 6"),
        (TCGEN, "B200", {"idesc": 0x08400014}, "whether A is sparse"),
        (MMA, "B200", {"idesc": 0}, "Only tcgen05.mma"),
    ],
)
def test_bad_input_says_what_is_wrong(name, target, settings, message):
    with pytest.raises(IsalabError, match=message):
        isalab.mma(name, target, **settings)


def test_a_descriptor_overrules_a_modifier_with_a_warning():
    with pytest.warns(IsalabWarning, match="sets neg=1, so neg=2 is ignored"):
        found = isalab.mma(TCGEN, "B200", idesc=0x08402010, neg=2)
    assert found.layout("D").attrs["modifiers"]["neg"] == 1


def test_tcgen05_takes_its_shape_from_a_descriptor_or_says_that_it_chose_one():
    descriptor = 1 << 4 | 1 << 7 | 1 << 10 | 1 << 16 | 96 >> 3 << 17 | 64 >> 4 << 24
    about = isalab.layout(TCGEN, "B200", "B", idesc=descriptor).attrs
    assert (about["instruction"], about["modifiers"]) == (f"{TCGEN}.m64n96k16.f32.bf16.bf16", {"trans_b": 1})
    with pytest.warns(IsalabWarning, match="this is .*m128n256k16.f32.f16.f16"):
        isalab.mma(TCGEN, "B200")


def test_each_formula_gives_the_shape_and_strides_that_cute_prints():
    """A sample of the benchmark's answers, with one for each row of the table that CuTe has."""
    found = list(verdicts(Path(__file__).with_name("cute_layouts.txt").read_text(encoding="utf-8")))
    assert len(found) > 60 and [line for _, line, is_equal in found if not is_equal] == []


def test_wgmma_lanes_run_over_the_warpgroup():
    frame = isalab.layout(WGMMA, "H100", "D", wave=128)
    warp, lane = np.divmod(frame.lane, 32)
    assert (frame.row == 16 * warp + lane // 4 + 8 * (frame.register // 2 % 2)).all()
    assert (frame.col == 8 * (frame.register // 4) + 2 * (lane % 4) + frame.register % 2).all()


@pytest.mark.parametrize(
    ("name", "lane", "column"),
    [
        ("cta_group::1.kind::f16.m128n96k16", 53, 70),
        ("cta_group::1.kind::f16.m64n96k16", 101, 70),
        ("cta_group::2.kind::f16.m128n96k16", 117, 22),
        ("ws.cta_group::1.kind::f16.m64n128k16", 117, 6),
    ],
)
def test_where_tensor_memory_holds_an_element(name, lane, column):
    found = isalab.mma(f"tcgen05.mma.{name}.f16.f16.f16", "B200").locate("D", 53, 70)
    assert found[["lane", "register", "bit_offset"]].to_numpy().tolist() == [[lane, column, 0]]


def test_shared_memory_has_addresses_and_no_lanes():
    mma = isalab.mma(WGMMA, "H100", swizzle=128)
    frame = mma.layout("B")
    assert frame.lane.isna().all() and frame.attrs["storage"] == "shared memory"
    assert (frame.address == (128 * frame.col + 2 * frame.row) ^ 16 * (frame.col % 8)).all()
    image = np.frombuffer(mma.pack("B", np.eye(16, 24)).tobytes(), np.uint16)
    assert set(2 * np.flatnonzero(image)) == set(frame.address[frame.row == frame.col])


def test_ldmatrix_gives_the_fragment_of_a():
    loaded = isalab.layout("ldmatrix.sync.aligned.m8n8.x4.shared.b16", "A100", "D")
    # The usual addresses: lane l points at row l % 16, column 8 * (l // 16).
    loaded = loaded.assign(row=loaded.address_lane % 16, col=loaded.address_lane // 16 * 8 + loaded.col)
    columns = ["row", "col", "lane", "register", "bit_offset"]
    assert len(loaded[columns].merge(isalab.layout(MMA, "A100", "A")[columns])) == 256


def test_a_layout_without_a_source_is_unknown():
    mma = isalab.mma("tcgen05.mma.sp.cta_group::1.kind::f16.m64n8k32.f32.f16.f16", "B200")
    assert "K: ui2, layout unknown" in repr(mma) and mma.compare(mma).verdict["K"] == "unknown"
    with pytest.raises(IsalabError, match="No source"):
        mma.layout("K")


def random_settings(mma, random):
    table = mma.modifiers.query("modifier != 'neg'").groupby("modifier")["value"]
    return {name: int(random.choice(values)) for name, values in table}


@pytest.mark.slow
def test_every_formula_runs_as_python(one_of_each):
    random = np.random.default_rng(0)
    for plain in one_of_each[1::2]:
        mma = isalab.mma(plain.card.instruction, plain.card.target, **random_settings(plain, random))
        for operand in mma._configuration.placed_operands():
            frame, placement = mma.layout(operand), mma._configuration.placement(operand)
            element = dict(
                zip(("b", *placement.axes), frame[["block", "row", "col"]].to_numpy().T, strict=True)
            )
            columns = ("address", "bit_offset") if "address" in frame else ("lane", "register", "bit_offset")
            place = {name: frame[name].to_numpy() for name in columns}
            forward, *back = mma.formula(operand).split("\n\n")
            names = element | {"copy": np.arange(len(frame)) % placement.formula.copies}
            exec(forward, names)
            assert all((names[name] == place[name]).all() for name in place), (mma, forward)
            for text in back:
                exec(text, names := {"b": 0} | place)
                element |= {"k": element["k"] // placement.group * placement.group} if "k" in element else {}
                assert all((names[name] == element[name]).all() for name in element), (mma, text)


def operands_for(mma, random):
    """Whole matrices of small numbers, with A as sparse as the instruction wants it."""
    given = {}
    for name, about in mma.operands.drop(["D", "K"], errors="ignore").iterrows():
        values = [1, 2] if name[0] == "S" else [0, 1] if about.type[0] == "u" else [-1, 0, 1]
        given[name] = random.choice(values, (mma.card.blocks, about.rows, about.cols))
    if mma.card["sparse"]:
        group = mma._configuration.placement("A").group
        choices = [0, 1] if group == 2 else [0, 0, 1, 1]
        kept = random.permuted(np.resize(choices, (given["A"].size // group, len(choices))), axis=1)
        given["A"] *= kept.repeat(group // len(choices), axis=1).reshape(given["A"].shape)
    return given


@pytest.mark.filterwarnings("ignore::isalab.IsalabWarning")
@pytest.mark.slow
def test_packed_operands_give_the_product(one_of_each):
    random, run = np.random.default_rng(0), 0
    for plain in one_of_each[::2]:
        operation = plain._configuration.operation
        if operation.is_move or len(plain._configuration.placed_operands()) < len(operation.operands):
            continue
        mma = isalab.mma(operation.name, operation.target.name, **random_settings(plain, random))
        given = operands_for(mma, random)
        packed = {name: mma.pack(name, matrix) for name, matrix in given.items()}
        index = mma.pack("K", given["A"]) if operation.is_sparse else None
        result = mma.run(
            *map(packed.get, "ABC"), index=index, scale_a=packed.get("SA"), scale_b=packed.get("SB")
        )
        a, b = given["A"], given["B"]
        if size := operation.scale_block:
            a, b = a * given["SA"].repeat(size, axis=2), b * given["SB"].repeat(size, axis=1)
        assert np.array_equal(mma.unpack("D", result), np.squeeze(a @ b + given["C"])), mma
        assert mma.check("A", packed["A"], given["A"]).empty
        run += 1
    assert run > 50


@pytest.mark.parametrize("target", ["sm_70", "sm_75", "sm_80", "sm_89", "sm_90", "sm_120"])
def test_llc_compiles_each_declaration_to_its_instruction(llvm, target):
    forms = [form for form in forms_of(target) if nvvm.cells(form).get("llvm_declaration")]
    forms = [form for form in forms if nvvm.is_selectable(form, target)]
    module = []
    for number, form in enumerate(forms):
        declaration = nvvm.cells(form)["llvm_declaration"]
        result, name, types = re.fullmatch(r"declare (.*) @(.*)\((.*)\)", declaration).groups()
        arguments = ", ".join(f"{each} zeroinitializer" for each in types.split(", "))
        module += [
            f"define {result} @f{number}() {{\n%d = call {result} @{name}({arguments})\nret {result} %d\n}}"
        ]
    cpu = target + "a" * (target == "sm_120")
    compiled = llvm("llc", "-mtriple=nvptx64", f"-mcpu={cpu}", "-mattr=+ptx88", "-O0", text="\n".join(module))
    emitted = re.findall(r"^\s+(mma\.\S+)", compiled.stdout, re.MULTILINE)
    assert [find_form(word) for word in emitted] == forms, compiled.stderr[:2000]


def test_llvm_knows_the_other_intrinsics(llvm_headers):
    header = llvm_headers / "llvm/IR/IntrinsicsNVPTX.h"
    forms = [form.sized(size) for form in all_forms() for size in form.sizes[: 8 if form.is_move else 1]]
    names = set(filter(None, map(nvvm.intrinsic_name, forms)))
    assert len(names) > 100 and names <= set(re.findall(r"llvm\.nvvm\S+", header.read_text()))


def test_the_crosswalk_goes_between_ptx_and_llvm():
    mixed = "mma.sync.aligned.m16n8k32.row.col.satfinite.s32.u8.s8.s32"
    row = isalab.crosswalk("call @llvm.nvvm.mma.m16n8k32.row.col.satfinite.u8.s8(i32 %a", "A100").iloc[0]
    assert (row["instruction"], row["a_vector"]) == (mixed, "4 × i32")
    row = isalab.crosswalk(WGMMA).iloc[0]
    assert row["target"] == "sm_90" and "no intrinsic" in row["note"]
    assert len(isalab.crosswalk("llvm.nvvm.ldmatrix.sync.aligned.m8n8.x2.b16.p3", "T4")) == 1


def test_compare_names_what_replaces_a_removed_instruction():
    def counterparts(a, b):
        return (
            isalab.compare(a, b).matrix.query("change == 'removed'").set_index("instruction")["counterpart"]
        )

    assert counterparts("gfx942", "gfx950")["v_mfma_f32_16x16x8_xf32"] == "v_mfma_f32_16x16x4_f32"
    hopper = counterparts("H100", "B200")
    assert (
        hopper.index.str.startswith("wgmma").all()
        and hopper.drop(hopper.filter(like="b1").index).str.startswith("tcgen05").all()
    )
    added = isalab.compare("A100", "H100").matrix.query("change == 'added'")["instruction"]
    assert "wgmma.mma_async.sync.aligned.m64n256k16.f32.bf16.bf16" in set(added)
