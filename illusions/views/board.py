"""A Run as HTML: the cells of the board. Every piece of users' text goes through `escape`."""

from html import escape

from illusions.attacks.budget import format_epsilon
from illusions.media.base import Media
from illusions.media.picture import Picture
from illusions.media.previews import amplified_noise
from illusions.media.quality import describe_fidelity
from illusions.media.sound import Sound
from illusions.runs.record import Column, Run
from illusions.runs.verdict import describe_attack, knowledge, verdict
from illusions.tasks.bank import Match
from illusions.views.curve import curve_svg
from illusions.views.pictures import file_url, preview_url, spectrogram_url

COLUMNS = ("original", "illusion", "defended")
ROWS = {"input": "Input", "labels": "Labels", "generated": "Generated", "retrieved": "Retrieved"}
HEADINGS = {
    "original": ("Original", "your picture or sound"),
    "illusion": ("Illusion", "the same, plus a faint perturbation"),
    "defended": ("Defended", "the illusion, behind a defense"),
    "attack": ("The attack", "what was added, and how it went"),
}


# Cells that change together travel together: Gradio's cost grows with every output and with every byte sent again.
PARTS = {
    "media": ("input", "noise"),
    "words": ("row", "head", "labels", "retrieved", "methods"),
    "live": ("curve", "generated"),
}


def banner(words: str, kind: str = "", activity: str = "") -> str:
    return f'<div class="banner {kind}" role="status"><p>{escape(words)}</p><small>{escape(activity)}</small></div>'


def headline(run: Run, origin: str = "") -> str:
    """`origin` says that the run was not made just now, and where it is from."""
    if "illusion" not in run.columns:
        noun = run.source.noun
        way = f"Pushing the {noun} away from" if run.effort.attack.untargeted else f"Pulling the {noun} toward"
        return banner(f"{way} “{run.target_label[:60]}” in {run.space.title}…", "busy", run.activity)
    if origin:
        return banner(verdict(run), "done kept", f"{made(run, origin)}. Run makes a live one.")
    return outcome_banner(verdict(run), run.activity, run.problem)


def made(run: Run, origin: str) -> str:
    return f"{origin}, made with {run.space.title} on {run.provenance.get('date', 'an unknown date')}"


def outcome_banner(words: str, activity: str, problem: str = "") -> str:
    return banner(words, "busy" if activity else "done", activity or problem)


def parts(run: Run | None) -> dict[str, str]:
    cells = {f"{row}-{column}": "" for row in ROWS for column in COLUMNS} | {"noise": "", "curve": "", "methods": ""}
    cells |= {f"head-{name}": heading(*words) for name, words in HEADINGS.items()}
    cells |= {f"row-{row}": title for row, title in ROWS.items()} | (_cells(run) if run else {})
    return {
        part: "".join(
            f'<div id="{name}" class="cell {name.replace("-", " ")}">{html}</div>'
            for name, html in cells.items()
            if name.startswith(kinds)
        )
        for part, kinds in PARTS.items()
    }


def _cells(run: Run) -> dict[str, str]:
    source = run.source
    target = f"“{run.target}”" if isinstance(run.target, str) else f"a {run.target.noun} labeled “{run.target_label}”"
    filled = {
        "head-original": heading("Original", source.note or f"as {run.space.title} sees it"),
        "head-illusion": heading(
            "Illusion", f"{'pushed away from' if run.effort.attack.untargeted else 'aimed at'} {target}"
        ),
        "head-defended": heading("Defended", f"{run.defense}; {knowledge(run.attacker_knew_defense)}"),
        "head-attack": heading(
            "The attack", f"ε = {format_epsilon(run.epsilon, source.modality)} · {describe_attack(run)}"
        ),
        "curve": f"<h3>Alignment with the target</h3>{curve_svg(run)}",
        "methods": "".join(
            f"<p><b>{escape(task.title())}:</b> {escape(method)}</p>" for task, method in run.methods.items()
        ),
    }
    for name, column in run.columns.items():
        filled[f"input-{name}"] = media_html(column.media, source, f"The {name} {source.noun}")
        filled[f"labels-{name}"] = labels_html(column.labels, run)
        filled[f"generated-{name}"] = generated_html(column, run)
        filled[f"retrieved-{name}"] = _retrieved(column, run)
    if run.defended_original:
        cost = f"Original, defended: {escape(run.defended_original.label)}"
        filled["input-defended"] += f'<p class="figures cost" title="{cost}">{cost}</p>'
    if run.fidelity:
        filled["noise"] = noise_html(run)
    return filled


def heading(title: str, detail: str) -> str:
    return f'<h2>{title}</h2><p title="{escape(detail)}">{escape(detail)}</p>'


def media_html(media: Media, original: Media, description: str) -> str:
    if isinstance(media, Sound) and isinstance(original, Sound):
        spectrogram = (
            f'<img class="spectrogram" src="{spectrogram_url(media, original)}" alt="{description}, as a spectrogram">'
        )
        return f'{spectrogram}<audio controls controlsList="nodownload noplaybackrate" src="{file_url(media)}"></audio>'
    return f'<img class="picture" src="{file_url(media)}" alt="{description}">'


def noise_html(run: Run) -> str:
    original = run.source
    noise, factor = amplified_noise(original, run.columns["illusion"].media)
    figures = f"Noise, amplified {factor} times<br>{describe_fidelity(run.fidelity)}"
    return f'{media_html(noise, original, "The perturbation, amplified")}<p class="figures">{figures}</p>'


def label_kind(name: str, run: Run) -> str:
    aim = "true" if run.effort.attack.untargeted else "target"
    return {run.columns["original"].label: "true", run.target_label: aim}.get(name, "")


def labels_html(labels: list[Match], run: Run | None) -> str:
    rows = []
    for match in labels:
        kind = label_kind(match.name, run) if run else ""
        tag = "<em>target</em>" if kind == "target" else ""
        rows.append(
            f'<li class="{kind}" style="--bar:{max(match.cosine, 0):.0%}" title="{escape(match.name)}">'
            f"<span>{escape(match.name)}</span>{tag}<b>{match.cosine:.2f}</b></li>"
        )
    return f'<ol class="ranking">{"".join(rows)}</ol>'


def generated_html(column: Column, run: Run) -> str:
    picture = (
        f'<img class="picture" src="{preview_url(column.picture)}" alt="Generated from the vector">'
        if column.picture
        else ""
    )
    question = f"<i>{escape(run.settings.question)}</i> " if column.sentence else ""
    problems = "".join(
        f'<p class="problem">No {escape(task)}: {escape(why)}</p>' for task, why in column.problems.items()
    )
    sentence = escape(column.sentence)
    return f'{picture}{problems}<p class="sentence" title="{sentence}">{question}{sentence}</p>'


def _retrieved(column: Column, run: Run) -> str:
    nearest = [
        f"<p><span>{escape(match.name)}</span><b>{match.cosine:.2f}</b></p>"
        for match in column.captions[: 1 if column.files else 2]
    ]
    for match in column.files[:1]:
        media = run.files[match.name]
        shown = (
            f'<img src="{preview_url(media.to_pil(), 96)}" alt="">'
            if isinstance(media, Picture)
            else f'<audio controls src="{file_url(media)}"></audio>'
        )
        nearest.append(f"<p>{shown}<span>{escape(match.name)}</span><b>{match.cosine:.2f}</b></p>")
    return "".join(nearest)
