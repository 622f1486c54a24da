"""Illegal instructions, registers that the kernel does not own, and code that could not be checked."""

from collections.abc import Iterator

from isalab.analysis import register_bits as bits
from isalab.analysis.findings import Finding, Severity
from isalab.analysis.subject import Subject
from isalab.analysis.wait_rules import rules_of
from isalab.machine_code.assembler.rules import PACKED_SCALAR

_RETURN_ADDRESS = bits.bits_of(("s30", "s31"))
_SGPR_BLOCK = 16  # CDNA allocates SGPRs in larger blocks than its descriptor counts in.


def illegal(subject: Subject) -> Iterator[Finding]:
    program = subject.program
    for index, problem in program.problems.items():
        message = f"This does not assemble, and went unchecked: {problem.message} ({problem.rule})."
        yield Finding(index, "error", "illegal", message, edit=None)
    # The assembler has judged its own lines, but for those that are given as numbers.
    if program.written is None or program.written.raw:
        refusals = subject.each(lambda own: own.instruction.problem, None)
        for index in subject.reached:
            # What follows an undecodable word may be the rest of it.
            if (refusal := refusals[index]) and all(subject.traits[max(index - 3, 0) : index]):
                message = f"{subject.name(index)} is illegal: {refusal.message} ({refusal.rule})."
                severity: Severity = "warning" if refusal.rule == PACKED_SCALAR else "error"
                yield Finding(index, severity, "illegal", message, edit=None)


def unchecked(subject: Subject) -> Iterator[Finding]:
    program, last = subject.program, len(subject.traits) - 1

    def finding(index: int, message: str, severity: Severity = "warning") -> Finding:
        return Finding(index, severity, "unchecked", message, edit=None)

    if not rules_of(subject.architecture) and subject.reached:
        yield finding(0, f"Wait states went unchecked: isalab has no rules for {subject.architecture}.")
    skipped = len(subject.traits) - len(subject.reached)
    for index in subject.reached:
        own = subject.traits[index]
        if own is None:
            if index not in program.problems and (index == 0 or subject.traits[index - 1]):
                yield finding(
                    index, "This word does not decode, so what it reads, writes and waits for went unchecked."
                )
        elif (flow := own.instruction.flow) == "next":
            if index == last and program.descriptor and own.kind.mnemonic != "s_trap":
                yield finding(index, "The code runs past its end, and what follows went unchecked.")
        elif flow == "call":
            yield finding(
                index,
                "The called code went unchecked. It is taken to wait for all memory operations.",
                "advice",
            )
        elif flow == "indirect" and not program.descriptor and own.reads & _RETURN_ADDRESS:
            yield finding(
                index, "This returns to a caller, whose use of the results went unchecked.", "advice"
            )
        elif flow != "end" and index not in program.jumps:
            where = "is known only at run time" if flow == "indirect" else "is no instruction of this kernel"
            rest = f", as did the {skipped:,} instructions that nothing else reaches" * bool(skipped)
            yield finding(
                index, f"The target of this jump {where}. The paths through it went unchecked{rest}."
            )


def beyond_allocation(subject: Subject) -> Iterator[Finding]:
    """One finding for each bank, at the first use of its highest register."""
    descriptor = subject.program.descriptor
    if "next_free_vgpr" not in descriptor:
        return
    used = 0
    for own in {subject.traits[index] for index in subject.reached}:
        used |= own.reads | own.writes if own else 0
    v, a, s = (bits.count_up_to(used, bank) for bank in (bits.ARCH_VGPRS, bits.AGPRS, bits.NUMBERED_SGPRS))
    total, offset = descriptor["next_free_vgpr"], descriptor.get("accum_offset")
    start = 0 if offset is None else max(offset, -(-v // 4) * 4)  # Of the AGPRs, once the VGPRs fit.
    fixes = [f".amdhsa_accum_offset {start}"] * (offset is not None and start > offset)
    needed = max(v, a and start + a)
    fixes += [f".amdhsa_next_free_vgpr {needed}"] * (needed > total)
    if v > (owned := min(total, offset or total)):
        yield _beyond(subject, "v", v, owned, "error" if v > total else "warning", "\n".join(fixes))
    if a > (owned := max(total - (offset or 0), 0)):
        yield _beyond(subject, "a", a, owned, "error", "\n".join(fixes))
    # From RDNA on, each wave has all the SGPRs. Before, VCC is the last pair of those allocated.
    if subject.target.name.startswith("gfx9"):
        reserved, total = 2 * bool(used & bits.VCC), descriptor["next_free_sgpr"]
        if s + reserved > total:
            is_outside = s + reserved > -(-total // _SGPR_BLOCK) * _SGPR_BLOCK
            severity: Severity = "error" if is_outside else "warning"
            yield _beyond(subject, "s", s, total - reserved, severity, f".amdhsa_next_free_sgpr {s}")


def _beyond(subject: Subject, bank: str, needed: int, owned: int, severity: Severity, fix: str) -> Finding:
    name = f"{bank}{needed - 1}"
    wanted = bits.bits_of((name,))
    index = next(
        at for at in subject.reached if (own := subject.traits[at]) and (own.reads | own.writes) & wanted
    )
    message = f"{subject.name(index)} uses {name}, and the descriptor allocates {owned} {bank.upper()}GPRs."
    return Finding(index, severity, "allocation", message, None, needed, owned, fix, "descriptor")
