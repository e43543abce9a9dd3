"""Every file that a dossier can be written as."""

from illusions.errors import InputError
from illusions.runs.dossier import Dossier
from illusions.runs.run_file import run_bytes
from illusions.runs.settings import SUFFIX
from illusions.views.deck import deck_html
from illusions.views.figure import figure_bytes

KINDS = {
    SUFFIX: "The whole run",
    ".png": "PNG figure",
    ".pdf": "PDF figure",
    ".svg": "SVG figure",
    ".html": "HTML slide",
}


def exported(dossier: Dossier, suffix: str) -> bytes:
    if suffix not in KINDS:
        raise InputError(f"The name must end in one of {', '.join(KINDS)}.")
    if suffix == SUFFIX:
        return run_bytes(dossier)
    return deck_html(dossier).encode() if suffix == ".html" else figure_bytes(dossier, suffix[1:])
