"""What a panel can be shown across: suggesting values, reading those that the user types, and naming each run."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from cogsim import models
from cogsim.board.panel import BRANCH, CHAIN, COMPOSITION, FITTED_MODEL, MAX_RUNS, MODEL, Condition, Factor
from cogsim.engine.named_models import NamedModel
from cogsim.engine.params import ParameterSpec, as_text
from cogsim.engine.setup import Setup
from cogsim.engine.variations import SEED, split_further_settings, under_another_model, under_fitted_model, varied
from cogsim.errors import InputError, unknown_name_error

SUGGESTED_SEEDS = 4
MAX_SUGGESTED_TEXTS = 4
# A suggested value is so many times the present one, and another as many times smaller. The second factor is for a
# parameter in the data's units, such as a length scale.
STEP, STEP_IN_DATA_UNITS = 10, 4
SEPARATOR = re.compile(r"[,;](?![^(\[]*[)\]])")  # between typed values; one within brackets belongs to its value


def factor_title(name: str, setup: Setup) -> str:
    """Return what completes 'across …' for a factor, such as 'α' or 'seeds'."""
    if spec := setup.params.specs().get(name):
        if spec.control.purpose == "chooses algorithm":
            return "algorithms"
        return spec.control.symbol or spec.control.label
    plurals = {SEED: "seeds", CHAIN: "chains", MODEL: "models", BRANCH: "branches", COMPOSITION: "compositions"}
    return (plurals | {FITTED_MODEL: "fitted models"}).get(name, name)


def condition_label(condition: Condition, setup: Setup) -> str:
    """Return what to call one of a panel's runs, such as 'α = 10, seed 2'."""
    phrases = []
    specs = setup.params.specs()
    for name, value in condition:
        if name == MODEL:
            phrases.append(models.REGISTRY[value].title if value in models.REGISTRY else str(value))
        elif name == COMPOSITION:
            phrases.append(NamedModel(*value).name)
        elif name == CHAIN:
            phrases.append(f"chain {value + 1}")
        elif name == SEED:
            phrases.append(f"seed {value}")
        elif name == FITTED_MODEL:
            phrases.append(value)
        elif name == BRANCH or (name in specs and specs[name].control.purpose == "chooses algorithm"):
            phrases.append(str(value).replace("=", " = "))
        else:
            phrases.append(f"{factor_title(name, setup)} = {as_text(value)}")
    return ", ".join(filter(None, phrases))


def setup_in(condition: Condition, factors: Sequence[Factor], setup: Setup) -> Setup:
    """Return the set-up of the run that has these values of the factors, given the set-up of the run that leads."""
    values = {factor.name: factor.values for factor in factors}
    algorithm = setup.params.spec_for("chooses algorithm")

    def order(pair: tuple[str, Any]) -> tuple[bool, bool, bool]:
        """A composition sets every parameter, and a model decides which there are. The algorithm comes last."""
        return pair[0] != COMPOSITION, pair[0] != MODEL, algorithm is not None and pair[0] == algorithm.name

    for name, value in sorted(condition, key=order):
        if name == MODEL:
            setup = under_another_model(setup, models.find(value))
        elif name == FITTED_MODEL:
            setup = under_fitted_model(setup, value, models.find)
        elif name == COMPOSITION:
            setup = NamedModel(*value).applied_to(setup)
        elif name not in (CHAIN, BRANCH):
            setup = varied(setup, name, value, values[name])
    return setup


def suggested(name: str, setup: Setup, resolved: Mapping[str, Any]) -> Factor:
    """Return a factor with values worth comparing. `resolved` has the numbers in force for 'auto' and 'learn'."""
    if name in (CHAIN, BRANCH, FITTED_MODEL):
        return Factor(name)
    if name == SEED:
        return Factor(name, tuple(range(setup.seed, setup.seed + SUGGESTED_SEEDS)))
    if name == MODEL:
        family = [model for model in models.REGISTRY.values() if model.family == setup.model.family]
        return Factor(name, accepted(Factor(name, tuple(model.name for model in family)), setup))
    spec = setup.params.specs()[name]
    present = dict(setup.params)[name]
    if spec.control.purpose == "chooses algorithm":
        return Factor(name, accepted(Factor(name, algorithms_of(spec, setup)), setup))
    values: Sequence[Any]
    if spec.control.purpose == "chooses prior":
        return Factor(name, accepted(Factor(name, spec.words), setup) or (present,))
    if spec.kind == "choice":
        values = spec.words
    elif spec.kind == "text":
        values = list(dict.fromkeys([present, *spec.control.suggestions]))[:MAX_SUGGESTED_TEXTS]
    else:
        number = resolved.get(name, 1) if isinstance(present, str) else present
        values = whole_numbers_around(spec, int(number)) if spec.kind == "integer" else numbers_around(spec, number)
    valid = []
    for value in values:
        with suppress(InputError):
            valid.append(dict(setup.params.changed({name: value}))[name])
    return Factor(name, tuple(dict.fromkeys(valid)) or (present,))


def algorithms_of(spec: ParameterSpec, setup: Setup) -> tuple[str, ...]:
    """Return a model's algorithms. A particle filter comes twice: with one particle, and with as many as are set."""
    particles = setup.params.spec_for("counts particles")
    names = []
    for word in spec.words:
        has_particles = particles and particles.control.when(setup.params.changed({spec.name: word}), setup.data)
        if particles and has_particles and dict(setup.params)[particles.name] != 1:
            names.append(f"{word} with {particles.name}=1")
        names.append(word)
    return tuple(names)


def accepted(factor: Factor, setup: Setup) -> tuple[Any, ...]:
    """Return those of a factor's values under which the model can take the stimuli."""
    values = []
    for value in factor.values:
        with suppress(InputError):
            if not setup_in(((factor.name, value),), [factor], setup).algorithm().reason_to_refuse:
                values.append(value)
    return tuple(values)


def numbers_around(spec: ParameterSpec, number: float | tuple[float, ...]) -> list[Any]:
    """Return a smaller value, the present one and a larger one. A list of numbers is scaled as a whole."""
    slider = spec.control.slider
    if isinstance(slider, tuple) and not (spec.control.log and np.min(number) > 0):
        return [rounded(slider[0] + share * (slider[1] - slider[0])) for share in (0.1, 0.5, 0.9)]
    if not np.any(number):
        return [-1.0, 0.0, 1.0]
    step = STEP if isinstance(slider, tuple) else STEP_IN_DATA_UNITS
    smaller, larger = np.divide(number, step), np.multiply(number, step)
    if isinstance(slider, tuple):
        smaller, larger = np.clip(smaller, *slider), np.clip(larger, *slider)
    return [rounded(smaller.tolist()), rounded(number, 3), rounded(larger.tolist())]


def whole_numbers_around(spec: ParameterSpec, number: int) -> list[int]:
    """Return three whole numbers: the least that is allowed, the present one, and one between or beyond."""
    least = int(max(spec.bounds[0], 0))
    values = {least, max(least, number // STEP), number}
    while len(values) < 3:
        values.add(max(2 * max(values), 1))
    return sorted(values)


def rounded(number: Any, digits: int = 2) -> Any:
    if isinstance(number, list | tuple):
        return tuple(rounded(each, digits) for each in number)
    return float(f"{number:.{digits}g}")


def values_as_text(factor: Factor) -> str:
    if factor.name == COMPOSITION:
        return ", ".join(NamedModel(*value).name for value in factor.values)
    return ", ".join(as_text(value, 10) for value in factor.values)


def with_typed_values(factor: Factor, text: str, setup: Setup, compositions: Sequence[NamedModel] = ()) -> Factor:
    """Return the factor with the values in text such as '0.1, 1, 10'. Raises InputError if any is not valid.

    `compositions` are those of the model that the user has named.
    """
    words = [word.strip() for word in SEPARATOR.split(text) if word.strip()]
    if not 0 < len(words) <= MAX_RUNS:
        raise InputError(f"Give from 1 to {MAX_RUNS} values, with commas between them.")
    values: list[Any] = []
    for word in words:
        if factor.name == MODEL:
            values.append(models.find(word).name)
        elif factor.name == COMPOSITION:
            by_name = {value[0]: value for value in (*factor.values, *compositions)}
            if word not in by_name:
                raise unknown_name_error("composition", word, by_name)
            values.append(by_name[word])
        elif factor.name == SEED:
            values.append(varied(setup, SEED, int(word) if word.isdecimal() else word, ()).seed)
        elif setup.params.specs()[factor.name].control.purpose == "chooses algorithm":
            algorithm, further = split_further_settings(word)
            setup.params.changed({factor.name: algorithm, **further})
            values.append(word)
        else:
            values.append(dict(setup.params.changed({factor.name: word}))[factor.name])
    return Factor(factor.name, tuple(dict.fromkeys(values)))
