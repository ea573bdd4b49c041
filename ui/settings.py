"""What the window remembers from one start to the next."""

from pathlib import Path

from PySide6.QtCore import QSettings

MOST_RECENT = 8


def settings() -> QSettings:
    """A file on every system, rather than the registry on one."""
    return QSettings(QSettings.Format.IniFormat, QSettings.Scope.UserScope, "cogsim", "cogsim")


def recent_projects() -> list[Path]:
    """The latest first. They may since have been moved: looking would stall on a drive that is not connected."""
    return [Path(name) for name in settings().value("recent", [], list)]  # type: ignore[attr-defined]


def remember(project: Path, keep: bool = True) -> None:
    others = [each for each in recent_projects() if each != project.absolute()]
    settings().setValue("recent", [str(each) for each in [project.absolute()] * keep + others][:MOST_RECENT])
