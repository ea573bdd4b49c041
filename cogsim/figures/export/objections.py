"""What a journal would object to in a figure, as sentences that say how to put each thing right."""

import re
from collections.abc import Iterator, Sequence

import numpy as np
from matplotlib.text import Text as MatplotlibText

from cogsim.errors import plural, quoted_list
from cogsim.figures.composition import Composition
from cogsim.figures.export import fonts
from cogsim.figures.export.looks import MIN_LINE_WIDTH, Looks
from cogsim.figures.export.matplotlib_page import MatplotlibPage
from cogsim.figures.export.page_layout import MIN_AXES_LENGTH, PanelLayout
from cogsim.figures.export.typesetting import Box
from cogsim.figures.marks import Points
from cogsim.figures.page import PageSettings
from cogsim.figures.plots import Plot

MIN_FONT_SIZE = 6.0  # printer's points
MIN_DPI = 300
MAX_PAGE_SIZE = (190, 250)  # millimetres
MIN_FONT_SIZE_OF_SLIDES = 12  # a figure with larger text is taken to be for a talk, and may be of any size
MAX_TEXTS_COMPARED = 1500
LATEX = re.compile(r"\\[a-zA-Z]{2}|[_^]\{|\$[^$]*[_^][^$]*\$")


def objections_to_page(page: PageSettings, file_format: str, used: fonts.Fonts) -> Iterator[str]:
    if file_format == "png" and page.dpi < MIN_DPI:
        yield f"The resolution is {page.dpi} dpi, and journals ask for {MIN_DPI} or more. Raise it, or save a PDF."
    if page.font_size < MIN_FONT_SIZE_OF_SLIDES and (page.width > MAX_PAGE_SIZE[0] or page.height > MAX_PAGE_SIZE[1]):
        yield f"The figure is larger than a page of {MAX_PAGE_SIZE[0]} × {MAX_PAGE_SIZE[1]} mm, so it would be shrunk."
    if used.missing:
        yield missing_characters_warning(used)
    if file_format == "pdf" and not fonts.is_truetype(used.families[0]):
        yield f"{used.families[0]} is not a TrueType font, which some checkers of PDFs remark on. Choose another."


def missing_characters_warning(used: fonts.Fonts) -> str:
    return f"No installed font has {used.missing[:12]}, so PDF and PNG show boxes. Install one, such as Noto Sans."


def objections_to_panels(
    composition: Composition, plots: Sequence[Plot], looks: Sequence[Looks], drawn: MatplotlibPage
) -> Iterator[str]:
    """Yield the objections to each panel of a page that has been drawn. One that several have is given once."""
    texts = [(part, drawn.box_of(part)) for part in drawn.parts if isinstance(part.artist, MatplotlibText)]
    letters: dict[str, list[str]] = {}
    for index, (plot, look, layout) in enumerate(zip(plots, looks, drawn.layout.panels, strict=True)):
        own = [
            (part.artist, box) for part, box in texts if part.panel == index and isinstance(part.artist, MatplotlibText)
        ]
        found = [*about_marks(plot, look), *about_labels(layout), *about_texts(own, drawn.layout.size)]
        for sentence in dict.fromkeys([*found, *filter(None, (drawing.doubt for drawing in plot.drawings))]):
            letters.setdefault(sentence, []).append(composition.name_of(index))
    for sentence, names in letters.items():
        yield sentence if len(plots) == 1 else f"{'Panels' if names[1:] else 'Panel'} {', '.join(names)}: {sentence}"


def about_marks(plot: Plot, looks: Looks) -> Iterator[str]:
    figure = plot.figure
    thinnest = min(filter(None, (looks.of(mark).width for mark in figure.marks)), default=MIN_LINE_WIDTH)
    if thinnest < MIN_LINE_WIDTH:
        yield f"A line is {thinnest:.2g} pt wide, and lines under {MIN_LINE_WIDTH} pt may not print. Widen it."
    points = [mark for mark in figure.marks if isinstance(mark, Points)]
    lost = sum(np.count_nonzero(figure.x.is_log & (each.x <= 0) | figure.y.is_log & (each.y <= 0)) for each in points)
    if lost:
        yield f"A log scale cannot show the {plural(int(lost), 'point')} at or below 0."
    unseen = (
        np.isfinite(each.x + each.y) & ~(figure.x.contains(each.x) & figure.y.contains(each.y)) for each in points
    )
    if plot.has_other_limits and (cut := int(sum(map(np.count_nonzero, unseen)) - lost)) > 0:
        yield f"The limits leave out {plural(cut, 'point')}. Widen them, or say so in the caption."


def about_labels(layout: PanelLayout) -> Iterator[str]:
    labels = layout.labels
    if max(layout.axes[2:]) <= MIN_AXES_LENGTH or (
        min(layout.axes[2:]) <= 3 * MIN_AXES_LENGTH and not layout.parts.figure.square
    ):
        yield "The words leave almost no room for the plot. Enlarge the figure, or make the text smaller."
    for side, ticks in (("horizontal", labels.x_ticks), ("vertical", labels.y_ticks)):
        if ticks.stride > 1:
            yield f"There is room for only 1 in {ticks.stride} of the names on the {side} axis. Enlarge the panel."
        if ticks.are_shortened:
            yield f"Names on the {side} axis are shortened. Enlarge the panel."
    if any(
        each.is_shortened for each in (labels.title, labels.subtitle, labels.x_label, labels.y_label, labels.key_label)
    ):
        yield "A title or a label is too long for the panel, and is shortened. Rewrite it."


def about_texts(texts: Sequence[tuple[MatplotlibText, Box]], page_size: tuple[float, float]) -> Iterator[str]:
    if small := [artist for artist, _ in texts if float(artist.get_fontsize()) < MIN_FONT_SIZE - 0.05]:
        smallest = min(small, key=lambda artist: float(artist.get_fontsize()))
        yield (
            f"Text such as '{words_of(smallest)}' is only {smallest.get_fontsize():.1f} pt, and journals ask for "
            f"{MIN_FONT_SIZE:g}. Enlarge the panel or the font, or hide it."
        )
    if marked_up := [words_of(artist) for artist, _ in texts if LATEX.search(artist.get_text())]:
        yield f"'{marked_up[0]}' looks like LaTeX, and is printed as typed. Type the characters themselves."
    page = Box(0, 0, *page_size)
    cut = [
        words_of(artist)
        for artist, box in texts
        if not (page.contains(*box[:2], 1) and page.contains(box.right, box.bottom, 1))
    ]
    if cut:
        yield f"The page's edge cuts off {quoted_list(cut, 2)}."
    compared = texts[:MAX_TEXTS_COMPARED]
    if pairs := colliding([box for _, box in compared]):
        first, second = (words_of(compared[index][0]) for index in pairs[0])
        others = f", as do {plural(len(pairs) - 1, 'other pair')}" if pairs[1:] else ""
        yield f"'{first}' and '{second}' overlap{others}. Enlarge the panel, or move or hide one."


def words_of(artist: MatplotlibText) -> str:
    return artist.get_text().replace("\n", " ")


def colliding(boxes: Sequence[Box]) -> list[tuple[int, int]]:
    """Return the pairs of texts whose letters overlap. A text's box has a little room in it that they may share."""
    left, top, width, height = np.reshape(boxes, (-1, 4)).T
    slack = 0.12 * np.minimum(width, height)
    across = (left + slack)[:, None] < (left + width - slack)
    down = (top + slack)[:, None] < (top + height - slack)
    return [(first, second) for first, second in np.argwhere(np.triu(across & across.T & down & down.T, 1)).tolist()]
