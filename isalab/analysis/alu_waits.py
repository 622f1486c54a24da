"""The waits that RDNA3 and RDNA4 need between ALU instructions, where three instructions make a hazard."""

from collections.abc import Iterator
from typing import NamedTuple

from isalab.analysis import register_bits as bits
from isalab.analysis.dataflow import solve
from isalab.analysis.findings import Finding
from isalab.analysis.spacing import CLOCKS
from isalab.analysis.subject import Subject
from isalab.analysis.traits import Traits
from isalab.kernels.program import Block
from isalab.machine_code.codecs.control_words import draining

_RDNA4_SOURCE = "RDNA4 ISA manual, 5.7 | LLVM's AMDGPUWaitSGPRHazards.cpp"
_RDNA3_SOURCE = "LLVM's GCNHazardRecognizer.cpp"
_ONLY_LLVM = " LLVM 22 waits here, and the ISA manual does not mention it."
_COUNTERS = ("sa_sdst", "va_sdst", "va_vcc")
_PAIR_STARTS = sum(1 << place for place in range(0, bits.SGPRS.bit_length(), 4))


class _State(NamedTuple):
    """`tracked` has the SGPRs that a vector instruction has read. The others have those written since."""

    tracked: int = 0
    sa_sdst: int = 0
    va_sdst: int = 0
    va_vcc: int = 0


def missing_alu_waits(subject: Subject) -> list[Finding]:
    is_rdna3_wave64 = subject.architecture in ("RDNA3", "RDNA3.5") and subject.wave == 64
    if subject.architecture != "RDNA4" and not is_rdna3_wave64:
        return []
    by_block: dict[int, list[Finding]] = {}

    def through(block: Block, state: _State) -> _State:
        by_block[block.start] = []
        return _through(subject, block, state, by_block[block.start])

    solve(subject.blocks, _State(), through, lambda one, other: _State(*map(int.__or__, one, other)))
    found = [finding for findings in by_block.values() for finding in findings]
    return [*found, *_partial_forwarding(subject)] if is_rdna3_wave64 else found


def _through(subject: Subject, block: Block, state: _State, found: list[Finding]) -> _State:
    is_rdna4, tracked, ds_nops = subject.architecture == "RDNA4", state.tracked, 0
    stale = {name: getattr(state, name) for name in _COUNTERS}
    for index in range(block.start, block.end):
        if (own := subject.traits[index]) is None:
            continue
        ds_nops = ds_nops + 1 if own.kind.mnemonic == "ds_nop" else 0
        if is_rdna4 and ds_nops * 8 >= subject.wave:
            tracked = 0
        if own.instruction.memory:
            if is_rdna4 and own.instruction.memory.space in ("scalar", "buffer", "image"):
                stale = dict.fromkeys(_COUNTERS, 0)
            continue
        stale |= {name: 0 for name in own.alu_waits if name in stale}
        is_vector, reads, writes = "valu" in own.tags, own.reads & bits.SGPRS, own.writes & bits.SGPRS
        if not is_vector:  # A scalar read waits by itself for what the vector unit writes.
            stale["va_vcc"] *= not reads & bits.VCC
            stale["va_sdst"] *= not reads & ~bits.VCC & (tracked if is_rdna4 else stale["va_sdst"])
        if needed := [name for name in _COUNTERS[: 3 if is_vector else 1] if reads & stale[name]]:
            found.append(_finding(subject, index, needed, reads & stale[needed[0]]))
            stale |= dict.fromkeys(needed, 0)
        if is_vector and is_rdna4:
            tracked |= _whole_pairs(reads)
        if written := writes & tracked:
            if is_rdna4 and written & bits.VCC:
                stale["va_vcc"], stale["sa_sdst"] = 0, stale["sa_sdst"] & ~bits.VCC
            stale["va_vcc" if is_vector else "sa_sdst"] |= written & bits.VCC
            stale["va_sdst" if is_vector else "sa_sdst"] |= written & ~bits.VCC
        if not is_rdna4:  # There, only a read as a lane mask counts, and only up to the next write.
            tracked = tracked & ~writes | own.part("carry")
    return _State(tracked, **stale)


def _whole_pairs(registers: int) -> int:
    return ((registers | registers >> 2) & _PAIR_STARTS) * 15


def _finding(subject: Subject, index: int, counters: list[str], shared: int) -> Finding:
    shared &= -shared
    cause = subject.nearest_before(
        index, lambda own: bool(own.writes & shared) and not own.instruction.memory
    )
    word = draining(*counters)
    message = (
        f"{subject.name(index)} can read the old {bits.lowest_name(shared)}: a vector instruction read it"
    )
    message += f" before {subject.place(cause)} wrote it. It needs a wait for {' and '.join(counters)}."
    if subject.architecture == "RDNA4":
        return Finding(
            index, "error", "sgpr wait", message, cause, 0, fix=f"s_wait_alu {word:#x}", source=_RDNA4_SOURCE
        )
    fix = f"s_waitcnt_depctr {word:#x}"
    return Finding(
        index, "warning", "sgpr wait", message + _ONLY_LLVM, cause, 0, fix=fix, source=_RDNA3_SOURCE
    )


def _partial_forwarding(subject: Subject) -> Iterator[Finding]:
    """A vector instruction reads two fresh results, one from each side of a scalar write to EXEC."""
    weights, seen = subject.each(CLOCKS["va_vdst"].weight, 1), set()

    def vector(found: list[tuple[int, int]]) -> list[tuple[int, int, Traits]]:
        return [(at, far, own) for at, far in found if (own := subject.traits[at]) and "valu" in own.tags]

    for index in subject.reached:
        if (own := subject.traits[index]) and "salu" in own.tags and own.writes & bits.EXEC:
            for first, before, earlier in vector(subject.ahead(index, 3, weights, subject.preceding)):
                for middle, _, later in vector(subject.ahead(index, 3 - before, weights)):
                    old, new = earlier.writes & ~later.writes & bits.VGPRS, later.writes & bits.VGPRS
                    for last, _, user in vector(subject.ahead(middle, 5, weights)):
                        if user.reads & old and user.reads & new and last not in seen:
                            seen.add(last)
                            yield _forwarding_finding(subject, first, middle, last)
                        old, new = old & ~user.writes, new & ~user.writes


def _forwarding_finding(subject: Subject, first: int, middle: int, last: int) -> Finding:
    message = (
        f"{subject.name(last)} reads the results of {subject.place(first)} and of {subject.place(middle)}, "
        f"and EXEC changed between them.{_ONLY_LLVM}"
    )
    fix = CLOCKS["va_vdst"].fix(1)
    return Finding(last, "warning", "partial forwarding", message, first, 0, fix=fix, source=_RDNA3_SOURCE)
