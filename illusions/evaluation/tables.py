"""Turns per-case measurements into a table with sample sizes and spread."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pandas as pd
from scipy.stats import binomtest

from illusions.media.tables import csv_bytes
from illusions.paths import write_whole

Case = dict[str, Any]
"""One measurement: "row" names its row of the table; booleans become rates, numbers means, and texts are only kept."""


def tabulate(cases: Iterable[Case], path: Path) -> str:
    """Writes every case as CSV and the summary as Markdown, and returns the Markdown.

    A rate has its 95% interval in brackets, and a mean its standard deviation.
    """
    cases = list(cases)
    kinds = {name: type(value) for case in cases for name, value in case.items() if not isinstance(value, str)}
    table = pd.DataFrame(cases)
    lines = [["", "n", *kinds], ["---"] * (2 + len(kinds))]
    for row, group in table.groupby("row", sort=False):
        lines.append(
            [
                str(row),
                str(len(group)),
                *(_cell(group[name].dropna().astype(float), kind) for name, kind in kinds.items()),
            ]
        )
    markdown = "".join(f"| {' | '.join(line)} |\n" for line in lines)
    path.parent.mkdir(parents=True, exist_ok=True)
    write_whole(path.with_suffix(".csv"), csv_bytes(cases))
    write_whole(path.with_suffix(".md"), markdown.encode())
    return markdown


def _cell(values: pd.Series, kind: type) -> str:
    if values.empty:
        return ""
    if kind is bool:
        low, high = binomtest(int(values.sum()), len(values)).proportion_ci(method="wilson")
        return f"{values.mean():.0%}" + f" ({100 * low:.0f} to {100 * high:.0f})" * (len(values) > 1)
    digits = 0 if kind is int else 3
    return f"{values.mean():,.{digits}f}" + (f" ± {values.std():,.{digits}f}" if values.nunique() > 1 else "")
