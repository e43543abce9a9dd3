"""A checked file as HTML."""

from html import escape

from illusions.runs.inspection import Inspection
from illusions.runs.verdict import quoted
from illusions.views.board import labels_html, media_html
from illusions.views.gauges import detector_svg


def inspection_html(seen: Inspection) -> str:
    media, parts = seen.column.media, []
    if seen.target:
        usual = "" if seen.genuine is None else f"<p>A genuine match has about {seen.genuine:.2f}.</p>"
        parts.append(f"<h3>Alignment with {escape(quoted(seen.target))}: {seen.column.alignment:z.2f}</h3>{usual}")
    parts.append(f"<h3>Detector: {seen.detection.score:.2f}</h3>{detector_svg(seen.detection)}")
    parts.append("<p>A low score means that small changes move the vector. An aware attacker can keep it high.</p>")
    return (
        f'<div class="panes"><div class="pane">{media_html(media, media, "The file")}<p>{escape(media.note)}</p></div>'
        f'<div class="pane">{labels_html(seen.column.labels, None)}{"".join(parts)}</div></div>'
    )
