"""Views of feature images and reconstructions. `key` picks a further modality."""

from collections.abc import Sequence
from dataclasses import replace
from string import ascii_uppercase

import numpy as np

from cogsim.analysis.components import principal_and_independent_components
from cogsim.data.table import Table
from cogsim.engine.protocol import Scene
from cogsim.figures import Figure, Matrix, Tone
from cogsim.figures.short_names import shortened
from cogsim.models.drawing.pictures import PictureRow, gallery, picture_rows_figure
from cogsim.models.drawing.shared_views import NO_DRAWS, page_of_rows
from cogsim.models.features.draws import in_use
from cogsim.models.features.senses import Features

MOST_PICTURES, MOST_ON_A_SHELF = 24, 8
PAIRS_SHOWN = 12


def current(scene: Scene, key: str = "") -> Features:
    features: Features = scene.algorithm.features_of(scene.algorithm.current(scene.state), key)
    return features


def table_of(scene: Scene, key: str) -> Table:
    table: Table = scene.algorithm.senses.modalities[key].data if key else scene.algorithm.data
    return table


def images(scene: Scene, key: str = "") -> Figure:
    features, caption = current(scene, key), "The best of " * scene.algorithm.one_pass + scene.caption
    figure = feature_gallery(table_of(scene, key), features.ownership, features.images, features.ids, caption)
    return replace(figure, title=f"Features in {table_of(scene, key).source}") if key else figure


def best(scene: Scene) -> Figure:
    """Its features may come from any chain, so they are lettered, and get no colours."""
    if not scene.summary:
        return replace(images(scene), title="Best feature images", caption=f"{scene.caption}; {NO_DRAWS}")
    caption = scene.summary.caption.replace("Posterior:", "Best sample of")
    figure = feature_gallery(scene.algorithm.data, scene.summary["ownership"], scene.summary["images"], None, caption)
    return replace(figure, title="Best feature images")


def commonest(ownership: np.ndarray, most: int) -> np.ndarray:
    return np.sort(np.argsort(-ownership.sum(0, dtype=int), kind="stable")[:most])


def feature_gallery(
    data: Table, ownership: np.ndarray, pictures: np.ndarray, ids: np.ndarray | None, caption: str
) -> Figure:
    owners, shown = ownership.sum(0), commonest(ownership, MOST_PICTURES)
    if len(shown) < len(owners):
        caption += f"; the {len(shown)} commonest of {len(owners)}"
    elif len(shown):
        caption += "; × counts owners"
    names = ascii_uppercase if ids is None else (ids[shown] + 1).tolist()
    labels = [f"{'feature ' * (len(shown) <= 8)}{name} ({owners[k]}×)" for name, k in zip(names, shown, strict=False)]
    tones: Sequence[Tone] = ["muted"] * len(shown) if ids is None else ids[shown].tolist()
    return replace(
        gallery(data, pictures[shown, None], labels, tones, "feature"), title="Feature images", caption=caption
    )


def beside_the_data(scene: Scene, data: Table, rows: np.ndarray, ours: np.ndarray, word: str) -> Figure:
    labels = [f"{shortened(data.item(row, scene.algorithm.noun), 12, data.row_names)} | {word}" for row in rows]
    tones: list[Tone] = ["focus" if row in scene.items else "paper" for row in rows]
    return gallery(data, np.stack([data.values[rows], ours], axis=1), labels, tones, scene.algorithm.noun, rows)


def reconstruction(scene: Scene, key: str = "") -> Figure:
    data = table_of(scene, key)
    rows, which = page_of_rows(scene, PAIRS_SHOWN if data.picture_shape else PAIRS_SHOWN // 2)
    figure = beside_the_data(scene, data, rows, current(scene, key).rebuilt(rows), "rebuilt")
    return replace(figure, title=f"Reconstructions{f' of {data.source}' * bool(key)}", caption=scene.caption + which)


def placements(scene: Scene) -> Figure:
    """Each image beside the features that it has placed, in their colours."""
    model, (rows, which) = scene.algorithm, page_of_rows(scene, PAIRS_SHOWN)
    ids, draw = in_use(model.current(scene.state), model.marks)
    front = np.r_[ids, np.nan][model.layers(draw, rows)[1]]
    figure = beside_the_data(scene, model.data, rows, np.zeros(front.shape), "parts")
    pairs = np.stack([np.full(front.shape, np.nan), front], axis=1)
    (grey, *rest), coloured = (
        figure.marks,
        gallery(model.data, pairs, [""] * len(rows), ["paper"] * len(rows), "").marks[0],
    )
    assert isinstance(coloured, Matrix)
    marks = [replace(grey, label=""), Matrix(coloured.values, "ids"), *rest]
    return replace(figure, title="Placed features", marks=marks, caption=scene.caption + which)


def rivals(scene: Scene) -> Figure:
    """As many principal and independent components as there are features."""
    data, summary, features = scene.algorithm.data, scene.summary, current(scene)
    ownership, pictures = (
        (summary["ownership"], summary["images"]) if summary else (features.ownership, features.images)
    )
    pictures = pictures[commonest(ownership, MOST_ON_A_SHELF)]
    principal, independent = principal_and_independent_components(data.values, max(len(pictures), 1))
    rows = (
        PictureRow("IBP features", pictures),
        PictureRow("PCA", principal, True),
        PictureRow("ICA", independent, True),
    )
    caption = summary.caption.replace("Posterior:", "Best sample of") if summary else scene.caption
    return picture_rows_figure("Beside PCA and ICA", data, rows, caption)
