"""The attack step by step: a wipe between the original and any kept step, and for sounds A/B listening.

closeup.js shows the elements whose `data-frame` is the slider's value.
"""

from illusions.media.base import Media
from illusions.media.sound import Sound
from illusions.runs.record import Column, Frame, Run
from illusions.views.board import labels_html
from illusions.views.curve import curve_svg
from illusions.views.pictures import data_url, file_url, spectrogram_url


def closeup_html(run: Run) -> str:
    original, illusion = run.columns["original"], run.columns["illusion"]
    is_sound, unit = isinstance(run.source, Sound), run.unit.title()

    def exact(media: Media) -> tuple[str, str]:
        return (spectrogram_url(media, run.source), file_url(media)) if is_sound else (file_url(media), "")

    stops: list[tuple[int, str, Column | Frame, tuple[str, str]]] = [
        (0, "Before the attack", original, exact(original.media)),
        *(
            (
                frame.step,
                f"{unit} {frame.step:,} (a compressed preview)",
                frame,
                (data_url("image/webp", frame.picture), data_url("audio/ogg", frame.audio or b"")),
            )
            for frame in run.frames
        ),
        (run.spent, f"{unit} {run.spent:,}: the saved file", illusion, exact(illusion.media)),
    ]
    pictures, players, titles, rankings = [], [], [], []
    for place, (_, title, scored, (picture, audio)) in enumerate(stops):
        frame = f'data-frame="{place}"'
        # The first frame is the original, which lies beneath all the others.
        pictures.append(f'<img {frame if place else "class=before"} src="{picture}" alt="{title}">')
        players.append(f'<audio {frame} src="{audio}" loop></audio>' if is_sound else "")
        titles.append(f"<h3 {frame}>{title} <span>alignment {scored.alignment:z.2f}</span></h3>")
        rankings.append(f"<div {frame}>{labels_html(scored.labels, run)}</div>")
    last = len(stops) - 1
    listening = (
        '<div class="listen"><button data-hear="a" aria-pressed="false">▶ A: original</button>'
        '<button data-hear="b" aria-pressed="false">▶ B: altered</button><button data-hear="">■ Stop</button></div>'
    )
    html = (
        f'<div class="closeup {"sound" * is_sound}"><div class="pane">'
        f'<div class="wipe">{"".join(pictures)}<i>◂ original │ altered ▸</i>'
        '<input type="range" class="wiper" min="0" max="100" value="50" aria-label="Before and after"></div>'
        f"{''.join(players)}{listening * is_sound}{''.join(titles)}"
        f'<input type="range" class="scrub" min="0" max="{last}" value="{last}" aria-label="{unit}"></div>'
        f'<div class="pane">{"".join(rankings)}{curve_svg(run, [stop[0] for stop in stops])}</div></div>'
    )
    return html.replace(f'data-frame="{last}"', f'data-frame="{last}" data-on')
