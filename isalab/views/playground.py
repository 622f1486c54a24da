"""The playground: an editor beside a wave's registers."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import lru_cache
from typing import Any

import anywidget
import ipywidgets
import traitlets
from markupsafe import Markup

from isalab.analysis.lint import findings_of
from isalab.catalog.lookup import TargetLike, find_target
from isalab.catalog.targets import all_targets
from isalab.errors import IsalabError, choice
from isalab.execution.stepping import TYPES, Moment, Replay, replay
from isalab.execution.steps import runnable_target
from isalab.frames import frame_rows
from isalab.kernels.program import Program
from isalab.markup import macros, render, stylesheet
from isalab.summaries import summary
from isalab.views.base import Shown, View
from isalab.views.controls import Chips, reveal, script
from isalab.views.playground_examples import EXAMPLE_NAMES, example_text
from isalab.views.playground_panels import exec_cells, memory_panels, scalar_cells, vector_panels
from isalab.views.python_line import call
from isalab.views.spelling import (
    Name,
    target_name,
)

Note = tuple[int, str, str]  # A line, a severity and a message.
_OWN = "Your own"
_MOST_CHARACTERS, _MOST_INSTRUCTIONS, _MOST_NOTES = 100_000, 2000, 50


class Editor(anywidget.AnyWidget):
    """Assembly with numbered lines. `line` is the one that runs next, and `about` has summaries by line."""

    _esm = script("editor.js")
    text = traitlets.Unicode().tag(sync=True)
    breakpoints = traitlets.List[int]().tag(sync=True)
    line = traitlets.Int().tag(sync=True)
    notes = traitlets.List[Any]().tag(sync=True)
    about = traitlets.Dict().tag(sync=True)


class Playground(View):
    """Steps through assembly, forwards and backwards, and shows the registers of every lane.

    `.frame` has the registers of `isalab.step_through`, as text. The magic `%%isa TARGET` opens this view.

    Args:
        text: The assembly. The default is a worked example.
        target: A target or device.
        steps: How many instructions have run. With None, the code runs to its end.
        wave: The wave size, on a target that has two.
        breakpoints: The lines at which the Run button stops.
        show: The type to show registers as, such as `"f32"`. With `"auto"`, the instructions decide.

    Example:
        >>> view = isalab.views.Playground("v_add_u32 v1, v0, v0", "MI300X", steps=None)
        >>> view.frame["v1"].head(4).tolist()
        ['0', '2', '4', '6']
    """

    text = traitlets.Any().tag(state=True)
    target = Name(target_name)
    wave = traitlets.Any().tag(state=True)
    steps = traitlets.Any().tag(state=True)
    breakpoints = traitlets.Any().tag(state=True)
    show = traitlets.Any().tag(state=True)

    def __init__(
        self,
        text: str | None = None,
        target: TargetLike = "gfx942",
        *,
        steps: int | None = 0,
        wave: int | None = None,
        breakpoints: Iterable[int] = (),
        show: str = "auto",
    ) -> None:
        super().__init__(target=target, wave=wave, steps=steps, breakpoints=breakpoints, show=show)
        self.text = self._examples().get(EXAMPLE_NAMES[0], "") if text is None else text
        self._editor, self._waves = Editor(), Chips("Wave size", {32: "32", 64: "64"})
        self._targets = ipywidgets.Dropdown(
            description="Target", options=_runnable_targets(), layout={"width": "170px"}
        )
        self._chosen = ipywidgets.Dropdown(description="Example", options=[_OWN, *EXAMPLE_NAMES])
        self._on_input(self._editor, self._edit, "text")
        self._on_input(self._editor, lambda lines: self._update(breakpoints=lines), "breakpoints")
        self._on_input(self._targets, lambda name: self._follow(target=name))
        self._on_input(self._waves, lambda size: self._follow(wave=size))
        self._on_input(self._chosen, self._open)
        moves: dict[str, Callable[[Replay, int], int | None]] = {
            "⇤ Restart": lambda _, steps: 0,
            "← Back": lambda _, steps: max(steps - 1, 0),
            "Step →": lambda run, steps: run.at(steps + 1).steps,
            "Run ⇥": self._to_breakpoint,
        }
        buttons = ipywidgets.Box([self._button(*move) for move in moves.items()]).add_class("isalab-steps")
        types = self._linked("show", Chips("Show as", {name: name for name in TYPES}))
        self._start([self._chosen, self._targets, self._waves], [buttons, types])
        styles, *controls, body, footer = self.children
        styles.value += stylesheet("playground")
        self.children = [
            styles,
            *controls,
            ipywidgets.Box([self._editor, body]).add_class("isalab-beside"),
            footer,
        ]

    @traitlets.validate("breakpoints")
    def _as_lines(self, proposal: Any) -> list[int]:
        given = proposal.value if isinstance(proposal.value, Iterable) else [proposal.value]
        return sorted({line for line in given if type(line) is int and 0 < line <= _MOST_CHARACTERS})

    def _size(self) -> int:
        return find_target(runnable_target(self.target)).wave_size(self.wave)

    def _examples(self) -> dict[str, str]:
        with suppress(IsalabError):
            return {name: example_text(name, self.target, self._size()) for name in EXAMPLE_NAMES}
        return {}

    def _example_name(self) -> str:
        return next((name for name, text in self._examples().items() if text == self.text), _OWN)

    def _replay(self) -> Replay:
        if not isinstance(self.text, str) or len(self.text) > _MOST_CHARACTERS:
            raise IsalabError(f"The playground takes assembly text of up to {_MOST_CHARACTERS:,} characters.")
        return replay(self.text, runnable_target(self.target), self._size())

    def _button(self, label: str, move: Callable[[Replay, int], int | None]) -> ipywidgets.Button:
        def press(_: object) -> None:
            with suppress(IsalabError):  # It is on the screen already.
                self._update(steps=move(run := self._replay(), run.at(self.steps).steps))

        button = ipywidgets.Button(description=label, layout={"width": "auto"})
        button.on_click(press)
        return button

    def _to_breakpoint(self, run: Replay, steps: int) -> int | None:
        moment = run.run(steps, set(self.breakpoints))
        return None if moment.stopped or moment.line is None else moment.steps

    def _open(self, name: str) -> None:
        self._update(text=self._examples().get(name, self.text), steps=0, breakpoints=[])

    def _edit(self, text: str) -> None:
        """Code that had run to its end does so again. Breakpoints stay with their lines."""
        old, new = str(self.text).split("\n"), text.split("\n")
        same = [before == after for before, after in zip(old, new, strict=False)]
        head = [*same, False].index(False)
        added = len(new) - len(old)
        moved = [line + added * (line > head) for line in self.breakpoints if not head < line <= head - added]
        self._update(text=text, steps=None if self.steps is None else 0, breakpoints=moved)

    def _follow(self, **state: Any) -> None:
        """An example that has not been edited is spelt anew for another target or wave size."""
        name = self._example_name()
        with self._syncing():
            for trait, value in (({"wave": None} if "target" in state else {}) | state).items():
                setattr(self, trait, value)
        text = self._examples().get(name, self.text)
        self._update(text=text, breakpoints=self.breakpoints if text == self.text else [])

    def _show(self) -> Shown:
        editor, known = self._editor, self.target in self._targets.options
        self._targets.value, self._chosen.value = self.target if known else None, self._example_name()
        sizes = find_target(self.target).architecture.wave_sizes if known else (64,)
        self._waves.value = self.wave if self.wave in sizes else sizes[0]
        reveal(len(sizes) > 1, self._waves)
        line, notes, about = 0, list[Note](), dict[str, str]()
        try:
            run = self._replay()
            notes, about = _reading(run.program)
            if problems := run.program.problems:
                first = run.program.lines[min(problems)]
                raise IsalabError(f"Line {first} does not assemble, so nothing has run.")
            moment, show = run.at(self.steps), choice("type", self.show, TYPES)
            line, notes = moment.line or 0, [*_run_notes(moment), *notes]
            return self._drawn(moment, show)
        except IsalabError as error:
            if at := getattr(error, "line", None):
                notes = [(at, "error", getattr(error, "reason", str(error)))]
            raise
        finally:
            with editor.hold_sync():
                editor.text, editor.breakpoints = (
                    self.text if isinstance(self.text, str) else "",
                    self.breakpoints,
                )
                editor.line, editor.notes, editor.about = (
                    line,
                    [list(note) for note in notes[:_MOST_NOTES]],
                    about,
                )

    def _drawn(self, moment: Moment, show: str) -> Shown:
        vectors, left_out = vector_panels(moment, show)
        parts = {"vectors": vectors, "left_out": left_out, "memories": memory_panels(moment, show)}
        body = render(
            "playground",
            moment=moment,
            about=summary(moment.next.mnemonic) if moment.next else "",
            scalars=scalar_cells(moment, show),
            lanes=exec_cells(moment),
            **parts,
        )
        code = call("step_through", self.text, self.target, moment.steps, wave=self.wave)
        return Shown(moment.registers(show), f"{code}.registers({show!r})", body)

    def _python(self) -> Markup:
        return macros("playground_parts").python(self.code)

    def _static_body(self) -> Markup:
        return macros("playground_parts").saved(self._editor, self._shown.body)


def _runnable_targets() -> list[str]:
    found = []
    for name in all_targets():
        with suppress(IsalabError):
            found.append(runnable_target(name))
    return found


def _reading(program: Program) -> tuple[list[Note], dict[str, str]]:
    """The assembler's and the lint's findings, and each line's summary."""
    if len(program.code) > 8 * _MOST_INSTRUCTIONS or len(program.instructions) > _MOST_INSTRUCTIONS:
        raise IsalabError(f"The playground's limit is {_MOST_INSTRUCTIONS:,} instructions.")
    return _read(program, tuple(program.lines), tuple(program.problems.values()))


@lru_cache(maxsize=8)
def _read(program: Program, lines: tuple[int | None, ...], _: object) -> tuple[list[Note], dict[str, str]]:
    """Programs with the same code are equal, so the other arguments tell their texts apart."""
    notes = [
        (lines[each.index] or 1, each.severity, each.message + (f" Fix: {each.fix}" if each.fix else ""))
        for each in findings_of(program)
    ]
    named = zip(lines, program.instructions, strict=True)
    return list(notes), {str(line): summary(own.mnemonic).replace("`", "") for line, own in named if own}


def _run_notes(moment: Moment) -> list[Note]:
    found = frame_rows(moment.wave.findings) if moment.wave.cohort().waves.records.findings else []
    notes = [(row["line"] or 1, row["severity"], row["message"]) for row in found]
    return [(moment.line or 1, "error", moment.stopped), *notes] if moment.stopped else notes
