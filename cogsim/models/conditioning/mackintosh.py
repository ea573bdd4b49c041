"""Mackintosh's model of attention, in which the best predictor of the outcome is learnt about fastest.

Each cue has a weight w and an associability α. Given the cues x, the learner expects the outcome w · x. After the
outcome y, each cue that was present learns from its own error, and competes with the other cues for attention:

    w ← w + η α x (y − w x),   α ← α + θ (|y − what the others predicted| − |y − w x|)

η is the learning rate and θ the attention rate. α is kept from 0.1 to 1.

Source: Mackintosh (1975), with the exact rule for α of Le Pelley et al. (2016). The equations are in
compiled/learners/attention.py: see `MackintoshRule` and `mackintosh_associability`.
"""

from dataclasses import replace
from functools import partial

from cogsim.engine.protocol import ModelView
from cogsim.models.conditioning import attention, params, views
from cogsim.models.conditioning.declarations import conditioning_views
from cogsim.models.conditioning.rescorla_wagner import RESCORLA_WAGNER

MACKINTOSH = replace(
    RESCORLA_WAGNER,
    name="mackintosh",
    title="Mackintosh",
    about="Learns which cues predict an outcome, and comes to attend to those that predict it best.",
    assumes="Each cue learnt from its own error in proportion to its associability, which rose if it predicted better "
    "than the other cues, fell if it predicted worse, and was kept from 0.1 to 1 (the rule of Le Pelley et al., 2016).",
    citation="Mackintosh (1975), Psychological Review 82, 276-298",
    params=params.MackintoshParams,
    build=partial(attention.attention_experiment, learner=attention.Mackintosh),
    views=conditioning_views(
        ModelView("associability", "Associability", views.associability_figure),
        ModelView("weights", "Weights", views.weights_figure),
    ),
)
