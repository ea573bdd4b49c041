"""The dialog for exporting views as a figure or an animation. The code that writes the file also draws the preview."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from itertools import cycle
from pathlib import Path
from string import ascii_uppercase
from typing import TYPE_CHECKING

from PySide6.QtCore import QByteArray, QMimeData, Qt, Signal
from PySide6.QtGui import QGuiApplication, QImage, QPixmap
from PySide6.QtWidgets import QCheckBox, QDialogButtonBox, QFormLayout, QWidget

from cogsim.engine.reporting.animation import animate
from cogsim.errors import InputError
from cogsim.figures import Figure
from cogsim.figures.figure import Packable, Plate
from cogsim.figures.page import DOTS_PER_INCH, FORMATS, MILLIMETRES, Page
from cogsim.session.workbench import Workbench
from cogsim.ui.dialogs.files import ask_where_to_save
from cogsim.ui.shell.worker import Worker
from cogsim.ui.widgets import STRETCH, Choice, FormDialog, chip, column, label, number, row, say, silently

if TYPE_CHECKING:
    from cogsim.studies.rebuilding.rebuild import Rebuilt

# The preset page sizes: width and height, in millimetres.
SIZES = {"One column": (89, 72), "One and a half columns": (120, 90), "Two columns": (183, 110), "Slide": (200, 112)}
CUSTOM = "Custom"
GIF = "Animated GIF"
PREVIEW = (560, 460)  # pixels
MOST_PANELS = 6
GIF_DPI = 130
RECIPE = (
    "The file carries its recipe: parameters, seed, changes and version. Opening it in cogsim makes this run again."
)
DATA_OUT = "Your data are left out, apart from what the figure shows. Reopening it needs the data file or the project."
DATA_IN = "Anyone who has the figure can then take out the columns that were used, and the names."
Preview = tuple[bytes, str, Packable | None]  # a PNG, a warning and the recipe
Draw = Callable[[Workbench, Sequence[str], int], Figure | Plate]  # takes the views' names and the number of columns


class ExportDialog(FormDialog):
    """A dialog that previews one view, or several as lettered panels, and saves or copies the figure.

    A saved figure carries a recipe (parameters, seed and changes) from which cogsim can make its run again.
    """

    announced = Signal(str)  # a message for the user

    def __init__(self, worker: Worker, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Export a figure")
        self._worker = worker
        self._count = 1
        self._draw: Draw = Workbench.figure
        self.panels = [Choice(f"Panel {letter}", 18) for letter in ascii_uppercase[:MOST_PANELS]]
        self.view = self.panels[0]
        self.kind = Choice("Format")
        self.preset = Choice("Size")
        self.more = chip("Add a panel", "Compose several views into one lettered figure", lambda: self._add(1))
        self.fewer = chip("Remove one", "", lambda: self._add(-1))
        self.columns = number("Columns", (1, 4), value=2)
        self.preset.addItems([*SIZES, CUSTOM])
        self.wide = number("Width", MILLIMETRES, " mm")
        self.high = number("Height", MILLIMETRES, " mm")
        self.dpi = number("Resolution", DOTS_PER_INCH, " dpi", Page().dpi)
        self.frames = number("Frames", (2, 300), value=30)
        self.span = Choice("Of")
        self.span.addItems(["the whole run", "the last decisions"])
        self.titled = QCheckBox("Titles")
        self.grey = QCheckBox("Grey")
        # One of these two is shown: the first for the user's own data, the second for an example or a drawing.
        self.data = QCheckBox("Include my data")
        self.stimuli = QCheckBox("Include the stimuli")
        self._recipe_holds: Packable | None = None  # the recipe of the figure that was last previewed
        self.preview = label()
        self.problem = label(role="problem", wrap=True)
        self._recipe = label(RECIPE, "muted", wrap=True)
        self._about_data = label(role="muted", wrap=True)
        self.preview.setFixedSize(*PREVIEW)
        self.preview.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.preview.setAccessibleName("Preview")
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
        self.copy = buttons.addButton("Copy", QDialogButtonBox.ButtonRole.ActionRole)
        self.save = buttons.addButton("Save…", QDialogButtonBox.ButtonRole.AcceptRole)
        self._lay_out(buttons)
        for box in (self.titled, self.stimuli):
            box.setChecked(True)
        self._take_preset()
        self._connect(buttons)

    def _lay_out(self, buttons: QDialogButtonBox) -> None:
        self._form = QFormLayout()
        self._panel_buttons = row(self.more, self.fewer, STRETCH)
        for widget in self.panels:
            self._form.addRow(widget.accessibleName(), widget)
        self._form.addRow("", self._panel_buttons)
        for each in (self.columns, self.kind, self.frames, self.span, self.preset, self.wide, self.high, self.dpi):
            self._form.addRow(each.accessibleName(), each)
        self._form.addRow("", row(self.titled, self.grey, STRETCH))
        side = column(
            self._form, self._recipe, self.data, self.stimuli, self._about_data, self.problem, STRETCH, buttons
        )
        self.setLayout(row(self.preview, side, margin=12, spacing=14))

    def _connect(self, buttons: QDialogButtonBox) -> None:
        self.preset.currentIndexChanged.connect(self._take_preset)
        self.kind.currentIndexChanged.connect(self._show_rows)
        self.columns.valueChanged.connect(lambda: self._add(0))
        for changed in (self.titled.toggled, self.grey.toggled, *(each.currentIndexChanged for each in self.panels)):
            changed.connect(self._redraw)
        for length in (self.wide, self.high):
            length.valueChanged.connect(self._resized)
        for box in (self.data, self.stimuli):
            box.toggled.connect(self._show_rows)
        self.copy.clicked.connect(self._copy)
        buttons.accepted.connect(self._save)
        buttons.rejected.connect(self.reject)

    def open_on(
        self,
        titles: Mapping[str, str],
        views: Sequence[str],
        draw: Draw,
        page: Page | None = None,
        composing: bool = True,
    ) -> None:
        """Open the dialog to export some of the views in `titles`, which maps their names to their titles.

        The first of `views` is shown, and the others are next in line when panels are added. `draw` makes the figure,
        `page` gives its first size, and `composing` is whether panels may be added. Only the workbench's own run can be
        exported as an animation.
        """
        self._draw = draw
        order = list(dict.fromkeys([*views, *titles]))
        self._recipe_holds = None
        self.data.setChecked(False)  # consent to include data is for one figure, and must not carry over to the next
        if page:
            self.wide.setValue(round(page.width))
            self.high.setValue(round(page.height))
        if list(titles) != [self.view.itemData(index) for index in range(self.view.count())] or self._count == 1:
            self._count = 1
            for index, panel in enumerate(self.panels):
                panel.offer(titles, order[index % len(order)])
        kinds = [kind.upper() for kind in FORMATS]
        if draw is Workbench.figure:
            kinds.append(GIF)
        self.kind.offer({kind: kind for kind in kinds}, self.kind.currentText())
        self._form.setRowVisible(self._panel_buttons, composing)
        self._show_rows()
        self.preview.setText("Drawing…")
        self.show()
        self._redraw()

    def take_up(self, titles: Mapping[str, str], rebuilt: "Rebuilt") -> None:
        """Set the panels, size and options to those of a reopened figure, so that it exports as it did before."""
        page = rebuilt.page
        self._count = min(max(len(rebuilt.views), 1), MOST_PANELS)
        for panel, view in zip(self.panels, cycle(rebuilt.views or titles), strict=False):
            panel.offer(titles, view)
        with silently(self.columns):
            self.columns.setValue(rebuilt.figure.shape[1] if isinstance(rebuilt.figure, Plate) else 2)
        for box, value in ((self.wide, page.width), (self.high, page.height), (self.dpi, page.dpi)):
            box.setValue(round(value))
        for check_box, checked in (
            (self.titled, page.title),
            (self.grey, page.grey),
            (self.stimuli, page.data is not False),
        ):
            check_box.setChecked(checked)

    def _add(self, panels: int) -> None:
        """Change the number of panels by `panels`, which may be negative or 0, and choose a page size to suit."""
        self._count += panels
        columns = min(self.columns.value(), self._count)
        with silently(self.preset):
            self.preset.setCurrentText("Two columns" if columns > 1 else "One column")
        self._show_rows()
        self._take_preset()

    def _show_rows(self) -> None:
        """Show only the controls that apply to the format, the number of panels and the figure's data."""
        animated = self.kind.currentText() == GIF
        shown: dict[QWidget, bool] = {panel: index < self._count for index, panel in enumerate(self.panels)}
        shown |= {self.columns: self._count > 1, self.frames: animated, self.span: animated, self.dpi: not animated}
        for widget, visible in shown.items():
            self._form.setRowVisible(widget, visible)
        self._form.labelForField(self.view).setText("Panel A" if self._count > 1 else "View")  # type: ignore[attr-defined]
        self.more.setEnabled(self._count < MOST_PANELS)
        self.fewer.setVisible(self._count > 1)
        for each in (self._recipe, self.copy):
            each.setVisible(not animated)
        recipe = None if animated else self._recipe_holds
        self.data.setVisible(bool(recipe and recipe.has_private_data))
        self.stimuli.setVisible(bool(recipe and recipe.has_stimuli and not recipe.has_private_data))
        if self.data.isHidden():
            say(self._about_data, "")
        else:
            say(self._about_data, DATA_IN if self.data.isChecked() else DATA_OUT)

    def _data_wanted(self) -> bool | None:
        """Return which data the recipe should hold: True for all, False for none, None for those that are not private.

        This is the value of `Page.data`. A check box that is hidden does not count.
        """
        if not self.data.isHidden() and self.data.isChecked():
            return True
        if not self.stimuli.isHidden() and not self.stimuli.isChecked():
            return False
        return None

    def _chosen(self) -> tuple[list[str], int, Page]:
        """Return the names of the chosen views, the number of columns, and the page's settings."""
        size = self.wide.value(), self.high.value(), self.dpi.value()
        views = [panel.currentData() for panel in self.panels[: self._count]]
        return (
            views,
            self.columns.value(),
            Page(*size, self.titled.isChecked(), self.grey.isChecked(), self._data_wanted()),
        )

    def _take_preset(self) -> None:
        """Set the width and height from the chosen preset, allowing for the rows of panels, and redraw the preview."""
        if size := SIZES.get(self.preset.currentText()):
            placeholders = [None] * self._count
            rows, columns = Plate("", placeholders, self.columns.value()).shape  # type: ignore[arg-type]
            height = size[1] if self._count == 1 else rows * round(min(0.8 * size[0] / columns + 4, 240 / rows))
            for length, value in ((self.wide, size[0]), (self.high, height)):
                with silently(length):
                    length.setValue(value)
        self._redraw()

    def _resized(self) -> None:
        with silently(self.preset):
            self.preset.setCurrentText(CUSTOM)
        self._redraw()

    def _redraw(self) -> None:
        """Have the worker render the preview, at the resolution at which the page just fills the preview's area."""
        if not self.isVisible():
            return
        views, columns, page = self._chosen()
        density = self.devicePixelRatioF()
        pixels_per_millimetre = min(PREVIEW[0] / page.width, PREVIEW[1] / page.height)
        page = replace(page, dpi=int(25.4 * density * pixels_per_millimetre))

        def draw(work: Workbench) -> Preview:
            from cogsim.figures.export.save_figure import font_warning, render

            figure = self._draw(work, views, columns)
            return render(figure, "png", page), font_warning(figure), figure.recipe

        self.problem.hide()
        self._worker.submit(draw, "preview", self._show_preview, self._refuse)

    def _show_preview(self, rendered: Preview) -> None:
        png, warning, self._recipe_holds = rendered
        self._show_rows()
        say(self.problem, warning)
        picture = QPixmap()
        picture.loadFromData(png)
        picture.setDevicePixelRatio(self.devicePixelRatioF())
        self.preview.setPixmap(picture)

    def _refuse(self, error: InputError) -> None:
        say(self.problem, str(error))

    def _copy(self) -> None:
        """Put the figure on the clipboard as a PNG.

        It has no recipe, since what is pasted spreads further than a file.
        """
        views, columns, page = self._chosen()

        def draw(work: Workbench) -> bytes:
            from cogsim.figures.export.save_figure import render

            return render(self._draw(work, views, columns), "png", page)

        def copied(png: bytes) -> None:
            contents = QMimeData()
            contents.setImageData(QImage.fromData(png))
            contents.setData("image/png", QByteArray(png))
            QGuiApplication.clipboard().setMimeData(contents)
            self.accept()
            self.announced.emit("Copied the figure as a picture, without its recipe.")

        self._worker.submit(draw, done=copied, failed=self._refuse)

    def _save(self) -> None:
        """Ask for a file's name, and have the worker write the figure or the animation to it."""
        views, columns, page = self._chosen()
        kind = self.kind.currentText()
        animated = kind == GIF
        frames = self.frames.value()
        by_decision = bool(self.span.currentIndex())
        name = f"{views[0] if len(views) == 1 else 'figure'}.{kind[-3:].lower()}"
        suffixes = [] if animated else [f".{suffix}" for suffix in FORMATS]
        path = ask_where_to_save(self, "Save the figure", name, kind, suffixes)
        if path is None:
            return

        def write(work: Workbench, path: Path = path) -> str:
            from cogsim.figures.export.save_figure import save

            if animated:
                animate(work.bench.running, path, views, columns, replace(page, dpi=GIF_DPI), frames, by_decision)
                return f"Exported {path}"
            warning = save(self._draw(work, views, columns), path, page)
            return f"Exported {path}. {warning}" if warning else f"Exported {path}"

        if animated:  # its progress, and the way to cancel it, are in the main window
            self.accept()
        self._worker.submit(write, done=self._written, failed=None if animated else self._refuse)

    def _written(self, message: str) -> None:
        self.accept()
        self.announced.emit(message)
