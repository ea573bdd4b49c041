"""Views that show pictures: the feature images, and the items as they are reconstructed from their features.

A view that takes a `key` shows the further modality with that key, and by default the stimuli.
"""

from collections.abc import Sequence
from dataclasses import replace
from string import ascii_uppercase
from typing import Any

import numpy as np

from cogsim.analysis.components import principal_and_independent_components
from cogsim.data.table import Table
from cogsim.engine.protocol import Scene
from cogsim.engine.summary import Summary
from cogsim.figures import Figure, Matrix, Tone
from cogsim.figures.short_names import shortened
from cogsim.models.drawing.pictures import PictureRow, gallery, picture_rows_figure
from cogsim.models.drawing.shared_views import NO_DRAWS, page_of_rows
from cogsim.models.features.draws import features_in_use
from cogsim.models.features.gibbs import GibbsFeatures
from cogsim.models.features.modalities import STIMULI, FeatureSample
from cogsim.models.features.particles import FeatureParticleFilter
from cogsim.models.features.transformed import TransformedFeatures, TransformedState

MAX_PICTURES = 24  # in a gallery
MAX_COMPONENTS = 8  # the most pictures in each row of the comparison with PCA and ICA
MAX_LONG_LABELS = 8  # with more pictures than this, a label has no room for the word "feature"
PAIRS_SHOWN = 12  # how many items one page shows beside their reconstructions

# A scene of any algorithm that finds feature images. Each has its own type of state, which is only handed back to it.
FeatureScene = Scene[GibbsFeatures | FeatureParticleFilter | TransformedFeatures, Any]


def current_features(scene: FeatureScene, key: str = STIMULI) -> FeatureSample:
    """Return the features of the sample that is on show, as they appear in the modality with this key."""
    return scene.algorithm.features_of(scene.algorithm.current(scene.state), key)


def modality_data(scene: FeatureScene, key: str) -> Table:
    """Return the data of the modality with this key."""
    if isinstance(scene.algorithm, TransformedFeatures):  # it has only the stimuli
        return scene.algorithm.data
    return scene.algorithm.modalities.by_key[key].data


def images(scene: FeatureScene, key: str = STIMULI) -> Figure:
    """Draw the feature images of the sample that is on show."""
    features = current_features(scene, key)
    data = modality_data(scene, key)
    caption = f"The best of {scene.caption}" if scene.algorithm.one_pass else scene.caption
    figure = feature_gallery(data, features.ownership, features.images, features.ids, caption)
    return figure if key == STIMULI else replace(figure, title=f"Features in {data.source}")


def best_images(scene: FeatureScene) -> Figure:
    """Draw the feature images of the most probable sample so far, or of the present one until a sample is kept.

    The most probable may come from any chain, so its features get letters, and not the numbers and colours of the chain
    on show.
    """
    if not scene.summary:
        return replace(images(scene), title="Best feature images", caption=f"{scene.caption}; {NO_DRAWS}")
    caption = best_sample_caption(scene.summary)
    figure = feature_gallery(scene.algorithm.data, scene.summary["ownership"], scene.summary["images"], None, caption)
    return replace(figure, title="Best feature images")


def best_sample_caption(summary: Summary) -> str:
    return summary.caption.replace("Posterior:", "Best sample of")


def commonest_features(ownership: np.ndarray, max_features: int) -> np.ndarray:
    """Return the indices of the `max_features` columns of Z that have the most owners, in increasing order of index."""
    return np.sort(np.argsort(-ownership.sum(0, dtype=int), kind="stable")[:max_features])


def feature_gallery(
    data: Table, ownership: np.ndarray, pictures: np.ndarray, ids: np.ndarray | None, caption: str
) -> Figure:
    """Draw the pictures of the commonest features, each labelled with its number of owners.

    The features are numbered and coloured by their `ids`. Without ids, they are lettered and grey.
    """
    owners = ownership.sum(0)
    shown = commonest_features(ownership, MAX_PICTURES)
    if len(shown) < len(owners):
        caption += f"; the {len(shown)} commonest of {len(owners)}"
    elif len(shown):
        caption += "; brackets count the items with each"
    names = ascii_uppercase if ids is None else (ids[shown] + 1).tolist()
    prefix = "feature " if len(shown) <= MAX_LONG_LABELS else ""
    labels = [f"{prefix}{name} ({owners[k]}×)" for name, k in zip(names, shown, strict=False)]
    tones: Sequence[Tone] = ["muted"] * len(shown) if ids is None else ids[shown].tolist()
    figure = gallery(data, pictures[shown, None], labels, tones, "feature")
    return replace(figure, title="Feature images", caption=caption)


def beside_the_data(scene: FeatureScene, data: Table, rows: np.ndarray, pictures: np.ndarray, label: str) -> Figure:
    """Draw each of these rows of the data beside the model's picture of it, which is labelled with `label`."""
    labels = [f"{shortened(data.item(row, scene.algorithm.noun), 12, data.row_names)} | {label}" for row in rows]
    tones: list[Tone] = ["focus" if row in scene.items else "paper" for row in rows]
    return gallery(data, np.stack([data.values[rows], pictures], axis=1), labels, tones, scene.algorithm.noun, rows)


def reconstruction(scene: FeatureScene, key: str = STIMULI) -> Figure:
    """Draw a page of items, each beside what the features of the sample on show predict for it."""
    data = modality_data(scene, key)
    rows, page_note = page_of_rows(scene, PAIRS_SHOWN if data.picture_shape else PAIRS_SHOWN // 2)
    figure = beside_the_data(scene, data, rows, current_features(scene, key).reconstruct(rows), "rebuilt")
    title = "Reconstructions" if key == STIMULI else f"Reconstructions of {data.source}"
    return replace(figure, title=title, caption=scene.caption + page_note)


def placements(scene: Scene[TransformedFeatures, TransformedState]) -> Figure:
    """Draw a page of images, each beside the features that it has placed, which are shown in their own colours."""
    algorithm = scene.algorithm
    rows, page_note = page_of_rows(scene, PAIRS_SHOWN)
    ids, draw = features_in_use(algorithm.current(scene.state), algorithm.feature_parameters)
    _, front = algorithm.compose_images(draw, rows)
    front_ids = np.r_[ids, np.nan][front]  # where there is no feature, the index -1 picks the NaN
    figure = beside_the_data(scene, algorithm.data, rows, np.zeros(front.shape), "parts")
    grey, *other_marks = figure.marks
    # A second gallery, with the same layout, supplies the coloured layer that goes over the blank pictures.
    pairs = np.stack([np.full(front.shape, np.nan), front_ids], axis=1)
    coloured = gallery(algorithm.data, pairs, [""] * len(rows), ["paper"] * len(rows), "").marks[0]
    assert isinstance(coloured, Matrix)
    marks = [replace(grey, label=""), Matrix(coloured.values, "ids"), *other_marks]
    return replace(figure, title="Placed features", marks=marks, caption=scene.caption + page_note)


def beside_pca_and_ica(scene: FeatureScene) -> Figure:
    """Draw the most probable sample's commonest features above as many principal and independent components."""
    data = scene.algorithm.data
    if scene.summary:
        ownership, pictures = scene.summary["ownership"], scene.summary["images"]
        caption = best_sample_caption(scene.summary)
    else:
        features = current_features(scene)
        ownership, pictures = features.ownership, features.images
        caption = scene.caption
    pictures = pictures[commonest_features(ownership, MAX_COMPONENTS)]
    principal, independent = principal_and_independent_components(data.values, max(len(pictures), 1))
    rows = (
        PictureRow("IBP features", pictures),
        PictureRow("PCA", principal, True),
        PictureRow("ICA", independent, True),
    )
    return picture_rows_figure("Beside PCA and ICA", data, rows, caption)
