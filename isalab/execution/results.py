"""What a run reports."""

from functools import cached_property

import pandas as pd

from isalab.execution.code import Code
from isalab.execution.records import Records, Tally
from isalab.execution.scheduler import TRACE_LENGTH
from isalab.frames import Row, build_frame
from isalab.words import counted

_PLACE = {"offset": "Int64", "line": "Int64", "instruction": "string"}
_COUNTS = _PLACE | {"count": "Int64", "active_lanes": "Float64", "bank_ways": "Float64"}
_COUNTS |= {"worst_bank_ways": "Int64", "bank_cycles": "Float64", "cache_lines": "Float64"}
_FINDINGS = {"severity": "string", "rule": "string"} | _PLACE
_FINDINGS |= {f"other_{name}": dtype for name, dtype in _PLACE.items()} | {"message": "string"}


def _place(code: Code, address: int | None, prefix: str = "") -> Row:
    if not address or not (instruction := code.instruction(address)):
        return {}
    cells = {"offset": code.offset(address), "line": code.line(address), "instruction": instruction.text}
    return {prefix + name: cell for name, cell in cells.items()}


def findings_frame(code: Code, records: Records) -> pd.DataFrame:
    rows = [
        each._asdict() | _place(code, each.address) | _place(code, each.other_address, "other_")
        for each in records.findings.values()
    ]
    return build_frame(rows, _FINDINGS)


def _means(tally: Tally) -> Row:
    row: Row = {"count": tally.count, "active_lanes": tally.active_lanes / tally.count}
    if tally.bank_accesses:
        row |= {"bank_ways": tally.bank_ways / tally.bank_accesses, "worst_bank_ways": tally.worst_bank_ways}
        row["bank_cycles"] = tally.bank_cycles / tally.bank_accesses
    if tally.line_accesses:
        row["cache_lines"] = tally.cache_lines / tally.line_accesses
    return row


class Run:
    """A finished run. The kernel's own results are in the arrays that were passed to it."""

    def __init__(self, code: Code, records: Records, trace: list[tuple[int, int, int]], waves: int) -> None:
        self._code, self._records, self._trace = code, records, trace
        self.kernel, self.target, self.waves = code.program.name, code.program.target, waves

    @cached_property
    def instructions(self) -> pd.DataFrame:
        """A row for each instruction that ran. `count` sums over waves, and the others are means of one run.

        `bank_ways` is 1 without conflicts. `cache_lines` counts the lines of 128 bytes that a wave touched.
        """
        tallies = sorted(self._records.tallies.items())
        return build_frame(
            [_place(self._code, address) | _means(tally) for address, tally in tallies], _COUNTS
        )

    @cached_property
    def findings(self) -> pd.DataFrame:
        """A row for each LDS race, access beyond the LDS, and assumption that the results rest on."""
        return findings_frame(self._code, self._records)

    @cached_property
    def trace(self) -> pd.DataFrame:
        """A row for each step of the traced wave, with EXEC before it. `attrs["is_cut"]` marks a long one."""
        steps = self._trace[:TRACE_LENGTH]
        addresses = [address for address, _, _ in steps]
        unique = sorted(set(addresses))
        places = build_frame([_place(self._code, address) for address in unique], _PLACE).set_axis(unique)
        frame = places.loc[addresses].reset_index(drop=True).rename_axis("step")
        is_wide = self._code.program.wave == 64
        masks = [low | high * is_wide << 32 for _, low, high in steps]
        frame["exec"] = pd.array(masks, dtype="UInt64")
        frame["active_lanes"] = pd.array([mask.bit_count() for mask in masks], dtype="Int64")
        frame.attrs["is_cut"] = len(self._trace) >= TRACE_LENGTH
        return frame

    def __repr__(self) -> str:
        tallies = self._records.tallies
        total = sum(tally.count for tally in tallies.values())
        counts = f"{counted(self.waves, 'wave')}, {counted(total, 'instruction')}"
        lines = [f"{self.kernel or 'The code'} ran on {self.target}: {counts}."]
        if conflicts := [address for address, tally in tallies.items() if tally.worst_bank_ways > 1]:
            worst = max(conflicts, key=lambda address: tallies[address].worst_bank_ways)
            ways, place = tallies[worst].worst_bank_ways, self._code.place(worst)
            lines.append(
                f"Instructions with bank conflicts: {len(conflicts)}. The worst is {ways}-way, at {place}."
            )
        findings = list(self._records.findings.values())
        for each in findings[:5]:
            place = f" at {self._code.place(each.address)}" if each.address else ""
            lines.append(f"{each.rule[0].upper()}{each.rule[1:]}{place}: {each.message}")
        if len(findings) > 5:
            lines.append(f"`.findings` has {len(findings) - 5} more.")
        return "\n".join(lines)
