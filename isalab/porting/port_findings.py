"""What a port does to single instructions."""

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from isalab.catalog.cache_policy import access_of
from isalab.catalog.targets import Target
from isalab.machine_code.assembler.advice import legal_form
from isalab.machine_code.assembler.matching import Mismatch
from isalab.machine_code.codecs.modifiers import CACHE_MODIFIERS
from isalab.machine_code.counters import spellings
from isalab.machine_code.instruction import Instruction, from_bytes
from isalab.machine_code.items import Setting
from isalab.porting.cache_translation import aux_by_modifiers, translate_cache_policy
from isalab.porting.hazards import FP8, FP8_OPERAND, LAYOUT, RATE, hazards
from isalab.porting.instruction_changes import change_of
from isalab.porting.names import phantoms, replacement, vocabulary
from isalab.porting.reassembly import assembler_of, moved_to, refusal_of, text_for
from isalab.porting.subjects import Subject
from isalab.porting.wait_translation import carried_limits, translated_limits

SLOWER, ILLEGAL, RENAMED = "slower", "illegal", "renamed"
# The finding for each of the assembler's rules that has one of its own.
_KINDS = {"alignment": "alignment", "modifier": "modifier", "encoding": "modifier"}


class Finding(NamedTuple):
    kind: str
    advice: str
    counterpart: str | None = None
    is_illegal: bool = False  # Then the new target's assembler refuses the line as it stands.


@lru_cache(maxsize=2**16)
def findings_of(instruction: Instruction, a: Subject, b: Subject, wave: int) -> list[tuple[str, Finding]]:
    """Each with its mnemonic, since a dual instruction has two. It is assembled again, for `b`."""
    refusal = refusal_of(instruction.text, b, wave)
    found = [
        (half.mnemonic, own) for half in instruction.operations for own in _by_mnemonic(half.mnemonic, a, b)
    ]
    mnemonic, policy = instruction.mnemonic, _cache_policy(instruction, a.target, b.target)
    found += [(mnemonic, own) for own in (*_wait(instruction, a, b, wave), *policy)]
    if refusal is None:
        return found
    # The rest of the line is tried with the new name, and without the cache bits that another finding covers.
    blanked = {
        own: "" for own in instruction.form.codecs if policy and CACHE_MODIFIERS.intersection(own.keywords)
    }
    left = refusal_of(text_for(instruction, b, blanked), b, wave)
    is_covered = {"wait count": True, "cache policy": bool(policy) and _names_cache_bit(refusal)}
    found = [
        (name, own._replace(is_illegal=True) if is_covered.get(own.kind) else own)
        for name, own in found
        if own.is_illegal or own.kind != RENAMED or not left
    ]
    is_told = any(own.is_illegal and own.kind in ("removed", "wait count") for _, own in found)
    if (left and not is_told and left.refusal.rule != "mnemonic") or not any(
        own.is_illegal for _, own in found
    ):
        found.append((mnemonic, _illegal(instruction, left or refusal, b)))
    return found


def misread_bits(instruction: Instruction, b: Subject, wave: int) -> Finding | None:
    """For an instruction that the source gives as a number: what the new target makes of those bits."""
    read, meant = from_bytes(instruction.code, b.isa, wave), vocabulary(b).own_name(instruction.mnemonic)
    if read and (read.mnemonic, read.modifiers, read.waits, [own.text for own in read.operands]) == (
        meant,
        instruction.modifiers,
        instruction.waits,
        [own.text for own in instruction.operands],
    ):
        return None
    advice = f"{instruction.text} is written as a number, which {b.name} reads as {read or 'no instruction'}."
    return Finding("wait count" if instruction.waits else "changed", advice)


def _names_cache_bit(mismatch: Mismatch) -> bool:
    return isinstance(mismatch.item, Setting) and mismatch.item.name in CACHE_MODIFIERS


def _illegal(instruction: Instruction, mismatch: Mismatch, b: Subject) -> Finding:
    refusal = mismatch.refusal
    nearest, note = replacement(mismatch.item.name, b) if isinstance(mismatch.item, Setting) else (None, None)
    advice = f"{instruction.text}: {refusal.message}." + (
        f" The nearest is {nearest}. {note}" if nearest else ""
    )
    return Finding(_KINDS.get(refusal.rule, ILLEGAL), advice, nearest, True)


def with_legal_form(finding: Finding, instruction: Instruction, b: Subject, wave: int) -> str:
    """Looking for one is slow, so it is done for the few cases that are shown."""
    if finding.kind not in (ILLEGAL, "alignment"):
        return finding.advice
    legal = legal_form(assembler_of(b, wave), text_for(instruction, b)).replace("\n", "; ")
    return finding.advice + (f" A legal form: {legal}" if legal else "")


@lru_cache(maxsize=2**14)
def _by_mnemonic(mnemonic: str, a: Subject, b: Subject) -> list[Finding]:
    """What holds for every use of the mnemonic."""
    found: list[Finding] = []
    row = change_of(mnemonic, a, b) or {"change": None, "operands": None}
    if mnemonic in phantoms(b):
        nearest, note = replacement(mnemonic, b)
        note = f"{note} LLVM 22 still assembles the old one, but the manual of {b.name} does not have it."
        row = {"change": "removed", "counterpart": nearest, "note": note, "operands": None}
    is_refused = not vocabulary(b).assembles(mnemonic)
    if row["change"] == "removed":
        nearest = (
            f"The nearest is {row['counterpart']}." if row["counterpart"] else "No replacement is known."
        )
        found.append(
            Finding("removed", f"{nearest} {row['note'] or ''}".strip(), row["counterpart"], is_refused)
        )
    elif row["change"] == "renamed":
        old_name = "does not assemble" if is_refused else "still assembles"
        advice = f"Write {row['counterpart']}. The old name {old_name}."
        found.append(Finding(RENAMED, advice, row["counterpart"], is_refused))
    # The flavour changes for an FP8 instruction's replacement too.
    stays_fp8 = row["change"] == "removed" and all(
        FP8_OPERAND.search(name or "") for name in (mnemonic, row["counterpart"])
    )
    meanings = [
        own for own in hazards(a, b) if mnemonic in own["mnemonics"] or (stays_fp8 and own["hazard"] == FP8)
    ]
    if row["operands"] and not any(hazard["hazard"] == LAYOUT for hazard in meanings):
        found.append(Finding("changed", f"Its operands change: {row['operands']}."))
    for hazard in meanings:
        if hazard["hazard"] in (FP8, LAYOUT, RATE):
            advice = f"From {hazard['before']} to {hazard['after']}. {hazard['advice']}"
            found.append(Finding(SLOWER if hazard["hazard"] == RATE else hazard["hazard"], advice))
    return found


def _wait(instruction: Instruction, a: Subject, b: Subject, wave: int) -> Iterator[Finding]:
    before, after = (spellings(side.target.architecture.name) for side in (a, b))
    if before == after or all(counter.instruction != instruction.mnemonic for counter in before):
        return
    if instruction.reads:
        yield Finding("wait count", "Its count is no plain constant: put it through translate_wait.")
        return
    found, moved = translated_limits(instruction.waits, a.target, b.target), moved_to(instruction, b, wave)
    # gfx12 still assembles s_waitcnt, but has no counter in it.
    is_kept = any(counter.instruction == instruction.mnemonic for counter in after)
    if not (
        found.exact
        and moved
        and is_kept
        and moved.waits == carried_limits(instruction.waits, a.target, b.target)[0]
    ):
        new = (found.text or "nothing").replace("\n", "; ")
        yield Finding("wait count", f"{instruction} becomes {new}. {found.note}".strip())


def _cache_policy(instruction: Instruction, a: Target, b: Target) -> list[Finding]:
    access = access_of(instruction.mnemonic)
    if not access or a.architecture.cache_policy == b.architecture.cache_policy:
        return []
    if not vocabulary(Subject(b)).own_name(instruction.mnemonic):
        return []
    given = (item for item in instruction.modifiers.items() if item[0] in CACHE_MODIFIERS - {"scale_offset"})
    return _policy_change(
        access, frozenset(name if value == 1 else f"{name}:{value}".lower() for name, value in given), a, b
    )


@lru_cache(maxsize=2**10)
def _policy_change(access: str, words: frozenset[str], a: Target, b: Target) -> list[Finding]:
    if not (a.architecture.cache_policy and b.architecture.cache_policy):
        return [Finding("cache policy", "The policies of one of the targets are not known.")] * bool(words)
    aux = aux_by_modifiers(a.name, access).get(words)
    if aux is None:
        return [Finding("cache policy", f"{' '.join(sorted(words))} is no known policy on {a.name}.")]
    found = translate_cache_policy(aux, a.name, b.name, access)
    if found.text == found.original:
        return []
    old, new = (modifiers or "no modifier" for modifiers in (found.original, found.text))
    return [Finding("cache policy", f"Change {old} to {new}. {found.note}".strip())]
