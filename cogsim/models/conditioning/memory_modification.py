"""The memory-modification model: latent causes in time, each with its own associative weights.

The cause z of a trial at time t has a temporal CRP prior. Each cause makes the cues x from a Gaussian, and has
weights w that predict the outcome y:

    P(z = k) ∝ Σ (t − t′)^−g over the cause's earlier trials,   P(z is new) ∝ α,   y ~ Normal(wₖ · x, σ²ᵧ)

After the outcome, the learner alternates two steps, for as long as there is time before the next trial:

    qₖ ∝ P(z = k) p(x | k) p(y | x, wₖ),      wₖ ← wₖ + η qₖ (y − wₖ · x) x

The trial then goes to the cause with the largest qₖ. The response is Φ((the expected outcome − θ) / λ).

Source: Gershman, Monfils, Norman & Niv (2017). memory_modification_learner.py computes this, experiment.py gives each
group its own learner, and the views are in views.py.
"""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from cogsim.data.table import Table
from cogsim.engine.protocol import Inputs, ModelView, Scene
from cogsim.engine.summary import Result, Sample
from cogsim.errors import plural
from cogsim.figures import Figure
from cogsim.models.conditioning import views
from cogsim.models.conditioning.declarations import conditioning_views
from cogsim.models.conditioning.experiment import ConditioningExperiment, ExperimentState
from cogsim.models.conditioning.memory_modification_learner import MemoryModificationLearner
from cogsim.models.conditioning.params import MemoryModificationParams
from cogsim.models.conditioning.rescorla_wagner import RESCORLA_WAGNER


class MemoryModification(ConditioningExperiment[MemoryModificationLearner]):
    """A conditioning experiment whose results also have each trial's conditioned response and its cause."""

    def __init__(self, data: Table, inputs: Inputs, params: MemoryModificationParams) -> None:
        super().__init__(data, inputs, params, learner=MemoryModificationLearner, uses_time=True)
        if unlearnt := sum(learner.count_unlearnt_trials() for learner in self.learners):
            self.notes.append(
                f"Nothing is learnt from {plural(unlearnt, 'trial')}, since the next comes within half a unit of time "
                "and each update takes one unit. Give the times in a smaller unit."
            )

    def responses(self, state: ExperimentState) -> np.ndarray:
        return self.learners[0].response_to(self.predictions(state))

    def summarise(self, state: ExperimentState, sample: Sample) -> Mapping[str, Result]:
        responses, causes = self.responses(state), np.empty(len(self.data), int)
        for learner, rows in zip(self.learners, self.trials.rows, strict=True):
            causes[rows] = [record.cause for record in learner.records]
        trial_axis = ("trial", self.data.row_names)
        return {
            **super().summarise(state, sample),
            "conditioned_response": Result(lambda: responses, trial_axis),
            "causes": Result(lambda: causes[: len(responses)], trial_axis),
        }


def conditioned_response_figure(scene: Scene[MemoryModification, ExperimentState]) -> Figure:
    """Draw each group's conditioned response on each trial, which magnifies small expectations near the threshold."""
    return views.curves_figure(scene, "Conditioned response", "response", scene.algorithm.responses(scene.state))


def tests_figure(scene: Scene[MemoryModification, ExperimentState]) -> Figure:
    """Draw the conditioned response on each test trial."""
    return views.bars_figure(scene, "conditioned response", scene.algorithm.responses(scene.state))


MEMORY_MODIFICATION = replace(
    RESCORLA_WAGNER,
    name="memory-modification",
    title="Latent causes in time",
    about="Uses the time between trials to decide whether to change an old memory or to make a new one.",
    assumes="Causes had a Chinese restaurant process prior in which each earlier trial counted for (the time since "
    "it)^−g. Each cause made the cues from a Gaussian, and had its own associative weights, which began at 0. The "
    "conditioned response was Φ((expected outcome − θ) / λ).",
    citation="Gershman, Monfils, Norman & Niv (2017), eLife 6, e23763",
    params=MemoryModificationParams,
    build=MemoryModification,
    views=(
        ModelView("conditioned", "Conditioned response", conditioned_response_figure),
        ModelView("causes", "Causes by trial", views.causes_figure),
        *(replace(view, draw=tests_figure) if view.name == "tests" else view for view in conditioning_views()),
    ),
    uses_time=lambda params: True,
)
