"""Saving figures as PDF, SVG and PNG files, through matplotlib."""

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
from matplotlib.figure import Figure as MatplotlibFigure
from matplotlib.figure import SubFigure
from matplotlib.mathtext import math_to_image

from cogsim.errors import InputError
from cogsim.figures.export import embed_recipe, fonts
from cogsim.figures.export.matplotlib_panel import FONT_SIZE, MatplotlibPanel, set_wrapped_text
from cogsim.figures.figure import Figure, MultiPanelFigure
from cogsim.figures.page import FORMATS, PageSettings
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
METADATA_WITHOUT_DATES: dict[str, dict[str, Any]] = {"pdf": {"CreationDate": None}, "svg": {"Date": None}, "png": {}}

_matplotlib_lock = threading.Lock()  # matplotlib's settings and fonts are global


@contextmanager
def export_style() -> Iterator[None]:
    """Give one thread at a time the use of matplotlib, with cogsim's settings in place of the user's own."""
    with _matplotlib_lock, matplotlib.rc_context():
        matplotlib.rcdefaults()
        matplotlib.rcParams.update(STYLE)
        yield


def save(figure: Figure | MultiPanelFigure, path: AnyPath, page: PageSettings) -> str:
    """Save a figure in the format of the path's suffix, with the data needed to make it again embedded in the file.

    Returns a warning for the user, or ''.
    """
    file_format = Path(path).suffix.lower().removeprefix(".")
    if file_format not in FORMATS:
        raise InputError(f"Cannot tell the format of {path}. End the name in .pdf, .svg or .png.")
    recipe, warning = figure.recipe.packed(page) if figure.recipe else (b"", "")
    content = render(figure, file_format, page, recipe)
    with replacing(path) as file:
        file.write_bytes(content)
    return warning


def render(figure: Figure | MultiPanelFigure, file_format: str, page: PageSettings, recipe: bytes = b"") -> bytes:
    """Return the contents of a 'pdf', 'svg' or 'png' file that shows the figure.

    Any `recipe`, which is the data needed to make the figure again, is embedded in it.
    """
    palette = GREY if page.grey else LIGHT
    panels = [
        panel.with_texts(without_control_characters)
        for panel in (figure.panels if isinstance(figure, MultiPanelFigure) else [figure])
    ]
    # matplotlib warns of a tiny page, which is drawn as it is, and of each missing glyph, which `font_warning` reports.
    with export_style(), ignoring_warnings():
        matplotlib.rcParams["font.family"] = [
            "sans-serif",
            *fonts.families_for(without_control_characters(figure.text))[0],
        ]
        layout: Any = "compressed" if isinstance(figure, Figure) and figure.square else "constrained"
        whole_page = MatplotlibFigure(figsize=(page.width / 25.4, page.height / 25.4), layout=layout)
        FigureCanvasAgg(whole_page)
        containers: Sequence[MatplotlibFigure | SubFigure] = (
            [whole_page] if isinstance(figure, Figure) else lettered_subfigures(whole_page, figure, page)
        )
        placed = [
            MatplotlibPanel(panel, container, page.title, palette)
            for panel, container in zip(panels, containers, strict=True)
        ]
        for _ in range(2):  # labels change the room left for the axes, and that room decides how the labels fit
            for panel in placed:
                panel.fit_labels()
            whole_page.draw_without_rendering()
        for panel in placed:
            panel.fit_labels()
            panel.draw_text_marks()
        content = io.BytesIO()
        whole_page.savefig(
            content,
            format=file_format,
            dpi=page.dpi,
            metadata=METADATA_WITHOUT_DATES[file_format] | embed_recipe.metadata(file_format, recipe),
        )
        return (
            embed_recipe.pdf_with_recipe(content.getvalue(), recipe)
            if file_format == "pdf" and recipe
            else content.getvalue()
        )


def lettered_subfigures(
    whole_page: MatplotlibFigure, multi_panel: MultiPanelFigure, page: PageSettings
) -> list[SubFigure]:
    """Divide the page into a subfigure for each panel, lettered from A if there are several, under any title."""
    if page.title and multi_panel.title:
        set_wrapped_text(
            whole_page.suptitle("", fontsize=FONT_SIZE),
            without_control_characters(multi_panel.title),
            0.96 * 72 * whole_page.get_figwidth(),
        )
    containers = list(whole_page.subfigures(*multi_panel.shape, squeeze=False).flat)[: len(multi_panel.panels)]
    if len(containers) > 1:
        for letter, container in zip(ascii_uppercase, containers, strict=False):
            corner = container.suptitle(letter, x=0.01, ha="left", fontsize=FONT_SIZE + 3, fontweight="bold")
            corner.set_in_layout(not page.title)
    return containers


def without_control_characters(text: str) -> str:
    """Replace line breaks and other control characters by spaces, since they have no glyph and SVG forbids most."""
    return re.sub("[\\x00-\\x1f\\x7f-\\x9f\\ud800-\\udfff\\ufffe\\uffff]", " ", text)


def font_warning(figure: Figure | MultiPanelFigure) -> str:
    """Return a warning if the figure has characters that no installed font can draw, and '' otherwise."""
    with export_style():
        absent = fonts.families_for(without_control_characters(figure.text))[1]
    if not absent:
        return ""
    return f"No installed font has {absent[:12]}, so PDF and PNG show boxes. Install one, such as Noto Sans."


def render_equation(tex: str, colour: str, dpi: float) -> bytes:
    """Render one line of TeX mathematics as a PNG image with a transparent background."""
    with export_style():
        matplotlib.rcParams.update({"text.parse_math": True, "savefig.transparent": True, "font.size": 10})
        content = io.BytesIO()
        math_to_image(f"${tex}$", content, dpi=dpi, format="png", color=colour)
        return content.getvalue()
