"""The alignment curve, as SVG that takes its colors from the page."""

import math
from collections.abc import Sequence

from illusions.runs.record import Run

WIDTH, HEIGHT = 420, 470
LEFT, RIGHT, TOP, BOTTOM = 46, 404, 30, 404
LINE_HEIGHT = 28


def curve_svg(run: Run, stops: Sequence[int] = ()) -> str:
    """Each of `stops` gets a marker, for the step slider to show."""
    saved, defended = (
        run.columns[name].alignment if name in run.columns else None for name in ("illusion", "defended")
    )
    named = [(run.genuine, "genuine", "a genuine match"), (defended, "defended", "defended")]
    levels = [(value, kind, name) for value, kind, name in named if value is not None]
    lowest = math.floor(10 * min([0, *(cosine for _, cosine in run.curve), *(level[0] for level in levels)])) / 10
    # Most of a query budget goes unused, so that axis grows with the search.
    span = max(10, run.spent) if run.unit == "query" else run.effort.steps

    def x(index: float) -> float:
        return round(LEFT + (RIGHT - LEFT) * index / span, 1)

    def y(cosine: float) -> float:
        return round(BOTTOM - (BOTTOM - TOP) * (cosine - lowest) / (1 - lowest), 1)

    def rule(cosine: float, kind: str) -> str:
        return f'<line class="{kind}" x1="{LEFT}" x2="{RIGHT}" y1="{y(cosine)}" y2="{y(cosine)}"/>'

    ticks = [tick for tick in (-1, -0.5, 0, 0.5, 1) if tick >= lowest]
    parts = [rule(tick, "grid") + text(LEFT - 8, y(tick) + 6, f"{tick:g}", "tick") for tick in ticks]
    parts.append(text(RIGHT, BOTTOM + 28, f"{run.unit} {span:,}", "tick"))
    parts += [rule(value, f"level {kind}") for value, kind, _ in levels]
    notes = [(y(value), kind, f"{name} {value:z.2f}") for value, kind, name in levels]
    if run.curve:
        points = [*run.curve, (run.spent, run.curve[-1][1])]
        parts.append(f'<polyline points="{" ".join(f"{x(index)},{y(cosine)}" for index, cosine in points)}"/>')
        last, name = (points[-1][1], "now") if saved is None else (saved, "saved file")
        parts.append(f'<circle class="illusion" cx="{x(run.spent)}" cy="{y(last)}" r="6"/>')
        notes.append((y(last), "illusion", f"{name} {last:z.2f}"))
    if run.flipped_at is not None:
        at, height = x(run.flipped_at), y(dict(run.curve)[run.flipped_at])
        parts.append(f'<line class="flip" x1="{at}" x2="{at}" y1="{height}" y2="{BOTTOM + 8}"/>')
        parts.append(f'<circle class="flip" cx="{at}" cy="{height}" r="7"/>')
        parts.append(text(WIDTH / 2, HEIGHT - 8, f"○ label flips at {run.unit} {run.flipped_at:,}", "flip", "middle"))
    parts += [
        f'<line class="stop" data-frame="{place}" x1="{x(step)}" x2="{x(step)}" y1="{TOP}" y2="{BOTTOM}"/>'
        for place, step in enumerate(stops)
    ]
    above = -math.inf
    for height, kind, words in sorted(notes):  # Each sits over its line, unless the one above is there.
        above = height - 9 if height - 9 >= above + LINE_HEIGHT else max(height + 22, above + LINE_HEIGHT)
        parts.append(text(RIGHT, above, words, kind))
    return svg("curve", WIDTH, HEIGHT, f"Alignment by {run.unit}", parts)


def text(x: float, y: float, words: str, kind: str, anchor: str = "end") -> str:
    return f'<text class="{kind}" x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}">{words}</text>'


def svg(kind: str, width: int, height: int, title: str, parts: list[str]) -> str:
    return f'<svg class="{kind}" viewBox="0 0 {width} {height}" role="img" aria-label="{title}">{"".join(parts)}</svg>'
