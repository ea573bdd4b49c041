"""What the editor's forms have in common."""

import math
from collections.abc import Callable
from functools import partial

from PySide6.QtGui import QColor, QIcon, QPixmap
from PySide6.QtWidgets import QCheckBox, QColorDialog, QDoubleSpinBox, QFormLayout, QMenu, QToolButton, QWidget

from cogsim.errors import InputError
from cogsim.figures.palette import PRINT
from cogsim.ui.figures.link import FigureLink
from cogsim.ui.widgets import STRETCH, add_action, column, menu_button, signals_blocked, tooltip

LIST_HEIGHT = 200  # pixels
AS_DRAWN = "as it comes"
COLOUR_NAMES = ("blue", "orange", "green", "pink", "light blue", "brown", "olive", "wine", "purple")
COLOURS = {"black": "#000000", "grey": "#808080", **dict(zip(COLOUR_NAMES, PRINT.groups, strict=True))}


class FigureForm(QWidget):
    """A form that follows the open figure. It does so only while it is visible, which keeps an edit quick."""

    def __init__(self, link: FigureLink) -> None:
        super().__init__()
        self.link = link
        self.form = QFormLayout()
        self.setLayout(column(self.form, STRETCH, margin=6))
        self.form.setVerticalSpacing(4)
        self.form.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
        link.changed.connect(self._follow)

    def showEvent(self, event: object) -> None:
        self._follow()

    def _follow(self) -> None:
        self.setEnabled(self.link.shown is not None)
        if self.isVisible() and self.link.shown:
            self.show_figure()

    def show_figure(self) -> None:
        raise NotImplementedError

    def with_numbers(self, text: str, use: Callable[[list[float]], object]) -> None:
        """Call `use` with the numbers that the user has typed, or say what is wrong with them."""
        try:
            use(numbers_in(text))
        except InputError as problem:
            self.link.refused.emit(problem)
            self.show_figure()


def numbers_in(text: str) -> list[float]:
    try:
        numbers = [float(word) for word in text.replace("−", "-").replace(", ", " ").replace(";", " ").split()]
    except ValueError:
        numbers = [math.nan]
    if not all(map(math.isfinite, numbers)):
        raise InputError(f"'{text}' is not a list of numbers. Write them with a point and spaces, such as 0 0.5 1.")
    return numbers


def check_box(text: str, help_text: str, clicked: Callable[[bool], object]) -> QCheckBox:
    box = QCheckBox(text)
    box.setToolTip(tooltip(help_text))
    box.clicked.connect(lambda: clicked(box.isChecked()))
    return box


def number_box(
    name: str, limits: tuple[float, float], unit: str, step: float, changed: Callable[[float], object]
) -> QDoubleSpinBox:
    """Return a spin box that reports a typed number only when it is complete. A `step` below 1 allows decimals."""
    box = QDoubleSpinBox()
    box.setAccessibleName(name)
    box.setDecimals(0 if step >= 1 else len(str(step)) - 2)
    box.setRange(*limits)
    box.setSingleStep(step)
    box.setSuffix(unit)
    box.setKeyboardTracking(False)
    box.valueChanged.connect(changed)
    return box


def show_value(box: QDoubleSpinBox, value: float, is_current: bool) -> None:
    """Show a number in a box, unless the user has since gone on to another."""
    if is_current and value != box.value():
        with signals_blocked(box):
            box.setValue(value)


def colour_button(parent: QWidget, chosen: Callable[[str], object], present: Callable[[], str]) -> QToolButton:
    """Return a button with a menu of colours. An empty colour is the one that the figure would have by itself."""

    def ask_for_another() -> None:
        colour = QColorDialog.getColor(QColor(present() or "black"), parent)
        if colour.isValid():
            chosen(colour.name())

    menu = QMenu(parent)
    for name, colour in {AS_DRAWN: "", **COLOURS}.items():
        add_action(menu, name.capitalize(), partial(chosen, colour)).setIcon(swatch(colour))
    add_action(menu, "Another…", ask_for_another)
    return menu_button("Choose", "These colours differ in grey, and to colour-blind readers", menu)


def swatch(colour: str) -> QIcon:
    """Return a small square of a colour, which is clear if there is none."""
    picture = QPixmap(12, 12)
    picture.fill(QColor(colour or "transparent"))
    return QIcon(picture)
