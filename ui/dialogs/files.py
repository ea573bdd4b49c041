"""Dialogs that ask the user to choose files or a folder."""

from collections.abc import Sequence
from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QWidget


class LastFolder:
    """The folder in which the user last chose something, and in which the next dialog opens."""

    path = ""


def ask_where_to_save(parent: QWidget, title: str, name: str, kind: str, suffixes: Sequence[str] = ()) -> Path | None:
    """Ask where to save a file, and return the path, or None if the user cancels.

    `name` is the suggested file name, and `kind` names the file's type in the dialog. The path gets the suffix of
    `name`, unless the user types one of the other `suffixes`.
    """
    suffix = Path(name).suffix
    dialog = QFileDialog(parent, title, LastFolder.path, f"{kind} (*{suffix})")
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setDefaultSuffix(suffix)
    dialog.selectFile(name)
    path = Path(dialog.selectedFiles()[0]) if dialog.exec() else None
    dialog.deleteLater()
    if path:
        LastFolder.path = str(path.parent)
    if path is None or path.suffix.lower() in (suffix, *suffixes):
        return path
    # A name such as 'draft.2' still needs its suffix. The dialog has not checked whether that longer name exists, so if
    # it does, the user is asked again.
    path = path.with_name(path.name + suffix)
    return ask_where_to_save(parent, title, str(path), kind, suffixes) if path.exists() else path


def ask_what_to_open(parent: QWidget, title: str, suffixes: Sequence[str]) -> list[Path]:
    """Ask for one or more files to open, and return their paths. The list is empty if the user cancels."""
    patterns = " ".join(f"*{suffix}" for suffix in suffixes)
    names, _ = QFileDialog.getOpenFileNames(
        parent, title, LastFolder.path, f"Files that cogsim reads ({patterns});;All files (*)"
    )
    if names:
        LastFolder.path = str(Path(names[0]).parent)
    return [Path(name) for name in names]


def ask_for_folder(parent: QWidget, title: str) -> Path | None:
    name = QFileDialog.getExistingDirectory(parent, title, LastFolder.path)
    LastFolder.path = name or LastFolder.path
    return Path(name) if name else None
