"""The foot of the editor's side panel, which saves or copies the figure and its numbers, script and animation."""

import re
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from PySide6.QtCore import QByteArray, QMimeData, Signal
from PySide6.QtGui import QGuiApplication, QImage
from PySide6.QtWidgets import QCheckBox, QFormLayout, QMenu, QPushButton, QWidget

from cogsim.engine.exported import save_figure
from cogsim.engine.storage.recipe import WITH_EARLIER_STIMULI, recipe_of_figure
from cogsim.figures.composition import Composition
from cogsim.figures.export.animation import MAX_FRAMES, USUAL_FRAMES, animate
from cogsim.figures.page import FORMATS
from cogsim.figures.plots import page_of
from cogsim.figures.source_data import number_files
from cogsim.session.workbench import Workbench
from cogsim.ui.dialogs.files import ask_for_folder, ask_where_to_save
from cogsim.ui.dialogs.output_folders import write_into
from cogsim.ui.figures.link import FigureLink, cancellable
from cogsim.ui.widgets import (
    DropDown,
    add_action,
    column,
    copy_text,
    label,
    menu_button,
    row,
    set_text_or_hide,
    spin_box,
    tooltip,
)

GIF = "gif"
ABOUT_RECIPE = "The file carries its recipe, with every run and every edit. Opening it in cogsim brings it back here."
DATA_LEFT_OUT = (
    "Your data are left out, apart from what the figure shows. Reopening it needs their file or the project."
)
DATA_INCLUDED = "Anyone who has the figure can then take out the columns that were used, and the names."


class SavingBar(QWidget):
    announced = Signal(str)
    kept = Signal()  # the figure has been exported, and so now belongs to the project

    def __init__(self, link: FigureLink) -> None:
        super().__init__()
        self._link = link
        self._consent_is_for: object = None
        self.kind = DropDown("Format")
        self.kind.offer({each: each.upper() for each in FORMATS} | {GIF: "Animated GIF"}, FORMATS[0])
        self.frames = spin_box("Frames", (2, MAX_FRAMES), value=USUAL_FRAMES)
        self.span = DropDown("Of")
        self.span.addItems(["each whole run", "the last decisions"])
        # One of these two is shown: the first for the user's own data, the second for an example or a drawing.
        self.data, self.stimuli = QCheckBox("Include my data"), QCheckBox("Include the stimuli")
        self.stimuli.setChecked(True)
        self._about_data = label(role="muted", wrap=True)
        self.menu = QMenu(self)
        add_action(self.menu, "Copy as a picture", self._copy_picture)
        add_action(self.menu, "Copy as Python", self.copy_script)
        add_action(self.menu, "Save each panel's numbers as CSV…", self._save_numbers)
        self.more = menu_button("More", "Copy the figure or its script, or save its numbers", self.menu)
        self.save = QPushButton("Save…")
        self.save.setToolTip(tooltip(ABOUT_RECIPE))
        self._animation = QWidget()
        form = QFormLayout(self._animation)
        form.setContentsMargins(0, 0, 0, 0)
        form.addRow("Frames", row(self.frames, label("of"), self.span))
        buttons = row(self.more, self.kind, self.save)
        buttons.setStretch(1, 1)
        self.setLayout(column(self.data, self.stimuli, self._about_data, self._animation, buttons))
        link.changed.connect(self._show_figure)
        self.data.toggled.connect(self._show_figure)
        self.kind.activated.connect(self._change_format)
        self.save.clicked.connect(self.save_file)
        self._show_figure()

    def withdraw_consent(self) -> None:
        self.data.setChecked(False)

    def _change_format(self) -> None:
        self._link.file_format = self.kind.currentData()
        self._link.refresh()

    def _show_figure(self) -> None:
        """Show only the controls that apply to the format and to the figure's data."""
        shown, is_animated = self._link.shown, self.kind.currentData() == GIF
        self.setEnabled(shown is not None)
        self._animation.setVisible(is_animated)
        subject = shown and (shown.name, set(shown.composition.tables))
        if shown and subject != self._consent_is_for:  # consent is for one figure's data, and must not carry over
            self._consent_is_for = subject
            self.withdraw_consent()
            self.stimuli.setChecked(shown.page.data is not False)
        recipe = recipe_of_figure(shown.composition) if shown and not is_animated else None
        is_private = bool(recipe and recipe.has_private_data)
        self.data.setVisible(is_private)
        self.stimuli.setVisible(bool(recipe and recipe.has_stimuli and not is_private))
        included = f"{DATA_INCLUDED} {WITH_EARLIER_STIMULI}" if recipe and recipe.has_edits else DATA_INCLUDED
        set_text_or_hide(self._about_data, (included if self.data.isChecked() else DATA_LEFT_OUT) if is_private else "")

    def _data_wanted(self) -> bool | None:
        """Return the value of `PageSettings.data` that the check boxes ask for. One that is hidden does not count."""
        if not self.data.isHidden() and self.data.isChecked():
            return True
        return False if not self.stimuli.isHidden() and not self.stimuli.isChecked() else None

    def _with_figure(self, use: Callable[[Composition], Any], done: Callable[[Any], None]) -> None:
        """Have the worker use the figure as it is after all the edits so far."""
        command = cancellable(lambda work: use(work.figures.figure))
        self._link.worker.submit(command, done=done, failed=self._link.refused.emit, quiet=True)

    def save_file(self) -> None:
        """Ask for a file's name, and have the worker write the figure or its animation to it."""
        if self._link.shown is None:
            return
        kind, frames, by_decision = self.kind.currentData(), self.frames.value(), bool(self.span.currentIndex())
        suffixes = [] if kind == GIF else [f".{suffix}" for suffix in FORMATS]
        name = f"{as_file_name(self._link.shown.name)}.{kind}"
        path = ask_where_to_save(self, "Save the figure", name, kind.upper(), suffixes)
        data, consent_is_for = self._data_wanted(), set(self._link.shown.composition.tables)

        def write(figure: Composition, path: Path) -> str:
            if kind == GIF:
                animate(figure, path, frames, by_decision)
                return f"Exported {path}"
            wanted = None if data and set(figure.tables) != consent_is_for else data
            warning = save_figure(replace(figure, page=replace(page_of(figure), data=wanted)), path)
            return f"Exported {path}. {warning}" if warning else f"Exported {path}"

        def keep(work: Workbench) -> None:
            work.figures.keep()

        if path:
            self._with_figure(lambda figure: write(figure, path), self.announced.emit)
            self._link.worker.submit(keep, done=lambda _: self.kept.emit(), quiet=True)

    def _copy_picture(self) -> None:
        """Put the figure on the clipboard. It has no recipe, since what is pasted spreads further than a file."""

        def draw(figure: Composition) -> bytes:
            from cogsim.figures.export.rendering import render

            return render(figure, "png")

        def copy(png: bytes) -> None:
            contents = QMimeData()
            contents.setImageData(QImage.fromData(png))
            contents.setData("image/png", QByteArray(png))
            QGuiApplication.clipboard().setMimeData(contents)
            self.announced.emit("Copied the figure as a picture, without its recipe.")

        self._with_figure(draw, copy)

    def copy_script(self) -> None:
        from cogsim.session.figure_script import figure_script

        def copy(text: str) -> None:
            copy_text(text)
            self.announced.emit("Copied a script that makes this figure again, with its data.")

        self._with_figure(figure_script, copy)

    def _save_numbers(self) -> None:
        if folder := ask_for_folder(self, "Choose a folder for the CSV files"):
            write_into(
                folder,
                lambda work: number_files(work.figures.figure, f"{as_file_name(work.figures.name)} "),
                self,
                self._link.worker,
                done=lambda: self.announced.emit(f"Exported a file for each panel to {folder}"),
                failed=self._link.refused.emit,
            )


def as_file_name(name: str) -> str:
    return re.sub(r'[\\/:*?"<>|]', "-", name)
