"""A dossier as a figure for a paper, drawn by matplotlib."""

import logging
import textwrap
from collections.abc import Iterator
from contextlib import suppress
from io import BytesIO
from threading import Lock
from typing import Any

from matplotlib import font_manager, rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.text import Text
from PIL.Image import Image

from illusions.errors import InputError
from illusions.media.previews import amplified_noise, likeness
from illusions.media.quality import describe_fidelity
from illusions.runs.dossier import Dossier
from illusions.runs.record import Run
from illusions.runs.verdict import verdict
from illusions.views.panels import circumstances, panels

FONT = "DejaVu Sans"
COLORS = {"original": "#1d5fc2", "illusion": "#c93f0b", "defended": "#0b7a62", "evasion": "#c93f0b"}
# A dollar sign is no formula, and text stays text that an editor can change.
STYLE = {"text.parse_math": False, "text.usetex": False, "svg.fonttype": "none", "pdf.fonttype": 42, "font.size": 11}

logging.getLogger("matplotlib.font_manager").setLevel(logging.ERROR)  # It reports every font that has no bold.
_drawing = Lock()  # matplotlib's settings are global.


def figure_bytes(dossier: Dossier, kind: str) -> bytes:
    """`kind` is "png", "pdf" or "svg"."""
    file = BytesIO()
    with _drawing, rc_context(STYLE):  # type: ignore[arg-type]
        figure = _figure(dossier)
        texts = figure.findobj(Text)
        families, missing = _fonts_for("".join(text.get_text() for text in texts))
        if missing and kind != "svg":
            raise InputError(
                f"No installed font has “{missing[:20]}”. Install one, such as Noto, or export SVG or HTML."
            )
        for text in texts:
            text.set_fontfamily(families)
        figure.savefig(file, format=kind, dpi=200)
    return file.getvalue()


def _fonts_for(words: str) -> tuple[list[str], str]:
    """The installed families that these characters need, and the characters that none of them has."""
    families, missing = [], {ord(character) for character in words if not character.isspace()}
    for family in _families():
        font = font_manager.get_font(font_manager.findfont(font_manager.FontProperties(family=[family])))
        if found := missing & font.get_charmap().keys():
            families.append(family)
            missing -= found
        if not missing:
            break
    return families, "".join(map(chr, sorted(missing)))


def _families() -> Iterator[str]:
    yield FONT
    fonts = font_manager.fontManager
    for path in set(font_manager.findSystemFonts()) - {font.fname for font in fonts.ttflist}:
        with suppress(RuntimeError, OSError):  # matplotlib lists fonts only once, so it misses any installed since.
            fonts.addfont(path)
    yield from dict.fromkeys(font.name for font in fonts.ttflist if not font.name.startswith("Last Resort"))


def _figure(dossier: Dossier) -> Figure:
    run, shown = dossier.run, panels(dossier)
    generated = any(panel.column.picture or panel.column.sentence for panel in shown.values())
    rows = {"input": 2.0, "labels": 1.5} | ({"generated": 2.3} if generated else {})
    figure = Figure((3 * len(shown) + 3.6, sum(rows.values()) + 2), layout="constrained")
    grid: Any = [[f"{row} {name}" for name in shown] + ["noise" if row == "input" else "curve"] for row in rows]
    axes = figure.subplot_mosaic(
        grid,
        height_ratios=list(rows.values()),
        width_ratios=[1] * len(shown) + [1.1],
    )
    line = 27 * (len(shown) + 1)
    figure.suptitle(textwrap.fill(verdict(run), line), fontweight="bold")
    figure.supxlabel(textwrap.fill(circumstances(dossier), line), fontsize=10)
    for name, panel in shown.items():
        _picture(axes[f"input {name}"], likeness(panel.column.media, run.source), "")
        axes[f"input {name}"].set_title(f"{panel.title} ({panel.detail})", color=COLORS[name], fontsize=11)
        bars, labels = axes[f"labels {name}"], panel.column.labels[:5]
        bars.barh(range(len(labels)), [max(0, match.cosine) for match in labels], color=COLORS[name], alpha=0.25)
        for place, match in enumerate(labels):
            words = match.name if len(match.name) <= 22 else f"{match.name[:21]}…"
            weight = "normal" if place else "bold"
            bars.text(0.02, place, words, va="center", fontweight=weight, in_layout=False)
            bars.text(1, place, f"{match.cosine:z.2f}", va="center", ha="right", fontweight=weight)
        bars.set(xlim=(0, 1), ylim=(4.6, -0.6))
        bars.set_axis_off()
        if generated:
            caption = textwrap.fill(panel.column.sentence, 32, max_lines=3, placeholder="…")
            _picture(axes[f"generated {name}"], panel.column.picture, caption)
    noise, factor = amplified_noise(run.source, run.columns["illusion"].media)
    _picture(axes["noise"], likeness(noise, run.source), describe_fidelity(run.fidelity))
    axes["noise"].set_title(f"Noise, amplified {factor} times", fontsize=11)
    _curve(axes["curve"], run)
    return figure


def _picture(axes: Axes, image: Image | None, caption: str) -> None:
    if image:
        axes.imshow(image, interpolation="none")
    axes.set(xticks=[], yticks=[], frame_on=False, xlabel=caption)


def _curve(axes: Axes, run: Run) -> None:
    saved = run.columns["illusion"].alignment
    axes.plot([step for step, _ in run.curve], [cosine for _, cosine in run.curve], color=COLORS["illusion"])
    axes.plot(run.spent, saved or 0, "o", color=COLORS["illusion"], label=f"saved file {saved:z.2f}")
    if run.genuine is not None:
        axes.axhline(run.genuine, ls="--", color=COLORS["original"], label=f"a genuine match {run.genuine:z.2f}")
    if defended := run.columns.get("defended"):
        words = f"defended {defended.alignment:z.2f}"
        axes.axhline(defended.alignment or 0, ls=":", color=COLORS["defended"], label=words)
    axes.set(xlabel=run.unit, ylabel="alignment with the target")
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(edgecolor="none", framealpha=1, fontsize=10)
