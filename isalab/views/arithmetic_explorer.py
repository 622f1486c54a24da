"""One inner product on several targets, bit by bit."""

import re
import warnings
from collections.abc import Iterable
from itertools import groupby
from typing import Any

import ipywidgets
import traitlets

from isalab.catalog.dtypes import type_text
from isalab.catalog.lookup import TargetLike, canonical_name
from isalab.catalog.targets import architectures
from isalab.errors import IsalabError, IsalabWarning
from isalab.markup import render
from isalab.matrix.rounding_errors import float_unit, terms_frame, traced
from isalab.numerics.adding.trace import Trace, nearest
from isalab.numerics.base import number_text
from isalab.numerics.typed import parse_value
from isalab.plots.geometry.bit_rows import BitColumns
from isalab.views.base import Shown, View
from isalab.views.controls import Chips, Picker
from isalab.views.python_line import Code, call
from isalab.views.spelling import (
    Names,
)

_MOST_PRODUCTS, _MOST_TARGETS = 128, 6
_DTYPES = ("fp8", "bf8", "fp16", "bf16", "tf32", "fp32", "fp64", "mxfp8", "mxfp6", "mxfp4", "nvfp4")
_INPUTS = ("a", "b", "c", "dtype")
EXAMPLES = {
    "Small beside large": (
        "56, 1.75, -3.25, 0.4375, 0.875, 0.21875, -0.6875, 1.125",
        "13, 0.8125, 0.34375, 1.375, 7.5, 0.15625, 0.109375, 2.75",
        "0",
        "fp8",
    ),
    "A long sum so far": ("0.75, 1.25, 0.4375, 1.5", "0.875, 0.625, 1.75, 0.5625", "20000", "fp8"),
    "Cancellation": ("4096, 0.5, -4096, 0.25", "4096, 1.5, 4096, 7", "0", "fp16"),
    "A tiny negative C": ("1024, -1024", "1024, 1024", "-0.001", "fp16"),
    "Subnormals": ("0x1p-15, 0x1p-20, 0.5", "1024, 4096, 0.125", "0", "fp16"),
}
_FIRST = EXAMPLES["Small beside large"]


class ArithmeticExplorer(View):
    """Shows how each target adds up a · b + c: the products, the bits that are lost, and the rounding.

    `.frame` is that of `isalab.inner_product`.

    Args:
        targets: One to six targets or devices.
        dtype: The type of a and b, such as `"fp8"` or `"fp16"`.
        a, b: Up to 128 numbers each, as a list or as text such as `"1, 0.1, 1/3, 0x1p-20"`.
        c: The sum so far.
        accumulator: The type of the sum: `"fp32"`, `"fp16"` or `"bf16"`.

    Example:
        >>> view = isalab.views.ArithmeticExplorer(["gfx942", "sm_90"], "fp16", [4096, 0.5], [4096, 1.5])
        >>> view.code
        "isalab.inner_product([4096, 0.5], [4096, 1.5], ['gfx942', 'sm_90'], 'fp16')"
    """

    targets = Names(canonical_name)
    dtype = traitlets.Any().tag(state=True)
    a = traitlets.Any().tag(state=True)
    b = traitlets.Any().tag(state=True)
    c = traitlets.Any().tag(state=True)
    accumulator = traitlets.Any().tag(state=True)

    def __init__(
        self,
        targets: TargetLike | Iterable[TargetLike] = ("gfx942", "sm_90"),
        dtype: object = "fp8",
        a: str | Iterable[float] = _FIRST[0],
        b: str | Iterable[float] = _FIRST[1],
        c: str | float = "0",
        *,
        accumulator: str = "fp32",
    ) -> None:
        super().__init__(targets=targets, dtype=dtype, a=a, b=b, c=c, accumulator=accumulator)
        groups = {each.name: each.targets for each in architectures() if each.matrix_engine != "none"}
        self._examples = Chips("Example", {name: name for name in EXAMPLES})
        self._on_input(self._examples, self._load_example)
        self._start(
            [self._linked("targets", Picker("Targets", groups, {}))],
            [self._examples],
            [
                self._linked("dtype", Chips("Inputs", {name: name for name in _DTYPES})),
                self._linked("accumulator", Chips("Sum", {name: name for name in ("fp32", "fp16", "bf16")})),
            ],
            [self._field("a", "440px"), self._field("b", "440px"), self._field("c", "120px")],
        )

    def _field(self, name: str, width: str) -> ipywidgets.Widget:
        layout = {"width": width, "max_width": "100%"}
        return self._linked(name, ipywidgets.Text(description=name, continuous_update=False, layout=layout))

    @traitlets.validate("dtype", "accumulator")
    def _spell_type(self, proposal: Any) -> object:
        given = proposal.value
        return given if isinstance(given, list | tuple) else type_text(given).strip().lower()

    @traitlets.validate("a", "b", "c")
    def _as_text(self, proposal: Any) -> str:
        given = proposal.value.tolist() if hasattr(proposal.value, "tolist") else proposal.value
        return ", ".join(map(str, given)) if isinstance(given, list | tuple | range) else str(given)

    def _load_example(self, name: str | None) -> None:
        if name in EXAMPLES:
            self._update(**dict(zip(_INPUTS, EXAMPLES[name], strict=True)), accumulator="fp32")

    def _show(self) -> Shown:
        inputs = tuple(getattr(self, name) for name in _INPUTS)
        self._examples.value = next((name for name, each in EXAMPLES.items() if each == inputs), None)
        a, b, c = _numbers(self.a), _numbers(self.b), parse_value(self.c.strip() or 0).nearest
        if len(a) != len(b) or not a:
            raise IsalabError(f"a and b need as many values as each other. They have {len(a)} and {len(b)}.")
        if not 0 < len(self.targets) <= _MOST_TARGETS:
            raise IsalabError(f"Pick from 1 to {_MOST_TARGETS} targets.")
        traces: dict[str, Trace] = {}
        refusals = []
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", IsalabWarning)
            for target in self.targets:
                try:
                    traces[target] = traced(
                        float_unit(target, self.dtype, self.accumulator), a, b, c, self.dtype
                    )
                except IsalabError as error:
                    refusals.append(str(error))
        if not traces:
            raise IsalabError(refusals[0])
        body = render(
            "arithmetic_explorer",
            traces=traces,
            groups={
                name: [list(run) for _, run in groupby(each.terms, lambda term: term.group)]
                for name, each in traces.items()
            },
            BitColumns=BitColumns,
            agree=len({number_text(each.result) for each in traces.values()}) == 1,
            notes=dict.fromkeys([*refusals, *(str(each.message) for each in caught)]),
            nearest=nearest,
            number_text=number_text,
        )
        accumulator = None if self.accumulator == "fp32" else self.accumulator
        code = call(
            "inner_product",
            *(list(map(_literal, values)) for values in (a, b)),
            list(traces),
            self.dtype,
            c=_literal(c) if c else None,
            accumulator=accumulator,
        )
        return Shown(terms_frame(traces), code, body)


def _numbers(text: str) -> list[float]:
    """As in a list or a printed array, with commas or spaces between."""
    if printed := re.fullmatch(r"\s*(?:[\w.]+\()?\[(.*)\](?:,\s*\w+=.*)?\)?\s*", text, re.DOTALL):
        text = printed[1]
    if re.search(r"\d,\d", text) and re.search(r"\d(\s+|\s*;\s*)[-+\d]", text):
        raise IsalabError("A comma parts two values here. For a fraction write 1.5, not 1,5.")
    words = re.findall(r"[^\s,;]+", text)
    if len(words) > _MOST_PRODUCTS:
        raise IsalabError(f"This view shows up to {_MOST_PRODUCTS} products, not {len(words):,}.")
    return [parse_value(word).nearest for word in words]


def _literal(value: float) -> Code:
    """As Python reads it back: short for a whole number, and as a call for an infinity or NaN."""
    text = repr(float(value))
    return Code(
        f"float({text!r})" if text[-1].isalpha() else text if text == "-0.0" else text.removesuffix(".0")
    )
