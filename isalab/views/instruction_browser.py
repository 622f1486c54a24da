"""The instruction browser."""

from collections.abc import Iterable
from typing import Any

import ipywidgets
import traitlets

from isalab.catalog.lookup import TargetLike
from isalab.catalog.targets import architectures
from isalab.errors import IsalabError
from isalab.frames import Row, frame_rows
from isalab.machine_code.bundled import isa_targets
from isalab.machine_code.search import generations, search_instructions
from isalab.markup import NO, aside, code, join, table, tag
from isalab.porting.names import phantoms
from isalab.porting.subjects import Subject
from isalab.views.base import Shown, View, call, canonical_list, target_name
from isalab.views.controls import Picker

DEFAULT_TARGETS = ("gfx90a", "gfx942", "gfx950", "gfx1100", "gfx1201", "gfx1250")
_MOST_ROWS = 200


class InstructionBrowser(View):
    """Searches mnemonics, groups and encodings, and shows which targets have each match."""

    search = traitlets.Unicode().tag(state=True)
    targets = traitlets.Any().tag(state=True)

    def __init__(
        self,
        search: str = "ds_ b64 read",
        targets: Iterable[TargetLike] = DEFAULT_TARGETS,
    ) -> None:
        super().__init__(search=search, targets=targets)
        box = ipywidgets.Text(description="Search", placeholder="such as mfma f8")
        groups = {
            found.name: [name for name in isa_targets() if name in found.targets] for found in architectures()
        }
        picker = Picker("Targets", groups, {"Every generation": generations()})
        self._start([self._linked("search", box), self._linked("targets", picker)])

    @traitlets.validate("targets")
    def _spell_targets(self, proposal: Any) -> list[str]:
        return canonical_list(proposal.value, target_name)

    def _show(self) -> Shown:
        if not self.targets:
            raise IsalabError("Pick at least one target.")
        frame = search_instructions(self.search, self.targets)
        listed = frame_rows(frame.head(_MOST_ROWS).reset_index())
        unreal = {target: phantoms(Subject.named(target)) for target in self.targets}
        doubted = [(row, at) for row in listed for at in self.targets if row["mnemonic"] in unreal[at]]
        for row, target in doubted:
            row[target] += " †"
        rows = [_row(row, self.targets) for row in listed]
        count = f"the first {_MOST_ROWS} of {len(frame):,}" if len(frame) > _MOST_ROWS else str(len(frame))
        doubt = " † LLVM assembles it, but AMD's manual for that target lacks it." * bool(doubted)
        legend = tag("p", f"Mnemonics: {count}, with their encodings and opcodes.{doubt}", css="quiet")
        body = tag(
            "section", legend, table(["Mnemonic", "Group", *self.targets], rows, css="grid") if rows else ""
        )
        return Shown(frame, call("search_instructions", self.search, self.targets), body)


def _row(row: Row, targets: list[str]) -> list[object]:
    """An alias is named once, under the mnemonic, unless it stands for different things."""
    aliases = {text for target in targets if (text := row[target]) and text.startswith("→")}
    shared = aliases.pop() if len(aliases) == 1 else None
    cells = (
        NO if text is None else aside("alias") if text == shared else aside(text) if text in aliases else text
        for text in (row[target] for target in targets)
    )
    return [join(code(row["mnemonic"]), aside(shared)), row["group"], *cells]
