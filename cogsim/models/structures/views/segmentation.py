"""Segmentation's views: the text with its boundaries, the lexicon, and the scores."""

from typing import Any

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
from cogsim.models.structures.segmentation_sampler import MEASURES, SCORED, Segmentation

LINES, LETTERS, FEWEST_LETTERS = 10, 32, 16  # on a page
MOST_WORDS = 10


def page(scene: Scene) -> tuple[np.ndarray, np.ndarray, np.ndarray, str]:
    """The symbols in sight, their columns and lines, and words to say which they are. Long utterances wrap."""
    speech = scene.algorithm.speech
    symbols = np.flatnonzero(~speech.is_separator)
    columns = (symbols - speech.separators[np.searchsorted(speech.separators, symbols) - 1] - 1) % LETTERS
    lines = np.cumsum(columns == 0) - 1
    wanted = speech.separators[np.searchsorted(speech.rows, scene.row_in_view)]
    if scene.decision and scene.decision.features and scene.decision.items == (scene.row_in_view,):
        wanted = scene.decision.features[1]
    first = lines[min(np.searchsorted(symbols, wanted), len(lines) - 1)] // LINES * LINES
    shown = (first <= lines) & (lines < first + LINES)
    some = f"; page {first // LINES + 1:,} of {lines[-1] // LINES + 1:,}" * bool(lines[-1] >= LINES)
    return symbols[shown], columns[shown], lines[shown] - first, some


def written(scene: Scene, title: str, caption: str, boundaries: np.ndarray, sampled: bool) -> Figure:
    speech, (symbols, x, y, some) = scene.algorithm.speech, page(scene)
    chances, inside = np.zeros(len(speech.text)), np.isin(symbols, speech.boundary_sites)
    chances[speech.boundary_sites] = boundaries
    rows = speech.rows[np.searchsorted(speech.separators, symbols) - 1]
    marks: list[Mark] = [item_areas(rows, x - 0.5, y - 0.36, x + 0.5, y + 0.36)]
    if sampled:
        cuts = chances[symbols] > 0
        gaps, lines = x[cuts] + 0.5, y[cuts]
        marks.append(
            Line(*line_segments(gaps, lines - 0.36, gaps, lines + 0.36), 2, tone="accent", label="sampled boundary")
        )
    else:
        cells = np.full((2 * y[-1] + 1, 4 * LETTERS + 1), np.nan)
        cells[2 * y[inside], 4 * x[inside] + 4] = chances[symbols[inside]]
        marks.append(Matrix(cells, extent=(-0.625, LETTERS - 0.375, -0.25, y[-1] + 0.25), label="P(boundary)"))
    true = inside & (speech.true_ends[symbols] > 0)
    if scene.algorithm.spaced:
        marks.append(Points(x[true] + 0.5, y[true] + 0.45, size=3.5, tone=1, label="true boundary"))
    marks.append(Text(x, y, [speech.text[symbol] for symbol in symbols], max_size=(0.85, 0.8)))
    if scene.decision and scene.decision.features and (here := symbols == scene.decision.features[1]).any():
        marks.append(
            Line(*box_outlines(x[here] - 0.5, y[here] - 0.42, x[here] + 1.5, y[here] + 0.42), 1.5, tone="focus")
        )
    across, down = Axis("", (-0.8, max(x.max(), FEWEST_LETTERS) + 1.6)), Axis("", (max(y[-1], 3) + 0.7, -0.6))
    return Figure(title, across, down, marks, caption + some, names=scene.algorithm.data.row_names)


def current(scene: Scene) -> np.ndarray:
    return np.asarray(scene.state.compiled.ends[scene.algorithm.speech.boundary_sites])


def text(scene: Scene) -> Figure:
    return written(scene, "Boundaries", scene.caption, current(scene), True)


def posterior(scene: Scene) -> Figure:
    chances = scene.summary["boundaries"] if scene.summary else current(scene)
    return written(scene, "Chance of a boundary", summary_caption(scene), chances, False)


def lexicon(scene: Scene) -> Figure:
    algorithm: Segmentation = scene.algorithm
    found, known = algorithm.lexicon(scene.state.compiled.ends), algorithm.true_lexicon
    names, counts = zip(*found.most_common(MOST_WORDS), strict=True)
    y, true = np.arange(len(names)), np.array([name in known or not algorithm.spaced for name in names])
    sorts: list[tuple[np.ndarray, Tone, str]] = [(true, "accent", "a true word"), (~true, "faint", "not one")]
    marks = [
        Shapes(
            boxes(0, y[own] - 0.4, np.array(counts)[own], y[own] + 0.4),
            edge=False,
            tone=tone,
            label=label * algorithm.spaced,
        )
        for own, tone, label in sorts
    ]
    x = Axis("uses", (0, 1.03 * counts[0]), integer_ticks(0, counts[0]))
    some = f" ({len(names)} of {len(found):,})" * (len(found) > len(names))
    return Figure("Lexicon", x, named_axis(f"word{some}", names, downward=True), marks, scene.caption)


def scores(scene: Scene) -> Figure:
    algorithm: Segmentation = scene.algorithm
    found: Any = scene.summary or algorithm.scores(algorithm.counts_for(scene.state.compiled.ends))
    names = {"precision": "precision", "recall": "recall", "f": "F"}
    bars = {names[m]: [found[f"{scored}_{m}"] for scored in SCORED] for m in MEASURES}
    x = named_axis("scored against the spaces", SCORED)
    return Figure(
        "Scores", x, Axis("score", (0, 1.02)), grouped_bars(bars, ("muted", "faint", "accent")), summary_caption(scene)
    )
