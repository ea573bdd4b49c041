"""Set-ups that differ from another in one thing: a parameter, the algorithm, the seed or the model."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from typing import Any

from cogsim.engine.chain_set import ChainSet
from cogsim.engine.protocol import Model
from cogsim.engine.setup import Setup
from cogsim.errors import InputError, unknown_name_error

SEED = "seed"
LEFT_TO_THE_MODEL = ("learn", "auto", "estimate")


def varied(setup: Setup, name: str, value: Any, values: Sequence[Any]) -> Setup:
    """Return the set-up with this value for the seed or a parameter, as one of several runs that have all the `values`.

    A value may be text such as 'particle with particles=1', which also sets a parameter that only it uses.
    """
    if name == SEED:
        return replace(setup, seed=value)
    specs = setup.params.specs()
    if name not in specs:
        raise unknown_name_error("parameter", name, [*specs, SEED])
    if specs[name].control.purpose != "chooses algorithm":
        return setup.changed({name: value})
    algorithm, further = split_further_settings(value)
    return setup.changed({**held_across_algorithms(setup, name, tuple(values)), name: algorithm, **further})


def split_further_settings(value: Any) -> tuple[Any, dict[str, str]]:
    """Split text such as 'particle with particles=1' into its first word and the parameters that it sets."""
    first, _, rest = str(value).partition(" with ")
    settings = [each.partition("=") for each in rest.split(" and ") if each.strip()]
    if not all(equals for _, equals, _ in settings):
        raise InputError(f"'{value}' should read like 'particle with particles=1'.")
    return first.strip(), {name.strip(): text.strip() for name, _, text in settings}


@lru_cache(maxsize=8)  # each of the runs asks
def held_across_algorithms(setup: Setup, name: str, values: tuple[Any, ...]) -> dict[str, Any]:
    """Return values for the parameters that these algorithms would treat differently, so that all have one prior.

    A Markov chain can learn a hyperparameter, or sample missing cells, where a one-pass algorithm cannot. All then get
    the value that the one-pass algorithm would use or, if it has none, the one from which the chain starts to learn.
    """
    open_names = [each for each, value in setup.params if value in LEFT_TO_THE_MODEL]
    of_chains: list[dict[str, Any]] = []
    of_one_pass: list[dict[str, Any]] = []
    cannot_learn = False
    for algorithm in dict.fromkeys([dict(setup.params)[name], *(split_further_settings(each)[0] for each in values)]):
        try:
            chains = ChainSet(replace(setup.changed({name: algorithm}), chains=1))
        except InputError as error:
            cannot_learn |= dict(setup.params).get(error.parameter or "") == "learn"
            continue
        (of_one_pass if chains.algorithm.one_pass else of_chains).append(chains.resolved_params())
    held = {}
    for each in open_names:
        found = [resolved[each] for resolved in (*of_one_pass, *of_chains) if each in resolved]
        is_learnt_by_some = dict(setup.params)[each] == "learn" and (cannot_learn or (of_one_pass and of_chains))
        if found and (is_learnt_by_some or any(other != found[0] for other in found)):
            held[each] = found[0]
    if cannot_learn and held:  # the algorithms that refused have yet to be compared with the rest
        with suppress(InputError):
            held |= held_across_algorithms(setup.changed(held), name, values)
    return held


def transfer_setup(original: Setup, model: Model) -> Setup:
    """Return the settings for running `model` on the stimuli that another model has in `original`.

    A model of the same family also gets the other input tables that it can use, such as test rows, and the range of x
    that is used for training. A model with the same class of parameters gets all their values. Any other parameter has
    its default.
    """
    inputs = {}
    training_range = {}
    if model.family == original.model.family:
        inputs = {role: table for role, table in original.inputs.items() if model.role_of(role) in model.inputs}
        training_range = {name: getattr(original.params, name) for name in model.training_range or ()}
    params = original.params if model.params is original.model.params else model.params.parse(training_range)
    return Setup(model, original.data, params, inputs)


def under_fitted_model(setup: Setup, name: str, find_model: Callable[[str], Model]) -> Setup:
    """Return the set-up of another of the models that were fitted to a run's participant, at its fitted values."""
    participant = setup.participant
    if participant is None or name == participant.own_fit:
        return setup
    fit = participant.fit_named(name)
    model = find_model(fit.model)
    inputs = {role: table for role, table in setup.inputs.items() if model.role_of(role) in model.inputs}
    other = Setup(model, setup.data, model.params.parse(fit.params), inputs, setup.seed, setup.chains)
    return other.with_participant(replace(participant, own_fit=name))


def under_another_model(setup: Setup, model: Model) -> Setup:
    """Return the set-up in which another model meets the same stimuli, in the same order and with the same seed."""
    if model is setup.model:
        return setup
    other = transfer_setup(setup, model)
    presentation = {}
    for purpose in ("counts blocks", "seeds order"):
        if (ours := setup.params.spec_for(purpose)) and (theirs := other.params.spec_for(purpose)):
            presentation[theirs.name] = dict(setup.params)[ours.name]
    return replace(other.changed(presentation), seed=setup.seed, chains=setup.chains)
