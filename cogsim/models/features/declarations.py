"""The models of latent features."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from cogsim.data.columns import Column
from cogsim.data.table import Table
from cogsim.engine.protocol import Algorithm, Handover, Inputs, Model, Need, Scene, View
from cogsim.errors import InputError
from cogsim.models.features import galleries, label_views, views
from cogsim.models.features.categories import CategoryFeatures
from cogsim.models.features.gibbs import GibbsFeatures
from cogsim.models.features.params import CategoryParams, FeatureParams, RuleParams, TransformedParams
from cogsim.models.features.particles import FeatureFilter
from cogsim.models.features.rules import FeatureRules
from cogsim.models.features.transformed import TransformedFeatures
from cogsim.models.labelling import label_in


def build(data: Table, inputs: Inputs, params: FeatureParams) -> Algorithm[Any]:
    return (FeatureFilter if params.algorithm == "particle" else GibbsFeatures)(data, inputs, params)


def as_parts(setup: Any, scene: Scene, views: Sequence[str]) -> tuple[Table, Inputs, Mapping[str, Any]]:
    """Each item as the features that it has in the best sample, with its label."""
    data = setup.data
    if not (scene.summary and (owned := scene.summary["ownership"]).size):
        raise InputError("There are no features yet. Play the sampler first.")
    label = label_in(data) or 0
    columns = (
        *(Column(f"feature {k + 1}", "categorical") for k in range(owned.shape[1])),
        replace(data.columns[label], role="label"),
    )
    cells = np.column_stack([owned, data.values[: len(owned), label]])
    return Table(cells, columns, data.names[: len(owned)], source=f"the features of {data.source}"), {}, {}


def of_modality(key: str) -> tuple[View, View]:
    given, name = Need(f"the input '{key}'", lambda setup: key in setup.inputs), key.replace(" ", "-")
    return (
        View(f"{name}-images", f"{key.capitalize()}: features", partial(galleries.images, key=key), given),
        View(
            f"{name}-reconstruction", f"{key.capitalize()}: rebuilt", partial(galleries.reconstruction, key=key), given
        ),
    )


TESTED = Need(
    "test rows, and a likelihood other than occlusion",
    lambda setup: "test" in setup.inputs and setup.params.likelihood != "occlusion",
)
LABELLED = Need("a label column", lambda setup: label_in(setup.data) is not None)
IMAGES = View("images", "Feature images", galleries.images)
TEST = View("test", "Test rows", views.novelty, TESTED)
REBUILT = View("reconstruction", "Reconstructions", galleries.reconstruction)
OWNERSHIP = View("ownership", "Ownership", views.ownership)
BUFFET = View("buffet", "Buffet", views.buffet)
COUNT = View("count", "Number of features", views.count)
BEST = View("best", "Best feature images", galleries.best)
LABELS = View("labels", "Predicted labels", label_views.labels, LABELLED)
TEST_ROWS = {"test": "new images or rows, whose probability is found"}
# Drawn parts may be of any size, and a chain that takes whole drawings for features leaves them by recombining.
DRAWING = {"likelihood": "noisy-or", "phi": "learn", "split_merge": 60}
of_features = partial(Model, family="Features", drawing=DRAWING, kernels_of="features")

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
        View("rivals", "Beside PCA and ICA", galleries.rivals),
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
TRANSFORMED_FEATURES = of_features(
    name="transformed-features",
    title="Transformed features",
    about="Finds parts that move, turn, grow or hide one another from image to image.",
    assumes="Ownership had an Indian buffet process prior, masks were Bernoulli(φ), and placements were uniform.",
    citation="Austerweil & Griffiths (2010), NIPS 23; Hu, Zhai, Williamson & Boyd-Graber (2012), ICML",
    stimuli="images",
    params=TransformedParams,
    build=TransformedFeatures,
    views=(IMAGES, View("placements", "Placed features", galleries.placements), TEST, OWNERSHIP, REBUILT, COUNT, BEST),
    inputs=TEST_ROWS,
    drawing={},
    kernels_of="transformed-features",
)
CATEGORY_FEATURES = of_features(
    name="category-features",
    title="Category features",
    about="Finds categories and features together, and so which features tell the categories apart.",
    assumes="Categories had a Chinese restaurant process prior, and each one's rates of owning features a "
    "hierarchical beta process prior.",
    citation="After Austerweil & Griffiths (2013), Psychological Review 120, 817-851; Thibaux & Jordan (2007)",
    stimuli="labelled images",
    params=CategoryParams,
    build=CategoryFeatures,
    views=(
        View("members", "Objects by category", label_views.members),
        IMAGES,
        View("profiles", "What tells them apart", label_views.profile),
        LABELS,
        OWNERSHIP,
        REBUILT,
        COUNT,
        BEST,
    ),
)
FEATURE_RULES = of_features(
    name="feature-rules",
    title="Rules over features",
    about="Finds the parts of labelled objects, and a short rule over those parts that gives the label.",
    assumes="Ownership had an Indian buffet process prior. Each feature entered each term of a rule in disjunctive "
    "normal form with probability ρ.",
    citation="After Goodman, Tenenbaum, Feldman & Griffiths (2008), Cognitive Science 32, 108-154",
    stimuli="labelled images",
    params=RuleParams,
    build=FeatureRules,
    views=(View("rule", "The rule", label_views.wording), IMAGES, LABELS, OWNERSHIP, REBUILT, COUNT, BEST),
)
