"""The views of word segmentation: the text with its boundaries, the lexicon, and the scores."""

from collections.abc import Mapping

import numpy as np

from cogsim.engine.protocol import Scene
from cogsim.figures import Axis, Figure, Line, Mark, Matrix, Points, Shapes, Text, Tone, integer_ticks
from cogsim.figures.marks import boxes
from cogsim.models.drawing.shared_views import (
    box_outlines,
    grouped_bars,
    item_areas,
    line_segments,
    named_axis,
    summary_caption,
)
from cogsim.models.structures.segmentation_sampler import MEASURES, SCORED_UNITS, ChainState, SegmentationSampler

SegmentationScene = Scene[SegmentationSampler, ChainState]

LINES_PER_PAGE = 10  # on a page
SYMBOLS_PER_LINE = 32  # on a line, after which a long utterance wraps
MIN_PAGE_WIDTH = 16  # a page is at least this many symbols wide, however short its lines
MAX_WORDS = 10  # in the view of the lexicon


def decided_site(scene: SegmentationScene) -> int | None:
    """Return the position of the symbol after which the sampler last considered a word boundary, or else None."""
    if scene.decision and scene.decision.features:
        return scene.decision.features[1]
    return None


def lay_out_page(scene: SegmentationScene) -> tuple[np.ndarray, np.ndarray, np.ndarray, str]:
    """Lay out the page of text that holds the row in view. Each utterance starts a line, and long ones wrap.

    Returns the positions in the text of the page's symbols, their columns, their lines, and the page number as an
    addition to the caption, which is empty if there is only one page.
    """
    speech = scene.algorithm.speech
    symbols = np.flatnonzero(~speech.is_separator)
    separator_before = speech.separators[np.searchsorted(speech.separators, symbols) - 1]
    columns = (symbols - separator_before - 1) % SYMBOLS_PER_LINE
    lines = np.cumsum(columns == 0) - 1
    position_in_view = speech.separators[np.searchsorted(speech.rows, scene.row_in_view)]
    site = decided_site(scene)
    if site is not None and scene.items.tolist() == [scene.row_in_view]:
        position_in_view = site
    first_line = (
        lines[min(np.searchsorted(symbols, position_in_view), len(lines) - 1)] // LINES_PER_PAGE * LINES_PER_PAGE
    )
    shown = (first_line <= lines) & (lines < first_line + LINES_PER_PAGE)
    page_count = lines[-1] // LINES_PER_PAGE + 1
    page_number = f"; page {first_line // LINES_PER_PAGE + 1:,} of {page_count:,}" if page_count > 1 else ""
    return symbols[shown], columns[shown], lines[shown] - first_line, page_number


def text_figure(scene: SegmentationScene, title: str, caption: str, boundaries: np.ndarray, as_lines: bool) -> Figure:
    """Draw a page of the text, with the model's boundaries between its symbols and a dot under each true boundary.

    `boundaries` has a value for each site at which there could be one. With `as_lines`, the values are 0s and 1s, and
    each 1 is drawn as a line. Otherwise they are probabilities, which are drawn as shading.
    """
    speech = scene.algorithm.speech
    symbols, x, y, page_number = lay_out_page(scene)
    probabilities = np.zeros(len(speech.text))
    probabilities[speech.boundary_sites] = boundaries
    is_site = np.isin(symbols, speech.boundary_sites)
    rows = speech.rows[np.searchsorted(speech.separators, symbols) - 1]

    marks: list[Mark] = [item_areas(rows, x - 0.5, y - 0.36, x + 0.5, y + 0.36)]
    if as_lines:
        has_boundary = probabilities[symbols] > 0
        line_x, line_y = x[has_boundary] + 0.5, y[has_boundary]
        segments = line_segments(line_x, line_y - 0.36, line_x, line_y + 0.36)
        marks.append(Line(*segments, 2, tone="accent", label="sampled boundary"))
    else:
        # The shading is a matrix with four columns to a symbol and two rows to a line, most of which are left blank.
        cells = np.full((2 * y[-1] + 1, 4 * SYMBOLS_PER_LINE + 1), np.nan)
        cells[2 * y[is_site], 4 * x[is_site] + 4] = probabilities[symbols[is_site]]
        marks.append(Matrix(cells, extent=(-0.625, SYMBOLS_PER_LINE - 0.375, -0.25, y[-1] + 0.25), label="P(boundary)"))
    if scene.algorithm.has_spaces:
        is_true = is_site & (speech.true_ends[symbols] > 0)
        marks.append(Points(x[is_true] + 0.5, y[is_true] + 0.45, size=3.5, tone=1, label="true boundary"))
    marks.append(Text(x, y, [speech.text[symbol] for symbol in symbols], max_size=(0.85, 0.8)))
    site = decided_site(scene)
    if site is not None and site in symbols:
        site_x, site_y = x[symbols == site], y[symbols == site]
        marks.append(Line(*box_outlines(site_x - 0.5, site_y - 0.42, site_x + 1.5, site_y + 0.42), 1.5, tone="focus"))

    x_axis = Axis("", (-0.8, max(x.max(), MIN_PAGE_WIDTH) + 1.6))
    y_axis = Axis("", (max(y[-1], 3) + 0.7, -0.6))
    return Figure(title, x_axis, y_axis, marks, caption + page_number, names=scene.algorithm.data.row_names)


def current_boundaries(scene: SegmentationScene) -> np.ndarray:
    """Return a 1 or a 0 for each site between two symbols, for whether the current state has a boundary there."""
    return np.asarray(scene.state.compiled.ends[scene.algorithm.speech.boundary_sites])


def sampled_boundaries(scene: SegmentationScene) -> Figure:
    """Draw the text with the boundaries of the current state."""
    return text_figure(scene, "Boundaries", scene.caption, current_boundaries(scene), as_lines=True)


def boundary_probabilities(scene: SegmentationScene) -> Figure:
    """Draw the text, shaded between its symbols by the posterior probability of a boundary."""
    probabilities = scene.summary["boundaries"] if scene.summary else current_boundaries(scene)
    return text_figure(scene, "Chance of a boundary", summary_caption(scene), probabilities, as_lines=False)


def lexicon(scene: SegmentationScene) -> Figure:
    """Draw a bar for the uses of each of the commonest words in the current state, faint if it is not a true word."""
    algorithm = scene.algorithm
    uses = algorithm.lexicon_of(scene.state.compiled.ends)
    words, counts = zip(*uses.most_common(MAX_WORDS), strict=True)
    y = np.arange(len(words))
    is_true = np.array([word in algorithm.true_lexicon or not algorithm.has_spaces for word in words])

    def bars(chosen: np.ndarray, tone: Tone, label: str) -> Shapes:
        outlines = boxes(0, y[chosen] - 0.4, np.array(counts)[chosen], y[chosen] + 0.4)
        return Shapes(outlines, edge=False, tone=tone, label=label if algorithm.has_spaces else "")

    marks = [bars(is_true, "accent", "a true word"), bars(~is_true, "faint", "not one")]
    x_axis = Axis("uses", (0, 1.03 * counts[0]), integer_ticks(0, counts[0]))
    y_title = f"word ({len(words)} of {len(uses):,})" if len(uses) > len(words) else "word"
    return Figure("Lexicon", x_axis, named_axis(y_title, words, downward=True), marks, scene.caption)


def scores(scene: SegmentationScene) -> Figure:
    """Draw the precision, recall and F score of the word tokens, the boundaries and the lexicon."""
    algorithm = scene.algorithm
    values: Mapping[str, float] = scene.summary or algorithm.scores(algorithm.score_counts(scene.state.compiled.ends))
    labels = {"precision": "precision", "recall": "recall", "f": "F"}
    heights = {labels[measure]: [values[f"{unit}_{measure}"] for unit in SCORED_UNITS] for measure in MEASURES}
    marks = grouped_bars(heights, ("muted", "faint", "accent"))
    x_axis = named_axis("scored against the spaces", SCORED_UNITS)
    return Figure("Scores", x_axis, Axis("score", (0, 1.02)), marks, summary_caption(scene))
