"""The model of multiple causes."""

from dataclasses import replace
from functools import partial

from cogsim.models.conditioning import causes, params
from cogsim.models.conditioning.experiment import Experiment
from cogsim.models.conditioning.latent_cause import LATENT_CAUSE

MULTIPLE_CAUSES = replace(
    LATENT_CAUSE,
    name="multiple-causes",
    title="Multiple causes",
    about="Explains each trial by several hidden causes at once, each of which brings on some cues or the outcome.",
    assumes="Causes had an Indian buffet process prior, Bernoulli(φ) links to events, and a noisy-OR likelihood.",
    citation="After Courville, Daw & Touretzky (2006), Trends in Cognitive Sciences 10, 294-300",
    params=params.MultipleCauseParams,
    build=partial(Experiment, learner=causes.MultipleCauses, binary=True),
    compiled_with="features",
)
