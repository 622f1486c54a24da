"""The crosswalk's rows: what LLVM 22 compiled, joined with IREE's intrinsics."""

from dataclasses import dataclass, fields
from functools import cache

from isalab.catalog.bits import REGISTER_BITS
from isalab.catalog.bundled import load_rows
from isalab.catalog.targets import Target, all_targets
from isalab.frames import Row
from isalab.matrix import iree
from isalab.matrix.instructions import MatrixInstruction, form_instruction, instructions_of
from isalab.matrix.ptx import nvvm
from isalab.matrix.ptx.forms import WARP, Form, named_forms, sizes_text


@dataclass(frozen=True)
class Entry:
    """One way to emit an instruction on a target."""

    target: Target
    cells: Row
    built_on: tuple[Row, ...]  # IREE's intrinsics that are made of it, on any target.
    form: Form | None = None

    @property
    def instruction(self) -> str:
        return str(self.cells["instruction"])

    @property
    def offered(self) -> list[Row]:
        """Those of `built_on` that IREE offers here."""
        return [intrinsic for intrinsic in self.built_on if iree.is_offered(intrinsic, self.target)]

    def row(self, asked: Row | None = None) -> Row:
        """With an intrinsic of IREE's, only that one is named."""
        is_iree_wave = self.cells["wave"] == iree.wave_size(self.target)
        intrinsics = ([asked] if asked else self.offered) if is_iree_wave else []
        virtual = [intrinsic for intrinsic in intrinsics if intrinsic["kind"] == "virtual"]
        native = [intrinsic for intrinsic in intrinsics if intrinsic not in virtual]
        notes = self._notes()
        if self.offered and not is_iree_wave:
            notes.append(f"IREE uses waves of {iree.wave_size(self.target)}.")
        return self.cells | {
            "target": self.target.name,
            "iree_intrinsic": ", ".join(intrinsic["name"] for intrinsic in native) or None,
            "iree_virtual": ", ".join(intrinsic["name"] for intrinsic in virtual) or None,
            "expansion": "; ".join(self._expansion(intrinsic) for intrinsic in virtual) or None,
            "note": " ".join(notes) or None,
        }

    def _expansion(self, intrinsic: Row) -> str:
        count, needed = iree.underlying(intrinsic)
        how = ["along K"] if count > 1 else [] if needed["sparse"] else ["with K reordered"]
        if needed["sparse"]:
            how.append("with each dense row of A split over two sparse rows, whose results are added")
        return f"{intrinsic['name']} = {count} × {self.instruction} {', '.join(how)}"

    def _notes(self) -> list[str]:
        builtin, described = self.cells["clang_builtin"] or "", iree.described_target(self.target)
        facts = _instruction(self.target, self.cells)
        index_bits = int(facts.m or 0) * int(facts.k or 0) // facts.wave if facts and facts.sparse else 0
        notes = {
            "The tied form keeps the other half of each D register.": "_tied_" in builtin,
            "The scaled intrinsic gives this instruction when both scales are the constant 0.": (
                "_scale_" in builtin and "_scale_" not in self.instruction
            ),
            f"A lane has {index_bits} bits of index, and LLVM 22's builtin sets only the low 32.": (
                index_bits > REGISTER_BITS and self.cells["index_vector"] == "i32"
            ),
            "MLIR 22 has no ROCDL op for it.": facts and not self.cells["rocdl_op"],
            "clang 22 has no builtin for it.": not builtin,
            "llc 22 cannot select it here.": self.form
            and not nvvm.is_selectable(self.form, self.target.name),
            "LLVM 22 has no intrinsic for it: write inline PTX.": not self.cells["llvm_intrinsic"],
            f"IREE's description of {self.target.name} is not bundled"
            + (f"; {described} stands in." if described else "."): (
                self.built_on and described != self.target.name
            ),
        }
        if self.form and self.form.sizes:
            notes[f"{'The count' if self.form.is_move else 'N'} is {sizes_text(self.form)}."] = True
        return [note for note, holds in notes.items() if holds]


@cache
def entries() -> tuple[Entry, ...]:
    rows = load_rows("crosswalk", {"targets": "object", "wave": "Int64"})
    found = []
    for target in all_targets().values():
        own = [row for row in rows if target.name in row["targets"]]
        found += [Entry(target, row, _built_on(target, row)) for row in own]
        found += [form_entry(form, target) for form in named_forms(target.name)]
    return tuple(found)


def form_entry(form: Form, target: Target) -> Entry:
    dtype = None if form.is_move else form_instruction(form, target.name).dtype
    blank: Row = dict.fromkeys(("clang_builtin", "rocdl_op", "index_vector"))
    cells = blank | {"wave": WARP, "instruction": form.name, "dtype": dtype} | nvvm.cells(form)
    return Entry(target, cells, iree.intrinsics_over(form.name), form)


def instruction_of(intrinsic: Row) -> MatrixInstruction:
    """The instruction that one of IREE's intrinsics needs, from which to find a target's nearest."""
    dtype = next(entry.cells["dtype"] for entry in entries() if intrinsic in entry.built_on)
    known: Row = {"d_type": intrinsic["c_type"], "scale_block": intrinsic["scale_block"], "dtype": dtype}
    known["wave"] = WARP
    blank: Row = dict.fromkeys(column.name for column in fields(MatrixInstruction))
    return MatrixInstruction(**(blank | iree.underlying(intrinsic)[1] | known))


def _instruction(target: Target, row: Row) -> MatrixInstruction | None:
    """None for NVIDIA, whose instructions the catalog has only as rates."""
    return _instructions(target, row["wave"]).get((row["instruction"], row["dtype"]))


@cache
def _instructions(target: Target, wave: int) -> dict[tuple[str, str], MatrixInstruction]:
    return {(row.instruction, row.dtype): row for row in instructions_of(target, wave)}


def _built_on(target: Target, row: Row) -> tuple[Row, ...]:
    is_tied = "_tied_" in (row["clang_builtin"] or "")
    return () if is_tied else iree.intrinsics_over(_instruction(target, row) or row["instruction"])
