"""The distance between each pair of instructions that the table of wait states names."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache

from isalab.analysis import register_bits as bits
from isalab.analysis.subject import Subject
from isalab.analysis.traits import Kind, Traits
from isalab.analysis.wait_rules import Needs, rules_of
from isalab.kernels.costs import nop_states
from isalab.machine_code.codecs.control_words import draining

NEVER = 1 << 20
_LONGEST_NOP = 16


def _states(own: Traits) -> int:
    return nop_states(own.instruction) if own.kind.mnemonic == "s_nop" else 1


def _until_drained(own: Traits) -> int:
    drains = "memory" in own.tags or "va_vdst" in own.alu_waits
    return NEVER if drains else "valu" in own.tags


def nops(count: int) -> str:
    whole, rest = divmod(count, _LONGEST_NOP)
    return "\n".join(f"s_nop {states - 1}" for states in [_LONGEST_NOP] * whole + [rest] if states)


@dataclass(frozen=True)
class Clock:
    unit: str
    weight: Callable[[Traits], int]
    fix: Callable[[int], str]


CLOCKS = {
    "states": Clock("wait state", _states, nops),
    "valu": Clock(
        "vector instruction", lambda own: "valu" in own.tags, lambda count: "\n".join(["v_nop"] * count)
    ),
    "va_vdst": Clock(
        "vector instruction", _until_drained, lambda _: f"s_waitcnt_depctr {draining('va_vdst'):#x}"
    ),
}


class Spacing:
    """The distances of a program on one clock. `weights` is what each instruction adds to them."""

    def __init__(self, subject: Subject, clock: str) -> None:
        self.subject, self.clock = subject, clock
        self.weights = subject.each(CLOCKS[clock].weight, 1)
        given = subject.each(self._given, (0, 0))
        self.reaches, self._gives = [reach for reach, _ in given], [registers for _, registers in given]
        self._takes = subject.each(lambda own: own.reads | own.writes | bits.IMPLIED, 0)

    def _given(self, own: Traits) -> tuple[int, int]:
        """How far the rules that start with the instruction reach, and the registers that they are about."""
        reach = registers = 0
        for part, advised in _reaches(self.subject.architecture, self.clock, own.kind).items():
            if found := own.part(part):
                reach, registers = max(reach, advised), registers | found
        return reach, registers

    def shortfalls(
        self, first: int, later: Sequence[tuple[int, int]]
    ) -> Iterator[tuple[int, int, Needs, int]]:
        """Those of `later` that are too close, with their distance, the rule and the registers."""
        traits, gives, takes = self.subject.traits, self._gives[first], self._takes
        own = traits[first]
        for second, distance in later:
            if gives & takes[second] and own and (other := traits[second]):
                for needs in _needs_between(self.subject.architecture, self.clock, own.kind, other.kind):
                    if distance >= needs.advised:
                        break
                    rule = needs.rule
                    shared = own.part(rule.first_registers) & other.part(rule.second_registers)
                    if shared and "matrix" in own.tags:
                        shared &= ~self._taken_over(first, second, rule.first_registers)
                    if shared and (rule.when is None or self._holds(needs, first, second, own, other)):
                        yield second, distance, needs, shared

    def _taken_over(self, first: int, second: int, part: str) -> int:
        """The registers for which a later matrix instruction of the block takes the first's place."""
        found, block = 0, self.subject.blocks[self.subject.block_of[first]]
        for own in self.subject.traits[first + 1 : second if first < second < block.end else block.end]:
            if own and "matrix" in own.tags and self.clock == "states":
                found |= own.part(part)
        return found

    def _holds(self, needs: Needs, first: int, second: int, own: Traits, other: Traits) -> bool:
        rule, subject = needs.rule, self.subject
        match (rule.when or "").split(maxsplit=1):
            case ["same" | "shifted" as wanted]:
                is_same = own.part(rule.first_registers) == other.part(rule.second_registers)
                return is_same == (wanted == "same")
            case ["same_opcode" | "other_opcode" as wanted]:
                return (own.kind.mnemonic == other.kind.mnemonic) == (wanted == "same_opcode")
            case ["across", expression]:
                between = (
                    subject.traits[at] for at in subject.following[first] if second in subject.following[at]
                )
                return any(found and matches(expression, found.kind) for found in between)
            case ["without", expression]:
                stops = subject.each(lambda each: matches(expression, each.kind), False)
                weights = [
                    NEVER if stop and weight else weight
                    for stop, weight in zip(stops, self.weights, strict=True)
                ]
                return any(at == second for at, _ in subject.ahead(first, needs.advised, weights))
            case ["one_trans"]:
                weights = subject.trans_weights
                return any(
                    at == second
                    for at, _ in subject.ahead(first, 2, weights, within=self._near(first, needs))
                )
        raise ValueError(f"wait_states.csv: {rule.when!r} is no known condition.")

    def _near(self, first: int, needs: Needs) -> set[int]:
        return {at for at, _ in self.subject.ahead(first, needs.advised, self.weights)}


@cache
def matches(expression: str, kind: Kind) -> bool:
    """Terms are classes or patterns of mnemonics. All must hold, `!` negates one, and `or` parts choices."""

    def holds(term: str) -> bool:
        name = term.removeprefix("!")
        return (name in kind.tags or bool(re.fullmatch(name, kind.mnemonic))) == (name == term)

    return any(all(map(holds, choice.split())) for choice in expression.split(" or "))


@cache
def _needs_after(architecture: str, clock: str, kind: Kind) -> tuple[Needs, ...]:
    """Longest first."""
    found = (
        rule.needs(kind.passes)
        for rule in rules_of(architecture)
        if rule.clock == clock and matches(rule.first, kind)
    )
    return tuple(sorted((needs for needs in found if needs.advised), key=lambda needs: -needs.advised))


@cache
def _reaches(architecture: str, clock: str, kind: Kind) -> dict[str, int]:
    """The longest distance that a rule asks for, by its `first_registers`."""
    return {
        own.rule.first_registers: own.advised for own in reversed(_needs_after(architecture, clock, kind))
    }


@cache
def _needs_between(architecture: str, clock: str, first: Kind, second: Kind) -> tuple[Needs, ...]:
    return tuple(own for own in _needs_after(architecture, clock, first) if matches(own.rule.second, second))
