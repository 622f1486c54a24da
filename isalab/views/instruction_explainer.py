"""The view of `describe`."""

import ipywidgets
import traitlets

from isalab.catalog.lookup import TargetLike
from isalab.errors import IsalabError
from isalab.execution.describing.description import describe
from isalab.machine_code.bundled import find_isa, isa_targets
from isalab.machine_code.search import search_instructions
from isalab.markup import macros, render
from isalab.summaries import summary
from isalab.views.base import Shown, View
from isalab.views.controls import NamedRows, reveal
from isalab.views.python_line import call
from isalab.views.spelling import Name, target_name

_MOST_MATCHES = 40


class InstructionExplainer(View):
    """Says what an instruction does, with a computed example and a picture.

    `.frame` is the example of `isalab.describe`. Words that name no instruction are searched for.

    Args:
        instruction: A mnemonic, a line of assembly, a modifier, or words such as `"transpose"`.
        target: A target or device.

    Example:
        >>> isalab.views.InstructionExplainer("v_perm_b32", "MI300X").code
        "isalab.describe('v_perm_b32', 'gfx942').example"
    """

    instruction = traitlets.Unicode().tag(state=True)
    target = Name(target_name)

    def __init__(
        self, instruction: str = "v_mov_b32 v1, v0 row_shr:1 bound_ctrl:1", target: TargetLike = "gfx942"
    ) -> None:
        super().__init__(instruction=instruction, target=target)
        box = ipywidgets.Text(
            description="Describe",
            placeholder="a mnemonic, a line, a modifier, or words such as transpose",
            continuous_update=False,
            layout={"width": "520px"},
        )
        self._targets = ipywidgets.Dropdown(
            description="Target", options=list(isa_targets()), layout={"width": "170px"}
        )
        self._matches = NamedRows().add_class("isalab")
        self._on_input(self._targets, lambda name: self._update(target=name))
        self._on_input(self._matches, lambda name: self._update(instruction=name))
        self._start([self._linked("instruction", box), self._targets], below=[self._matches])

    def _show(self) -> Shown:
        self._targets.value = self.target if self.target in isa_targets() else None
        self._matches.value = None
        reveal(False, self._matches)
        find_isa(self.target)
        try:
            found = describe(self.instruction, self.target)
        except IsalabError:
            frame = search_instructions(self.instruction, self.target)
            if frame.empty or "," in self.instruction or not self.instruction.strip():
                raise
            self._matches.html = macros("matches").table(
                {name: summary(name) for name in frame.index[:_MOST_MATCHES]}
            )
            reveal(True, self._matches)
            body = macros("matches").count(len(frame), _MOST_MATCHES)
            return Shown(frame, call("search_instructions", self.instruction, self.target), body)
        code = call("describe", self.instruction, self.target)
        return Shown(found.example, f"{code}.example", render("description", **found.parts()))
