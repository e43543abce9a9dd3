"""Lists and tables as people type them or spreadsheets save them."""

import csv
import re
from io import StringIO
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd
from charset_normalizer import from_bytes

from illusions.errors import InputError
from illusions.media.reading import read_bytes
from illusions.media.text import clean_text

MAX_LIST = 5_000
TEXT_COLUMNS = ("label", "labels", "caption", "captions", "text")


def read_text(path: str | PathLike[str]) -> str:
    decoded = from_bytes(read_bytes(path), cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1).best()
    if decoded is None or "\0" in str(decoded):
        raise InputError(f"{Path(path).name} is not a text file. Save it as UTF-8 text or CSV.")
    return str(decoded)


def parse_list(text: str, role: str = "label") -> tuple[str, ...]:
    """One entry a line; labels may also be typed on a single line with commas."""
    lines = [line for line in text.replace("\ufeff", "").splitlines() if line.strip()]
    if len(lines) == 1 and role == "label":
        lines = [part for part in re.split("[,;\t]", lines[0]) if part.strip()]
    return clean_list(lines, role)


def clean_list(entries: list[str] | tuple[str, ...], role: str) -> tuple[str, ...]:
    if len(entries) > MAX_LIST:
        raise InputError(f"The list has {len(entries):,} {role}s; the limit is {MAX_LIST:,}.")
    return tuple(dict.fromkeys(clean_text(entry, role) for entry in entries))


def read_list(path: str | PathLike[str], role: str = "label") -> tuple[str, ...]:
    """A text file with one entry a line, or a table with one column or with a label or caption column."""
    path = Path(path)
    if path.suffix.lower() not in (".csv", ".tsv", ".jsonl"):
        entries = parse_list(read_text(path), role)
    elif (table := read_table(path, TEXT_COLUMNS)) is not None:
        entries = clean_list([text for text in text_column(table, role).unique() if text], role)
    else:
        rows = [[cell for cell in row if cell] for row in _rows(path)]
        if len(rows) > 1 and any(len(row) > 1 for row in rows):
            raise InputError(f"{path.name} has several columns. Head the right one “{role}”.")
        entries = clean_list([cell for row in rows for cell in row], role)
    if not entries:
        raise InputError(f"{path.name} has no {role}s.")
    return entries


def read_table(path: Path, headings: tuple[str, ...]) -> pd.DataFrame | None:
    """The table, as text, that starts at the first row with one of `headings`; None if no row has one."""
    if path.suffix.lower() == ".jsonl":
        try:
            table = pd.read_json(StringIO(read_text(path)), lines=True, dtype=False).fillna("")
        except ValueError as error:
            raise InputError(f"{path.name} is not JSON Lines ({error}).") from error
        return table if table.columns.isin(headings).any() else None
    rows = _rows(path)
    for number, row in enumerate(rows):
        names = [cell.lower().replace(" ", "_") for cell in row]
        if set(names) & set(headings):
            if len(names) == 1:  # With one column, a comma or a semicolon is part of the text.
                rows = _rows(path, delimiters="\x1f")
                number = rows.index(row) if row in rows else number
            if any(any(line[len(names) :]) for line in rows[number + 1 :]):
                raise InputError(
                    f"A row of {path.name} has more cells than the heading. Put text with commas in quotes."
                )
            return pd.DataFrame(
                [dict(zip(names, line, strict=False)) for line in rows[number + 1 :]],
                columns=list(dict.fromkeys(names)),
            ).fillna("")
    return None


def text_column(table: pd.DataFrame, preferred: str = "label") -> pd.Series:
    """One text a row, indexed by row; a cell that holds a list gives several. All empty if there is no such column."""
    names = [name for name in (preferred, *TEXT_COLUMNS) if name in table]
    return table[names[0]].explode().fillna("").astype(str) if names else pd.Series("", index=table.index)


def csv_bytes(rows: list[dict[str, Any]]) -> bytes:
    """A leading apostrophe keeps a spreadsheet from running a label as a formula."""
    return pd.DataFrame(rows).replace(r"^([=+\-@])", r"'\1", regex=True).to_csv(index=False).encode("utf-8-sig")


def _rows(path: Path, delimiters: str = "\t;,|") -> list[list[str]]:
    text = re.sub(r"\Asep=.\r?\n", "", read_text(path))  # Excel's hint about the delimiter.

    def split(delimiter: str) -> list[list[str]]:
        rows = csv.reader(StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
        return [[cell.strip() for cell in row] for row in rows if "".join(row).strip(" \t\xa0`")]

    try:
        # csv.Sniffer takes letters for delimiters in one-column files, so choose the one that splits the most rows.
        return max(map(split, delimiters), key=lambda rows: sum(len(row) > 1 for row in rows))
    except csv.Error as error:
        raise InputError(f"{path.name} is not a readable table ({error}).") from error
