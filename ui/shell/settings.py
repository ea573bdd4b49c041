"""What the window remembers from one start to the next."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from PySide6.QtCore import QSettings

MOST_RECENT = 8
MOST_SETS_OF_HEADINGS = 50


def settings() -> QSettings:
    """A file on every system, rather than the registry on one."""
    return QSettings(QSettings.Format.IniFormat, QSettings.Scope.UserScope, "cogsim", "cogsim")


def recent_projects() -> list[Path]:
    """The latest first. They may since have been moved: looking would stall on a drive that is not connected."""
    return [Path(name) for name in settings().value("recent", [], list)]  # type: ignore[attr-defined]


def remembered_columns() -> dict[str, dict[str, Any]]:
    """What was chosen in the import dialog, for each set of headings."""
    try:
        return dict(json.loads(str(settings().value("columns", "{}"))))
    except ValueError:
        return {}


def remember_columns(choices: Mapping[str, dict[str, Any]]) -> None:
    """An empty entry forgets the earlier one."""
    others = [each for each in remembered_columns().items() if each[0] not in choices]
    latest = [*others, *(each for each in choices.items() if each[1])][-MOST_SETS_OF_HEADINGS:]
    settings().setValue("columns", json.dumps(dict(latest)))


def remember(project: Path, keep: bool = True) -> None:
    others = [each for each in recent_projects() if each != project.absolute()]
    settings().setValue("recent", [str(each) for each in [project.absolute()] * keep + others][:MOST_RECENT])
