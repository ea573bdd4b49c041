"""Figures as PDF, SVG and PNG files, through matplotlib."""

import io
import re
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from string import ascii_uppercase
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.cm import ScalarMappable
from matplotlib.collections import PolyCollection
from matplotlib.colors import ListedColormap, Normalize, to_rgba
from matplotlib.figure import Figure as Sheet
from matplotlib.figure import SubFigure
from matplotlib.lines import Line2D
from matplotlib.mathtext import math_to_image
from matplotlib.patches import Patch

from cogsim.errors import InputError
from cogsim.figures import carrying, fonts
from cogsim.figures.figure import Figure, Plate
from cogsim.figures.marks import Line, Mark, Matrix, Points, Shapes, Text
from cogsim.figures.page import FORMATS, Page
from cogsim.figures.palette import GREY, LIGHT, Palette
from cogsim.files import AnyPath, replacing

FONT_SIZE = 7.5
SMALLEST_FONT = 3.5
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
MARKERS = {"circle": "o", "square": "s", "triangle": "^", "diamond": "D", "pentagon": "p"}
LEGEND: dict[str, Any] = {"frameon": False, "columnspacing": 1.2, "handletextpad": 0.5}
PATTERNS = ("-", "-.", ":")
ANCHORS = {  # horizontal and vertical alignment, then the offset in points
    "centre": ("center", "center_baseline", (0, 0)),
    "left": ("right", "center_baseline", (-4, 0)),
    "right": ("left", "center_baseline", (6, 0)),
    "above": ("center", "bottom", (0, 1)),
    "below": ("center", "top", (0, -1)),
}

_one_at_a_time = threading.Lock()  # matplotlib's settings and fonts are global


@contextmanager
def house_style() -> Iterator[None]:
    with _one_at_a_time, matplotlib.rc_context():
        matplotlib.rcdefaults()
        matplotlib.rcParams.update(STYLE)
        yield


def save(figure: Figure | Plate, path: AnyPath, page: Page) -> None:
    kind = Path(path).suffix.lower().removeprefix(".")
    if kind not in FORMATS:
        raise InputError(f"Cannot tell the format of {path}. End the name in .pdf, .svg or .png.")
    content = render(figure, kind, page, figure.recipe(page) if figure.recipe else b"")
    with replacing(path) as file:
        file.write_bytes(content)


def render(figure: Figure | Plate, kind: str, page: Page, recipe: bytes = b"") -> bytes:
    palette = GREY if page.grey else LIGHT
    panels = [panel.with_texts(one_line) for panel in (figure.panels if isinstance(figure, Plate) else [figure])]
    with house_style(), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "constrained_layout not applied")  # a tiny page is drawn as it is
        warnings.filterwarnings("ignore", "Glyph .* missing")  # `font_warning` says it once, with the way out
        matplotlib.rcParams["font.family"] = ["sans-serif", *fonts.families_for(one_line(figure.text))[0]]
        layout: Any = "compressed" if isinstance(figure, Figure) and figure.square else "constrained"
        sheet = Sheet(figsize=(page.width / 25.4, page.height / 25.4), layout=layout)
        FigureCanvasAgg(sheet)
        if isinstance(figure, Figure):
            placed = [lay_out(panels[0], sheet, page.title, palette)]
        else:
            if page.title and figure.title:
                sheet.suptitle(one_line(figure.title), fontsize=FONT_SIZE, wrap=True)
            parts, placed = sheet.subfigures(*figure.shape, squeeze=False).flat, []
            for letter, panel, part in zip(ascii_uppercase, panels, parts, strict=False):
                if panels[1:]:
                    part.suptitle(letter, x=0.01, ha="left", fontsize=FONT_SIZE + 3, fontweight="bold").set_in_layout(
                        not page.title
                    )
                placed.append(lay_out(panel, part, page.title, palette))
        add_names(sheet, list(zip(panels, placed, strict=True)), palette)
        content = io.BytesIO()
        sheet.savefig(content, format=kind, dpi=page.dpi, metadata=UNDATED[kind] | carrying.metadata(kind, recipe))
        return carrying.attached(content.getvalue(), recipe) if kind == "pdf" and recipe else content.getvalue()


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


def lay_out(figure: Figure, sheet: Sheet | SubFigure, titled: bool, palette: Palette) -> Axes:
    axes = sheet.add_subplot()
    for depth, mark in enumerate(figure.drawn):
        draw(mark, axes, 1 + depth / len(figure.marks), palette)
    axes.set(xlim=figure.x.limits, ylim=figure.y.limits, xlabel=figure.x.label, ylabel=figure.y.label)
    axes.set_aspect("equal" if figure.square else "auto")
    for axis, side, spec in ((axes.xaxis, "bottom", figure.x), (axes.yaxis, "left", figure.y)):
        axis.set_visible(bool(spec.label))
        axes.spines[side].set_visible(bool(spec.label))
    if titled:
        caption = axes.set_title(figure.caption, fontsize=FONT_SIZE - 0.5, color=palette.colour("muted"), wrap=True)
        title = axes.annotate(figure.title, (0.5, 1), (0, 3), caption, "offset points", annotation_clip=False)
        title.set(ha="center", va="bottom", fontweight="bold", fontsize=FONT_SIZE + 1)
    if key := figure.colour_key:
        shades = ScalarMappable(Normalize(*key.limits), ListedColormap(palette.ramp(key.scale) / 255))
        bar = sheet.colorbar(shades, cax=axes.inset_axes((1.03, 0.15, 0.03, 0.7)), label=key.label)
        bar.outline.set_linewidth(0.4)
    if entries := figure.legend:
        add_legend(sheet, [legend_handle(mark, palette) for mark in entries])
    return axes


def add_names(sheet: Sheet, panels: list[tuple[Figure, Axes]], palette: Palette) -> None:
    """Names change the room left for the axes, and the room decides how many names fit."""
    for _ in range(2):
        for figure, axes in panels:
            place_ticks(figure, axes)
        sheet.draw_without_rendering()
    for figure, axes in panels:
        place_ticks(figure, axes)
        for mark in figure.marks:
            if isinstance(mark, Text):
                write(mark, figure, axes, palette)


def add_legend(sheet: Sheet | SubFigure, handles: list[Any]) -> None:
    """In the fewest rows that fit."""
    for columns in dict.fromkeys(-(-len(handles) // rows) for rows in range(1, len(handles) + 1)):
        legend = sheet.legend(handles=handles, loc="outside lower center", ncols=columns, **LEGEND)
        if columns == 1 or legend.get_window_extent().width <= sheet.bbox.width:
            return
        legend.remove()


def size_in_points(axes: Axes) -> np.ndarray:
    return np.asarray(axes.get_window_extent().size) * 72 / axes.figure.dpi


def place_ticks(figure: Figure, axes: Axes) -> None:
    width, height = size_in_points(axes)
    upright = figure.x.upright_within(width, FONT_SIZE - 1)
    for axis, spec, length, side_by_side in (
        (axes.xaxis, figure.x, width, not upright),
        (axes.yaxis, figure.y, height, False),
    ):
        if spec.ticks is not None:
            # Every name in smaller type is better than every other name.
            sizes = (FONT_SIZE, 6.5, 5.5, 4.5, SMALLEST_FONT) if spec.named else ()
            size = next(
                (s for s in sizes if len(spec.ticks_within(length, s, side_by_side)) == len(spec.ticks)), FONT_SIZE
            )
            ticks = spec.ticks_within(length, size, side_by_side)
            axis.set_ticks([place for place, _ in ticks], [text for _, text in ticks], fontsize=size)
    axes.tick_params("x", labelrotation=90 if upright else 0)


def draw(mark: Mark, axes: Axes, depth: float, palette: Palette) -> None:
    colour = palette.colour(mark.tone)
    if isinstance(mark, Points):
        for tone, x, y in mark.by_tone():
            axes.plot(x, y, zorder=depth, **point_style(mark, palette.colour(tone), palette.symbol(tone)))
    elif isinstance(mark, Line):
        axes.plot(mark.x, mark.y, zorder=depth, **line_style(mark, palette))
    elif isinstance(mark, Shapes):
        face, edge = to_rgba(colour, mark.opacity), colour if mark.edge else "none"
        shapes = PolyCollection(list(mark.outlines), facecolors=face, edgecolors=edge, linewidths=0.6, zorder=depth)
        axes.add_collection(shapes)
    elif isinstance(mark, Matrix) and not mark.empty:
        axes.imshow(palette.pixels(mark), extent=mark.edges, origin="lower", interpolation="nearest", zorder=depth)


def point_style(mark: Points, colour: str, symbol: str) -> dict[str, Any]:
    return {
        "linestyle": "none",
        "marker": MARKERS[symbol],
        "markersize": 0.8 * mark.size,
        "markerfacecolor": "none" if mark.hollow else colour,
        "markeredgecolor": colour if mark.hollow else "white",
        "markeredgewidth": 0.8 if mark.hollow else 0.04 * mark.size,
    }


def line_style(mark: Line, palette: Palette) -> dict[str, Any]:
    """Greys are hard to tell apart, so the lines in the legend differ in pattern too."""
    solid = (
        PATTERNS[mark.tone // 2 % len(PATTERNS)] if palette.grey and mark.label and isinstance(mark.tone, int) else "-"
    )
    style = "--" if mark.dashed else solid
    return {"color": palette.colour(mark.tone), "linewidth": 0.7 * mark.width, "linestyle": style}


def legend_handle(mark: Mark, palette: Palette) -> Line2D | Patch:
    colour = palette.colour(mark.tone)
    if isinstance(mark, Points):
        return Line2D([], [], label=mark.label, **point_style(mark, colour, palette.symbol(mark.tone)))
    if isinstance(mark, Line):
        return Line2D([], [], label=mark.label, **line_style(mark, palette))
    return Patch(facecolor=to_rgba(colour, mark.opacity if isinstance(mark, Shapes) else 1), label=mark.label)


def write(mark: Text, figure: Figure, axes: Axes, palette: Palette) -> None:
    unit = size_in_points(axes) / np.abs([np.diff(figure.x.limits)[0], np.diff(figure.y.limits)[0]])
    size = mark.font_size(unit[0], unit[1], FONT_SIZE)
    if size < SMALLEST_FONT:
        return
    across, down, offset = ANCHORS[mark.anchor]
    for x, y, text in zip(mark.x, mark.y, mark.texts, strict=True):
        label = axes.annotate(text, (x, y), offset, textcoords="offset points", annotation_clip=False)
        label.set(ha=across, va=down, fontsize=size, color=palette.colour(mark.tone), in_layout=False)
        if mark.backed:
            label.set(fontweight="bold", bbox={"facecolor": "white", "edgecolor": "none", "pad": 1})
