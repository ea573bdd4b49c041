"""The dialog for exporting views as a figure or an animation. The code that writes the file also draws the preview."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from itertools import cycle
from pathlib import Path
from string import ascii_uppercase
from typing import TYPE_CHECKING

from PySide6.QtCore import QByteArray, QMimeData, Qt, Signal
from PySide6.QtGui import QGuiApplication, QImage, QPixmap
from PySide6.QtWidgets import QCheckBox, QDialogButtonBox, QFormLayout, QWidget

from cogsim.board.panel import Panel
from cogsim.engine.reporting.animation import animate
from cogsim.engine.storage.recipe import WITH_EARLIER_STIMULI
from cogsim.errors import InputError
from cogsim.figures import Figure
from cogsim.figures.figure import MultiPanelFigure, PackableRecipe
from cogsim.figures.page import DPI_LIMITS, FORMATS, SIZE_LIMITS_MM, PageSettings
from cogsim.session.workbench import Workbench
from cogsim.ui.dialogs.files import ask_where_to_save
from cogsim.ui.shell.worker import Worker
from cogsim.ui.widgets import (
    STRETCH,
    DropDown,
    FormDialog,
    column,
    label,
    row,
    set_text_or_hide,
    signals_blocked,
    small_button,
    spin_box,
)

if TYPE_CHECKING:
    from cogsim.studies.rebuilding.rebuild import RebuildResult

# The preset page sizes: width and height, in millimetres.
SIZES = {"One column": (89, 72), "One and a half columns": (120, 90), "Two columns": (183, 110), "Slide": (200, 112)}
CUSTOM = "Custom"
GIF = "Animated GIF"
PREVIEW_SIZE = (560, 460)  # pixels
MAX_PANELS = 6
GIF_DPI = 130
RECIPE_NOTE = (
    "The file carries its recipe: parameters, seed, changes and version. Opening it in cogsim makes this run again."
)
DATA_LEFT_OUT_NOTE = (
    "Your data are left out, apart from what the figure shows. Reopening it needs the data file or the project."
)
DATA_INCLUDED_NOTE = "Anyone who has the figure can then take out the columns that were used, and the names."
RenderedPreview = tuple[bytes, str, Figure | MultiPanelFigure]  # a PNG, a warning and the figure
DrawFigure = Callable[
    [Workbench, Sequence[str], int], Figure | MultiPanelFigure
]  # takes the views' names and the number of columns


class ExportDialog(FormDialog):
    """A dialog that previews one view, or several as lettered panels, and saves or copies the figure.

    A saved figure carries a recipe (parameters, seed and changes) from which cogsim can make its run again.
    """

    announced = Signal(str)  # a message for the user

    def __init__(self, worker: Worker, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Export a figure")
        self._worker = worker
        self._panel_count = 1
        self._panels_drawn = 1  # may be more, since a view of the posterior can have a panel for each chain
        self._draw: DrawFigure = lambda work, views, columns: work.figure(list(map(Panel, views)), columns)
        self._animated: Collection[str] = ()
        self.panels = [DropDown(f"Panel {letter}", 18) for letter in ascii_uppercase[:MAX_PANELS]]
        self.view = self.panels[0]
        self.kind = DropDown("Format")
        self.preset = DropDown("Size")
        self.add_panel_button = small_button(
            "Add a panel", "Compose several views into one lettered figure", lambda: self._add_panels(1)
        )
        self.remove_panel_button = small_button("Remove one", "", lambda: self._add_panels(-1))
        self.columns = spin_box("Columns", (1, 4), value=2)
        self.preset.addItems([*SIZES, CUSTOM])
        self.width_box = spin_box("Width", SIZE_LIMITS_MM, " mm")
        self.height_box = spin_box("Height", SIZE_LIMITS_MM, " mm")
        self.dpi = spin_box("Resolution", DPI_LIMITS, " dpi", PageSettings().dpi)
        self.frames = spin_box("Frames", (2, 300), value=30)
        self.span = DropDown("Of")
        self.span.addItems(["the whole run", "the last decisions"])
        self.titled = QCheckBox("Titles")
        self.grey = QCheckBox("Grey")
        # One of these two is shown: the first for the user's own data, the second for an example or a drawing.
        self.data = QCheckBox("Include my data")
        self.stimuli = QCheckBox("Include the stimuli")
        self._figure_recipe: PackableRecipe | None = None  # the recipe of the figure that was last previewed
        self.preview = label()
        self.problem = label(role="problem", wrap=True)
        self._recipe_note = label(RECIPE_NOTE, "muted", wrap=True)
        self._about_data = label(role="muted", wrap=True)
        self.preview.setFixedSize(*PREVIEW_SIZE)
        self.preview.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.preview.setAccessibleName("Preview")
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
        self.copy = buttons.addButton("Copy", QDialogButtonBox.ButtonRole.ActionRole)
        self.save = buttons.addButton("Save…", QDialogButtonBox.ButtonRole.AcceptRole)
        self._lay_out(buttons)
        for box in (self.titled, self.stimuli):
            box.setChecked(True)
        self._apply_preset()
        self._connect(buttons)

    def _lay_out(self, buttons: QDialogButtonBox) -> None:
        self._form = QFormLayout()
        self._panel_buttons = row(self.add_panel_button, self.remove_panel_button, STRETCH)
        for widget in self.panels:
            self._form.addRow(widget.accessibleName(), widget)
        self._form.addRow("", self._panel_buttons)
        for each in (
            self.columns,
            self.kind,
            self.frames,
            self.span,
            self.preset,
            self.width_box,
            self.height_box,
            self.dpi,
        ):
            self._form.addRow(each.accessibleName(), each)
        self._form.addRow("", row(self.titled, self.grey, STRETCH))
        side = column(
            self._form, self._recipe_note, self.data, self.stimuli, self._about_data, self.problem, STRETCH, buttons
        )
        self.setLayout(row(self.preview, side, margin=12, spacing=14))

    def _connect(self, buttons: QDialogButtonBox) -> None:
        self.preset.currentIndexChanged.connect(self._apply_preset)
        self.kind.currentIndexChanged.connect(self._show_relevant_controls)
        self.kind.currentIndexChanged.connect(self._redraw)
        self.columns.valueChanged.connect(lambda: self._make_room_for(self._panels_drawn))
        for changed in (self.titled.toggled, self.grey.toggled, *(each.currentIndexChanged for each in self.panels)):
            changed.connect(self._redraw)
        for length in (self.width_box, self.height_box):
            length.valueChanged.connect(self._use_custom_size)
        for box in (self.data, self.stimuli):
            box.toggled.connect(self._show_relevant_controls)
        self.copy.clicked.connect(self._copy)
        buttons.accepted.connect(self._save)
        buttons.rejected.connect(self.reject)

    def open_on(
        self,
        titles: Mapping[str, str],
        views: Sequence[str],
        draw: DrawFigure,
        page: PageSettings | None = None,
        composing: bool = True,
        animated: Collection[str] = (),
    ) -> None:
        """Open the dialog to export some of the views in `titles`, which maps their names to their titles.

        The first of `views` is shown, and the others are next in line when panels are added. `draw` makes the figure,
        `page` gives its first size, and `composing` is whether panels may be added. `animated` are the views that can
        be exported as an animation, which are those of the main window's current run.
        """
        self._draw = draw
        self._animated = animated
        order = list(dict.fromkeys([*views, *titles]))
        self._figure_recipe = None
        self.data.setChecked(False)  # consent to include data is for one figure, and must not carry over to the next
        if page:
            self.width_box.setValue(round(page.width))
            self.height_box.setValue(round(page.height))
        if list(titles) != [self.view.itemData(index) for index in range(self.view.count())] or self._panel_count == 1:
            self._panel_count = 1
            for index, panel in enumerate(self.panels):
                panel.offer(titles, order[index % len(order)])
        kinds = [kind.upper() for kind in FORMATS]
        if animated:
            kinds.append(GIF)
        self.kind.offer({kind: kind for kind in kinds}, self.kind.currentText())
        self._form.setRowVisible(self._panel_buttons, composing)
        self._show_relevant_controls()
        self.preview.setText("Drawing…")
        self.show()
        self._redraw()

    def restore_settings(self, titles: Mapping[str, str], rebuilt: "RebuildResult") -> None:
        """Set the panels, size and options to those of a reopened figure, so that it exports as it did before."""
        page = rebuilt.page
        self._panel_count = min(max(len(rebuilt.views), 1), MAX_PANELS)
        for panel, view in zip(self.panels, cycle(rebuilt.views or titles), strict=False):
            panel.offer(titles, view)
        with signals_blocked(self.columns):
            self.columns.setValue(rebuilt.figure.shape[1] if isinstance(rebuilt.figure, MultiPanelFigure) else 2)
        for box, value in ((self.width_box, page.width), (self.height_box, page.height), (self.dpi, page.dpi)):
            box.setValue(round(value))
        for check_box, checked in (
            (self.titled, page.title),
            (self.grey, page.grey),
            (self.stimuli, page.data is not False),
        ):
            check_box.setChecked(checked)

    def _add_panels(self, panels: int) -> None:
        """Change the number of panels by `panels`, which may be negative, and choose a page size to suit."""
        self._panel_count += panels
        self._make_room_for(self._panel_count)

    def _make_room_for(self, panels_drawn: int) -> None:
        """Choose a page size that suits this many panels."""
        self._panels_drawn = panels_drawn
        columns = min(self.columns.value(), panels_drawn)
        with signals_blocked(self.preset):
            self.preset.setCurrentText("Two columns" if columns > 1 else "One column")
        self._show_relevant_controls()
        self._apply_preset()

    def _show_relevant_controls(self) -> None:
        """Show only the controls that apply to the format, the number of panels and the figure's data."""
        animated = self.kind.currentText() == GIF
        shown: dict[QWidget, bool] = {panel: index < self._panel_count for index, panel in enumerate(self.panels)}
        shown |= {
            self.columns: self._panels_drawn > 1,
            self.frames: animated,
            self.span: animated,
            self.dpi: not animated,
        }
        for widget, visible in shown.items():
            self._form.setRowVisible(widget, visible)
        self._form.labelForField(self.view).setText("Panel A" if self._panel_count > 1 else "View")  # type: ignore[attr-defined]
        self.add_panel_button.setEnabled(self._panel_count < MAX_PANELS)
        self.remove_panel_button.setVisible(self._panel_count > 1)
        for each in (self._recipe_note, self.copy):
            each.setVisible(not animated)
        recipe = None if animated else self._figure_recipe
        self.data.setVisible(bool(recipe and recipe.has_private_data))
        self.stimuli.setVisible(bool(recipe and recipe.has_stimuli and not recipe.has_private_data))
        if self.data.isHidden():
            set_text_or_hide(self._about_data, "")
        elif not self.data.isChecked():
            set_text_or_hide(self._about_data, DATA_LEFT_OUT_NOTE)
        elif recipe and recipe.has_edits:
            set_text_or_hide(self._about_data, f"{DATA_INCLUDED_NOTE} {WITH_EARLIER_STIMULI}")
        else:
            set_text_or_hide(self._about_data, DATA_INCLUDED_NOTE)

    def _data_wanted(self) -> bool | None:
        """Return which data to embed in the saved figure so that its run can be repeated: True for all, False for none,
        or None for only those that are not private (examples, and stimuli made in cogsim).

        This is the value of `PageSettings.data`. A check box that is hidden does not count.
        """
        if not self.data.isHidden() and self.data.isChecked():
            return True
        if not self.stimuli.isHidden() and not self.stimuli.isChecked():
            return False
        return None

    def _chosen_settings(self) -> tuple[list[str], int, PageSettings]:
        """Return the names of the chosen views, the number of columns, and the page's settings."""
        size = self.width_box.value(), self.height_box.value(), self.dpi.value()
        views = [panel.currentData() for panel in self.panels[: self._panel_count]]
        return (
            views,
            self.columns.value(),
            PageSettings(*size, self.titled.isChecked(), self.grey.isChecked(), self._data_wanted()),
        )

    def _apply_preset(self) -> None:
        """Set the width and height from the chosen standard page size, allowing for the rows of panels, and redraw the
        preview.
        """
        if size := SIZES.get(self.preset.currentText()):
            placeholders = [None] * self._panels_drawn
            rows, columns = MultiPanelFigure("", placeholders, self.columns.value()).shape  # type: ignore[arg-type]
            height = size[1] if self._panels_drawn == 1 else rows * round(min(0.8 * size[0] / columns + 4, 240 / rows))
            for length, value in ((self.width_box, size[0]), (self.height_box, height)):
                with signals_blocked(length):
                    length.setValue(value)
        self._redraw()

    def _use_custom_size(self) -> None:
        with signals_blocked(self.preset):
            self.preset.setCurrentText(CUSTOM)
        self._redraw()

    def _redraw(self) -> None:
        """Have the worker render the preview, at the resolution at which the page just fills the preview's area."""
        if not self.isVisible():
            return
        views, columns, page = self._chosen_settings()
        density = self.devicePixelRatioF()
        pixels_per_millimetre = min(PREVIEW_SIZE[0] / page.width, PREVIEW_SIZE[1] / page.height)
        page = replace(page, dpi=int(25.4 * density * pixels_per_millimetre))

        def draw(work: Workbench) -> RenderedPreview:
            from cogsim.figures.export.save_figure import font_warning, render

            figure = self._draw(work, views, columns)
            return render(figure, "png", page), font_warning(figure), figure

        self.problem.hide()
        self._worker.submit(draw, "preview", self._show_preview, self._show_problem)

    def _show_preview(self, rendered: RenderedPreview) -> None:
        png, warning, figure = rendered
        self._figure_recipe = figure.recipe
        panels_drawn = len(figure.panels) if isinstance(figure, MultiPanelFigure) else 1
        if self.kind.currentText() == GIF:  # an animation always has one panel for each view
            panels_drawn = self._panel_count
        if panels_drawn != self._panels_drawn:
            self._panels_drawn = panels_drawn
            if self.preset.currentText() in ("One column", "Two columns"):  # any other size was the user's choice
                self._make_room_for(panels_drawn)
            else:
                self._apply_preset()
            return
        self._show_relevant_controls()
        set_text_or_hide(self.problem, warning)
        picture = QPixmap()
        picture.loadFromData(png)
        picture.setDevicePixelRatio(self.devicePixelRatioF())
        self.preview.setPixmap(picture)

    def _show_problem(self, error: InputError) -> None:
        set_text_or_hide(self.problem, str(error))

    def _copy(self) -> None:
        """Put the figure on the clipboard as a PNG.

        Unlike a saved file, it does not embed the settings and data for repeating its run, since what is pasted spreads
        further than a file.
        """
        views, columns, page = self._chosen_settings()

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

        self._worker.submit(draw, done=copied, failed=self._show_problem)

    def _save(self) -> None:
        """Ask for a file's name, and have the worker write the figure or the animation to it."""
        views, columns, page = self._chosen_settings()
        kind = self.kind.currentText()
        animated = kind == GIF
        if animated and not set(views) <= set(self._animated):
            self._show_problem(InputError("Only a plain view can be animated, and not one that is pinned or compares."))
            return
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
                animate(
                    work.workspace.active_run, path, views, columns, replace(page, dpi=GIF_DPI), frames, by_decision
                )
                return f"Exported {path}"
            warning = save(self._draw(work, views, columns), path, page)
            return f"Exported {path}. {warning}" if warning else f"Exported {path}"

        if animated:  # its progress, and the way to cancel it, are in the main window
            self.accept()
        self._worker.submit(write, done=self._finish_export, failed=None if animated else self._show_problem)

    def _finish_export(self, message: str) -> None:
        self.accept()
        self.announced.emit(message)
