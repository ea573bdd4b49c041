"""Views of feature images and reconstructions: as pictures, or as rows of a matrix where the data are a table."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from cogsim.data.table import Table
from cogsim.engine.protocol import Scene
from cogsim.figures import Axis, Figure, Line, Mark, Matrix, Text, Tone
from cogsim.figures.figure import shortened
from cogsim.models.features.gibbs import Features, GibbsFeatures
from cogsim.models.views import NO_DRAWS, frames, grid, listed_axis, page_of

MOST_PICTURES = 24
PAIRS_SHOWN = 12


def current(scene: Scene) -> Features:
    algorithm: GibbsFeatures = scene.algorithm
    return algorithm.features_of(algorithm.core(scene.state))


def images(scene: Scene) -> Figure:
    features = current(scene)
    return feature_gallery(scene.algorithm.data, features, features.ids.tolist(), scene.caption)


def best(scene: Scene) -> Figure:
    """Its features may come from any chain, so they are numbered afresh and get no colours."""
    if not scene.summary:
        return replace(images(scene), title="Best feature images", caption=f"{scene.caption}; {NO_DRAWS}")
    ownership = scene.summary["ownership"]
    features = Features(np.arange(ownership.shape[1]), ownership, scene.summary["images"], {})
    caption = scene.summary.caption.replace("Posterior:", "Best sample of")
    figure = feature_gallery(scene.algorithm.data, features, ["muted"] * len(features.ids), caption)
    return replace(figure, title="Best feature images")


def feature_gallery(data: Table, features: Features, tones: Sequence[Tone], caption: str) -> Figure:
    owners = features.ownership.sum(0)
    shown = np.sort(np.argsort(-owners.astype(int), kind="stable")[:MOST_PICTURES])
    if len(shown) < len(owners):
        caption += f"; the {len(shown)} commonest of {len(owners)}"
    labels = [f"{'feature ' * (len(shown) <= 8)}{features.ids[k] + 1} ({owners[k]}×)" for k in shown]
    figure = gallery(data, features.images[shown, None], labels, [tones[k] for k in shown], "feature")
    return replace(figure, title="Feature images", caption=caption)


def reconstruction(scene: Scene) -> Figure:
    algorithm: GibbsFeatures = scene.algorithm
    features, data, (rows, which) = current(scene), algorithm.data, page_of(scene, PAIRS_SHOWN)
    rebuilt = algorithm.likelihood.expected(features.draw, (features.ownership[rows] @ features.images)[None])[0]
    labels = [f"{shortened(data.item(row, algorithm.noun), 12)} | rebuilt" for row in rows]
    tones: list[Tone] = ["focus" if row in scene.items else "paper" for row in rows]
    figure = gallery(data, np.stack([data.values[rows], rebuilt], axis=1), labels, tones, algorithm.noun)
    return replace(figure, title="Reconstructions", caption=scene.caption + which)


def gallery(data: Table, cells: np.ndarray, labels: Sequence[str], tones: Sequence[Tone], noun: str) -> Figure:
    """`cells` is entries × pictures in an entry × pixels."""
    if not len(cells):
        nothing = Text(np.zeros(1), np.zeros(1), ["This sample has no features."], tone="muted")
        return Figure("", Axis("", (-1, 1)), Axis("", (-1, 1)), [nothing])
    low, high = min(np.nanmin(cells, initial=0), 0.0), np.nanmax(cells, initial=0)
    limits = (0.0, 1.0) if low >= 0 and 0.5 < high <= 1 else (float(low), float(high if high > low else low + 1))
    if data.picture_shape is None:
        names = labels if cells.shape[1] == 1 else [part for label in labels for part in label.rsplit(" | ", 1)]
        rows = Matrix(cells.reshape(len(names), -1), limits=limits, label="value")
        return Figure("", listed_axis("column", data.column_names), listed_axis(noun, list(names), True), [rows])

    (height, width), across = data.picture_shape, cells.shape[1]
    gap = math.ceil(max(height, width) / 8)
    entry_width = across * (width + gap) - gap
    pitch_x, pitch_y = entry_width + (1 + across) * gap, height + 3 * gap
    column, row, columns, rows_needed = grid(len(cells), pitch_x / pitch_y, 1.8 if across > 1 else 1.35)
    left, top = column * pitch_x, row * pitch_y
    mosaic = np.full((rows_needed * pitch_y, columns * pitch_x), np.nan)
    marks: list[Mark] = [Matrix(mosaic, "grey", limits, label="pixel value")]
    for entry, x, y, tone in zip(cells, left, top, tones, strict=True):
        for index, picture in enumerate(entry):
            start = x + index * (width + gap)
            mosaic[y : y + height, start : start + width] = picture.reshape(height, width)
            marks.append(Line(*frames(*np.array([start, y, start + width, y + height]) - 0.5), tone="muted"))
        margin = 0.3 * gap
        edges = np.array(
            [x - 0.5 - margin, y - 0.5 - margin, x + entry_width - 0.5 + margin, y + height - 0.5 + margin]
        )
        marks.append(Line(*frames(*edges), width=2, tone=tone))
    marks.append(Text(left + entry_width / 2 - 0.5, top - 0.5 - 1.35 * gap, labels, room=(pitch_x, 1.9 * gap)))
    x_axis = Axis("", (-0.5 - gap, columns * pitch_x - 0.5 - across * gap))
    y_axis = Axis("", (rows_needed * pitch_y - 0.5 - 2.3 * gap, -0.5 - 2.6 * gap))
    return Figure("", x_axis, y_axis, marks, square=True)
