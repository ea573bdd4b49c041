"""The list of data files recently used on this computer.

An exported figure may withhold its data for privacy. When it is recomputed, cogsim looks for them among these files.
"""

import json
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from platformdirs import user_state_path

from cogsim.errors import InputError
from cogsim.files import ensure_folder, replacing

MAX_RECENT_FILES = 50


def list_file() -> Path:
    """Return the path of the JSON file that stores the list of recent data files."""
    return user_state_path("cogsim", appauthor=False) / "recent-data.json"


def recent_data() -> list[list[Path]]:
    """Return the recently used data, latest first.

    Each entry lists the paths that were read as one table: a single file or folder, or several files.
    """
    try:
        return [list(map(Path, names)) for names in json.loads(list_file().read_bytes())]
    except (OSError, ValueError, TypeError):
        return []


def remember_data(paths: Sequence[Path]) -> None:
    """Move these paths, which were read as one table, to the top of the list of recent data."""
    earlier = recent_data()
    if not paths or earlier[:1] == [list(paths)]:
        return
    latest = [list(paths), *(each for each in earlier if each != list(paths))][:MAX_RECENT_FILES]
    with suppress(InputError):  # failing to save is harmless: the user will be asked for the file instead
        ensure_folder(list_file().parent)
        with replacing(list_file()) as file:
            file.write_text(json.dumps(latest, default=str), "ascii")
