"""The settings that the window remembers from one start to the next."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from PySide6.QtCore import QSettings

RECENT_PROJECTS, RECENT_LESSONS = "recent", "recent lessons"  # the keys of the two lists of recent files
MAX_RECENT_PATHS = 8
MAX_SETS_OF_HEADINGS = 50


def settings() -> QSettings:
    """Return the user's stored settings. They are kept in an INI file on every system, never in Windows's registry."""
    return QSettings(QSettings.Format.IniFormat, QSettings.Scope.UserScope, "cogsim", "cogsim")


def recent_paths(key: str = RECENT_PROJECTS) -> list[Path]:
    """Return the paths of recently used projects or lessons, with the latest first.

    The files may no longer exist. That is not checked, because checking can hang on a drive that is disconnected.
    """
    return [Path(name) for name in settings().value(key, [], list)]  # type: ignore[attr-defined]


def remembered_columns() -> dict[str, dict[str, Any]]:
    """Return the choices that the user made in the import dialog, for each set of column headings that was seen."""
    try:
        return dict(json.loads(str(settings().value("columns", "{}"))))
    except ValueError:
        return {}


def remember_columns(choices: Mapping[str, dict[str, Any]]) -> None:
    """Store the import dialog's choices for these sets of headings. Empty choices delete what was stored for a set."""
    older = [(headings, options) for headings, options in remembered_columns().items() if headings not in choices]
    newer = [(headings, options) for headings, options in choices.items() if options]
    latest = [*older, *newer][-MAX_SETS_OF_HEADINGS:]
    settings().setValue("columns", json.dumps(dict(latest)))


def remember_path(file: Path, key: str = RECENT_PROJECTS, keep: bool = True) -> None:
    """Put a file at the top of a list of recent ones or, if `keep` is false, take it off the list."""
    paths = [path for path in recent_paths(key) if path != file.absolute()]
    if keep:
        paths.insert(0, file.absolute())
    settings().setValue(key, [str(path) for path in paths[:MAX_RECENT_PATHS]])
