"""The Pearce-Hall model of attention in its hybrid form, in which a cue is learnt about fastest after a surprise.

Each cue has a weight w and an associability α. Given the cues x, the learner expects the outcome w · x. After the
outcome y, each cue that was present is updated from the error δ = y − w · x, which they share:

    w ← w + η α x δ,   α ← (1 − θ) α + θ |δ|

η is the learning rate and θ the attention rate. The rule for w is Rescorla and Wagner's, which makes it a hybrid.

Source: Pearce & Hall (1980), with the running mean of Pearce, Kaye & Hall (1982). The equations are in
compiled/learners/attention.py: see `PearceHallRule` and `pearce_hall_associability`.
"""

from dataclasses import replace
from functools import partial

from cogsim.models.conditioning import attention, params
from cogsim.models.conditioning.mackintosh import MACKINTOSH

PEARCE_HALL = replace(
    MACKINTOSH,
    name="pearce-hall",
    title="Pearce-Hall",
    about="Learns which cues predict an outcome, and attends to those whose outcomes have lately been surprising.",
    assumes="In this hybrid form, weights moved by the learning rate times the cue's associability times the "
    "prediction error, and associability was a running mean of the absolute error.",
    citation="Pearce & Hall (1980), Psychological Review 87, 532-552",
    params=params.AttentionParams,
    build=partial(attention.attention_experiment, learner=attention.PearceHall),
)
