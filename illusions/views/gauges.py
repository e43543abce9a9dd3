"""The detector's score against the clean range, and the certified radius against the attack's size, as SVG."""

import torch

from illusions.defenses.detector import Detection
from illusions.defenses.smoothing import Certificate
from illusions.views.curve import svg, text

WIDTH, LEFT, RIGHT = 420, 12, 408
BINS = 50


def detector_svg(detection: Detection) -> str:
    def x(score: float) -> float:
        return LEFT + (RIGHT - LEFT) * min(1, max(0, score))

    parts = [f'<line class="axis" x1="{LEFT}" x2="{RIGHT}" y1="50" y2="50"/>']
    parts += [text(LEFT, 72, "0", "tick", "start"), text(RIGHT, 72, "1", "tick")]
    if calibration := detection.calibration:
        counts = torch.histc(calibration.scores, BINS, 0, 1)
        for place, height in enumerate((44 * counts / counts.max()).tolist()):
            parts.append(
                f'<rect class="clean" x="{x(place / BINS):.1f}" y="{50 - height:.1f}" width="7" height="{height:.1f}"/>'
            )
        at = x(calibration.threshold)
        parts.append(f'<line class="threshold" x1="{at:.1f}" x2="{at:.1f}" y1="2" y2="56"/>')
        parts += [
            text(at - 6, 18, "threshold", "tick"),
            text(min(at, RIGHT - 160), 72, "clean inputs", "clean", "start"),
        ]
    parts.append(f'<circle class="score" cx="{x(detection.score):.1f}" cy="46" r="10"/>')
    return svg("gauge", WIDTH, 78, "The detector’s score", parts)


def certificate_svg(certificate: Certificate, distance: float, longest: float) -> str:
    parts = []
    for top, kind, name, length in ((2, "radius", "radius", certificate.radius), (32, "score", "attack", distance)):
        width = (RIGHT - 165) * length / (longest or 1)
        parts.append(f'<rect class="{kind}" x="92" y="{top}" width="{width:.1f}" height="24"/>')
        parts += [text(84, top + 19, name, "tick"), text(98 + width, top + 19, f"{length:.3g}", "", "start")]
    return svg("gauge", WIDTH, 58, "The certified radius and the attack’s L2 size", parts)
