"""The latent-cause model of conditioning.

The model assumes that each trial has one hidden cause, and that trials are assigned to causes by a Chinese restaurant
process with concentration α. The parameter `prior` chooses another prior over partitions. Each cause has its own
probability of producing each cue and the outcome, with a Beta(β, β) prior. The response to the cues x weighs each
cause k by how well it explains them:

    P(outcome | x) = Σₖ P(k | x) P(outcome | k)

Source: Gershman, Blei & Niv (2010). This is a mixture model whose items are trials, so the learners in
cause_learners.py reuse the algorithms in models/clusters/. experiment.py gives each group its own learner, and the
views are in views.py.
"""

from dataclasses import replace
from typing import Any

from cogsim.data.table import Table
from cogsim.engine.protocol import Inputs, ModelView
from cogsim.models.conditioning import cause_learners, views
from cogsim.models.conditioning.declarations import conditioning_views
from cogsim.models.conditioning.experiment import ConditioningExperiment
from cogsim.models.conditioning.params import LatentCauseParams
from cogsim.models.conditioning.rescorla_wagner import RESCORLA_WAGNER
from cogsim.models.drawing.shared_views import diagram_view
from cogsim.parts.descriptions import Likelihood, PartitionParts
from cogsim.parts.partition_priors import notes_on_prior, uses_time


def build(data: Table, inputs: Inputs, params: LatentCauseParams) -> ConditioningExperiment[Any]:
    learner = cause_learners.build_latent_cause_learner
    experiment = ConditioningExperiment(data, inputs, params, learner=learner, binary=True, uses_time=uses_time(params))
    experiment.notes += notes_on_prior(params)
    return experiment


EVENTS = Likelihood(
    "Each cue, and the outcome",
    "",
    (r"\theta_k \sim \mathrm{Beta}(\beta, \beta), \quad x_i \sim \mathrm{Bernoulli}(\theta_{z_i})",),
    "xᵢ",
    "θₖ",
    {"beta": "β"},
    "cues and outcome",
)
PARTS = PartitionParts(
    likelihoods=lambda params, data: [(EVENTS, ())], partitioned="The trials' causes", item="trial", cluster="cause"
)
LATENT_CAUSE = replace(
    RESCORLA_WAGNER,
    name="latent-cause",
    title="Latent cause",
    about="Sorts trials by their hidden cause, so that extinction can be new learning and not forgetting.",
    assumes="Each cue and the outcome had a chance under a Beta(β, β) prior for each cause.",
    citation="Gershman, Blei & Niv (2010), Psychological Review 117, 197-209",
    params=LatentCauseParams,
    build=build,
    views=(*conditioning_views(ModelView("causes", "Causes by trial", views.causes_figure)), diagram_view(PARTS)),
    parts=PARTS,
    uses_time=uses_time,
)
