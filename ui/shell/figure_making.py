"""Taking panels from the main window to the figure editor."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Protocol

from PySide6.QtWidgets import QMenu, QWidget

from cogsim.board.drawing import panel_title
from cogsim.board.panel import Panel
from cogsim.engine.protocol import ModelView
from cogsim.engine.run_moment import RunMoment
from cogsim.engine.storage.project import ProjectEntry, RunLineage
from cogsim.figures.composition import Composition, composition_of_views
from cogsim.session.snapshot import Snapshot
from cogsim.session.workbench import Workbench
from cogsim.ui.board.board_view import BoardView
from cogsim.ui.editors.stimuli import StimulusDocument
from cogsim.ui.panels.status import StatusBar
from cogsim.ui.panels.transport import Transport
from cogsim.ui.shell.project_file import ProjectFile
from cogsim.ui.shell.worker import Worker
from cogsim.ui.widgets import add_action, empty_menu, escape_ampersands

if TYPE_CHECKING:  # it is slow to import, so it is loaded only when it is needed
    from cogsim.ui.figures.editor import FigureEditor

OTHER_SOURCES = "For another model or moment, go there in the main window and press Ctrl+Shift+E"


class FigureOrigin(Protocol):
    """The parts of the main window that panels are taken from."""

    snapshot: Snapshot | None
    worker: Worker
    stimuli: StimulusDocument
    project_file: ProjectFile
    transport: Transport
    board: BoardView
    status: StatusBar


class FigureMaking:
    """Begins figures from the board, and adds panels to them. Each panel keeps the moment at which it was taken."""

    def __init__(self, window: FigureOrigin, parent: QWidget) -> None:
        self._window, self._parent = window, parent

    @cached_property
    def editor(self) -> "FigureEditor":
        from cogsim.ui.figures.editor import FigureEditor

        window = self._window
        editor = FigureEditor(window.worker, self._parent)
        editor.announced.connect(window.status.announce)
        editor.link.edited.connect(lambda: window.project_file.note_change(own=True))
        editor.saving.kept.connect(window.project_file.note_change)
        editor.adding.aboutToShow.connect(lambda: self._offer_panels(editor.adding))
        editor.panel_form.run_chosen.connect(self._open_run)
        window.project_file.opened.connect(editor.link.refresh)
        return editor

    def _focused_panel(self) -> Panel | None:
        """Return the panel that has the keyboard's focus, or else the first that shows a figure."""
        panes = [pane for pane in self._window.board.visible_panes if pane.figure]
        focused = [pane for pane in panes if pane.isAncestorOf(self._parent.focusWidget())]
        return next((pane.panel for pane in (*focused, *panes)), None) or next(
            (Panel(view.name) for view in self._views), None
        )

    @property
    def _views(self) -> Sequence[ModelView]:
        return self._window.snapshot.setup.views if self._window.snapshot else ()

    def begin(self) -> None:
        """Pause, and begin a figure with the panel that has the focus."""
        if panel := self._focused_panel():
            self._window.transport.play(False)
            self.editor.begin(lambda work: work.composition([panel]))

    def add(self, panel: Panel | None = None) -> None:
        """Pause, and add a panel to the open figure. By default it is the one that has the focus."""
        if chosen := panel or self._focused_panel():
            self._window.transport.play(False)
            self.editor.add_panels(lambda work: work.composition([chosen]))

    def take(self, composition: Composition, adds: bool) -> None:
        """Begin a figure with the panels of a study or a replication, or add them to the open one."""
        (self.editor.add_panels if adds else self.editor.begin)(lambda work: composition)

    def _offer_panels(self, menu: QMenu) -> None:
        """Fill a menu with the board's panels that are more than a view, every view, and the named moments."""
        empty_menu(menu)
        snapshot = self._window.snapshot
        if snapshot and snapshot.run:
            special = [pane.panel for pane in self._window.board.panes if pane.shows_view and not pane.panel.is_plain]
            for panel in special:
                add_action(
                    menu,
                    escape_ampersands(f"From the board: {panel_title(panel, snapshot.setup)}"),
                    partial(self.add, panel),
                )
            menu.addSeparator()
            for view in self._views:
                add_action(menu, escape_ampersands(view.title), partial(self.add, Panel(view.name)))
            menu.addSeparator()
            for moment in snapshot.run.moments:
                submenu = menu.addMenu(escape_ampersands(f"At the moment '{moment}'"))
                for view in self._views:
                    add_action(submenu, escape_ampersands(view.title), partial(self._add_moment, moment, view.name))
        menu.addSeparator()
        menu.addAction(OTHER_SOURCES).setEnabled(False)

    def _add_moment(self, name: str, view: str) -> None:
        def make(work: Workbench) -> Composition:
            entry = next(each for each in work.workspace.run_tree.moments if each.lineage.name == name)
            return composition_of_views(RunMoment(replace(entry, lineage=RunLineage())), [view])

        self.editor.add_panels(make)

    def _open_run(self, entry: ProjectEntry) -> None:
        self._window.stimuli.add_run("open a figure's run", entry)
        self._window.project_file.note_change()
        self.editor.hide()
        self._parent.activateWindow()
        self._window.status.announce(
            "This is the panel's run. Ctrl+Shift+F returns to the figure, which stays as it is."
        )
