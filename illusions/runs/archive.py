"""The members of a run file: a ZIP that is read in memory, within limits, and never unpacked."""

import zlib
from collections.abc import Mapping
from io import BytesIO
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from illusions.errors import InputError
from illusions.media.reading import MAX_BYTES

MOST_MEMBERS = 200
MOST_TEXT_BYTES = 8_000_000
_DIRECTORY_ENTRY = b"PK\x01\x02"


def pack(members: Mapping[str, bytes]) -> bytes:
    """Refuses what `unpack` would, so that nothing is saved that cannot be opened."""
    _check_sizes({name: len(data) for name, data in members.items()})
    file = BytesIO()
    with ZipFile(file, "w") as archive:
        for name, data in members.items():
            archive.writestr(ZipInfo(name), data, ZIP_DEFLATED)
    return file.getvalue()


def unpack(data: bytes) -> dict[str, bytes]:
    if data.count(_DIRECTORY_ENTRY) > 2 * MOST_MEMBERS:  # Listing a million members would take seconds.
        raise InputError(f"A run file has at most {MOST_MEMBERS} members.")
    try:
        with ZipFile(BytesIO(data)) as archive:
            members = {info.filename: info for info in archive.infolist()}
            _check_sizes({name: info.file_size for name, info in members.items()})
            if any(info.compress_type not in (ZIP_STORED, ZIP_DEFLATED) for info in members.values()):
                raise BadZipFile("other methods cannot be stopped at a size")
            return {name: archive.open(info).read(info.file_size + 1) for name, info in members.items()}
    except InputError:
        raise
    except (BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError, OverflowError) as error:
        raise InputError("The file is not a saved run, or is damaged or cut short.") from error


def _check_sizes(sizes: Mapping[str, int]) -> None:
    if len(sizes) > MOST_MEMBERS:
        raise InputError(f"A run file has at most {MOST_MEMBERS} members.")
    text = sum(size for name, size in sizes.items() if name.endswith((".json", ".csv")))
    if sum(sizes.values()) > MAX_BYTES - 100_000 or text > MOST_TEXT_BYTES:  # With room for the ZIP's own headers.
        raise InputError(f"A run file holds at most {MAX_BYTES // 10**6} MB, {MOST_TEXT_BYTES // 10**6} MB of it text.")
