"""MLIR enums that print and parse as their generated C++ does."""

import operator
import re
from collections.abc import Sequence
from functools import cache, lru_cache, reduce

import pandas as pd

from isalab.catalog.bits import as_integer, as_unsigned, name_bits, parse_number, set_bits
from isalab.catalog.bundled import load_rows
from isalab.errors import IsalabError, unknown_name
from isalab.markup import page
from isalab.sources.enum_definition import EnumCase, EnumDefinition, cases_frame
from isalab.sources.enum_files import Folders, read_enum_definitions
from isalab.sources.paths import PathLike


class Enum:
    """One enum. `kind` is "int" for a choice of one case, and "bit" for a set of flags."""

    def __init__(self, definition: EnumDefinition) -> None:
        self._definition = definition
        self.name = definition.name
        self.dialect = definition.dialect
        self.kind = definition.kind
        self.width = definition.width
        self.summary = definition.summary

    @property
    def cases(self) -> pd.DataFrame:
        return cases_frame([self._definition])

    @property
    def valid_bits(self) -> int:
        return reduce(operator.or_, (case.value for case in self._definition.cases), 0)

    def bit_names(self) -> dict[int, str]:
        """A name for each valid bit of a bit enum. A bit with no case of its own lists its groups."""
        cases = self._definition.cases
        return {
            bit: next((case.text for case in cases if case.value == 1 << bit), None)
            or " ".join(case.text for case in cases if case.value >> bit & 1)
            for bit in set_bits(self.valid_bits)
        }

    def format(self, value: int) -> str:
        """The text that MLIR prints for a value.

        Args:
            value: A whole number. In a bit enum, a negative one is read as two's complement, as LLVM IR
                prints it. A value that the enum lacks is an error.

        Example:
            >>> isalab.enum("SchedGroupMask").format(0x108)
            'mfma_wmma|ds_read'
        """
        number = as_integer(value)
        if self.kind == "bit":
            return self._definition.separator.join(self._flag_texts(number))
        for case in self._definition.cases:
            if case.value == number:
                return case.text
        nearest = sorted(self._definition.cases, key=lambda case: abs(case.value - number))[:3]
        hint = ", ".join(f"{case.value} ({case.text})" for case in nearest)
        raise IsalabError(f"{number} is no value of {self.name}. Nearest: {hint}.")

    def parse(self, text: str) -> int:
        """The value of a text, read as strictly as MLIR reads it.

        Args:
            text: A case, or flags with the enum's separator between them. Letter case matters, and `none`
                must stand alone.

        Example:
            >>> isalab.enum("Gfx12CachePolicy").parse("scope_sys|lu")
            27
        """
        if not isinstance(text, str):
            raise IsalabError(f"Expected text to parse as {self.name}, got {text!r}.")
        values = {case.text: case.value for case in reversed(self._definition.cases)}
        if text in values:
            return values[text]
        if self.kind == "int":
            raise unknown_name(f"{self.name} case", text, reversed(values))
        total = 0
        for part in text.split(self._definition.separator.strip()):
            flag = part.strip(" \t\n\v\f\r")
            if flag not in values:
                raise unknown_name(f"{self.name} case", flag, reversed(values))
            if not values[flag]:
                raise IsalabError(
                    f"In {self.name}, {flag!r} must stand alone, with no other flag and no spaces."
                )
            total |= values[flag]
        return total

    def read(self, typed: int | str) -> int:
        """The value of whatever a person typed.

        A number is returned as it is. `format` checks that the enum has it.

        Args:
            typed: A number, or text such as `"0x11"` or `"~2"`. Or flags in any letter case, with spaces,
                commas or bars between them.

        Example:
            >>> policy = isalab.enum("Gfx12CachePolicy")
            >>> policy.read("LU, scope_sys"), policy.read("0x1b")
            (27, 27)
        """
        if not isinstance(typed, str):
            return as_integer(typed)
        texts = {case.text for case in self._definition.cases}
        if typed.strip() not in texts and (number := parse_number(typed)) is not None:
            return number
        words = [typed.strip()] if self.kind == "int" else re.findall(r"[^|,\s]+", typed)
        folded = {text.casefold(): text for text in texts}
        spelled = (word if word in texts else folded.get(word.casefold(), word) for word in words)
        return self.parse(self._definition.separator.join(spelled))

    def _flag_texts(self, number: int) -> list[str]:
        value = as_unsigned(number, self.width, self.name)
        if invalid := value & ~self.valid_bits:
            message = f"{value:#x} is no {self.name}: it sets {name_bits(invalid)}, and the enum has only "
            message += f"{name_bits(self.valid_bits)}."
            if number < 0:
                message += " A mask cannot be negated with ~; list the flags that you want."
            raise IsalabError(message)
        cases = self._definition.cases
        if value == 0:
            return [case.text for case in cases if case.value == 0][:1]
        if not self._definition.groups_first:
            return [case.text for case in cases if case.value and case.value & value == case.value]
        texts = []
        for case in reversed(cases):
            if case.role == "group" and case.value & value == case.value:
                texts.append(case.text)
                value &= ~case.value
        return texts + [case.text for case in cases if case.role == "bit" and case.value & value]

    def __repr__(self) -> str:
        return f"<{self.kind} enum {self.name} with {len(self._definition.cases)} cases>"

    def _repr_html_(self) -> str:
        return page("enum", enum=self)


def enums() -> pd.DataFrame:
    """The cases of MLIR's ROCDL enums and of IREE's GPU enums.

    Returns:
        A row per case, with its `dialect`, `enum`, text (`case`), C++ `symbol` and `value`. `kind` is `int`
        or `bit`. `role` is `value` in an int enum. In a bit enum it is `none`, `bit`, `group`, or `mask` for
        a case that is given as a number.

    Example:
        >>> isalab.enums().query("enum == 'SchedGroupMask'")[["case", "value", "role"]].head(3)
                              case  value  role
        58                    none      0  none
        59  non_mem_non_sideeffect      1   bit
        60                    valu      2   bit
    """
    return cases_frame(bundled_definitions())


def enum(name: str, source: PathLike | None = None, *, include_dirs: Folders = ()) -> Enum:
    """One MLIR enum, which prints and parses values as MLIR does.

    Args:
        name: As in `enums()`, such as `"SchedGroupMask"`. `"rocdl.sched_group_mask"` works too.
        source: The path of a TableGen or `.cpp.inc` file to take it from. The default is the bundled enums.
        include_dirs: Folders in which to look for the includes of `source`.

    Returns:
        An object with `.format`, `.parse` and `.read`, and the frame `.cases`. It also has `.name`,
        `.dialect`, `.kind`, `.width` and `.summary`. A bit enum has `.valid_bits` and `.bit_names()`.

    Example:
        >>> isalab.enum("Gfx12CachePolicy").format(27)
        'scope_sys|lu'
    """
    definitions = bundled_definitions() if source is None else read_enum_definitions(source, include_dirs)
    return Enum(find_definition(name, definitions))


def find_definition(name: str, definitions: Sequence[EnumDefinition]) -> EnumDefinition:
    """Takes `SchedGroupMask`, `rocdl.sched_group_mask` or `ROCDL_SchedGroupMask`."""
    key = _fold(str(name))
    matches = [
        found for found in definitions if key in (_fold(found.name), _fold(f"{found.dialect}{found.name}"))
    ]
    if len(matches) > 1:
        matches = [found for found in matches if found.name == name] or matches
    if len(matches) > 1:
        options = " or ".join(f"{found.dialect}.{found.name}" for found in matches)
        raise IsalabError(f"{name!r} could be {options}. Say which.")
    if not matches:
        raise unknown_name("enum", name, (found.name for found in definitions))
    return matches[0]


@lru_cache(maxsize=1024)
def _fold(name: str) -> str:
    return re.sub(r"[\W_]", "", name.lower())


@cache
def bundled_definitions() -> tuple[EnumDefinition, ...]:
    cases: dict[str, list[EnumCase]] = {}
    for row in load_rows("enum_cases", {"value": "Int64"}):
        cases.setdefault(row.pop("enum"), []).append(EnumCase(**row))
    summaries = {row["enum"]: row["summary"] for row in load_rows("enum_notes")}
    return tuple(
        EnumDefinition(**row, cases=tuple(cases[row["name"]]), summary=summaries[row["name"]])
        for row in load_rows("enums", {"width": "Int64", "groups_first": "boolean"})
    )
