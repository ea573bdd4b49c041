"""The latent-cause model of conditioning.

The model assumes that each trial has one hidden cause, and that trials are assigned to causes by a Chinese restaurant
process with concentration α. Stickiness adds further weight to the previous trial's cause. Each cause has its own
probability of producing each cue and the outcome, with a Beta(β, β) prior. The response to the cues x weighs each
cause k by how well it explains them:

    P(outcome | x) = Σₖ P(k | x) P(outcome | k)

Source: Gershman, Blei & Niv (2010). This is a mixture model whose items are trials, so the learners in
cause_learners.py reuse the algorithms in models/clusters/. experiment.py gives each group its own learner, and the
views are in views.py.
"""

from dataclasses import replace
from functools import partial

from cogsim.engine.protocol import ModelView
from cogsim.models.conditioning import cause_learners, params, views
from cogsim.models.conditioning.declarations import conditioning_views
from cogsim.models.conditioning.experiment import ConditioningExperiment
from cogsim.models.conditioning.rescorla_wagner import RESCORLA_WAGNER

LATENT_CAUSE = replace(
    RESCORLA_WAGNER,
    name="latent-cause",
    title="Latent cause",
    about="Sorts trials by their hidden cause, so that extinction can be new learning and not forgetting.",
    assumes="Causes had a Chinese restaurant process prior, and each cue and the outcome a chance under a Beta(β, β) "
    "prior for each cause.",
    citation="Gershman, Blei & Niv (2010), Psychological Review 117, 197-209",
    params=params.LatentCauseParams,
    build=partial(ConditioningExperiment, learner=cause_learners.build_latent_cause_learner, binary=True),
    views=conditioning_views(ModelView("causes", "Causes by trial", views.causes_figure)),
)
