"""A flat map of pictures, sounds and words, with an illusion's path across it."""

from html import escape

import numpy as np
import torch
from sklearn.manifold import smacof

from illusions.media.picture import Picture
from illusions.runs.atlas import Landmark
from illusions.runs.record import Run
from illusions.views.curve import svg, text
from illusions.views.pictures import preview_url

WIDTH, HEIGHT = 900, 620
MARGINS = (130, 65)
PULL = 8


def landmark_name(landmark: Landmark) -> str:
    return {"image": "▣ {}", "sound": "♪ {}", "text": "“{}”"}[landmark.modality].format(escape(landmark.name))


def map_svg(run: Run, landmarks: list[Landmark]) -> str:
    """Multidimensional scaling. No flat map holds 384 dimensions, so only what is near can be trusted."""
    ends = [run.columns[name].vector for name in ("original", "illusion")]
    anchors = torch.stack([*(landmark.vector for landmark in landmarks), *ends])
    # Unrelated vectors all lie about equally far apart; the power draws related ones together.
    distances = torch.cdist(anchors, anchors).double().numpy() ** 5
    places = smacof((distances + distances.T) / 2, n_init=16, random_state=0)[0]
    places = (places - places.min(axis=0)) / np.ptp(places, axis=0)
    places = places * (np.array([WIDTH, HEIGHT]) - 2 * np.array(MARGINS)) + MARGINS
    # A step lies among the anchors by how near it is to each.
    between = [(PULL * anchors @ frame.vector).softmax(dim=0).numpy() @ places for frame in run.frames]
    trail = [places[-2], *between, places[-1]]
    parts = [f'<polyline points="{" ".join(f"{x:.0f},{y:.0f}" for x, y in trail)}"/>']
    parts += [f'<circle class="illusion" cx="{x:.0f}" cy="{y:.0f}" r="6"/>' for x, y in trail]
    for name, (x, y) in (("original", trail[0]), ("illusion", trail[-1])):
        media = run.columns[name].media
        assert isinstance(media, Picture)
        picture = preview_url(media.to_pil(), 128)
        parts.append(f'<image href="{picture}" x="{x - 40:.0f}" y="{y - 30:.0f}" width="80" height="60"/>')
        parts.append(text(x, y - 32, name, "path", "middle"))
    taken = [(x, y - lift) for x, y in (trail[0], trail[-1]) for lift in (40, 15, -10, -16)]
    for landmark, (x, y) in zip(landmarks, places, strict=False):
        while any(abs(x - across) < 150 and abs(y - down) < 28 for across, down in taken):
            y += 4
        taken.append((x, y))
        parts.append(text(x, y + 8, landmark_name(landmark), landmark.modality, "middle"))
    return svg("curve map", WIDTH, HEIGHT + 30, "A map of the shared space", parts)
