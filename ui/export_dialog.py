"""Exporting a view, with a preview that is drawn by the very code that writes the file."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QPixmap
from PySide6.QtWidgets import QCheckBox, QDialogButtonBox, QFormLayout, QWidget

from cogsim.errors import InputError
from cogsim.figures import Figure
from cogsim.figures.figure import Plate
from cogsim.figures.page import DOTS_PER_INCH, FORMATS, MILLIMETRES, Page
from cogsim.ui.bench import Workbench
from cogsim.ui.files import ask_where_to_save
from cogsim.ui.widgets import STRETCH, Choice, FormDialog, column, label, number, row, say, silently
from cogsim.ui.worker import Worker

SIZES = {"One column": (89, 72), "One and a half columns": (120, 90), "Two columns": (183, 110), "Slide": (200, 112)}
CUSTOM = "Custom"
PREVIEW = (560, 420)  # pixels
Draw = Callable[[Workbench, str], Figure | Plate]


class ExportDialog(FormDialog):
    exported = Signal(Path)

    def __init__(self, worker: Worker, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Export a figure")
        self._worker = worker
        self._draw: Draw = Workbench.figure
        self.view, self.kind, self.preset = Choice("View", 18), Choice("Format"), Choice("Size")
        self.kind.addItems([kind.upper() for kind in FORMATS])
        self.preset.addItems([*SIZES, CUSTOM])
        self.wide, self.high = number("Width", MILLIMETRES, " mm"), number("Height", MILLIMETRES, " mm")
        self.dpi, self.titled = number("Resolution", DOTS_PER_INCH, " dpi"), QCheckBox("Title and caption")
        self.dpi.setValue(Page().dpi)
        self.titled.setChecked(True)
        self.preview, self.problem = label(), label(role="problem", wrap=True)
        self.preview.setFixedSize(*PREVIEW)
        self.preview.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.preview.setAccessibleName("Preview")
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
        self.save = buttons.addButton("Save…", QDialogButtonBox.ButtonRole.AcceptRole)
        form = QFormLayout()
        for widget in (self.view, self.kind, self.preset, self.wide, self.high, self.dpi):
            form.addRow(widget.accessibleName(), widget)
        form.addRow("", self.titled)
        about = label("In PDF and SVG the text stays text. PDF embeds TrueType fonts.", "muted", wrap=True)
        self.setLayout(row(self.preview, column(form, about, self.problem, STRETCH, buttons), margin=12, spacing=14))
        self._take_preset()
        self.preset.currentIndexChanged.connect(self._take_preset)
        self.view.currentIndexChanged.connect(self._redraw)
        self.titled.toggled.connect(self._redraw)
        for side in (self.wide, self.high):
            side.valueChanged.connect(self._resized)
        buttons.accepted.connect(self._save)
        buttons.rejected.connect(self.reject)

    def open_on(self, titles: Mapping[str, str], view: str, draw: Draw, page: Page | None = None) -> None:
        self._draw = draw
        if page:
            self.wide.setValue(round(page.width))
            self.high.setValue(round(page.height))
        with silently(self.view):
            self.view.clear()
            for name, title in titles.items():
                self.view.addItem(title, name)
            self.view.setCurrentIndex(max(self.view.findData(view), 0))
        self.preview.setText("Drawing…")
        self.show()
        self._redraw()

    def _page(self) -> Page:
        return Page(self.wide.value(), self.high.value(), self.dpi.value(), self.titled.isChecked())

    def _take_preset(self) -> None:
        for side, value in zip((self.wide, self.high), SIZES.get(self.preset.currentText(), ()), strict=False):
            with silently(side):
                side.setValue(value)
        self._redraw()

    def _resized(self) -> None:
        with silently(self.preset):
            self.preset.setCurrentText(CUSTOM)
        self._redraw()

    def _redraw(self) -> None:
        if not self.isVisible():
            return
        name, page, density = self.view.currentData(), self._page(), self.devicePixelRatioF()
        page = replace(page, dpi=int(25.4 * density * min(PREVIEW[0] / page.width, PREVIEW[1] / page.height)))

        def draw(work: Workbench) -> tuple[bytes, str]:
            from cogsim.figures.export import font_warning, render

            figure = self._draw(work, name)
            return render(figure, "png", page), font_warning(figure)

        self.problem.hide()
        self._worker.submit(draw, "preview", self._show_preview, self._refuse)

    def _show_preview(self, drawn: tuple[bytes, str]) -> None:
        (png, warning), picture = drawn, QPixmap()
        say(self.problem, warning)
        picture.loadFromData(png)
        picture.setDevicePixelRatio(self.devicePixelRatioF())
        self.preview.setPixmap(picture)

    def _refuse(self, error: InputError) -> None:
        say(self.problem, str(error))

    def _save(self) -> None:
        name, page, kind = self.view.currentData(), self._page(), self.kind.currentText()
        path = ask_where_to_save(self, "Save the figure", f"{name}.{kind.lower()}", kind, [f".{f}" for f in FORMATS])
        if path is None:
            return

        def write(work: Workbench) -> None:
            from cogsim.figures.export import save

            save(self._draw(work, name), path, page)

        def written(_: None) -> None:
            self.accept()
            self.exported.emit(path)

        self._worker.submit(write, done=written, failed=self._refuse)
