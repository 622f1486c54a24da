"""What the `aux` operand of a buffer intrinsic does on a target."""

import operator
import re
from dataclasses import asdict, dataclass
from functools import cache, reduce

import pandas as pd

from isalab.catalog.bits import as_integer, as_unsigned, name_bits, set_bits
from isalab.catalog.bundled import load_rows
from isalab.catalog.enums import Enum, enum
from isalab.catalog.lookup import TargetLike, find_target
from isalab.catalog.targets import Architecture, architectures
from isalab.errors import IsalabError, choice
from isalab.frames import Row, build_frame
from isalab.markup import page

ACCESSES = ("load", "store", "atomic")
_VECTOR_MEMORY = re.compile(
    r"(?:t?buffer|flat|global|scratch|image|cluster)_(load|store|atomic|sample|gather)"
)


@dataclass(frozen=True, repr=False)
class CachePolicy:
    aux: int
    target: str
    access: str
    enum: str  # The name of the ROCDL enum that applies.
    text: str  # As MLIR prints the bits that the enum has.
    modifiers: str  # As LLVM prints them after the instruction.
    meaning: str
    ignored_bits: tuple[int, ...]
    ignored: str  # The same in words; empty if no bit is lost.

    def _lines(self) -> list[tuple[str, str]]:
        lines = [
            ("MLIR", f"{self.text} ({self.enum})"),
            ("Assembly", self.modifiers or "no modifiers"),
            ("Meaning", self.meaning),
        ]
        return lines + ([("Ignored", self.ignored)] if self.ignored else [])

    def _title(self) -> str:
        return f"aux={self.aux} ({self.aux:#x}) on a {self.target} {self.access}"

    def __repr__(self) -> str:
        return "\n".join([self._title(), *(f"  {label:9} {text}" for label, text in self._lines())])

    def _repr_html_(self) -> str:
        return page("cache_policy", title=self._title(), lines=self._lines())


def cache_policy(aux: int | str, target: TargetLike, access: str = "load") -> CachePolicy:
    """What the `aux` operand of a buffer intrinsic does on a target.

    For an atomic, it assumes that the result is unused. Otherwise the compiler also sets the return bit.

    Args:
        aux: A number, or MLIR's text for one, such as `"sc0|sc1"`.
        target: An AMD target or device.
        access: `"load"`, `"store"` or `"atomic"`.

    Returns:
        An object with MLIR's `.text` and `.enum`, the assembly `.modifiers`, and the `.meaning`.
        `.ignored_bits` lists the bits that have no effect, and `.ignored` says so in words.

    Example:
        >>> isalab.cache_policy(17, "gfx1100")
        aux=17 (0x11) on a gfx1100 load
          MLIR      glc|scc (PreGfx12CachePolicy)
          Assembly  glc
          Meaning   Device scope: skips L0 and L1 and reads from L2.
          Ignored   Bit 4 (scc) is dropped without a warning.
    """
    found = find_target(target)
    access = choice("access", access, ACCESSES)
    scheme = found.architecture.cache_policy
    if scheme is None:
        raise IsalabError(f"{found.name} has no aux operand: these cache policies are AMD's.")
    policy_enum, rules = _enum_and_rules(scheme, access)
    value = as_unsigned(policy_enum.read(aux), policy_enum.width, "aux")
    added = reduce(operator.or_, (rule["sets"] or 0 for rule in _applying(rules, value)), 0)
    applying = _applying(rules, value | added)
    ignored = set_bits(value & ~reduce(operator.or_, (rule["mask"] for rule in rules)))
    return CachePolicy(
        aux=value,
        target=found.name,
        access=access,
        enum=policy_enum.name,
        text=policy_enum.format(value & policy_enum.valid_bits),
        modifiers=" ".join(rule["modifier"] for rule in applying if rule["modifier"]),
        meaning=" ".join(rule["meaning"] for rule in applying if rule["meaning"]),
        ignored_bits=tuple(ignored),
        ignored=_describe_ignored(ignored, policy_enum),
    )


def cache_policies(aux: int, access: str = "load") -> pd.DataFrame:
    """What one `aux` value does on every AMD generation.

    Args:
        aux: The operand of a buffer intrinsic, as a number.
        access: `"load"`, `"store"` or `"atomic"`.

    Returns:
        A row for each set of architectures that read `aux` alike. The columns are its `targets`, and the
        `enum`, `text`, `modifiers`, `meaning` and `ignored` of `cache_policy`.

    Example:
        >>> isalab.cache_policies(2).modifiers[["CDNA2", "CDNA3, CDNA4", "RDNA4"]].tolist()
        ['slc', 'nt', 'th:TH_LOAD_HT']
    """
    number = as_integer(aux)
    rows = []
    for scheme in _schemes():
        members = [architecture for architecture in architectures() if architecture.cache_policy == scheme]
        targets = tuple(name for member in members for name in sorted(member.targets))
        policy = cache_policy(number, targets[0], access)
        rows.append(asdict(policy) | {"architectures": _span(members), "targets": targets})
    columns = dict.fromkeys(
        ("architectures", "targets", "enum", "text", "modifiers", "meaning", "ignored"), "string"
    )
    return build_frame(rows, columns | {"targets": "object"}, index="architectures")


def access_of(mnemonic: str) -> str | None:
    """Which of `ACCESSES` an instruction's cache bits are for. None if it is no vector memory access."""
    if match := _VECTOR_MEMORY.match(mnemonic):
        return match[1] if match[1] in ACCESSES else "load"
    return None


def policy_enum_names() -> set[str]:
    return {scheme[column] for scheme in _schemes().values() for column in ("enum", "atomic_enum")}


def _span(members: list[Architecture]) -> str:
    names = [member.name for member in members]
    return ", ".join(names) if len(names) < 3 else f"{names[0]} to {names[-1]}"


def _applying(rules: list[Row], value: int) -> list[Row]:
    """For each field, the matching rule that looks at the most bits. Fields keep the table's order."""
    best: dict[str, Row | None] = dict.fromkeys(rule["field"] for rule in rules)
    for rule in sorted(rules, key=lambda rule: rule["mask"].bit_count()):
        if value & rule["mask"] == rule["value"]:
            best[rule["field"]] = rule
    return [rule for rule in best.values() if rule]


def _describe_ignored(positions: list[int], policy_enum: Enum) -> str:
    names = policy_enum.bit_names()
    named = [f"Bit {bit} ({names[bit]}) is dropped without a warning." for bit in positions if bit in names]
    if foreign := sum(1 << bit for bit in positions if bit not in names):
        named.append(f"{policy_enum.name} has no {name_bits(foreign)}: it sets nothing, and MLIR refuses it.")
    return " ".join(named)


@cache
def _enum_and_rules(scheme: str, access: str) -> tuple[Enum, list[Row]]:
    rules = [rule for rule in _rules() if scheme in rule["schemes"] and access in rule["accesses"]]
    return enum(_schemes()[scheme]["atomic_enum" if access == "atomic" else "enum"]), rules


@cache
def _schemes() -> dict[str, Row]:
    return {row["scheme"]: row for row in load_rows("cache_schemes")}


@cache
def _rules() -> list[Row]:
    dtypes = {"schemes": "object", "accesses": "object", "mask": "Int64", "value": "Int64", "sets": "Int64"}
    return load_rows("cache_bits", dtypes)
