"""Figures as PDF, SVG and PNG files, through matplotlib."""

import io
import re
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from string import ascii_uppercase
from typing import Any

import matplotlib
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure as Sheet
from matplotlib.figure import SubFigure
from matplotlib.mathtext import math_to_image

from cogsim.errors import InputError
from cogsim.figures.export import embed_recipe, fonts
from cogsim.figures.export.matplotlib_panel import FONT_SIZE, Panel, wrap
from cogsim.figures.figure import Figure, Plate
from cogsim.figures.page import FORMATS, Page
from cogsim.figures.palette import GREY, LIGHT
from cogsim.files import AnyPath, replacing
from cogsim.silencing import ignoring_warnings

STYLE: dict[Any, Any] = {
    "pdf.fonttype": 42,  # TrueType: journals refuse the default Type 3
    "svg.fonttype": "none",  # text stays text
    "svg.hashsalt": "cogsim",
    "text.parse_math": False,  # a $ in a name is a $
    "font.family": "sans-serif",
    "font.size": FONT_SIZE,
    "axes.linewidth": 0.6,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "xtick.major.width": 0.6,
    "ytick.major.width": 0.6,
    "xtick.major.size": 2.5,
    "ytick.major.size": 2.5,
}
UNDATED: dict[str, dict[str, Any]] = {"pdf": {"CreationDate": None}, "svg": {"Date": None}, "png": {}}

_one_at_a_time = threading.Lock()  # matplotlib's settings and fonts are global


@contextmanager
def house_style() -> Iterator[None]:
    with _one_at_a_time, matplotlib.rc_context():
        matplotlib.rcdefaults()
        matplotlib.rcParams.update(STYLE)
        yield


def save(figure: Figure | Plate, path: AnyPath, page: Page) -> str:
    """Returns anything that the user should be told."""
    kind = Path(path).suffix.lower().removeprefix(".")
    if kind not in FORMATS:
        raise InputError(f"Cannot tell the format of {path}. End the name in .pdf, .svg or .png.")
    recipe, warning = figure.recipe.packed(page) if figure.recipe else (b"", "")
    content = render(figure, kind, page, recipe)
    with replacing(path) as file:
        file.write_bytes(content)
    return warning


def render(figure: Figure | Plate, kind: str, page: Page, recipe: bytes = b"") -> bytes:
    palette = GREY if page.grey else LIGHT
    panels = [panel.with_texts(one_line) for panel in (figure.panels if isinstance(figure, Plate) else [figure])]
    # matplotlib warns of a tiny page, which is drawn as it is, and of each missing glyph, which `font_warning` reports.
    with house_style(), ignoring_warnings():
        matplotlib.rcParams["font.family"] = ["sans-serif", *fonts.families_for(one_line(figure.text))[0]]
        layout: Any = "compressed" if isinstance(figure, Figure) and figure.square else "constrained"
        sheet = Sheet(figsize=(page.width / 25.4, page.height / 25.4), layout=layout)
        FigureCanvasAgg(sheet)
        parts: Sequence[Sheet | SubFigure] = [sheet] if isinstance(figure, Figure) else divided(sheet, figure, page)
        placed = [Panel(panel, part, page.title, palette) for panel, part in zip(panels, parts, strict=True)]
        for _ in range(2):  # words change the room left for the axes, and the room decides how the words fit
            for panel in placed:
                panel.fit_words()
            sheet.draw_without_rendering()
        for panel in placed:
            panel.fit_words()
            panel.write_texts()
        content = io.BytesIO()
        sheet.savefig(content, format=kind, dpi=page.dpi, metadata=UNDATED[kind] | embed_recipe.metadata(kind, recipe))
        return embed_recipe.attached(content.getvalue(), recipe) if kind == "pdf" and recipe else content.getvalue()


def divided(sheet: Sheet, plate: Plate, page: Page) -> list[SubFigure]:
    """A lettered part for each panel, under the plate's title."""
    if page.title and plate.title:
        wrap(sheet.suptitle("", fontsize=FONT_SIZE), one_line(plate.title), 0.96 * 72 * sheet.get_figwidth())
    parts = list(sheet.subfigures(*plate.shape, squeeze=False).flat)[: len(plate.panels)]
    for letter, part in zip(ascii_uppercase if parts[1:] else "", parts, strict=False):
        corner = part.suptitle(letter, x=0.01, ha="left", fontsize=FONT_SIZE + 3, fontweight="bold")
        corner.set_in_layout(not page.title)
    return parts


def one_line(text: str) -> str:
    """Control characters have no glyph, and SVG forbids them."""
    return re.sub("[\\x00-\\x1f\\x7f-\\x9f\\ud800-\\udfff\\ufffe\\uffff]", " ", text)


def font_warning(figure: Figure | Plate) -> str:
    with house_style():
        absent = fonts.families_for(one_line(figure.text))[1]
    return absent and f"No installed font has {absent[:12]}, so PDF and PNG show boxes. Install one, such as Noto Sans."


def equation(tex: str, colour: str, dpi: float) -> bytes:
    """A line of mathematics as a transparent PNG."""
    with house_style():
        matplotlib.rcParams.update({"text.parse_math": True, "savefig.transparent": True, "font.size": 10})
        content = io.BytesIO()
        math_to_image(f"${tex}$", content, dpi=dpi, format="png", color=colour)
        return content.getvalue()
