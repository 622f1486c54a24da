"""A placement as lines of Python, in both directions."""

from isalab.catalog.bits import REGISTER_BITS
from isalab.matrix.formulas import COPY, Run
from isalab.matrix.placement import GROUP, Placement


def formula_text(placement: Placement) -> str:
    element = f"{placement.operand}[{']['.join(placement.axes)}]"
    if placement.shape[0] > 1:
        element += " of block b"
    forward, back = _forward(placement), _back(placement)
    is_rerouted = placement.broadcast[0] > 1 or placement.lane_pattern
    heading = "What a place holds" + (", before the modifiers reroute it" if is_rerouted else "")
    return "\n".join([f"# Where {element} is", *forward, "", f"# {heading}", *back])


def _forward(placement: Placement) -> list[str]:
    formula, lines = placement.formula, []
    sizes = dict(zip(("b", *placement.axes, COPY), (*placement.shape, formula.copies), strict=True))

    def total(runs: tuple[Run, ...], constant: int = 0) -> str:
        terms = [
            _term(run.coordinate, run.source, run.width, run.destination, sizes[run.coordinate])
            for run in runs
        ]
        return _sum(terms, constant)

    size, chosen = placement.broadcast
    if size > 1:
        lines.append(f"b = {_sum([f'b // {size} * {size}'], chosen)}")
    lines.append(f"lane = {total(formula.lane)}")
    if formula.copies > 1:
        lines[-1] += f"  # for each copy from 0 to {formula.copies - 1}"
    if placement.lane_pattern:
        rotation, period, start = placement.lane_pattern
        rotated = f"(lane + {rotation})" if rotation else "lane"
        lines.append(f"lane = {_sum([f'{rotated} % {period}'], start)}")
    lines.append(f"item = {total(formula.item, placement.first_item)}")
    if placement.is_grouped:
        lines[-1] += f"  # a pair, which serves {GROUP} values of k"
    bits = placement.item_bits
    if bits % REGISTER_BITS == 0:
        register, offset = _scaled("item", bits // REGISTER_BITS), "0"
    elif REGISTER_BITS % bits == 0:
        register, offset = f"item // {REGISTER_BITS // bits}", f"{bits} * (item % {REGISTER_BITS // bits})"
    else:
        register, offset = f"{bits} * item // {REGISTER_BITS}", f"{bits} * item % {REGISTER_BITS}"
    return [*lines, f"register = {register}", f"bit_offset = {offset}"]


def _back(placement: Placement) -> list[str]:
    formula, bits = placement.formula, placement.item_bits
    item = "register" if bits == REGISTER_BITS else f"({REGISTER_BITS} * register + bit_offset) // {bits}"
    lines = [f"item = {item}" + (f" - {placement.first_item}" if placement.first_item else "")]
    sizes = {"lane": 1 << sum(run.width for run in formula.lane), "item": formula.items}
    runs = [("lane", run) for run in formula.lane] + [("item", run) for run in formula.item]
    for name in ("b",) * (placement.shape[0] > 1) + placement.axes:
        terms = [
            _term(place, run.destination, run.width, run.source, sizes[place])
            for place, run in sorted(runs, key=lambda pair: pair[1].source)
            if run.coordinate == name
        ]
        remark = f"  # and the next {GROUP - 1}" if placement.is_grouped and name == "k" else ""
        lines.append(f"{name} = {_sum(terms)}{remark}")
    return lines


def _term(name: str, source: int, width: int, destination: int, size: int) -> str:
    text = name + (f" // {1 << source}" if source else "")
    if 1 << source + width < size:
        text += f" % {1 << width}"
    return _scaled(text, 1 << destination)


def _scaled(text: str, factor: int) -> str:
    return text if factor == 1 else f"{factor} * {text if text.isidentifier() else f'({text})'}"


def _sum(terms: list[str], constant: int = 0) -> str:
    return " + ".join([*terms, *([str(constant)] if constant else [])]) or "0"
