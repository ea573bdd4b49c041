"""Is the domain finite? A view of the belief in each family of prior, as the items arrive."""

import numpy as np

from cogsim import compiled
from cogsim.analysis.draws_used import draws_to_average
from cogsim.engine.protocol import ModelView, Need
from cogsim.engine.summary import Sample, cached_on_summary
from cogsim.figures import Axis, Figure, Mark, Text
from cogsim.models.clusters.gibbs import GibbsMixture
from cogsim.models.clusters.views.scenes import MixtureScene
from cogsim.models.drawing.shared_views import counting_axis, curve, summary_caption
from cogsim.parts.hyperparameters import HyperparameterValues
from cogsim.parts.partition_priors import FAMILIES, DeclaredPrior, MixtureOfFiniteMixtures

TITLE = "Is the domain finite?"
LABELS = {"crp": "infinite (CRP)", "pitman-yor": "infinite (Pitman-Yor)", "finite": "finite"}
TONES = {"crp": 0, "pitman-yor": 1, "finite": 2}
MAX_ASSIGNMENTS, MIN_DRAWS = 200_000, 16  # the most items × draws that a chain's curve is averaged over


def beliefs_given_draws(prior: DeclaredPrior, sample: Sample) -> np.ndarray:
    """Return items × families: P(family | the clusters of the items up to each), averaged over a chain's draws."""
    draws = sample.all_pooled()
    draw_count, items = draws["assignment"].shape
    kept = draws_to_average(np.arange(draw_count), max(MAX_ASSIGNMENTS // items, MIN_DRAWS))
    values = HyperparameterValues(prior.hyperparameters)
    beliefs = np.zeros((items, len(FAMILIES)))
    compiled.samplers.family_beliefs.add_beliefs_along_partitions(
        prior.compiled(values),
        values.array,
        np.stack([draws[name][kept] for name in values], axis=1),
        draws["assignment"][kept].astype(np.int64),
        np.zeros(items + 1, dtype=np.int64),
        np.zeros(len(FAMILIES)),
        beliefs,
    )
    return beliefs / len(kept)


def answer_in_words(beliefs: np.ndarray) -> str:
    first, last = beliefs[[0, -1], FAMILIES.index(MixtureOfFiniteMixtures)]
    return f"P(finite) is {last:.2f}, and began at {first:.2f}"


def families_figure(scene: MixtureScene) -> Figure:
    """Draw the probability of each family of prior against the number of items that have been taken in.

    A learner's curve rests only on the items so far. A Markov chain has seen them all, so its curve takes the clusters
    that all the items suggest, and asks what the first so many of those would say about the family.
    """
    algorithm, summary = scene.algorithm, scene.summary
    caption = summary_caption(scene)
    beliefs = np.full((1, len(FAMILIES)), 1 / len(FAMILIES))
    if not isinstance(algorithm, GibbsMixture):
        beliefs = algorithm.family_beliefs(scene.state)
    elif summary:
        along_draws = cached_on_summary(summary, TITLE, lambda: beliefs_given_draws(algorithm.prior, summary.sample))
        beliefs = np.vstack([beliefs, along_draws])
        caption += ". The clusters are inferred from all the items"
    marks: list[Mark] = []
    for family, probabilities in zip(FAMILIES, beliefs.T, strict=True):
        marks += curve(np.arange(len(beliefs)), probabilities, TONES[family.name], LABELS[family.name])
    marks.append(Text(np.array([0.02 * len(algorithm.data)]), np.array([1.06]), [answer_in_words(beliefs)], "right"))
    x = counting_axis("items so far", len(algorithm.data), first=0)
    return Figure(TITLE, x, Axis("P(family of prior)", (-0.025, 1.12)), marks, caption)


FAMILY_BELIEFS = ModelView(
    "families", TITLE, families_figure, Need("prior=learn", lambda setup: setup.params.prior == "learn")
)
