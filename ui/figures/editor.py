"""The figure editor's window: the preview at its true size, the forms beside it, and the project's list of figures."""

from collections.abc import Callable
from functools import partial
from typing import get_args

from PySide6.QtCore import QEvent, QObject, Qt, QTimer, Signal
from PySide6.QtGui import QHideEvent, QKeyEvent, QKeySequence, QResizeEvent, QShortcut
from PySide6.QtWidgets import (
    QAbstractSpinBox,
    QFrame,
    QInputDialog,
    QLineEdit,
    QMenu,
    QMessageBox,
    QScrollArea,
    QTabWidget,
    QWidget,
)

from cogsim.figures.composition import MAX_PANELS, Composition
from cogsim.figures.page import PageSettings
from cogsim.figures.style import AnnotationKind
from cogsim.session.workbench import Workbench
from cogsim.ui.figures.additions_form import AdditionsForm
from cogsim.ui.figures.layers_form import LayersForm
from cogsim.ui.figures.link import FigureLink
from cogsim.ui.figures.observations_dialog import ObservationsDialog
from cogsim.ui.figures.page_form import PageForm
from cogsim.ui.figures.page_view import MARGIN, PageView
from cogsim.ui.figures.panel_form import PanelForm
from cogsim.ui.figures.review import ReviewStrip
from cogsim.ui.figures.saving import SavingBar
from cogsim.ui.panels.status import Banner
from cogsim.ui.shell.keys import CommitTypingFilter
from cogsim.ui.shell.worker import Worker
from cogsim.ui.widgets import (
    STRETCH,
    DropDown,
    ElidedLabel,
    add_action,
    column,
    menu_button,
    row,
    show_window,
    small_button,
    splitter,
    tooltip,
)

SIDE_WIDTH = 330  # pixels
FIT = "Fit"
ZOOMS = {"True size": 1.0, "150%": 1.5, "200%": 2.0, FIT: 0.0}
PLAUSIBLE_SCREEN_DPI = (60, 300)  # some screens report a size that cannot be right
MAX_PREVIEW_PIXELS = 5000  # along either side
TOOLS: dict[AnnotationKind, tuple[str, str]] = {
    "note": ("Note", "Click where the note should go."),
    "arrow": ("Arrow", "Drag from the arrow's tail to its head."),
    "horizontal line": ("— Line", "Click where the horizontal reference line should go."),
    "vertical line": ("| Line", "Click where the vertical reference line should go."),
}
HINT = "Click a title, a label or a legend's entry to rewrite it. Drag a panel or a note to move it."
NEW_FIGURE_HINT = "Your other figures are at the top left. In the main window, Ctrl+Shift+E adds to the open one."
EMPTY_HINT = "This project has no figure. Add a panel to begin one."

FigureMaker = Callable[[Workbench], Composition]  # it is called on the worker's thread


class FigureEditor(QWidget):
    """A window of its own, so that the user can go back to the runs for more panels. `adding` is its menu of those."""

    announced = Signal(str)

    def __init__(self, worker: Worker, parent: QWidget) -> None:
        super().__init__(parent, Qt.WindowType.Window)
        self.setWindowTitle("Figures")
        link = self.link = FigureLink(worker, self)
        self.banner = Banner()
        self.page_view = PageView(link, self)
        self.review, self.saving = ReviewStrip(link), SavingBar(link)
        self.panel_form, self.layers_form = PanelForm(link), LayersForm(link)
        self.additions_form, self.page_form = AdditionsForm(link), PageForm(link)
        self.observations = ObservationsDialog(link, self)
        self.figures, self.zoom, self.panels = DropDown("Figure", 16), DropDown("Zoom", 8), DropDown("Panel", 20)
        self.zoom.addItems(list(ZOOMS))
        self.adding, self.figure_menu = QMenu(self), QMenu(self)
        self.add = menu_button(
            "Add a panel", "Add a view of the run that is in the main window, as it now stands", self.adding
        )
        self.manage = menu_button("", "Rename, duplicate or delete this figure", self.figure_menu)
        self.undo = small_button("Undo", "", lambda: link.do(lambda work: work.figures.undo(), True))
        self.redo = small_button("Redo", "", lambda: link.do(lambda work: work.figures.redo(), True))
        self.tools = {
            kind: small_button(*TOOLS[kind], partial(self._take_tool, kind)) for kind in get_args(AnnotationKind)
        }
        self.people = small_button(
            "People's data…",
            "Lay a table's numbers over the selected panel, with error bars",
            self.observations.choose_file,
        )
        self.hint = ElidedLabel("muted")
        self._scrolling = QScrollArea()
        self._rezoom = QTimer(self, singleShot=True, interval=100)
        self._lay_out()
        self._connect()
        self._show_figure()

    def _lay_out(self) -> None:
        self._scrolling.setWidget(self.page_view)
        self._scrolling.setWidgetResizable(True)
        self.tabs = QTabWidget()
        forms = {
            "Panel": self.panel_form,
            "Layers": self.layers_form,
            "Additions": self.additions_form,
            "Page": self.page_form,
        }
        for title, form in forms.items():
            scrolling = QScrollArea()
            scrolling.setWidget(form)
            scrolling.setWidgetResizable(True)
            scrolling.setFrameShape(QFrame.Shape.NoFrame)
            self.tabs.addTab(scrolling, title)
        for tool in self.tools.values():
            tool.setCheckable(True)
        groups = (self.figures, self.manage), (self.undo, self.redo), (self.add, *self.tools.values(), self.people)
        top = row(*(row(*group, spacing=2) for group in groups), STRETCH, self.zoom, spacing=14)
        page, left, side = QWidget(), QWidget(), QWidget()
        page.setLayout(column(self._scrolling, self.hint, spacing=2))
        left.setLayout(
            column(top, self.banner, splitter(Qt.Orientation.Vertical, {page: 560, self.review: 130}, grows=0))
        )
        left.layout().setStretch(2, 1)  # type: ignore[union-attr]
        side.setLayout(column(self.panels, self.tabs, self.saving))
        side.setFixedWidth(SIDE_WIDTH)
        self.setLayout(row(left, side, margin=8, spacing=8))

    def _connect(self) -> None:
        link = self.link
        link.changed.connect(self._show_figure)
        link.refused.connect(self.banner.tell)
        link.edited.connect(self.banner.hide)
        self.saving.announced.connect(self.banner.tell)
        self.saving.announced.connect(self.announced)
        self.figures.activated.connect(self._choose_figure)
        self.panels.activated.connect(link.select)
        self.zoom.activated.connect(self._apply_zoom)
        self._rezoom.timeout.connect(self._apply_zoom)
        self.page_view.tool_used.connect(lambda: self._take_tool(None))
        add_action(self.figure_menu, "Rename…", self._rename)
        add_action(self.figure_menu, "Duplicate", lambda: link.do(lambda work: work.figures.duplicate(), True))
        add_action(self.figure_menu, "Delete…", self._delete)
        keys: dict[QKeySequence.StandardKey | str, Callable[[], object]] = {
            QKeySequence.StandardKey.Undo: self.undo.click,
            QKeySequence.StandardKey.Redo: self.redo.click,
            QKeySequence.StandardKey.Save: self.saving.save_file,
            QKeySequence.StandardKey.Close: self.close,
            "Ctrl+Shift+C": self.saving.copy_script,
            "Esc": self._escape,
        }
        for key, do in keys.items():
            QShortcut(QKeySequence(key), self).activated.connect(partial(self._after_typing, do, key != "Esc"))
        CommitTypingFilter(self, [self.tabs])
        for field in (*self.tabs.findChildren(QLineEdit), *self.tabs.findChildren(QAbstractSpinBox)):
            field.installEventFilter(self)
        for button in (self.saving.save, self.saving.more, self.undo, self.add, self.manage):
            button.pressed.connect(self._commit_typing)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """Let Ctrl+Z undo the figure's last edit, unless the user is in the middle of typing in a field."""
        if event.type() != QEvent.Type.ShortcutOverride or not isinstance(event, QKeyEvent):
            return False
        is_typing = isinstance(watched, QLineEdit) and watched.isModified()
        return not is_typing and any(map(event.matches, (QKeySequence.StandardKey.Undo, QKeySequence.StandardKey.Redo)))

    def begin(self, make: FigureMaker, name: str = "", shows: bool = True) -> None:
        """Open a new figure. Those that the user has edited or exported stay in the list."""
        self._commit_typing()
        self.saving.withdraw_consent()
        self.link.do(lambda work: work.figures.begin(make(work), name), selects=0)
        if shows:
            self.bring_up()

    def add_panels(self, make: FigureMaker) -> None:
        self.link.do(lambda work: work.figures.add(make(work)), is_edit=True, selects=MAX_PANELS)
        self.bring_up()

    def bring_up(self) -> None:
        self.banner.hide()
        show_window(self)
        self._apply_zoom()

    def _commit_typing(self) -> None:
        self.page_view.words.commit()
        self.review.commit()
        if (field := self.focusWidget()) and self.tabs.isAncestorOf(field):
            field.clearFocus()

    def _after_typing(self, do: Callable[[], object], commits: bool) -> None:
        if commits:
            self._commit_typing()
        do()

    def _escape(self) -> None:
        if self.page_view.words.isVisible():
            self.page_view.words.cancel()
        elif self.page_view.tool:
            self._take_tool(None)
        else:
            self.close()

    def hideEvent(self, event: QHideEvent) -> None:
        self._commit_typing()

    def resizeEvent(self, event: QResizeEvent) -> None:
        if self.zoom.currentText() == FIT:
            self._rezoom.start()

    def _apply_zoom(self) -> None:
        """Ask for the preview at the resolution that gives the page the chosen size on this screen."""
        zoom, density = ZOOMS[self.zoom.currentText()], self.devicePixelRatioF()
        screen_dpi = self.screen().physicalDotsPerInch()
        if not PLAUSIBLE_SCREEN_DPI[0] <= screen_dpi <= PLAUSIBLE_SCREEN_DPI[1]:
            screen_dpi = self.screen().logicalDotsPerInch()
        room = self._scrolling.maximumViewportSize()
        width, height = (max(side - 2 * MARGIN - 2, 50) for side in (room.width(), room.height()))

        def dpi_for(page: PageSettings) -> float:
            dpi = zoom * screen_dpi or 25.4 * min(width / page.width, height / page.height)
            return min(density * dpi, 25.4 * MAX_PREVIEW_PIXELS / max(page.width, page.height))

        self.link.dpi_for = dpi_for
        self.link.refresh()

    def _show_figure(self) -> None:
        shown = self.link.shown
        for widget in (self.figures, self.manage, self.panels, self.people, *self.tools.values()):
            widget.setEnabled(shown is not None)
        for button, verb, description in (
            (self.undo, "Undo", shown and shown.can_undo),
            (self.redo, "Redo", shown and shown.can_redo),
        ):
            button.setEnabled(bool(description))
            button.setToolTip(tooltip(f"{verb}: {description}") if description else "")
        self.figures.offer({name: name for name in shown.names} if shown else {}, shown.name if shown else "")
        titles = (
            {
                str(index): f"Panel {shown.composition.name_of(index)}: {plot.figure.title or plot.unedited.title}"
                for index, plot in enumerate(shown.preview.plots)
            }
            if shown
            else {}
        )
        self.panels.offer(titles, str(self.link.selected))
        tool = self.page_view.tool
        if tool:
            self.hint.setText(TOOLS[tool][1])
        elif shown:
            self.hint.setText(NEW_FIGURE_HINT if len(shown.names) > 1 and not shown.can_undo else HINT)
        else:
            self.hint.setText(EMPTY_HINT)

    def _take_tool(self, kind: AnnotationKind | None) -> None:
        """Take up the tool that adds this kind of annotation, or put it down if it is in hand."""
        self.page_view.tool = None if kind == self.page_view.tool else kind
        for each, button in self.tools.items():
            button.setChecked(each == self.page_view.tool)
        self._show_figure()

    def _choose_figure(self) -> None:
        name = self.figures.currentData()
        self._commit_typing()
        self.link.do(lambda work: work.figures.choose(name), selects=0)

    def _rename(self) -> None:
        name, is_accepted = QInputDialog.getText(self, "Rename the figure", "Name", text=self.figures.currentData())
        if is_accepted and name.strip():
            self.link.do(lambda work: work.figures.rename(name.strip()), True)

    def _delete(self) -> None:
        question = "Delete this figure from the project? That cannot be undone. Files that you saved are not touched."
        if QMessageBox.question(self, "Delete the figure", question) == QMessageBox.StandardButton.Yes:
            self.link.do(lambda work: work.figures.delete(), True, selects=0)
