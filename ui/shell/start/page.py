"""The start page, which lists the models by the question that each answers, with a search and recent projects."""

from collections.abc import Callable, Sequence
from pathlib import Path

from PySide6.QtCore import QEvent, Qt, Signal
from PySide6.QtGui import QAction, QKeyEvent
from PySide6.QtWidgets import QCheckBox, QLineEdit, QListWidget, QListWidgetItem, QMenu, QPushButton, QWidget

from cogsim import models
from cogsim.lessons.lesson import bundled_lessons
from cogsim.session.compatible_models import CompatibleModels
from cogsim.session.model_search import SearchHit, by_question, question_of, search
from cogsim.ui.panels.tile_grid import TileGrid
from cogsim.ui.shell.keys import RUN_KEYS
from cogsim.ui.shell.settings import recent_paths, settings
from cogsim.ui.shell.theme import Theme
from cogsim.ui.widgets import column, label, row, set_text_or_hide, signals_blocked, tooltip

Key = Qt.Key
PATH_ROLE = Qt.ItemDataRole.UserRole
SHOW_AT_START_KEY = "start page"  # the key of the setting that says whether the program opens on this page


def opens_on_start_page() -> bool:
    """Return whether the program should open on the start page, which the user can turn off."""
    return bool(settings().value(SHOW_AT_START_KEY, True, bool))


class StartPage(QWidget):
    """The page on which the user picks a model, an example or a recent project. Each of `actions` gets a button."""

    chosen = Signal(object, object)  # the chosen model or example, and the stimuli to give it, if any
    project_chosen = Signal(Path)
    left = Signal()  # the user asked to go back to the workbench

    def __init__(self, theme: Theme, actions: Sequence[QAction]) -> None:
        super().__init__()
        self.fitting: CompatibleModels | None = None
        self.search = QLineEdit()
        self.tile_grid = TileGrid(theme)
        self.back = QPushButton("Go to the workbench")
        self.questions = link_list("Questions")
        self.recent = link_list("Recent projects")
        self.show_at_start = QCheckBox("Show this page at the start")
        self._no_projects = label(role="muted", wrap=True)
        self.search.setPlaceholderText("Search models and examples: restaurant, blocking, Tenenbaum…")
        self.search.setAccessibleName("Search models and examples")
        self.search.setClearButtonEnabled(True)
        self.search.setAcceptDrops(False)
        self.search.setTextMargins(4, 4, 4, 4)
        self.questions.addItems(list(dict.fromkeys(map(question_of, models.REGISTRY.values()))))
        self.show_at_start.setChecked(opens_on_start_page())
        self.back.setToolTip("Your work is as you left it (Esc)")
        self.buttons = {action.iconText(): button_for(action) for action in actions}
        self._button_column = column(*self.buttons.values())
        side = QWidget()
        side.setFixedWidth(self.questions.sizeHintForColumn(0) + 30)
        name = label("cogsim", "title"), label("Step through Bayesian models of cognition.", "muted", True)
        questions = column(label("QUESTIONS", "heading"), self.questions)
        recent = column(label("RECENT PROJECTS", "heading"), self._no_projects, self.recent)
        side.setLayout(column(column(*name), self._button_column, questions, recent, self.show_at_start, spacing=14))
        side.layout().setStretch(3, 1)  # type: ignore[union-attr]
        self.questions.setFixedHeight(self.questions.count() * (self.questions.sizeHintForRow(0) + 4) + 8)
        self.main = column(row(self.search, self.back, spacing=8), self.tile_grid, spacing=6)
        self.setLayout(row(side, self.main, margin=12, spacing=16))
        self.setTabOrder(self.search, self.back)
        self.search.textChanged.connect(self._search)
        self.search.returnPressed.connect(self._choose_first_tile)
        self.tile_grid.chosen.connect(lambda hit: self.chosen.emit(hit, self.fitting.data if self.fitting else None))
        self.tile_grid.left_upwards.connect(self.search.setFocus)
        self.back.clicked.connect(self.left)
        self.show_at_start.toggled.connect(lambda on: settings().setValue(SHOW_AT_START_KEY, on))
        for picked in (self.questions.itemClicked, self.questions.itemActivated):
            picked.connect(self._scroll_to_question)
        self.recent.itemClicked.connect(self._open)

    def add_lessons(self, menu: QMenu, open_lesson: Callable[[Path], None]) -> None:
        """Put a button for the first lesson, and one for the menu of them all, above the other buttons."""
        first, lessons = QPushButton("New here? Take the first lesson"), QPushButton("Lessons")
        first.setStyleSheet("font-weight: bold")
        first.clicked.connect(lambda: open_lesson(bundled_lessons()[0]))
        lessons.setMenu(menu)
        self.buttons |= {"First lesson": first, "Lessons": lessons}
        self._button_column.insertWidget(0, first)
        self._button_column.insertWidget(1, lessons)

    def bring_up(self, fitting: CompatibleModels | None = None) -> None:
        """Reset the page and focus its search box. It lists all the models, or only those that fit some stimuli."""
        self.fitting = fitting
        with signals_blocked(self.search):
            self.search.clear()
        self.recent.clear()
        for path in recent_paths():
            entry = QListWidgetItem(path.stem, self.recent)
            entry.setToolTip(tooltip(str(path)))
            entry.setData(PATH_ROLE, str(path))
        set_text_or_hide(
            self._no_projects, "" if self.recent.count() else "Those that you save or open will be listed here."
        )
        self._search()
        self.search.setFocus()

    def _search(self) -> None:
        """Show the tiles that match the text in the search box, in groups under headings."""
        query = self.search.text().strip()
        hits = search(query) if query else None
        if self.fitting:
            data, made_for, able = self.fitting
            groups = {f"Models made for data like {data.source}": made_for, f"Others that can take {data.source}": able}
            found = {
                heading: [SearchHit(model) for model in group if hits is None or SearchHit(model) in hits]
                for heading, group in groups.items()
            }
        elif hits is None:
            found = by_question(models.REGISTRY.values())
        else:
            found = {f"Found for '{query}'": hits}
        nothing = f"Nothing was found for '{query}'." if query else "No model can take these stimuli."
        self.tile_grid.show_groups({heading: each for heading, each in found.items() if each} or {nothing: []})

    def _choose_first_tile(self) -> None:
        if self.tile_grid.tiles:
            self.tile_grid.tiles[0].click()

    def _scroll_to_question(self, question: QListWidgetItem) -> None:
        """Scroll to the models that are listed under this research question, and focus the first of them."""
        if question.text() not in self.tile_grid.headings:
            self.bring_up()
            self.tile_grid.widget().adjustSize()
        self.tile_grid.scroll_to(question.text())
        next(tile for tile in self.tile_grid.tiles if question_of(tile.hit.model) == question.text()).setFocus()

    def _open(self, entry: QListWidgetItem) -> None:
        self.project_chosen.emit(Path(entry.data(PATH_ROLE)))

    def event(self, event: QEvent) -> bool:
        """Claim Space, the left and right arrows and Esc for this page, so that they do not act on the hidden run."""
        own_keys = (*RUN_KEYS, Key.Key_Escape)
        if isinstance(event, QKeyEvent) and event.type() == QEvent.Type.ShortcutOverride and event.key() in own_keys:
            event.accept()
            return True
        return super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Key.Key_Escape:
            if self.search.text():
                self.search.clear()
            else:
                self.left.emit()
        elif event.key() == Key.Key_Down and self.search.hasFocus() and self.tile_grid.tiles:
            self.tile_grid.go_to(self.tile_grid.tiles[0])
        elif event.key() in (Key.Key_Return, Key.Key_Enter) and self.recent.hasFocus() and self.recent.count():
            self._open(self.recent.currentItem())
        elif event.text().isalnum() and not self.search.hasFocus():
            self.search.setFocus()
            self.search.insert(event.text())
        else:
            super().keyPressEvent(event)


def link_list(name: str) -> QListWidget:
    """Return an empty list widget that is styled as a list of links. `name` is its name for screen readers."""
    widget = QListWidget()
    widget.setAccessibleName(name)
    widget.setProperty("role", "links")
    widget.setSpacing(2)
    widget.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    widget.viewport().setCursor(Qt.CursorShape.PointingHandCursor)
    return widget


def button_for(action: QAction) -> QPushButton:
    """Return a button that triggers the action and shares its text and tool tip."""
    button = QPushButton(f"{action.iconText()}…")
    button.setToolTip(action.toolTip())
    button.clicked.connect(action.trigger)
    return button
