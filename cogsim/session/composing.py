"""What the composer offers for a model: its priors, each column's likelihoods and its algorithms.

An option is ruled out by trying it. The reason that is shown is therefore the very error that a run would give.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from cogsim import progress
from cogsim.engine.params import ParameterSpec
from cogsim.engine.setup import Setup
from cogsim.errors import InputError
from cogsim.parts import column_kinds
from cogsim.parts.partition_priors import BY_NAME

MAX_COLUMNS_LISTED = 60
ALGORITHM_TITLES = {
    "gibbs": "Gibbs sampling",
    "exact": "Exact sum",
    "local-map": "Local MAP",
    "particle": "Particle filter",
}
KIND_TITLES = {
    "categorical": "Categories (Dirichlet)",
    "count": "Counts (Gamma-Poisson)",
    "continuous": "Continuous (Gaussian)",
    "time": "None: it is the time",
}


class Option(NamedTuple):
    title: str
    changes: Mapping[str, Any]  # to the model's parameters
    is_chosen: bool
    reason_against: str  # empty if it can be chosen


class Choice(NamedTuple):
    """One thing to be chosen, such as the prior or one column's likelihood."""

    title: str
    options: list[Option]
    hint: str = ""


class Offer(NamedTuple):
    """All the choices for one set-up. The model may have only one algorithm, or a fixed likelihood."""

    prior: Choice
    algorithm: Choice | None
    columns: list[Choice]
    columns_left_out: int


def refusal_of(setup: Setup, changes: Mapping[str, Any]) -> str:
    """Return why the model cannot run with these changes, or "" if it can. No prior is estimated, to save time."""
    progress.report()
    specs = setup.params.specs()
    unestimated = {name: specs[name].words[1] for name, value in setup.params if value == "estimate"}
    try:
        setup.changed({**unestimated, **changes}).algorithm()
    except InputError as error:
        return str(error)
    return ""


def choice_of(setup: Setup, spec: ParameterSpec, titles: Mapping[str, str], present_refusal: str) -> Choice:
    """Return a parameter's options. A fault that the present set-up has too is not held against any of them."""
    options = []
    for word, title in titles.items():
        is_chosen = dict(setup.params)[spec.name] == word
        reason = "" if is_chosen else refusal_of(setup, {spec.name: word})
        options.append(Option(title, {spec.name: word}, is_chosen, "" if reason == present_refusal else reason))
    return Choice(spec.control.label.capitalize(), options)


def choice_for_column(setup: Setup, index: int, present_refusal: str) -> Choice:
    """Return the likelihoods that one column could have."""
    assert setup.model.parts is not None
    data, heading = setup.data, setup.data.column_names[index]
    given = column_kinds.kinds_in(dict(setup.params)[column_kinds.NAME])
    declared = data.columns[index].modelled_as
    present = given.get(heading, declared)
    others = {name: kind for name, kind in given.items() if name != heading and name in data.column_names}
    options = []
    for kind in setup.model.parts.column_kinds:
        changes = {
            column_kinds.NAME: column_kinds.kinds_as_text(others | ({} if kind == declared else {heading: kind}))
        }
        reason = "" if kind == present else column_kinds.reason_against_kind(data, index, kind)
        # Whether a column can become the time depends on the other parts too.
        if kind == "time" and present != "time" and not reason:
            reason = refusal_of(setup, changes)
        options.append(Option(KIND_TITLES[kind], changes, kind == present, "" if reason == present_refusal else reason))
    values = data.values[:, index]
    could_be_counts = present == "continuous" and not column_kinds.reason_against_kind(data, index, "count")
    hint = "Whole numbers from 0. Are they counts?" if could_be_counts and not np.isnan(values).all() else ""
    return Choice(heading, options, hint)


def offer_for(setup: Setup) -> Offer:
    """Return the parts that this set-up's model could be built from, with the reason against any that it cannot."""
    parts, prior = setup.model.parts, setup.params.spec_for("chooses prior")
    assert parts is not None and prior is not None
    present_refusal = refusal_of(setup, {})
    # A prior that needs an order is listed for every model, so that the user can read why it is not on offer.
    priors = {name: kind.title for name, kind in BY_NAME.items() if name in prior.words or not kind.exchangeable}
    algorithm = setup.params.spec_for("chooses algorithm")
    column_count = len(setup.data.columns) if parts.column_kinds else 0
    return Offer(
        choice_of(setup, prior, priors, present_refusal),
        None
        if algorithm is None
        else choice_of(setup, algorithm, {word: ALGORITHM_TITLES[word] for word in algorithm.words}, present_refusal),
        [choice_for_column(setup, index, present_refusal) for index in range(min(column_count, MAX_COLUMNS_LISTED))],
        max(column_count - MAX_COLUMNS_LISTED, 0),
    )
