"""Contact sheets of every view of every example, to look at: python -m tests.sheets OUT [MODEL[/EXAMPLE] ...]"""

import argparse
import io
import os
import subprocess
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont, ImageQt
from PySide6.QtWidgets import QApplication

from cogsim.engine.examples import examples
from cogsim.engine.run import Run
from cogsim.engine.scenes import scene_of
from cogsim.errors import InputError
from cogsim.figures.page import PageSettings
from cogsim.models import REGISTRY, find
from cogsim.ui.shell.theme import Theme
from cogsim.ui.views.card import FigureCard
from tests.harness.figures import rendered

MEDIA = ("light", "dark", "pdf")
PANE = (400, 300)  # with its caption and key, in a window of 1366 × 768
PDF_DPI = 100
COLUMNS, LABEL_HEIGHT = 4, 18


def advanced(example, sweeps):
    """Just after a decision, so that views have something to point at."""
    run = Run(example.setup())
    if run.algorithm.one_pass:
        run.sweep(1)
        run.back(1)
    else:
        run.sweep(sweeps)
    run.step()
    return run


def figures_of(names, views, sweeps):
    """The label of each, its figure on screen and its figure in a file."""
    for name in names:
        model, _, only = name.partition("/")
        for example in (each for each in examples(find(model)).values() if only in ("", each.name)):
            run = advanced(example, sweeps)
            concerned = run.decision.items if run.decision else ()
            shown, filed = (
                scene_of(run.chains, with_decision=True).scrolled_to(concerned),
                scene_of(run.chains).scrolled_to(concerned),
            )
            for view in (each for each in run.setup.views if not views or each.name in views):
                label = f"{model}/{example.name}: {view.name}"
                try:
                    yield label, view.draw(shown), view.draw(filed)
                except InputError as error:
                    print(f"{label}: {error}")


def on_screen(figure, theme):
    card = FigureCard(theme)
    card.setStyleSheet(theme.style_sheet)
    card.setFixedSize(*(round(theme.zoom * side) for side in PANE))
    card.show_content(figure)
    card.show()
    for _ in range(3):  # the axes settle their sizes in turn
        QApplication.processEvents()
    return ImageQt.fromqpixmap(card.grab())


def on_paper(figure):
    command = ["pdftoppm", "-png", "-r", str(PDF_DPI), "-"]
    image = subprocess.run(
        command, input=rendered(figure, "pdf", PageSettings()), capture_output=True, check=True
    ).stdout
    return Image.open(io.BytesIO(image))


def write_sheets(tiles, stem):
    width, height = tiles[0][1].width + 4, tiles[0][1].height + LABEL_HEIGHT
    columns, rows = min(COLUMNS, 2000 // width), 1400 // height
    for number, first in enumerate(range(0, len(tiles), columns * rows), 1):
        these = tiles[first : first + columns * rows]
        sheet = Image.new("RGB", (columns * width, -(-len(these) // columns) * height), "#555555")
        for index, (label, tile) in enumerate(these):
            left, top = index % columns * width, index // columns * height
            ImageDraw.Draw(sheet).text((left + 2, top + 1), label, "#ffee88", ImageFont.load_default(13))
            sheet.paste(tile, (left, top + LABEL_HEIGHT))
        sheet.save(path := f"{stem}-{number:02}.png")
        print(path)


def main():
    parser = argparse.ArgumentParser("python -m tests.sheets", description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("models", nargs="*", default=list(REGISTRY), metavar="MODEL[/EXAMPLE]")
    parser.add_argument("--only", choices=MEDIA, action="append", help="this medium; may be repeated")
    parser.add_argument("--view", action="append", help="only this view; may be repeated")
    parser.add_argument("--sweeps", type=int, default=40, help="of a Markov chain")
    parser.add_argument("--zoom", type=float, default=1.0, help="as when presenting")
    options = parser.parse_args()
    options.out.mkdir(parents=True, exist_ok=True)
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    theme = Theme(QApplication([]))
    theme.zoom = options.zoom
    figures = list(figures_of(options.models, options.view, options.sweeps))
    for medium in options.only or MEDIA:
        theme.choice = medium.capitalize()  # `choose` would save it as the user's setting
        theme.apply()
        tiles = [
            (label, on_paper(filed) if medium == "pdf" else on_screen(shown, theme)) for label, shown, filed in figures
        ]
        write_sheets(tiles, options.out / medium)


if __name__ == "__main__":
    main()
