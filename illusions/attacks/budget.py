"""Epsilon as people type it. Importing this loads no torch."""

import math
import re

from illusions.errors import InputError

DEFAULT_EPSILON = {"image": "8/255", "thermal": "8/255", "sound": "0.005"}
_LEVELS = "1/255 2/255 4/255 8/255 16/255"
DEFAULT_SWEEP = {"image": _LEVELS, "thermal": _LEVELS, "sound": "0.0002 0.0005 0.001 0.002 0.005"}

_NUMBER = r"((?:\d+\.?\d*|\.\d+)(?:e-?\d{1,2})?)"


def parse_epsilon(epsilon: str | float) -> float:
    """Reads "8/255", "0.03", "0,03" or "3%" as a fraction of full scale."""
    text = "".join(str(epsilon).lower().split()).replace(",", ".").replace("⁄", "/")
    match = re.fullmatch(rf"{_NUMBER}(?:/{_NUMBER}|(%))?", text)
    divisor = float(match[2] or (100 if match[3] else 1)) if match else 0
    if not match or not 0 < divisor < math.inf:
        raise InputError(f"Epsilon must be zero or more, written like 8/255 or 0.005, not “{str(epsilon)[:40]}”.")
    fraction = float(match[1]) / divisor
    if fraction >= 1:
        hint = f" For {fraction:g} levels of 255, write {fraction:g}/255." if divisor == 1 and fraction < 255 else ""
        raise InputError(f"Epsilon is a fraction of full scale and must be below 1; {text} is {fraction:.0%}.{hint}")
    return fraction


def format_epsilon(epsilon: float, modality: str) -> str:
    return f"{epsilon:.3g}" if modality == "sound" else f"{epsilon * 255:.3g}/255"


def parse_epsilons(text: str | None, modality: str) -> list[float]:
    """Budgets apart by spaces, semicolons or commas. The comma of "0,03" is a decimal one."""
    tidy = re.sub(r"\s+(?=[/⁄%])|(?<=[/⁄])\s+", "", (text or "").strip() or DEFAULT_SWEEP[modality])
    tidy = re.sub(r"(?<![\d.])0,(?=\d+(?![\d./]))", "0.", tidy)
    return [parse_epsilon(part) for part in re.findall(r"[^\s;,]+", tidy)]
