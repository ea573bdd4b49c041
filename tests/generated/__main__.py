"""Regenerate the files that cogsim makes for its own manual and start page.

Run it as `python -m tests.generated [PART ...]`. The parts are models, keys, thumbnails, gallery, animation and
pictures. With none named, all are made.
"""

import gc
import sys
from dataclasses import replace
from functools import cache
from pathlib import Path

from PIL import Image, ImageQt
from PySide6.QtWidgets import QApplication

from cogsim.engine.examples import examples, find_example
from cogsim.engine.run import Run
from cogsim.engine.scenes import scene_of
from cogsim.figures import Axis, Text
from cogsim.models import REGISTRY
from cogsim.session.model_search import SearchHit
from cogsim.studies.replications import GALLERY
from cogsim.ui.panels.tile import THUMBNAIL_SIZE, thumbnail_path
from cogsim.ui.shell.theme import Theme
from cogsim.ui.views.canvas import Canvas
from tests.generated import keys_table, models_page, screenshots

DOCS = Path(__file__).parents[2] / "docs"
DENSITY = 2  # thumbnails have this many pixels for each pixel of an ordinary screen
FEW_WORDS = 20  # a view with more words than this consists mainly of text, so its thumbnail keeps the text
SHRUNK = {False: 0.7, True: 0.35}  # the size of marks relative to a pane's, by whether the text is kept


@cache
def application():
    """Return the one Qt application, which draws off screen."""
    gc.disable()  # collecting on another thread crashes when it frees a Qt object
    return QApplication(["cogsim", "-platform", "offscreen"])


def models():
    """Write the manual's pages of models from their declarations, and remove the page of any family that is gone."""
    pages = models_page.pages()
    models_page.FOLDER.mkdir(exist_ok=True)
    for stale in set(models_page.FOLDER.glob("*.md")) - pages.keys():
        stale.unlink()
    for path, text in pages.items():
        path.write_text(text, encoding="utf-8", newline="\n")


def keys():
    """Write the table of keys in docs/window.md."""
    keys_table.PAGE.write_text(keys_table.updated_page(), encoding="utf-8", newline="\n")


def thumbnails():
    """Draw each model's pictures for the start page: the first view of its first example."""
    for model in REGISTRY.built_in.values():
        run = Run(next(iter(examples(model).values())).setup())
        run.sweep(100)
        save_thumbnails(SearchHit(model), run.setup.views[0].draw(scene_of(run.chains)))


def gallery():
    """Draw each replication's pictures for their gallery: its last panel. This runs them all, which takes minutes."""
    for replication in GALLERY.values():
        save_thumbnails(replication, replication.findings().figures[-1])


def save_thumbnails(pictured, figure):
    """Save a figure, without its axes or labels, as a tile's picture in each theme."""
    theme = Theme(application())
    canvas = Canvas(theme)
    canvas.setFixedSize(DENSITY * THUMBNAIL_SIZE)
    canvas.show()
    wordy = sum(len(" ".join(mark.texts).split()) for mark in figure.marks if isinstance(mark, Text)) > FEW_WORDS
    marks = [replace(mark, label="") for mark in figure.marks if wordy or not isinstance(mark, Text)]
    theme.zoom = DENSITY * SHRUNK[wordy]
    figure = replace(figure, x=Axis("", figure.x.limits), y=Axis("", figure.y.limits), marks=marks)
    for choice in ("Light", "Dark"):
        theme.choice = choice
        theme.apply()
        canvas.show_figure(figure)
        QApplication.processEvents()
        picture = ImageQt.fromqpixmap(canvas.grab()).convert("RGB").quantize(128, method=Image.Quantize.MAXCOVERAGE)
        picture.save(thumbnail_path(pictured, theme.dark), optimize=True)


def animation():
    """Write docs/mixture.gif, an animation of the mixture model's first sweeps."""
    run = Run(find_example(REGISTRY["mixture"], "three-clouds").setup())
    run.sweep(24)
    figure = run.figure(["clusters", "restaurant", "coassignment"], columns=3)
    figure.save_animation(DOCS / "mixture.gif", frames=25, width=230, height=78, dpi=110)


def pictures():
    """Take the manual's pictures of the window, in docs/pictures."""
    application()
    for name in screenshots.SCENES:
        screenshots.take(name)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (models, keys, thumbnails, gallery, animation, pictures)}
    for name in sys.argv[1:] or parts:
        parts[name]()
