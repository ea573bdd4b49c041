"""The pictures of the window in docs/pictures, which show only bundled examples and generated data.

Each scene is a function that works a fresh main window, and returns the widget to take a picture of.
"""

import os
import time
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import numpy as np
import pandas as pd
from PIL import Image, ImageQt
from PySide6.QtCore import QPoint, QPointF, QSettings, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication
from scipy.spatial.distance import cdist

from cogsim.board.panel import Panel
from cogsim.studies.study import example_studies
from cogsim.ui.shell.window import Window

FOLDER = Path(__file__).parents[2] / "docs" / "pictures"
WINDOW_SIZE = (1366, 740)  # pixels
PATIENCE = 300  # seconds, which allows for compiling a sampler
LEFT = Qt.MouseButton.LeftButton


def wait_until(condition):
    """Handle events until `condition()` holds. This sleeps between them, so that other threads can run Python."""
    deadline = time.monotonic() + PATIENCE
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError("The window did not reach the state that the picture needs.")
        QApplication.processEvents()
        time.sleep(0.02)


def pause(seconds):
    end = time.monotonic() + seconds
    wait_until(lambda: time.monotonic() > end)


def wait_for_answer(window):
    """Wait until the window shows the result of every command that it has sent to its worker."""
    wait_until(lambda: (shown := window.snapshot) and not shown.lagging and shown.serial == window.worker.serial)


@contextmanager
def fresh_window():
    """Open a main window with empty settings, so that it neither shows nor changes the user's recent files."""
    with TemporaryDirectory() as home, patch.dict(os.environ, XDG_STATE_HOME=home):
        QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, home)
        window = Window()
        try:
            window.theme.choice = "Light"
            window.theme.apply()
            window.resize(*WINDOW_SIZE)
            window.show()
            wait_until(lambda: window.snapshot and window.snapshot.run)
            yield window
        finally:
            window.leave()


def advance(window, sweeps, decisions=0):
    def run_on(work):
        work.workspace.active_run.sweep(sweeps)
        work.workspace.active_run.chains.forward(decisions)

    window.worker.submit(run_on)
    wait_for_answer(window)


def start_page(window):
    window.show_start_page()
    window.resize(WINDOW_SIZE[0], 725)  # this ends the page between two rows of models
    return window


def mid_step(window):
    """The mixture model on its first example, part of the way through a sweep."""
    advance(window, sweeps=200, decisions=17)
    return window


def board(window):
    """The mixture across three values of α, with one of the runs selected."""
    advance(window, sweeps=200, decisions=17)
    window.sidebar.form.fields["alpha"].across.click()
    wait_until(lambda: len(window.board.panes[0].drawn.figures) == 3)
    wait_for_answer(window)
    window.board.panes[0].grid.cells[2].clicked.emit()
    return window


def drawing(window):
    """Clouds of points that were sprayed on a blank canvas, and the clusters that the mixture finds in them."""
    window.start_drawing()
    wait_for_answer(window)
    window.tools.by_name["Spray"].trigger()
    canvas = window.board.panes[0].canvas
    for x, y in [(2, 7), (2.5, 7.5), (3, 7), (7, 7.5), (7.5, 7), (8, 6.5), (4, 2.5), (5, 2.5), (6, 2.5)]:
        QTest.mouseClick(
            canvas.viewport(), LEFT, pos=canvas.mapFromScene(canvas.view_box.mapViewToScene(QPointF(x, y)))
        )
        wait_for_answer(window)
    advance(window, sweeps=300, decisions=5)
    window.board.toggle_enlarged()
    return window


def simulated_responses():
    """Return three participants' trials of category learning, with headings and codes such as a lab might use."""
    rng, trials = np.random.default_rng(1), 40
    shape, size = rng.integers(2, size=(2, 3 * trials))
    is_right = rng.random(3 * trials) < 0.8
    return pd.DataFrame(
        {
            "Subj": np.repeat(["s01", "s02", "s03"], trials),
            "trial": np.tile(np.arange(1, trials + 1), 3),
            "shape": np.where(shape, "square", "circle"),
            "size": np.where(size, "large", "small"),
            "category": np.where(shape, "A", "B"),
            "key": np.where(shape == is_right, "A", "B"),
            "rt": rng.integers(400, 1200, 3 * trials),
        }
    )


def import_dialog(window):
    """The import dialog on a file of responses, with one column selected."""
    dialog = window.opener.dialog
    with TemporaryDirectory() as folder:
        path = Path(folder) / "responses.csv"
        simulated_responses().to_csv(path, index=False)
        window.open_paths([path])
        wait_until(lambda: dialog.isVisible() and dialog.summary.text() != "Reading…")
        dialog.resize(1300, 600)  # wide enough for every column
        pause(0.5)
        header = dialog.file_preview.grid.horizontalHeader()
        column = dialog.file_preview.rows.excerpt.headings.index("key")
        QTest.mouseClick(header.viewport(), LEFT, pos=QPoint(header.sectionViewportPosition(column) + 20, 10))
        wait_for_answer(window)
    return dialog


def figure_editor(window):
    """The figure editor, with three views of a run, and the box for rewriting a title open."""
    advance(window, sweeps=2000)
    window.figures.begin()
    editor = window.figures.editor
    editor.resize(1200, 680)
    for view in ("coassignment", "count"):
        window.figures.add(Panel(view))
    wait_until(lambda: editor.link.shown and editor.link.is_up_to_date)
    title = next(each for each in editor.link.shown.preview.targets if (each.panel, each.role) == (2, "xlabel"))
    QTest.mouseClick(
        editor.page_view, Qt.MouseButton.LeftButton, pos=editor.page_view.rect_of(title.box).center().toPoint()
    )
    return editor


def studies(window):
    """The window of studies, with the results of a bundled study."""
    shown = window.studies
    shown.open(example_studies()["priors"])
    shown.resize(1200, 700)
    shown.run()
    wait_until(lambda: shown.outcome.results)
    return shown


SCENES = {
    "start-page.png": start_page,
    "window.png": mid_step,
    "board.png": board,
    "drawing.png": drawing,
    "import-dialog.png": import_dialog,
    "figure-editor.png": figure_editor,
    "studies.png": studies,
}


def with_256_colours(picture):
    """Return the picture with a palette, which makes its file small. The colours of large areas stay exact."""
    commonest = sorted(picture.getcolors(picture.width * picture.height), reverse=True)[:56]
    palette = [part for _, colour in commonest for part in colour]
    palette += picture.quantize(200, Image.Quantize.MAXCOVERAGE).getpalette()
    colours, places = np.unique(np.asarray(picture).reshape(-1, 3), axis=0, return_inverse=True)
    nearest = cdist(colours, np.reshape(palette, (-1, 3))).argmin(axis=1).astype(np.uint8)
    result = Image.fromarray(nearest[places].reshape(picture.height, picture.width))
    result.putpalette(palette)
    return result


def take(name):
    """Set up the scene for the picture with this file name, and save the picture."""
    with fresh_window() as window:
        widget = SCENES[name](window)
        pause(2)  # for the layout to settle, and the equations in the notes to be typeset
        picture = ImageQt.fromqpixmap(widget.grab()).convert("RGB")
        widget.hide()
    with_256_colours(picture).save(FOLDER / name, optimize=True)
