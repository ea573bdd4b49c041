"""Rendering a composed figure through matplotlib: as a PDF, SVG or PNG file, or as the editor's preview."""

import io
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import matplotlib
import numpy as np
from matplotlib.mathtext import math_to_image

from cogsim.figures.composition import Composition
from cogsim.figures.export import embed_recipe, fonts
from cogsim.figures.export import panel_labels as lengths
from cogsim.figures.export.looks import MIN_LINE_WIDTH, Looks
from cogsim.figures.export.matplotlib_page import EDITABLE_TEXT, MatplotlibPage, Role, Sheet
from cogsim.figures.export.objections import missing_characters_warning, objections_to_page, objections_to_panels
from cogsim.figures.export.page_layout import laid_out
from cogsim.figures.export.typesetting import Box, Typesetter, without_control_characters
from cogsim.figures.page import PageSettings
from cogsim.figures.palette import GREY, PRINT
from cogsim.figures.plots import Plot, page_of, plots_of
from cogsim.silencing import ignoring_warnings

STYLE: dict[Any, Any] = {
    **EDITABLE_TEXT,
    "svg.hashsalt": "cogsim",
    "text.parse_math": False,  # a $ in a name is a $
    "text.hinting": "no_hinting",  # so that a text is as long at one resolution as at another
    "image.composite_image": False,  # a composite has transparency
    "axes.spines.top": False,
    "axes.spines.right": False,
    "hatch.linewidth": MIN_LINE_WIDTH,
    "legend.frameon": False,
    "legend.borderpad": 0,
    "legend.borderaxespad": 0,
    "legend.handlelength": lengths.HANDLE_LENGTH,
    "legend.handletextpad": lengths.HANDLE_GAP,
    "legend.columnspacing": lengths.COLUMN_GAP,
    "legend.labelspacing": lengths.ROW_GAP,
}
METADATA_WITHOUT_DATES: dict[str, dict[str, Any]] = {"pdf": {"CreationDate": None}, "svg": {"Date": None}, "png": {}}

_matplotlib_lock = threading.Lock()  # matplotlib's settings and fonts are global


class Target(NamedTuple):
    """Something on the page that the user can click to edit. `Part` describes the fields."""

    box: Box
    panel: int | None
    role: Role
    key: str | int


class Preview(NamedTuple):
    """A figure as pixels, with where its parts lie on the page, in printer's points."""

    pixels: np.ndarray  # rows × columns × RGBA
    plots: Sequence[Plot]
    cells: Sequence[Box]
    axes: Sequence[Box]
    targets: Sequence[Target]
    objections: Sequence[str]


class Typeset(NamedTuple):
    """A figure that is ready to be drawn."""

    page: PageSettings
    plots: Sequence[Plot]
    looks: Sequence[Looks]
    fonts: fonts.Fonts
    drawn: MatplotlibPage


@contextmanager
def export_style() -> Iterator[None]:
    """Give one thread at a time the use of matplotlib, with cogsim's settings in place of the user's own."""
    # matplotlib warns of each missing glyph, which `font_warning` reports.
    with _matplotlib_lock, matplotlib.rc_context(), ignoring_warnings():
        matplotlib.rcdefaults()
        matplotlib.rcParams.update(STYLE)
        yield


@contextmanager
def typeset(composition: Composition, is_vector: bool) -> Iterator[Typeset]:
    """Lay a figure out, and keep matplotlib's settings as it needs them for the length of a `with` block."""
    page, plots = page_of(composition), plots_of(composition)
    with export_style():
        used = fonts.fonts_for(all_text(composition, plots), page.font)
        type_ = Typesetter(used.families, page.font_size)
        line_width = max(0.6 * type_.scale, MIN_LINE_WIDTH)
        ticks = {"width": line_width, "size": lengths.TICK_LENGTH * type_.size, "pad": lengths.TICK_GAP * type_.size}
        settings: dict[Any, Any] = {f"{side}tick.major.{name}": value for side in "xy" for name, value in ticks.items()}
        settings |= {f"{side}tick.minor.width": MIN_LINE_WIDTH for side in "xy"}
        settings |= {f"{side}tick.minor.size": 0.55 * ticks["size"] for side in "xy"}
        settings |= {
            "font.family": [*used.families, "sans-serif"],
            "font.size": type_.size,
            "axes.linewidth": line_width,
        }
        matplotlib.rcParams.update(settings)
        widths = [page.width * len(place.columns) / composition.column_count for place in composition.places]
        looks = [
            Looks(plot, GREY if page.grey else PRINT, type_.scale, width)
            for plot, width in zip(plots, widths, strict=True)
        ]
        layout = laid_out(composition, plots, looks, page, type_)
        yield Typeset(
            page, plots, looks, used, MatplotlibPage(layout, plots, looks, type_, page.dpi if is_vector else 0)
        )


def all_text(composition: Composition, plots: Sequence[Plot]) -> str:
    """Return every text of a figure in one string, for finding out which fonts it needs."""
    texts = [composition.title]
    for plot in plots:
        style = plot.style
        texts += [plot.figure.text, style.keylabel or "", *dict(style.legend).values()]
        texts += [annotation.text for annotation in style.annotations]
    return without_control_characters("".join(texts))


def render(composition: Composition, file_format: str, recipe: bytes = b"") -> bytes:
    """Return the contents of a 'pdf', 'svg' or 'png' file that shows the figure, with any recipe embedded in it."""
    content = io.BytesIO()
    metadata = METADATA_WITHOUT_DATES[file_format] | embed_recipe.metadata(file_format, recipe)
    with typeset(composition, is_vector=file_format != "png") as ready:
        ready.drawn.sheet.savefig(content, format=file_format, dpi=ready.page.dpi, metadata=metadata)
    if file_format == "pdf" and recipe:
        return embed_recipe.pdf_with_recipe(content.getvalue(), recipe)
    return content.getvalue()


def preview(composition: Composition, dpi: float, file_format: str = "pdf") -> Preview:
    """Draw a figure as a PNG of this resolution would show it, and list what a journal would object to in its file."""
    with typeset(composition, is_vector=False) as ready:
        drawn = ready.drawn
        drawn.sheet.set_dpi(dpi)
        drawn.canvas.draw()
        objections = [
            *objections_to_page(ready.page, file_format, ready.fonts),
            *objections_to_panels(composition, ready.plots, ready.looks, drawn),
        ]
        targets = [Target(drawn.box_of(part), *part[1:]) for part in drawn.parts if part.role != "other"]
        cells, axes = [each.cell for each in drawn.layout.panels], [each.axes for each in drawn.layout.panels]
        return Preview(np.array(drawn.canvas.buffer_rgba()), ready.plots, cells, axes, targets, objections)


def as_matplotlib(composition: Composition) -> Sheet:
    with typeset(composition, is_vector=False) as ready:
        ready.drawn.canvas.draw()  # matplotlib makes some parts only now, and they must get cogsim's settings
        return ready.drawn.sheet


def font_warning(composition: Composition) -> str:
    """Return a warning if the figure has characters that no installed font can draw, and '' otherwise."""
    text = all_text(composition, plots_of(composition))
    with export_style():
        used = fonts.fonts_for(text, page_of(composition).font)
    return missing_characters_warning(used) if used.missing else ""


def render_equation(tex: str, colour: str, dpi: float) -> bytes:
    """Render one line of TeX mathematics as a PNG image with a transparent background."""
    with export_style():
        matplotlib.rcParams.update({"text.parse_math": True, "savefig.transparent": True, "font.size": 10})
        content = io.BytesIO()
        math_to_image(f"${tex}$", content, dpi=dpi, format="png", color=colour)
        return content.getvalue()
