"""The bank conflicts of one instruction, lane by lane."""

import warnings
from dataclasses import dataclass
from numbers import Integral

import numpy as np
import pandas as pd

from isalab.catalog.lookup import TargetLike, find_target
from isalab.catalog.targets import Target
from isalab.errors import IsalabError, IsalabWarning, unknown_name
from isalab.execution.banks.access import BANK_BYTES, bank_access
from isalab.execution.banks.counting import lane_ways, phase_passes, phases_for
from isalab.machine_code.bundled import find_isa, isa_targets
from isalab.numerics.arrays import Array
from isalab.words import counted

_MOST_ADDRESS = 1 << 32


@dataclass(frozen=True, eq=False, repr=False)
class BankConflicts:
    instruction: str
    target: str
    ways: int  # The passes that the worst phase needs: 1 is free of conflicts.
    cycles: int  # Of the banks, over all phases.
    least_cycles: int  # Without conflicts.
    banks: int
    basis: str  # How the lane groups are known: measured, stated, disputed or assumed.
    source: str
    note: str | None
    frame: pd.DataFrame  # A row per active lane.

    @property
    def summary(self) -> str:
        verdict = "no bank conflict" if self.ways <= 1 else f"a {self.ways}-way bank conflict"
        ideal = f" in place of {self.least_cycles}" if self.ways > 1 else ""
        return f"{self.instruction} on {self.target} has {verdict}: {counted(self.cycles, 'cycle')}{ideal}."

    def __repr__(self) -> str:
        return (
            f"{self.summary}\n{self.banks} banks; the lane groups are {self.basis}. {self.note or ''}".strip()
        )


def bank_conflicts(instruction: str, target: TargetLike, addresses: object) -> BankConflicts:
    """The bank conflicts of one LDS or shared-memory instruction.

    Args:
        instruction: A DS mnemonic such as `"ds_read_b128"`, or for NVIDIA a name in PTX or SASS.
        target: A target or a device.
        addresses: A byte address for each lane, with the instruction's offset added. None marks a lane
            that is off.

    Returns:
        An object with `.ways` (1 is free of conflicts), `.cycles`, `.least_cycles` and a `.summary`.
        `.frame` has a row per active lane, with its `bank`, `phase` and `ways`. `.basis` says whether the
        groups of lanes that are served together are measured, stated, disputed or assumed.

    Example:
        >>> isalab.bank_conflicts("ds_read_b32", "gfx942", [8 * lane for lane in range(64)]).summary
        'ds_read_b32 on gfx942 has a 2-way bank conflict: 4 cycles in place of 2.'
    """
    found = find_target(target)
    mnemonic = _mnemonic(instruction, found)
    starts, active = _lane_addresses(addresses)
    is_nvidia = found.architecture.vendor == "NVIDIA"
    sizes = found.architecture.wave_sizes
    access = bank_access(mnemonic, found.name, len(starts) if len(starts) in sizes else sizes[0])
    if access is None:
        raise IsalabError(f"{mnemonic} takes no address in the LDS banks, so it has no bank conflicts.")
    if len(starts) not in (*sizes, access.phases.size):
        raise IsalabError(
            f"{found.name} needs an address for each of {' or '.join(map(str, sizes))} lanes, "
            f"not {len(starts)}. Write None for a lane that is off."
        )
    starts, active = starts[: access.phases.size], active[: access.phases.size]
    if not active.any():
        raise IsalabError("Every lane is off. Give at least one address.")
    alignment = 1 << (access.bytes - 1).bit_length()
    if len(odd := np.flatnonzero(active & (starts % alignment > 0))):
        fault = f"Lane {odd[0]}'s address, {starts[odd[0]]}, is no multiple of {alignment} bytes."
        if is_nvidia:
            raise IsalabError(f"{fault} Addresses are in bytes, and {mnemonic} needs them aligned.")
        warnings.warn(f"{fault} An unaligned access can take longer than its banks say.", IsalabWarning, 2)
    phases = phases_for(access, starts, active)
    passes = phase_passes(access, phases, starts[None], active[None])[0]
    lanes, phase = np.sort(phases, axis=None), np.argsort(phases, axis=None) // phases.shape[1]
    frame = pd.DataFrame(
        {
            "lane": lanes,
            "address": starts,
            "bank": starts // BANK_BYTES % access.banks,
            "last_bank": (starts + access.bytes - 1) // BANK_BYTES % access.banks,
            "phase": phase,
            "ways": lane_ways(access, phases, starts, active),
        }
    )
    return BankConflicts(
        mnemonic,
        found.name,
        int(passes.max()),
        int(passes.sum()) * access.repeats,
        int(np.count_nonzero(passes)) * access.repeats,
        access.banks,
        access.basis,
        access.source,
        access.note,
        frame[active].reset_index(drop=True),
    )


def _mnemonic(instruction: object, target: Target) -> str:
    """A pasted line's operands change no bank, so only its first word counts."""
    name = next(iter(str(getattr(instruction, "mnemonic", instruction)).lower().split()), "")
    if target.name not in isa_targets():
        return name
    rows = find_isa(target.name).descriptions
    known = {alias: row.mnemonic for row in rows for alias in (*row.aliases, row.mnemonic)}
    # Generations spell the same access in two ways, and only the newer assemblers take both.
    for spelling in (name, name.replace("ds_load_", "ds_read_").replace("ds_store_", "ds_write_")):
        if spelling in known:
            return known[spelling]
    raise unknown_name(f"{target.name} instruction", name, [each for each in known if each.startswith("ds_")])


def _lane_addresses(addresses: object) -> tuple[Array, Array]:
    cells = np.asarray(addresses, dtype=object)
    if cells.ndim != 1:
        raise IsalabError("Give a byte address for each lane, such as [16 * lane for lane in range(64)].")
    active = ~pd.isna(cells)
    for lane in np.flatnonzero(active):
        cell = cells[lane]
        is_whole = isinstance(cell, Integral) or (isinstance(cell, float) and cell.is_integer())
        if not is_whole or isinstance(cell, bool) or not 0 <= int(cell) < _MOST_ADDRESS:
            raise IsalabError(
                f"Lane {lane}'s address must be a whole number of bytes below 2**32, not {cell!r}."
            )
    return np.where(active, cells, 0).astype(np.int64), active
