"""The data files that were lately in use on this computer, among which a figure's data are sought."""

import json
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from platformdirs import user_state_path

from cogsim.errors import InputError
from cogsim.files import made_folder, replacing

MOST_RECENT = 50


def list_file() -> Path:
    return user_state_path("cogsim", appauthor=False) / "recent-data.json"


def recent_data() -> list[list[Path]]:
    """The latest first. Each is one file or folder, or several files that were read as one table."""
    try:
        return [list(map(Path, names)) for names in json.loads(list_file().read_bytes())]
    except (OSError, ValueError, TypeError):
        return []


def remember_data(paths: Sequence[Path]) -> None:
    earlier = recent_data()
    if not paths or earlier[:1] == [list(paths)]:
        return
    latest = [list(paths), *(each for each in earlier if each != list(paths))][:MOST_RECENT]
    with suppress(InputError):  # without the list, the user is only asked for the file
        made_folder(list_file().parent)
        with replacing(list_file()) as file:
            file.write_text(json.dumps(latest, default=str), "ascii")
