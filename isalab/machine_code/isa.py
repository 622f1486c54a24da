"""An instruction set. The bundled tables and AMD's XML both become one of these."""

from collections.abc import Callable, Sequence
from functools import cached_property

from isalab.errors import IsalabError, unknown_name
from isalab.machine_code.bitfields import WAVE64, Encoding
from isalab.machine_code.classifier import Classifier
from isalab.machine_code.forms import Description, Form


class Isa:
    def __init__(
        self,
        name: str,
        encodings: Sequence[Encoding],
        forms: Sequence[Form],
        describe: Callable[[], list[Description]],
        wave_sizes: tuple[int, ...] = (64, 32),
        target: str | None = None,
    ) -> None:
        self.name = name
        self.target = target  # The catalog's, where there is one.
        self._encodings = encodings
        self._forms = forms
        self._describe = describe
        self.wave_sizes = wave_sizes

    @property
    def encodings(self) -> Sequence[Encoding]:
        return self._encodings

    @property
    def forms(self) -> Sequence[Form]:
        return self._forms

    @cached_property
    def classifier(self) -> Classifier:
        return Classifier(self._forms)

    @cached_property
    def descriptions(self) -> list[Description]:
        return self._describe()

    def wave_bit(self, wave: int | None) -> int:
        if wave not in (None, *self.wave_sizes):
            sizes = " or ".join(map(str, self.wave_sizes))
            raise IsalabError(f"{self.name} has waves of {sizes} lanes, not {wave!r}.")
        return WAVE64.mask if (wave or self.wave_sizes[0]) == 64 else 0

    def forms_named(self, mnemonic: str) -> list[Form]:
        """Takes a mnemonic, one with LLVM's suffix, or an alias. The shortest forms come first."""
        name = str(mnemonic).strip().lower()
        if found := self._by_name.get(name) or self._by_name.get(self._aliases.get(name, "")):
            return found
        raise unknown_name(f"{self.name} instruction", mnemonic, (row.mnemonic for row in self.descriptions))

    @cached_property
    def _by_name(self) -> dict[str, list[Form]]:
        named: dict[str, list[Form]] = {}
        for form in sorted(self._forms, key=lambda form: (form.encoding.size, len(form.encoding.fields))):
            for name in {form.mnemonic, form.mnemonic + form.suffix.strip(), form.second or form.mnemonic}:
                named.setdefault(name, []).append(form)
        for name, forms in named.items():
            forms.sort(
                key=lambda form: (
                    form.mnemonic != name,
                    any(mark in form.encoding.name for mark in ("DPP", "SDWA")),
                )
            )
        return named

    @cached_property
    def _aliases(self) -> dict[str, str]:
        return {alias: row.mnemonic for row in self.descriptions for alias in row.aliases}

    def __repr__(self) -> str:
        return f"<instruction set {self.name}: {len({row.mnemonic for row in self.descriptions})} mnemonics>"
