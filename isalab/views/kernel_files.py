"""A kernel file that a view has open, with what has been worked out about its kernels."""

import warnings
from dataclasses import dataclass
from functools import lru_cache

import pandas as pd

from isalab.analysis.findings import SEVERITIES, Finding
from isalab.analysis.lint import findings_of
from isalab.analysis.profile import KernelProfile, profile_kernel
from isalab.errors import IsalabError, IsalabWarning
from isalab.kernels.tables import example_kernel, read_kernels
from isalab.porting.port_check import FINDINGS, check_port
from isalab.views.python_line import Code, call

# Of the other kernels of a file. Past this, checking them all would keep the view waiting for seconds.
_QUICK_INSTRUCTIONS = 60_000


@dataclass(frozen=True)
class FilePort:
    """The kernels of a file that have findings, the worst first."""

    checked: int
    broken: list[tuple[int, str, list[str]]]  # A kernel's number, its name and its kinds of finding.


class KernelFile:
    def __init__(self, path: str, target: str | None) -> None:
        self.source = path, target
        self.code = call("read_kernels", path or Code("isalab.example_kernel()"), target=target)
        with warnings.catch_warnings(action="ignore", category=IsalabWarning):  # Shown inline.
            self.kernels = read_kernels(path or example_kernel(), target=target, progress=False)
        self.profile = lru_cache(maxsize=4)(self._profile)
        self.lint = lru_cache(maxsize=4)(self._lint)
        self.port = lru_cache(maxsize=4)(self._port)
        self._kinds: dict[tuple[int, str], list[str]] = {}

    @property
    def labels(self) -> list[tuple[str, int]]:
        targets = self.kernels["target_id"].fillna(self.kernels["target"])
        pairs = enumerate(zip(targets, self.kernels["name"], strict=True))
        return [(f"{number}: {target} · {name[:120]}", number) for number, (target, name) in pairs]

    def is_quick(self) -> bool:
        return len(self.kernels) <= 200 and int(self.kernels["instructions"].sum()) <= _QUICK_INSTRUCTIONS

    def file_port(self, to: str) -> FilePort:
        for number in range(len(self.kernels)):
            if (number, to) not in self._kinds:
                self._kinds[number, to] = self._port(number, to)["finding"].unique().tolist()
        broken = [(number, name, self._kinds[number, to]) for number, name in enumerate(self.kernels["name"])]
        order = {kind: place for place, kind in enumerate(FINDINGS)}
        ranked = sorted(
            (row for row in broken if row[2]), key=lambda row: min(order.get(kind, 0) for kind in row[2])
        )
        return FilePort(len(self.kernels), ranked)

    def _profile(self, number: int, **assumed: object) -> KernelProfile:
        return profile_kernel(self.kernels.iloc[number], **assumed)  # type: ignore[arg-type]

    def _lint(self, number: int) -> list[Finding] | str:
        """The gravest first, or why there are none."""
        try:
            found = findings_of(self.profile(number).program)
        except IsalabError as error:
            return str(error)
        return sorted(found, key=lambda finding: SEVERITIES.index(finding.severity))

    def _port(self, number: int, to: str) -> pd.DataFrame:
        findings = check_port(self.kernels.iloc[number], to)
        self._kinds[number, to] = findings["finding"].unique().tolist()
        return findings
