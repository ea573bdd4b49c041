"""A run for other people: as a script, as a paragraph of methods, and back again from a figure."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QPlainTextEdit, QWidget

from cogsim.data import reading
from cogsim.data.reading import Source
from cogsim.engine.reporting.methods_paragraph import methods
from cogsim.engine.reporting.script import script
from cogsim.engine.storage.project import SUFFIX, Entry, entry_of
from cogsim.errors import InputError
from cogsim.session.workbench import Workbench
from cogsim.ui.dialogs.files import ask_for_folder, ask_what_to_open
from cogsim.ui.shell.settings import recent_projects
from cogsim.ui.widgets import column, copy_text, label

if TYPE_CHECKING:
    from cogsim.studies.rebuilding.rebuild import Rebuilt
    from cogsim.ui.shell.window import Window

COMPARE = "Run it again and compare"


class MethodsDialog(QDialog):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Methods")
        self.text, buttons = QPlainTextEdit(), QDialogButtonBox(QDialogButtonBox.StandardButton.Close)
        self.text.setAccessibleName("Methods")
        self.copy = buttons.addButton("Copy", QDialogButtonBox.ButtonRole.AcceptRole)
        self.setLayout(
            column(
                label("A draft for your paper. Edit it here, or after copying.", "muted"), self.text, buttons, margin=12
            )
        )
        self.resize(620, 380)
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)
        self.accepted.connect(lambda: copy_text(self.text.toPlainText()))

    def open_on(self, paragraph: str) -> None:
        self.text.setPlainText(paragraph)
        self.show()


class Sharing(QObject):
    def __init__(self, window: "Window") -> None:
        super().__init__(window)
        self._window, self.methods = window, MethodsDialog(window)
        self._figure: tuple[Entry, str] | None = None  # the last that was opened: its run and its first view
        self.compare = QAction("Run the opened figure &again and compare", self, enabled=False)
        self.compare.triggered.connect(self._compare)

    def copy_as_python(self) -> None:
        def copied(text: str) -> None:
            copy_text(text)
            self._window.status.announce("Copied a script that makes this run again, with its data.")

        views = list(dict.fromkeys(pane.key for pane in self._window.panes.on_show if pane.figure))
        self._window.worker.submit(lambda work: script(work.bench.running, views), done=copied)

    def show_methods(self) -> None:
        self._window.transport.play(False)
        self._window.worker.submit(lambda work: methods(work.bench.running), done=self.methods.open_on)

    def open_figure(self, path: Path, files: Sequence[Path] = ()) -> None:
        """`files` are those that the user has chosen for data that were left out of it."""
        from cogsim.session.study_files import last_study
        from cogsim.studies.rebuilding.left_out_data import DataLeftOut, Offered
        from cogsim.studies.rebuilding.rebuild import rebuild

        def make_again(work: Workbench) -> "Rebuilt":
            if len(files) > 1:  # either one table in several files, or a table in each
                with suppress(DataLeftOut):
                    return rebuild(path, {}, Offered([Source(files)], {}, work.tables(), recent))
            return rebuild(path, {}, Offered([Source([file]) for file in files], {}, work.tables(), recent))

        def choose() -> None:
            if chosen := ask_what_to_open(window, "Open the figure's data", [*reading.SUFFIXES, SUFFIX]):
                self.open_figure(path, chosen)

        def choose_folder() -> None:
            if folder := ask_for_folder(window, "Open the folder of the figure's data"):
                self.open_figure(path, [folder])

        def refused(problem: InputError) -> None:
            ways_out = {"Choose the data…": choose, "Choose a folder…": choose_folder}
            window.banner.tell(problem, ways_out if isinstance(problem, DataLeftOut) else {})

        window, recent = self._window, [*recent_projects(), last_study()]
        window.transport.play(False)
        window.worker.submit(make_again, done=lambda rebuilt: self._take(path, rebuilt), failed=refused)

    def _take(self, path: Path, rebuilt: "Rebuilt") -> None:
        window, run, said = (
            self._window,
            rebuilt.run,
            " ".join([f"Made {path.name} again.", *rebuilt.notes, rebuilt.verdict]),
        )
        if run:
            self._figure = entry_of(run.chains), next(iter(rebuilt.views), "")
            self.compare.setEnabled(True)
            window.tools.put_down()
            window.panes.prefer(run.setup.model, rebuilt.views)
            window.stimuli.add_run("open a figure", entry_of(run.chains))
            window.documents.note_change()
            window.export_dialog.take_up({view.name: view.title for view in run.setup.views}, rebuilt)
        elif rebuilt.study and rebuilt.results:
            window.studies.show_rebuilt(rebuilt.study, rebuilt.results, rebuilt.views, said)
        elif rebuilt.findings:
            window.gallery.show_found(rebuilt.replication, rebuilt.findings)
        said += " To test it, change a parameter at the left and run it again." * bool(run)
        window.banner.tell(
            InputError(said) if rebuilt.differing else said, {COMPARE: self.compare.trigger} if run else {}
        )

    def _compare(self) -> None:
        """With the parameters as they now are from its start, so that the two runs are of the same length."""
        from cogsim.studies.rebuilding.rebuild import again_with

        def make_again(work: Workbench) -> None:
            ours, theirs = work.bench_of(original.setup.model).setup, original.setup
            if (ours.data, ours.inputs) != (theirs.data, theirs.inputs):
                raise InputError("The stimuli are no longer the figure's. Undo that, or open the figure again.")
            if not (changes := ours.params.differences(theirs.params)) and ours.seed == theirs.seed:
                raise InputError("The parameters are still those of the figure. Change one first.")
            work.set_beside(
                original, entry_of(again_with(replace(original, setup=replace(theirs, seed=ours.seed)), changes).chains)
            )

        assert self._figure is not None
        window, (original, view) = self._window, self._figure
        window.transport.play(False)
        window.stimuli.make_undoable("run the figure again", original.setup.model)
        window.worker.submit(
            make_again,
            done=lambda _: window.branches.bring_up(view),
            failed=lambda problem: window.status.announce(str(problem)),
        )
