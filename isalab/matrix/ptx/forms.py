"""Reads `data/written/ptx_instructions.csv`. All that an instruction is can be read off its name.

In a spelling, `{a,b}` stands for instructions that are listed apart, and `[a,b]` for variants of one. `A`
and `B` are any two of the row's `types`, and `N` is one of its `n`, where `8-32/8` is 8, 16, 24 and 32.
"""

import re
from dataclasses import dataclass, replace
from functools import cache, cached_property
from itertools import product

from isalab.catalog.bundled import load_rows
from isalab.catalog.dtypes import type_bits

# PTX's name for a type, and MLIR's.
TYPES = (
    {name: name for name in ("f16", "bf16", "tf32", "f32", "f64")}
    | {"e4m3": "f8E4M3FN", "e5m2": "f8E5M2", "e3m2": "f6E3M2FN", "e2m3": "f6E2M3FN", "e2m1": "f4E2M1FN"}
    | {"ue8m0": "f8E8M0FNU", "ue4m3": "f8E4M3FN", "b8x16": "ui8"}
    | {f"s{bits}": f"i{bits}" for bits in (4, 8, 32)}
    | {name: f"ui{name[1:]}" for name in ("u4", "u8", "b1", "b8", "b16", "b32")}
)
MOVES = ("ldmatrix", "stmatrix", "tcgen05.ld", "tcgen05.st")
WARP, WARPGROUP, TENSOR_MEMORY_LANES = 32, 128, 128
# PTX's letter for a layout in tensor memory, by M, the CTAs and the qualifier that sets it apart.
_DATA_PATHS = {(256, 2, ""): "A", (128, 2, ""): "B", (128, 2, "sp"): "C", (128, 1, ""): "D"}
_DATA_PATHS |= {(64, 1, "ws"): "E", (64, 1, ""): "F", (32, 1, ""): "G"}


@dataclass(frozen=True)
class Form:
    """An instruction, at one of the values of N that it allows."""

    spelling: str
    listed: str  # The spelling that stands for it in a list.
    sizes: tuple[int, ...]  # The values of N: columns, or a move's count. It is empty where N is fixed.
    size: int
    targets: tuple[str, ...]
    source: str
    note: str | None

    @cached_property
    def name(self) -> str:
        return self.spelling.replace("N", str(self.size))

    @cached_property
    def words(self) -> tuple[str, ...]:
        return tuple(self.name.split("."))

    @cached_property
    def opcode(self) -> str:
        return ".".join(self.words[: 1 + (self.words[0] == "tcgen05")])

    @property
    def family(self) -> str:
        return self.opcode + ".ws" * ("ws" in self.words) + ".sp" * self.is_sparse

    @property
    def is_move(self) -> bool:
        return self.opcode in MOVES

    @cached_property
    def is_sparse(self) -> bool:
        return "sp" in self.words or "sp::ordered_metadata" in self.words

    @property
    def ctas(self) -> int:
        return 2 if "cta_group::2" in self.words else 1

    @property
    def lanes(self) -> int:
        return {"wgmma": WARPGROUP, "tcgen05.mma": TENSOR_MEMORY_LANES * self.ctas}.get(self.opcode, WARP)

    @cached_property
    def ptx_types(self) -> dict[str, str]:
        """By operand."""
        types = [word for word in self.words if word in TYPES]
        if self.is_move:
            return {"D": "b16" if "pack::16b" in self.name else types[0]}
        d, a, b, *rest = types
        c = rest.pop(0) if self.opcode == "mma" else d
        return {"A": a, "B": b, "C": c, "D": d} | {side: name for side in ("SA", "SB") for name in rest}

    @cached_property
    def shape(self) -> tuple[int, int, int, int]:
        """Blocks, M, N and K. A move has the rows and columns that it finds in memory, and no K."""
        if cells := re.search(r"\.(\d+)x(\d+)b(x2)?", self.name):
            columns = self.size * int(cells[2]) // 32 * (2 if "pack::16b" in self.name else 1)
            return 2 if cells[3] else 1, int(cells[1]), columns, 0
        m, n, k = (int(size or 0) for size in re.findall(r"\.m(\d+)n(\d+)(?:k(\d+))?", self.name)[0])
        if self.is_move:
            return (self.size, n, m, 0) if "trans" in self.words else (self.size, m, n, 0)
        return 4 if (m, k, self.ptx_types["A"]) == (8, 4, "f16") else 1, m, n, k

    @property
    def is_padded(self) -> bool:
        """Whether each value of A and B takes a whole byte, however narrow it is."""
        return "f8f6f4" in self.name

    def slot_bits(self, operand: str) -> int:
        """The bits that one value takes up."""
        return 8 if self.is_padded and operand in ("A", "B") else type_bits(TYPES[self.ptx_types[operand]])

    @property
    def scale_block(self) -> int | None:
        count = re.search(r"scale_vec::(\d)X", self.name)
        return self.shape[3] // int(count[1]) if count else None

    @property
    def kind(self) -> str:
        """Its rows of `layouts.csv`."""
        if self.is_move:
            return self.words[4 if self.words[0] == "tcgen05" else 3] + "-trans" * ("trans" in self.words)
        blocks, m, _, _ = self.shape
        if self.opcode == "tcgen05.mma":
            special = next((word for word in ("ws", "sp") if word in self.words), "")
            return "tmem-" + (_DATA_PATHS.get((m, self.ctas, special)) or _DATA_PATHS[m, self.ctas, ""])
        if blocks > 1:
            return "-".join(("quad", *(word for word in self.words if word in ("row", "col"))))
        return "sparse-fragment" if self.is_sparse else "fragment"

    @property
    def needs_exact_target(self) -> bool:
        """Whether it compiles only for a target such as sm_90a, whose code no later chip runs."""
        return self.targets == ("sm_120",) or self.words[0] in ("wgmma", "tcgen05") or ".b8" in self.name

    def sized(self, size: int) -> "Form":
        return replace(self, size=size)


@cache
def all_forms() -> tuple[Form, ...]:
    """Each at its largest N."""
    forms = []
    for row in load_rows("ptx_instructions", {"targets": "object"}):
        sizes = _sizes(row["n"] or "")
        types = ",".join((row["types"] or "").split())
        for pattern in _expanded(row["spelling"], r"\{(.*?)\}"):
            variants = _expanded(re.sub(r"\b[AB]\b", f"[{types}]", pattern), r"\[(.*?)\]")
            facts = (sizes, max(sizes, default=0), row["targets"], row["source"], row["note"])
            forms += [Form(spelling, variants[0], *facts) for spelling in variants]
    return tuple(forms)


@cache
def forms_of(target: str) -> tuple[Form, ...]:
    return tuple(form for form in all_forms() if target in form.targets) if target.startswith("sm_") else ()


def listed_forms(target: str) -> list[Form]:
    """One variant of each instruction."""
    return [form for form in forms_of(target) if form.spelling == form.listed]


@cache
def named_forms(target: str) -> tuple[Form, ...]:
    """For a table: of each instruction, one variant for each type that A and B can share."""
    chosen: dict[tuple[str, str | None], Form] = {}
    for form in forms_of(target):
        if form.ptx_types.get("A") == form.ptx_types.get("B"):
            chosen.setdefault((form.listed, form.ptx_types.get("A")), form)
    return tuple(chosen.values())


def sizes_text(form: Form) -> str:
    sizes = form.sizes
    if (len(sizes) <= 8 and sizes != tuple(range(sizes[0], sizes[-1] + 1, sizes[0]))) or len(sizes) <= 3:
        return f"{', '.join(map(str, sizes[:-1]))} or {sizes[-1]}"
    step = sizes[-1] - sizes[-2]
    odd = " or ".join(str(size) for size in sizes if size % step)
    return f"a multiple of {step} up to {sizes[-1]}" + (f", or {odd}" if odd else "")


def _expanded(pattern: str, group: str) -> list[str]:
    parts = [part.split(",") if at % 2 else [part] for at, part in enumerate(re.split(group, pattern))]
    return ["".join(chosen) for chosen in product(*parts)]


def _sizes(text: str) -> tuple[int, ...]:
    runs = re.findall(r"(\d+)(?:-(\d+)/(\d+))?", text)
    return tuple(n for low, high, step in runs for n in range(int(low), int(high or low) + 1, int(step or 1)))
