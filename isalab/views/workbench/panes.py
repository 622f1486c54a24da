"""A tab's view, once it is built, and how it follows the shared target."""

from isalab.errors import IsalabError
from isalab.views.base import State
from isalab.views.workbench.tabs import Tab


class Pane:
    def __init__(self, tab: Tab, target: str, settings: State, *, over_example: bool = True) -> None:
        self.tab = tab
        aim = self._aim(target)
        self._subject = aim[0] if aim else None
        self._example = aim[1] if aim else {}
        self.view = tab.view(**(self._example if over_example else {}) | settings)
        self._own_target = self._read_own_target()

    def follow(self, target: str) -> None:
        """What the user set stays, except that the old target gives way to the new one."""
        if target == self._target or not (aim := self._aim(target)) or not aim[1]:
            return
        subject, example = aim
        state = {}
        for trait, value in example.items():
            now = getattr(self.view, trait)
            if now == self._example.get(trait, now):
                state[trait] = value
            elif trait == self.tab.trait:
                state[trait] = _replaced(now, self._subject, subject) if isinstance(now, list) else subject
        self._subject, self._example = aim
        self.view._follow(**state)
        self._own_target = self._read_own_target()

    def newly_picked_target(self) -> str | None:
        """The target that the user has just picked inside the view, which becomes the shared one."""
        before, self._own_target = self._own_target, self._read_own_target()
        return self._own_target if self._own_target not in (before, self._subject) else None

    def _read_own_target(self) -> str | None:
        own = self.view.target if self.tab.trait == "target" else None
        return own if isinstance(own, str) else None

    def _aim(self, target: str) -> tuple[str, State] | None:
        self._target, self.note = target, ""
        try:
            subject = self.tab.subject(target)
        except IsalabError as error:
            self.note = f"{error} This tab shows its own choice."
            return None
        return subject, self.tab.example(subject)


def _replaced(names: list[str], old: str | None, new: str) -> list[str]:
    if new in names:
        return names
    return [new if name == old else name for name in names] if old in names else [*names, new]
