"""An instruction set. The bundled tables and AMD's XML both become one of these."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property

from isalab.catalog.targets import wave_size
from isalab.errors import unknown_name
from isalab.machine_code.bitfields import WAVE64, Encoding
from isalab.machine_code.classifier import Classifier
from isalab.machine_code.forms import Description, Form


class Isa:
    """Decoding needs only the forms, and comparing only the descriptions, so each is made on first use."""

    def __init__(
        self,
        name: str,
        encodings: Sequence[Encoding],
        forms: Sequence[Form] | Callable[[], Sequence[Form]],
        describe: Callable[[], list[Description]],
        wave_sizes: tuple[int, ...],
        target: str | None,
        aliases: Callable[[], Mapping[str, str]] | None = None,
    ) -> None:
        self.name = name
        self.target = target  # The catalog's, where there is one.
        self.encodings = encodings
        self.wave_sizes = wave_sizes
        self._forms = forms
        self._describe = describe
        self._aliases = aliases
        self.can_assemble = aliases is not None  # Only the bundled sets have a syntax to read.

    @cached_property
    def forms(self) -> Sequence[Form]:
        return self._forms() if callable(self._forms) else self._forms

    @cached_property
    def classifier(self) -> Classifier:
        return Classifier(self.forms)

    @cached_property
    def descriptions(self) -> list[Description]:
        return self._describe()

    @cached_property
    def by_mnemonic(self) -> dict[str, dict[str, Description]]:
        """Each mnemonic's descriptions by encoding, the plainest first."""
        ranks = {own.name: (own.name.count("_"), "3" in own.name) for own in self.encodings}
        found: dict[str, dict[str, Description]] = {}
        for row in sorted(self.descriptions, key=lambda row: ranks[row.encoding]):
            found.setdefault(row.mnemonic, {})[row.encoding] = row
        return found

    @cached_property
    def aliases(self) -> Mapping[str, str]:
        if self._aliases:
            return self._aliases()
        return {alias: row.mnemonic for row in self.descriptions for alias in row.aliases}

    def wave_size(self, wave: int | None) -> int:
        return wave_size(wave, self.wave_sizes, self.name)

    def wave_bit(self, wave: int | None) -> int:
        return WAVE64.put(0, self.wave_size(wave) == 64)

    def forms_named(self, mnemonic: str) -> list[Form]:
        """Takes a mnemonic, one with LLVM's suffix, or an alias. The shortest forms come first."""
        name = str(mnemonic).strip().lower()
        if found := self._by_name.get(name) or self._by_name.get(self.aliases.get(name, "")):
            return found
        raise unknown_name(f"{self.name} instruction", mnemonic, sorted(self.by_mnemonic))

    @cached_property
    def _by_name(self) -> dict[str, list[Form]]:
        named: dict[str, list[Form]] = {}
        for form in sorted(self.forms, key=lambda form: (form.encoding.size, len(form.encoding.fields))):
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

    def __repr__(self) -> str:
        return f"<instruction set {self.name}: {len(self.by_mnemonic)} mnemonics>"
