"""Writing results into a folder. The user is asked before any of their own files is replaced."""

from collections.abc import Callable, Sequence
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QMessageBox, QWidget

from cogsim.errors import InputError
from cogsim.output_folder import OutputFolder, WouldReplaceFiles, Writers
from cogsim.session.workbench import Workbench
from cogsim.ui.shell.worker import Worker


def write_into(
    folder: Path,
    files_of: Callable[[Workbench], Writers],
    window: QWidget,
    worker: Worker,
    done: Callable[[], None],
    failed: Callable[[InputError], None],
    inputs: Sequence[Path] = (),
) -> None:
    """Write files into a folder on the worker thread, asking the user before any of their own files is replaced.

    `files_of` returns a writer for each file. Afterwards either `done` or `failed` is called. Neither `inputs` nor the
    files of the stimuli that are open are ever replaced.
    """

    def attempt(force: bool) -> None:
        def write(work: Workbench) -> None:
            open_files = [file for table in work.tables() for file in table.origin.files]
            OutputFolder(folder, [*inputs, *open_files], force).write(files_of(work))

        worker.submit(write, done=lambda _: done(), failed=on_failure, quiet=True)

    def on_failure(problem: InputError) -> None:
        if not isinstance(problem, WouldReplaceFiles):
            failed(problem)
        elif may_replace(problem, window):
            attempt(force=True)
        else:
            failed(InputError(f"Nothing was written to {folder}."))

    attempt(force=False)


def may_replace(problem: WouldReplaceFiles, window: QWidget) -> bool:
    """Ask the user whether their files may be replaced, and return True if they agree."""
    box = QMessageBox(QMessageBox.Icon.Warning, "Replace your files?", problem.question, parent=window)
    box.setTextFormat(Qt.TextFormat.PlainText)
    replace = box.addButton("Replace", QMessageBox.ButtonRole.DestructiveRole)
    box.setDefaultButton(box.addButton(QMessageBox.StandardButton.Cancel))
    box.exec()
    box.deleteLater()
    return box.clickedButton() is replace
