"""The GEMM explorer's tables: a summary of each estimate, and its terms on a line of time."""

from isalab.frames import Row
from isalab.markup import Html, aside, code, join, table, tag
from isalab.throughput.charts import number_text
from isalab.throughput.gemm.charts import PHASES, Span, timeline
from isalab.throughput.gemm.model import Terms


def summaries(rows: list[Row]) -> Html:
    header = ["Device", "Time (90% range)", "Rate", "Bound", "Kernel", "Constants"]
    return table(header, map(_summary, rows), "whole summary")


def _summary(row: Row) -> list[object]:
    unit = "TOPS" if row["dtype"].startswith("int") else "TFLOPS"
    split = f", K split {row['split_k']} ways" if row["split_k"] > 1 else ""
    rounds = f"{row['workgroups']:,} workgroups in {row['rounds']:,} round{'s' * (row['rounds'] > 1)}"
    padding = f", {row['padding']:.0%} padding" if row["padding"] >= 0.005 else ""
    if not row["calibrated"]:
        trust = join(tag("span", "uncalibrated", css="warning"), aside(f"from {row['constants']}"))
    else:
        trust = join("calibrated", aside("on other sizes" if row["extrapolated"] else ""))
    largest = max(Terms._fields, key=lambda term: row[f"{term}_us"])
    bound = " ≈ ".join(dict.fromkeys((row["bound"], largest)))
    too_large = tag("small", "exceeds its memory", css="warning") if row["fits_memory"] is False else ""
    return [
        join(row["device"], too_large),
        join(
            tag("b", f"{number_text(row['time_us'])} µs"),
            aside(f"{number_text(row['low_us'])} to {number_text(row['high_us'])}"),
        ),
        tag(
            "div",
            f"{number_text(row['tflops'])} {unit}",
            aside(f"{row['tflops'] / row['peak_tflops']:.0%} of the peak"),
            css="unbroken",
        ),
        join(bound, aside(f"roofline {number_text(row['roofline_us'])} µs")),
        join(
            f"{row['tile_m']}×{row['tile_n']} of ", code(row["instruction"]), aside(rounds + split + padding)
        ),
        trust,
    ]


def timelines(rows: list[Row]) -> Html:
    longest = max(row["time_us"] for row in rows)
    lanes = [
        [PHASES[spans[0].term][0], *(_lane(span, longest) for span in spans)]
        for spans in zip(*map(timeline, rows), strict=True)
        if any(span.length for span in spans)
    ]
    hint = tag(
        "span", "In µs. Solid bars add up to the time; hollow ones run behind the slowest.", css="hint"
    )
    return join(
        tag("h4", "Where the time goes", hint),
        table(["", *(row["device"] for row in rows)], lanes, "whole timeline"),
    )


def _lane(span: Span, longest: float) -> Html:
    place = f"margin-left: {span.start / longest:.1%}; width: {span.length / longest:.1%}"
    bar = tag(
        "span",
        css="span behind" if span.is_hidden else "span",
        style=f"{place}; --colour: {PHASES[span.term][1]}",
    )
    return tag("div", bar, tag("span", number_text(span.length), css="value"), css="lane")
