"""Describing a study in a paragraph, for the methods section of a paper."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from importlib.metadata import version
from typing import Any

import numpy as np

from cogsim import models
from cogsim.engine.convergence import chains_disagree, format_rhat
from cogsim.engine.params import ParameterSpec, as_text
from cogsim.engine.protocol import Algorithm
from cogsim.engine.reporting.methods_paragraph import DIAGNOSTICS_CITATION, describe_tempering
from cogsim.engine.setup import Setup
from cogsim.errors import plural, quoted_list
from cogsim.fitting.learners import count_of_orders
from cogsim.fitting.settings import BoundsForEach, DeclaredBounds
from cogsim.studies.declaration import Declaration
from cogsim.studies.fits.fit_methods import describe_fit, describe_recovery
from cogsim.studies.fits.participants import AS_RECORDED
from cogsim.studies.posterior_checks import REPLICATED_DATA_SETS
from cogsim.studies.results import Results
from cogsim.studies.stimuli_in_words import describe_stimuli
from cogsim.studies.study import Study, params_for_model, varied_values

SPECIAL_VALUE_PHRASES = {
    "= auto": "set automatically",
    "= learn": "learnt",
}  # how to describe values that are not numbers
ORDER_PHRASES = {
    "given": "in the order given",
    "shuffled": "in an order of its own",
    "all": "in one of all possible orders",
}


def describe_study(study: Study, results: Results) -> str:
    """Return a study's methods paragraph. It describes only the models that gave results, and is empty if none did."""
    setups = representative_setups(study, results)
    if not setups:
        return ""
    aim, *procedure = PROCEDURES[study.declared.kind](study, results)
    sentences = [f"We used cogsim {version('cogsim')} to {aim}."]
    for name in setups:
        sentences += describe_model(study, name, setups)
    sentences += [*procedure, describe_convergence(results), f"The random seed was {study.declared.seed}."]
    if results.failures:
        sentences.append(f"Of {results.cells:,} cells, {len(results.failures):,} failed and were left out.")
    return " ".join(filter(None, sentences))


def describe_convergence(results: Results) -> str:
    """Report the largest R-hat of any run, or return '' if the study has no Markov chains."""
    rhats = results.rhat_by_cell.values()
    if not rhats:
        return ""
    sentence = f"The largest rank-normalised R-hat of any run was {format_rhat(max(rhats))} ({DIAGNOSTICS_CITATION})."
    noun = "fit" if "fits" in results.tables else "cell"
    if unconverged := sum(map(chains_disagree, rhats)):
        sentence += f" The chains had not converged in {unconverged:,} of {plural(len(rhats), noun)}."
    return sentence


def representative_setups(study: Study, results: Results) -> dict[str, list[Setup]]:
    """Return, for each model that gave results, enough of its set-ups to describe it in the methods paragraph.

    They are keyed by the study's name for the model. There is one for each condition and each value of a varied
    parameter that is not continuous, such as an algorithm.
    """
    table = next(filter(None, map(results.tables.get, ("means", "fits", "comparison"))), None)
    if table is None:
        return {}
    specs = [
        spec for each in study.declared.models.values() for spec in models.find(each.model).params.specs().values()
    ]
    factors = ["model", *table.keys() & {"condition", *(spec.name for spec in specs if spec.kind != "number")}]
    combinations = zip(*(table[name] for name in factors), strict=True)
    setups = defaultdict(list)
    for (model, *_), cell in dict(zip(combinations, table["cell"], strict=True)).items():
        setups[model].append(results.setup_of(cell, 1))
    return setups


def describe_model(study: Study, name: str, setups_by_model: Mapping[str, Sequence[Setup]]) -> Iterator[str]:
    """Yield the sentences about the model that the study calls `name`: its assumptions, inference and settings."""
    declared, setups = study.declared, setups_by_model[name]
    model = setups[0].model
    algorithms = [setup.algorithm() for setup in setups]
    specs = model.params.specs()
    first_use = next(other for other in setups_by_model if declared.models[other].model == model.name)
    if first_use == name:
        yield f"The model '{name}' was cogsim's '{model.title}' ({model.citation}). {assumptions_in(setups)}"
    else:
        yield f"The model '{name}' was the same as '{first_use}', but for what follows."
        if assumptions_in(setups) != assumptions_in(setups_by_model[first_use]):
            yield assumptions_in(setups)
    # If an integer is fitted, such as a number of particles, the method differs from fit to fit.
    if not any(specs[key].kind == "integer" for key in declared.models[name].fit):
        yield " In other cells: ".join(dict.fromkeys(algorithm.method for algorithm in algorithms))
    if settings := describe_settings(declared, name, setups):
        yield f"Its settings were: {'; '.join(settings)}."
    if samplers := [algorithm for algorithm in algorithms if not algorithm.one_pass]:
        dropped = " or ".join(dict.fromkeys(describe_burn_in(each, declared.sweeps) for each in samplers))
        length = f"{plural(declared.chains, 'chain')} of {plural(declared.sweeps, 'sweep')}"
        yield f"Each run had {length}, of which the first {dropped} were discarded."
        yield from dict.fromkeys(map(describe_tempering, samplers))
    yield describe_averaging(declared, setups, algorithms)


def assumptions_in(setups: Sequence[Setup]) -> str:
    """Return a model's priors and likelihood in words, for each way in which it is put together in these set-ups."""
    return " In other cells: ".join(dict.fromkeys(setup.model.assumptions(setup) for setup in setups))


def describe_settings(declared: Declaration, name: str, setups: Sequence[Setup]) -> list[str]:
    """Return a phrase for each parameter of one model that had an effect: its value, or how it was varied or fitted."""
    model, declared_model = setups[0].model, declared.models[name]
    specs = model.params.specs()
    phrases = {}
    for key in dict.fromkeys(key for setup in setups for key in setup.params_in_effect()):
        if not specs[key].control.sampled_under or is_set_by_study(specs[key], declared):
            continue
        values = [each.params[key] for each in declared.conditions.values() if key in each.params]
        values += [dict(setup.params)[key] for setup in setups]
        texts = dict.fromkeys(as_text(value, 6) for value in values)
        phrase = f"= {' or '.join(texts)}"
        if len(texts) > 1:
            phrase += ", by condition"
        phrases[key] = SPECIAL_VALUE_PHRASES.get(phrase, phrase)
    for key, given in (params_for_model(model.name, declared.vary) | declared_model.vary).items():
        phrases[key] = f"varied over {', '.join(as_text(value) for value in varied_values(specs[key], given))}"
    phrases |= {key: describe_bounds(bounds) for key, bounds in declared_model.fit.items()}
    labels = {key: f"{specs[key].control.label} {specs[key].control.symbol}".strip() for key in phrases}
    return [f"{labels[key]} {phrase}" for key, phrase in phrases.items()]


def describe_bounds(bounds: DeclaredBounds) -> str:
    """Return a phrase on how a parameter was free: as one number, or with a number for each column."""
    if isinstance(bounds, BoundsForEach):
        return f"{describe_bounds(bounds.each)} for each column"
    if isinstance(bounds, list):
        return f"free for each column, between {', and between '.join(f'{low:g} and {high:g}' for low, high in bounds)}"
    return f"free between {bounds[0]:g} and {bounds[1]:g}"


def is_set_by_study(spec: ParameterSpec, declared: Declaration) -> bool:
    """Return whether the study overrides this parameter, because it decides itself how the stimuli are presented."""
    if spec.control.purpose == "seeds order" and declared.orders != "given" and declared.kind != "compare":
        return True
    return spec.control.purpose in AS_RECORDED and not declared.conditions


def describe_burn_in(algorithm: Algorithm[Any], sweeps: int) -> str:
    """Return, as text, how many of a chain's `sweeps` were discarded: the first half, or a longer warm-up."""
    warm_up = algorithm.warm_up_sweeps(algorithm.start(np.random.default_rng(0)))
    if warm_up >= sweeps:
        return f"{sweeps // 2:,} (too few: the warm-up lasts {warm_up:,})"
    return f"{max(sweeps // 2, warm_up):,}"


def describe_averaging(declared: Declaration, setups: Sequence[Setup], algorithms: Sequence[Algorithm[Any]]) -> str:
    """Return a sentence on the learners or orders that a model's predictions were averaged over, or "" if none."""
    if declared.kind == "simulate":
        return ""
    learners = plural(declared.learners, "learner")
    order_is_unknown = declared.conditions and declared.responses.data  # the table does not hold the trials
    if declared.kind == "compare" or not order_is_unknown or declared.orders == "given":
        is_averaged = any(each.random and (each.one_pass or declared.kind != "compare") for each in algorithms)
        return f"Its predictions were the mean of {learners}." if is_averaged else ""
    if declared.orders == "shuffled":
        return f"Its predictions were the mean of {learners}, each given the stimuli in a random order."
    order_count = count_of_orders(len(setups[0].data))
    orders = f"{order_count:,} orders" if len(declared.conditions) == 1 else "orders"
    return f"Its predictions were the mean over all {orders} of the stimuli."


def describe_simulation(study: Study, results: Results) -> Iterator[str]:
    """Yield the words that complete "We used cogsim to…" for a simulation, and then the sentences on its procedure."""
    declared, means = study.declared, results.tables["means"]
    count = "one learner for every order" if declared.orders == "all" else plural(declared.learners, "learner")
    if declared.orders == "given" and declared.learners > 1 and not study.first_release_defaults:
        are_certain = [cell.leaves_nothing_to_chance for cell in study.cells()]
        if all(are_certain):
            count = "one deterministic learner"
        elif any(are_certain):
            count += ", or one of a deterministic model,"
    yield f"simulate {count} per cell{describe_stimuli(study)}"
    yield (
        f"Each learner met the stimuli {ORDER_PHRASES[declared.orders]}, and had the same seed and order in every cell."
    )
    averaging = f", averaged over {declared.block} rows at a time" if declared.block > 1 else ""
    yield f"We measured {quoted_list(list(dict.fromkeys(means['measure'])), 100)}{averaging}."
    if max(means["n"]) > 1:
        yield "Intervals are 95% t intervals of the mean over learners."


def describe_comparison(study: Study, results: Results) -> Iterator[str]:
    """Yield the words that complete "We used cogsim to…" for a comparison, and then the sentences on its procedure."""
    table = results.tables["comparison"]
    yield f"compare models{describe_stimuli(study)}"
    if "held_out" in table:
        scores = quoted_list(list(dict.fromkeys(table["score"])))
        yield f"The score was {scores}, summed over data not yet seen, in {study.declared.folds_in_force} folds."
    if results.tables["checks"]:
        yield f"Statistics of the data were set beside those of {REPLICATED_DATA_SETS} replicas from each posterior."


PROCEDURES = {
    "simulate": describe_simulation,
    "fit": describe_fit,
    "recover": describe_recovery,
    "compare": describe_comparison,
}
