"""Building a matplotlib figure from a page's layout, and noting which of its parts the user can click to edit."""

from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

import matplotlib
import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis as MatplotlibAxis
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure as MatplotlibFigure
from matplotlib.text import Text as MatplotlibText
from matplotlib.ticker import FixedFormatter, FixedLocator, NullFormatter

from cogsim.figures.export import panel_labels as lengths
from cogsim.figures.export.axis_ticks import AxisTicks
from cogsim.figures.export.inner_texts import placed_texts
from cogsim.figures.export.looks import Looks
from cogsim.figures.export.matplotlib_marks import LINE_PATTERNS, draw_image, draw_marks, enlarged, legend_handle
from cogsim.figures.export.page_layout import PageLayout, PanelLayout
from cogsim.figures.export.panel_labels import Legend, is_binary, key_axis, key_length
from cogsim.figures.export.typesetting import Block, Box, Typesetter, without_control_characters
from cogsim.figures.marks import Matrix
from cogsim.figures.plots import Plot
from cogsim.figures.style import Annotation

EDITABLE_TEXT: dict[Any, Any] = {
    "pdf.fonttype": 42,  # TrueType: journals refuse the default Type 3
    "svg.fonttype": "none",  # text stays text
}
# What a part of the page is. The first five are also the names of its words in a panel's style.
Role = Literal["title", "caption", "xlabel", "ylabel", "keylabel", "legend", "annotation", "other"]


class Part(NamedTuple):
    """A text, or an annotation's line, on the page."""

    artist: Artist
    panel: int | None  # None if it belongs to the whole figure
    role: Role = "other"
    key: str | int = ""  # a legend entry's text, or an annotation's index


class Sheet(MatplotlibFigure):
    """A matplotlib figure whose text stays editable in the files that it saves, whatever matplotlib's settings are."""

    def savefig(self, *arguments: Any, **options: Any) -> None:
        with matplotlib.rc_context(EDITABLE_TEXT):
            super().savefig(*arguments, **options)


class MatplotlibPage:
    """A figure as matplotlib draws it. Its panels are the first axes of `sheet`, in order.

    Images are given `image_dpi` pixels to the inch, which a vector file needs and a bitmap does not.
    """

    def __init__(
        self, layout: PageLayout, plots: Sequence[Plot], looks: Sequence[Looks], type_: Typesetter, image_dpi: float
    ) -> None:
        self.layout, self._type, self._pixels_per_point = layout, type_, image_dpi / 72
        self.parts: list[Part] = []
        width, height = layout.size
        self.sheet = Sheet(figsize=(width / 72, height / 72))
        self.canvas = FigureCanvasAgg(self.sheet)
        for index, each in enumerate(zip(layout.panels, plots, looks, strict=True)):
            self._draw_panel(index, *each)
        padding = lengths.PADDING * type_.size
        if layout.title.text:
            title = self.sheet.suptitle("", y=1 - (padding + layout.title.height / 2) / height)
            self._write(title, layout.title, None, "title")
        self._draw_legend(self.sheet, layout.legend, (0.5, (padding + layout.legend.height) / height), None)

    def _write(self, artist: MatplotlibText, block: Block, panel: int | None, role: Role, key: str | int = "") -> None:
        """Give a text, whose position is that of its centre, these words."""
        artist.set_text(block.text)
        if block.text:
            artist.set_fontsize(block.size)
            artist.set_fontweight("bold" if block.is_bold else "normal")
            artist.set_horizontalalignment("center")
            artist.set_verticalalignment("center")
            self.parts.append(Part(artist, panel, role, key))

    def _draw_panel(self, index: int, layout: PanelLayout, plot: Plot, looks: Looks) -> None:
        (page_width, page_height), box, figure = self.layout.size, layout.axes, layout.parts.figure
        axes = self.sheet.add_axes(
            (box.left / page_width, 1 - box.bottom / page_height, box.width / page_width, box.height / page_height)
        )
        axes.patch.set_visible(False)
        draw_marks(figure, axes, looks, (box.width * self._pixels_per_point, box.height * self._pixels_per_point))
        if figure.x.is_log:
            axes.set_xscale("log")
        if figure.y.is_log:
            axes.set_yscale("log")
        axes.set_xlim(figure.x.limits)
        axes.set_ylim(figure.y.limits)
        for axis, side, spec, ticks in (
            (axes.xaxis, "bottom", figure.x, layout.labels.x_ticks),
            (axes.yaxis, "left", figure.y, layout.labels.y_ticks),
        ):
            axis.set_visible(spec.is_drawn)
            axes.spines[side].set_visible(spec.is_drawn)
            self._draw_ticks(axis, ticks, index)
        self._draw_labels(axes, index, layout, looks)
        if layout.parts.key:
            self._draw_key(axes, index, layout, layout.parts.key, looks)
        for text in placed_texts(layout, self._type):
            artist = axes.annotate("", text.point, text.offset, textcoords="offset points", annotation_clip=False)
            self._write(artist, text.block, index, "other")
            artist.set_color(looks.of(text.mark).colour)
            if text.mark.has_background:
                artist.set_bbox({"facecolor": "white", "alpha": 0.7, "edgecolor": "none", "pad": 1})
        for number, annotation in enumerate(plot.style.annotations):
            self._draw_annotation(axes, annotation, looks, index, number)

    def _draw_ticks(self, axis: MatplotlibAxis, ticks: AxisTicks, panel: int) -> None:
        positions, texts = [at for at, _ in ticks.labels.ticks], [text for _, text in ticks.labels.ticks]
        if positions:
            axis.set_tick_params(labelsize=ticks.labels.size, labelrotation=90 if ticks.labels.rotated else 0)
        axis.set_major_locator(FixedLocator(positions))
        axis.set_major_formatter(FixedFormatter(texts))
        axis.set_minor_locator(FixedLocator(list(ticks.minor)))
        axis.set_minor_formatter(NullFormatter())
        for tick, text in zip(axis.get_major_ticks(len(positions)), texts, strict=True):
            if text:
                self.parts.append(Part(tick.label1 if tick.label1.get_visible() else tick.label2, panel))

    def _draw_labels(self, axes: Axes, index: int, layout: PanelLayout, looks: Looks) -> None:
        """Write the panel's letter, titles, axis labels and legend, centred on the axes if there is room."""
        labels, box, size = layout.labels, layout.axes, self._type.size
        padding = lengths.PADDING * size
        room = Box(layout.cell.left + padding, layout.cell.top + padding, *np.subtract(layout.cell[2:], 2 * padding))

        def centred(width: float, top: float, height: float, least_left: float = room.left) -> tuple[float, float]:
            x = max(min(box.centre[0], room.right - width / 2), least_left + width / 2)
            return in_axes(x, top + height / 2, box)

        first_line = max(labels.letter.height, labels.title.height)
        title_top = room.top + max(labels.letter.height - labels.title.height, 0) * 0.7
        after_letter = room.left + labels.letter.width + (0.6 * size if labels.letter.text else 0)
        x, y = centred(labels.title.width, title_top, labels.title.height, after_letter)
        self._write(axes.set_title("", x=x, y=y, pad=0), labels.title, index, "title")
        if labels.letter.text:
            corner = in_axes(room.left + labels.letter.width / 2, room.top + labels.letter.height / 2, box)
            self._write(axes.text(*corner, "", transform=axes.transAxes), labels.letter, index, "other")
        if labels.subtitle.text:
            place = centred(labels.subtitle.width, room.top + first_line, labels.subtitle.height)
            subtitle = axes.text(*place, "", transform=axes.transAxes, color=looks.palette.colour("muted"))
            self._write(subtitle, labels.subtitle, index, "caption")
        gap = lengths.LABEL_GAP * size
        below = box.bottom + labels.depth_of(labels.x_ticks)
        axes.xaxis.set_label_coords(*centred(labels.x_label.width, below + gap, labels.x_label.height))
        self._write(axes.xaxis.label, labels.x_label, index, "xlabel")
        x = box.left - labels.depth_of(labels.y_ticks) - gap - labels.y_label.height / 2
        axes.yaxis.set_label_coords(*in_axes(x, middle_of_upright(labels.y_label, layout), box))
        self._write(axes.yaxis.label, labels.y_label, index, "ylabel")
        legend_top = below + labels.room_for(labels.x_label) + lengths.LEGEND_GAP * size
        self._draw_legend(axes, labels.legend, centred(labels.legend.width, legend_top, 0), index)

    def _draw_legend(
        self, owner: Axes | Sheet, legend: Legend, top_centre: tuple[float, float], panel: int | None
    ) -> None:
        if legend.entries:
            drawn = owner.legend(
                [legend_handle(entry, self._type.size) for entry in legend.entries],
                [entry.text for entry in legend.entries],
                loc="upper center",
                bbox_to_anchor=top_centre,
                ncols=legend.columns,
            )
            for entry, text in zip(legend.entries, drawn.get_texts(), strict=True):
                self.parts.append(Part(text, panel, "legend", entry.whole_text))

    def _draw_key(self, axes: Axes, index: int, layout: PanelLayout, matrix: Matrix, looks: Looks) -> None:
        """Draw the colour bar of a matrix, to the right of its axes."""
        labels, box, size = layout.labels, layout.axes, self._type.size
        length, thickness = key_length(box.height, size), lengths.KEY_WIDTH * size
        bar = Box(box.right + lengths.KEY_GAP * size, box.centre[1] - length / 2, thickness, length)
        key = axes.inset_axes((*in_axes(bar.left, bar.bottom, box), bar.width / box.width, bar.height / box.height))
        ramp = looks.palette.ramp(matrix.scale)[:, None]
        shades = ramp[[0, -1]] if is_binary(matrix) else ramp
        draw_image(
            key, enlarged(shades, np.array(bar[2:]) * self._pixels_per_point), (0, 1, *key_axis(matrix).limits), 1
        )
        key.spines[:].set_visible(True)
        key.xaxis.set_visible(False)
        key.yaxis.tick_right()
        key.set_title("", y=1)  # a fixed place saves matplotlib from working one out
        self._draw_ticks(key.yaxis, labels.key_ticks, index)
        x = (
            bar.right
            + labels.depth_of(labels.key_ticks)
            + labels.room_for(labels.key_label)
            - labels.key_label.height / 2
        )
        key.yaxis.set_label_coords(*in_axes(x, middle_of_upright(labels.key_label, layout), bar))
        self._write(key.yaxis.label, labels.key_label, index, "keylabel")

    def _draw_annotation(self, axes: Axes, annotation: Annotation, looks: Looks, panel: int, number: int) -> None:
        scale, text, point = self._type.scale, without_control_characters(annotation.text), (annotation.x, annotation.y)
        colour = looks.as_printed(annotation.colour) or "black"
        pattern = LINE_PATTERNS[annotation.line or ("solid" if annotation.kind == "arrow" else "dotted")]
        stroke: dict[str, Any] = {"color": colour, "linewidth": max(0.7 * scale, 0.5), "linestyle": pattern}
        options: dict[str, Any] = {"color": colour, "zorder": 4, "annotation_clip": False}
        if annotation.kind in ("note", "arrow"):
            if annotation.kind == "arrow":
                options["arrowprops"] = stroke | {"arrowstyle": "-|>", "shrinkB": 1, "mutation_scale": self._type.size}
            end = (annotation.to_x, annotation.to_y) if annotation.kind == "arrow" else point
            label = axes.annotate(text, end, point, ha="center", va="center", **options)
            line: Artist | None = label.arrow_patch
        elif annotation.kind == "horizontal line":
            line = axes.axhline(annotation.y, zorder=3, **stroke)
            options |= {"ha": "right", "va": "bottom", "textcoords": "offset points"}
            label = axes.annotate(text, (1, annotation.y), (0, scale), axes.get_yaxis_transform(), **options)
        else:
            line = axes.axvline(annotation.x, zorder=3, **stroke)
            is_leftward = self.layout.panels[panel].parts.figure.x.share_along(annotation.x) > 0.6
            options |= {"ha": "right" if is_leftward else "left", "va": "top", "textcoords": "offset points"}
            offset = (-2.5 if is_leftward else 2.5) * scale, 0
            label = axes.annotate(text, (annotation.x, 1), offset, axes.get_xaxis_transform(), **options)
        self.parts += [Part(each, panel, "annotation", number) for each in (label if text else None, line) if each]

    def box_of(self, part: Part) -> Box:
        """Return where a part lies on the page, in printer's points. The page must have been drawn."""
        artist, renderer = part.artist, self.canvas.get_renderer()
        is_text = isinstance(artist, MatplotlibText)  # an annotation's own extent would take in its arrow
        extent = MatplotlibText.get_window_extent(artist, renderer) if is_text else artist.get_window_extent(renderer)  # type: ignore[arg-type]
        left, bottom, width, height = np.array(extent.bounds) * 72 / self.sheet.dpi
        return Box(left, self.layout.size[1] - bottom - height, width, height)


def in_axes(x: float, y: float, axes: Box) -> tuple[float, float]:
    """Return a point of the page as fractions of an axes' width and height, from its bottom left corner."""
    return (x - axes.left) / axes.width, (axes.bottom - y) / axes.height


def middle_of_upright(label: Block, layout: PanelLayout) -> float:
    """Return the height on the page of the middle of a label that runs upwards: level with the axes, if it fits."""
    padding = lengths.PADDING * layout.labels.size
    highest = layout.cell.top + padding + layout.labels.header_height + label.width / 2
    return max(min(layout.axes.centre[1], layout.cell.bottom - padding - label.width / 2), highest)
