"""The form for what the user adds to a panel: notes, arrows, reference lines and people's data."""

from functools import partial
from typing import get_args

from PySide6.QtWidgets import QListWidget

from cogsim.errors import InputError
from cogsim.figures.style import Annotation, LinePattern
from cogsim.session.figure_edits import without_observations
from cogsim.ui.figures.forms import LIST_HEIGHT, FigureForm, colour_button
from cogsim.ui.figures.link import FigureLink
from cogsim.ui.figures.words import TextField, WordsField
from cogsim.ui.widgets import STRETCH, DropDown, label, row, signals_blocked, small_button

# The coordinates that each kind of annotation has, with what the form calls them.
COORDINATES = {
    "note": {"x": "At x", "y": "At y"},
    "arrow": {"x": "From x", "y": "From y", "to_x": "To x", "to_y": "To y"},
    "horizontal line": {"y": "At y"},
    "vertical line": {"x": "At x"},
}
HINT = "Add a note, an arrow, a line or people's data with the buttons above the page. Here you can place them exactly."


class AdditionsForm(FigureForm):
    """Lists the selected panel's annotations, and then its tables of people's data."""

    def __init__(self, link: FigureLink) -> None:
        super().__init__(link)
        self.additions = QListWidget()
        self.additions.setAccessibleName("Additions")
        self.additions.setFixedHeight(LIST_HEIGHT)
        self.words = WordsField("Words", lambda text: self._change(text=text))
        self.coordinates = {name: TextField(name) for name in COORDINATES["arrow"]}
        self.colour = colour_button(self, lambda colour: self._change(colour=colour), self._present_colour)
        self.line = DropDown("Line")
        self._look = row(self.colour, self.line, STRETCH)
        self.remove = small_button("Remove", "Take it out of the panel", self._remove)
        self.form.addRow(label(HINT, "muted", wrap=True))
        self.form.addRow(self.additions)
        self.form.addRow("Words", self.words)
        for name, field in self.coordinates.items():
            self.form.addRow(label(), field)
            field.entered.connect(partial(self._move, name))
        self.form.addRow("Colour", self._look)
        self.form.addRow(row(self.remove, STRETCH))
        self.line.activated.connect(lambda: self._change(line=self.line.currentData()))
        self.additions.currentRowChanged.connect(self._show_addition)

    @property
    def _annotation(self) -> Annotation | None:
        annotations, index = self.link.panel.style.annotations, self.additions.currentRow()
        return annotations[index] if 0 <= index < len(annotations) else None

    def show_figure(self) -> None:
        panel = self.link.panel
        texts = [": ".join(filter(None, [each.kind.capitalize(), each.text])) for each in panel.style.annotations]
        texts += [f"Data: {each.y} against {each.x}, from {each.table.source}" for each in panel.observations]
        index = (
            self.additions.currentRow() if len(texts) == self.additions.count() else len(panel.style.annotations) - 1
        )
        with signals_blocked(self.additions):
            self.additions.clear()
            self.additions.addItems(texts)
            self.additions.setCurrentRow(max(index, 0))
        self._show_addition()

    def _show_addition(self) -> None:
        annotation = self._annotation
        self.remove.setEnabled(self.additions.currentRow() >= 0)
        self.form.setRowVisible(self.words, annotation is not None)
        self.words.edit.show_text(annotation.text if annotation else "")
        self.form.setRowVisible(self._look, annotation is not None)
        if annotation:
            self.line.setEnabled(annotation.kind != "note")
            patterns = {each: f"{each} line" if each else "usual line" for each in get_args(LinePattern)}
            self.line.offer(patterns, annotation.line)
        names = COORDINATES[annotation.kind] if annotation else {}
        for name, field in self.coordinates.items():
            self.form.setRowVisible(field, name in names)
            if name in names:
                self.form.labelForField(field).setText(names[name])  # type: ignore[attr-defined]
                field.show_text(f"{getattr(annotation, name):.10g}")

    def _present_colour(self) -> str:
        return self._annotation.colour if self._annotation else ""

    def _change(self, **changes: object) -> None:
        if annotation := self._annotation:
            index, changed = self.additions.currentRow(), annotation.changed(**changes)
            self.link.edit_style(f"change the {annotation.kind}", lambda style: style.with_annotation(index, changed))

    def _move(self, name: str, text: str) -> None:
        def use(numbers: list[float]) -> None:
            if len(numbers) != 1:
                raise InputError("Give one number, in the units of the axis.")
            self._change(**{name: numbers[0]})

        self.with_numbers(text, use)

    def _remove(self) -> None:
        index = self.additions.currentRow()
        if annotation := self._annotation:
            self.link.edit_style(f"remove the {annotation.kind}", lambda style: style.with_annotation(index, None))
        else:
            table = index - len(self.link.panel.style.annotations)
            self.link.edit_panel("remove the data", lambda panel: without_observations(panel, table))
