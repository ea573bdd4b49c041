"""Asking for a file."""

from collections.abc import Sequence
from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QWidget


def ask_where_to_save(parent: QWidget, title: str, name: str, kind: str, suffixes: Sequence[str] = ()) -> Path | None:
    """The path ends as `name` does, unless the user types another of the `suffixes`."""
    suffix = Path(name).suffix
    dialog = QFileDialog(parent, title, filter=f"{kind} (*{suffix})")
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setDefaultSuffix(suffix)
    dialog.selectFile(name)
    path = Path(dialog.selectedFiles()[0]) if dialog.exec() else None
    dialog.deleteLater()
    if path is None or path.suffix.lower() in (suffix, *suffixes):
        return path
    path = path.with_name(path.name + suffix)  # a name such as 'draft.2', which is not the one that the dialog checked
    return ask_where_to_save(parent, title, str(path), kind, suffixes) if path.exists() else path


def ask_what_to_open(parent: QWidget, title: str, suffixes: Sequence[str]) -> list[Path]:
    patterns = " ".join(f"*{suffix}" for suffix in suffixes)
    names, _ = QFileDialog.getOpenFileNames(
        parent, title, filter=f"Files that cogsim reads ({patterns});;All files (*)"
    )
    return [Path(name) for name in names]


def ask_for_folder(parent: QWidget, title: str) -> Path | None:
    name = QFileDialog.getExistingDirectory(parent, title)
    return Path(name) if name else None
