"""The multiple-causes model of conditioning.

The model assumes that several hidden causes can be active on one trial, as chosen by an Indian buffet process with
parameter α. Each cause is linked to each event (a cue or the outcome) with probability φ. If k active causes are linked
to an event, it occurs with the noisy-OR probability

    P(event) = 1 − (1 − ε)(1 − λ)ᵏ

λ is a cause's efficacy, and ε is the probability of an event with no cause. The response is this probability for the
outcome, averaged over the posterior.

Source: after Courville, Daw & Touretzky (2006), whose causes act through sigmoid units instead. The inference is
`MultipleCauseLearner` in cause_learners.py, which runs the sampler of models/features/ on every trial (see
per_trial_mcmc.py). experiment.py gives each group its own learner, and the views are in views.py.
"""

from dataclasses import replace
from functools import partial

from cogsim.engine.protocol import ModelView
from cogsim.models.conditioning import cause_learners, params, views
from cogsim.models.conditioning.declarations import conditioning_views
from cogsim.models.conditioning.experiment import ConditioningExperiment
from cogsim.models.conditioning.rescorla_wagner import RESCORLA_WAGNER

MULTIPLE_CAUSES = replace(
    RESCORLA_WAGNER,
    name="multiple-causes",
    title="Multiple causes",
    about="Explains each trial by several hidden causes at once, each of which brings on some cues or the outcome.",
    assumes="Causes had an Indian buffet process prior, Bernoulli(φ) links to events, and a noisy-OR likelihood.",
    citation="After Courville, Daw & Touretzky (2006), Trends in Cognitive Sciences 10, 294-300",
    params=params.MultipleCauseParams,
    build=partial(ConditioningExperiment, learner=cause_learners.MultipleCauseLearner, binary=True),
    views=conditioning_views(ModelView("causes", "Causes by trial", views.causes_figure)),
)
