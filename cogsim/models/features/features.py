"""Latent features."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from cogsim.data.columns import Column
from cogsim.data.table import Table
from cogsim.engine.protocol import Algorithm, Handover, Inputs, ModelView, Need, Scene
from cogsim.errors import InputError
from cogsim.models.base.labelling import find_label_column
from cogsim.models.features.family import (
    BEST,
    COUNT,
    IMAGES,
    LABELLED,
    OWNERSHIP,
    REBUILT,
    TEST,
    TEST_ROWS,
    of_features,
)
from cogsim.models.features.gibbs import GibbsFeatures
from cogsim.models.features.params import FeatureParams
from cogsim.models.features.particles import FeatureFilter
from cogsim.models.features.views import galleries, ownership


def build(data: Table, inputs: Inputs, params: FeatureParams) -> Algorithm[Any]:
    return (FeatureFilter if params.algorithm == "particle" else GibbsFeatures)(data, inputs, params)


def as_parts(setup: Any, scene: Scene, views: Sequence[str]) -> tuple[Table, Inputs, Mapping[str, Any]]:
    """Each item as the features that it has in the best sample, with its label."""
    data = setup.data
    if not (scene.summary and (owned := scene.summary["ownership"]).size):
        raise InputError("There are no features yet. Play the sampler first.")
    label = find_label_column(data) or 0
    columns = (
        *(Column(f"feature {k + 1}", "categorical") for k in range(owned.shape[1])),
        replace(data.columns[label], role="label"),
    )
    cells = np.column_stack([owned, data.values[: len(owned), label]])
    return Table(cells, columns, data.names[: len(owned)], source=f"the features of {data.source}"), {}, {}


def of_modality(key: str) -> tuple[ModelView, ModelView]:
    given, name = Need(f"the input '{key}'", lambda setup: key in setup.inputs), key.replace(" ", "-")
    return (
        ModelView(f"{name}-images", f"{key.capitalize()}: features", partial(galleries.images, key=key), given),
        ModelView(
            f"{name}-reconstruction", f"{key.capitalize()}: rebuilt", partial(galleries.reconstruction, key=key), given
        ),
    )


BUFFET = ModelView("buffet", "Buffet", ownership.buffet)
FEATURES = of_features(
    name="features",
    title="Latent features (IBP)",
    about="Finds the parts that images or objects are made of, however many there are.",
    assumes="Ownership had an Indian buffet process prior. Features were zero-mean Gaussian under the "
    "linear-Gaussian likelihood, and Bernoulli(φ) or Ising under noisy-OR.",
    citation="Griffiths & Ghahramani (2011); Austerweil & Griffiths (2011), Cognitive Psychology 63, 173-209",
    stimuli="images",
    params=FeatureParams,
    build=build,
    views=(
        IMAGES,
        *of_modality("modality"),
        TEST,
        REBUILT,
        OWNERSHIP,
        BUFFET,
        COUNT,
        BEST,
        ModelView("rivals", "Beside PCA and ICA", galleries.rivals),
        *of_modality("modality 2"),
        *of_modality("modality 3"),
    ),
    inputs={**TEST_ROWS, "modality": "the same items through another sense; it can be given several times"},
    repeatable=("modality",),
    handover=Handover(
        "Use these parts in a hierarchy",
        "Take the features that were found, and the labels, to Category hierarchy.",
        "category-hierarchy",
        as_parts,
        LABELLED,
    ),
)
