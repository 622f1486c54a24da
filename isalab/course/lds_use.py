"""Marks how a student's assembly uses the LDS: its addresses, and its bank conflicts."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

import isalab
from isalab.course.exercise import Wrong
from isalab.course.failures import excerpt, lane_marks, listed
from isalab.course.trials import LANE, TARGET, Attempt, Step
from isalab.numerics.arrays import Array

if TYPE_CHECKING:
    from isalab.execution.banks.conflicts import BankConflicts


def require_the_lds(attempt: Attempt) -> None:
    if not (attempt.accesses("lds", "store") and attempt.accesses("lds", "load")):
        raise Wrong(
            "The result is right, but it has to go through the LDS: write it there, and read it back."
        )
    if any((addresses[step.active] % 4).any() for step, addresses in _accesses(attempt)):
        raise Wrong("The result is right, but some words lie across two banks.", misplaced(attempt))


def misplaced(attempt: Attempt) -> str:
    """Words for the first address that cannot be what was meant. Only accesses of one word are followed."""
    written: dict[int, tuple[int, int]] = {}
    for step, addresses in _accesses(attempt):
        if step.instruction.mnemonic not in ("ds_write_b32", "ds_read_b32"):
            break
        is_write = "write" in step.instruction.mnemonic
        for lane, address in zip(LANE[step.active], addresses[step.active].tolist(), strict=True):
            use = f"On line {step.line}, lane {lane} {'writes' if is_write else 'reads'} address {address:,}"
            if address % 4:
                return f"{use}. An address counts bytes, so a word's is a multiple of 4."
            if is_write and address in written:
                line, other = written[address]
                return f"{use}, which lane {other} has already used on line {line}."
            if is_write:
                written[address] = step.line, lane
            elif address not in written:
                return f"{use}, which nothing has written. The reads and the writes need the same layout."
    return ""


def bank_cycles(attempt: Attempt) -> int:
    return sum(conflicts.cycles for _, conflicts in _conflicts(attempt))


def require_no_conflict(attempt: Attempt, advice: str) -> None:
    for step, conflicts in _conflicts(attempt):
        if conflicts.ways > 1:
            lanes = conflicts.frame
            worst = lanes.sort_values("ways", ascending=False, kind="stable").iloc[0]
            rivals = lanes["lane"][(lanes["bank"] == worst["bank"]) & (lanes["phase"] == worst["phase"])]
            is_alone = ~np.isin(LANE, lanes["lane"][lanes["ways"] > 1])
            raise Wrong(
                f"The result is right, but line {step.line} has a {conflicts.ways}-way conflict: "
                f"{listed(np.isin(LANE, rivals))} want different words of bank {worst['bank']}.",
                advice,
                listing=excerpt(attempt.text, step.line),
                picture=lane_marks(is_alone, "✓ alone in a bank, ✗ in a conflict"),
            )


def _accesses(attempt: Attempt) -> Iterator[tuple[Step, Array]]:
    steps = attempt.accesses("lds", "load", "store")
    return ((step, step.addresses) for step in steps if step.addresses is not None and step.active.any())


def _conflicts(attempt: Attempt) -> Iterator[tuple[Step, "BankConflicts"]]:
    for step, addresses in _accesses(attempt):
        by_lane = [
            int(address) if is_on else None for address, is_on in zip(addresses, step.active, strict=True)
        ]
        yield step, isalab.bank_conflicts(step.instruction.mnemonic, TARGET, by_lane)
